//! One tile as the horizon sweep sees it from one of its four wedges.
//!
//! All is in grid units relative to the eye. A wedge's *depth* runs along its axis and *across* along the other;
//! a column is a range of across ÷ depth, and an *elevation* is height ÷ depth.

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*};
use glam::{UVec2, Vec2, Vec2Swizzles, Vec3, Vec3Swizzles, Vec4};

use super::lanes::{GroupRef, LANE_COLUMN, LANE_ROW};
use crate::geometry::aabb::Aabb;
use crate::geometry::projection::SNAP_PIXELS;
use crate::terrain::clusters::{LANES, cluster_position};
use crate::terrain::constants::{CLUSTER_QUADS, GROUP_CLUSTERS, TILE_CLUSTERS, TILE_GROUPS, TILE_QUADS};
use crate::terrain::snapshot::{SelectedTile, Sight};

/// Columns past each side of a wedge, so that curtains cover its first and last ones completely.
pub(super) const OVERHANG: f32 = 2.0;
/// Cells along a block's side.
pub(super) const SIDE: usize = GROUP_CLUSTERS as usize;
/// Groups in a strip across the tile.
pub(super) const STRIP: usize = TILE_GROUPS as usize;
/// Nothing is taken to be nearer than this depth.
const LEAST_DEPTH: f32 = 1e-6;
/// Clusters that are wider than this many columns are swept quad by quad.
const FINE_COLUMNS: f32 = 20.0;

#[derive(Clone, Copy)]
pub(super) struct Wedge<'a> {
    pub selected: &'a SelectedTile,
    sight: &'a Sight,
    /// 0 if depth runs along X, 1 if along Z.
    axis: usize,
    is_reversed: bool,
    /// Columns per unit of across ÷ depth.
    density: f32,
    /// The tile's nearest depth and least across, in whole samples from the eye's own, and what the eye's fraction adds.
    corner: [Vec2; 2],
    /// A cluster's side, in samples.
    cluster: f32,
    /// How far snapping can move a vertex: in depth, in height and across.
    margin: Vec3,
    /// How far a sight line must run behind a curtain to lose the depth test for certain: in depth, and across.
    slack: Vec2,
    /// Raises curtains by this many steps, to break culling on purpose.
    pub excess: f32,
    /// About the elevation that a pixel spans.
    pub pixel: f32,
}

/// Where things are in a wedge: the columns that each touches, and the steepest elevation that it reaches.
/// Outside the wedge, `first` is not less than `end`.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Reach {
    pub first: [i32; LANES],
    pub end: [i32; LANES],
    pub top: [f32; LANES],
}

/// 4×4 cells with their curtains: the clusters of a group, or the quads of a cluster.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Block {
    pub reach: Reach,
    pub curtain_first: [i32; LANES],
    pub curtain_end: [i32; LANES],
    pub curtain: [f32; LANES],
}

impl<'a> Wedge<'a> {
    /// Wedge 0 to 3 looks east, west, south or north. `None` if the tile, whose box is `aabb`, is not in it.
    #[inline(always)]
    pub fn new(sight: &'a Sight, selected: &'a SelectedTile, aabb: &Aabb, number: usize, density: f32) -> Option<Self> {
        let (eye, projection, key) = (&sight.eye, &sight.projection, selected.tile.key());
        let (axis, is_reversed) = (number / 2, number % 2 == 1);
        let along = |plan: Vec2| if axis == 0 { plan } else { plan.yx() };
        let (distance, focal) = (aabb.min.abs().max(aabb.max.abs()).length(), projection.viewport.focal as f32);
        // Twice, since the occluder is snapped too.
        let margin = distance * (2.0 * SNAP_PIXELS / focal).max(4e-6) / eye.scale;
        let margin = along(margin.xz()).extend(margin.y).xzy();
        let side = (TILE_QUADS << key.level) as f32;
        let (whole, fraction) =
            (along((key.first_sample().as_ivec2() - eye.whole.xz()).as_vec2()), -along(eye.fraction.xz()));
        let corner =
            if is_reversed { [whole.with_x(-whole.x - side), fraction.with_x(-fraction.x)] } else { [whole, fraction] };
        let near = corner[0] + corner[1];
        if near.x + side + margin.x + margin.z < near.y.max(-near.y - side).max(0.0) {
            return None;
        }
        let slack = projection.depth_slack().dot(Vec3::new(1.0, distance, distance * distance));
        Some(Self {
            selected,
            sight,
            axis,
            is_reversed,
            density,
            corner,
            cluster: (CLUSTER_QUADS << key.level) as f32,
            margin,
            slack: slack * projection.viewport.corner_stretch() as f32 / along(eye.scale.xz()),
            excess: 0.0,
            pixel: along(eye.scale.xz()).x / eye.scale.y / focal,
        })
    }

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

