//! Smooth flights that keep something in view and stay above the ground: round a point, or behind a track.

use std::f64::consts::TAU;
use std::ops::{Add, Mul};

use glam::{DVec2, DVec3, Vec3Swizzles};
use hiz_terrain::{Camera, Error, Result};

use super::route::{Key, Route};

/// The height of the ground or the water at X and Z.
pub type Surface<'a> = &'a mut dyn FnMut(DVec2) -> Result<f64>;

const ORBIT_KEYS: usize = 120;
const ORBIT_SECONDS: f64 = 24.0;
const TRACK_KEYS: usize = 600;
/// A track is flown at this many metres a second, unless it would then take less or more than so many seconds.
const TRACK_SPEED: f64 = 120.0;
const TRACK_SECONDS: [f64; 2] = [12.0, 120.0];
/// The camera stays behind by this share of a track's length, and above it by this share of that.
const TRAIL: f64 = 1.0 / 12.0;
const TRAIL_HEIGHT: f64 = 0.35;
/// It looks down by this share of the angle to the track, so that the horizon shows too.
const TRAIL_PITCH: f64 = 0.7;
/// It keeps this share of its distance above the ground, and at most so many metres, which clear the trees.
const CLEARANCE: f64 = 0.25;
const TREETOPS: f64 = 45.0;
/// The ground is probed at so many points between two keys, and on the line of sight.
const PROBES: u32 = 8;

/// The values within `reach` of one. A loop goes round, and any other line repeats its ends.
fn around<T: Copy>(values: &[T], index: usize, reach: usize, is_loop: bool) -> impl Iterator<Item = T> {
    let count = values.len() as isize;
    (index as isize - reach as isize..=(index + reach) as isize)
        .map(move |at| values[if is_loop { at.rem_euclid(count) } else { at.clamp(0, count - 1) } as usize])
}

/// Two box filters, which reach twice `reach` in all.
fn smooth<T: Copy + Add<Output = T> + Mul<f64, Output = T>>(values: Vec<T>, reach: usize, is_loop: bool) -> Vec<T> {
    (0..2).fold(values, |values, _| {
        let mean =
            |index| Some(around(&values, index, reach, is_loop).reduce(T::add)? * (1.0 / (2 * reach + 1) as f64));
        (0..values.len()).filter_map(mean).collect()
    })
}

/// Raises the eyes smoothly until they clear the ground and see their targets, and aims them there.
fn cameras(eyes: &[DVec3], targets: &[DVec3], reach: usize, is_loop: bool, surface: Surface) -> Result<Vec<Camera>> {
    let mut lifts = Vec::new();
    for (index, (&eye, &target)) in eyes.iter().zip(targets).enumerate() {
        let next = around(eyes, index, 1, is_loop).last().unwrap_or(eye);
        let (clearance, mut least) = (TREETOPS.min(CLEARANCE * eye.distance(target)), eye.y);
        for share in (0..PROBES).map(|nth| f64::from(nth) / f64::from(PROBES)) {
            least = least.max(surface(eye.lerp(next, share).xz())? + clearance + (eye.y - next.y).max(0.0));
            // The ground close to the target is left out, as the slightest bump there would send the eye far up.
            let along = 0.6 * share;
            least = least.max((surface(eye.lerp(target, along).xz())? - along * target.y) / (1.0 - along));
        }
        lifts.push(least - eye.y);
    }
    // Each lift is spread further than the filter reaches, so that the smooth line never dips below it.
    let spread = (0..lifts.len()).map(|index| around(&lifts, index, 2 * reach + 1, is_loop).fold(0.0, f64::max));
    let lifted =
        smooth(spread.collect(), reach, is_loop).into_iter().zip(eyes).map(|(lift, eye)| eye + DVec3::Y * lift);
    Ok(lifted.zip(targets).map(|(eye, &target)| Camera::new(eye.into(), 0.0, 0.0).looking_at(target.into())).collect())
}

/// A route through two or more cameras at even intervals.
pub fn through(cameras: &[Camera], seconds: f64) -> Route {
    let key = |index: usize| Key::new(seconds * index as f64 / (cameras.len() - 1) as f64, &cameras[index]);
    Route::new(key(0), (1..cameras.len()).map(key))
}

/// One turn round a point, clockwise as seen from above.
pub fn orbit(centre: DVec3, start: DVec3, surface: Surface) -> Result<Route> {
    if (start - centre).xz().length() < 1e-3 {
        return Err(Error::Invalid(
            "an orbit's camera must lie to the side of its point, and not straight above".into(),
        ));
    }
    let eye = |nth: usize| centre + (start - centre).rotate_y(-TAU * nth as f64 / ORBIT_KEYS as f64);
    let eyes = Vec::from_iter((0..ORBIT_KEYS).map(eye));
    let mut cameras = cameras(&eyes, &[centre; ORBIT_KEYS], ORBIT_KEYS / 12, true, surface)?;
    cameras.push(cameras[0]);
    Ok(through(&cameras, ORBIT_SECONDS))
}

