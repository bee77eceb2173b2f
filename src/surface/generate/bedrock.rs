//! Bedrock from above and from the side.
//!
//! Rock breaks along a few families of planes, at every scale. So each octave here is a heap of tilted blocks whose
//! sides follow those families, and the octaves are summed. Each block shifts the finer octaves on it by its own
//! amount and scales them, so that detail ends at a fracture, and some faces are clean and others shattered.

use glam::{Vec2, Vec3, ivec2, vec2, vec3};

use super::canvas::{Canvas, Finish};
use super::field::{Field, TEXELS, floor, index, ramp, texel};
use super::random::Random;
use super::strand::crack;
use super::{CM, Maps};

/// How a rock breaks.
struct Jointing {
    /// For each family of joints, the angle of its normal and the distance between joints, in block sizes.
    families: [(f32, f32); 3],
    /// The slope that faces tend to have.
    dip: Vec2,
    /// Each octave's block size in centimetres, and the strength of its relief.
    octaves: [(f32, f32); 4],
}

/// One octave: the height of a heap of blocks, and a random number in 0..1 for the block that is on top.
fn heap(random: &mut Random, jointing: &Jointing, size: f32) -> (Field, Field) {
    let (mut height, mut owner) = (Field(vec![-0.3 * size; TEXELS]), Field(vec![0.5; TEXELS]));
    for centre in random.scatter(size * 0.62) {
        let (radius, id) = (size * random.range(0.35, 0.85), random.unit());
        let (tilt, top) = (jointing.dip + random.offset(0.36), size * random.range(0.0, 0.16));
        // Each plane is its slope and its height at the centre: six sides and three faces.
        let mut planes = [Vec3::ZERO; 9];
        for (side, plane) in planes[..6].iter_mut().enumerate() {
            let (angle, spacing) = jointing.families[side / 2];
            let outward = Vec2::from_angle(angle + random.signed(0.25)) * if side % 2 == 0 { 1.0 } else { -1.0 };
            let steepness = 0.6 + 5.0 * random.unit().powi(2);
            let distance = radius * spacing * random.range(0.45, 1.0);
            *plane = (tilt - outward * steepness).extend(top + (distance - size * 0.1 / steepness) * steepness);
        }
        for plane in &mut planes[6..] {
            *plane = (tilt + random.offset(0.3)).extend(top + radius * random.range(0.0, 0.06));
        }
        for y in floor(centre.y - 3.0 * size)..floor(centre.y + 3.0 * size) {
            // Along a row each plane is a line, and the block is where all of them are above the floor.
            let lines = planes.map(|plane| vec2(plane.x, plane.y * (y as f32 - centre.y) + plane.z));
            let (mut left, mut right) = (-3.0 * size, 3.0 * size);
            for line in lines {
                let crossing = (-0.2 * size - line.y) / line.x;
                (left, right) = if line.x > 0.0 { (left.max(crossing), right) } else { (left, right.min(crossing)) };
            }
            if left > right {
                continue;
            }
            for x in floor(centre.x + left)..floor(centre.x + right) + 1 {
                let (i, away) = (index(ivec2(x, y)), x as f32 - centre.x);
                let level =
                    lines.iter().map(|line| line.x * away + line.y).fold(f32::MAX, |a, b| if b < a { b } else { a });
                if level > height[i] {
                    (height[i], owner[i]) = (level, id);
                }
            }
        }
    }
    (height, owner)
}

/// Broken rock: its height, and a tone about 0 that changes from block to block.
fn fractured(random: &mut Random, jointing: &Jointing, wobble: &Field) -> (Field, Field) {
    let (mut height, mut tone) = (Field(vec![0.0; TEXELS]), Field(vec![0.0; TEXELS]));
    for (size_cm, strength) in jointing.octaves.into_iter().rev() {
        let (blocks, owner) = heap(random, jointing, size_cm * CM);
        let finer = |i: usize| texel(i) + (vec2(7919.0, 4637.0) * owner[i]).as_ivec2();
        height = Field::from_fn(|i| blocks[i] * strength + height[finer(i)] * (0.3 + 1.1 * owner[i]));
        tone = Field::from_fn(|i| ((owner[i] * 997.0) as i32 % 32) as f32 / 16.0 - 1.0 + tone[finer(i)] * 0.85);
    }
    let bent = |i: usize| texel(i).as_vec2() + vec2(wobble[i], wobble.other(i, 1)) * 3.0;
    (Field::from_fn(|i| height.between(bent(i))), Field::from_fn(|i| tone.at(bent(i) + 0.5)))
}

