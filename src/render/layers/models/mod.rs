//! The model layer: instances are culled into a list for each level of detail of each model, and each list is one draw.

pub mod cull;
pub mod meshes;
mod shadows;

use std::sync::Arc;

use glam::{Mat4, Vec3};
use wgpu::{BufferUsages, VertexAttribute, vertex_attr_array};

use self::cull::{CULL_INSTANCES, InstanceCull};
use self::meshes::{GpuModel, ModelMeshes, TEXTURE_GROUP};
use self::shadows::{ModelShadows, caster_pipeline};
use super::layer::{DrawPass, DrawTarget, Layer, LayerInput, LitShader, Output};
use super::mesh::MESH_VERTEX;
use super::shadow_map::{ShadowMap, clear_pipeline};
use crate::cull::models::ModelCuller;
use crate::models::table::{MODEL_LEVELS, ModelTable};
use crate::render::gpu::bind_group::CachedBindGroup;
use crate::render::gpu::binding::{Bindable, GroupLayout, UNIFORM, VERTEX};
use crate::render::gpu::device::Gpu;
use crate::render::gpu::growable::GrowableBuffer;
use crate::render::gpu::memory::GpuBuffer;
use crate::render::gpu::pipeline::{ComputePipeline, Pipeline};
use crate::render::gpu::recorder::Recorder;
use crate::render::gpu::shader::Shader;
use crate::render::gpu::shared_struct::shared;
use crate::render::occlusion::two_phase::{CullPass, CullPhase};
use crate::render::stats::FrameStats;

/// Group 1: a [`ModelFrame`].
const MODEL_FRAME_GROUP: GroupLayout = &[(VERTEX, UNIFORM)];
const INSTANCE_ATTRIBUTES: &[VertexAttribute] =
    &vertex_attr_array![4 => Float32x4, 5 => Float32x4, 6 => Float32x4, 7 => Float32x4];

shared! {
    /// See `shaders/layers/models/draw.wgsl`.
    struct ModelFrame {
        reprojection: Mat4,
        shift: Vec3,
        _pad: u32,
    }
}

/// It holds nothing on the GPU until a frame has models.
#[derive(Default)]
pub struct ModelLayer(Option<ResidentModels>);

struct ResidentModels {
    /// By the table's sections. It is empty in a frame without models.
    models: Vec<Arc<GpuModel>>,
    table: GrowableBuffer,
    /// By camera role.
    frames: [(GpuBuffer, CachedBindGroup); 2],
    shadows: ModelShadows,
    /// `None` in a frame that the CPU culls.
    gpu_cull: Option<InstanceCull>,
    /// The CPU path's list, and the most instances that each draw can have.
    list: GrowableBuffer,
    counts: Vec<u32>,
}

/// Models have no cluster numbers, and are left out of that image.
fn pipeline(target: &DrawTarget) -> Option<Pipeline> {
    let unlit = Shader::new("layers/models/draw");
    let (shader, fragment) = match target.output {
        Output::GBuffer => (unlit, "gbuffer_fragment"),
        Output::Forward(lit, _) => (lit, "forward_fragment"),
        Output::Flat | Output::Debug | Output::CountAtDepth => (unlit, "flat_fragment"),
        Output::ClusterId => return None,
    };
    let mut pipeline = target.pipeline(shader, ["model_vertex", fragment], MODEL_FRAME_GROUP);
    pipeline.groups[3] = TEXTURE_GROUP;
    Some(Pipeline { vertices: Some(MESH_VERTEX), instances: Some(INSTANCE_ATTRIBUTES), ..pipeline })
}

