//! The samples of a TIFF or BigTIFF: its full-size image, in strips or tiles. `geotiff` reads what they mean.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use glam::{UVec2, uvec2};
use tiff::decoder::{ChunkType, Limits};
use tiff::tags::{ByteOrder, Tag};
use tiff::{TiffError, TiffUnsupportedError};

use super::png::MAX_DEFLATE_RATIO;
use super::samples::{NATIVE_IS_BIG_ENDIAN, Pixels};
use super::{Emit, Raster, checked_size, geotiff, in_parallel};
use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::sources::options::{Encoding, SampleKind};
use crate::sources::pyramid::BLOCK;
use crate::sources::rect::Rect;

pub(super) type Decoder = tiff::decoder::Decoder<BufReader<File>>;

/// A compressed strip or tile is unpacked whole.
const MAX_CHUNK_BYTES: u64 = 512 << 20;

impl From<TiffError> for Fault {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::IoError(error) => error.into(),
            TiffError::UnsupportedError(TiffUnsupportedError::UnknownInterpretation) => {
                fault!("its kind of colour cannot be read; `gdal_translate -co PHOTOMETRIC=MINISBLACK` converts it")
            }
            TiffError::UnsupportedError(what) => fault!("{what}; `gdal_translate -b 1 -ot Float32` converts it"),
            error => fault!("damaged TIFF: {error}"),
        }
    }
}

fn decoder(path: &Path) -> Outcome<Decoder> {
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = 2 * MAX_CHUNK_BYTES as usize;
    let mut decoder = Decoder::new(BufReader::new(File::open(path)?))?.with_limits(limits);
    // Bit 0 marks an overview and bit 2 a mask.
    while decoder.find_tag_unsigned::<u32>(Tag::NewSubfileType)?.unwrap_or(0) & 5 != 0 && decoder.more_images() {
        decoder.next_image()?;
    }
    Ok(decoder)
}

/// The first value of a tag that may have one for each channel.
fn first(decoder: &mut Decoder, tag: Tag) -> Outcome<Option<u16>> {
    Ok(decoder.find_tag_unsigned_vec(tag)?.and_then(|values| values.first().copied()))
}

/// How much a codec can pack, at best, or its name if it is not built in.
fn best_ratio(compression: u16) -> Result<u64, String> {
    Err(match compression {
        1 => return Ok(1),
        5 => return Ok(4096),
        8 | 32946 => return Ok(MAX_DEFLATE_RATIO),
        32773 => return Ok(64),
        50000 => return Ok(1 << 16),
        2..=4 => "CCITT fax",
        6 | 7 => "JPEG",
        34712 => "JPEG 2000",
        34887 => "LERC",
        34925 => "LZMA",
        50001 => "WebP",
        50002 | 52546 => "JPEG XL",
        other => return Err(format!("codec {other}")),
    }
    .into())
}

/// Where the samples are, and how they are stored.
struct Image {
    path: PathBuf,
    bounds: Rect,
    pixels: Pixels,
    chunk_size: UVec2,
    /// Offset and length of each strip or tile of the first band. Both are zero where a sparse file has none.
    chunks: Vec<(u64, u64)>,
    /// Plain chunks are read row by row, so that one strip may be the whole image.
    is_plain: bool,
    /// The decoder turns such samples over, and heights must be as stored.
    white_is_zero: bool,
    /// What a sparse file's missing chunks hold, unless that is no data.
    blank: Option<f64>,
}

