//! The approximate stage, kept for comparison: the height of the ground at 24 points on the line to a plant's top.
//!
//! It can step over a thin ridge, and it loses a plant whose middle is hidden while its side shows.

use glam::{Vec3, Vec3Swizzles};

use super::visible_cell::VisibleCell;
use crate::plants::cell::LANES;
use crate::plants::ground::DrawnGround;
use crate::plants::placed_cell::PlacedCell;
use crate::terrain::grid_camera::GridCamera;

const POINTS: u32 = 24;

#[inline(always)]
pub(super) fn cull(ground: &DrawnGround, camera: &GridCamera, placed: &PlacedCell, live: &mut VisibleCell) {
    let (viewport, per_metre) = (&camera.projection.viewport, camera.eye.scale.recip());
    for index in { *live }.plants() {
        let top = placed.foot(index) + live.offset + Vec3::Y * placed.cell.size(index)[1];
        let forward = viewport.forward.as_vec3();
        let line = if viewport.orthographic { forward * top.dot(forward) } else { top };
        let start = camera.eye_in_grid + ((top - line) * per_metre).as_dvec3();
        let step = (line * per_metre).as_dvec3() / f64::from(POINTS + 1);
        for point in (1..POINTS + 1).map(|nth| start + step * f64::from(nth)) {
            if ground.height(point.xz()).is_some_and(|(height, _)| height > point.y) {
                live.lanes[index / LANES] &= !(1 << (index % LANES));
                break;
            }
        }
    }
}
