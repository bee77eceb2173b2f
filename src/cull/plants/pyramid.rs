//! Conservative occlusion culling of plants against the horizon map. A box is hidden if, in every column that its whole
//! width touches, the horizon of the rows before it is above its top. A cell or a block that is hidden, or that stands
//! clear, needs no test of its plants.

use fearless_simd::{f32x8, f32x16, i32x16, prelude::*};
use glam::{Vec3, Vec3Swizzles};

use super::horizon_map::{HORIZON_COLUMNS, HorizonMap, HorizonMargins, LEVEL_ROWS, STRIDE};
use super::lanes::{block_boxes, distances, plant_boxes};
use super::visible_cell::VisibleCell;
use crate::cull::lanes::{Boxes, bits};
use crate::plants::cell::LANES;
use crate::plants::heights::{HeightPyramid, LINE_GAP, REACH_SEGMENTS};
use crate::plants::placed_cell::PlacedCell;

/// Columns in a vector.
const RUN: i32 = 8;
/// Depths are clamped to at least this.
const LEAST_DEPTH: f32 = 1e-6;

/// One cell, as one sector sees it.
#[derive(Clone, Copy)]
struct CellInSector {
    /// The axes of depth and across, among X, Y and Z.
    axes: [usize; 2],
    is_reversed: bool,
    /// Pyramid units per metre along each of `axes`.
    units: [f32; 2],
    /// In metres: what snapping adds to a box, and how much nearer a curtain must be.
    margin: f32,
    slack: f32,
    /// See [`HorizonMap::lead`].
    lead: f32,
    last_row: f32,
}

/// Where sixteen boxes are in a sector.
struct BoxExtents<S: Simd> {
    /// The columns that each box touches. Outside the sector, `first` is not less than `end`.
    first: [i32; LANES],
    end: [i32; LANES],
    touching: u32,
    /// The last row that is wholly in front of each box.
    row: [i32; LANES],
    /// The steepest elevation that each box reaches.
    top: [f32; LANES],
    far: f32x16<S>,
    by_near: f32x16<S>,
    by_far: f32x16<S>,
}

impl CellInSector {
    /// The last row at or before a depth. Rows are spaced as the values of a float are, so its bits give the row.
    #[inline(always)]
    fn row<S: Simd>(&self, depth: f32x16<S>) -> [i32; LANES] {
        let share = (depth + self.lead) * (1.0 / (LEVEL_ROWS * LINE_GAP) as f32);
        let levels =
            (share.to_bits().cast_signed() - 0.5f32.to_bits() as i32).to_float::<f32x16<S>>() / (1 << 23) as f32;
        let rows = share.simd_lt(1.0).select(share, levels).mul_add(LEVEL_ROWS as f32, -1e-3);
        rows.max(0.0).min(self.last_row).to_int::<i32x16<S>>().to_array()
    }

    #[inline(always)]
    fn reach<S: Simd>(&self, boxes: &Boxes<S>) -> BoxExtents<S> {
        let ([deep, across], margin) = (self.axes, self.margin);
        let (near, far) =
            if self.is_reversed { (-boxes.max[deep], -boxes.min[deep]) } else { (boxes.min[deep], boxes.max[deep]) };
        let (near, far) = ((near - margin) * self.units[0], (far + margin) * self.units[0]);
        let (by_near, by_far) = (near.max(LEAST_DEPTH).recip(), far.max(LEAST_DEPTH).recip());
        let (left, right) = (boxes.min[across] - margin, boxes.max[across] + margin);
        let (density, middle) = (self.units[1] * REACH_SEGMENTS as f32, REACH_SEGMENTS as f32);
        let first = (left * by_near).min(left * by_far).mul_add(density, middle);
        let end = (right * by_near).max(right * by_far).mul_add(density, middle + 1.0);
        let first = first.max(0.0).min(HORIZON_COLUMNS as f32).to_int::<i32x16<S>>();
        let end = end.max(0.0).min(HORIZON_COLUMNS as f32).to_int::<i32x16<S>>();
        let top = boxes.max[1] + margin;
        BoxExtents {
            first: first.to_array(),
            end: end.to_array(),
            touching: (first.simd_lt(end) & far.simd_gt(0.0)).to_bitmask() as u32,
            row: self.row(near - self.slack * self.units[0]),
            top: (top * by_near).max(top * by_far).to_array(),
            far,
            by_near,
            by_far,
        }
    }
}

/// Whether the horizon of a row is at most `elevation` in any of the columns `first..end`; or, if `ABOVE`, over it.
#[inline(always)]
fn any_column<S: Simd, const ABOVE: bool>(
    simd: S,
    horizons: &[f32],
    row: i32,
    [mut first, end]: [i32; 2],
    elevation: f32,
) -> bool {
    loop {
        let run = f32x8::from_slice(simd, &horizons[row as usize * STRIDE + first as usize..][..RUN as usize]);
        let found = if ABOVE { run.simd_gt(elevation) } else { run.simd_le(elevation) }.to_bitmask();
        let left = end - first;
        if left <= RUN || found != 0 {
            return (found.trailing_zeros() as i32) < left;
        }
        first += RUN;
    }
}

