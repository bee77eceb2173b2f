//! The plants of one cell that the stages so far have left.

use fearless_simd::prelude::*;
use glam::Vec3;

use crate::cull::lanes::bits;
use crate::plants::cell::LANES;

/// A cell that still has plants to draw.
#[derive(Debug, Clone, Copy)]
pub(crate) struct VisibleCell {
    pub slot: u32,
    /// The cell's origin, relative to the eye.
    pub offset: Vec3,
    /// A bit for each plant that is left, with one word per block.
    pub lanes: [u16; LANES],
}

impl VisibleCell {
    #[inline(always)]
    pub fn count(&self) -> u32 {
        bytemuck::cast::<_, [u64; 4]>(self.lanes).iter().map(|word| word.count_ones()).sum()
    }

    /// A bit for each block that has a plant left.
    #[inline(always)]
    pub fn blocks<S: Simd>(&self, simd: S) -> u32 {
        fearless_simd::u16x16::load_array(simd, self.lanes).simd_ne(0).to_bitmask() as u32
    }

    /// The indices of the plants that are left.
    pub fn plants(&self) -> impl Iterator<Item = usize> {
        let block = |(block, lanes): (usize, u16)| bits(lanes.into()).map(move |lane| block * LANES + lane);
        self.lanes.into_iter().enumerate().flat_map(block)
    }
}
