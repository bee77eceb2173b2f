//! What the heightfield knows of the block volumes under and on it: their holes, and which tiles they need.
//!
//! A view has each volume either *open* or *closed*, as a whole. It is open if the eye is near and every tile that the
//! volume pins has split. Then its blocks are drawn and its holes are not. Otherwise lids close the holes and no block
//! is drawn, so the solid is closed either way.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use glam::{DVec2, DVec3, IVec3, UVec2, Vec3Swizzles};

use super::grid_camera::GridCamera;
use super::layout::{Layout, TileKey};
use super::rim::QuadMask;
use super::split::Splitter;
use crate::geometry::rect::Rect;

/// A terrain has at most this many volumes: a set of them is the bits of a `u64`.
pub(crate) const MAX_VOLUMES: usize = u64::BITS as usize;

/// How a volume meets the heightfield. Boxes are on the grid of (column, height step, row).
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Outline {
    pub bounds: [IVec3; 2],
    /// The volume is closed to an eye that is farther than this many metres from `bounds`.
    pub reach: f64,
    /// The tiles that must split, sorted. Coarser ground would cut into the volume's air or miss its holes.
    pub pins: Vec<TileKey>,
    /// The quads that the volume removes from each leaf tile.
    pub holes: BTreeMap<TileKey, QuadMask>,
    /// Boxes round the ground that is taken out. A sight line gets under the ground only through one of them.
    pub mouths: Vec<[IVec3; 2]>,
    /// A counter that changes whenever an answer of [`BlockVolume::crowds`] may have changed.
    pub surface_revision: u64,
}

/// Lower bounds on distances from the eye, in metres.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Clearances {
    /// The distance to anything solid, if the eye is in air that the volume has dug out. Otherwise it is zero.
    pub dug: f32,
    /// The distance to the blocks that are built on the ground.
    pub to_built: f32,
}

/// A stretch of a ray on which blocks take the heightfield's place.
#[derive(Debug, Clone, Copy)]
pub(crate) struct BlockRun {
    pub stretch: [f64; 2],
    /// If not, it is air that has been dug out.
    pub is_solid: bool,
    /// The normals of the faces through which the ray enters and leaves, towards the ray. They are zero at its ends.
    pub faces: [DVec3; 2],
}

/// An area whose blocks are still to be built, so that no query about it is exact.
#[derive(Debug)]
pub(crate) struct UnbuiltVolume {
    pub samples: Rect,
    /// Whether a query has needed it.
    pub is_asked: AtomicBool,
}

/// A block volume, at one revision.
pub(crate) trait BlockVolume: Any + Send + Sync + std::fmt::Debug {
    fn outline(&self) -> &Outline;
    fn clearance(&self, camera: &GridCamera) -> Clearances;
    /// Whether a point of the grid is in air that the volume has dug out, or over one of its holes.
    fn is_dug(&self, point: DVec3) -> bool;
    /// Appends the runs along a stretch of a ray on the grid, up to the first solid one.
    fn runs(&self, from: DVec3, along: DVec3, stretch: [f64; 2], runs: &mut Vec<BlockRun>);
    /// Appends boxes on the grid for the solid blocks between two corners that have a face to the air.
    fn exposed_blocks(&self, corners: [DVec3; 2], boxes: &mut Vec<[DVec3; 2]>);
    /// Above this height in steps, the ground between two samples has no cave in it. `None` if it has none at all.
    fn roof(&self, first: UVec2, last: UVec2) -> Option<i32>;
    /// Whether an object would reach into a cave, hang over a hole or stand in a building. `foot` is its lowest point
    /// on the grid, and `radius` its half-width in samples.
    fn crowds(&self, foot: DVec3, radius: DVec2) -> bool;
}

/// A terrain's volumes. Each one's place in the list is its bit in a set.
#[derive(Debug, Clone, Default)]
pub(crate) struct BlockVolumes(pub Option<Arc<[Arc<dyn BlockVolume>]>>);

impl BlockVolumes {
    pub const ALL: u64 = u64::MAX;

    /// The volumes in a set, each with its index.
    pub fn among(&self, set: u64) -> impl Iterator<Item = (usize, &dyn BlockVolume)> + Clone {
        let all = self.0.as_deref().unwrap_or_default().iter().map(|volume| &**volume);
        all.enumerate().filter(move |(number, _)| set >> number & 1 == 1)
    }

    pub(super) fn matching(&self, set: u64, holds: impl Fn(&Outline) -> bool) -> u64 {
        self.among(set).map(|(number, volume)| u64::from(holds(volume.outline())) << number).sum()
    }

    /// The set of volumes that an eye is near enough to open.
    pub fn near(&self, layout: &Layout, eye_in_grid: DVec3) -> u64 {
        self.matching(Self::ALL, |outline| {
            let [min, max] = outline.bounds.map(|corner| corner.as_dvec3());
            ((eye_in_grid.clamp(min, max) - eye_in_grid) * layout.scale()).length() < outline.reach
        })
    }

    /// The set of volumes in `near` whose pinned tiles have all split.
    pub(super) fn open(&self, near: u64, splitter: &Splitter) -> u64 {
        let splits = |key: &TileKey| splitter.level_at(key.child(0)) < key.level;
        self.matching(near, |outline| !splitter.cache.roots.is_empty() && outline.pins.iter().all(splits))
    }

    /// The eye's distance to the solid, given its distance to the ground with every volume closed.
    pub(super) fn clearance(&self, camera: &GridCamera, to_ground: f32) -> f32 {
        let clearances = self.among(camera.open).map(|(_, volume)| volume.clearance(camera));
        let (dug, above) = clearances
            .fold((0.0, to_ground), |(dug, above), clearance| (clearance.dug.max(dug), clearance.to_built.min(above)));
        above.max(dug)
    }

    /// Whether a hole of an open volume touches the frustum.
    pub(super) fn has_opening_in_view(&self, camera: &GridCamera) -> bool {
        let in_view = |&[min, max]: &[IVec3; 2]| camera.frustum.touches(&camera.eye.aabb(min, max));
        self.matching(camera.open, |outline| outline.mouths.iter().any(in_view)) != 0
    }

    /// [`BlockVolume::crowds`] for any volume, open or closed.
    #[inline]
    pub fn crowd(&self, foot: DVec3, radius: DVec2) -> bool {
        self.among(Self::ALL).any(|(_, volume)| volume.crowds(foot, radius))
    }

    /// The first and last sample of the volumes whose surface is not as it was in `before`.
    pub fn changed_since<'a>(&'a self, before: &'a Self) -> impl Iterator<Item = [UVec2; 2]> {
        let states = |volumes: &'a Self| {
            volumes.among(Self::ALL).map(|(_, volume)| (volume.outline().bounds, volume.outline().surface_revision))
        };
        let lacking = move |from, other| states(from).filter(move |state| states(other).all(|known| known != *state));
        let changed = lacking(self, before).chain(lacking(before, self));
        changed.map(|(bounds, _)| bounds.map(|corner| corner.max(IVec3::ZERO).as_uvec3().xz()))
    }

    /// [`BlockVolume::roof`] over the volumes in `open`.
    #[inline]
    pub fn roof(&self, open: u64, first: UVec2, last: UVec2) -> Option<i32> {
        self.among(open).filter_map(|(_, volume)| volume.roof(first, last)).max()
    }
}
