//! How the bands of an image hold heights: as numbers, as grey, or packed into colours.

use super::dataset::{Colors, Dataset};
use super::raster::{Emit, Linear, Raster};
use crate::sources::fault::{Outcome, ensure};
use crate::sources::options::{Encoding, SampleKind};

pub(crate) const NOT_PACKED: &str =
    "ReadOptions::encoding is for 8-bit colour images, and this is not one; leave it out";
pub(super) const IN_COLOR: &str = "it is in colour, not grey; a photo or a map goes over a heightmap with Look::drape, \
                                   and colours that hold heights need ReadOptions::encoding = terrain-rgb or \
                                   ReadOptions::encoding = terrarium";

#[derive(Clone)]
enum BandChoice {
    FirstBand,
    /// Red, green and blue may differ by this much.
    GreyAsColor(f64),
    GreyPalette(Vec<[u8; 3]>),
    /// A pixel has no data if all its channels have this value.
    Packed(Option<f64>),
}

impl BandChoice {
    fn of(dataset: &Dataset, encoding: Option<Encoding>) -> Outcome<Self> {
        let has_bytes = dataset.kind == SampleKind::Unsigned(8);
        // GDAL marks a colour image as grey unless it is told otherwise.
        let is_color = dataset.colors == Colors::Rgb || (has_bytes && dataset.bands >= 3);
        if encoding.is_some() {
            ensure!(is_color && has_bytes, "{NOT_PACKED}");
            ensure!(
                !dataset.is_lossy,
                "its compression is lossy, which turns packed heights into noise; use a PNG or a lossless WebP"
            );
            return Ok(Self::Packed(dataset.metadata.nodata));
        }
        let full = dataset.kind.full_range()[1];
        Ok(match &dataset.colors {
            // Paint programs dither a grey by a level or two, and lossy codecs tint it by more.
            _ if is_color => Self::GreyAsColor(full / if dataset.is_lossy { 25.0 } else { 100.0 }),
            // A longer table only says how a GIS program shows heights.
            Colors::Palette(colors) if full <= 255.0 => Self::GreyPalette(colors.clone()),
            _ => Self::FirstBand,
        })
    }

    fn height(&self, pixel: &[f64]) -> Outcome<f64> {
        let is_grey = |[red, green, blue]: [f64; 3], tint: f64| (red - green).abs().max((red - blue).abs()) <= tint;
        Ok(match (self, pixel) {
            (_, [first, ..]) if first.is_nan() => f64::NAN,
            (Self::Packed(nodata), &[red, green, blue, ..]) => {
                // Black and white are what programs fill a margin with, and are no height on any planet.
                let is_fill = [Some(0.0), Some(255.0), *nodata].contains(&Some(red)) && red == green && red == blue;
                if is_fill { f64::NAN } else { 65_536.0 * red + 256.0 * green + blue }
            }
            (Self::GreyAsColor(tint), &[red, green, blue, ..]) => {
                ensure!((green, blue) == (0.0, 0.0) || is_grey([red, green, blue], *tint), "{IN_COLOR}");
                red
            }
            (Self::GreyPalette(colors), _) => {
                let color = colors.get(pixel[0] as usize).copied().unwrap_or_default().map(f64::from);
                ensure!(is_grey(color, 2.0), "{IN_COLOR}");
                color[0]
            }
            _ => pixel[0],
        })
    }
}

impl Dataset {
    pub(super) fn into_heights(mut self, encoding: Option<Encoding>) -> Outcome<Raster> {
        let reading = BandChoice::of(&self, encoding)?;
        let (metadata, mut notes) = (self.metadata.clone(), std::mem::take(&mut self.notes));
        let mut bands = match reading {
            BandChoice::FirstBand | BandChoice::GreyPalette(_) => vec![0],
            BandChoice::GreyAsColor(_) | BandChoice::Packed(_) => vec![0, 1, 2],
        };
        let alpha = self.alpha.filter(|alpha| !bands.contains(alpha));
        if bands.len() == 1 && self.bands > 1 + usize::from(alpha.is_some()) {
            let note = format!("the heights are band 1 of {}; `gdal_translate -b N` picks another", self.bands);
            notes.assumptions.push(note);
        }
        if self.is_lossy {
            notes.warnings.push("its compression is lossy, so the ground has ripples that were not in it".into());
        }
        bands.extend(alpha);

        let (kind, index_of_nodata) = match reading {
            BandChoice::Packed(_) => (SampleKind::PACKED_RGB, None),
            BandChoice::GreyPalette(_) => (SampleKind::Unsigned(8), metadata.nodata),
            _ => (self.kind, None),
        };
        let keeps_samples = matches!(reading, BandChoice::FirstBand | BandChoice::GreyAsColor(_));
        let (input, format, size) = (self.input.clone(), self.format, self.size);
        let stream = move |emit: Emit| match (&reading, alpha) {
            (BandChoice::FirstBand, None) => self.pixels(&bands, emit),
            _ => self.pixels(&bands, &|start, samples| {
                let count = samples.len() / bands.len();
                for index in 0..count {
                    let pixel = &samples[index * bands.len()..][..bands.len()];
                    let is_clear = (alpha.is_some() && pixel.last() == Some(&0.0)) || Some(pixel[0]) == index_of_nodata;
                    samples[index] = if is_clear { f64::NAN } else { reading.height(pixel)? };
                }
                emit(start, &mut samples[..count])
            }),
        };
        let mut raster = Raster { notes, ..Raster::new(&input, format, size, kind, stream) };
        raster.describe(metadata);
        raster.nodata = raster.nodata.filter(|_| keeps_samples);
        raster.to_metres = encoding.map(Encoding::to_metres).or(raster.to_metres);
        Ok(raster)
    }
}

impl Encoding {
    fn to_metres(self) -> Linear {
        match self {
            Self::TerrainRgb => Linear { scale: 0.1, offset: -10_000.0 },
            Self::Terrarium => Linear { scale: 1.0 / 256.0, offset: -32_768.0 },
        }
    }
}
