//! The lighting pass, which lights each pixel of the G-buffer once. See `shaders/shading/lighting.wgsl`.

use wgpu::CompareFunction;

use super::groups::{BLEND_GROUP, ENVIRONMENT_GROUP, GBUFFER_GROUP, LightingGroups, MATERIALS_GROUP, PAGES_GROUP};
use crate::render::gpu::binding::GroupLayout;
use crate::render::gpu::capabilities::HDR_FORMAT;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::pipeline::{Attachments, Pipeline};
use crate::render::gpu::shader::Shader;
use crate::render::layers::layer::LitShader;
use crate::render::settings::GroundSource;
use crate::render::uniforms::FRAME_GROUP;

const HDR_ATTACHMENTS: Attachments = Attachments::with_depth(HDR_FORMAT, 1);

/// The variant of a layer's shader that lights it, with the layouts of its groups 2 and 3.
pub fn lit_variant(lit: LitShader, source: GroundSource, is_forward: bool) -> (Shader, [GroupLayout; 2]) {
    // The first name is dropped for the lighting pass.
    let (defines, materials): (&[_], _) = match lit.reads_ground_material.then_some(source) {
        None => (&["FORWARD"], MATERIALS_GROUP),
        Some(GroundSource::VirtualTexture) => (&["FORWARD"], PAGES_GROUP),
        Some(GroundSource::PageColors) => (&["FORWARD", "SHOW_PAGES"], PAGES_GROUP),
        Some(GroundSource::Direct) => (&["FORWARD", "DIRECT"], BLEND_GROUP),
    };
    (
        Shader { path: lit.path, defines: if is_forward { defines } else { &defines[1..] } },
        [ENVIRONMENT_GROUP, materials],
    )
}

/// Writes each pixel's layer as its depth. See `shaders/shading/deferred.wgsl`.
pub fn classify_pipeline() -> Pipeline {
    let (shader, entries) = (Shader::new("shading/deferred"), ["fullscreen_vertex", "classify_fragment"]);
    let plain = Pipeline::new(shader, entries, HDR_ATTACHMENTS, &[FRAME_GROUP, GBUFFER_GROUP, ENVIRONMENT_GROUP]);
    Pipeline { writes_depth: true, writes_color: false, ..plain }
}

/// They light the pixels of one layer, a class each.
pub fn deferred_pipelines(lit: LitShader, source: GroundSource) -> impl Iterator<Item = Pipeline> {
    let (shader, [environment, materials]) = lit_variant(lit, source, false);
    let groups = [FRAME_GROUP, GBUFFER_GROUP, environment, materials];
    // The terrain has the highest number, and its pixels near rivers have the next.
    let depth_test = if lit.reads_ground_material { CompareFunction::LessEqual } else { CompareFunction::Equal };
    lit.classes
        .iter()
        .map(move |&entries| Pipeline { depth_test, ..Pipeline::new(shader, entries, HDR_ATTACHMENTS, &groups) })
}

/// Records the pass for these layers. The frame and the G-buffer must be bound.
pub fn light_gbuffer(
    gpu: &Gpu,
    pass: &mut wgpu::RenderPass,
    layers: impl Iterator<Item = LitShader>,
    groups: &LightingGroups,
    source: GroundSource,
) {
    pass.set_bind_group(2, &groups.environment, &[]);
    gpu.draw_fullscreen(pass, &classify_pipeline());
    for lit in layers {
        groups.bind(pass, lit.reads_ground_material);
        deferred_pipelines(lit, source).for_each(|pipeline| gpu.draw_fullscreen(pass, &pipeline));
    }
}
