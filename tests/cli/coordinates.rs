//! Latitudes and longitudes on the command line: cameras, drapes, overlays, routes, lakes and the sun.

use std::path::Path;

use glam::{DVec2, dvec2};
use image::{Rgb, RgbImage};

use crate::commands::{folder, json, run};

const MARK: &str = "46.81N,9.84E";
/// A system's EPSG code, the mark's coordinates in it by PROJ, and a cell of about 20 m.
const SYSTEMS: [(u16, [f64; 2], f64); 4] = [
    (4326, [9.84, 46.81], 0.0002),
    (32632, [564087.38, 5184392.98], 20.0),
    (3857, [1095383.79, 5911116.19], 30.0),
    (21781, [783257.93, 187120.19], 20.0),
];
/// The mark's column and row on each terrain.
const SAMPLE: DVec2 = dvec2(20.0, 40.0);

/// Writes `map.asc`, a plain at 1,500 m of 65×65 samples.
fn write_terrain(folder: &Path, (code, mark, cell): (u16, [f64; 2], f64)) {
    let (west, south) = (mark[0] - SAMPLE.x * cell, mark[1] - (64.0 - SAMPLE.y) * cell);
    let header = format!("ncols 65\nnrows 65\nxllcenter {west}\nyllcenter {south}\ncellsize {cell}\n");
    std::fs::write(folder.join("map.asc"), header + &"1500 ".repeat(65 * 65)).unwrap();
    std::fs::write(folder.join("map.prj"), format!("EPSG:{code}")).unwrap();
}

/// Writes `photo.png`, which is dark but for a red square on the mark.
fn write_photo(folder: &Path, (code, [x, y], cell): (u16, [f64; 2], f64), width: u32) {
    let pixel = |x: u32, y: u32| Rgb(if x.abs_diff(150).max(y.abs_diff(110)) <= 2 { [255, 0, 0] } else { [30; 3] });
    RgbImage::from_fn(width, 200, pixel).save(folder.join("photo.png")).unwrap();
    let world = [cell, 0.0, 0.0, -cell, x - 150.0 * cell, y + 110.0 * cell].map(|number| number.to_string());
    std::fs::write(folder.join("photo.pgw"), world.join("\n")).unwrap();
    std::fs::write(folder.join("photo.prj"), format!("EPSG:{code}")).unwrap();
}

/// The centre of the pixels in which one channel is far above the others, from the picture's centre.
fn centre_of(path: &Path, channel: usize) -> DVec2 {
    let picture = image::open(path).unwrap().into_rgb8();
    let is_marked = |pixel: &Rgb<u8>| (0..3).all(|other| other == channel || pixel[channel] / 2 > pixel[other].max(50));
    let marked = picture.enumerate_pixels().filter(|(.., pixel)| is_marked(pixel));
    let marked: Vec<_> = marked.map(|(x, y, _)| dvec2(x.into(), y.into()) + 0.5).collect();
    assert!(marked.len() > 20, "{} marked pixels", marked.len());
    marked.iter().sum::<DVec2>() / marked.len() as f64 - f64::from(picture.width()) / 2.0
}

