//! The windows of a grid that are worth working on, so that empty space between far-apart files costs no time.

use glam::UVec2;

use super::grid::{Grid, WINDOW};
use crate::geometry::rect::Rect;

pub(crate) struct Windows(Vec<UVec2>);

impl Windows {
    /// The windows that have any ground, and their neighbours, which coarse quads and aprons reach into.
    pub fn near_ground(grid: &Grid) -> Self {
        let has_ground = |&index: &UVec2| grid.any_block(Rect::cell(index, WINDOW), |block| !block.is_all_cut());
        Self::around(grid.windows().points().filter(has_ground), grid)
    }

    /// The matching windows of the next coarser grid.
    pub fn coarser(&self, coarse: &Grid) -> Self {
        Self::around(self.0.iter().map(|index| index / 2), coarse)
    }

    fn around(centres: impl Iterator<Item = UVec2>, grid: &Grid) -> Self {
        let mut all: Vec<_> =
            centres.flat_map(|index| Rect::cell(index, 1).grow(1).intersect(grid.windows()).points()).collect();
        all.sort_unstable_by_key(|index| (index.y, index.x));
        all.dedup();
        Self(all)
    }

    /// The windows' indices, row by row.
    pub fn list(&self) -> &[UVec2] {
        &self.0
    }
}
