//! Temporal antialiasing and upscaling, motion vectors, and the exposure.

use half::f16;
use hiz_terrain::{
    Antialias, Camera, Edit, Habitat, Lod, Look, Material, PlantKind, Pose, Renderer, Settings, Sun, Target, Tool,
    View, wgpu,
};

use crate::host::{self, Host, in_the_hills};
use crate::lit::{Picture, Stage, all_of, mean};
use crate::rig::{self, Rig, cube, hills, terrain};

const SIZE: [u32; 2] = [96, 54];

fn wooded_hills() -> Stage {
    let mut stage = Stage::new(terrain([385, 300], 2.0, hills), Look::default());
    stage.landscape.set_plants(vec![PlantKind::scattered("spruce".parse().unwrap(), Habitat::new(0.004))]).unwrap();
    stage
}

fn over_the_hills(metres: f64) -> Camera {
    Camera::new([100.0 + metres, 130.0, 300.0], 90.0 + 0.4 * metres, -18.0)
}

/// A frame of four times the size, averaged down.
fn truth(stage: &mut Stage, camera: &Camera) -> Picture {
    let large = stage.picture(camera, SIZE.map(|side| 4 * side));
    let pixel = |at: u32| {
        let [x, y] = [at % SIZE[0] * 4, at / SIZE[0] * 4];
        let [red, green, blue] = large.mean([x, x + 4], [y, y + 4]).map(|value| value.round() as u8);
        [red, green, blue, 255]
    };
    Picture { size: SIZE, pixels: (0..SIZE[0] * SIZE[1]).map(pixel).collect() }
}

fn error(picture: &Picture, truth: &Picture) -> f64 {
    mean(picture.differences(truth).into_iter().map(|it| it * it)).sqrt()
}

#[test]
fn a_held_picture_converges_on_the_truth_at_full_and_at_half_scale() {
    let (mut stage, camera) = (wooded_hills(), over_the_hills(0.0));
    let truth = truth(&mut stage, &camera);
    let plain = error(&stage.picture(&camera, SIZE), &truth);
    stage.settings.antialias = Antialias::Temporal;
    for scale in [1.0, 0.5] {
        let Stage { offscreen, landscape, view, settings } = &mut stage;
        settings.render_scale = scale;
        offscreen.draw_still(view, landscape, &camera, SIZE, settings).unwrap();
        let held = error(&Picture { size: SIZE, pixels: offscreen.color().unwrap() }, &truth);
        assert!(held < 0.55 * plain, "{held} against {plain} at a scale of {scale}");
    }
}

#[test]
fn a_moving_picture_is_nearer_the_truth_than_a_single_frame() {
    let (mut stage, last) = (wooded_hills(), over_the_hills(15.0));
    let truth = truth(&mut stage, &last);
    let plain = error(&stage.picture(&last, SIZE), &truth);
    stage.settings.antialias = Antialias::Temporal;
    let flown = (0..=15).map(|metres| stage.picture(&over_the_hills(metres.into()), SIZE)).last().unwrap();
    assert!(!stage.view.is_cut() && error(&flown, &truth) < 0.85 * plain, "{} against {plain}", error(&flown, &truth));
}

#[test]
fn nothing_of_the_old_picture_is_left_after_a_teleport_a_turn_or_a_resize() {
    let mut stage = wooded_hills();
    (stage.settings.antialias, stage.settings.adapts_exposure) = (Antialias::Temporal, true);
    let turned = Camera::new(over_the_hills(0.0).position, 160.0, -18.0);
    for (camera, size) in
        [(Camera::new([600.0, 130.0, 100.0], 90.0, -18.0), SIZE), (turned, SIZE), (over_the_hills(0.0), [80, 60])]
    {
        (0..4).for_each(|_| _ = stage.picture(&over_the_hills(0.0), SIZE));
        let after = stage.picture(&camera, size);
        stage.view = View::default();
        assert!(stage.picture(&camera, size).difference(&after) < 0.01, "{camera:?}");
    }
}

#[test]
fn an_edit_shows_at_once() {
    let mut stage = Stage::new(terrain([257, 257], 1.0, |_, _| 0.0), all_of(Material::Dirt));
    let camera = Camera::new([128.0, 30.0, 128.0], 0.0, -90.0);
    stage.settings.antialias = Antialias::Temporal;
    let before = (0..12).map(|_| stage.picture(&camera, SIZE)).last().unwrap();
    stage.landscape.edit(&Edit::new(Tool::Paint(Material::Snow), [128.0, 128.0], 60.0)).unwrap();
    let after = stage.picture(&camera, SIZE);
    stage.view.cut();
    let fresh = stage.picture(&camera, SIZE);
    assert!(after.difference(&fresh) < 0.1 * before.difference(&fresh));
}

#[test]
fn a_moving_model_leaves_no_trail() {
    let mut stage = Stage::new(terrain([257, 257], 1.0, |_, _| 0.0), all_of(Material::Gravel));
    let (camera, at) = (Camera::new([128.0, 2.0, 128.0], 0.0, -90.0), |x| Pose::new([x, 0.0, 128.0], 0.0));
    (stage.settings.antialias, stage.settings.clouds) = (Antialias::Temporal, 0.0);
    let model = stage.landscape.add_instance(&cube(), &at(140.0)).unwrap();
    let mut redness_after = |frames: &[f64]| {
        let draw = |&x: &f64| {
            stage.landscape.move_instance(model, &at(x)).unwrap();
            stage.picture(&camera, SIZE)
        };
        let [red, _, blue] = frames.iter().map(draw).last().unwrap().mean([42, 50], [22, 32]);
        red - blue
    };
    let [bare, covered, uncovered] = [&[140.0; 12][..], &[128.0; 4], &[129.0]].map(&mut redness_after);
    assert!(covered > bare + 30.0 && (uncovered - bare).abs() < 3.0, "{bare} {covered} {uncovered}");
}

