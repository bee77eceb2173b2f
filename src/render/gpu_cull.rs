//! The GPU path's buffers and dispatches. See `shaders/cull.wgsl`.

use std::mem::offset_of;

use bytemuck::Zeroable;
use glam::{UVec2, Vec3, Vec4};
use wgpu::BufferUsages;

use super::atlas::Bounds;
use super::depth_pyramid::{DepthPyramid, MAX_PYRAMID_STEPS, PyramidKernels, Source};
use super::gpu::{Bound, BoundKernel, Gpu, Kernel};
use super::readback::Readback;
use super::settings::Settings;
use super::shaders::Module;
use super::uniforms::{Eye, shared};
use crate::geometry::frustum::Frustum;
use crate::terrain::constants::{CLUSTERS_PER_TILE, MAX_SLOTS};
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::snapshot::{ClusterId, Snapshot};

pub(super) const CULL_GROUP: u32 = 64;
/// The pyramid is built a second time if the first phase drew fewer than this many clusters for each of the second's.
pub(super) const REBUILD_RATIO: u32 = 16;
/// Phase one's rejects are drawn untested only if it drew this many clusters for each, and the picture has this many
/// pixels for each: building the pyramid costs about as much as drawing a cluster for so many pixels.
pub(super) const SKIP_RATIO: u32 = 4;
const PIXELS_PER_CLUSTER: u32 = 768;
/// A kept pyramid cannot tell what has since become hidden, so it is built anew once the eye has moved this share of
/// its distance to the ground, or turned by so many radians.
const STALE_SHARE: f64 = 0.05;
/// Words of the tally before its marks. The first two count each phase's clusters.
const COUNTS: usize = 7;

shared! {
    /// See `shaders/cull.wgsl`.
    struct Phase {
        eye: Eye,
        pyramid_eye: Eye,
        planes: [Vec4; Frustum::PLANES],
        forward: Vec3,
        back_face_margin: f32,
        number: u32,
        few_rejects: u32,
        marks: u32,
        _pad: u32,
    }
}

shared! {
    /// See `shaders/cull.wgsl`.
    struct Arguments {
        draw: [u32; 5],
        clusters: [u32; 3],
        pyramid: [u32; 3 * MAX_PYRAMID_STEPS as usize],
    }
}

#[derive(Debug, Clone)]
pub(super) struct CullKernels {
    tiles: Kernel,
    clusters: Kernel,
    finish: Kernel,
    pyramid: PyramidKernels,
}

impl CullKernels {
    pub fn new(gpu: &Gpu) -> Self {
        let module = Module::Cull.compile(gpu);
        let [tiles, clusters, finish] =
            ["cull_tiles", "cull_clusters", "finish"].map(|entry| gpu.kernel(&module, entry));
        Self { tiles, clusters, finish, pyramid: PyramidKernels::new(gpu) }
    }
}

/// What a view's culling reads and fills.
pub(super) struct CullTargets<'a> {
    pub heights: wgpu::TextureView,
    pub bounds: &'a Bounds,
    pub tile_table: &'a wgpu::TextureView,
    pub lists: [&'a wgpu::TextureView; 2],
}

#[derive(Debug)]
struct PhaseState {
    uniform: wgpu::Buffer,
    arguments: wgpu::Buffer,
}

/// The pyramid for one picture size, and all that is bound to it.
#[derive(Debug)]
struct Sized {
    pyramid: DepthPyramid,
    /// Tiles, clusters and finish, for each phase.
    kernels: [[BoundKernel; 3]; 2],
    /// The camera for which the pyramid was last built whether it was worth it or not.
    forced_for: Option<GridCamera>,
}

#[derive(Debug)]
pub(super) struct GpuCull {
    /// A count, then slots, front to back.
    pub selected: wgpu::Buffer,
    queues: wgpu::Buffer,
    tally: wgpu::Buffer,
    phases: [PhaseState; 2],
    sized: Option<Sized>,
    readback: Readback,
    slots: Vec<u32>,
    /// This frame notes which clusters it draws.
    marks: bool,
    /// Chunks wait for this frame's pyramid, so it must be built.
    pub has_chunks: bool,
}

