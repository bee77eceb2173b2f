//! The pipelines of sky and water, which are drawn once all that is opaque has been lit.

use wgpu::{BlendState, CompareFunction};

use super::groups::{ENVIRONMENT_GROUP, GBUFFER_GROUP};
use crate::render::gpu::capabilities::HDR_FORMAT;
use crate::render::gpu::pipeline::{Attachments, Pipeline};
use crate::render::gpu::shader::Shader;
use crate::render::target::FrameFormat;
use crate::render::uniforms::FRAME_GROUP;

fn pipeline(path: &'static str, vertex: &'static str, format: FrameFormat) -> Pipeline {
    let (defines, attachments): (&[_], _) = if format.is_forward {
        (&["FORWARD"], format.attachments())
    } else {
        (&[], Attachments::with_depth(HDR_FORMAT, 1))
    };
    Pipeline::new(
        Shader { path, defines },
        [vertex, "fragment"],
        attachments,
        &[FRAME_GROUP, GBUFFER_GROUP, ENVIRONMENT_GROUP],
    )
}

/// The sky lies on the far plane, so it passes the depth test only where nothing was drawn.
pub fn sky_pipeline(format: FrameFormat) -> Pipeline {
    Pipeline { depth_test: CompareFunction::GreaterEqual, ..pipeline("shading/sky", "fullscreen_vertex", format) }
}

pub fn water_pipeline(format: FrameFormat) -> Pipeline {
    Pipeline {
        depth_test: CompareFunction::Greater,
        writes_depth: true,
        blend: Some(BlendState::ALPHA_BLENDING),
        ..pipeline("shading/water", "water_vertex", format)
    }
}
