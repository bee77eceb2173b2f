//! Bare earth and scree.

use glam::{Vec3, vec3};

use super::canvas::{MapSettings, MaterialCanvas};
use super::grid::{ScalarGrid, ramp};
use super::random::SplitMix64;
use super::stone::{Stone, crumb};
use super::strand::{Strand, crack};
use super::{CM, Maps};

const EARTH: Vec3 = vec3(0.15, 0.109, 0.068);
const STONES: [Vec3; 7] = [
    vec3(0.23, 0.222, 0.205),
    vec3(0.23, 0.222, 0.205),
    vec3(0.2, 0.198, 0.192),
    vec3(0.3, 0.288, 0.262),
    vec3(0.16, 0.158, 0.155),
    vec3(0.25, 0.228, 0.192),
    vec3(0.22, 0.198, 0.17),
];

/// A dry, cracked crust, broken by darker patches of crumbs and clods.
pub(crate) fn dirt() -> Maps {
    let random = &mut SplitMix64(3);
    let (grain, broken) = (ScalarGrid::noise(random, 4, 1, 1.2), ScalarGrid::noise(random, 64, 4, 0.68));
    let swell = ScalarGrid::noise(random, 64, 2, 0.56);
    let loose = |broken: f32| ramp(-0.7, 1.0, broken);
    let mut cracks = ScalarGrid::zero();
    for at in random.scatter(5.0 * CM) {
        if random.chance(0.8 * ramp(0.2, -0.8, broken.at(at))) {
            let (reach, width) = (random.direction() * random.range(4.0, 13.0) * CM, random.range(0.4, 1.2));
            crack(&mut cracks, random, at - reach * 0.5, reach, width);
        }
    }
    let flakes = |i| ramp(0.0, 0.25, swell.other(i, 1)) + ramp(0.0, 0.2, broken.other(i, 2));
    let height = ScalarGrid::from_fn(|i| {
        swell[i] * 2.6 + flakes(i) * 0.8 + grain[i] * (0.1 + 0.4 * loose(broken[i])) - cracks[i] * 1.6
    });
    let earth = |broken: f32, tint: f32| EARTH * (1.1 - 0.22 * loose(broken)) * (1.0 + vec3(0.04, 0.05, 0.07) * tint);
    let mut canvas = MaterialCanvas::new(&height, |i| {
        let albedo = earth(broken[i], swell[i]) * (1.0 + 0.1 * grain.other(i, 1)) * (1.0 - 0.4 * cracks[i]);
        (albedo, 0.92, grain.pair(i) * 0.1)
    });
    for (spacing, radius) in [(7.0, 1.9), (2.4, 0.85), (0.9, 0.32)] {
        for at in random.scatter(spacing * CM) {
            if random.chance(0.1 + 0.8 * loose(broken.at(at)).powi(2)) {
                let radius = radius * CM * random.range(0.45, 1.25);
                let albedo = random.vary(earth(broken.at(at), swell.at(at)) * 1.08, 0.22);
                if radius > 2.4 {
                    Stone { centre: at, radius, albedo, wear: 0.7, lift: 0.08 }.draw(&mut canvas, random, &grain);
                } else {
                    let centre = canvas.top(at);
                    crumb(&mut canvas, centre, radius, albedo);
                }
            }
        }
    }
    for centre in random.scatter(2.6 * CM) {
        if random.chance(0.12 + 0.6 * ramp(0.0, 1.5, broken.at(centre + 300.0))) {
            let radius = (0.3 + 0.4 * random.unit() + 2.0 * random.unit().powi(14)) * CM;
            let albedo = (random.pick(&STONES) * 0.85).lerp(EARTH, random.range(0.3, 0.8));
            Stone { centre, radius, albedo, wear: 0.25, lift: 0.0 }.draw(&mut canvas, random, &grain);
        }
    }
    for at in random.scatter(15.0 * CM) {
        let reach = random.direction() * random.range(1.5, 5.0) * CM;
        let curve = [at, at + reach * 0.5 + random.offset(CM), at + reach].map(|p| canvas.top(p) + Vec3::Z * 1.5);
        let straw = Strand::rod(curve[0], curve[2], 0.9, random.vary(vec3(0.2, 0.155, 0.09), 0.6));
        Strand { curve, widths: &[1.0, 1.0, 0.9, 0.6], ..straw }.draw(&mut canvas);
    }
    canvas.finish(MapSettings { brightness: 0.11, rounding: 0.12, shade: 1.1, gloom: 0.3 })
}

/// Angular stones, sorted into coarse and fine patches as on a real slope.
pub(crate) fn gravel() -> Maps {
    let random = &mut SplitMix64(5);
    let (grain, coarse) = (ScalarGrid::noise(random, 16, 1, 0.85), ScalarGrid::noise(random, 64, 16, 0.6));
    let height = ScalarGrid::from_fn(|i| coarse[i] * 1.5 + grain[i] * 0.8);
    let mut canvas = MaterialCanvas::new(&height, |i| {
        (vec3(0.15, 0.138, 0.118) * (1.0 + 0.2 * grain.other(i, 1)), 0.92, grain.pair(i) * 0.2)
    });
    for at in random.scatter(1.0 * CM) {
        if coarse.at(at) < 0.2 {
            let (centre, albedo) = (canvas.top(at), random.pick(&STONES));
            crumb(&mut canvas, centre, random.range(0.8, 2.1), albedo * 0.85);
        }
    }
    // Spacing and radius in centimetres, and the share kept in fine and in coarse patches. Chips come last, on top.
    let layers = [(1.9, 1.05, 0.9, 0.15), (3.2, 2.0, 0.35, 0.9), (6.0, 3.7, 0.06, 0.9), (14.0, 6.3, 0.05, 0.7)];
    for (spacing, radius, fine_share, coarse_share) in layers.into_iter().chain([(5.0, 1.3, 0.6, 0.1)]) {
        for centre in random.scatter(spacing * CM) {
            if random.chance(fine_share + (coarse_share - fine_share) * ramp(-1.2, 0.6, coarse.at(centre))) {
                let albedo = random.pick(&STONES) * (1.0 + 0.11 * coarse.at(centre + 400.0));
                let (radius, albedo) = (radius * CM * random.range(0.65, 1.3), random.vary(albedo, 0.15));
                Stone { centre, radius, albedo, wear: 0.03, lift: 0.16 }.draw(&mut canvas, random, &grain);
            }
        }
    }
    canvas.finish(MapSettings { brightness: 0.207, rounding: 0.12, shade: 0.9, gloom: 0.45 })
}
