//! A decoded image of any depth and number of channels, read row by row as numbers from 0 to 1.

use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use glam::{UVec2, Vec3, Vec4, uvec2};
use image::{DynamicImage, ImageBuffer, RgbaImage};
use rayon::prelude::*;

use crate::error::{Result, require};
use crate::sources::fault::{Outcome, ensure, fault};
use crate::sources::formats::{self, Colors, Dataset};
use crate::sources::input::Input;
use crate::sources::options::SampleKind;

const MAX_SIDE: u32 = 16_384;
/// The size limit in bytes: that of the largest image with four channels of 16 bits.
const MAX_BYTES: u64 = 2 << 30;
/// Floats past this are not fractions of white, even with some overshoot.
const MOST_FRACTION: f32 = 2.0;
/// A scan of an image looks at about this many rows.
const SAMPLED_ROWS: u32 = 256;

/// A decoded image. A nodata pixel is all zero, and so transparent.
pub(super) struct DecodedImage {
    image: DynamicImage,
    has_color: bool,
    /// The stored value of a colour that is read as 1, if it is not the type's own.
    white: Option<f32>,
}

/// Checks the size of an image in memory, of `count` pixels.
pub(super) fn checked_size([width, height]: [u32; 2], count: usize) -> Result<UVec2> {
    require!(width > 0 && height > 0, "an image of {width}×{height} has no pixels");
    require!(width.max(height) <= MAX_SIDE, "{width}×{height} pixels is past the limit of {MAX_SIDE} a side");
    require!(count == width as usize * height as usize, "{count} pixels are not {width}×{height}");
    Ok(uvec2(width, height))
}

/// Reads the header and the sidecars of an image.
pub(super) fn open_dataset(path: &Path) -> Outcome<Dataset> {
    formats::open_dataset(&Input::on_disk(path))?.ok_or_else(|| {
        fault!("it is not a PNG, JPEG, WebP or TIFF image; `gdal_translate IN out.tif` or an image editor converts it")
    })
}

/// Decodes into pixels of `channels` samples, where `full` is white.
fn decode<T: Copy + Default + Send>(
    dataset: &Dataset,
    (bands, channels): (&[usize], usize),
    full: f64,
    narrow: impl Fn(f64) -> T + Sync,
) -> Outcome<Vec<T>> {
    let (width, height) = (dataset.size.x as usize, dataset.size.y as usize);
    checked_size(dataset.size.into(), width * height)?;
    let bytes = (width * height) as u64 * (channels * size_of::<T>()) as u64;
    ensure!(bytes <= MAX_BYTES, "it is past the limit of 2 GiB; save it with 8 bits");

    let scale = match dataset.kind {
        SampleKind::Unsigned(..=16) => full / dataset.kind.full_range()[1],
        _ => 1.0,
    };
    let nodata = dataset.metadata.nodata.map_or(f64::NAN, |value| dataset.kind.nearest(value));
    let (colors, shown) = (if bands.len() < 3 { 1 } else { 3 }, if channels < 3 { 1 } else { 3 });
    let mut all = vec![T::default(); width * height * channels];
    let rows: Vec<_> = all.chunks_exact_mut(width * channels).map(Mutex::new).collect();
    dataset.pixels(bands, &|start, samples| {
        let mut row = rows[start.y as usize].lock().unwrap_or_else(PoisonError::into_inner);
        let pixels = row[start.x as usize * channels..].chunks_exact_mut(channels);
        for (to, from) in pixels.zip(samples.chunks_exact(bands.len())) {
            let (color, alpha) = from.split_at(colors);
            if color.iter().all(|&sample| sample == nodata || sample.is_nan()) {
                continue;
            }
            for (channel, to) in to[..shown].iter_mut().enumerate() {
                let sample = color[channel.min(colors - 1)];
                *to = narrow(match &dataset.colors {
                    Colors::Palette(palette) => palette.get(sample as usize).map_or(0.0, |it| it[channel].into()),
                    Colors::InvertedGrey => full - sample * scale,
                    _ => sample * scale,
                });
            }
            if let Some(to) = to.get_mut(shown) {
                *to = narrow(alpha.first().map_or(full, |alpha| alpha * scale));
            }
        }
        Ok(())
    })?;
    drop(rows);
    Ok(all)
}

impl DecodedImage {
    /// An image whose values are fractions of white, with the alpha that it marks.
    pub fn open(path: &Path) -> Outcome<Self> {
        let dataset = open_dataset(path)?;
        Self::decode(&dataset, dataset.alpha)?.of_fractions()
    }

