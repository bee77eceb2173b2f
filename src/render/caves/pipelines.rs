//! The pipelines that draw blocks, each compiled when it is first drawn with.

use std::collections::HashMap;

use wgpu::{CompareFunction, ShaderStages, TextureFormat, TextureSampleType, VertexStepMode, vertex_attr_array};

use crate::render::gpu::{Gpu, Program, UNIFORM, texture_binding};
use crate::render::pipelines::{Pipelines, packed};
use crate::render::shaders::{Module, Style};
use crate::render::surface::view::GROUND_FORMAT;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Chunks,
    Seal,
    /// The debug views' boxes: through everything, or solid.
    Outlines,
    Solids,
}

/// In the terrain's pass of a style; or with none, lit, over the depth that that pass left.
pub(super) type Finish = Option<Style>;

#[derive(Debug)]
pub(super) struct CavePipelines {
    /// Group 3: `shaders/cave.wgsl`.
    pub layout: wgpu::BindGroupLayout,
    compiled: HashMap<(Shape, Finish, u32), wgpu::RenderPipeline>,
}

impl CavePipelines {
    pub fn new(gpu: &Gpu) -> Self {
        let triangles = texture_binding(TextureSampleType::Uint, false);
        let layout = gpu.layout([(ShaderStages::VERTEX_FRAGMENT, UNIFORM), (ShaderStages::VERTEX, triangles)]);
        Self { layout, compiled: HashMap::new() }
    }

    pub fn set(&mut self, gpu: &Gpu, common: &Pipelines, pass: &mut wgpu::RenderPass, shape: Shape, finish: Finish) {
        let compiled = self.compiled.entry((shape, finish, common.samples));
        pass.set_pipeline(compiled.or_insert_with(|| compile(gpu, common, &self.layout, shape, finish)));
    }
}

fn compile(
    gpu: &Gpu,
    common: &Pipelines,
    own: &wgpu::BindGroupLayout,
    shape: Shape,
    finish: Finish,
) -> wgpu::RenderPipeline {
    let is_marker = matches!(shape, Shape::Outlines | Shape::Solids);
    let (fragment, format) = match finish {
        _ if is_marker => ("marker_fragment", common.format),
        None => ("lit_fragment", common.format),
        Some(Style::Ground) => ("ground_fragment", GROUND_FORMAT),
        Some(Style::Id) => ("id_fragment", TextureFormat::R32Uint),
        Some(_) => ("flat_fragment", common.format),
    };
    let (vertex, step) = match shape {
        Shape::Chunks => ("chunk_vertex", VertexStepMode::Instance),
        Shape::Seal => ("seal_vertex", VertexStepMode::Vertex),
        Shape::Outlines => ("outline_vertex", VertexStepMode::Instance),
        Shape::Solids => ("solid_vertex", VertexStepMode::Instance),
    };
    let module = if finish.is_none() { Module::CaveLit } else { Module::CavePlain }.compile(gpu);
    let [light, look] =
        [&common.layouts.light, &common.layouts.materials].map(|layout| finish.is_none().then_some(layout));
    let groups = [Some(&common.layouts.frame), light, look, Some(own)];
    let bind_group_layouts = &groups[..if is_marker { 1 } else { 4 }];
    let layout =
        gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() });

    let mut program = Program { layout: Some(&layout), ..Program::new(&module, [vertex, fragment], format) };
    program.samples = common.samples_of(finish);
    let (block, marker) =
        (vertex_attr_array![0 => Sint32x4], vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32]);
    program.vertices.push(packed(step, if is_marker { &marker } else { &block }));
    program.primitive.cull_mode = (!is_marker).then_some(wgpu::Face::Back);
    program.depth =
        Some(if finish.is_some() { (CompareFunction::Greater, true) } else { (CompareFunction::GreaterEqual, false) });
    if shape == Shape::Outlines {
        (program.primitive.topology, program.depth) =
            (wgpu::PrimitiveTopology::LineList, Some((CompareFunction::Always, false)));
    }
    gpu.pipeline(program)
}
