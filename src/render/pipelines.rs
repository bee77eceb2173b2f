//! The render pipelines, each compiled when it is first drawn with.

use std::collections::HashMap;

use wgpu::{
    BindGroupLayout, BindingType, CompareFunction, PrimitiveTopology, ShaderStages, TextureFormat, TextureSampleType,
    VertexAttribute, VertexStepMode, vertex_attr_array,
};

use super::gpu::{Gpu, Program, SAMPLER, UNIFORM, texture_binding};
use super::plants::shadow::Shadow;
use super::shaders::{Module, Shade, Style};
use super::surface::feedback::FEEDBACK_FORMAT;
use super::surface::page_cache::PAGE_FORMAT;
use super::surface::view::GROUND_FORMAT;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Draw {
    Clusters(Style),
    Rim(Style),
    Bake,
    Shade(Shade),
    Feedback,
    Sky,
    Water,
    PageCache,
    Boxes,
    /// The same, through whatever is before them.
    HiddenBoxes,
    DepthView,
    CopyDepth,
}

impl Draw {
    pub fn blends(self) -> bool {
        use Shade::Direct;
        matches!(self, Self::Shade(Direct) | Self::Clusters(Style::Lit(Direct)) | Self::Rim(Style::Lit(Direct)))
    }

    pub fn reads_pages(self) -> bool {
        match self {
            Self::Shade(shade) | Self::Clusters(Style::Lit(shade)) | Self::Rim(Style::Lit(shade)) => {
                shade != Shade::Direct
            }
            other => matches!(other, Self::Feedback | Self::PageCache),
        }
    }
}

/// Each is named for the shader that declares its bindings.
#[derive(Debug)]
pub(super) struct Layouts {
    /// The frame's uniform, the atlas, the tile table and a cluster list.
    pub frame: BindGroupLayout,
    pub light: BindGroupLayout,
    pub look: BindGroupLayout,
    /// The start of that, for all that does not blend.
    pub materials: BindGroupLayout,
    pub ground: BindGroupLayout,
    pub pages: BindGroupLayout,
    /// One unfilterable float texture.
    pub image: BindGroupLayout,
}

impl Layouts {
    fn new(gpu: &Gpu) -> Self {
        let [signed, unsigned, exact, filtered] = [
            TextureSampleType::Sint,
            TextureSampleType::Uint,
            TextureSampleType::Float { filterable: false },
            TextureSampleType::Float { filterable: true },
        ]
        .map(|samples| texture_binding(samples, false));
        let layers = texture_binding(TextureSampleType::Float { filterable: true }, true);
        let (both, vertex) = (ShaderStages::VERTEX_FRAGMENT, ShaderStages::VERTEX);
        // wgpu's OpenGL back end allows a pipeline 16 textures in all.
        let shown_to = |stages, types: &[BindingType]| gpu.layout(types.iter().map(|&ty| (stages, ty)));
        let fragment = |types: &[BindingType]| shown_to(ShaderStages::FRAGMENT, types);
        Self {
            frame: gpu.layout([(both, UNIFORM), (vertex, signed), (vertex, unsigned), (vertex, unsigned)]),
            light: shown_to(
                both,
                &[&[UNIFORM, SAMPLER, filtered, filtered, filtered], &Shadow::binding_types()[..]].concat(),
            ),
            look: fragment(&[UNIFORM, SAMPLER, layers, layers, unsigned, filtered, layers, filtered, layers]),
            materials: fragment(&[UNIFORM, SAMPLER, layers, layers]),
            ground: fragment(&[unsigned]),
            pages: fragment(&[unsigned, UNIFORM, unsigned, filtered, filtered]),
            image: fragment(&[exact]),
        }
    }
}

#[derive(Debug)]
pub(super) struct Pipelines {
    gpu: Gpu,
    pub format: TextureFormat,
    /// Of the targets that are being drawn to.
    pub samples: u32,
    pub layouts: Layouts,
    surface_function: Option<String>,
    compiled: HashMap<(Draw, u32), wgpu::RenderPipeline>,
}

/// A vertex buffer of these attributes and nothing else.
pub(super) fn packed(step_mode: VertexStepMode, attributes: &[VertexAttribute]) -> wgpu::VertexBufferLayout<'_> {
    let array_stride = attributes.iter().map(|attribute| attribute.format.size()).sum();
    wgpu::VertexBufferLayout { array_stride, step_mode, attributes }
}

impl Pipelines {
    pub fn new(gpu: &Gpu, format: TextureFormat) -> Self {
        Self {
            gpu: gpu.clone(),
            format,
            samples: 1,
            layouts: Layouts::new(gpu),
            surface_function: None,
            compiled: HashMap::new(),
        }
    }

    pub fn set(&mut self, pass: &mut wgpu::RenderPass, draw: Draw) {
        let samples = match draw {
            Draw::Clusters(style) | Draw::Rim(style) => self.samples_of(Some(style)),
            Draw::Bake | Draw::Feedback | Draw::CopyDepth => 1,
            _ => self.samples,
        };
        if !self.compiled.contains_key(&(draw, samples)) {
            self.compiled.insert((draw, samples), self.compile(draw, samples));
        }
        pass.set_pipeline(&self.compiled[&(draw, samples)]);
    }

