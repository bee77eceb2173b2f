//! Unpacks a TIFF strip or tile row by row.
//!
//! The `tiff` crate can only unpack a whole one at once, and at version 0.11.3 it fails on valid LZW tiles that hang
//! over the image's edge. So it reads the directories, and the codecs' own crates are called from here.

use std::io::{self, BufRead, BufReader, Read};

use crate::sources::formats::png::MAX_DEFLATE_RATIO;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Codec {
    None,
    Lzw,
    Deflate,
    PackBits,
    Zstd,
}

impl Codec {
    /// The codec that the Compression tag names. The error is the name of a codec that is not built in.
    pub fn new(compression: u16) -> Result<Self, String> {
        let name = match compression {
            1 => return Ok(Self::None),
            5 => return Ok(Self::Lzw),
            8 | 32946 => return Ok(Self::Deflate),
            32773 => return Ok(Self::PackBits),
            50000 => return Ok(Self::Zstd),
            2..=4 => "CCITT fax",
            6 => "the old form of JPEG",
            34712 => "JPEG 2000",
            34925 => "LZMA",
            50002 | 52546 => "JPEG XL",
            other => return Err(format!("codec {other}")),
        };
        Err(name.into())
    }

    /// The best compression ratio that the codec can reach.
    pub fn best_ratio(self) -> u64 {
        match self {
            Self::None => 1,
            Self::Lzw => 4096,
            Self::Deflate => MAX_DEFLATE_RATIO,
            Self::PackBits => 64,
            Self::Zstd => 1 << 16,
        }
    }

    pub fn unpack<'a>(self, packed: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
        // The codecs are slow to hand out a few bytes at a time.
        fn buffered<'a>(reader: impl Read + 'a) -> Box<dyn Read + 'a> {
            Box::new(BufReader::with_capacity(1 << 15, reader))
        }
        Ok(match self {
            Self::None => Box::new(packed),
            Self::Lzw => buffered(Lzw(packed, weezl::decode::Decoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8))),
            Self::Deflate => buffered(flate2::bufread::ZlibDecoder::new(packed)),
            Self::PackBits => Box::new(PackBits(packed, Default::default())),
            Self::Zstd => buffered(zstd::Decoder::with_buffer(packed)?.single_frame()),
        })
    }
}

struct Lzw<R>(R, weezl::decode::Decoder);

impl<R: BufRead> Read for Lzw<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let result = self.1.decode_bytes(self.0.fill_buf()?, out);
            self.0.consume(result.consumed_in);
            result.status.map_err(io::Error::other)?;
            if result.consumed_out > 0 || result.consumed_in == 0 {
                return Ok(result.consumed_out);
            }
        }
    }
}

/// The packed bytes, and what is left of the current run.
struct PackBits<R>(R, std::collections::VecDeque<u8>);

impl<R: BufRead> Read for PackBits<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let Self(packed, run) = self;
        while run.is_empty() {
            let mut bytes = packed.bytes();
            match bytes.next().transpose()?.map(u8::cast_signed) {
                None => break,
                Some(i8::MIN) => {}
                Some(count @ 0..) => {
                    bytes.take(count as usize + 1).try_for_each(|byte| byte.map(|it| run.push_back(it)))?
                }
                Some(count) => run
                    .resize(usize::from(count.unsigned_abs()) + 1, bytes.next().ok_or(io::ErrorKind::UnexpectedEof)??),
            }
        }
        run.read(out)
    }
}

/// Undoes predictor 2: each sample was stored as its difference from the one `channels` before it, wrapping.
pub(super) fn add_differences(row: &mut [u8], sample_bytes: usize, channels: usize, big_endian: bool) {
    macro_rules! add {
        ($type:ty) => {{
            let reorder = |value: $type| if big_endian { value.swap_bytes() } else { value };
            let samples = row.as_chunks_mut().0;
            for channel in 0..channels {
                let mut sum: $type = 0;
                for sample in samples[channel..].iter_mut().step_by(channels) {
                    sum = sum.wrapping_add(reorder(<$type>::from_le_bytes(*sample)));
                    *sample = reorder(sum).to_le_bytes();
                }
            }
        }};
    }
    match sample_bytes {
        1 => add!(u8),
        2 => add!(u16),
        4 => add!(u32),
        _ => add!(u64),
    }
}

/// Undoes predictor 3, of Adobe's Technical Note 3: the samples were split into planes of bytes, the most significant
/// first, and then stored as differences. It leaves them big-endian, whatever the file's byte order.
pub(super) fn join_byte_planes(row: &mut [u8], sample_bytes: usize, channels: usize) {
    add_differences(row, 1, channels, false);
    for (index, plane) in row.to_vec().chunks_exact(row.len() / sample_bytes).enumerate() {
        row.chunks_exact_mut(sample_bytes).zip(plane).for_each(|(sample, &byte)| sample[index] = byte);
    }
}
