//! The virtual images of one view, and where each page's entry is in the indirection.
//!
//! The indirection is one list: an entry for each near sector, the world's image, then the sectors' images. An image
//! lists its mips from the coarsest, each row by row. A page's entry is its slot plus one, or 0; the shader goes to the
//! next coarser mip until it finds one, so a page that comes or goes changes one entry.

use glam::{DVec2, IVec2, UVec2};

use super::pages::{FINEST_TEXEL, PAGE_TEXELS, Page, PageGrid, SECTOR_MIP, mip_for};

/// Sectors along a side of the square in which each may have an image of its own.
pub(crate) const NEAR_SECTORS: u32 = 32;
const SECTOR_METRES: f64 = FINEST_TEXEL as f64 * (PAGE_TEXELS << SECTOR_MIP) as f64;
/// Entries for the sectors' images: the four round the eye at full size, and as many again for the rest.
const ARENA: u32 = 1 << 19;
const TABLE: u32 = NEAR_SECTORS * NEAR_SECTORS;

/// Entries in the mips of an image that are less than `depth` below its top page.
fn entries_above(depth: u32) -> u32 {
    ((1 << (2 * depth)) - 1) / 3
}

/// The entry of a page in an image whose top page is of `top_mip`.
fn entry_in_image(page: Page, top_mip: u32) -> u32 {
    let depth = top_mip - page.mip;
    let at = page.at & ((1 << depth) - 1);
    entries_above(depth) + (at.y << depth) + at.x
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct VirtualImage {
    start: u32,
    finest_mip: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Sectors {
    grid: PageGrid,
    pub first: IVec2,
    images: Vec<Option<VirtualImage>>,
}

impl Sectors {
    pub fn indirection_len(grid: &PageGrid) -> u32 {
        Self::arena_start(grid) + ARENA
    }

    fn arena_start(grid: &PageGrid) -> u32 {
        TABLE + entries_above(grid.top_mip - grid.world_mip + 1)
    }

    /// Sizes each image for its distance from `eye`, at which `texel_at` gives the finest texel that a pixel can want.
    /// A long lens or an orthographic one looks closely at far ground, so the sectors of `wanted` pages come first,
    /// unless the pages are too fine for where they are: those were requested from an earlier camera position.
    pub fn new(grid: &PageGrid, eye: DVec2, texel_at: impl Fn(f64) -> f64, wanted: &[Page]) -> Self {
        let sector_of = |page: &Page| page.ancestor(SECTOR_MIP).at.as_ivec2();
        let mip_at = |sector: IVec2| {
            let gap = (((sector.as_dvec2() + 0.5) * SECTOR_METRES - eye).abs() - SECTOR_METRES / 2.0).max(DVec2::ZERO);
            mip_for(texel_at(gap.length()))
        };
        let limit = grid.world_mip.min(SECTOR_MIP + 1);
        let wanted = wanted.iter().filter(|page| page.mip < limit && page.mip >= mip_at(sector_of(page)));
        let (last, half) = ((grid.last_page >> SECTOR_MIP).as_ivec2(), NEAR_SECTORS as i32 / 2);
        let own = (eye / SECTOR_METRES).floor().as_ivec2().clamp(IVec2::ZERO, last);
        let finest = wanted.clone().min_by_key(|page| page.mip).map(sector_of);
        let centre = finest.filter(|finest| (finest - own).abs().max_element() > half / 2).unwrap_or(own);
        let mut sectors = Self { grid: *grid, first: centre - half, images: vec![None; TABLE as usize] };

        // Sectors are allocated in sorted order: those in view first, and then by their finest mip.
        let mut sizes: Vec<_> = (0..TABLE)
            .map(|index| {
                let sector = sectors.first + UVec2::new(index % NEAR_SECTORS, index / NEAR_SECTORS).as_ivec2();
                let is_on_map = sector.cmpge(IVec2::ZERO).all() && sector.cmple(last).all();
                (true, if is_on_map { mip_at(sector) } else { u32::MAX }, index as usize)
            })
            .collect();
        wanted.filter_map(|page| sectors.index_of(sector_of(page))).for_each(|index| sizes[index].0 = false);
        sizes.retain(|&(_, mip, _)| mip < limit);
        sizes.sort_unstable();
        let (mut start, end) = (Self::arena_start(grid), Self::indirection_len(grid));
        for (_, mip, index) in sizes {
            let length = |mip: u32| entries_above(SECTOR_MIP - mip + 1);
            let Some(finest_mip) = (mip..=SECTOR_MIP).find(|&mip| start + length(mip) <= end) else { break };
            sectors.images[index] = Some(VirtualImage { start, finest_mip });
            start += length(finest_mip);
        }
        sectors
    }

    fn index_of(&self, sector: IVec2) -> Option<usize> {
        let near = (sector - self.first).as_uvec2();
        (near.max_element() < NEAR_SECTORS).then(|| (near.y * NEAR_SECTORS + near.x) as usize)
    }

    /// The entries of a page: none if no image has its mip there, and two if both a sector's and the world's have.
    pub fn entries_of(&self, page: Page) -> impl Iterator<Item = u32> {
        let in_world = (page.mip >= self.grid.world_mip).then(|| TABLE + entry_in_image(page, self.grid.top_mip));
        let sector = (page.mip <= SECTOR_MIP).then(|| page.ancestor(SECTOR_MIP).at.as_ivec2());
        let image =
            sector.and_then(|sector| self.images[self.index_of(sector)?]).filter(|it| it.finest_mip <= page.mip);
        in_world.into_iter().chain(image.map(|image| image.start + entry_in_image(page, SECTOR_MIP)))
    }

    /// The entries of the sectors that have an image, and their values.
    pub fn table(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip(&self.images).filter_map(|(index, image)| image.map(|it| (index, it.start << 4 | it.finest_mip)))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::terrain::layout::Layout;

    fn grid(spacing: f64) -> PageGrid {
        PageGrid::new(&Layout::new(32_769, 32_769, [spacing; 2], 0.01, [0, 0]))
    }

    fn page_at(metres: DVec2, mip: u32) -> Page {
        Page { mip: 0, at: (metres * 4.0).as_uvec2() }.ancestor(mip)
    }

    #[test]
    fn an_image_follows_its_distance_anywhere_in_any_world() {
        for (spacing, eye) in [(0.5, DVec2::splat(8192.0)), (0.5, DVec2::splat(16_383.0)), (90.0, DVec2::splat(2e6))] {
            let sectors = Sectors::new(&grid(spacing), eye, |metres| metres / 935.0, &[]);
            let finest =
                |west: f64| (0..).find(|&mip| sectors.entries_of(page_at(eye - DVec2::X * west, mip)).count() > 0);
            let [near, middle, far] = [0.0, 150.0, 5000.0].map(finest);
            assert_eq!([near, middle, far], [Some(0), Some(6), Some(grid(spacing).world_mip)]);
        }
    }

    #[test]
    fn no_two_pages_share_an_entry_even_when_the_arena_is_full() {
        let (grid, eye) = (grid(0.5), DVec2::splat(3000.0));
        let far = page_at(DVec2::splat(9000.0), 0);
        let sectors = Sectors::new(&grid, eye, |_| 0.0, &[far]);
        assert_eq!(sectors.entries_of(far).count(), 1);
        let points = (0..200 * 200).map(|at| DVec2::new(f64::from(at % 200), f64::from(at / 200)) * 11.3 + 7900.0);
        let pages: HashSet<_> = points.flat_map(|at| (0..=grid.top_mip).map(move |mip| page_at(at, mip))).collect();
        let entries: Vec<_> = pages.iter().flat_map(|&page| sectors.entries_of(page)).collect();
        assert_eq!(entries.iter().collect::<HashSet<_>>().len(), entries.len());
        assert!(entries.iter().all(|entry| (TABLE..Sectors::indirection_len(&grid)).contains(entry)));
    }
}
