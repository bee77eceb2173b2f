//! The tiles of each level of the quadtree, and a table over them.

use std::ops::{Index, IndexMut};

use glam::UVec2;

use crate::geometry::rect::Rect;
use crate::terrain::layout::{Layout, TileKey};

pub(crate) fn tiles_of(layout: &Layout, level: u32) -> Rect {
    Rect::of_size(layout.tiles_at(level).into())
}

/// One value for each tile of the quadtree.
pub(super) struct PerTile<T>(Vec<(Rect, Vec<T>)>);

impl<T> PerTile<T> {
    pub fn new(layout: &Layout, value: impl Fn() -> T) -> Self {
        let levels = (0..layout.levels()).map(|level| tiles_of(layout, level));
        Self(levels.map(|tiles| (tiles, tiles.points().map(|_| value()).collect())).collect())
    }
}

impl<T> Index<TileKey> for PerTile<T> {
    type Output = T;

    fn index(&self, key: TileKey) -> &T {
        let (tiles, values) = &self.0[key.level as usize];
        &values[tiles.index(UVec2::new(key.x, key.z))]
    }
}

impl<T> IndexMut<TileKey> for PerTile<T> {
    fn index_mut(&mut self, key: TileKey) -> &mut T {
        let (tiles, values) = &mut self.0[key.level as usize];
        &mut values[tiles.index(UVec2::new(key.x, key.z))]
    }
}
