//! Users' own models, from glTF.
//!
//! The default scene is flattened into one mesh, or into two if its nodes are named `…LOD0`, `…LOD1`. Sizes are the
//! file's, in metres. So is the origin, unless it lies off the model: then the middle of the model's foot is used.
//! Skins, morph targets and animations are ignored. Triangles with an alpha mode of MASK or BLEND count as foliage:
//! they sway, let light through, and get normals that point out of the crown.

mod accessor;
mod atlas;
mod file;
mod material;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::Path;

use glam::{Mat3, Mat4, Vec3, Vec4Swizzles};
use gltf::mesh::Mode;
use gltf::{Primitive, Semantic};

use self::atlas::Atlas;
use self::file::File;
use self::material::Material;
use super::Model;
use super::occlusion::Occlusion;
use super::shape::{Point, Shape};
use crate::error::{Error, Result, require};

/// The most triangles in a level of detail, counted after they are cut where their texture repeats.
const MAX_TRIANGLES: usize = 500_000;
/// A model's longest side must lie between these, in metres.
const SIZES_M: [f32; 2] = [0.001, 10_000.0];

impl Model {
    /// Reads a `.gltf` or `.glb` file of up to 500,000 triangles and 64 textures of up to 8,192 texels a side.
    pub fn open(path: &Path) -> Result<Self> {
        read(path).map_err(|error| Error::file(path, error.to_string().replace(['\n', '\r'], " ")))
    }
}

/// A primitive where a node puts it.
struct Part<'a> {
    primitive: Primitive<'a>,
    model_from_part: Mat4,
    /// The level of detail that its node, or one above, is named for.
    level: Option<u32>,
}

fn read(path: &Path) -> Result<Model> {
    let file = File::open(path)?;
    let mut parts = parts(&file)?;
    let named: BTreeSet<_> = parts.iter().filter_map(|part| part.level).collect();
    let levels: Vec<_> = if named.is_empty() { vec![None] } else { named.into_iter().take(2).map(Some).collect() };
    parts.retain(|part| part.level.is_none() || levels.contains(&part.level));
    let materials: Vec<_> = parts.iter().map(|part| Material::new(&file, &part.primitive.material())).collect();
    let atlas = Atlas::new(&file, &materials)?;
    let mut shapes = Vec::new();
    for level in levels {
        let mut shape = Shape::default();
        for (part, material) in parts.iter().zip(&materials) {
            if part.level.is_none_or(|_| part.level == level) && !material.is_invisible() {
                atlas.add(&mut shape, &part.shape(&file, material)?, material)?;
            }
        }
        require!(!shape.triangles.is_empty(), "its scene holds no visible triangles");
        shape.weld();
        shapes.push(shape);
    }
    let height = settle(&mut shapes)?;
    let occlusion = Occlusion::new(&shapes[0]);
    for shape in &mut shapes {
        occlusion.shade(shape);
        shape.points.iter_mut().for_each(|point| point.sway = (point.position.y.max(0.0) / height).powi(2));
    }
    let leafy = shapes[0].points.iter().any(|point| point.leafy);
    let (sway, translucency) = if leafy { (0.04 + 0.012 * height, 0.35) } else { (0.0, 0.0) };
    Ok(Model::new(&shapes, atlas.picture, sway.min(0.2 * height), translucency))
}

/// Brings a model that was exported from elsewhere in its scene to the origin. Gives its height above the ground.
fn settle(shapes: &mut [Shape]) -> Result<f32> {
    let (min, max) = shapes[0].bounds();
    let (size, [least, most]) = ((max - min).max_element(), SIZES_M);
    require!((least..=most).contains(&size), "it is {size} m across, outside the limits of {least} and {most} m");
    let astray = Vec3::ZERO.clamp(min, max).length() > 0.1 * size;
    let foot = if astray { min.midpoint(max).with_y(min.y) } else { Vec3::ZERO };
    shapes.iter_mut().flat_map(|shape| &mut shape.points).for_each(|point| point.position -= foot);
    Ok((max.y - foot.y).max(least))
}

