//! The samples of a TIFF or BigTIFF: its full-size image, in strips or tiles. `geotiff` reads what they mean.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use glam::{UVec2, uvec2};
use tiff::TiffError;
use tiff::decoder::ChunkType;
use tiff::tags::{ByteOrder, Tag};

use super::samples::Pixels;
use super::tiff_codecs::{Codec, add_differences, join_byte_planes};
use super::{Emit, Raster, checked_size, geotiff, in_parallel};
use crate::geometry::rect::Rect;
use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::sources::input::{Input, Opened};
use crate::sources::options::{Encoding, SampleKind};
use crate::sources::pyramid::BLOCK;

pub(super) type Decoder = tiff::decoder::Decoder<BufReader<Opened>>;

/// Samples in one row of a strip or tile, over all bands, at most.
const MAX_ROW_SAMPLES: u64 = 1 << 22;

impl From<TiffError> for Fault {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::IoError(error) => error.into(),
            TiffError::UnsupportedError(what) => fault!("{what}; `gdal_translate -b 1 IN out.tif` converts it"),
            error => fault!("damaged TIFF: {error}"),
        }
    }
}

/// The first value of a tag that may have one for each channel.
fn first(decoder: &mut Decoder, tag: Tag) -> Outcome<Option<u16>> {
    Ok(decoder.find_tag_unsigned_vec(tag)?.and_then(|values| values.first().copied()))
}

fn convert(input: &Input, options: &str) -> String {
    format!("convert it with `gdal_translate {options} \"{}\" out.tif`", input.name.display())
}

/// Where the samples are, and how they are stored.
struct Image {
    input: Input,
    bounds: Rect,
    pixels: Pixels,
    big_endian: bool,
    codec: Codec,
    predictor: u16,
    chunk_size: UVec2,
    /// Offset and length of each strip or tile that holds the first band. Both are zero where a sparse file has none.
    chunks: Vec<(u64, u64)>,
    /// Without a nodata value, the chunks that a sparse file leaves out hold zeros.
    nodata: Option<f64>,
}

pub(super) fn open(input: &Input, encoding: Option<Encoding>) -> Outcome<Raster> {
    let decoder = &mut Decoder::new(BufReader::new(input.open()?))?;
    // Bit 0 marks an overview and bit 2 a mask.
    while decoder.find_tag_unsigned::<u32>(Tag::NewSubfileType)?.unwrap_or(0) & 5 != 0 && decoder.more_images() {
        decoder.next_image()?;
    }
    let image = Image::new(input, decoder, encoding)?;
    let (pixels, nodata) = (image.pixels, image.nodata);
    let (kind, encoded) = pixels.heights()?;
    let mut raster = Raster::new(input, "TIFF", image.bounds.max, kind, move |emit| image.stream(emit));
    geotiff::describe(decoder, &mut raster)?;
    raster.to_metres = encoded.or(raster.to_metres);
    raster.nodata = nodata.filter(|_| encoded.is_none());
    let bands = first(decoder, Tag::SamplesPerPixel)?.unwrap_or(1);
    if bands > 1 && !pixels.is_colour && !pixels.has_alpha {
        let note = format!("the heights are band 1 of {bands}; `gdal_translate -b N` picks another");
        raster.notes.assumptions.push(note);
    }
    Ok(raster)
}

impl Image {
    fn new(input: &Input, decoder: &mut Decoder, encoding: Option<Encoding>) -> Outcome<Self> {
        let (width, height) = decoder.dimensions()?;
        let bounds = Rect::of_size(checked_size(width.into(), height.into())?);
        let codec = Codec::new(first(decoder, Tag::Compression)?.unwrap_or(1)).map_err(|codec| {
            fault!("it is compressed with {codec}, which is not built in; {}", convert(input, "-co COMPRESS=DEFLATE"))
        })?;
        // As in libtiff, a predictor belongs to the codec, and these two have none.
        let predicts = !matches!(codec, Codec::None | Codec::PackBits);
        let predictor = first(decoder, Tag::Predictor)?.filter(|_| predicts).unwrap_or(1);

        let bits = first(decoder, Tag::BitsPerSample)?.unwrap_or(1);
        let kind = match (first(decoder, Tag::SampleFormat)?.unwrap_or(1), bits) {
            (1, 8 | 16 | 32 | 64) => SampleKind::Unsigned(bits as u8),
            (2, 8 | 16 | 32 | 64) => SampleKind::Signed(bits as u8),
            (3, 16 | 32 | 64) => SampleKind::Float(bits as u8),
            _ => return Err(fault!("its type of {bits}-bit sample cannot be read; {}", convert(input, "-ot Float64"))),
        };
        let bands = first(decoder, Tag::SamplesPerPixel)?.unwrap_or(1);
        let is_colour =
            bands >= 3 && (first(decoder, Tag::PhotometricInterpretation)? == Some(2) || encoding.is_some());
        let planes = if first(decoder, Tag::PlanarConfiguration)? == Some(2) { bands } else { 1 };
        ensure!(planes == 1 || !is_colour, "its colours are stored apart; {}", convert(input, "-co INTERLEAVE=PIXEL"));
        let channels = usize::from(bands / planes);
        let has_alpha =
            channels == if is_colour { 4 } else { 2 } && matches!(first(decoder, Tag::ExtraSamples)?, Some(1 | 2));

        let [offsets, lengths] = match decoder.get_chunk_type() {
            ChunkType::Strip => [Tag::StripOffsets, Tag::StripByteCounts],
            ChunkType::Tile => [Tag::TileOffsets, Tag::TileByteCounts],
        };
        let (offsets, lengths) = (decoder.get_tag_u64_vec(offsets)?, decoder.get_tag_u64_vec(lengths)?);
        let (across, down) = decoder.chunk_dimensions();
        ensure!(
            u64::from(across) * channels as u64 <= MAX_ROW_SAMPLES,
            "its rows are past the limit of {MAX_ROW_SAMPLES} samples over all bands; {}",
            convert(input, "-b 1")
        );
        let image = Self {
            input: input.clone(),
            bounds,
            pixels: Pixels { kind, channels, is_colour, has_alpha, encoding },
            big_endian: decoder.byte_order() == ByteOrder::BigEndian,
            codec,
            predictor,
            chunk_size: uvec2(across, down.min(height)),
            chunks: offsets.iter().copied().zip(lengths).take(offsets.len() / usize::from(planes)).collect(),
            nodata: geotiff::nodata(decoder)?,
        };
        image.check_lengths()?;
        Ok(image)
    }

