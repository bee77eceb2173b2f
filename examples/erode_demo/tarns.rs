//! Scoops small lakes out of the cirques' floors.

use glam::Vec2;

use crate::grid::Grid;
use crate::noise::{fractal, mix, smoothstep};

/// X, Z and the radius, in metres.
const TARNS: [[f32; 3]; 3] = [[10_160.0, 5280.0, 105.0], [2864.0, 7424.0, 110.0], [3888.0, 9376.0, 75.0]];
const DEPTH_M: f32 = 9.0;

/// Changes heights that are in steps of `step_m`, and returns each lake's X, level and Z.
pub fn scoop(steps: &mut [u16], like: &Grid, step_m: f32, seed: u32) -> Vec<[f32; 3]> {
    let scoop_one = |[x, z, radius]: [f32; 3]| {
        let middle = Vec2::new(x, z);
        let level = (f32::from(steps[like.corners(middle)[0].0]) * step_m).round() - 3.0;
        for (cell, _) in like.disc(middle, 3.0 * radius) {
            let at = like.position(cell);
            let out = at.distance(middle) / (radius * (1.0 + 0.3 * fractal(seed + 70, at, 170.0, 2, 0.45)));
            // The rim stays above the water even where the old floor was lower.
            let basin = level + DEPTH_M * if out < 1.0 { out * out - 1.0 } else { 1.5 * (out - 1.0) };
            let height = mix(basin, f32::from(steps[cell]) * step_m, smoothstep(1.2, 2.2, out));
            steps[cell] = (height / step_m).round() as u16;
        }
        [x, level, z]
    };
    TARNS.map(scoop_one).into()
}
