//! Seeded random terrains and cameras. `PROPTEST_CASES` makes the search longer.

use hiz_terrain::{Camera, Heightmap, Lens, Lod, Terrain, Threaded};
use proptest::prelude::*;

use crate::rig::{Rig, hills};

fn config() -> ProptestConfig {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { ProptestConfig::default().cases } else { 10 };
    ProptestConfig {
        cases,
        rng_seed: prop::test_runner::RngSeed::Fixed(11),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn culling_is_lossless_on_any_ground_from_anywhere(
        (width, height) in (2u32..2300, 2u32..260),
        (east, stretch, relief) in (0.1..30.0, 0.5..2.0, 0.0..3.0),
        (terrace, noise) in (prop_oneof![Just(1e-3), 1.0..40.0], prop_oneof![Just(0.0), 0.0..6.0]),
        lod in prop_oneof![Just(Lod::Distance), (0.5..8.0).prop_map(Lod::Error)],
        size in [1u32..400, 1u32..300],
        views in prop::array::uniform5((-0.1..1.1, -0.1..1.1, -2.0..2.5, 0.0..360.0, -1.0..0.7f64, 0.0..1.0f64)),
    ) {
        let sample = |at: u32| {
            let speckle = f64::from(at.wrapping_mul(0x9e37_79b1).rotate_left(13).wrapping_mul(0x85eb_ca6b) >> 24) / 255.0;
            (((hills((at % width).into(), (at / width).into()) / terrace).round() * terrace + noise * speckle) * relief * east) as f32
        };
        let map = Heightmap::from_metres(width, height, [east, east * stretch], &(0..width * height).map(sample).collect::<Vec<_>>());
        let mut rig = Rig::new(Terrain::new(Threaded::new(map.unwrap())).unwrap(), lod);
        let [across, down] = rig.landscape.terrain.layout().extent();
        for (x, z, lift, yaw, pitch, lens) in views {
            let ground = rig.landscape.terrain.wait_for_ground(x * across, z * down).unwrap().unwrap_or(0.0);
            let mut camera = Camera::new([x * across, ground + east * 10f64.powf(lift), z * down], yaw, 90.0 * pitch.powi(3));
            camera.roll = 180.0 * (lens * 7.0).fract().powi(4);
            camera.lens = if lens < 0.1 { Lens::Orthographic(east * 2000.0 * lens + 1.0) } else { Lens::Perspective(150.0 * lens * lens) };
            rig.check(&camera, size);
        }
    }
}
