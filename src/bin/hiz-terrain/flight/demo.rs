//! The demo's own places, and the tour that the window shows of it.

use glam::{DVec3, Vec3Swizzles};
use hiz_terrain::{Camera, Caves, Sun, Viewpoint};

use super::route::{Key, Route};

/// The time of day at which the tour is flown, in hours.
const TOUR_HOUR: f64 = 17.3;
/// Seconds between the cameras of the flight through the caves.
const CAVE_SECONDS: f64 = 0.075;

/// Seconds since the last stop, the eye, and the pitch. The camera looks where it is going.
type Stop = (f64, [f64; 3], f64);

/// Low up the river, and over the forest to the mouth of the caves.
const TO_THE_CAVES: [Stop; 1] = [(0.0, [0.0; 3], 0.0)];
/// Up to the summit, and round the island back to the river.
const FROM_THE_CAVES: [Stop; 1] = [(0.0, [0.0; 3], 0.0)];

/// The presets are stored, so that pictures and benchmarks of them stay comparable.
pub fn demo_preset(kind: Viewpoint) -> Option<Camera> {
    let (position, yaw, pitch) = match kind {
        Viewpoint::Valley => ([5476.267, 74.229, 7683.556], 55.0, 6.0),
        Viewpoint::Slope => ([7330.133, 846.925, 5656.889], 305.0, -3.0),
        Viewpoint::Summit => ([9581.511, 1669.827, 5824.0], 275.0, -12.0),
        Viewpoint::Aerial => ([2457.6, 2979.72, 14_745.6], 41.186, -19.007),
        _ => return None,
    };
    Some(Camera::new(position, yaw, pitch))
}

pub fn tour_sun() -> Sun {
    Sun::at(TOUR_HOUR)
}

pub fn tour() -> Route {
    let inside = Caves::demo_flight().into_iter().map(|camera| (CAVE_SECONDS, camera.position, camera.pitch));
    let stops: Vec<Stop> = TO_THE_CAVES.into_iter().chain(inside).chain(FROM_THE_CAVES).collect();
    let mut time = 0.0;
    let mut key = |index: usize| {
        let (seconds, position, pitch) = stops[index];
        // The last stop is the first again, so the loop closes.
        let beside = [index + stops.len() - 2, index + 1].map(|it| DVec3::from(stops[it % (stops.len() - 1)].1).xz());
        let [back, ahead] = beside.map(|it| (it - DVec3::from(position).xz()).normalize_or_zero());
        time += seconds;
        Key::new(time, &Camera::new(position, (ahead - back).x.atan2((back - ahead).y).to_degrees(), pitch))
    };
    Route::new(key(0), (1..stops.len()).map(key))
}
