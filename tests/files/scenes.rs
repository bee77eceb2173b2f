//! Scene files.

use hiz_terrain::{Encoding, Heightmap, Scene, TileMaker};

use crate::support::*;

fn read(text: &str) -> hiz_terrain::Result<Scene> {
    Scene::open(Folder::new().write("scene.toml", text))
}

#[test]
fn the_stored_sample_of_version_1_still_opens() {
    let scene = Scene::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/samples/v1.toml")).unwrap();
    assert_eq!(scene.camera.as_deref(), Some("100,+2,5,90,-10"));
    let map = Heightmap::open(&scene.inputs, &scene.options).unwrap();
    assert_eq!(map.layout().spacing, [2.0, 3.0]);
    assert_eq!(map.metres_at(0, 0).unwrap(), Some(-30.0));
}

#[test]
fn every_reading_flag_has_a_key() {
    let text = "\u{feff}version = 1\r\ninputs = 'a.raw'\r\n[read]\r\nspacing = 30\r\nheight-range = [0, 12.5]\r\n\
                raw = '4x2:u8'\r\nnodata = -9999\r\nflip-rows = true\r\nexaggerate = 2\r\n";
    let scene = read(text).unwrap();
    let expected = options(|it| {
        (it.spacing, it.height_range, it.raw) = (Some([30.0; 2]), Some([0.0, 12.5]), "4x2:u8".parse().ok());
        (it.nodata, it.flip_rows, it.exaggerate) = (Some(-9999.0), true, Some(2.0));
    });
    assert_eq!((scene.options, scene.inputs.len()), (expected, 1));
    let scene = read("version = 1\nread = { encoding = 'terrarium', height-scale = 2, height-offset = -1 }").unwrap();
    let expected = options(|it| {
        (it.encoding, it.height_scale, it.height_offset) = (Some(Encoding::Terrarium), Some(2.0), Some(-1.0))
    });
    assert_eq!((scene.options, scene.inputs.len()), (expected, 0));
}

#[test]
fn a_mistake_is_refused_with_its_line() {
    assert_refused(read("version = 1\n\ninptus = []"), &["scene.toml", "line 3", "inptus", "inputs"]);
    assert_refused(read("version = 1\n[read]\nheight_range = [0, 1]"), &["line 3", "height-range"]);
    assert_refused(read("version = 1\n[read]\n\nspacing = -4"), &["line 4", "spacing"]);
    assert_refused(read("version = 1\n[read]\nspacing = 'wide'"), &["line 3"]);
    assert_refused(read("version = 1\n[read]\nheight-range = [0, 1, 2]"), &["line 3"]);
    assert_refused(read("version = 1\n[read]\nraw = '4x2'"), &["line 3", "WxH:TYPE"]);
    assert_refused(read("version = 1\ninputs = ['a"), &["line 2"]);
    assert_refused(read("verison = 1"), &["line 1", "verison"]);
    assert_refused(read("inputs = []"), &["version = 1"]);
    assert_refused(read("version = 2\nplants = true"), &["version 2"]);
}
