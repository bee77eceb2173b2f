//! A horizon sweep: occlusion for an eye above the floor, in perspective.
//!
//! Ground is solid all the way down, so going front to back a column of the depth buffer needs one number: the steepest
//! sight line that is blocked so far. Looking along the grid's own axes, in four wedges of 90°, makes a row of clusters
//! share one depth. Each row is tested against the horizon and then raises it with a *curtain*: the vertical plane
//! under its middle line of vertices. As with boxes, a curtain counts only in columns that it covers completely, and a
//! candidate in every column that it touches.
//!
//! All is in grid units relative to the eye. A wedge's *depth* runs along its axis and *across* along the other;
//! a column is a range of across ÷ depth, and an *elevation* is height ÷ depth.

use fearless_simd::{f32x8, f32x16, i32x16, mask32x16, prelude::*};
use glam::{UVec2, Vec2, Vec2Swizzles, Vec3, Vec3Swizzles};

use super::lanes::{GroupRef, LANE_COLUMN, LANE_ROW, bits};
use crate::geometry::aabb::Aabb;
use crate::geometry::projection::SNAP_PIXELS;
use crate::terrain::clusters::{GROUPS, LANES};
use crate::terrain::constants::{CLUSTER_QUADS, GROUP_CLUSTERS, TILE_GROUPS, TILE_QUADS};
use crate::terrain::snapshot::{SelectedTile, Sight};

/// Columns in a vector.
const RUN: usize = 8;
/// Columns past each side of a wedge, so that curtains cover its first and last ones completely.
const OVERHANG: f32 = 2.0;
const SIDE: usize = GROUP_CLUSTERS as usize;
const STRIP: usize = TILE_GROUPS as usize;
/// Nothing is taken to be nearer than this depth.
const LEAST_DEPTH: f32 = 1e-6;

#[derive(Debug, Default)]
pub(crate) struct Horizon {
    /// For the wedges to the east, west, south and north.
    elevations: [Vec<f32>; 4],
    /// One row's curtains, before they are merged into the horizon.
    scratch: Vec<f32>,
    /// Columns per unit of across ÷ depth.
    density: f32,
    /// Raises curtains by this many cluster widths, to break culling on purpose.
    excess: f32,
}

/// One tile, as one wedge sees it.
#[derive(Clone, Copy)]
struct Wedge<'a> {
    selected: &'a SelectedTile,
    sight: &'a Sight,
    /// 0 if depth runs along X, 1 if along Z.
    axis: usize,
    is_reversed: bool,
    density: f32,
    /// The tile's nearest depth and least across, in whole samples from the eye's own, and what the eye's fraction adds.
    corner: [Vec2; 2],
    /// A cluster's side, in samples.
    cluster: f32,
    /// How far snapping can move a vertex: in depth, in height and across.
    margin: Vec3,
    /// How far across a sight line must run behind a curtain to lose the depth test for certain; `None` if the
    /// depth buffer is too coarse here for curtains.
    inset: Option<f32>,
}

/// Where things are in a wedge: the columns that each touches, and the steepest elevation that it reaches.
struct Reach<S: Simd> {
    first: i32x16<S>,
    end: i32x16<S>,
    top: f32x16<S>,
}

/// One group's clusters, with their curtains.
#[derive(Clone, Copy, Default)]
struct Block {
    first: [i32; LANES],
    end: [i32; LANES],
    top: [f32; LANES],
    curtain_first: [i32; LANES],
    curtain_end: [i32; LANES],
    curtain: [f32; LANES],
}

