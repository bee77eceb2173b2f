//! One number for each texel of a wrapping tile, and noise to fill it with.

use std::ops::{Index, IndexMut};

use glam::{IVec2, Vec2, ivec2};

use super::SIDE;
use super::random::SplitMix64;

pub(super) type Row = [f32; SIDE];

/// Rounds down anything within a few tiles of the origin. `f32::floor` is a library call on plain x86-64, and a cast
/// does not vectorise; the sum here has no bits left for a fraction. A whole number may come out one less.
pub(super) fn floor(value: f32) -> i32 {
    (value - 0.5 + 12_582_912.0).to_bits() as i32 - 0x4b40_0000
}

/// The texel nearest to a point.
pub(super) fn nearest(point: Vec2) -> IVec2 {
    ivec2(floor(point.x + 0.5), floor(point.y + 0.5))
}

/// Rises smoothly from 0 at `from` to 1 at `to`, which may be the lesser.
pub(super) fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) * (1.0 / (to - from))).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// Fills a row. It is never inlined, so that the compiler knows that `value` does not read `row`.
#[inline(never)]
pub(super) fn fill<T>(row: &mut [T; SIDE], value: impl Fn(usize) -> T) {
    row.iter_mut().enumerate().for_each(|(x, slot)| *slot = value(x));
}

/// Enough texels, spread over the tile, for its statistics.
pub(super) fn sample() -> impl ExactSizeIterator<Item = IVec2> {
    (0..(SIDE * SIDE) as i32).step_by(97).map(|i| ivec2(i, i / SIDE as i32))
}

pub(super) struct ScalarGrid(Box<[Row; SIDE]>);

impl ScalarGrid {
    /// `write` is given each row's number, and the row full of zeros.
    pub fn from_rows(mut write: impl FnMut(i32, &mut Row)) -> Self {
        let mut field = Self::zero();
        (0..).zip(field.0.iter_mut()).for_each(|(y, row)| write(y, row));
        field
    }

    pub fn zero() -> Self {
        Self(vec![[0.0; SIDE]; SIDE].try_into().expect("there are SIDE rows"))
    }

    /// The compiler vectorises this when `value` reads only the same column of other grids.
    pub fn from_fn(value: impl Fn(IVec2) -> f32) -> Self {
        Self::from_rows(|y, row| fill(row, |x| value(ivec2(x as i32, y))))
    }

    /// Fractal noise of mean 0 and deviation 1, with cells from `largest` down to `smallest` texels (powers of two),
    /// each octave `gain` times as strong as the last. Octaves are added while a small grid is doubled to full size,
    /// so all of them together cost little more than the finest.
    pub fn noise(random: &mut SplitMix64, largest: usize, smallest: usize, gain: f32) -> Self {
        let (mut field, mut side, mut strength) = (Self::zero(), SIDE / largest, 1.0);
        loop {
            if SIDE / side >= smallest {
                // The finest octave is never smoothed, which would have halved it.
                let reach = if side == SIDE { strength * 0.55 } else { strength };
                field.0[..side].iter_mut().for_each(|row| random.jitter(&mut row[..side], reach));
                strength *= gain;
            }
            if side == SIDE {
                return field.standardised();
            }
            field.double(side);
            side *= 2;
        }
    }

    /// Doubles the wrapping grid in the first `side` rows and columns by cutting corners, which tends to a B-spline.
    fn double(&mut self, side: usize) {
        let (mut below, mut line) = (self.0[0], [0.0; SIDE]);
        for y in (0..side).rev() {
            let above = self.0[y];
            for (row, share) in self.0[2 * y..].iter_mut().zip([0.25, 0.75]) {
                (0..side).for_each(|x| line[x] = above[x] + (below[x] - above[x]) * share);
                line[side] = line[0];
                for ((pair, a), b) in row.as_chunks_mut().0.iter_mut().zip(&line[..side]).zip(&line[1..]) {
                    *pair = [0.75 * a + 0.25 * b, 0.25 * a + 0.75 * b];
                }
            }
            below = above;
        }
    }

    /// Shifts and scales the grid to mean 0 and standard deviation 1.
    pub fn standardised(mut self) -> Self {
        let count = sample().len() as f32;
        let mean = sample().map(|i| self[i]).sum::<f32>() / count;
        let scale = (count / sample().map(|i| (self[i] - mean).powi(2)).sum::<f32>()).sqrt();
        self.0.as_flattened_mut().iter_mut().for_each(|value| *value = (*value - mean) * scale);
        self
    }

