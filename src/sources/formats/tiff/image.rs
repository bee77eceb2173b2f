//! The samples of one image of a TIFF, in strips or tiles.

use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

use glam::{UVec2, uvec2};
use os_display::Quotable;
use tiff::decoder::ChunkType;
use tiff::tags::{ByteOrder, Tag};

use super::codecs::{Codec, add_differences, join_byte_planes};
use super::geotiff;
use super::tags::{self, Decoder, first};
use super::whole_codecs::{ChunkShape, JPEG, LERC, WEBP, WholeCodec};
use crate::geometry::rect::Rect;
use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::sources::formats::dataset::{interleave, keep_bands};
use crate::sources::formats::parallel::in_parallel;
use crate::sources::formats::photo::{MAX_UNPACKED_BYTES, webp_is_lossless};
use crate::sources::formats::raster::{Emit, checked_size};
use crate::sources::input::{Input, OpenedInput, as_argument};
use crate::sources::options::SampleKind;
use crate::sources::pyramid::BLOCK;

/// The most samples in one row of a strip or tile, over all bands.
const MAX_ROW_SAMPLES: u64 = 1 << 22;
const LERC_PARAMETERS: u16 = 50674;

type TiffFile = BufReader<OpenedInput>;

fn convert(input: &Input, options: &str) -> String {
    format!("convert it with `gdal_translate {options} {} out.tif`", as_argument(&input.name).maybe_quote())
}

enum Packing {
    Rows(Codec),
    Whole(WholeCodec),
}

impl Packing {
    fn new(input: &Input, decoder: &mut Decoder) -> Outcome<Self> {
        Ok(match first(decoder, Tag::Compression)?.unwrap_or(1) {
            JPEG => Self::Whole(WholeCodec::Jpeg {
                tables: tags::bytes(decoder, Tag::JPEGTables)?,
                is_ycbcr: first(decoder, Tag::PhotometricInterpretation)? == Some(6),
            }),
            WEBP => Self::Whole(WholeCodec::WebP),
            LERC => {
                let outer = match tags::shorts(decoder, Tag::from_u16_exhaustive(LERC_PARAMETERS))?.get(1) {
                    Some(1) => Codec::Deflate,
                    Some(2) => Codec::Zstd,
                    _ => Codec::None,
                };
                Self::Whole(WholeCodec::Lerc(outer))
            }
            other => Self::Rows(Codec::new(other).map_err(|codec| {
                let cure = convert(input, "-co COMPRESS=DEFLATE");
                fault!("it is compressed with {codec}, which is not built in; {cure}")
            })?),
        })
    }
}

/// Where the samples are, and how they are stored.
pub(super) struct TiffImage {
    input: Input,
    pub bounds: Rect,
    pub kind: SampleKind,
    pub bands: usize,
    /// The samples per pixel of a strip or tile: all the bands, or one if they are stored apart.
    channels: usize,
    /// The type of a sample once it is unpacked.
    unpacked: SampleKind,
    big_endian: bool,
    packing: Packing,
    predictor: u16,
    chunk_size: UVec2,
    /// Offset and length of each strip or tile, band after band. Both are zero where a sparse file has none.
    chunks: Vec<(u64, u64)>,
    /// Without a nodata value, the chunks that a sparse file leaves out hold zeros.
    has_nodata: bool,
}

