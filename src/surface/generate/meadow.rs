//! An alpine meadow, from the bottom up: soil, last year's thatch, short turf, herbs, tufts and flowers.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2, vec3};

use super::canvas::{MapSettings, MaterialCanvas};
use super::grid::{ScalarGrid, ramp};
use super::random::SplitMix64;
use super::stone::crumb;
use super::strand::{Leaf, Strand};
use super::{CM, Maps};

const LUSH: Vec3 = vec3(0.054, 0.125, 0.028);
const YOUNG: Vec3 = vec3(0.095, 0.168, 0.036);
const GLAUCOUS: Vec3 = vec3(0.072, 0.135, 0.046);
const STRAW: Vec3 = vec3(0.26, 0.24, 0.12);

pub(crate) fn grass() -> Maps {
    let random = &mut SplitMix64(1);
    let (grain, vigour) = (ScalarGrid::noise(random, 8, 1, 0.9), ScalarGrid::noise(random, 64, 16, 0.95));
    let swirl = ScalarGrid::noise(random, 64, 32, 0.6);
    let soil = ScalarGrid::from_fn(|i| vigour[i] * 2.0 + grain[i] * 0.4);
    let mut canvas = MaterialCanvas::new(&soil, |i| {
        (
            vec3(0.045, 0.045, 0.022).lerp(LUSH * 0.35, ramp(-1.8, 0.0, vigour[i])) * (1.0 + 0.28 * grain[i]),
            0.9,
            Vec2::ZERO,
        )
    });
    let ground = |at: Vec2| at.extend(vigour.at(at) * 2.0 + 1.0);
    let lean = |at: Vec2| vec2(swirl.at(at), swirl.at(at + 400.0));

    for at in random.scatter(1.5 * CM) {
        if random.chance(0.1 + 0.9 * ramp(0.4, -0.8, vigour.at(at))) {
            let reach = (random.direction() + lean(at) * 0.4) * random.range(2.0, 6.0) * CM;
            let (rise, albedo) = (random.range(0.3, 1.6) * CM, random.vary(STRAW * 0.72, 0.55));
            blade(&mut canvas, random, ground(at), reach.extend(rise), 1.0, albedo);
        }
    }
    for at in random.scatter(1.1 * CM) {
        let growth = ramp(-1.8, 0.6, vigour.at(at));
        if random.chance(0.45 + 0.55 * growth) {
            let length = random.range(1.8, 3.5 + 2.0 * growth) * CM;
            let reach = (random.direction() * 0.8 + lean(at) * 0.3).extend(random.range(0.4, 0.9)) * length;
            let albedo = random.vary(YOUNG.lerp(LUSH, ramp(-1.5, 1.5, swirl.at(at + 700.0))), 0.35);
            blade(&mut canvas, random, ground(at), reach, 1.5, albedo * (0.85 + 0.15 * swirl.at(at + 550.0)));
        }
    }
    for at in random.scatter(1.7 * CM) {
        if random.chance(0.8 * ramp(0.7, 1.5, swirl.at(at + 200.0)) + 0.01) {
            let (centre, albedo) = (ground(at) + Vec3::Z * random.range(2.0, 4.5) * CM, vec3(0.058, 0.128, 0.036));
            let (length, albedo) = (random.range(0.7, 1.25) * CM, random.vary(albedo, 0.3));
            whorl(&mut canvas, random, &grain, centre, (3, length, 0.85), albedo);
        }
    }
    for at in random.scatter(45.0 * CM) {
        let (length, albedo) = (random.range(3.0, 5.5) * CM, random.vary(LUSH.midpoint(YOUNG), 0.2));
        whorl(&mut canvas, random, &grain, ground(at) + Vec3::Z * 2.2 * CM, (6, length, 0.36), albedo);
    }
    for at in random.scatter(7.8 * CM) {
        if random.chance(ramp(-1.2, 1.0, vigour.at(at))) {
            tuft(&mut canvas, random, ground(at), lean(at));
        }
    }
    for at in random.scatter(30.0 * CM) {
        let petal = random.pick(&[vec3(0.62, 0.62, 0.55), vec3(0.6, 0.45, 0.03), vec3(0.6, 0.45, 0.03)]);
        for _ in 0..random.pick(&[0, 1, 1, 2, 4]) {
            let at = at + random.offset(6.0 * CM);
            let (centre, length) = (at.extend(canvas.top(at).z.max(3.0 * CM) + CM), random.range(0.35, 0.6) * CM);
            whorl(&mut canvas, random, &grain, centre, (5, length, 0.7), petal);
            crumb(&mut canvas, centre + Vec3::Z, 0.7, vec3(0.5, 0.36, 0.03));
        }
    }
    canvas.finish(MapSettings { brightness: 0.078, rounding: 0.06, shade: 0.33, gloom: 0.5 })
}

