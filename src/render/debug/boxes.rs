//! Lists of boxes to draw. See `shaders/debug/boxes.wgsl`.

use glam::Vec3;
use wgpu::{CompareFunction, PrimitiveTopology, VertexAttribute, VertexStepMode, vertex_attr_array};

use crate::geometry::aabb::Aabb;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::growable::GrowableBuffer;
use crate::render::gpu::pipeline::{Attachments, Pipeline};
use crate::render::gpu::shader::Shader;
use crate::render::uniforms::FRAME_GROUP;
use crate::terrain::grid_camera::GridCamera;

#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct DebugBox {
    /// In metres from the eye that the picture is seen through.
    pub corners: [Vec3; 2],
    /// Its place on the colour wheel, in turns. A negative one is red.
    pub hue: f32,
}

impl DebugBox {
    /// Red boxes, from those that are relative to the camera `culling`.
    pub fn red(boxes: Vec<Aabb>, culling: &GridCamera, display: &GridCamera) -> Vec<Self> {
        let shift = (culling.eye_in_grid - display.eye_in_grid).as_vec3() * display.eye.scale;
        boxes.into_iter().map(|aabb| Self { corners: [aabb.min + shift, aabb.max + shift], hue: -1.0 }).collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BoxStyle {
    Outlines,
    /// Outlines that show through whatever is before them.
    OutlinesOnTop,
    Solids,
}

impl BoxStyle {
    pub const ALL: [Self; 3] = [Self::Outlines, Self::OutlinesOnTop, Self::Solids];

    pub fn pipeline(self, target: Attachments) -> Pipeline {
        const ATTRIBUTES: &[VertexAttribute] = &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32];
        let (vertex, topology) = match self {
            Self::Solids => ("solid_vertex", PrimitiveTopology::TriangleList),
            _ => ("outline_vertex", PrimitiveTopology::LineList),
        };
        Pipeline {
            vertices: Some((VertexStepMode::Instance, ATTRIBUTES)),
            topology,
            depth_test: if self == Self::OutlinesOnTop { CompareFunction::Always } else { CompareFunction::Greater },
            writes_depth: self == Self::Solids,
            ..Pipeline::new(Shader::new("debug/boxes"), [vertex, "fragment"], target, &[FRAME_GROUP])
        }
    }
}

pub struct BoxList {
    style: BoxStyle,
    instances: GrowableBuffer,
}

impl BoxList {
    pub fn new(gpu: &Gpu) -> Self {
        Self { style: BoxStyle::Outlines, instances: GrowableBuffer::new(gpu, "boxes", wgpu::BufferUsages::VERTEX) }
    }

    pub fn is_empty(&self) -> bool {
        self.instances.count == 0
    }

    pub fn clear(&mut self) {
        self.instances.count = 0;
    }

    pub fn upload(&mut self, gpu: &Gpu, style: BoxStyle, boxes: &[DebugBox]) {
        self.style = style;
        self.instances.write(gpu, boxes);
    }

    pub fn draw(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass, target: Attachments) {
        gpu.set_pipeline(pass, &self.style.pipeline(target));
        self.instances.draw_instances(pass, if self.style == BoxStyle::Solids { 36 } else { 24 });
    }
}
