//! Seeded random numbers, and noise that tiles.

use std::f32::consts::TAU;

use glam::{IVec2, Vec2, Vec3};

pub(super) use crate::geometry::tiling_noise::noise;
use crate::geometry::tiling_noise::{hash, lattice};

/// A stream of numbers that depends on its seed alone.
pub(super) struct ModelRng(pub u32);

impl ModelRng {
    pub fn range(&mut self, from: f32, to: f32) -> f32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9);
        from + (to - from) * hash(self.0)
    }

    pub fn spread(&mut self, most: f32) -> f32 {
        self.range(-most, most)
    }

    pub fn chance(&mut self, probability: f32) -> bool {
        self.range(0.0, 1.0) < probability
    }

    pub fn direction(&mut self) -> Vec3 {
        heading(self.range(0.0, TAU), self.spread(1.0).asin())
    }
}

/// The turn, in radians, that spreads things most evenly round an axis.
pub(super) const GOLDEN_ANGLE: f32 = 2.399_963;

/// The unit vector at an azimuth and a pitch above level, in radians.
pub(super) fn heading(azimuth: f32, pitch: f32) -> Vec3 {
    Vec3::new(azimuth.sin() * pitch.cos(), pitch.sin(), azimuth.cos() * pitch.cos())
}

/// Direction `index` of `count`, spread evenly over the sphere from the top down.
pub(super) fn spiral(index: usize, count: usize) -> Vec3 {
    heading(index as f32 * GOLDEN_ANGLE, (1.0 - (2 * index + 1) as f32 / count as f32).asin())
}

/// Irregular plates that repeat with period 1: the distance to the nearest crack in cells, and a number for the plate.
pub(super) fn plates(at: Vec2, cells: [i32; 2], seed: u32) -> (f32, f32) {
    let cells = IVec2::from(cells);
    let at = (at + 1.0) * cells.as_vec2();
    let (mut nearest, mut second, mut plate) = (f32::MAX, f32::MAX, 0.0);
    for neighbour in 0..9 {
        let cell = at.as_ivec2() + IVec2::new(neighbour % 3 - 1, neighbour / 3 - 1);
        let number = lattice(cell, cells, seed);
        let distance = at.distance_squared(cell.as_vec2() + Vec2::new(number, lattice(cell, cells, seed + 1)));
        second = second.min(distance.max(nearest));
        if distance < nearest {
            (nearest, plate) = (distance, number);
        }
    }
    (second.sqrt() - nearest.sqrt(), plate)
}

/// 0 up to `from`, 1 past `to`, and a straight line between.
pub(super) fn ramp(from: f32, to: f32, value: f32) -> f32 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}
