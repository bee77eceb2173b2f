//! A camera on a terrain's grid, with what culling needs to know of its surroundings.

use glam::{DVec2, DVec3, IVec3, UVec2, Vec3, Vec3Swizzles};

use super::cluster_lod::ClusterRule;
use super::constants::TILE_QUADS;
use super::tile::Tile;
use crate::geometry::aabb::Aabb;
use crate::geometry::frustum::Frustum;
use crate::geometry::grid_eye::GridEye;
use crate::geometry::projection::Projection;

/// What stands on the ground brings the near plane no nearer than this, in metres. Whatever is within it is cut.
const LEAST_NEAR: f64 = 0.25;

/// A camera, placed on a terrain's grid.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct GridCamera {
    pub eye: GridEye,
    pub eye_in_grid: DVec3,
    pub projection: Projection,
    pub frustum: Frustum,
    pub cluster_rule: ClusterRule,
    /// The distance to the near plane, or what it would be if the host had not set one. No ground is nearer.
    pub clearance: f64,
    pub is_near_fixed: bool,
    pub last_sample: UVec2,
    /// The underside of the solid, in height steps.
    pub floor: i32,
    /// The block volumes that are drawn, with their holes open: see [`BlockVolumes`](super::volume::BlockVolumes).
    pub open: u64,
    /// The eye and the near rectangle are in air, above the ground or in a cave, so whatever is solid may occlude.
    pub in_air: bool,
    /// The eye and the near rectangle are above the heightfield, taken with its holes closed.
    pub is_above_ground: bool,
    /// The eye and the near rectangle are above the ground, and no sight line can get under it. The ground may then
    /// occlude as if it had no caves and were solid down to the floor.
    pub outside: bool,
}

/// The camera and the tiles of a frame, which tell whether an answer from the GPU about that frame still holds.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ViewStamp {
    pub camera: GridCamera,
    /// The tile cache's count of changes.
    pub tile_changes: u64,
}

impl ViewStamp {
    pub fn holds_for(&self, now: &Self) -> bool {
        self.tile_changes == now.tile_changes && self.camera.sees_much_the_same_as(&now.camera)
    }
}

impl GridCamera {
    /// Brings the near plane in before something. `clearance` gives the distance to that, if it is under its argument.
    pub fn bring_near_plane_before(&mut self, clearance: impl FnOnce(f32) -> f32) {
        let Projection { viewport, near, far, .. } = self.projection;
        if near > LEAST_NEAR && !self.is_near_fixed {
            let stretch = viewport.corner_stretch() / 0.9;
            let room = clearance((near * stretch) as f32);
            self.projection = Projection::new(viewport, (f64::from(room) / stretch).clamp(LEAST_NEAR, near), far);
        }
    }

    /// Metres from another camera's eye to its own.
    pub fn offset_from(&self, other: &Self) -> DVec3 {
        (self.eye_in_grid - other.eye_in_grid) * self.eye.scale.as_dvec3()
    }

    /// Whether the eye has since moved less than a twentieth of its distance to the ground, and turned less than 3°.
    pub fn sees_much_the_same_as(&self, now: &Self) -> bool {
        const SHARE: f64 = 0.05;
        let moved = ((now.eye_in_grid - self.eye_in_grid) * now.eye.scale.as_dvec3()).length();
        let (before, after) = (&self.projection.viewport, &now.projection.viewport);
        moved <= SHARE * now.clearance
            && before.forward.distance(after.forward).max(before.up.distance(after.up)) < SHARE
            && (self.eye.scale, before.middle, before.half_extent, before.size)
                == (now.eye.scale, after.middle, after.half_extent, after.size)
    }

    /// The box of `side`² quads of a level from the sample `first`, between two heights.
    #[inline(always)]
    pub fn aabb(&self, first: UVec2, side: u32, level: u32, [low, high]: [i32; 2]) -> Aabb {
        let [min, max] = [first, first + (side << level)].map(|sample| sample.min(self.last_sample).as_ivec2());
        self.eye.aabb(IVec3::new(min.x, low, min.y), IVec3::new(max.x, high, max.y))
    }

    /// The box round a tile's ground.
    pub fn tile_aabb(&self, tile: &Tile) -> Aabb {
        self.aabb(tile.key().first_sample(), TILE_QUADS, tile.key().level, tile.clusters.range)
    }

    /// The box round a tile's ground, walls and floor.
    pub fn column_aabb(&self, tile: &Tile) -> Aabb {
        self.aabb(tile.key().first_sample(), TILE_QUADS, tile.key().level, [self.floor, tile.detail().range[1]])
    }

    /// Where rays come from, as (column, row): going outwards from there is front to back.
    pub fn ray_origin(&self) -> DVec2 {
        let viewport = &self.projection.viewport;
        self.eye_in_grid.xz() - if viewport.orthographic { viewport.forward.xz() * 1e18 } else { DVec2::ZERO }
    }

    /// The direction from a point, relative to the eye, back along its ray.
    #[inline(always)]
    pub fn towards_viewer(&self, point: Vec3) -> Vec3 {
        let viewport = &self.projection.viewport;
        -if viewport.orthographic { viewport.forward.as_vec3() } else { point }
    }
}
