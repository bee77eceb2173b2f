//! Block volumes: every mode gives the depth of `Cull::None`, and the surface has no gap.

use std::sync::Arc;

use hiz_terrain::{
    Block, Camera, Caves, Cull, DebugView, Edit, Habitat, Lens, Lod, PlantKind, Scene, Shading, Terrain, Threaded, Tool,
};

use crate::rig::{Rig, SIZE, flat, ground_pixels, heightmap, with_lens};

const EYE: [f64; 3] = [300.5, 42.5, 300.5];

/// A hill, 100 m high at (300, 300), with a tunnel through it at 40 m, a shaft, and sealed galleries round about.
fn hill(spacing: f64) -> Rig {
    let metres = |x: f64, z: f64| {
        let (x, z) = (x * spacing - 300.0, z * spacing - 300.0);
        100.0 * (-(x * x + z * z) / 9000.0).exp() + (x / 3.1).sin() * (z / 2.3).cos()
    };
    let map = Arc::new(heightmap([(600.0 / spacing) as u32; 2], spacing, metres));
    let (mut caves, terrain) = (Caves::new(map.clone()), Terrain::new(Threaded::new(map)).unwrap());
    let mut dig = |from, to| caves.fill(&terrain, from, to, Block::AIR).unwrap();
    dig([190.0, 40.0, 298.0], [410.0, 44.0, 303.0]);
    dig([330.0, 40.0, 301.0], [335.0, 110.0, 310.0]);
    for (y, z) in [10.0, 26.0].into_iter().flat_map(|y| (0..9).map(move |nth| (y, 236.0 + 16.0 * f64::from(nth)))) {
        dig([250.0, y, z], [350.0, y + 3.0, z + 3.0]);
    }
    let mut rig = Rig::new(terrain, Lod::Error(4.0));
    caves.wait_for(&mut rig.landscape.terrain, EYE).unwrap();
    rig.landscape.caves = Some(caves);
    rig
}

fn edit(rig: &mut Rig, from: [f64; 3], to: [f64; 3], block: Block) {
    let caves = rig.landscape.caves.as_mut().unwrap();
    caves.fill(&rig.landscape.terrain, from, to, block).unwrap();
    caves.wait_for(&mut rig.landscape.terrain, EYE).unwrap();
}

fn middle(depths: &[f32]) -> f32 {
    depths[(SIZE[1] / 2 * SIZE[0] + SIZE[0] / 2) as usize]
}

#[test]
fn mouths_rock_and_edits_are_lossless_on_fine_and_coarse_terrain() {
    for spacing in [0.5, 7.0] {
        let mut rig = hill(spacing);
        let through = rig.check(&Camera::new([170.0, 43.5, 300.5], 90.0, 0.0), SIZE);
        assert!(middle(&through).is_infinite(), "the sky shows through the hill");
        for camera in [
            Camera::new([225.0, 43.0, 301.0], 262.0, -12.0),
            Camera::new([332.0, 42.0, 303.0], 10.0, 80.0),
            Camera::new([333.0, 120.0, 305.0], 30.0, -85.0),
            Camera::new([300.0, 42.0, 298.05], 80.0, 0.0),
            Camera::new([300.0, 35.0, 280.0], 170.0, -10.0),
            with_lens(Camera::new([150.0, 60.0, 300.0], 90.0, -15.0), Lens::Orthographic(60.0)),
        ] {
            rig.check(&camera, SIZE);
        }
        let along = Camera::new(EYE, 90.0, 0.0);
        edit(&mut rig, [310.0, 42.0, 300.0], [310.0, 42.0, 300.0], Block::painted([255, 0, 0]));
        assert!((middle(&rig.check(&along, SIZE)) - 9.5).abs() < 1e-3);
        edit(&mut rig, [310.0, 42.0, 300.0], [310.0, 42.0, 300.0], Block::AIR);
        assert!(middle(&rig.check(&along, SIZE)).is_infinite());
    }
}

#[test]
fn no_pinhole_shows_sky_where_blocks_meet_each_other_or_the_ground() {
    let mut rig = hill(0.5);
    for step in (0..12).map(f64::from) {
        let on_mouth = Camera::new([196.0 + step, 62.0, 292.0 + 1.3 * step], 0.0, 0.0).looking_at([212.0, 41.0, 300.0]);
        let in_gallery = Camera::new([260.0 + 7.0 * step, 11.3, 301.7], 77.0 + 31.0 * step, 5.0 * step - 30.0);
        for camera in [with_lens(on_mouth, Lens::Perspective(30.0)), in_gallery] {
            let depths = rig.check(&camera, SIZE);
            assert_eq!(ground_pixels(&depths), depths.len(), "{camera:?}");
        }
    }
}

