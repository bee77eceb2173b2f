//! Moves the camera: along the tour until the user takes over, then as they steer.

mod orbit;
#[cfg(test)]
mod tests;
mod walk;

use glam::{DVec2, DVec3, Vec3Swizzles};
use hiz_terrain::{Camera, Terrain};

use super::controls::{Gesture, Motion};
use crate::flight::follow;
use crate::flight::route::Route;
use crate::flight::spot::{Height, Position, Spot};

/// Metres that the eye keeps above the ground.
const EYE_HEIGHT: f64 = 1.0;
/// The share of its speed that the camera keeps in a cave.
const CAVE_SPEED: f64 = 0.1;
const TURN_DEGREES_PER_SECOND: f64 = 70.0;
/// Seconds in which the velocity gets 63% of the way to what the keys ask for.
const EASING: f64 = 0.12;

const DEGREES_PER_POINT: f64 = 0.15;
const GLIDE_SECONDS: f64 = 0.9;
/// Going to a point leaves this share of the way to it, and at least so many metres.
const LEFT_TO_GO: f64 = 0.3;
const NEAREST: f64 = 8.0;

/// How the user moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Navigation {
    /// Pan, zoom and turn round the point under the cursor, as on a map
    Orbit,
    /// Look round, and fly where you look
    Fly,
    /// The same, on the ground
    Walk,
}