    fn bytes_of(&self, pixels: u32) -> usize {
        pixels as usize * self.pixels.channels * self.pixels.kind.bytes()
    }

    fn samples_of(&self, chunk: usize) -> Rect {
        let across = self.bounds.max.x.div_ceil(self.chunk_size.x);
        Rect::new(uvec2(chunk as u32 % across, chunk as u32 / across) * self.chunk_size, self.chunk_size)
            .intersect(self.bounds)
    }

    fn check_lengths(&self) -> Outcome<()> {
        let file_bytes = self.input.length()?;
        let bytes_of = |chunk| self.bytes_of(self.chunk_size.x) as u64 * u64::from(self.samples_of(chunk).size().y);
        for (chunk, &(offset, length)) in self.chunks.iter().enumerate().filter(|(_, chunk)| **chunk != (0, 0)) {
            ensure!(offset.saturating_add(length) <= file_bytes, "{}", Fault::CUT_OFF);
            let promised = bytes_of(chunk) / self.codec.best_ratio();
            ensure!(promised <= length, "damaged TIFF: it promises more samples than it holds");
        }
        Ok(())
    }

    fn stream(&self, emit: Emit) -> Outcome<()> {
        // Threads can share a chunk that is not compressed, which may be the whole image.
        let rows = if self.codec == Codec::None { self.chunk_size.y.min(BLOCK) } else { self.chunk_size.y };
        let pieces_each = self.chunk_size.y.div_ceil(rows) as usize;
        let pieces = self.chunks.len() * pieces_each;
        // A job is a band of strips or a run of tiles, so that threads seldom meet in one block of the grid.
        let job_samples = u64::from(BLOCK) * u64::from(self.chunk_size.x.max(2048));
        let pieces_per_job = job_samples.div_ceil(u64::from(self.chunk_size.x) * u64::from(rows)) as usize;
        let open = || Ok(BufReader::with_capacity(1 << 15, self.input.open()?));
        in_parallel(pieces.div_ceil(pieces_per_job), 8 * job_samples, open, |file, job| {
            (job * pieces_per_job..pieces).take(pieces_per_job).try_for_each(|piece| {
                let (chunk, first) = (piece / pieces_each, (piece % pieces_each) as u32 * rows);
                self.stream_rows(file, chunk, first..(first + rows).min(self.samples_of(chunk).size().y), emit)
            })
        })
    }

    fn stream_rows(&self, file: &mut BufReader<Opened>, chunk: usize, rows: Range<u32>, emit: Emit) -> Outcome<()> {
        let (rect, (offset, length)) = (self.samples_of(chunk), self.chunks[chunk]);
        let is_left_out = (offset, length) == (0, 0);
        if is_left_out && self.nodata.is_some() {
            return Ok(());
        }
        let mut bytes = vec![0; self.bytes_of(self.chunk_size.x)];
        file.seek(SeekFrom::Start(offset + bytes.len() as u64 * u64::from(rows.start)))?;
        let mut unpacked = if is_left_out { Box::new(io::repeat(0)) } else { self.codec.unpack(file.take(length))? };
        let damaged = |error| fault!("damaged TIFF: strip or tile {chunk} cannot be unpacked: {error}");

        let (sample_bytes, channels, mut samples) = (self.pixels.kind.bytes(), self.pixels.channels, Vec::new());
        for row in rows {
            unpacked.read_exact(&mut bytes).map_err(damaged)?;
            match self.predictor {
                2 => add_differences(&mut bytes, sample_bytes, channels, self.big_endian),
                3 => join_byte_planes(&mut bytes, sample_bytes, channels),
                _ => {}
            }
            let big_endian = self.big_endian || self.predictor == 3;
            self.pixels.decode(&bytes[..self.bytes_of(rect.size().x)], big_endian, &mut samples)?;
            emit(rect.min + uvec2(0, row), &mut samples)?;
        }
        if !is_left_out && matches!(self.codec, Codec::Deflate | Codec::Zstd) {
            // Their checksums come last.
            io::copy(&mut unpacked, &mut io::sink()).map_err(damaged)?;
        }
        Ok(())
    }
}
