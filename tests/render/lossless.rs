//! Culling never changes the picture, in the cases where other renderers' did.

use hiz_terrain::{Camera, Cull, Demo, Lens, Lod, Terrain, Threaded, Viewpoint};

use crate::rig::{Rig, SIZE, flat, ground_pixels, heightmap, hills, terrain, with_lens};

fn hill_rig() -> Rig {
    Rig::new(terrain([385, 300], 2.0, hills), Lod::default())
}

fn in_the_hills() -> Camera {
    Camera::new([180.0, hills(90.0, 125.0) + 6.0, 250.0], 100.0, 0.0)
}

#[test]
fn a_one_pixel_gap_in_the_last_row_or_column_stays_open_at_odd_sizes() {
    // A wall of 200 m across the map, whose top is level with the eye, and a higher one behind it.
    let walls = |_, z: f64| {
        [(100.0..110.0, 200.0), (0.0..10.0, 900.0)]
            .into_iter()
            .find(|wall| wall.0.contains(&z))
            .map_or(0.0, |wall| wall.1)
    };
    let mut rig = Rig::new(terrain([257, 129], 4.0, walls), Lod::default());
    for size @ [width, height] in [[1279, 719], [1025, 1023], [3, 3], [1, 1]] {
        let focal = f64::from(height) / 2.0 / 10f64.to_radians().tan();
        // Turned so that the sky is at the bottom, then at the right, and the near wall leaves one pixel of it.
        for (roll, across) in [(180.0, height), (-90.0, width)] {
            let pitch = -((f64::from(across) / 2.0 - 1.0) / focal).atan().to_degrees();
            let mut camera = with_lens(Camera::new([512.0, 200.0, 500.0], 0.0, pitch), Lens::Perspective(20.0));
            camera.roll = roll;
            let depths = rig.check(&camera, size);
            let far_wall = depths.iter().filter(|&&depth| depth > 300.0 && depth.is_finite()).count();
            assert_eq!(far_wall, (width * height / across) as usize, "{size:?}, rolled {roll}");
            assert!(depths[depths.len() - 1] > 300.0);
        }
    }
}

#[test]
fn teleports_turns_zooms_and_resizes_draw_newly_visible_clusters_in_the_same_frame() {
    let (mut rig, start) = (hill_rig(), in_the_hills());
    rig.check(&start, SIZE);
    let in_frustum = rig.in_frustum();
    assert!(rig.drawn().iter().all(|&drawn| 2 * drawn < in_frustum), "{:?} of {in_frustum}", rig.drawn());

    rig.check(&Camera::new([700.0, 160.0, 20.0], 225.0, -15.0), SIZE);
    rig.check(&start, SIZE);
    rig.check(&Camera::new(start.position, start.yaw + 180.0, 0.0), SIZE);
    rig.check(&with_lens(start, Lens::Perspective(15.0)), SIZE);
    rig.check(&with_lens(start, Lens::Perspective(140.0)), SIZE);
    for mode in &mut rig.modes {
        assert!(rig.offscreen.draw(&mut mode.view, &mut rig.landscape, &start, [0, 0], &mode.settings).is_err());
    }
    rig.check(&start, [97, 201]);
}

#[test]
fn a_view_may_change_mode_on_every_frame() {
    let mut rig = hill_rig();
    let mut all: Vec<_> = rig.modes.iter().map(|mode| mode.settings).collect();
    all.push(flat(Cull::Frustum, Lod::default()));
    rig.modes.truncate(1);
    for (frame, &settings) in all.iter().cycle().take(9).enumerate() {
        let camera = Camera::new([60.0 * frame as f64 + 50.0, 85.0, 300.0], 40.0 * frame as f64, -5.0);
        rig.landscape.terrain.wait_for(&camera, SIZE, settings.lod).unwrap();
        rig.modes[0].settings = settings;
        assert_eq!(rig.differences(&camera, SIZE), [0], "frame {frame}");
    }
}

#[test]
fn frames_are_lossless_while_tiles_swap_in_a_small_cache() {
    let mut rig = Rig::new(Terrain::with_capacity(Threaded::new(Demo::new().unwrap()), 100).unwrap(), Lod::Distance);
    rig.landscape.terrain.wait_for_ground(0.0, 0.0).unwrap();
    let mut selections = Vec::new();
    for frame in 0..6 {
        let camera = Camera::new([8700.0 - 900.0 * f64::from(frame), 700.0, 9000.0], 340.0, -20.0);
        rig.landscape.terrain.update().unwrap();
        assert!(rig.differences(&camera, [160, 90]).iter().all(|&pixels| pixels == 0), "frame {frame}");
        selections.push(
            rig.reference.view.selection(&rig.landscape.terrain).tiles().map(|tile| tile.key()).collect::<Vec<_>>(),
        );
    }
    selections.iter_mut().for_each(|keys| keys.sort());
    selections.dedup();
    assert!(selections.len() > 2, "no tiles were swapped");
}

