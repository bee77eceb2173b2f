//! What the wind shapes: sand and snow.

use std::f32::consts::TAU;

use glam::{Vec2, vec2, vec3};

use super::canvas::{Canvas, Finish};
use super::field::{Field, floor, ramp, texel};
use super::random::Random;
use super::stone::{Stone, crumb};
use super::{CM, Maps, SIDE};

/// Ripples across a tile. A whole number, so that they wrap.
const RIPPLES: f32 = 21.0;

pub(crate) fn sand() -> Maps {
    let random = &mut Random(4);
    let (grain, broad) = (Field::noise(random, 4, 1, 1.7), Field::noise(random, 128, 32, 0.4));
    let patches = Field::noise(random, 64, 4, 0.6);
    // A plane wave times complex noise: its phase wanders, and crests fork where the noise passes through zero.
    let waves: Vec<Vec2> = (0..SIDE).map(|y| Vec2::from_angle(y as f32 * TAU * RIPPLES / SIDE as f32)).collect();
    let ripples = Field::from_fn(|i| {
        let noise = vec2(broad[i] + 0.4, broad.other(i, 1)) + vec2(patches[i], patches.other(i, 1)) * 0.14;
        let wave = waves[i / SIDE].rotate(noise) / (noise.length_squared() + 0.2).sqrt();
        // The second harmonic steepens the lee side and sharpens the crest.
        wave.y + 0.36 * wave.x * wave.y + 0.1 * (wave.y * wave.y - wave.x * wave.x)
    });
    let height =
        Field::from_fn(|i| ripples[i] * (1.7 + 0.45 * broad.other(i, 2)) + patches.other(i, 2) * 0.9 + grain[i] * 0.13);
    let mut canvas = Canvas::new(height, 0.88, |i, _| {
        // Dark, heavy grains gather in the troughs.
        let heavy = ramp(0.0, 2.2, patches.other(i, 3) * 0.6 - ripples[i] * 0.7);
        let tone = 1.0 + grain.other(i, 1) * (0.07 + 0.04 * heavy) + 0.02 * patches[i];
        vec3(0.41, 0.347, 0.243).lerp(vec3(0.31, 0.265, 0.2), heavy) * tone
    });
    let minerals = [vec3(0.17, 0.15, 0.125), vec3(0.55, 0.5, 0.41), vec3(0.33, 0.24, 0.15), vec3(0.32, 0.29, 0.24)];
    for at in random.scatter(0.9 * CM) {
        if random.chance(0.1 + 0.7 * ramp(0.3, 2.2, patches.at(at + 300.0) - ripples.at(at) * 0.6)) {
            let (albedo, radius) = (random.pick(&minerals), random.range(0.4, 0.9));
            if random.chance(0.02) {
                let radius = (0.35 + random.unit().powi(4)) * CM;
                Stone { centre: at, radius, albedo, wear: 0.9, lift: -0.05 }.draw(&mut canvas, random, &grain);
            } else {
                let centre = at.extend(canvas.height.at(at));
                crumb(&mut canvas, centre, radius, albedo);
            }
        }
    }
    canvas.finish(Finish { brightness: 0.327, rounding: 0.05, shade: 1.0 })
}

/// Layers of crust that the wind has cut back into low terraces, with soft powder in the hollows.
pub(crate) fn snow() -> Maps {
    let random = &mut Random(8);
    let (grain, swell) = (Field::noise(random, 4, 1, 1.1), Field::noise(random, 128, 16, 0.45));
    let (layers, pits) = (Field::noise(random, 64, 2, 0.52).smeared(14.0), Field::noise(random, 16, 4, 0.6));
    let crust = Field::from_fn(|i| ramp(-0.9, 0.7, swell.other(i, 1)));
    let height = Field::from_fn(|i| {
        let bent = texel(i).as_vec2() + vec2(swell.other(i, 2) * 12.0, 0.0);
        let level = layers.between(bent) * 1.2 + pits[i] * 0.04;
        let within = level - floor(level) as f32;
        let terrace = ramp(0.0, 0.3, within) - within;
        let fine = pits.other(i, 1) * (0.12 + 0.25 * crust[i]) + grain[i] * (0.1 + 0.08 * crust[i]);
        swell[i] * 4.0 + level * 1.7 + terrace * crust[i] * 1.9 + fine
    });
    let mut canvas = Canvas::new(height, 0.0, |i, _| {
        vec3(0.835, 0.852, 0.875).lerp(vec3(0.8, 0.825, 0.865), crust[i]) * (1.0 + 0.014 * grain.other(i, 1))
    });
    for (i, paint) in canvas.paint.iter_mut().enumerate() {
        // Here and there a crystal lies with a smooth face up, and glints.
        paint.roughness = if grain.other(i, 2) > 2.3 { 0.25 } else { 0.75 - 0.2 * crust[i] };
    }
    for at in random.scatter(1.6 * CM) {
        if random.chance(0.5 * ramp(0.6, 2.0, layers.at(at + 300.0))) {
            let centre = at.extend(canvas.height.at(at) - 0.3);
            crumb(&mut canvas, centre, random.range(0.6, 1.6), vec3(0.85, 0.865, 0.885));
        }
    }
    canvas.finish(Finish { brightness: 0.843, rounding: 0.0, shade: 0.7 })
}
