//! Decodes the bytes of a row into one number per sample.

use exr::prelude::f16;

use crate::sources::options::SampleKind;

impl SampleKind {
    /// Three bytes of a colour, as one number.
    pub const PACKED_RGB: Self = Self::Unsigned(24);

    pub fn bits(self) -> usize {
        let (Self::Unsigned(bits) | Self::Signed(bits) | Self::Float(bits)) = self;
        bits.into()
    }

    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8)
    }

    /// The sample that a number in a header stands for. A float has fewer digits than its text.
    pub fn nearest(self, value: f64) -> f64 {
        if self == Self::Float(32) { f64::from(value as f32) } else { value }
    }

    /// The lowest and highest value of an integer type; 0 and 1 for floats.
    pub fn full_range(self) -> [f64; 2] {
        match self {
            Self::Unsigned(bits) => [0.0, f64::from(bits).exp2() - 1.0],
            Self::Signed(bits) => [-f64::from(bits - 1).exp2(), f64::from(bits - 1).exp2() - 1.0],
            Self::Float(_) => [0.0, 1.0],
        }
    }

    /// Replaces `samples` by those in `bytes`.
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
            Self::Unsigned(bits @ ..16) => unpack_bits(bytes, bits, samples),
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

/// Unpacks samples that are not a whole number of bytes wide, from the highest bit of each byte down.
fn unpack_bits(bytes: &[u8], bits: u8, samples: &mut Vec<f64>) {
    let (mut pending, mut count) = (0_u32, 0);
    for &byte in bytes {
        (pending, count) = (pending << 8 | u32::from(byte), count + 8);
        while count >= bits {
            count -= bits;
            samples.push(f64::from(pending >> count & ((1 << bits) - 1)));
        }
    }
}
