//! The view frustum, as planes relative to the eye.

use glam::Vec4;

use super::aabb::Aabb;
use super::curvature::Curvature;
use super::projection::{Projection, SNAP_PIXELS};

/// A point `p` is inside where `plane.xyz · p + plane.w ≥ 0` for every plane.
///
/// The sides are widened for snapping. In perspective they also shut out all that is behind the eye, and the near
/// plane is nearer than any geometry, so it is left out.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Frustum {
    pub planes: [Vec4; Self::PLANES],
    /// Boxes are lowered by it before they meet the planes.
    pub curvature: Curvature,
}

impl Frustum {
    pub const PLANES: usize = 6;
    /// The bits of all planes, for [`Frustum::crossed`].
    pub const ALL: u32 = (1 << Self::PLANES) - 1;

    pub fn new(projection: &Projection) -> Self {
        let [x, y, w] = [0, 1, 3].map(|row| projection.clip_from_relative.row(row));
        let widened = 1.0 + 2.0 * SNAP_PIXELS / projection.viewport.size.as_vec2();
        let forward = projection.viewport.forward.as_vec3();
        let far = (projection.far * 1.001).min(1e30) as f32;
        let behind = if projection.viewport.orthographic { far * 1e-3 } else { 0.0 };
        let [wide, tall] = [w * widened.x, w * widened.y];
        let planes = [wide + x, wide - x, tall + y, tall - y, forward.extend(behind), (-forward).extend(far)];
        Self { planes, curvature: projection.viewport.curvature }
    }

    /// `None` if the box is outside one of the planes in `among`; otherwise the bits of those that it crosses.
    #[inline(always)]
    pub fn crossed(&self, aabb: &Aabb, among: u32) -> Option<u32> {
        let (aabb, mut crossed) = (self.curvature.around(aabb), 0);
        for (index, plane) in self.planes.iter().enumerate().filter(|(index, _)| among >> index & 1 != 0) {
            if aabb.support(plane.truncate()) + plane.w < 0.0 {
                return None;
            }
            crossed |= u32::from(aabb.support(-plane.truncate()) > plane.w) << index;
        }
        Some(crossed)
    }

    pub fn touches(&self, aabb: &Aabb) -> bool {
        self.crossed(aabb, Self::ALL).is_some()
    }
}
