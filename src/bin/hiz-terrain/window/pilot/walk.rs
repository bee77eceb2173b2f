//! Walking: the eye follows the ground and the floors of caves.

use glam::{DVec2, DVec3};
use hiz_terrain::Terrain;

use super::{EASING, Pilot};

/// In metres, and metres a second.
pub const EYE_HEIGHT: f64 = 1.7;
pub const PACE: f64 = 3.0;
/// The metres that the eye keeps from a cave's wall.
const SHOULDER: f64 = 0.4;

/// The height of what an eye stands on. There is none off the map or in a hole.
fn floor_under(eye: DVec3, terrain: &Terrain) -> Option<f64> {
    if terrain.is_in_cave(eye.into()) {
        return terrain.cast_ray(eye.into(), [0.0, -1.0, 0.0], f64::INFINITY).value.map(|hit| hit.position[1]);
    }
    terrain.ground(eye.x, eye.z).value.map(|ground| ground.height)
}

impl Pilot {
    /// `thrust` is to the right and forward.
    pub(super) fn walk(&mut self, seconds: f64, thrust: DVec2, terrain: &Terrain) {
        let (ease, right) = ((-seconds / EASING).exp(), DVec3::from(self.camera.axes()[0]));
        let wanted = (right * thrust.x + DVec3::Y.cross(right) * thrust.y) * self.pace;
        self.velocity =
            Some(wanted.lerp(self.velocity.with_y(0.0), ease)).filter(|it| it.length() > 0.01).unwrap_or_default();
        // One axis at a time, so that the walker slides along a wall or the map's edge.
        let mut eye = [DVec3::X, DVec3::Z].into_iter().fold(self.eye(), |at, axis| {
            let step = axis * self.velocity * seconds;
            let reach = step + step.normalize_or_zero() * SHOULDER;
            let meets_wall =
                terrain.is_in_cave(at.into()) && !terrain.line_of_sight(at.into(), (at + reach).into()).value;
            let falls_off = floor_under(at + step, terrain).is_none() && floor_under(at, terrain).is_some();
            if meets_wall || falls_off { at } else { at + step }
        });
        if let Some(rest) = floor_under(eye, terrain).map(|floor| floor + EYE_HEIGHT) {
            eye.y = if (eye.y - rest).abs() < 0.002 { eye.y } else { rest + (eye.y - rest) * ease };
        }
        self.move_to(eye, terrain);
    }
}
