//! Lakes, rivers, reflections and clouds.

use hiz_terrain::{Camera, Cull, Habitat, Material, PlantKind, Quality, Rivers, Sun};

use crate::lit::{Stage, all_of, from_above};
use crate::rig::terrain;

const SIZE: [u32; 2] = [96, 54];

#[test]
fn a_lake_has_its_own_depth_and_no_plants_and_lower_ground_stays_dry() {
    // A bowl on a plateau at 100 m, and a plain at 0 m to the east.
    let ground = |x: f64, z: f64| {
        if x > 300.0 { 0.0 } else { 80.0 + (((x - 128.0).hypot(z - 128.0) / 100.0).powi(2) * 20.0).min(20.0) }
    };
    let mut look = all_of(Material::Sand);
    look.lakes = vec![[128.0, 90.0, 128.0]];
    let mut stage = Stage::new(terrain([513, 257], 1.0, ground), look);
    stage.landscape.set_plants(vec![PlantKind::scattered("spruce".parse().unwrap(), Habitat::new(0.05))]).unwrap();
    let lake = stage.picture(&Camera::new([128.0, 130.0, 128.0], 0.0, -90.0), SIZE).mean([40, 56], [20, 34]);
    assert!(
        stage.offscreen.depth().unwrap().iter().all(|depth| (depth - 40.0).abs() < 0.05) && lake[2] > lake[0] + 15.0,
        "{lake:?}"
    );
    stage.settings.layers.plants = false;
    for samples in [1, 4] {
        stage.settings.samples = samples;
        let map = stage.picture(&from_above([256.0, 128.0], 288.0), SIZE);
        let [wet, dry] = [24, 75].map(|x| map.mean([x - 2, x + 2], [25, 29]));
        assert!(wet[2] > wet[0] && dry[2] < dry[0], "{wet:?} {dry:?} with {samples} samples");
    }
}

#[test]
fn beside_a_lake_that_reaches_the_maps_edge_the_eye_is_in_the_air() {
    let mut look = all_of(Material::Sand);
    look.lakes = vec![[60.0, 20.0, 60.0]];
    let mut stage = Stage::new(terrain([129, 129], 1.0, |_, _| 0.0), look);
    let [inside, outside] =
        [100.0, 300.0].map(|x| stage.picture(&Camera::new([x, 10.0, 60.0], 90.0, 0.0), SIZE).grey(48, 24));
    assert!(outside > inside + 50.0, "{inside} {outside}");
}

#[test]
fn a_river_is_drawn_where_the_query_has_it_and_it_flows() {
    let mut look = all_of(Material::Sand);
    look.rivers = Rivers::TracedFrom(0.5);
    let mut stage = Stage::new(terrain([257, 257], 16.0, |x, z| 200.0 - 0.1 * z + 3.0 * (x - 128.0).abs()), look);
    let is_wet = |stage: &mut Stage, x: u32| stage.landscape.wait_for_water_level(x.into(), 3500.0).unwrap().is_some();
    let wet: Vec<_> = (2000..2100).filter(|&x| is_wet(&mut stage, x)).collect();
    let middle = f64::from(wet[wet.len() / 2]);
    let map = stage.picture(&from_above([middle, 3500.0], 54.0), SIZE);
    let [river, beside] = [48, 88].map(|x| map.mean([x - 1, x + 1], [26, 28]));
    assert!(river[2] > river[0] && beside[2] < beside[0], "{river:?} {beside:?}");

    stage.settings.clouds = 0.0;
    let ground = stage.landscape.terrain.wait_for_ground(middle, 3500.0).unwrap().unwrap();
    let camera = Camera::new([middle, ground + 2.0, 3500.0], 180.0, -15.0);
    let before = stage.picture(&camera, SIZE);
    stage.settings.seconds = 0.4;
    assert!(stage.picture(&camera, SIZE).difference(&before) > 0.5);
}

#[test]
fn water_mirrors_a_mountain_that_is_outside_the_picture_in_every_mode() {
    let camera = Camera::new([1000.0, 12.0, 1800.0], 0.0, -14.0);
    let camera = crate::rig::with_lens(camera, hiz_terrain::Lens::Perspective(12.0));
    let mut look = all_of(Material::Rock);
    look.water_level = Some(10.0);
    let [open, mirrored] = [0.0, 700.0].map(|peak: f64| {
        let mut stage =
            Stage::new(terrain([257, 257], 8.0, |_, z| peak * (1.0 - (z - 60.0).abs() / 50.0).max(0.0)), look.clone());
        stage.settings.clouds = 0.0;
        let picture = stage.picture(&camera, SIZE);
        for cull in [Cull::None, Cull::Auto] {
            stage.settings.cull = cull;
            assert!(stage.picture(&camera, SIZE) == picture, "{cull:?}");
        }
        picture.mean([0, SIZE[0]], [0, SIZE[1]])[2]
    });
    assert!(mirrored < open - 20.0, "{mirrored} under the mountain, and {open} under the sky");
}

#[test]
fn the_shadows_of_clouds_cover_their_share_of_the_ground_and_move() {
    let mut stage = Stage::new(terrain([257, 257], 200.0, |_, _| 0.0), all_of(Material::Sand));
    (stage.settings.sun, stage.settings.haze) = (Sun::new(180.0, 60.0), 0.0);
    let mut shaded = |clouds, seconds| {
        (stage.settings.clouds, stage.settings.seconds) = (clouds, seconds);
        stage.picture(&Camera::new([25_600.0, 14_000.0, 25_600.0], 0.0, -90.0), SIZE)
    };
    let (clear, now, later) = (shaded(0.0, 0.0), shaded(0.5, 0.0), shaded(0.5, 60.0));
    let share = now.differences(&clear).iter().filter(|&&it| it > 10.0).count() as f64 / clear.pixels.len() as f64;
    assert!((0.3..0.6).contains(&share) && later.difference(&now) > 4.0, "{share}");
}

#[test]
fn at_high_quality_a_peak_rises_out_of_the_clouds_and_they_can_be_entered() {
    let peak = |x: f64, z: f64| (4000.0 - 120.0 * (x - 128.0).hypot(z - 128.0)).max(0.0);
    let mut stage = Stage::new(terrain([257, 257], 100.0, peak), all_of(Material::Grass));
    (stage.settings.clouds, stage.settings.haze) = (1.0, 0.0);
    let mut look = |quality, y, pitch| {
        stage.settings.quality = quality;
        stage.picture(&Camera::new([12_800.0, y, if pitch < 0.0 { 12_800.0 } else { 18_000.0 }], 0.0, pitch), SIZE)
    };
    let (bare, above) = (look(Quality::Medium, 9000.0, -90.0), look(Quality::High, 9000.0, -90.0));
    assert!(above.grey(5, 27) > bare.grey(5, 27) + 40.0 && above.grey(48, 27) < above.grey(5, 27) - 40.0);
    let (before, inside) = (look(Quality::Medium, 2700.0, 0.0), look(Quality::High, 2700.0, 0.0));
    let contrast = |picture: &crate::lit::Picture| (picture.grey(48, 27) - picture.grey(5, 22)).abs();
    assert!(contrast(&inside) < 0.3 * contrast(&before), "{} {}", contrast(&inside), contrast(&before));
}
