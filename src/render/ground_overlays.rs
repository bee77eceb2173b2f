//! Contours, tracks, areas and points. They are drawn on the finished picture, each pixel from the ground that the
//! G-buffer has there, so they need no geometry and follow every level of detail.

use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3};
use wgpu::{BindGroup, BlendState, LoadOp, TextureFormat, TextureUsages};

use super::gpu::bind_group::CachedBindGroup;
use super::gpu::binding::{Bindable, FRAGMENT, GroupLayout, UINT_TEXTURE, UNIFORM};
use super::gpu::device::Gpu;
use super::gpu::memory::{GpuBuffer, GpuTexture};
use super::gpu::pipeline::{Attachments, Pipeline};
use super::gpu::recorder::{PassTargets, Recorder};
use super::gpu::shader::Shader;
use super::gpu::shared_struct::shared;
use super::plan::Plan;
use super::shading::groups::{ENVIRONMENT_GROUP, GBUFFER_GROUP};
use super::target::FrameFormat;
use super::uniforms::FRAME_GROUP;
use crate::error::{Result, require};
use crate::overlay::Overlay;
use crate::overlay::index::{INDEX_WIDTH, ShapeIndex};
use crate::surface::images::linear_from_srgb;

const FEATURES_GROUP: GroupLayout = &[(FRAGMENT, UNIFORM), (FRAGMENT, UINT_TEXTURE)];
const CONTOURS_GROUP: GroupLayout = FEATURES_GROUP.split_at(1).0;
/// The contours' colour in sRGB, and the width of the thinner ones in pixels.
const CONTOUR_STYLE: ([u8; 3], f32) = ([92, 44, 16], 1.1);

shared! {
    struct OverlayUniform {
        color: Vec3,
        width: f32,
        scale: Vec2,
        jitter: Vec2,
        metres: f32,
        _pad: [u32; 3],
    }
}

impl OverlayUniform {
    fn new(plan: &Plan, (color, width): ([u8; 3], f32), metres: f64) -> Self {
        let viewport = &plan.camera.projection.viewport;
        // Only the temporal pass has upscaled the picture by now, and taken out its jitter.
        let (scale, jitter) = match plan.is_temporal() {
            true => (viewport.size.as_vec2() / plan.step.size.as_vec2(), viewport.jitter),
            false => (Vec2::ONE, Vec2::ZERO),
        };
        let color = color.map(|code| linear_from_srgb(f32::from(code) / 255.0)).into();
        Self { color, width, scale, jitter, metres: metres as f32, _pad: [0; 3] }
    }
}

/// Those of the contours and of the features.
pub fn pipelines(format: FrameFormat) -> [Pipeline; 2] {
    let attachments = Attachments { samples: format.samples, ..Attachments::color(format.color) };
    [
        ("overlay/contours", CONTOURS_GROUP, BlendState::ALPHA_BLENDING),
        ("overlay/features", FEATURES_GROUP, BlendState::PREMULTIPLIED_ALPHA_BLENDING),
    ]
    .map(|(path, own, blend)| {
        let groups = [FRAME_GROUP, GBUFFER_GROUP, ENVIRONMENT_GROUP, own];
        Pipeline { blend: Some(blend), ..Pipeline::fullscreen(Shader::new(path), attachments, &groups) }
    })
}

/// What one overlay, or the contours, are drawn with.
struct OverlayDraw {
    uniform: GpuBuffer,
    group: BindGroup,
    index: Option<(Arc<ShapeIndex>, GpuTexture)>,
}

impl OverlayDraw {
    fn new(gpu: &Gpu, index: Option<&Arc<ShapeIndex>>) -> Self {
        let index = index.map(|index| {
            let size = UVec2::new(INDEX_WIDTH, index.texels.len() as u32 / INDEX_WIDTH);
            let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
            let texture = gpu.texture("overlay", size, TextureFormat::Rgba32Uint, usage);
            gpu.write_texels(&texture, UVec2::ZERO, size, size.x as usize, &index.texels);
            (index.clone(), texture)
        });
        let uniform = gpu.uniform::<OverlayUniform>("overlay");
        let bindings = Vec::from_iter([uniform.binding()].into_iter().chain(index.iter().map(|it| it.1.binding())));
        let group = CachedBindGroup::default().get(gpu, &FEATURES_GROUP[..bindings.len()], &bindings).clone();
        Self { uniform, group, index }
    }

    fn is_for(&self, index: Option<&Arc<ShapeIndex>>) -> bool {
        self.index.as_ref().map(|(own, _)| Arc::as_ptr(own)) == index.map(Arc::as_ptr)
    }
}

/// The draws of one view, in order.
#[derive(Default)]
pub struct GroundOverlays(Vec<OverlayDraw>);

impl GroundOverlays {
    pub fn prepare(&mut self, gpu: &Gpu, plan: &Plan, overlays: &[Overlay]) -> Result<()> {
        require!(overlays.len() <= Overlay::MAX, "{} overlays is past the limit of {}", overlays.len(), Overlay::MAX);
        overlays.iter().try_for_each(|overlay| Overlay::check_width(overlay.width))?;
        let contours = plan.settings.contours.map(|metres| (None, CONTOUR_STYLE, metres));
        let features = overlays.iter().map(|it| (Some(&it.index), (it.color, it.width), it.index.side));
        let mut count = 0;
        for (index, style, metres) in contours.into_iter().chain(features) {
            match self.0.iter().skip(count).position(|draw| draw.is_for(index)) {
                Some(later) => self.0.swap(count, count + later),
                None => self.0.insert(count, OverlayDraw::new(gpu, index)),
            }
            gpu.write(&self.0[count].uniform, &[OverlayUniform::new(plan, style, metres)]);
            count += 1;
        }
        self.0.truncate(count);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `groups` are the frame's, the G-buffer's and the environment's.
    pub fn record(
        &self,
        recorder: &mut Recorder,
        format: FrameFormat,
        groups: [&BindGroup; 3],
        target: &wgpu::TextureView,
    ) {
        let pipelines = pipelines(format);
        recorder.render_pass("ground overlays", PassTargets::color(target, LoadOp::Load), |gpu, pass| {
            (0..).zip(groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
            for draw in &self.0 {
                pass.set_bind_group(3, &draw.group, &[]);
                gpu.draw_fullscreen(pass, &pipelines[usize::from(draw.index.is_some())]);
            }
        });
    }
}
