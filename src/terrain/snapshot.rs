//! What one frame of one view draws from: the camera on the grid and the selected tiles. Culling needs nothing else,
//! so a copy of it can go to another thread.

use std::sync::Arc;

use glam::{DVec2, DVec3, IVec3, UVec2, Vec3, Vec3Swizzles};

use super::cache::Slot;
use super::constants::{CLUSTERS_PER_TILE, TILE_QUADS};
use super::hollow::Hollows;
use super::stitch::Gaps;
use super::tile::Tile;
use crate::geometry::aabb::Aabb;
use crate::geometry::frustum::Frustum;
use crate::geometry::grid_eye::GridEye;
use crate::geometry::projection::Projection;

/// A cluster of a resident tile: the slot, then ten bits of group and lane. Both paths draw from lists of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct ClusterId(pub u32);

impl ClusterId {
    /// Pads a list to whole batches, and draws nothing.
    pub const NONE: Self = Self(u32::MAX);

    pub fn new(slot: Slot, index: u32) -> Self {
        Self(slot.0 * CLUSTERS_PER_TILE + index)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct SelectedTile {
    pub tile: Arc<Tile>,
    pub slot: Slot,
    pub gaps: Gaps,
}

/// A camera, placed on a terrain's grid.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Sight {
    pub eye: GridEye,
    pub eye_in_grid: DVec3,
    pub projection: Projection,
    pub frustum: Frustum,
    /// Where the near plane is, or would be if the host had not set it: no ground is nearer.
    pub clearance: f64,
    pub is_near_fixed: bool,
    pub last_sample: UVec2,
    /// The underside of the solid, in height steps.
    pub floor: i32,
    /// The block volumes that are drawn, with their holes open: see [`Hollows`].
    pub open: u64,
    /// The eye and the near rectangle are in air, above the ground or in a cave, so whatever is solid may occlude.
    pub in_air: bool,
    /// They are above the heightfield, as it is with its holes closed.
    pub is_above_ground: bool,
    /// They are above the ground, and no sight line can get under it. So it may occlude as if it had no caves and were
    /// solid down to the floor.
    pub outside: bool,
}

impl Sight {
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

#[derive(Debug, Default)]
pub(crate) struct Snapshot {
    pub sight: Sight,
    /// They cover the map, front to back.
    pub tiles: Vec<SelectedTile>,
    pub hollows: Hollows,
}

impl Snapshot {
    /// Like `clone_from`: it keeps its allocation.
    pub fn copy_from(&mut self, other: &Self) {
        self.sight = other.sight;
        self.tiles.clone_from(&other.tiles);
        self.hollows.clone_from(&other.hollows);
    }
}

/// The cells `0..count` of `side` samples from `first`, in an order that is front to back for rays from `origin`.
#[inline(always)]
pub(crate) fn outwards(origin: f64, first: u32, side: u32, count: u32) -> impl Iterator<Item = u32> + Clone {
    let nearest = (((origin - f64::from(first)) / f64::from(side)) as u32).min(count - 1);
    (0..count).map(move |step| if nearest + step < count { nearest + step } else { count - 1 - step })
}
