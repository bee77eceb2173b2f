//! Moving as on a map: the point of the ground that was grabbed stays under the cursor.

use glam::{DQuat, DVec2, DVec3};
use hiz_terrain::{Lens, Terrain};

use super::{EASING, EYE_HEIGHT, Navigation, Pilot};
use crate::window::controls::Gesture;

const DEGREES_PER_POINT: f64 = 0.3;
/// One click of the wheel leaves this share of the distance.
const ZOOM_PER_CLICK: f64 = 0.8;
/// Zooming ends at so many metres from the ground, and at so many of the map's diagonals.
const NEAREST: f64 = 2.0;
const FARTHEST_DIAGONALS: f64 = 4.0;
/// Under this sine, a ray is too flat for the ground to follow it. A point of the screen would be kilometres.
const FLATTEST: f64 = 0.12;
/// Without a cursor, any size gives the picture's middle.
const MIDDLE: (DVec2, [u32; 2]) = (DVec2::ONE, [2, 2]);

fn farthest(terrain: &Terrain) -> f64 {
    FARTHEST_DIAGONALS * DVec2::from(terrain.layout().extent()).length()
}

impl Pilot {
    fn ray(&self, point: DVec2, size: [u32; 2]) -> [DVec3; 2] {
        self.camera.ray(point.into(), size).map(DVec3::from)
    }

    /// Where the ray through a point of the picture meets the level `y`, if it comes down on that steeply enough.
    fn on_level(&self, y: f64, point: DVec2, size: [u32; 2]) -> Option<DVec3> {
        let [from, along] = self.ray(point, size);
        (from.y > y && along.y < -FLATTEST * along.length()).then(|| from + along * (y - from.y) / along.y)
    }

    /// The ground at a point of the picture. Beside the map it is the level of the lowest ground.
    pub(super) fn ground_under(&self, point: DVec2, size: [u32; 2], terrain: &Terrain) -> Option<DVec3> {
        let ([from, along], layout) = (self.ray(point, size), terrain.layout());
        let hit = terrain.cast_ray(from.into(), along.into(), f64::INFINITY).value.filter(|hit| hit.distance > 0.0);
        hit.map(|hit| hit.position.into()).or_else(|| self.on_level(layout.metres(layout.height_range[0]), point, size))
    }

    /// The ground in the picture's middle.
    pub fn point_ahead(&self, terrain: &Terrain) -> Option<DVec3> {
        self.ground_under(MIDDLE.0, MIDDLE.1, terrain)
    }

    /// Starts to turn to a yaw, the short way.
    pub fn face(&mut self, yaw: f64, terrain: &Terrain) {
        self.stop();
        self.pivot = self.point_ahead(terrain).filter(|_| self.navigation == Navigation::Orbit);
        self.turn_left = (yaw - self.camera.yaw + 180.0).rem_euclid(360.0) - 180.0;
    }

    /// Returns whether the gesture has a meaning here. In the sky, a drag has none.
    pub(super) fn orbit_by(&mut self, gesture: Gesture, size: [u32; 2], terrain: &Terrain) -> bool {
        match (gesture, self.pivot) {
            (Gesture::Grab(at), _) => {
                self.stop();
                self.pivot = self.ground_under(at, size, terrain);
            }
            (Gesture::Wheel { at, clicks }, _) => {
                // In the sky, the wheel goes as far as it would towards the ground below.
                let ([from, along], [x, y, z]) = (self.ray(at, size), self.camera.position);
                let height = terrain.ground(x, z).value.map_or(farthest(terrain) / 20.0, |ground| y - ground.height);
                self.pivot = self.ground_under(at, size, terrain).or(Some(from + along * 4.0 * height.max(10.0)));
                self.zoom_left += clicks * ZOOM_PER_CLICK.ln();
            }
            (Gesture::Drag { from, to, .. }, Some(pivot)) => self.pan(pivot, [from, to], size, terrain),
            (Gesture::Turn(points), Some(pivot)) => {
                self.turn(pivot, DVec2::new(points.x, -points.y) * DEGREES_PER_POINT, terrain)
            }
            (Gesture::Tilt(points), Some(pivot)) => {
                self.turn(pivot, DVec2::NEG_Y * points * DEGREES_PER_POINT, terrain)
            }
            (Gesture::Pinch { from, to, factor, degrees }, Some(pivot)) => {
                self.pan(pivot, [from, to], size, terrain);
                self.zoom(pivot, factor.recip(), terrain);
                self.turn(pivot, DVec2::NEG_X * degrees, terrain);
            }
            (Gesture::Pinch { to, factor, .. }, None) => {
                return self.orbit_by(Gesture::Wheel { at: to, clicks: -factor.log(ZOOM_PER_CLICK) }, size, terrain);
            }
            _ => return false,
        }
        true
    }

