//! Bounds, occluders, pages, shadows, plants and caves follow edits.

use std::sync::Arc;

use hiz_terrain::{
    Camera, Edit, Habitat, Heightmap, Landscape, Lod, Look, Material, PlantKind, ReadOptions, Road, Sun, Terrain,
    Threaded, Tool,
};

use crate::lit::{Stage, all_of, from_above};
use crate::rig::{Rig, SIZE, ground_pixels, heightmap, hills, terrain};

#[test]
fn bounds_and_occluders_follow_each_kind_of_edit_and_its_undoing() {
    let mut rig = Rig::new(terrain([1100, 300], 1.0, |x, z| hills(x, z) / 10.0), Lod::default());
    rig.landscape.set_plants(vec![PlantKind::scattered("bush".parse().unwrap(), Habitat::new(0.01))]).unwrap();
    let camera = Camera::new([20.0, 16.0, 150.0], 90.0, 0.0);
    let middle = |depths: &[f32]| depths[(SIZE[1] / 2 * SIZE[0] + SIZE[0] / 2) as usize];
    let (before, drawn) = (rig.check(&camera, SIZE), rig.drawn());

    rig.landscape.edit(&Edit::new(Tool::Raise(90.0), [120.0, 150.0], 70.0)).unwrap();
    let raised = rig.check(&camera, SIZE);
    assert!(middle(&raised) < 50.0 && ground_pixels(&raised) > ground_pixels(&before));
    assert!(rig.drawn().iter().zip(&drawn).all(|(now, then)| now < then), "the hill should hide what is behind it");
    rig.landscape.edit(&Edit::new(Tool::Hole, [120.0, 150.0], 75.0)).unwrap();
    assert!(middle(&rig.check(&camera, SIZE)) > 170.0);
    rig.landscape.undo(1).unwrap();
    rig.landscape.edit(&Edit::new(Tool::Flatten(-40.0), [120.0, 150.0], 160.0)).unwrap();
    rig.check(&camera, SIZE);
    rig.check(&Camera::new([120.0, -35.0, 150.0], 70.0, 10.0), SIZE);
    rig.landscape.undo(2).unwrap();
    let after = rig.check(&camera, SIZE);
    assert!(after.iter().zip(&before).filter(|&(a, b)| a != b && (a / b - 1.0).abs() > 1e-3).count() < 20);
}

#[test]
fn pages_and_shadows_follow_edits_as_if_the_ground_had_always_been_so() {
    let (camera, size) = (from_above([256.0, 256.0], 200.0), [100, 100]);
    let edits = [
        Edit::new(Tool::Raise(40.0), [256.0, 290.0], 20.0),
        Edit::new(Tool::Paint(Material::Snow), [200.0, 200.0], 25.0),
    ];
    let staged = || {
        let mut stage = Stage::new(terrain([513, 513], 1.0, |_, _| 0.0), all_of(Material::Sand));
        stage.settings.sun = Sun::new(180.0, 25.0);
        stage
    };
    let mut stage = staged();
    let before = stage.picture(&camera, size);
    edits.iter().for_each(|edit| stage.landscape.edit(edit).unwrap());
    let after = stage.picture(&camera, size);
    assert!(after.grey(50, 45) < 0.75 * before.grey(50, 45), "the hill should cast a shadow to the north");
    assert!(after.mean([19, 25], [19, 25])[2] > before.mean([19, 25], [19, 25])[2] + 30.0, "the snow should show");
    stage.landscape.undo(2).unwrap();
    assert!(stage.picture(&camera, size).difference(&before) < 0.3);
    drop(stage);

    let mut fresh = staged();
    edits.iter().for_each(|edit| fresh.landscape.edit(edit).unwrap());
    assert!(fresh.picture(&camera, size).difference(&after) < 0.05);
}

