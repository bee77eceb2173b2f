//! Headerless samples. The layout comes from `--raw`, from a JSON file beside it, or from its length and content.

use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use glam::uvec2;

use super::metadata::Metadata;
use super::parallel::in_parallel;
use super::raster::{Emit, Raster, checked_size};
use super::sidecar;
use crate::sources::fault::{Outcome, ensure, fault};
use crate::sources::input::{Input, OpenedInput, extension};
use crate::sources::options::{RawLayout, RawSample, SampleKind};
use crate::sources::pyramid::BLOCK;

impl RawLayout {
    fn bytes(self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1]) * self.sample.kind.bytes() as u64
    }

    /// Streams some rows from a reader that stands at the first of them.
    pub(super) fn stream(self, mut reader: impl Read, rows: Range<u32>, emit: Emit) -> Outcome<()> {
        let mut bytes = vec![0; self.size[0] as usize * self.sample.kind.bytes()];
        let mut samples = Vec::new();
        for y in rows {
            reader.read_exact(&mut bytes)?;
            self.sample.kind.decode(&bytes, self.sample.big_endian, &mut samples);
            emit(uvec2(0, y), &mut samples)?;
        }
        Ok(())
    }

    pub(super) fn stream_file(self, input: &Input, emit: Emit) -> Outcome<()> {
        let [width, height] = self.size;
        let band_bytes = u64::from(width * BLOCK) * self.sample.kind.bytes() as u64;
        let band = |file: &mut BufReader<OpenedInput>, band: usize| {
            file.seek(SeekFrom::Start(band as u64 * band_bytes))?;
            let first = band as u32 * BLOCK;
            self.stream(file, first..(first + BLOCK).min(height), emit)
        };
        let open = || Ok(BufReader::new(input.open()?));
        in_parallel(height.div_ceil(BLOCK) as usize, u64::from(width * BLOCK) * 8, open, band)
    }
}

pub(super) fn open(input: &Input, given: Option<RawLayout>) -> Outcome<Raster> {
    let length = input.length()?;
    let layout = given.map_or_else(|| guess(input, length), Ok)?;
    let size = checked_size(layout.size[0].into(), layout.size[1].into())?;
    let needed = layout.bytes();
    ensure!(
        needed == length,
        "it holds {length} bytes, and ReadOptions::raw = {layout} needs {needed}; {}",
        misfit(length, layout)
    );
    let file = input.clone();
    let mut raster = Raster::new(input, "RAW", size, layout.sample.kind, move |emit| layout.stream_file(&file, emit));
    raster.describe(Metadata::default().with_sidecars(input)?);
    if given.is_none() {
        raster
            .notes
            .assumptions
            .push(format!("the layout and byte order are {layout}; ReadOptions::raw = WxH:TYPE changes that"));
    }
    Ok(raster)
}

fn guess(input: &Input, length: u64) -> Outcome<RawLayout> {
    let described = sidecar::raw_description(input)?;
    let bytes =
        described.as_ref().and_then(|described| described.sample_bytes).or(match extension(&input.name).as_str() {
            "r8" => Some(1),
            "r16" => Some(2),
            "r32" => Some(4),
            _ => None,
        });
    // Signed and unsigned samples cannot be told apart, and terrain tools write unsigned ones.
    let is_likely = |sample: &RawSample| {
        !matches!(sample.kind, SampleKind::Signed(_)) && bytes.is_none_or(|bytes| bytes == sample.kind.bytes())
    };
    let samples: Vec<_> = RawSample::ALL.into_iter().filter(is_likely).collect();

    let of_size = |size: [u32; 2]| -> Vec<_> {
        samples.iter().map(|&sample| RawLayout { size, sample }).filter(|layout| layout.bytes() == length).collect()
    };
    let mut layouts = match &described {
        Some(described) => of_size(described.size.into()),
        None => size_in_name(input).map(of_size).unwrap_or_default(),
    };
    if layouts.is_empty() {
        if let Some(sidecar::RawDescription { name, size, .. }) = described {
            let advice = advice(length, &samples);
            return Err(fault!("its {length} bytes do not fit the {}×{} samples in {name}; {advice}", size.x, size.y));
        }
        layouts = samples.iter().map(|&sample| square(length, sample)).filter(|it| it.bytes() == length).collect();
    }
    ensure!(!layouts.is_empty(), "its {length} bytes are not a square of samples; {}", advice(length, &samples));

    let sample = likeliest(input, &layouts.iter().map(|layout| layout.sample).collect::<Vec<_>>())?;
    Ok(layouts.iter().copied().find(|layout| layout.sample == sample).unwrap_or(layouts[0]))
}

