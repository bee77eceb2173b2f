//! The second half of a frame: record the passes. Cull → list of clusters → draw.

use web_time::Instant;
use wgpu::LoadOp;

use super::caves::CavePass;
use super::cluster_list::{self, BATCH_INDICES};
use super::gpu::{DEPTH_FORMAT, color_attachment, depth_pass, size_of_view};
use super::pipelines::Draw;
use super::plants::Stage;
use super::renderer::Renderer;
use super::settings::{Cull, DebugView, Select, Settings};
use super::shaders::{Shade, Style};
use super::surface::passes::{Lit, Recording};
use super::timing::Timing;
use super::view::{Bindings, Resources, View};
use crate::error::{Error, Result, require};

/// Where a frame goes. Its textures have the size that it was prepared for. Colour and depth have [`Settings::samples`],
/// and are cleared unless [`Settings::keeps_target`] is set.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Target<'a> {
    /// In the renderer's format.
    pub color: &'a wgpu::TextureView,
    /// In [`Renderer::DEPTH_FORMAT`], with [`Renderer::depth_usage`].
    pub depth: &'a wgpu::TextureView,
    /// If set, the samples of `color` are resolved into it at the end. A host that draws on afterwards resolves itself.
    pub resolve: Option<&'a wgpu::TextureView>,
}

impl<'a> Target<'a> {
    /// A colour and a depth target.
    pub fn new(color: &'a wgpu::TextureView, depth: &'a wgpu::TextureView) -> Self {
        Self { color, depth, resolve: None }
    }
}

/// The background of a frame that is not lit: linear, and encoded.
const PLAIN_SKY: [wgpu::Color; 2] =
    [wgpu::Color { r: 0.133, g: 0.319, b: 0.604, a: 1.0 }, wgpu::Color { r: 0.4, g: 0.6, b: 0.8, a: 1.0 }];

/// Where a draw's length comes from.
#[derive(Clone, Copy)]
enum List {
    /// So many batches, in the first list.
    Uploaded(u32),
    /// The arguments that a phase of the GPU path wrote.
    Phase(usize),
}

impl List {
    fn number(self) -> usize {
        if let Self::Phase(phase) = self { phase } else { 0 }
    }
}

/// One render pass over the terrain.
struct Pass<'a> {
    label: &'a str,
    bindings: &'a Bindings,
    lists: &'a [List],
    /// It clears the targets and draws the rim.
    is_first: bool,
    style: Style,
    /// Its own, in place of the target's.
    depth: Option<&'a wgpu::TextureView>,
}

/// What all the passes of a frame share.
struct Recorder<'a> {
    renderer: &'a mut Renderer,
    encoder: &'a mut wgpu::CommandEncoder,
    target: Target<'a>,
    style: Style,
    settings: &'a Settings,
    lit: Option<&'a Lit>,
}

