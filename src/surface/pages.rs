//! The pages of the virtual texture.
//!
//! A page is named by its mip and its place in the world, not by its place in an image. So it stays valid when a
//! sector's image changes size, and when a sector gives up its image for the world's.

use std::collections::HashMap;

use glam::{DVec2, UVec2};

use crate::geometry::rect::Rect;
use crate::terrain::constants::TILE_QUADS;
use crate::terrain::layout::Layout;
use crate::terrain::patch::TileWindow;

/// Metres per texel at mip 0: 5.12 texels/cm.
pub(crate) const FINEST_TEXEL: f32 = 1.0 / 512.0;
pub(crate) const PAGE_TEXELS: u32 = 128;
/// Texels round a page that repeat its neighbours, for the taps of anisotropic filtering.
pub(crate) const PAGE_BORDER: u32 = 4;
/// Texels along a page with its border.
pub(crate) const PAGE_SIDE: u32 = PAGE_TEXELS + 2 * PAGE_BORDER;
pub(crate) const MAX_TAPS: u32 = 4;
/// The mip at which one page covers a sector of 64 m.
pub(crate) const SECTOR_MIP: u32 = 8;
/// The world's image has at most this many mips below its single top page.
const MAX_WORLD_DEPTH: u32 = 10;
/// A page takes its shape from tiles whose vertices are about this many texels apart.
const TEXELS_PER_VERTEX: f64 = 2.0;

/// The finer of the two mips that a footprint `metres` wide samples.
pub(crate) fn mip_for(metres: f64) -> u32 {
    ((metres / f64::from(FINEST_TEXEL)) as u32).max(1).ilog2()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Page {
    pub mip: u32,
    pub at: UVec2,
}

impl Page {
    pub fn texel_metres(self) -> f64 {
        f64::from(FINEST_TEXEL) * f64::from(self.mip).exp2()
    }

    /// The page's north-west corner in metres, inside the border.
    pub fn corner(self) -> DVec2 {
        self.at.as_dvec2() * f64::from(PAGE_TEXELS) * self.texel_metres()
    }

    pub fn ancestor(self, mip: u32) -> Self {
        Self { mip, at: self.at >> (mip - self.mip) }
    }
}

/// The pages of one terrain.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct PageGrid {
    layout: Layout,
    /// The coordinates of the last page of mip 0.
    pub last_page: UVec2,
    /// One page of this mip covers the map.
    pub top_mip: u32,
    /// The finest mip of the world's image.
    pub world_mip: u32,
    /// A page of mip `m` takes its shape from tiles of level `m` + this.
    pub level_bias: i32,
}

impl PageGrid {
    pub fn new(layout: &Layout) -> Self {
        let page_metres = f64::from(FINEST_TEXEL) * f64::from(PAGE_TEXELS);
        let pages =
            (DVec2::from(layout.extent()) / page_metres).ceil().as_uvec2().clamp(UVec2::ONE, UVec2::splat(1 << 30));
        let top_mip = pages.max_element().next_power_of_two().ilog2().max(SECTOR_MIP);
        let spacing = layout.spacing[0].min(layout.spacing[1]);
        Self {
            layout: *layout,
            last_page: pages - 1,
            top_mip,
            world_mip: top_mip.saturating_sub(MAX_WORLD_DEPTH).max(SECTOR_MIP),
            level_bias: (f64::from(FINEST_TEXEL) * TEXELS_PER_VERTEX / spacing).log2().round() as i32,
        }
    }

    pub fn top_page(&self) -> Page {
        Page { mip: self.top_mip, at: UVec2::ZERO }
    }

    pub fn level_for(&self, mip: u32) -> u32 {
        mip.saturating_add_signed(self.level_bias).min(self.layout.levels() - 1)
    }

    /// The tiles that a page is baked from, its border included.
    pub fn tiles_under(&self, page: Page) -> TileWindow {
        let level = self.level_for(page.mip);
        let tile_metres = DVec2::from(self.layout.spacing) * f64::from(TILE_QUADS << level);
        let [first, last] = [-f64::from(PAGE_BORDER), f64::from(PAGE_TEXELS + PAGE_BORDER)].map(|texels| {
            let tile = (page.corner() + texels * page.texel_metres()) / tile_metres;
            tile.as_uvec2().min(UVec2::from(self.layout.tiles_at(level)) - 1)
        });
        TileWindow { level, first, count: last - first + 1 }
    }

    /// The samples that a page's shape depends on: those under it and its border, and their neighbours.
    pub fn samples_under(&self, page: Page) -> Rect {
        let [min, max] = [-f64::from(PAGE_BORDER), f64::from(PAGE_TEXELS + PAGE_BORDER)].map(|texels| {
            let sample = (page.corner() + texels * page.texel_metres()) / DVec2::from(self.layout.spacing);
            sample.as_uvec2().min(self.layout.last_sample())
        });
        Rect { min, max }.grow(3 << self.level_for(page.mip))
    }

    /// The pages that feedback named and all their ancestors: those that cover most of the picture first, so a page
    /// never comes before its parent.
    pub fn demand(&self, named: impl Iterator<Item = Page>) -> Vec<Page> {
        let mut pixels = HashMap::new();
        let exists = |page: &Page| page.mip <= self.top_mip && page.at.cmple(self.last_page >> page.mip).all();
        // Neighbouring pixels mostly name one page.
        let mut named = named.filter(exists).peekable();
        while let Some(page) = named.next() {
            *pixels.entry(page).or_insert(0) += 1 + std::iter::from_fn(|| named.next_if_eq(&page)).count();
        }
        let mut covered = HashMap::new();
        for (page, pixels) in pixels {
            (page.mip..=self.top_mip).for_each(|mip| *covered.entry(page.ancestor(mip)).or_insert(0) += pixels);
        }
        let mut pages: Vec<_> = covered.into_iter().collect();
        pages.sort_unstable_by_key(|&(page, pixels)| std::cmp::Reverse((pixels, page.mip, page.at.to_array())));
        pages.into_iter().map(|(page, _)| page).collect()
    }
}
