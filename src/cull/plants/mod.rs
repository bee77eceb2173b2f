//! Which plants to draw: distance, then frustum, then the ground that hides them. Each stage tests a cell before its
//! blocks and its plants, and clears the bits of those that it removes.

pub(crate) mod census;
pub(crate) mod horizon_map;
pub(crate) mod lanes;
pub(crate) mod lists;
mod pyramid;
mod ray;
#[cfg(test)]
mod tests;
mod visible_cell;

use std::time::Duration;

use fearless_simd::{Level, dispatch, prelude::*};
use glam::Vec3;
use web_time::Instant;

use self::horizon_map::HorizonMap;
use self::lists::Lists;
use self::visible_cell::VisibleCell;
use super::culler::Occluders;
use super::depth_buffer::DepthBuffer;
use crate::geometry::aabb::Aabb;
use crate::geometry::frustum::Frustum;
use crate::landscape::Landscape;
use crate::plants::cell::LANES;
use crate::plants::instances::PlantInstances;
use crate::plants::placed_cell::PlacedCell;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::selection::Selection;

/// The last stage that culls plants on the CPU. Each but `Ray` gives the same picture.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum PlantCull {
    /// Culls plants that are out of range.
    Distance,
    /// Also culls plants outside the frustum.
    Frustum,
    /// Also culls a plant if ground is above the line to its top at any of 24 points. This is approximate: it loses
    /// plants that show.
    Ray,
    /// Also culls plants that the height pyramid proves hidden.
    #[default]
    Pyramid,
}

/// How many plants each stage left, and what it cost. A stage that did not run leaves all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlantStats {
    /// Plants that are resident round the eye.
    pub resident: u32,
    /// Plants left by the distance stage.
    pub in_range: u32,
    /// Plants left by the frustum stage.
    pub in_frustum: u32,
    /// Plants left by the height pyramid, or by rays.
    pub over_horizon: u32,
    /// Plants left by Hi-Z too, on the GPU path.
    pub drawn: u32,
    /// Plants that the GPU path's second phase drew.
    pub drawn_late: u32,
    /// CPU time of the distance stage.
    pub distance_time: Duration,
    /// CPU time of the frustum stage.
    pub frustum_time: Duration,
    /// CPU time of the height pyramid, or of rays.
    pub horizon_time: Duration,
    /// CPU time of sorting what is left by model and level of detail.
    pub list_time: Duration,
}

impl PlantStats {
    /// CPU time of all stages.
    pub fn time(&self) -> Duration {
        self.distance_time + self.frustum_time + self.horizon_time + self.list_time
    }
}

/// The plants round one camera, and their culling on the calling thread, with no GPU. A [`View`](crate::View) has one.
#[derive(Debug)]
pub struct PlantCuller {
    pub(crate) instances: PlantInstances,
    pub(crate) live: Vec<VisibleCell>,
    pub(crate) lists: Lists,
    /// The slots of the cells that the last stage culled entirely.
    hidden: Vec<u32>,
    horizon_map: HorizonMap,
    /// Skips the tests of whole cells and blocks against the frustum.
    tests_each_plant: bool,
    /// A factor on draw ranges and LOD distances.
    pub(crate) reach: f32,
    /// Raises the ground on purpose, to show that a check of the picture can fail.
    pub(crate) sabotaged: bool,
}

impl Default for PlantCuller {
    fn default() -> Self {
        let (instances, live, lists, hidden, horizon_map) = Default::default();
        Self { instances, live, lists, hidden, horizon_map, tests_each_plant: false, reach: 1.0, sabotaged: false }
    }
}

impl PlantCuller {
    /// A culler whose frustum stage tests every plant, as one without cells would. It is there to compare with.
    #[doc(hidden)]
    pub fn testing_each_plant() -> Self {
        Self { tests_each_plant: true, ..Self::default() }
    }

    /// Gathers the plants round a selection's camera, and places them on its tiles. It never blocks: missing plants are
    /// requested from the landscape.
    pub fn follow(&mut self, landscape: &mut Landscape, selection: &Selection) {
        self.live.clear();
        self.instances.update(&mut landscape.plants, &landscape.terrain, &selection.snapshot, self.reach, false);
    }

    /// Culls for the selection that it last followed, up to a stage, and lists what is left.
    pub fn cull(&mut self, selection: &Selection, last: PlantCull) -> PlantStats {
        self.run(&selection.snapshot.camera, last, Occluders::None)
    }

    /// The least and greatest corner of the box of each plant that the last cull left, in metres.
    pub fn boxes(&self) -> impl Iterator<Item = [[f64; 3]; 2]> {
        let cells =
            self.live.iter().filter_map(|live| Some((live, self.instances.cells[live.slot as usize].as_ref()?)));
        cells.flat_map(|(live, placed)| {
            let boxes = live.plants().map(|index| placed.plant_aabb(index, Vec3::ZERO));
            boxes.map(|aabb| [aabb.min, aabb.max].map(|corner| (placed.origin + corner.as_dvec3()).into()))
        })
    }

    /// The boxes of the cells in the frustum that a stage finds hidden whole.
    pub(crate) fn hidden_cells(&mut self, camera: &GridCamera, last: PlantCull) -> Vec<Aabb> {
        self.run(camera, last, Occluders::None);
        let cells = self.hidden.iter().filter_map(|&slot| self.instances.cells[slot as usize].as_ref());
        cells.map(|cell| cell.aabb(cell.offset(self.instances.eye))).collect()
    }

