//! Cuts a coast into the edge of the finished landscape, so that the map is an island. It only ever lowers the ground.

use glam::Vec2;

use crate::grid::Grid;
use crate::noise::{fractal, mix, smoothstep, warp};
use crate::plan::Plan;
use crate::{crags, flow, march};

/// The slopes at which the land rises from the sea: beaches in the plain, wooded slopes under the hills, and walls under the
/// high ranges, which so lose little of their height.
const SLOPES: [f32; 3] = [0.045, 0.95, 2.9];
const EROSION_ROUNDS: usize = 6;

/// Returns the new heights, and the distance inland from the new shore.
pub fn cut(heights: &Grid, plan: &Plan) -> (Grid, Grid) {
    let (seed, broad) = (plan.seed + 60, heights.blurred(120));
    let mountains = |cell: usize| smoothstep(70.0, 420.0, broad.values[cell]);
    let peaks = |cell: usize| smoothstep(560.0, 950.0, broad.values[cell]);
    let shore = heights.like(|cell| {
        let at = heights.position(cell);
        let to_edges = at.min(plan.extent_m - at);
        let corner = mix(2600.0, 900.0, mountains(cell));
        let inside = corner - (corner - to_edges).max(Vec2::ZERO).length();
        let inside = if to_edges.min_element() > corner { to_edges.min_element() } else { inside };
        // Bays reach in where the land is low, and ridges run out as headlands.
        let bays = smoothstep(-0.7, 0.8, fractal(seed, warp(seed + 1, at, 1400.0, 2, 350.0), 2300.0, 5, 0.55));
        inside
            - 100.0
            - mix(mix(1500.0, 850.0, mountains(cell)), 230.0, peaks(cell)) * bays
            - 45.0 * fractal(seed + 2, at, 260.0, 3, 0.55)
    });

    // Streams flatten the slope in proportion to the root of their catchment, which carves gullies into the walls.
    let (mut rise, mut catchments) = (heights.like(|_| 0.0), heights.like(|_| 0.0));
    for _ in 0..EROSION_ROUNDS {
        let slope = |cell: usize, _| {
            let hardness = 1.0 + 0.45 * fractal(seed + 3, heights.position(cell), 420.0, 4, 0.6);
            let stream = (2.5e3 / catchments.values[cell].max(2.5e3)).powf(0.33).max(0.3);
            let inland = (shore.values[cell] / 1700.0).max(0.0).powi(4) * mix(0.02, 1.0, mountains(cell));
            mix(mix(SLOPES[0], SLOPES[1], mountains(cell)), SLOPES[2], peaks(cell))
                * hardness
                * stream
                * mix(0.4, 1.15, smoothstep(0.0, 260.0, shore.values[cell]))
                + inland.min(3.0)
        };
        let (marched, order) = march::march(&shore, slope);
        let found = flow::catchments(&marched, &order);
        (rise, catchments) = (marched, catchments.like(|cell| mix(catchments.values[cell], found.values[cell], 0.5)));
    }
    crags::roughen(&mut rise, seed + 4);
    crags::blunt(&mut rise);

    let cut = heights.like(|cell| {
        let floor = plan.depth_m * smoothstep(-mix(420.0, 110.0, mountains(cell)), 0.0, shore.values[cell]).powi(2);
        let floor = floor
            * smoothstep(0.0, 100.0, heights.position(cell).min(plan.extent_m - heights.position(cell)).min_element());
        let (old, new) = (heights.values[cell], floor + rise.values[cell].max(0.0));
        // A smooth minimum rounds the crest where the two surfaces meet.
        let width = 0.06 * (old - plan.depth_m).max(1e-3);
        old.min(new) - (width - (old - new).abs()).max(0.0).powi(2) / (4.0 * width)
    });
    (cut, shore)
}
