//! Painted weights of the materials: any number of masks and colour maps, merged on one grid.

use std::path::PathBuf;
use std::sync::Arc;

use glam::{DVec2, UVec2, Vec3, Vec4, dvec2};
use os_display::Quotable;
use rayon::prelude::*;

use super::picture::{self, DecodedImage};
use super::place::{ImageBounds, ImagePlace, check_bounds};
use super::resample::{Edge, Resampler};
use super::{MapImage, byte};
use crate::error::{Result, require};
use crate::sources::fault::{InFile, Outcome, ensure};
use crate::sources::map_frame::MapFrame;
use crate::surface::material::Material;

/// The merged grid is as fine as the finest map, but no larger than this or than the largest map.
pub(super) const MERGED_SIDE: u32 = 4096;
/// How far apart the channels of a grey pixel may be, as JPEG leaves them.
const GREY_TOLERANCE: f32 = 0.05;

/// One splat map: a PNG, JPEG, WebP or TIFF of up to 16,384 pixels a side.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct SplatFile {
    /// The image.
    pub path: PathBuf,
    /// One material for a grey mask, or those of red, green, blue and alpha in turn. `None` skips a channel.
    pub materials: Vec<Option<Material>>,
    /// Where the image lies on the map.
    pub placement: ImageBounds,
}

/// The weight of each material over the map. Where they sum to less than 1, the rules fill the rest. Clones share them.
#[derive(Debug, Clone)]
pub struct Splat {
    /// Materials 0 to 3 and 4 to 7, with the same size and bounds. A texel's eight weights sum to 255 at most.
    pub(crate) layers: Arc<[MapImage; 2]>,
    pub(crate) warnings: Vec<String>,
    /// Land cover leaves cliffs to the rules, and has forest above the tree line if it says so.
    pub(crate) is_land_cover: bool,
}

/// A splat map that has been read.
struct SplatSource<'a> {
    picture: DecodedImage,
    materials: &'a [Option<Material>],
    bounds: Option<[f64; 4]>,
}

impl SplatFile {
    /// A map that is placed automatically.
    pub fn new(path: impl Into<PathBuf>, materials: impl Into<Vec<Option<Material>>>) -> Self {
        Self { path: path.into(), materials: materials.into(), placement: ImageBounds::Auto }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let is_named = self.materials.len() <= 4 && self.materials.iter().any(Option::is_some);
        require!(is_named, "a splat map names one material for a grey mask, or up to four for its channels");
        Ok(())
    }

    fn read(&self, map: &MapFrame, warnings: &mut Vec<String>) -> Outcome<SplatSource<'_>> {
        self.validate()?;
        let (dataset, name) = (picture::open_dataset(&self.path)?, self.path.maybe_quote());
        let mut materials = &self.materials[..];
        // GIS programs do not mark the fourth of four weights as alpha.
        let fourth = dataset.alpha.or((materials.len() == 4 && dataset.bands > 3).then_some(3));
        let mut picture = DecodedImage::decode(&dataset, fourth)?.of_fractions()?;
        if let [Some(only)] = self.materials[..] {
            let spread = |pixel: Vec4| Vec4::splat(pixel.truncate().max_element() - pixel.truncate().min_element());
            let is_grey = !picture.has_color() || picture.most(|pixel| spread(pixel) * pixel.w).x <= GREY_TOLERANCE;
            ensure!(is_grey, "it is in colour, so name a material or - for each channel, as in {},-,-", only.name());
        } else {
            ensure!(picture.has_color(), "it is grey, so it is the mask of one material and not of several");
        }
        if let [_, _, _, Some(material)] = materials {
            ensure!(fourth.is_some(), "it has no alpha channel for a fourth material");
            let clearness = |pixel: Vec4| if pixel == Vec4::ZERO { pixel } else { 1.0 - pixel };
            let has_weights = picture.most(|pixel| pixel).truncate() != Vec3::ZERO;
            if has_weights && picture.most(clearness).w == 0.0 {
                let material = material.name();
                warnings.push(format!(
                    "{name}: its alpha is opaque everywhere, as in any picture, so it paints no {material}; \
                     name three materials"
                ));
                materials = &materials[..3];
            }
        }
        let bounds = match map.place(&dataset, picture.size(), self.placement, warnings)? {
            ImagePlace::Upright { bounds, flips } => {
                picture.flip(flips);
                bounds
            }
            ImagePlace::Warped(warp) => {
                picture = picture.warped(&warp, MERGED_SIDE);
                Some(warp.bounds())
            }
        };
        let source = SplatSource { picture, materials, bounds };

        let strongest = source.picture.most(|pixel| source.weights(pixel));
        let strongest = named(materials).map(|(channel, _)| strongest[channel]).fold(0.0, f32::max);
        if strongest < 0.1 {
            let full = source.picture.full_scale();
            let value = (strongest * full).round();
            warnings
                .push(format!("{name}: it paints next to nothing: its largest weight is {value}, and full is {full}"));
        }
        Ok(source)
    }
}

/// Each channel that has a material, and that material's number.
fn named(materials: &[Option<Material>]) -> impl Iterator<Item = (usize, usize)> {
    materials.iter().enumerate().filter_map(|(channel, material)| Some((channel, (*material)? as usize)))
}

impl SplatSource<'_> {
    /// A mask paints nothing where it is transparent. In a colour map, alpha is a weight like the others.
    fn weights(&self, pixel: Vec4) -> Vec4 {
        if self.materials.len() == 1 { Vec4::splat(pixel.y * pixel.w) } else { pixel }
    }

    fn corners(&self, map: &MapFrame) -> [DVec2; 2] {
        let [west, north, east, south] = self.bounds.unwrap_or(map.whole());
        [dvec2(west, north), dvec2(east, south)]
    }
}

