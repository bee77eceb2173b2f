//! Sky light in the caves. It falls down an open column, losing a level in every few blocks, and spreads from there
//! through air, losing one with each step. Only the chunks that it reaches store any.

use glam::{IVec2, IVec3};

use super::block::cell_index;
use super::blocks::{BlockCell, Blocks};
use super::lattice::{CHUNK, CHUNK_BLOCKS, FACES, at_level, chunk_of};

/// The light level in the open air.
pub(crate) const FULL_LIGHT: u8 = 31;
/// Light that falls straight down loses one level in this many blocks.
const FALL_PER_LEVEL: i32 = 4;

#[derive(Debug, Default)]
pub(super) struct BlockLight {
    /// The light levels of each chunk's blocks. Only cave air has a level.
    pub chunks: Vec<Option<Box<[u8; CHUNK_BLOCKS]>>>,
}

impl BlockLight {
    pub fn new(blocks: &Blocks) -> Self {
        let mut light = Self { chunks: vec![None; blocks.chunks.count()] };
        let mut queues: [Vec<IVec3>; FULL_LIGHT as usize + 1] = std::array::from_fn(|_| Vec::new());
        let mut raise = |queues: &mut [Vec<IVec3>], at: IVec3, level: u8| {
            let Some(index) = blocks.chunks.index(chunk_of(at)) else { return };
            let old = light.chunks[index].as_ref().map_or(0, |levels| levels[cell_index(at)]);
            if old < level && blocks.cell(at) == BlockCell::Cave {
                light.chunks[index].get_or_insert_with(|| Box::new([0; _]))[cell_index(at)] = level;
                queues[usize::from(level)].push(at);
            }
        };
        for at in blocks.open_supercells.iter().flat_map(|&supercell| blocks.columns_of(supercell.into())) {
            let base = blocks.ground.column(at).base;
            let roof =
                (base..blocks.chunks.end().y * CHUNK).rev().find(|&y| blocks.cell(at_level(at, y)) == BlockCell::Built);
            for step in [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y] {
                for y in roof.map_or(base, |roof| roof + 1)..blocks.ground.column(at + step).base {
                    raise(&mut queues, at_level(at + step, y), FULL_LIGHT - 1);
                }
            }
            for fall in (0..i32::from(FULL_LIGHT) * FALL_PER_LEVEL).take_while(|_| roof.is_none()) {
                let cell = at_level(at, base - 1 - fall);
                if blocks.cell(cell) != BlockCell::Cave {
                    break;
                }
                raise(&mut queues, cell, FULL_LIGHT - (fall / FALL_PER_LEVEL) as u8);
            }
        }
        for level in (2..=FULL_LIGHT).rev() {
            for at in std::mem::take(&mut queues[usize::from(level)]) {
                FACES.iter().for_each(|&step| raise(&mut queues, at + step, level - 1));
            }
        }
        light
    }

    #[inline]
    pub fn at(&self, blocks: &Blocks, at: IVec3) -> u8 {
        let levels = blocks.chunks.index(chunk_of(at)).and_then(|index| self.chunks[index].as_ref());
        levels.map_or(0, |levels| levels[cell_index(at)])
    }
}
