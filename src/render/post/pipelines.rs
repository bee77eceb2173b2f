//! The pipelines of the post stage.

use wgpu::{BlendState, TextureFormat};

use crate::render::gpu::binding::*;
use crate::render::gpu::capabilities::HDR_FORMAT;
use crate::render::gpu::pipeline::{Attachments, Pipeline};
use crate::render::gpu::shader::Shader;
use crate::render::uniforms::FRAME_GROUP;

/// Group 1: `shaders/post/inputs.wgsl`.
pub const INPUTS_GROUP: GroupLayout =
    &[(BOTH_STAGES, UNIFORM), (FRAGMENT, SAMPLER), (FRAGMENT, TEXTURE), (BOTH_STAGES, TEXTURE)];
/// Group 2: `shaders/post/motion.wgsl`.
pub const MOTION_GROUP: GroupLayout = &[(FRAGMENT, UNFILTERED_TEXTURE), (FRAGMENT, UINT_TEXTURE)];
pub const MOTION_FORMAT: TextureFormat = TextureFormat::Rg16Float;

fn pass(path: &'static str, entry: &'static str, format: TextureFormat, further: GroupLayout) -> Pipeline {
    let groups = [FRAME_GROUP, INPUTS_GROUP, further];
    Pipeline::new(Shader::new(path), ["fullscreen_vertex", entry], Attachments::color(format), &groups)
}

pub fn exposure_pipeline() -> Pipeline {
    pass("post/exposure", "fragment", HDR_FORMAT, NO_GROUP)
}

pub fn temporal_pipeline() -> Pipeline {
    pass("post/temporal", "fragment", HDR_FORMAT, MOTION_GROUP)
}

pub fn motion_pipeline() -> Pipeline {
    pass("post/motion", "motion_fragment", MOTION_FORMAT, MOTION_GROUP)
}

/// With `keeps_target` it blends the picture over the host's own.
pub fn tonemap_pipeline(format: TextureFormat, reads_history: bool, keeps_target: bool) -> Pipeline {
    let entries = ["exposing_vertex", if reads_history { "history_fragment" } else { "fragment" }];
    let blend = keeps_target.then_some(BlendState::PREMULTIPLIED_ALPHA_BLENDING);
    Pipeline { entries, blend, ..pass("post/post", entries[1], format, NO_GROUP) }
}

pub fn stretch_pipeline(format: TextureFormat) -> Pipeline {
    pass("post/post", "stretch_fragment", format, NO_GROUP)
}

/// All that a frame with an HDR image may use.
pub fn hdr_pipelines(format: TextureFormat) -> impl Iterator<Item = Pipeline> {
    let tonemaps = [false, true].map(|history| [false, true].map(|keeps| tonemap_pipeline(format, history, keeps)));
    tonemaps.into_iter().flatten().chain([exposure_pipeline(), temporal_pipeline(), motion_pipeline()])
}
