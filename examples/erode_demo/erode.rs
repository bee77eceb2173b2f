//! Stream-power erosion, solved for its steady state from coarse to fine.
//!
//! Where erosion balances uplift, a stream's slope falls with the area that it drains, and a hillside stands as steep
//! as its rock allows. Slopes give heights, heights give catchments, catchments give slopes; repeating that grows the
//! valley network. Each finer grid inherits the network and adds its own branches.

use crate::flow::catchments;
use crate::glaciers::Glaciers;
use crate::grid::Grid;
use crate::march::march;
use crate::noise::{fractal, mix, smoothstep, warp};
use crate::plan::Plan;

const FIRST_SIDE: usize = 129;
/// The ice comes after the rivers have settled on a grid of this side.
const GLACIATED_SIDE: usize = 257;
/// Finer grids get fewer rounds: given time, their gullies would straighten along the grid.
const ROUNDS: [usize; 4] = [14, 9, 6, 4];
const FLOOR_SLOPE: f32 = 0.011;
const STEEPEST: f32 = 2.15;
/// Enough to fall by a unit of the saved heights from each cell to the next.
const GENTLEST: f32 = 0.005;

/// Heights in metres above the plan's open water, and catchments in m².
pub fn erode(plan: &Plan) -> (Grid, Grid) {
    let mut wear = Grid::from_fn(FIRST_SIDE, plan.extent_m / (FIRST_SIDE - 1) as f32, |_| 1.0);
    let mut ice = Glaciers::none(&wear);
    loop {
        let rock = Rock::new(plan, &wear, &ice);
        let rounds = ROUNDS[((wear.side - 1) / (FIRST_SIDE - 1)).ilog2() as usize];
        let mut round = || {
            let (heights, order) = march(&rock.shore_distance_m, |cell, height_m| rock.slope(cell, height_m, &wear));
            let areas = catchments(&heights, &order);
            wear = wear.like(|cell| mix(wear.values[cell], rock.worn(cell, areas.values[cell]), 0.5));
            (heights, areas)
        };
        let (heights, areas) = (1..rounds).fold(round(), |_, _| round());
        if wear.side == plan.side {
            return (heights, areas);
        }
        if wear.side == GLACIATED_SIDE {
            let slopes = wear.like(|cell| rock.slope(cell, heights.values[cell], &wear));
            ice = Glaciers::carve(plan, &heights, &areas, &slopes);
        }
        // The warp bends streams that ran straight along the coarser grid. Interpolating the reciprocal keeps a thin
        // stream unbroken.
        let (spacing_m, power) = (wear.spacing_m, wear.like(|cell| 1.0 / wear.values[cell]));
        wear = Grid::from_fn(2 * wear.side - 1, spacing_m / 2.0, |at| {
            1.0 / power.sample(warp(plan.seed + 10, at, 4.0 * spacing_m, 2, 0.9 * spacing_m))
        });
    }
}

/// Everything that sets the slope, apart from running water.
struct Rock {
    shore_distance_m: Grid,
    /// The slope of a hillside that no water has worn.
    steepness: Grid,
    slope_cap: Grid,
    /// The length of slope that it takes to start a gully: short on fluted faces, long on smooth ones.
    gully_head_m: Grid,
    /// How far the beds are lifted here, by tilting and folding.
    bed_lift_m: Grid,
    /// How much hard and soft beds differ here, 0 to 1.
    bedding: Grid,
    /// The slope factor of the beds, a metre apart.
    beds: Vec<f32>,
}

impl Rock {
    fn new(plan: &Plan, shape: &Grid, ice: &Glaciers) -> Self {
        let field = |value: &dyn Fn(glam::Vec2) -> f32| Grid::from_fn(shape.side, shape.spacing_m, value);
        let seed = plan.seed;
        let grain = |at| 1.0 + 0.3 * fractal(seed + 11, at, 11.0 * shape.spacing_m, 3, 0.8).clamp(-1.5, 1.5);
        let smoothness = |at| smoothstep(-0.35, 0.5, fractal(seed + 16, at, 1700.0, 2, 0.5));
        Self {
            shore_distance_m: field(&plan.shore_distance_m),
            steepness: field(&|at| {
                let hardness = 1.0 + 0.22 * fractal(seed + 12, at, 1500.0, 3, 0.6);
                (plan.uplift)(at)
                    * hardness
                    * mix(1.0, 0.8, smoothness(at))
                    * grain(at)
                    * (1.0 + 0.25 * ice.headwall.sample(at))
            }),
            slope_cap: field(&|at| {
                let up_the_side = (plan.floor_distance_m)(at).clamp(0.0, 1000.0) / 230.0;
                let terraces = mix(0.6, 2.6, smoothstep(-0.1, 0.7, fractal(seed + 17, at, 330.0, 3, 0.6)));
                let iced = ice.slope_cap.sample(warp(seed + 18, at, 420.0, 3, 90.0));
                (FLOOR_SLOPE * terraces + up_the_side * up_the_side).min(iced * (0.7 + 0.25 * terraces)) * grain(at)
            }),
            gully_head_m: field(&|at| mix(110.0, 1300.0, smoothness(at) * smoothness(at))),
            bed_lift_m: field(&|at| 400.0 + 0.05 * at.x + 170.0 * fractal(seed + 13, at, 2600.0, 4, 0.42)),
            bedding: field(&|at| smoothstep(-0.5, 0.5, fractal(seed + 14, at, 2400.0, 3, 0.5)) * (plan.uplift)(at)),
            beds: (0..4096)
                .map(|metres| fractal(seed + 15, glam::Vec2::new(metres as f32, 0.0), 190.0, 2, 0.6))
                .map(|hardness| mix(0.74, 1.75, smoothstep(0.0, 0.45, hardness)))
                .collect(),
        }
    }

    /// The share of a bare hillside's slope that is left where this area drains through a cell.
    fn worn(&self, cell: usize, area_m2: f32) -> f32 {
        let slope_length_m = area_m2 / self.gully_head_m.spacing_m;
        let by_debris = (1.0 + slope_length_m / self.gully_head_m.values[cell]).sqrt().sqrt().sqrt();
        let by_water = (1.0 + area_m2 / 1.6e6).sqrt();
        1.0 / (by_debris * by_water)
    }

    fn slope(&self, cell: usize, height_m: f32, wear: &Grid) -> f32 {
        let bed = self.beds[(height_m + self.bed_lift_m.values[cell]) as usize % self.beds.len()];
        // Frost shatters the summits into steeper faces than the soil-covered slopes below.
        let frost = mix(0.84, 1.35, smoothstep(350.0, 1250.0, height_m));
        let bare = self.steepness.values[cell] * mix(1.0, bed, self.bedding.values[cell]) * frost;
        let worn = bare * wear.values[cell];
        // Eased towards the limit: clamping would plane all the steepest faces to one angle.
        let excess = (worn / STEEPEST) * (worn / STEEPEST);
        (worn / (1.0 + excess * excess).sqrt().sqrt()).min(self.slope_cap.values[cell]).max(GENTLEST)
    }
}
