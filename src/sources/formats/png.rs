//! PNG of any depth, with or without a palette. Gamma and colour profiles are ignored.

use std::io::BufReader;

use glam::uvec2;
use image::metadata::Orientation;
use png::{BitDepth, Decoder, DecodingError, Reader, Transformations};

use super::dataset::{Dataset, keep_bands};
use super::raster::{Emit, checked_size};
use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::sources::input::{Input, OpenedInput};
use crate::sources::options::SampleKind;

/// The best compression ratio that Deflate can reach.
pub(super) const MAX_DEFLATE_RATIO: u64 = 1032;
/// An interlaced image cannot be streamed, so it has a limit of its own.
const MAX_INTERLACED_BYTES: usize = 600 << 20;

impl From<DecodingError> for Fault {
    fn from(error: DecodingError) -> Self {
        match error {
            DecodingError::IoError(error) => error.into(),
            error => fault!("damaged PNG: {error}"),
        }
    }
}

fn reader(input: &Input) -> Outcome<Reader<BufReader<OpenedInput>>> {
    let mut decoder = Decoder::new(BufReader::new(input.open()?));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let info = decoder.read_header_info()?;
    checked_size(info.width.into(), info.height.into())?;
    let (width, height, length) = (info.width, info.height, input.length()?);
    ensure!(
        info.raw_row_length() as u64 * u64::from(height) <= length * MAX_DEFLATE_RATIO,
        "it promises {width}×{height} samples, more than its {length} bytes can hold; it is cut off or damaged"
    );
    Ok(decoder.read_info()?)
}

pub(super) fn open(input: &Input) -> Outcome<Dataset> {
    let reader = reader(input)?;
    let size = reader.info().size().into();
    ensure!(
        !reader.info().interlaced || reader.output_buffer_size().is_some_and(|bytes| bytes <= MAX_INTERLACED_BYTES),
        "an interlaced PNG is limited to {} MiB unpacked; save it without interlacing",
        MAX_INTERLACED_BYTES >> 20
    );
    let (colour, depth) = reader.output_color_type();
    let kind = SampleKind::Unsigned(if depth == BitDepth::Sixteen { 16 } else { 8 });
    let (channels, file) = (colour.samples(), input.clone());
    let decode = move |bands: &[usize], emit: Emit| stream(&file, kind, channels, bands, emit);
    let mut dataset = Dataset::new(input, "PNG", size, (kind, channels), decode).with_usual_bands();
    let orientation = reader.info().exif_metadata.as_deref().and_then(Orientation::from_exif_chunk);
    dataset.orientation = orientation.unwrap_or(Orientation::NoTransforms);
    Ok(dataset)
}

fn stream(input: &Input, kind: SampleKind, channels: usize, bands: &[usize], emit: Emit) -> Outcome<()> {
    let mut reader = reader(input)?;
    let (width, height) = reader.info().size();
    let mut samples = Vec::new();
    let mut emit_row = |y: u32, bytes: &[u8]| {
        kind.decode(bytes, true, &mut samples);
        keep_bands(&mut samples, channels, bands);
        emit(uvec2(0, y), &mut samples)
    };
    if reader.info().interlaced {
        let row_bytes = width as usize * channels * kind.bytes();
        let mut image = vec![0; row_bytes * height as usize];
        reader.next_frame(&mut image)?;
        return image.chunks_exact(row_bytes).zip(0..).try_for_each(|(row, y)| emit_row(y, row));
    }
    for y in 0..height {
        emit_row(y, reader.next_row()?.ok_or_else(|| fault!("{}", Fault::CUT_OFF))?.data())?;
    }
    // The checksum of the last rows comes after them.
    reader.next_row()?;
    Ok(())
}
