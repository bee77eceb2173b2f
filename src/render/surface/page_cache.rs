//! The fixed cache of baked pages, and the choice of which to bake in a frame.

use std::sync::Arc;

use glam::{IVec2, UVec2, Vec3};
use wgpu::{TextureFormat, TextureUsages};

use super::shapes::Shapes;
use crate::render::gpu::{Gpu, bytes_of};
use crate::surface::noise::Place;
use crate::surface::pages::{PAGE_BORDER, PAGE_TEXELS, Page, PageGrid};
use crate::surface::placement::Placement;
use crate::surface::slots::Slots;
use crate::terrain::stream::Terrain;
use crate::terrain::tile::Tile;

const SIDE: u32 = PAGE_TEXELS + 2 * PAGE_BORDER;
/// Pages along a side. With the materials and the indirection, that is under 256 MB.
const COLUMNS: u32 = 32;
pub(in crate::render) const PAGE_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;

/// A page to bake, as `page_vertex` takes it.
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(in crate::render) struct Bake {
    block: IVec2,
    /// Metres from the block to the page's corner, and metres per texel.
    corner: Vec3,
    /// Column, row, and the number of each.
    slot: Vec3,
}

/// By how many levels, in sum, the tiles that a page was baked from were too coarse.
type Shortfall = u32;

pub(super) struct PageCache {
    pub colors: wgpu::TextureView,
    pub reliefs: wgpu::TextureView,
    pub columns: u32,
    pub slots: Slots<Page, Shortfall>,
    /// The pages that have a slot and wait for the next draw to bake them, since this round.
    pending: Vec<(Page, Bake)>,
    pending_round: u64,
}

/// What pages are baked from.
pub(super) struct Ingredients<'a> {
    pub gpu: &'a Gpu,
    pub terrain: &'a mut Terrain,
    pub placement: &'a Placement,
    pub grid: &'a PageGrid,
    pub shapes: &'a mut Shapes,
}

impl PageCache {
    pub fn new(gpu: &Gpu) -> Self {
        let columns = COLUMNS.min(gpu.device.limits().max_texture_dimension_2d / SIDE);
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::RENDER_ATTACHMENT;
        let [colors, reliefs] = ["page colours", "page reliefs"]
            .map(|label| gpu.texture(label, UVec2::splat(columns * SIDE), PAGE_FORMAT, usage));
        Self { colors, reliefs, columns, slots: Slots::new(columns * columns), pending: Vec::new(), pending_round: 0 }
    }

    pub fn bytes(&self) -> u64 {
        bytes_of(&self.colors) + bytes_of(&self.reliefs)
    }

    pub fn clear(&mut self) {
        self.slots.retain(|_, _| false);
        self.pending.clear();
    }

    /// Has some pages baked again when they are next wanted. They are drawn as they are until then.
    pub fn outdate(&mut self, is_outdated: impl Fn(Page) -> bool) {
        self.slots
            .values_mut()
            .filter(|&(page, _)| is_outdated(page))
            .for_each(|(_, shortfall)| *shortfall = Shortfall::MAX);
    }

    /// Keeps the `wanted` pages, and gives slots to the first `budget` of those that are missing or can now be baked
    /// from finer tiles. Returns how many are still to come.
    pub fn schedule(&mut self, mut from: Ingredients, wanted: &[Page], budget: u32) -> u32 {
        let round = from.terrain.round;
        if std::mem::replace(&mut self.pending_round, round) != round {
            // Their frame was prepared and never drawn, and their shapes may be gone.
            let abandoned = std::mem::take(&mut self.pending);
            self.slots.retain(|page, _| abandoned.iter().all(|(other, _)| *other != page));
        }
        // Every pixel can fall back to the top page, so it comes first and whatever the budget.
        let top = from.grid.top_page();
        let pages = std::iter::once(top).chain(wanted.iter().copied().filter(|&page| page != top));
        let known: Vec<_> =
            pages.take(self.slots.capacity()).map(|page| (page, self.slots.touch(page, round).copied())).collect();

        let (mut left, mut missing) = (budget, 0);
        for (page, before) in known.into_iter().filter(|&(_, before)| before != Some(0)) {
            let window = from.grid.tiles_under(page);
            let Some(tiles) = window.want(from.terrain) else {
                missing += 1;
                continue;
            };
            let shortfall = tiles.iter().map(|tile| tile.key().level - window.level).sum();
            if before.is_none_or(|before| shortfall < before) {
                let is_baked = (left > 0 || page == top) && self.admit(&mut from, page, &tiles, shortfall);
                left = left.saturating_sub(is_baked.into());
                missing += u32::from(!is_baked);
            }
        }
        missing
    }

    fn admit(&mut self, from: &mut Ingredients, page: Page, tiles: &[Arc<Tile>], shortfall: Shortfall) -> bool {
        let round = from.terrain.round;
        tiles.iter().all(|tile| from.shapes.admit(from.gpu, from.placement, tile, round))
            && self.slots.insert(page, shortfall, round).is_some_and(|(slot, _)| {
                let Place { block, metres } = Place::new(page.corner());
                let slot = UVec2::new(slot % self.columns, slot / self.columns).extend(self.columns).as_vec3();
                self.pending.push((page, Bake { block, corner: metres.extend(page.texel_metres() as f32), slot }));
                true
            })
    }

    pub fn take_pending(&mut self) -> Vec<Bake> {
        self.pending.drain(..).map(|(_, bake)| bake).collect()
    }
}