impl GpuCull {
    pub fn new(gpu: &Gpu, slots: u32) -> Self {
        let words = |label, count: u32, usage| gpu.buffer(label, 4 * count as usize, BufferUsages::STORAGE | usage);
        let tally = words("tally", COUNTS as u32 + slots * CLUSTERS_PER_TILE / 32, BufferUsages::COPY_SRC);
        Self {
            selected: words("selected tiles", 1 + slots, BufferUsages::empty()),
            queues: words(
                "queues",
                size_of::<Eye>() as u32 / 4 + 2 * MAX_SLOTS + slots * CLUSTERS_PER_TILE,
                BufferUsages::COPY_SRC,
            ),
            readback: Readback::new(gpu, tally.size()),
            tally,
            phases: [(); 2].map(|()| PhaseState {
                uniform: gpu.uniform::<Phase>("cull phase"),
                arguments: words("arguments", size_of::<Arguments>() as u32 / 4, BufferUsages::INDIRECT),
            }),
            sized: None,
            slots: Vec::new(),
            marks: false,
            has_chunks: false,
        }
    }

    pub fn upload_selection(&mut self, gpu: &Gpu, snapshot: &Snapshot) {
        self.slots.clear();
        self.slots.push(snapshot.tiles.len() as u32);
        self.slots.extend(snapshot.tiles.iter().map(|selected| selected.slot.0));
        gpu.write(&self.selected, &self.slots);
    }

    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        kernels: &CullKernels,
        targets: &CullTargets,
        sight: &GridCamera,
        settings: &Settings,
    ) {
        let (size, source) = (sight.projection.viewport.size, Source::new(sight, settings.sabotage));
        let kept = self.sized.take().filter(|sized| sized.pyramid.source == source);
        let mut sized = kept.unwrap_or_else(|| {
            gpu.write(&self.queues, &[Eye::zeroed()]);
            self.bind(gpu, kernels, targets, DepthPyramid::new(gpu, &kernels.pyramid, source))
        });
        // What the host has drawn may have moved.
        let may_keep = settings.debug.is_none() && !settings.keeps_target;
        let is_fresh = may_keep && sized.forced_for.is_some_and(|then| is_near(&then, sight));
        if !is_fresh {
            sized.forced_for = Some(*sight);
        }
        self.sized = Some(sized);
        self.marks = settings.cull_from.is_some();
        for (number, state) in (0..).zip(&self.phases) {
            let phase = Phase {
                eye: Eye::new(sight),
                pyramid_eye: Eye::new(sight),
                planes: sight.frustum.planes,
                forward: sight.projection.viewport.forward.as_vec3(),
                back_face_margin: sight.projection.back_face_margin(),
                number,
                few_rejects: if is_fresh && !self.has_chunks { size.element_product() / PIXELS_PER_CLUSTER } else { 0 },
                marks: if self.marks { u32::MAX } else { 0 },
                _pad: 0,
            };
            gpu.write(&state.uniform, &[phase]);
        }
    }

    fn tally_bytes(&self) -> u64 {
        if self.marks { self.tally.size() } else { 4 * COUNTS as u64 }
    }

    fn bind(&self, gpu: &Gpu, kernels: &CullKernels, targets: &CullTargets, pyramid: DepthPyramid) -> Sized {
        let kernels = [0, 1].map(|number| {
            let all = [
                (0, Bound::Buffer(&self.phases[number].uniform)),
                (1, Bound::Texture(&targets.heights)),
                (2, Bound::Texture(targets.tile_table)),
                (3, Bound::Buffer(&pyramid.shape)),
                (4, Bound::Buffer(&pyramid.values)),
                (5, Bound::Texture(&targets.bounds.clusters)),
                (6, Bound::Buffer(&self.selected)),
                (7, Bound::Buffer(&self.queues)),
                (8, Bound::Buffer(&self.tally)),
                (9, Bound::Buffer(&self.phases[number].arguments)),
                (10, Bound::Texture(targets.lists[number])),
                (11, Bound::Buffer(&targets.bounds.ranges)),
            ];
            [
                gpu.bind_kernel(&kernels.tiles, &all, &[0, 2, 3, 4, 6, 7, 8, 9, 11]),
                gpu.bind_kernel(&kernels.clusters, &all, &[0, 1, 2, 3, 4, 5, 7, 8, 10]),
                gpu.bind_kernel(&kernels.finish, &all, &[0, 3, 7, 8, 9, 10]),
            ]
        });
        Sized { pyramid, kernels, forced_for: None }
    }

    /// Makes phase one leave every cluster to phase two.
    pub fn forget_pyramid(&self, gpu: &Gpu) {
        gpu.write(&self.queues, &[Eye::zeroed()]);
    }

    /// A phase's [`Phase`].
    pub fn phase_uniform(&self, phase: usize) -> &wgpu::Buffer {
        &self.phases[phase].uniform
    }

    pub fn pyramid(&self) -> Option<&DepthPyramid> {
        self.sized.as_ref().map(|sized| &sized.pyramid)
    }

    pub fn begin(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, depth: &wgpu::TextureView) {
        encoder.clear_buffer(&self.tally, 0, Some(self.tally_bytes()));
        let (pyramid_eye, bytes) = (offset_of!(Phase, pyramid_eye) as u64, size_of::<Eye>() as u64);
        encoder.copy_buffer_to_buffer(&self.queues, 0, &self.phases[0].uniform, pyramid_eye, bytes);
        if let Some(sized) = &mut self.sized {
            sized.pyramid.bind_depth(gpu, depth);
        }
    }

    pub fn cull(&self, pass: &mut wgpu::ComputePass, phase: usize) {
        let Some(Sized { kernels, .. }) = &self.sized else { return };
        let [tiles, clusters, finish] = &kernels[phase];
        tiles.dispatch(pass, UVec2::ONE);
        clusters.dispatch_indirect(pass, &self.phases[phase].arguments, offset_of!(Arguments, clusters));
        finish.dispatch(pass, UVec2::ONE);
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, phase: usize) {
        pass.draw_indexed_indirect(&self.phases[phase].arguments, offset_of!(Arguments, draw) as u64);
    }

    /// Builds the pyramid after a phase's draw, if that phase found it worth it.
    pub fn build_pyramid(&self, pass: &mut wgpu::ComputePass, phase: usize) {
        if let Some(pyramid) = self.pyramid() {
            pyramid.build(pass, &self.phases[phase].arguments, offset_of!(Arguments, pyramid));
        }
    }

    /// Asks for the counts and, while culling is frozen, for which clusters were drawn.
    pub fn request_report(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let bytes = self.tally_bytes();
        self.readback.request(encoder, &self.tally, bytes);
    }

    /// Clusters drawn in each phase of the latest frame that has reported.
    pub fn counts(&mut self) -> [u32; 2] {
        self.readback.collect();
        self.readback.latest.first_chunk().copied().unwrap_or_default()
    }

    /// Which they were, in order, if that frame asked.
    pub fn drawn_clusters(&mut self) -> Option<Vec<ClusterId>> {
        self.readback.collect();
        let words = self.readback.latest.get(COUNTS..).filter(|words| !words.is_empty())?;
        let ids = (0..)
            .zip(words)
            .flat_map(|(index, word)| (0..32).filter(move |bit| word >> bit & 1 == 1).map(move |bit| 32 * index + bit));
        Some(ids.map(ClusterId).collect())
    }
}

/// Whether much the same things hide each other for two cameras.
fn is_near(then: &GridCamera, now: &GridCamera) -> bool {
    let moved = ((now.eye_in_grid - then.eye_in_grid) * now.eye.scale.as_dvec3()).length();
    let (before, after) = (&then.projection.viewport, &now.projection.viewport);
    let turned = before.forward.distance(after.forward);
    moved < STALE_SHARE * now.clearance
        && turned < STALE_SHARE
        && then.eye.scale == now.eye.scale
        && before.focal == after.focal
}
