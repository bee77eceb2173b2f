//! Seeded random numbers, and places to put things.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2};

use super::SIDE;

/// A SplitMix64 sequence, from its seed.
pub(super) struct SplitMix64(pub u64);

impl SplitMix64 {
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    }

    /// Uniform in 0..1.
    pub fn unit(&mut self) -> f32 {
        (self.bits() >> 40) as i32 as f32 / (1 << 24) as f32
    }

    /// Moves each of a multiple of eight values by up to `reach`.
    pub fn jitter(&mut self, values: &mut [f32], reach: f32) {
        for eight in values.as_chunks_mut::<8>().0 {
            for (value, byte) in eight.iter_mut().zip(self.bits().to_le_bytes()) {
                *value += (f32::from(byte) - 127.5) * (reach / 127.5);
            }
        }
    }

    pub fn range(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.unit()
    }

    /// Uniform in `-reach..reach`.
    pub fn signed(&mut self, reach: f32) -> f32 {
        self.range(-reach, reach)
    }

    pub fn chance(&mut self, probability: f32) -> bool {
        self.unit() < probability
    }

    pub fn direction(&mut self) -> Vec2 {
        Vec2::from_angle(self.range(0.0, TAU))
    }

    /// A point within `radius` of the origin, likelier near it.
    pub fn offset(&mut self, radius: f32) -> Vec2 {
        self.direction() * self.range(0.0, radius)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[(self.unit() * choices.len() as f32) as usize]
    }

    /// `color`, lighter or darker by up to `spread` of itself, and a little warmer or cooler.
    pub fn vary(&mut self, color: Vec3, spread: f32) -> Vec3 {
        let warmth = self.signed(spread * 0.2);
        color * (1.0 + self.signed(spread)) * Vec3::new(1.0 + warmth, 1.0, 1.0 - warmth)
    }

    /// About one point for each square of side `spacing`: even from afar, and in an order that suits the cache.
    pub fn scatter(&mut self, spacing: f32) -> Vec<Vec2> {
        let count = (SIDE as f32 / spacing).round() as usize;
        let mut place = |cell: usize| (cell as f32 + self.range(-0.2, 1.2)) * SIDE as f32 / count as f32;
        (0..count * count).map(|cell| vec2(place(cell % count), place(cell / count))).collect()
    }
}
