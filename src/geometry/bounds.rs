//! A host's box.

use glam::DVec3;

use super::aabb::Aabb;

/// A box along the axes, round something of the host's. In metres.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Bounds {
    /// The least X, Y and Z.
    pub min: [f64; 3],
    /// The greatest.
    pub max: [f64; 3],
}

impl Bounds {
    /// The box between two opposite corners.
    pub fn new(min: [f64; 3], max: [f64; 3]) -> Self {
        Self { min, max }
    }

    /// Grown by what a host's `f32` positions and matrix may round by. `None` if it is not finite.
    pub(crate) fn seen_from(&self, eye: DVec3) -> Option<Aabb> {
        let [a, b] = [self.min, self.max].map(DVec3::from);
        let margin = 4e-7 * (a.abs().max(b.abs()) + eye.abs()).max_element();
        let aabb = Aabb { min: (a.min(b) - eye - margin).as_vec3(), max: (a.max(b) - eye + margin).as_vec3() };
        (a.is_finite() && b.is_finite() && margin < 1e9).then_some(aabb)
    }
}
