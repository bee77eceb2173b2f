//! Culls instances on the GPU. See `shaders/layers/models/cull.wgsl`.

use std::sync::Arc;

use glam::Vec3;
use wgpu::BufferUsages;

use super::meshes::GpuModel;
use crate::models::table::{Instance, MODEL_LEVELS, ModelTable};
use crate::render::gpu::binding::Bindable;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::growable::GrowableBuffer;
use crate::render::gpu::kernel::{Kernel, Workgroups};
use crate::render::gpu::memory::GpuBuffer;
use crate::render::gpu::pipeline::ComputePipeline;
use crate::render::gpu::readback::Readback;
use crate::render::gpu::shared_struct::shared;
use crate::render::occlusion::two_phase::{CULL_GROUP, CullPass, CullPhase};

pub const CULL_INSTANCES: ComputePipeline = ComputePipeline::new("layers/models/cull", "cull_instances");

shared! {
    struct ModelDraw {
        index_count: u32,
        instances: u32,
        zeros: [u32; 3],
        first: u32,
        _pad: [u32; 2],
        centre: Vec3,
        _pad_too: u32,
        half_size: Vec3,
        _pad_last: u32,
    }
}

struct PhaseList {
    kernel: Kernel,
    draws: GrowableBuffer,
    instances: GrowableBuffer,
}

pub struct InstanceCull {
    /// The number of each instance's draw, until a phase has dealt with it.
    pending: GrowableBuffer,
    /// How many instances there are, and how many have been drawn.
    counts: GpuBuffer,
    staged: Vec<ModelDraw>,
    phases: [PhaseList; 2],
    readback: Readback,
}

impl InstanceCull {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            pending: GrowableBuffer::new(gpu, "pending instances", BufferUsages::STORAGE),
            counts: gpu.buffer("instance counts", 8, BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            staged: Vec::new(),
            phases: [(); 2].map(|()| PhaseList {
                kernel: Kernel::new(CULL_INSTANCES),
                draws: GrowableBuffer::new(gpu, "model draws", BufferUsages::STORAGE | BufferUsages::INDIRECT),
                instances: GrowableBuffer::new(gpu, "instance list", BufferUsages::STORAGE | BufferUsages::VERTEX),
            }),
            readback: Readback::new(gpu, 8),
        }
    }

    pub fn prepare(&mut self, gpu: &Gpu, table: &ModelTable, models: &[Arc<GpuModel>]) {
        self.staged.clear();
        for (section, model) in table.sections.iter().zip(models) {
            self.staged.extend((0..MODEL_LEVELS).map(|level| ModelDraw {
                index_count: model.index_count(level),
                first: section.first + section.levels[..level].iter().sum::<u32>(),
                centre: section.model.centre,
                half_size: section.model.half_size,
                ..bytemuck::Zeroable::zeroed()
            }));
        }
        self.pending.write(gpu, &table.draws);
        gpu.write(&self.counts, &[self.pending.count, 0]);
        for phase in &mut self.phases {
            phase.draws.write(gpu, &self.staged);
            phase.instances.reserve(gpu, table.instances.len() * size_of::<Instance>());
        }
    }

    pub fn cull(&mut self, pass: &mut CullPass, table: &wgpu::Buffer) {
        let PhaseList { kernel, draws, instances } = &mut self.phases[pass.phase as usize];
        let resources = [
            ("table", table.binding()),
            ("pending", self.pending.buffer.binding()),
            ("counts", self.counts.binding()),
            ("model_draws", draws.buffer.binding()),
            ("instance_list", instances.buffer.binding()),
        ];
        pass.dispatch(kernel, &resources, Workgroups::Count(self.pending.count.div_ceil(CULL_GROUP), 1));
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, phase: CullPhase, model: &GpuModel, number: usize) {
        let PhaseList { draws, instances, .. } = &self.phases[phase as usize];
        model.bind(pass, number % MODEL_LEVELS, &instances.buffer, self.staged[number].first);
        pass.draw_indexed_indirect(&draws.buffer, (number * size_of::<ModelDraw>()) as u64);
    }

    pub fn request_counts(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.readback.request(encoder, &self.counts, self.counts.size(), ());
    }

    /// Instances drawn in the latest frame that has reported.
    pub fn count(&mut self) -> u32 {
        self.readback.collect();
        self.readback.latest.get(1).copied().unwrap_or(0)
    }
}
