//! The codecs that can only unpack a whole strip or tile at once.

use std::io::Read;

use glam::UVec2;
use image::{ImageDecoder, ImageFormat};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::codecs::Codec;
use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::sources::formats::photo;

pub(super) const JPEG: u16 = 7;
pub(super) const LERC: u16 = 34887;
pub(super) const WEBP: u16 = 50001;

#[derive(Debug)]
pub(super) enum WholeCodec {
    /// `tables` are those that all strips or tiles share.
    Jpeg {
        tables: Vec<u8>,
        is_ycbcr: bool,
    },
    WebP,
    /// LERC, with the codec that compresses its output again. It unpacks to little-endian doubles.
    Lerc(Codec),
}

/// What a strip or tile must unpack to.
#[derive(Debug, Clone, Copy)]
pub(super) struct ChunkShape {
    /// The chunk's size in pixels. The last strip may have fewer rows.
    pub size: UVec2,
    pub channels: usize,
}

impl ChunkShape {
    fn check(self, width: usize, height: usize) -> Outcome<()> {
        let fits = width == self.size.x as usize && (1..=self.size.y as usize).contains(&height);
        ensure!(fits, "it holds {width}×{height} pixels, not {}×{}", self.size.x, self.size.y);
        Ok(())
    }
}

impl WholeCodec {
    pub fn unpack(&self, packed: &[u8], shape: ChunkShape) -> Outcome<Vec<u8>> {
        match self {
            Self::Jpeg { tables, is_ycbcr } => jpeg(tables, *is_ycbcr, packed, shape),
            Self::WebP => webp(packed, shape),
            Self::Lerc(outer) => lerc(*outer, packed, shape),
        }
    }
}

fn jpeg(tables: &[u8], is_ycbcr: bool, packed: &[u8], shape: ChunkShape) -> Outcome<Vec<u8>> {
    // The tables and the scan each have their own start and end markers.
    let whole = match (tables, packed) {
        ([tables @ .., 0xff, 0xd9], [0xff, 0xd8, scan @ ..]) => [tables, scan].concat(),
        _ => packed.to_vec(),
    };
    ensure!(photo::jpeg_is_whole(&whole), "{}", Fault::CUT_OFF);
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(whole.as_slice()), options);
    let damaged = |error| fault!("{error}");
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    shape.check(width, height)?;
    // Only the TIFF's own tag says whether the channels need converting.
    let stored = decoder.input_colorspace().unwrap_or(ColorSpace::Unknown);
    ensure!(stored.num_components() == shape.channels, "it has {} channels", stored.num_components());
    decoder.set_options(options.jpeg_set_out_colorspace(if is_ycbcr { ColorSpace::RGB } else { stored }));
    decoder.decode().map_err(damaged)
}

fn webp(packed: &[u8], shape: ChunkShape) -> Outcome<Vec<u8>> {
    let decoder = photo::decoder(packed, ImageFormat::WebP)?;
    let (width, height) = decoder.dimensions();
    shape.check(width as usize, height as usize)?;
    // A tile that is all opaque is stored without its alpha.
    let image = image::DynamicImage::from_decoder(decoder)?;
    match shape.channels {
        3 => Ok(image.into_rgb8().into_raw()),
        4 => Ok(image.into_rgba8().into_raw()),
        channels => Err(fault!("WebP cannot hold {channels} channels")),
    }
}

fn lerc(outer: Codec, packed: &[u8], shape: ChunkShape) -> Outcome<Vec<u8>> {
    let samples = u64::from(shape.size.x) * u64::from(shape.size.y) * shape.channels as u64;
    let mut blob = Vec::new();
    outer.unpack(packed)?.take(9 * samples + 4096).read_to_end(&mut blob)?;
    let damaged = |error| fault!("{error}");
    let info = lerc_reader::inspect_first(&blob).map_err(damaged)?;
    shape.check(info.width as usize, info.height as usize)?;
    // An alpha that is all clear or opaque is stored as the mask.
    let depth = info.depth as usize;
    let has_alpha = depth + 1 == shape.channels && info.blob_size == blob.len();
    ensure!(depth > 0 && (depth == shape.channels || has_alpha), "its bands are stored apart");

    let decoded = lerc_reader::decode_first_to_f64(&blob).map_err(damaged)?;
    let mut bytes = Vec::with_capacity(8 * samples as usize);
    for (index, pixel) in decoded.pixels.chunks_exact(depth).enumerate() {
        let is_valid = decoded.mask.as_ref().is_none_or(|mask| mask.get(index) != Some(&0));
        let pixel = pixel.iter().copied().chain(has_alpha.then_some(255.0));
        bytes.extend(pixel.flat_map(|sample| if is_valid { sample } else { f64::NAN }.to_le_bytes()));
    }
    Ok(bytes)
}
