//! The GPU path for chunks: Hi-Z in the terrain's two phases, and indirect draws. See `shaders/cave_cull.wgsl`.

use glam::{IVec3, IVec4, UVec2};
use wgpu::BufferUsages;

use super::atlas::{BATCH_TRIANGLES, TriangleAtlas, batches};
use crate::caves::chunk::Chunk;
use crate::caves::lattice::BlockLattice;
use crate::render::gpu::{Bound, Gpu, Kernel};
use crate::render::gpu_cull::{CULL_GROUP, GpuCull};
use crate::render::readback::Readback;
use crate::render::uniforms::shared;
use crate::terrain::grid_camera::GridCamera;

/// The next phase tests it; draws it untested; or leaves it to the one after. Or it has been drawn.
pub(in crate::render) const CHUNK_UNDECIDED: u32 = 0;
const CHUNK_CERTAIN: u32 = 1;
pub(in crate::render) const CHUNK_POSTPONED: u32 = 2;
pub(in crate::render) const CHUNK_DRAWN: u32 = 3;

/// After a jump the last pyramid is no guide. Phase one then draws the chunks within this many metres, whose walls hide
/// most of the rest.
const NEAREST: f32 = 32.0;
/// Words of a `ChunkDraw`. The last counts its chunks.
const DRAW_WORDS: usize = 5;

shared! {
    /// See `shaders/cave_cull.wgsl`.
    struct Candidate {
        low: IVec3,
        batches: u32,
        high: IVec3,
        state: u32,
        first: IVec4,
    }
}

#[derive(Debug)]
pub(super) struct HiZ {
    candidates: Option<wgpu::Buffer>,
    staged: Vec<Candidate>,
    /// For each phase.
    lists: [Option<wgpu::Buffer>; 2],
    draws: [wgpu::Buffer; 2],
    report: wgpu::Buffer,
    readback: Readback,
}

/// A buffer of at least so many bytes.
fn reserve<'a>(gpu: &Gpu, buffer: &'a mut Option<wgpu::Buffer>, bytes: usize, usage: BufferUsages) -> &'a wgpu::Buffer {
    buffer.take_if(|buffer| buffer.size() < bytes as u64);
    buffer
        .get_or_insert_with(|| gpu.buffer("chunks", bytes.next_power_of_two().max(4096), BufferUsages::STORAGE | usage))
}

impl HiZ {
    pub fn new(gpu: &Gpu) -> Self {
        let usage = BufferUsages::STORAGE | BufferUsages::INDIRECT | BufferUsages::COPY_SRC;
        Self {
            candidates: None,
            staged: Vec::new(),
            lists: [None, None],
            draws: [(); 2].map(|()| gpu.buffer("chunk draw", 4 * DRAW_WORDS, usage)),
            report: gpu.buffer("chunks drawn", 8, BufferUsages::COPY_SRC),
            readback: Readback::new(gpu, 8),
        }
    }

    pub fn prepare<'a>(
        &mut self,
        gpu: &Gpu,
        atlas: &TriangleAtlas,
        (sight, lattice): (&GridCamera, &BlockLattice),
        chunks: impl Iterator<Item = &'a Chunk>,
        (tests, has_jumped): (bool, bool),
    ) {
        self.staged.clear();
        self.staged.extend(chunks.map(|chunk| {
            let [low, high] = lattice.grid_box(chunk.bounds[0], chunk.bounds[1]);
            let state = match (tests, has_jumped) {
                (true, false) => CHUNK_UNDECIDED,
                (true, true) if sight.eye.aabb(low, high).distance() > NEAREST => CHUNK_POSTPONED,
                _ => CHUNK_CERTAIN,
            };
            Candidate { low, high, state, batches: batches(chunk), first: atlas.entry(chunk) }
        }));
        // The count is padded to the candidates' alignment.
        let start = size_of::<IVec4>();
        let candidates = reserve(gpu, &mut self.candidates, start + size_of_val(&*self.staged), BufferUsages::empty());
        gpu.write(candidates, &[self.staged.len() as u32]);
        gpu.queue.write_buffer(candidates, start as u64, bytemuck::cast_slice(&self.staged));
        let batches: usize = self.staged.iter().map(|candidate| candidate.batches as usize).sum();
        for (list, draw) in self.lists.iter_mut().zip(&self.draws) {
            reserve(gpu, list, batches * size_of::<IVec4>(), BufferUsages::VERTEX);
            gpu.write(draw, &[3 * BATCH_TRIANGLES, 0, 0, 0, 0]);
        }
    }

    pub fn cull(&self, gpu: &Gpu, kernel: &Kernel, pass: &mut wgpu::ComputePass, terrain: &GpuCull, phase: usize) {
        let (Some(candidates), Some(list), Some(pyramid)) = (&self.candidates, &self.lists[phase], terrain.pyramid())
        else {
            return;
        };
        let used = [0, 3, 4, 5, 6, 7];
        let buffers =
            [terrain.phase_uniform(phase), &pyramid.shape, &pyramid.values, candidates, &self.draws[phase], list];
        let bindings: [_; 6] = std::array::from_fn(|nth| (used[nth], Bound::Buffer(buffers[nth])));
        let groups = (self.staged.len() as u32).div_ceil(CULL_GROUP);
        gpu.bind_kernel(kernel, &bindings, &used).dispatch(pass, UVec2::new(groups, 1));
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, phase: usize) {
        if let Some(list) = &self.lists[phase] {
            pass.set_vertex_buffer(0, list.slice(..));
            pass.draw_indirect(&self.draws[phase], 0);
        }
    }

    pub fn request_report(&mut self, encoder: &mut wgpu::CommandEncoder) {
        for (offset, draw) in [0, 4].into_iter().zip(&self.draws) {
            encoder.copy_buffer_to_buffer(draw, 4 * (DRAW_WORDS as u64 - 1), &self.report, offset, 4);
        }
        self.readback.request(encoder, &self.report, self.report.size());
    }

    /// Chunks drawn in the latest frame that has reported.
    pub fn count(&mut self) -> u32 {
        self.readback.collect();
        self.readback.latest.iter().sum()
    }
}
