//! The frustum and back-facing tests, sixteen clusters at a time. `shaders/layers/terrain/cull.wgsl` is their twin.
//!
//! Everything here is `#[inline(always)]`, so that it is compiled for the instruction set that the caller dispatched.

use fearless_simd::{f32x16, i32x16, prelude::*};
use glam::{UVec2, Vec3, Vec4};

use crate::geometry::aabb::Aabb;
use crate::geometry::curvature::{Curvature, DROP_ROUNDING};
use crate::terrain::cluster_lod::ClusterLevels;
use crate::terrain::cluster_shape::ClusterShape;
use crate::terrain::clusters::{GroupSummary, LANES};
use crate::terrain::constants::{CLUSTER_QUADS, GROUP_CLUSTERS, TILE_GROUPS};
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::snapshot::SelectedTile;
use crate::terrain::stitch::Side;

pub(super) const GROUP_QUADS: u32 = GROUP_CLUSTERS * CLUSTER_QUADS;
/// The lanes along each [`Side`] of a group.
const SIDE_LANES: [u32; 4] = [0x1111, 0x8888, 0x000f, 0xf000];
pub(super) const LANE_COLUMN: [i32; LANES] = [0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3];
pub(super) const LANE_ROW: [i32; LANES] = [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3];

/// The indices of the set bits.
#[inline(always)]
pub(super) fn bits(mut mask: u32) -> impl Iterator<Item = usize> {
    (0..mask.count_ones()).map(move |_| {
        let bit = mask.trailing_zeros();
        mask &= mask - 1;
        bit as usize % LANES
    })
}

/// One group of a selected tile.
#[derive(Clone, Copy)]
pub(super) struct GroupRef<'a> {
    pub selected: &'a SelectedTile,
    pub at: UVec2,
}

impl GroupRef<'_> {
    #[inline(always)]
    pub fn index(&self) -> usize {
        (self.at.y * TILE_GROUPS + self.at.x) as usize
    }

    #[inline(always)]
    pub fn level(&self) -> u32 {
        self.selected.tile.key().level
    }

    #[inline(always)]
    pub fn summary(&self) -> &GroupSummary {
        &self.selected.tile.clusters.summaries[self.index()]
    }

    #[inline(always)]
    pub fn first_sample(&self) -> UVec2 {
        self.selected.tile.key().first_sample() + self.at * (GROUP_QUADS << self.level())
    }

    #[inline(always)]
    pub fn aabb(&self, camera: &GridCamera) -> Aabb {
        camera.aabb(self.first_sample(), GROUP_QUADS, self.level(), [self.summary().low, self.summary().high])
    }

    /// The lanes whose slope bounds hold as drawn: the regular clusters that stitching does not change.
    #[inline(always)]
    pub fn unstitched(&self) -> u32 {
        let on_side = [self.at.x == 0, self.at.x == TILE_GROUPS - 1, self.at.y == 0, self.at.y == TILE_GROUPS - 1];
        let mut lanes = self.summary().regular;
        for side in Side::ALL {
            if on_side[side as usize] && self.selected.gaps.on(side) != 0 {
                lanes &= !SIDE_LANES[side as usize];
            }
        }
        lanes
    }

    /// The position in the tile of a lane's cluster.
    #[inline(always)]
    pub fn cluster(&self, lane: usize) -> UVec2 {
        self.at * GROUP_CLUSTERS + UVec2::new(lane as u32 % GROUP_CLUSTERS, lane as u32 / GROUP_CLUSTERS)
    }

    /// Those of `lanes` whose slope bounds hold at their level of detail.
    #[inline(always)]
    pub fn with_plain_shape(&self, lanes: u32, levels: &ClusterLevels) -> u32 {
        let is_plain = |&lane: &usize| levels.shape(self.cluster(lane)).is_none_or(ClusterShape::is_plain);
        if levels.has_coarse { bits(lanes).filter(is_plain).map(|lane| 1 << lane).sum() } else { lanes }
    }
}

