//! A colour image, such as an orthophoto, laid over the terrain.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{BVec2, DVec2, UVec2, Vec4};
use image::metadata::Orientation;
use os_display::Quotable;
use rayon::prelude::*;

use super::MapImage;
use super::compose::{self, Canvas, DrapeLayer};
use super::picture::{self, DecodedImage};
use super::place::{ImageBounds, ImagePlace, check_bounds};
use super::pyramid::ImagePyramid;
use super::tile_file::{TileFile, TileWriter};
use super::tones::{BandReader, Tones};
use super::warp::Warp;
use crate::error::{Result, require};
use crate::sources::cache::CacheEntry;
use crate::sources::fault::{InFile, Outcome, ensure, fault};
use crate::sources::formats::Dataset;
use crate::sources::map_frame::MapFrame;
use crate::sources::progress::{ProgressFn, ProgressStage};

/// An image of more pixels than this is streamed from tiles in the cache folder.
const MAX_PIXELS_IN_MEMORY: u64 = 8192 * 8192;
/// A drape that is painted from layers keeps at most so many texels a side. Pages get what is finer.
const MAX_PAINTED_SIDE: u32 = 4096;
/// The tones of a streamed image are judged from about so many pixels a side.
const SURVEY_SIDE: u32 = 1024;

/// How to read the band that an image marks as alpha.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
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
    /// What `image` was painted from, if those images are finer than it.
    layers: Arc<[DrapeLayer]>,
}

/// A drape that is still a file.
#[derive(Debug, Clone, PartialEq)]
#[doc(hidden)]
#[non_exhaustive]
pub struct DrapeFile {
    pub path: PathBuf,
    pub placement: ImageBounds,
    pub opacity: f32,
    pub alpha: DrapeAlpha,
    /// The bands that are shown as red, green and blue, from 0.
    pub bands: Option<[usize; 3]>,
}

/// The bands of visible light in an image of many that marks none: those of Landsat, Sentinel-2 and WorldView.
fn usual_bands(dataset: &Dataset) -> Option<[usize; 3]> {
    match dataset.bands {
        ..=4 => None,
        _ if dataset.rgb_bands().is_some() => None,
        5 | 6 => Some([2, 1, 0]),
        _ if dataset.kind.bits() <= 8 => Some([2, 1, 0]),
        8 => Some([4, 2, 1]),
        _ => Some([3, 2, 1]),
    }
}

