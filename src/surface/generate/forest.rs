//! The floor of a mixed mountain forest: moss cushions in a litter of needles, with leaves, twigs and cones on top.

use glam::{Vec2, Vec3, vec3};

use super::canvas::{MapSettings, MaterialCanvas};
use super::grid::{ScalarGrid, ramp};
use super::random::SplitMix64;
use super::stone::crumb;
use super::strand::{Leaf, Strand};
use super::{CM, Maps};

const HUMUS: Vec3 = vec3(0.026, 0.02, 0.014);
const DEEP_MOSS: Vec3 = vec3(0.032, 0.047, 0.018);
const BRIGHT_MOSS: Vec3 = vec3(0.1, 0.132, 0.038);
const NEEDLES: [Vec3; 4] =
    [vec3(0.105, 0.07, 0.036), vec3(0.15, 0.116, 0.062), vec3(0.055, 0.044, 0.029), vec3(0.085, 0.075, 0.052)];
const LEAVES: [Vec3; 4] =
    [vec3(0.095, 0.062, 0.031), vec3(0.115, 0.088, 0.046), vec3(0.05, 0.038, 0.024), vec3(0.075, 0.058, 0.035)];

pub(crate) fn forest_floor() -> Maps {
    let random = &mut SplitMix64(2);
    let (grain, damp) = (ScalarGrid::noise(random, 8, 1, 0.8), ScalarGrid::noise(random, 64, 4, 0.72));
    let lumps = ScalarGrid::noise(random, 32, 8, 0.55);
    let moss = |damp: f32| ramp(-0.1, 0.9, damp);
    let ground = ScalarGrid::from_fn(|i| moss(damp[i]) * (1.0 * CM + lumps[i].abs() * 4.0) + lumps.other(i, 1) * 2.0);
    let mut canvas = MaterialCanvas::new(&ground, |i| {
        (HUMUS.lerp(DEEP_MOSS * 0.9, moss(damp[i] + 0.4)) * (1.0 + 0.28 * grain[i]), 0.9, grain.pair(i) * 0.4)
    });
    let above = |at: Vec2, height: f32| at.extend(ground.at(at) + height);

    for at in random.scatter(2.4 * CM) {
        let (radius, albedo) = (random.range(1.0, 3.4), random.pick(&NEEDLES));
        crumb(&mut canvas, above(at, 1.0), radius, albedo * 0.6);
    }
    for at in random.scatter(0.82 * CM) {
        if random.chance((1.0 - 0.85 * moss(damp.at(at) + 0.25)) * (0.85 + 0.2 * lumps.at(at + 300.0))) {
            // The deeper a needle lies, the further it has rotted.
            let (reach, layer) = (random.direction() * random.range(0.8, 2.4) * CM, random.unit());
            let albedo =
                random.pick(&NEEDLES) * (0.4 + 0.95 * layer) * (0.6 + 0.8 * ramp(-1.5, 1.5, damp.at(at + 650.0)));
            let ends = [at - reach, at + reach].map(|end| above(end, 1.0 + layer * 5.0 + random.signed(1.0)));
            Strand { tilt: ground.slope_at(at) * 0.6, ..Strand::rod(ends[0], ends[1], 0.9, albedo) }.draw(&mut canvas);
        }
    }
    for at in random.scatter(0.54 * CM) {
        if random.chance(moss(damp.at(at) + 0.35) + 0.03) {
            let light = ramp(-1.0, 2.2, lumps.at(at).abs() + damp.at(at + 500.0) * 0.9 + random.signed(1.0));
            let (albedo, root) = (DEEP_MOSS.lerp(BRIGHT_MOSS, light), above(at, random.range(0.5, 3.0)));
            let shoot =
                Strand::rod(root, root + (random.direction() * random.range(2.5, 5.0)).extend(1.5), 1.3, albedo);
            Strand {
                albedo: [albedo * 0.7, albedo * 1.5],
                roughness: 0.9,
                tilt: ground.slope_at(at),
                camber: 0.8,
                ..shoot
            }
            .draw(&mut canvas);
        }
    }
    for at in random.scatter(3.4 * CM) {
        if random.chance(0.03 + 0.65 * ramp(-0.2, 1.2, damp.at(at + 250.0)) * (1.0 - moss(damp.at(at)))) {
            let (axis, albedo) = (random.direction() * random.range(3.0, 7.5) * CM, random.pick(&LEAVES));
            let stalk = (at - axis * 0.5).extend(ground.at(at) + random.range(2.5, 7.5));
            let (breadth, tilt, fold) = (random.range(0.45, 0.7), random.offset(0.3), random.range(-0.2, 0.5));
            Leaf { stalk, axis, breadth, tilt, fold, albedo: random.vary(albedo, 0.3), decay: 1.0 }
                .draw(&mut canvas, &grain);
        }
    }
    for at in random.scatter(13.0 * CM) {
        let size = random.unit().powi(3);
        let (reach, bark) = (random.direction() * (6.0 + 20.0 * size) * CM, random.vary(vec3(0.08, 0.066, 0.046), 0.6));
        twig(&mut canvas, random, &ground, at, reach, 1.5 + 3.5 * size, bark);
    }
    for at in random.scatter(33.0 * CM) {
        cone(&mut canvas, random, above(at, 1.5 * CM));
    }
    canvas.finish(MapSettings { brightness: 0.049, rounding: 0.15, shade: 0.7, gloom: 0.55 })
}

