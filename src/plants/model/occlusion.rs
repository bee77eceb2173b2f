//! Ambient occlusion for vertices, by marching rays through a grid of how much surface each cell holds.
//!
//! The direction from which most light arrives bends the normals of foliage, so each clump of a crown gets a lit side
//! and a dark one. All levels of detail are shaded from one grid, which keeps them alike.

use glam::{IVec3, Vec3};

use super::mesh_builder::MeshBuilder;
use super::random::spiral;

/// Cells along the side of a cube as large as the model's box.
const CELLS: f32 = 28.0;
const RAYS: usize = 32;
/// The share of a card of foliage that is leaf.
const LEAF_COVERAGE: f32 = 0.6;

pub(super) struct AmbientOcclusion {
    min: Vec3,
    cell_m: f32,
    size: IVec3,
    /// The optical depth across each cell.
    depths: Vec<f32>,
}

impl AmbientOcclusion {
    pub fn new(shape: &MeshBuilder) -> Self {
        let (min, max) = shape.bounds();
        let extent = (max - min).max(Vec3::splat((max - min).max_element() / 8.0));
        let cell_m = extent.element_product().cbrt() / CELLS;
        let size = (extent / cell_m).as_ivec3() + 1;
        let mut grid = Self { min, cell_m, size, depths: vec![0.0; size.element_product() as usize] };
        for corners in shape.corners() {
            let [a, b, c] = corners.map(|corner| (corner.position - min) / cell_m);
            let area = (b - a).cross(c - a).length() / 2.0;
            let samples = ((area * 4.0) as usize).clamp(1, 1024);
            // A surface that faces any way shows half its area on average.
            let depth = 0.5 * area / samples as f32 * if corners[0].leafy { LEAF_COVERAGE } else { 1.0 };
            for sample in 0..samples {
                let (out, across) =
                    (((sample as f32 + 0.5) / samples as f32).sqrt(), (0.5 + sample as f32 * 0.618).fract());
                if let Some(cell) = grid.index(a.lerp(b.lerp(c, across), out)) {
                    grid.depths[cell] += depth;
                }
            }
        }
        grid
    }

    fn index(&self, at: Vec3) -> Option<usize> {
        let cell = at.as_ivec3();
        (at.min_element() >= 0.0 && cell.cmplt(self.size).all())
            .then(|| ((cell.y * self.size.z + cell.z) * self.size.x + cell.x) as usize)
    }

    /// The share of light that gets to a point from one direction.
    fn clear(&self, position: Vec3, direction: Vec3) -> f32 {
        // The first cell holds the surface itself.
        let (mut at, mut depth) = ((position - self.min) / self.cell_m + direction * 1.2, 0.0);
        while let Some(cell) = self.index(at).filter(|_| depth < 4.0) {
            depth += self.depths[cell] * 1.5;
            at += direction * 1.5;
        }
        (-depth).exp()
    }

    /// Sets every point's occlusion, and bends the normals of foliage towards the open sky.
    pub fn shade(&self, shape: &mut MeshBuilder) {
        let rays: [Vec3; RAYS] = std::array::from_fn(|ray| spiral(ray, RAYS));
        for point in &mut shape.points {
            let (mut light, mut most, mut bent) = (0.0, 1e-6, Vec3::ZERO);
            for ray in rays {
                let facing = if point.leafy { 1.0 } else { ray.dot(point.normal) };
                if facing > 0.0 {
                    // The ground gives less light than the sky.
                    let (clear, weight) = (self.clear(point.position, ray), facing * (0.5 + ray.y).clamp(0.15, 1.0));
                    (light, most, bent) = (light + clear * weight, most + weight, bent + ray * clear);
                }
            }
            // Leaves pass light on, so the outside of a crown counts as open and the inside is never black.
            let share = light / most;
            point.open = (0.1 + share * if point.leafy { 0.95 + 0.6 * share } else { 0.3 + 0.6 * share }).min(1.0);
            if point.leafy {
                let outwards = (bent / RAYS as f32 * 8.0).clamp_length_max(1.0);
                let face = point.normal * point.normal.dot(outwards + Vec3::Y * 0.5).signum();
                point.normal = outwards + face * 0.4 + Vec3::Y * 0.12;
            }
        }
    }
}
