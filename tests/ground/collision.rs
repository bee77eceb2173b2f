//! Plants, blocks, water and models as a physics engine and a ray meet them, with no view.

use hiz_terrain::{
    Block, Bounds, Class, Collider, Edit, Hit, Landscape, Layers, Look, Model, PlantKind, PlantPosition, Pose, Tool,
};

use crate::{exactly, hillside, plants, wooded_hillside};

const DOWN: [f64; 3] = [0.0, -1.0, 0.0];
const EAST: [f64; 3] = [1.0, 0.0, 0.0];

#[track_caller]
fn cast(landscape: &mut Landscape, from: [f64; 3], along: [f64; 3]) -> Hit {
    exactly(landscape, |it| it.cast_ray(from, along, 1e3, Layers::default())).expect("it meets something")
}

#[track_caller]
fn assert_meets(hit: Hit, class: Class, distance: f64) {
    assert!(hit.class == class && (hit.distance - distance).abs() < 0.01, "{hit:?}");
}

/// A level tunnel from 50 to 54 m, which comes out of the slope between X = 160 and 176.
fn tunnel() -> Landscape {
    let mut landscape = hillside();
    let caves = landscape.caves.as_mut().unwrap();
    caves.fill(&landscape.terrain, [150.5, 50.5, 300.5], [259.5, 53.5, 303.5], Block::AIR).unwrap();
    landscape
}

#[test]
fn plants_have_the_same_ids_in_any_rectangle_run_and_origin() {
    let mut landscape = wooded_hillside();
    let whole = plants(&mut landscape, [100.0, 100.0], [300.0, 200.0]);
    let counts = [0, 1, 2].map(|kind| whole.iter().filter(|plant| plant.kind == kind).count());
    assert!((170..230).contains(&counts[0]) && counts[1] > 20 && counts[2] > 1700, "{counts:?}");
    assert!(whole.is_sorted_by(|a, b| a.id < b.id));
    assert!(whole.iter().all(|plant| (-1.5..0.01).contains(&(plant.position[1] - 10.0 - plant.position[0] / 4.0))));

    let mut other = wooded_hillside();
    other.terrain.set_origin([200.0, 50.0, 100.0]).unwrap();
    let mut halves = plants(&mut other, [-3.0, 0.0], [100.0, 100.0]);
    halves.extend(plants(&mut other, [-100.0, 0.0], [-3.0, 100.0]));
    halves.sort_by_key(|plant| plant.id);
    assert!(halves.iter().map(|plant| plant.id).eq(whole.iter().map(|plant| plant.id)));
    assert!(halves.iter().zip(&whole).all(|(a, b)| (a.position[1] + 50.0 - b.position[1]).abs() < 1e-6));

    assert!(landscape.plants_in([f64::NAN; 2], [1.0; 2], 0.0).is_err());
    assert_eq!(plants(&mut landscape, [-90.0; 2], [-9.0; 2]), []);
}

#[test]
fn a_tree_is_a_cylinder_a_rock_is_a_ball_and_grass_stops_nothing() {
    for plant in plants(&mut wooded_hillside(), [100.0; 2], [200.0; 2]) {
        match (plant.kind, plant.collider) {
            (0, Some(Collider::Cylinder { radius, half_height, .. })) => {
                assert!(
                    (0.05..0.7).contains(&radius) && (0.3..=0.5).contains(&(half_height / plant.height)),
                    "{plant:?}"
                )
            }
            (1, Some(Collider::Ball { centre, radius, .. })) => {
                assert!((centre[1] + radius - plant.position[1] - plant.height).abs() < 0.1, "{plant:?}")
            }
            (2, None) => {}
            _ => panic!("{plant:?}"),
        }
    }
}

#[test]
fn a_removed_plant_stays_gone_under_later_edits_and_the_others_stay() {
    let mut landscape = wooded_hillside();
    let ids = |landscape: &mut Landscape| -> Vec<_> {
        plants(landscape, [100.0; 2], [160.0; 2]).iter().map(|plant| plant.id).collect()
    };
    let mut left = ids(&mut landscape);
    landscape.remove_plant(left.remove(3)).unwrap();
    assert_eq!(ids(&mut landscape), left);
    landscape.edit(&Edit::new(Tool::Raise(0.5), [130.0; 2], 80.0)).unwrap();
    assert_eq!(ids(&mut landscape), left);
}

#[test]
fn a_ray_meets_a_trunk_until_it_is_felled() {
    let mut landscape = hillside();
    landscape
        .set_plants(vec![PlantKind::listed("spruce".parse().unwrap(), vec![PlantPosition::new(200.0, 200.0)])])
        .unwrap();
    let [tree] = plants(&mut landscape, [0.0; 2], [600.0; 2])[..] else { panic!() };
    let (from, to) = ([200.0, 60.4, 190.0], [200.0, 60.4, 210.0]);
    let hit = cast(&mut landscape, from, [0.0, 0.0, 1.0]);
    assert!(hit.plant == Some(tree.id) && hit.class == Class::Plant && (9.3..10.0).contains(&hit.distance), "{hit:?}");

    let mut bare = Layers::default();
    bare.plants = false;
    let sights = |landscape: &mut Landscape| {
        [Layers::default(), bare].map(|layers| exactly(landscape, |it| it.line_of_sight(from, to, layers)))
    };
    assert_eq!(sights(&mut landscape), [false, true]);
    landscape.remove_plant(tree.id).unwrap();
    assert_eq!(sights(&mut landscape), [true, true]);
}