/// Blades of one kind that spread from a patch of roots and mostly lean one way.
fn tuft(canvas: &mut MaterialCanvas, random: &mut SplitMix64, root: Vec3, lean: Vec2) {
    let size = 4.5 + 8.5 * random.unit().powi(2);
    let (green, width) = random.pick(&[(LUSH, 2.2), (LUSH, 1.7), (YOUNG, 1.9), (YOUNG, 1.2), (GLAUCOUS, 1.2)]);
    let (green, dryness) = (random.vary(green * 1.4, 0.3), 0.06 + 0.35 * random.unit().powi(5));
    let lean = lean * 0.25 + random.offset(0.4);
    for _ in 0..(size * size * 1.6 / width) as usize {
        let (outward, length) = (random.offset(1.0), random.range(0.55, 1.15) * size * CM);
        let rise = 1.0 - 0.55 * outward.length();
        let reach = (outward * 0.55 + lean + random.offset(0.55)).extend(rise) * length;
        let albedo = if random.chance(dryness) { STRAW } else { green };
        let (root, albedo) = (root + (outward * size * 2.6).extend(0.0), random.vary(albedo, 0.4));
        blade(canvas, random, root, reach, width, albedo);
    }
}

/// A blade that rises from `root`, arches over, and ends `reach` away.
fn blade(canvas: &mut MaterialCanvas, random: &mut SplitMix64, root: Vec3, reach: Vec3, width: f32, albedo: Vec3) {
    let bend = (reach.truncate() * 0.45 + reach.truncate().perp() * random.signed(0.32)).extend(reach.z * 1.1);
    let tip = (albedo * 1.2).lerp(STRAW, random.unit().powi(4) * 0.5);
    Strand {
        curve: [root, root + bend, root + reach],
        widths: if reach.length() > 6.0 * CM { &[0.8, 1.0, 0.95, 0.7, 0.15] } else { &[0.9, 1.0, 0.25] },
        thickness: width * random.range(0.75, 1.2),
        albedo: [albedo * 0.72, tip],
        roughness: random.range(0.55, 0.7),
        // Leaning blades shade like a dome, which is how a tuft shows from afar.
        tilt: reach.truncate().normalize_or_zero().perp() * random.signed(0.9)
            - reach.truncate() * (0.65 / reach.length()),
        camber: -0.4,
    }
    .draw(canvas);
}

/// Draws leaves or petals round a centre. `form` is their count, length and breadth.
fn whorl(
    canvas: &mut MaterialCanvas,
    random: &mut SplitMix64,
    grain: &ScalarGrid,
    stalk: Vec3,
    form: (u8, f32, f32),
    albedo: Vec3,
) {
    let (count, length, breadth) = form;
    let (first, tilt) = (random.direction(), random.offset(0.4));
    for leaf in 0..count {
        let turn = Vec2::from_angle((f32::from(leaf) + random.signed(0.3)) * TAU / f32::from(count));
        let (axis, tilt) = (first.rotate(turn) * length * random.range(0.65, 1.15), tilt + random.offset(0.3));
        Leaf { stalk, axis, breadth, tilt, fold: 0.25, albedo: random.vary(albedo, 0.2), decay: 0.0 }
            .draw(canvas, grain);
    }
}
