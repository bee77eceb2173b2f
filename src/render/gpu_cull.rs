//! The GPU path's buffers and dispatches. See `shaders/cull.wgsl`.

use std::mem::offset_of;

use glam::{UVec2, Vec3, Vec4};
use wgpu::BufferUsages;

use super::atlas::Atlas;
use super::depth_pyramid::{DepthPyramid, MAX_PYRAMID_LEVELS, PyramidKernels};
use super::gpu::{Bound, BoundKernel, Gpu, Kernel};
use super::readback::Readback;
use super::shaders::Module;
use super::uniforms::{Eye, shared};
use crate::geometry::frustum::Frustum;
use crate::terrain::constants::CLUSTERS_PER_TILE;
use crate::terrain::snapshot::{ClusterId, Sight, Snapshot};

pub(super) const CULL_GROUP: u32 = 64;
/// The pyramid is built a second time if the first phase drew fewer than this many clusters for each of the second's.
pub(super) const REBUILD_RATIO: u32 = 16;
/// What a phase takes as hidden: what the pyramid says, or everything.
pub(super) const OCCLUSION_PYRAMID: u32 = 0;
pub(super) const OCCLUSION_ALL: u32 = 1;
/// Words of the tally before its bits.
const COUNTS: usize = 2;

shared! {
    /// See `shaders/cull.wgsl`.
    struct Phase {
        eye: Eye,
        pyramid_eye: Eye,
        planes: [Vec4; Frustum::PLANES],
        forward: Vec3,
        back_face_margin: f32,
        number: u32,
        occlusion: u32,
        _pad: UVec2,
    }
}

shared! {
    /// See `shaders/cull.wgsl`.
    struct Arguments {
        draw: [u32; 5],
        clusters: [u32; 3],
        rebuild: [u32; 3 * MAX_PYRAMID_LEVELS as usize / 2],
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
    pub atlas: &'a Atlas,
    pub bounds: &'a wgpu::Buffer,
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
    /// The camera of the frame that last built the pyramid.
    built_for: Option<Eye>,
}

#[derive(Debug)]
pub(super) struct GpuCull {
    /// A count, then slots, front to back.
    pub selected: wgpu::Buffer,
    open_tiles: wgpu::Buffer,
    tally: wgpu::Buffer,
    phases: [PhaseState; 2],
    sized: Option<Sized>,
    readback: Readback,
    slots: Vec<u32>,
}

impl GpuCull {
    pub fn new(gpu: &Gpu, slots: u32) -> Self {
        let words = |label, count: u32, usage| gpu.buffer(label, 4 * count as usize, BufferUsages::STORAGE | usage);
        let tally = words("tally", COUNTS as u32 + slots * CLUSTERS_PER_TILE / 32, BufferUsages::COPY_SRC);
        Self {
            selected: words("selected tiles", 1 + slots, BufferUsages::empty()),
            open_tiles: words("open tiles", slots, BufferUsages::empty()),
            readback: Readback::new(gpu, tally.size()),
            tally,
            phases: [(); 2].map(|()| PhaseState {
                uniform: gpu.uniform::<Phase>("cull phase"),
                arguments: words("arguments", size_of::<Arguments>() as u32 / 4, BufferUsages::INDIRECT),
            }),
            sized: None,
            slots: Vec::new(),
        }
    }

    pub fn upload_selection(&mut self, gpu: &Gpu, snapshot: &Snapshot) {
        self.slots.clear();
        self.slots.push(snapshot.tiles.len() as u32);
        self.slots.extend(snapshot.tiles.iter().map(|selected| selected.slot.0));
        gpu.write(&self.selected, &self.slots);
    }

    pub fn prepare(&mut self, gpu: &Gpu, kernels: &CullKernels, targets: &CullTargets, sight: &Sight, sabotaged: bool) {
        let size = sight.projection.viewport.size;
        let kept = self.sized.take().filter(|sized| (sized.pyramid.size, sized.pyramid.sabotaged) == (size, sabotaged));
        let mut sized = kept.unwrap_or_else(|| {
            self.bind(gpu, kernels, targets, DepthPyramid::new(gpu, &kernels.pyramid, size, sabotaged))
        });
        let eye = Eye::new(sight);
        for (number, pyramid_eye) in [sized.built_for.replace(eye), Some(eye)].into_iter().enumerate() {
            let phase = Phase {
                eye,
                pyramid_eye: pyramid_eye.unwrap_or(eye),
                planes: sight.frustum.planes,
                forward: sight.projection.viewport.forward.as_vec3(),
                back_face_margin: sight.projection.back_face_margin(),
                number: number as u32,
                occlusion: if pyramid_eye.is_some() { OCCLUSION_PYRAMID } else { OCCLUSION_ALL },
                _pad: UVec2::ZERO,
            };
            gpu.write(&self.phases[number].uniform, &[phase]);
        }
        self.sized = Some(sized);
    }

    fn bind(&self, gpu: &Gpu, kernels: &CullKernels, targets: &CullTargets, pyramid: DepthPyramid) -> Sized {
        let kernels = [0, 1].map(|number| {
            let all = [
                (0, Bound::Buffer(&self.phases[number].uniform)),
                (1, Bound::Texture(&targets.atlas.heights)),
                (2, Bound::Texture(targets.tile_table)),
                (3, Bound::Buffer(&pyramid.shape)),
                (4, Bound::Buffer(&pyramid.values)),
                (5, Bound::Buffer(targets.bounds)),
                (6, Bound::Buffer(&self.selected)),
                (7, Bound::Buffer(&self.open_tiles)),
                (8, Bound::Buffer(&self.tally)),
                (9, Bound::Buffer(&self.phases[number].arguments)),
                (10, Bound::Texture(targets.lists[number])),
            ];
            [
                gpu.bind_kernel(&kernels.tiles, &all, &[0, 2, 3, 4, 5, 6, 7, 9]),
                gpu.bind_kernel(&kernels.clusters, &all, &[0, 2, 3, 4, 5, 7, 8, 10]),
                gpu.bind_kernel(&kernels.finish, &all, &[0, 3, 8, 9, 10]),
            ]
        });
        Sized { pyramid, kernels, built_for: None }
    }

    pub fn pyramid(&self) -> Option<&DepthPyramid> {
        self.sized.as_ref().map(|sized| &sized.pyramid)
    }

    pub fn begin(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, depth: &wgpu::TextureView) {
        encoder.clear_buffer(&self.tally, 0, None);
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

    /// Builds the pyramid after the first phase's draw or, if that is worth it, again after the second's.
    pub fn build_pyramid(&self, pass: &mut wgpu::ComputePass, after_phase: usize) {
        match self.pyramid() {
            Some(pyramid) if after_phase == 0 => pyramid.build(pass),
            Some(pyramid) => pyramid.build_indirect(pass, &self.phases[1].arguments, offset_of!(Arguments, rebuild)),
            None => {}
        }
    }

    /// Asks for the counts and, if `with_clusters`, for which clusters were drawn.
    pub fn request_report(&mut self, encoder: &mut wgpu::CommandEncoder, with_clusters: bool) {
        self.readback.request(encoder, &self.tally, if with_clusters { self.tally.size() } else { 4 * COUNTS as u64 });
    }

    /// Clusters drawn in each phase of the latest frame that has reported.
    pub fn counts(&mut self) -> [u32; COUNTS] {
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
