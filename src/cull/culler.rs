//! The CPU cull: a plain function from a selection to a list of clusters, front to back.

use fearless_simd::{Level, dispatch, prelude::*};
use glam::UVec2;

use super::caves::{CaveCuller, CaveCulling, ChunkCounts};
use super::cluster_lists::ClusterLists;
use super::depth_buffer::DepthBuffer;
use super::horizon::Horizon;
use super::lanes::{Boxes, GROUP_QUADS, GroupRef, GroupsInView};
use super::occluders;
use crate::geometry::aabb::Aabb;
use crate::geometry::frustum::Frustum;
use crate::terrain::cluster_lod::ClusterLevels;
use crate::terrain::clusters::GROUPS;
use crate::terrain::constants::TILE_GROUPS;
use crate::terrain::selection::Selection;
use crate::terrain::snapshot::{SelectedTile, Snapshot, outwards};

/// How far the CPU takes culling.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stages {
    None,
    /// The frustum and back-facing tests.
    Frustum,
    /// The frustum, back-facing and occlusion tests.
    All,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum OcclusionMethod {
    Off,
    /// The rasteriser: it works for any camera outside the solid, and leaves a depth buffer.
    Boxes,
    /// The horizon sweep: it is faster and tighter, where it is valid.
    Sweep,
}

/// What is known to hide things that are above the ground.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Occluders<'a> {
    None,
    /// The occluder boxes of the terrain and the caves.
    Buffer(&'a DepthBuffer),
    /// The eye is in a cave that no sight line leaves.
    All,
}

/// Culls on the calling thread, with no GPU. It keeps its buffers, so a steady frame allocates nothing.
#[derive(Debug, Default)]
pub struct Culler {
    pub(crate) lists: ClusterLists,
    /// Those of the tile that is being culled.
    levels: ClusterLevels,
    pub(crate) buffer: DepthBuffer,
    /// Whether the last run filled the depth buffer.
    has_buffer: bool,
    horizon: Horizon,
    pub(crate) caves: CaveCuller,
    pub(crate) cave_stages: CaveCulling,
    /// Uses the rasteriser even where the sweep would do.
    pub(crate) fills_buffer: bool,
    /// Makes occluders too tall on purpose, to show that a check of the picture can fail.
    pub(crate) sabotaged: bool,
}

impl Culler {
    /// A culler that always rasterises occluder boxes, even where the faster horizon sweep is valid.
    pub fn with_boxes() -> Self {
        Self { fills_buffer: true, ..Self::default() }
    }

    /// Runs the frustum, back-facing and occlusion tests, and returns how many clusters are left to draw.
    pub fn cull(&mut self, selection: &Selection) -> usize {
        self.run(&selection.snapshot, Stages::All);
        self.lists.count()
    }

    /// Chooses the stages that cull the chunks of [`Caves`](crate::Caves).
    pub fn set_cave_culling(&mut self, stages: CaveCulling) {
        self.cave_stages = stages;
    }

    /// The chunks that the last cull left.
    pub fn chunks(&self) -> ChunkCounts {
        self.caves.counts
    }

    pub(crate) fn has_buffer(&self) -> bool {
        self.has_buffer
    }

    /// Whether the buffer of the last run hides a box, wherever that is.
    pub(crate) fn hides(&self, aabb: &Aabb) -> bool {
        self.has_buffer && dispatch!(Level::new(), simd => self.buffer.hides(simd, aabb))
    }

