//! One number for each texel of a wrapping tile, and noise to fill it with.

use std::ops::{Index, IndexMut};

use glam::{IVec2, Vec2, ivec2, vec2};

use super::SIDE;
use super::random::Random;

pub(super) const TEXELS: usize = SIDE * SIDE;

/// The index of a texel, which may lie outside the tile.
pub(super) fn index(texel: IVec2) -> usize {
    (texel.y as usize % SIDE) * SIDE + texel.x as usize % SIDE
}

pub(super) fn texel(index: usize) -> IVec2 {
    ivec2((index % SIDE) as i32, (index / SIDE) as i32)
}

/// Rounds down anything within a few tiles of the origin. `f32::floor` is a library call on plain x86-64.
pub(super) fn floor(value: f32) -> i32 {
    (value + 4096.0) as i32 - 4096
}

/// Rises smoothly from 0 at `from` to 1 at `to`, which may be the lesser.
pub(super) fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) * (1.0 / (to - from))).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

pub(super) struct Field(pub Vec<f32>);

impl Field {
    pub fn from_fn(value: impl FnMut(usize) -> f32) -> Self {
        Self((0..TEXELS).map(value).collect())
    }

    /// Fractal noise of mean 0 and deviation 1, with cells from `largest` down to `smallest` texels (powers of two),
    /// each octave `gain` times as strong as the last. Octaves are added while a small grid is doubled to full size,
    /// so all of them together cost little more than the finest.
    pub fn noise(random: &mut Random, largest: usize, smallest: usize, gain: f32) -> Self {
        let mut side = SIDE / largest;
        let mut values = vec![0.0; side * side];
        let mut strength = 1.0;
        loop {
            if SIDE / side >= smallest {
                // The finest octave is never smoothed, which would have halved it.
                let reach = if side == SIDE { strength * 0.55 } else { strength };
                values.iter_mut().for_each(|value| *value += random.signed(reach));
                strength *= gain;
            }
            if side == SIDE {
                return Self(values).standardised();
            }
            values = doubled(&values, side);
            side *= 2;
        }
    }

    fn standardised(mut self) -> Self {
        let sample = || self.0.iter().step_by(61);
        let count = sample().len() as f32;
        let mean = sample().sum::<f32>() / count;
        let scale = (count / sample().map(|value| (value - mean).powi(2)).sum::<f32>()).sqrt();
        self.0.iter_mut().for_each(|value| *value = (*value - mean) * scale);
        self
    }

    /// Drags values towards +row, fading over `length` texels. The result has mean 0 and deviation 1.
    pub fn smeared(mut self, length: f32) -> Self {
        let mut carried = [0.0; SIDE];
        // The first lap only finds what runs in over the top edge.
        for is_kept in [false, true] {
            for row in self.0.chunks_exact_mut(SIDE) {
                carried.iter_mut().zip(&*row).for_each(|(carried, value)| *carried += (value - *carried) / length);
                if is_kept {
                    row.copy_from_slice(&carried);
                }
            }
        }
        self.standardised()
    }

    /// The value of the texel that holds `point`.
    pub fn at(&self, point: Vec2) -> f32 {
        self[ivec2(floor(point.x), floor(point.y))]
    }

    /// The value at `point`, interpolated between texels.
    pub fn between(&self, point: Vec2) -> f32 {
        let corner = ivec2(floor(point.x), floor(point.y));
        let t = point - corner.as_vec2();
        let row = |y| self[corner + ivec2(0, y)] * (1.0 - t.x) + self[corner + ivec2(1, y)] * t.x;
        row(0) * (1.0 - t.y) + row(1) * t.y
    }

    /// The value from a far part of the tile: one noise serves as several unrelated ones, by `variant`.
    pub fn other(&self, i: usize, variant: usize) -> f32 {
        self.0[(i + variant * (397 * SIDE)) % TEXELS / SIDE * SIDE + (i + variant * 283) % SIDE]
    }

    pub fn slope(&self, i: usize) -> Vec2 {
        let across = |step| self[texel(i) + step] - self[texel(i) - step];
        vec2(across(IVec2::X), across(IVec2::Y)) * 0.5
    }

    /// How far a texel stands above four others that are `reach` texels away.
    pub fn bulge(&self, i: usize, reach: i32) -> f32 {
        let pair = |step: IVec2| self[texel(i) + step * reach] + self[texel(i) - step * reach];
        self[i] - (pair(IVec2::X) + pair(IVec2::Y)) * 0.25
    }

    pub fn row(&self, y: i32) -> &[f32] {
        &self.0[index(ivec2(0, y))..][..SIDE]
    }
}

/// Doubles a wrapping grid by cutting corners, which tends to a quadratic B-spline.
fn doubled(values: &[f32], side: usize) -> Vec<f32> {
    let row = |y: usize| &values[y % side * side..][..side];
    let mut result = Vec::with_capacity(4 * values.len());
    let mut line = Vec::with_capacity(side + 1);
    for y in 0..side {
        for share in [0.25, 0.75] {
            line.clear();
            line.extend(row(y).iter().zip(row(y + 1)).map(|(a, b)| a + (b - a) * share));
            line.push(line[0]);
            result.extend(line.iter().zip(&line[1..]).flat_map(|(a, b)| [0.75 * a + 0.25 * b, 0.25 * a + 0.75 * b]));
        }
    }
    result
}

impl Index<usize> for Field {
    type Output = f32;
    fn index(&self, i: usize) -> &f32 {
        &self.0[i]
    }
}

impl IndexMut<usize> for Field {
    fn index_mut(&mut self, i: usize) -> &mut f32 {
        &mut self.0[i]
    }
}

impl Index<IVec2> for Field {
    type Output = f32;
    fn index(&self, texel: IVec2) -> &f32 {
        &self.0[index(texel)]
    }
}
