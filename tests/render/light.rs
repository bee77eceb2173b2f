//! Sun, shadow, air and water.

use hiz_terrain::{Camera, Cull, Material, Sun};

use crate::lit::{Stage, all_of, from_above};
use crate::rig::{ground_pixels, terrain};

const SIZE: [u32; 2] = [96, 54];

fn brightness(colour: [f64; 3]) -> f64 {
    colour.iter().sum::<f64>() / 3.0
}

#[test]
fn a_low_sun_behind_a_peak_behind_the_camera_casts_the_same_shadow_in_every_mode() {
    // 400 m high and 3 km to the west, so outside every fine map of shadows.
    let peak = |column: f64, row: f64| (400.0 - 4.0 * (column - 75.0).hypot(row - 200.0)).max(0.0);
    let mut stage = Stage::new(terrain([2049, 513], 2.0, peak), all_of(Material::Sand));
    let [shaded, beside] = [400.0, 900.0].map(|z| Camera::new([3150.0, 3.0, z], 90.0, -40.0));
    (stage.settings.sun, stage.settings.clouds) = (Sun::new(270.0, 5.0), 0.0);
    let (dark, lit) = (stage.picture(&shaded, SIZE), stage.picture(&beside, SIZE));
    let [dark_red, lit_red] = [&dark, &lit].map(|picture| picture.mean([0, SIZE[0]], [0, SIZE[1]])[0]);
    assert!(dark_red + 12.0 < lit_red, "{dark_red} in the shadow, and {lit_red} beside it");
    for cull in [Cull::None, Cull::Frustum, Cull::Auto] {
        stage.settings.cull = cull;
        assert!(stage.picture(&shaded, SIZE) == dark, "{cull:?}");
    }
}

#[test]
fn the_floor_of_a_pit_sees_less_sky_than_a_plain() {
    let pit = |x: f64, z: f64| (3.0 * ((x - 64.0).hypot(z - 128.0) - 10.0)).clamp(0.0, 60.0);
    let mut stage = Stage::new(terrain([257, 257], 1.0, pit), all_of(Material::Sand));
    stage.settings.sun = Sun::new(90.0, -2.0);
    let [floor, plain] =
        [64.0, 200.0].map(|x| brightness(stage.picture(&from_above([x, 128.0], 8.0), SIZE).mean([30, 66], [10, 44])));
    assert!(floor < 0.75 * plain, "{floor} in the pit, and {plain} on the plain");
}

#[test]
fn the_sky_is_blue_at_noon_and_red_towards_a_setting_sun_and_distant_ground_fades_into_it() {
    let mut stage = Stage::new(terrain([129, 129], 2000.0, |_, _| 0.0), all_of(Material::Dirt));
    let camera = Camera::new([250_000.0, 300.0, 128_000.0], 270.0, 0.0);
    stage.settings.clouds = 0.0;
    let noon = stage.picture(&camera, SIZE);
    let [high, horizon, far, near] = [0, 26, 27, 53].map(|row| noon.mean([40, 56], [row, row + 1]));
    assert!(high[2] > high[0] + 40.0 && near[0] > near[2], "{high:?} above, {near:?} below");
    assert!(brightness(near) + 20.0 < brightness(far) && far[2] > far[0], "{near:?} near, {far:?} far");
    assert!(brightness(horizon) > brightness(high));

    stage.settings.sun = Sun::new(250.0, 1.0);
    let sunset = stage.picture(&camera, SIZE).mean([40, 56], [25, 27]);
    assert!(sunset[0] > sunset[2] + 30.0, "{sunset:?}");
}

#[test]
fn water_has_a_level_a_soft_shore_and_more_colour_where_it_is_deeper() {
    let mut look = all_of(Material::Sand);
    look.water_level = Some(12.8);
    let mut stage = Stage::new(terrain([257, 257], 1.0, |x, _| 0.1 * x), look);
    // The shore is at column 192, and a pixel is 5 cm deeper than the next.
    let (camera, size) = (from_above([96.0, 128.0], 16.0), [256, 32]);
    let wet = stage.picture(&camera, size);
    let depths = stage.offscreen.depth().unwrap();
    assert!((depths[20] - (500.0 - 12.8)).abs() < 0.05 && depths[250] < depths[20] - 2.0);
    let column = |x| wet.mean([x, x + 1], [0, 32]);
    let [deep, shallow, beach] = [10, 180, 230].map(column);
    assert!(
        deep[0] + 20.0 < shallow[0] && shallow[0] + 20.0 < beach[0] && deep[2] > deep[0] + 10.0,
        "{deep:?} {shallow:?}"
    );
    let worst_step = (150..230).map(|x| (column(x)[0] - column(x + 1)[0]).abs()).fold(0.0, f64::max);
    assert!(worst_step < 20.0, "{worst_step}");

    // Towards the horizon it mirrors the sky, and goes on past the map's edge.
    let low = stage.picture(&Camera::new([100.0, 14.0, 128.0], 270.0, 0.0), SIZE);
    assert!(brightness(low.mean([40, 56], [28, 29])) > brightness(low.mean([40, 56], [52, 54])) + 30.0);
    assert_eq!(ground_pixels(&stage.offscreen.depth().unwrap()), (SIZE[0] * SIZE[1] / 2) as usize);

    // It is nearer than the ground, and the near plane must not cut it.
    stage.picture(&Camera::new([10.0, 13.0, 128.0], 0.0, -90.0), SIZE);
    assert!(stage.offscreen.depth().unwrap().iter().all(|depth| (depth - 0.2).abs() < 0.001));

    stage.settings.layers.water = false;
    assert!((stage.picture(&camera, size).mean([10, 11], [0, 32])[0] - beach[0]).abs() < 15.0);
}
