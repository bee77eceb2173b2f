//! A material from a user's images, in the form of the built-in ones. What is missing is derived from what is there.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DVec2, UVec2, Vec2, Vec3, Vec4, Vec4Swizzles, vec2, vec3};
use rayon::prelude::*;

use super::byte;
use super::picture::DecodedImage;
use super::resample::{Edge, Resampler};
use crate::error::{Error, Result};
use crate::sources::fault::InFile;
use crate::surface::generate::{Maps, SIDE};

const TILE: UVec2 = UVec2::splat(SIDE as u32);
const DEFAULT_ROUGHNESS: f32 = 0.85;
/// The root mean square of the slope of derived normals.
const DERIVED_SLOPE: f32 = 0.3;

/// The files of one material: PNG, JPEG or TIFF images that tile, each of any size up to 16,384 a side.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct MaterialFiles {
    /// The colour, in sRGB.
    pub albedo: PathBuf,
    /// Normals in tangent space. By default they follow the height.
    pub normal: Option<PathBuf>,
    /// Whether the normals' green points down, as in DirectX, and not up, as in OpenGL. By default the file's name
    /// tells: DirectX if it has a word such as `dx`, `NormalDX` or `DirectX`.
    pub directx: Option<bool>,
    /// The roughness map: grey, or the green of a packed image. By default 0.85.
    pub roughness: Option<PathBuf>,
    /// The height map: grey, in any range. By default, brighter parts of the albedo are higher.
    pub height: Option<PathBuf>,
    /// The occlusion map: grey, or the red of a packed image. By default hollows of the height are darker.
    pub occlusion: Option<PathBuf>,
}

impl MaterialFiles {
    /// A material with only an albedo image.
    pub fn new(albedo: impl Into<PathBuf>) -> Self {
        Self { albedo: albedo.into(), ..Self::default() }
    }
}

/// The images of one material, resampled to 1,024 a side. Clones share them.
#[derive(Clone)]
pub struct MaterialImages {
    pub(crate) maps: Arc<Maps>,
}

impl fmt::Debug for MaterialImages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MaterialImages").finish_non_exhaustive()
    }
}

impl MaterialImages {
    /// Reads the files.
    pub fn open(files: &MaterialFiles) -> Result<Self> {
        let albedo = albedo(&DecodedImage::open(&files.albedo).in_file(&files.albedo)?);
        let normals = files.normal.as_deref().map(|path| normals(path, files.directx)).transpose()?;
        let channel = |path: &Option<PathBuf>, channel: usize| {
            let read = |path| Ok::<_, Error>(read_tile(path)?.iter().map(|texel| texel[channel]).collect());
            path.as_deref().map(read).transpose()
        };
        let (roughness, occlusion) = (channel(&files.roughness, 1)?, channel(&files.occlusion, 0)?);
        Ok(Self::new(&albedo, normals, channel(&files.height, 0)?, roughness, occlusion))
    }

    /// Makes a material from an albedo alone: sRGB pixels, row by row. Their alpha is not used.
    pub fn from_pixels(size: [u32; 2], albedo_pixels: &[[u8; 4]]) -> Result<Self> {
        Ok(Self::new(&albedo(&DecodedImage::from_pixels(size, albedo_pixels)?), None, None, None, None))
    }

    fn new(
        albedo: &[Vec3],
        normals: Option<Vec<Vec2>>,
        height: Option<Vec<f32>>,
        roughness: Option<Vec<f32>>,
        occlusion: Option<Vec<f32>>,
    ) -> Self {
        let brightness = || albedo.iter().map(|color| color.dot(vec3(0.2126, 0.7152, 0.0722)).sqrt()).collect();
        let height = height.unwrap_or_else(|| blurred(brightness(), 2));
        let (normals, ranks) = (normals.unwrap_or_else(|| normals_of(&blurred(height.clone(), 1))), ranks(&height));
        let occlusion = occlusion.unwrap_or_else(|| {
            let around = blurred(ranks.clone(), 12);
            around.iter().zip(&ranks).map(|(around, here)| 1.0 - 0.6 * (around - here).max(0.0)).collect()
        });
        let color = |at: usize| albedo[at].map(f32::sqrt).extend(ranks[at]).to_array().map(byte);
        let relief = |at: usize| {
            let normal = normals[at] * 0.5 + 0.5;
            [normal.x, normal.y, roughness.as_ref().map_or(DEFAULT_ROUGHNESS, |it| it[at]), occlusion[at]].map(byte)
        };
        let texels = 0..SIDE * SIDE;
        Self {
            maps: Arc::new(Maps { color: texels.clone().map(color).collect(), relief: texels.map(relief).collect() }),
        }
    }
}

