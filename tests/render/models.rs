//! Instances of models: culled losslessly, seen from afar, and casting shadows.

use hiz_terrain::{Camera, Cull, Lens, Lod, Material, Sun};

use crate::lit::{Stage, all_of, from_above};
use crate::rig::{Rig, SIZE, cube, hills, scaled, terrain, with_lens};

#[test]
fn moving_instances_are_lossless_and_those_behind_hills_are_culled() {
    let (mut rig, cube) = (Rig::new(terrain([385, 300], 2.0, hills), Lod::default()), cube());
    let pose = |nth: u32, step: f64| {
        let (x, z) = (20.0 + 18.0 * f64::from(nth % 40) + 7.0 * step, 20.0 + 22.0 * f64::from(nth / 40));
        scaled([x, hills(x / 2.0, z / 2.0), z], 17.0 * f64::from(nth) + 40.0 * step, [1.0, 9.0, 3.0])
    };
    let ids: Vec<_> = (0..1000).map(|nth| rig.landscape.add_instance(&cube, &pose(nth, 0.0)).unwrap()).collect();
    let low = Camera::new([180.0, hills(90.0, 125.0) + 6.0, 250.0], 100.0, 0.0);
    let off_centre = with_lens(low, Lens::from_intrinsics([200.0, 150.0, -40.0, 130.0], SIZE).unwrap());
    let within = Camera::new(pose(410, 2.0).position, 0.0, 30.0);
    let plan = with_lens(Camera::new([0.0, 150.0, 0.0], 135.0, -20.0), Lens::Orthographic(200.0));
    for (step, camera) in [plan, off_centre, within, low].iter().enumerate() {
        (0..).zip(&ids).for_each(|(nth, &id)| rig.landscape.move_instance(id, &pose(nth, step as f64)).unwrap());
        rig.check(camera, SIZE);
    }
    let in_frustum = {
        rig.reference.settings.cull = Cull::Frustum;
        rig.check(&low, SIZE);
        rig.reference.view.stats().instances_drawn
    };
    for mode in &mut rig.modes {
        let drawn = mode.view.stats().instances_drawn;
        assert!(drawn > 0 && 2 * drawn < in_frustum && in_frustum < 1000, "{drawn} of {in_frustum}");
    }
}

#[test]
fn an_instance_shows_at_any_distance_and_close_to_the_eye_until_it_is_removed() {
    let mut rig = Rig::new(terrain([129, 129], 2.0, |_, _| 0.0), Lod::default());
    let camera = with_lens(Camera::new([128.0, 900.0, 128.0], 0.0, 0.0), Lens::Perspective(1.0));
    let id = rig.landscape.add_instance(&cube(), &scaled([0.0; 3], 0.0, [1.0; 3])).unwrap();
    let middle = |rig: &mut Rig| rig.check(&camera, SIZE)[(SIZE[1] / 2 * SIZE[0] + SIZE[0] / 2) as usize];
    for metres in [60_000.0, 3.0] {
        let side = metres as f32 / 600.0;
        rig.landscape.move_instance(id, &scaled([128.0, 900.0, 128.0 - metres], 0.0, [side; 3])).unwrap();
        assert!((middle(&mut rig) / (metres as f32 - side / 2.0) - 1.0).abs() < 1e-4, "{metres}");
    }
    rig.landscape.remove_instance(id).unwrap();
    assert!(middle(&mut rig).is_infinite());
}

#[test]
fn a_tower_outside_the_picture_casts_a_shadow_that_moves_with_it_in_every_mode() {
    let mut stage = Stage::new(terrain([257, 257], 2.0, |_, _| 0.0), all_of(Material::Sand));
    (stage.settings.sun, stage.settings.clouds) = (Sun::new(270.0, 30.0), 0.0);
    let (camera, size) = (from_above([256.0, 256.0], 64.0), [64, 64]);
    let tower = |z: f64| scaled([190.0, 40.0, z], 0.0, [12.0, 80.0, 12.0]);
    let (bare, id) = (stage.picture(&camera, size), stage.landscape.add_instance(&cube(), &tower(0.0)).unwrap());
    for (z, expected) in [(240.0, [true, false]), (272.0, [false, true])] {
        stage.landscape.move_instance(id, &tower(z)).unwrap();
        let picture = stage.picture(&camera, size);
        assert_eq!([16, 48].map(|row| picture.grey(32, row) < 0.8 * bare.grey(32, row)), expected);
        for cull in [Cull::None, Cull::Auto, Cull::Cpu] {
            stage.settings.cull = cull;
            assert!(stage.picture(&camera, size) == picture, "{cull:?}");
        }
    }
    stage.settings.layers.models = false;
    assert!(stage.picture(&camera, size) == bare);
}
