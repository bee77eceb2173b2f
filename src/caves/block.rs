//! One block, and the compact storage of a chunk of them: a palette, and indices of as few bits as it needs.

use glam::IVec3;

use super::lattice::{CHUNK, CHUNK_BLOCKS};

/// What a cell of a block volume holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Block(u32);

impl Block {
    /// Whatever the terrain has there: rock below its surface and air above. Every cell starts as this.
    pub const TERRAIN: Self = Self(0);
    /// Air. Where it meets the terrain's surface, it opens a hole.
    pub const AIR: Self = Self(1);
    /// A whole cube of the terrain's rock, also above the surface.
    pub const ROCK: Self = Self(2);

    pub(crate) const PAINTED: u32 = 1 << 24;

    /// A whole cube of one sRGB colour.
    pub const fn painted([red, green, blue]: [u8; 3]) -> Self {
        Self(u32::from_le_bytes([red, green, blue, 0]) | Self::PAINTED)
    }

    /// The bits that a saved game holds.
    pub(crate) fn to_bits(self) -> u32 {
        self.0
    }

    pub(crate) fn from_bits(bits: u32) -> Option<Self> {
        (bits <= Self::ROCK.0 || bits >> 24 == 1).then_some(Self(bits))
    }

    pub(super) fn is_built(self) -> bool {
        self.0 >= Self::ROCK.0
    }

    /// The block's appearance: zero for rock, or [`Block::PAINTED`] and a colour with red in the lowest byte.
    pub(super) fn look(self) -> u32 {
        if self.0 & Self::PAINTED == 0 { 0 } else { self.0 }
    }
}

/// A chunk's blocks, column by column with Y running fastest.
#[derive(Debug, Clone)]
pub(super) struct Packed {
    palette: Vec<Block>,
    /// Bits per palette index: 1, 2, 4, 8 or 16.
    bits: usize,
    words: Box<[u16]>,
}

/// Where a cell is in its chunk.
pub(super) fn cell_index(at: IVec3) -> usize {
    let at = at & (CHUNK - 1);
    ((at.z * CHUNK + at.x) * CHUNK + at.y) as usize
}

impl Default for Packed {
    fn default() -> Self {
        Self::with_bits(vec![Block::TERRAIN], 1)
    }
}

impl Packed {
    fn with_bits(palette: Vec<Block>, bits: usize) -> Self {
        Self { palette, bits, words: vec![0; CHUNK_BLOCKS * bits / 16].into() }
    }

    fn entry(&self, cell: usize) -> usize {
        usize::from(self.words[cell * self.bits / 16]) >> (cell * self.bits % 16) & ((1 << self.bits) - 1)
    }

    fn set_entry(&mut self, cell: usize, entry: usize) {
        self.words[cell * self.bits / 16] ^= ((self.entry(cell) ^ entry) << (cell * self.bits % 16)) as u16;
    }

    pub fn get(&self, cell: usize) -> Block {
        self.palette[self.entry(cell)]
    }

    pub fn set(&mut self, cell: usize, block: Block) {
        let entry = self.palette.iter().position(|&known| known == block).unwrap_or_else(|| {
            if self.palette.len() == (1 << self.bits).min(2 * CHUNK_BLOCKS) {
                self.repack();
            }
            self.palette.push(block);
            self.palette.len() - 1
        });
        self.set_entry(cell, entry);
    }

    /// Drops unused entries from the palette, and makes room for one more.
    fn repack(&mut self) {
        let mut palette: Vec<Block> = (0..CHUNK_BLOCKS).map(|cell| self.get(cell)).collect();
        palette.sort_unstable_by_key(|block| block.0);
        palette.dedup();
        palette.shrink_to_fit();
        let bits = (palette.len().ilog2() as usize + 1).next_power_of_two();
        let mut packed = Self::with_bits(palette, bits);
        for cell in 0..CHUNK_BLOCKS {
            packed.set_entry(cell, packed.palette.partition_point(|block| block.0 < self.get(cell).0));
        }
        *self = packed;
    }

    /// Two masks for the column that starts at `cell`: its air blocks and its built blocks.
    pub fn column(&self, cell: usize) -> [u32; 2] {
        let kinds = |block: Block| [block == Block::AIR, block.is_built()].map(u32::from);
        if let (1, &[zero, one]) = (self.bits, &self.palette[..]) {
            let word = u32::from(self.words[cell / 16]);
            return [0, 1].map(|kind| (kinds(one)[kind] * word) | (kinds(zero)[kind] * (word ^ 0xffff)));
        }
        (0..CHUNK as usize).fold([0; 2], |[air, built], y| {
            let [is_air, is_built] = kinds(self.get(cell + y));
            [air | is_air << y, built | is_built << y]
        })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.words) + size_of_val(&*self.palette)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chunk_takes_one_bit_a_block_until_it_needs_more_and_loses_nothing() {
        let (mut packed, mut plain) = (Packed::default(), vec![Block::TERRAIN; CHUNK_BLOCKS]);
        packed.set(19, Block::AIR);
        plain[19] = Block::AIR;
        assert_eq!((packed.words.len(), packed.column(16)), (CHUNK_BLOCKS / 16, [8, 0]));
        for step in 0..10_000_usize {
            let (cell, block) = (step * 7919 % 4001, Block::painted([step as u8, (step >> 8) as u8, 0]));
            packed.set(cell, block);
            plain[cell] = block;
            if step.is_power_of_two() || step == 9999 {
                assert!((0..CHUNK_BLOCKS).all(|cell| packed.get(cell) == plain[cell]), "step {step}");
            }
        }
    }
}
