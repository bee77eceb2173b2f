//! The list of a view's layers, and the pass that draws them.

use super::gpu::device::Gpu;
use super::gpu::pipeline::Attachments;
use super::gpu::recorder::{PassTargets, Recorder};
use super::layers::caves::CaveLayer;
use super::layers::layer::{CameraRole, DrawPass, DrawTarget, Layer, Output};
use super::layers::models::ModelLayer;
use super::layers::plants::PlantLayer;
use super::layers::terrain::TerrainLayer;
use super::layers::terrain::atlas::HeightAtlas;
use super::occlusion::two_phase::CullPhase;
use super::settings::GroundSource;
use super::shading::groups::LightingGroups;
use super::shading::lighting::lit_variant;

pub struct OpaqueLayers {
    pub caves: CaveLayer,
    pub models: ModelLayer,
    pub terrain: TerrainLayer,
    pub plants: PlantLayer,
}

impl OpaqueLayers {
    pub fn new(gpu: &Gpu, atlas: &HeightAtlas, has_compute: bool) -> Self {
        Self {
            caves: CaveLayer::new(gpu),
            models: ModelLayer::default(),
            terrain: TerrainLayer::new(gpu, atlas, has_compute),
            plants: PlantLayer::new(gpu),
        }
    }

    /// In the order in which they are drawn: a cave's walls and near models hide the most, and alpha-tested plants cost the most.
    pub fn all(&mut self) -> [&mut dyn Layer; 4] {
        [&mut self.caves, &mut self.models, &mut self.terrain, &mut self.plants]
    }

    /// Those that are drawn for the virtual texture's feedback in a frame that has no G-buffer otherwise.
    pub fn for_feedback(&mut self) -> [&mut dyn Layer; 3] {
        [&mut self.caves, &mut self.models, &mut self.terrain]
    }
}

/// What all layers write in a pass.
#[derive(Debug, Clone, Copy)]
pub enum DrawStyle {
    GBuffer(wgpu::TextureFormat),
    Forward(GroundSource, Attachments),
    Unlit(Output, Attachments),
}

impl DrawStyle {
    pub fn target_for(self, layer: &dyn Layer) -> DrawTarget {
        let (output, attachments) = match self {
            Self::GBuffer(format) => (Output::GBuffer, Attachments::with_depth(format, 1)),
            Self::Forward(source, attachments) => {
                let (shader, groups) = lit_variant(layer.lit_shader(), source, true);
                (Output::Forward(shader, groups), attachments)
            }
            Self::Unlit(output, attachments) => (output, attachments),
        };
        DrawTarget { output, attachments }
    }
}

#[derive(Clone, Copy)]
pub struct LayerDraws<'a> {
    pub label: &'a str,
    pub style: DrawStyle,
    pub targets: PassTargets<'a>,
    pub phases: &'a [CullPhase],
    pub camera: CameraRole,
    /// That camera's group 0.
    pub frame_group: &'a wgpu::BindGroup,
    pub lighting: Option<&'a LightingGroups>,
}

/// What [`Output::CountAtDepth`] adds for each fragment.
pub const COUNT_STEP: f64 = 0.25;

impl LayerDraws<'_> {
    /// Records one render pass or, so that each can be timed, one for each layer.
    pub fn record(mut self, recorder: &mut Recorder, layers: &mut [&mut dyn Layer]) {
        if !recorder.timing.is_enabled() || layers.iter().all(|layer| layer.is_empty()) {
            return self.record_pass(recorder, self.label, layers);
        }
        for layer in layers.iter_mut().filter(|layer| !layer.is_empty()) {
            self.record_pass(recorder, &format!("{} {}", self.label, layer.name()), std::slice::from_mut(layer));
            self.targets = self.targets.loaded();
        }
    }

    fn record_pass(&self, recorder: &mut Recorder, label: &str, layers: &mut [&mut dyn Layer]) {
        recorder.render_pass(label, self.targets, |gpu, pass| {
            pass.set_bind_group(0, self.frame_group, &[]);
            pass.set_blend_constant(wgpu::Color { a: COUNT_STEP, ..wgpu::Color::BLACK });
            for layer in layers.iter_mut().filter(|layer| !layer.is_empty()) {
                if let (DrawStyle::Forward(..), Some(lighting)) = (self.style, self.lighting) {
                    lighting.bind(pass, layer.lit_shader().reads_ground_material);
                }
                let target = self.style.target_for(*layer);
                for &phase in self.phases {
                    layer.draw(&mut DrawPass { gpu, pass, target, phase, camera: self.camera });
                }
            }
        });
    }
}
