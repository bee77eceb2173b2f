//! The measured geometric error of every tile above the leaves.
//!
//! A bound from the noise's amplitudes would be several times too high, and the triangles drawn grow with its square.

use super::coarse::LEVELS;
use crate::terrain::constants::MAX_ROOTS;
use crate::terrain::layout::TileKey;

const TILES: usize = tiles_above(0);

/// Little-endian 16-bit errors in steps: the roots first, then each finer level, north row first.
static TABLE: &[u8; 2 * TILES] = include_bytes!("../../../data/demo_errors.bin");

const fn tiles_across(level: u32) -> usize {
    (MAX_ROOTS as usize) << (LEVELS - 1 - level)
}

/// The number of tiles in the levels above `level`. Each has four times the last, so this is a geometric sum.
const fn tiles_above(level: u32) -> usize {
    (tiles_across(level).pow(2) - tiles_across(LEVELS - 1).pow(2)) / 3
}

/// The error of a tile of the quadtree, in steps.
pub(super) fn error(key: TileKey) -> u16 {
    let index = tiles_above(key.level) + key.z as usize * tiles_across(key.level) + key.x as usize;
    // The leaves would come after the table's end.
    TABLE.as_chunks().0.get(index).map_or(0, |&bytes| u16::from_le_bytes(bytes))
}
