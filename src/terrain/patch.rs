//! A rectangle of tiles of one level, as one grid of metres.

use std::ops::Range;
use std::sync::Arc;

use glam::{UVec2, Vec2};

use super::constants::TILE_QUADS;
use super::layout::{Layout, TileKey};
use super::stream::Terrain;
use super::tile::Tile;
use crate::geometry::bilinear::bilinear;

/// A rectangle of tiles at one level of the quadtree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TileWindow {
    pub level: u32,
    pub first: UVec2,
    pub count: UVec2,
}

impl TileWindow {
    pub fn of_roots(layout: &Layout) -> Self {
        let level = layout.levels() - 1;
        Self { level, first: UVec2::ZERO, count: layout.tiles_at(level).into() }
    }

    pub fn keys(self) -> impl Iterator<Item = TileKey> {
        let range = |first: u32, count: u32| -> Range<u32> { first..first + count };
        range(self.first.y, self.count.y)
            .flat_map(move |z| range(self.first.x, self.count.x).map(move |x| TileKey::new(self.level, x, z)))
    }

    pub fn first_sample(self) -> UVec2 {
        self.first * (TILE_QUADS << self.level)
    }

    /// Vertices along each side, up to the first that is on the map's edge.
    pub fn size(self, layout: &Layout) -> UVec2 {
        let on_map = (layout.last_sample() - self.first_sample()).map(|samples| samples.div_ceil(1 << self.level));
        on_map.min(self.count * TILE_QUADS) + 1
    }

    /// Requests the window's tiles. An ancestor replaces one that cannot be loaded. `None` while any is loading.
    pub fn want(self, terrain: &mut Terrain) -> Option<Vec<Arc<Tile>>> {
        let found: Vec<_> = self.keys().map(|key| terrain.want_tile(key)).collect();
        found.into_iter().map(|found| found.filter(|found| !found.is_pending).map(|found| found.tile)).collect()
    }
}

#[derive(Debug)]
pub(crate) struct Patch {
    pub window: TileWindow,
    pub size: UVec2,
    /// Metres between vertices.
    pub spacing: Vec2,
    /// Heights in metres above the layout's lowest, north row first.
    pub metres: Vec<f32>,
}

impl Patch {
    /// Joins the `tiles` that [`TileWindow::want`] returned into one grid.
    pub fn new(layout: &Layout, window: TileWindow, tiles: &[Arc<Tile>]) -> Self {
        let size = window.size(layout);
        let (lowest, step) = (layout.height_range[0], layout.height_step as f32);
        let (mut metres, mut steps) = (vec![0.0; size.element_product() as usize], vec![0; Tile::SIDE.pow(2)]);
        for (key, tile) in window.keys().zip(tiles) {
            tile.unpack_as(key, &mut steps);
            let corner = (UVec2::new(key.x, key.z) - window.first) * TILE_QUADS;
            let used = (size - corner).min(UVec2::splat(TILE_QUADS + 1));
            for (row, from) in (corner.y..).zip(steps.chunks(Tile::SIDE).skip(1).take(used.y as usize)) {
                let to = &mut metres[(row * size.x + corner.x) as usize..][..used.x as usize];
                to.iter_mut().zip(&from[1..]).for_each(|(to, steps)| *to = (steps - lowest) as f32 * step);
            }
        }
        let spacing = glam::DVec2::from(layout.spacing).as_vec2() * (1 << window.level) as f32;
        Self { window, size, spacing, metres }
    }

    pub fn row(&self, row: u32) -> &[f32] {
        &self.metres[(row * self.size.x) as usize..][..self.size.x as usize]
    }
}

impl Tile {
    /// The heights of `key`, with its apron: this tile's own, or interpolated if it is an ancestor.
    pub(crate) fn unpack_as(&self, key: TileKey, steps: &mut [i32]) {
        let up = self.key().level - key.level;
        if up == 0 {
            return self.unpack(steps);
        }
        let (side, base) = (Self::SIDE, self.clusters.range[0]);
        let corner = ((key.first_sample() - self.key().first_sample()) >> key.level).as_vec2();
        for (index, steps) in steps.iter_mut().enumerate() {
            let vertex = Vec2::new((index % side) as f32, (index / side) as f32) - 1.0;
            let height = |at: usize| (self.height((at % side) as i32 - 1, (at / side) as i32 - 1) - base) as f32;
            *steps =
                base + bilinear(UVec2::splat(side as u32), (corner + vertex) / (1 << up) as f32 + 1.0, height) as i32;
        }
    }
}
