//! A bounding volume hierarchy over a mesh's triangles, for rays. Each node splits its triangles at their median.

use glam::{DVec3, Vec2, Vec3};

use super::mesh::{Mesh, MeshSet};
use crate::geometry::slab::clip_to_box;

/// A leaf has at most so many triangles.
const LEAF_TRIANGLES: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Bvh {
    /// Each node's box. The children of node `n` are `2n` and `2n + 1`, and the root is 1.
    boxes: Vec<[Vec3; 2]>,
    /// Each triangle's vertex indices. A node's first child has the first half of its triangles.
    triangles: Vec<[u32; 3]>,
}

impl Bvh {
    fn new(mesh: &Mesh) -> Self {
        let (mut boxes, mut triangles) = (Vec::new(), mesh.indices.as_chunks().0.to_vec());
        let mut nodes = vec![(1, &mut triangles[..])];
        let position = |index: &u32| Vec3::from(mesh.vertices[*index as usize].position);
        while let Some((node, own)) = nodes.pop() {
            let corners = own.as_flattened().iter().map(position);
            let [min, max] = corners.fold([Vec3::MAX, Vec3::MIN], |[min, max], at| [min.min(at), max.max(at)]);
            boxes.resize(boxes.len().max(node + 1), [Vec3::ZERO; 2]);
            boxes[node] = [min, max];
            if own.len() > LEAF_TRIANGLES {
                let (axis, half) = ((max - min).max_position(), own.len() / 2);
                let middle = |triangle: &[u32; 3]| triangle.iter().map(|index| position(index)[axis]).sum::<f32>();
                own.select_nth_unstable_by(half, |a, b| middle(a).total_cmp(&middle(b)));
                let (first, second) = own.split_at_mut(half);
                nodes.extend([(2 * node, first), (2 * node + 1, second)]);
            }
        }
        Self { boxes, triangles }
    }
}

impl MeshSet {
    /// The first point at which a ray meets the finest mesh, within `most` times `along`: that factor, and a normal of
    /// any length that faces the ray. It passes through what the alpha test cuts out. The first call builds the tree.
    pub fn cast(&self, from: DVec3, along: DVec3, mut most: f64) -> Option<(f64, DVec3)> {
        let bvh = self.bvh.get_or_init(|| Bvh::new(&self.meshes[0]));
        let (mut nodes, mut nearest) = (arrayvec::ArrayVec::<_, 64>::new(), None);
        nodes.push((1, &bvh.triangles[..]));
        while let Some((node, own)) = nodes.pop() {
            let [min, max] = bvh.boxes[node].map(DVec3::from);
            if clip_to_box(from, along, [min - 1e-6, max + 1e-6], [0.0, most]).is_none() {
                continue;
            }
            if own.len() > LEAF_TRIANGLES {
                let (first, second) = own.split_at(own.len() / 2);
                nodes.extend([(2 * node, first), (2 * node + 1, second)]);
                continue;
            }
            for &triangle in own {
                if let Some(hit) = self.meet(triangle, from, along).filter(|hit| hit.0 <= most) {
                    (most, nearest) = (hit.0, Some(hit));
                }
            }
        }
        nearest
    }

    /// Möller and Trumbore's test, and then the alpha test.
    fn meet(&self, triangle: [u32; 3], from: DVec3, along: DVec3) -> Option<(f64, DVec3)> {
        let vertices = triangle.map(|index| self.meshes[0].vertices[index as usize]);
        let [a, b, c] = vertices.map(|vertex| Vec3::from(vertex.position).as_dvec3());
        let (normal, swept) = ((b - a).cross(c - a), (from - a).cross(along));
        let [factor, u, v] =
            [(a - from).dot(normal), (a - c).dot(swept), (b - a).dot(swept)].map(|it| it / normal.dot(along));
        // The margin keeps a ray from slipping between two triangles. A parallel ray has no finite factor.
        if !((0.0..f64::INFINITY).contains(&factor) && u.min(v).min(1.0 - u - v) >= -1e-9) {
            return None;
        }
        let [first, second, third] = vertices.map(|vertex| Vec2::from(vertex.uv));
        let uv = first + (second - first) * u as f32 + (third - first) * v as f32;
        let (side, texels) = (self.picture.side, &self.picture.levels[0]);
        let texel = (uv.fract_gl() * side as f32).as_uvec2() % side;
        (texels[(texel.y * side + texel.x) as usize][3] >= 128).then(|| (factor, normal * -normal.dot(along).signum()))
    }
}
