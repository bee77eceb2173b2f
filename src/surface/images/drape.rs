//! A colour image, such as an orthophoto, laid over the terrain.

use std::path::Path;
use std::sync::Arc;

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::picture::Picture;
use super::place::{ImageBounds, MapFrame, check_bounds};
use super::{Overlay, byte};
use crate::error::{Result, require};
use crate::sources::fault::InFile;
use crate::sources::formats;
use crate::sources::input::Input;

/// A colour image over the terrain. The materials show where it is transparent. Clones share the image.
#[derive(Debug, Clone)]
pub struct Drape {
    /// The square root of the albedo, times alpha.
    pub(crate) image: Arc<Overlay>,
    /// From 0 to 1, and 1 at first.
    pub opacity: f32,
    pub(crate) warnings: Vec<String>,
}

impl Drape {
    /// Reads a PNG, JPEG or TIFF in sRGB, of up to 16,384 pixels a side. A GeoTIFF's nodata is transparent.
    pub fn open(path: impl AsRef<Path>, placement: ImageBounds, map: impl Into<MapFrame>) -> Result<Self> {
        let (path, mut warnings) = (path.as_ref(), Vec::new());
        let mut picture = Picture::open(path).in_file(path)?;
        let bounds = map.into().place(path, &mut picture, placement, &mut warnings).in_file(path)?;
        if picture.full_scale() > 255.0 && picture.most(|pixel| pixel).truncate().max_element() < 0.25 {
            let cure = "`gdal_translate -ot Byte -scale IN out.tif` brightens it";
            warnings.push(format!("{}: it uses little of its 16 bits, so it is nearly black; {cure}", path.display()));
        }
        Ok(Self {
            warnings,
            ..Self::new(&picture, formats::image_nodata(&Input::on_disk(path)).in_file(path)?, bounds)
        })
    }

    /// From sRGB pixels with straight alpha, north row first. `bounds` are as in [`ImageBounds::Bounds`], and `None`
    /// means the whole map.
    pub fn from_pixels(size: [u32; 2], pixels: &[[u8; 4]], bounds: Option<[f64; 4]>) -> Result<Self> {
        bounds.into_iter().try_for_each(check_bounds)?;
        Ok(Self::new(&Picture::from_pixels(size, pixels)?, None, bounds))
    }

    fn new(picture: &Picture, nodata: Option<f64>, bounds: Option<[f64; 4]>) -> Self {
        let (size, nodata) = (picture.size(), nodata.map(|value| Vec3::splat(value as f32 / picture.full_scale())));
        let texel = |pixel: Vec4| {
            let alpha = if Some(pixel.truncate()) == nodata { 0.0 } else { pixel.w };
            (picture.linear(pixel).map(f32::sqrt).extend(1.0) * alpha).to_array().map(byte)
        };
        let mut texels = vec![[0; 4]; size.element_product() as usize];
        texels.par_chunks_mut(size.x as usize).zip(0..size.y).for_each(|(row, y)| {
            row.iter_mut().zip(picture.row(y)).for_each(|(out, pixel)| *out = texel(pixel));
        });
        Self { image: Arc::new(Overlay { size, texels, bounds }), opacity: 1.0, warnings: Vec::new() }
    }

    pub(crate) fn check_opacity(opacity: f32) -> Result<()> {
        require!((0.0..=1.0).contains(&opacity), "a drape's opacity is 0 to 1, not {opacity}");
        Ok(())
    }
}