/// Resamples an image to a tile. An oblong image is repeated along its short side, so that it is not stretched to a
/// square.
fn tile(picture: &DecodedImage, convert: impl Fn(Vec4) -> Vec4 + Sync) -> Vec<Vec4> {
    let size = picture.size().as_dvec2();
    let resampler =
        Resampler::new(picture.size(), TILE, [DVec2::ZERO, (size.max_element() / size).round()], Edge::Wrap);
    let source_row = |y| picture.row(y).into_iter().map(&convert).collect();
    (0..SIDE).into_par_iter().flat_map_iter(|y| resampler.row(y, source_row)).collect()
}

fn read_tile(path: &Path) -> Result<Vec<Vec4>> {
    Ok(tile(&DecodedImage::open(path).in_file(path)?, |pixel| pixel))
}

fn albedo(picture: &DecodedImage) -> Vec<Vec3> {
    tile(picture, |pixel| picture.tones.linear(pixel).extend(1.0)).into_iter().map(Vec4::truncate).collect()
}

fn is_named_directx(path: &Path) -> bool {
    let name = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_directx = |word: &str| word.contains("directx") || ["dx", "normaldx", "nordx", "nrmdx"].contains(&word);
    name.split(|letter: char| !letter.is_ascii_alphabetic()).any(is_directx)
}

fn normals(path: &Path, directx: Option<bool>) -> Result<Vec<Vec2>> {
    let texels = read_tile(path)?;
    // A surface that tiles is level on average. Blue is the normal's height, unless only two channels were kept.
    let mean = texels.iter().map(|texel| texel.as_dvec4()).sum::<glam::DVec4>() / texels.len() as f64;
    if (mean.xy() - 0.5).abs().max_element() > 0.15 || (0.02..0.65).contains(&mean.z) {
        return Err(Error::file(path, "it is not a normal map, which is mostly pale blue; a bump map is a `height`"));
    }
    let down = if directx.unwrap_or_else(|| is_named_directx(path)) { 1.0 } else { -1.0 };
    Ok(texels.iter().map(|texel| ((texel.xy() * 2.0 - 1.0) * vec2(1.0, down)).clamp_length_max(1.0)).collect())
}

/// Derives normals from heights. The unit of a height image is unknown, so its slopes are scaled to those of ordinary
/// rough ground.
fn normals_of(height: &[f32]) -> Vec<Vec2> {
    let at = |x: usize, y: usize| height[y % SIDE * SIDE + x % SIDE];
    let fall = |x, y| vec2(at(x + SIDE - 1, y) - at(x + 1, y), at(x, y + SIDE - 1) - at(x, y + 1));
    let falls: Vec<_> = (0..SIDE * SIDE).map(|index| fall(index % SIDE, index / SIDE)).collect();
    let mean_square = falls.iter().map(|fall| f64::from(fall.length_squared())).sum::<f64>() / falls.len() as f64;
    // The floor keeps the rounding of a flat image from becoming relief.
    let scale = DERIVED_SLOPE / (mean_square.sqrt() as f32).max(1e-3);
    falls.iter().map(|fall| (fall * scale).extend(1.0).normalize().truncate()).collect()
}

/// The share of the texels that lie lower than each, so that all materials meet on equal terms when they blend.
fn ranks(height: &[f32]) -> Vec<f32> {
    let level = |height: &f32| usize::from((height * 65_535.0 + 0.5) as u16);
    let mut below = vec![0_u32; (1 << 16) + 1];
    height.iter().for_each(|height| below[level(height) + 1] += 1);
    (1..below.len()).for_each(|level| below[level] += below[level - 1]);
    height.iter().map(level).map(|level| (below[level] + below[level + 1]) as f32 / (2 * height.len()) as f32).collect()
}

/// A box filter that wraps. Each of its two passes blurs the rows and turns them into columns.
fn blurred(values: Vec<f32>, radius: usize) -> Vec<f32> {
    let pass = |values: Vec<f32>| -> Vec<f32> {
        let mean = |index: usize| {
            let (row, first) = (&values[index % SIDE * SIDE..], index / SIDE + SIDE - radius);
            (first..=first + 2 * radius).map(|x| row[x % SIDE]).sum::<f32>() / (2 * radius + 1) as f32
        };
        (0..SIDE * SIDE).into_par_iter().map(mean).collect()
    };
    pass(pass(values))
}
