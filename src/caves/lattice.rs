//! Where blocks and chunks lie on a terrain's grid.
//!
//! Blocks are as near to 1 m as lines up with the samples. A *supercell* is the smallest rectangle that is made of both
//! whole quads and whole blocks: one block of several quads, or one quad of several blocks. Holes are made of
//! supercells.

use glam::{DVec2, DVec3, IVec2, IVec3, Vec3Swizzles};

use crate::geometry::grid_eye::GridEye;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::layout::Layout;

/// Blocks along a chunk's side.
pub(crate) const CHUNK: i32 = 16;
pub(crate) const CHUNK_BLOCKS: usize = CHUNK.pow(3) as usize;
/// The outward normal of each face of a block or chunk. Face `2 × axis` is at the minimum, so `face ^ 1` is opposite.
pub(crate) const FACES: [IVec3; 6] = [IVec3::NEG_X, IVec3::X, IVec3::NEG_Y, IVec3::Y, IVec3::NEG_Z, IVec3::Z];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct BlockLattice {
    /// The quads, and the blocks, along a supercell's sides.
    pub quads: IVec2,
    pub blocks: IVec2,
    /// A block's size in units of the grid.
    pub size: DVec3,
    /// The grid's height at level zero, which is 0 m.
    zero: f64,
}

impl BlockLattice {
    pub fn new(layout: &Layout) -> Self {
        let spacing = DVec2::from(layout.spacing);
        let [quads, blocks] = [spacing.recip(), spacing].map(|ratio| ratio.round().max(DVec2::ONE));
        let samples = quads / blocks;
        let height = (samples * spacing).element_product().sqrt();
        Self {
            quads: quads.as_ivec2(),
            blocks: blocks.as_ivec2(),
            size: DVec3::new(samples.x, height / layout.height_step, samples.y),
            zero: -layout.height_offset / layout.height_step,
        }
    }

    pub fn blocks_from_grid(&self, point: DVec3) -> DVec3 {
        (point - DVec3::Y * self.zero) / self.size
    }

    /// Converts a height from steps to blocks.
    pub fn level(&self, steps: f64) -> f64 {
        (steps - self.zero) / self.size.y
    }

    pub fn grid_from_blocks(&self, point: IVec3) -> DVec3 {
        // Multiplying first keeps the corners of supercells exact.
        let plan = point.xz().as_dvec2() * self.quads.as_dvec2() / self.blocks.as_dvec2();
        DVec3::new(plan.x, f64::from(point.y) * self.size.y + self.zero, plan.y)
    }

    /// A box of the grid that holds a box of blocks.
    pub fn grid_box(&self, min: IVec3, max: IVec3) -> [IVec3; 2] {
        let limit = DVec3::splat(f64::from((1 << 30) - 1));
        [self.grid_from_blocks(min).floor(), self.grid_from_blocks(max).ceil()]
            .map(|corner| corner.clamp(-limit, limit).as_ivec3())
    }

    /// The eye among the blocks. All their corners are placed through this, so each has the same bits in any chunk.
    pub fn eye(&self, camera: &GridCamera) -> GridEye {
        GridEye::new(self.blocks_from_grid(camera.eye_in_grid), camera.eye.scale.as_dvec3() * self.size)
    }
}

/// A box of cells of any size, with a linear index for each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub first: IVec3,
    pub size: IVec3,
}

impl Span {
    /// The box from `first` up to, but not including, `end`.
    pub fn new(first: IVec3, end: IVec3) -> Self {
        Self { first, size: (end - first).max(IVec3::ZERO) }
    }

    pub fn end(&self) -> IVec3 {
        self.first + self.size
    }

    pub fn count(&self) -> usize {
        self.size.as_u64vec3().element_product() as usize
    }

    /// A cell's linear index, or `None` outside the box. Y runs fastest, then X.
    #[inline]
    pub fn index(&self, at: IVec3) -> Option<usize> {
        let at = at.wrapping_sub(self.first);
        at.as_uvec3()
            .cmplt(self.size.as_uvec3())
            .all()
            .then(|| ((at.z * self.size.x + at.x) * self.size.y + at.y) as usize)
    }

    #[inline]
    pub fn position(&self, index: usize) -> IVec3 {
        let (column, y) = (index as i32 / self.size.y, index as i32 % self.size.y);
        self.first + IVec3::new(column % self.size.x, y, column / self.size.x)
    }

    /// The cells, in index order.
    pub fn cells(self) -> impl Iterator<Item = IVec3> + Clone {
        let (first, end) = (self.first, self.end());
        plan(first.xz(), end.xz()).flat_map(move |at| (first.y..end.y).map(move |y| at_level(at, y)))
    }
}

/// The points from `first` up to, but not including, `end`, row by row.
pub(crate) fn plan(first: IVec2, end: IVec2) -> impl Iterator<Item = IVec2> + Clone {
    (first.y..end.y).flat_map(move |z| (first.x..end.x).map(move |x| IVec2::new(x, z)))
}

#[inline]
pub(crate) fn at_level(column: IVec2, y: i32) -> IVec3 {
    IVec3::new(column.x, y, column.y)
}

/// The chunk that holds a block.
#[inline]
pub(crate) fn chunk_of(block: IVec3) -> IVec3 {
    block >> CHUNK.ilog2()
}
