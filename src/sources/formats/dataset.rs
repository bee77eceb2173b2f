//! An image with any number of bands. Heightmaps, photos and splat maps are all read from one.

use std::sync::{Mutex, PoisonError};

use glam::UVec2;
use image::metadata::Orientation;

use super::metadata::Metadata;
use super::raster::Emit;
use crate::sources::fault::{InFile, Outcome};
use crate::sources::input::Input;
use crate::sources::notes::Notes;
use crate::sources::options::SampleKind;

/// Gives runs of pixels, each with the samples of the listed bands in turn.
type Decode = Box<dyn Fn(&[usize], Emit) -> Outcome<()> + Send + Sync>;

/// How a file says that its first bands are to be shown.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Colors {
    /// The band is grey, or the file does not say.
    Grey,
    /// Zero is white.
    InvertedGrey,
    Rgb,
    /// The first band is an index into these colours.
    Palette(Vec<[u8; 3]>),
}

pub(crate) struct Dataset {
    pub input: Input,
    pub format: &'static str,
    pub size: UVec2,
    pub kind: SampleKind,
    pub bands: usize,
    pub colors: Colors,
    /// The band that is marked as opacity.
    pub alpha: Option<usize>,
    /// Whether its compression has changed the samples.
    pub is_lossy: bool,
    /// The orientation that a photo viewer applies. GIS programs ignore it.
    pub orientation: Orientation,
    /// An image of the same size, which is zero where this one has no data.
    pub mask: Option<Box<Dataset>>,
    pub metadata: Metadata,
    pub notes: Notes,
    decode: Decode,
}

impl Dataset {
    /// A dataset of grey bands with no metadata.
    pub(super) fn new(
        input: &Input,
        format: &'static str,
        size: UVec2,
        (kind, bands): (SampleKind, usize),
        decode: impl Fn(&[usize], Emit) -> Outcome<()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            input: input.clone(),
            format,
            size,
            kind,
            bands,
            colors: Colors::Grey,
            alpha: None,
            is_lossy: false,
            orientation: Orientation::NoTransforms,
            mask: None,
            metadata: Metadata::default(),
            notes: Notes::default(),
            decode: Box::new(decode),
        }
    }

    /// Gives its bands their usual meaning: grey or RGB, and then perhaps alpha.
    pub(super) fn with_usual_bands(self) -> Self {
        let colors = if self.bands >= 3 { Colors::Rgb } else { Colors::Grey };
        Self { colors, alpha: self.bands.is_multiple_of(2).then_some(self.bands - 1), ..self }
    }

    /// The bands that are marked as red, green and blue, if the file has them.
    pub fn rgb_bands(&self) -> Option<[usize; 3]> {
        let is_sound = |&[red, green, blue]: &[usize; 3]| {
            red.max(green).max(blue) < self.bands && red != green && green != blue && blue != red
        };
        self.metadata.rgb_bands.filter(is_sound).or((self.colors == Colors::Rgb).then_some([0, 1, 2]))
    }

    /// Gives runs of pixels, each with the samples of `bands` in turn. All are NaN where the mask hides a pixel.
    /// No band may be listed twice.
    pub fn pixels(&self, bands: &[usize], emit: Emit) -> Outcome<()> {
        if bands.is_sorted() {
            return self.pixels_in_stored_order(bands, emit);
        }
        let mut stored = bands.to_vec();
        stored.sort_unstable();
        let order: Vec<_> = bands.iter().map(|band| stored.partition_point(|other| other < band)).collect();
        self.pixels_in_stored_order(&stored, &|start, samples| {
            let pixels = samples.chunks_exact(order.len());
            emit(start, &mut pixels.flat_map(|pixel| order.iter().map(|&at| pixel[at])).collect::<Vec<_>>())
        })
    }

    fn pixels_in_stored_order(&self, bands: &[usize], emit: Emit) -> Outcome<()> {
        let Some(mask) = &self.mask else { return (self.decode)(bands, emit) };
        let hidden = mask.zeros().in_file(&mask.input.name)?;
        (self.decode)(bands, &|start, samples| {
            let row = &hidden[start.y as usize];
            if !row.is_empty() {
                let pixels = samples.chunks_exact_mut(bands.len()).zip(start.x as usize..);
                pixels.filter(|(_, x)| row[x / 64] >> (x % 64) & 1 == 1).for_each(|(pixel, _)| pixel.fill(f64::NAN));
            }
            emit(start, samples)
        })
    }

    /// One bit for each pixel of each row, set where the first band is zero. A row with no zero is empty.
    fn zeros(&self) -> Outcome<Vec<Vec<u64>>> {
        let rows: Vec<_> = (0..self.size.y).map(|_| Mutex::new(Vec::new())).collect();
        (self.decode)(&[0], &|start, samples| {
            let mut row = rows[start.y as usize].lock().unwrap_or_else(PoisonError::into_inner);
            for (_, x) in samples.iter().zip(start.x as usize..).filter(|(sample, _)| **sample == 0.0) {
                row.resize(self.size.x.div_ceil(64) as usize, 0_u64);
                row[x / 64] |= 1 << (x % 64);
            }
            Ok(())
        })?;
        Ok(rows.into_iter().map(|row| row.into_inner().unwrap_or_else(PoisonError::into_inner)).collect())
    }
}

/// Keeps some bands of pixels that have `channels` samples each. `bands` must be in rising order.
pub(super) fn keep_bands(samples: &mut Vec<f64>, channels: usize, bands: &[usize]) {
    if bands.len() < channels {
        let count = samples.len() / channels;
        for pixel in 0..count {
            for (index, band) in bands.iter().enumerate() {
                samples[pixel * bands.len() + index] = samples[pixel * channels + band];
            }
        }
        samples.truncate(count * bands.len());
    }
}

/// Puts the samples of one band, the `index`th of `bands`, among those of the others.
pub(super) fn interleave(pixels: &mut Vec<f64>, bands: usize, index: usize, samples: &[f64]) {
    pixels.resize(samples.len() * bands, 0.0);
    pixels.chunks_exact_mut(bands).zip(samples).for_each(|(pixel, &sample)| pixel[index] = sample);
}
