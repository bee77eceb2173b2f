//! Culls tiles and clusters on the GPU. See `shaders/layers/terrain/cull.wgsl`.

use std::mem::offset_of;

use glam::Vec3;
use wgpu::BufferUsages;

use super::atlas::TileBounds;
use crate::render::gpu::binding::Bindable;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::kernel::{Kernel, NamedBinding, Workgroups};
use crate::render::gpu::list::ListTexture;
use crate::render::gpu::pipeline::ComputePipeline;
use crate::render::gpu::readback::Readback;
use crate::render::gpu::shared_struct::shared;
use crate::render::layers::layer::LayerInput;
use crate::render::occlusion::two_phase::{CullPass, CullPhase};
use crate::render::settings::Select;
use crate::terrain::constants::{CLUSTERS_PER_TILE, MAX_SLOTS};
use crate::terrain::snapshot::ClusterId;

/// The pyramid is built a second time if the early phase drew fewer than this many clusters for each late one.
pub const REBUILD_RATIO: u32 = 16;
/// The early phase's rejects are drawn untested only if it drew this many clusters for each of them.
pub const SKIP_RATIO: u32 = 4;
/// Building the pyramid for so many pixels costs about as much as drawing one cluster.
const PIXELS_PER_CLUSTER: u32 = 768;
/// The words of the counters that are counts. The first two count each phase's clusters. A bit for each cluster follows
/// them, which marks it as drawn while culling is frozen.
const COUNTS: usize = 5;

pub const KERNELS: [ComputePipeline; 3] = [
    ComputePipeline::new("layers/terrain/cull", "cull_tiles"),
    ComputePipeline::new("layers/terrain/cull", "cull_clusters"),
    ComputePipeline::new("layers/terrain/cull", "write_draw"),
];

shared! {
    struct TerrainCullUniform {
        forward: Vec3,
        back_face_margin: f32,
        few_rejects: u32,
        marks: u32,
        _pad: [u32; 2],
    }
}

shared! {
    struct TerrainArguments {
        draw: [u32; 5],
        clusters: [u32; 3],
    }
}

/// What the layer's draws read, and its culling reads or fills.
pub struct CullTargets<'a> {
    pub heights: &'a wgpu::TextureView,
    pub tile_table: &'a wgpu::TextureView,
    pub lists: &'a [ListTexture; 2],
}

struct PhaseKernels {
    kernels: [Kernel; 3],
    arguments: wgpu::Buffer,
    resources: Vec<NamedBinding>,
}

pub struct ClusterCull {
    /// A count, then the slots of the selected tiles, front to back.
    pub selected: wgpu::Buffer,
    uniform: wgpu::Buffer,
    counters: wgpu::Buffer,
    phases: [PhaseKernels; 2],
    readback: Readback,
    /// The words that this frame clears and reads back: the counts and, while culling is frozen, the marks.
    counter_words: usize,
    staged: Vec<u32>,
}

impl ClusterCull {
    pub fn new(gpu: &Gpu, slots: u32, bounds: &TileBounds, targets: CullTargets) -> Self {
        let words = |label, count: u32, usage| gpu.buffer(label, 4 * count as usize, BufferUsages::STORAGE | usage);
        let counters = words("counters", COUNTS as u32 + slots * CLUSTERS_PER_TILE / 32, BufferUsages::COPY_SRC);
        let selected = words("selected tiles", 1 + slots, BufferUsages::empty());
        let queues = words("queues", 2 * MAX_SLOTS + slots * CLUSTERS_PER_TILE, BufferUsages::empty());
        let uniform = gpu.uniform::<TerrainCullUniform>("terrain cull");
        let phases = targets.lists.each_ref().map(|list| {
            let arguments = words("arguments", size_of::<TerrainArguments>() as u32 / 4, BufferUsages::INDIRECT);
            let resources = vec![
                ("terrain", uniform.binding()),
                ("height_atlas", targets.heights.binding()),
                ("tile_table", targets.tile_table.binding()),
                ("cluster_bounds", bounds.clusters.view.binding()),
                ("tile_ranges", bounds.ranges.binding()),
                ("selected", selected.binding()),
                ("queues", queues.binding()),
                ("counters", counters.binding()),
                ("arguments", arguments.binding()),
                ("cluster_list", list.view.binding()),
            ];
            PhaseKernels { kernels: KERNELS.map(Kernel::new), arguments, resources }
        });
        let readback = Readback::new(gpu, counters.size());
        Self { selected, uniform, counters, phases, readback, counter_words: COUNTS, staged: Vec::new() }
    }

    pub fn prepare(&mut self, LayerInput { gpu, settings, snapshot, .. }: LayerInput) {
        let (projection, marks) = (&snapshot.camera.projection, settings.cull_from.is_some());
        let uniform = TerrainCullUniform {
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

    pub fn cull(&mut self, pass: &mut CullPass) {
        let PhaseKernels { kernels: [tiles, clusters, write_draw], arguments, resources } =
            &mut self.phases[pass.phase as usize];
        pass.dispatch(tiles, resources, Workgroups::ONE);
        pass.dispatch(clusters, resources, Workgroups::Indirect(arguments, offset_of!(TerrainArguments, clusters)));
        pass.dispatch(write_draw, resources, Workgroups::ONE);
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, phase: CullPhase) {
        pass.draw_indexed_indirect(&self.phases[phase as usize].arguments, offset_of!(TerrainArguments, draw) as u64);
    }

    pub fn request_counts(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.readback.request(encoder, &self.counters, 4 * self.counter_words as u64, ());
    }

    /// Clusters drawn in each phase of the latest frame that has reported.
    pub fn counts(&mut self) -> [u32; 2] {
        self.readback.collect();
        self.readback.latest.first_chunk().copied().unwrap_or_default()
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
