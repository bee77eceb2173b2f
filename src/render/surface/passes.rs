//! Records the passes of shading: bake pages, light the ground, ask which pages it wanted, and add sky and water.

use wgpu::{BindGroup, CommandEncoder, LoadOp, RenderPass};

use super::Surface;
use super::page_cache::PageCache;
use super::view::SurfaceView;
use crate::render::gpu::Bound::{Buffer, Sampler, Texture};
use crate::render::gpu::{Gpu, color_attachment};
use crate::render::pipelines::{Draw, Pipelines};
use crate::render::plants::shadow::Shadow;
use crate::render::shaders::Shade;
use crate::render::timing::Timing;

/// The bind groups of one view's lit frame, after the frame's own.
pub(in crate::render) struct Lit {
    /// Group 1: `shaders/light.wgsl`.
    pub light: BindGroup,
    /// Group 2: `shaders/look.wgsl`, and the start of it.
    look: BindGroup,
    pub materials: BindGroup,
    /// Group 3: the image of the ground alone, and with the virtual texture.
    ground: BindGroup,
    pages: Option<BindGroup>,
    pub shade: Shade,
    has_water: bool,
    pub pages_baked: u32,
}

/// Where passes are recorded.
pub(in crate::render) struct Recording<'a> {
    pub encoder: &'a mut CommandEncoder,
    pub pipelines: &'a mut Pipelines,
    pub timing: &'a Timing,
    /// Group 0.
    pub frame: &'a BindGroup,
}

impl Surface {
    /// Binds a view that [`Surface::prepare`] could shade, and bakes the pages that wait.
    pub fn begin(&mut self, to: Recording, view: &mut SurfaceView, plant_shadow: &Shadow, shade: Shade) -> Option<Lit> {
        let (gpu, layouts, images) = (&self.gpu, &to.pipelines.layouts, &self.images);
        let (ground, sky) = (self.ground.as_mut()?, self.sky.as_ref()?);
        let cache = ground.pages.as_mut().filter(|_| shade != Shade::Direct);
        cache.iter().for_each(|cache| view.list_pages(gpu, cache));
        let [sky, shadows, survey] = [&sky.table, &ground.shadows.texture, &ground.survey].map(Texture);
        let [colors, reliefs, table, shapes, splat, drape, paint] = [
            &images.colors,
            &images.reliefs,
            &ground.shapes.table.texture,
            &ground.shapes.atlas,
            &images.splat,
            &images.drape,
            &ground.shapes.paint,
        ]
        .map(Texture);
        let [own, map, compared] = plant_shadow.bindings();
        let mut lit = Lit {
            light: gpu.bind_in_order(
                &layouts.light,
                [Buffer(&view.light), Sampler(&self.clamped), sky, shadows, survey, own, map, compared],
            ),
            look: gpu.bind_in_order(
                &layouts.look,
                [Buffer(&self.look), Sampler(&self.repeating), colors, reliefs, table, shapes, splat, drape, paint],
            ),
            materials: gpu
                .bind_in_order(&layouts.materials, [Buffer(&self.look), Sampler(&self.repeating), colors, reliefs]),
            ground: gpu.bind_in_order(&layouts.ground, [Texture(&view.ground)]),
            pages: cache.as_ref().map(|cache| {
                let [indirection, colors, reliefs] =
                    [&view.indirection.texture, &cache.colors, &cache.reliefs].map(Texture);
                gpu.bind_in_order(
                    &layouts.pages,
                    [Texture(&view.ground), Buffer(&view.page_map), indirection, colors, reliefs],
                )
            }),
            shade,
            has_water: view.has_water,
            pages_baked: 0,
        };

        lit.pages_baked = cache.map_or(0, |cache| lit.bake(gpu, to, cache));
        Some(lit)
    }
}

impl Lit {
    fn bake(&self, gpu: &Gpu, to: Recording, cache: &mut PageCache) -> u32 {
        let bakes = cache.take_pending();
        if !bakes.is_empty() {
            let buffer = gpu.buffer_of("bakes", &bakes, wgpu::BufferUsages::VERTEX);
            let color_attachments = &[&cache.colors, &cache.reliefs].map(|view| color_attachment(view, LoadOp::Load));
            let descriptor =
                wgpu::RenderPassDescriptor { label: Some("bake"), color_attachments, ..Default::default() };
            to.timing.render_pass(to.encoder, descriptor, |pass| {
                to.pipelines.set(pass, Draw::Bake);
                (0..)
                    .zip([to.frame, &self.light, &self.look])
                    .for_each(|(at, group)| pass.set_bind_group(at, group, &[]));
                pass.set_vertex_buffer(0, buffer.slice(..));
                pass.draw(0..4, 0..bakes.len() as u32);
            });
        }
        bakes.len() as u32
    }

    /// Binds all but the frame's own group.
    pub fn bind(&self, pass: &mut RenderPass, draw: Draw) {
        let last = self.pages.as_ref().filter(|_| draw.reads_pages()).unwrap_or(&self.ground);
        let look = if draw.blends() { &self.look } else { &self.materials };
        (1..).zip([&self.light, look, last]).for_each(|(at, group)| pass.set_bind_group(at, group, &[]));
    }

    /// Draws one triangle over the picture. The frame's own group must be bound.
    fn cover(&self, pass: &mut RenderPass, pipelines: &mut Pipelines, draw: Draw) {
        pipelines.set(pass, draw);
        self.bind(pass, draw);
        pass.draw(0..3, 0..1);
    }

    /// Lights the pixels that the terrain has drawn.
    pub fn draw_ground(&self, pass: &mut RenderPass, pipelines: &mut Pipelines) {
        self.cover(pass, pipelines, Draw::Shade(self.shade));
    }

    /// Draws what comes after all that is opaque: sky, then water.
    pub fn draw_sky_and_water(&self, pass: &mut RenderPass, pipelines: &mut Pipelines, has_sky: bool) {
        if has_sky {
            self.cover(pass, pipelines, Draw::Sky);
        }
        if self.has_water {
            self.cover(pass, pipelines, Draw::Water);
        }
        if self.shade == Shade::Pages {
            self.cover(pass, pipelines, Draw::PageCache);
        }
    }

    /// Asks which pages the image of the ground wants.
    pub fn record_feedback(&self, to: Recording, view: &mut SurfaceView) {
        if self.pages.is_some() {
            let color_attachments = &[color_attachment(&view.feedback.target, LoadOp::Clear(wgpu::Color::TRANSPARENT))];
            let descriptor =
                wgpu::RenderPassDescriptor { label: Some("feedback"), color_attachments, ..Default::default() };
            to.timing.render_pass(to.encoder, descriptor, |pass| {
                pass.set_bind_group(0, to.frame, &[]);
                self.cover(pass, to.pipelines, Draw::Feedback);
            });
            view.feedback.request(to.encoder);
        }
    }
}