    /// Runs the stages up to `last`. Where the height pyramid is not valid, `occluders` is used instead.
    pub(crate) fn run(&mut self, camera: &GridCamera, last: PlantCull, occluders: Occluders) -> PlantStats {
        let Self { instances, live, lists, hidden, horizon_map, .. } = self;
        let (mut stats, mut clock) = (PlantStats::default(), Instant::now());
        let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed();
        let level = Level::new();
        hidden.clear();

        (stats.resident, stats.in_range) = dispatch!(level, simd => in_range(simd, instances, self.reach, live));
        (stats.distance_time, stats.in_frustum) = (lap(), stats.in_range);
        if last >= PlantCull::Frustum {
            let each = self.tests_each_plant;
            stats.in_frustum = dispatch!(level, simd => sift(instances, live, |_| (), #[inline(always)] |placed, live| {
                in_frustum(simd, &camera.frustum, each, placed, live);
            }));
            stats.frustum_time = lap();
        }
        stats.over_horizon = match (last, occluders) {
            (PlantCull::Pyramid, Occluders::All) => {
                sift(instances, live, |slot| hidden.push(slot), |_, live| live.lanes.fill(0))
            }
            (PlantCull::Ray, _) if camera.outside => dispatch!(level, _ => {
                sift(instances, live, |slot| hidden.push(slot), #[inline(always)] |placed, live| {
                    ray::cull(&instances.ground, camera, placed, live);
                })
            }),
            (PlantCull::Pyramid, _) if HorizonMap::suits(camera) => dispatch!(level, simd => {
                horizon_map.reset(&instances.heights, camera, self.sabotaged);
                sift(instances, live, |slot| hidden.push(slot), #[inline(always)] |placed, live| {
                    pyramid::cull(simd, horizon_map, &instances.heights, placed, live);
                })
            }),
            (PlantCull::Pyramid, Occluders::Buffer(buffer)) => dispatch!(level, simd => {
                sift(instances, live, |slot| hidden.push(slot), #[inline(always)] |placed, live| {
                    behind_boxes(simd, buffer, placed, live);
                })
            }),
            _ => stats.in_frustum,
        };
        stats.horizon_time = lap();
        dispatch!(level, simd => lists.fill(simd, instances, self.reach, live));
        PlantStats { drawn: stats.over_horizon, list_time: lap(), ..stats }
    }
}

/// Runs a stage on each cell, reports and drops those that it empties, and counts the plants that are left.
#[inline(always)]
fn sift(
    instances: &PlantInstances,
    live: &mut Vec<VisibleCell>,
    mut gone: impl FnMut(u32),
    mut stage: impl FnMut(&PlacedCell, &mut VisibleCell),
) -> u32 {
    let (mut kept, mut left) = (0, 0);
    for index in 0..live.len() {
        let mut cell = live[index];
        let Some(placed) = &instances.cells[cell.slot as usize] else { continue };
        stage(placed, &mut cell);
        match cell.count() {
            0 => gone(cell.slot),
            count => (live[kept], kept, left) = (cell, kept + 1, left + count),
        }
    }
    live.truncate(kept);
    left
}

/// Returns how many plants there are, and how many are in range.
#[inline(always)]
fn in_range<S: Simd>(simd: S, instances: &PlantInstances, reach: f32, live: &mut Vec<VisibleCell>) -> (u32, u32) {
    let (mut resident, mut left) = (0, 0);
    live.clear();
    for (slot, placed) in instances.iter() {
        let mut cell = VisibleCell { slot, offset: placed.offset(instances.eye), lanes: placed.present };
        resident += cell.count();
        let [nearest, farthest] = lanes::distances(&placed.aabb(cell.offset));
        let reach = reach * instances.range_share(placed);
        if nearest > reach * placed.ranges[1] {
            continue;
        }
        if farthest > reach * placed.ranges[0] {
            for block in 0..placed.heights.len().min(LANES) {
                cell.lanes[block] &= lanes::in_range(simd, placed, block, cell.offset, reach);
            }
        }
        left += cell.count();
        live.push(cell);
    }
    (resident, left)
}

#[inline(always)]
fn in_frustum<S: Simd>(
    simd: S,
    frustum: &Frustum,
    tests_each_plant: bool,
    placed: &PlacedCell,
    live: &mut VisibleCell,
) {
    let (mut crossed, mut crossing) = (Frustum::ALL, live.blocks(simd));
    if !tests_each_plant {
        let Some(planes) = frustum.crossed(&lanes::grown(placed.aabb(live.offset)), Frustum::ALL) else {
            return live.lanes.fill(0);
        };
        if planes == 0 {
            return;
        }
        let blocks = lanes::block_boxes(simd, placed, live.offset);
        let outside = lanes::outside(&blocks, frustum, planes);
        super::lanes::bits(outside).for_each(|block| live.lanes[block] = 0);
        (crossed, crossing) = (planes, crossing & !outside & lanes::crossing(&blocks, frustum, planes));
    }
    for block in super::lanes::bits(crossing) {
        live.lanes[block] &=
            !lanes::outside(&lanes::plant_boxes(simd, placed, block, live.offset), frustum, crossed) as u16;
    }
}

#[inline(always)]
fn behind_boxes<S: Simd>(simd: S, buffer: &DepthBuffer, placed: &PlacedCell, live: &mut VisibleCell) {
    if buffer.hides(simd, &lanes::grown(placed.aabb(live.offset))) {
        return live.lanes.fill(0);
    }
    for block in super::lanes::bits(live.blocks(simd)) {
        let [min, max] =
            [&placed.min, &placed.max].map(|axes| Vec3::from(axes.map(|lanes| lanes[block])) + live.offset);
        if buffer.hides(simd, &lanes::grown(Aabb { min, max })) {
            live.lanes[block] = 0;
        }
    }
}
