//! The render pipelines, each compiled when it is first drawn with.

use std::collections::HashMap;

use wgpu::{CompareFunction, ShaderStages, TextureFormat, TextureSampleType, vertex_attr_array};

use super::gpu::{Gpu, Program};
use super::shaders::{Module, Style};
use crate::geometry::aabb::Aabb;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Draw {
    Clusters(Style),
    Rim(Style),
    Sky,
    Boxes,
    DepthView,
    CopyDepth,
}

#[derive(Debug)]
pub(super) struct Pipelines {
    gpu: Gpu,
    pub format: TextureFormat,
    /// The frame's uniform, the atlas, the tile table and a cluster list.
    pub frame_layout: wgpu::BindGroupLayout,
    /// One unfilterable float texture.
    pub image_layout: wgpu::BindGroupLayout,
    compiled: HashMap<Draw, wgpu::RenderPipeline>,
}

impl Pipelines {
    pub fn new(gpu: &Gpu, format: TextureFormat) -> Self {
        let texture = |sample_type| wgpu::BindingType::Texture {
            sample_type,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let uniform = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let layout = |types: &[wgpu::BindingType]| {
            let visibility = ShaderStages::VERTEX_FRAGMENT;
            let entries: Vec<_> = (0..)
                .zip(types)
                .map(|(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None })
                .collect();
            gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        };
        let [signed, unsigned] = [TextureSampleType::Sint, TextureSampleType::Uint].map(texture);
        Self {
            gpu: gpu.clone(),
            format,
            frame_layout: layout(&[uniform, signed, unsigned, unsigned]),
            image_layout: layout(&[texture(TextureSampleType::Float { filterable: false })]),
            compiled: HashMap::new(),
        }
    }

    pub fn set(&mut self, pass: &mut wgpu::RenderPass, draw: Draw) {
        if !self.compiled.contains_key(&draw) {
            self.compiled.insert(draw, self.compile(draw));
        }
        pass.set_pipeline(&self.compiled[&draw]);
    }

    fn compile(&self, draw: Draw) -> wgpu::RenderPipeline {
        let (module, entries) = match draw {
            Draw::Clusters(style) => (Module::Terrain(style), ["clusters", "fragment"]),
            Draw::Rim(style) => (Module::Terrain(style), ["rim", "fragment"]),
            Draw::Sky => (Module::Sky, ["sky_vertex", "sky_fragment"]),
            Draw::Boxes => (Module::Boxes, ["box_vertex", "box_fragment"]),
            Draw::DepthView => (Module::DepthView, ["screen_vertex", "depth_fragment"]),
            Draw::CopyDepth => (Module::CopyDepth, ["copy_vertex", "copy_fragment"]),
        };
        let bind_group_layouts: &[_] = match draw {
            Draw::DepthView => &[Some(&self.frame_layout), Some(&self.image_layout)],
            Draw::CopyDepth => &[Some(&self.image_layout)],
            _ => &[Some(&self.frame_layout)],
        };
        let layout = self
            .gpu
            .device
            .create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() });
        let holds_bits = matches!(module, Module::Terrain(Style::Id) | Module::CopyDepth);
        let module = module.compile(&self.gpu);
        let mut program = Program::new(&module, entries, if holds_bits { TextureFormat::R32Uint } else { self.format });
        program.layout = Some(&layout);

        let (packed, corners) = (vertex_attr_array![0 => Uint32], vertex_attr_array![0 => Float32x3, 1 => Float32x3]);
        match draw {
            Draw::Clusters(_) | Draw::Rim(_) => {
                program.primitive.cull_mode = Some(wgpu::Face::Back);
                program.depth = Some((CompareFunction::Greater, true));
                let vertices = wgpu::VertexBufferLayout {
                    array_stride: 4,
                    step_mode: wgpu::VertexStepMode::Vertex,
                    attributes: &packed,
                };
                program.vertices = matches!(draw, Draw::Rim(_)).then_some(vertices);
            }
            Draw::Boxes => {
                program.primitive.topology = wgpu::PrimitiveTopology::LineList;
                program.depth = Some((CompareFunction::Greater, false));
                let array_stride = size_of::<Aabb>() as u64;
                program.vertices = Some(wgpu::VertexBufferLayout {
                    array_stride,
                    step_mode: wgpu::VertexStepMode::Instance,
                    attributes: &corners,
                });
            }
            Draw::Sky => program.depth = Some((CompareFunction::GreaterEqual, false)),
            Draw::DepthView | Draw::CopyDepth => {}
        }
        self.gpu.pipeline(program)
    }
}
