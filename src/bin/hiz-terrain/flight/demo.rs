//! The demo's own places, and the tour that the window shows of it.

use glam::{DVec3, Vec3Swizzles};
use hiz_terrain::{Camera, Caves, Sun, Viewpoint};

use super::route::{Key, Route};

/// The time of day at which the tour comes out of the caves, in hours.
const EVENING_HOUR: f64 = 17.75;
/// How long the flight through the caves takes.
const CAVE_SECONDS: f64 = 17.0;

/// Seconds since the last stop, the eye, and the pitch. The camera looks where it is going.
type Stop = (f64, [f64; 3], f64);

/// Low down the river, across the lake, and over the forest to the mouth of the caves.
const TO_THE_CAVES: [Stop; 11] = [
    (0.0, [8763.0, 40.0, 8626.0], 1.0),
    (3.0, [8668.0, 38.0, 8808.0], 1.0),
    (3.0, [8598.0, 37.0, 9025.0], 1.0),
    (2.2, [8700.0, 36.0, 9175.0], 1.0),
    (2.2, [8785.0, 35.0, 9360.0], 1.0),
    (3.0, [8830.0, 34.0, 9720.0], 2.0),
    (3.0, [9250.0, 36.0, 10_300.0], 3.0),
    (2.6, [9750.0, 75.0, 10_560.0], 4.0),
    (2.2, [10_090.0, 150.0, 10_450.0], 4.0),
    (2.2, [10_190.0, 255.0, 10_180.0], 2.0),
    (2.4, [10_135.0, 326.0, 9965.0], -6.0),
];
/// Up to the summit, along the western range to the coast, and back to the river.
const FROM_THE_CAVES: [Stop; 14] = [
    (1.6, [9400.0, 370.0, 9700.0], 0.0),
    (2.2, [9080.0, 520.0, 9250.0], 6.0),
    (3.0, [9000.0, 960.0, 8100.0], 8.0),
    (3.2, [9300.0, 1500.0, 6900.0], 2.0),
    (3.4, [9595.0, 1700.0, 6100.0], -5.0),
    (3.0, [9578.0, 1705.0, 5790.0], -9.0),
    (5.0, [9000.0, 1720.0, 5450.0], -10.0),
    (14.0, [5200.0, 1750.0, 6200.0], -9.0),
    (12.0, [2900.0, 1800.0, 7300.0], -12.0),
    (14.0, [900.0, 1400.0, 10_500.0], -10.0),
    (14.0, [4300.0, 1500.0, 11_200.0], -8.0),
    (16.0, [5600.0, 1750.0, 8600.0], -12.0),
    (14.0, [7700.0, 260.0, 7450.0], -8.0),
    (9.0, [8560.0, 55.0, 8250.0], -2.0),
];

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

/// The low sun for the summit, once the tour is deep in the caves, where the change does not show.
pub fn evening_sun(camera: &Camera) -> Option<Sun> {
    let distance = DVec3::from(camera.position).distance(Caves::demo_viewpoint().position.into());
    (distance < 40.0).then(|| Sun::at(EVENING_HOUR))
}

pub fn tour() -> Route {
    let caves = Caves::demo_flight();
    let inside = caves.iter().map(|camera| (CAVE_SECONDS / caves.len() as f64, camera.position, camera.pitch));
    let home = (5.0, TO_THE_CAVES[0].1, TO_THE_CAVES[0].2);
    let stops: Vec<Stop> = TO_THE_CAVES.into_iter().chain(inside).chain(FROM_THE_CAVES).chain([home]).collect();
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

#[cfg(test)]
mod tests {
    use hiz_terrain::{Demo, Landscape, Material, Terrain, Threaded};

    use super::*;

    #[test]
    fn the_first_minute_passes_river_forest_cave_and_summit_and_the_tour_clears_the_treetops() {
        let mut landscape = Landscape::new(Terrain::new(Threaded::new(Demo::new().unwrap())).unwrap());
        let (tour, caves, mut passed, mut too_low) = (tour(), Caves::demo_flight(), [false; 4], Vec::new());
        for seconds in tour.moments(1500) {
            let eye @ [x, y, z] = tour.at(seconds).position;
            let ground = landscape.terrain.wait_for_ground(x, z).unwrap().unwrap();
            let is_wooded = landscape.wait_for_material(x, z).unwrap().value == Some(Material::ForestFloor);
            let is_at_caves = caves.iter().any(|camera| DVec3::from(camera.position).distance(eye.into()) < 25.0);
            let is_river = landscape.water_level(x, z).value.is_some_and(|level| level > 27.1 && y < level + 15.0);
            let here = [is_river, is_wooded && y < ground + 70.0, y < ground - 30.0, ground > 1600.0];
            (0..4).for_each(|it| passed[it] |= here[it] && seconds < 60.0);
            too_low.extend(
                (!is_at_caves && y - ground < if is_wooded { 30.0 } else { 4.0 }).then_some((seconds, y - ground)),
            );
        }
        assert_eq!((passed, too_low), ([true; 4], Vec::new()));
        let evening = tour.moments(600).take_while(|&seconds| seconds < 45.0).find_map(|it| evening_sun(&tour.at(it)));
        assert!((3.0..12.0).contains(&evening.unwrap().elevation));
    }
}
