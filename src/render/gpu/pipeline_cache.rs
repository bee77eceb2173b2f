//! The one cache of shader modules, layouts and compiled pipelines.

use std::collections::HashMap;

use wgpu::naga;

use super::binding::GroupLayout;
use super::pipeline::{ComputePipeline, Pipeline};
use super::shader::{Shader, ShaderLibrary};

#[derive(Debug, Clone)]
pub struct CompiledKernel {
    pub pipeline: wgpu::ComputePipeline,
    /// The variables that its entry point uses, by their names in the shader.
    pub variables: Vec<(String, naga::ResourceBinding)>,
}

#[derive(Debug)]
pub struct PipelineCache {
    device: wgpu::Device,
    library: ShaderLibrary,
    modules: HashMap<Shader, wgpu::ShaderModule>,
    layouts: HashMap<GroupLayout, wgpu::BindGroupLayout>,
    render: HashMap<Pipeline, wgpu::RenderPipeline>,
    compute: HashMap<ComputePipeline, CompiledKernel>,
}

/// The bound variables that an entry point uses. A shader that does not compile has none, and wgpu reports why.
fn variables_of(source: &str, entry: &str) -> Option<Vec<(String, naga::ResourceBinding)>> {
    let module = naga::front::wgsl::parse_str(source).ok()?;
    let mut validator = naga::valid::Validator::new(naga::valid::ValidationFlags::empty(), Default::default());
    let info = validator.validate(&module).ok()?;
    let uses = info.get_entry_point(module.entry_points.iter().position(|point| point.name == entry)?);
    let used = module.global_variables.iter().filter(|&(handle, _)| !uses[handle].is_empty());
    Some(used.filter_map(|(_, variable)| Some((variable.name.clone()?, variable.binding?))).collect())
}

impl PipelineCache {
    pub fn new(device: &wgpu::Device, library: ShaderLibrary) -> Self {
        let (modules, layouts, render, compute) = Default::default();
        Self { device: device.clone(), library, modules, layouts, render, compute }
    }

    pub fn library(&self) -> &ShaderLibrary {
        &self.library
    }

    /// How many pipelines it holds.
    pub fn count(&self) -> usize {
        self.render.len() + self.compute.len()
    }

    /// Puts `source` in the place of a shader file, or with `None` restores the file, and compiles again the render
    /// pipelines that import it.
    pub fn replace_file(&mut self, path: &'static str, source: Option<&str>) {
        self.library.generated.remove(path);
        self.library.generated.extend(source.map(|source| (path, source.to_owned())));
        self.modules.retain(|&shader, _| !self.library.link(shader).paths.contains(&path));
        let outdated: Vec<_> = self.render.extract_if(|it, _| !self.modules.contains_key(&it.shader)).collect();
        outdated.iter().for_each(|(pipeline, _)| _ = self.render(pipeline));
    }

    fn module(&mut self, shader: Shader) -> wgpu::ShaderModule {
        let compile = || {
            let source = wgpu::ShaderSource::Wgsl(self.library.link(shader).source.into());
            self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(shader.path), source })
        };
        self.modules.entry(shader).or_insert_with(compile).clone()
    }

    pub fn group_layout(&mut self, layout: GroupLayout) -> wgpu::BindGroupLayout {
        let create = || {
            let entry =
                |(binding, &(visibility, ty))| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
            let entries: Vec<_> = (0..).zip(layout).map(entry).collect();
            self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        };
        self.layouts.entry(layout).or_insert_with(create).clone()
    }

    pub fn compute(&mut self, pipeline: ComputePipeline) -> &CompiledKernel {
        let module = &self.module(pipeline.shader);
        self.compute.entry(pipeline).or_insert_with(|| CompiledKernel {
            variables: variables_of(&self.library.link(pipeline.shader).source, pipeline.entry).unwrap_or_default(),
            pipeline: self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(pipeline.entry),
                layout: None,
                module,
                entry_point: Some(pipeline.entry),
                compilation_options: Default::default(),
                cache: None,
            }),
        })
    }

    pub fn render(&mut self, pipeline: &Pipeline) -> wgpu::RenderPipeline {
        self.render.get(pipeline).cloned().unwrap_or_else(|| {
            let compiled = self.compile(pipeline);
            self.render.entry(*pipeline).or_insert(compiled).clone()
        })
    }

    fn compile(&mut self, pipeline: &Pipeline) -> wgpu::RenderPipeline {
        let Pipeline { shader, entries: [vertex, fragment], attachments, blend, .. } = *pipeline;
        let module = &self.module(shader);
        let groups = pipeline.groups.map(|layout| (!layout.is_empty()).then(|| self.group_layout(layout)));
        let used = groups.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let bind_group_layouts = &groups.each_ref().map(Option::as_ref)[..used];
        let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() };
        let instances = pipeline.instances.map(|attributes| (wgpu::VertexStepMode::Instance, attributes));
        let vertices = pipeline.vertices.into_iter().chain(instances).map(|(step_mode, attributes)| {
            let array_stride = attributes.iter().map(|attribute| attribute.format.size()).sum();
            Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
        });
        let write_mask = if pipeline.writes_color { wgpu::ColorWrites::ALL } else { wgpu::ColorWrites::empty() };
        let target = |&format| Some(wgpu::ColorTargetState { format, blend, write_mask });
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(&format!("{} {vertex} {fragment}", shader.path)),
            layout: Some(&self.device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex),
                compilation_options: Default::default(),
                buffers: &vertices.collect::<Vec<_>>(),
            },
            primitive: wgpu::PrimitiveState {
                topology: pipeline.topology,
                cull_mode: pipeline.culls_back_faces.then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: attachments.depth.map(|format| wgpu::DepthStencilState {
                format,
                depth_write_enabled: Some(pipeline.writes_depth),
                depth_compare: Some(pipeline.depth_test),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: attachments.samples, ..Default::default() },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(fragment),
                compilation_options: Default::default(),
                targets: &attachments.colors.iter().flatten().map(target).collect::<Vec<_>>(),
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
