//! Sky, water and clouds, which are drawn once all that is opaque has been lit.

use wgpu::{BindGroup, BlendState, CompareFunction, LoadOp, TextureView};

use super::groups::{ENVIRONMENT_GROUP, GBUFFER_GROUP};
use super::images::FrameImages;
use crate::render::gpu::bind_group::CachedBindGroup;
use crate::render::gpu::binding::{Bindable, IMAGE_GROUP};
use crate::render::gpu::capabilities::HDR_FORMAT;
use crate::render::gpu::pipeline::{Attachments, Pipeline};
use crate::render::gpu::recorder::{PassTargets, Recorder};
use crate::render::gpu::shader::Shader;
use crate::render::plan::Plan;
use crate::render::target::{FrameFormat, Target};
use crate::render::uniforms::FRAME_GROUP;

/// The sea's mesh has so many rings round the eye, of so many quads each.
pub const SEA_RINGS: u32 = 48;
pub const SEA_SEGMENTS: u32 = 64;
/// Quads along each side of a lake on a curved Earth.
pub const CURVED_LAKE_QUADS: u32 = 32;

fn pipeline(path: &'static str, entries: [&'static str; 2], format: FrameFormat) -> Pipeline {
    let (defines, attachments): (&[_], _) = if format.is_forward {
        (&["FORWARD"], format.attachments())
    } else {
        (&[], Attachments::with_depth(HDR_FORMAT, 1))
    };
    Pipeline::new(
        Shader { path, defines },
        entries,
        attachments,
        &[FRAME_GROUP, GBUFFER_GROUP, ENVIRONMENT_GROUP, IMAGE_GROUP],
    )
}

/// The sky lies on the far plane, so it passes the depth test only where nothing was drawn.
fn sky_pipeline(format: FrameFormat) -> Pipeline {
    let plain = pipeline("shading/sky", ["fullscreen_vertex", "fragment"], format);
    Pipeline { depth_test: CompareFunction::GreaterEqual, ..plain }
}

fn water_pipeline(entries: [&'static str; 2], format: FrameFormat) -> Pipeline {
    let (plain, blend) = (pipeline("shading/water/draw", entries, format), Some(BlendState::ALPHA_BLENDING));
    Pipeline { depth_test: CompareFunction::Greater, writes_depth: true, blend, ..plain }
}

fn plane_pipeline(format: FrameFormat) -> Pipeline {
    water_pipeline(["plane_vertex", "plane_fragment"], format)
}

fn sea_pipeline(format: FrameFormat) -> Pipeline {
    water_pipeline(["sea_vertex", "sea_fragment"], format)
}

fn lake_pipeline(format: FrameFormat) -> Pipeline {
    water_pipeline(["lake_vertex", "lake_fragment"], format)
}

/// Rivers lie on the terrain's own pixels, which the lighting pass has marked in its depth.
fn river_pipeline(format: FrameFormat) -> Pipeline {
    let plain = water_pipeline(["river_vertex", "river_fragment"], format);
    Pipeline { depth_test: CompareFunction::Equal, writes_depth: false, ..plain }
}

fn cloud_pipeline(format: FrameFormat) -> Pipeline {
    let plain = pipeline("shading/clouds/volume", ["fullscreen_vertex", "fragment"], format);
    Pipeline { blend: Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING), ..plain }
}

/// The vertex entry points of the plane, the sea and the lakes, with the vertices and the instances that a frame draws.
pub fn still_water_draws(plan: &Plan) -> [(&'static str, u32, u32); 3] {
    let (water, lake_quads) = (plan.water, if plan.camera.frustum.curvature.is_flat() { 1 } else { CURVED_LAKE_QUADS });
    [
        ("plane_vertex", 3, (water.has_plane && !water.is_mesh).into()),
        ("sea_vertex", 6 * SEA_RINGS * SEA_SEGMENTS, (water.has_plane && water.is_mesh).into()),
        ("lake_vertex", 6 * lake_quads * lake_quads, water.lakes),
    ]
}

pub fn pipelines(format: FrameFormat) -> Vec<Pipeline> {
    let mut all = vec![sky_pipeline(format), plane_pipeline(format), sea_pipeline(format), lake_pipeline(format)];
    all.extend([river_pipeline(format), cloud_pipeline(format)].into_iter().filter(|_| !format.is_forward));
    all
}

/// What these passes draw with.
pub struct SkyAndWater<'a> {
    pub plan: &'a Plan,
    pub images: &'a FrameImages,
    pub frame_group: &'a BindGroup,
    pub environment: &'a BindGroup,
    pub mirror_group: &'a mut CachedBindGroup,
    /// Any texture, for a frame without a mirror image.
    pub stand_in: &'a TextureView,
}

impl SkyAndWater<'_> {
    pub fn record(self, recorder: &mut Recorder, target: Target) {
        let (Plan { settings, format, water, .. }, images) = (*self.plan, self.images);
        let mirrored = images.mirror_image.as_deref().unwrap_or(self.stand_in);
        let mirror_group = self.mirror_group.get(recorder.gpu, IMAGE_GROUP, &[mirrored.binding()]);
        let groups = [self.frame_group, &images.gbuffer_group, self.environment, mirror_group];
        let color = PassTargets::color(images.hdr.as_deref().unwrap_or(target.color), LoadOp::Load);
        // Each draw is a pipeline, its vertices and its instances.
        let pass = |recorder: &mut Recorder, label, depth, draws: &[(Pipeline, u32, u32)]| {
            if draws.iter().all(|&(.., instances)| instances == 0) {
                return;
            }
            recorder.render_pass(label, color.depth(depth, LoadOp::Load), |gpu, pass| {
                (0..).zip(groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
                for (pipeline, vertices, instances) in draws.iter().filter(|&&(.., instances)| instances > 0) {
                    gpu.set_pipeline(pass, pipeline);
                    pass.draw(0..*vertices, 0..*instances);
                }
            });
        };
        if let (Some(hdr), Some(copy)) = (&images.hdr, &images.mirror_image) {
            let (from, to) = (hdr.texture(), copy.texture());
            recorder.encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), from.size());
        }
        let has_rivers = water.has_rivers && !format.is_forward;
        pass(recorder, "rivers", &images.depth, &[(river_pipeline(format), 3, has_rivers.into())]);
        let [plane, sea, lakes] = still_water_draws(self.plan);
        let draws = [
            (sky_pipeline(format), 3, settings.layers.sky.into()),
            (plane_pipeline(format), plane.1, plane.2),
            (sea_pipeline(format), sea.1, sea.2),
            (lake_pipeline(format), lakes.1, lakes.2),
        ];
        pass(recorder, "sky and water", target.depth, &draws);
        pass(recorder, "clouds", target.depth, &[(cloud_pipeline(format), 3, self.plan.has_cloud_volume().into())]);
    }
}