impl ModelLayer {
    /// Uploads a frame's table. On the CPU path, [`Self::take_list`] must follow it.
    pub fn prepare(
        &mut self,
        input: LayerInput,
        meshes: &mut ModelMeshes,
        table: &ModelTable,
        shadow_map: &mut ShadowMap,
    ) {
        let LayerInput { gpu, settings, snapshot, occlusion, reprojection, .. } = input;
        meshes.free_dropped();
        self.0.iter_mut().for_each(|own| own.models.clear());
        if table.sections.is_empty() {
            return;
        }
        let storage = if occlusion.is_some() { BufferUsages::STORAGE } else { BufferUsages::empty() };
        self.0.take_if(|own| !own.table.buffer.usage().contains(storage));
        let own = self.0.get_or_insert_with(|| ResidentModels {
            models: Vec::new(),
            table: GrowableBuffer::new(gpu, "instances", BufferUsages::VERTEX | storage),
            frames: [(); 2].map(|()| (gpu.uniform::<ModelFrame>("model frame"), CachedBindGroup::default())),
            shadows: ModelShadows::new(gpu),
            gpu_cull: None,
            list: GrowableBuffer::new(gpu, "instance list", BufferUsages::VERTEX),
            counts: Vec::new(),
        });
        own.models.extend(table.sections.iter().map(|section| meshes.get(gpu, &section.model)));
        own.table.write(gpu, &table.instances);
        let shifts = input.cameras().map(|camera| snapshot.camera.offset_from(camera).as_vec3());
        for ((uniform, _), shift) in own.frames.iter().zip(shifts) {
            gpu.write(uniform, &[ModelFrame { reprojection, shift, _pad: 0 }]);
        }
        match settings.ground_source() {
            Some(_) => own.shadows.prepare(gpu, shadow_map, table, shifts[1]),
            None => own.shadows.turn_off(),
        }
        own.counts.clear();
        own.counts.extend(table.sections.iter().flat_map(|section| section.levels));
        own.gpu_cull = occlusion.map(|_| own.gpu_cull.take().unwrap_or_else(|| InstanceCull::new(gpu)));
        own.gpu_cull.iter_mut().for_each(|gpu_cull| gpu_cull.prepare(gpu, table, &own.models));
    }

    /// Uploads the instances that the CPU's cull has left.
    pub fn take_list(&mut self, gpu: &Gpu, culled: &ModelCuller) {
        if let Some(own) = self.active() {
            own.list.write(gpu, &culled.list);
            own.counts.clone_from(&culled.counts);
        }
    }

    fn active(&mut self) -> Option<&mut ResidentModels> {
        self.0.as_mut().filter(|own| !own.models.is_empty())
    }
}

impl Layer for ModelLayer {
    fn name(&self) -> &'static str {
        "models"
    }

    fn is_empty(&self) -> bool {
        self.0.as_ref().is_none_or(|own| own.models.is_empty())
    }

    fn cast_shadows(&mut self, recorder: &mut Recorder, map: &ShadowMap) {
        self.active().into_iter().for_each(|own| own.shadows.record(recorder, map, &own.models, &own.table.buffer));
    }

    fn cull(&mut self, pass: &mut CullPass) {
        if let Some(ResidentModels { gpu_cull: Some(gpu_cull), table, .. }) = self.active() {
            gpu_cull.cull(pass, &table.buffer);
        }
    }

    fn draw(&mut self, DrawPass { gpu, pass, target, phase, camera }: &mut DrawPass) {
        let (Some(own), Some(pipeline)) = (self.active(), pipeline(target)) else { return };
        let ((uniform, group), mut first) = (&mut own.frames[*camera as usize], 0);
        gpu.set_pipeline(pass, &pipeline);
        pass.set_bind_group(1, group.get(gpu, MODEL_FRAME_GROUP, &[uniform.binding()]), &[]);
        for (number, &count) in own.counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
            let (model, level) = (&own.models[number / MODEL_LEVELS], number % MODEL_LEVELS);
            if let Some(gpu_cull) = &own.gpu_cull {
                gpu_cull.draw(pass, *phase, model, number);
            } else if *phase == CullPhase::Early {
                model.bind(pass, level, &own.list.buffer, first);
                pass.draw_indexed(0..model.index_count(level), 0, 0..count);
            }
            first += count;
        }
    }

    fn lit_shader(&self) -> LitShader {
        LitShader::new("layers/models/lit")
    }

    fn pipelines(&self, target: &DrawTarget) -> Vec<Pipeline> {
        pipeline(target).into_iter().chain([caster_pipeline(), clear_pipeline()]).collect()
    }

    fn kernels(&self) -> Vec<ComputePipeline> {
        vec![CULL_INSTANCES]
    }

    fn request_counts(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.active().and_then(|own| own.gpu_cull.as_mut()).into_iter().for_each(|it| it.request_counts(encoder));
    }

    fn collect_counts(&mut self, stats: &mut FrameStats) {
        let count = |own: &mut ResidentModels| own.gpu_cull.as_mut().map_or(own.list.count, InstanceCull::count);
        stats.instances_drawn = self.active().map_or(0, count);
    }
}
