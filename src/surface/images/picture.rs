//! A decoded image of any depth and number of channels, read row by row as numbers from 0 to 1.

use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::LazyLock;

use glam::{UVec2, Vec3, Vec4, uvec2};
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, RgbaImage};
use rayon::prelude::*;

use crate::error::{Result, require};
use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::sources::input::Input;

const MAX_SIDE: u32 = 16_384;
/// As much as the largest image takes with four channels of 16 bits.
pub(super) const MAX_BYTES: u64 = 2 << 30;
pub(super) const CONVERT: &str = "`gdal_translate -of PNG -co WORLDFILE=YES IN out.png` or an image editor converts it";

pub(super) struct Picture(DynamicImage);

/// Checks the size of an image in memory, of `count` pixels.
pub(super) fn checked_size([width, height]: [u32; 2], count: usize) -> Result<UVec2> {
    require!(width > 0 && height > 0, "an image of {width}×{height} has no pixels");
    require!(width.max(height) <= MAX_SIDE, "{width}×{height} pixels is past the limit of {MAX_SIDE} a side");
    require!(count == width as usize * height as usize, "{count} pixels are not {width}×{height}");
    Ok(uvec2(width, height))
}

/// Checks what a file promises, before any of it is decoded.
pub(super) fn check_header(size: [u32; 2], pixel_bytes: usize) -> Result<()> {
    let pixels = checked_size(size, (size[0] as usize).saturating_mul(size[1] as usize))?.element_product();
    require!(u64::from(pixels) * pixel_bytes as u64 <= MAX_BYTES, "it is past the limit of 2 GiB; save it with 8 bits");
    Ok(())
}

impl From<ImageError> for Fault {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::IoError(error) => error.into(),
            ImageError::Unsupported(what) => fault!("{}; {CONVERT}", what.to_string().trim_end_matches('.')),
            error => fault!("damaged image: {error}"),
        }
    }
}

/// Whether the end mark follows the first scan. The decoder fills a JPEG that is cut off with grey, and says nothing.
fn jpeg_is_whole(mut bytes: &[u8]) -> bool {
    // Segments are skipped whole, since a thumbnail in one has its own end mark.
    while let [0xff, marker, high, low, ..] = *bytes {
        let length = match marker {
            0xda => break,
            0xff => 1,
            0xd8 => 2,
            _ => 2 + usize::from(u16::from_be_bytes([high, low])),
        };
        bytes = bytes.get(length..).unwrap_or_default();
    }
    bytes.windows(2).any(|pair| pair == [0xff, 0xd9])
}

impl Picture {
    pub fn open(path: &Path) -> Outcome<Self> {
        let mut file = BufReader::new(Input::on_disk(path).open()?);
        match file.fill_buf()? {
            [] => Err(fault!("the file is empty")),
            [0x89, b'P', b'N', b'G', ..] => {
                Self::decode(ImageReader::with_format(file, ImageFormat::Png).into_decoder()?)
            }
            [0xff, 0xd8, 0xff, ..] => {
                let mut bytes = Vec::new();
                file.take(MAX_BYTES).read_to_end(&mut bytes)?;
                ensure!(jpeg_is_whole(&bytes), "{}", Fault::CUT_OFF);
                Self::decode(ImageReader::with_format(Cursor::new(bytes), ImageFormat::Jpeg).into_decoder()?)
            }
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => super::tiff::decode(file).map(Self),
            _ => Err(fault!("it is not a PNG, JPEG or TIFF image; {CONVERT}")),
        }
    }

    fn decode(mut decoder: impl ImageDecoder) -> Outcome<Self> {
        check_header(decoder.dimensions().into(), decoder.color_type().bytes_per_pixel().into())?;
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        Ok(Self(image))
    }

    pub fn from_pixels(size: [u32; 2], pixels: &[[u8; 4]]) -> Result<Self> {
        let size = checked_size(size, pixels.len())?;
        let mut image = RgbaImage::new(size.x, size.y);
        image.copy_from_slice(pixels.as_flattened());
        Ok(Self(image.into()))
    }

    pub fn size(&self) -> UVec2 {
        uvec2(self.0.width(), self.0.height())
    }

    pub fn has_color(&self) -> bool {
        self.0.color().has_color()
    }

    pub fn has_alpha(&self) -> bool {
        self.0.color().has_alpha()
    }

    /// The stored value that is read as 1.
    pub fn full_scale(&self) -> f32 {
        match self.0.color().bytes_per_pixel() / self.0.color().channel_count() {
            1 => 255.0,
            2 => 65_535.0,
            _ => 1.0,
        }
    }

    pub fn flip(&mut self, columns: bool, rows: bool) {
        use image::metadata::Orientation::{FlipHorizontal, FlipVertical};
        for (_, flip) in [(columns, FlipHorizontal), (rows, FlipVertical)].into_iter().filter(|(wanted, _)| *wanted) {
            self.0.apply_orientation(flip);
        }
    }

    /// Red, green, blue and alpha as they are stored. Grey fills the first three, and a missing alpha is 1.
    pub fn row(&self, y: u32) -> Vec<Vec4> {
        fn widen<T: Copy + Into<f32>>(bytes: &[T], channels: usize, full: f32) -> Vec<Vec4> {
            let pixel = |samples: &[T]| {
                let [red, green, blue] = if channels < 3 { [0; 3] } else { [0, 1, 2] }.map(|at| samples[at].into());
                let alpha = if channels.is_multiple_of(2) { samples[channels - 1].into() } else { full };
                let pixel = Vec4::new(red, green, blue, alpha) / full;
                // A NaN fails the comparison.
                Vec4::select(pixel.cmpgt(Vec4::ZERO), pixel.min(Vec4::ONE), Vec4::ZERO)
            };
            bytes.chunks_exact(channels).map(pixel).collect()
        }
        let (color, full) = (self.0.color(), self.full_scale());
        let (length, channels) =
            (self.0.width() as usize * usize::from(color.bytes_per_pixel()), color.channel_count());
        let bytes = &self.0.as_bytes()[y as usize * length..][..length];
        match color.bytes_per_pixel() / channels {
            1 => widen(bytes, channels.into(), full),
            2 => widen::<u16>(bytemuck::cast_slice(bytes), channels.into(), full),
            _ => widen::<f32>(bytemuck::cast_slice(bytes), channels.into(), full),
        }
    }

    /// The colour of a pixel in linear light. Integers are sRGB, and floats are linear already.
    pub fn linear(&self, pixel: Vec4) -> Vec3 {
        static FROM_SRGB: LazyLock<Vec<f32>> = LazyLock::new(|| {
            let decode = |it: f32| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) };
            (0..=u16::MAX).map(|code| decode(f32::from(code) / 65_535.0)).collect()
        });
        if self.full_scale() == 1.0 {
            return pixel.truncate();
        }
        pixel.truncate().map(|value| FROM_SRGB[usize::from((value * 65_535.0 + 0.5) as u16)])
    }

    /// The largest value of each of four measures of a pixel, or zero.
    pub fn most(&self, measure: impl Fn(Vec4) -> Vec4 + Sync) -> Vec4 {
        let of_row = |y| self.row(y).into_iter().map(&measure).fold(Vec4::ZERO, Vec4::max);
        (0..self.0.height()).into_par_iter().map(of_row).reduce(|| Vec4::ZERO, Vec4::max)
    }
}
