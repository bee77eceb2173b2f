//! Culls tiles and clusters on the GPU. See `shaders/layers/terrain/cull.wgsl`.

use std::mem::offset_of;

use glam::Vec3;
use wgpu::BufferUsages;

use super::atlas::TileBounds;
use super::cluster_list::{ClusterList, Entries};
use crate::render::gpu::binding::Bindable;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::growable::GrowableBuffer;
use crate::render::gpu::kernel::{Kernel, Workgroups};
use crate::render::gpu::memory::GpuBuffer;
use crate::render::gpu::pipeline::ComputePipeline;
use crate::render::gpu::readback::Readback;
use crate::render::gpu::shared_struct::shared;
use crate::render::layers::layer::LayerInput;
use crate::render::occlusion::two_phase::{CullPass, CullPhase};
use crate::render::settings::Select;
use crate::terrain::cluster_lod::ClusterRule;
use crate::terrain::constants::{CLUSTERS_PER_TILE, MAX_SLOTS};
use crate::terrain::snapshot::ClusterId;

/// The pyramid is built a second time if the early phase drew fewer than this many clusters for each late one.
pub const REBUILD_RATIO: u32 = 16;
/// The early phase's rejects are drawn untested only if it drew this many clusters for each of them.
pub const SKIP_RATIO: u32 = 4;
/// Building the pyramid for so many pixels costs about as much as drawing one cluster.
const PIXELS_PER_CLUSTER: u32 = 768;
/// The words of the counters that are counts. The first six count what each phase drew. A bit for each cluster follows
/// them, which marks it as drawn while culling is frozen.
const COUNTS: usize = 10;

pub const KERNELS: [ComputePipeline; 4] = [
    ComputePipeline::new("layers/terrain/cull", "cull_tiles"),
    ComputePipeline::new("layers/terrain/cull", "cull_clusters"),
    ComputePipeline::new("layers/terrain/cull", "list_clusters"),
    ComputePipeline::new("layers/terrain/cull", "write_draws"),
];

shared! {
    struct TerrainCullUniform {
        rule: ClusterRule,
        forward: Vec3,
        back_face_margin: f32,
        few_rejects: u32,
        marks: u32,
        _pad: [u32; 2],
    }
}

shared! {
    struct TerrainArguments {
        draws: [[u32; 5]; 2],
        clusters: [u32; 3],
    }
}

/// What the layer's draws read, and its culling reads or fills.
#[derive(Clone, Copy)]
pub struct CullTargets<'a> {
    pub heights: &'a wgpu::TextureView,
    pub tile_table: &'a wgpu::TextureView,
    pub shape_table: &'a wgpu::TextureView,
    pub lists: &'a [ClusterList; 2],
}

struct PhaseKernels {
    kernels: [Kernel; KERNELS.len()],
    arguments: GpuBuffer,
}

pub struct ClusterCull {
    /// A count, then the slots of the selected tiles, front to back.
    pub selected: GpuBuffer,
    uniform: GpuBuffer,
    counters: GpuBuffer,
    queues: GrowableBuffer,
    open_rows: GpuBuffer,
    bounds: TileBounds,
    phases: [PhaseKernels; 2],
    readback: Readback,
    /// The words that this frame clears and reads back: the counts and, while culling is frozen, the marks.
    counter_words: usize,
    staged: Vec<u32>,
}

impl ClusterCull {
    pub fn new(gpu: &Gpu, slots: u32, bounds: &TileBounds) -> Self {
        let words = |label, count: u32, usage| gpu.buffer(label, 4 * count as usize, BufferUsages::STORAGE | usage);
        let counters = words("counters", COUNTS as u32 + slots * CLUSTERS_PER_TILE / 32, BufferUsages::COPY_SRC);
        let arguments = || words("arguments", size_of::<TerrainArguments>() as u32 / 4, BufferUsages::INDIRECT);
        Self {
            selected: words("selected tiles", 1 + slots, BufferUsages::empty()),
            uniform: gpu.uniform::<TerrainCullUniform>("terrain cull"),
            queues: GrowableBuffer::new(gpu, "queues", BufferUsages::STORAGE),
            open_rows: words("open rows", 3, BufferUsages::INDIRECT),
            bounds: bounds.clone(),
            phases: CullPhase::BOTH.map(|_| PhaseKernels { kernels: KERNELS.map(Kernel::new), arguments: arguments() }),
            readback: Readback::new(gpu, counters.size()),
            counters,
            counter_words: COUNTS,
            staged: Vec::new(),
        }
    }

