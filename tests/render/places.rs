//! Maps of the Earth: curvature, the sea, looks by climate, overlays and streamed drapes.

use std::path::Path;

use hiz_terrain::{
    Camera, Drape, Heightmap, ImageBounds, Landscape, Lens, Lod, LookPreset, MapFrame, Overlay, PlantKind, Settings,
    Terrain, Threaded, View,
};

use crate::rig::{Rig, SIZE, ground_pixels, hills, offscreen, terrain, with_lens};

/// A map of 65×65 samples, 0.001° apart, with its south-west sample there.
fn place(folder: &Path, [latitude, longitude]: [f64; 2], metres: impl Fn(f64, f64) -> f64) -> (Landscape, MapFrame) {
    let header = format!("ncols 65\nnrows 65\nxllcenter {longitude}\nyllcenter {latitude}\ncellsize 0.001\n");
    let heights: String = (0..65 * 65).map(|at| format!("{} ", metres((at % 65).into(), (at / 65).into()))).collect();
    std::fs::write(folder.join("map.asc"), header + &heights).unwrap();
    let map = Heightmap::open(&[folder.join("map.asc")], &Default::default()).unwrap();
    let frame = MapFrame::from(&map);
    (Landscape::new(Terrain::new(Threaded::new(map)).unwrap()), frame)
}

fn picture(landscape: &mut Landscape, camera: &Camera, side: u32, change: impl Fn(&mut Settings)) -> Vec<[u8; 4]> {
    let (mut offscreen, mut settings) = (offscreen(), Settings::default());
    settings.clouds = 0.0;
    change(&mut settings);
    offscreen.wait_for(landscape, camera, [side; 2], &settings).unwrap();
    offscreen.draw(&mut View::default(), landscape, camera, [side; 2], &settings).unwrap();
    offscreen.color().unwrap()
}

fn from_above([x, z]: [f64; 2], metres: f64) -> Camera {
    with_lens(Camera::new([x, 3000.0, z], 0.0, -90.0), Lens::Orthographic(metres))
}

#[test]
fn a_far_peak_sinks_by_the_curvature_in_the_picture_and_for_rays_alike() {
    // A wall of 1,230 m, 71 km east of an eye at 2 m.
    let mut terrain = terrain([801, 41], 100.0, |x, _| if (720.0..730.0).contains(&x) { 1230.0 } else { 0.0 });
    terrain.set_curved(true);
    let eye = [1000.0, 2.0, 2000.0];
    let expected = (1228.0_f64 / 71_000.0 - 0.87 * 71_000.0 / (2.0 * 6_371_000.0)).atan().to_degrees();
    let mut rig = Rig::new(terrain, Lod::default());
    let depths = rig.check(&with_lens(Camera::new(eye, 90.0, 0.0), Lens::Perspective(4.0)), [1, 400]);
    let top = 2.0 - depths.iter().position(|depth| depth.is_finite()).unwrap() as f64 / 100.0;
    assert!((top - expected).abs() < 0.01 && (expected - 0.713).abs() < 0.001, "{top}° for {expected}°");

    let terrain = &mut rig.landscape.terrain;
    let mut cast = |degrees: f64| {
        let direction = [1.0, degrees.to_radians().tan(), 0.0];
        terrain.wait_until_exact(|terrain| terrain.cast_ray(eye, direction, f64::INFINITY)).unwrap().value
    };
    assert!(cast(expected + 0.002).is_none() && (cast(expected - 0.002).unwrap().position[1] - 1227.5).abs() < 0.5);
    // Two eyes 2 m up lose sight of each other 10.8 km apart.
    let sees = |metres: f64| terrain.line_of_sight(eye, [1000.0 + metres, 2.0, 2000.0]).value;
    assert!(sees(10_700.0) && !sees(10_950.0));
}

#[test]
fn culling_is_lossless_under_curvature_on_a_map_of_300_km() {
    let mut terrain = terrain([1201, 1201], 250.0, |x, z| 14.0 * hills(x, z) * (x / 1200.0));
    terrain.set_curved(true);
    let ground = terrain.wait_for_ground(20_000.0, 150_000.0).unwrap().unwrap();
    let mut rig = Rig::new(terrain, Lod::default());
    // The last two look along the map from beside it, where a sight line could pass under a thin slab.
    for (position, pitch) in [
        ([20_000.0, ground + 2.0, 150_000.0], 0.0),
        ([20_000.0, 10_000.0, 150_000.0], -3.5),
        ([-9000.0, 30.0, 150_000.0], -0.5),
        ([310_000.0, -100.0, 150_000.0], -1.0),
    ] {
        let camera = Camera::new(position, if position[0] < 3e5 { 80.0 } else { 260.0 }, pitch);
        for fov in [60.0, 3.0] {
            assert!(ground_pixels(&rig.check(&with_lens(camera, Lens::Perspective(fov)), SIZE)) > 0);
        }
    }
    rig.landscape.set_plants(PlantKind::natural()).unwrap();
    rig.check(&Camera::new([20_000.0, ground + 30.0, 150_000.0], 80.0, -1.0), SIZE);
}

