//! The CPU cull: a plain function from a selection to a list of clusters, front to back.

use fearless_simd::{Level, dispatch, prelude::*};
use glam::UVec2;

use super::depth_buffer::DepthBuffer;
use super::lanes::{Boxes, GROUP_QUADS, GroupRef};
use super::occluders;
use crate::geometry::frustum::Frustum;
use crate::terrain::constants::TILE_GROUPS;
use crate::terrain::selection::Selection;
use crate::terrain::snapshot::{ClusterId, SelectedTile, Sight, Snapshot, outwards};

/// How far the CPU takes culling.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stages {
    None,
    /// The frustum and back-facing tests.
    Frustum,
    /// Those, and occlusion.
    All,
}

/// Culls on the calling thread, with no GPU. It keeps its buffers, so a steady frame allocates nothing.
#[derive(Debug, Default)]
pub struct Culler {
    pub(crate) list: Vec<ClusterId>,
    pub(crate) buffer: DepthBuffer,
    /// Makes occluders too tall on purpose, to show that a check of the picture can fail.
    pub(crate) sabotaged: bool,
}

impl Culler {
    /// Runs the frustum, back-facing and occlusion tests, and returns how many clusters are left to draw.
    pub fn cull(&mut self, selection: &Selection) -> usize {
        self.run(&selection.snapshot, Stages::All);
        self.list.len()
    }

    pub(crate) fn run(&mut self, snapshot: &Snapshot, stages: Stages) {
        self.run_at(Level::new(), snapshot, stages);
    }

    pub(crate) fn run_at(&mut self, level: Level, snapshot: &Snapshot, stages: Stages) {
        self.list.clear();
        if stages == Stages::None {
            for selected in &snapshot.tiles {
                for index in 0..TILE_GROUPS * TILE_GROUPS {
                    let group = GroupRef { selected, at: UVec2::new(index % TILE_GROUPS, index / TILE_GROUPS) };
                    group.emit(group.summary().drawn, &mut self.list);
                }
            }
            return;
        }
        if stages == Stages::All {
            self.buffer.reset(DepthBuffer::DEFAULT_SIZE, &snapshot.sight.projection);
        }
        let occlude = stages == Stages::All && snapshot.sight.outside;
        dispatch!(level, simd => for selected in &snapshot.tiles {
            self.cull_tile(simd, &snapshot.sight, selected, occlude);
        });
    }

    #[inline(always)]
    fn cull_tile<S: Simd>(&mut self, simd: S, sight: &Sight, selected: &SelectedTile, occlude: bool) {
        let aabb = sight.tile_aabb(&selected.tile);
        let Some(crossed) = sight.frustum.crossed(&aabb, Frustum::ALL) else { return };
        if occlude && self.buffer.hides(simd, &aabb) {
            return;
        }
        let (origin, key) = (sight.ray_origin(), selected.tile.key());
        for z in outwards(origin.y, key.first_sample().y, GROUP_QUADS << key.level, TILE_GROUPS) {
            for x in outwards(origin.x, key.first_sample().x, GROUP_QUADS << key.level, TILE_GROUPS) {
                let group = GroupRef { selected, at: UVec2::new(x, z) };
                let aabb = group.aabb(sight);
                let Some(crossed) = sight.frustum.crossed(&aabb, crossed) else { continue };
                if group.summary().drawn == 0 || occlude && self.buffer.hides(simd, &aabb) {
                    continue;
                }
                let mut boxes = Boxes::new(simd, sight, group);
                let in_frustum = group.summary().drawn & boxes.in_frustum(sight, crossed);
                let back_facing = boxes.back_facing(simd, sight, group);
                let mut lanes = in_frustum & !back_facing;
                if occlude {
                    let hidden = self.buffer.hidden_among(simd, &boxes, lanes);
                    lanes &= !hidden;
                    if self.sabotaged {
                        boxes.min[1] = boxes.max[1] + (aabb.max.x - aabb.min.x);
                    }
                    occluders::draw_group(simd, &mut self.buffer, sight, group, &boxes, in_frustum & !hidden);
                }
                group.emit(lanes, &mut self.list);
            }
        }
    }
}
