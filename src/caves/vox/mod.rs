//! MagicaVoxel models, and how they are set into a block volume.

mod chunks;
mod read;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use glam::{IVec2, IVec3, Vec3Swizzles};

use self::read::Voxels;
use super::block::Block;
use super::blocks::{Blocks, check_digging};
use super::ground::{MAX_LEVEL, SiteGround};
use super::lattice::{Span, at_level, plan};
use crate::error::{Error, Result, require};

const MAX_DUG: usize = 1 << 28;

/// The voxels of a `.vox` file, with its palette, as its scene shows them in the first frame.
///
/// The file's Z is up and its Y is north. Hidden objects and layers are left out; materials count as opaque colours.
#[derive(Debug, Clone)]
pub struct VoxModel(Arc<Voxels>);

impl VoxModel {
    /// Reads a file of up to 256 MiB, 2²⁵ voxels and 2,048 voxels a side.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        read::open(path).map(|voxels| Self(Arc::new(voxels))).map_err(|cause| Error::file(path, cause))
    }

    /// The size of the model's bounding box in voxels: east, up and south.
    pub fn size(&self) -> [u32; 3] {
        self.0.size.as_uvec3().into()
    }

    /// The number of voxels in the model.
    pub fn voxels(&self) -> usize {
        self.0.cells.len()
    }
}

/// Where a [`VoxModel`] goes.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct VoxPlacement {
    /// X and Z of the model's middle.
    pub at: [f64; 2],
    /// Metres from the lowest ground under the model up to its underside. A negative lift sinks it.
    pub lift: f64,
    /// Quarter turns, clockwise from above.
    pub quarter_turns: i32,
    /// Whether to dig out the model's bounding box, so that its rooms are air. Otherwise the model is added to the
    /// ground.
    pub digs: bool,
}

impl VoxPlacement {
    /// Standing on the ground at X, Z.
    pub fn new(x: f64, z: f64) -> Self {
        Self { at: [x, z], lift: 0.0, quarter_turns: 0, digs: false }
    }
}

/// A model with its place among the blocks.
#[derive(Debug, Clone)]
pub(super) struct Stamp {
    voxels: Arc<Voxels>,
    placement: VoxPlacement,
    first: IVec2,
    /// The placement's lift, in blocks.
    lift: i32,
}

impl Stamp {
    pub fn new(model: &VoxModel, placement: VoxPlacement, middle: IVec2, lift: i32) -> Self {
        let mut stamp = Self { voxels: model.0.clone(), placement, first: middle, lift };
        stamp.first -= stamp.size().xz() / 2;
        stamp
    }

    fn size(&self) -> IVec3 {
        if self.placement.quarter_turns % 2 == 0 { self.voxels.size } else { self.voxels.size.zyx() }
    }

    fn turn(&self, cell: IVec3) -> IVec3 {
        let back = self.voxels.size - 1 - cell;
        let turned = [cell.xz(), IVec2::new(back.z, cell.x), back.xz(), IVec2::new(cell.z, back.x)];
        at_level(turned[self.placement.quarter_turns.rem_euclid(4) as usize], cell.y)
    }

    pub fn area(&self) -> [IVec2; 2] {
        [self.first, self.first + self.size().xz()]
    }

    pub fn span(&self, ground: &SiteGround) -> Result<Span> {
        let [first, end] = self.area();
        let lowest = plan(first, end).map(|at| ground.column(at).surface).filter(|&level| level > -MAX_LEVEL).min();
        let [x, z] = self.placement.at;
        let lowest =
            lowest.ok_or_else(|| Error::Invalid(format!("there is no ground under the model at X {x}, Z {z}")))?;
        Ok(Span { first: at_level(first, lowest + self.lift), size: self.size() })
    }

    pub fn apply(&self, blocks: &mut Blocks) -> Result<()> {
        let span @ Span { first, .. } = self.span(&blocks.ground)?;
        if self.placement.digs {
            require!(span.count() <= MAX_DUG, "a model that is dug in may have a box of {MAX_DUG} blocks at most");
            check_digging(blocks, span)?;
            span.cells().for_each(|at| _ = blocks.set(at, Block::AIR));
        }
        for &(cell, colour) in &self.voxels.cells {
            blocks.set(first + self.turn(cell.map(i32::from).into()), self.voxels.palette[usize::from(colour)]);
        }
        Ok(())
    }
}
