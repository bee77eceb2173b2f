//! What a host can have drawn from a finished frame, beside its colour and depth: motion, normals and classes.

use wgpu::{TextureFormat, TextureView};

use super::gpu::device::size_of_view;
use super::gpu::errors::ErrorScope;
use super::gpu::recorder::Recorder;
use super::plan::Plan;
use super::post::normals::draw_normals;
use super::renderer::Renderer;
use super::target::Target;
use super::view::{View, ViewResources};
use crate::error::{Error, Result, require};

impl Renderer {
    /// The frame that a view has just drawn, if `image` suits what is to be drawn from it.
    fn drawn_frame<'a>(
        &mut self,
        view: &'a mut View,
        target: Target,
        (image, format): (&TextureView, TextureFormat),
        what: &str,
    ) -> Result<(&'a Plan, &'a mut ViewResources)> {
        let View { plan: Some(plan @ Plan { is_drawn: true, .. }), resources: Some(own), .. } = view else {
            return Err(Error::Invalid(format!("a view must be drawn before its {what}")));
        };
        require!(self.landscapes.with_token(&own.landscape).is_some(), "the view was drawn by another renderer");
        require!(plan.settings.samples == 1, "{what} need one sample a pixel");
        self.check_target(plan, target)?;
        let size = size_of_view(target.depth);
        require!(
            (size_of_view(image), image.texture().format()) == (size, format),
            "the texture for the {what} must be {size} pixels of {format:?}"
        );
        Ok((plan, own))
    }

    /// Records the motion vectors of the frame that [`Renderer::draw`] has just recorded, for a host's own temporal
    /// filter or upscaler. `motion` is a render attachment in [`Renderer::MOTION_FORMAT`], of the depth target's size.
    ///
    /// Each pixel gets how far what it shows has moved right and down since the view's last frame, in widths and heights
    /// of the picture. That covers the camera, the wind and models, and leaves out the jitter. What the host has drawn into the
    /// depth target counts as standing still. It needs one sample a pixel.
    pub fn draw_motion(
        &mut self,
        view: &mut View,
        encoder: &mut wgpu::CommandEncoder,
        target: Target,
        motion: &wgpu::TextureView,
    ) -> Result<()> {
        let (plan, own) = self.drawn_frame(view, target, (motion, Self::MOTION_FORMAT), "motion vectors")?;
        let scope = ErrorScope::push(&self.gpu.device);
        let (post, input, _) = own.post_stage(plan, target.depth);
        post.draw_motion(&mut Recorder { gpu: &self.gpu, encoder, timing: &Default::default() }, input, motion);
        scope.pop()
    }

    /// Records the normals and classes of the frame that [`Renderer::draw`] has just recorded. `normals` is a render
    /// attachment in [`Renderer::NORMALS_FORMAT`], of the depth target's size.
    ///
    /// Red, green and blue get the unit normal in the map's axes, or 0 for sky, and alpha gets the number of the
    /// [`Class`](crate::Class). The ground's normal is that of its triangles, without the materials' bumps, and water is
    /// level. The host's own draws are not in it. The frame must be lit, with one sample a pixel. The first call
    /// compiles its pipelines.
    pub fn draw_normals(
        &mut self,
        view: &mut View,
        encoder: &mut wgpu::CommandEncoder,
        target: Target,
        normals: &wgpu::TextureView,
    ) -> Result<()> {
        let (plan, own) = self.drawn_frame(view, target, (normals, Self::NORMALS_FORMAT), "normals")?;
        let shading = self.landscapes.with_token(&own.landscape).and_then(|shared| shared.shading.as_ref());
        let groups = shading.and_then(|shading| own.shading.groups(&self.gpu, shading, own.shadow_map.bindings()));
        let (Some(groups), Some(images), true) = (groups, &own.images, plan.has_hdr()) else {
            return Err(Error::Invalid("normals need a frame that is lit, which the first few are not".into()));
        };
        let scope = ErrorScope::push(&self.gpu.device);
        let groups = [&own.frame_groups[1], &images.gbuffer_group, &groups.environment];
        draw_normals(
            &mut Recorder { gpu: &self.gpu, encoder, timing: &Default::default() },
            plan,
            groups,
            target.depth,
            normals,
        );
        scope.pop()
    }
}