pub(super) fn open(path: &Path, encoding: Option<Encoding>) -> Outcome<Raster> {
    let decoder = &mut decoder(path)?;
    let convert = |options: &str| format!("convert it with `gdal_translate {options} \"{}\" out.tif`", path.display());
    let (width, height) = decoder.dimensions()?;
    let size = checked_size(width.into(), height.into())?;
    let compression = first(decoder, Tag::Compression)?.unwrap_or(1);
    let ratio = best_ratio(compression).map_err(|codec| {
        fault!("it is compressed with {codec}, which is not built in; {}", convert("-co COMPRESS=DEFLATE"))
    })?;

    let bits = first(decoder, Tag::BitsPerSample)?.unwrap_or(1);
    let kind = match (first(decoder, Tag::SampleFormat)?.unwrap_or(1), bits) {
        (1, 8 | 16 | 32 | 64) => SampleKind::Unsigned(bits as u8),
        (2, 8 | 16 | 32 | 64) => SampleKind::Signed(bits as u8),
        (3, 16 | 32 | 64) => SampleKind::Float(bits as u8),
        _ => return Err(fault!("its type of {bits}-bit sample cannot be read; {}", convert("-ot Float32"))),
    };
    let bands = first(decoder, Tag::SamplesPerPixel)?.unwrap_or(1);
    let photometric = first(decoder, Tag::PhotometricInterpretation)?;
    let is_colour = bands >= 3 && (photometric == Some(2) || encoding.is_some());
    let is_planar = bands > 1 && first(decoder, Tag::PlanarConfiguration)? == Some(2);
    ensure!(!(is_planar && is_colour), "its colours are stored apart; {}", convert("-co INTERLEAVE=PIXEL"));
    let has_alpha = bands == if is_colour { 4 } else { 2 } && matches!(first(decoder, Tag::ExtraSamples)?, Some(1 | 2));
    let channels = if is_planar { 1 } else { bands.into() };
    let pixels = Pixels { kind, channels, is_colour, has_alpha: has_alpha && !is_planar, encoding };

    let is_plain = compression == 1 && first(decoder, Tag::Predictor)?.unwrap_or(1) == 1;
    let (mut chunk_size, [offsets, lengths]) = (
        UVec2::from(decoder.chunk_dimensions()),
        match decoder.get_chunk_type() {
            ChunkType::Strip => [Tag::StripOffsets, Tag::StripByteCounts],
            ChunkType::Tile => [Tag::TileOffsets, Tag::TileByteCounts],
        },
    );
    chunk_size.y = chunk_size.y.min(size.y);
    let mut chunks: Vec<_> =
        decoder.get_tag_u64_vec(offsets)?.into_iter().zip(decoder.get_tag_u64_vec(lengths)?).collect();
    chunks.truncate(chunks.len() / if is_planar { bands.into() } else { 1 });
    let (path, bounds, white_is_zero) = (path.to_owned(), Rect::of_size(size), photometric == Some(0) && !is_plain);
    let mut image = Image { path, bounds, pixels, chunk_size, chunks, is_plain, white_is_zero, blank: None };
    ensure!(
        image.piece_bytes() <= MAX_CHUNK_BYTES,
        "its strips or tiles are past the limit of {} MiB each; {}",
        MAX_CHUNK_BYTES >> 20,
        convert("-co TILED=YES")
    );
    image.check_lengths(ratio)?;

    let (kind, encoded) = pixels.heights()?;
    let nodata = geotiff::nodata(decoder)?;
    image.blank = nodata.is_none().then_some(0.0);
    let path = image.path.clone();
    let mut raster = Raster::new(&path, "TIFF", size, kind, move |emit| image.stream(emit));
    geotiff::describe(decoder, &mut raster)?;
    raster.to_metres = encoded.or(raster.to_metres);
    raster.nodata = nodata.filter(|_| encoded.is_none());
    if bands > 1 && !is_colour && !has_alpha {
        raster
            .notes
            .assumptions
            .push(format!("the heights are band 1 of {bands}; `gdal_translate -b N` picks another"));
    }
    Ok(raster)
}

impl Image {
    fn pixel_bytes(&self) -> u64 {
        (self.pixels.channels * self.pixels.kind.bytes()) as u64
    }

    fn piece_rows(&self) -> u32 {
        if self.is_plain { self.chunk_size.y.min(BLOCK) } else { self.chunk_size.y }
    }

    /// What is unpacked at once, at most.
    fn piece_bytes(&self) -> u64 {
        (u64::from(self.chunk_size.x) * u64::from(self.piece_rows())).saturating_mul(self.pixel_bytes())
    }

    fn samples_of(&self, chunk: usize) -> Rect {
        let across = self.bounds.max.x.div_ceil(self.chunk_size.x);
        Rect::new(uvec2(chunk as u32 % across, chunk as u32 / across) * self.chunk_size, self.chunk_size)
            .intersect(self.bounds)
    }

