//! The roads' segments in a grid of cells, as `shaders/shading/materials/roads.wgsl` reads them.
//!
//! It is one list of words: for each cell where its segments start, then one more such word, and then the segments.
//! Each segment is measured from its cell's corner, so it is exact far from the origin too.

use glam::{DVec2, UVec2};

use crate::geometry::rect::Rect;
use crate::terrain::layout::Layout;
use crate::terrain::road::{RoadBed, RoadSegment};

/// Cells along a side of the grid.
pub(crate) const ROAD_CELLS: u32 = 256;
/// A segment is its two ends, and then half its width with the material in the lowest three bits.
pub(crate) const ROAD_SEGMENT_WORDS: u32 = 5;
/// A cell also lists the roads within this share of its side, for filtering.
pub(crate) const ROAD_MARGIN: f32 = 0.25;
const LEAST_CELL_METRES: f64 = 64.0;

/// The side of a cell in metres: a power of two.
pub(crate) fn road_cell_metres(layout: &Layout) -> f64 {
    (DVec2::from(layout.extent()).max_element() / f64::from(ROAD_CELLS)).max(LEAST_CELL_METRES).log2().ceil().exp2()
}

/// The list for some roads. Later ones lie on top.
pub(crate) fn road_index<'a>(roads: impl Iterator<Item = &'a RoadBed>, layout: &Layout) -> Vec<u32> {
    let (side, grid) = (road_cell_metres(layout), Rect::of_size(UVec2::splat(ROAD_CELLS)));
    let mut entries = Vec::new();
    for road in roads {
        let reach = road.plan.width / 2.0 + f64::from(ROAD_MARGIN) * side;
        let style = (road.plan.width as f32 / 2.0).to_bits() & !7 | road.plan.material as u32;
        for &RoadSegment { from, to, .. } in &road.segments {
            let [min, max] =
                [(from.min(to) - reach) / side, (from.max(to) + reach) / side + 1.0].map(|at| at.as_uvec2());
            for cell in grid.intersect(Rect { min, max }).points() {
                let [from, to] =
                    [from, to].map(|end| (end - cell.as_dvec2() * side).as_vec2().to_array().map(f32::to_bits));
                entries.push((grid.index(cell), [from[0], from[1], to[0], to[1], style]));
            }
        }
    }
    entries.sort_by_key(|&(cell, _)| cell);
    let cells = grid.area() as usize;
    let start =
        |cell: usize| cells as u32 + 1 + ROAD_SEGMENT_WORDS * entries.partition_point(|entry| entry.0 < cell) as u32;
    (0..=cells).map(start).chain(entries.iter().flat_map(|&(_, words)| words)).collect()
}