#[test]
fn the_look_follows_the_climate_and_only_a_coast_gets_a_sea() {
    let folder = tempfile::tempdir().unwrap();
    let (coast, basin) = (|x: f64, _| (30.0 - x).max(0.0), |x: f64, _| 10.0 * x - 80.0);
    let polder = |x: f64, _| if x < 20.0 { 0.0 } else { 6.0 - x / 5.0 };
    let cases: [(_, &dyn Fn(f64, f64) -> f64, _, _); 10] = [
        ([-8.03, -34.88], &coast, LookPreset::Tropical, true),
        ([36.2, -116.85], &basin, LookPreset::Desert, false),
        ([52.6, 4.6], &polder, LookPreset::Temperate, false),
        (
            [52.6, 4.6],
            &|x, _| {
                if x < 30.0 {
                    0.6 * x - 18.0
                } else if x < 34.0 {
                    12.0
                } else {
                    -3.0
                }
            },
            LookPreset::Temperate,
            false,
        ),
        ([52.6, 4.6], &|x, _| 0.6 * x - 18.0, LookPreset::Temperate, true),
        ([40.4, 50.2], &|x, _| coast(x, 0.0) - 28.0, LookPreset::Desert, true),
        ([47.0, 105.0], &|x, _| 1200.0 + x, LookPreset::Steppe, false),
        ([46.5, 8.0], &|x, _| 1500.0 + 30.0 * x, LookPreset::Alpine, false),
        ([78.2, 15.6], &coast, LookPreset::Polar, true),
        ([36.1, -112.3], &|x, _| 1000.0 + 90.0 * (x - 30.0).abs().min(12.0), LookPreset::Desert, false),
    ];
    for (corner, metres, preset, has_sea) in cases {
        let (mut landscape, frame) = place(folder.path(), corner, metres);
        let notes = landscape.fit_look(frame, None).unwrap();
        assert_eq!((landscape.look().preset, landscape.look().water_level.is_some()), (preset, has_sea), "{notes:?}");
        assert!(landscape.look().water_level.is_none_or(|level| (level < -27.0) == (corner[1] > 50.0)));
        assert!(notes[0].contains(preset.name()));
        landscape.set_plants(PlantKind::of(preset)).unwrap();
    }
}

#[test]
fn a_sea_that_is_a_plain_at_zero_is_blue_from_near_and_far_and_a_desert_is_red() {
    let folder = tempfile::tempdir().unwrap();
    let (mut landscape, frame) = place(folder.path(), [-8.03, -34.88], |x, _| (30.0 - x).max(0.0) * 3.0);
    landscape.terrain.set_curved(true);
    landscape.fit_look(frame, Some(LookPreset::Desert)).unwrap();
    for (height, fov) in [(200.0, 30.0), (30_000.0, 4.0)] {
        let at = |x| with_lens(Camera::new([x, height, 3500.0], 0.0, -90.0), Lens::Perspective(fov));
        let [sea, land] = [5300.0, 1500.0].map(|x| picture(&mut landscape, &at(x), 16, |it| it.haze = 0.0));
        assert!(sea.iter().all(|[red, _, blue, _]| *blue > red + 15), "{height}: {:?}", sea[0]);
        assert!(land.iter().all(|[red, green, ..]| red > green), "{height}: {:?}", land[0]);
    }
}

