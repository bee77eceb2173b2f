//! Finds the border of zeros that `gdalwarp` leaves around a map when it is given no nodata value.

use glam::{UVec2, uvec2};

use crate::error::Result;
use crate::sources::pyramid::{BLOCK, Grid};
use crate::terrain::layout::Layout;

/// A border needs a gap above zero of at least each of these. A real coast rises by less.
const LEAST_GAP_METRES: f64 = 10.0;
const LEAST_GAP_STEPS: f64 = 4.0;
const LEAST_GAP_PER_RELIEF: f64 = 0.02;
/// On a smaller map, one step of an even slope would pass for such a gap.
const LEAST_SIDE: u32 = 16;

/// A warning if zeros reach a corner and all other samples lie far above them. `zero` is such a sample in steps.
pub(super) fn of_zeros(grid: &Grid, layout: &Layout, zero: i32) -> Result<Option<String>> {
    let ([low, high], last) = (layout.height_range, grid.bounds.max - 1);
    if low != zero || high == zero || grid.bounds.max.min_element() < LEAST_SIDE {
        return Ok(None);
    }
    let mut reaches_corner = false;
    for corner in [UVec2::ZERO, uvec2(last.x, 0), uvec2(0, last.y), last] {
        let block = grid.samples_of(corner / BLOCK);
        reaches_corner |= grid.load(corner / BLOCK)?[block.index(corner)] == zero;
    }
    if !reaches_corner {
        return Ok(None);
    }

    let gap = |ground: i32| f64::from(ground) - f64::from(zero);
    let least_gap = (LEAST_GAP_METRES / layout.height_step).max(LEAST_GAP_STEPS).max(LEAST_GAP_PER_RELIEF * gap(high));
    let mut ground = high;
    for block in grid.blocks_in(grid.bounds) {
        ground = match grid.block(block).range {
            [low, _] if low > zero => ground.min(low),
            [_, high] if high > zero => grid.load(block)?.into_iter().filter(|&it| it > zero).fold(ground, i32::min),
            _ => ground,
        };
        if gap(ground) < least_gap {
            return Ok(None);
        }
    }
    let metres = gap(ground) * layout.height_step;
    Ok(Some(format!(
        "samples of 0 at its border lie {metres:.0} m below all other ground; if they mark missing data, \
         pass ReadOptions::nodata = 0"
    )))
}
