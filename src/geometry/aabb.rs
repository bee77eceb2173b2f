//! Axis-aligned boxes.

use glam::Vec3;

/// A box in metres, relative to the eye.
#[derive(Debug, Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

impl Aabb {
    /// The distance from the eye to the box's nearest point.
    pub fn distance(&self) -> f32 {
        self.min.max(-self.max).max(Vec3::ZERO).length()
    }

    /// The greatest value of `direction · point` over the box.
    #[inline(always)]
    pub fn support(&self, direction: Vec3) -> f32 {
        (self.min * direction).max(self.max * direction).element_sum()
    }
}
