//! The post stage: exposure, temporal antialiasing and upscaling, and tone mapping into the host's target. See
//! `shaders/post/`.

pub mod normals;
pub mod pipelines;
pub mod uniform;

use glam::UVec2;
use wgpu::{BindGroup, LoadOp, TextureFormat, TextureUsages, TextureView};

use self::pipelines::*;
use self::uniform::PostUniform;
use super::gpu::bind_group::CachedBindGroup;
use super::gpu::binding::Bindable;
use super::gpu::capabilities::HDR_FORMAT;
use super::gpu::device::{Gpu, size_of_view};
use super::gpu::memory::{GpuBuffer, GpuTexture};
use super::gpu::pipeline::Pipeline;
use super::gpu::recorder::{CLEAR, PassTargets, Recorder};
use super::plan::Plan;

const READABLE: TextureUsages = TextureUsages::RENDER_ATTACHMENT.union(TextureUsages::TEXTURE_BINDING);

/// What a frame gives the post stage.
#[derive(Clone, Copy)]
pub struct PostInput<'a> {
    pub plan: &'a Plan,
    pub frame_group: &'a BindGroup,
    pub depth: &'a TextureView,
    /// `None` in a frame that has none.
    pub gbuffer: Option<&'a TextureView>,
}

/// The passes, each of which keeps its own bind groups.
#[derive(Clone, Copy)]
enum PostPass {
    Exposure,
    Temporal,
    Tonemap,
    Stretch,
    Motion,
}

pub struct Post {
    uniform: GpuBuffer,
    sampler: wgpu::Sampler,
    /// One pixel each, for what a pass does not read.
    blank: GpuTexture,
    blank_gbuffer: GpuTexture,
    /// Of each pair, a frame writes the one at `turn` and reads the other.
    history: Option<[GpuTexture; 2]>,
    exposure: Option<[GpuTexture; 2]>,
    turn: usize,
    /// The last frame wrote them.
    has_history: bool,
    /// The picture at the drawn size, in a frame that is stretched.
    pub unstretched: Option<GpuTexture>,
    /// By pass and turn.
    groups: [[CachedBindGroup; 2]; 5],
    motion_group: CachedBindGroup,
}

impl Post {
    pub fn new(gpu: &Gpu) -> Self {
        let blank = |format| gpu.texture("blank", UVec2::ONE, format, TextureUsages::TEXTURE_BINDING);
        Self {
            uniform: gpu.uniform::<PostUniform>("post"),
            sampler: gpu.sampler(wgpu::AddressMode::ClampToEdge),
            blank: blank(TextureFormat::Rgba8Unorm),
            blank_gbuffer: blank(TextureFormat::Rgba32Uint),
            history: None,
            exposure: None,
            turn: 0,
            has_history: false,
            unstretched: None,
            groups: Default::default(),
            motion_group: CachedBindGroup::default(),
        }
    }

    /// Makes the textures that a frame needs, and frees the others.
    pub fn prepare(&mut self, gpu: &Gpu, plan: &Plan) {
        let (size, drawn) = (plan.step.size, plan.camera.projection.viewport.size);
        let pair = |label, size| [(); 2].map(|()| gpu.texture(label, size, HDR_FORMAT, READABLE));
        let old_history = self.history.take_if(|[old, _]| !plan.is_temporal() || size_of_view(old) != size);
        let old_picture = self.unstretched.take_if(|old| !plan.is_stretched() || size_of_view(old) != drawn);
        if old_history.is_some() || old_picture.is_some() {
            // A bind group would keep the textures alive.
            self.groups = Default::default();
        }
        if plan.is_temporal() {
            self.history.get_or_insert_with(|| pair("history", size));
        }
        if plan.is_stretched() {
            self.unstretched.get_or_insert_with(|| gpu.texture("unstretched", drawn, plan.format.color, READABLE));
        }
        if plan.has_hdr() && plan.settings.adapts_exposure {
            self.exposure.get_or_insert_with(|| pair("exposure", UVec2::ONE));
        }
        self.has_history &= plan.has_hdr();
        gpu.write(&self.uniform, &[PostUniform::new(plan, self.has_history)]);
    }

    /// Takes the HDR image into the target.
    pub fn record(&mut self, recorder: &mut Recorder, input: PostInput, hdr: &TextureView, target: &TextureView) {
        let Plan { settings, format, .. } = input.plan;
        (self.turn, self.has_history) = (1 - self.turn, true);
        let in_turn = |pair: &[GpuTexture; 2]| [self.turn, 1 - self.turn].map(|index| TextureView::clone(&pair[index]));
        let exposure = self.exposure.as_ref().filter(|_| settings.adapts_exposure).map(in_turn);
        let (history, blank) = (self.history.as_ref().map(in_turn), TextureView::clone(&self.blank));
        if let Some([new, old]) = &exposure {
            self.draw(recorder, input, PostPass::Exposure, exposure_pipeline(), [hdr, old], new);
        }
        if let Some([new, old]) = &history {
            self.draw(recorder, input, PostPass::Temporal, temporal_pipeline(), [hdr, old], new);
        }
        let pipeline = tonemap_pipeline(format.color, history.is_some(), settings.draws_over_target());
        let images = [history.as_ref().map_or(hdr, |[new, _]| new), exposure.as_ref().map_or(&blank, |[new, _]| new)];
        self.draw(recorder, input, PostPass::Tonemap, pipeline, images, target);
    }

    /// The texture that holds the latest exposure, and which of the two it is.
    pub fn exposure(&self, plan: &Plan) -> (usize, &TextureView) {
        let pair = self.exposure.as_ref().filter(|_| plan.has_hdr() && plan.settings.adapts_exposure);
        pair.map_or((0, &self.blank), |pair| (self.turn, &pair[self.turn]))
    }

    /// Stretches the picture over the target, if it was drawn smaller.
    pub fn stretch(&mut self, recorder: &mut Recorder, input: PostInput, target: &TextureView) {
        if let Some(picture) = self.unstretched.as_deref().cloned() {
            let pipeline = stretch_pipeline(input.plan.format.color);
            self.draw(recorder, input, PostPass::Stretch, pipeline, [&picture; 2], target);
        }
    }

    pub fn draw_motion(&mut self, recorder: &mut Recorder, input: PostInput, target: &TextureView) {
        let blank = TextureView::clone(&self.blank);
        self.draw(recorder, input, PostPass::Motion, motion_pipeline(), [&blank; 2], target);
    }

    fn draw(
        &mut self,
        recorder: &mut Recorder,
        input: PostInput,
        which: PostPass,
        pipeline: Pipeline,
        [image, earlier]: [&TextureView; 2],
        target: &TextureView,
    ) {
        let label = ["exposure", "temporal", "post", "stretch", "motion"][which as usize];
        let targets = PassTargets::color(target, if pipeline.blend.is_some() { LoadOp::Load } else { CLEAR });
        recorder.render_pass(label, targets, |gpu, pass| {
            let inputs = [self.uniform.binding(), self.sampler.binding(), image.binding(), earlier.binding()];
            pass.set_bind_group(0, input.frame_group, &[]);
            pass.set_bind_group(1, self.groups[which as usize][self.turn].get(gpu, INPUTS_GROUP, &inputs), &[]);
            if matches!(which, PostPass::Temporal | PostPass::Motion) {
                let sources = [input.depth.binding(), input.gbuffer.unwrap_or(&self.blank_gbuffer).binding()];
                pass.set_bind_group(2, self.motion_group.get(gpu, MOTION_GROUP, &sources), &[]);
            }
            gpu.draw_fullscreen(pass, &pipeline);
        });
    }
}