impl TiffImage {
    pub fn new(input: &Input, decoder: &mut Decoder) -> Outcome<Self> {
        let (width, height) = decoder.dimensions()?;
        let (bounds, packing) =
            (Rect::of_size(checked_size(width.into(), height.into())?), Packing::new(input, decoder)?);
        // As in libtiff, a predictor belongs to the codec, and the others have none.
        let predicts = matches!(packing, Packing::Rows(Codec::Lzw | Codec::Deflate | Codec::Zstd));
        let predictor = first(decoder, Tag::Predictor)?.filter(|_| predicts).unwrap_or(1);

        let bits = first(decoder, Tag::BitsPerSample)?.unwrap_or(1);
        let unreadable = || fault!("its type of {bits}-bit sample cannot be read; {}", convert(input, "-ot Float64"));
        let kind = match (first(decoder, Tag::SampleFormat)?.unwrap_or(1), bits) {
            (1, 8 | 16 | 32 | 64) => SampleKind::Unsigned(bits as u8),
            (1, 1..16) if predictor == 1 => SampleKind::Unsigned(bits as u8),
            (2, 8 | 16 | 32 | 64) => SampleKind::Signed(bits as u8),
            (3, 16 | 32 | 64) => SampleKind::Float(bits as u8),
            _ => return Err(unreadable()),
        };
        let (unpacked, big_endian) = match packing {
            Packing::Whole(WholeCodec::Lerc(_)) => (SampleKind::Float(64), false),
            Packing::Whole(_) if kind != SampleKind::Unsigned(8) => return Err(unreadable()),
            _ => (kind, decoder.byte_order() == ByteOrder::BigEndian || predictor == 3),
        };
        let bands = usize::from(first(decoder, Tag::SamplesPerPixel)?.unwrap_or(1));
        let channels = if first(decoder, Tag::PlanarConfiguration)? == Some(2) { 1 } else { bands };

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
            kind,
            bands,
            channels,
            unpacked,
            big_endian,
            packing,
            predictor,
            chunk_size: uvec2(
                across,
                if decoder.get_chunk_type() == ChunkType::Strip { down.min(height) } else { down },
            ),
            chunks: offsets.into_iter().zip(lengths).collect(),
            has_nodata: geotiff::nodata(decoder)?.is_some(),
        };
        image.check_lengths()?;
        Ok(image)
    }

    pub fn is_lossy(&self) -> Outcome<bool> {
        Ok(match (&self.packing, self.chunks.iter().find(|chunk| **chunk != (0, 0))) {
            (Packing::Whole(WholeCodec::Jpeg { .. }), _) => true,
            (Packing::Whole(WholeCodec::WebP), Some(&chunk)) => !webp_is_lossless(&packed(&mut self.file()?, chunk)?),
            _ => false,
        })
    }

    fn file(&self) -> Outcome<TiffFile> {
        Ok(BufReader::with_capacity(1 << 15, self.input.open()?))
    }

    /// The length of one row of a strip or tile. A row starts on a whole byte.
    fn row_bytes(&self) -> usize {
        (self.chunk_size.x as usize * self.channels * self.unpacked.bits()).div_ceil(8)
    }

    /// How many strips or tiles there are across and down.
    fn chunk_counts(&self) -> UVec2 {
        uvec2(self.bounds.max.x.div_ceil(self.chunk_size.x), self.bounds.max.y.div_ceil(self.chunk_size.y))
    }

    fn chunks_per_plane(&self) -> usize {
        self.chunks.len() / (self.bands / self.channels)
    }

    fn samples_of(&self, chunk: usize) -> Rect {
        let (chunk, across) = ((chunk % self.chunks_per_plane()) as u32, self.chunk_counts().x);
        let corner = uvec2(chunk % across, chunk / across) * self.chunk_size;
        Rect::new(corner, self.chunk_size.min(self.bounds.max - corner))
    }

    /// The bytes that a thread holds for a strip or tile that is unpacked whole.
    fn whole_bytes(&self) -> u64 {
        match self.packing {
            Packing::Whole(_) => self.row_bytes() as u64 * u64::from(self.chunk_size.y),
            Packing::Rows(_) => 0,
        }
    }

    fn check_lengths(&self) -> Outcome<()> {
        let count = self.chunk_counts().as_u64vec2().element_product() * (self.bands / self.channels) as u64;
        ensure!(self.chunks.len() as u64 == count, "damaged TIFF: it lists too few or too many strips or tiles");
        ensure!(
            self.whole_bytes() <= MAX_UNPACKED_BYTES / 2,
            "its strips or tiles are past the limit of 512 MiB each; {}",
            convert(&self.input, "-co TILED=YES")
        );
        let file_bytes = self.input.length()?;
        for (chunk, &(offset, length)) in self.chunks.iter().enumerate().filter(|(_, chunk)| **chunk != (0, 0)) {
            ensure!(offset.saturating_add(length) <= file_bytes, "{}", Fault::CUT_OFF);
            if let Packing::Rows(codec) = self.packing {
                let promised =
                    self.row_bytes() as u64 * u64::from(self.samples_of(chunk).size().y) / codec.best_ratio();
                ensure!(promised <= length, "damaged TIFF: it promises more samples than it holds");
            }
        }
        Ok(())
    }

    pub fn stream(&self, bands: &[usize], emit: Emit) -> Outcome<()> {
        let planes = if self.channels < self.bands { bands } else { &[0] };
        let tallest = self.chunk_size.y.min(self.bounds.max.y);
        // Threads can share a chunk that is not compressed, which may be the whole image.
        let rows = if matches!(self.packing, Packing::Rows(Codec::None)) { tallest.min(BLOCK) } else { tallest };
        let pieces_each = tallest.div_ceil(rows) as usize;
        let pieces = self.chunks_per_plane() * pieces_each;
        // A job is a band of strips or a run of tiles, so that threads seldom meet in one block of the grid.
        let job_samples = u64::from(BLOCK) * u64::from(self.chunk_size.x.max(2048));
        let pieces_per_job = job_samples.div_ceil(u64::from(self.chunk_size.x) * u64::from(rows)) as usize;
        let bytes_each = 8 * job_samples + 2 * self.whole_bytes() * planes.len() as u64;
        let open = || planes.iter().map(|&plane| Ok((plane, self.file()?))).collect::<Outcome<Vec<_>>>();
        in_parallel(pieces.div_ceil(pieces_per_job), bytes_each, open, |files, job| {
            (job * pieces_per_job..pieces).take(pieces_per_job).try_for_each(|piece| {
                let (chunk, first) = (piece / pieces_each, (piece % pieces_each) as u32 * rows);
                let rows = first..(first + rows).min(self.samples_of(chunk).size().y);
                self.stream_rows(files, chunk, rows, bands, emit)
            })
        })
    }

    /// The unpacked bytes of a strip or tile, from one of its rows on. `None` if a sparse file leaves it out.
    fn unpack<'a>(&self, file: &'a mut TiffFile, chunk: usize, row: u32) -> Outcome<Option<Box<dyn Read + 'a>>> {
        let (offset, length) = self.chunks[chunk];
        Ok(match &self.packing {
            _ if (offset, length) == (0, 0) => None,
            Packing::Rows(codec) => {
                file.seek(SeekFrom::Start(offset + self.row_bytes() as u64 * u64::from(row)))?;
                Some(codec.unpack(file.take(length))?)
            }
            Packing::Whole(codec) => {
                let shape = ChunkShape { size: self.chunk_size, channels: self.channels };
                let bytes = codec.unpack(&packed(file, (offset, length))?, shape).map_err(|fault| match fault {
                    Fault::Cause(cause) => damaged(chunk, cause),
                    named => named,
                })?;
                Some(Box::new(Cursor::new(bytes)))
            }
        })
    }

    /// Decodes some rows of a strip or tile. `files` has one file for each plane that holds some of `bands`.
    fn stream_rows(
        &self,
        files: &mut [(usize, TiffFile)],
        chunk: usize,
        rows: Range<u32>,
        bands: &[usize],
        emit: Emit,
    ) -> Outcome<()> {
        let planes = files
            .iter_mut()
            .map(|(plane, file)| self.unpack(file, *plane * self.chunks_per_plane() + chunk, rows.start));
        let mut planes = planes.collect::<Outcome<Vec<_>>>()?;
        if self.has_nodata && planes.iter().all(Option::is_none) {
            return Ok(());
        }
        let (rect, count) = (self.samples_of(chunk), planes.len());
        let (mut bytes, mut samples, mut pixels) = (vec![0; self.row_bytes()], Vec::new(), Vec::new());
        for row in rows {
            for (index, plane) in planes.iter_mut().enumerate() {
                match plane {
                    Some(plane) => plane.read_exact(&mut bytes).map_err(|error| damaged(chunk, error))?,
                    None => bytes.fill(0),
                }
                match self.predictor {
                    2 => add_differences(&mut bytes, self.kind.bytes(), self.channels, self.big_endian),
                    3 => join_byte_planes(&mut bytes, self.kind.bytes(), self.channels),
                    _ => {}
                }
                self.unpacked.decode(&bytes, self.big_endian, &mut samples);
                samples.truncate(rect.size().x as usize * self.channels);
                match count {
                    1 => keep_bands(&mut samples, self.channels, bands),
                    _ => interleave(&mut pixels, count, index, &samples),
                }
            }
            emit(rect.min + uvec2(0, row), if count == 1 { &mut samples } else { &mut pixels })?;
        }
        if matches!(self.packing, Packing::Rows(Codec::Deflate | Codec::Zstd)) {
            // Read each plane to its end, where its checksum is.
            for plane in planes.iter_mut().flatten() {
                io::copy(plane, &mut io::sink()).map_err(|error| damaged(chunk, error))?;
            }
        }
        Ok(())
    }
}

fn packed(file: &mut TiffFile, (offset, length): (u64, u64)) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.take(length.min(MAX_UNPACKED_BYTES)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn damaged(chunk: usize, cause: impl std::fmt::Display) -> Fault {
    fault!("damaged TIFF: strip or tile {chunk} cannot be unpacked: {cause}")
}
