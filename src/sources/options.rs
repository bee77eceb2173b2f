//! How to read elevation files, where they do not say or say it wrongly.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use crate::error::{Error, Result, require};

/// How to read elevation files. The default takes them at their word and guesses the rest.
///
/// Messages name each field by its command-line flag: `height_range` is `--height-range`.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ReadOptions {
    /// Metres between samples, in X and Z.
    pub spacing: Option<[f64; 2]>,
    /// Metres at the lowest and highest value of the sample type; for floats, at 0 and 1.
    pub height_range: Option<[f64; 2]>,
    /// Metres per unit of a sample.
    pub height_scale: Option<f64>,
    /// Metres at a sample of zero.
    pub height_offset: Option<f64>,
    /// How heights are packed into a colour image.
    pub encoding: Option<Encoding>,
    /// Reads every file as headerless samples in this layout.
    pub raw: Option<RawLayout>,
    /// A sample value that means "no data", beside the file's own. With NaN, every number is a height.
    pub nodata: Option<f64>,
    /// Turns each file upside down, for those that store the south row first.
    pub flip_rows: bool,
    /// Fills lone samples that lie 500 m or more above or below their neighbours, as if they had no data.
    pub despike: bool,
    /// Multiplies all heights.
    pub exaggerate: Option<f64>,
    /// Terrains of more samples than this open through a baked file in the cache folder. By default 100 million.
    pub max_samples_in_memory: Option<u64>,
    /// The cache folder. By default `hiz-terrain` in the user's own.
    pub cache_folder: Option<PathBuf>,
}

impl ReadOptions {
    /// Checks that each value is in range and that none contradicts another. Opening a file does this too.
    pub fn validate(&self) -> Result<()> {
        let spacing_fits = |metres: &f64| (1e-4..=1e6).contains(metres);
        require!(self.spacing.iter().flatten().all(spacing_fits), "ReadOptions::spacing must be 0.0001 to 1000000 m");
        require!(
            self.height_range.is_none_or(|[low, high]| (high - low).is_normal()),
            "ReadOptions::height_range needs two different numbers"
        );
        require!(
            self.height_scale.is_none_or(f64::is_normal),
            "ReadOptions::height_scale must be a number other than 0"
        );
        require!(self.height_offset.is_none_or(f64::is_finite), "ReadOptions::height_offset must be a finite number");
        require!(
            self.exaggerate.is_none_or(|factor| (1e-3..=1e3).contains(&factor)),
            "ReadOptions::exaggerate must be 0.001 to 1000"
        );
        require!(
            self.height_range.is_none() || (self.height_scale, self.height_offset, self.encoding) == (None, None, None),
            "ReadOptions::height_range cannot be used with ReadOptions::height_scale, \
             ReadOptions::height_offset or ReadOptions::encoding"
        );
        require!(
            self.raw.is_none() || self.encoding.is_none(),
            "ReadOptions::raw cannot be used with ReadOptions::encoding"
        );
        Ok(())
    }
}

/// A way to pack a height into 8-bit red, green and blue. It parses from `terrain-rgb` or `terrarium`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// Mapbox: metres = −10,000 + (65,536 R + 256 G + B) / 10.
    TerrainRgb,
    /// Mapzen: metres = 256 R + G + B / 256 − 32,768.
    Terrarium,
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().as_str() {
            "terrain-rgb" => Ok(Self::TerrainRgb),
            "terrarium" => Ok(Self::Terrarium),
            _ => Err(Error::Invalid(format!("the encoding is terrain-rgb or terrarium, not {text:?}"))),
        }
    }
}

/// The layout of a headerless file. It parses from `WxH:TYPE`, such as `1025x513:u16le`.
///
/// TYPE is `u8`, `u16le`, `u16be`, `i16le`, `i16be`, `f32le`, `f32be`, `f64le` or `f64be`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RawLayout {
    pub(crate) size: [u32; 2],
    pub(crate) sample: RawSample,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct RawSample {
    pub kind: SampleKind,
    pub big_endian: bool,
}

/// A number format and its width in bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SampleKind {
    Unsigned(u8),
    Signed(u8),
    Float(u8),
}

impl RawSample {
    /// All raw sample types. Within each size, the usual one comes first.
    pub const ALL: [Self; 9] = [
        Self { kind: SampleKind::Unsigned(16), big_endian: false },
        Self { kind: SampleKind::Unsigned(16), big_endian: true },
        Self { kind: SampleKind::Signed(16), big_endian: false },
        Self { kind: SampleKind::Signed(16), big_endian: true },
        Self { kind: SampleKind::Float(32), big_endian: false },
        Self { kind: SampleKind::Float(32), big_endian: true },
        Self { kind: SampleKind::Unsigned(8), big_endian: false },
        Self { kind: SampleKind::Float(64), big_endian: false },
        Self { kind: SampleKind::Float(64), big_endian: true },
    ];
}

impl fmt::Display for SampleKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned(bits) => write!(f, "u{bits}"),
            Self::Signed(bits) => write!(f, "i{bits}"),
            Self::Float(bits) => write!(f, "f{bits}"),
        }
    }
}

impl fmt::Display for RawSample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = match (self.kind, self.big_endian) {
            (SampleKind::Unsigned(8), _) => "",
            (_, false) => "le",
            (_, true) => "be",
        };
        write!(f, "{}{order}", self.kind)
    }
}

impl fmt::Display for RawLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}:{}", self.size[0], self.size[1], self.sample)
    }
}

impl FromStr for RawLayout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |text: &str| {
            let (size, name) = text.split_once(':')?;
            let (width, height) = size.split_once(['x', '×'])?;
            let sample = RawSample::ALL.into_iter().find(|sample| sample.to_string() == name.trim())?;
            Some(Self { size: [width.trim().parse().ok()?, height.trim().parse().ok()?], sample })
        };
        parse(&text.to_ascii_lowercase()).ok_or_else(|| {
            let types = RawSample::ALL.map(|sample| sample.to_string()).join(", ");
            Error::Invalid(format!("a raw layout is WxH:TYPE, with a TYPE of {types}; {text:?} is not"))
        })
    }
}
