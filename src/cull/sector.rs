//! One tile as the horizon sweep sees it from one of its four sectors.
//!
//! All is in grid units relative to the eye. A sector's *depth* runs along its axis and *across* along the other;
//! a column is a range of across ÷ depth, and an *elevation* is height ÷ depth.

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*};
use glam::{UVec2, Vec2, Vec2Swizzles, Vec3, Vec3Swizzles};

use super::lanes::{GroupRef, LANE_COLUMN, LANE_ROW};
use crate::geometry::aabb::Aabb;
use crate::geometry::projection::SNAP_PIXELS;
use crate::terrain::cluster_lod::ClusterLevels;
use crate::terrain::clusters::LANES;
use crate::terrain::constants::{CLUSTER_QUADS, GROUP_CLUSTERS, TILE_CLUSTERS, TILE_GROUPS, TILE_QUADS};
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::snapshot::SelectedTile;

/// Columns past each side of a sector, so that curtains cover its first and last ones completely.
pub(super) const OVERHANG: f32 = 2.0;
/// Clusters along a group's side.
pub(super) const SIDE: usize = GROUP_CLUSTERS as usize;
/// Groups in a strip across the tile.
pub(super) const STRIP: usize = TILE_GROUPS as usize;
/// Depths are clamped to at least this.
const LEAST_DEPTH: f32 = 1e-6;

#[derive(Clone, Copy)]
pub(super) struct TileInSector<'a> {
    pub selected: &'a SelectedTile,
    levels: &'a ClusterLevels,
    camera: &'a GridCamera,
    /// 0 if depth runs along X, 1 if along Z.
    axis: usize,
    is_reversed: bool,
    /// Columns per unit of across ÷ depth.
    density: f32,
    /// The tile's nearest depth and least across, in whole samples from the eye's own, and what the eye's fraction
    /// adds.
    corner: [Vec2; 2],
    /// A cluster's side, in samples.
    cluster: f32,
    /// How far snapping can move a vertex: in depth, in height and across.
    margin: Vec3,
    /// How far a sight line must run behind a curtain to lose the depth test for certain: in depth, and across.
    slack: Vec2,
    /// Raises curtains by this many steps, to break culling on purpose.
    pub excess: f32,
}

/// The reciprocal depths of sixteen squares. A strip's groups all share theirs, so the divisions are done once.
#[derive(Clone, Copy)]
pub(super) struct Depths<S: Simd> {
    /// A square's side, in clusters.
    side: f32,
    by_near: f32x16<S>,
    by_far: f32x16<S>,
    by_middle: f32x16<S>,
    /// The lanes whose middle is in front of the eye.
    ahead: u32,
}

/// Where sixteen boxes are in a sector: the columns that each touches, and the steepest elevation that it reaches.
/// Outside the sector, `first` is not less than `end`.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct SectorExtents {
    pub first: [i32; LANES],
    pub end: [i32; LANES],
    pub top: [f32; LANES],
}

/// The clusters of a group, with their curtains.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct ClusterBlock {
    pub reach: SectorExtents,
    pub curtain_first: [i32; LANES],
    pub curtain_end: [i32; LANES],
    pub curtain: [f32; LANES],
    /// The lanes whose curtain is lower than the one in the next row. Its bits for the last row mean nothing.
    pub rising: u32,
}

