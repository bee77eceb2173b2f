//! The bounding box that a host application gives for one of its own objects.

use glam::DVec3;

use super::aabb::Aabb;

/// An axis-aligned box round one of the host's objects, in metres.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Bounds {
    /// The least X, Y and Z.
    pub min: [f64; 3],
    /// The greatest X, Y and Z.
    pub max: [f64; 3],
}

impl Bounds {
    /// The box between two opposite corners.
    pub fn new(min: [f64; 3], max: [f64; 3]) -> Self {
        Self { min, max }
    }

    /// The box relative to an eye, grown to cover the host's `f32` rounding. `None` if it is not finite.
    pub(crate) fn seen_from(&self, eye: DVec3) -> Option<Aabb> {
        let [a, b] = [self.min, self.max].map(DVec3::from);
        let margin = 4e-7 * (a.abs().max(b.abs()) + eye.abs()).max_element();
        let aabb = Aabb { min: (a.min(b) - eye - margin).as_vec3(), max: (a.max(b) - eye + margin).as_vec3() };
        (a.is_finite() && b.is_finite() && margin < 1e9).then_some(aabb)
    }
}