#[test]
fn cave_walls_hide_the_terrain_and_other_caves_and_sabotage_shows() {
    let mut rig = hill(0.5);
    let camera = Camera::new([300.0, 11.5, 301.5], 20.0, 15.0);
    rig.check(&camera, SIZE);
    let (clusters, chunks) =
        (rig.in_frustum(), rig.reference.view.selection(&rig.landscape.terrain).chunks_in_frustum());
    for mode in &mut rig.modes {
        let stats = mode.view.stats();
        assert!(20 * stats.clusters_drawn < clusters && (1..chunks / 4).contains(&stats.chunks.drawn), "{stats:?}");
    }
    // With the search off, occlusion has to do the same.
    rig.modes.iter_mut().for_each(|mode| mode.settings.cave_culling.search = false);
    rig.check(&camera, SIZE);
    assert!(rig.modes.iter_mut().all(|mode| mode.view.stats().chunks.drawn < chunks / 2));
    rig.modes.iter_mut().for_each(|mode| mode.settings.sabotage = true);
    let camera = Camera::new([260.0, 42.0, 300.0], 90.0, 0.0);
    rig.differences(&camera, SIZE);
    assert!(rig.differences(&camera, SIZE).iter().all(|&pixels| pixels > 0));
}

#[test]
fn walls_hide_plants_and_none_hangs_over_a_hole() {
    let mut rig = hill(0.5);
    rig.landscape.set_plants(vec![PlantKind::scattered("bush".parse().unwrap(), Habitat::new(0.2))]).unwrap();
    let down_the_shaft = with_lens(Camera::new([333.0, 130.0, 305.0], 0.0, -90.0), Lens::Orthographic(1.0));
    assert!(rig.check(&down_the_shaft, [32, 32]).iter().all(|&depth| depth > 89.0));
    for (camera, share) in [(Camera::new([300.0, 11.5, 301.5], 20.0, 15.0), 1000), (Camera::new(EYE, 270.0, 0.0), 10)] {
        rig.check(&camera, SIZE);
        let in_frustum = rig.reference.view.plant_census().in_frustum;
        for stats in rig.modes.iter_mut().map(|mode| mode.view.stats()) {
            assert!(share * stats.plants.drawn < in_frustum, "{stats:?} of {in_frustum}");
        }
    }
}

#[test]
fn a_cave_is_closed_as_its_ground_is_edited_and_then_built_into_the_new() {
    let mut rig = hill(0.5);
    let camera = Camera::new([300.0, 120.0, 300.5], 0.0, -90.0);
    rig.landscape.edit(&Edit::new(Tool::Flatten(41.5), [300.0, 300.0], 20.0)).unwrap();
    assert!((middle(&rig.check(&camera, SIZE)) - 78.5).abs() < 0.01);
    rig.landscape.caves.as_mut().unwrap().wait_for(&mut rig.landscape.terrain, EYE).unwrap();
    let depths = rig.check(&camera, SIZE);
    assert!((middle(&depths) - 80.0).abs() < 0.01 && ground_pixels(&depths) == depths.len());
}

#[test]
fn without_the_layer_the_hill_is_whole_and_no_style_changes_the_depth() {
    let mut rig = hill(0.5);
    let camera = Camera::new([195.0, 43.5, 300.5], 90.0, 0.0);
    let truth = rig.check(&camera, SIZE);
    let Rig { offscreen, landscape, reference, .. } = &mut rig;
    let mut picture = |change: fn(&mut hiz_terrain::Settings)| {
        let mut settings = flat(Cull::Auto, Lod::Error(4.0));
        change(&mut settings);
        offscreen.wait_for(landscape, &camera, SIZE, &settings).unwrap();
        offscreen.draw(&mut reference.view, landscape, &camera, SIZE, &settings).unwrap();
        (offscreen.depth().unwrap(), offscreen.color().unwrap())
    };
    assert!(middle(&picture(|settings| settings.layers.caves = false).0) < 30.0);
    assert!(picture(|settings| settings.shading = Shading::Direct).0 == truth);
    let plain = picture(|_| ()).1;
    assert!(picture(|settings| settings.debug = Some(DebugView::CaveSearch)).1 != plain);
    assert!(picture(|settings| settings.debug = Some(DebugView::CaveBoxes(2))).1 != plain);
}

#[test]
fn a_scene_places_models_and_names_the_line_of_a_mistake() {
    let folder = tempfile::tempdir().unwrap();
    let open = |model: &str| {
        std::fs::write(
            folder.path().join("scene.toml"),
            format!("version = 1\n[[blocks]]\nfile = 'mine.vox'\n{model}"),
        )
        .unwrap();
        Scene::open(folder.path().join("scene.toml"))
    };
    let model = open("at = [120, 80.5]\nlift = -6\nyaw = -90\nplace = 'in'").unwrap().blocks.remove(0);
    let place = model.placement;
    assert_eq!((place.at, place.lift, place.quarter_turns, place.digs), ([120.0, 80.5], -6.0, -1, true));
    assert_eq!(model.path, folder.path().join("mine.vox"));
    for (text, cause) in
        [("at = [1, 2, 3]", "line 4: at"), ("at = [1, 2]\nyaw = 45", "line 5: yaw"), ("", "needs `at`")]
    {
        let error = open(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