impl<'a> TileInSector<'a> {
    /// Sectors 0 to 3 look east, west, south or north. `None` if the tile, whose box is `aabb`, is not in it.
    #[inline(always)]
    pub fn new(
        camera: &'a GridCamera,
        (selected, levels): (&'a SelectedTile, &'a ClusterLevels),
        aabb: &Aabb,
        number: usize,
        density: f32,
    ) -> Option<Self> {
        let (eye, projection, key) = (&camera.eye, &camera.projection, selected.tile.key());
        let (axis, is_reversed) = (number / 2, number % 2 == 1);
        let along = |plan: Vec2| if axis == 0 { plan } else { plan.yx() };
        let (distance, focal) = (aabb.min.abs().max(aabb.max.abs()).length(), projection.viewport.focal as f32);
        // The snapping margin counts twice, since the occluder is snapped too.
        let scale = along(eye.scale.xz()).extend(eye.scale.y).xzy();
        let margin = distance * (2.0 * SNAP_PIXELS / focal).max(4e-6) / scale;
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
            levels,
            camera,
            axis,
            is_reversed,
            density,
            corner,
            cluster: (CLUSTER_QUADS << key.level) as f32,
            margin,
            slack: slack * projection.viewport.corner_stretch() as f32 / scale.xz(),
            excess: 0.0,
        })
    }

    #[inline(always)]
    fn column<S: Simd>(&self, ratio: f32x16<S>) -> f32x16<S> {
        ratio.mul_add(self.density, self.density + OVERHANG)
    }

    /// The depth (0) or across (1) of points given in clusters from the tile's corner. Whole samples add exactly.
    #[inline(always)]
    fn place<S: Simd>(&self, part: usize, clusters: f32x16<S>) -> f32x16<S> {
        clusters.mul_add(self.cluster, self.corner[0][part]) + self.corner[1][part]
    }

    #[inline(always)]
    fn height<S: Simd>(&self, steps: i32x16<S>) -> f32x16<S> {
        (steps - self.camera.eye.whole.y).to_float::<f32x16<S>>() - self.camera.eye.fraction.y
    }

    /// The reciprocal depths of squares that are `side` clusters wide and start `deep` clusters into the tile.
    #[inline(always)]
    pub fn depths<S: Simd>(&self, deep: f32x16<S>, side: f32) -> Depths<S> {
        let middle = self.place(0, deep + side / 2.0);
        Depths {
            side,
            by_near: (self.place(0, deep) - self.margin.x).max(LEAST_DEPTH).recip(),
            by_far: (self.place(0, deep + side) + self.margin.x).max(LEAST_DEPTH).recip(),
            by_middle: middle.max(LEAST_DEPTH).recip(),
            ahead: middle.simd_gt(LEAST_DEPTH).to_bitmask() as u32,
        }
    }

    /// The reciprocal depths of the clusters of any group in a strip.
    #[inline(always)]
    pub fn strip_depths<S: Simd>(&self, simd: S, strip: usize) -> Depths<S> {
        let rows =
            i32x16::load_array(simd, if self.axis == 0 { LANE_COLUMN } else { LANE_ROW }).to_float::<f32x16<S>>();
        self.depths((if self.is_reversed { -rows + (SIDE - 1) as f32 } else { rows }) + (SIDE * strip) as f32, 1.0)
    }

    /// The extents of squares that start `across` clusters into the tile and rise to `high` steps.
    #[inline(always)]
    pub fn reach<S: Simd>(&self, depths: &Depths<S>, across: f32x16<S>, high: i32x16<S>) -> SectorExtents {
        let Depths { by_near, by_far, side, .. } = *depths;
        let (left, right) = (self.place(1, across) - self.margin.z, self.place(1, across + side) + self.margin.z);
        let top = self.height(high) + self.margin.y;
        let (least, most) = (OVERHANG - 1.0, 2.0 * self.density + OVERHANG + 1.0);
        let first = self.column((left * by_near).min(left * by_far));
        let end = self.column((right * by_near).max(right * by_far)) + 1.0;
        SectorExtents {
            first: first.max(least).min(most).to_int::<i32x16<S>>().to_array(),
            end: end.max(least).min(most).to_int::<i32x16<S>>().to_array(),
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

    /// The lane that is `row` clusters deep in its group and first across, and the step to the next across.
    #[inline(always)]
    pub fn lanes(&self, row: usize) -> (usize, usize) {
        let deep = if self.is_reversed { SIDE - 1 - row } else { row };
        if self.axis == 0 { (deep, SIDE) } else { (SIDE * deep, 1) }
    }

    /// Whether the depth buffer is fine enough here for curtains, which stand half a cluster before the next row.
    #[inline(always)]
    pub fn has_curtains(&self) -> bool {
        self.slack.max_element() < self.cluster / 2.0
    }

    /// The clusters of the group that is `strip` groups deep and `across` groups across.
    #[inline(always)]
    pub fn block<S: Simd>(&self, simd: S, depths: &Depths<S>, strip: usize, across: usize) -> ClusterBlock {
        let (group, clusters) = (self.group(strip, across), &self.selected.tile.clusters);
        let bounds = &clusters.groups[group.index()];
        let beside = i32x16::load_array(simd, if self.axis == 0 { LANE_ROW } else { LANE_COLUMN });
        let across = beside.to_float::<f32x16<S>>() + (SIDE * across) as f32;

        // A seam or a coarser level moves a middle line, but never below its cluster.
        let (solid, unstitched) = (group.summary().regular, group.unstitched());
        let mut under = i32x16::load_array_ref(simd, &clusters.middles[group.index()][self.axis]);
        if self.levels.has_coarse {
            let drops = i32x16::from_fn(simd, |lane| self.levels.drop_at(&clusters.errors, group.cluster(lane)));
            under = (under - drops).max(i32x16::load_array_ref(simd, &bounds.low));
        }
        if unstitched != solid {
            under = mask32x16::from_bitmask(simd, unstitched.into())
                .select(under, i32x16::load_array_ref(simd, &bounds.low));
        }
        let (left, right) = (self.place(1, across), self.place(1, across + 1.0));
        // The ends of a row border on other tiles.
        let tile =
            [0.0, TILE_CLUSTERS as f32].map(|clusters| clusters * self.cluster + self.corner[0].y + self.corner[1].y);
        let (left, right) = (left.max(tile[0] + self.slack.y), right.min(tile[1] - self.slack.y));
        let (by_depth, stands) = (depths.by_middle, mask32x16::from_bitmask(simd, (solid & depths.ahead).into()));
        let most = 2.0 * (self.density + OVERHANG);
        let curtain =
            stands.select((self.height(under) + self.excess) * by_depth, f32x16::splat(simd, f32::NEG_INFINITY));
        let behind = match (self.axis, self.is_reversed) {
            (0, false) => curtain.rotate_elements_left::<1>(),
            (0, true) => curtain.rotate_elements_right::<1>(),
            (_, false) => curtain.rotate_elements_left::<SIDE>(),
            (_, true) => curtain.rotate_elements_right::<SIDE>(),
        };
        ClusterBlock {
            rising: curtain.simd_lt(behind).to_bitmask() as u32,
            reach: self.reach(depths, across, i32x16::load_array_ref(simd, &bounds.high)),
            curtain_first: self.column(left * by_depth).max(0.0).min(most).to_int::<i32x16<S>>().to_array(),
            curtain_end: self.column(right * by_depth).max(0.0).min(most).to_int::<i32x16<S>>().to_array(),
            curtain: curtain.to_array(),
        }
    }
}
