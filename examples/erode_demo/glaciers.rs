//! What ice did to the river valleys: it widened them into troughs and scooped cirques out of their heads.

use glam::Vec2;

use crate::grid::Grid;
use crate::noise::{mix, random, smoothstep};
use crate::plan::Plan;

/// The marks of the ice, as changes to the ground's slope.
pub struct Glaciers {
    /// No slope is steeper than this.
    pub slope_cap: Grid,
    /// 1 on the wall round a cirque, 0 far from any.
    pub headwall: Grid,
}

const UNCAPPED: f32 = 3.0;
const CIRQUE_CATCHMENT_M2: std::ops::Range<f32> = 1.2e5..5e5;
const CIRQUE_SPACING_M: f32 = 1250.0;
const TONGUE_CELLS: usize = 8;
const TROUGH_CATCHMENT_M2: f32 = 1.2e6;

impl Glaciers {
    pub fn none(shape: &Grid) -> Self {
        Self { slope_cap: shape.like(|_| UNCAPPED), headwall: shape.like(|_| 0.0) }
    }

    pub fn carve(plan: &Plan, heights: &Grid, catchments: &Grid, slopes: &Grid) -> Self {
        let mut ice = Self::none(heights);
        let mut cirques: Vec<Vec2> = Vec::new();
        let mut cells: Vec<usize> = (0..heights.values.len()).collect();
        cells.sort_by(|&a, &b| heights.values[b].total_cmp(&heights.values[a]));
        for cell in cells {
            let (at, area_m2) = (heights.position(cell), catchments.values[cell]);
            if area_m2 > TROUGH_CATCHMENT_M2 {
                ice.hollow(at, (0.11 * area_m2.sqrt()).min(300.0), 1.15 * slopes.values[cell]);
            } else if CIRQUE_CATCHMENT_M2.contains(&area_m2)
                && heights.values[cell] > plan.snowline_m
                && cirques.iter().all(|other| other.distance(at) > CIRQUE_SPACING_M)
            {
                cirques.push(at);
                let radius_m = 190.0 + 170.0 * random(plan.seed, cell as u32);
                // The ice flowed out down the valley, which opens the bowl on that side.
                let downhill = |&cell: &usize| {
                    let fall = |&(next, far): &(usize, f32)| (heights.values[cell] - heights.values[next]) / far;
                    heights.neighbours(cell).max_by(|a, b| fall(a).total_cmp(&fall(b))).map(|(next, _)| next)
                };
                for (step, cell) in std::iter::successors(Some(cell), downhill).take(TONGUE_CELLS).enumerate() {
                    let along = step as f32 / TONGUE_CELLS as f32;
                    ice.hollow(heights.position(cell), radius_m * mix(1.0, 0.6, along), mix(0.2, 0.4, along));
                }
                for (near, distance_m) in heights.disc(at, 2.6 * radius_m) {
                    let wall = &mut ice.headwall.values[near];
                    *wall = wall.max(smoothstep(2.6, 1.6, distance_m / radius_m));
                }
            }
        }
        ice
    }

    /// A bowl whose sides steepen to 45° at `radius_m`.
    fn hollow(&mut self, centre: Vec2, radius_m: f32, floor_slope: f32) {
        for (cell, distance_m) in self.slope_cap.disc(centre, 1.5 * radius_m) {
            let (out, cap) = (distance_m / radius_m, &mut self.slope_cap.values[cell]);
            *cap = cap.min(floor_slope + (1.0 - floor_slope).max(0.3) * out * out * out);
        }
    }
}
