//! What one camera keeps from frame to frame. Tile data is elsewhere, so a terrain can have any number of views.

use std::sync::{Arc, Weak};

use glam::DMat4;

use super::debug::Overlays;
use super::gpu::bind_group::CachedBindGroup;
use super::gpu::binding::Bindable;
use super::gpu::device::Gpu;
use super::gpu::timing::Timing;
use super::ground_overlays::GroundOverlays;
use super::history::LastFrame;
use super::landscapes::LandscapeResources;
use super::layers::shadow_map::ShadowMap;
use super::occlusion::depth_pyramid::DepthPyramid;
use super::occlusion::two_phase::Occlusion;
use super::opaque_layers::OpaqueLayers;
use super::plan::Plan;
use super::post::{Post, PostInput};
use super::quality::Antialias;
use super::settings::{GroundSource, Select};
use super::shading::images::FrameImages;
use super::shading::view::ViewShading;
use super::stats::FrameStats;
use super::uniforms::{FRAME_GROUP, FrameUniform};
use crate::cull::culler::Culler;
use crate::cull::plants::{PlantCull, PlantCuller, PlantStats};
use crate::cull::worker::Worker;
use crate::models::table::ViewModels;
use crate::render::gpu::memory::GpuBuffer;
use crate::terrain::selection::Selection;
use crate::terrain::stream::Terrain;

/// The state of one camera: its selection, its lists and its depth pyramid.
///
/// It starts empty and fits itself to the renderer, landscape and size that it is used with.
#[derive(Default)]
pub struct View {
    pub(super) selection: Selection,
    /// Places the frame's own camera while culling is frozen for another.
    pub(super) observer: Selection,
    pub(super) worker: Worker,
    pub(super) plants: PlantCuller,
    pub(super) models: ViewModels,
    /// Fills a depth buffer for the host's boxes where the frame's own cull leaves none, once a frame.
    pub(super) host_culler: Option<Culler>,
    pub(super) has_culled_for_host: bool,
    pub(super) resources: Option<ViewResources>,
    pub(super) timing: Timing,
    /// The frame that was last prepared.
    pub(super) plan: Option<Plan>,
    /// `None` before the first frame, and once it has been told to forget.
    pub(super) last_frame: Option<LastFrame>,
    pub(super) stats: FrameStats,
    /// It is never seen, and only looks for the pages that another view will want.
    pub(super) is_prefetch: bool,
    /// Its state for each other landscape that it has been used with.
    others: Vec<View>,
}

/// A view's objects on the GPU.
pub(super) struct ViewResources {
    /// The [`LandscapeResources::token`] of what they are bound to.
    pub landscape: Weak<()>,
    /// A [`FrameUniform`] and its group, for each camera role.
    pub frame_uniforms: [GpuBuffer; 2],
    pub frame_groups: [wgpu::BindGroup; 2],
    pub layers: OpaqueLayers,
    pub shadow_map: ShadowMap,
    /// `None` in a frame that the GPU does not cull.
    pub occlusion: Option<Occlusion>,
    pub shading: ViewShading,
    /// They exist from the first frame that is lit.
    pub images: Option<FrameImages>,
    pub post: Post,
    pub ground_overlays: GroundOverlays,
    pub overlays: Overlays,
    /// The pyramid of the finished frame, which the host's draws are culled against.
    pub host_pyramid: Option<DepthPyramid>,
    /// The host's group of the light, for each of the two textures that the exposure takes turns in.
    pub host_light: [CachedBindGroup; 2],
}

impl ViewResources {
    pub fn new(gpu: &Gpu, landscape: &LandscapeResources, has_compute: bool) -> Self {
        let frame_uniforms = [(); 2].map(|()| gpu.uniform::<FrameUniform>("frame"));
        let bind = |uniform: &GpuBuffer| CachedBindGroup::default().get(gpu, FRAME_GROUP, &[uniform.binding()]).clone();
        Self {
            landscape: Arc::downgrade(&landscape.token),
            frame_groups: frame_uniforms.each_ref().map(bind),
            frame_uniforms,
            layers: OpaqueLayers::new(gpu, &landscape.heights, has_compute),
            shadow_map: ShadowMap::new(gpu),
            occlusion: None,
            shading: ViewShading::new(gpu),
            images: None,
            post: Post::new(gpu),
            ground_overlays: GroundOverlays::default(),
            overlays: Overlays::new(gpu),
            host_pyramid: None,
            host_light: Default::default(),
        }
    }

