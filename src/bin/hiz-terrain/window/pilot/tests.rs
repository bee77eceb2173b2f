use hiz_terrain::{Heightmap, Threaded};

use super::*;
use crate::flight::route::Key;

const SIZE: [u32; 2] = [800, 600];

/// A plain of 1 km at 50 m, or a slope that rises from there to the east. The pilot's route goes east over it.
fn start(rise: f32) -> (Pilot, Terrain) {
    let map = Heightmap::from_metres(2, 2, [1000.0; 2], &[50.0, 50.0 + rise, 50.0, 50.0 + rise]).unwrap();
    let mut terrain = Terrain::new(Threaded::new(map)).unwrap();
    terrain.wait_for_ground(0.0, 0.0).unwrap();
    let key = |time, x| Key::new(time, &Camera::new([x, 60.0, 500.0], 0.0, 0.0));
    (Pilot::new(Route::new(key(0.0, 100.0), [key(10.0, 200.0)]), &terrain), terrain)
}

fn from_above(rise: f32) -> (Pilot, Terrain) {
    let (mut pilot, terrain) = start(rise);
    pilot.camera = Camera::new([500.0, 400.0, 900.0], 10.0, -45.0);
    (pilot, terrain)
}

/// Makes gestures, and lets the motion that they start come to its end.
fn make(pilot: &mut Pilot, gestures: &[Gesture], terrain: &Terrain) {
    let motion = Motion { size: SIZE, takes_over: true, ..Motion::default() };
    pilot.advance(0.1, &Motion { gestures: gestures.into(), ..motion.clone() }, terrain);
    (0..30).for_each(|_| pilot.advance(0.1, &motion, terrain));
}

#[test]
fn input_ends_the_tour_and_the_ground_stops_all_but_a_ghost() {
    let (mut pilot, terrain) = start(0.0);
    pilot.advance(5.0, &Motion::default(), &terrain);
    assert_eq!(pilot.camera.position, [150.0, 60.0, 500.0]);
    let dive = Motion { thrust: DVec3::NEG_Y, takes_over: true, ..Motion::default() };
    pilot.advance(5.0, &dive, &terrain);
    assert_eq!(pilot.camera.position, [150.0, 50.0 + EYE_HEIGHT, 500.0]);
    pilot.is_ghost = true;
    pilot.advance(5.0, &dive, &terrain);
    assert!(pilot.camera.position[1] < 50.0);
    pilot.is_ghost = false;
    pilot.rise_with_ground(&terrain);
    assert_eq!(pilot.camera.position, [150.0, 50.0 + EYE_HEIGHT, 500.0]);
}

#[test]
fn the_ground_under_the_cursor_stays_there_through_a_pan_a_zoom_a_turn_and_a_pinch() {
    let (from, to) = (DVec2::new(250.0, 380.0), DVec2::new(470.0, 240.0));
    for (gesture, cursor, distance) in [
        (Gesture::Drag { from, to, is_finger: false }, to, None),
        (Gesture::Wheel { at: from, clicks: 2.0 }, from, Some(0.64)),
        (Gesture::Turn(DVec2::new(200.0, 40.0)), from, Some(1.0)),
        (Gesture::Pinch { from, to: from, factor: 2.0, degrees: 30.0 }, from, Some(0.5)),
    ] {
        let (mut pilot, terrain) = from_above(100.0);
        let (grabbed, eye) = (pilot.ground_under(from, SIZE, &terrain).unwrap(), pilot.eye());
        make(&mut pilot, &[Gesture::Grab(from), gesture], &terrain);
        assert!(pilot.eye().distance(eye) > 50.0, "{gesture:?}");
        assert!(pilot.ground_under(cursor, SIZE, &terrain).unwrap().distance(grabbed) < 0.1, "{gesture:?}");
        let share = pilot.eye().distance(grabbed) / eye.distance(grabbed);
        assert!(distance.is_none_or(|expected: f64| (share - expected).abs() < 0.01), "{gesture:?}: {share}");
    }
}

#[test]
fn no_zoom_or_tilt_goes_into_the_ground() {
    let (mut pilot, terrain) = from_above(0.0);
    let at = DVec2::new(400.0, 300.0);
    for gesture in [Gesture::Turn(DVec2::new(0.0, -900.0)), Gesture::Wheel { at, clicks: 200.0 }] {
        make(&mut pilot, &[Gesture::Grab(at), gesture], &terrain);
        assert!(pilot.eye().y >= 50.0 + EYE_HEIGHT, "{gesture:?}");
    }
}

#[test]
fn a_double_click_brings_its_point_nearer_and_into_the_middle() {
    let (mut pilot, terrain) = from_above(100.0);
    let at = DVec2::new(600.0, 200.0);
    let (point, eye) = (pilot.ground_under(at, SIZE, &terrain).unwrap(), pilot.eye());
    make(&mut pilot, &[Gesture::GoTo(at)], &terrain);
    assert!(pilot.point_ahead(&terrain).unwrap().distance(point) < 0.1);
    assert!((pilot.eye().distance(point) / eye.distance(point) - LEFT_TO_GO).abs() < 1e-6);
}

#[test]
fn a_walker_comes_down_climbs_with_the_ground_and_stays_on_the_map() {
    let (mut pilot, terrain) = from_above(200.0);
    pilot.set_navigation(Navigation::Walk, &terrain);
    make(&mut pilot, &[], &terrain);
    (pilot.camera.yaw, pilot.camera.pitch, pilot.pace) = (90.0, 60.0, 50.0);
    for _ in 0..200 {
        pilot.advance(0.1, &Motion { thrust: DVec3::Z, ..Motion::default() }, &terrain);
        let height = pilot.eye().y - (50.0 + 0.2 * pilot.eye().x);
        assert!((0.9..=walk::EYE_HEIGHT + 0.01).contains(&height), "{height}");
    }
    assert!((990.0..=1000.0).contains(&pilot.eye().x));
}
