//! Plants are drawn whole, where they stand, and culling them never changes the picture.

use hiz_terrain::{Camera, Cull, Habitat, Lens, Lod, PlantCull, PlantKind, PlantPosition, Settings, Shading, View};

use crate::rig::{Rig, SIZE, flat, hills, terrain, with_lens};

fn spruces(places: &[[f64; 2]]) -> PlantKind {
    let positions: Vec<_> = places.iter().map(|&[x, z]| PlantPosition::new(x, z)).collect();
    PlantKind::listed("spruce".parse().unwrap(), positions)
}

fn planted(samples: [u32; 2], spacing: f64, metres: impl Fn(f64, f64) -> f64, kinds: Vec<PlantKind>) -> Rig {
    let mut rig = Rig::new(terrain(samples, spacing, metres), Lod::default());
    rig.landscape.set_plants(kinds).unwrap();
    rig
}

fn wooded_hills() -> Rig {
    let mut kinds = [("larch", 0.004), ("grass", 0.5)]
        .map(|(model, density)| PlantKind::scattered(model.parse().unwrap(), Habitat::new(density)));
    (kinds[0].mesh_range, kinds[1].range) = (30.0, 90.0);
    planted([1100, 300], 1.0, |x, z| hills(x / 2.0, z / 2.0), kinds.into())
}

fn in_the_hills() -> Camera {
    Camera::new([180.0, hills(90.0, 125.0) + 3.0, 250.0], 80.0, 0.0)
}

fn drawn(rig: &mut Rig) -> Vec<u32> {
    rig.modes.iter_mut().map(|mode| mode.view.stats().plants.drawn).collect()
}

/// Checks that a frame is lossless, and returns the pixels that plants own.
#[track_caller]
fn plant_pixels(rig: &mut Rig, camera: &Camera, size: [u32; 2]) -> Vec<usize> {
    let depths = rig.check(camera, size);
    let mut bare = rig.reference.settings;
    bare.layers.plants = false;
    rig.offscreen.draw(&mut View::default(), &mut rig.landscape, camera, size, &bare).unwrap();
    let ground = rig.offscreen.depth().unwrap();
    (0..depths.len()).filter(|&pixel| depths[pixel] < 0.999 * ground[pixel]).collect()
}

#[test]
fn on_the_gpu_near_plants_hide_the_terrain_behind_them() {
    let mut boulder = PlantPosition::new(64.0, 240.0);
    boulder.scale = Some(8.0);
    let kind = PlantKind::listed("boulder".parse().unwrap(), vec![boulder]);
    let mut rig = planted([257, 257], 1.0, |x, z| 0.3 * (256.0 - z) + 0.2 * (x / 2.0).sin(), vec![kind]);
    let camera = with_lens(Camera::new([64.0, 6.0, 256.0], 0.0, 5.0), Lens::Perspective(25.0));
    rig.check(&camera, SIZE);
    rig.check(&camera, SIZE);
    let with_boulder = rig.drawn();
    rig.landscape.set_plants(Vec::new()).unwrap();
    rig.check(&camera, SIZE);
    for ((with, without), mode) in with_boulder.into_iter().zip(rig.drawn()).zip(&rig.modes) {
        assert_eq!(10 * with < 8 * without, mode.settings.cull == Cull::Gpu, "{with} of {without}");
    }
}

#[test]
fn depth_ties_are_found_where_two_plants_coincide_and_nowhere_else() {
    let mut boulder = PlantPosition::new(64.0, 100.0);
    (boulder.yaw, boulder.scale) = (Some(0.0), Some(3.0));
    let kind = || PlantKind::listed("boulder".parse().unwrap(), vec![boulder]);
    let camera = Camera::new([64.0, 4.0, 120.0], 0.0, -5.0);
    for copies in [1, 2] {
        let mut rig = planted([129, 129], 1.0, |_, _| 0.0, (0..copies).map(|_| kind()).collect());
        let covered = plant_pixels(&mut rig, &camera, SIZE).len();
        for samples in [1, 4] {
            let Rig { offscreen, landscape, reference, .. } = &mut rig;
            reference.settings.samples = samples;
            offscreen.draw(&mut reference.view, landscape, &camera, SIZE, &reference.settings).unwrap();
            let ties = offscreen.depth_ties(&mut reference.view).unwrap().iter().filter(|&&is_tie| is_tie).count();
            // With several samples, a tie in part of a pixel counts, so the outline is wider.
            let slack = (copies - 1) * covered / if samples == 1 { 20 } else { 6 };
            assert!(covered > 300 && ties.abs_diff((copies - 1) * covered) <= slack, "{ties} of {covered}");
        }
    }
}

