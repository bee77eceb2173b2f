//! What one camera keeps from frame to frame. Tile data is elsewhere, so a terrain can have any number of views.

use glam::{DMat4, DVec3};
use wgpu::TextureUsages;

use super::atlas::Atlas;
use super::caves::CaveView;
use super::cluster_list;
use super::debug::{CulledBoxes, DepthImage};
use super::depth_pyramid::DepthPyramid;
use super::gpu::{Bound, Gpu};
use super::gpu_cull::GpuCull;
use super::gpu_select::GpuSelect;
use super::pipelines::Pipelines;
use super::plants::PlantView;
use super::plants::shadow::Shadow;
use super::rim::RimBatch;
use super::settings::{Cull, FrameStats, Select, Settings};
use super::shaders::Shade;
use super::surface::view::SurfaceView;
use super::tile_table::TileTable;
use super::timing::Timing;
use super::uniforms::Frame;
use crate::cull::culler::Culler;
use crate::cull::plants::{PlantCull, PlantCuller, PlantStats};
use crate::cull::worker::Worker;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::selection::{Query, Selection};
use crate::terrain::stream::Terrain;

/// The state of one camera: its selection, its lists and its depth pyramid.
///
/// It starts empty and fits itself to the renderer, terrain and size that it is used with.
#[derive(Default)]
pub struct View {
    pub(super) selection: Selection,
    /// Places the frame's own camera while culling is frozen for another.
    pub(super) observer: Selection,
    pub(super) worker: Worker,
    pub(super) plants: PlantCuller,
    /// Fills a depth buffer for the host's boxes where the frame's own cull leaves none, once a frame.
    pub(super) host_culler: Option<Culler>,
    pub(super) has_culled_for_host: bool,
    pub(super) resources: Option<Resources>,
    /// The frame that was last prepared.
    pub(super) plan: Option<Plan>,
    pub(super) stats: FrameStats,
    /// It is never seen, and only looks for the pages that another view will want.
    pub(super) is_scout: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Plan {
    /// With the cull mode resolved, and without a debug view that the mode cannot show.
    pub settings: Settings,
    pub query: Query,
    /// The camera that the picture is seen through, and its eye in the host's metres.
    pub sight: GridCamera,
    pub position: DVec3,
    /// `None` if the ground is not lit, or cannot be yet.
    pub shade: Option<Shade>,
    pub is_drawn: bool,
}

/// A frame uniform, bound with each of the two cluster lists.
pub(super) struct Bindings {
    pub uniform: wgpu::Buffer,
    pub with_list: [wgpu::BindGroup; 2],
}

pub(super) struct Resources {
    pub gpu: Gpu,
    /// Of the atlas that all this is bound to.
    pub heights: wgpu::TextureView,
    pub tile_table: TileTable,
    /// The CPU path uses the first. Without compute shaders they are the same texture.
    pub lists: [wgpu::TextureView; 2],
    /// For the camera that culls, and for the one that watches it while culling is frozen.
    pub culling: Bindings,
    pub watching: Bindings,
    pub rim: RimBatch,
    pub caves: CaveView,
    pub gpu_cull: Option<GpuCull>,
    pub gpu_select: Option<GpuSelect>,
    pub surface: Option<SurfaceView>,
    /// `None` while the view draws no plants.
    pub plants: Option<PlantView>,
    pub plant_shadow: Shadow,
    pub hidden_cells: CulledBoxes,
    pub depth_image: DepthImage,
    pub culled_boxes: CulledBoxes,
    pub host_pyramid: Option<DepthPyramid>,
    pub timing: Timing,
}

impl Resources {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines, atlas: &Atlas, has_compute: bool) -> Self {
        let written_by = if has_compute { TextureUsages::STORAGE_BINDING } else { TextureUsages::empty() };
        let tile_table = TileTable::new(gpu, atlas.slots, written_by);
        let first = cluster_list::create(gpu, atlas.slots, wgpu::TextureFormat::R32Uint, written_by);
        let lists = [
            first.clone(),
            if has_compute {
                cluster_list::create(gpu, atlas.slots, wgpu::TextureFormat::R32Uint, written_by)
            } else {
                first
            },
        ];
        let [culling, watching] = [(); 2].map(|()| {
            let uniform = gpu.uniform::<Frame>("frame");
            let with_list = lists.each_ref().map(|list| {
                let [heights, table, list] = [&atlas.heights, &tile_table.texture, list].map(Bound::Texture);
                gpu.bind(&pipelines.layouts.frame, &[(0, Bound::Buffer(&uniform)), (1, heights), (2, table), (3, list)])
            });
            Bindings { uniform, with_list }
        });
        Self {
            gpu: gpu.clone(),
            heights: atlas.heights.clone(),
            tile_table,
            lists,
            culling,
            watching,
            rim: RimBatch::default(),
            caves: CaveView::new(gpu),
            gpu_cull: None,
            gpu_select: None,
            surface: None,
            plants: None,
            plant_shadow: Shadow::new(gpu),
            hidden_cells: CulledBoxes::default(),
            depth_image: DepthImage::default(),
            culled_boxes: CulledBoxes::default(),
            host_pyramid: None,
            timing: Timing::default(),
        }
    }
}

opaque_debug!(View);

impl View {
    pub(super) fn scout() -> Self {
        Self { is_scout: true, ..Self::default() }
    }

    /// Forgets which pages it wanted.
    pub(super) fn forget_pages(&mut self) {
        self.stats();
        self.resources.iter_mut().flat_map(|resources| &mut resources.surface).for_each(|own| own.wanted.clear());
    }

    /// What the last frame drew and cost. Call it after that frame's encoder is submitted; it never blocks.
    pub fn stats(&mut self) -> &FrameStats {
        if let Some(resources) = &mut self.resources {
            resources.timing.collect(&resources.gpu, &mut self.stats.passes);
            if let Some(surface) = &mut resources.surface {
                surface.collect(&mut self.stats);
            }
            if self.plan.is_some_and(|plan| plan.shade.is_none_or(|shade| shade == Shade::Direct)) {
                (self.stats.texels_per_cm, self.stats.pages_in_view) = (0.0, 0);
            }
            resources.plants.iter_mut().for_each(|plants| plants.collect(&mut self.stats.plants));
            if let Some(gpu_cull) = resources.gpu_cull.as_mut().filter(|_| self.stats.cull == Cull::Gpu) {
                self.stats.chunks = resources.caves.counts();
                let [early, late] = gpu_cull.counts();
                (self.stats.clusters_drawn, self.stats.clusters_drawn_late) = (early + late, late);
            }
        }
        &self.stats
    }

    /// The matrix of the frame that was last prepared, from the host's metres to clip space, as four columns. What the
    /// host draws with it shares the terrain's depth: Z is reversed, so the nearer is the greater.
    ///
    /// It is as exact as `f32` is at the camera's distance from the [origin](Terrain::set_origin).
    pub fn clip_from_world(&self) -> Option<[[f32; 4]; 4]> {
        let Plan { sight, position, .. } = self.plan?;
        Some(
            (sight.projection.clip_from_relative.as_dmat4() * DMat4::from_translation(-position))
                .as_mat4()
                .to_cols_array_2d(),
        )
    }

    /// How many plants the last frame had in range and in its frustum, counted on the CPU whatever the cull mode.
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
