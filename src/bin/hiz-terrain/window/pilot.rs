//! Moves the camera: along the tour until the user takes over, then as they steer.

use glam::DVec3;
use hiz_terrain::{Camera, Terrain};

use super::controls::Motion;
use crate::flight::route::Route;
use crate::flight::spot::{Height, Position, Spot};

/// Metres that the eye keeps above the ground.
const EYE_HEIGHT: f64 = 1.0;
/// The share of its speed that the camera keeps in a cave.
const CAVE_SPEED: f64 = 0.1;
const TURN_DEGREES_PER_SECOND: f64 = 70.0;
/// Seconds in which the velocity gets 63% of the way to what the keys ask for.
const EASING: f64 = 0.12;

#[derive(Debug)]
pub struct Pilot {
    pub camera: Camera,
    /// The flying speed, in metres a second.
    pub speed: f64,
    pub is_touring: bool,
    /// Whether the camera may fly through the ground.
    pub is_ghost: bool,
    route: Route,
    /// Seconds along the route.
    progress: f64,
    velocity: DVec3,
    /// The height above the ground that the camera holds while the tiles under it are still loading, in metres.
    lift: Option<f64>,
}

impl Pilot {
    /// Starts on the route.
    pub fn new(route: Route, terrain: &Terrain) -> Self {
        let [east, south] = terrain.layout().extent();
        Self {
            camera: route.at(0.0),
            speed: east.max(south) / 160.0,
            is_touring: true,
            is_ghost: false,
            route,
            progress: 0.0,
            velocity: DVec3::ZERO,
            lift: None,
        }
    }

    /// Moves the camera. Unless it was given an absolute Y, it rises and sinks with the ground until that has full
    /// detail.
    pub fn jump(&mut self, camera: Camera, spot: Spot, terrain: &Terrain) {
        let [x, y, z] = camera.position;
        let follows =
            matches!(spot, Spot::Preset { .. } | Spot::At { position: Position { y: Height::AboveGround(_), .. }, .. });
        self.lift = Some(terrain.ground(x, z))
            .filter(|ground| follows && !ground.is_exact)
            .and_then(|ground| Some(y - ground.value?.height));
        (self.camera, self.is_touring, self.velocity) = (camera, false, DVec3::ZERO);
    }

    pub fn advance(&mut self, seconds: f64, motion: Motion, terrain: &Terrain) {
        self.is_touring &= !motion.takes_over;
        self.speed = (self.speed * 1.25f64.powf(motion.wheel_clicks)).clamp(0.1, 1e6);
        if self.is_touring {
            self.progress = (self.progress + seconds) % self.route.seconds().max(1e-3);
            (self.camera, self.lift) = (self.route.at(self.progress), None);
            return;
        }
        if let Some(lift) = self.lift.take().filter(|_| motion.thrust == DVec3::ZERO) {
            let ground = terrain.ground(self.camera.position[0], self.camera.position[2]);
            self.camera.position[1] = ground.value.map_or(self.camera.position[1], |ground| ground.height + lift);
            self.lift = Some(lift).filter(|_| !ground.is_exact);
        }
        let look = motion.look + motion.turn * TURN_DEGREES_PER_SECOND * seconds;
        self.camera.yaw = (self.camera.yaw + look.x).rem_euclid(360.0);
        self.camera.pitch = (self.camera.pitch + look.y).clamp(-90.0, 90.0);

        let [right, _, forward] = self.camera.axes().map(DVec3::from);
        let heading =
            (right * motion.thrust.x + DVec3::Y * motion.thrust.y + forward * motion.thrust.z).clamp_length_max(1.0);
        let wanted = heading * self.speed * if motion.hurry { 5.0 } else { 1.0 };
        self.velocity = wanted.lerp(self.velocity, (-seconds / EASING).exp());
        if heading == DVec3::ZERO && self.velocity.length() < self.speed / 100.0 {
            // A camera at rest stays where it was put, even if that is under the ground.
            self.velocity = DVec3::ZERO;
            return;
        }
        let start = DVec3::from(self.camera.position);
        let mut position = start + self.velocity * seconds;
        let depth = |at: DVec3| terrain.ground(at.x, at.z).value.map_or(0.0, |ground| ground.height - at.y);
        if terrain.is_in_cave(start.into()) && depth(start) > 0.0 && !self.is_ghost {
            // The camera slides along the walls, one axis at a time.
            position = DVec3::AXES.into_iter().fold(start, |at, axis| {
                let next = at + (axis * self.velocity * seconds * CAVE_SPEED).clamp_length_max(1.0);
                if terrain.is_in_cave(next.into()) || depth(next) < 0.0 { next } else { at }
            });
        } else if let Some(ground) = terrain
            .ground(position.x, position.z)
            .value
            .filter(|_| !self.is_ghost && !terrain.is_in_cave(position.into()))
        {
            position.y = position.y.max(ground.height + EYE_HEIGHT);
        }
        self.camera.position = position.clamp(DVec3::splat(-1e9), DVec3::splat(1e9)).into();
    }
}

#[cfg(test)]
mod tests {
    use hiz_terrain::{Heightmap, Threaded};

    use super::*;
    use crate::flight::route::Key;

    #[test]
    fn input_ends_the_tour_and_the_ground_stops_all_but_a_ghost() {
        let mut terrain =
            Terrain::new(Threaded::new(Heightmap::from_metres(2, 2, [1000.0; 2], &[50.0; 4]).unwrap())).unwrap();
        terrain.wait_for_ground(0.0, 0.0).unwrap();
        let key = |time, x| Key::new(time, &Camera::new([x, 60.0, 500.0], 0.0, 0.0));
        let mut pilot = Pilot::new(Route::new(key(0.0, 100.0), [key(10.0, 200.0)]), &terrain);
        pilot.advance(5.0, Motion::default(), &terrain);
        assert_eq!(pilot.camera.position, [150.0, 60.0, 500.0]);

        let dive = Motion { thrust: DVec3::NEG_Y, takes_over: true, ..Motion::default() };
        pilot.advance(5.0, dive, &terrain);
        assert_eq!(pilot.camera.position, [150.0, 50.0 + EYE_HEIGHT, 500.0]);
        pilot.is_ghost = true;
        pilot.advance(5.0, dive, &terrain);
        assert!(pilot.camera.position[1] < 50.0);
    }
}