#[test]
fn jittered_frames_are_lossless_even_where_half_a_pixel_is_wide() {
    let mut rig = Rig::new(terrain([385, 300], 2.0, hills), Lod::default());
    for mode in rig.modes.iter_mut().chain([&mut rig.reference]) {
        mode.settings.antialias = Antialias::Jitter;
    }
    let mut jitters = Vec::new();
    for (turn, size) in (0..12).zip([rig::SIZE, [5, 3], [2, 9]].into_iter().cycle()) {
        rig.check(&Camera::new([180.0, hills(90.0, 125.0) + 2.0, 250.0], 30.0 * f64::from(turn), -5.0), size);
        jitters.extend(rig.reference.view.jitter());
    }
    assert!(jitters.iter().all(|it| it.abs() <= 0.5) && jitters.iter().any(|it| it.abs() > 0.4), "{jitters:?}");
}

#[test]
fn motion_vectors_hold_the_cameras_turn_the_wind_and_models_but_not_the_jitter() {
    let (mut host, size) = (Host::new(), host::SIZE);
    host.landscape.set_plants(vec![PlantKind::scattered("spruce".parse().unwrap(), Habitat::new(0.01))]).unwrap();
    let mut renderer = host.renderer(wgpu::TextureFormat::Rgba8Unorm);
    renderer.postpones_precompile = true;
    let (color, depth) = (renderer.color_target(size, 1), renderer.depth_target(size, 1));
    let motion = host.image(Renderer::MOTION_FORMAT);
    let (target, mut view, mut settings) = (Target::new(&color, &depth), View::default(), Settings::default());
    settings.antialias = Antialias::Jitter;
    while !view.stats().is_settled {
        host.draw(&mut renderer, &mut view, &settings, target).unwrap();
    }
    // In pixels.
    let mut motion_to = |host: &mut Host, yaw: f64, seconds: f64| {
        settings.seconds = seconds;
        let mut camera = in_the_hills();
        camera.yaw += yaw;
        renderer.prepare(&mut view, &mut host.landscape, &camera, size, &settings).unwrap();
        host.submit(|encoder| {
            renderer
                .draw(&mut view, encoder, target)
                .and_then(|()| renderer.draw_motion(&mut view, encoder, target, &motion))
        })
        .unwrap();
        let halves: Vec<_> =
            host.pixels(&motion).as_chunks().0.iter().map(|&it| f16::from_ne_bytes(it).to_f32()).collect();
        halves.chunks(2).map(|it| [it[0] * size[0] as f32, it[1] * size[1] as f32]).collect::<Vec<_>>()
    };
    let moving = |motion: Vec<[f32; 2]>| motion.iter().filter(|[x, y]| x.hypot(*y) > 0.05).count();
    assert_eq!(moving(motion_to(&mut host, 0.0, 0.0)), 0);
    let swaying = moving(motion_to(&mut host, 0.0, 0.5));
    assert!(swaying > 100, "{swaying}");
    let middle = (size[1] / 2 * size[0] + size[0] / 2) as usize;
    let [right, down] = motion_to(&mut host, 2.0, 0.5)[middle];
    let expected = -2f32.to_radians().tan() * size[1] as f32 / 2.0 / 30f32.to_radians().tan();
    assert!((right - expected).abs() < 0.05 && down.abs() < 0.05, "{right}, {down} against {expected}");

    // A cube's face is 2 m ahead, and rises by a tenth of a metre.
    let (eye, ahead) = (in_the_hills().position, in_the_hills().axes()[2]);
    let pose = |up: f64| Pose::new([eye[0] + 2.5 * ahead[0], eye[1] + up, eye[2] + 2.5 * ahead[2]], 100.0);
    let id = host.landscape.add_instance(&cube(), &pose(0.0)).unwrap();
    motion_to(&mut host, 0.0, 0.5);
    host.landscape.move_instance(id, &pose(0.1)).unwrap();
    let [right, down] = motion_to(&mut host, 0.0, 0.5)[middle];
    assert!(right.abs() < 0.05 && (down + 0.05 * 64.0 / 30f32.to_radians().tan()).abs() < 0.05, "{right}, {down}");
    assert_eq!(moving(motion_to(&mut host, 0.0, 0.5)), 0);
}

#[test]
fn the_exposure_brightens_deep_shade_gradually_and_leaves_sunlight_alone() {
    let wall = |x: f64, _| if x < 40.0 { 120.0 } else { 0.0 };
    let mut stage = Stage::new(terrain([513, 513], 1.0, wall), all_of(Material::Dirt));
    (stage.settings.sun, stage.settings.clouds) = (Sun::new(270.0, 60.0), 0.0);
    let [sunlit, shaded] = [122.0, 97.0].map(|x| Camera::new([x, 3.0, 256.0], 0.0, -90.0));
    let brightness = |stage: &mut Stage, camera| stage.picture(camera, SIZE).mean([0, SIZE[0]], [0, SIZE[1]])[1];
    let fixed = [&sunlit, &shaded].map(|camera| brightness(&mut stage, camera));

    stage.settings.adapts_exposure = true;
    let mut after = |camera, seconds: f64| {
        stage.settings.seconds += seconds;
        brightness(&mut stage, camera)
    };
    let [in_sun, soon, late] = [after(&sunlit, 0.0), after(&shaded, 0.2), after(&shaded, 10.0)];
    assert!(
        in_sun < 1.1 * fixed[0] && fixed[1] < soon && soon < 0.85 * late && late < in_sun,
        "{fixed:?} {in_sun} {soon} {late}"
    );
}