#[test]
fn a_ray_meets_the_sea_and_a_model_where_it_has_been_moved_to() {
    let (mut landscape, mut look) = (hillside(), Look::default());
    look.water_level = Some(30.0);
    landscape.set_look(look).unwrap();
    assert_meets(cast(&mut landscape, [20.0, 100.0, 300.0], DOWN), Class::Water, 70.0);
    assert_meets(cast(&mut landscape, [200.0, 100.0, 300.0], DOWN), Class::Ground, 40.0);

    let cube = Model::from_bytes(include_bytes!("../../data/crate.gltf")).unwrap();
    let mut pose = Pose::new([200.0, 80.0, 300.0], 45.0);
    pose.scale = [2.0, 4.0, 2.0];
    let id = landscape.add_instance(&cube, &pose).unwrap();
    let top = cast(&mut landscape, [200.0, 100.0, 300.0], DOWN);
    assert_meets(top, Class::Model, 18.0);
    assert!(top.instance == Some(id) && top.normal[1] > 0.999);
    assert_meets(cast(&mut landscape, [190.0, 80.0, 300.2], EAST), Class::Model, 10.2 - 2f64.sqrt());

    landscape.terrain.set_origin([200.0, 0.0, 300.0]).unwrap();
    assert_meets(cast(&mut landscape, [0.0, 100.0, 0.0], DOWN), Class::Model, 18.0);
    landscape.move_instance(id, &Pose::new([0.0, 90.0, 0.0], 0.0)).unwrap();
    assert_meets(cast(&mut landscape, [0.0, 100.0, 0.0], DOWN), Class::Model, 9.5);
    assert!(landscape.move_instance(id, &Pose::new([f64::NAN; 3], 0.0)).is_err());

    landscape.remove_instance(id).unwrap();
    assert_meets(cast(&mut landscape, [0.0, 100.0, 0.0], DOWN), Class::Ground, 40.0);
    landscape.add_instance(&cube, &pose).unwrap();
    assert!(landscape.move_instance(id, &pose).is_err() && landscape.remove_instance(id).is_err());
}

#[test]
fn an_endless_ray_along_a_models_triangles_meets_what_a_long_one_does() {
    let mut landscape = hillside();
    let turbine = Model::from_bytes(include_bytes!("../../data/turbine.gltf")).unwrap();
    landscape.add_instance(&turbine, &Pose::new([200.0, 500.0, 300.0], 0.0)).unwrap();
    for (x, y) in (160..240).flat_map(|x| (500..620).map(move |y| (f64::from(x) + 0.6, f64::from(y) + 0.58))) {
        let cast = |length| landscape.cast_ray([x, y, 400.0], [0.0, 0.0, -1.0], length, Layers::default()).value;
        assert_eq!(cast(f64::INFINITY), cast(1e4));
    }
}

#[test]
fn the_ground_rays_and_sight_lines_are_right_at_a_caves_mouth_and_in_its_tunnel() {
    let mut landscape = tunnel();
    landscape.update().unwrap();
    let early = landscape.terrain.ground(170.0, 302.0);
    assert!(!early.is_exact || early.value.unwrap().height == 50.0, "{early:?}");

    let floor = exactly(&mut landscape, |it| it.terrain.ground(170.0, 302.0)).unwrap();
    assert!((floor.height - 50.0).abs() < 0.01 && floor.normal == [0.0, 1.0, 0.0], "{floor:?}");
    assert_meets(cast(&mut landscape, [170.0, 100.0, 302.0], DOWN), Class::Cave, 50.0);
    assert_meets(cast(&mut landscape, [200.0, 100.0, 302.0], DOWN), Class::Ground, 40.0);
    assert_meets(cast(&mut landscape, [100.0, 52.0, 302.0], EAST), Class::Cave, 160.0);
    assert_meets(cast(&mut landscape, [200.0, 52.0, 302.0], [0.0, 1.0, 0.0]), Class::Cave, 2.0);

    let mut sees = |to| exactly(&mut landscape, |it| it.terrain.line_of_sight([240.0, 52.0, 302.0], to));
    assert_eq!([[100.0, 52.0, 302.0], [200.0, 51.0, 301.0], [240.0, 52.0, 320.0]].map(&mut sees), [true, true, false]);
}

#[test]
fn blocks_line_a_tunnel_and_the_patch_is_open_at_its_mouth() {
    let mut landscape = tunnel();
    let bounds = Bounds::new([200.0, 40.0, 290.0], [210.0, 58.0, 310.0]);
    let boxes = exactly(&mut landscape, |it| it.terrain.blocks_in(&bounds).unwrap());
    let is_solid =
        |at: [f64; 3]| boxes.iter().any(|it| (0..3).all(|axis| (it.min[axis]..it.max[axis]).contains(&at[axis])));
    for [y, z] in [[49.5, 302.0], [54.5, 302.0], [52.0, 299.5], [52.0, 304.5]] {
        assert!(is_solid([205.5, y, z]), "{y} {z}");
    }
    assert!([[50.1, 300.1], [53.9, 303.9]].iter().all(|&[y, z]| !is_solid([205.5, y, z])));
    assert!(landscape.terrain.blocks_in(&Bounds::new([0.0; 3], [300.0; 3])).is_err());

    let mut has_hole = |x: f64| {
        exactly(&mut landscape, |it| it.terrain.height_patch([x, 300.5], [x + 1.0, 303.5]).unwrap())
            .holes
            .contains(&true)
    };
    assert_eq!([168.5, 220.5].map(&mut has_hole), [true, false]);
}