#[test]
fn a_tree_whose_crown_alone_shows_above_a_ridge_is_drawn_and_one_below_it_is_culled() {
    // The line from the eye over the ridge passes 14 m above the trees' ground.
    let ridge = |_, z: f64| if (142.0..=158.0).contains(&z) { 8.0 } else { 0.0 };
    let camera = with_lens(Camera::new([128.0, 2.0, 256.0], 0.0, 3.0), Lens::Perspective(15.0));
    let mut rig = planted([257, 257], 1.0, ridge, Vec::new());
    for (scale, shows) in [(1.0, true), (0.5, false)] {
        let mut kind = spruces(&[[128.0, 60.0]]);
        kind.scale = [scale; 2];
        rig.landscape.set_plants(vec![kind]).unwrap();
        let pixels = plant_pixels(&mut rig, &camera, SIZE);
        assert_eq!(pixels.len() > 20, shows, "{} pixels at a scale of {scale}", pixels.len());
        assert!(drawn(&mut rig).iter().all(|&count| count == u32::from(shows)));
    }
}

#[test]
fn a_tree_keeps_its_size_across_each_lod_distance() {
    let mut rig = planted([129, 129], 2.0, |_, _| 0.0, vec![spruces(&[[128.0, 20.0]])]);
    // The finer mesh gives way at 21.6 m and the coarser at 60 m, each within 7%.
    for switch in [21.6, 60.0] {
        let areas = [0.92, 0.93, 0.96, 1.0, 1.04, 1.07, 1.08].map(|share: f64| {
            let across = ((switch * share).powi(2) - 100.0).sqrt();
            let camera = with_lens(Camera::new([128.0, 10.0, 20.0 + across], 0.0, 0.0), Lens::Orthographic(30.0));
            plant_pixels(&mut rig, &camera, [120, 180]).len() as f64
        });
        assert!(areas[0] > 1000.0 && areas.iter().all(|area| (area / areas[0] - 1.0).abs() < 0.15), "{areas:?}");
    }
}

#[test]
fn teleports_turns_and_resizes_draw_newly_visible_plants_in_the_same_frame() {
    let (mut rig, start) = (wooded_hills(), in_the_hills());
    assert!(plant_pixels(&mut rig, &start, SIZE).len() > 2000);
    let in_frustum = rig.reference.view.plant_census().in_frustum;
    assert!(drawn(&mut rig).iter().all(|&drawn| drawn < in_frustum * 3 / 4), "{:?} of {in_frustum}", drawn(&mut rig));

    rig.check(&Camera::new([900.0, 130.0, 20.0], 250.0, -15.0), SIZE);
    rig.check(&Camera::new(start.position, 260.0, -80.0), [129, 67]);
    rig.check(&with_lens(start, Lens::Perspective(120.0)), [3, 3]);
    rig.check(&Camera::new([180.0, 5.0, 250.0], 80.0, 20.0), SIZE);
    rig.check(&Camera::new([-60.0, 20.0, 150.0], 90.0, 5.0), SIZE);
    rig.check(&with_lens(Camera::new([300.0, 200.0, 150.0], 30.0, -50.0), Lens::Orthographic(150.0)), SIZE);
    rig.modes.iter_mut().chain([&mut rig.reference]).for_each(|mode| mode.settings.plant_reach = 0.3);
    rig.check(&start, SIZE);
    assert!(rig.reference.view.plant_census().in_frustum < in_frustum / 2);
    rig.landscape.terrain.set_exaggeration(0.5).unwrap();
    rig.check(&start, SIZE);
}

#[test]
fn either_path_draws_little_more_than_the_plants_whose_boxes_show() {
    let (mut rig, camera, size) = (wooded_hills(), in_the_hills(), [960, 540]);
    rig.check(&camera, size);
    let settings = rig.reference.settings;
    let visible = rig.offscreen.count_visible_plants(&mut rig.landscape, &camera, size, &settings).unwrap();
    let drawn = drawn(&mut rig);
    assert!(visible > 300 && drawn[0] >= visible, "{drawn:?} for {visible}");
    assert!(drawn.iter().all(|&drawn| 10 * drawn <= 13 * visible), "{drawn:?} for {visible}");
}

