//! The cave layer: the chunks of the block volumes, and the seal that joins them to the terrain.

pub mod atlas;
pub mod cull;

use std::sync::Arc;

use glam::{IVec3, IVec4, Vec3};
use wgpu::{BufferUsages, VertexAttribute, VertexStepMode, vertex_attr_array};

use self::atlas::{BATCH_TRIANGLES, TriangleAtlas, batches};
use self::cull::ChunkCull;
use super::layer::{DrawPass, DrawTarget, Layer, LayerInput, LitShader, Output};
use crate::caves::seal::SealVertex;
use crate::caves::volume::Volume;
use crate::cull::caves::{CaveCuller, ChunkCounts};
use crate::error::Result;
use crate::render::gpu::bind_group::CachedBindGroup;
use crate::render::gpu::binding::{BOTH_STAGES, Bindable, GroupLayout, UINT_TEXTURE, UNIFORM, VERTEX};
use crate::render::gpu::device::Gpu;
use crate::render::gpu::growable::GrowableBuffer;
use crate::render::gpu::memory::{GpuBuffer, GpuTexture};
use crate::render::gpu::pipeline::{ComputePipeline, Pipeline};
use crate::render::gpu::shader::Shader;
use crate::render::gpu::shared_struct::shared;
use crate::render::occlusion::two_phase::{CullPass, CullPhase};
use crate::render::stats::FrameStats;
use crate::terrain::snapshot::Snapshot;

/// A [`BlockEye`] and the triangle atlas.
const BLOCKS_GROUP: GroupLayout = &[(BOTH_STAGES, UNIFORM), (VERTEX, UINT_TEXTURE)];
/// A batch of a chunk's triangles, or a vertex of the seal.
const BLOCK_VERTEX: &[VertexAttribute] = &vertex_attr_array![0 => Sint32x4];

shared! {
    /// See `shaders/layers/caves/draw.wgsl`.
    struct BlockEye {
        whole: IVec3,
        _pad: u32,
        fraction: Vec3,
        _pad_too: u32,
        scale: Vec3,
        _pad_last: u32,
    }
}

pub struct CaveLayer {
    /// One of each for each camera role.
    eyes: [GpuBuffer; 2],
    groups: [CachedBindGroup; 2],
    /// The atlas as this frame's lists know it; `None` in a frame that has no open volume.
    triangles: Option<GpuTexture>,
    /// The GPU path searches on the calling thread, which takes microseconds. `None` on the CPU path.
    search: Option<CaveCuller>,
    gpu_cull: Option<ChunkCull>,
    /// The CPU path's list of batches.
    batches: Vec<IVec4>,
    list: GrowableBuffer,
    seals: Vec<Arc<[SealVertex]>>,
    seal: GrowableBuffer,
}

/// The pipelines for chunks and for the seal.
fn pipelines(target: &DrawTarget) -> [Pipeline; 2] {
    let unlit = Shader::new("layers/caves/draw");
    let (shader, fragment) = match target.output {
        Output::GBuffer => (unlit, "gbuffer_fragment"),
        Output::Forward(lit, _) => (lit, "forward_fragment"),
        Output::Flat | Output::Debug | Output::CountAtDepth => (unlit, "flat_fragment"),
        Output::ClusterId => (unlit, "cluster_id_fragment"),
    };
    [("chunk_vertex", VertexStepMode::Instance), ("seal_vertex", VertexStepMode::Vertex)].map(|(vertex, step)| {
        Pipeline {
            vertices: Some((step, BLOCK_VERTEX)),
            culls_back_faces: true,
            ..target.pipeline(shader, [vertex, fragment], BLOCKS_GROUP)
        }
    })
}

