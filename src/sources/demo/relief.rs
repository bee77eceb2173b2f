//! The landforms that are too small for the coarse grid: gullies, crags, ledges and hummocks.

use super::coarse::Landform;
use super::noise::{NoiseLattice, mix, smoothstep, wave};

const OUTCROPS: NoiseLattice = NoiseLattice::new(83.0, [0.96, 0.28], 1);
const SWELLS: NoiseLattice = NoiseLattice::new(21.0, [0.6, 0.8], 2);
const HUMMOCKS: NoiseLattice = NoiseLattice::new(7.3, [0.923, -0.385], 3);
const TUSSOCKS: NoiseLattice = NoiseLattice::new(2.3, [0.471, 0.882], 4);
const GULLIES: NoiseLattice = NoiseLattice::new(47.0, [0.8, 0.6], 5);
const RUNNELS: NoiseLattice = NoiseLattice::new(19.0, [0.882, -0.471], 6);
const CRAGS: NoiseLattice = NoiseLattice::new(19.0, [0.385, 0.923], 7);
const BLOCKS: NoiseLattice = NoiseLattice::new(6.1, [0.8, -0.6], 8);
const STONES: NoiseLattice = NoiseLattice::new(2.6, [0.28, 0.96], 9);

/// Metres to add to the smooth ground at a sample.
#[inline(always)]
pub(super) fn relief_m(at: [i32; 2], site: Landform) -> f32 {
    let (outcrops, swells) = (OUTCROPS.bumps(at), SWELLS.bumps(at));
    let (hummocks, tussocks) = (HUMMOCKS.bumps(at), TUSSOCKS.bumps(at));
    let hillside = smoothstep(0.02, 0.45, site.steepness);
    let meadow_m = mix(0.2, 1.0, hillside) * (0.42 * swells + 0.15 * hummocks + 0.035 * tussocks);

    // Runnels follow the ground as the gullies have shaped it, so they branch off the gullies' sides.
    let [east, south] = site.gradient;
    let slope = (east * east + south * south).sqrt();
    let across = contour(east, south);
    let [gully, gully_side] = GULLIES.stripes(at, [0.9 * across[0], 0.9 * across[1]], 0.09 * swells + 0.02 * hummocks);
    let side = 0.9 * slope * gully * gully_side;
    let across = contour(east + side * across[0], south + side * across[1]);
    let [runnel, _] = RUNNELS.stripes(at, [0.9 * across[0], 0.9 * across[1]], 0.08 * hummocks);
    let incision = smoothstep(0.15, 0.9, slope) * (0.7 + 0.35 * outcrops);
    let gullies_m = incision * (2.3 * vee(gully) + 0.7 * vee(runnel));

    // Rock breaks through on the ribs first, while scree smothers the gullies between them.
    let exposure = site.steepness + 0.16 * outcrops + 0.07 * swells + 0.03 * hummocks + 0.07 * gullies_m;
    let rock = smoothstep(0.72, 1.08, exposure);
    let crags_m = 2.1 * CRAGS.blocks(at) + (0.7 + 0.3 * swells) * BLOCKS.blocks(at) + 0.2 * STONES.blocks(at);
    let bed_m = site.height_m + gullies_m + 2.0 * crags_m + 0.025 * at[0] as f32 + 9.0 * outcrops + 2.0 * swells;
    let ledges_m = (1.1 * wave(bed_m / 23.0) + 0.2 * wave(bed_m / 8.7)) * smoothstep(-0.2, 0.7, outcrops - swells);
    meadow_m + gullies_m + rock * (crags_m + ledges_m)
}

/// The unit vector along the contour. It shrinks on level ground, where the direction would spin.
#[inline(always)]
fn contour(east: f32, south: f32) -> [f32; 2] {
    let scale = 1.0 / (east * east + south * south + 0.03).sqrt();
    [-south * scale, east * scale]
}

/// Folds a stripe into narrow channels between rounded ribs, with a mean near zero.
#[inline(always)]
fn vee(stripe: f32) -> f32 {
    (stripe * stripe + 0.01).sqrt() - 0.45
}