#[test]
fn plants_leave_ground_that_is_painted_or_cut_and_come_back() {
    let mut rig = Rig::new(terrain([257, 257], 1.0, |_, _| 0.0), Lod::default());
    let (mut habitat, mut look) = (Habitat::new(0.02), Look::default());
    habitat.materials = Material::ALL.map(|material| f64::from(material == Material::Grass));
    look.rules = Some(Vec::new());
    rig.landscape.set_look(look).unwrap();
    rig.landscape.set_plants(vec![PlantKind::scattered("bush".parse().unwrap(), habitat)]).unwrap();
    let count = |rig: &mut Rig| {
        rig.check(&Camera::new([128.0, 30.0, 250.0], 0.0, -20.0), [64, 1080]);
        f64::from(rig.reference.view.plant_census().in_range)
    };
    let all = count(&mut rig);
    for tool in [Tool::Paint(Material::Rock), Tool::Hole] {
        let mut edit = Edit::new(tool, [128.0, 128.0], 102.0);
        edit.hardness = 1.0;
        rig.landscape.edit(&edit).unwrap();
        assert!((count(&mut rig) / all - 0.5).abs() < 0.06, "{tool:?}");
        rig.landscape.undo(1).unwrap();
        assert_eq!(count(&mut rig), all);
    }
}

#[test]
fn edits_past_the_old_range_give_the_same_picture_when_saved_and_reopened() {
    let folder = tempfile::tempdir().unwrap();
    let mut by_relief = Look::default();
    by_relief.rules = Some(vec!["snow,altitude=60%..".parse().unwrap()]);
    let pictures = |stage: &mut Stage| {
        [Look::default(), by_relief.clone()].map(|look| {
            stage.landscape.set_look(look).unwrap();
            stage.picture(&Camera::new([3840.0, 7000.0, 3840.0], 0.0, -90.0), [64; 2])
        })
    };
    let streamed = |map: &Arc<Heightmap>| Terrain::new(Threaded::new(map.clone())).unwrap();
    let mut map = Arc::new(heightmap([257, 257], 30.0, |x, z| 14.0 * hills(x, z)));
    let mut stage = Stage::new(streamed(&map), Look::default());
    // The second round edits a file that has edits already.
    for (tool, name) in [(Tool::Raise(2500.0), "raised.hzt"), (Tool::Flatten(-900.0), "dug.hzt")] {
        stage.landscape.edit(&Edit::new(tool, [2500.0, 2500.0], 900.0)).unwrap();
        let (live, path) = (pictures(&mut stage), folder.path().join(name));
        map.save(stage.landscape.terrain.edits(), &path, |_| ()).unwrap();
        map = Arc::new(Heightmap::open(&[path], &ReadOptions::default()).unwrap());
        stage.landscape = Landscape::new(streamed(&map));
        for (reopened, live) in pictures(&mut stage).iter().zip(&live) {
            assert!(reopened.difference(live) < 0.1, "{name}: {}", reopened.difference(live));
        }
    }
}

#[test]
fn a_roads_edge_is_crisp_on_a_coarse_grid() {
    let mut stage = Stage::new(terrain([65, 65], 30.0, |_, _| 0.0), all_of(Material::Grass));
    let (camera, size) = (from_above([1000.0, 1000.0], 8.0), [64, 64]);
    let (bare, mut road) =
        (stage.picture(&camera, size), Road::new([[1000.0, 0.0, 700.0], [1000.0, 0.0, 1300.0]], 3.0));
    road.material = Material::Snow;
    stage.landscape.add_road(&road).unwrap();
    let paved = stage.picture(&camera, size);
    // Its edges are 12 pixels from the middle, and a pixel is 12.5 cm.
    let gain = |x: u32| paved.mean([x, x + 1], [0, 64])[2] - bare.mean([x, x + 1], [0, 64])[2];
    let [on, off] = [[23, 32, 40], [2, 16, 47]].map(|columns| columns.map(gain));
    assert!(on.iter().all(|&gain| gain > 80.0) && off.iter().all(|gain| gain.abs() < 8.0), "{on:?} {off:?}");
}