    /// No more than `tiles` are selected.
    pub fn prepare(
        &mut self,
        LayerInput { gpu, settings, snapshot, .. }: LayerInput,
        bounds: &TileBounds,
        tiles: usize,
    ) {
        self.bounds = bounds.clone();
        self.queues.reserve(gpu, 8 * (MAX_SLOTS as usize + tiles.max(1) * CLUSTERS_PER_TILE as usize));
        let (projection, marks) = (&snapshot.camera.projection, settings.cull_from.is_some());
        let uniform = TerrainCullUniform {
            rule: snapshot.camera.cluster_rule,
            forward: projection.viewport.forward.as_vec3(),
            back_face_margin: projection.back_face_margin(),
            few_rejects: projection.viewport.size.element_product() / PIXELS_PER_CLUSTER,
            marks: if marks { u32::MAX } else { 0 },
            _pad: [0; 2],
        };
        gpu.write(&self.uniform, &[uniform]);
        self.counter_words = if marks { self.counters.size() as usize / 4 } else { COUNTS };
        self.staged.clear();
        self.staged.resize(self.counter_words, 0);
        gpu.write(&self.counters, &self.staged);
        if settings.select == Select::Cpu {
            self.staged.clear();
            self.staged.push(snapshot.tiles.len() as u32);
            self.staged.extend(snapshot.tiles.iter().map(|selected| selected.slot.0));
            gpu.write(&self.selected, &self.staged);
        }
    }

    pub fn cull(&mut self, pass: &mut CullPass, targets: CullTargets) {
        let PhaseKernels { kernels: [tiles, boxes, list, write_draws], arguments } =
            &mut self.phases[pass.phase as usize];
        let resources = &[
            ("terrain", self.uniform.binding()),
            ("height_atlas", targets.heights.binding()),
            ("tile_table", targets.tile_table.binding()),
            ("shape_table", targets.shape_table.binding()),
            ("cluster_bounds", self.bounds.clusters.view.binding()),
            ("cluster_errors", self.bounds.errors.view.binding()),
            ("tile_extents", self.bounds.extents.view.binding()),
            ("selected", self.selected.binding()),
            ("queues", self.queues.buffer.binding()),
            ("counters", self.counters.binding()),
            ("arguments", arguments.binding()),
            ("open_rows", self.open_rows.binding()),
            ("cluster_list", targets.lists[Entries::WholeClusters as usize].texture.view.binding()),
            ("quad_list", targets.lists[Entries::Quads as usize].texture.view.binding()),
        ];
        pass.dispatch(tiles, resources, Workgroups::ONE);
        pass.dispatch(boxes, resources, Workgroups::Indirect(arguments, offset_of!(TerrainArguments, clusters)));
        pass.dispatch(list, resources, Workgroups::Indirect(&self.open_rows, 0));
        pass.dispatch(write_draws, resources, Workgroups::ONE);
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, phase: CullPhase, entries: Entries) {
        let offset = offset_of!(TerrainArguments, draws) + entries as usize * size_of::<[u32; 5]>();
        pass.draw_indexed_indirect(&self.phases[phase as usize].arguments, offset as u64);
    }

    pub fn request_counts(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.readback.request(encoder, &self.counters, 4 * self.counter_words as u64, ());
    }

    /// Whole clusters, coarse clusters and quads, in each phase of the latest frame that has reported.
    pub fn counts(&mut self) -> [[u32; 2]; 3] {
        self.readback.collect();
        self.readback.latest.as_chunks().0.first_chunk().copied().unwrap_or_default()
    }

    /// The clusters that that frame drew, in order, if it marked them.
    pub fn drawn_clusters(&mut self) -> Option<Vec<ClusterId>> {
        self.readback.collect();
        let words = self.readback.latest.get(COUNTS..).filter(|words| !words.is_empty())?;
        let ids = (0..)
            .zip(words)
            .flat_map(|(index, word)| (0..32).filter(move |bit| word >> bit & 1 == 1).map(move |bit| 32 * index + bit));
        Some(ids.map(ClusterId).collect())
    }
}
