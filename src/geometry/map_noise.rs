//! The noise that makes the rules' edges ragged: the twin of `shaders/shading/noise.wgsl`, for the octaves of 7 m and
//! more.
//!
//! A place is a block of 1,024 m and metres from its corner. Each octave's lattice is the block's, turned and scaled by
//! whole numbers, so cells are numbered in integers and the noise neither repeats nor loses precision far from the
//! origin.

use glam::{DVec2, IVec2, Vec2, Vec4};

pub(crate) const BLOCK_METRES: f32 = 1024.0;
/// The first octaves, with cells of 458 to 57 m, and those after them, of 29 to 7 m.
pub(crate) const BROAD_OCTAVES: u32 = 4;
pub(crate) const MEDIUM_OCTAVES: u32 = 3;
/// Each octave's strength, against the one before it in its group.
pub(crate) const OCTAVE_GAIN: f32 = 0.62;

/// A point on the map, as the shaders hold it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Place {
    pub block: IVec2,
    pub metres: Vec2,
}

impl Place {
    pub fn new(point: DVec2) -> Self {
        let block = (point / f64::from(BLOCK_METRES)).round();
        Self { block: block.as_ivec2(), metres: (point - block * f64::from(BLOCK_METRES)).as_vec2() }
    }

    /// Four independent noises of each of two sizes, broad and medium. Each has a standard deviation of about 0.55.
    pub fn noise(self) -> [Vec4; 2] {
        [0..BROAD_OCTAVES, BROAD_OCTAVES..BROAD_OCTAVES + MEDIUM_OCTAVES]
            .map(|octaves| octaves.rev().fold(Vec4::ZERO, |finer, octave| self.octave(octave) + finer * OCTAVE_GAIN))
    }

    fn octave(self, octave: u32) -> Vec4 {
        let turn = IVec2::new(2, 1 - 2 * (octave as i32 & 1));
        let at = turn.as_vec2().rotate(self.metres) * ((1 << octave) as f32 / BLOCK_METRES);
        let first = (turn.rotate(self.block) << octave).wrapping_add(at.floor().as_ivec2()).as_uvec2();
        let corner = |x: u32, y: u32| {
            let bits = hash(first.x.wrapping_add(x), first.y.wrapping_add(y), octave);
            Vec4::from(bits.to_le_bytes().map(f32::from)) / 127.5 - 1.0
        };
        let share = (at - at.floor()).map(|t| t * t * (3.0 - 2.0 * t));
        corner(0, 0).lerp(corner(1, 0), share.x).lerp(corner(0, 1).lerp(corner(1, 1), share.x), share.y)
    }
}

fn hash(x: u32, y: u32, seed: u32) -> u32 {
    let mut bits = x.wrapping_mul(0x9e37_79b1) ^ y.wrapping_mul(0x85eb_ca77) ^ (seed + 1).wrapping_mul(0x27d4_eb2f);
    bits = (bits ^ bits >> 15).wrapping_mul(0xc2b2_ae3d);
    bits = (bits ^ bits >> 13).wrapping_mul(0x2c1b_3c6d);
    bits ^ bits >> 16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_has_the_same_noise_from_any_block() {
        let far = Place::new(DVec2::new(5_000_300.25, 77_000.5));
        let beside = Place { block: far.block + IVec2::new(1, -1), metres: far.metres - Vec2::new(1024.0, -1024.0) };
        assert!(far.noise().iter().zip(beside.noise()).all(|(a, b)| a.abs_diff_eq(b, 1e-3) && a.length() > 0.1));
    }
}