impl Wedge<'_> {
    #[inline(always)]
    fn column<S: Simd>(&self, ratio: f32x16<S>) -> f32x16<S> {
        ratio.mul_add(self.density, self.density + OVERHANG)
    }

    /// Depth and across of points given in clusters from the tile's corner. Whole samples add exactly.
    #[inline(always)]
    fn place<S: Simd>(&self, deep: f32x16<S>, across: f32x16<S>) -> [f32x16<S>; 2] {
        let [whole, fraction] = self.corner;
        [deep.mul_add(self.cluster, whole.x) + fraction.x, across.mul_add(self.cluster, whole.y) + fraction.y]
    }

    #[inline(always)]
    fn height<S: Simd>(&self, steps: i32x16<S>) -> f32x16<S> {
        (steps - self.sight.eye.whole.y).to_float::<f32x16<S>>() - self.sight.eye.fraction.y
    }

    /// Of squares of `side` clusters, up to `high` steps. Outside the wedge, `first` is not less than `end`.
    #[inline(always)]
    fn reach<S: Simd>(&self, deep: f32x16<S>, across: f32x16<S>, side: f32, high: i32x16<S>) -> Reach<S> {
        let ([near, left], [far, right]) = (self.place(deep, across), self.place(deep + side, across + side));
        let (left, right, top) = (left - self.margin.z, right + self.margin.z, self.height(high) + self.margin.y);
        let by_near = (near - self.margin.x).max(LEAST_DEPTH).recip();
        let by_far = (far + self.margin.x).max(LEAST_DEPTH).recip();
        let (least, most) = (OVERHANG - 1.0, 2.0 * self.density + OVERHANG + 1.0);
        Reach {
            first: self.column((left * by_near).min(left * by_far)).max(least).min(most).to_int(),
            end: (self.column((right * by_near).max(right * by_far)) + 1.0).max(least).min(most).to_int(),
            top: (top * by_near).max(top * by_far),
        }
    }

    /// The group that is `strip` groups deep and `across` groups across.
    #[inline(always)]
    fn group(&self, strip: usize, across: usize) -> GroupRef<'_> {
        let deep = if self.is_reversed { STRIP - 1 - strip } else { strip };
        let at = UVec2::new(deep as u32, across as u32);
        GroupRef { selected: self.selected, at: if self.axis == 0 { at } else { at.yx() } }
    }

    /// The lane that is `row` clusters deep in its group and first across, and the step to the next across.
    #[inline(always)]
    fn lanes(&self, row: usize) -> (usize, usize) {
        let deep = if self.is_reversed { SIDE - 1 - row } else { row };
        if self.axis == 0 { (deep, SIDE) } else { (SIDE * deep, 1) }
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, strip: usize, across: usize, excess: f32) -> Block {
        let group = self.group(strip, across);
        let clusters = &self.selected.tile.clusters;
        let bounds = &clusters.groups[group.index()];
        let [deep, beside] = if self.axis == 0 { [LANE_COLUMN, LANE_ROW] } else { [LANE_ROW, LANE_COLUMN] };
        let deep = i32x16::load_array(simd, deep).to_float::<f32x16<S>>();
        let deep = (if self.is_reversed { -deep + (SIDE - 1) as f32 } else { deep }) + (SIDE * strip) as f32;
        let beside = i32x16::load_array(simd, beside).to_float::<f32x16<S>>() + (SIDE * across) as f32;
        let Reach { first, end, top } = self.reach(deep, beside, 1.0, i32x16::load_array_ref(simd, &bounds.high));

        // A seam moves the end of a middle line, but never below its cluster.
        let (solid, unstitched) = (group.summary().regular, group.unstitched());
        let mut under = i32x16::load_array_ref(simd, &clusters.middles[group.index()][self.axis]);
        if unstitched != solid {
            under = mask32x16::from_bitmask(simd, unstitched.into())
                .select(under, i32x16::load_array_ref(simd, &bounds.low));
        }
        let ([depth, left], [_, right]) = (self.place(deep + 0.5, beside), self.place(deep + 0.5, beside + 1.0));
        // The ends of a row border on other tiles.
        let inset = self.inset.unwrap_or(0.0);
        let tile =
            [0.0, (STRIP * SIDE) as f32].map(|clusters| clusters * self.cluster + self.corner[0].y + self.corner[1].y);
        let (left, right) = (left.max(tile[0] + inset), right.min(tile[1] - inset));
        let by_depth = depth.max(LEAST_DEPTH).recip();
        let stands = mask32x16::from_bitmask(simd, solid.into()) & depth.simd_gt(LEAST_DEPTH);
        let most = 2.0 * (self.density + OVERHANG);
        let lift = excess * self.cluster * self.sight.eye.scale.x / self.sight.eye.scale.y;
        Block {
            first: first.to_array(),
            end: end.to_array(),
            top: top.to_array(),
            curtain_first: self.column(left * by_depth).max(0.0).min(most).to_int::<i32x16<S>>().to_array(),
            curtain_end: self.column(right * by_depth).max(0.0).min(most).to_int::<i32x16<S>>().to_array(),
            curtain: stands
                .select((self.height(under) + lift) * by_depth, f32x16::splat(simd, f32::NEG_INFINITY))
                .to_array(),
        }
    }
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
    pub fn suits(sight: &Sight) -> bool {
        sight.outside && !sight.projection.viewport.orthographic && sight.eye_in_grid.y > f64::from(sight.floor)
    }

    pub fn reset(&mut self, sight: &Sight, sabotaged: bool) {
        // About two pixels to a column in the middle of the picture.
        self.density = (sight.projection.viewport.focal as f32 / 2.0).clamp(512.0, 4096.0).ceil();
        self.excess = if sabotaged { 4.0 } else { 0.0 };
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
        let (eye, projection, key) = (&sight.eye, &sight.projection, selected.tile.key());
        let distance = aabb.min.abs().max(aabb.max.abs()).length();
        // Twice, since the occluder is snapped too.
        let margin = distance * (2.0 * SNAP_PIXELS / projection.viewport.focal as f32).max(4e-6) / eye.scale;
        let slack = projection.depth_slack().dot(Vec3::new(1.0, distance, distance * distance));
        let slack = slack * projection.viewport.corner_stretch() as f32 / eye.scale.xz();
        let cluster = (CLUSTER_QUADS << key.level) as f32;
        let first = (key.first_sample().as_ivec2() - eye.whole.xz()).as_vec2();
        let side = (TILE_QUADS << key.level) as f32;

        let mut open = [0; GROUPS];
        for number in 0..self.elevations.len() {
            let (axis, is_reversed) = (number / 2, number % 2 == 1);
            let along = |plan: Vec2| if axis == 0 { plan } else { plan.yx() };
            let (whole, fraction, margins) = (along(first), -along(eye.fraction.xz()), along(margin.xz()));
            let corner = if is_reversed {
                [whole.with_x(-whole.x - side), fraction.with_x(-fraction.x)]
            } else {
                [whole, fraction]
            };
            let (near, margin) = (corner[0] + corner[1], Vec3::new(margins.x, margin.y, margins.y));
            if near.x + side + margin.x + margin.z >= near.y.max(-near.y - side).max(0.0) {
                let inset = (slack.max_element() < cluster / 2.0).then_some(slack[1 - axis]);
                let wedge =
                    Wedge { selected, sight, axis, is_reversed, density: self.density, corner, cluster, margin, inset };
                self.sweep_wedge(simd, number, &wedge, groups, &mut open);
            }
        }
        open
    }

    #[inline(always)]
    fn sweep_wedge<S: Simd>(&mut self, simd: S, number: usize, wedge: &Wedge, groups: u64, open: &mut [u16; GROUPS]) {
        let (elevations, zero) = (self.elevations[number].as_mut_slice(), f32x16::splat(simd, 0.0));
        let tile =
            wedge.reach(zero, zero, (STRIP * SIDE) as f32, i32x16::splat(simd, wedge.selected.tile.clusters.range[1]));
        if !is_open(simd, elevations, tile.first[0], tile.end[0], tile.top[0]) {
            return;
        }
        let mut blocks = [Block::default(); STRIP];
        // Two strips of groups fill a vector.
        let deep = f32x16::from_fn(simd, |lane| (lane / STRIP * SIDE) as f32);
        let across = f32x16::from_fn(simd, |lane| (lane % STRIP * SIDE) as f32);
        for pair in (0..STRIP).step_by(2) {
            let high = i32x16::from_fn(simd, |lane| wedge.group(pair + lane / STRIP, lane % STRIP).summary().high);
            let reach = wedge.reach(deep + (pair * SIDE) as f32, across, SIDE as f32, high);
            for strip in pair..pair + 2 {
                let mut live = 0;
                for (across, block) in blocks.iter_mut().enumerate() {
                    let lane = (strip - pair) * STRIP + across;
                    if groups >> wedge.group(strip, across).index() & 1 == 1
                        && is_open(simd, elevations, reach.first[lane], reach.end[lane], reach.top[lane])
                    {
                        *block = wedge.block(simd, strip, across, self.excess);
                        live |= 1 << across;
                    }
                }
                if live == 0 {
                    continue;
                }
                let mut shown = [0u32; STRIP];
                for row in 0..SIDE {
                    let (first_lane, step) = wedge.lanes(row);
                    for across in bits(live) {
                        let block = &blocks[across % STRIP];
                        for lane in (0..SIDE).map(|nth| (first_lane + nth * step) % LANES) {
                            shown[across % STRIP] |= u32::from(is_open(
                                simd,
                                elevations,
                                block.first[lane],
                                block.end[lane],
                                block.top[lane],
                            )) << lane;
                        }
                    }
                    if wedge.inset.is_some() {
                        raise(simd, elevations, &mut self.scratch, &blocks, live, (first_lane, step));
                    }
                }
                bits(live).for_each(|across| open[wedge.group(strip, across).index()] |= shown[across % STRIP] as u16);
            }
        }
    }
}

/// Raises the horizon by one row's curtains, a run of adjacent live groups at a time.
#[inline(always)]
fn raise<S: Simd>(
    simd: S,
    elevations: &mut [f32],
    scratch: &mut [f32],
    blocks: &[Block; STRIP],
    mut live: u32,
    (first_lane, step): (usize, usize),
) {
    while live != 0 {
        let from = live.trailing_zeros() as usize;
        let run = &blocks[from..][..(live >> from).trailing_ones() as usize];
        live &= !0 << (from + run.len());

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
