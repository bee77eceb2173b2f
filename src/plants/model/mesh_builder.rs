//! A mesh while it is being built, in floating point.

use std::collections::HashMap;

use glam::{Vec2, Vec3};

use super::mesh::{Mesh, Vertex};
use super::texture::encode;

/// A [`Vertex`] before it is packed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Point {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
    /// A linear factor on the texture, at most 1.
    pub tint: Vec3,
    /// Ambient occlusion, with 1 for open. A host's model has its roughness here.
    pub open: f32,
    pub sway: f32,
    /// Whether the vertex is foliage, which has no inside and is lit from all directions.
    pub leafy: bool,
}

impl Point {
    pub fn new(position: Vec3, normal: Vec3, uv: Vec2) -> Self {
        Self { position, normal, uv, tint: Vec3::ONE, open: 1.0, sway: 0.0, leafy: false }
    }
}

#[derive(Default)]
pub(super) struct MeshBuilder {
    pub points: Vec<Point>,
    pub triangles: Vec<[u32; 3]>,
}

impl MeshBuilder {
    /// Adds a polygon as a fan from its first corner.
    pub fn fan(&mut self, corners: &[Point]) {
        let first = self.points.len() as u32;
        self.points.extend(corners);
        self.triangles.extend((2..corners.len() as u32).map(|i| [first, first + i - 1, first + i]));
    }

    pub fn corners(&self) -> impl Iterator<Item = [&Point; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|i| &self.points[i as usize]))
    }

    /// The least and the greatest coordinates.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        self.points.iter().fold((Vec3::MAX, Vec3::MIN), |(min, max), p| (min.min(p.position), max.max(p.position)))
    }

    /// Merges identical vertices, which a file's triangles repeat.
    pub fn weld(&mut self) {
        let (mut known, points) = (HashMap::new(), std::mem::take(&mut self.points));
        for index in self.triangles.as_flattened_mut() {
            let point = points[*index as usize];
            let key = [point.position, point.normal, point.uv.extend(point.open), point.tint]
                .map(|v| v.to_array().map(f32::to_bits));
            *index = *known.entry(key).or_insert_with(|| {
                self.points.push(point);
                self.points.len() as u32 - 1
            });
        }
    }

    pub fn pack(&self) -> Mesh {
        let pack = |point: &Point| Vertex {
            position: point.position.into(),
            normal: (point.normal.normalize_or(Vec3::Y).extend(point.sway.clamp(0.0, 1.0)) * 127.0)
                .to_array()
                .map(|value| value.round() as i8),
            uv: point.uv.into(),
            color: encode(point.tint, point.open),
        };
        Mesh { vertices: self.points.iter().map(pack).collect(), indices: self.triangles.concat() }
    }
}