/// Broken rock after the weather has opened its joints, worn its edges and mottled it.
fn weathered(random: &mut Random, jointing: &Jointing, albedo: Vec3, mottle: &Field, grain: &Field) -> Canvas {
    let wobble = Field::noise(random, 64, 2, 0.58);
    let (blocks, tone) = fractured(random, jointing, &wobble);
    let mut cracks = Field(vec![0.0; TEXELS]);
    for at in random.scatter(13.0 * CM) {
        let (size, (angle, _)) = (random.unit().powi(3), random.pick(&jointing.families));
        let reach = Vec2::from_angle(angle + random.signed(0.2)).perp() * (6.0 + 40.0 * size) * CM;
        crack(&mut cracks, random, at - reach * 0.5, reach, 0.45 + 1.2 * size);
    }
    let height = Field::from_fn(|i| blocks[i] + mottle[i] * 0.5 + grain[i] * 0.16 - cracks[i] * 2.0);
    Canvas::new(height, 0.82, |i, _| {
        let edge = (blocks.bulge(i, 2) * 0.2 + blocks.bulge(i, 7) * 0.045).clamp(-0.45, 0.25);
        let rust = ramp(0.2, 2.4, wobble.other(i, 2) * 0.7 + mottle.other(i, 2) * 0.5 - tone[i] * 0.5);
        let light = 1.0 + 0.1 * tone[i] + 0.08 * mottle.other(i, 1) + 0.075 * grain.other(i, 1);
        albedo * Vec3::ONE.lerp(vec3(1.12, 0.96, 0.76), rust) * light * (1.0 + edge) * (1.0 - 0.5 * cracks[i])
    })
}

/// Crusts of lichen, pale and dark, in small colonies.
fn lichen(canvas: &mut Canvas, mottle: &Field, grain: &Field, amount: f32) {
    for (i, paint) in canvas.paint.iter_mut().enumerate() {
        for (variant, albedo) in [(3, vec3(0.33, 0.34, 0.28)), (4, vec3(0.095, 0.095, 0.085))] {
            let cover = amount * ramp(1.75, 2.05, mottle.other(i, variant) + 0.55 * grain.other(i, variant));
            paint.albedo = paint.albedo.lerp(albedo, cover);
            paint.roughness += 0.15 * cover;
        }
    }
}

pub(crate) fn rock() -> Maps {
    let random = &mut Random(6);
    let jointing = Jointing {
        families: [(0.9, 0.75), (2.3, 1.3), (0.1, 1.2)],
        dip: vec2(0.05, 0.07),
        octaves: [(48.0, 0.7), (21.0, 0.55), (9.0, 0.45), (3.6, 0.35)],
    };
    let (mottle, grain) = (Field::noise(random, 32, 2, 0.8), Field::noise(random, 4, 1, 1.1));
    let mut canvas = weathered(random, &jointing, vec3(0.217, 0.21, 0.199), &mottle, &grain);
    lichen(&mut canvas, &mottle, &grain, 0.65);
    canvas.finish(Finish { brightness: 0.208, rounding: 0.0, shade: 0.9 })
}

pub(crate) fn cliff() -> Maps {
    let random = &mut Random(7);
    let jointing = Jointing {
        families: [(1.65, 0.6), (0.08, 1.2), (0.7, 1.3)],
        dip: vec2(0.0, 0.1),
        octaves: [(50.0, 0.9), (22.0, 0.7), (9.5, 0.55), (4.0, 0.4)],
    };
    let (mottle, grain) = (Field::noise(random, 32, 2, 0.8), Field::noise(random, 4, 1, 1.1));
    let mut canvas = weathered(random, &jointing, vec3(0.208, 0.195, 0.178), &mottle, &grain);
    lichen(&mut canvas, &mottle, &grain, 0.3);
    // Water leaves the rock under overhangs, and runs down.
    let seep = |i: usize| ramp(-0.8, -2.5, canvas.paint[i].slope.y) * ramp(-0.3, 1.2, mottle[i]);
    let stains = Field::from_fn(|i| seep(i) + 0.07 * mottle.other(i, 5) + 0.1 * grain[i]).smeared(70.0);
    for (i, paint) in canvas.paint.iter_mut().enumerate() {
        let wet = ramp(-1.5, 2.8, stains[i]);
        paint.albedo *= vec3(1.14, 1.12, 1.08).lerp(vec3(0.55, 0.56, 0.59), wet);
        paint.roughness -= 0.12 * wet;
    }
    canvas.finish(Finish { brightness: 0.193, rounding: 0.0, shade: 0.9 })
}
