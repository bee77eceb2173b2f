//! Value noise that tiles.

use glam::{IVec2, Vec2};

#[inline]
pub(crate) fn hash(mut bits: u32) -> f32 {
    bits = (bits ^ bits >> 16).wrapping_mul(0x7feb_352d);
    bits = (bits ^ bits >> 15).wrapping_mul(0x846c_a68b);
    ((bits ^ bits >> 16) >> 8) as f32 / (1 << 24) as f32
}

/// The random value of a cell in a lattice that wraps after `cells`, which are powers of two.
#[inline]
pub(crate) fn lattice(cell: IVec2, cells: IVec2, seed: u32) -> f32 {
    let cell = (cell & (cells - 1)).as_uvec2();
    hash(cell.x ^ cell.y << 10 ^ seed << 20)
}

/// Value noise from -1 to 1 that repeats with period 1. The first octave has `cells` cells, powers of two.
pub(crate) fn noise(at: Vec2, cells: [i32; 2], octaves: u32, seed: u32) -> f32 {
    let (mut sum, mut total, mut weight) = (0.0, 0.0, 1.0);
    for octave in 0..octaves {
        let cells = IVec2::from(cells) << octave;
        // Shifted so that truncation rounds down for points a little outside the tile too.
        let at = (at + 1.0) * cells.as_vec2();
        let cell = at.as_ivec2();
        let t = at - cell.as_vec2();
        let t = t * t * (3.0 - 2.0 * t);
        let corner = |x, y| lattice(cell + IVec2::new(x, y), cells, seed * 8 + octave);
        let row = |y| corner(0, y) * (1.0 - t.x) + corner(1, y) * t.x;
        sum += weight * (row(0) * (1.0 - t.y) + row(1) * t.y);
        total += weight;
        weight *= 0.7;
    }
    2.0 * sum / total - 1.0
}
