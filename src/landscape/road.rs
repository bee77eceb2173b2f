//! Roads and paths, in the host's metres.

use glam::DVec3;

use super::Landscape;
use super::change::Change;
use crate::error::Result;
use crate::surface::material::Material;
use crate::terrain::road::RoadPlan;

/// The points of the demo's road, a line of X, Y and Z for each.
const DEMO_ROAD: &str = include_str!("../../data/demo_road.json");

/// A road or a path along a smooth line.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Road {
    /// Two or more points that its middle passes through. Their Y is its surface, so where that is not the
    /// [ground's](crate::Terrain::ground) it makes a cutting or an embankment. Between two points it does not
    /// follow the ground, and it rounds a corner as widely as they are far apart: put them every 10 to 40 m.
    pub points: Vec<[f64; 3]>,
    /// From 0.1 to 100 m.
    pub width: f64,
    /// The metres on each side over which it blends into the ground, from 0.01 to 1,000.
    pub bank: f64,
    /// What it is paved with.
    pub material: Material,
}

impl Road {
    /// A road of gravel, with banks that are twice as wide as it is.
    pub fn new(points: impl Into<Vec<[f64; 3]>>, width: f64) -> Self {
        Self { points: points.into(), width, bank: 2.0 * width, material: Material::Gravel }
    }

    /// The road that is made for the [`Demo`](crate::Demo), in its map's metres: down the valley and round the lake, to the mouth
    /// of its caves.
    pub fn demo() -> Self {
        // With narrower banks, the cuttings would make distant tiles split.
        Self { bank: 16.0, ..Self::new(serde_json::from_str::<Vec<_>>(DEMO_ROAD).unwrap_or_default(), 5.0) }
    }
}

impl Landscape {
    /// Lays a road: levels the ground from side to side, blends its banks, paves it and clears the plants that are
    /// scattered on it. Its edges are as crisp as the virtual texture, however far apart the samples are.
    ///
    /// It is an edit like any other, so [`Landscape::undo`] takes it back. Later edits can dig it up, and do not paint
    /// over it.
    pub fn add_road(&mut self, road: &Road) -> Result<()> {
        let terrain = &self.terrain;
        let on_map = |&point: &[f64; 3]| DVec3::with_y(terrain.map_from_host(point), terrain.grid_from_host(point).y);
        let (points, &Road { width, bank, material, .. }) = (road.points.iter().map(on_map).collect(), road);
        self.change(Change::Road(RoadPlan { points, width, bank, material: material as usize }))
    }
}
