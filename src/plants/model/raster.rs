//! A small orthographic rasteriser with an alpha test.
//!
//! It first finds the nearest triangle and its texel at each sample, and shades only what is left.

use std::hint::select_unpredictable;

use glam::{Affine3A, Vec2, Vec3, Vec4};

use super::ModelTexture;
use super::mesh::Mesh;
use super::texture::floats;

/// What a sample sees.
pub(super) struct Fragment {
    /// Linear albedo, then ambient occlusion.
    pub color: Vec4,
    /// The unit normal.
    pub normal: Vec3,
}

/// A packed sample. From the top bit: 20 bits of reversed depth, 20 of the triangle's number and 24 of its texel. The
/// depth test is then one comparison, with no branch to mispredict in foliage. An empty sample is 0.
type Sample = u64;
const FIELD: u64 = (1 << 20) - 1;

/// A value that varies linearly over the image.
#[derive(Clone, Copy, Default)]
struct Slope {
    origin: Vec4,
    per_x: Vec4,
    per_y: Vec4,
}

impl Slope {
    fn new([a, b, c]: [Vec2; 3], values: [Vec4; 3]) -> Self {
        let (ab, ac) = (b - a, c - a);
        let [to_b, to_c] = [1, 2].map(|corner| (values[corner] - values[0]) / ab.perp_dot(ac));
        let (per_x, per_y) = (to_b * ac.y - to_c * ab.y, to_c * ab.x - to_b * ac.x);
        Self { origin: values[0] + per_x * (0.5 - a.x) + per_y * (0.5 - a.y), per_x, per_y }
    }

    fn at(&self, x: usize, y: usize) -> Vec4 {
        self.origin + self.per_x * x as i32 as f32 + self.per_y * y as i32 as f32
    }
}

pub(super) struct Rasteriser {
    size: [usize; 2],
    samples: Vec<Sample>,
    /// The colour and the normal of each triangle that covers a sample.
    shading: Vec<[Slope; 2]>,
}

impl Rasteriser {
    /// Draws a mesh. Image space is in samples from the top left, and a greater Z is nearer.
    pub fn new(mesh: &Mesh, picture: &ModelTexture, image_from_model: Affine3A, size: [usize; 2]) -> Self {
        let mut raster = Self { size, samples: vec![0; size[0] * size[1]], shading: Vec::new() };
        let placed: Vec<_> =
            mesh.vertices.iter().map(|v| image_from_model.transform_point3(v.position.into())).collect();
        let (far, near) = placed.iter().fold((f32::MAX, f32::MIN), |(far, near), at| (far.min(at.z), near.max(at.z)));
        let nearness = |i: u32| FIELD as f32 * (0.25 + 0.5 * (placed[i as usize].z - far) / (near - far).max(1e-6));
        for triangle in mesh.indices.as_chunks::<3>().0 {
            let corners = triangle.map(|i| placed[i as usize].truncate());
            let vertices = triangle.map(|i| &mesh.vertices[i as usize]);
            let uv_and_depth = [0, 1, 2].map(|i| Vec2::from(vertices[i].uv).extend(nearness(triangle[i])).extend(0.0));
            if raster.fill(corners, Slope::new(corners, uv_and_depth), picture) {
                let colors = vertices.map(|vertex| floats(vertex.color) / 255.0);
                let normals = vertices.map(|vertex| Vec4::from(vertex.normal.map(f32::from)));
                raster.shading.push([Slope::new(corners, colors), Slope::new(corners, normals)]);
            }
        }
        raster
    }

    /// Rasterises a triangle, and returns whether it covers any sample.
    fn fill(&mut self, mut corners: [Vec2; 3], uv_and_depth: Slope, picture: &ModelTexture) -> bool {
        if !uv_and_depth.origin.is_finite() {
            return false;
        }
        let [along_x, along_y] =
            [uv_and_depth.per_x, uv_and_depth.per_y].map(|step| Vec2::new(step.x, step.y).length());
        let level = (((along_x * along_y).sqrt() * picture.side as f32).log2() as usize).min(picture.levels.len() - 1);
        let (texels, side) = (&picture.levels[level], picture.side as usize >> level);
        corners.sort_by(|a, b| a.y.total_cmp(&b.y));
        let [top, middle, bottom] = corners;
        let (triangle, mut covers) = ((self.shading.len() as u64) << 24, false);
        // U and V in texels and the nearness, with 16 bits after the point.
        let fixed = |at: Vec4| [at.x * side as f32, at.y * side as f32, at.z].map(|value| (value * 65536.0) as i64);
        let step = fixed(uv_and_depth.per_x);
        for y in (top.y + 0.5) as usize..((bottom.y + 0.5) as usize).min(self.size[1]) {
            let centre = y as f32 + 0.5;
            let cross = |from: Vec2, to: Vec2| from.x + (to.x - from.x) * (centre - from.y) / (to.y - from.y);
            let (a, b) =
                (cross(top, bottom), if centre <= middle.y { cross(top, middle) } else { cross(middle, bottom) });
            let [left, right] = [a.min(b), a.max(b)].map(|x| ((x + 0.5) as usize).min(self.size[0]));
            let mut at = fixed(uv_and_depth.at(left, y));
            for sample in &mut self.samples[y * self.size[0]..][left..right] {
                let [u, v, nearness] = at.map(|value| (value >> 16) as u64);
                let texel =
                    u64::from(u32::from_le_bytes(texels[(v as usize & (side - 1)) * side + (u as usize & (side - 1))]));
                // The top bit of alpha is the alpha test.
                let new = (nearness << 44 | triangle | texel & 0xff_ffff) * (texel >> 31);
                *sample = select_unpredictable(new > *sample, new, *sample);
                at = [0, 1, 2].map(|i| at[i].wrapping_add(step[i]));
            }
            covers |= left < right;
        }
        covers
    }

    #[inline]
    pub fn surface(&self, x: usize, y: usize) -> Option<Fragment> {
        let sample = Some(self.samples[y * self.size[0] + x]).filter(|&sample| sample != 0)?;
        let [color, normal] = &self.shading[(sample >> 24 & FIELD) as usize];
        let tint = color.at(x, y);
        let root = floats((sample as u32).to_le_bytes()) * (1.0 / 255.0) * tint;
        Some(Fragment { color: (root * root).with_w(tint.w), normal: normal.at(x, y).truncate().normalize_or(Vec3::Y) })
    }
}