#[test]
fn the_camera_may_be_against_a_cliff_in_a_box_underground_beside_or_below_the_map() {
    // The cliff rises 300 m between X 200 and 202.
    let mut rig = Rig::new(
        terrain([257, 257], 2.0, |x, z| {
            hills(x, z) * f64::from((x - 100.0).abs() > 5.0) + 300.0 * f64::from(x > 100.0)
        }),
        Lod::default(),
    );
    let middle = [256.0, 100.0, 256.0];
    for camera in [
        Camera::new([200.95, 150.0, 256.0], 90.0, 0.0),
        Camera::new([200.95, 150.0, 256.0], 10.0, -20.0),
        Camera::new([100.5, hills(50.0, 50.0) + 1.5, 100.0], 135.0, 0.0),
        Camera::new([400.0, 40.0, 256.0], 270.0, 0.0),
        Camera::new([100.0, 5.0, 100.0], 135.0, 20.0),
        Camera::new([-200.0, 20.0, 100.0], 0.0, 0.0).looking_at(middle),
        Camera::new([700.0, 20.0, 700.0], 0.0, 0.0).looking_at(middle),
        Camera::new([256.0, -300.0, 200.0], 0.0, 0.0).looking_at(middle),
        Camera::new([-300.0, -200.0, 600.0], 0.0, 0.0).looking_at(middle),
    ] {
        assert!(ground_pixels(&rig.check(&camera, SIZE)) > 0, "{camera:?} sees nothing");
    }
    let cliff = rig.check(&Camera::new([200.95, 150.0, 256.0], 90.0, 0.0), [3, 3])[4];
    assert!((cliff - 0.05).abs() < 1e-3, "the cliff is {cliff} m away");
}

#[test]
fn a_narrow_notch_or_valley_shows_what_is_behind_it() {
    let notch: fn(f64) -> f64 = |x| if x == 300.0 { 0.0 } else { 120.0 };
    let valley: fn(f64) -> f64 = |x| ((x - 301.0).abs() * 25.0).min(120.0);
    for ridge in [notch, valley] {
        let land = |x, z: f64| if (96.0..112.0).contains(&z) { ridge(x) } else { 150.0 * f64::from(z < 20.0) };
        let mut rig = Rig::new(terrain([513, 513], 1.0, land), Lod::default());
        // At 400 m a pixel is 0.6 m wide, and one of the software buffer's is three times that.
        let depths =
            rig.check(&with_lens(Camera::new([300.3, 60.0, 512.0], 0.0, 0.0), Lens::Perspective(40.0)), [768, 432]);
        let through = depths[200 * 768..][..768].iter().filter(|&&depth| depth > 480.0 && depth.is_finite()).count();
        assert!((1..12).contains(&through), "{through} pixels see through");
    }
}

#[test]
fn a_thin_ridge_culls_most_of_what_it_hides() {
    for spacing in [0.5, 1.0] {
        let ridge = |_, z: f64| 50.0 * f64::from((z * spacing - 398.0).abs() <= 8.0);
        let side = (512.0 / spacing) as u32 + 1;
        let mut rig = Rig::new(terrain([side; 2], spacing, ridge), Lod::default());
        let camera = Camera::new([256.0, 2.0, 506.0], 0.0, 5.0);
        rig.check(&camera, [640, 360]);
        let (in_frustum, visible) = (rig.in_frustum(), rig.visible(&camera, [640, 360]));
        for drawn in rig.drawn() {
            assert!(
                10 * (in_frustum - drawn) >= 7 * (in_frustum - visible),
                "{drawn} drawn, {visible} visible, {in_frustum} in view"
            );
        }
    }
}

#[test]
fn flat_tiles_seen_from_straight_above_do_not_hide_each_other() {
    let mut rig = Rig::new(terrain([385, 385], 1.0, |_, _| 7.0), Lod::Distance);
    for lens in [Lens::Perspective(60.0), Lens::Orthographic(200.0)] {
        let depths = rig.check(&with_lens(Camera::new([192.0, 157.0, 192.0], 0.0, -90.0), lens), SIZE);
        assert!(depths.iter().all(|depth| (depth - 150.0).abs() < 0.01), "{lens:?}");
    }
}

#[test]
fn no_draw_is_dropped_when_more_than_65_535_clusters_survive() {
    // A cluster to a pixel, each of which must be drawn.
    let mut rig = Rig::new(terrain([1089, 1025], 1.0, |x, z| x % 2.0 + z % 2.0), Lod::Error(1e-3));
    let camera = with_lens(Camera::new([544.0, 50.0, 512.0], 0.0, -90.0), Lens::Orthographic(1024.0));
    assert_eq!(ground_pixels(&rig.check(&camera, [272, 256])), 272 * 256);
    assert!(rig.drawn().into_iter().all(|clusters| clusters >= 272 * 256));
}

#[test]
fn orthographic_views_are_lossless_from_above_and_from_inside_the_ground() {
    let mut rig = hill_rig();
    for (position, pitch) in
        [([-100.0, 300.0, 300.0], -20.0), ([-100.0, 60.0, 300.0], 0.0), ([300.0, 60.0, 300.0], -10.0)]
    {
        let camera = with_lens(Camera::new(position, 80.0, pitch), Lens::Orthographic(200.0));
        assert!(ground_pixels(&rig.check(&camera, SIZE)) > 0);
    }
}