    /// Decodes a dataset's colour bands. `fourth` is the band that becomes alpha.
    pub fn decode(dataset: &Dataset, fourth: Option<usize>) -> Outcome<Self> {
        let is_palette = matches!(dataset.colors, Colors::Palette(_));
        let rgb = dataset.rgb_bands().unwrap_or([0, 1, 2]);
        let mut bands = if dataset.bands >= 3 && !is_palette { rgb.into() } else { vec![0] };
        let has_color = bands.len() == 3 || is_palette;
        let fourth = fourth.filter(|band| !bands.contains(band));
        let has_alpha = fourth.is_some() || dataset.mask.is_some() || dataset.metadata.nodata.is_some();
        bands.extend(fourth);

        macro_rules! image {
            ($variant:ident, $channels:expr, $full:expr, $narrow:expr) => {{
                let samples = decode(dataset, (&bands, $channels), $full, $narrow)?;
                ImageBuffer::from_raw(dataset.size.x, dataset.size.y, samples).map(DynamicImage::$variant)
            }};
        }
        let (byte, short, float) = (|it: f64| (it + 0.5) as u8, |it: f64| (it + 0.5) as u16, |it: f64| it as f32);
        let bits = match dataset.kind {
            _ if is_palette => 8,
            SampleKind::Float(_) => 32,
            kind => kind.bits(),
        };
        let image = match (bits, has_color, has_alpha) {
            (..=8, false, false) => image!(ImageLuma8, 1, 255.0, byte),
            (..=8, false, true) => image!(ImageLumaA8, 2, 255.0, byte),
            (..=8, true, false) => image!(ImageRgb8, 3, 255.0, byte),
            (..=8, true, true) => image!(ImageRgba8, 4, 255.0, byte),
            (..=16, false, false) => image!(ImageLuma16, 1, 65_535.0, short),
            (..=16, false, true) => image!(ImageLumaA16, 2, 65_535.0, short),
            (..=16, true, false) => image!(ImageRgb16, 3, 65_535.0, short),
            (..=16, true, true) => image!(ImageRgba16, 4, 65_535.0, short),
            (_, _, false) => image!(ImageRgb32F, 3, 1.0, float),
            (_, _, true) => image!(ImageRgba32F, 4, 1.0, float),
        };
        let mut image = image.ok_or_else(|| fault!("its pixels do not fill its size"))?;
        image.apply_orientation(dataset.orientation);
        Ok(Self { image, has_color, white: None })
    }

    pub fn from_pixels(size: [u32; 2], pixels: &[[u8; 4]]) -> Result<Self> {
        let size = checked_size(size, pixels.len())?;
        let mut image = RgbaImage::new(size.x, size.y);
        image.copy_from_slice(pixels.as_flattened());
        Ok(Self { image: image.into(), has_color: true, white: None })
    }

    /// Fails if the image holds floats far above 1, which cannot be fractions of white.
    pub fn of_fractions(self) -> Outcome<Self> {
        let most = self.image.as_flat_samples_f32().map_or(0.0, |it| it.samples.iter().copied().fold(0.0, f32::max));
        ensure!(
            most <= MOST_FRACTION,
            "its samples run up to {most}, where 1 is white; `gdal_translate -ot Byte -scale IN out.tif` converts it"
        );
        Ok(self)
    }

    /// Sets the white point from the bright pixels, if the image holds satellite reflectances or counts and not display
    /// values. Returns the value that is now white.
    pub fn stretch(&mut self) -> Option<f32> {
        /// The quantile that counts as bright. Clouds and roofs lie above it.
        const BRIGHT: f32 = 0.98;
        /// The shade that the bright pixels get.
        const BRIGHT_SHADE: f32 = 0.8;
        let full = self.full_scale();
        if full == 255.0 {
            return None;
        }
        let opaque = self.sampled(|y| self.stored_row(y)).filter(|pixel| pixel.w > 0.0);
        let mut values: Vec<_> = opaque.map(|pixel| pixel.truncate().max_element()).filter(|it| *it > 0.0).collect();
        let at = Some((values.len() as f32 * BRIGHT) as usize).filter(|&at| at < values.len())?;
        let bright = *values.select_nth_unstable_by(at, f32::total_cmp).1;
        let is_off = if full == 1.0 { bright > MOST_FRACTION } else { bright < full / 3.0 };
        self.white = is_off.then_some(bright / BRIGHT_SHADE);
        self.white
    }

