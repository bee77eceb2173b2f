//! A horizon sweep: occlusion for an eye above the floor, in perspective.
//!
//! Ground is solid all the way down, so going front to back a column of the depth buffer needs one number: the steepest
//! sight line that is blocked so far. Looking along the grid's own axes, in four sectors of 90°, makes a row of
//! clusters share one depth. Each row is tested against the horizon and then raises it with a *curtain*: the vertical
//! plane under its middle line of vertices. As with boxes, a curtain counts only in columns that it covers completely,
//! and a candidate in every column that it touches.

use fearless_simd::{f32x8, f32x16, i32x16, prelude::*};

use super::lanes::bits;
use super::sector::{ClusterBlock, OVERHANG, SIDE, STRIP, SectorExtents, TileInSector};
use crate::geometry::aabb::Aabb;
use crate::terrain::cluster_lod::ClusterLevels;
use crate::terrain::clusters::{GROUPS, LANES};
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::snapshot::SelectedTile;

/// Columns in a vector.
const RUN: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Horizon {
    /// The horizon's elevation in each column, for the sectors to the east, west, south and north.
    elevations: [Vec<f32>; 4],
    /// One row's curtains, before they are merged into the horizon.
    scratch: Vec<f32>,
    /// The groups of a strip.
    blocks: [ClusterBlock; STRIP],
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

impl Horizon {
    /// Whether a sweep is valid for this camera.
    pub fn suits(camera: &GridCamera) -> bool {
        camera.outside && !camera.projection.viewport.orthographic && camera.eye_in_grid.y > f64::from(camera.floor)
    }

    pub fn reset(&mut self, camera: &GridCamera, sabotaged: bool) {
        // About two pixels to a column in the middle of the picture.
        self.density = (camera.projection.viewport.focal as f32 / 2.0).clamp(512.0, 4096.0).ceil();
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
        camera: &GridCamera,
        tile: (&SelectedTile, &ClusterLevels),
        aabb: &Aabb,
        groups: u64,
    ) -> [u16; GROUPS] {
        let mut open = [0; GROUPS];
        for number in 0..self.elevations.len() {
            if let Some(mut sector) = TileInSector::new(camera, tile, aabb, number, self.density) {
                if self.is_sabotaged {
                    sector.excess = (aabb.max.x - aabb.min.x) / STRIP as f32 / camera.eye.scale.y;
                }
                self.sweep_sector(simd, number, &sector, groups, &mut open);
            }
        }
        open
    }

    #[inline(always)]
    fn sweep_sector<S: Simd>(
        &mut self,
        simd: S,
        number: usize,
        sector: &TileInSector,
        groups: u64,
        open: &mut [u16; GROUPS],
    ) {
        let zero = f32x16::splat(simd, 0.0);
        let high = i32x16::splat(simd, sector.selected.tile.clusters.range[1]);
        let tile = sector.reach(&sector.depths(zero, (STRIP * SIDE) as f32), zero, high);
        if !is_open(simd, &self.elevations[number], tile.first[0], tile.end[0], tile.top[0]) {
            return;
        }
        // Two strips of groups fill a vector.
        let deep = f32x16::from_fn(simd, |lane| (lane / STRIP * SIDE) as f32);
        let across = f32x16::from_fn(simd, |lane| (lane % STRIP * SIDE) as f32);
        for pair in (0..STRIP).step_by(2) {
            let high = i32x16::from_fn(simd, |lane| sector.group(pair + lane / STRIP, lane % STRIP).summary().high);
            let reach = sector.reach(&sector.depths(deep + (pair * SIDE) as f32, SIDE as f32), across, high);
            for strip in pair..pair + 2 {
                let mut live = 0;
                for across in 0..STRIP {
                    let lane = (strip - pair) * STRIP + across;
                    if groups >> sector.group(strip, across).index() & 1 == 1
                        && is_open(simd, &self.elevations[number], reach.first[lane], reach.end[lane], reach.top[lane])
                    {
                        live |= 1 << across;
                    }
                }
                if live != 0 {
                    let depths = sector.strip_depths(simd, strip);
                    for across in bits(live) {
                        self.blocks[across % STRIP] = sector.block(simd, &depths, strip, across % STRIP);
                    }
                    let shown = self.sweep_strip(simd, number, sector, live);
                    bits(live).for_each(|across| open[sector.group(strip, across).index()] |= shown[across % STRIP]);
                }
            }
        }
    }

    /// Tests and then raises each row of a strip's `live` groups. Returns the lanes that may show.
    #[inline(always)]
    fn sweep_strip<S: Simd>(&mut self, simd: S, number: usize, sector: &TileInSector, live: u32) -> [u16; STRIP] {
        let (elevations, mut shown) = (self.elevations[number].as_mut_slice(), [0; STRIP]);
        // Most ground that shows is a slope facing the eye. A higher row behind a fully visible one is assumed visible,
        // and only the last such row needs its curtains.
        let mut climbing = 0;
        for row in 0..SIDE {
            let (first_lane, step) = sector.lanes(row);
            let in_row = (if step == 1 { 0x000f } else { 0x1111 }) << first_lane;
            let mut climbs_on = 0;
            for across in bits(live) {
                let ClusterBlock { reach: SectorExtents { first, end, top }, rising, .. } =
                    &self.blocks[across % STRIP];
                let mut lanes = in_row;
                if climbing >> across & 1 == 0 {
                    lanes = 0;
                    for lane in (0..SIDE).map(|nth| (first_lane + nth * step) % LANES) {
                        lanes |= u32::from(is_open(simd, elevations, first[lane], end[lane], top[lane])) << lane;
                    }
                }
                shown[across % STRIP] |= lanes as u16;
                climbs_on |= u32::from(lanes & rising == in_row && row + 1 < SIDE) << across;
            }
            climbing = climbs_on;
            if sector.has_curtains() {
                raise(simd, elevations, &mut self.scratch, &self.blocks, live & !climbing, (first_lane, step));
            }
        }
        shown
    }
}

/// Raises the horizon by one row's curtains, a run of adjacent live groups at a time.
#[inline(always)]
fn raise<S: Simd>(
    simd: S,
    elevations: &mut [f32],
    scratch: &mut [f32],
    blocks: &[ClusterBlock],
    mut live: u32,
    (first_lane, step): (usize, usize),
) {
    while live != 0 {
        let from = live.trailing_zeros() as usize;
        let run = &blocks[from..][..(live >> from).trailing_ones() as usize];
        live &= u32::MAX << (from + run.len());

        // A curtain owns the columns from the one that it starts in up to the one that it ends in. Where curtains meet,
        // the column gets the lowest; the first column of a run gets none.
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
