//! The vertices and textures of a mesh, which plants and models share.

use std::ops::Range;

use glam::{UVec2, UVec3};
use wgpu::{VertexAttribute, VertexStepMode, vertex_attr_array};

use crate::plants::model::ModelTexture;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::memory::GpuTexture;

pub const MESH_VERTEX: (VertexStepMode, &[VertexAttribute]) =
    (VertexStepMode::Vertex, &vertex_attr_array![0 => Float32x3, 1 => Snorm8x4, 2 => Float32x2, 3 => Unorm8x4]);

/// Uploads some of the mips of a model's texture.
pub fn upload_texture(gpu: &Gpu, texture: &ModelTexture, mips: Range<usize>) -> GpuTexture {
    let size_of = |mip: usize| UVec2::splat(texture.side >> mip);
    let view = gpu.image_array("model", size_of(mips.start), 1, mips.len() as u32);
    (0..).zip(mips).for_each(|(own, mip)| gpu.write_layer(&view, UVec3::ZERO, own, size_of(mip), &texture.levels[mip]));
    view
}