impl Recorder<'_> {
    fn recording<'a>(&'a mut self, timing: &'a Timing, bindings: &'a Bindings) -> Recording<'a> {
        Recording {
            encoder: self.encoder,
            pipelines: &mut self.renderer.pipelines,
            timing,
            frame: &bindings.with_list[0],
        }
    }

    fn background(&self) -> LoadOp<wgpu::Color> {
        match self.settings {
            Settings { keeps_target: true, cull_from: None, .. } => LoadOp::Load,
            settings if settings.layers.sky => {
                LoadOp::Clear(PLAIN_SKY[usize::from(self.renderer.pipelines.encodes_srgb())])
            }
            _ => LoadOp::Clear(wgpu::Color::TRANSPARENT),
        }
    }

    fn terrain_pass(&mut self, resources: &Resources, pass: Pass) {
        let style = pass.style;
        let ground = resources.surface.as_ref().filter(|_| style == Style::Ground).map(|surface| &surface.ground);
        let color = match style {
            _ if !pass.is_first => LoadOp::Load,
            Style::Id | Style::Ground => LoadOp::Clear(wgpu::Color::TRANSPARENT),
            _ => self.background(),
        };
        let clears = pass.is_first && (pass.depth.is_some() || self.background() != LoadOp::Load);
        let depth = if clears { LoadOp::Clear(0.0) } else { LoadOp::Load };
        let color_attachments = &[color_attachment(ground.unwrap_or(self.target.color), color)];
        let descriptor = depth_pass(pass.label, color_attachments, pass.depth.unwrap_or(self.target.depth), depth);
        let Renderer { pipelines, cluster_indices, caves, .. } = self.renderer;
        let is_watching = std::ptr::eq(pass.bindings, &resources.watching);
        resources.timing.render_pass(self.encoder, descriptor, |recording| {
            // Near walls hide most, so they go first.
            recording.set_bind_group(0, &pass.bindings.with_list[0], &[]);
            let mut to = CavePass { pass: recording, shared: caves, common: pipelines, is_watching };
            let plain = if matches!(style, Style::Lit(_)) { Style::Flat } else { style };
            pass.lists.iter().for_each(|list| resources.caves.draw(&mut to, plain, list.number()));
            if !self.settings.layers.terrain {
                return;
            }
            pipelines.set(recording, Draw::Clusters(style));
            self.lit.iter().filter(|_| style != plain).for_each(|lit| lit.bind(recording, Draw::Clusters(style)));
            recording.set_index_buffer(cluster_indices.slice(..), wgpu::IndexFormat::Uint16);
            for &list in pass.lists {
                recording.set_bind_group(0, &pass.bindings.with_list[list.number()], &[]);
                match (list, &resources.gpu_cull) {
                    (List::Uploaded(batches), _) => recording.draw_indexed(0..BATCH_INDICES, 0, 0..batches),
                    (List::Phase(phase), Some(gpu_cull)) => gpu_cull.draw(recording, phase),
                    (List::Phase(_), None) => {}
                }
            }
            if pass.is_first && !resources.rim.is_empty() {
                pipelines.set(recording, Draw::Rim(style));
                resources.rim.draw(recording);
            }
        });
    }

    /// A pass over the picture, after the terrain's.
    fn later_pass(
        &mut self,
        (label, load): (&str, LoadOp<wgpu::Color>),
        (timing, bindings): (&Timing, &Bindings),
        record: impl FnOnce(&mut wgpu::RenderPass, &mut Renderer),
    ) {
        let color_attachments = &[color_attachment(self.target.color, load)];
        let descriptor = depth_pass(label, color_attachments, self.target.depth, LoadOp::Load);
        timing.render_pass(self.encoder, descriptor, |pass| {
            pass.set_bind_group(0, &bindings.with_list[0], &[]);
            record(pass, self.renderer);
        });
    }

    fn stage<'a>(&'a mut self, timing: &'a Timing) -> Stage<'a> {
        let Renderer { gpu, plants, pipelines, .. } = self.renderer;
        Stage { gpu, plants, pipelines, encoder: self.encoder, timing, target: self.target }
    }

    /// All that comes after the terrain's depth: light on the ground, plants, sky and water, and the red boxes.
    fn finish(&mut self, resources: &mut Resources) {
        let (lit, settings, is_deferred) = (self.lit, self.settings, self.style == Style::Ground);
        let Resources { timing, culling, watching, plants, plant_shadow, culled_boxes, hidden_cells, caves, .. } =
            resources;
        let is_frozen = settings.cull_from.is_some();
        let to = (&*timing, if is_frozen { &*watching } else { &*culling });
        let last = |pass: &mut wgpu::RenderPass, Renderer { pipelines, caves: shared, .. }: &mut Renderer| {
            lit.iter().for_each(|lit| lit.draw_sky_and_water(pass, pipelines, settings.layers.sky));
            caves.draw_markers(&mut CavePass { pass, shared, common: pipelines, is_watching: is_frozen });
            if is_frozen {
                culled_boxes.draw(pass, pipelines, Draw::Boxes);
            }
            if settings.outline_hidden_plants {
                hidden_cells.draw(pass, pipelines, Draw::HiddenBoxes);
            }
        };
        plants.iter().for_each(|plants| plants.cast_shadows(self.stage(timing), plant_shadow));
        if let Some(lit) = lit {
            self.later_pass(
                ("shade", if is_deferred { self.background() } else { LoadOp::Load }),
                to,
                |pass, renderer| {
                    let Renderer { pipelines, caves: shared, .. } = renderer;
                    if is_deferred {
                        lit.draw_ground(pass, pipelines);
                    }
                    caves.draw_lit(&mut CavePass { pass, shared, common: pipelines, is_watching: is_frozen }, lit);
                    if plants.is_none() {
                        last(pass, renderer);
                    }
                },
            );
        }
        if let Some(plants) = plants {
            let groups = (&to.1.with_list[0], lit.map(|lit| &lit.light));
            if !is_frozen {
                plants.cull(self.stage(timing), groups);
            }
            plants.draw(self.stage(timing), groups);
        }
        let has_overlay = is_frozen || settings.outline_hidden_plants || caves.has_markers();
        let is_unfinished = if lit.is_some() { plants.is_some() } else { has_overlay };
        if is_unfinished {
            self.later_pass(("sky", LoadOp::Load), to, last);
        }
    }

    fn two_phases(&mut self, resources: &Resources) {
        let (Some(gpu_cull), timing) = (&resources.gpu_cull, &resources.timing) else { return };
        for (phase, [cull, label, pyramid]) in
            [["cull 1", "draw 1", "pyramid 1"], ["cull 2", "draw 2", "pyramid 2"]].into_iter().enumerate()
        {
            timing.compute_pass(self.encoder, cull, |pass| {
                gpu_cull.cull(pass, phase);
                resources.caves.cull(&self.renderer.caves, pass, gpu_cull, phase);
            });
            let lists = &[List::Phase(phase)];
            let (bindings, style) = (&resources.culling, self.style);
            self.terrain_pass(resources, Pass { label, bindings, lists, is_first: phase == 0, style, depth: None });
            timing.compute_pass(self.encoder, pyramid, |pass| gpu_cull.build_pyramid(pass, phase));
        }
    }

    fn show_depth_image(&mut self, resources: &Resources) {
        let color_attachments = &[color_attachment(self.target.color, LoadOp::Load)];
        let mut pass =
            self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
        pass.set_bind_group(0, &resources.culling.with_list[0], &[]);
        resources.depth_image.draw(&resources.gpu, &mut pass, &mut self.renderer.pipelines);
    }
}