    /// Goes on with the zoom and the turn that are under way.
    pub(super) fn finish_orbiting(&mut self, seconds: f64, terrain: &Terrain) {
        let take = |left: &mut f64| {
            let part = if left.abs() < 0.003 { *left } else { *left * (1.0 - (-seconds / EASING).exp()) };
            *left -= part;
            part
        };
        let (zoom, turn, pivot) =
            (take(&mut self.zoom_left), take(&mut self.turn_left), self.pivot.unwrap_or(self.eye()));
        if zoom != 0.0 {
            self.zoom(pivot, zoom.exp(), terrain);
        }
        if turn != 0.0 {
            self.turn(pivot, DVec2::X * turn, terrain);
        }
    }

    fn pan(&mut self, pivot: DVec3, points: [DVec2; 2], size: [u32; 2], terrain: &Terrain) {
        let step = match points.map(|point| self.on_level(pivot.y, point, size)) {
            [Some(from), Some(to)] => from - to,
            _ => {
                // Sideways the pivot still follows the cursor. Dragging down goes ahead by twice as much.
                let [right, up, forward] = self.camera.axes().map(DVec3::from);
                let depth = (pivot - self.eye()).dot(forward).max(NEAREST);
                let [from, to] =
                    points.map(|point| self.ray(point, size)).map(|[origin, along]| origin + along * depth);
                right * (from - to).dot(right) + DVec3::Y.cross(right) * 2.0 * (from - to).dot(up)
            }
        };
        self.move_to(self.eye() + step, terrain);
    }

    /// Multiplies the distance to a point.
    fn zoom(&mut self, pivot: DVec3, factor: f64, terrain: &Terrain) {
        let (back, forward) = (self.eye() - pivot, DVec3::from(self.camera.axes()[2]));
        let limited = |now: f64| (now * factor).clamp(NEAREST.min(now), farthest(terrain).max(now)) / now.max(1e-9);
        if let Lens::Orthographic(height) = self.camera.lens {
            self.camera.lens = Lens::Orthographic(height * limited(height));
            self.move_to(self.eye() + back.reject_from(forward) * (limited(height) - 1.0), terrain);
        } else {
            self.move_to(pivot + back * limited(back.length()), terrain);
        }
    }

    /// Turns the camera right and up by so many degrees, round a point that stays in its place in the picture.
    fn turn(&mut self, pivot: DVec3, degrees: DVec2, terrain: &Terrain) {
        let pitch = (self.camera.pitch + degrees.y).clamp(-90.0, 90.0) - self.camera.pitch;
        let turned = |pitch: f64| {
            let tilt = DQuat::from_axis_angle(self.camera.axes()[0].into(), pitch.to_radians());
            pivot + DQuat::from_rotation_y(-degrees.x.to_radians()) * tilt * (self.eye() - pivot)
        };
        // Tilting ends at the ground, and beside the map at the pivot's height.
        let is_free = |eye: DVec3| {
            let floor = terrain.ground(eye.x, eye.z).value.map_or(pivot.y, |ground| ground.height);
            eye.y >= self.eye().y.min(floor + EYE_HEIGHT) || terrain.is_in_cave(eye.into())
        };
        let pitch = [pitch, pitch / 2.0, pitch / 4.0].into_iter().find(|&it| is_free(turned(it))).unwrap_or(0.0);
        self.move_to(turned(pitch), terrain);
        self.look(DVec2::new(degrees.x, pitch));
    }
}
