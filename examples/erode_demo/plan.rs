//! What is drawn before erosion starts: where the water, the ranges and the trunk valleys are.

use glam::Vec2;

use crate::noise::{fractal, mix, smoothstep, warp};

/// A landscape's outline. Each function takes a position in metres.
pub struct Plan {
    pub seed: u32,
    pub extent_m: f32,
    /// Samples along one side of the result: a power of two, plus one.
    pub side: usize,
    /// Roughly the metres to the open water that everything drains to; negative within it.
    pub shore_distance_m: fn(Vec2) -> f32,
    /// 0 on a plain, 1 in the high ranges.
    pub uplift: fn(Vec2) -> f32,
    /// Metres to the nearest flat valley floor; negative on one.
    pub floor_distance_m: fn(Vec2) -> f32,
    /// Valley heads above this height held glaciers.
    pub snowline_m: f32,
    /// How far the bed sinks under the open water. Its deepest point is height zero.
    pub depth_m: f32,
    /// One unit of the saved heights.
    pub step_m: f32,
}

/// The demo: ranges to the north and west, drained by three valleys into a lake, with a plain beyond it.
pub const WORLD: Plan = Plan {
    seed: 1,
    extent_m: 16_384.0,
    side: 1025,
    shore_distance_m: |at| distance_m(&[LAKE], warp(2, at, 1500.0, 3, 380.0)) + 120.0 * fractal(8, at, 520.0, 4, 0.55),
    uplift: world_uplift,
    floor_distance_m: |at| {
        distance_m(VALLEYS, warp(3, at, 1100.0, 2, 240.0)) + 40.0 + 90.0 * fractal(4, at, 650.0, 3, 0.5)
    },
    snowline_m: 620.0,
    // The library puts the lake 3 m higher than this, so that it floods the mouths of the valleys.
    depth_m: 24.0,
    step_m: 0.04,
};

/// The small sample heightmap: a mountainous island round a bay.
pub const ISLAND: Plan = Plan {
    seed: 40,
    extent_m: 6144.0,
    side: 513,
    shore_distance_m: |at| {
        -distance_m(ISLAND_SPINE, warp(41, at, 1500.0, 3, 420.0)) + 230.0 * fractal(43, at, 800.0, 4, 0.5)
    },
    uplift: |at| 0.3 + 0.95 * smoothstep(200.0, -1100.0, distance_m(ISLAND_SPINE, warp(42, at, 1800.0, 2, 700.0))),
    floor_distance_m: |_| f32::MAX,
    snowline_m: 330.0,
    depth_m: 0.0,
    step_m: 1000.0 / 65_535.0,
};

/// A line through points of x, z and half-width, all in kilometres.
type Course = &'static [[f32; 3]];

const ISLAND_SPINE: &[Course] =
    &[&[[1.4, 4.6, 0.7], [2.2, 2.7, 1.4], [3.7, 2.2, 1.45], [4.7, 3.5, 0.85], [4.3, 4.8, 0.5]]];

const LAKE: Course = &[[9.2, 10.0, 0.14], [9.7, 10.9, 0.3], [10.8, 11.6, 0.62], [12.0, 11.7, 0.8], [13.2, 12.3, 0.35]];

#[rustfmt::skip]
const VALLEYS: &[Course] = &[
    &[[9.7, 10.9, 0.3], [8.7, 9.7, 0.3], [8.8, 8.3, 0.27], [7.8, 7.4, 0.28], [6.6, 7.2, 0.3], [6.0, 6.1, 0.25],
      [6.0, 5.0, 0.22], [4.9, 4.3, 0.2], [3.7, 4.4, 0.17], [2.9, 3.0, 0.06]],
    &[[6.6, 7.2, 0.15], [5.7, 7.7, 0.08], [5.3, 7.6, 0.0]],
    &[[12.2, 11.2, 0.36], [12.9, 10.0, 0.32], [13.7, 8.7, 0.27], [12.8, 7.4, 0.28], [12.7, 6.2, 0.25],
      [13.3, 5.0, 0.22], [12.3, 3.7, 0.2], [11.0, 3.3, 0.17], [10.0, 2.2, 0.13], [8.5, 2.1, 0.03]],
    &[[13.3, 5.0, 0.13], [14.2, 3.9, 0.07], [14.3, 3.0, 0.0]],
    &[[10.8, 11.8, 0.3], [9.8, 13.0, 0.3], [8.3, 13.7, 0.28], [7.0, 12.8, 0.26], [5.8, 12.7, 0.25],
      [4.6, 13.3, 0.22], [3.2, 12.3, 0.19], [2.9, 11.0, 0.15], [1.9, 9.9, 0.04]],
    &[[4.6, 13.3, 0.12], [3.5, 14.3, 0.08], [2.3, 14.6, 0.0]],
];

/// Where the uplift is strongest.
const MASSIFS: &[Course] =
    &[&[[7.9, 4.3, 0.0], [10.0, 5.9, 0.3], [10.8, 7.8, 0.0]], &[[3.2, 7.2, 0.0], [4.6, 9.6, 0.1], [6.2, 10.2, 0.0]]];

fn world_uplift(at: Vec2) -> f32 {
    let from_plain_m = distance_m(&[&[[11.8, 15.6, 0.0], [14.6, 13.6, 0.0]]], warp(5, at, 2600.0, 3, 800.0));
    let foothills = 0.3 * smoothstep(1200.0, 3000.0, from_plain_m) + 0.7 * smoothstep(2600.0, 6200.0, from_plain_m);
    let knolls = 0.16 * smoothstep(0.15, 0.8, fractal(6, at, 1300.0, 2, 0.5));
    // The edges are not outlets, so the ground would be highest there if it kept rising as fast.
    let from_edge_m = at.min(WORLD.extent_m - at).min_element();
    let ranges = mix(0.66, 1.08, smoothstep(0.0, 3200.0, from_edge_m)) + 0.16 * fractal(7, at, 4200.0, 2, 0.5);
    let massifs = 0.42 * smoothstep(2200.0, 200.0, distance_m(MASSIFS, at));
    0.014 + (foothills * (ranges + massifs)).max(knolls)
}

/// Metres from a position to the nearest bank of any course; negative between the banks.
fn distance_m(courses: &[Course], at: Vec2) -> f32 {
    let at = at / 1000.0;
    let reaches = courses.iter().flat_map(|course| course.windows(2)).map(|ends| {
        let [from, to] = [ends[0], ends[1]].map(|[x, z, _]| Vec2::new(x, z));
        let along = ((at - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
        at.distance(from + (to - from) * along) - mix(ends[0][2], ends[1][2], along)
    });
    1000.0 * reaches.fold(f32::MAX, f32::min)
}