    fn sampled(&self, row: impl Fn(u32) -> Vec<Vec4>) -> impl Iterator<Item = Vec4> {
        (0..self.size().y).step_by(self.size().y.div_ceil(SAMPLED_ROWS) as usize).flat_map(row)
    }

    /// Whether the alpha channel looks like a fourth colour, such as infrared: it varies, and is seldom clear or
    /// opaque.
    pub fn alpha_is_a_band(&self) -> bool {
        let alphas: Vec<_> = self.sampled(|y| self.row(y)).map(|pixel| pixel.w).filter(|&it| it > 0.0).collect();
        let partial = alphas.iter().filter(|&&alpha| alpha < 1.0).count();
        2 * partial > alphas.len() && alphas.iter().any(|&alpha| alpha < 1.0 && alpha != alphas[0])
    }

    pub fn size(&self) -> UVec2 {
        uvec2(self.image.width(), self.image.height())
    }

    pub fn has_color(&self) -> bool {
        self.has_color
    }

    /// The largest stored value of the sample type, or 1 for floats.
    pub fn full_scale(&self) -> f32 {
        match self.image.color().bytes_per_pixel() / self.image.color().channel_count() {
            1 => 255.0,
            2 => 65_535.0,
            _ => 1.0,
        }
    }

    pub fn flip(&mut self, columns: bool, rows: bool) {
        use image::metadata::Orientation::{FlipHorizontal, FlipVertical};
        for (_, flip) in [(columns, FlipHorizontal), (rows, FlipVertical)].into_iter().filter(|(wanted, _)| *wanted) {
            self.image.apply_orientation(flip);
        }
    }

    fn stored_row(&self, y: u32) -> Vec<Vec4> {
        fn widen<T: Copy + Into<f32>>(bytes: &[T], channels: usize, full: f32) -> Vec<Vec4> {
            let pixel = |samples: &[T]| {
                let [red, green, blue] = if channels < 3 { [0; 3] } else { [0, 1, 2] }.map(|at| samples[at].into());
                Vec4::new(
                    red,
                    green,
                    blue,
                    if channels.is_multiple_of(2) { samples[channels - 1].into() } else { full },
                )
            };
            bytes.chunks_exact(channels).map(pixel).collect()
        }
        let (color, full) = (self.image.color(), self.full_scale());
        let (length, channels) = (self.size().x as usize * usize::from(color.bytes_per_pixel()), color.channel_count());
        let bytes = &self.image.as_bytes()[y as usize * length..][..length];
        match color.bytes_per_pixel() / channels {
            1 => widen(bytes, channels.into(), full),
            2 => widen::<u16>(bytemuck::cast_slice(bytes), channels.into(), full),
            _ => widen::<f32>(bytemuck::cast_slice(bytes), channels.into(), full),
        }
    }

    /// Red, green, blue and alpha as they are encoded. Grey fills the first three, and a missing alpha is 1.
    pub fn row(&self, y: u32) -> Vec<Vec4> {
        let full = Vec3::splat(self.white.unwrap_or(self.full_scale())).extend(self.full_scale());
        let mut row = self.stored_row(y);
        for pixel in &mut row {
            // A NaN fails the comparison.
            *pixel = Vec4::select(pixel.cmpgt(Vec4::ZERO), (*pixel / full).min(Vec4::ONE), Vec4::ZERO);
        }
        row
    }

    /// The colour of a pixel in linear light. Integers are sRGB, and fractions in floats are linear already.
    pub fn linear(&self, pixel: Vec4) -> Vec3 {
        static FROM_SRGB: LazyLock<Vec<f32>> = LazyLock::new(|| {
            let decode = |it: f32| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) };
            (0..=u16::MAX).map(|code| decode(f32::from(code) / 65_535.0)).collect()
        });
        if self.full_scale() == 1.0 && self.white.is_none() {
            return pixel.truncate();
        }
        pixel.truncate().map(|value| FROM_SRGB[usize::from((value * 65_535.0 + 0.5) as u16)])
    }

    /// The largest value of each of four measures of a pixel, or zero.
    pub fn most(&self, measure: impl Fn(Vec4) -> Vec4 + Sync) -> Vec4 {
        let of_row = |y| self.row(y).into_iter().map(&measure).fold(Vec4::ZERO, Vec4::max);
        (0..self.size().y).into_par_iter().map(of_row).reduce(|| Vec4::ZERO, Vec4::max)
    }
}