#[test]
fn both_paths_ask_the_height_pyramid_but_only_while_the_ground_is_drawn() {
    let (mut rig, camera) = (wooded_hills(), in_the_hills());
    rig.landscape.wait_for_plants(&camera, SIZE, Lod::default()).unwrap();
    let mut drawn = |cull, sabotage| {
        let (mut settings, mut view) = (flat(cull, Lod::default()), View::default());
        settings.sabotage = sabotage;
        rig.offscreen.draw(&mut view, &mut rig.landscape, &camera, SIZE, &settings).unwrap();
        view.stats().plants.over_horizon
    };
    for cull in [Cull::Cpu, Cull::Auto] {
        assert!(drawn(cull, true) < drawn(cull, false) / 2);
    }
    // The twins of the height pyramid's test differ only in rounding.
    assert!(drawn(Cull::Cpu, false).abs_diff(drawn(Cull::Auto, false)) <= drawn(Cull::Cpu, false) / 50);
    // Ground that is not drawn hides nothing.
    rig.modes.iter_mut().chain([&mut rig.reference]).for_each(|mode| mode.settings.layers.terrain = false);
    rig.check(&camera, SIZE);
}

#[test]
fn each_stage_keeps_fewer_plants_than_the_one_before() {
    let (mut rig, camera, mut view) = (wooded_hills(), in_the_hills(), View::default());
    rig.landscape.wait_for_plants(&camera, SIZE, Lod::default()).unwrap();
    let counts = [PlantCull::Distance, PlantCull::Frustum, PlantCull::Pyramid, PlantCull::Ray].map(|stage| {
        let mut settings = flat(Cull::Auto, Lod::default());
        settings.plant_cull = stage;
        rig.offscreen.draw(&mut view, &mut rig.landscape, &camera, SIZE, &settings).unwrap();
        view.stats().plants.drawn
    });
    assert!(counts[0] > counts[1] && counts[1] > counts[2].max(counts[3]), "{counts:?}");
}

#[test]
fn wind_moves_a_tree_and_the_near_plane_does_not_cut_it() {
    let mut rig = planted([129, 129], 2.0, |_, _| 0.0, vec![spruces(&[[128.0, 120.0]])]);
    // The crown is far nearer than the ground.
    let camera = Camera::new([128.0, 14.0, 125.0], 0.0, 0.0);
    let calm = plant_pixels(&mut rig, &camera, SIZE);
    rig.modes.iter_mut().chain([&mut rig.reference]).for_each(|mode| mode.settings.seconds = 1.7);
    let later = plant_pixels(&mut rig, &camera, SIZE);
    assert!(calm.len() > 3000 && later.len() > 3000 && calm != later, "{} and {}", calm.len(), later.len());
}

#[test]
fn a_tree_behind_the_camera_casts_its_shadow_into_view() {
    let mut rig = planted([129, 129], 2.0, |_, _| 0.0, Vec::new());
    let mut settings = Settings::default();
    (settings.shading, settings.sun) = (Shading::Direct, "noon".parse().unwrap());
    // At noon the sun is in the south.
    let (camera, size) = (Camera::new([128.0, 3.0, 121.0], 0.0, -75.0), [32, 32]);
    let mut picture = |kinds, cull| {
        rig.landscape.set_plants(kinds).unwrap();
        settings.cull = cull;
        rig.offscreen.wait_for(&mut rig.landscape, &camera, size, &settings).unwrap();
        rig.offscreen.draw(&mut View::default(), &mut rig.landscape, &camera, size, &settings).unwrap();
        rig.offscreen.color().unwrap()
    };
    let green = |pixels: &[[u8; 4]]| pixels.iter().map(|pixel| u32::from(pixel[1])).sum::<u32>();
    let [reference, shaded] = [Cull::None, Cull::Auto].map(|cull| picture(vec![spruces(&[[128.0, 128.0]])], cull));
    assert_eq!(reference, shaded);
    assert!(10 * green(&shaded) < 8 * green(&picture(Vec::new(), Cull::Auto)));
}
