//! Impostors: a model drawn beforehand from 32 directions, to stand in for it far away.

use std::f32::consts::TAU;

use glam::{Affine3A, Mat3, Vec2, Vec3, Vec4};

use super::ModelTexture;
use super::mesh::MeshSet;
use super::raster::Rasteriser;
use super::texture::{bytes, encode, floats};

/// Samples along each side of a texel.
const SAMPLES: usize = 2;
/// Models whose height and width are both under this get the small atlas.
const SMALL_M: f32 = 3.0;

/// Two atlases of orthographic views, with a column for each azimuth and a row for each elevation.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Impostor {
    /// Albedo, with the vertex colours in it, and coverage.
    pub color: ModelTexture,
    /// The normal in model space as `n * 127.5 + 127.5`, then ambient occlusion.
    pub normal: ModelTexture,
    /// The model's bounding cylinder, to which the views are fitted.
    pub radius: f32,
    pub low: f32,
    pub high: f32,
}

/// One view, in model space. For `s` and `t` from -1 to 1, the point `centre + s * right + t * up` is drawn at
/// `uv_centre + (s, t) * uv_half`.
pub(crate) struct ImpostorFrame {
    pub centre: Vec3,
    pub right: Vec3,
    pub up: Vec3,
    /// The unit vector towards the eye.
    pub to_eye: Vec3,
    #[cfg(test)]
    pub uv_centre: Vec2,
    /// Half the view's size in UV. Its Y is negative, since V runs down the atlas.
    pub uv_half: Vec2,
}

impl Impostor {
    /// The number of columns. Column 0 is seen from +Z and column 2 from +X, so the one for a direction to the eye is
    /// `atan2(x, z) / TAU * 8`, rounded and wrapped.
    pub const AZIMUTHS: usize = 8;
    /// How far above level the eye is in each row, from the top of the atlas.
    pub const ELEVATIONS_DEG: [f32; 4] = [0.0, 22.0, 50.0, 85.0];
    /// The empty border on each side of a view, as a share of the atlas's side: 8 texels of 1,024.
    pub const MARGIN: f32 = 1.0 / 128.0;

    /// The geometry of one view.
    pub fn frame(&self, column: usize, row: usize) -> ImpostorFrame {
        ImpostorFrame::new(self.radius, [self.low, self.high], column, row)
    }

    /// The coarsest mip level to sample, where a view is 4×8 texels. Past it, coverage cannot be kept.
    pub fn max_level(&self) -> u32 {
        self.color.side.ilog2() - 5
    }
}

impl ImpostorFrame {
    /// The view of a model's bounding cylinder in one cell of its atlas. A vertex shader mirrors this.
    pub fn new(radius: f32, [low, high]: [f32; 2], column: usize, row: usize) -> Self {
        let (sin_a, cos_a) = (TAU * column as f32 / Impostor::AZIMUTHS as f32).sin_cos();
        let (sin_e, cos_e) = Impostor::ELEVATIONS_DEG[row].to_radians().sin_cos();
        let half_height = (high - low) / 2.0 * cos_e + radius * sin_e;
        let cell = Vec2::new(Impostor::AZIMUTHS as f32, Impostor::ELEVATIONS_DEG.len() as f32).recip();
        Self {
            centre: Vec3::Y * (low + high) / 2.0,
            right: Vec3::new(cos_a, 0.0, -sin_a) * radius,
            up: Vec3::new(-sin_a * sin_e, cos_e, -cos_a * sin_e) * half_height,
            to_eye: Vec3::new(sin_a * cos_e, sin_e, cos_a * cos_e),
            #[cfg(test)]
            uv_centre: (Vec2::new(column as f32, row as f32) + 0.5) * cell,
            uv_half: (cell / 2.0 - Impostor::MARGIN) * Vec2::new(1.0, -1.0),
        }
    }

    /// The transform from model space to the samples of this view's cell, in an atlas of `side` samples.
    pub(super) fn image_from_model(&self, side: usize) -> Affine3A {
        let half = self.uv_half * side as f32;
        let [x, y] = [(self.right, half.x), (self.up, half.y)].map(|(axis, half)| axis / axis.length_squared() * half);
        Affine3A::from_translation((half.abs() + Impostor::MARGIN * side as f32).extend(0.0))
            * Affine3A::from_mat3(Mat3::from_cols(x, y, self.to_eye).transpose())
            * Affine3A::from_translation(-self.centre)
    }
}

impl MeshSet {
    /// Draws the coarsest mesh into atlases of 1,024² texels, or 256² for a model under 3 m.
    pub fn bake_impostor(&self) -> Impostor {
        let side = if (self.high - self.low).max(2.0 * self.radius) < SMALL_M { 256 } else { 1024 };
        let cell = [side / Impostor::AZIMUTHS, side / Impostor::ELEVATIONS_DEG.len()];
        let blank = || ModelTexture { side: 0, levels: Vec::new() };
        let fitted = Impostor { color: blank(), normal: blank(), radius: self.radius, low: self.low, high: self.high };
        let (mut color, mut normal) = (vec![[0; 4]; side * side], vec![[0; 4]; side * side]);
        let rows = color.chunks_mut(side * cell[1]).zip(normal.chunks_mut(side * cell[1]));
        for (row, (color, normal)) in rows.enumerate() {
            for column in 0..Impostor::AZIMUTHS {
                let view = fitted.frame(column, row).image_from_model(side * SAMPLES);
                let mesh = &self.meshes[self.meshes.len() - 1];
                let raster = Rasteriser::new(mesh, &self.picture, view, cell.map(|size| size * SAMPLES));
                for y in 0..cell[1] {
                    for x in 0..cell[0] {
                        if let Some(texels) = resolve(&raster, x, y) {
                            let at = y * side + column * cell[0] + x;
                            [color[at], normal[at]] = texels;
                        }
                    }
                }
            }
        }
        let coverage = color.iter().map(|texel| texel[3]).collect();
        let mut normal = ModelTexture::data(side, normal, coverage);
        // Leaves that face many ways catch less light than one surface that faces their mean way.
        for texel in normal.levels.iter_mut().flatten() {
            let agreement = (floats(*texel).truncate() / 127.5 - 1.0).length().min(1.0);
            texel[3] = (f32::from(texel[3]) * (0.3 + 0.7 * agreement)) as u8;
        }
        Impostor { color: ModelTexture::albedo(side, color, cell), normal, ..fitted }
    }
}

/// Averages a texel's samples into a colour texel and a normal texel. `None` if no sample is covered.
fn resolve(raster: &Rasteriser, x: usize, y: usize) -> Option<[[u8; 4]; 2]> {
    let (mut color, mut normal, mut count) = (Vec4::ZERO, Vec3::ZERO, 0.0);
    for sample in 0..SAMPLES * SAMPLES {
        if let Some(surface) = raster.surface(x * SAMPLES + sample % SAMPLES, y * SAMPLES + sample / SAMPLES) {
            (color, normal, count) = (color + surface.color, normal + surface.normal, count + 1.0);
        }
    }
    (count > 0.0).then(|| {
        let (color, normal) = (color / count, normal / count);
        [encode(color.truncate(), count / (SAMPLES * SAMPLES) as f32), bytes((normal * 0.5 + 0.5).extend(color.w))]
    })
}