impl DrapeFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, placement: ImageBounds::Auto, opacity: 1.0, alpha: DrapeAlpha::Auto, bands: None }
    }

    pub(crate) fn open(&self, map: &MapFrame, progress: ProgressFn) -> Result<Drape> {
        self.read(map, progress).in_file(&self.path)
    }

    fn read(&self, map: &MapFrame, progress: ProgressFn) -> Outcome<Drape> {
        let (dataset, mut warnings) = (picture::open_dataset(&self.path)?, Vec::new());
        let has_band = |band: &usize| *band < dataset.bands;
        ensure!(self.bands.iter().flatten().all(has_band), "bands= names a band past its {}", dataset.bands);
        let is_large = dataset.size.as_u64vec2().element_product() > MAX_PIXELS_IN_MEMORY
            || dataset.size.max_element() > picture::MAX_SIDE;
        let named = |text: &String| format!("{}: {text}", self.path.maybe_quote());
        let (pyramid, warp) = if is_large && dataset.orientation == Orientation::NoTransforms {
            let place = map.place(&dataset, dataset.size, self.placement, &mut warnings)?;
            let file = self.tiles(&dataset, progress)?;
            warnings.extend(file.warnings.iter().map(named));
            (ImagePyramid::OnDisk(file), place.into_warp(dataset.size, &map.layout))
        } else {
            let (_, mut picture, notes) = self.survey(&dataset, 1)?;
            warnings.extend(notes.iter().map(named));
            match map.place(&dataset, picture.size(), self.placement, &mut warnings)? {
                ImagePlace::Upright { bounds, flips } => {
                    picture.flip(flips);
                    return Ok(Drape { opacity: self.opacity, warnings, ..Drape::new(&picture, bounds) });
                }
                ImagePlace::Warped(warp) => (ImagePyramid::new(Drape::new(&picture, None).image), warp),
            }
        };
        let layer = DrapeLayer { pyramid: pyramid.into(), warp, opacity: 1.0 };
        Ok(Drape { opacity: self.opacity, warnings, ..Drape::painted(vec![layer], map) })
    }

    fn reader<'a>(&self, dataset: &'a Dataset, has_alpha: bool) -> BandReader<'a> {
        let alpha = dataset.alpha.filter(|_| has_alpha && self.alpha != DrapeAlpha::Ignore);
        BandReader::new(dataset, self.bands.or(usual_bands(dataset)), alpha)
    }

    fn may_have_infrared(&self, dataset: &Dataset) -> bool {
        self.alpha == DrapeAlpha::Auto && dataset.alpha.is_some() && dataset.format.ends_with("TIFF")
    }

    /// Decodes every `step`th pixel, and settles from those how the image is to be read. It tells what it has assumed.
    fn survey<'a>(&self, dataset: &'a Dataset, step: u32) -> Outcome<(BandReader<'a>, DecodedImage, Vec<String>)> {
        let (mut reader, mut notes) = (self.reader(dataset, true), Vec::new());
        let mut picture = DecodedImage::decode_every(&reader, step)?;
        if self.may_have_infrared(dataset) && picture.alpha_is_a_band() {
            let cure = "alpha=opacity keeps it, and alpha=ignore ends this warning";
            notes.push(format!("its alpha looks like infrared, so it is left out; {cure}"));
            drop(picture);
            reader = self.reader(dataset, false);
            picture = DecodedImage::decode_every(&reader, step)?;
        }
        if let Some([red, green, blue]) = usual_bands(dataset).map(|bands| bands.map(|band| band + 1)) {
            picture.stretch_each_band();
            notes.extend(self.bands.is_none().then(|| {
                format!(
                    "of its {} bands, {red}, {green} and {blue} are shown as red, green and blue, each stretched to \
                     its own range; bands=R,G,B picks others",
                    dataset.bands
                )
            }));
        } else if let Some(white) = picture.stretch() {
            notes.push(format!(
                "its values are stretched so that {white:.0} is white; \
                 `gdal_translate -ot Byte -scale LOW HIGH IN out.tif` sets others"
            ));
        }
        if dataset.bands == 4 && dataset.alpha.is_none() && self.bands.or(dataset.rgb_bands()).is_none() {
            notes.push(
                "its first three bands are shown as red, green and blue; if blue comes first, add bands=3,2,1".into(),
            );
        }
        Ok((reader, picture, notes))
    }

    /// The image's tiles in the cache folder. They are made if they are not there.
    fn tiles(&self, dataset: &Dataset, progress: ProgressFn) -> Outcome<TileFile> {
        let entry = CacheEntry::of_image(&dataset.input, (self.alpha, self.bands));
        let entry = entry.ok_or_else(|| fault!("it is too large for memory, and there is no cache folder"))?;
        if let Ok(file) = TileFile::open(&entry.path, dataset.size) {
            return Ok(file);
        }
        let (mut reader, mut notes) = (self.reader(dataset, true), Vec::new());
        let mut tones = Tones { full: reader.full as f32, stretch: None };
        if reader.full != 255.0 || usual_bands(dataset).is_some() || self.may_have_infrared(dataset) {
            let (surveyed, picture, found) = self.survey(dataset, dataset.size.max_element().div_ceil(SURVEY_SIDE))?;
            (reader, tones, notes) = (surveyed, picture.tones, found);
        }
        entry.evict_older()?;
        let writer = TileWriter::new(&entry.path, dataset.size)?;
        let stage = ProgressStage::new(progress, 0.0..1.0, dataset.size.as_u64vec2().element_product());
        dataset.pixels(&reader.bands, &|start, samples| {
            let stored = samples.chunks_exact(reader.bands.len()).map(|pixel| reader.read(pixel).map(|it| it as f32));
            let run: Vec<_> = stored.map(|pixel| tones.drape_texel(tones.encoded(pixel.into()))).collect();
            stage.advance(run.len() as u64);
            writer.add(start, &run)
        })?;
        writer.finish(&notes)?;
        Ok(TileFile::open(&entry.path, dataset.size).in_file(&entry.path)?)
    }
}