impl CaveLayer {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            eyes: [(); 2].map(|()| gpu.uniform::<BlockEye>("block eye")),
            groups: Default::default(),
            triangles: None,
            search: None,
            gpu_cull: None,
            batches: Vec::new(),
            list: GrowableBuffer::new(gpu, "chunk batches", BufferUsages::VERTEX),
            seals: Vec::new(),
            seal: GrowableBuffer::new(gpu, "seal", BufferUsages::VERTEX),
        }
    }

    /// Begins a frame. On the CPU path, [`Self::take_list`] must follow it.
    pub fn prepare(&mut self, input: LayerInput, atlas: &mut TriangleAtlas) -> Result<()> {
        let LayerInput { gpu, settings, snapshot, .. } = input;
        self.triangles = None;
        self.search = input.occlusion.map(|_| self.search.take().unwrap_or_default());
        self.search.iter_mut().for_each(|search| search.run(snapshot, settings.cave_stages(), None));
        let volumes = Volume::open_in(snapshot).map(|(_, volume)| volume);
        // All volumes of a terrain have the same lattice.
        let Some(lattice) = volumes.clone().next().map(Volume::lattice) else { return Ok(()) };
        for (buffer, eye) in self.eyes.iter().zip(input.cameras().map(|camera| lattice.eye(camera))) {
            let (whole, fraction, scale) = (eye.whole, eye.fraction, eye.scale);
            gpu.write(buffer, &[BlockEye { whole, fraction, scale, ..bytemuck::Zeroable::zeroed() }]);
        }
        if !volumes.clone().map(|volume| volume.seal.as_ptr()).eq(self.seals.iter().map(|seal| seal.as_ptr())) {
            self.seals = volumes.map(|volume| volume.seal.clone()).collect();
            self.seal.write(gpu, &self.seals.concat());
        }
        if let Some(search) = &self.search {
            self.triangles = Some(atlas.hold(gpu, search.chunks(snapshot))?);
            self.gpu_cull.get_or_insert_with(|| ChunkCull::new(gpu)).prepare(
                input,
                atlas,
                lattice,
                search.chunks(snapshot),
            );
        }
        Ok(())
    }

    /// Whether the GPU path's search found no sight line that leaves the cave.
    pub fn is_shut_in(&self) -> bool {
        self.search.as_ref().is_some_and(|search| search.is_shut_in)
    }

    /// Uploads the chunks that the CPU's cull has left.
    pub fn take_list(
        &mut self,
        gpu: &Gpu,
        atlas: &mut TriangleAtlas,
        snapshot: &Snapshot,
        culled: &CaveCuller,
    ) -> Result<()> {
        if snapshot.camera.open != 0 {
            self.triangles = Some(atlas.hold(gpu, culled.chunks(snapshot))?);
            self.batches.clear();
            for chunk in culled.chunks(snapshot) {
                let first = atlas.entry(chunk);
                self.batches
                    .extend((0..batches(chunk)).map(|batch| first + IVec4::W * (batch * BATCH_TRIANGLES) as i32));
            }
            self.list.write(gpu, &self.batches);
        }
        Ok(())
    }

    /// The GPU's cull, if this frame has chunks for it.
    fn active_cull(&mut self) -> Option<&mut ChunkCull> {
        let has_chunks = self.search.as_ref().is_some_and(|search| !search.list.is_empty());
        self.gpu_cull.as_mut().filter(|_| has_chunks)
    }
}

impl Layer for CaveLayer {
    fn name(&self) -> &'static str {
        "caves"
    }

    fn is_empty(&self) -> bool {
        self.triangles.is_none()
    }

    fn cull(&mut self, pass: &mut CullPass) {
        self.active_cull().into_iter().for_each(|gpu_cull| gpu_cull.cull(pass));
    }

    fn draw(&mut self, DrawPass { gpu, pass, target, phase, camera }: &mut DrawPass) {
        let (Some(triangles), [chunks, seal]) = (&self.triangles, pipelines(target)) else { return };
        let blocks = [self.eyes[*camera as usize].binding(), triangles.binding()];
        pass.set_bind_group(1, self.groups[*camera as usize].get(gpu, BLOCKS_GROUP, &blocks), &[]);
        gpu.set_pipeline(pass, &chunks);
        if let Some(gpu_cull) = self.active_cull() {
            gpu_cull.draw(pass, *phase);
        } else if self.search.is_none() {
            self.list.draw_instances(pass, 3 * BATCH_TRIANGLES);
        }
        if *phase == CullPhase::Early {
            gpu.set_pipeline(pass, &seal);
            self.seal.draw_vertices(pass);
        }
    }

    fn lit_shader(&self) -> LitShader {
        let classes = &[LitShader::USUAL_CLASS, ["sunless_vertex", "sunless_fragment"]];
        LitShader { classes, ..LitShader::new("layers/caves/lit") }
    }

    fn pipelines(&self, target: &DrawTarget) -> Vec<Pipeline> {
        pipelines(target).into()
    }

    fn kernels(&self) -> Vec<ComputePipeline> {
        vec![cull::CULL_CHUNKS]
    }

    fn request_counts(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.active_cull().into_iter().for_each(|gpu_cull| gpu_cull.request_counts(encoder));
    }

    fn collect_counts(&mut self, stats: &mut FrameStats) {
        if let Some(counts) = self.search.as_ref().map(|search| search.counts) {
            stats.chunks = ChunkCounts { drawn: self.active_cull().map_or(0, ChunkCull::count), ..counts };
        }
    }
}
