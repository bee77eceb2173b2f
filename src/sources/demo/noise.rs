//! Noise on the integer sample grid, in operations that IEEE 754 rounds the same way everywhere.
//!
//! Nothing here branches or calls libm, so a loop over samples compiles to vector code with the same bits at any width.

use super::constants::SPACING_M;

/// A lattice of noise cells, turned against the sample grid so that no two lattices line up.
#[derive(Clone, Copy)]
pub(super) struct NoiseLattice {
    /// Cells per sample along the turned axes, in 16.16 fixed point.
    cos: i32,
    sin: i32,
    seed: u32,
}

/// Where a sample lies in its cell.
struct NoiseCell {
    /// Random bits of the corners at (0, 0), (1, 0), (0, 1) and (1, 1).
    corners: [u32; 4],
    u: f32,
    v: f32,
}

impl NoiseLattice {
    /// Cells of `size_m`, which is over 1 m, turned to the unit vector `axis`.
    pub(super) const fn new(size_m: f32, axis: [f32; 2], seed: u32) -> Self {
        let scale = 65_536.0 * SPACING_M as f32 / size_m;
        Self { cos: (axis[0] * scale) as i32, sin: (axis[1] * scale) as i32, seed: seed.wrapping_mul(0x632B_E5AB) }
    }

    #[inline(always)]
    fn cell(self, [x, z]: [i32; 2]) -> NoiseCell {
        const EAST: u32 = 0x9E37_79B1;
        const SOUTH: u32 = 0x85EB_CA77;
        let u = x.wrapping_mul(self.cos).wrapping_add(z.wrapping_mul(self.sin));
        let v = z.wrapping_mul(self.cos).wrapping_sub(x.wrapping_mul(self.sin));
        let west = ((u >> 16) as u32).wrapping_mul(EAST).wrapping_add(self.seed);
        let north = ((v >> 16) as u32).wrapping_mul(SOUTH);
        let (east, south) = (west.wrapping_add(EAST), north.wrapping_add(SOUTH));
        NoiseCell {
            corners: [scramble(west ^ north), scramble(east ^ north), scramble(west ^ south), scramble(east ^ south)],
            u: (u & 0xFFFF) as f32 / 65_536.0,
            v: (v & 0xFFFF) as f32 / 65_536.0,
        }
    }

    /// Gradient noise, within about ±1.
    #[inline(always)]
    pub(super) fn bumps(self, at: [i32; 2]) -> f32 {
        let NoiseCell { corners: [a, b, c, d], u, v } = self.cell(at);
        let ramps = [ramp(a, u, v), ramp(b, u - 1.0, v), ramp(c, u, v - 1.0), ramp(d, u - 1.0, v - 1.0)];
        blend(ramps, u, v)
    }

    /// Tilted slabs that meet in sharp edges, within about ±1: the highest of the four corners' slabs.
    #[inline(always)]
    pub(super) fn blocks(self, at: [i32; 2]) -> f32 {
        let NoiseCell { corners: [a, b, c, d], u, v } = self.cell(at);
        let north = larger(slab(a, u, v), slab(b, u - 1.0, v));
        let south = larger(slab(c, u, v - 1.0), slab(d, u - 1.0, v - 1.0));
        larger(larger(north, south), -0.7)
    }

    /// Stripes that fork and merge, as a sine and a cosine within ±1. `across` points over them, and its length is
    /// their number per cell. `shift` is in stripes.
    #[inline(always)]
    pub(super) fn stripes(self, at: [i32; 2], across: [f32; 2], shift: f32) -> [f32; 2] {
        let NoiseCell { corners: [a, b, c, d], u, v } = self.cell(at);
        let (cos, sin) = (self.cos as f32, self.sin as f32);
        let unit = 1.0 / (cos * cos + sin * sin).sqrt();
        let per_u = (across[0] * cos + across[1] * sin) * unit;
        let per_v = (across[1] * cos - across[0] * sin) * unit;
        let turns = u * per_u + v * per_v + shift;
        let (a, b) = (turns + signed(a), turns - per_u + signed(b));
        let (c, d) = (turns - per_v + signed(c), turns - per_u - per_v + signed(d));
        [
            blend([wave(a), wave(b), wave(c), wave(d)], u, v),
            blend([wave(a + 0.25), wave(b + 0.25), wave(c + 0.25), wave(d + 0.25)], u, v),
        ]
    }
}

#[inline(always)]
fn scramble(bits: u32) -> u32 {
    let bits = (bits ^ (bits >> 15)).wrapping_mul(0x2C1B_3C6D);
    bits ^ (bits >> 16)
}

/// The top bits as a number in −1..1.
#[inline(always)]
fn signed(bits: u32) -> f32 {
    bits as i32 as f32 / 2_147_483_648.0
}

#[inline(always)]
fn ramp(bits: u32, u: f32, v: f32) -> f32 {
    2.0 * (signed(bits) * u + signed(bits << 11) * v)
}

/// A leaning roof on steep sides. It is below −0.7 from one cell away, so out of sight where its four cells end.
#[inline(always)]
fn slab(bits: u32, u: f32, v: f32) -> f32 {
    let top = 0.45 + 0.35 * signed(bits << 22) + 0.4 * ramp(bits << 5, u, v) - 0.6 * ramp(bits, u, v).abs();
    let sides = 1.7 - 2.4 * larger(larger(u.abs(), v.abs()), 0.75 * (u.abs() + v.abs()));
    -larger(-top, -sides)
}

#[inline(always)]
fn blend([a, b, c, d]: [f32; 4], u: f32, v: f32) -> f32 {
    let (u, v) = (ease(u), ease(v));
    mix(mix(a, b, u), mix(c, d, u), v)
}

#[inline(always)]
fn ease(t: f32) -> f32 {
    t * t * (3.0 - 2.0 * t)
}

/// The greater of two values in one instruction, where `f32::max` would spend more on NaN.
#[inline(always)]
pub(super) fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Two parabolas that stand in for the sine of `turns` × 2π.
#[inline(always)]
pub(super) fn wave(turns: f32) -> f32 {
    let t = turns - nearest(turns);
    16.0 * t * (0.5 - t.abs())
}

/// Adding this leaves no bits for a fraction, so the sum is rounded to a whole number.
const ROUNDER: f32 = 12_582_912.0;

/// The nearest whole number, for values within ±2²².
#[inline(always)]
fn nearest(value: f32) -> f32 {
    (value + ROUNDER) - ROUNDER
}

/// Like [`nearest`], as an integer. A cast would saturate, which does not vectorise.
#[inline(always)]
pub(super) fn nearest_integer(value: f32) -> i32 {
    (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i32
}

#[inline(always)]
pub(super) fn mix(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

/// Eases from 0 at `from` to 1 at `to`.
#[inline(always)]
pub(super) fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    ease(((value - from) * (1.0 / (to - from))).clamp(0.0, 1.0))
}
