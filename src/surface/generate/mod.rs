//! Paints the eight ground materials on the CPU, so that the project ships no images.
//!
//! Each is made of things (blades, needles, stones, blocks) drawn over noise into a height buffer, from which
//! occlusion follows. Lengths and heights are in texels throughout, and every coordinate wraps round the tile.
//! The renderer shuffles patches of a tile to hide repeats, so nothing here varies over more than about half a metre.

mod bedrock;
mod canvas;
mod drifts;
mod forest;
mod grid;
mod meadow;
mod random;
mod soil;
mod stone;
mod strand;
#[cfg(test)]
mod tests;

pub(crate) use bedrock::{cliff, rock};
pub(crate) use drifts::{sand, snow};
pub(crate) use forest::forest_floor;
pub(crate) use meadow::grass;
pub(crate) use soil::{dirt, gravel};

/// Texels along a tile's side, which covers 2 m.
pub(crate) const SIDE: usize = 1024;
/// Texels in a centimetre.
const CM: f32 = SIDE as f32 / 200.0;

/// One material's tile, row by row.
pub(crate) struct Maps {
    /// Albedo as sqrt(linear) × 255 in r, g, b; height in a, ranked so that every value is about as common.
    pub color: Vec<[u8; 4]>,
    /// Normal x (towards +column) and y (towards +row) as n × 127.5 + 127.5; perceptual roughness; ambient occlusion
    /// (255 = open).
    pub relief: Vec<[u8; 4]>,
}