#[derive(Debug)]
pub struct Pilot {
    pub camera: Camera,
    pub navigation: Navigation,
    /// The walking speed, in metres a second.
    pace: f64,
    /// The point of the ground that was last grabbed. There is none in the sky.
    pivot: Option<DVec3>,
    /// The logarithm of the zoom that is still to come, and the degrees of turning.
    zoom_left: f64,
    turn_left: f64,
    /// A short flight to where the user asked to go, and the seconds of it that have passed.
    glide: Option<(Route, f64)>,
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
            navigation: Navigation::Orbit,
            pace: walk::PACE,
            pivot: None,
            zoom_left: 0.0,
            turn_left: 0.0,
            glide: None,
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
        self.stop();
        self.camera = camera;
    }

    /// Ends the tour, and all motion that is under way.
    pub fn stop(&mut self) {
        (self.is_touring, self.velocity, self.glide) = (false, DVec3::ZERO, None);
        (self.zoom_left, self.turn_left) = (0.0, 0.0);
    }

    /// The speed that the wheel sets, unless that zooms.
    pub fn speed_in_use(&self) -> Option<f64> {
        match self.navigation {
            Navigation::Orbit => None,
            Navigation::Fly => Some(self.speed),
            Navigation::Walk => Some(self.pace),
        }
    }

    pub fn start_route(&mut self, route: Route) {
        (self.route, self.progress, self.is_touring) = (route, 0.0, true);
    }

    fn eye(&self) -> DVec3 {
        self.camera.position.into()
    }

    /// Moves the eye, but not into the ground.
    fn move_to(&mut self, mut eye: DVec3, terrain: &Terrain) {
        if let Some(ground) =
            terrain.ground(eye.x, eye.z).value.filter(|_| !self.is_ghost && !terrain.is_in_cave(eye.into()))
        {
            eye.y = eye.y.max(ground.height + EYE_HEIGHT);
        }
        (self.camera.position, self.lift) = (eye.clamp(DVec3::splat(-1e9), DVec3::splat(1e9)).into(), None);
    }

    /// Lifts the eye out of ground that has risen round it.
    pub fn rise_with_ground(&mut self, terrain: &Terrain) {
        self.move_to(self.eye(), terrain);
    }

    fn glide_to(&mut self, camera: Camera) {
        self.stop();
        self.glide = Some((follow::through(&[self.camera, camera], GLIDE_SECONDS), 0.0));
    }

    /// Goes to a point of the ground: onto it on foot, and else most of the way.
    fn go_to(&mut self, point: DVec3) {
        let (mut camera, back) = (self.camera.looking_at(point.into()), self.eye() - point);
        if self.navigation == Navigation::Walk {
            (camera.position, camera.pitch) = ((point + DVec3::Y * walk::EYE_HEIGHT).into(), 0.0);
        } else {
            camera.position = (point + (LEFT_TO_GO * back).clamp_length_min(NEAREST.min(back.length()))).into();
        }
        self.glide_to(camera);
    }

    /// Takes the view to X and Z at the same height above the ground. Orbiting, it is the picture's middle that goes there.
    pub fn travel_to(&mut self, place: DVec2, terrain: &Terrain) {
        let on_ground = |at: DVec2| Some(DVec3::new(at.x, terrain.ground(at.x, at.y).value?.height, at.y));
        let middle = self.point_ahead(terrain).filter(|_| self.navigation == Navigation::Orbit);
        let (from, to) = (middle.or(on_ground(self.eye().xz())), on_ground(place));
        let step =
            from.zip(to).map_or(DVec3::new(place.x, 0.0, place.y) - self.eye().with_y(0.0), |(from, to)| to - from);
        let mut camera = self.camera;
        camera.position = (self.eye() + step).into();
        self.glide_to(camera);
    }

    /// Changes how the user moves. To walk, the camera comes down where it looks, or else under itself.
    pub fn set_navigation(&mut self, navigation: Navigation, terrain: &Terrain) {
        self.stop();
        self.navigation = navigation;
        let (eye, extent) = (self.eye(), DVec2::from(terrain.layout().extent()));
        let is_high = terrain.ground(eye.x, eye.z).value.is_none_or(|ground| eye.y > ground.height + 5.0 * NEAREST);
        let at = self.point_ahead(terrain).unwrap_or(eye).xz().clamp(0.01 * extent, 0.99 * extent);
        if let Some(ground) = terrain.ground(at.x, at.y).value.filter(|_| is_high && navigation == Navigation::Walk) {
            self.go_to(DVec3::new(at.x, ground.height, at.y));
        }
    }

    fn look(&mut self, degrees: DVec2) {
        self.camera.yaw = (self.camera.yaw + degrees.x).rem_euclid(360.0);
        self.camera.pitch = (self.camera.pitch + degrees.y).clamp(-90.0, 90.0);
    }

    fn obey(&mut self, gesture: Gesture, size: [u32; 2], terrain: &Terrain) {
        let as_look = |points: DVec2| points * DVec2::new(DEGREES_PER_POINT, -DEGREES_PER_POINT);
        match gesture {
            Gesture::GoTo(at) => self.ground_under(at, size, terrain).into_iter().for_each(|point| self.go_to(point)),
            // The press of a double click may still be down.
            _ if self.glide.is_some() => {}
            Gesture::Look(points) => self.look(as_look(points)),
            _ if self.navigation == Navigation::Orbit && self.orbit_by(gesture, size, terrain) => {}
            // The picture follows a finger, as it does in the sky while orbiting.
            Gesture::Drag { from, to, is_finger } if is_finger || self.navigation == Navigation::Orbit => {
                self.look(as_look(from - to));
            }
            Gesture::Drag { from, to, .. } => self.look(as_look(to - from)),
            Gesture::Turn(points) => self.look(as_look(points)),
            Gesture::Wheel { clicks, .. } => {
                let speed = if self.navigation == Navigation::Walk { &mut self.pace } else { &mut self.speed };
                *speed = (*speed * 1.25f64.powf(clicks)).clamp(0.1, 1e6);
            }
            Gesture::Grab(_) | Gesture::Pinch { .. } | Gesture::Tilt(_) => {}
        }
    }

    /// Takes the place and the angles of another camera, and keeps the lens.
    fn pose_as(&mut self, other: Camera) {
        (self.camera.position, self.camera.yaw, self.camera.pitch) = (other.position, other.yaw, other.pitch);
    }

    pub fn advance(&mut self, seconds: f64, motion: &Motion, terrain: &Terrain) {
        self.is_touring &= !motion.takes_over;
        if self.is_touring {
            self.progress = (self.progress + seconds) % self.route.seconds().max(1e-3);
            self.pose_as(self.route.at(self.progress));
            (self.lift, self.glide) = (None, None);
            return;
        }
        motion.gestures.iter().for_each(|&gesture| self.obey(gesture, motion.size, terrain));
        self.finish_orbiting(seconds, terrain);
        if let Some((route, passed)) = self.glide.take() {
            let share = ((passed + seconds) / GLIDE_SECONDS).min(1.0);
            self.pose_as(route.at(GLIDE_SECONDS * share * share * (3.0 - 2.0 * share)));
            self.move_to(self.eye(), terrain);
            self.glide = (share < 1.0).then_some((route, passed + seconds));
            return;
        }
        self.look(motion.turn * TURN_DEGREES_PER_SECOND * seconds);
        let thrust =
            motion.thrust + if self.navigation == Navigation::Orbit { DVec3::ZERO } else { motion.finger_thrust };
        let hurry = if motion.hurry { 5.0 } else { 1.0 };
        if self.navigation == Navigation::Walk {
            self.walk(seconds, thrust.xz().clamp_length_max(1.0) * hurry, terrain);
        } else {
            self.fly(seconds, thrust.clamp_length_max(1.0) * hurry, terrain);
        }
    }

    fn fly(&mut self, seconds: f64, thrust: DVec3, terrain: &Terrain) {
        if let Some(lift) = self.lift.take().filter(|_| thrust == DVec3::ZERO) {
            let ground = terrain.ground(self.camera.position[0], self.camera.position[2]);
            self.camera.position[1] = ground.value.map_or(self.camera.position[1], |ground| ground.height + lift);
            self.lift = Some(lift).filter(|_| !ground.is_exact);
        }
        let [right, _, forward] = self.camera.axes().map(DVec3::from);
        let heading = right * thrust.x + DVec3::Y * thrust.y + forward * thrust.z;
        let wanted = heading * self.speed;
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
        }
        self.move_to(position, terrain);
    }
}
