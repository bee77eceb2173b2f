//! One view's part of the virtual texture: the pages that it wants, and the indirection to those in the cache.

use glam::{DVec2, IVec2, UVec2};

use super::feedback::Feedback;
use super::page_cache::PageCache;
use crate::render::gpu::binding::{Bindable, Binding};
use crate::render::gpu::device::{Gpu, bytes_of};
use crate::render::gpu::list::SparseList;
use crate::render::gpu::memory::GpuBuffer;
use crate::render::gpu::recorder::Recorder;
use crate::render::gpu::shared_struct::shared;
use crate::render::stats::FrameStats;
use crate::surface::pages::{Page, PageGrid};
use crate::surface::sectors::Sectors;
use crate::terrain::grid_camera::ViewStamp;

shared! {
    /// See `shaders/shading/virtual_texture/lookup.wgsl`.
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

pub struct PageTable {
    uniform: GpuBuffer,
    feedback: Feedback,
    indirection: SparseList,
    grid: PageGrid,
    /// What the latest feedback asked for, the most needed first.
    pub wanted: Vec<Page>,
    /// Of the frame that was last prepared.
    stamp: ViewStamp,
    sectors: Option<Sectors>,
    /// The sectors, and the cache's count of changes, that the indirection holds.
    uploaded_for: Option<(Sectors, u64)>,
}

impl PageTable {
    /// The table in `kept` if it suits a frame, else a new one that still wants the same pages.
    pub fn fit<'a>(
        kept: &'a mut Option<Self>,
        gpu: &Gpu,
        grid: &PageGrid,
        stamp: ViewStamp,
        thoroughness: u32,
    ) -> &'a mut Self {
        let size = stamp.camera.projection.viewport.size;
        let wanted = match kept.take().filter(|old| old.grid == *grid) {
            Some(old) if old.stamp.camera.projection.viewport.size == size => {
                return kept.insert(Self { stamp, ..old });
            }
            old => old.map(|old| old.wanted).unwrap_or_default(),
        };
        kept.insert(Self {
            uniform: gpu.uniform::<PageMap>("page map"),
            feedback: Feedback::new(gpu, size, thoroughness),
            indirection: SparseList::new(gpu, "indirection", Sectors::indirection_len(grid)),
            grid: *grid,
            wanted,
            stamp,
            sectors: None,
            uploaded_for: None,
        })
    }

    pub fn bytes(&self) -> u64 {
        bytes_of(&self.indirection.texture.view)
    }

    /// Lays the sectors out round an eye, and returns those of the wanted pages that have an entry in them.
    pub fn place_sectors(&mut self, eye: DVec2, texel_at: impl Fn(f64) -> f64) -> impl Iterator<Item = Page> {
        let sectors = &*self.sectors.insert(Sectors::new(&self.grid, eye, texel_at, &self.wanted));
        self.wanted.iter().copied().filter(|&page| sectors.entries_of(page).count() > 0)
    }

    /// Whether the wanted pages are those of much the same picture as this frame's.
    pub fn has_current_feedback(&self) -> bool {
        self.feedback.answered_for.is_some_and(|then| then.holds_for(&self.stamp))
    }

    /// Takes in the latest feedback, if any has come.
    pub fn collect(&mut self, stats: &mut FrameStats) {
        if let Some(answer) = self.feedback.take(&self.grid) {
            (self.wanted, stats.texels_per_cm) = answer;
            stats.pages_in_view = self.wanted.len() as u32;
        }
    }

    /// What `lookup.wgsl` reads, brought up to date: another view may have changed the cache since this one's
    /// `prepare`.
    pub fn bindings(&mut self, gpu: &Gpu, cache: &PageCache) -> [Binding; 4] {
        self.upload(gpu, cache);
        [
            self.uniform.binding(),
            self.indirection.texture.view.binding(),
            cache.colors.binding(),
            cache.reliefs.binding(),
        ]
    }

    /// Asks which pages the G-buffer wants. `bind` sets all four groups.
    pub fn record_feedback(&mut self, recorder: &mut Recorder, bind: impl FnOnce(&mut wgpu::RenderPass)) {
        self.feedback.record(recorder, self.stamp, bind);
    }

    fn upload(&mut self, gpu: &Gpu, cache: &PageCache) {
        let Some(sectors) = &self.sectors else { return };
        if self
            .uploaded_for
            .as_ref()
            .is_none_or(|(uploaded_for, changes)| uploaded_for != sectors || *changes != cache.slots.changes)
        {
            let pages =
                cache.slots.iter().flat_map(|(slot, page, _)| sectors.entries_of(page).map(move |at| (at, slot + 1)));
            self.indirection.fill(gpu, sectors.table().chain(pages));
            self.uploaded_for = Some((sectors.clone(), cache.slots.changes));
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
        gpu.write(&self.uniform, &[page_map]);
    }
}
