//! Which plants to draw: distance, then frustum, then the ground that hides them. Each stage tests a plot before its
//! blocks and its plants, and clears the bits of those that it removes.

pub(crate) mod census;
pub(crate) mod fan;
pub(crate) mod lanes;
pub(crate) mod lists;
mod live;
mod pyramid;
mod ray;
#[cfg(test)]
mod tests;

use std::time::Duration;

use fearless_simd::{Level, dispatch, prelude::*};
use glam::Vec3;
use web_time::Instant;

use self::fan::HorizonMap;
use self::lists::Lists;
use self::live::VisibleCell;
use super::culler::Occluders;
use super::depth_buffer::DepthBuffer;
use crate::geometry::aabb::Aabb;
use crate::geometry::frustum::Frustum;
use crate::landscape::Landscape;
use crate::plants::plot::LANES;
use crate::plants::seat::PlacedCell;
use crate::plants::stand::PlantInstances;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::selection::Selection;

/// The last stage that culls plants on the CPU. Each but `Ray` gives the same picture.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum PlantCull {
    /// Drops what is out of range.
    Distance,
    /// Also what is outside the frustum.
    Frustum,
    /// Also what has ground above the line to its top at any of 24 points. It is approximate: it loses plants that show.
    Ray,
    /// Also what the height pyramid proves hidden.
    #[default]
    Pyramid,
}

/// How many plants each stage left, and what it cost. A stage that did not run leaves all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlantStats {
    /// Held round the eye.
    pub resident: u32,
    /// Left by the distance stage.
    pub in_range: u32,
    /// Left by the frustum stage.
    pub in_frustum: u32,
    /// Left by the height pyramid, or by rays.
    pub over_horizon: u32,
    /// Left by Hi-Z too, on the GPU path.
    pub drawn: u32,
    /// Those that the GPU path's second phase drew.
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
    pub(crate) stand: PlantInstances,
    pub(crate) live: Vec<VisibleCell>,
    pub(crate) lists: Lists,
    /// The plots that the last stage removed whole.
    hidden: Vec<u32>,
    fan: HorizonMap,
    /// Skips the tests of whole plots and blocks against the frustum.
    tests_each_plant: bool,
    /// A factor on ranges and on the distances of levels.
    pub(crate) reach: f32,
    /// Raises the ground on purpose, to show that a check of the picture can fail.
    pub(crate) sabotaged: bool,
}

impl Default for PlantCuller {
    fn default() -> Self {
        let (stand, live, lists, hidden, fan) = Default::default();
        Self { stand, live, lists, hidden, fan, tests_each_plant: false, reach: 1.0, sabotaged: false }
    }
}

impl PlantCuller {
    /// A culler whose frustum stage tests every plant, as one without cells would. It is there to compare with.
    pub fn testing_each_plant() -> Self {
        Self { tests_each_plant: true, ..Self::default() }
    }

    /// Takes in the plants round a selection's camera, and stands them on its tiles. It never blocks: the landscape
    /// is told which it lacked.
    pub fn follow(&mut self, landscape: &mut Landscape, selection: &Selection) {
        self.live.clear();
        self.stand.update(&mut landscape.plants, &landscape.terrain, &selection.snapshot);
    }

    /// Culls for the selection that it last followed, up to a stage, and lists what is left.
    pub fn cull(&mut self, selection: &Selection, last: PlantCull) -> PlantStats {
        self.run(&selection.snapshot.sight, last, Occluders::None)
    }

    /// The least and greatest corner of the box of each plant that the last cull left, in metres.
    pub fn boxes(&self) -> impl Iterator<Item = [[f64; 3]; 2]> {
        let plots = self.live.iter().filter_map(|live| Some((live, self.stand.plots[live.slot as usize].as_ref()?)));
        plots.flat_map(|(live, seated)| {
            let boxes = live.plants().map(|index| seated.plant_aabb(index, Vec3::ZERO));
            boxes.map(|aabb| [aabb.min, aabb.max].map(|corner| (seated.origin + corner.as_dvec3()).into()))
        })
    }

    /// The boxes of the plots in the frustum that a stage finds hidden whole.
    pub(crate) fn hidden_plots(&mut self, sight: &GridCamera, last: PlantCull) -> Vec<Aabb> {
        self.run(sight, last, Occluders::None);
        let plots = self.hidden.iter().filter_map(|&slot| self.stand.plots[slot as usize].as_ref());
        plots.map(|plot| plot.aabb(plot.offset(self.stand.eye))).collect()
    }