    /// The post stage, what it reads of a frame, and the frame's HDR image if it has one.
    pub fn post_stage<'a>(
        &'a mut self,
        plan: &'a Plan,
        depth: &'a wgpu::TextureView,
    ) -> (&'a mut Post, PostInput<'a>, Option<&'a wgpu::TextureView>) {
        let (images, [_, frame_group]) = (self.images.as_ref().filter(|_| plan.has_hdr()), &self.frame_groups);
        let input = PostInput { plan, frame_group, depth, gbuffer: images.map(|images| &*images.gbuffer) };
        (&mut self.post, input, images.and_then(|images| images.hdr.as_deref()))
    }
}

opaque_debug!(View);

impl View {
    pub(super) fn for_prefetch() -> Self {
        Self { is_prefetch: true, ..Self::default() }
    }

    /// Takes up its state for a landscape, and sets aside that for the last one if it was another.
    pub(super) fn switch_to(&mut self, landscape: &LandscapeResources) {
        let token = |view: &Self| view.resources.as_ref().map(|resources| resources.landscape.clone());
        let is_for_it = |view: &Self| token(view).is_none_or(|token| token.as_ptr() == Arc::as_ptr(&landscape.token));
        let mut others = std::mem::take(&mut self.others);
        if !is_for_it(self) {
            let known = others.iter().position(is_for_it).map(|index| others.swap_remove(index));
            let next = known.unwrap_or_else(|| Self { is_prefetch: self.is_prefetch, ..Self::default() });
            others.push(std::mem::replace(self, next));
        }
        others.retain(|other| token(other).is_some_and(|token| token.strong_count() > 0));
        self.others = others;
    }

    /// What the last frame drew and cost. Call it after that frame's encoder is submitted; it never blocks.
    pub fn stats(&mut self) -> &FrameStats {
        self.collect_reports();
        &self.stats
    }

    /// Takes in the times, counts and feedback that have come back from the GPU.
    pub(super) fn collect_reports(&mut self) {
        self.timing.collect(&mut self.stats.passes);
        if let Some(ViewResources { layers, shading, .. }) = &mut self.resources {
            layers.all().into_iter().for_each(|layer| layer.collect_counts(&mut self.stats));
            shading.page_table.iter_mut().for_each(|table| table.collect(&mut self.stats));
        }
        if self.plan.is_some_and(|plan| plan.ground_source.is_none_or(|source| source == GroundSource::Direct)) {
            (self.stats.texels_per_cm, self.stats.pages_in_view) = (0.0, 0);
        }
    }

    /// The matrix of the frame that was last prepared, from the host's metres to clip space, as four columns. What the
    /// host draws with it shares the terrain's depth: Z is reversed, so the nearer is the greater.
    ///
    /// It includes the jitter under [`Antialias::Jitter`] only, since [`Antialias::Temporal`] takes that out again.
    /// It is as exact as `f32` is at the camera's distance from the [origin](Terrain::set_origin).
    pub fn clip_from_world(&self) -> Option<[[f32; 4]; 4]> {
        let Plan { camera, position, settings, .. } = self.plan?;
        let is_temporal = settings.antialias == Antialias::Temporal;
        let projection = if is_temporal { camera.projection.without_jitter() } else { camera.projection };
        Some(
            (projection.clip_from_relative.as_dmat4() * DMat4::from_translation(-position))
                .as_mat4()
                .to_cols_array_2d(),
        )
    }

    /// How far the frame that was last prepared is moved right and down, in pixels as drawn: from −½ to ½.
    pub fn jitter(&self) -> [f32; 2] {
        self.plan.map(|plan| plan.step.jitter().into()).unwrap_or_default()
    }

    /// Whether the frame that was last prepared takes nothing from earlier ones. See [`View::cut`].
    pub fn is_cut(&self) -> bool {
        self.plan.is_none_or(|plan| plan.step.age == 0)
    }

    /// Makes the next frame a cut: it has no jitter and no motion, and takes neither colour nor exposure from earlier
    /// ones. A view does that by itself after a resize, and when the camera jumps far or turns by about 30°.
    pub fn cut(&mut self) {
        self.last_frame = None;
    }

    /// How many plants the last frame had in range and in its frustum, counted on the CPU whatever the cull mode.
    #[doc(hidden)]
    pub fn plant_census(&mut self) -> PlantStats {
        self.plants.cull(&self.selection, PlantCull::Frustum)
    }

    /// The tiles of the frame that was last prepared, for `terrain` as it was then.
    ///
    /// Under [`Select::Gpu`] the CPU has not selected them, so this does.
    pub fn selection(&mut self, terrain: &Terrain) -> &Selection {
        if let Some(plan) = self.plan.filter(|plan| plan.settings.select == Select::Gpu) {
            self.selection.choose(terrain, &plan.query);
        }
        &self.selection
    }
}