    /// Of squares of `side` clusters, up to `high` steps.
    #[inline(always)]
    pub fn reach<S: Simd>(&self, deep: f32x16<S>, across: f32x16<S>, side: f32, high: i32x16<S>) -> Reach {
        let ([near, left], [far, right]) = (self.place(deep, across), self.place(deep + side, across + side));
        let (left, right, top) = (left - self.margin.z, right + self.margin.z, self.height(high) + self.margin.y);
        let by_near = (near - self.margin.x).max(LEAST_DEPTH).recip();
        let by_far = (far + self.margin.x).max(LEAST_DEPTH).recip();
        let (least, most) = (OVERHANG - 1.0, 2.0 * self.density + OVERHANG + 1.0);
        Reach {
            first: self
                .column((left * by_near).min(left * by_far))
                .max(least)
                .min(most)
                .to_int::<i32x16<S>>()
                .to_array(),
            end: (self.column((right * by_near).max(right * by_far)) + 1.0)
                .max(least)
                .min(most)
                .to_int::<i32x16<S>>()
                .to_array(),
            top: (top * by_near).max(top * by_far).to_array(),
        }
    }

    /// The group that is `strip` groups deep and `across` groups across.
    #[inline(always)]
    pub fn group(&self, strip: usize, across: usize) -> GroupRef<'a> {
        let deep = if self.is_reversed { STRIP - 1 - strip } else { strip };
        let at = UVec2::new(deep as u32, across as u32);
        GroupRef { selected: self.selected, at: if self.axis == 0 { at } else { at.yx() } }
    }

    /// The lane that is `row` cells deep in its block and first across, and the step to the next across.
    #[inline(always)]
    pub fn lanes(&self, row: usize) -> (usize, usize) {
        let deep = if self.is_reversed { SIDE - 1 - row } else { row };
        if self.axis == 0 { (deep, SIDE) } else { (SIDE * deep, 1) }
    }

    /// Whether the depth buffer is fine enough here for curtains under cells of `side` clusters.
    #[inline(always)]
    pub fn has_curtains(&self, side: f32) -> bool {
        self.slack.max_element() < side * self.cluster / 2.0
    }

    /// Whether a strip is so near that its clusters are better swept quad by quad.
    #[inline(always)]
    pub fn is_close(&self, strip: usize) -> bool {
        let clusters_deep = (self.corner[0].x + self.corner[1].x) / self.cluster + (SIDE * strip + SIDE / 2) as f32;
        clusters_deep * FINE_COLUMNS < self.density && self.has_curtains(1.0 / SIDE as f32)
    }

    /// Cells of `side` clusters from `origin`, each up to `high` steps, and on a curtain up to `under` if it is `solid`.
    #[inline(always)]
    fn block<S: Simd>(
        &self,
        simd: S,
        origin: [usize; 2],
        side: f32,
        [high, under]: [i32x16<S>; 2],
        solid: u32,
    ) -> Block {
        let [deep, across] = if self.axis == 0 { [LANE_COLUMN, LANE_ROW] } else { [LANE_ROW, LANE_COLUMN] };
        let deep = i32x16::load_array(simd, deep).to_float::<f32x16<S>>();
        let deep = (if self.is_reversed { -deep + (SIDE - 1) as f32 } else { deep }).mul_add(side, origin[0] as f32);
        let across = i32x16::load_array(simd, across).to_float::<f32x16<S>>().mul_add(side, origin[1] as f32);

        let ([depth, left], [_, right]) =
            (self.place(deep + side / 2.0, across), self.place(deep + side / 2.0, across + side));
        // The ends of a row border on other tiles.
        let tile =
            [0.0, TILE_CLUSTERS as f32].map(|clusters| clusters * self.cluster + self.corner[0].y + self.corner[1].y);
        let (left, right) = (left.max(tile[0] + self.slack.y), right.min(tile[1] - self.slack.y));
        let by_depth = depth.max(LEAST_DEPTH).recip();
        let stands = mask32x16::from_bitmask(simd, solid.into()) & depth.simd_gt(LEAST_DEPTH);
        let most = 2.0 * (self.density + OVERHANG);
        Block {
            reach: self.reach(deep, across, side, high),
            curtain_first: self.column(left * by_depth).max(0.0).min(most).to_int::<i32x16<S>>().to_array(),
            curtain_end: self.column(right * by_depth).max(0.0).min(most).to_int::<i32x16<S>>().to_array(),
            curtain: stands
                .select((self.height(under) + self.excess) * by_depth, f32x16::splat(simd, f32::NEG_INFINITY))
                .to_array(),
        }
    }

    /// The clusters of a group.
    #[inline(always)]
    pub fn clusters<S: Simd>(&self, simd: S, strip: usize, across: usize) -> Block {
        let (group, clusters) = (self.group(strip, across), &self.selected.tile.clusters);
        let bounds = &clusters.groups[group.index()];
        // A seam moves the end of a middle line, but never below its cluster.
        let (solid, unstitched) = (group.summary().regular, group.unstitched());
        let mut under = i32x16::load_array_ref(simd, &clusters.middles[group.index()][self.axis]);
        if unstitched != solid {
            under = mask32x16::from_bitmask(simd, unstitched.into())
                .select(under, i32x16::load_array_ref(simd, &bounds.low));
        }
        self.block(simd, [SIDE * strip, SIDE * across], 1.0, [i32x16::load_array_ref(simd, &bounds.high), under], solid)
    }

    /// The quads of the cluster that is so many clusters deep and across.
    #[inline(always)]
    pub fn quads<S: Simd>(&self, simd: S, deep: usize, across: usize) -> Block {
        let (group, (first_lane, step)) = (self.group(deep / SIDE, across / SIDE), self.lanes(deep % SIDE));
        let (tile, lane) = (&self.selected.tile, (first_lane + across % SIDE * step) % LANES);
        let bounds = &tile.clusters.groups[group.index()];
        let mut heights = [i32x16::splat(simd, bounds.high[lane]), i32x16::splat(simd, bounds.low[lane])];
        if group.unstitched() >> lane & 1 == 1 {
            let rows = tile.cluster_heights(cluster_position((group.index() * LANES + lane) as u32));
            let a = i32x16::from_fn(simd, |quad| rows[quad / SIDE][quad % SIDE]);
            let b = i32x16::from_fn(simd, |quad| rows[quad / SIDE][quad % SIDE + 1]);
            let c = i32x16::from_fn(simd, |quad| rows[quad / SIDE + 1][quad % SIDE]);
            let d = i32x16::from_fn(simd, |quad| rows[quad / SIDE + 1][quad % SIDE + 1]);
            // A quad's middle line crosses two of its sides and the diagonal from a to d, each halfway.
            let sides = if self.axis == 0 { (a + b).min(c + d) } else { (a + c).min(b + d) };
            heights = [a.max(b).max(c.max(d)), sides.min(a + d) >> 1];
        }
        let solid = if group.summary().regular >> lane & 1 == 1 { u32::MAX } else { 0 };
        self.block(simd, [deep, across], 1.0 / SIDE as f32, heights, solid)
    }

    /// Whether the centres of a row of pixels may lie between two columns and two elevations.
    #[inline(always)]
    pub fn spans_a_row(&self, columns: [i32; 2], [low, high]: [f32; 2]) -> bool {
        let [left, right] = columns.map(|column| (column as f32 - OVERHANG) / self.density - 1.0);
        let (across, elevation) = (Vec4::new(left, left, right, right), Vec4::new(low, high, low, high));
        let projection = &self.sight.projection;
        let [y, w] = [1, 3].map(|row| {
            let per_unit = projection.clip_from_relative.row(row).truncate() * self.sight.eye.scale;
            let plan = if self.axis == 0 { per_unit.xz() } else { per_unit.zx() };
            across * plan.y + elevation * per_unit.y + if self.is_reversed { -plan.x } else { plan.x }
        });
        let rows = (y / w + 1.0) * (projection.viewport.size.y as f32 / 2.0) - 0.5;
        let misses = (rows.min_element() - SNAP_PIXELS).ceil() > rows.max_element() + SNAP_PIXELS;
        !(misses && w.min_element() > 0.0)
    }
}