#[test]
fn a_long_box_shows_through_a_notch_in_the_corner_of_a_wide_view() {
    // In the corner, the wall is much farther away than it is deep, and the bank behind it is deeper still.
    let land = |x: f64, z: f64| match z as u32 {
        224..232 if !(95.0..135.0).contains(&x) => 90.0,
        200..216 => 70.0,
        _ => 0.0,
    };
    let mut rig = Rig::new(terrain([513, 257], 1.0, land), Lod::default());
    let depths = rig.check(&with_lens(Camera::new([200.0, 4.0, 256.0], 0.0, 0.0), Lens::Perspective(120.0)), SIZE);
    let corner = depths[20 * 320..][..20].iter().filter(|depth| (39.0..43.0).contains(*depth)).count();
    assert!(corner > 0, "the bank does not show in the corner");
}

#[test]
fn bounds_follow_exaggeration_at_run_time() {
    let (mut rig, camera) = (hill_rig(), Camera::new([20.0, 320.0, 300.0], 90.0, 0.0));
    let mut ground = Vec::new();
    for factor in [1.0, 3.0, 0.25] {
        rig.landscape.terrain.set_exaggeration(factor).unwrap();
        ground.push(ground_pixels(&rig.check(&camera, SIZE)));
    }
    assert!(ground[1] > 2 * ground[0] && ground[0] > ground[2], "{ground:?}");
}

#[test]
fn a_view_distance_clips_alike_in_every_mode() {
    let (mut rig, mut camera) = (hill_rig(), Camera::new([20.0, 150.0, 300.0], 90.0, -10.0));
    camera.far = Some(300.0);
    let farthest = rig.check(&camera, SIZE).into_iter().filter(|depth| depth.is_finite()).fold(0.0, f32::max);
    assert!((295.0..=300.01).contains(&farthest), "{farthest}");
}

#[test]
fn cut_away_ground_occludes_nothing_and_is_walled() {
    // A bay of nodata cuts through a ridge from the south edge.
    let land = |x: f64, z: f64| {
        if z > 700.0 && (x - 600.0).abs() < 21.0 + z / 90.0 {
            f64::NAN
        } else {
            hills(x, z) + 200.0 * f64::from((z - 500.0).abs() > 400.0)
        }
    };
    let mut rig = Rig::new(Terrain::new(Threaded::new(heightmap([1100, 1100], 1.0, land))).unwrap(), Lod::Distance);
    let depths = rig.check(&Camera::new([600.0, 150.0, 1090.0], 0.0, 0.0), SIZE);
    assert!(depths[90 * 320 + 160] > 900.0, "the far side does not show");
    assert!(depths[90 * 320 + 20] < 60.0, "the cut has no wall");
    rig.check(&Camera::new([600.0, -200.0, 1000.0], 20.0, 50.0), SIZE);
}

#[test]
fn more_clusters_than_65535_workgroups_are_all_drawn() {
    let mut rig = Rig::new(terrain([1153, 1153], 1.0, |x, z| (x + z) % 2.0 * 0.1), Lod::Error(0.01));
    let depths =
        rig.check(&with_lens(Camera::new([576.0, 50.0, 576.0], 0.0, -90.0), Lens::Orthographic(1152.0)), [576, 576]);
    assert_eq!(ground_pixels(&depths), depths.len());
    assert!(rig.drawn().iter().all(|&drawn| drawn == 288 * 288), "{:?}", rig.drawn());
}

#[test]
fn sabotage_shows_that_these_checks_can_fail() {
    let (mut rig, camera) = (hill_rig(), Camera::new([20.0, 110.0, 300.0], 90.0, -5.0));
    rig.check(&in_the_hills(), SIZE);
    rig.modes.iter_mut().for_each(|mode| mode.settings.sabotage = true);
    rig.differences(&camera, SIZE);
    assert!(rig.differences(&camera, SIZE).iter().all(|&pixels| pixels > 0));
}

#[test]
fn the_demos_presets_stay_within_their_budgets() {
    const FULL_HD: [u32; 2] = [1920, 1080];
    let mut rig = Rig::new(Terrain::new(Threaded::new(Demo::new().unwrap())).unwrap(), Lod::Distance);
    for kind in [Viewpoint::Valley, Viewpoint::Slope, Viewpoint::Summit, Viewpoint::Aerial] {
        let camera = rig.landscape.terrain.viewpoint(kind, None).unwrap();
        rig.check(&camera, FULL_HD);
        let census = rig.reference.view.selection(&rig.landscape.terrain).census();
        assert!(census.tiles_in_frustum <= 200 && census.tile_bytes_in_frustum <= 10_000_000, "{kind:?}: {census:?}");
        let visible = rig.visible(&camera, FULL_HD);
        for drawn in rig.drawn() {
            assert!((visible..=visible * 165 / 100).contains(&drawn), "{kind:?}: {drawn} drawn, {visible} visible");
        }
    }
}