#[test]
fn a_mark_lands_on_its_cell_as_a_camera_a_drape_and_an_overlay_in_every_system() {
    for (nth, system) in SYSTEMS.into_iter().enumerate() {
        let folder = folder();
        let folder = folder.path();
        write_terrain(folder, system);
        // The last is too wide to be held in memory, and streams from the cache.
        write_photo(folder, SYSTEMS[(nth + 1) % 4], if nth == 3 { 16_400 } else { 300 });
        std::fs::write(folder.join("mark.geojson"), r#"{"type": "Point", "coordinates": [9.84, 46.81]}"#).unwrap();
        let info = json(folder, "info map.asc --json");
        let spacing = DVec2::from([0, 1].map(|axis| info["spacing"][axis].as_f64().unwrap()));
        let [west, south, east, north] = [0, 1, 2, 3].map(|side| info["bounds_degrees"][side].as_f64().unwrap());
        assert!(west < 9.84 && 9.84 < east && east < west + 0.02 && south < 46.81 && 46.81 < north, "{info}");
        assert!(info["crs"].as_str().unwrap().contains(&system.0.to_string()));

        // A pixel is 4 m, and a cell about five of them.
        let line = format!(
            "render map.asc --camera {MARK},+500,0,-90 --ortho 256 --size 64x64 --antialias none --time noon \
             --drape photo.png --overlay mark.geojson,color=#00f -o out.png --json"
        );
        let camera = &json(folder, &line)["frames"][0]["camera"];
        let sample = DVec2::from([0, 2].map(|axis| camera[axis].as_f64().unwrap())) / spacing;
        assert!(sample.distance(SAMPLE) < 0.1 && camera[1] == 2000.0, "{system:?}: {camera}");
        let [draped, drawn] = [0, 2].map(|channel| centre_of(&folder.join("out.png"), channel));
        assert!(draped.length() < 1.0 && drawn.length() < 0.5, "{system:?}: {draped}, {drawn}");
    }
}

#[test]
fn the_real_sun_counts_from_true_north_and_a_camera_aims_at_a_point() {
    let folder = folder();
    write_terrain(folder.path(), SYSTEMS[3]);
    let line = format!(
        "render map.asc --size 8x8 --shading flat --plants none --json --time 2026-06-21T17:30+02:00 \
         --camera 46.807N,9.84E,+0 --look-at {MARK},1500"
    );
    let frame = &json(folder.path(), &line)["frames"][0];
    // The sun is pvlib's for the map's centre. There the Swiss grid is turned by 1.75°, as PROJ has it.
    for (found, expected) in [(&frame["sun"][0], 266.954), (&frame["sun"][1], 35.892), (&frame["camera"][3], 358.25)] {
        assert!((found.as_f64().unwrap() - expected).abs() < 0.02, "{found} for {expected}");
    }
    assert!(json(folder.path(), "info --json")["bounds_degrees"].is_null());
}

#[test]
fn a_position_that_cannot_be_meant_says_what_it_looks_like() {
    let folder = folder();
    write_terrain(folder.path(), SYSTEMS[3]);
    let route = |name, height| {
        let key = |time, longitude| format!(r#"{{"time": {time}, "camera": "46.81N,{longitude}E,{height},90,0"}}"#);
        let text = format!(r#"{{"version": 1, "keys": [{}, {}]}}"#, key(0, 9.84), key(5, 9.845));
        std::fs::write(folder.path().join(name), text).unwrap();
    };
    route("low.json", "1490");
    route("high.json", "+10");
    std::fs::write(folder.path().join("trees.csv"), "Name;Lat;Lon\nOak;46,81;9,84\nFar;46,9;9,84\n").unwrap();
    std::fs::write(folder.path().join("bare.csv"), "46.81,9.84\n").unwrap();
    for (flags, code, words) in [
        ("map.asc --camera 46.81,2000,9.84,0,0", 1, "looks like degrees, which are written as in 46.81000N,9.84000E"),
        ("map.asc --camera 9.84,46.81,2000,0,0", 1, "looks like degrees"),
        ("map.asc --camera 783200,2000,187100,0,0", 1, "an easting and a northing"),
        ("map.asc --camera 46.81S,9.84E,2000,0,0", 1, "off the map"),
        ("map.asc --lake 47.81N,9.84E,+2", 1, "km off the map"),
        ("map.asc --camera 90000,2000,0,0,0", 0, "warning: the position 90000,2000,0 is 89 km off the map"),
        ("map.asc --camera 10,2000,10", 2, "--look-at"),
        ("map.asc --camera 46.81N,9.84E,2,0,0", 0, "warning: a camera is 1498.0 m under the ground"),
        ("map.asc --plants pine,positions=bare.csv", 1, "look like degrees"),
        ("map.asc --route low.json", 0, "warning: the route goes underground"),
        ("map.asc --camera 0,2000,0,0,0 --plants pine,positions=trees.csv", 0, "1 of its 2 plants are off the map"),
        ("ISLAND --camera 46.81N,9.84E,+2,0,0", 1, "does not know its place"),
        ("ISLAND --time 2026-06-21T17:30Z", 1, "no real sun"),
    ] {
        let run = run(folder.path(), &format!("render {flags} --size 8x8 --shading flat --layers terrain --json"));
        assert!(run.code == Some(code) && run.stderr.contains(words), "{flags}: {}", run.stderr);
    }
    let run = run(folder.path(), "render map.asc --route high.json --size 8x8 --shading flat --layers terrain --json");
    assert!(run.code == Some(0) && !run.stderr.contains("warning"), "{}", run.stderr);
}

#[test]
fn a_label_is_written_into_the_picture_above_its_point() {
    let folder = folder();
    write_terrain(folder.path(), SYSTEMS[0]);
    let waypoint = r#"<gpx><wpt lat="46.81" lon="9.84"><name>Hut</name></wpt></gpx>"#;
    std::fs::write(folder.path().join("hut.gpx"), waypoint).unwrap();
    let scene = format!(
        "version = 1\ninputs = 'map.asc'\nlook = 'relief'\ncamera = '{MARK},+300,0,-90'\ncontours = 10\n\
         time = 2026-06-21T12:00:00Z\nflat-earth = true\noverlay = ['hut.gpx,width=1']"
    );
    std::fs::write(folder.path().join("scene.toml"), scene).unwrap();
    json(folder.path(), "render scene.toml --size 96x96 --antialias none -o out.png --json");
    let picture = image::open(folder.path().join("out.png")).unwrap().into_rgb8();
    let letters: Vec<_> = picture.enumerate_pixels().filter(|(.., pixel)| pixel.0.iter().all(|&it| it > 200)).collect();
    assert!(letters.len() > 10 && letters.iter().all(|&(x, y, _)| x.abs_diff(48) < 20 && (16..44).contains(&y)));
}

#[test]
fn a_preset_in_a_forest_is_above_the_trees() {
    let folder = folder();
    write_terrain(folder.path(), SYSTEMS[1]);
    let cases = [("--rule forest-floor", 40.0), ("--rule forest-floor --plants none", 12.8), ("--rule grass", 12.8)];
    for (flags, height) in cases {
        let line = format!("render map.asc {flags} --camera valley --size 8x8 --shading flat --layers terrain --json");
        let y = json(folder.path(), &line)["frames"][0]["camera"][1].as_f64().unwrap();
        assert!((y - 1500.0 - height).abs() < 0.1, "{flags}: {y}");
    }
}
