//! Culls chunks on the GPU. See `shaders/layers/caves/cull.wgsl`.

use glam::{IVec3, IVec4};
use wgpu::BufferUsages;

use super::atlas::{BATCH_TRIANGLES, TriangleAtlas, batches};
use crate::caves::chunk::Chunk;
use crate::caves::lattice::BlockLattice;
use crate::render::gpu::binding::Bindable;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::growable::GrowableBuffer;
use crate::render::gpu::kernel::{Kernel, Workgroups};
use crate::render::gpu::memory::GpuBuffer;
use crate::render::gpu::pipeline::ComputePipeline;
use crate::render::gpu::readback::Readback;
use crate::render::gpu::shared_struct::shared;
use crate::render::layers::layer::LayerInput;
use crate::render::occlusion::two_phase::{CULL_GROUP, CullPass, CullPhase};

pub const CULL_CHUNKS: ComputePipeline = ComputePipeline::new("layers/caves/cull", "cull_chunks");

/// The next phase tests the chunk.
pub const CHUNK_UNDECIDED: u32 = 0;
/// The next phase draws it untested.
const CHUNK_CERTAIN: u32 = 1;
/// The next phase leaves it to the one after.
pub const CHUNK_POSTPONED: u32 = 2;
pub const CHUNK_DRAWN: u32 = 3;

/// An eye that has moved more metres than this in one frame has jumped, and the last pyramid is no guide.
const JUMP: f64 = 16.0;
/// After a jump, the early phase draws the chunks within this many metres, whose walls hide most of the rest.
const NEAREST: f32 = 32.0;
/// Words of a `ChunkDraw`. The last counts its chunks.
const DRAW_WORDS: usize = 5;

shared! {
    struct ChunkCandidate {
        low: IVec3,
        batches: u32,
        high: IVec3,
        state: u32,
        first: IVec4,
    }
}

struct PhaseList {
    kernel: Kernel,
    batches: GrowableBuffer,
    draw: GpuBuffer,
}

pub struct ChunkCull {
    candidates: GrowableBuffer,
    staged: Vec<ChunkCandidate>,
    phases: [PhaseList; 2],
    counts: GpuBuffer,
    readback: Readback,
}

impl ChunkCull {
    pub fn new(gpu: &Gpu) -> Self {
        let usage = BufferUsages::STORAGE | BufferUsages::INDIRECT | BufferUsages::COPY_SRC;
        Self {
            candidates: GrowableBuffer::new(gpu, "chunk candidates", BufferUsages::STORAGE),
            staged: Vec::new(),
            phases: [(); 2].map(|()| PhaseList {
                kernel: Kernel::new(CULL_CHUNKS),
                batches: GrowableBuffer::new(gpu, "chunk batches", BufferUsages::STORAGE | BufferUsages::VERTEX),
                draw: gpu.buffer("chunk draw", 4 * DRAW_WORDS, usage),
            }),
            counts: gpu.buffer("chunks drawn", 8, BufferUsages::COPY_SRC),
            readback: Readback::new(gpu, 8),
        }
    }

    pub fn prepare<'a>(
        &mut self,
        LayerInput { gpu, settings, snapshot, occlusion, .. }: LayerInput,
        atlas: &TriangleAtlas,
        lattice: &BlockLattice,
        chunks: impl Iterator<Item = &'a Chunk>,
    ) {
        let (camera, after_jump) = (&snapshot.camera, occlusion.filter(|occlusion| occlusion.moved > JUMP));
        self.staged.clear();
        self.staged.extend(chunks.map(|chunk| {
            let [low, high] = lattice.grid_box(chunk.bounds[0], chunk.bounds[1]);
            let state = match (settings.cave_culling.occlusion, after_jump) {
                (true, None) => CHUNK_UNDECIDED,
                (true, Some(_)) if camera.eye.aabb(low, high).distance() > NEAREST => CHUNK_POSTPONED,
                _ => CHUNK_CERTAIN,
            };
            ChunkCandidate { low, high, state, batches: batches(chunk), first: atlas.entry(chunk) }
        }));
        if let Some(occlusion) = after_jump.filter(|_| !self.staged.is_empty() && !camera.is_above_ground) {
            // The early phase would draw the land that the last camera saw, before any wall could hide it.
            occlusion.forget_pyramid(gpu);
        }
        // The count is padded to the candidates' alignment.
        let start = size_of::<IVec4>();
        self.candidates.reserve(gpu, start + size_of_val(&*self.staged));
        gpu.write(&self.candidates.buffer, &[self.staged.len() as u32]);
        gpu.queue.write_buffer(&self.candidates.buffer, start as u64, bytemuck::cast_slice(&self.staged));
        let batches: usize = self.staged.iter().map(|candidate| candidate.batches as usize).sum();
        for phase in &mut self.phases {
            phase.batches.reserve(gpu, batches * size_of::<IVec4>());
            gpu.write(&phase.draw, &[3 * BATCH_TRIANGLES, 0, 0, 0, 0]);
        }
    }

    pub fn cull(&mut self, pass: &mut CullPass) {
        let PhaseList { kernel, batches, draw } = &mut self.phases[pass.phase as usize];
        let resources = [
            ("candidates", self.candidates.buffer.binding()),
            ("chunk_draw", draw.binding()),
            ("batch_list", batches.buffer.binding()),
        ];
        pass.dispatch(kernel, &resources, Workgroups::Count((self.staged.len() as u32).div_ceil(CULL_GROUP), 1));
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, phase: CullPhase) {
        let PhaseList { batches, draw, .. } = &self.phases[phase as usize];
        pass.set_vertex_buffer(0, batches.buffer.slice(..));
        pass.draw_indirect(draw, 0);
    }

    pub fn request_counts(&mut self, encoder: &mut wgpu::CommandEncoder) {
        for (offset, phase) in [0, 4].into_iter().zip(&self.phases) {
            encoder.copy_buffer_to_buffer(&phase.draw, 4 * (DRAW_WORDS as u64 - 1), &self.counts, offset, 4);
        }
        self.readback.request(encoder, &self.counts, self.counts.size(), ());
    }

    /// Chunks drawn in the latest frame that has reported.
    pub fn count(&mut self) -> u32 {
        self.readback.collect();
        self.readback.latest.iter().sum()
    }
}
