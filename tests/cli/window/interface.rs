//! A new user's way through the interface, with the mouse alone.

use std::path::Path;

use hiz_terrain::{Heightmap, Scene, TileMaker};
use image::RgbImage;

use super::desk::{Desk, eventually};
use crate::sharing::{picture, write_place};

const SIZE: &str = "--size 400x560";

/// A screenshot, and the words of its command between `render` and `-o`.
fn screenshot(desk: &Desk, folder: &Path, number: u32) -> (RgbImage, String) {
    desk.click(&["Menu", "Save", "Screenshot"]);
    desk.says("its comment holds");
    desk.click(&["Messages"]);
    let path = folder.join(format!("screenshot-{number}.png"));
    let reader = png::Decoder::new(std::io::Cursor::new(std::fs::read(&path).unwrap())).read_info().unwrap();
    let command = &reader.info().uncompressed_latin1_text[0].text;
    let words = command.strip_prefix("hiz-terrain render ").unwrap().strip_suffix(" -o again.png").unwrap();
    (image::open(path).unwrap().into_rgb8(), words.replace('\'', ""))
}

#[test]
fn a_scene_that_is_put_together_and_saved_reopens_to_the_same_picture_and_a_screenshot_draws_again() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    write_place(folder);
    let desk = Desk::start(folder, &format!("ISLAND {SIZE} --cull cpu --layers terrain --antialias none --still"));
    desk.drop_file(&folder.join("map.asc"));
    desk.says("opened map.asc");
    desk.click(&["Menu", "Overlays", "Add a track…", "Home", "walk.gpx", "Choose", "Yellow"]);
    // A photo that is dropped is first tried as a heightmap.
    desk.drop_file(&folder.join("photo.png"));
    eventually("the photo", || desk.shows("Opacity").then_some(()));
    desk.click(&["Menu", "Light", "Evening", "Menu", "Look"]);
    desk.catch_up();
    desk.xdotool("mousemove 200 400 click --repeat 12 --delay 10 5");
    desk.click(&["Field of view"]);
    desk.xdotool("mousemove 150 150 mousedown 3 mousemove 190 190 mouseup 3");

    let (first, words) = screenshot(&desk, folder, 1);
    let expected =
        ["map.asc --camera", "--fov 6", "--time 17:35", "--drape photo.png", "--overlay walk.gpx,color=#ffd000"];
    assert!(expected.iter().all(|part| words.contains(part)), "{words}");
    assert!(picture(folder, &words) == first, "{words}");
    for (button, name) in [("Save a scene file", "map-1.toml"), ("Save the scene", "map-1.hzt")] {
        desk.click(&[button]);
        desk.says(&format!("saved {name}"));
        desk.click(&["Messages"]);
        assert!(picture(folder, &format!("{name} {SIZE}")) == first, "{name}");
    }
    desk.xdotool("key 1");
    desk.click(&["Menu", "Open", "map-1.hzt"]);
    desk.says("opened map-1.hzt");
    assert!(screenshot(&desk, folder, 2).0 == first);

    // No flag gives edits, so the command of their screenshot names a scene file.
    desk.click(&["Menu", "Brush", "Raise", "Close"]);
    eventually("the panel to close", || (!desk.shows("Close")).then_some(()));
    desk.xdotool("mousemove 200 330 click 1");
    eventually("the mark of unsaved edits", || desk.title().starts_with('*').then_some(()));
    let (edited, words) = screenshot(&desk, folder, 3);
    assert!(edited != first && words.starts_with("screenshot-1.toml") && picture(folder, &words) == edited, "{words}");
}

#[test]
fn the_scale_of_a_png_is_set_in_its_panel_and_saved() {
    let folder = tempfile::tempdir().unwrap();
    let desk =
        Desk::start(folder.path(), "ISLAND --size 800x600 --cull cpu --shading flat --layers terrain --pixel-error 8");
    desk.click(&["Messages", "Menu", "Scale", "Metres between samples field"]);
    desk.catch_up();
    desk.xdotool("key ctrl+a type 12,5");
    desk.xdotool("key Return");
    desk.click(&["Height of white, m"]);
    let scene = eventually("a scene with both", || {
        desk.click(&["Menu", "Save", "Save a scene file"]);
        desk.says("saved island-");
        let last = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).max().unwrap();
        Some(Scene::open(last).unwrap()).filter(|scene| scene.options.height_range.is_some())
    });
    assert_eq!(Heightmap::open(&scene.inputs, &scene.options).unwrap().layout().spacing, [12.5; 2]);
    assert!(scene.options.height_range.is_some_and(|[low, high]| low == 0.0 && (high - 4500.0).abs() < 150.0));
}
