//! JPEG and WebP, as files and as the strips or tiles of a TIFF. Neither can be decoded row by row.

use std::io::{Cursor, Read};

use glam::uvec2;
use image::metadata::Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

use super::dataset::{Dataset, keep_bands};
use super::raster::{Emit, checked_size};
use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::sources::input::Input;
use crate::sources::options::SampleKind;

/// The limit for a decoded image: the size of 16,384² pixels with alpha.
pub(super) const MAX_UNPACKED_BYTES: u64 = 1 << 30;
const BYTES: SampleKind = SampleKind::Unsigned(8);

impl From<ImageError> for Fault {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::IoError(error) => error.into(),
            ImageError::Unsupported(what) => {
                fault!("{}; `gdal_translate IN out.tif` converts it", what.to_string().trim_end_matches('.'))
            }
            error => fault!("damaged image: {error}"),
        }
    }
}

/// Whether the end mark follows the first scan. The decoder fills a JPEG that is cut off with grey, and says nothing.
pub(super) fn jpeg_is_whole(mut bytes: &[u8]) -> bool {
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

/// Whether the first image among a WebP's chunks is of the lossless kind.
pub(super) fn webp_is_lossless(bytes: &[u8]) -> bool {
    let mut chunks = bytes.get(12..).unwrap_or_default();
    while let Some((&[a, b, c, d, length @ ..], rest)) = chunks.split_first_chunk::<8>() {
        if [a, b, c] == *b"VP8" && d != b'X' {
            return d == b'L';
        }
        chunks = rest.get((u32::from_le_bytes(length) as usize).saturating_add(1) & !1..).unwrap_or_default();
    }
    false
}

pub(super) fn decoder(bytes: &[u8], format: ImageFormat) -> Outcome<impl ImageDecoder> {
    let decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
    ensure!(decoder.total_bytes() <= MAX_UNPACKED_BYTES, "it is past the limit of 1 GiB unpacked");
    Ok(decoder)
}

pub(super) fn open(input: &Input, format: ImageFormat) -> Outcome<Dataset> {
    let read = |input: &Input| -> Outcome<Vec<u8>> {
        ensure!(input.length()? <= MAX_UNPACKED_BYTES, "it is past the limit of 1 GiB");
        let mut bytes = Vec::new();
        input.open()?.read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let (bytes, is_jpeg) = (read(input)?, format == ImageFormat::Jpeg);
    ensure!(!is_jpeg || jpeg_is_whole(&bytes), "{}", Fault::CUT_OFF);
    let mut header = decoder(&bytes, format)?;
    let ((width, height), orientation) = (header.dimensions(), header.orientation()?);
    let size = match orientation {
        Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => checked_size(height.into(), width.into())?,
        _ => checked_size(width.into(), height.into())?,
    };

    let (channels, file) = (usize::from(header.color_type().channel_count()), input.clone());
    let decode = move |bands: &[usize], emit: Emit| {
        let mut image = DynamicImage::from_decoder(decoder(&read(&file)?, format)?)?;
        image.apply_orientation(orientation);
        let (row_bytes, mut samples) = (size.x as usize * channels, Vec::new());
        ensure!(image.as_bytes().len() == row_bytes * size.y as usize, "the file changed while it was read");
        image.as_bytes().chunks_exact(row_bytes).zip(0..).try_for_each(|(row, y)| {
            BYTES.decode(row, false, &mut samples);
            keep_bands(&mut samples, channels, bands);
            emit(uvec2(0, y), &mut samples)
        })
    };
    let mut dataset = Dataset::new(input, if is_jpeg { "JPEG" } else { "WebP" }, size, (BYTES, channels), decode);
    dataset.is_lossy = is_jpeg || !webp_is_lossless(&bytes);
    Ok(dataset.with_usual_bands())
}
