//! The blocks of a site, and which of its supercells they open. A copy shares its chunks until it changes them.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{IVec2, IVec3, Vec3Swizzles};

use super::block::{Block, Packed, cell_index};
use super::ground::SiteGround;
use super::lattice::{CHUNK, Span, at_level, chunk_of, plan};
use crate::error::{Error, Result};

/// What a cell is, once the terrain is taken into account.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BlockCell {
    /// A whole block under the crust.
    Rock,
    /// A whole block in or over the crust. In a closed supercell it overlaps the heightfield's solid.
    Built,
    /// Air under the crust.
    Cave,
    /// Air where the crust has been opened, and above that.
    Shaft,
    /// Left to the heightfield: the crust of a closed supercell, and the air above it.
    Crust,
}

#[derive(Debug, Clone)]
pub(super) struct Blocks {
    pub ground: Arc<SiteGround>,
    pub chunks: Span,
    /// The blocks of each chunk, or `None` where the terrain is untouched.
    pub packed: Vec<Option<Arc<Packed>>>,
    /// A bit for each of the ground's columns whose supercell is open.
    open: Vec<u64>,
    /// The supercells that are open.
    pub open_supercells: BTreeSet<[i32; 2]>,
    /// Supercells whose crust has been written to since [`Blocks::settle`].
    unsettled: BTreeSet<[i32; 2]>,
}

impl Blocks {
    pub fn new(ground: SiteGround, chunks: Span) -> Self {
        Self {
            open: vec![0; ground.columns().len().div_ceil(64)],
            ground: Arc::new(ground),
            chunks,
            packed: vec![None; chunks.count()],
            open_supercells: BTreeSet::new(),
            unsettled: BTreeSet::new(),
        }
    }

    #[inline]
    pub fn chunk(&self, chunk: IVec3) -> Option<&Packed> {
        self.packed[self.chunks.index(chunk)?].as_deref()
    }

    #[inline]
    pub fn get(&self, at: IVec3) -> Block {
        self.chunk(chunk_of(at)).map_or(Block::TERRAIN, |packed| packed.get(cell_index(at)))
    }

    /// Whether a block can be set. Every face needs a cell of the site in front of it, and every cave a wall.
    pub fn holds(&self, at: IVec3) -> bool {
        at.cmpgt(self.chunks.first * CHUNK).all() && at.cmplt(self.chunks.end() * CHUNK - 1).all()
    }

    /// Whether a cell that [`Blocks::holds`] accepts can be dug out.
    pub fn can_dig(&self, at: IVec3) -> bool {
        let column = self.ground.column(at.xz());
        at.y >= column.top || (column.is_diggable() && at.y >= self.ground.deepest)
    }

    /// Sets a block, and returns whether anything changed. Call [`Blocks::settle`] afterwards.
    #[inline]
    pub fn set(&mut self, at: IVec3, mut block: Block) -> bool {
        let Some(index) = self.chunks.index(chunk_of(at)).filter(|_| self.holds(at)) else { return false };
        let column = self.ground.column(at.xz());
        if block == Block::AIR && (at.y >= column.top || !self.can_dig(at)) {
            block = Block::TERRAIN;
        }
        let old = self.packed[index].as_ref().map_or(Block::TERRAIN, |packed| packed.get(cell_index(at)));
        if old == block {
            return false;
        }
        Arc::make_mut(self.packed[index].get_or_insert_default()).set(cell_index(at), block);
        if at.y >= column.base && (old == Block::AIR || block == Block::AIR) {
            self.unsettled.insert(at.xz().div_euclid(self.ground.lattice.blocks).into());
        }
        true
    }

    /// Opens the supercells that have air in their crust, and closes the others. Returns those that changed.
    pub fn settle(&mut self) -> Vec<IVec2> {
        let mut changed = Vec::new();
        for supercell in std::mem::take(&mut self.unsettled) {
            let is_open = self.columns_of(supercell.into()).any(|at| {
                let column = self.ground.column(at);
                (column.base..column.top).any(|y| self.get(at_level(at, y)) == Block::AIR)
            });
            if if is_open { self.open_supercells.insert(supercell) } else { self.open_supercells.remove(&supercell) } {
                for index in self.columns_of(supercell.into()).filter_map(|at| self.ground.index(at)) {
                    self.open[index / 64] ^= 1 << (index % 64);
                }
                changed.push(supercell.into());
            }
        }
        changed
    }

    pub fn columns_of(&self, supercell: IVec2) -> impl Iterator<Item = IVec2> + Clone + use<> {
        let blocks = self.ground.lattice.blocks;
        plan(supercell * blocks, (supercell + 1) * blocks)
    }

    /// The blocks of a supercell's crust.
    pub fn crust_of(&self, supercell: IVec2) -> Span {
        let (first, blocks) = (supercell * self.ground.lattice.blocks, self.ground.lattice.blocks);
        let base = self.ground.column(first).base;
        let top = self.columns_of(supercell).map(|at| self.ground.column(at).top).fold(base, i32::max);
        Span::new(at_level(first, base), at_level(first + blocks, top))
    }

    #[inline]
    pub fn is_open(&self, column: IVec2) -> bool {
        self.ground.index(column).is_some_and(|index| self.open[index / 64] >> (index % 64) & 1 == 1)
    }

    /// Classifies one cell. `Cells` does so for a whole chunk at once.
    #[inline]
    pub fn cell(&self, at: IVec3) -> BlockCell {
        let (column, block) = (self.ground.column(at.xz()), self.get(at));
        match block {
            Block::AIR if at.y < column.base => BlockCell::Cave,
            _ if at.y < column.base => BlockCell::Rock,
            _ if block.is_built() => BlockCell::Built,
            _ if !self.is_open(at.xz()) => BlockCell::Crust,
            // Under a coarse heightfield a supercell is many blocks wide, and they stand in for its ground.
            Block::TERRAIN if at.y < column.surface => BlockCell::Built,
            _ => BlockCell::Shaft,
        }
    }
}

/// Fails unless all of a box can be dug.
pub(super) fn check_digging(blocks: &Blocks, span: Span) -> Result<()> {
    let mut bottom = plan(span.first.xz(), span.end().xz()).map(|at| at_level(at, span.first.y));
    let Some(at) = bottom.find(|&at| !blocks.can_dig(at)) else { return Ok(()) };
    let (layout, lattice) = (&blocks.ground.layout, &blocks.ground.lattice);
    let metres = |at: IVec3| lattice.grid_from_blocks(at) * layout.scale() + glam::DVec3::Y * layout.height_offset;
    let (point, floor) = (metres(at), metres(at.with_y(blocks.ground.deepest)).y);
    let cause = if point.y < floor {
        format!("{:.0} m is under the terrain's solid, which ends at {floor:.0} m", point.y)
    } else {
        "it is too near the map's edge or a hole".into()
    };
    Err(Error::Invalid(format!("cannot dig a model in at X {:.0}, Z {:.0}: {cause}", point.x, point.z)))
}