    fn check_lengths(&self, best_ratio: u64) -> Outcome<()> {
        let file_bytes = self.path.metadata()?.len();
        for (chunk, &(offset, length)) in self.chunks.iter().enumerate().filter(|(_, chunk)| **chunk != (0, 0)) {
            ensure!(offset.saturating_add(length) <= file_bytes, "{}", Fault::CUT_OFF);
            let rect = self.samples_of(chunk);
            let promised = u64::from(self.chunk_size.x) * u64::from(rect.size().y) * self.pixel_bytes();
            ensure!(promised / best_ratio <= length, "damaged TIFF: it promises more samples than it holds");
        }
        Ok(())
    }

    fn stream(&self, emit: Emit) -> Outcome<()> {
        let rows = self.piece_rows();
        let pieces_each = self.chunk_size.y.div_ceil(rows) as usize;
        let pieces = self.chunks.len() * pieces_each;
        // A job is a band of strips or a run of tiles, so that threads seldom meet in one block of the grid.
        let job_samples = u64::from(BLOCK) * u64::from(self.chunk_size.x.max(2048));
        let pieces_per_job = job_samples.div_ceil(u64::from(self.chunk_size.x) * u64::from(rows)) as usize;
        let state = || Ok((decoder(&self.path)?, Vec::new(), Vec::new()));
        let bytes_each = 8 * job_samples + self.piece_bytes();
        in_parallel(pieces.div_ceil(pieces_per_job), bytes_each, state, |(decoder, bytes, samples), job| {
            (job * pieces_per_job..pieces).take(pieces_per_job).try_for_each(|piece| {
                let (chunk, first) = (piece / pieces_each, (piece % pieces_each) as u32 * rows);
                let end = (first + rows).min(self.samples_of(chunk).size().y);
                self.stream_piece(decoder, chunk, first..end, bytes, samples, emit)
            })
        })
    }

    /// Streams some rows of a chunk. `bytes` and `samples` are room to work in.
    fn stream_piece(
        &self,
        decoder: &mut Decoder,
        chunk: usize,
        rows: Range<u32>,
        bytes: &mut Vec<u8>,
        samples: &mut Vec<f64>,
        emit: Emit,
    ) -> Outcome<()> {
        let rect = self.samples_of(chunk);
        let start = |row: u32| rect.min + uvec2(0, row);
        let row_bytes = rect.size().x as usize * self.pixel_bytes() as usize;
        let (stride, big_endian) = match (self.chunks[chunk], self.blank) {
            ((0, 0), None) => return Ok(()),
            ((0, 0), Some(blank)) => {
                return rows.into_iter().try_for_each(|row| emit(start(row), &mut vec![blank; rect.size().x as usize]));
            }
            ((offset, _), _) if self.is_plain => {
                let stride = u64::from(self.chunk_size.x) * self.pixel_bytes();
                bytes.resize(stride as usize * rows.len(), 0);
                decoder.inner().seek(SeekFrom::Start(offset + stride * u64::from(rows.start)))?;
                decoder.inner().read_exact(bytes)?;
                (stride as usize, decoder.byte_order() == ByteOrder::BigEndian)
            }
            _ => {
                let layout = decoder.image_chunk_buffer_layout(chunk as u32)?;
                ensure!(
                    layout.row_stride.is_some_and(|stride| stride.get() == row_bytes),
                    "its mix of bands cannot be read; `gdal_translate -b 1` picks one"
                );
                bytes.resize(layout.len, 0);
                decoder.read_chunk_bytes(chunk as u32, bytes)?;
                (row_bytes, NATIVE_IS_BIG_ENDIAN)
            }
        };
        for (row, bytes) in rows.zip(bytes.chunks(stride)) {
            self.pixels.decode(&bytes[..row_bytes], big_endian, samples)?;
            if self.white_is_zero {
                let white = self.pixels.kind.full_range()[1];
                samples.iter_mut().for_each(|sample| *sample = white - *sample);
            }
            emit(start(row), samples)?;
        }
        Ok(())
    }
}
