//! A horizon sweep: occlusion for an eye above the floor, in perspective.
//!
//! Ground is solid all the way down, so going front to back a column of the depth buffer needs one number: the steepest
//! sight line that is blocked so far. Looking along the grid's own axes, in four wedges of 90°, makes a row of clusters
//! share one depth. Each row is tested against the horizon and then raises it with a *curtain*: the vertical plane
//! under its middle line of vertices. As with boxes, a curtain counts only in columns that it covers completely, and a
//! candidate in every column that it touches.
//! Near the eye the cells are quads, not clusters. Far away, a cluster whose open part lies between two rows of pixels
//! is dropped too.

use fearless_simd::{f32x8, f32x16, i32x16, prelude::*};

use super::wedge::{Block, OVERHANG, Reach, SIDE, STRIP, Wedge};
use crate::geometry::aabb::Aabb;
use crate::terrain::clusters::{GROUPS, LANES};
use crate::terrain::snapshot::{SelectedTile, Sight};

/// Columns in a vector.
const RUN: usize = 8;
/// Blocks across a tile, at most.
const BLOCKS: usize = STRIP * SIDE;

#[derive(Debug, Default)]
pub(crate) struct Horizon {
    /// For the wedges to the east, west, south and north.
    elevations: [Vec<f32>; 4],
    /// One row's curtains, before they are merged into the horizon.
    scratch: Vec<f32>,
    /// The groups of a strip, and the clusters of one row of them.
    groups: [Block; STRIP],
    clusters: [Block; BLOCKS],
    /// Columns per unit of across ÷ depth.
    density: f32,
    is_sabotaged: bool,
}

/// Whether some column of `first..end` lets a sight line at `top` pass.
#[inline(always)]
fn is_open<S: Simd>(simd: S, elevations: &[f32], first: i32, end: i32, top: f32) -> bool {
    let mut column = first;
    while column < end {
        let open = f32x8::from_slice(simd, &elevations[column as usize..][..RUN]).simd_le(top).to_bitmask();
        if open != 0 {
            return column + (open.trailing_zeros() as i32) < end;
        }
        column += RUN as i32;
    }
    false
}

/// Whether one of the things in `reach` may own a pixel.
#[inline(always)]
fn may_show<S: Simd>(simd: S, wedge: &Wedge, elevations: &[f32], reach: &Reach, lane: usize) -> bool {
    let (first, end, top) = (reach.first[lane], reach.end[lane], reach.top[lane]);
    is_open(simd, elevations, first, end, top - wedge.pixel)
        || is_open(simd, elevations, first, end, top) && {
            let columns = elevations[first as usize..end as usize].iter();
            wedge.spans_a_row(
                [first, end],
                [columns.fold(top, |low, &column| if column < low { column } else { low }), top],
            )
        }
}

impl Horizon {
    /// Whether a sweep is valid for this camera.
    pub fn suits(sight: &Sight) -> bool {
        sight.outside && !sight.projection.viewport.orthographic && sight.eye_in_grid.y > f64::from(sight.floor)
    }

    pub fn reset(&mut self, sight: &Sight, sabotaged: bool) {
        // About two pixels to a column in the middle of the picture.
        self.density = (sight.projection.viewport.focal as f32 / 2.0).clamp(512.0, 4096.0).ceil();
        self.is_sabotaged = sabotaged;
        for row in self.elevations.iter_mut().chain([&mut self.scratch]) {
            row.clear();
            row.resize(2 * (self.density + OVERHANG) as usize + 2 * RUN, f32::NEG_INFINITY);
        }
    }

    /// Sweeps over the `groups` of a tile, and returns the lanes of each that may show.
    #[inline(always)]
    pub fn sweep<S: Simd>(
        &mut self,
        simd: S,
        sight: &Sight,
        selected: &SelectedTile,
        aabb: &Aabb,
        groups: u64,
    ) -> [u16; GROUPS] {
        let mut open = [0; GROUPS];
        for number in 0..self.elevations.len() {
            if let Some(mut wedge) = Wedge::new(sight, selected, aabb, number, self.density) {
                if self.is_sabotaged {
                    wedge.excess = (aabb.max.x - aabb.min.x) / STRIP as f32 / sight.eye.scale.y;
                }
                self.sweep_wedge(simd, number, &wedge, groups, &mut open);
            }
        }
        open
    }

