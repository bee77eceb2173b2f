//! From the samples of an image's bands to colours: which bands are shown, and how they are stretched.

use std::sync::LazyLock;

use glam::{Vec3, Vec4};

use super::byte;
use crate::sources::formats::{Colors, Dataset};
use crate::sources::options::SampleKind;

pub(crate) fn linear_from_srgb(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// Reads pixels from the bands of a dataset.
pub(super) struct BandReader<'a> {
    pub dataset: &'a Dataset,
    /// One band of grey or three of colour, and then perhaps alpha.
    pub bands: Vec<usize>,
    pub has_color: bool,
    pub has_alpha: bool,
    /// What white is read as: 255, 65,535, or 1 for floats.
    pub full: f64,
    scale: f64,
    nodata: f64,
}

impl<'a> BandReader<'a> {
    /// `rgb` overrides the bands that the dataset marks as its colours. `fourth` is the band that becomes alpha.
    pub fn new(dataset: &'a Dataset, rgb: Option<[usize; 3]>, fourth: Option<usize>) -> Self {
        let is_palette = matches!(dataset.colors, Colors::Palette(_));
        let rgb = rgb.or(dataset.rgb_bands()).unwrap_or([0, 1, 2]);
        let mut bands = if dataset.bands >= 3 && !is_palette { rgb.into() } else { vec![0] };
        let has_color = bands.len() == 3 || is_palette;
        let fourth = fourth.filter(|band| !bands.contains(band));
        let has_alpha = fourth.is_some() || dataset.mask.is_some() || dataset.metadata.nodata.is_some();
        bands.extend(fourth);
        let full = match (dataset.kind, dataset.kind.bits()) {
            _ if is_palette => 255.0,
            (SampleKind::Float(_), _) | (_, 17..) => 1.0,
            (_, ..=8) => 255.0,
            _ => 65_535.0,
        };
        let scale = match dataset.kind {
            SampleKind::Unsigned(..=16) => full / dataset.kind.full_range()[1],
            _ => 1.0,
        };
        let nodata = dataset.metadata.nodata.map_or(f64::NAN, |value| dataset.kind.nearest(value));
        Self { dataset, bands, has_color, has_alpha, full, scale, nodata }
    }

    /// Red, green, blue and alpha from one pixel's samples. All are zero where it has no data.
    #[inline(always)]
    pub fn read(&self, samples: &[f64]) -> [f64; 4] {
        let (color, alpha) = samples.split_at(if samples.len() < 3 { 1 } else { 3 });
        if color.iter().all(|&sample| sample == self.nodata || sample.is_nan()) {
            return [0.0; 4];
        }
        let channel = |channel: usize| {
            let sample = color[channel.min(color.len() - 1)];
            match &self.dataset.colors {
                Colors::Palette(palette) => palette.get(sample as usize).map_or(0.0, |it| it[channel].into()),
                Colors::InvertedGrey => self.full - sample * self.scale,
                _ => sample * self.scale,
            }
        };
        [channel(0), channel(1), channel(2), alpha.first().map_or(self.full, |alpha| alpha * self.scale)]
    }
}

/// How stored values become colours.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tones {
    /// The largest stored value of the sample type, or 1 for floats.
    pub full: f32,
    /// The stored values that are black and white, if they are not the type's own.
    pub stretch: Option<[Vec3; 2]>,
}

impl Tones {
    /// Red, green, blue and alpha from 0 to 1, as they are encoded.
    #[inline(always)]
    pub fn encoded(&self, stored: Vec4) -> Vec4 {
        let [black, white] = self.stretch.unwrap_or([Vec3::ZERO, Vec3::splat(self.full)]);
        let share = (stored - black.extend(0.0)) / (white - black).extend(self.full);
        // A NaN fails the comparison.
        Vec4::select(share.cmpgt(Vec4::ZERO), share.min(Vec4::ONE), Vec4::ZERO)
    }

    /// The colour of an encoded pixel in linear light. Integers are sRGB, and fractions in floats are linear already.
    #[inline(always)]
    pub fn linear(&self, pixel: Vec4) -> Vec3 {
        static FROM_SRGB: LazyLock<Vec<f32>> =
            LazyLock::new(|| (0..=u16::MAX).map(|code| linear_from_srgb(f32::from(code) / 65_535.0)).collect());
        if self.full == 1.0 && self.stretch.is_none() {
            return pixel.truncate();
        }
        pixel.truncate().map(|value| FROM_SRGB[usize::from((value * 65_535.0 + 0.5) as u16)])
    }

    /// An encoded pixel as a drape holds it: the square root of the albedo, times alpha.
    #[inline(always)]
    pub fn drape_texel(&self, pixel: Vec4) -> [u8; 4] {
        (self.linear(pixel).map(f32::sqrt).extend(1.0) * pixel.w).to_array().map(byte)
    }
}
