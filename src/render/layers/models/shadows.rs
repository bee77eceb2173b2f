//! Draws the models into their cascades of the shadow map, in every frame.

use std::sync::Arc;

use glam::{Mat4, Vec2, Vec3, Vec3Swizzles};
use wgpu::CompareFunction;

use super::INSTANCE_ATTRIBUTES;
use super::meshes::{GpuModel, TEXTURE_GROUP};
use crate::models::cascades::{CascadeBox, MODEL_CASCADES};
use crate::models::table::{COARSE_PIXELS, ModelTable};
use crate::render::gpu::bind_group::CachedBindGroup;
use crate::render::gpu::binding::{Bindable, GroupLayout, NO_GROUP, UNIFORM, VERTEX};
use crate::render::gpu::device::Gpu;
use crate::render::gpu::memory::GpuBuffer;
use crate::render::gpu::pipeline::Pipeline;
use crate::render::gpu::recorder::Recorder;
use crate::render::gpu::shader::Shader;
use crate::render::layers::mesh::MESH_VERTEX;
use crate::render::layers::shadow_map::{ModelCascade, SHADOW_ATTACHMENTS, ShadowMap};

/// The matrix from metres relative to the eye to a cascade's clip space.
const CASCADE_GROUP: GroupLayout = &[(VERTEX, UNIFORM)];

pub fn caster_pipeline() -> Pipeline {
    let (shader, groups) =
        (Shader::new("layers/models/shadow_caster"), [NO_GROUP, CASCADE_GROUP, NO_GROUP, TEXTURE_GROUP]);
    Pipeline {
        vertices: Some(MESH_VERTEX),
        instances: Some(INSTANCE_ATTRIBUTES),
        depth_test: CompareFunction::Greater,
        writes_depth: true,
        ..Pipeline::new(shader, ["caster_vertex", "caster_fragment"], SHADOW_ATTACHMENTS, &groups)
    }
}

/// A draw of the first `count` instances of a model.
struct CasterDraw {
    cascade: usize,
    model: usize,
    level: usize,
    first: u32,
    count: u32,
}

pub struct ModelShadows {
    cascades: [(GpuBuffer, CachedBindGroup); MODEL_CASCADES as usize],
    /// In the order of their cascades.
    draws: Vec<CasterDraw>,
}

impl ModelShadows {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            cascades: [(); _].map(|()| (gpu.uniform::<Mat4>("model cascade"), CachedBindGroup::default())),
            draws: Vec::new(),
        }
    }

    pub fn turn_off(&mut self) {
        self.draws.clear();
    }

    /// `shift` leads from the eye that the picture is seen through to the one that the table counts from.
    pub fn prepare(&mut self, gpu: &Gpu, map: &mut ShadowMap, table: &ModelTable, shift: Vec3) {
        self.draws.clear();
        let (light_from_relative, texels) =
            (Mat4::from_mat3(table.casters.light_from_relative), map.cascade_region(0).side);
        map.values.light_from_relative = light_from_relative * Mat4::from_translation(-shift);
        let boxes = table.casters.boxes(texels);
        for (cascade, CascadeBox { min, size }) in (0..).zip(boxes).filter_map(|(nth, own)| Some((nth, own?))) {
            let has_same_casters = || table.sections.iter().all(|it| it.casters[cascade] == it.casters[cascade - 1]);
            if cascade > 0 && boxes[cascade] == boxes[cascade - 1] && has_same_casters() {
                map.values.cascades[cascade] = map.values.cascades[cascade - 1];
                continue;
            }
            let (texel, (_, corner)) = (size.x / texels as f32, map.cascade_region(cascade).in_texture());
            map.values.cascades[cascade] = ModelCascade { min, texel, per_metre: size.xz().recip(), corner };
            // Y is turned over, so that it grows down the texture.
            let clip_from_box = Mat4::from_translation(Vec2::new(-1.0, 1.0).extend(0.0))
                * Mat4::from_scale(Vec3::new(2.0, -2.0, 1.0) / size);
            gpu.write(&self.cascades[cascade].0, &[clip_from_box * Mat4::from_translation(-min) * light_from_relative]);
            for (model, section) in table.sections.iter().enumerate().filter(|(_, it)| it.casters[cascade] > 0) {
                // Near the eye a caster must have the mesh that is drawn, or it would shade itself wrongly.
                let level = usize::from(
                    section.levels[0] == 0 || (cascade > 1 && section.model.half_size.length() < COARSE_PIXELS * texel),
                );
                self.draws.push(CasterDraw {
                    cascade,
                    model,
                    level,
                    first: section.first,
                    count: section.casters[cascade],
                });
            }
        }
    }

    pub fn record(&mut self, recorder: &mut Recorder, map: &ShadowMap, models: &[Arc<GpuModel>], table: &wgpu::Buffer) {
        if self.draws.is_empty() {
            return;
        }
        map.draw(recorder, "model shadows", |gpu, pass| {
            for draws in self.draws.chunk_by(|a, b| a.cascade == b.cascade) {
                let (uniform, group) = &mut self.cascades[draws[0].cascade];
                map.cascade_region(draws[0].cascade).begin(gpu, pass);
                gpu.set_pipeline(pass, &caster_pipeline());
                pass.set_bind_group(1, group.get(gpu, CASCADE_GROUP, &[uniform.binding()]), &[]);
                for &CasterDraw { model, level, first, count, .. } in draws {
                    models[model].bind(pass, level, table, first);
                    pass.draw_indexed(0..models[model].index_count(level), 0, 0..count);
                }
            }
        });
    }
}
