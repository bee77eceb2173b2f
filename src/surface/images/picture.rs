//! A decoded image of any depth and number of channels, read row by row as numbers from 0 to 1.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use glam::{BVec2, DVec2, UVec2, Vec3, Vec4, uvec2};
use image::{DynamicImage, ImageBuffer, RgbaImage};
use rayon::prelude::*;

use super::tones::{BandReader, Tones};
use super::warp::Warp;
use crate::error::{Result, require};
use crate::sources::fault::{Outcome, ensure, fault};
use crate::sources::formats::{self, Dataset};
use crate::sources::input::Input;

pub(super) const MAX_SIDE: u32 = 16_384;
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
    pub tones: Tones,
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
    formats::open_dataset(&Input::at(path))?.ok_or_else(|| {
        fault!("it is not a PNG, JPEG, WebP or TIFF image; `gdal_translate IN out.tif` or an image editor converts it")
    })
}

/// Decodes every `step`th pixel of every `step`th row, into pixels of `channels` samples.
fn decode<T: Copy + Default + Send>(
    reader: &BandReader,
    step: u32,
    channels: usize,
    narrow: impl Fn(f64) -> T + Sync,
) -> Outcome<Vec<T>> {
    let size = reader.dataset.size.map(|side| side.div_ceil(step));
    let (width, height) = (size.x as usize, size.y as usize);
    checked_size(size.into(), width * height)?;
    let bytes = (width * height) as u64 * (channels * size_of::<T>()) as u64;
    ensure!(bytes <= MAX_BYTES, "it is past the limit of 2 GiB; save it with 8 bits");

    let mut all = vec![T::default(); width * height * channels];
    let rows: Vec<_> = all.chunks_exact_mut(width * channels).map(Mutex::new).collect();
    reader.dataset.pixels(&reader.bands, &|start, samples| {
        if !start.y.is_multiple_of(step) {
            return Ok(());
        }
        let mut row = rows[(start.y / step) as usize].lock().unwrap_or_else(PoisonError::into_inner);
        let pixels = row[start.x.div_ceil(step) as usize * channels..].chunks_exact_mut(channels);
        let kept = samples.chunks_exact(reader.bands.len()).skip((start.x.next_multiple_of(step) - start.x) as usize);
        for (to, from) in pixels.zip(kept.step_by(step as usize)) {
            let [red, green, blue, alpha] = reader.read(from);
            let shown = if channels < 3 { [red, alpha, 0.0, 0.0] } else { [red, green, blue, alpha] };
            to.iter_mut().zip(shown).for_each(|(to, value)| *to = narrow(value));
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
        Self::decode_every(&BandReader::new(dataset, None, fourth), 1)
    }

    /// Decodes every `step`th pixel of every `step`th row.
    pub fn decode_every(reader: &BandReader, step: u32) -> Outcome<Self> {
        let (BandReader { dataset, has_color, has_alpha, full, .. }, size) = (reader, reader.dataset.size);
        macro_rules! image {
            ($variant:ident, $channels:expr, $narrow:expr) => {{
                let samples = decode(reader, step, $channels, $narrow)?;
                ImageBuffer::from_raw(size.x.div_ceil(step), size.y.div_ceil(step), samples).map(DynamicImage::$variant)
            }};
        }
        let (byte, short, float) = (|it: f64| (it + 0.5) as u8, |it: f64| (it + 0.5) as u16, |it: f64| it as f32);
        let image = match (*full as u16, has_color, has_alpha) {
            (255, false, false) => image!(ImageLuma8, 1, byte),
            (255, false, true) => image!(ImageLumaA8, 2, byte),
            (255, true, false) => image!(ImageRgb8, 3, byte),
            (255, true, true) => image!(ImageRgba8, 4, byte),
            (65_535, false, false) => image!(ImageLuma16, 1, short),
            (65_535, false, true) => image!(ImageLumaA16, 2, short),
            (65_535, true, false) => image!(ImageRgb16, 3, short),
            (65_535, true, true) => image!(ImageRgba16, 4, short),
            (_, _, false) => image!(ImageRgb32F, 3, float),
            (_, _, true) => image!(ImageRgba32F, 4, float),
        };
        let mut image = image.ok_or_else(|| fault!("its pixels do not fill its size"))?;
        image.apply_orientation(dataset.orientation);
        Ok(Self { image, has_color: *has_color, tones: Tones { full: *full as f32, stretch: None } })
    }

    pub fn from_pixels(size: [u32; 2], pixels: &[[u8; 4]]) -> Result<Self> {
        let size = checked_size(size, pixels.len())?;
        let mut image = RgbaImage::new(size.x, size.y);
        image.copy_from_slice(pixels.as_flattened());
        Ok(Self { image: image.into(), has_color: true, tones: Tones { full: 255.0, stretch: None } })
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
        let white = is_off.then_some(bright / BRIGHT_SHADE);
        self.tones.stretch = white.map(|white| [Vec3::ZERO, Vec3::splat(white)]);
        white
    }

    /// Stretches each channel between its own dark and bright pixels, as a satellite's bands need: each has a gain of
    /// its own, and haze adds to each.
    pub fn stretch_each_band(&mut self) {
        /// The quantiles that count as dark and bright, and the shades that they get.
        const ENDS: [(f32, f32); 2] = [(0.01, 0.1), (0.98, 0.78)];
        let has_data = |pixel: &Vec4| pixel.w > 0.0 && pixel.is_finite() && pixel.truncate() != Vec3::ZERO;
        let mut pixels: Vec<_> = self.sampled(|y| self.stored_row(y)).filter(has_data).collect();
        if pixels.is_empty() {
            return;
        }
        let [dark, bright] = ENDS.map(|(quantile, _)| {
            let at = (pixels.len() as f32 * quantile) as usize;
            let of =
                |channel: usize| pixels.select_nth_unstable_by(at, |a, b| a[channel].total_cmp(&b[channel])).1[channel];
            Vec3::from([0, 1, 2].map(of))
        });
        let span = (bright - dark) / (ENDS[1].1 - ENDS[0].1);
        let black = dark - span * ENDS[0].1;
        self.tones.stretch = span.cmpgt(Vec3::ZERO).all().then_some([black, black + span]);
    }

    /// The image resampled to a rectangle of the map, by its nearest pixels. It is clear where the image is not.
    pub fn warped(&self, warp: &Warp, most_side: u32) -> Self {
        let (size, [first, last]) = (warp.grid_size(most_side), warp.corners);
        let source = self.image.to_rgba16();
        let pixel = |x: u32, y: u32| {
            let metres = first + (last - first) * (uvec2(x, y).as_dvec2() + 0.5) / size.as_dvec2();
            warp.at(metres).map(DVec2::as_uvec2).map_or([0; 4].into(), |at| source[(at.x, at.y)])
        };
        let image = DynamicImage::ImageRgba16(ImageBuffer::from_fn(size.x, size.y, pixel));
        Self { image, has_color: self.has_color, tones: Tones { full: 65_535.0, stretch: None } }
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
        self.tones.full
    }

    pub fn flip(&mut self, BVec2 { x: columns, y: rows }: BVec2) {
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
        let mut row = self.stored_row(y);
        row.iter_mut().for_each(|pixel| *pixel = self.tones.encoded(*pixel));
        row
    }

    /// The largest value of each of four measures of a pixel, or zero.
    pub fn most(&self, measure: impl Fn(Vec4) -> Vec4 + Sync) -> Vec4 {
        let of_row = |y| self.row(y).into_iter().map(&measure).fold(Vec4::ZERO, Vec4::max);
        (0..self.size().y).into_par_iter().map(of_row).reduce(|| Vec4::ZERO, Vec4::max)
    }
}
