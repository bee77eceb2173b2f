//! Measures how the heights of a terrain's roots are spread.

use std::sync::Arc;

use glam::{DVec2, IVec2, UVec2};

use super::constants::TILE_QUADS;
use super::layout::{Layout, Relief};
use super::patch::TileWindow;
use super::stream::Terrain;
use super::tile::Tile;

/// The most vertices that are sampled along each side of the map.
const PROBES: u32 = 200;

impl Relief {
    /// The relief saved with a terrain's edits, or else one measured from its unedited roots, given row by row.
    pub fn of(layout: &Layout, roots: &[Arc<Tile>]) -> Self {
        layout.unedited.unwrap_or_else(|| Self::measure(layout, roots))
    }

    fn measure(layout: &Layout, roots: &[Arc<Tile>]) -> Self {
        let window = TileWindow::of_roots(layout);
        let probe = |vertex: UVec2| {
            let (root, within) = (vertex / TILE_QUADS, (vertex % TILE_QUADS).as_ivec2());
            let height = |i, j| roots[(root.y * window.count.x + root.x) as usize].height(within.x + i, within.y + j);
            (height(0, 0), IVec2::new(height(1, 0), height(0, 1)) - height(0, 0))
        };
        let (size, inner) = (window.size(layout), |count: u32| (0..count - 1).step_by(count.div_ceil(PROBES) as usize));
        let mut ground: Vec<_> =
            inner(size.y).flat_map(|row| inner(size.x).map(move |column| probe(UVec2::new(column, row)))).collect();
        ground.sort_by_key(|&(height, _)| height);
        let quantiles = [0, 3, 7, 10].map(|tenths| ground[(ground.len() - 1) * tenths / 10].0);

        let mut tops = ground.split_off(ground.len() * 19 / 20);
        let slope = |rise: IVec2| (rise.as_dvec2() / DVec2::from(layout.spacing)).length();
        tops.sort_by(|a, b| slope(b.1).total_cmp(&slope(a.1)));
        Self { height_range: layout.height_range, quantiles, summit_rise: tops[tops.len() / 3].1.into() }
    }
}

impl Terrain {
    /// The roots as the source gave them, row by row. There are none until all have arrived.
    pub(crate) fn unedited_roots(&self) -> Vec<Arc<Tile>> {
        let nodes = self.cache.roots.iter().filter_map(|&slot| self.cache.get(slot));
        nodes.map(|node| node.edited.as_ref().map_or(&node.tile, |edited| &edited.base).clone()).collect()
    }
}
