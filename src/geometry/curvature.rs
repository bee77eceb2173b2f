//! The Earth's curvature. Maps stay flat, and each point is drawn lower by the square of its distance from the eye.
//! `shaders/gpu/grid.wgsl` does the same arithmetic.

use glam::{Vec3, Vec3Swizzles};

use super::aabb::Aabb;

/// The Earth's mean radius, in metres.
pub(crate) const EARTH_RADIUS: f64 = 6_371_000.0;
/// The air bends light along the ground by this share of the Earth's curvature. It is the surveyors' standard value.
const REFRACTION: f64 = 0.13;
/// Boxes allow for this relative error in a drop, from rounding.
pub(crate) const DROP_ROUNDING: f32 = 1e-5;

/// Metres of drop per square metre of distance in plan. Zero is a flat world.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Curvature(pub f32);

impl Curvature {
    pub const EARTH: Self = Self(((1.0 - REFRACTION) / (2.0 * EARTH_RADIUS)) as f32);

    #[inline(always)]
    pub fn is_flat(self) -> bool {
        self.0 == 0.0
    }

    /// The metres by which a point is drawn lower, if it is so many metres from the eye in plan.
    pub fn drop_at(self, distance: f64) -> f64 {
        f64::from(self.0) * distance * distance
    }

    /// The least and the greatest drop in a box.
    #[inline(always)]
    pub fn drops(self, aabb: &Aabb) -> [f32; 2] {
        let (nearest, farthest) = (aabb.min.max(-aabb.max).max(Vec3::ZERO), aabb.max.max(-aabb.min));
        [
            self.0 * (1.0 - DROP_ROUNDING) * nearest.xz().length_squared(),
            self.0 * (1.0 + DROP_ROUNDING) * farthest.xz().length_squared(),
        ]
    }

    /// A box round all that `aabb` holds, as that is drawn.
    #[inline(always)]
    pub fn around(self, aabb: &Aabb) -> Aabb {
        if self.is_flat() {
            return *aabb;
        }
        let [least, most] = self.drops(aabb);
        Aabb { min: aabb.min - Vec3::Y * most, max: aabb.max - Vec3::Y * least }
    }

    /// A box within `aabb` as that is drawn, unless it is too low to hold one.
    #[inline(always)]
    pub fn within(self, aabb: &Aabb) -> Option<Aabb> {
        if self.is_flat() {
            return Some(*aabb);
        }
        let [least, most] = self.drops(aabb);
        Some(Aabb { min: aabb.min - Vec3::Y * least, max: aabb.max - Vec3::Y * most }).filter(|it| it.min.y < it.max.y)
    }

    /// A box that holds a host's object whether or not the host draws it lower.
    pub fn with_or_without_drop(self, aabb: Aabb) -> Aabb {
        Aabb { max: aabb.max + Vec3::Y * self.drops(&aabb)[1], ..aabb }
    }
}
