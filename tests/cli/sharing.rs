//! A scene and its baked file give the same picture.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use hiz_terrain::{Edit, Heightmap, Landscape, Road, Terrain, Threaded, Tool};
use image::{Rgb, RgbImage};

use crate::commands::{folder, run};

pub fn hill(x: f64, z: f64) -> f64 {
    1500.0 + 400.0 * (-(x - 640.0).hypot(z - 640.0).powi(2) / 9e4).exp()
}

/// Writes `map.asc`, a hill on 1,280 m of UTM zone 32 by Davos; `photo.png`; and `walk.gpx`, which crosses the hill.
pub fn write_place(folder: &Path) {
    let mut map = "ncols 65\nnrows 65\nxllcenter 563447\nyllcenter 5183753\ncellsize 20\n".to_owned();
    (0..65 * 65)
        .for_each(|at| write!(map, "{:.1} ", hill(20.0 * f64::from(at % 65), 20.0 * f64::from(at / 65))).unwrap());
    let checks = RgbImage::from_fn(64, 64, |x, y| Rgb(if (x / 8 + y / 8) % 2 == 0 { [200, 60, 200] } else { [40; 3] }));
    checks.save(folder.join("photo.png")).unwrap();
    let points = "<trkpt lat='46.8101' lon='9.833'/><trkpt lat='46.81' lon='9.84'/><trkpt lat='46.814' lon='9.846'/>";
    for (name, text) in [
        ("map.asc", &*map),
        ("map.prj", "EPSG:32632"),
        ("photo.pgw", "12 0 0 -12 563600 5184900"),
        ("photo.prj", "EPSG:32632"),
        (
            "walk.gpx",
            &format!(
                "<gpx><wpt lat='46.81' lon='9.84'><name>Top</name></wpt><trk><trkseg>{points}</trkseg></trk></gpx>"
            ),
        ),
    ] {
        fs::write(folder.join(name), text).unwrap();
    }
}

/// What `render` draws with these words.
#[track_caller]
pub fn picture(folder: &Path, words: &str) -> RgbImage {
    let run = run(folder, &format!("render {words} -o again.png"));
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    image::open(folder.join("again.png")).unwrap().into_rgb8()
}

#[track_caller]
fn bake(folder: &Path, words: &str) {
    let run = run(folder, &format!("bake {words}"));
    assert_eq!(run.code, Some(0), "{}", run.stderr);
}

#[test]
fn a_baked_scene_gives_the_scenes_picture_once_its_files_are_gone() {
    let folder = folder();
    let (folder, own) = (folder.path(), folder.path().join("own"));
    fs::create_dir(&own).unwrap();
    write_place(&own);
    fs::write(own.join("crate.gltf"), include_bytes!("../../data/crate.gltf")).unwrap();
    let map = Heightmap::open(&[own.join("map.asc")], &Default::default()).unwrap();
    let mut landscape = Landscape::new(Terrain::new(Threaded::new(map)).unwrap());
    landscape.edit(&Edit::new(Tool::Raise(90.0), [900.0, 700.0], 150.0)).unwrap();
    landscape.save_game(own.join("dab.hztg")).unwrap();
    landscape.add_road(&Road::new([[300.0, 1520.0, 1050.0], [1000.0, 1520.0, 1050.0]], 40.0)).unwrap();
    landscape.save_game(own.join("road.hztg")).unwrap();
    let scene = "version = 1\ninputs = 'map.asc'\ncamera = '640,2100,1700,0,-22'\nfov = 40\ntime = 17.5\nclock = 90\n\
                 antialias = 'none'\ndrape = 'photo.png,opacity=0.7'\noverlay = 'walk.gpx,color=#ff0'\ncontours = 50\n\
                 model = 'crate.gltf,at=400,+0,900,scale=60'\nmaterials.grass = { tint = [1.5, 1, 0.5] }\n";
    let mut pictures = Vec::new();
    for (name, edits) in [("plain", ""), ("dab", "edits = 'dab.hztg'"), ("road", "edits = 'road.hztg'")] {
        fs::write(own.join(format!("{name}.toml")), format!("{scene}{edits}")).unwrap();
        bake(folder, &format!("own/{name}.toml -o {name}.hzt"));
        pictures.push((name, picture(folder, &format!("own/{name}.toml --size 160x100"))));
    }
    fs::remove_dir_all(own).unwrap();
    assert!(pictures[0].1 != pictures[1].1 && pictures[1].1 != pictures[2].1);
    // Baking the last again copies its files from one baked file into another.
    bake(folder, "road.hzt -o twice.hzt");
    fs::rename(folder.join("twice.hzt"), folder.join("road.hzt")).unwrap();
    for (name, expected) in pictures {
        assert!(picture(folder, &format!("{name}.hzt --size 160x100")) == expected, "{name}");
    }
    // A program that reads only the terrain sees the dab too.
    let height =
        |name: &str| Heightmap::open(&[folder.join(name)], &Default::default()).unwrap().metres_at(45, 35).unwrap();
    assert!(height("dab.hzt").unwrap() > height("plain.hzt").unwrap() + 89.0);
}

#[test]
fn a_scene_on_the_demo_bakes_without_tiles_and_one_that_does_not_open_replaces_nothing() {
    let folder = folder();
    bake(folder.path(), "--camera summit --time dusk -o demo.hzt");
    assert!(folder.path().join("demo.hzt").metadata().unwrap().len() < 1000);
    let [baked, flagged] = ["demo.hzt", "--camera summit"]
        .map(|it| picture(folder.path(), &format!("{it} --size 40x30 --shading flat --layers terrain --time noon")));
    assert!(baked == flagged);
    write_place(folder.path());
    let files =
        || BTreeSet::from_iter(folder.path().read_dir().unwrap().map(|it| fs::read(it.unwrap().path()).unwrap()));
    let before = files();
    for (words, cause) in [
        ("--drape gone.png -o out.hzt", "gone.png: no such file"),
        ("--overlay map.prj -o out.hzt", "map.prj"),
        ("--overlay map.prj -o demo.hzt", "demo.hzt/"),
        ("--camera valley --camera summit -o demo.hzt", "a scene has one camera"),
    ] {
        let run = run(folder.path(), &format!("bake map.asc {words}"));
        assert!(run.code != Some(0) && run.stderr.contains(cause) && files() == before, "{}", run.stderr);
    }
    bake(folder.path(), "map.asc --time dusk -o demo.hzt");
    assert!(files() != before && files().len() == before.len());
}
