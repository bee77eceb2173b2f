//! Calibrated lenses, normals and classes.

use hiz_terrain::{Camera, Class, Cull, Layers, Lens, Lod, Look, PlantKind, PlantPosition};

use crate::lit::Stage;
use crate::rig::{Rig, SIZE, cube, hills, scaled, terrain, with_lens};

#[test]
fn off_centre_lenses_are_lossless_even_where_the_axis_is_outside_the_picture() {
    let mut rig = Rig::new(terrain([385, 300], 2.0, hills), Lod::default());
    let camera = Camera::new([180.0, hills(90.0, 125.0) + 6.0, 250.0], 100.0, 10.0);
    for intrinsics in [[300.0, 120.0, 40.0, 20.0], [150.0, 150.0, 700.0, -60.0], [2000.0, 2100.0, -900.0, -300.0]] {
        let depths = rig.check(&with_lens(camera, Lens::from_intrinsics(intrinsics, SIZE).unwrap()), SIZE);
        assert!(depths.iter().any(|depth| depth.is_finite()), "{intrinsics:?}");
    }
}

#[test]
fn each_pixel_has_the_class_depth_and_normal_that_its_ray_meets() {
    let mut look = Look::default();
    look.water_level = Some(17.8);
    let mut stage = Stage::new(terrain([129, 129], 2.0, |column, _| column / 2.0), look);
    // It is near enough to be drawn as a mesh.
    let mut boulder = PlantPosition::new(73.0, 124.0);
    boulder.scale = Some(5.0);
    stage.landscape.set_plants(vec![PlantKind::listed("boulder".parse().unwrap(), vec![boulder])]).unwrap();
    stage.landscape.add_instance(&cube(), &scaled([95.0, 26.0, 142.0], 30.0, [12.0, 20.0, 6.0])).unwrap();
    let size = [96, 64];
    let camera = with_lens(
        Camera::new([60.0, 24.0, 128.0], 90.0, -5.0),
        Lens::from_intrinsics([90.0, 60.0, 40.0, 20.0], size).unwrap(),
    );
    for cull in [Cull::Cpu, Cull::Auto] {
        stage.settings.cull = cull;
        stage.picture(&camera, size);
        let (depths, surfaces) =
            (stage.offscreen.depth().unwrap(), stage.offscreen.normals_and_classes(&mut stage.view).unwrap());
        let (mut agreed, mut others) = ([0; 6], 0);
        for (at, (&depth, (normal, class))) in (0..).zip(depths.iter().zip(surfaces)) {
            let [from, along] = camera.ray([at % size[0], at / size[0]].map(|pixels| f64::from(pixels) + 0.5), size);
            let hit =
                stage.landscape.wait_until_exact(|it| it.cast_ray(from, along, 1e5, Layers::default())).unwrap().value;
            let agrees = hit.map_or((class, normal) == (Class::Sky, [0.0; 3]), |hit| {
                let dot = |a: [f64; 3], b: [f64; 3]| (0..3).map(|axis| a[axis] * b[axis]).sum::<f64>();
                let is_as_far = (hit.distance / dot(along, along).sqrt() / f64::from(depth) - 1.0).abs() < 0.01;
                // A rock is shaded smoothly.
                let least = if class == Class::Plant { 0.5 } else { 0.999 };
                hit.class == class && is_as_far && dot(hit.normal, normal.map(f64::from)) > least
            });
            *if agrees { &mut agreed[class as usize] } else { &mut others } += 1;
        }
        let seen =
            [Class::Sky, Class::Ground, Class::Water, Class::Plant, Class::Model].map(|class| agreed[class as usize]);
        assert!(others < 15 && seen.iter().all(|&pixels| pixels > 15), "{cull:?}: {seen:?} and {others} others");
    }
}
