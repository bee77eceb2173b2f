//! What one view keeps for shading: the image of the ground, its feedback, and its indirection.

use glam::{IVec2, UVec2};
use wgpu::{TextureFormat, TextureUsages};

use super::feedback::Feedback;
use super::light::Light;
use super::page_cache::PageCache;
use super::table::Table;
use crate::render::gpu::{DEPTH_FORMAT, Gpu, size_of_view};
use crate::render::settings::FrameStats;
use crate::render::uniforms::shared;
use crate::surface::pages::{Page, PageGrid};
use crate::surface::sectors::Sectors;

/// See `shaders/style_ground.wgsl`.
pub(in crate::render) const GROUND_FORMAT: TextureFormat = TextureFormat::Rg32Uint;

shared! {
    /// See `shaders/pages.wgsl`.
    struct PageMap {
        first_sector: IVec2,
        last_page: IVec2,
        top_mip: u32,
        world_mip: u32,
        columns: f32,
        stride: u32,
        jitter: UVec2,
        _pad: UVec2,
    }
}

pub(in crate::render) struct SurfaceView {
    pub ground: wgpu::TextureView,
    /// For that image, where the target's has several samples.
    depth: Option<wgpu::TextureView>,
    pub(super) light: wgpu::Buffer,
    pub(super) page_map: wgpu::Buffer,
    pub(super) feedback: Feedback,
    pub(super) indirection: Table,
    pub(super) grid: PageGrid,
    /// What the latest feedback asked for, the most needed first.
    pub wanted: Vec<Page>,
    /// Any feedback has come.
    pub(super) has_feedback: bool,
    pub(super) sectors: Option<Sectors>,
    /// The sectors, and the cache's count of changes, that the indirection holds.
    listed: Option<(Sectors, u64)>,
    /// The frame that was last prepared has water in it.
    pub(super) has_water: bool,
}

impl SurfaceView {
    /// The view in `kept` if it suits, else a new one that still wants the same pages.
    pub(super) fn fit<'a>(
        kept: &'a mut Option<Self>,
        gpu: &Gpu,
        size: UVec2,
        grid: &PageGrid,
        is_scout: bool,
    ) -> &'a mut Self {
        let old = kept.take().filter(|old| old.grid == *grid);
        let wanted = match old {
            Some(old) if size_of_view(&old.ground) == size => return kept.insert(old),
            old => old.map(|old| old.wanted).unwrap_or_default(),
        };
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        kept.insert(Self {
            ground: gpu.texture("ground", size, GROUND_FORMAT, usage),
            depth: None,
            light: gpu.uniform::<Light>("light"),
            page_map: gpu.uniform::<PageMap>("page map"),
            feedback: Feedback::new(gpu, size, if is_scout { 3 } else { 1 }),
            indirection: Table::new(gpu, "indirection", Sectors::indirection_len(grid)),
            grid: *grid,
            wanted,
            has_feedback: false,
            sectors: None,
            listed: None,
            has_water: false,
        })
    }

    pub fn depth(&mut self, gpu: &Gpu) -> wgpu::TextureView {
        let size = size_of_view(&self.ground);
        self.depth
            .get_or_insert_with(|| gpu.texture("ground's depth", size, DEPTH_FORMAT, TextureUsages::RENDER_ATTACHMENT))
            .clone()
    }

    /// Takes in the latest feedback, if any has come.
    pub fn collect(&mut self, stats: &mut FrameStats) {
        if let Some(answer) = self.feedback.take(&self.grid) {
            (self.wanted, stats.texels_per_cm) = answer;
            (stats.pages_in_view, self.has_feedback) = (self.wanted.len() as u32, true);
        }
    }

    /// Brings the indirection up to date. Another view may have changed the cache since this one was prepared.
    pub(super) fn list_pages(&mut self, gpu: &Gpu, cache: &PageCache) {
        let Some(sectors) = &self.sectors else { return };
        if self.listed.as_ref().is_none_or(|(listed, changes)| listed != sectors || *changes != cache.slots.changes) {
            let pages =
                cache.slots.iter().flat_map(|(slot, page, _)| sectors.entries_of(page).map(move |at| (at, slot + 1)));
            self.indirection.fill(gpu, sectors.table().chain(pages));
            self.listed = Some((sectors.clone(), cache.slots.changes));
        }
        let page_map = PageMap {
            first_sector: sectors.first,
            last_page: self.grid.last_page.as_ivec2(),
            top_mip: self.grid.top_mip,
            world_mip: self.grid.world_mip,
            columns: cache.columns as f32,
            stride: self.feedback.stride,
            jitter: self.feedback.jitter(),
            _pad: UVec2::ZERO,
        };
        gpu.write(&self.page_map, &[page_map]);
    }
}
