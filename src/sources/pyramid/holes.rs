//! Which quads of each tile are cut away.
//!
//! A leaf's quad is a hole if any of its corners is cut. A coarser quad is a hole only if all the quads under it are,
//! so no ground ever vanishes with distance.

use glam::{UVec2, uvec2};
use rayon::prelude::*;

use super::grid::{CUT, Grid};
use super::per_tile::{PerTile, tiles_of};
use crate::error::Result;
use crate::geometry::rect::Rect;
use crate::sources::hzt::HoleMask;
use crate::terrain::constants::{CLUSTER_QUADS, TILE_QUADS};
use crate::terrain::layout::{Layout, TileKey};

/// A tile with a hole in it or in any of its descendants.
enum Cut {
    All,
    Part(Box<HolePart>),
}

struct HolePart {
    mask: HoleMask,
    /// The bounds of the holes in the tile's leaves, in full-detail quads.
    bounds: Rect,
    /// Whether the tile draws ground where a child has a hole.
    overhangs: bool,
}

pub(crate) struct Holes {
    layout: Layout,
    tiles: PerTile<Option<Cut>>,
}

/// The full-detail quads of a tile.
fn quads_of(key: TileKey) -> Rect {
    Rect::cell(uvec2(key.x, key.z), TILE_QUADS << key.level)
}

impl Holes {
    pub fn new(layout: &Layout, grid: &Grid) -> Result<Self> {
        let mut holes = Self { layout: *layout, tiles: PerTile::new(layout, || None) };
        for level in 0..layout.levels() {
            let keys: Vec<_> = tiles_of(layout, level).points().map(|at| TileKey::new(level, at.x, at.y)).collect();
            let cut = |&key: &TileKey| if level == 0 { leaf(grid, key) } else { Ok(holes.parent(key)) };
            let cuts: Vec<_> = keys.par_iter().map(cut).collect::<Result<_>>()?;
            keys.into_iter().zip(cuts).for_each(|(key, cut)| holes.tiles[key] = cut);
        }
        Ok(holes)
    }

    fn parent(&self, key: TileKey) -> Option<Cut> {
        let children = || (0..4).map(|quadrant| key.child(quadrant)).filter(|&child| self.layout.contains(child));
        let bounds = children().filter_map(|child| self.bounds(child)).reduce(Rect::union)?;
        if children().all(|child| self.is_all_cut(child)) {
            return Some(Cut::All);
        }
        let last_quad = (self.layout.last_sample() - 1) >> (key.level - 1);
        let is_hole = |quad: UVec2| {
            let quad = quad.min(last_quad);
            let (tile, within) = (quad / TILE_QUADS, quad % TILE_QUADS);
            match &self.tiles[TileKey::new(key.level - 1, tile.x, tile.y)] {
                None => false,
                Some(Cut::All) => true,
                Some(Cut::Part(part)) => part.mask[within.y as usize] >> within.x & 1 == 1,
            }
        };
        let mut part = HolePart { mask: [0; _], bounds, overhangs: false };
        for quad in Rect::cell(uvec2(key.x, key.z), TILE_QUADS).points() {
            let holes_below = Rect::cell(quad, 2).points().filter(|&quad| is_hole(quad)).count();
            part.mask[(quad.y % TILE_QUADS) as usize] |= u128::from(holes_below == 4) << (quad.x % TILE_QUADS);
            part.overhangs |= holes_below % 4 != 0;
        }
        Some(Cut::Part(Box::new(part)))
    }

    fn bounds(&self, key: TileKey) -> Option<Rect> {
        self.tiles[key].as_ref().map(|cut| match cut {
            Cut::All => quads_of(key),
            Cut::Part(part) => part.bounds,
        })
    }

    pub fn is_all_cut(&self, key: TileKey) -> bool {
        matches!(self.tiles[key], Some(Cut::All))
    }

    /// The mask for a tile that needs [`crate::Tile::with_holes`]: one within four of its own quads of a hole.
    pub fn mask(&self, key: TileKey) -> Option<Box<HoleMask>> {
        match &self.tiles[key] {
            Some(Cut::All) => Some(Box::new([u128::MAX; _])),
            Some(Cut::Part(part)) => Some(Box::new(part.mask)),
            None => {
                let reach = quads_of(key).grow((CLUSTER_QUADS << key.level) + 1);
                let around = Rect::cell(uvec2(key.x, key.z), 1).grow(1).intersect(tiles_of(&self.layout, key.level));
                let mut bounds = around.points().filter_map(|at| self.bounds(TileKey::new(key.level, at.x, at.y)));
                bounds.any(|bounds| bounds.intersect(reach).area() > 0).then(|| Box::new([0; _]))
            }
        }
    }

    /// [`Layout::overhang`], for a tile that draws ground where a child has a hole.
    pub fn overhang(&self, key: TileKey) -> u32 {
        match &self.tiles[key] {
            Some(Cut::Part(part)) if part.overhangs => self.layout.overhang(key.level),
            _ => 0,
        }
    }
}

fn leaf(grid: &Grid, key: TileKey) -> Result<Option<Cut>> {
    let quads = quads_of(key);
    let samples = Rect { max: quads.max + 1, ..quads };
    if !grid.any_block(samples, |block| block.cuts > 0) {
        return Ok(None);
    }
    if !grid.any_block(samples, |block| !block.is_all_cut()) {
        return Ok(Some(Cut::All));
    }
    let window = grid.read(samples)?;
    let on_map = Rect { max: window.rect.max - 1, ..quads };
    let (mut mask, mut bounds, mut count) = ([0; _], None, 0);
    for quad in on_map.points().filter(|&quad| Rect::new(quad, UVec2::splat(2)).points().any(|at| window.at(at) == CUT))
    {
        mask[(quad.y - quads.min.y) as usize] |= 1 << (quad.x - quads.min.x);
        bounds = Some(Rect::cell(quad, 1).union(bounds.unwrap_or(Rect::cell(quad, 1))));
        count += 1;
    }
    let part = |bounds| Cut::Part(Box::new(HolePart { mask, bounds, overhangs: false }));
    Ok(if count == on_map.area() { Some(Cut::All) } else { bounds.map(part) })
}