/// A crooked stick with side shoots, resting on the litter.
fn twig(
    canvas: &mut MaterialCanvas,
    random: &mut SplitMix64,
    ground: &ScalarGrid,
    at: Vec2,
    reach: Vec2,
    mut width: f32,
    bark: Vec3,
) {
    let joints = (reach.length() / 5.0) as usize + 1;
    let (mut from, mut step) = (at.extend(ground.at(at) + 4.0 + width), reach / joints as f32);
    for _ in 0..joints {
        step = Vec2::from_angle(random.signed(0.17)).rotate(step);
        let end = from.truncate() + step;
        let to = end.extend(from.z * 0.6 + (ground.at(end) + 5.0 + width) * 0.4);
        let albedo = [random.vary(bark, 0.5), random.vary(bark, 0.5)];
        Strand { albedo, ..Strand::rod(from, to + (to - from) * 0.2, width * random.range(0.85, 1.2), bark) }
            .draw(canvas);
        if width > 1.6 && random.chance(0.17) {
            let shoot = Vec2::from_angle(random.pick(&[-0.8, 0.8])).rotate(step) * random.range(1.5, 8.0);
            twig(canvas, random, ground, end, shoot, width * 0.55, bark);
        }
        (from, width) = (to, width * 0.985);
    }
}

/// A cone on its side: scales in a spiral round a spindle, dark at the root and pale at the tip.
fn cone(canvas: &mut MaterialCanvas, random: &mut SplitMix64, base: Vec3) {
    const SCALES: usize = 110;
    let (axis, length) = (random.direction(), random.range(4.0, 7.5) * CM);
    let brown = random.vary(vec3(0.105, 0.074, 0.044), 0.25);
    for scale in 0..SCALES {
        let along = scale as f32 / SCALES as f32;
        let round = Vec2::from_angle(scale as f32 * 2.4) * 1.5 * CM * ((along + 0.06) * (1.0 - along) * 4.0).sqrt();
        let (spine, outward) = (base + (axis * along * length).extend(0.0), (axis.perp() * round.x).extend(round.y));
        let rod = Strand::rod(spine + outward * 0.6, spine + outward + (axis * 5.0).extend(0.0), 3.4, brown);
        Strand {
            albedo: [brown * 0.1, brown * 1.3],
            widths: &[1.0, 1.0, 0.6],
            tilt: axis.perp() * round.x * -0.1,
            ..rod
        }
        .draw(canvas);
    }
}
