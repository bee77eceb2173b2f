//! Users' own models, from glTF.
//!
//! The default scene is flattened into one mesh, or into two if its nodes are named `…LOD0`, `…LOD1`. Skins and morph
//! targets stand in the pose of the file's nodes, and animations are ignored.
//!
//! A plant's origin is the file's, unless that lies off the model: then the middle of the model's foot is used. Its
//! textured triangles with an alpha mode of MASK or BLEND count as foliage: they sway, let light through, and get
//! normals that point out of the crown.

mod accessor;
mod atlas;
mod clip;
mod file;
mod limits;
mod material;
mod nodes;
mod primitive;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use glam::{Mat4, Vec3};

use self::atlas::TextureAtlas;
use self::file::GltfFile;
use self::limits::within_limit;
use self::nodes::{GltfPrimitive, GltfScene};
use super::mesh::MeshSet;
use super::mesh_builder::MeshBuilder;
use super::occlusion::AmbientOcclusion;
use super::texture::ModelTexture;
use crate::error::{Error, Result, require};

/// No vertex of a host's model is farther from its origin along an axis.
const MAX_REACH: f32 = 1e6;
/// A plant's longest side must lie between these, in metres.
const SIZES_M: [f32; 2] = [0.001, 10_000.0];

impl MeshSet {
    /// Reads a `.gltf` or `.glb` file of up to 500,000 triangles and 64 textures of up to 8,192 texels a side.
    pub fn open(path: &Path, metres_per_unit: f32) -> Result<Self> {
        GltfFile::open(path).and_then(|file| plant(&file, metres_per_unit)).map_err(|error| in_file(path, &error))
    }

    /// Reads a host's model, which stays as the file has it.
    pub fn open_rigid(path: &Path) -> Result<Self> {
        GltfFile::open(path).and_then(|file| rigid(&file)).map_err(|error| in_file(path, &error))
    }

    /// The same, from the bytes of a file that names no other.
    pub fn parse_rigid(bytes: &[u8]) -> Result<Self> {
        rigid(&GltfFile::new(bytes, None)?)
    }

    /// The buffers and images that a model's file names. The list is empty if the file cannot be read.
    pub fn linked_files(path: &Path) -> Vec<PathBuf> {
        file::linked_files(path).unwrap_or_default()
    }
}

fn in_file(path: &Path, error: &Error) -> Error {
    Error::file(path, error.to_string().replace(['\n', '\r'], " "))
}

/// A mesh for each level of detail, and their texture.
fn shapes(file: &GltfFile, metres_per_unit: f32) -> Result<(Vec<MeshBuilder>, ModelTexture)> {
    let scene = GltfScene::new(file, Mat4::from_scale(Vec3::splat(metres_per_unit)))?;
    let named: BTreeSet<_> = scene.parts.iter().filter_map(|part| part.level).collect();
    let levels: Vec<_> = if named.is_empty() { vec![None] } else { named.into_iter().take(2).map(Some).collect() };
    let mut meshes = Vec::new();
    for level in levels {
        let parts = || scene.parts.iter().filter(|part| part.level.is_none() || part.level == level);
        let add = |sum: usize, part: &GltfPrimitive| part.triangle_count(file).map(|count| sum.saturating_add(count));
        within_limit(parts().try_fold(0, add)?)?;
        let mut pieces = parts().map(|part| part.read(file, &scene)).collect::<Result<Vec<_>>>()?;
        pieces.retain(|(_, piece)| !piece.triangles.is_empty());
        meshes.push(pieces);
    }
    let atlas = TextureAtlas::new(file, meshes.iter().flatten().map(|(material, _)| material))?;
    let mut shapes = Vec::new();
    for pieces in meshes {
        let mut shape = MeshBuilder::default();
        pieces.into_iter().try_for_each(|(material, piece)| atlas.add(&mut shape, &piece, &material))?;
        require!(!shape.triangles.is_empty(), "its scene holds no visible triangles");
        shape.weld();
        shapes.push(shape);
    }
    Ok((shapes, atlas.picture))
}

fn rigid(file: &GltfFile) -> Result<MeshSet> {
    let (shapes, picture) = shapes(file, 1.0)?;
    let (min, max) = shapes[0].bounds();
    let reach = max.max(-min).max_element();
    require!(reach <= MAX_REACH, "it reaches {reach} units from its origin, past the limit of {MAX_REACH}");
    Ok(MeshSet::new(&shapes, picture, 0.0, 0.0))
}

fn plant(file: &GltfFile, metres_per_unit: f32) -> Result<MeshSet> {
    let (mut shapes, picture) = shapes(file, metres_per_unit)?;
    let height = settle(&mut shapes)?;
    let occlusion = AmbientOcclusion::new(&shapes[0]);
    for shape in &mut shapes {
        occlusion.shade(shape);
        shape.points.iter_mut().for_each(|point| point.sway = (point.position.y.max(0.0) / height).powi(2));
    }
    let leafy = shapes[0].points.iter().any(|point| point.leafy);
    let (sway, translucency) = if leafy { (0.04 + 0.012 * height, 0.35) } else { (0.0, 0.0) };
    Ok(MeshSet::new(&shapes, picture, sway.min(0.2 * height), translucency))
}

/// Moves a model that was exported off-centre to the origin, and returns its height above the ground.
fn settle(shapes: &mut [MeshBuilder]) -> Result<f32> {
    let (min, max) = shapes[0].bounds();
    let (size, [least, most]) = ((max - min).max_element(), SIZES_M);
    let is_in_range = (least..=most).contains(&size);
    require!(is_in_range, "it is {size} m across, outside the limits of {least} and {most} m; give it a scale");
    let astray = Vec3::ZERO.clamp(min, max).length() > 0.1 * size;
    let foot = if astray { min.midpoint(max).with_y(min.y) } else { Vec3::ZERO };
    shapes.iter_mut().flat_map(|shape| &mut shape.points).for_each(|point| point.position -= foot);
    Ok((max.y - foot.y).max(least))
}