#[test]
fn a_line_keeps_its_width_at_any_distance_and_an_area_keeps_its_hole() {
    let folder = tempfile::tempdir().unwrap();
    let (mut landscape, frame) = place(folder.path(), [46.0, 9.0], |x, _| 1000.0 + 2.0 * x);
    let square = |low: f64, high: f64| {
        format!("{:?}", [(low, low), (high, low), (high, high), (low, high)].map(|(x, y)| [9.0 + x, 46.0 + y]))
    };
    // The line has many points, so that its index has many levels.
    let line = Vec::from_iter((0..=3000).map(|nth| [9.01, 46.0 + 0.064 * f64::from(nth) / 3000.0]));
    let (outer, inner) = (square(0.02, 0.06), square(0.035, 0.045));
    let text = format!(
        r#"{{"type": "LineString", "coordinates": {line:?}}} {{"type": "Polygon", "coordinates": [{outer}, {inner}]}}"#
    );
    std::fs::write(folder.path().join("a.geojson"), text).unwrap();
    let at = |x: f64, y: f64| frame.locate(hiz_terrain::LatLon::new(46.0 + y, 9.0 + x)).unwrap();
    let bare = picture(&mut landscape, &from_above(at(0.04, 0.04), 4000.0), 64, |_| ());
    let mut overlay = Overlay::open(folder.path().join("a.geojson"), None, frame).unwrap();
    (overlay.color, overlay.width) = ([255, 0, 255], 4.0);
    landscape.overlays.push(overlay);

    for (metres, samples) in [(2.0, 1), (150.0, 4), (3000.0, 1)] {
        let drawn = picture(&mut landscape, &from_above(at(0.01, 0.01), metres), 64, |it| it.samples = samples);
        let columns = Vec::from_iter((0..64).filter(|x| drawn[32 * 64 + x][1] < 40 && drawn[32 * 64 + x][0] > 220));
        assert_eq!(columns, [30, 31, 32, 33], "{metres} m");
    }
    let drawn = picture(&mut landscape, &from_above(at(0.04, 0.04), 4000.0), 64, |_| ());
    let is_tinted = |x: usize| drawn[32 * 64 + x][2] > bare[32 * 64 + x][2] + 20;
    assert_eq!([2, 16, 32, 48, 62].map(is_tinted), [false, true, false, true, false]);

    // The ground rises by 128 m, from 1,000 m.
    landscape.overlays.clear();
    let camera = from_above(at(0.032, 0.032), 4000.0);
    let [bare, drawn] =
        [None, Some(25.0)].map(|metres| picture(&mut landscape, &camera, 64, |it| it.contours = metres));
    let is_line = Vec::from_iter((0..64).map(|x| drawn[32 * 64 + x] != bare[32 * 64 + x]));
    assert_eq!(is_line.chunk_by(bool::eq).filter(|run| run[0]).count(), 4);
}

#[test]
fn labels_hide_behind_a_ridge_and_never_overlap() {
    let folder = tempfile::tempdir().unwrap();
    let (mut landscape, frame) = place(folder.path(), [46.0, 9.0], |x, _| if x == 30.0 { 900.0 } else { 100.0 });
    let point =
        |x: f64, y: f64, name: &str| format!(r#"<wpt lon="{}" lat="{}"><name>{name}</name></wpt>"#, 9.0 + x, 46.0 + y);
    let crowd: String = (0..30).map(|nth| point(0.02, 0.03 + 0.0001 * f64::from(nth), "near")).collect();
    let text = format!("<gpx>{}{}{crowd}</gpx>", point(0.04, 0.032, "behind"), point(0.03, 0.032, "top"));
    std::fs::write(folder.path().join("a.gpx"), text).unwrap();
    landscape.overlays.push(Overlay::open(folder.path().join("a.gpx"), None, frame).unwrap());
    landscape.terrain.wait_for_ground(0.0, 0.0).unwrap();
    let labels = landscape.labels(&Camera::new([100.0, 300.0, 3550.0], 90.0, 0.0), [640, 360], |_| [40.0, 16.0]);
    assert!(
        labels[0].text == "top" && labels[1..].iter().all(|it| it.text == "near") && labels.len() > 3,
        "{labels:?}"
    );
    for (nth, a) in labels.iter().enumerate() {
        let is_apart =
            |b: [[f32; 2]; 2]| (0..2).any(|axis| a.corners[1][axis] <= b[0][axis] || b[1][axis] <= a.corners[0][axis]);
        assert!(labels[..nth].iter().all(|b| is_apart(b.corners)));
    }
}

#[test]
fn pages_show_the_detail_of_stacked_drapes_that_their_texture_lacks() {
    let folder = tempfile::tempdir().unwrap();
    let (mut landscape, frame) = place(folder.path(), [46.0, 9.0], |_, _| 1000.0);
    // Stripes of a quarter of a metre, on a map of 7 km.
    let stripe = |x: u32, _| image::Rgb(if (x / 4).is_multiple_of(2) { [255, 0, 0] } else { [0, 0, 255_u8] });
    image::RgbImage::from_fn(64, 64, stripe).save(folder.path().join("a.png")).unwrap();
    let fine = Drape::open(folder.path().join("a.png"), ImageBounds::Bounds([1000.0, 1000.0, 1004.0, 1004.0]), frame);
    let mut look = landscape.look().clone();
    look.drape =
        Drape::stack(vec![Drape::from_pixels([1, 1], &[[0, 255, 0, 255]], None).unwrap(), fine.unwrap()], frame);
    landscape.set_look(look).unwrap();
    let drawn = picture(&mut landscape, &from_above([1000.0, 1002.0], 2.0), 64, |_| ());
    let brightest = |x: usize| (0..3).max_by_key(|&channel| drawn[32 * 64 + x][channel]).unwrap();
    assert_eq!([16, 36, 44, 52, 60].map(brightest), [1, 0, 2, 0, 2]);
}
