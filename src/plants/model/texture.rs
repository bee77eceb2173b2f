//! Textures with mip chains that are fit for alpha testing.
//!
//! Averaging alpha makes thin foliage vanish and dense foliage swell. So in each cell of each level, alpha is
//! stretched until the share that passes the test, after bilinear filtering, is the cell's true coverage. Colour is
//! averaged by coverage, and empty texels borrow it from their surroundings so that edges get no dark fringe.

use glam::{Vec3, Vec4};

/// A square texture. Unless stated otherwise, it holds albedo as `sqrt(linear) * 255`, then coverage.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ModelTexture {
    /// The width and height, a power of two.
    pub side: u32,
    /// The texels of every mip level down to 1×1, top row first.
    pub levels: Vec<Vec<[u8; 4]>>,
}

/// Rounds channels from 0 to 1 to bytes.
pub(super) fn bytes(channels: Vec4) -> [u8; 4] {
    (channels * 255.0 + 0.5).to_array().map(|channel| channel as u8)
}

/// Bytes as numbers from 0 to 255.
pub(super) fn floats(texel: [u8; 4]) -> Vec4 {
    Vec4::from(texel.map(f32::from))
}

/// A linear colour and an alpha as a texel.
pub(super) fn encode(color: Vec3, alpha: f32) -> [u8; 4] {
    bytes(color.max(Vec3::ZERO).map(f32::sqrt).extend(alpha))
}

impl ModelTexture {
    /// Builds the mips of an albedo texture. Alpha coverage is preserved in each `cell`, whose sides are powers of two.
    pub(super) fn albedo(side: usize, texels: Vec<[u8; 4]>, cell: [usize; 2]) -> Self {
        let coverage = texels.iter().map(|texel| texel[3]).collect();
        let (mut levels, coverage) = chain::<true>(side, texels, coverage);
        for (level, (texels, coverage)) in levels.iter_mut().zip(&coverage).enumerate() {
            let side = side >> level;
            let cell = cell.map(|size| (size >> level).max(2).min(side));
            for y in (0..side).step_by(cell[1]) {
                for x in (0..side).step_by(cell[0]) {
                    let alpha = stretch(coverage, side, [x, y], cell);
                    for row in y..y + cell[1] {
                        let span = row * side + x..row * side + x + cell[0];
                        for (texel, &covered) in texels[span.clone()].iter_mut().zip(&coverage[span]) {
                            texel[3] = alpha[usize::from(covered)];
                        }
                    }
                }
            }
        }
        Self { side: side as u32, levels }
    }

    /// Four linear channels that mean something only where there is `coverage`.
    pub(super) fn data(side: usize, texels: Vec<[u8; 4]>, coverage: Vec<u8>) -> Self {
        Self { side: side as u32, levels: chain::<false>(side, texels, coverage).0 }
    }
}

/// Every level's texels and plain average coverage. `ROOTS` says that the texels are square roots.
fn chain<const ROOTS: bool>(side: usize, texels: Vec<[u8; 4]>, coverage: Vec<u8>) -> (Vec<Vec<[u8; 4]>>, Vec<Vec<u8>>) {
    let (mut levels, mut coverages) = (vec![texels], vec![coverage]);
    for level in 0..side.ilog2() as usize {
        let (fine, half) = (side >> level, side >> level >> 1);
        let (mut texels, mut coverage) = (vec![[0; 4]; half * half], vec![0; half * half]);
        let (fine_texels, fine_coverage) = (&levels[level], &coverages[level]);
        for y in 0..half {
            for x in 0..half {
                let four = [0, 1, fine, fine + 1].map(|step| 2 * (y * fine + x) + step);
                let total: u32 = four.iter().map(|&i| u32::from(fine_coverage[i])).sum();
                if total > 0 {
                    let weighted = |&i: &usize| {
                        let texel = floats(fine_texels[i]) * (1.0 / 255.0);
                        f32::from(fine_coverage[i]) * if ROOTS { texel * texel } else { texel }
                    };
                    let mean = four.iter().map(weighted).sum::<Vec4>() / total as f32;
                    texels[y * half + x] = bytes(if ROOTS { mean.map(f32::sqrt) } else { mean });
                    coverage[y * half + x] = ((total + 1 + (x as u32 & 1)) / 4).max(1) as u8;
                }
            }
        }
        levels.push(texels);
        coverages.push(coverage);
    }
    for level in (1..levels.len()).rev() {
        let (finer, coarser) = levels.split_at_mut(level);
        bleed(&mut finer[level - 1], &coverages[level - 1], &coarser[0], side >> (level - 1));
    }
    (levels, coverages)
}

/// Fills each empty texel from a neighbour that is covered, or else from the next level.
fn bleed(texels: &mut [[u8; 4]], coverage: &[u8], coarser: &[[u8; 4]], side: usize) {
    let last = texels.len() - 1;
    for y in 0..side {
        for x in (0..side).filter(|x| coverage[y * side + x] == 0) {
            let i = y * side + x;
            let neighbours = [i + 1, i + last, i + side, i + last + 1 - side].map(|i| i & last);
            texels[i] = match neighbours.into_iter().find(|&i| coverage[i] > 0) {
                Some(neighbour) => texels[neighbour],
                None => coarser[y / 2 * (side / 2) + x / 2],
            };
        }
    }
}

/// The table from coverage to alpha under which the right share of a cell passes the test.
fn stretch(coverage: &[u8], side: usize, corner: [usize; 2], cell: [usize; 2]) -> [u8; 256] {
    // Where between four texels the filter is sampled, in eighths. Large cells need few samples.
    let taps: &[[u32; 2]] = if cell[0] >= 64 { &[[2, 2]] } else { &[[1, 3], [3, 7], [5, 1], [7, 5]] };
    let (mut histogram, mut total) = ([0i64; 256], 0);
    for y in 0..cell[1] {
        // The cell wraps onto itself: a neighbour may be solid bark, which must not count as foliage.
        let rows = [y, y + 1].map(|y| &coverage[(corner[1] + (y & (cell[1] - 1))) * side + corner[0]..][..cell[0]]);
        for x in 0..cell[0] {
            let [[a, b], [c, d]] = rows.map(|row| [row[x], row[(x + 1) & (cell[0] - 1)]].map(u32::from));
            if a | b | c | d != 0 {
                total += i64::from(a);
                for [s, t] in taps {
                    histogram[((a * (8 - s) + b * s) * (8 - t) + (c * (8 - s) + d * s) * t) as usize / 64] += 1;
                }
            }
        }
    }
    for value in (0..255).rev() {
        histogram[value] += histogram[value + 1];
    }
    let wanted = total * taps.len() as i64 / 255;
    let miss = |&value: &usize| ((histogram[value] - wanted).abs(), value.abs_diff(128));
    let threshold = (24..200).min_by_key(miss).unwrap_or(128);
    // Empty stays empty and solid stays solid.
    std::array::from_fn(|value| match threshold {
        ..=128 => (value * 128 / threshold).min(255) as u8,
        _ => 255usize.saturating_sub((255 - value) * 127 / (255 - threshold)) as u8,
    })
}