    /// Whether the target holds sRGB values that it does not encode itself.
    pub fn encodes_srgb(&self) -> bool {
        self.format.add_srgb_suffix() != self.format || self.format == TextureFormat::Rgb10a2Unorm
    }

    /// Of the target that a style is drawn to.
    pub fn samples_of(&self, style: Option<Style>) -> u32 {
        if matches!(style, Some(Style::Ground | Style::Id)) { 1 } else { self.samples }
    }

    pub fn set_surface_function(&mut self, source: Option<&str>) {
        self.surface_function = source.map(Into::into);
        self.compiled.retain(|(draw, _), _| {
            !matches!(draw, Draw::Shade(_) | Draw::Clusters(Style::Lit(_)) | Draw::Rim(Style::Lit(_)))
        });
    }

    fn compile(&self, draw: Draw, samples: u32) -> wgpu::RenderPipeline {
        let (module, entries) = match draw {
            Draw::Clusters(style) => (Module::Terrain(style), ["clusters", "fragment"]),
            Draw::Rim(style) => (Module::Terrain(style), ["rim", "fragment"]),
            Draw::Bake => (Module::Bake, ["page_vertex", "page_fragment"]),
            Draw::Shade(shade) => (Module::Shade(shade), ["screen", "fragment"]),
            Draw::Feedback => (Module::Feedback, ["screen", "fragment"]),
            Draw::Sky => (Module::Sky, ["screen", "fragment"]),
            Draw::Water => (Module::Water(samples > 1), ["water_vertex", "fragment"]),
            Draw::PageCache => (Module::Shade(Shade::Pages), ["screen", "cache_fragment"]),
            Draw::Boxes | Draw::HiddenBoxes => (Module::Boxes, ["box_vertex", "box_fragment"]),
            Draw::DepthView => (Module::DepthView, ["screen", "depth_fragment"]),
            Draw::CopyDepth => (Module::CopyDepth, ["screen", "copy_fragment"]),
        };
        let Layouts { frame, light, look, materials, ground, pages, image } = &self.layouts;
        let groups: &[_] = match draw {
            Draw::Clusters(style) | Draw::Rim(style) if !matches!(style, Style::Lit(_)) => &[frame],
            Draw::Boxes | Draw::HiddenBoxes => &[frame],
            Draw::Bake => &[frame, light, look],
            Draw::DepthView => &[frame, image],
            Draw::CopyDepth => &[image],
            _ => &[
                frame,
                light,
                if draw.blends() { look } else { materials },
                if draw.reads_pages() { pages } else { ground },
            ],
        };
        let format = match module {
            Module::Terrain(Style::Id) | Module::CopyDepth => TextureFormat::R32Uint,
            Module::Terrain(Style::Ground) => GROUND_FORMAT,
            Module::Bake => PAGE_FORMAT,
            Module::Feedback => FEEDBACK_FORMAT,
            _ => self.format,
        };
        let module = module.compile_with(&self.gpu, self.surface_function.as_deref());
        let layout = self.gpu.pipeline_layout(groups);
        let mut program = Program { layout: Some(&layout), samples, ..Program::new(&module, entries, format) };

        let rim = vertex_attr_array![0 => Uint32];
        let corners = vertex_attr_array![0 => Float32x3, 1 => Float32x3];
        let bake = vertex_attr_array![0 => Sint32x2, 1 => Float32x3, 2 => Float32x3];
        match draw {
            Draw::Clusters(_) | Draw::Rim(_) => {
                program.primitive.cull_mode = Some(wgpu::Face::Back);
                program.depth = Some((CompareFunction::Greater, true));
                program.vertices.extend(matches!(draw, Draw::Rim(_)).then(|| packed(VertexStepMode::Vertex, &rim)));
            }
            Draw::Bake => {
                program.primitive.topology = PrimitiveTopology::TriangleStrip;
                program.vertices.push(packed(VertexStepMode::Instance, &bake));
                program.targets.push(Some(format.into()));
            }
            Draw::Boxes | Draw::HiddenBoxes => {
                program.primitive.topology = PrimitiveTopology::LineList;
                program.depth =
                    Some((if draw == Draw::Boxes { CompareFunction::Greater } else { CompareFunction::Always }, false));
                program.vertices.push(packed(VertexStepMode::Instance, &corners));
            }
            // These lie at the far plane, so the test tells where something was drawn from where nothing was.
            Draw::Shade(_) => program.depth = Some((CompareFunction::Less, false)),
            Draw::Sky => program.depth = Some((CompareFunction::GreaterEqual, false)),
            Draw::PageCache => program.depth = Some((CompareFunction::Always, false)),
            Draw::Water => {
                program.depth = Some((CompareFunction::Greater, true));
                let blend = Some(wgpu::BlendState::ALPHA_BLENDING);
                program.targets = vec![Some(wgpu::ColorTargetState { blend, ..format.into() })];
            }
            Draw::Feedback | Draw::DepthView | Draw::CopyDepth => {}
        }
        self.gpu.pipeline(program)
    }
}