impl Splat {
    /// The most splat maps in a look.
    pub const MAX_FILES: usize = 16;

    /// Reads maps of any sizes and places, and adds them up. Where weights sum to more than 1, they are scaled down.
    pub fn open(files: &[SplatFile], map: impl Into<MapFrame>) -> Result<Self> {
        let (count, most) = (files.len(), Self::MAX_FILES);
        require!((1..=most).contains(&count), "a look takes 1 to {most} splat maps, not {count}");
        let (map, mut warnings) = (map.into(), Vec::new());
        let sources = files.iter().map(|file| file.read(&map, &mut warnings).in_file(&file.path));
        let sources = sources.collect::<Result<Vec<_>>>()?;

        let (size, [low, high]) = common_grid(&sources, &map);
        let resampler = |source: &SplatSource| {
            let [from, to] = source.corners(&map);
            Resampler::new(source.picture.size(), size, [low, high].map(|it| (it - from) / (to - from)), Edge::Empty)
        };
        let resamplers: Vec<_> = sources.iter().map(resampler).collect();
        let bounds = sources.iter().any(|source| source.bounds.is_some()).then_some([low.x, low.y, high.x, high.y]);
        let layers = layers(size, bounds, |y, row| {
            for (source, resampler) in sources.iter().zip(&resamplers) {
                let source_row = |y| source.picture.row(y).into_iter().map(|pixel| source.weights(pixel)).collect();
                for (sums, weights) in row.iter_mut().zip(resampler.row(y, source_row)) {
                    named(source.materials).for_each(|(channel, material)| sums[material] += weights[channel]);
                }
            }
        });
        Ok(Self { layers, warnings, is_land_cover: false })
    }

    /// Lays these weights over land cover, which fills what they leave.
    pub(crate) fn over(self, cover: &Self, map: &MapFrame) -> Self {
        let density = |splat: &Self| {
            let [first, last] = splat.layers[0].corners(&map.layout);
            splat.layers[0].size.as_dvec2() / (last - first)
        };
        let size = (map.extent() * density(&self).max(density(cover))).as_uvec2();
        let size = size.clamp(UVec2::ONE, UVec2::splat(MERGED_SIDE));
        let layers = layers(size, Some(map.whole()), |y, row| {
            for (x, sums) in row.iter_mut().enumerate() {
                let point = (dvec2(x as f64, y as f64) + 0.5) / size.as_dvec2() * map.extent();
                let [top, under] =
                    [&self, cover].map(|it| it.layers.each_ref().map(|it| it.sample(&map.layout, point)));
                let left = (1.0 - (top[0] + top[1]).element_sum()).max(0.0);
                *sums = std::array::from_fn(|nth| top[nth / 4][nth % 4] + left * under[nth / 4][nth % 4]);
            }
        });
        Self { layers, warnings: [self.warnings, cover.warnings.clone()].concat(), is_land_cover: true }
    }

    /// Makes a splat map from weights in the order of [`Material::ALL`], where 255 is full, north row first. `bounds`
    /// are as in [`ImageBounds::Bounds`], and `None` means the whole map.
    pub fn from_weights(size: [u32; 2], weights: &[[u8; 8]], bounds: Option<[f64; 4]>) -> Result<Self> {
        bounds.into_iter().try_for_each(check_bounds)?;
        let layers = layers(picture::checked_size(size, weights.len())?, bounds, |y, row| {
            let given = &weights[y * row.len()..];
            row.iter_mut().zip(given).for_each(|(out, weights)| *out = weights.map(|it| f32::from(it) / 255.0));
        });
        Ok(Self { layers, warnings: Vec::new(), is_land_cover: false })
    }
}

/// The size and the corners of a grid that holds all the maps.
fn common_grid(sources: &[SplatSource], map: &MapFrame) -> (UVec2, [DVec2; 2]) {
    let (mut low, mut high, mut density, mut most) = (DVec2::MAX, DVec2::MIN, DVec2::ZERO, MERGED_SIDE);
    for source in sources {
        let ([from, to], size) = (source.corners(map), source.picture.size());
        (low, high) = (low.min(from), high.max(to));
        (density, most) = (density.max(size.as_dvec2() / (to - from)), most.max(size.max_element()));
    }
    (((high - low) * density).round().as_uvec2().clamp(UVec2::ONE, UVec2::splat(most)), [low, high])
}

/// Builds the two weight textures. `fill` adds a row's weights to a row of zeros.
pub(super) fn layers(
    size: UVec2,
    bounds: Option<[f64; 4]>,
    fill: impl Fn(usize, &mut [[f32; 8]]) + Sync,
) -> Arc<[MapImage; 2]> {
    let (width, count) = (size.x as usize, size.element_product() as usize);
    let (mut first, mut second) = (vec![[0; 4]; count], vec![[0; 4]; count]);
    first.par_chunks_mut(width).zip(second.par_chunks_mut(width)).enumerate().for_each(|(y, (first, second))| {
        let mut row = vec![[0.0; 8]; width];
        fill(y, &mut row);
        for ((first, second), weights) in first.iter_mut().zip(second).zip(row) {
            let [a, b, c, d, e, f, g, h] = bytes(weights);
            (*first, *second) = ([a, b, c, d], [e, f, g, h]);
        }
    });
    Arc::new([first, second].map(|texels| MapImage { size, texels, bounds }))
}

/// Rounds the running sum, so that weights that fill a texel come to exactly 255.
fn bytes(weights: [f32; 8]) -> [u8; 8] {
    let (scale, mut sum) = (weights.iter().sum::<f32>().max(1.0).recip(), 0.0);
    weights.map(|weight| {
        let before = byte(sum);
        sum += weight * scale;
        byte(sum) - before
    })
}