impl Drape {
    /// Reads a PNG, JPEG, WebP or TIFF in sRGB, and reprojects it if it is in another coordinate system than the map.
    /// Nodata and what a mask hides are transparent. An image of over 8,192² pixels is first cut into tiles in the cache
    /// folder, and streams from there.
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
        DrapeFile { placement, alpha, ..DrapeFile::new(path.as_ref().into()) }.open(&map.into(), &|_| ())
    }

    /// Makes one drape of several, each with its own opacity. Later ones lie on top. `None` if there are none.
    pub fn stack(mut drapes: Vec<Self>, map: impl Into<MapFrame>) -> Option<Self> {
        if drapes.len() < 2 {
            return drapes.pop();
        }
        let (map, mut layers) = (map.into(), Vec::new());
        for Self { image, opacity, layers: own, .. } in &drapes {
            layers.extend(own.iter().map(|layer| DrapeLayer { opacity: layer.opacity * opacity, ..layer.clone() }));
            layers.extend(own.is_empty().then(|| DrapeLayer {
                pyramid: ImagePyramid::new(image.clone()).into(),
                warp: Warp::rectangle(image.corners(&map.layout), image.size, BVec2::FALSE),
                opacity: *opacity,
            }));
        }
        Some(Self {
            warnings: drapes.into_iter().flat_map(|drape| drape.warnings).collect(),
            ..Self::painted(layers, &map)
        })
    }

    fn painted(layers: Vec<DrapeLayer>, map: &MapFrame) -> Self {
        let half_cell = DVec2::from(map.layout.spacing) / 2.0;
        let (mut low, mut high, mut density) = (DVec2::MAX, DVec2::MIN, DVec2::ZERO);
        for DrapeLayer { warp, .. } in &layers {
            (low, high, density) = (low.min(warp.corners[0]), high.max(warp.corners[1]), density.max(warp.density()));
        }
        let (low, high) = (low.max(-half_cell), high.min(map.extent() + half_cell));
        // Resampling blurs, so the grid is finer than the finest image if there is room.
        let native = (high - low) * density;
        let size = (1.5 * native).ceil().as_uvec2().clamp(UVec2::ONE, UVec2::splat(MAX_PAINTED_SIDE));
        let texels = compose::paint(&layers, &Canvas::over([low, high], size), map.extent());
        let image = Arc::new(MapImage { size, texels, bounds: Some([low.x, low.y, high.x, high.y]) });
        let layers = if native.cmpgt(size.as_dvec2()).any() { layers.into() } else { Arc::default() };
        Self { image, opacity: 1.0, warnings: Vec::new(), layers }
    }

    /// Whether [`Self::paint`] would give a canvas more than the drape's own image has.
    pub(crate) fn has_detail_for(&self, canvas: &Canvas) -> bool {
        let Some([west, north, east, south]) = self.image.bounds else { return false };
        let texel = DVec2::new(east - west, south - north) / self.image.size.as_dvec2();
        canvas.texel.cmplt(texel).any() && self.layers.iter().any(|layer| canvas.touches(layer.warp.corners))
    }

    pub(crate) fn paint(&self, canvas: &Canvas, extent: DVec2) -> Vec<[u8; 4]> {
        compose::paint(&self.layers, canvas, extent)
    }

    /// Makes a drape from sRGB pixels with straight alpha, north row first. `bounds` are as in [`ImageBounds::Bounds`],
    /// and `None` means the whole map.
    pub fn from_pixels(size: [u32; 2], pixels: &[[u8; 4]], bounds: Option<[f64; 4]>) -> Result<Self> {
        bounds.into_iter().try_for_each(check_bounds)?;
        Ok(Self::new(&DecodedImage::from_pixels(size, pixels)?, bounds))
    }

    fn new(picture: &DecodedImage, bounds: Option<[f64; 4]>) -> Self {
        let size = picture.size();
        let texel = |pixel: Vec4| picture.tones.drape_texel(pixel);
        let mut texels = vec![[0; 4]; size.element_product() as usize];
        texels.par_chunks_mut(size.x as usize).zip(0..size.y).for_each(|(row, y)| {
            row.iter_mut().zip(picture.row(y)).for_each(|(out, pixel)| *out = texel(pixel));
        });
        Self {
            image: Arc::new(MapImage { size, texels, bounds }),
            opacity: 1.0,
            warnings: Vec::new(),
            layers: Arc::default(),
        }
    }

    pub(crate) fn check_opacity(opacity: f32) -> Result<()> {
        require!((0.0..=1.0).contains(&opacity), "a drape's opacity is 0 to 1, not {opacity}");
        Ok(())
    }
}