impl<S: Simd> BoxExtents<S> {
    /// The mask of the `lanes` whose boxes may be visible.
    #[inline(always)]
    fn open(&self, simd: S, horizons: &[f32], lanes: u32) -> u32 {
        // Most visible boxes are already visible in their first column.
        let places =
            (i32x16::load_array(simd, self.row) * STRIDE as i32 + i32x16::load_array(simd, self.first)).to_array();
        let mut first = [0.0; LANES];
        for lane in 0..LANES {
            first[lane] = horizons[places[lane] as usize];
        }
        let lanes = lanes & self.touching;
        let mut open =
            lanes & f32x16::load_array(simd, first).simd_le(f32x16::load_array(simd, self.top)).to_bitmask() as u32;
        for lane in bits(lanes & !open) {
            let columns = [self.first[lane], self.end[lane]];
            open |= u32::from(any_column::<S, false>(simd, horizons, self.row[lane], columns, self.top[lane])) << lane;
        }
        open
    }
}

#[inline(always)]
pub(super) fn cull<S: Simd>(
    simd: S,
    horizon_map: &mut HorizonMap,
    heights: &HeightPyramid,
    placed: &PlacedCell,
    live: &mut VisibleCell,
) {
    let HorizonMargins { units_per_metre, snap, slack, floor, last_row, .. } = horizon_map.margins;
    let aabb = placed.aabb(live.offset);
    if aabb.min.y <= floor {
        return;
    }
    let farthest = distances(&aabb)[1];
    let (margin, slack) = (snap * farthest, slack.dot(Vec3::new(1.0, farthest, farthest * farthest)));
    let (min, max) =
        ((aabb.min.xz() - margin - 0.01) * units_per_metre, (aabb.max.xz() + margin + 0.01) * units_per_metre);
    let least = min.max(-max).max(glam::Vec2::ZERO) * 0.999;
    let is_in_sector = [max.x >= least.y, -min.x >= least.y, max.y >= least.x, -min.y >= least.x];

    let (blocks, boxes) = (live.blocks(simd), block_boxes(simd, placed, live.offset));
    let mut shown = [0; LANES];
    for number in (0..4).filter(|&number| is_in_sector[number]) {
        let (axes, units) =
            if number < 2 { ([0, 2], units_per_metre) } else { ([2, 0], glam::Vec2Swizzles::yx(units_per_metre)) };
        let lead = horizon_map.lead(number, [min.x, -max.x, min.y, -max.y][number] - slack * units.x);
        let sector = CellInSector {
            axes,
            is_reversed: number % 2 == 1,
            units: units.into(),
            margin,
            slack,
            lead,
            last_row: last_row as f32,
        };
        let reach = sector.reach(&boxes);
        let (touching, far_rows) = (blocks & reach.touching, sector.row(reach.far));
        if touching == 0 {
            continue;
        }
        // Test the whole cell first, by the span of its blocks.
        let counts = fearless_simd::mask32x16::from_bitmask(simd, touching.into());
        let columns = [
            counts.select(i32x16::load_array(simd, reach.first), i32x16::splat(simd, i32::MAX)).reduce_min(),
            counts.select(i32x16::load_array(simd, reach.end), i32x16::splat(simd, 0)).reduce_max(),
        ];
        let near_row = i32x16::load_array(simd, reach.row).reduce_min();
        let horizons = horizon_map.walk(simd, heights, number, columns, near_row);
        if !any_column::<S, false>(simd, horizons, near_row, columns, f32x16::load_array(simd, reach.top).reduce_max())
        {
            continue;
        }
        let horizons =
            horizon_map.walk(simd, heights, number, columns, i32x16::load_array(simd, far_rows).reduce_max());

        let lowest = f32x16::load_array_ref(simd, &placed.lowest_top) + live.offset.y;
        let lowest = (lowest * reach.by_near).min(lowest * reach.by_far).to_array();
        for block in bits(reach.open(simd, horizons, touching)) {
            let ([first, end], undecided) = ([reach.first[block], reach.end[block]], live.lanes[block] & !shown[block]);
            // A block on the sector's edge has plants that only the next sector can test.
            let is_within = first > 0 && end < HORIZON_COLUMNS as i32;
            shown[block] |=
                if is_within && !any_column::<S, true>(simd, horizons, far_rows[block], [first, end], lowest[block]) {
                    undecided
                } else {
                    sector.reach(&plant_boxes(simd, placed, block, live.offset)).open(simd, horizons, undecided.into())
                        as u16
                };
        }
    }
    live.lanes = shown;
}
