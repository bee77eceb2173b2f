//! A colour image, such as an orthophoto, laid over the terrain.

use std::path::Path;
use std::sync::Arc;

use glam::Vec4;
use os_display::Quotable;
use rayon::prelude::*;

use super::picture::{self, DecodedImage};
use super::place::{ImageBounds, MapFrame, check_bounds};
use super::{MapImage, byte};
use crate::error::{Result, require};
use crate::sources::fault::{InFile, Outcome};

/// How to read the band that an image marks as alpha.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DrapeAlpha {
    /// The band is opacity, unless it is in a TIFF and looks like infrared, which aerial photos often mark as alpha.
    #[default]
    Auto,
    /// The band is opacity, whatever it looks like.
    Opacity,
    /// The band is not opacity, and is ignored.
    Ignore,
}

/// A colour image over the terrain. The materials show where it is transparent. Clones share the image.
#[derive(Debug, Clone)]
pub struct Drape {
    /// The square root of the albedo, times alpha.
    pub(crate) image: Arc<MapImage>,
    /// The drape's opacity, from 0 to 1. The default is 1.
    pub opacity: f32,
    pub(crate) warnings: Vec<String>,
}

impl Drape {
    /// Reads a PNG, JPEG, WebP or TIFF in sRGB, of up to 16,384 pixels a side. Nodata and what a mask hides are
    /// transparent.
    pub fn open(path: impl AsRef<Path>, placement: ImageBounds, map: impl Into<MapFrame>) -> Result<Self> {
        Self::open_with_alpha(path, placement, DrapeAlpha::Auto, map)
    }

    /// As [`open`](Self::open), for an image whose alpha is known to be opacity, or known not to be.
    pub fn open_with_alpha(
        path: impl AsRef<Path>,
        placement: ImageBounds,
        alpha: DrapeAlpha,
        map: impl Into<MapFrame>,
    ) -> Result<Self> {
        Self::read(path.as_ref(), placement, alpha, &map.into()).in_file(path.as_ref())
    }

    fn read(path: &Path, placement: ImageBounds, alpha: DrapeAlpha, map: &MapFrame) -> Outcome<Self> {
        let (dataset, name, mut warnings) = (picture::open_dataset(path)?, path.maybe_quote(), Vec::new());
        let mut picture = DecodedImage::decode(&dataset, dataset.alpha.filter(|_| alpha != DrapeAlpha::Ignore))?;
        if alpha == DrapeAlpha::Auto && dataset.format.ends_with("TIFF") && picture.alpha_is_a_band() {
            warnings.push(format!(
                "{name}: its alpha looks like infrared, so it is left out; alpha=opacity keeps it, and alpha=ignore \
                 ends this warning"
            ));
            drop(picture);
            picture = DecodedImage::decode(&dataset, None)?;
        }
        if dataset.rgb_bands().is_none() && dataset.bands > 4 {
            warnings.push(format!(
                "{name}: the first three of its {} bands are shown as red, green and blue; \
                 `gdal_translate -b 3 -b 2 -b 1 IN out.tif` picks others",
                dataset.bands
            ));
        }
        if let Some(white) = picture.stretch() {
            warnings.push(format!(
                "{name}: its values are stretched so that {white:.0} is white; \
                 `gdal_translate -ot Byte -scale LOW HIGH IN out.tif` sets others"
            ));
        }
        let bounds = map.place(&dataset, &mut picture, placement, &mut warnings)?;
        Ok(Self { warnings, ..Self::new(&picture, bounds) })
    }

    /// Makes a drape from sRGB pixels with straight alpha, north row first. `bounds` are as in [`ImageBounds::Bounds`],
    /// and `None` means the whole map.
    pub fn from_pixels(size: [u32; 2], pixels: &[[u8; 4]], bounds: Option<[f64; 4]>) -> Result<Self> {
        bounds.into_iter().try_for_each(check_bounds)?;
        Ok(Self::new(&DecodedImage::from_pixels(size, pixels)?, bounds))
    }

    fn new(picture: &DecodedImage, bounds: Option<[f64; 4]>) -> Self {
        let size = picture.size();
        let texel = |pixel: Vec4| (picture.linear(pixel).map(f32::sqrt).extend(1.0) * pixel.w).to_array().map(byte);
        let mut texels = vec![[0; 4]; size.element_product() as usize];
        texels.par_chunks_mut(size.x as usize).zip(0..size.y).for_each(|(row, y)| {
            row.iter_mut().zip(picture.row(y)).for_each(|(out, pixel)| *out = texel(pixel));
        });
        Self { image: Arc::new(MapImage { size, texels, bounds }), opacity: 1.0, warnings: Vec::new() }
    }

    pub(crate) fn check_opacity(opacity: f32) -> Result<()> {
        require!((0.0..=1.0).contains(&opacity), "a drape's opacity is 0 to 1, not {opacity}");
        Ok(())
    }
}
