//! Counts the plants whose boxes show past the terrain, pixel by pixel. Reports measure a cull against this count.

use glam::{UVec2, Vec2, Vec3};

use super::{PlantCull, PlantCuller};
use crate::cull::culler::Occluders;
use crate::geometry::aabb::Aabb;
use crate::geometry::projection::Viewport;
use crate::terrain::grid_camera::GridCamera;

/// Whether the ray through any pixel's centre meets a box before the terrain.
fn shows(aabb: &Aabb, viewport: &Viewport, depths: &[f32]) -> bool {
    let forward = viewport.forward.as_vec3();
    let (mut low, mut high) = (Vec2::MAX, Vec2::MIN);
    for corner in 0..8 {
        let point =
            Vec3::select(glam::BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0), aabb.max, aabb.min);
        let (is_ahead, pixel) =
            (viewport.orthographic || point.dot(forward) > 0.0, viewport.pixel_of(point.into()).as_vec2());
        (low, high) = if is_ahead { (low.min(pixel), high.max(pixel)) } else { (Vec2::MIN, Vec2::MAX) };
    }
    let (first, end) = ((low - 0.5).ceil().as_uvec2(), (high + 0.5).as_uvec2().min(viewport.size));
    (first.y..end.y).flat_map(|y| (first.x..end.x).map(move |x| UVec2::new(x, y))).any(|pixel| {
        let aside = viewport.aside(pixel.as_dvec2() + 0.5).as_vec3();
        let (start, ray) = if viewport.orthographic { (aside, forward) } else { (Vec3::ZERO, forward + aside) };
        let [a, b] = [aabb.min, aabb.max].map(|corner| (corner - start) / ray);
        let (enters, leaves) = (a.min(b).max_element().max(0.0), a.max(b).min_element());
        enters <= leaves && enters < depths[(pixel.y * viewport.size.x + pixel.x) as usize]
    })
}

impl PlantCuller {
    /// Counts the plants in range whose boxes show. `depths` are the terrain's, in metres along the line of sight.
    pub(crate) fn count_showing(&mut self, camera: &GridCamera, depths: &[f32]) -> u32 {
        self.run(camera, PlantCull::Frustum, Occluders::None);
        let cells =
            self.live.iter().filter_map(|live| Some((live, self.instances.cells[live.slot as usize].as_ref()?)));
        let boxes = cells.flat_map(|(live, placed)| live.plants().map(|index| placed.plant_aabb(index, live.offset)));
        boxes.filter(|aabb| shows(aabb, &camera.projection.viewport, depths)).count() as u32
    }
}
