//! The picture of normals and classes. See `shaders/post/normals.wgsl`.

use wgpu::{BindGroup, CompareFunction, LoadOp, TextureFormat, TextureView};

use crate::render::gpu::pipeline::{Attachments, Pipeline};
use crate::render::gpu::recorder::{CLEAR, PassTargets, Recorder};
use crate::render::gpu::shader::Shader;
use crate::render::plan::Plan;
use crate::render::shading::groups::{ENVIRONMENT_GROUP, GBUFFER_GROUP};
use crate::render::shading::sky_and_water::still_water_draws;
use crate::render::uniforms::FRAME_GROUP;

pub const NORMALS_FORMAT: TextureFormat = TextureFormat::Rgba16Float;

fn pipeline(path: &'static str, entries: [&'static str; 2]) -> Pipeline {
    let groups = [FRAME_GROUP, GBUFFER_GROUP, ENVIRONMENT_GROUP];
    Pipeline::new(Shader::new(path), entries, Attachments::with_depth(NORMALS_FORMAT, 1), &groups)
}

/// `groups` are the frame's, the G-buffer's and the environment's, and `depth` is as the frame left it.
pub fn draw_normals(
    recorder: &mut Recorder,
    plan: &Plan,
    groups: [&BindGroup; 3],
    depth: &TextureView,
    target: &TextureView,
) {
    recorder.render_pass("normals", PassTargets::color(target, CLEAR).depth(depth, LoadOp::Load), |gpu, pass| {
        (0..).zip(groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
        gpu.draw_fullscreen(pass, &pipeline("post/normals", ["fullscreen_vertex", "fragment"]));
        // The G-buffer has what lies under the water. The water shows wherever the depth buffer has its very depth.
        let fragments = ["class_fragment", "class_fragment", "lake_class_fragment"];
        for ((vertex, vertices, instances), fragment) in still_water_draws(plan).into_iter().zip(fragments) {
            if instances > 0 {
                let plain = pipeline("shading/water/draw", [vertex, fragment]);
                gpu.set_pipeline(pass, &Pipeline { depth_test: CompareFunction::Equal, ..plain });
                pass.draw(0..vertices, 0..instances);
            }
        }
    });
}
