//! Baked files that hold a whole scene.

use std::path::Path;

use hiz_terrain::{Edits, Heightmap, Model, Scene, Sun};

use crate::support::*;

/// 33×33 samples of Davos's coordinates, with a photo and its world file, a track, and a model with its buffer.
const SAMPLE: &[u8] = include_bytes!("../samples/scene_v2.hzt");

/// Opens the terrain and every file of the scene.
fn open_whole(path: &Path) -> hiz_terrain::Result<Scene> {
    let scene = Scene::open(path)?;
    let map = Heightmap::open(&scene.inputs, &scene.options)?;
    assert_eq!(scene.look.open(&map)?.warnings().count(), 0);
    scene.overlays.iter().try_for_each(|overlay| overlay.open(&map).map(drop))?;
    scene.models.iter().try_for_each(|model| Model::open(&model.path).map(drop))?;
    Ok(scene)
}

#[test]
fn the_stored_samples_of_version_2_still_open_whole() {
    let folder = Folder::new();
    let path = folder.write("a.hzt", SAMPLE);
    let scene = open_whole(&path).unwrap();
    assert_eq!((&scene.inputs, scene.fov, scene.time), (&vec![path.clone()], Some(35.0), Some(Sun::at(17.5))));
    assert_eq!((scene.files().len(), scene.credit.as_deref()), (3, Some("Made for the tests")));
    assert!(scene.files_read().iter().all(|file| *file == path));

    let on_demo = folder.write("demo.hzt", include_bytes!("../samples/demo_scene_v2.hzt"));
    let scene = Scene::open(&on_demo).unwrap();
    assert_eq!((scene.inputs.len(), scene.camera.as_deref()), (0, Some("summit")));
    assert_refused(Heightmap::open(&[on_demo], &no_flags()), &["a scene on the demo"]);
}

#[test]
fn saving_or_baking_a_baked_file_keeps_its_scene() {
    let folder = Folder::new();
    let (first, saved, baked) =
        (folder.write("a.hzt", SAMPLE), folder.path().join("b.hzt"), folder.path().join("c.hzt"));
    Heightmap::open(&[&first], &no_flags()).unwrap().save(&Edits::default(), &saved, |_| ()).unwrap();
    Heightmap::bake(&[&saved], &no_flags(), &baked, |_| ()).unwrap();
    assert_eq!(open_whole(&baked).unwrap().files().len(), 3);
}

#[test]
fn a_flipped_bit_in_any_attached_file_is_refused() {
    let folder = Folder::new();
    let last = SAMPLE.windows(7).position(|bytes| bytes == b"\nmodel ").unwrap();
    for at in (12..last).step_by(37) {
        let mut bytes = SAMPLE.to_vec();
        bytes[at] ^= 4;
        assert_refused(open_whole(&folder.write("a.hzt", bytes)), &["a.hzt", "damaged"]);
    }
}

/// The sample, with a piece of an attached file replaced by one of the same length, and the checksums mended.
fn altered(old: &str, new: &str) -> Vec<u8> {
    let mut bytes = SAMPLE.to_vec();
    let at = bytes.windows(old.len()).position(|it| it == old.as_bytes()).unwrap();
    bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
    let tail = bytes.split_off(bytes.len() - 16);
    let json = bytes.split_off(bytes.len() - u32::from_le_bytes(tail[..4].try_into().unwrap()) as usize);
    let mut description: serde_json::Value = serde_json::from_slice(&json).unwrap();
    for file in description["files"].as_array_mut().unwrap() {
        let [offset, length] = ["offset", "length"].map(|key| file[key].as_u64().unwrap() as usize);
        file["checksum"] = crc32fast::hash(&bytes[offset..][..length]).into();
    }
    let json = description.to_string().into_bytes();
    let [length, checksum] = [json.len() as u32, crc32fast::hash(&json)].map(u32::to_le_bytes);
    [&bytes, &json, &length[..], &checksum, &tail[8..]].concat()
}

#[test]
fn a_baked_scene_reads_nothing_from_outside_its_file() {
    let folder = Folder::new();
    for name in ["private01.png", "mine.bin"] {
        folder.write(name, [0; 1000]);
    }
    for (old, new, cause) in [
        ("files/1/photo.png", "..//private01.png", "does not hold"),
        ("[\".\"]\ncredit", "\"..\" \ncredit", "does not hold"),
        ("../buffers/triangle.bin", "../../../..////mine.bin", "no such file"),
    ] {
        assert_refused(open_whole(&folder.write("a.hzt", altered(old, new))), &[cause]);
    }
}
