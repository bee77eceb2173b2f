//! Positions relative to the eye, computed from integer grid indices.
//!
//! The subtraction is done in integers, so a point has the same bits whichever tile names it, and precision is best
//! near the eye however large the map is. `shaders/gpu/grid.wgsl` does the same arithmetic.

use glam::{DVec3, IVec3, Vec3};

use super::aabb::Aabb;

/// The eye on the grid of (column, height step, row).
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct GridEye {
    pub whole: IVec3,
    /// What `whole` leaves over: within ±0.5, unless the eye is very far from the map.
    pub fraction: Vec3,
    /// Metres per grid unit.
    pub scale: Vec3,
}

impl GridEye {
    pub fn new(eye_in_grid: DVec3, scale: DVec3) -> Self {
        // Grid points are within ±2³⁰, so no difference overflows.
        let limit = DVec3::splat(f64::from((1 << 30) - 1));
        let whole = eye_in_grid.round().clamp(-limit, limit);
        Self { whole: whole.as_ivec3(), fraction: (eye_in_grid - whole).as_vec3(), scale: scale.as_vec3() }
    }

    /// A grid point relative to the eye, in grid units.
    #[inline(always)]
    pub fn offset(&self, point: IVec3) -> Vec3 {
        (point - self.whole).as_vec3() - self.fraction
    }

    /// A grid point relative to the eye, in metres.
    #[inline(always)]
    pub fn relative(&self, point: IVec3) -> Vec3 {
        self.offset(point) * self.scale
    }

    #[inline(always)]
    pub fn aabb(&self, min: IVec3, max: IVec3) -> Aabb {
        Aabb { min: self.relative(min), max: self.relative(max) }
    }
}
