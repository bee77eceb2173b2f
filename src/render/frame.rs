//! The second half of a frame: its phases, in order. No other file knows that order.

use web_time::Instant;
use wgpu::LoadOp;

use super::debug::boxes::{BoxStyle, DebugBox};
use super::debug::page_cache_pipeline;
use super::gpu::errors::ErrorScope;
use super::gpu::pipeline::Attachments;
use super::gpu::recorder::{CLEAR, CLEAR_DEPTH, PassTargets, Recorder};
use super::history::LastFrame;
use super::landscapes::LandscapeResources;
use super::layers::layer::{CameraRole, Output};
use super::occlusion::two_phase::CullPhase;
use super::opaque_layers::{DrawStyle, LayerDraws};
use super::plan::Plan;
use super::renderer::Renderer;
use super::settings::{DebugView, GroundSource};
use super::shading::groups::LightingGroups;
use super::shading::images::{FEEDBACK_GBUFFER_FORMAT, GBUFFER_FORMAT};
use super::shading::lighting::light_gbuffer;
use super::shading::sky_and_water::SkyAndWater;
use super::stats::FrameStats;
use super::target::Target;
use super::view::{View, ViewResources};
use crate::cull::census::culled_boxes;
use crate::cull::worker::Worker;
use crate::error::{Error, Result};
use crate::terrain::snapshot::Snapshot;

/// The background of a frame that is not lit: linear, and encoded.
const PLAIN_SKY: [wgpu::Color; 2] =
    [wgpu::Color { r: 0.133, g: 0.319, b: 0.604, a: 1.0 }, wgpu::Color { r: 0.4, g: 0.6, b: 0.8, a: 1.0 }];

impl Renderer {
    /// Records the frame that [`Renderer::prepare`] began. It waits for the CPU cull, and never for the GPU.
    pub fn draw(&mut self, view: &mut View, encoder: &mut wgpu::CommandEncoder, target: Target) -> Result<()> {
        let plan = view.plan.filter(|plan| !plan.is_drawn).ok_or_else(not_prepared)?;
        self.check_target(&plan, target)?;
        let scope = ErrorScope::push(&self.gpu.device);
        let recorded = self.frame(view, encoder).and_then(|mut frame| frame.record(target));
        self.close(scope, view).and(recorded)?;
        view.plan = Some(Plan { is_drawn: true, ..plan });
        view.last_frame = Some(LastFrame { camera: plan.camera, step: plan.step });
        view.timing.end_frame(encoder);
        self.landscapes.frames += 1;
        Ok(())
    }

    /// The frame that a view was last prepared for.
    pub(super) fn frame<'a>(
        &'a mut self,
        view: &'a mut View,
        encoder: &'a mut wgpu::CommandEncoder,
    ) -> Result<Frame<'a>> {
        let View { plan: Some(plan), resources: Some(own), timing, selection, worker, stats, .. } = view else {
            return Err(not_prepared());
        };
        let shared = self.landscapes.with_token(&own.landscape).ok_or_else(|| {
            Error::Invalid("the view was prepared by another renderer, or its landscape has been dropped".into())
        })?;
        let shading = shared.shading.as_ref().filter(|_| plan.ground_source.is_some());
        let lighting = shading.and_then(|it| own.shading.groups(&self.gpu, it, own.shadow_map.bindings()));
        let recorder = Recorder { gpu: &self.gpu, encoder, timing };
        Ok(Frame { recorder, plan, own, shared, lighting, snapshot: &selection.snapshot, worker, stats })
    }
}

fn not_prepared() -> Error {
    Error::Invalid("a view must be prepared before each draw".into())
}

pub(super) struct Frame<'a> {
    recorder: Recorder<'a>,
    plan: &'a Plan,
    /// The view's own resources, and those that it shares with all views of its landscape.
    own: &'a mut ViewResources,
    shared: &'a mut LandscapeResources,
    /// `None` if the frame is not lit.
    lighting: Option<LightingGroups>,
    snapshot: &'a Snapshot,
    worker: &'a mut Worker,
    stats: &'a mut FrameStats,
}

