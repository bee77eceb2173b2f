//! The demo's cave system, under a mountainside above the lake: a maze, and a main passage through it from a mouth past
//! two halls and the foot of a shaft to an open ravine. On the demo's grid a block is a metre.

use glam::{DVec3, IVec2, dvec3};

use super::blocks::Blocks;
use super::tunnels::{self, bore, hall, wobble};
use crate::geometry::camera::Camera;
use crate::terrain::job::step;

/// The corners of the cave system in plan.
pub(super) const AREA: [IVec2; 2] = [IVec2::new(9600, 9216), IVec2::new(10_240, 9856)];
const SEED: u32 = 1;

/// The points of the main passage, from the air before the mouth to the air past the ravine's end.
const WAY: [DVec3; 24] = [
    dvec3(10_120.0, 318.0, 9930.0),
    dvec3(10_096.0, 302.0, 9862.0),
    dvec3(10_080.0, 296.0, 9815.0),
    dvec3(10_070.0, 294.0, 9782.0),
    dvec3(10_084.0, 293.0, 9748.0),
    dvec3(10_068.0, 294.0, 9716.0),
    dvec3(10_036.0, 296.0, 9694.0),
    dvec3(9998.0, 298.0, 9688.0),
    dvec3(9962.0, 299.0, 9656.0),
    dvec3(9918.0, 302.0, 9642.0),
    dvec3(9892.0, 307.0, 9600.0),
    dvec3(9912.0, 312.0, 9556.0),
    dvec3(9900.0, 318.0, 9516.0),
    dvec3(9868.0, 323.0, 9488.0),
    dvec3(9852.0, 330.0, 9440.0),
    dvec3(9818.0, 340.0, 9396.0),
    dvec3(9772.0, 350.0, 9376.0),
    dvec3(9746.0, 349.0, 9408.0),
    dvec3(9738.0, 341.0, 9460.0),
    dvec3(9745.0, 331.0, 9510.0),
    dvec3(9738.0, 323.0, 9560.0),
    dvec3(9716.0, 317.0, 9600.0),
    dvec3(9678.0, 314.0, 9632.0),
    dvec3(9600.0, 322.0, 9690.0),
];
/// Positions along the main passage, as fractional indices into `WAY`.
const HALLS: [(f64, f64); 2] = [(6.0, 34.0), (14.0, 26.0)];
const SHAFT: f64 = 9.0;
const VIEWPOINT: f64 = 11.2;
const RAVINE: f64 = 16.6;
/// Side tunnels that run from the main passage out to the hillside: where they start, and end.
const ADITS: [(f64, DVec3); 2] = [(7.0, dvec3(9960.0, 290.0, 9840.0)), (10.0, dvec3(9790.0, 296.0, 9720.0))];

/// A Catmull–Rom spline through the points of the main passage.
fn way(along: f64) -> DVec3 {
    let (first, t) = (along.floor(), along - along.floor());
    let [a, b, c, d] = [-1.0, 0.0, 1.0, 2.0].map(|step| WAY[((first + step) as usize).min(WAY.len() - 1)]);
    b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
}

/// Positions along the main passage, starting at `from` and spaced `metres` apart.
fn walk(from: f64, metres: f64) -> impl Iterator<Item = f64> {
    let next = move |&along: &f64| Some(along + 0.01 * metres / way(along).distance(way(along + 0.01)));
    std::iter::successors(Some(from), next).take_while(|&along| along < (WAY.len() - 1) as f64 - 0.02)
}

fn camera(along: f64) -> Camera {
    let (from, to) = (way(along), way(along + 0.35));
    Camera::new(from.into(), 0.0, 0.0).looking_at(to.into())
}

pub(super) fn viewpoint() -> Camera {
    camera(VIEWPOINT)
}

pub(super) fn flight(metres_apart: f64) -> Vec<Camera> {
    walk(0.0, metres_apart).map(camera).collect()
}

pub(super) async fn dig(blocks: &mut Blocks) {
    tunnels::dig(blocks, AREA, SEED).await;
    for (number, (along, radius)) in (0..).zip(HALLS) {
        hall(blocks, SEED + number, way(along), radius);
    }
    step().await;
    for (metres, along) in (0..).map(f64::from).zip(walk(1.0, 1.0)) {
        // The mouth flares.
        let radius = 4.4 + 0.7 * wobble(2, metres / 15.0).x + 3.0 * (3.2 - along).clamp(0.0, 1.0);
        bore(blocks, way(along) + 0.6 * wobble(3, metres / 4.0), radius + 0.6 * wobble(4, metres / 3.0));
    }
    for (seed, (along, end)) in (5..).zip(ADITS) {
        let (start, length) = (way(along), way(along).distance(end));
        for metres in (0..length as u32).map(f64::from) {
            let bend = wobble(seed, metres / 22.0) * dvec3(9.0, 2.0, 9.0) * (metres / 20.0).min(1.0);
            bore(blocks, start + (end - start) * (metres / length) + bend, 3.6 + 0.6 * wobble(seed + 2, metres / 4.0));
        }
    }
    step().await;
    for rise in (-8..130).map(f64::from) {
        let centre = way(SHAFT) + 1.5 * wobble(9, rise / 11.0) + DVec3::Y * rise;
        bore(blocks, centre, (7.0 + 1.3 * wobble(10, rise / 5.0)).with_y(2.0));
    }
    // Ledges at the same levels all along, in walls that lean apart.
    for (metres, along) in (0..).step_by(2).map(f64::from).zip(walk(RAVINE, 2.0)) {
        let floor = way(along) - DVec3::Y * 8.0;
        for level in (floor.y as i32..floor.y as i32 + 110).step_by(2).map(f64::from) {
            let strata = wobble(11, level / 5.0).x + 0.8 * wobble(12 + (level / 9.0) as u32, metres / 9.0).x;
            let half_width = (3.0 + 0.075 * (level - floor.y) + 0.9 * strata) * (0.5 + metres / 50.0).min(1.0);
            bore(blocks, floor.with_y(level), dvec3(half_width.max(2.0), 2.5, half_width.max(2.0)));
        }
    }
}