    /// Where the height pyramid is not valid, `cover` does its work.
    pub(crate) fn run(&mut self, sight: &GridCamera, last: PlantCull, cover: Occluders) -> PlantStats {
        let Self { stand, live, lists, hidden, fan, .. } = self;
        let (mut stats, mut clock) = (PlantStats::default(), Instant::now());
        let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed();
        let level = Level::new();
        hidden.clear();

        (stats.resident, stats.in_range) = dispatch!(level, simd => in_range(simd, stand, self.reach, live));
        (stats.distance_time, stats.in_frustum) = (lap(), stats.in_range);
        if last >= PlantCull::Frustum {
            let each = self.tests_each_plant;
            stats.in_frustum = dispatch!(level, simd => sift(stand, live, |_| (), #[inline(always)] |seated, live| {
                in_frustum(simd, &sight.frustum, each, seated, live);
            }));
            stats.frustum_time = lap();
        }
        stats.over_horizon = match (last, cover) {
            (PlantCull::Pyramid, Occluders::All) => {
                sift(stand, live, |slot| hidden.push(slot), |_, live| live.lanes.fill(0))
            }
            (PlantCull::Ray, _) if sight.outside => dispatch!(level, _ => {
                sift(stand, live, |slot| hidden.push(slot), #[inline(always)] |seated, live| {
                    ray::cull(&stand.ground, sight, seated, live);
                })
            }),
            (PlantCull::Pyramid, _) if HorizonMap::suits(sight) => dispatch!(level, simd => {
                fan.reset(&stand.heights, sight, self.sabotaged);
                sift(stand, live, |slot| hidden.push(slot), #[inline(always)] |seated, live| {
                    pyramid::cull(simd, fan, &stand.heights, seated, live);
                })
            }),
            (PlantCull::Pyramid, Occluders::Buffer(buffer)) => dispatch!(level, simd => {
                sift(stand, live, |slot| hidden.push(slot), #[inline(always)] |seated, live| {
                    behind_boxes(simd, buffer, seated, live);
                })
            }),
            _ => stats.in_frustum,
        };
        stats.horizon_time = lap();
        dispatch!(level, simd => lists.fill(simd, stand, self.reach, live));
        PlantStats { drawn: stats.over_horizon, list_time: lap(), ..stats }
    }
}

/// Runs a stage on each plot, reports and drops those that it empties, and counts the plants that are left.
#[inline(always)]
fn sift(
    stand: &PlantInstances,
    live: &mut Vec<VisibleCell>,
    mut gone: impl FnMut(u32),
    mut stage: impl FnMut(&PlacedCell, &mut VisibleCell),
) -> u32 {
    let (mut kept, mut left) = (0, 0);
    for index in 0..live.len() {
        let mut plot = live[index];
        let Some(seated) = &stand.plots[plot.slot as usize] else { continue };
        stage(seated, &mut plot);
        match plot.count() {
            0 => gone(plot.slot),
            count => (live[kept], kept, left) = (plot, kept + 1, left + count),
        }
    }
    live.truncate(kept);
    left
}

/// Returns how many plants there are, and how many are in range.
#[inline(always)]
fn in_range<S: Simd>(simd: S, stand: &PlantInstances, reach: f32, live: &mut Vec<VisibleCell>) -> (u32, u32) {
    let (mut resident, mut left) = (0, 0);
    live.clear();
    for (slot, seated) in stand.iter() {
        let mut plot = VisibleCell { slot, offset: seated.offset(stand.eye), lanes: seated.present };
        resident += plot.count();
        let [nearest, farthest] = lanes::distances(&seated.aabb(plot.offset));
        if nearest > reach * seated.ranges[1] {
            continue;
        }
        if farthest > reach * seated.ranges[0] {
            for block in 0..seated.heights.len().min(LANES) {
                plot.lanes[block] &= lanes::in_range(simd, seated, block, plot.offset, reach);
            }
        }
        left += plot.count();
        live.push(plot);
    }
    (resident, left)
}

#[inline(always)]
fn in_frustum<S: Simd>(
    simd: S,
    frustum: &Frustum,
    tests_each_plant: bool,
    seated: &PlacedCell,
    live: &mut VisibleCell,
) {
    let (mut crossed, mut crossing) = (Frustum::ALL, live.blocks(simd));
    if !tests_each_plant {
        let Some(planes) = frustum.crossed(&lanes::grown(seated.aabb(live.offset)), Frustum::ALL) else {
            return live.lanes.fill(0);
        };
        if planes == 0 {
            return;
        }
        let blocks = lanes::block_boxes(simd, seated, live.offset);
        let outside = lanes::outside(&blocks, frustum, planes);
        super::lanes::bits(outside).for_each(|block| live.lanes[block] = 0);
        (crossed, crossing) = (planes, crossing & !outside & lanes::crossing(&blocks, frustum, planes));
    }
    for block in super::lanes::bits(crossing) {
        live.lanes[block] &=
            !lanes::outside(&lanes::plant_boxes(simd, seated, block, live.offset), frustum, crossed) as u16;
    }
}

#[inline(always)]
fn behind_boxes<S: Simd>(simd: S, buffer: &DepthBuffer, seated: &PlacedCell, live: &mut VisibleCell) {
    if buffer.hides(simd, &lanes::grown(seated.aabb(live.offset))) {
        return live.lanes.fill(0);
    }
    for block in super::lanes::bits(live.blocks(simd)) {
        let [min, max] =
            [&seated.min, &seated.max].map(|axes| Vec3::from(axes.map(|lanes| lanes[block])) + live.offset);
        if buffer.hides(simd, &lanes::grown(Aabb { min, max })) {
            live.lanes[block] = 0;
        }
    }
}
