//! The shadow map of all that stands on the ground: one depth texture, since a lit draw on OpenGL has room for no more.
//!
//! The plants' map takes its top left quarter. The cascades of the models lie along its right and bottom side, each a
//! third as wide as the whole. Until there are models, the texture is the plants' map alone.

use glam::{Mat4, UVec2, Vec2, Vec3};
use wgpu::{CompareFunction, LoadOp, TextureUsages};

use crate::models::cascades::MODEL_CASCADES;
use crate::render::gpu::binding::{Bindable, Binding};
use crate::render::gpu::device::{Gpu, size_of_view};
use crate::render::gpu::memory::{GpuBuffer, GpuTexture};
use crate::render::gpu::pipeline::{Attachments, DEPTH_FORMAT, Pipeline};
use crate::render::gpu::recorder::{CLEAR_DEPTH, PassTargets, Recorder};
use crate::render::gpu::shader::Shader;
use crate::render::gpu::shared_struct::shared;

/// Texels along the side of the whole texture, if the device allows it.
const FULL_SIDE: u32 = 3072;
pub const SHADOW_ATTACHMENTS: Attachments = Attachments { colors: [None; 2], depth: Some(DEPTH_FORMAT), samples: 1 };

shared! {
    /// See `shaders/shading/shadow_map.wgsl`.
    struct ModelCascade {
        min: Vec3,
        texel: f32,
        per_metre: Vec2,
        corner: Vec2,
    }
}

shared! {
    struct ShadowMapUniform {
        plants_from_relative: Mat4,
        light_from_relative: Mat4,
        cascades: [ModelCascade; MODEL_CASCADES as usize],
        per_reach: f32,
        texel: f32,
        _pad: [u32; 2],
    }
}

/// A square of the texture, in texels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MapRegion {
    pub corner: UVec2,
    pub side: u32,
    /// The side of the whole texture. What was drawn is lost when that changes.
    pub whole: u32,
}

impl MapRegion {
    /// The scale and the offset that take 0 to 1 across it to texture coordinates.
    pub fn in_texture(self) -> (f32, Vec2) {
        (self.side as f32 / self.whole as f32, self.corner.as_vec2() / self.whole as f32)
    }

    /// Clears it, and confines the draws that follow to it.
    pub fn begin(self, gpu: &Gpu, pass: &mut wgpu::RenderPass) {
        if self.side < self.whole {
            pass.set_viewport(self.corner.x as f32, self.corner.y as f32, self.side as f32, self.side as f32, 0.0, 1.0);
            pass.set_scissor_rect(self.corner.x, self.corner.y, self.side, self.side);
            gpu.draw_fullscreen(pass, &clear_pipeline());
        }
    }
}

pub fn clear_pipeline() -> Pipeline {
    Pipeline { writes_depth: true, ..Pipeline::fullscreen(Shader::new("layers/clear_depth"), SHADOW_ATTACHMENTS, &[]) }
}

pub struct ShadowMap {
    /// Each layer that casts fills in its part, between [`Self::begin`] and [`Self::upload`].
    pub values: ShadowMapUniform,
    uniform: GpuBuffer,
    /// It is one texel until there are shadows.
    texture: GpuTexture,
    sampler: wgpu::Sampler,
    full_side: u32,
}

fn texture(gpu: &Gpu, side: u32) -> GpuTexture {
    let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
    gpu.texture("shadow map", UVec2::splat(side), DEPTH_FORMAT, usage)
}

impl ShadowMap {
    pub fn new(gpu: &Gpu) -> Self {
        let (filter, compare) = (wgpu::FilterMode::Linear, Some(CompareFunction::GreaterEqual));
        let sampler = wgpu::SamplerDescriptor { mag_filter: filter, min_filter: filter, compare, ..Default::default() };
        Self {
            values: bytemuck::Zeroable::zeroed(),
            uniform: gpu.uniform::<ShadowMapUniform>("shadow map"),
            texture: texture(gpu, 1),
            sampler: gpu.device.create_sampler(&sampler),
            full_side: FULL_SIDE.min(gpu.device.limits().max_texture_dimension_2d / 6 * 6),
        }
    }

    /// Begins a frame with no shadows yet, and makes room for those that it will have.
    pub fn begin(&mut self, gpu: &Gpu, has_plants: bool, has_models: bool) {
        let needed = if has_models { self.full_side } else { u32::from(has_plants) * self.full_side / 2 };
        if self.side() < needed {
            self.texture = texture(gpu, needed);
        }
        self.values =
            ShadowMapUniform { per_reach: 1e20, texel: 1.0 / self.side() as f32, ..bytemuck::Zeroable::zeroed() };
    }

    pub fn upload(&self, gpu: &Gpu) {
        gpu.write(&self.uniform, &[self.values]);
    }

    fn side(&self) -> u32 {
        size_of_view(&self.texture).x
    }

    pub fn plants_region(&self) -> MapRegion {
        MapRegion { corner: UVec2::ZERO, side: self.full_side / 2, whole: self.side() }
    }

    pub fn cascade_region(&self, cascade: usize) -> MapRegion {
        let (cell, side) = ([[2, 0], [2, 1], [2, 2], [1, 2], [0, 2]][cascade], self.full_side / 3);
        MapRegion { corner: UVec2::from(cell) * side, side, whole: self.side() }
    }

    /// What lighting reads it through.
    pub fn bindings(&self) -> [Binding; 3] {
        [self.uniform.binding(), self.texture.binding(), self.sampler.binding()]
    }

    /// Records a pass that draws into regions of it, each after [`MapRegion::begin`].
    pub fn draw(&self, recorder: &mut Recorder, label: &str, record: impl FnOnce(&Gpu, &mut wgpu::RenderPass)) {
        let load = if self.side() < self.full_side { CLEAR_DEPTH } else { LoadOp::Load };
        recorder.render_pass(label, PassTargets::default().depth(&self.texture, load), record);
    }
}
