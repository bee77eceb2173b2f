//! Lossless compression of a rectangle of heights.
//!
//! Each height is predicted as west + north − north-west, which is exact on a plane. The residuals lose the low zero
//! bits that they all share, are zigzag coded and are split into byte planes, each packed by zstd on its own so that
//! it gets its own Huffman table. All arithmetic wraps, so any `i32` survives.

use std::cell::RefCell;

use zstd::zstd_safe::{CCtx, DCtx, compress_bound};

use super::vectorised::vectorised;

/// How hard zstd tries. The value is its level.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Effort {
    /// The fastest level, for data that is read again at once. It finds long runs and copies the rest.
    Least = -200,
    /// The level for stored tiles. Higher levels gain next to nothing on residuals.
    Normal = 1,
}

thread_local! {
    static PACKER: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
    static UNPACKER: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

/// Takes `N` bytes off the front of `input`.
pub(crate) fn take<const N: usize>(input: &mut &[u8]) -> Option<[u8; N]> {
    input.split_off(..N)?.try_into().ok()
}

/// Appends `bytes` as a length and a zstd frame.
pub(crate) fn pack(bytes: &[u8], effort: Effort, out: &mut Vec<u8>) {
    let mut frame = Vec::with_capacity(compress_bound(bytes.len()));
    PACKER
        .with_borrow_mut(|packer| packer.compress(&mut frame, bytes, effort as i32))
        .expect("zstd cannot fail with room for its own bound");
    out.extend((frame.len() as u32).to_le_bytes());
    out.extend(frame);
}

/// Undoes [`pack`]. The frame must fill `bytes` exactly.
pub(crate) fn unpack(input: &mut &[u8], bytes: &mut [u8]) -> Option<()> {
    let length = u32::from_le_bytes(take(input)?) as usize;
    let frame = input.split_off(..length)?;
    (UNPACKER.with_borrow_mut(|unpacker| unpacker.decompress(bytes, frame)).ok()? == bytes.len()).then_some(())
}

/// Appends rows of `width` heights.
pub(crate) fn encode(heights: &[i32], width: usize, effort: Effort, out: &mut Vec<u8>) {
    vectorised!(encode_inline(heights, width, effort, out));
}

#[inline(always)]
fn encode_inline(heights: &[i32], width: usize, effort: Effort, out: &mut Vec<u8>) {
    let base = heights[0];
    let base_row = vec![base; width];
    let mut residuals = vec![0; heights.len()];
    let mut north = &base_row[..];
    for (row, residuals) in heights.chunks_exact(width).zip(residuals.chunks_exact_mut(width)) {
        residuals[0] = row[0].wrapping_sub(north[0]);
        let (here, west) = (row[1..].iter().zip(&north[1..]), row.iter().zip(north));
        for (residual, ((here, north), (west, north_west))) in residuals[1..].iter_mut().zip(here.zip(west)) {
            *residual = here.wrapping_sub(*north).wrapping_sub(west.wrapping_sub(*north_west));
        }
        north = row;
    }

    let shift = residuals.iter().fold(0, |bits, residual| bits | residual).trailing_zeros() % 32;
    let mut used_bits = 0;
    for residual in &mut residuals {
        *residual = (*residual >> shift << 1) ^ (*residual >> 31);
        used_bits |= *residual;
    }
    let planes = 4 - used_bits.leading_zeros() / 8;

    out.extend(base.to_le_bytes());
    out.extend([shift as u8, planes as u8]);
    let mut bytes = vec![0; heights.len()];
    for plane in 0..planes {
        bytes.iter_mut().zip(&residuals).for_each(|(byte, residual)| *byte = (residual >> (8 * plane)) as u8);
        pack(&bytes, effort, out);
    }
}

/// Undoes [`encode`].
pub(crate) fn decode(input: &mut &[u8], width: usize, rows: usize) -> Option<Vec<i32>> {
    vectorised!(decode_inline(input, width, rows))
}

#[inline(always)]
fn decode_inline(input: &mut &[u8], width: usize, rows: usize) -> Option<Vec<i32>> {
    let base = i32::from_le_bytes(take(input)?);
    let [shift @ 0..32, planes @ 0..=4] = take(input)? else { return None };
    let mut heights = vec![0; width * rows];
    let mut bytes = vec![0; heights.len()];
    for plane in 0..planes {
        unpack(input, &mut bytes)?;
        heights.iter_mut().zip(&bytes).for_each(|(code, &byte)| *code |= i32::from(byte) << (8 * plane));
    }
    for code in &mut heights {
        *code = ((*code as u32 >> 1) as i32 ^ -(*code & 1)) << shift;
    }

    let base_row = vec![base; width];
    let mut north = &base_row[..];
    for row in heights.chunks_exact_mut(width) {
        let mut rise = 0_i32;
        for (height, north) in row.iter_mut().zip(north) {
            rise = rise.wrapping_add(*height);
            *height = north.wrapping_add(rise);
        }
        north = row;
    }
    Some(heights)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_heights_survive(values in prop::collection::vec(any::<i32>(), 12), down in 0..32, up in 0..32) {
            let heights: Vec<i32> = values.iter().map(|value| value >> down << up).collect();
            let mut bytes = Vec::new();
            encode(&heights, 4, Effort::Normal, &mut bytes);
            prop_assert_eq!(decode(&mut &bytes[..], 4, 3), Some(heights));
        }
    }
}