    /// Carries values towards +row: each becomes `flow(the result above it, itself)`.
    pub fn swept(mut self, flow: impl Fn(f32, f32) -> f32) -> Self {
        let mut carried = self.0[0];
        // The first lap only finds what runs in over the top edge.
        for y in 0..2 * SIDE {
            carried.iter_mut().zip(&self.0[y % SIDE]).for_each(|(carried, &value)| *carried = flow(*carried, value));
            if y >= SIDE {
                self.0[y - SIDE] = carried;
            }
        }
        self
    }

    /// Four copies at half the size, with values times `scale`.
    pub fn shrunk(&self, scale: f32) -> Self {
        Self::from_rows(|y, row| {
            let pair = |i: IVec2| self[i] + self[i + IVec2::X];
            for (x, value) in (0..).zip(&mut row[..SIDE / 2]) {
                *value = (pair(ivec2(2 * x, 2 * y)) + pair(ivec2(2 * x, 2 * y + 1))) * 0.25 * scale;
            }
            row.copy_within(..SIDE / 2, SIDE / 2);
        })
    }

    /// Each texel's value from `shift` away, interpolated.
    pub fn warped(&self, shift: impl Fn(IVec2) -> Vec2) -> Self {
        let mut shifts = [Vec2::ZERO; SIDE];
        Self::from_rows(|y, row| {
            fill(&mut shifts, |x| shift(ivec2(x as i32, y)));
            fill(row, |x| {
                let whole = nearest(shifts[x] - 0.5);
                let (corner, t) = (ivec2(x as i32, y) + whole, shifts[x] - whole.as_vec2());
                let pair = |i: IVec2| self[i] + (self[i + IVec2::X] - self[i]) * t.x;
                pair(corner) + (pair(corner + IVec2::Y) - pair(corner)) * t.y
            });
        })
    }

    pub fn at(&self, point: Vec2) -> f32 {
        self[nearest(point)]
    }

    /// The value from a far row: one noise serves as several unrelated ones, by `variant`.
    pub fn other(&self, i: IVec2, variant: i32) -> f32 {
        self[ivec2(i.x, i.y + variant * 397)]
    }

    /// Two unrelated values.
    pub fn pair(&self, i: IVec2) -> Vec2 {
        Vec2::new(self.other(i, 7), self.other(i, 8))
    }

    /// Fills `row` with the one that begins at texel `start` and wraps round.
    pub fn read_row(&self, start: IVec2, row: &mut Row) {
        let (wrapped, ahead) = self.0[start.y as usize % SIDE].split_at(start.x as usize % SIDE);
        row[..ahead.len()].copy_from_slice(ahead);
        row[ahead.len()..].copy_from_slice(wrapped);
    }

    /// The rise per texel at a point, over a few texels.
    pub fn slope_at(&self, point: Vec2) -> Vec2 {
        Vec2::from(Vec2::AXES.map(|axis| self.at(point + axis * 4.0) - self.at(point - axis * 4.0))) / 8.0
    }

    /// The rise per texel along a row: towards +column, and towards +row.
    pub fn slopes(&self, y: i32) -> [Row; 2] {
        let [mut left, mut right] = [[0.0; SIDE]; 2];
        self.read_row(ivec2(-1, y), &mut left);
        self.read_row(ivec2(1, y), &mut right);
        for (x, (left, right)) in left.iter_mut().zip(&mut right).enumerate() {
            (*left, *right) =
                ((*right - *left) * 0.5, (self[ivec2(x as i32, y + 1)] - self[ivec2(x as i32, y - 1)]) * 0.5);
        }
        [left, right]
    }

    /// Maps each texel by `value`, which is given the texel and its height above the mean of the four `reach` away.
    pub fn map_bulges(&self, reach: i32, value: impl Fn(IVec2, f32) -> f32) -> Self {
        let [mut left, mut right] = [[0.0; SIDE]; 2];
        Self::from_rows(|y, row| {
            self.read_row(ivec2(-reach, y), &mut left);
            self.read_row(ivec2(reach, y), &mut right);
            fill(row, |x| {
                let at = |down: i32| self[ivec2(x as i32, y + down)];
                value(ivec2(x as i32, y), at(0) - (left[x] + right[x] + at(-reach) + at(reach)) * 0.25)
            });
        })
    }

    /// The aligned run of four texels that holds `i`.
    pub fn four(&mut self, i: IVec2) -> &mut [f32; 4] {
        &mut self.0[i.y as usize % SIDE].as_chunks_mut().0[i.x as usize % SIDE / 4]
    }
}

impl Index<IVec2> for ScalarGrid {
    type Output = f32;
    fn index(&self, i: IVec2) -> &f32 {
        &self.0[i.y as usize % SIDE][i.x as usize % SIDE]
    }
}

impl IndexMut<IVec2> for ScalarGrid {
    fn index_mut(&mut self, i: IVec2) -> &mut f32 {
        &mut self.0[i.y as usize % SIDE][i.x as usize % SIDE]
    }
}