/// `TRACK_KEYS` points evenly spaced along a line, and its length.
fn evenly(line: &[DVec2]) -> (Vec<DVec2>, f64) {
    let mut ends = vec![0.0];
    line.windows(2).for_each(|pair| ends.push(ends[ends.len() - 1] + pair[0].distance(pair[1])));
    let length = ends[ends.len() - 1];
    let point = |nth: usize| {
        let metres = length * nth as f64 / (TRACK_KEYS - 1) as f64;
        let next = ends.partition_point(|&end| end < metres).clamp(1, line.len() - 1);
        line[next - 1].move_towards(line[next], metres - ends[next - 1])
    };
    ((0..TRACK_KEYS).map(point).collect(), length)
}

/// Follows a line of two or more points from behind and above. `spacing` is that of the terrain's samples.
pub fn track(line: &[DVec2], spacing: f64, surface: Surface) -> Result<Route> {
    let (points, length) = evenly(line);
    let seconds = (length / TRACK_SPEED).clamp(TRACK_SECONDS[0], TRACK_SECONDS[1]);
    let keys_in = |span: f64| (span / seconds * TRACK_KEYS as f64).ceil() as usize;
    let trail = (TRAIL * length).max(20.0 * spacing).min(length);
    let on_ground = points.into_iter().map(|at| Ok(DVec3::new(at.x, surface(at)?, at.y)));
    let targets = smooth(on_ground.collect::<Result<_>>()?, keys_in(0.3), false);
    // Angles are filtered, and not directions, which would vanish where a track turns back on itself.
    let (course, mut headings) = (smooth(targets.clone(), keys_in(1.0), false), Vec::<f64>::new());
    for step in course.windows(2).map(|pair| (pair[1] - pair[0]).xz()) {
        let last = headings.last().copied().unwrap_or(step.to_angle());
        headings.push(step.to_angle() - TAU * ((step.to_angle() - last) / TAU).round());
    }
    headings.push(headings[headings.len() - 1]);
    let behind = |(at, heading): (&DVec3, f64)| at + trail * DVec3::new(-heading.cos(), TRAIL_HEIGHT, -heading.sin());
    let eyes = Vec::from_iter(course.iter().zip(smooth(headings, keys_in(2.0), false)).map(behind));
    let mut cameras = cameras(&eyes, &targets, keys_in(1.0), false, surface)?;
    cameras.iter_mut().for_each(|camera| camera.pitch *= TRAIL_PITCH);
    Ok(through(&cameras, seconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A wall of 900 m runs from north to south at X 1000.
    fn wall(at: DVec2) -> f64 {
        900.0 * (-((at.x - 1000.0) / 150.0).powi(2)).exp()
    }

    /// Checks the height above the wall, and the greatest turn between two frames of a video.
    fn assert_clear_and_smooth(route: &Route) {
        let frames = Vec::from_iter(route.moments((30.0 * route.seconds()) as u32).map(|seconds| route.at(seconds)));
        for pair in frames.windows(2) {
            let eye = DVec3::from(pair[0].position);
            assert!(eye.y > wall(eye.xz()) + 30.0, "{eye}");
            let turn = DVec3::from(pair[0].axes()[2]).angle_between(pair[1].axes()[2].into()).to_degrees();
            assert!(turn < 2.0, "{turn}° at {eye}");
        }
    }

    #[test]
    fn an_orbit_climbs_over_what_is_in_its_way_and_keeps_its_point_in_the_middle() {
        let route = orbit(DVec3::ZERO, DVec3::new(0.0, 200.0, 1100.0), &mut |at| Ok(wall(at))).unwrap();
        assert_clear_and_smooth(&route);
        for camera in route.moments(50).map(|seconds| route.at(seconds)) {
            let eye = DVec3::from(camera.position);
            assert!((eye.xz().length() - 1100.0).abs() < 1.0 && (-eye).angle_between(camera.axes()[2].into()) < 0.002);
        }
    }

    #[test]
    fn a_track_that_zigzags_over_a_ridge_and_turns_back_is_followed_calmly() {
        let out = (0..200).map(|nth| DVec2::new(10.0 * f64::from(nth), 15.0 * f64::from(nth % 2)));
        let line = Vec::from_iter(out.clone().chain(out.rev()));
        assert_clear_and_smooth(&track(&line, 10.0, &mut |at| Ok(wall(at))).unwrap());
    }
}
