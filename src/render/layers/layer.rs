//! What the phases of a frame need from a layer.

use wgpu::{BlendComponent, BlendFactor, BlendState, CompareFunction};

use super::shadow_map::ShadowMap;
use crate::render::gpu::binding::{GroupLayout, NO_GROUP};
use crate::render::gpu::device::Gpu;
use crate::render::gpu::pipeline::{Attachments, ComputePipeline, Pipeline};
use crate::render::gpu::recorder::Recorder;
use crate::render::gpu::shader::Shader;
use crate::render::occlusion::two_phase::{CullPass, CullPhase, Occlusion};
use crate::render::settings::Settings;
use crate::render::stats::FrameStats;
use crate::render::uniforms::FRAME_GROUP;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::snapshot::Snapshot;

/// The layers' numbers in the G-buffer. 0 is for none, and all are below [`MAX_LAYERS`].
pub const LAYER_PLANTS: u32 = 1;
pub const LAYER_CAVES: u32 = 2;
pub const LAYER_MODELS: u32 = 3;
/// It must be the highest, with a free number on either side. The lighting pass gives those to ground near a river and
/// to blocks out of the sun.
pub const LAYER_TERRAIN: u32 = 6;
pub const MAX_LAYERS: u32 = 8;

pub trait Layer {
    /// What its passes are called when they are timed.
    fn name(&self) -> &'static str;

    /// Whether it has nothing to draw in the frame that it was last prepared for.
    fn is_empty(&self) -> bool;

    /// Draws its casters into its regions of the shadow map, if it has any.
    fn cast_shadows(&mut self, _: &mut Recorder, _: &ShadowMap) {}

    /// Dispatches the kernels that fill one phase's list, unless the CPU does the culling.
    fn cull(&mut self, pass: &mut CullPass);

    /// Draws one phase's list. It binds group 1, and under [`Output::Forward`] finds 2 and 3 bound.
    fn draw(&mut self, pass: &mut DrawPass);

    /// The shader with the entry points that light its pixels.
    fn lit_shader(&self) -> LitShader;

    /// Every pipeline that it may set in order to draw to a target.
    fn pipelines(&self, target: &DrawTarget) -> Vec<Pipeline>;

    /// Every kernel that it may dispatch.
    fn kernels(&self) -> Vec<ComputePipeline>;

    /// Records the copy of its counts, once both phases are culled.
    fn request_counts(&mut self, encoder: &mut wgpu::CommandEncoder);

    /// Takes in the latest counts that have come back from the GPU.
    fn collect_counts(&mut self, stats: &mut FrameStats);
}

#[derive(Debug, Clone, Copy)]
pub struct LitShader {
    pub path: &'static str,
    /// Its surface comes from the virtual texture, or under direct shading from the blend of all materials.
    pub reads_ground_material: bool,
    /// The vertex and fragment entry point for each class of its pixels.
    pub classes: &'static [[&'static str; 2]],
}

impl LitShader {
    pub const USUAL_CLASS: [&str; 2] = ["deferred_vertex", "deferred_fragment"];

    pub const fn new(path: &'static str) -> Self {
        Self { path, reads_ground_material: false, classes: &[Self::USUAL_CLASS] }
    }
}

/// The two cameras of a frame. They are the same unless culling is frozen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CameraRole {
    Culling,
    /// The picture is seen through it.
    Display,
}

/// What a layer is given to prepare a frame.
#[derive(Clone, Copy)]
pub struct LayerInput<'a> {
    pub gpu: &'a Gpu,
    pub settings: &'a Settings,
    /// It has the camera that culls.
    pub snapshot: &'a Snapshot,
    pub display_camera: &'a GridCamera,
    /// Seconds on the clock since the view's last frame.
    pub elapsed: f64,
    /// From this frame's clip space to the last one's.
    pub reprojection: glam::Mat4,
    /// `None` unless the GPU culls.
    pub occlusion: Option<&'a Occlusion>,
}

impl LayerInput<'_> {
    /// In the order of [`CameraRole`].
    pub fn cameras(&self) -> [&GridCamera; 2] {
        [&self.snapshot.camera, self.display_camera]
    }
}

/// What a layer's fragments write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Output {
    GBuffer,
    /// The lit colour, for targets with several samples. It takes this variant of the layer's [`LitShader`], with these
    /// groups 2 and 3.
    Forward(Shader, [GroupLayout; 2]),
    Flat,
    /// The same as [`Output::Flat`] for a layer that has no debug view.
    Debug,
    /// The number of the terrain's cluster.
    ClusterId,
    /// Adds the blend constant to alpha wherever a fragment has the very depth that is there already.
    CountAtDepth,
}

#[derive(Debug, Clone, Copy)]
pub struct DrawTarget {
    pub output: Output,
    pub attachments: Attachments,
}

impl DrawTarget {
    /// An opaque pipeline for this target, with the layer's own group 1.
    pub fn pipeline(&self, shader: Shader, entries: [&'static str; 2], own_group: GroupLayout) -> Pipeline {
        let [light, materials] = if let Output::Forward(_, groups) = self.output { groups } else { [NO_GROUP; 2] };
        let plain = Pipeline::new(shader, entries, self.attachments, &[FRAME_GROUP, own_group, light, materials]);
        if self.output == Output::CountAtDepth {
            let add = BlendComponent {
                src_factor: BlendFactor::Constant,
                dst_factor: BlendFactor::One,
                ..Default::default()
            };
            Pipeline { depth_test: CompareFunction::Equal, blend: Some(BlendState { color: add, alpha: add }), ..plain }
        } else {
            Pipeline { depth_test: CompareFunction::Greater, writes_depth: true, ..plain }
        }
    }
}

/// A render pass in which the layers draw. Group 0 is bound.
pub struct DrawPass<'a, 'pass> {
    pub gpu: &'a Gpu,
    pub pass: &'a mut wgpu::RenderPass<'pass>,
    pub target: DrawTarget,
    pub phase: CullPhase,
    pub camera: CameraRole,
}