    /// What the last run has shown to hide things that are above the ground.
    pub(crate) fn occluders_for_plants(&self) -> Occluders<'_> {
        match (self.caves.is_shut_in, self.has_buffer) {
            (true, _) => Occluders::All,
            (_, true) => Occluders::Buffer(&self.buffer),
            _ => Occluders::None,
        }
    }

    pub(crate) fn run(&mut self, snapshot: &Snapshot, stages: Stages) {
        self.lists.clear();
        self.has_buffer = false;
        if stages == Stages::None {
            self.caves.list_all(snapshot);
            for selected in &snapshot.tiles {
                selected.choose_levels(&snapshot.camera, &mut self.levels);
                for index in 0..TILE_GROUPS * TILE_GROUPS {
                    let group = GroupRef { selected, at: UVec2::new(index % TILE_GROUPS, index / TILE_GROUPS) };
                    self.lists.add(group, group.summary().drawn, &self.levels);
                }
            }
            return;
        }
        let camera = &snapshot.camera;
        let cave_stages = if stages == Stages::All { self.cave_stages } else { CaveCulling::FRUSTUM };
        // The sweep leaves no buffer to test chunks against.
        let needs_buffer = self.fills_buffer || (cave_stages.occlusion && CaveCuller::has_outdoors_in_view(snapshot));
        let method = match stages {
            Stages::All if Horizon::suits(camera) && !needs_buffer => OcclusionMethod::Sweep,
            Stages::All if camera.in_air => OcclusionMethod::Boxes,
            _ => OcclusionMethod::Off,
        };
        if method == OcclusionMethod::Sweep {
            self.horizon.reset(camera, self.sabotaged);
        } else if stages == Stages::All {
            self.buffer.reset(DepthBuffer::DEFAULT_SIZE, &camera.projection);
        }
        self.has_buffer = method == OcclusionMethod::Boxes;
        self.caves.sabotage(self.sabotaged);
        // The caves or the terrain, whichever surrounds the eye, is culled first so that it occludes the other.
        let is_underground = CaveCuller::holding_eye(snapshot).is_some();
        if is_underground {
            self.cull_caves(snapshot, cave_stages, method);
            if self.caves.is_shut_in {
                return;
            }
        }
        dispatch!(Level::new(), simd => for selected in &snapshot.tiles {
            self.cull_tile(simd, snapshot, selected, method);
        });
        if !is_underground {
            self.cull_caves(snapshot, cave_stages, method);
        } else if method == OcclusionMethod::Boxes && cave_stages.occlusion {
            dispatch!(Level::new(), simd => self.caves.retest(simd, snapshot, &self.buffer));
        }
    }

    fn cull_caves(&mut self, snapshot: &Snapshot, stages: CaveCulling, method: OcclusionMethod) {
        self.caves.run(snapshot, stages, (method == OcclusionMethod::Boxes).then_some(&mut self.buffer));
    }

    #[inline(always)]
    fn cull_tile<S: Simd>(&mut self, simd: S, snapshot: &Snapshot, selected: &SelectedTile, method: OcclusionMethod) {
        let camera = &snapshot.camera;
        let aabb = camera.tile_aabb(&selected.tile);
        let Some(crossed) = camera.frustum.crossed(&aabb, Frustum::ALL) else { return };
        if method == OcclusionMethod::Boxes && self.buffer.hides(simd, &aabb) {
            return;
        }
        selected.choose_levels(camera, &mut self.levels);
        let groups = GroupsInView::new(simd, camera, selected, crossed);
        let mut open = [u16::MAX; GROUPS];
        if method == OcclusionMethod::Sweep {
            open = self.horizon.sweep(simd, camera, (selected, &self.levels), &aabb, groups.touching);
            if open == [0; GROUPS] {
                return;
            }
        }
        let (origin, key) = (camera.ray_origin(), selected.tile.key());
        let columns = outwards(origin.x, key.first_sample().x, GROUP_QUADS << key.level, TILE_GROUPS);
        for z in outwards(origin.y, key.first_sample().y, GROUP_QUADS << key.level, TILE_GROUPS) {
            for x in columns.clone() {
                let group = GroupRef { selected, at: UVec2::new(x, z) };
                let mut lanes = u32::from(open[group.index()]) & group.summary().drawn;
                if lanes == 0 || groups.touching >> group.index() & 1 == 0 {
                    continue;
                }
                if method == OcclusionMethod::Boxes && self.buffer.hides(simd, &group.aabb(camera)) {
                    continue;
                }
                let is_crossing = groups.crossing >> group.index() & 1 == 1;
                // The sweep already removes 99% of back-facing clusters, so a group inside the frustum needs no boxes.
                if is_crossing || method != OcclusionMethod::Sweep {
                    let mut boxes = Boxes::new(simd, camera, group);
                    lanes &= if is_crossing { boxes.in_frustum(camera, crossed) } else { u32::MAX };
                    let back_facing =
                        if method == OcclusionMethod::Sweep { 0 } else { boxes.back_facing(simd, camera, group) };
                    let back_facing = group.with_plain_shape(back_facing & lanes, &self.levels);
                    if method == OcclusionMethod::Boxes {
                        lanes &= !self.buffer.hidden_among(simd, &boxes, lanes & !back_facing);
                        if self.sabotaged {
                            boxes.min[1] = boxes.max[1] + (boxes.max[0] - boxes.min[0]) * 4.0;
                        }
                        occluders::draw_group(simd, &mut self.buffer, snapshot, group, &boxes, lanes);
                    }
                    lanes &= !back_facing;
                }
                self.lists.add(group, lanes, &self.levels);
            }
        }
    }
}
