//! Generates the wind-shaped materials: sand and snow.

use std::f32::consts::TAU;

use glam::{Vec2, vec2, vec3};

use super::canvas::{MapSettings, MaterialCanvas};
use super::grid::{ScalarGrid, ramp};
use super::random::SplitMix64;
use super::stone::{Stone, crumb};
use super::{CM, Maps, SIDE};

/// Ripples across a tile. A whole number, so that they wrap.
const RIPPLES: f32 = 22.0;

pub(crate) fn sand() -> Maps {
    let random = &mut SplitMix64(4);
    let (grain, broad) = (ScalarGrid::noise(random, 2, 1, 3.5), ScalarGrid::noise(random, 128, 32, 0.45));
    let patches = ScalarGrid::noise(random, 64, 4, 0.6);
    // A plane wave times complex noise: its phase wanders, and crests fork where the noise passes through zero.
    let waves: [Vec2; SIDE] = std::array::from_fn(|y| Vec2::from_angle(y as f32 * TAU * RIPPLES / SIDE as f32));
    let ripples = ScalarGrid::from_fn(|i| {
        let noise = broad.pair(i) + patches.pair(i) * 0.2;
        let size = noise.length() + 1e-6;
        let phase = waves[i.y as usize % SIDE].rotate(noise) / size;
        // Round troughs and a sharp crest, which the second harmonic pushes towards the lee.
        (1.4 - 1.5 * (1.04 - phase.y).sqrt() + 0.3 * phase.x * phase.y) * ramp(-0.1, 0.7, size)
    });
    let height = ScalarGrid::from_fn(|i| ripples[i] * (2.2 + 0.5 * broad[i]) + patches.other(i, 2) * 0.9);
    let mut canvas = MaterialCanvas::new(&height, |i| {
        // Dark, heavy grains gather in the troughs.
        let heavy = ramp(-0.3, 2.6, patches.other(i, 3) * 0.5 - ripples[i]);
        let tone = 1.0 + grain[i] * (0.095 + 0.06 * heavy) + 0.02 * patches[i];
        (vec3(0.41, 0.348, 0.244).lerp(vec3(0.33, 0.275, 0.2), heavy) * tone, 0.88, grain.pair(i) * 0.09)
    });
    let minerals = [vec3(0.19, 0.16, 0.125), vec3(0.53, 0.47, 0.37), vec3(0.33, 0.25, 0.16), vec3(0.32, 0.28, 0.22)];
    for at in random.scatter(1.0 * CM) {
        if random.chance(0.15 + 0.8 * ramp(0.3, 2.0, patches.at(at + 300.0) - ripples.at(at) * 0.6)) {
            let (albedo, centre) = (random.pick(&minerals), canvas.top(at));
            if random.chance(0.02) {
                let radius = (0.35 + random.unit().powi(4)) * CM;
                Stone { centre: at, radius, albedo, wear: 0.9, lift: -0.05 }.draw(&mut canvas, random, &grain);
            } else {
                crumb(&mut canvas, centre, random.range(0.4, 0.9), albedo);
            }
        }
    }
    canvas.finish(MapSettings { brightness: 0.327, rounding: 0.05, shade: 1.0, gloom: 0.0 })
}

/// A crust that the wind has etched, with a tail of drift behind every bump and soft powder in the hollows.
pub(crate) fn snow() -> Maps {
    let random = &mut SplitMix64(18);
    let (grain, swell) = (ScalarGrid::noise(random, 2, 1, 1.6), ScalarGrid::noise(random, 64, 32, 0.3));
    let (bumps, pits) = (ScalarGrid::noise(random, 64, 8, 0.5), ScalarGrid::noise(random, 16, 2, 0.7));
    let crust = ScalarGrid::from_fn(|i| ramp(-1.4, 0.8, swell.other(i, 1) + 0.3 * bumps.other(i, 1)));
    let shelves = |level: f32| level + ramp(-0.7, -0.4, level) * 0.35 + ramp(0.5, 0.8, level) * 0.45;
    let etched = ScalarGrid::from_fn(|i| shelves(bumps[i] + 0.035 * pits[i]) * (1.6 + 1.6 * crust[i]))
        .swept(|above, own| (above - 0.15).max(own))
        .warped(|i| vec2(swell.other(i, 2) * 9.0 + pits.other(i, 2) * 0.8, 0.0));
    let height = ScalarGrid::from_fn(|i| swell[i] * 2.6 + etched[i] + pits.other(i, 1) * (0.1 + 0.24 * crust[i]));
    let canvas = MaterialCanvas::new(&height, |i| {
        let albedo = vec3(0.835, 0.852, 0.875).lerp(vec3(0.805, 0.828, 0.865), crust[i]) * (1.0 + 0.018 * grain[i]);
        // Here and there a crystal lies with a smooth face up, and glints.
        let roughness = if grain[i] > 2.0 { 0.3 } else { 0.75 - 0.15 * crust[i] };
        (albedo, roughness, grain.pair(i) * (0.06 + 0.05 * crust[i]))
    });
    canvas.finish(MapSettings { brightness: 0.843, rounding: 0.0, shade: 0.8, gloom: 0.0 })
}
