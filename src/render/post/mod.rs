//! The post stage, which tone-maps the lit picture into the host's target. See `shaders/post/`.

use wgpu::{BlendState, LoadOp, TextureFormat};

use super::gpu::bind_group::CachedBindGroup;
use super::gpu::binding::{Bindable, IMAGE_GROUP};
use super::gpu::pipeline::{Attachments, Pipeline};
use super::gpu::recorder::{CLEAR, PassTargets, Recorder};
use super::gpu::shader::Shader;
use super::uniforms::FRAME_GROUP;

/// With `keeps_target` it blends the picture over the host's own.
pub fn post_pipeline(format: TextureFormat, keeps_target: bool) -> Pipeline {
    let plain = Pipeline::fullscreen(Shader::new("post/post"), Attachments::color(format), &[FRAME_GROUP, IMAGE_GROUP]);
    Pipeline { blend: keeps_target.then_some(BlendState::PREMULTIPLIED_ALPHA_BLENDING), ..plain }
}

pub struct PostInput<'a> {
    pub frame_group: &'a wgpu::BindGroup,
    pub hdr: &'a wgpu::TextureView,
    pub target: &'a wgpu::TextureView,
    pub format: TextureFormat,
    pub keeps_target: bool,
}

#[derive(Default)]
pub struct Post {
    hdr_group: CachedBindGroup,
}

impl Post {
    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        PostInput { frame_group, hdr, target, format, keeps_target }: PostInput,
    ) {
        let targets = PassTargets::color(target, if keeps_target { LoadOp::Load } else { CLEAR });
        recorder.render_pass("post", targets, |gpu, pass| {
            pass.set_bind_group(0, frame_group, &[]);
            pass.set_bind_group(1, self.hdr_group.get(gpu, IMAGE_GROUP, &[hdr.binding()]), &[]);
            gpu.draw_fullscreen(pass, &post_pipeline(format, keeps_target));
        });
    }
}
