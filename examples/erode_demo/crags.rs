//! Shapes the steepest rock, which the steady state leaves as smooth walls under knife-edge crests.

use crate::grid::Grid;
use crate::noise::{fractal, smoothstep, warp};

/// The most that the rise may change from one cell to the next, along an axis or a diagonal. The sharpest crest in a
/// root tile sets its geometric error, and with that how far away it must split.
const SHARPEST_BEND_M: f32 = 19.0;
const BLUNTING_PASSES: usize = 24;

/// Breaks steep faces into buttresses and notches their crests.
pub fn roughen(heights: &mut Grid, seed: u32) {
    let steepness = heights.steepness().blurred(3);
    *heights = heights.like(|cell| {
        let at = warp(seed + 31, heights.position(cell), 140.0, 1, 30.0);
        let ribs = |seed, size_m| 0.35 - fractal(seed, at, size_m, 1, 1.0).abs();
        let crags_m = 24.0 * ribs(seed + 32, 190.0) + 12.0 * ribs(seed + 33, 85.0) + 4.0 * ribs(seed + 34, 45.0);
        heights.values[cell] + crags_m * smoothstep(0.7, 1.6, steepness.values[cell])
    });
}

/// Wears down only the crests, and fills only the clefts, that are sharper than the grid can hold.
pub fn blunt(heights: &mut Grid) {
    for _ in 0..BLUNTING_PASSES {
        *heights = heights.like(|cell| {
            let here = heights.values[cell];
            let excess_m = [(1, 0), (0, 1), (1, 1), (1, -1)].into_iter().filter_map(|(dx, dz)| {
                let (ahead, behind) = (heights.offset(cell, dx, dz)?, heights.offset(cell, -dx, -dz)?);
                let bend_m = heights.values[ahead] + heights.values[behind] - 2.0 * here;
                Some(bend_m - bend_m.clamp(-SHARPEST_BEND_M, SHARPEST_BEND_M))
            });
            here + 0.12 * excess_m.sum::<f32>()
        });
    }
}
