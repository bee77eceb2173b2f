//! From the bytes of a row to one number per sample.

use exr::prelude::f16;

use super::Linear;
use crate::sources::fault::{Outcome, ensure};
use crate::sources::options::{Encoding, SampleKind};

pub(crate) const NOT_PACKED: &str = "--encoding is for 8-bit colour images, and this is not one; leave it out";

impl SampleKind {
    /// Three bytes of a colour, as one number.
    pub const PACKED_RGB: Self = Self::Unsigned(24);

    pub fn bytes(self) -> usize {
        let (Self::Unsigned(bits) | Self::Signed(bits) | Self::Float(bits)) = self;
        usize::from(bits / 8)
    }

    /// The lowest and highest value of an integer type; 0 and 1 for floats.
    pub fn full_range(self) -> [f64; 2] {
        match self {
            Self::Unsigned(bits) => [0.0, f64::from(bits).exp2() - 1.0],
            Self::Signed(bits) => [-f64::from(bits - 1).exp2(), f64::from(bits - 1).exp2() - 1.0],
            Self::Float(_) => [0.0, 1.0],
        }
    }

    /// Replaces `samples` by those in `bytes`. The type is 8, 16, 32 or 64 bits wide.
    pub(super) fn decode(self, bytes: &[u8], big_endian: bool, samples: &mut Vec<f64>) {
        samples.clear();
        macro_rules! read {
            ($type:ty, $widen:expr) => {
                if big_endian {
                    samples.extend(bytes.as_chunks().0.iter().map(|&bytes| <$type>::from_be_bytes(bytes)).map($widen))
                } else {
                    samples.extend(bytes.as_chunks().0.iter().map(|&bytes| <$type>::from_le_bytes(bytes)).map($widen))
                }
            };
        }
        match self {
            Self::Unsigned(8) => read!(u8, f64::from),
            Self::Unsigned(16) => read!(u16, f64::from),
            Self::Unsigned(32) => read!(u32, f64::from),
            Self::Unsigned(_) => read!(u64, |sample| sample as f64),
            Self::Signed(8) => read!(i8, f64::from),
            Self::Signed(16) => read!(i16, f64::from),
            Self::Signed(32) => read!(i32, f64::from),
            Self::Signed(_) => read!(i64, |sample| sample as f64),
            Self::Float(16) => read!(f16, f64::from),
            Self::Float(32) => read!(f32, f64::from),
            Self::Float(_) => read!(f64, f64::from),
        }
    }
}

/// How the channels of an image hold a height.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pixels {
    /// Of each channel.
    pub kind: SampleKind,
    pub channels: usize,
    /// Whether the first three channels are red, green and blue. Otherwise the first is the height.
    pub is_colour: bool,
    /// Whether the last channel is opacity. A clear pixel has no data.
    pub has_alpha: bool,
    pub encoding: Option<Encoding>,
}

impl Pixels {
    /// The type of a height, and its meaning if the encoding fixes that.
    pub fn heights(self) -> Outcome<(SampleKind, Option<Linear>)> {
        let Some(encoding) = self.encoding else { return Ok((self.kind, None)) };
        ensure!(self.is_colour && self.kind == SampleKind::Unsigned(8), "{NOT_PACKED}");
        let to_metres = match encoding {
            Encoding::TerrainRgb => Linear { scale: 0.1, offset: -10_000.0 },
            Encoding::Terrarium => Linear { scale: 1.0 / 256.0, offset: -32_768.0 },
        };
        Ok((SampleKind::PACKED_RGB, Some(to_metres)))
    }

    /// Replaces `samples` by one for each pixel in `bytes`.
    pub fn decode(self, bytes: &[u8], big_endian: bool, samples: &mut Vec<f64>) -> Outcome<()> {
        self.kind.decode(bytes, big_endian, samples);
        if self.channels == 1 {
            return Ok(());
        }
        // Paint programs dither a grey by a level or two.
        let tint = self.kind.full_range()[1] / 100.0;
        let count = samples.len() / self.channels;
        for index in 0..count {
            samples[index] = match samples[index * self.channels..][..self.channels] {
                [.., alpha] if self.has_alpha && alpha == 0.0 => f64::NAN,
                [red, green, blue, ..] if self.encoding.is_some() => 65_536.0 * red + 256.0 * green + blue,
                [red, green, blue, ..] if self.is_colour => {
                    ensure!(
                        (green, blue) == (0.0, 0.0)
                            || red.is_nan()
                            || (red - green).abs().max((red - blue).abs()) <= tint,
                        "it is in colour, not grey; if the colours hold heights, \
                         pass --encoding terrain-rgb or --encoding terrarium"
                    );
                    red
                }
                ref channels => channels[0],
            };
        }
        samples.truncate(count);
        Ok(())
    }
}
