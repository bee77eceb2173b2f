//! The cascades of the models' shadow map.
//!
//! Seen from the sun, each cascade serves a square round the eye, and the last serves all the rest. A cascade covers
//! only the part of its square that has casters, so a lone model has a sharp shadow at any distance.

use glam::{DMat3, DVec3, Mat3, Vec2, Vec3, Vec3Swizzles};

pub(crate) const MODEL_CASCADES: u32 = 5;
/// Metres from the eye to the sides of the first square, and the factor from each to the next.
pub(crate) const FIRST_CASCADE_REACH: f32 = 32.0;
pub(crate) const CASCADE_RATIO: f32 = 4.0;
/// Texels that stay empty along each side of a cascade, for the filter and for its snapping.
const MARGIN_TEXELS: f32 = 3.0;

/// Two axes across the sun's rays, and the direction to the sun.
pub(crate) fn light_axes(to_sun: DVec3) -> DMat3 {
    let right = DVec3::Y.cross(to_sun).normalize_or(DVec3::X);
    DMat3::from_cols(right, to_sun.cross(right), to_sun)
}

/// A cascade's box, in metres from the eye along the light's axes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct CascadeBox {
    pub min: Vec3,
    /// The same in X and Y.
    pub size: Vec3,
}

/// Gathers the casters of a frame.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Casters {
    pub light_from_relative: Mat3,
    eye_in_light: DVec3,
    /// The bounds of the casters that each cascade is the first to have.
    bounds: [[Vec3; 2]; MODEL_CASCADES as usize],
}

impl Casters {
    pub fn new(to_sun: DVec3, eye: DVec3) -> Self {
        let to_light = light_axes(to_sun).transpose();
        Self {
            light_from_relative: to_light.as_mat3(),
            eye_in_light: to_light * eye,
            bounds: [[Vec3::MAX, Vec3::MIN]; _],
        }
    }

    /// Adds a sphere, and returns the first cascade that it casts into.
    #[inline(always)]
    pub fn add(&mut self, centre: Vec3, radius: f32) -> usize {
        let at = self.light_from_relative * centre;
        let aside = at.x.abs().max(at.y.abs()) - radius;
        let cascade = (0..MODEL_CASCADES as usize - 1).filter(|&nth| aside > reach(nth)).count();
        let [min, max] = &mut self.bounds[cascade];
        (*min, *max) = (min.min(at - radius), max.max(at + radius));
        cascade
    }

    /// The box of each cascade that has casters, for maps of so many texels a side.
    pub fn boxes(&self, texels: u32) -> [Option<CascadeBox>; MODEL_CASCADES as usize] {
        let [mut min, mut max] = [Vec3::MAX, Vec3::MIN];
        std::array::from_fn(|nth| {
            (min, max) = (min.min(self.bounds[nth][0]), max.max(self.bounds[nth][1]));
            let limit = Vec2::splat(if nth + 1 < MODEL_CASCADES as usize { reach(nth) } else { f32::MAX });
            let (first, last) = (min.xy().max(-limit), max.xy().min(limit));
            let needed = (last - first).max_element() / (1.0 - 2.0 * MARGIN_TEXELS / texels as f32);
            // Sizes go in steps, and corners by whole texels of the map, so that edges do not crawl.
            let side = ((4.0 * needed.max(0.01).log2()).ceil() / 4.0).exp2();
            let (texel, eye) = (f64::from(side) / f64::from(texels), self.eye_in_light.xy());
            let corner = (((first + last - side).as_dvec2() / 2.0 + eye) / texel).round() * texel - eye;
            let depth = (max.z - min.z).max(0.01);
            first.cmple(last).all().then(|| CascadeBox {
                min: corner.as_vec2().extend(min.z - 0.01 * depth),
                size: Vec3::new(side, side, 1.02 * depth),
            })
        })
    }
}

#[inline(always)]
fn reach(cascade: usize) -> f32 {
    FIRST_CASCADE_REACH * CASCADE_RATIO.powi(cascade as i32)
}