impl Frame<'_> {
    /// A whole frame. A phase that has nothing to do in it records nothing.
    fn record(&mut self, host_target: Target) -> Result<()> {
        let unstretched = self.own.post.unstretched.as_deref().cloned();
        let target = unstretched.as_ref().map_or(host_target, |picture| host_target.finishing_in(picture));
        self.own.layers.terrain.select(&mut self.recorder);
        self.bake_pages_and_shadows();
        for &phase in self.phases() {
            self.cull(phase)?;
            self.draw_layers(target, &[phase], CameraRole::Culling);
            self.build_depth_pyramid(target, phase);
        }
        if self.plan.settings.cull_from.is_some() {
            self.draw_layers(target, self.phases(), CameraRole::Display);
        }
        self.light();
        self.sky_and_water(target);
        self.post(target);
        self.draw_late_gbuffer();
        self.ground_overlays(target);
        self.overlays(target);
        self.resolve(target);
        self.stretch(host_target);
        self.feedback();
        Ok(())
    }

    /// A frame that is never seen. It bakes pages, and may ask which the picture wants.
    pub fn record_prefetch(&mut self, with_feedback: bool) -> Result<()> {
        self.bake_pages_and_shadows();
        if with_feedback {
            self.cull(CullPhase::Early)?;
            self.draw_late_gbuffer();
            self.feedback();
        }
        Ok(())
    }

    /// Draws the layers alone, for a tool that counts. The CPU must be the one that culls.
    pub fn record_unlit(&mut self, output: Output, attachments: Attachments, targets: PassTargets) -> Result<()> {
        self.cull(CullPhase::Early)?;
        let (style, frame_group) =
            (DrawStyle::Unlit(output, attachments), &self.own.frame_groups[CameraRole::Display as usize]);
        let draws = LayerDraws {
            label: "count",
            style,
            targets,
            phases: &[CullPhase::Early],
            camera: CameraRole::Display,
            frame_group,
            lighting: None,
        };
        draws.record(&mut self.recorder, &mut self.own.layers.all());
        Ok(())
    }

    /// The CPU's cull is final, so it needs no late phase.
    fn phases(&self) -> &'static [CullPhase] {
        if self.own.occlusion.is_some() { &CullPhase::BOTH } else { &[CullPhase::Early] }
    }

    fn bake_pages_and_shadows(&mut self) {
        let terrain = self.shared.shading.as_mut().and_then(|shading| shading.terrain.as_mut());
        let groups = self.lighting.as_ref().filter(|groups| groups.pages.is_some());
        if let (Some(cache), Some(groups)) = (terrain.and_then(|terrain| terrain.pages.as_mut()), groups) {
            self.stats.pages_baked = cache.bake(&mut self.recorder, groups, &mut self.own.shading.page_bakes);
        }
        let ViewResources { layers, shadow_map, .. } = self.own;
        layers.all().into_iter().for_each(|layer| layer.cast_shadows(&mut self.recorder, shadow_map));
    }

    /// Fills every layer's list for a cull phase: in compute shaders, or with what the CPU's cull has left.
    fn cull(&mut self, phase: CullPhase) -> Result<()> {
        let (ViewResources { occlusion, layers, .. }, gpu) = (&mut *self.own, self.recorder.gpu);
        if let Some(occlusion) = occlusion {
            let start = Instant::now();
            occlusion
                .cull(&mut self.recorder, phase, |pass| layers.all().into_iter().for_each(|layer| layer.cull(pass)));
            if phase == CullPhase::Late {
                layers.all().into_iter().for_each(|layer| layer.request_counts(self.recorder.encoder));
                self.stats.cull_time += self.stats.plants.time();
            }
            self.stats.cull_time += start.elapsed();
            return Ok(());
        }
        let job = self.worker.finish();
        (self.stats.cull_time, self.stats.chunks) = (job.elapsed + self.stats.plants.time(), job.culler.chunks());
        layers.terrain.take_lists(gpu, &mut job.culler.lists, self.stats)?;
        layers.models.take_list(gpu, &job.models);
        layers.caves.take_list(gpu, &mut self.shared.triangles, self.snapshot, &job.culler.caves)
    }

    /// Draws the lists of some cull phases into the G-buffer, or in a frame without one straight into the target.
    fn draw_layers(&mut self, target: Target, phases: &[CullPhase], camera: CameraRole) {
        let Plan { settings, format, ground_source, .. } = self.plan;
        let (background, depth) = match (settings.draws_over_target(), settings.layers.sky) {
            (true, _) => (LoadOp::Load, LoadOp::Load),
            (false, true) => (LoadOp::Clear(PLAIN_SKY[usize::from(format.needs_srgb_encoding())]), CLEAR_DEPTH),
            (false, false) => (CLEAR, CLEAR_DEPTH),
        };
        let is_debug = matches!(settings.debug, Some(DebugView::Lod | DebugView::Clusters | DebugView::Wireframe));
        let (unlit, direct) =
            (if is_debug { Output::Debug } else { Output::Flat }, PassTargets::color(target.color, background));
        let (style, targets) = match ground_source.zip(self.own.images.as_ref()) {
            Some((source, _)) if format.is_forward => (DrawStyle::Forward(source, format.attachments()), direct),
            Some((_, images)) => (DrawStyle::GBuffer(GBUFFER_FORMAT), PassTargets::color(&images.gbuffer, CLEAR)),
            None => (DrawStyle::Unlit(unlit, format.attachments()), direct),
        };
        let targets = targets.depth(target.depth, depth);
        let (label, targets) = match (camera, phases) {
            (CameraRole::Display, _) => ("draw frozen", targets),
            (_, [CullPhase::Late]) => ("draw late", targets.loaded()),
            _ => ("draw early", targets),
        };
        let (frame_group, lighting) = (&self.own.frame_groups[camera as usize], self.lighting.as_ref());
        LayerDraws { label, style, targets, phases, camera, frame_group, lighting }
            .record(&mut self.recorder, &mut self.own.layers.all());
    }

    fn build_depth_pyramid(&mut self, target: Target, phase: CullPhase) {
        if let Some(occlusion) = &mut self.own.occlusion {
            occlusion.build_pyramid(&mut self.recorder, phase, target.depth);
        }
    }

    /// Lights each pixel of the G-buffer once, into the HDR image.
    fn light(&mut self) {
        let ViewResources { images: Some(images), layers, frame_groups: [_, frame_group], .. } = self.own else {
            return;
        };
        let (Some(source), Some(groups), Some(hdr)) = (self.plan.ground_source, &self.lighting, &images.hdr) else {
            return;
        };
        self.recorder.render_pass(
            "lighting",
            PassTargets::color(hdr, CLEAR).depth(&images.depth, CLEAR_DEPTH),
            |gpu, pass| {
                pass.set_bind_group(0, &*frame_group, &[]);
                pass.set_bind_group(1, &images.gbuffer_group, &[]);
                let drawn = layers.all().into_iter().filter(|layer| !layer.is_empty());
                light_gbuffer(gpu, pass, drawn.map(|layer| layer.lit_shader()), groups, source);
            },
        );
    }

    fn sky_and_water(&mut self, target: Target) {
        let ViewResources { images: Some(images), shading, frame_groups: [_, frame_group], .. } = self.own else {
            return;
        };
        let (Some(groups), Some(shared)) = (&self.lighting, &self.shared.shading) else { return };
        let (environment, mirror_group, stand_in) =
            (&groups.environment, &mut shading.mirror_group, &shared.cloud_noise);
        SkyAndWater { plan: self.plan, images, frame_group, environment, mirror_group, stand_in }
            .record(&mut self.recorder, target);
    }

    /// Takes the HDR image into the target.
    fn post(&mut self, target: Target) {
        let (post, input, hdr) = self.own.post_stage(self.plan, target.depth);
        hdr.into_iter().for_each(|hdr| post.record(&mut self.recorder, input, hdr, target.color));
    }

    fn stretch(&mut self, target: Target) {
        let (post, input, _) = self.own.post_stage(self.plan, target.depth);
        target.picture().into_iter().for_each(|picture| post.stretch(&mut self.recorder, input, picture));
    }

    /// A frame without a lighting pass has drawn no G-buffer, so it draws one now if anything needs to find the ground.
    fn draw_late_gbuffer(&mut self) {
        let phases = self.phases();
        let ViewResources {
            images: Some(images),
            shading,
            layers,
            ground_overlays,
            frame_groups: [_, frame_group],
            ..
        } = self.own
        else {
            return;
        };
        if images.hdr.is_none()
            && self.lighting.is_some()
            && (shading.page_table.is_some() || !ground_overlays.is_empty())
        {
            let targets = PassTargets::color(&images.gbuffer, CLEAR).depth(&images.depth, CLEAR_DEPTH);
            let (label, style, camera) =
                ("draw for feedback", DrawStyle::GBuffer(FEEDBACK_GBUFFER_FORMAT), CameraRole::Display);
            LayerDraws { label, style, targets, phases, camera, frame_group, lighting: None }
                .record(&mut self.recorder, &mut layers.for_feedback());
        }
    }

    fn ground_overlays(&mut self, target: Target) {
        let ViewResources { images: Some(images), ground_overlays, frame_groups: [_, frame_group], .. } = self.own
        else {
            return;
        };
        if let Some(lighting) = self.lighting.as_ref().filter(|_| !ground_overlays.is_empty()) {
            let groups = [&*frame_group, &images.gbuffer_group, &lighting.environment];
            ground_overlays.record(&mut self.recorder, self.plan.format, groups, target.color);
        }
    }

    fn overlays(&mut self, target: Target) {
        let has_depth_image = self.fill_overlays();
        let pages = self.lighting.as_ref().filter(|_| self.plan.ground_source == Some(GroundSource::PageColors));
        let ViewResources { overlays, frame_groups: [culling, display], .. } = self.own;
        if !has_depth_image && pages.is_none() && overlays.box_lists().next().is_none() {
            return;
        }
        let (attachments, targets) = (self.plan.format.attachments(), PassTargets::color(target.color, LoadOp::Load));
        self.recorder.render_pass("overlays", targets.depth(target.depth, LoadOp::Load), |gpu, pass| {
            pass.set_bind_group(0, &*display, &[]);
            if let Some(groups) = pages {
                groups.bind(pass, true);
                gpu.draw_fullscreen(pass, &page_cache_pipeline(attachments));
            }
            overlays.box_lists().for_each(|boxes| boxes.draw(gpu, pass, attachments));
            if has_depth_image {
                pass.set_bind_group(0, &*culling, &[]);
                overlays.depth_image.draw(gpu, pass, attachments);
            }
        });
    }

    /// Uploads the overlays that show the result of culling. Returns whether there is a depth image among them.
    fn fill_overlays(&mut self) -> bool {
        let (ViewResources { overlays, occlusion, layers, .. }, gpu) = (&mut *self.own, self.recorder.gpu);
        if self.plan.settings.cull_from.is_some() {
            let drawn = if occlusion.is_some() {
                layers.terrain.drawn_clusters()
            } else {
                Some(self.worker.finish().culler.lists.clusters().collect())
            };
            let boxes = drawn.map_or_else(Vec::new, |mut drawn| {
                drawn.sort_unstable();
                DebugBox::red(culled_boxes(self.snapshot, &drawn), &self.snapshot.camera, &self.plan.camera)
            });
            overlays.culled_clusters.upload(gpu, BoxStyle::Outlines, &boxes);
        }
        match (self.plan.settings.debug, occlusion) {
            (Some(DebugView::CpuBuffer), _) => overlays.depth_image.upload(gpu, &self.worker.finish().culler.buffer),
            (Some(DebugView::Pyramid(level)), Some(occlusion)) => {
                overlays.depth_image.copy_level(gpu, self.recorder.encoder, &occlusion.pyramid, level as usize);
            }
            _ => return false,
        }
        true
    }

    fn resolve(&mut self, Target { color, resolve, .. }: Target) {
        if resolve.is_some() {
            self.recorder.render_pass(
                "resolve",
                PassTargets { resolve, ..PassTargets::color(color, LoadOp::Load) },
                |_, _| (),
            );
        }
    }

    /// Asks which pages of the virtual texture the picture wants.
    fn feedback(&mut self) {
        let ViewResources { images: Some(images), shading, frame_groups: [_, frame_group], .. } = self.own else {
            return;
        };
        let (Some(table), Some(groups)) = (&mut shading.page_table, &self.lighting) else { return };
        table.record_feedback(&mut self.recorder, |pass| {
            pass.set_bind_group(0, &*frame_group, &[]);
            pass.set_bind_group(1, &images.gbuffer_group, &[]);
            groups.bind(pass, true);
        });
    }
}