impl Renderer {
    /// Records the frame that [`Renderer::prepare`] began. It waits for the CPU cull, and never for the GPU.
    pub fn draw(&mut self, view: &mut View, encoder: &mut wgpu::CommandEncoder, target: Target) -> Result<()> {
        let (wanted, given) = (self.pipelines.format, target.color.texture().format());
        // A view may add sRGB encoding to its texture's format, or take it away.
        require!(
            given.remove_srgb_suffix() == wanted.remove_srgb_suffix(),
            "the colour target must be {wanted:?}, not {given:?}"
        );
        self.draw_styled(view, encoder, target, None)
    }

    /// Whether a view can be drawn into a target or, with `only_reads`, can read its depth.
    pub(super) fn check(&self, view: &View, target: Target, only_reads: bool) -> Result<()> {
        let (Some(plan), Some(resources)) = (view.plan.filter(|plan| only_reads || !plan.is_drawn), &view.resources)
        else {
            return Err(Error::Invalid("a view must be prepared before each draw".into()));
        };
        let (size, depth) = (plan.sight.projection.viewport.size, target.depth.texture());
        require!(resources.gpu.device == self.gpu.device, "the view was prepared by another renderer");
        require!(
            [target.color, target.depth].map(size_of_view) == [size; 2],
            "the targets must be {size} pixels, as prepared"
        );
        let samples = plan.settings.samples;
        require!(
            [target.color, target.depth].map(|view| view.texture().sample_count()) == [samples; 2],
            "the targets must have the {samples} samples a pixel of the settings"
        );
        let usage = self.depth_usage(samples);
        require!(
            depth.format() == DEPTH_FORMAT && depth.usage().contains(usage),
            "the depth target must have the format {DEPTH_FORMAT:?} and the usage {usage:?}"
        );
        let resolves =
            |view: &wgpu::TextureView| samples > 1 && size_of_view(view) == size && view.texture().sample_count() == 1;
        require!(target.resolve.is_none_or(resolves), "only several samples resolve, and into one of the same size");
        Ok(())
    }

    /// Bakes the pages that wait, and binds what a prepared view needs to be lit.
    pub(super) fn bake(&mut self, view: &mut View, encoder: &mut wgpu::CommandEncoder) -> Option<Lit> {
        let plan = view.plan.filter(|plan| !plan.is_drawn)?;
        let resources = view.resources.as_mut().filter(|resources| resources.gpu.device == self.gpu.device)?;
        let bindings = if plan.settings.cull_from.is_some() { &resources.watching } else { &resources.culling };
        let (pipelines, frame) = (&mut self.pipelines, &bindings.with_list[0]);
        let to = Recording { encoder, pipelines, timing: &resources.timing, frame };
        let lit =
            self.surface.as_mut()?.begin(to, resources.surface.as_mut()?, &resources.plant_shadow, plan.shade?)?;
        view.stats.pages_baked = lit.pages_baked;
        Some(lit)
    }

