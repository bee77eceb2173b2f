//! The plants' meshes, pictures and pipelines, which all views share.
//!
//! An instance is a batch of plants over repeated vertices, so a whole list is one draw however small its mesh is.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use wgpu::util::{DeviceExt, TextureDataOrder};
use wgpu::{BindGroup, BindGroupLayout, BufferUsages, CompareFunction, ShaderStages, TextureSampleType};

use crate::plants::model::{Mesh, ModelTexture};
use crate::plants::{IMPOSTOR, LEVELS, LodModel};
use crate::render::gpu::Bound::{Buffer, Sampler, Texture};
use crate::render::gpu::{Gpu, Program, SAMPLER, UNIFORM, extent, texture_binding};
use crate::render::pipelines::{Pipelines, packed};
use crate::render::shaders::{Module, PlantStyle};
use crate::render::uniforms::shared;

/// About so many vertices to an instance.
const BATCH_VERTICES: u32 = 1024;

shared! {
    /// See `shaders/plant_draw.wgsl`.
    struct PlantDraw {
        number: u32,
        batch: u32,
        vertices: u32,
        range: f32,
        start: f32,
        end: f32,
        sway: f32,
        translucency: f32,
        radius: f32,
        low: f32,
        high: f32,
        _pad: u32,
    }
}

/// One level of one model.
pub(super) struct Draw {
    /// Plants and indices to an instance.
    pub batch: u32,
    pub index_count: u32,
    /// An impostor has none.
    vertices: Option<wgpu::Buffer>,
    indices: wgpu::Buffer,
    /// To draw it; and to cast its shadow, which it does at any distance.
    groups: [BindGroup; 2],
}

pub(in crate::render) struct Models {
    gpu: Gpu,
    shapes: Arc<[LodModel]>,
    /// By model × [`LEVELS`] + level.
    pub(super) draws: Vec<Option<Draw>>,
    pub(super) frame_layout: BindGroupLayout,
    draw_layout: BindGroupLayout,
    /// By style, whether it is for impostors, and samples.
    pipelines: HashMap<(PlantStyle, bool, u32), wgpu::RenderPipeline>,
}

/// Of some of a picture's levels.
fn texture(gpu: &Gpu, picture: &ModelTexture, levels: Range<usize>) -> wgpu::TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: Some("plant"),
        size: extent(glam::UVec2::splat(picture.side >> levels.start)),
        mip_level_count: levels.len() as u32,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let texels = picture.levels[levels].concat();
    let order = TextureDataOrder::default();
    gpu.device
        .create_texture_with_data(&gpu.queue, &descriptor, order, texels.as_flattened())
        .create_view(&Default::default())
}

impl Models {
    pub fn new(gpu: &Gpu) -> Self {
        let whole = texture_binding(TextureSampleType::Uint, false);
        let filtered = texture_binding(TextureSampleType::Float { filterable: true }, false);
        let (vertex, fragment) = (ShaderStages::VERTEX, ShaderStages::FRAGMENT);
        Self {
            gpu: gpu.clone(),
            shapes: Arc::default(),
            draws: Vec::new(),
            frame_layout: gpu.layout([(vertex, UNIFORM), (vertex, whole), (vertex, whole)]),
            draw_layout: gpu.layout([
                (vertex | fragment, UNIFORM),
                (fragment, SAMPLER),
                (fragment, filtered),
                (fragment, filtered),
            ]),
            pipelines: HashMap::new(),
        }
    }

    pub(super) fn follow(&mut self, shapes: &Arc<[LodModel]>) {
        if Arc::ptr_eq(&self.shapes, shapes) {
            return;
        }
        let (gpu, mut draws) = (&self.gpu, Vec::new());
        let sampler = gpu.sampler(wgpu::AddressMode::Repeat);
        for shape in shapes.iter() {
            let picture = texture(gpu, &shape.model.picture, 0..shape.model.picture.levels.len());
            for level in 0..LEVELS {
                let (number, mesh) = (draws.len() as u32, shape.model.meshes.get(level as usize));
                draws.push(match &shape.impostor {
                    // Normals are smooth, so half their size does.
                    Some(views) if level == IMPOSTOR => {
                        let end = views.max_level() as usize + 1;
                        let textures = [&texture(gpu, &views.color, 0..end), &texture(gpu, &views.normal, 1..end)];
                        Some(self.draw(number, shape, None, &sampler, textures))
                    }
                    _ => mesh.map(|mesh| self.draw(number, shape, Some(mesh), &sampler, [&picture; 2])),
                });
            }
            gpu.flush();
        }
        (self.shapes, self.draws) = (shapes.clone(), draws);
    }

