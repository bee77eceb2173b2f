//! Moves loose material: runoff cuts rills down the slopes and drops its load as aprons and fans.
//!
//! Each drop runs at any angle, so unlike flow from cell to cell it leaves no streaks along the grid.

use glam::Vec2;

use crate::grid::Grid;
use crate::noise::{mix, random, smoothstep};
use crate::plan::Plan;

const DROPS_PER_CELL: f32 = 0.7;
const STEPS: usize = 70;
/// The load that a drop can carry, as a depth over one cell, on a slope of 1.
const CAPACITY_M: f32 = 2.2;
const PICK_UP: f32 = 0.06;
const SETTLE: f32 = 0.1;
const INERTIA: f32 = 0.35;
const DEEPEST_RILL_M: f32 = 2.5;
const FAN_REACH_M: f32 = 500.0;

pub fn wash(heights: &mut Grid, seed: u32) {
    let bedrock = heights.clone();
    run_drops(heights, seed);
    // Drops unload in heaps, and where thousands share a bed they cut a slot one cell wide. Both are spread out.
    let change_m = |cell: usize| heights.values[cell] - bedrock.values[cell];
    let rills = bedrock.like(|cell| change_m(cell).clamp(-DEEPEST_RILL_M, 0.0));
    let spread = bedrock.like(|cell| change_m(cell) - rills.values[cell]).blurred(4);
    *heights = bedrock.like(|cell| bedrock.values[cell] + rills.values[cell] + spread.values[cell]);
}

fn run_drops(heights: &mut Grid, seed: u32) {
    let step_m = heights.spacing_m;
    let extent_m = step_m * (heights.side - 1) as f32;
    for drop in 0..(DROPS_PER_CELL * heights.values.len() as f32) as u32 {
        let mut at = Vec2::new(random(seed + 20, drop), random(seed + 21, drop)) * extent_m;
        let (mut heading, mut load_m) = (Vec2::ZERO, 0.0);
        for _ in 0..STEPS {
            let fall = |step: Vec2| heights.sample(at - 0.5 * step_m * step) - heights.sample(at + 0.5 * step_m * step);
            let downhill = Vec2::new(fall(Vec2::X), fall(Vec2::Y)).normalize_or_zero();
            heading = (heading * INERTIA + downhill * (1.0 - INERTIA)).normalize_or_zero();
            let next = at + heading * step_m;
            let fall_m = heights.sample(at) - heights.sample(next);
            let spare_m = CAPACITY_M * (fall_m / step_m).clamp(0.0, 1.0) - load_m;
            let taken_m = if spare_m > 0.0 { (PICK_UP * spare_m).min(0.5 * fall_m.max(0.0)) } else { SETTLE * spare_m };
            for (cell, weight) in heights.corners(at) {
                heights.values[cell] -= taken_m * weight;
            }
            (at, load_m) = (next, load_m + taken_m);
            if load_m < 0.002 {
                break;
            }
        }
    }
}

/// Spreads a cone of gravel where each side stream comes out on a trunk valley's floor.
pub fn build_fans(heights: &mut Grid, catchments: &Grid, plan: &Plan) {
    let is_mouth = |&cell: &usize| {
        catchments.values[cell] > 1.2e5 && (130.0..170.0).contains(&(plan.floor_distance_m)(heights.position(cell)))
    };
    let mut cones = heights.like(|_| f32::MIN);
    for apex in (0..heights.values.len()).filter(is_mouth) {
        // A larger stream carries more, and spreads it flatter.
        let size = smoothstep(0.0, 1200.0, catchments.values[apex].sqrt());
        let (top_m, slope) = (heights.values[apex] + mix(8.0, 20.0, size), mix(0.24, 0.11, size));
        for (cell, distance_m) in heights.disc(heights.position(apex), FAN_REACH_M) {
            let plunge_m = 200.0 * smoothstep(0.7 * FAN_REACH_M, 2.0 * FAN_REACH_M, distance_m);
            cones.values[cell] = cones.values[cell].max(top_m - slope * distance_m - plunge_m);
        }
    }
    *heights = heights.like(|cell| heights.values[cell].max(cones.values[cell]));
}

/// Soil creep: rounds gentle ground and fills creases, but leaves steep crests sharp.
pub fn creep(heights: &mut Grid) {
    let steepness = heights.steepness().blurred(2);
    let (eased, rounded) = (heights.blurred(1), heights.blurred(5));
    *heights = heights.like(|cell| {
        let height = heights.values[cell];
        let rock = mix(height, eased.values[cell], if eased.values[cell] > height { 0.7 } else { 0.1 });
        mix(rounded.values[cell], rock, smoothstep(0.05, 0.6, steepness.values[cell]))
    });
}
