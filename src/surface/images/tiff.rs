//! The pixels of a TIFF, strip by strip or tile by tile.
//!
//! The `image` crate refuses the commonest orthophotos (JPEG in YCbCr) and masks (grey floats), and at version 0.25.10
//! panics on tiles whose bands are stored apart. So the `tiff` crate is called from here.

use std::io::{Read, Seek};

use bytemuck::Pod;
use glam::vec3;
use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer};
use tiff::decoder::{Decoder, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use super::picture::{CONVERT, MAX_BYTES, check_header};
use crate::sources::fault::{Fault, Outcome, ensure, fault};

const JPEG: u16 = 7;

fn explained(error: TiffError) -> Fault {
    match error {
        TiffError::UnsupportedError(what) => fault!("{what}; {CONVERT}"),
        error => error.into(),
    }
}

pub(super) fn decode(file: impl Read + Seek) -> Outcome<DynamicImage> {
    let mut limits = Limits::default();
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (MAX_BYTES as usize, MAX_BYTES as usize);
    let decoder = &mut Decoder::new(file).map_err(explained)?.with_limits(limits);
    let mut tag = |tag| Ok::<_, Fault>(decoder.find_tag_unsigned_vec::<u16>(tag)?.and_then(|it| it.first().copied()));
    let (is_jpeg, format) = (tag(Tag::Compression)? == Some(JPEG), tag(Tag::SampleFormat)?.unwrap_or(1));
    let (has_alpha, orientation) = (matches!(tag(Tag::ExtraSamples)?, Some(1 | 2)), tag(Tag::Orientation)?);
    let color = decoder.colortype().map_err(explained)?;
    let (bits, bands, kept): (_, _, &[usize]) = match color {
        ColorType::Gray(bits) => (bits, 1, &[0]),
        ColorType::Multiband { bit_depth, num_samples: 2 } => (bit_depth, 2, if has_alpha { &[0, 1] } else { &[0] }),
        ColorType::Multiband { bit_depth, num_samples: bands @ 3.. } => (bit_depth, bands.into(), &[0, 1, 2]),
        ColorType::RGB(bits) => (bits, 3, &[0, 1, 2]),
        ColorType::YCbCr(8) if is_jpeg => (8, 3, &[0, 1, 2]),
        ColorType::RGBA(bits) => (bits, 4, &[0, 1, 2, 3]),
        other => return Err(fault!("its kind of colour, {other:?}, cannot be read; {CONVERT}")),
    };

    let (width, height) = decoder.dimensions()?;
    macro_rules! image {
        ($kind:ident, $kept:expr) => {
            ImageBuffer::from_raw(width, height, samples(decoder, bands, $kept)?).map(DynamicImage::$kind)
        };
    }
    let image = match (format, bits, kept.len()) {
        (1, 8, 1) => image!(ImageLuma8, kept),
        (1, 8, 2) => image!(ImageLumaA8, kept),
        (1, 8, 3) => image!(ImageRgb8, kept),
        (1, 8, _) => image!(ImageRgba8, kept),
        (1, 16, 1) => image!(ImageLuma16, kept),
        (1, 16, 2) => image!(ImageLumaA16, kept),
        (1, 16, 3) => image!(ImageRgb16, kept),
        (1, 16, _) => image!(ImageRgba16, kept),
        (3, 32, 1) => image!(ImageRgb32F, &[0; 3]),
        (3, 32, 3) => image!(ImageRgb32F, kept),
        (3, 32, 4) => image!(ImageRgba32F, kept),
        _ => None,
    };
    let scale = "`gdal_translate -ot Byte -scale IN out.tif` converts it";
    let mut image = image.ok_or_else(|| fault!("its type of {bits}-bit sample cannot be read; {scale}"))?;
    if let Some(floats) = image.as_flat_samples_f32() {
        let most = floats.samples.iter().copied().fold(0.0, f32::max);
        ensure!(most <= 2.0, "its floats run up to {most}, where 1 is white; {scale}");
    }
    if let (ColorType::YCbCr(_), Some(pixels)) = (color, image.as_mut_rgb8()) {
        pixels.as_chunks_mut().0.iter_mut().for_each(|pixel| *pixel = from_ycbcr(*pixel));
    }
    if has_mask(decoder) {
        let cure = "`gdal_translate -b 1 -b 2 -b 3 -b mask -colorinterp_4 alpha -co COMPRESS=DEFLATE IN out.tif`";
        log::warn!("a TIFF's internal mask is not read, so what it hides shows; {cure} makes it alpha");
    }
    let orientation = orientation.and_then(|code| Orientation::from_exif(code.try_into().ok()?));
    image.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
    Ok(image)
}

/// GDAL stores one as a later image of the file.
fn has_mask(decoder: &mut Decoder<impl Read + Seek>) -> bool {
    const MASK: u32 = 4;
    let mut later = (0..64).map_while(|_| {
        (decoder.more_images() && decoder.next_image().is_ok()).then(|| decoder.find_tag_unsigned(Tag::NewSubfileType))
    });
    later.any(|kind| kind.is_ok_and(|kind: Option<u32>| kind.is_some_and(|kind| kind & MASK != 0)))
}

/// The `kept` bands, interleaved.
fn samples<T: Pod>(decoder: &mut Decoder<impl Read + Seek>, bands: usize, kept: &[usize]) -> Outcome<Vec<T>> {
    let (width, height) = decoder.dimensions()?;
    check_header([width, height], kept.len() * size_of::<T>())?;
    let (chunk_width, chunk_height) = decoder.chunk_dimensions();
    let (across, down) = (width.div_ceil(chunk_width), height.div_ceil(chunk_height));
    let is_planar = decoder.find_tag_unsigned(Tag::PlanarConfiguration)? == Some(2_u16);
    let (planes, stride) = if is_planar { (bands.min(4), 1) } else { (1, bands) };

    let mut all = vec![T::zeroed(); width as usize * height as usize * kept.len()];
    for (plane, chunk) in (0..planes).flat_map(|plane| (0..across * down).map(move |chunk| (plane, chunk))) {
        let mut decoded = decoder.read_chunk(plane as u32 * across * down + chunk).map_err(explained)?;
        let decoded = decoded.as_buffer(0);
        let decoded: &[T] = bytemuck::try_cast_slice(decoded.as_bytes()).map_err(|_| fault!("damaged TIFF"))?;
        let (left, top) = (chunk % across * chunk_width, chunk / across * chunk_height);
        let rows = all.chunks_exact_mut(width as usize * kept.len()).skip(top as usize);
        for (row, source) in rows.zip(decoded.chunks_exact(chunk_width.min(width - left) as usize * stride)) {
            for (channel, &band) in kept.iter().enumerate().filter(|&(_, &band)| band / stride == plane) {
                let pixels = row[left as usize * kept.len()..].chunks_exact_mut(kept.len());
                pixels.zip(source.chunks_exact(stride)).for_each(|(to, from)| to[channel] = from[band % stride]);
            }
        }
    }
    Ok(all)
}

/// As JPEG defines it.
fn from_ycbcr(pixel: [u8; 3]) -> [u8; 3] {
    let [luma, blue, red] = pixel.map(f32::from);
    let color = luma + (blue - 128.0) * vec3(0.0, -0.344, 1.772) + (red - 128.0) * vec3(1.402, -0.714, 0.0);
    color.to_array().map(|value| (value + 0.5) as u8)
}