    #[inline(always)]
    fn sweep_wedge<S: Simd>(&mut self, simd: S, number: usize, wedge: &Wedge, groups: u64, open: &mut [u16; GROUPS]) {
        let zero = f32x16::splat(simd, 0.0);
        let tile = wedge.reach(zero, zero, BLOCKS as f32, i32x16::splat(simd, wedge.selected.tile.clusters.range[1]));
        if !is_open(simd, &self.elevations[number], tile.first[0], tile.end[0], tile.top[0]) {
            return;
        }
        // Two strips of groups fill a vector.
        let deep = f32x16::from_fn(simd, |lane| (lane / STRIP * SIDE) as f32);
        let across = f32x16::from_fn(simd, |lane| (lane % STRIP * SIDE) as f32);
        for pair in (0..STRIP).step_by(2) {
            let high = i32x16::from_fn(simd, |lane| wedge.group(pair + lane / STRIP, lane % STRIP).summary().high);
            let reach = wedge.reach(deep + (pair * SIDE) as f32, across, SIDE as f32, high);
            for strip in pair..pair + 2 {
                let mut live = 0;
                for (across, block) in self.groups.iter_mut().enumerate() {
                    let lane = (strip - pair) * STRIP + across;
                    if groups >> wedge.group(strip, across).index() & 1 == 1
                        && is_open(simd, &self.elevations[number], reach.first[lane], reach.end[lane], reach.top[lane])
                    {
                        *block = wedge.clusters(simd, strip, across);
                        live |= 1 << across;
                    }
                }
                if live != 0 {
                    let shown = if wedge.is_close(strip) {
                        self.sweep_quads(simd, number, wedge, strip, live)
                    } else {
                        sweep_blocks(
                            simd,
                            wedge,
                            &mut self.elevations[number],
                            &mut self.scratch,
                            &self.groups,
                            live,
                            1.0,
                        )
                    };
                    (0..STRIP).for_each(|across| open[wedge.group(strip, across).index()] |= shown[across]);
                }
            }
        }
    }

    /// Sweeps a strip's `live` groups a row of clusters at a time, and returns the lanes of each that may show.
    #[inline(always)]
    fn sweep_quads<S: Simd>(&mut self, simd: S, number: usize, wedge: &Wedge, strip: usize, live: u32) -> [u16; STRIP] {
        let (elevations, mut shown) = (self.elevations[number].as_mut_slice(), [0; STRIP]);
        for row in 0..SIDE {
            let (first_lane, step) = wedge.lanes(row);
            let lane = |across: usize| (first_lane + across % SIDE * step) % LANES;
            let mut open = 0;
            for across in (0..BLOCKS).filter(|across| live >> (across / SIDE) & 1 == 1) {
                let (Reach { first, end, top }, lane) = (&self.groups[across / SIDE].reach, lane(across));
                if is_open(simd, elevations, first[lane], end[lane], top[lane]) {
                    self.clusters[across] = wedge.quads(simd, SIDE * strip + row, across);
                    open |= 1 << across;
                }
            }
            let quads =
                sweep_blocks(simd, wedge, elevations, &mut self.scratch, &self.clusters, open, 1.0 / SIDE as f32);
            (0..BLOCKS).for_each(|across| shown[across / SIDE] |= u16::from(quads[across] != 0) << lane(across));
        }
        shown
    }
}

/// Tests and then raises, row by row, the `live` blocks of cells of `side` clusters. Returns the lanes that may show.
#[inline(always)]
fn sweep_blocks<S: Simd, const N: usize>(
    simd: S,
    wedge: &Wedge,
    elevations: &mut [f32],
    scratch: &mut [f32],
    blocks: &[Block; N],
    live: u32,
    side: f32,
) -> [u16; N] {
    let mut shown = [0; N];
    for row in 0..SIDE {
        let (first_lane, step) = wedge.lanes(row);
        let mut rest = live;
        while rest != 0 {
            let across = rest.trailing_zeros() as usize % N;
            rest &= rest - 1;
            let mut lanes = 0;
            for lane in (0..SIDE).map(|nth| (first_lane + nth * step) % LANES) {
                lanes |= u16::from(may_show(simd, wedge, elevations, &blocks[across].reach, lane)) << lane;
            }
            shown[across] |= lanes;
        }
        if wedge.has_curtains(side) {
            raise(simd, elevations, scratch, blocks, live, (first_lane, step));
        }
    }
    shown
}

/// Raises the horizon by one row's curtains, a run of adjacent live blocks at a time.
#[inline(always)]
fn raise<S: Simd>(
    simd: S,
    elevations: &mut [f32],
    scratch: &mut [f32],
    blocks: &[Block],
    mut live: u32,
    (first_lane, step): (usize, usize),
) {
    while live != 0 {
        let from = live.trailing_zeros() as usize;
        let run = &blocks[from..][..(live >> from).trailing_ones() as usize];
        live &= u32::MAX.unbounded_shl((from + run.len()) as u32);

        // A curtain owns the columns from the one that it starts in up to the one that it ends in. Where curtains
        // meet, the column gets the lowest; and at the start of a run, nothing.
        let (mut shared, mut end) = (f32::NEG_INFINITY, 0);
        for block in run {
            for lane in (0..SIDE).map(|nth| (first_lane + nth * step) % LANES) {
                let (first, elevation) = (block.curtain_first[lane] as usize, block.curtain[lane]);
                end = block.curtain_end[lane] as usize;
                let wide = f32x16::splat(simd, elevation);
                let mut column = first;
                loop {
                    wide.store_slice(&mut scratch[column..][..2 * RUN]);
                    column += 2 * RUN;
                    if column >= end {
                        break;
                    }
                }
                shared = if shared < elevation { shared } else { elevation };
                scratch[first] = shared;
                shared = if end > first { elevation } else { shared };
            }
        }
        let first = run[0].curtain_first[first_lane % LANES] as usize;
        scratch[end..][..RUN].fill(f32::NEG_INFINITY);
        for column in (first..end).step_by(RUN) {
            let old = &mut elevations[column..][..RUN];
            f32x8::from_slice(simd, old).max(f32x8::from_slice(simd, &scratch[column..][..RUN])).store_slice(old);
        }
    }
}
