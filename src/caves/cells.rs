//! A chunk's cells with an apron of one all round, as a bit mask for each column and kind of `BlockCell`.
//!
//! Bit 0 is the cell under the chunk. Meshing, connectivity and occluders then work on whole columns at once.

use glam::{IVec2, IVec3, Vec3Swizzles};

use super::block::cell_index;
use super::blocks::Blocks;
use super::lattice::{CHUNK, at_level, chunk_of, plan};

const SIDE: i32 = CHUNK + 2;
const ALL: u32 = (1 << SIDE) - 1;
/// The bits of the chunk's own cells.
pub(super) const INNER: u32 = ((1 << CHUNK) - 1) << 1;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Masks {
    pub rock: u32,
    pub built: u32,
    pub cave: u32,
    pub shaft: u32,
    pub crust: u32,
    /// The cells of `crust` that are wholly underground.
    pub buried: u32,
    /// The cells over the base of an open supercell, built or not.
    pub opened: u32,
}

impl Masks {
    pub fn opaque(&self) -> u32 {
        self.rock | self.built
    }

    pub fn air(&self) -> u32 {
        self.cave | self.shaft
    }
}

pub(super) struct Cells {
    /// The chunk's first block.
    pub origin: IVec3,
    columns: [Masks; (SIDE * SIDE) as usize],
}

impl Cells {
    pub fn new(blocks: &Blocks, chunk: IVec3) -> Self {
        let mut cells = Self { origin: chunk * CHUNK, columns: [Masks::default(); _] };
        for (masks, at) in cells.columns.iter_mut().zip(plan(IVec2::NEG_ONE, IVec2::splat(CHUNK + 1))) {
            let foot = cells.origin + at_level(at, 0);
            let [under, own, over] = [IVec3::NEG_Y, IVec3::ZERO, IVec3::Y].map(|step| {
                blocks.chunk(chunk_of(foot) + step).map_or([0; 2], |packed| packed.column(cell_index(foot)))
            });
            let [air, built] =
                [0, 1].map(|kind| (under[kind] >> (CHUNK - 1) | own[kind] << 1 | over[kind] << (CHUNK + 1)) & ALL);
            let below = |level: i32| (1 << (level - foot.y + 1).clamp(0, SIDE)) - 1;
            let column = blocks.ground.column(foot.xz());
            let (deep, underground): (u32, u32) = (below(column.base), below(column.surface));
            let opened = if blocks.is_open(foot.xz()) { ALL & !deep } else { 0 };
            let built = (built | (opened & underground & !air)) & !deep;
            let crust = ALL & !(deep | opened | built);
            let (rock, cave, shaft) = (deep & !air, deep & air, opened & !built);
            *masks = Masks { rock, built, cave, shaft, crust, buried: crust & underground, opened };
        }
        cells
    }

    /// The masks of one column. X and Z run from −1 to 16.
    #[inline]
    pub fn column(&self, at: IVec2) -> &Masks {
        &self.columns[((at.y + 1) * SIDE + at.x + 1) as usize]
    }

    /// For each cell of a column of the chunk, whether its neighbour towards `step` is of a kind.
    #[inline]
    pub fn beside(&self, at: IVec2, step: IVec3, kind: impl Fn(&Masks) -> u32) -> u32 {
        kind(self.column(at + step.xz())) << 1 >> (1 + step.y)
    }

    /// The union of one kind's masks over all columns, the apron included.
    pub fn any(&self, kind: impl Fn(&Masks) -> u32) -> u32 {
        self.columns.iter().fold(0, |bits, masks| bits | kind(masks))
    }
}

/// The chunk's own columns.
pub(super) fn inner_columns() -> impl Iterator<Item = IVec2> + Clone {
    (0..CHUNK * CHUNK).map(|index| IVec2::new(index % CHUNK, index / CHUNK))
}

/// The Y within the chunk of each set bit of a mask.
pub(super) fn levels(mut mask: u32) -> impl Iterator<Item = i32> {
    (0..mask.count_ones()).map(move |_| {
        let bit = mask.trailing_zeros();
        mask &= mask - 1;
        bit as i32 - 1
    })
}