/// The boxes of a group's clusters in metres relative to the eye, as X, Y and Z. They may hang over the map's edge.
#[derive(Clone, Copy)]
pub(super) struct Boxes<S: Simd> {
    pub min: [f32x16<S>; 3],
    pub max: [f32x16<S>; 3],
}

#[inline(always)]
fn relative<S: Simd>(camera: &GridCamera, axis: usize, grid: i32x16<S>) -> f32x16<S> {
    let eye = &camera.eye;
    ((grid - eye.whole[axis]).to_float::<f32x16<S>>() - eye.fraction[axis]) * eye.scale[axis]
}

impl<S: Simd> Boxes<S> {
    #[inline(always)]
    pub fn new(simd: S, camera: &GridCamera, group: GroupRef) -> Self {
        let bounds = &group.selected.tile.clusters.groups[group.index()];
        let (low, high) = (i32x16::load_array_ref(simd, &bounds.low), i32x16::load_array_ref(simd, &bounds.high));
        Self::in_grid(simd, camera, group.first_sample(), CLUSTER_QUADS << group.level(), low, high)
    }

    /// 4×4 boxes of `side` samples each.
    #[inline(always)]
    fn in_grid(simd: S, camera: &GridCamera, first: UVec2, side: u32, low: i32x16<S>, high: i32x16<S>) -> Self {
        let (first, side) = (first.as_ivec2(), side as i32);
        let x = i32x16::load_array(simd, LANE_COLUMN) * side + first.x;
        let z = i32x16::load_array(simd, LANE_ROW) * side + first.y;
        Self {
            min: [relative(camera, 0, x), relative(camera, 1, low), relative(camera, 2, z)],
            max: [relative(camera, 0, x + side), relative(camera, 1, high), relative(camera, 2, z + side)],
        }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Aabb {
        Aabb {
            min: Vec3::new(self.min[0][lane], self.min[1][lane], self.min[2][lane]),
            max: Vec3::new(self.max[0][lane], self.max[1][lane], self.max[2][lane]),
        }
    }

    /// [`Curvature::around`] for each box.
    #[inline(always)]
    pub fn lowered(&self, curvature: Curvature) -> Self {
        if curvature.is_flat() {
            return *self;
        }
        let Self { mut min, mut max } = *self;
        let (near_x, near_z) = (min[0].max(-max[0]).max(0.0), min[2].max(-max[2]).max(0.0));
        let (far_x, far_z) = (max[0].max(-min[0]), max[2].max(-min[2]));
        max[1] -= near_x.mul_add(near_x, near_z * near_z) * (curvature.0 * (1.0 - DROP_ROUNDING));
        min[1] -= far_x.mul_add(far_x, far_z * far_z) * (curvature.0 * (1.0 + DROP_ROUNDING));
        Self { min, max }
    }

    /// The greatest value of `plane.xyz · point + plane.w` over each box.
    #[inline(always)]
    pub fn support(&self, plane: Vec4) -> f32x16<S> {
        let x = if plane.x > 0.0 { self.max[0] } else { self.min[0] };
        let y = if plane.y > 0.0 { self.max[1] } else { self.min[1] };
        let z = if plane.z > 0.0 { self.max[2] } else { self.min[2] };
        x.mul_add(plane.x, y.mul_add(plane.y, z.mul_add(plane.z, plane.w)))
    }

    /// The lanes that are outside none of the frustum planes in `crossed`.
    #[inline(always)]
    pub fn in_frustum(&self, camera: &GridCamera, crossed: u32) -> u32 {
        let (boxes, mut outside) = (self.lowered(camera.frustum.curvature), 0);
        for plane in bits(crossed) {
            outside |= boxes.support(camera.frustum.planes[plane]).simd_lt(0.0).to_bitmask();
        }
        !outside as u32
    }

    /// The lanes whose every triangle faces away, by a margin that snapping cannot undo.
    ///
    /// A triangle with slope `g` through `p` faces the eye if the eye is above its plane: `g · p.xz − p.y > 0`.
    #[inline(always)]
    pub fn back_facing(&self, simd: S, camera: &GridCamera, group: GroupRef) -> u32 {
        let bounds = &group.selected.tile.clusters.groups[group.index()];
        let quad = camera.eye.scale * Vec3::new(1.0, 0.0, 1.0) * (1 << group.level()) as f32;
        let (east, south) = (camera.eye.scale.y / quad.x, camera.eye.scale.y / quad.z);
        let east = [
            f32x16::load_array_ref(simd, &bounds.east_min) * east,
            f32x16::load_array_ref(simd, &bounds.east_max) * east,
        ];
        let south = [
            f32x16::load_array_ref(simd, &bounds.south_min) * south,
            f32x16::load_array_ref(simd, &bounds.south_max) * south,
        ];

        let viewport = &camera.projection.viewport;
        let mut rays = *self;
        if viewport.orthographic {
            let forward = viewport.forward.as_vec3();
            rays.min = [f32x16::splat(simd, forward.x), f32x16::splat(simd, forward.y), f32x16::splat(simd, forward.z)];
            rays.max = rays.min;
        }
        let above = greatest_product(east, rays.min[0], rays.max[0])
            + greatest_product(south, rays.min[2], rays.max[2])
            - rays.min[1];

        let [x, y, z] = [rays.max[0].max(-rays.min[0]), rays.max[1].max(-rays.min[1]), rays.max[2].max(-rays.min[2])];
        let distance_squared = x.mul_add(x, y.mul_add(y, z * z));
        // The two legs are no longer than run plus rise, and the third side is no longer than both.
        let legs = east[1].max(-east[0]).mul_add(quad.x, south[1].max(-south[0]).mul_add(quad.z, quad.x + quad.z));
        let margin = legs * distance_squared * (4.0 * camera.projection.back_face_margin() / (quad.x * quad.z));
        (above + margin).simd_lt(0.0).to_bitmask() as u32 & group.unstitched()
    }
}

/// A bit for each of a tile's groups.
#[derive(Clone, Copy)]
pub(super) struct GroupsInView {
    /// The groups that have clusters and touch the frustum.
    pub touching: u64,
    /// The groups that may be partly outside the frustum.
    pub crossing: u64,
}

impl GroupsInView {
    /// `crossed` has the frustum planes that the tile crosses.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, camera: &GridCamera, selected: &SelectedTile, crossed: u32) -> Self {
        let mut groups = Self { touching: selected.tile.clusters.occupied, crossing: 0 };
        for quarter in (0..4).filter(|_| crossed != 0) {
            let first = GroupRef { selected, at: UVec2::new(quarter % 2, quarter / 2) * (TILE_GROUPS / 2) };
            let summaries = &selected.tile.clusters.summaries[first.index()..];
            let summary = |lane: usize| &summaries[lane / 4 * TILE_GROUPS as usize + lane % 4];
            let (low, high) =
                (i32x16::from_fn(simd, |lane| summary(lane).low), i32x16::from_fn(simd, |lane| summary(lane).high));
            let boxes = Boxes::in_grid(simd, camera, first.first_sample(), GROUP_QUADS << first.level(), low, high);
            let (lowered, mut partly_outside) = (boxes.lowered(camera.frustum.curvature), 0);
            for plane in bits(crossed) {
                partly_outside |= lowered.support(-camera.frustum.planes[plane]).simd_gt(0.0).to_bitmask();
            }
            // Spreads a 4×4 mask into its quarter of the tile's 8×8 mask.
            let spread = |lanes: u64| {
                (lanes & 0xf | (lanes & 0xf0) << 4 | (lanes & 0xf00) << 8 | (lanes & 0xf000) << 12) << first.index()
            };
            groups.touching &= !spread((!boxes.in_frustum(camera, crossed)).into());
            groups.crossing |= spread(partly_outside);
        }
        groups
    }
}

#[inline(always)]
fn greatest_product<S: Simd>(slope: [f32x16<S>; 2], min: f32x16<S>, max: f32x16<S>) -> f32x16<S> {
    (slope[0] * min).max(slope[0] * max).max((slope[1] * min).max(slope[1] * max))
}