/// The first of some types of sample, unless the file is clearly smoother when it is read as another.
pub(super) fn likeliest(input: &Input, samples: &[RawSample]) -> Outcome<RawSample> {
    const CLEARLY_BITS_PER_BYTE: f64 = 1.0;
    let excerpt = input.excerpt()?;
    let mut best = samples[0];
    for &sample in samples {
        let margin = match (best.kind, sample.kind) {
            // Both readings are equally smooth, since they have the same bits.
            (SampleKind::Signed(32), SampleKind::Float(32)) if are_heights(&excerpt, sample) => -f64::EPSILON,
            // Most bytes of a double are noise however it is read, but other data seldom has a height's exponent.
            (_, SampleKind::Float(64)) if are_heights(&excerpt, sample) => 0.0,
            (_, SampleKind::Float(64)) => continue,
            _ => CLEARLY_BITS_PER_BYTE,
        };
        if roughness(&excerpt, sample) - roughness(&excerpt, best) < -margin {
            best = sample;
        }
    }
    Ok(best)
}

/// The size in a name such as `island_2049x1025.r16`.
fn size_in_name(input: &Input) -> Option<[u32; 2]> {
    let name = input.name.file_stem()?.to_string_lossy().to_ascii_lowercase();
    name.split(|c: char| !c.is_ascii_digit() && c != 'x').find_map(|word| {
        let (width, height) = word.split_once('x')?;
        let size = checked_size(width.parse().ok()?, height.parse().ok()?).ok()?;
        Some(size.into())
    })
}

/// The square that is nearest to a length.
fn square(length: u64, sample: RawSample) -> RawLayout {
    RawLayout { size: [(length as f64 / sample.kind.bytes() as f64).sqrt().round() as u32; 2], sample }
}

/// The layouts that a length suggests, for a message.
fn likely_layouts(length: u64, samples: &[RawSample]) -> Vec<String> {
    let mut samples = samples.to_vec();
    samples.dedup_by_key(|sample| sample.kind);
    let mut likely = Vec::new();
    for sample in samples {
        let square = square(length, sample);
        let (gap, bytes) = (square.bytes().abs_diff(length), sample.kind.bytes() as u64);
        if gap > 0 && (gap < bytes || gap <= u64::from(square.size[0]) / 16) {
            likely.push(format!("{square} ({gap} B {})", if square.bytes() > length { "short" } else { "over" }));
        }
        // Up to four times as wide as it is high, the squarest first.
        let count = length / bytes;
        let heights = (count.isqrt() / 2..=count.isqrt()).rev().filter(|&height| height > 1);
        let fits = heights.filter(|&height| length.is_multiple_of(height * bytes));
        let layouts = fits.map(|height| RawLayout { size: [(count / height) as u32, height as u32], sample });
        likely.extend(layouts.take(5).map(|layout| layout.to_string()));
    }
    likely
}

/// What to do about a file whose layout could not be guessed.
fn advice(length: u64, samples: &[RawSample]) -> String {
    match &likely_layouts(length, samples)[..] {
        [] => "it may be cut off or have a header; if not, pass ReadOptions::raw = WxH:TYPE".into(),
        likely => format!("pass ReadOptions::raw = WxH:TYPE; likely are {}", likely.join(", ")),
    }
}

/// Why a file may not have the length of the layout that was given.
fn misfit(length: u64, given: RawLayout) -> String {
    let cause = match length.checked_sub(given.bytes()) {
        Some(over) => format!("if the {over} bytes too many are a header, remove it"),
        None => "it may be cut off".into(),
    };
    match &likely_layouts(length, &[given.sample])[..] {
        [] => cause,
        likely => format!("{cause}; other likely layouts are {}", likely.join(", ")),
    }
}

/// Whether most floats are of a size that a height may have, leaving aside zero and the usual marks of nodata.
fn are_heights(bytes: &[u8], sample: RawSample) -> bool {
    let mut values = Vec::new();
    sample.kind.decode(bytes, sample.big_endian, &mut values);
    values.retain(|value| *value != 0.0 && value.abs() < f64::MAX && !(1e38..1e39).contains(&value.abs()));
    2 * values.iter().filter(|value| (1e-12..1e9).contains(&value.abs())).count() > values.len()
}

/// About how many bits of each byte it takes to tell a sample from the one before, where the two differ.
/// Terrain is smooth only when it is read rightly.
fn roughness(bytes: &[u8], sample: RawSample) -> f64 {
    let mut values = Vec::new();
    SampleKind::Unsigned(8 * sample.kind.bytes() as u8).decode(bytes, sample.big_endian, &mut values);
    let steps: Vec<_> = values.windows(2).map(|pair| (pair[1] - pair[0]).abs() as u64).filter(|&s| s > 0).collect();
    // Low bits that are never used, as in 8-bit data scaled up, say nothing.
    let unused = steps.iter().fold(0, |bits, step| bits | step).trailing_zeros();
    let bits: u32 = steps.iter().map(|step| (step >> unused).ilog2()).sum();
    f64::from(bits) / (steps.len().max(1) * sample.kind.bytes()) as f64
}
