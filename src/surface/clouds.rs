//! The noise that clouds are made of, and the heights between which they lie.

use glam::{DVec2, UVec2};

use crate::geometry::tiling_noise::noise;
use crate::terrain::layout::Layout;

pub(crate) const CLOUD_NOISE_SIDE: u32 = 256;
/// The pattern of the clouds repeats after so many metres.
pub(crate) const CLOUD_PERIOD: f32 = 20_480.0;
/// Metres a second. The pattern comes round a whole number of times before the shaders' clock wraps.
const WIND: DVec2 = DVec2::new(20.0 * CLOUD_PERIOD as f64 / 36_000.0, 7.0 * CLOUD_PERIOD as f64 / 36_000.0);
/// Where the pattern lies when the clock is 0, in periods.
const START: DVec2 = DVec2::new(0.13, 0.31);

/// A square that tiles. Red is the clouds' pattern, with every value equally common, so that a threshold covers just that
/// share of the sky. Green is billows. Blue is white noise, and alpha the same moved by (37, 17) texels: with each layer
/// moved by that much, one fetch gives two layers of a noise in three dimensions.
pub(crate) fn cloud_noise() -> Vec<[u8; 4]> {
    let side = CLOUD_NOISE_SIDE;
    let texel = |index: u32| UVec2::new(index % side, index / side);
    let at = |texel: UVec2| (texel % side).as_vec2() / side as f32;
    let pattern = (0..side * side).map(|index| at(texel(index))).map(|at| {
        let bent = at + 0.03 * glam::vec2(noise(at, [8, 8], 2, 11), noise(at, [8, 8], 2, 12));
        0.8 * noise(bent + 1.0, [4, 4], 1, 13) + noise(bent + 1.0, [16, 16], 4, 14)
    });
    let mut ranked: Vec<_> = pattern.zip(0..).collect::<Vec<(f32, u32)>>();
    ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

    let mut texels = vec![[0; 4]; ranked.len()];
    for (rank, &(_, index)) in ranked.iter().enumerate() {
        let (texel, octaves) = (texel(index), [(16, 0.5), (32, 0.3), (64, 0.2)]);
        let billows: f32 =
            octaves.iter().map(|&(cells, gain)| gain * noise(at(texel), [cells; 2], 1, cells as u32).abs()).sum();
        let [white, moved] = [UVec2::ZERO, UVec2::new(37, 17)]
            .map(|by| (127.5 * noise(at(texel + by), [side as i32; 2], 1, 15) + 128.0) as u8);
        texels[index as usize] = [(rank * 256 / ranked.len()) as u8, (340.0 * billows) as u8, white, moved];
    }
    texels
}

/// Where in the pattern a point of the map is, in periods.
pub(crate) fn place_in_pattern(point: DVec2, seconds: f64) -> DVec2 {
    ((point - WIND * seconds) / f64::from(CLOUD_PERIOD) + START).fract_gl()
}

/// The Y of the clouds' base, and their depth. With volume they lie among the peaks; without, well above them.
pub(crate) fn cloud_layer(layout: &Layout, has_volume: bool) -> [f64; 2] {
    let [lowest, highest] = layout.height_range.map(|steps| layout.metres(steps));
    let floor = lowest.max(layout.water_level.unwrap_or(lowest)).min(highest);
    let base = if has_volume { floor + (0.6 * (highest - floor)).max(800.0) } else { highest + 1500.0 };
    [base, (0.36 * (highest - floor)).clamp(550.0, 1200.0)]
}
