//! Seeded randomness. Like the rest of the generator it avoids libm, whose last bits differ between platforms.

use glam::Vec2;

/// A number in 0..1 that depends on both arguments.
pub fn random(seed: u32, index: u32) -> f32 {
    let mut bits = index.wrapping_mul(0x9E37_79B1) ^ seed.wrapping_mul(0x85EB_CA77);
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x7FEB_352D);
    bits = (bits ^ (bits >> 15)).wrapping_mul(0x846C_A68B);
    (bits >> 8) as f32 / (1 << 24) as f32
}

/// Gradient noise with features one unit across, within about ±1.
fn gradient_noise(seed: u32, at: Vec2) -> f32 {
    let corner = at.floor();
    let within = at - corner;
    let ramp = |dx: i32, dz: i32| {
        let index = (corner.x as i32 + dx + (corner.y as i32 + dz) * 30_011) as u32;
        let gradient = Vec2::new(random(seed, index), random(!seed, index)) * 4.0 - 2.0;
        gradient.dot(within - Vec2::new(dx as f32, dz as f32))
    };
    let (u, v) = (smoothstep(0.0, 1.0, within.x), smoothstep(0.0, 1.0, within.y));
    mix(mix(ramp(0, 0), ramp(1, 0), u), mix(ramp(0, 1), ramp(1, 1), u), v)
}

/// Octaves of noise from `size_m` down, each turned against the last and `gain` times as strong.
pub fn fractal(seed: u32, at: Vec2, size_m: f32, octaves: u32, gain: f32) -> f32 {
    let (mut at, mut strength, mut sum) = (at / size_m, 1.0, 0.0);
    for octave in 0..octaves {
        at = Vec2::new(0.8, 0.6).rotate(at) + 17.3;
        sum += strength * gradient_noise(seed * 16 + octave, at);
        (at, strength) = (at * 2.03, strength * gain);
    }
    sum
}

/// A position pushed aside by about `reach_m`, so that drawn shapes come out irregular.
pub fn warp(seed: u32, at: Vec2, size_m: f32, octaves: u32, reach_m: f32) -> Vec2 {
    at + reach_m * Vec2::new(fractal(seed, at, size_m, octaves, 0.5), fractal(seed + 500, at, size_m, octaves, 0.5))
}

/// Eases from 0 at `from` to 1 at `to`, which may be the lower.
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

pub fn mix(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}