fn parts(file: &File) -> Result<Vec<Part<'_>>> {
    let document = &file.document;
    let roots: Vec<_> = match document.default_scene().or_else(|| document.scenes().next()) {
        Some(scene) => scene.nodes().collect(),
        None => {
            let children: BTreeSet<_> = document.nodes().flat_map(|node| node.children()).map(|n| n.index()).collect();
            document.nodes().filter(|node| !children.contains(&node.index())).collect()
        }
    };
    let mut stack: Vec<_> = roots.into_iter().map(|node| (node, Mat4::IDENTITY, None)).collect();
    let (mut parts, mut seen) = (Vec::new(), BTreeSet::new());
    while let Some((node, model_from_parent, level)) = stack.pop() {
        require!(seen.insert(node.index()), "node {} is in a cycle or has two parents", node.index());
        let model_from_part = model_from_parent * Mat4::from_cols_array_2d(&node.transform().matrix());
        let level = node.name().and_then(level_in_name).or(level);
        let primitives = node.mesh().into_iter().flat_map(|mesh| mesh.primitives());
        let surfaces =
            primitives.filter(|p| matches!(p.mode(), Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan));
        parts.extend(surfaces.map(|primitive| Part { primitive, model_from_part, level }));
        within_limit(parts.len())?;
        stack.extend(node.children().map(|child| (child, model_from_part, level)));
    }
    Ok(parts)
}

fn level_in_name(name: &str) -> Option<u32> {
    name.to_ascii_lowercase().rsplit_once("lod")?.1.trim_start_matches('_').parse().ok()
}

fn within_limit(triangles: usize) -> Result<()> {
    require!(triangles <= MAX_TRIANGLES, "it is past the limit of {MAX_TRIANGLES} triangles; decimate it");
    Ok(())
}

impl Part<'_> {
    /// Its triangles in model space, with the UVs of its own texture.
    fn shape(&self, file: &File, material: &Material) -> Result<Shape> {
        let Some(positions) = self.primitive.get(&Semantic::Positions) else { return Ok(Shape::default()) };
        let count = positions.count();
        let triangles = self.triangles(file, count)?;
        let attribute = |semantic: Semantic| -> Result<_> {
            let Some(source) = self.primitive.get(&semantic) else { return Ok(None) };
            require!(source.count() == count, "accessor {} is not as long as its mesh's positions", source.index());
            accessor::vectors(file, &source).map(Some)
        };
        let positions = accessor::vectors(file, &positions)?;
        let (normals, colors) = (attribute(Semantic::Normals)?, attribute(Semantic::Colors(0))?);
        let uvs = if material.texture.is_some() { attribute(Semantic::TexCoords(material.uv_set))? } else { None };
        require!(material.texture.is_none() || uvs.is_some(), "a textured mesh has no TEXCOORD_{}", material.uv_set);

        // The cofactors turn normals as the inverse transpose does, and exist for a flattened node too.
        let [x, y, z] = Mat3::from_mat4(self.model_from_part).to_cols_array_2d().map(Vec3::from);
        let handedness = x.dot(y.cross(z)).signum();
        let turn = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * handedness;
        let point = |i: usize| Point {
            tint: material.factor.xyz() * colors.as_ref().map_or(Vec3::ONE, |colors| colors[i].xyz()),
            leafy: material.cutoff.is_some() && material.texture.is_some(),
            ..Point::new(
                self.model_from_part.transform_point3(positions[i].xyz()),
                normals.as_ref().map_or(Vec3::ZERO, |normals| (turn * normals[i].xyz()).normalize_or_zero()),
                material.uv_transform.transform_point2(uvs.as_ref().map_or_else(Default::default, |uvs| uvs[i].xy())),
            )
        };
        let mut shape = Shape::default();
        for triangle in triangles {
            let corners = triangle.map(point);
            let [a, b, c] = corners.map(|corner| corner.position);
            let area = (b - a).cross(c - a) * handedness;
            require!(area.is_finite(), "a mesh has positions that are not finite");
            require!(corners.iter().all(|corner| corner.uv.is_finite()), "a mesh has UVs that are not finite");
            if let Some(flat) = area.try_normalize() {
                shape.fan(&corners.map(|corner| Point { normal: corner.normal.normalize_or(flat), ..corner }));
            }
        }
        Ok(shape)
    }

    fn triangles(&self, file: &File, vertices: usize) -> Result<Vec<[usize; 3]>> {
        let (mode, source) = (self.primitive.mode(), self.primitive.indices());
        let corners = source.as_ref().map_or(vertices, |source| source.count());
        let count = if mode == Mode::Triangles { corners / 3 } else { corners.saturating_sub(2) };
        within_limit(count)?;
        let indices = source.map_or_else(|| Ok((0..vertices).collect()), |source| accessor::indices(file, &source))?;
        require!(indices.iter().all(|&i| i < vertices), "a mesh has an index past its {vertices} vertices");
        let corners = |i: usize| match mode {
            Mode::TriangleStrip => [i, i + 1 + i % 2, i + 2 - i % 2],
            Mode::TriangleFan => [0, i + 1, i + 2],
            _ => [3 * i, 3 * i + 1, 3 * i + 2],
        };
        Ok((0..count).map(|i| corners(i).map(|corner| indices[corner])).collect())
    }
}