    fn draw(
        &self,
        number: u32,
        shape: &LodModel,
        mesh: Option<&Mesh>,
        sampler: &wgpu::Sampler,
        textures: [&wgpu::TextureView; 2],
    ) -> Draw {
        let buffer = |contents: &[u8], usage| self.gpu.buffer_of("plant", contents, usage);
        let (vertices, indices) =
            mesh.map_or((4, &[0, 1, 3, 0, 3, 2][..]), |it| (it.vertices.len() as u32, &it.indices));
        let batch = (BATCH_VERTICES / vertices.max(1)).max(1);
        let indices: Vec<u32> =
            (0..batch).flat_map(|nth| indices.iter().map(move |index| nth * vertices + index)).collect();
        let (level, model) = (number % LEVELS, &shape.model);
        let groups = [shape.span(level), [0.0, f32::MAX]].map(|[start, end]| {
            let uniform = self.gpu.uniform::<PlantDraw>("plant draw");
            let (range, sway, translucency) = (shape.range, model.sway, model.translucency);
            let (start, radius, low, high) = (start.max(1e-20), model.radius, model.low, model.high);
            let own = PlantDraw {
                number,
                batch,
                vertices,
                range,
                start,
                end,
                sway,
                translucency,
                radius,
                low,
                high,
                _pad: 0,
            };
            self.gpu.write(&uniform, &[own]);
            let [colors, normals] = textures.map(Texture);
            self.gpu.bind_in_order(&self.draw_layout, [Buffer(&uniform), Sampler(sampler), colors, normals])
        });
        Draw {
            batch,
            index_count: indices.len() as u32,
            vertices: mesh
                .map(|mesh| buffer(bytemuck::cast_slice(&mesh.vertices.repeat(batch as usize)), BufferUsages::VERTEX)),
            indices: buffer(bytemuck::cast_slice(&indices), BufferUsages::INDEX),
            groups,
        }
    }

    fn compile(&self, shared: &Pipelines, style: PlantStyle, is_card: bool) -> wgpu::RenderPipeline {
        let frame = Some(&shared.layouts.frame).filter(|_| style != PlantStyle::Cast);
        let light = Some(&shared.layouts.light).filter(|_| style == PlantStyle::Lit);
        let bind_group_layouts = &[frame, light, Some(&self.frame_layout), Some(&self.draw_layout)];
        let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() };
        let (layout, module) =
            (self.gpu.device.create_pipeline_layout(&layout), Module::Plants(style).compile(&self.gpu));
        let entries = match style {
            PlantStyle::Cast => ["cast_vertex", "cast_fragment"],
            _ if is_card => ["card_vertex", "card_fragment"],
            _ => ["mesh_vertex", "mesh_fragment"],
        };
        let attributes = wgpu::vertex_attr_array![0 => Float32x3, 1 => Snorm8x4, 2 => Float32x2, 3 => Unorm8x4];
        let depth = Some((CompareFunction::Greater, true));
        let mut program = Program { layout: Some(&layout), depth, ..Program::new(&module, entries, shared.format) };
        program.vertices.extend((!is_card).then(|| packed(wgpu::VertexStepMode::Vertex, &attributes)));
        program.samples = if style == PlantStyle::Cast { 1 } else { shared.samples };
        program.targets.retain(|_| style != PlantStyle::Cast);
        self.gpu.pipeline(program)
    }

    /// Sets up each draw for which `is_needed` holds and lets `issue` draw it, the nearest levels first.
    pub(super) fn record(
        &mut self,
        pass: &mut wgpu::RenderPass,
        shared: &Pipelines,
        style: PlantStyle,
        is_needed: impl Fn(usize) -> bool,
        issue: impl Fn(&mut wgpu::RenderPass, usize, &Draw),
    ) {
        let (levels, count) = (LEVELS as usize, self.draws.len());
        for number in (0..levels).flat_map(|level| (level..count).step_by(levels)).filter(|&number| is_needed(number)) {
            let Some(draw) = &self.draws[number] else { continue };
            let key = (style, draw.vertices.is_none(), shared.samples);
            if !self.pipelines.contains_key(&key) {
                self.pipelines.insert(key, self.compile(shared, style, key.1));
            }
            pass.set_pipeline(&self.pipelines[&key]);
            pass.set_bind_group(3, &draw.groups[usize::from(style == PlantStyle::Cast)], &[]);
            draw.vertices.iter().for_each(|vertices| pass.set_vertex_buffer(0, vertices.slice(..)));
            pass.set_index_buffer(draw.indices.slice(..), wgpu::IndexFormat::Uint32);
            issue(pass, number, draw);
        }
    }
}