    pub(super) fn draw_styled(
        &mut self,
        view: &mut View,
        encoder: &mut wgpu::CommandEncoder,
        target: Target,
        style: Option<Style>,
    ) -> Result<()> {
        self.check(view, target, false)?;
        let lit = self.bake(view, encoder);
        let (Some(plan), Some(resources)) = (&mut view.plan, &mut view.resources) else { return Ok(()) };
        let settings = plan.settings;
        plan.is_drawn = true;
        let (gpu, is_frozen) = (self.gpu.clone(), settings.cull_from.is_some());
        let style = style.unwrap_or(match settings.debug {
            _ if let Some(lit) = lit.as_ref().filter(|_| settings.samples > 1) => Style::Lit(lit.shade),
            _ if lit.is_some() => Style::Ground,
            Some(DebugView::Lod | DebugView::Clusters | DebugView::Wireframe) => Style::Debug,
            _ => Style::Flat,
        });
        self.pipelines.samples = settings.samples;
        let mut recorder = Recorder { renderer: self, encoder, target, style, settings: &settings, lit: lit.as_ref() };

        let (lists, drawn): (&[List], _) =
            if let Some(gpu_cull) = resources.gpu_cull.as_mut().filter(|_| settings.cull == Cull::Gpu) {
                let start = Instant::now();
                let drawn = if is_frozen { gpu_cull.drawn_clusters() } else { None };
                gpu_cull.begin(&gpu, recorder.encoder, target.depth);
                if let Some(gpu_select) = resources.gpu_select.as_mut().filter(|_| settings.select == Select::Gpu) {
                    gpu_select.record(recorder.encoder, &resources.timing);
                }
                recorder.two_phases(resources);
                resources.caves.request_report(recorder.encoder);
                if let Some(gpu_cull) = &mut resources.gpu_cull {
                    gpu_cull.request_report(recorder.encoder);
                    if let (Some(DebugView::Pyramid(level)), Some(pyramid)) = (settings.debug, gpu_cull.pyramid()) {
                        resources.depth_image.copy_level(&gpu, recorder.encoder, pyramid, level as usize);
                    }
                }
                view.stats.cull_time += start.elapsed();
                (&[List::Phase(0), List::Phase(1)], drawn)
            } else {
                let job = view.worker.finish();
                (view.stats.clusters_drawn, view.stats.clusters_drawn_late) = (job.culler.list.len() as u32, 0);
                view.stats.cull_time = job.elapsed;
                view.stats.chunks = job.culler.chunks();
                resources.caves.take_list(&mut recorder.renderer.caves, &view.selection.snapshot, &job.culler.caves)?;
                if settings.debug == Some(DebugView::CpuBuffer) {
                    resources.depth_image.upload(&gpu, &job.culler.buffer);
                }
                let batches = cluster_list::upload(&gpu, &resources.lists[0], &mut job.culler.list);
                (&[List::Uploaded(batches)], is_frozen.then(|| job.culler.list.clone()))
            };

        view.stats.cull_time += view.stats.plants.time();
        if is_frozen {
            resources.culled_boxes.upload(&gpu, &view.selection.snapshot, drawn, &plan.sight);
            // The depth is that of the frozen camera only until the terrain is drawn again.
            if let Some(plants) = &mut resources.plants {
                plants.cull(recorder.stage(&resources.timing), (&resources.culling.with_list[0], None));
            }
        }
        if is_frozen || settings.cull != Cull::Gpu {
            let bindings = if is_frozen { &resources.watching } else { &resources.culling };
            recorder
                .terrain_pass(resources, Pass { label: "draw", bindings, lists, is_first: true, style, depth: None });
        }
        if !view.is_scout {
            recorder.finish(resources);
        }
        if matches!(style, Style::Lit(Shade::Full | Shade::Pages)) {
            // The feedback needs an image of the ground.
            let depth = resources.surface.as_mut().map(|own| own.depth(&gpu));
            let bindings = if is_frozen { &resources.watching } else { &resources.culling };
            let (style, depth) = (Style::Ground, depth.as_ref());
            recorder.terrain_pass(resources, Pass { label: "ground", bindings, lists, is_first: true, style, depth });
        }
        if let (Some(lit), Some(own)) = (&lit, &mut resources.surface) {
            let bindings = if is_frozen { &resources.watching } else { &resources.culling };
            lit.record_feedback(recorder.recording(&resources.timing, bindings), own);
        }
        if matches!(settings.debug, Some(DebugView::Pyramid(_) | DebugView::CpuBuffer)) {
            recorder.show_depth_image(resources);
        }
        if let Some(resolved) = target.resolve {
            let attachment = color_attachment(target.color, LoadOp::Load);
            let color_attachments =
                &[attachment.map(|it| wgpu::RenderPassColorAttachment { resolve_target: Some(resolved), ..it })];
            let descriptor =
                wgpu::RenderPassDescriptor { label: Some("resolve"), color_attachments, ..Default::default() };
            resources.timing.render_pass(recorder.encoder, descriptor, |_| ());
        }
        resources.timing.end_frame(recorder.encoder);
        Ok(())
    }
}
