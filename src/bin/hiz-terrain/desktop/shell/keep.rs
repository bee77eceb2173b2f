//! Writes what the window keeps: scenes, screenshots and routes.

use std::path::{Path, PathBuf};

use clap::Parser;
use hiz_terrain::{Offscreen, Scene, View};
use os_display::Quotable;

use super::new_file::NewFile;
use crate::args::{InputArgs, SceneArgs};
use crate::desktop::labels::LabelBurner;
use crate::desktop::output::{tell, write_bytes};
use crate::document::{Document, flags_between};
use crate::error::Result;
use crate::flight::route::Route;
use crate::saved_scene::SavedScene;
use crate::window::{Graphics, Viewer, screenshot};

fn write_new(file: NewFile, bytes: impl AsRef<[u8]>) -> Result<PathBuf> {
    let written = write_bytes(&file.temporary(), bytes);
    file.finish(written.map_err(Into::into))
}

/// Writes a scene file, and beside it the changes to the ground, if there are any.
pub fn scene_file(folder: &Path, stem: &str, SavedScene { mut scene, changes, .. }: SavedScene) -> Result<PathBuf> {
    let file = NewFile::new(folder, stem, "toml")?;
    scene.to_toml()?;
    scene.edits = changes.map(|bytes| write_new(NewFile::new(folder, stem, "hztg")?, bytes)).transpose()?;
    let text = scene.relative_to(&file.folder).to_toml()?;
    write_new(file, text)
}

/// The words that open a scene from `folder`, if inputs and flags can give all of it.
fn words_for(document: &Document, scene: &Scene, folder: &Path) -> Option<Vec<String>> {
    #[derive(Parser)]
    #[command(no_binary_name = true)]
    struct Words {
        #[command(flatten)]
        input: InputArgs,
        #[command(flatten)]
        scene: SceneArgs,
    }
    let words_from = |folder: &Path| {
        let mut opened = Scene::default();
        opened.inputs.clone_from(&document.inputs);
        let [opened, before, after] = [&opened, &document.as_opened, scene].map(|scene| scene.relative_to(folder));
        screenshot::words(&opened.inputs, &flags_between(&before, &after))
    };
    // A scene's flight makes no difference to a picture from a camera.
    let text = |scene: &Scene| without_flight(scene).relative_to("").to_toml().ok();
    let again = Words::try_parse_from(words_from(Path::new(""))).ok()?;
    (text(&again.input.document(&again.scene).ok()?.scene)? == text(scene)?).then(|| words_from(folder))
}

fn without_flight(scene: &Scene) -> Scene {
    let mut scene = scene.clone();
    (scene.route, scene.orbit) = (None, None);
    scene
}

/// Saves a screenshot without the interface, at the window's full size and quality whatever the governor chose. If no
/// flags give its scene, a scene file is saved for its command.
pub fn screenshot(folder: &Path, viewer: &mut Viewer, graphics: &Graphics) -> Result {
    let (mut scene, file) = (without_flight(&viewer.scene_to_keep()), NewFile::new(folder, "screenshot", "png")?);
    let (camera, size, settings) = (viewer.camera(), graphics.size(), viewer.settings);
    let (world, mut view) = (&mut viewer.session.world, View::default());
    let mut offscreen = Offscreen::on_device(&graphics.adapter, &graphics.device, &graphics.queue);
    // The GPU path's red boxes are those of the frame before, which needs a pyramid itself.
    for _ in 0..if settings.cull_from.is_some() { 3 } else { 1 } {
        offscreen.draw_still(&mut view, &mut world.landscape, &camera, size, &settings)?;
    }
    let pixels = LabelBurner::default().add_to(offscreen.color()?, &world.landscape, &camera, size);
    scene.fov.take_if(|_| world.pinhole.is_some());
    let words = match words_for(&world.document, &scene, &file.folder) {
        Some(words) if viewer.session.brush.revision().is_none() => words,
        _ => {
            let path = scene_file(folder, "screenshot", SavedScene::new(world, scene)?)?;
            viewer.notify(format!("saved {}, which the screenshot's command names", path.maybe_quote()));
            screenshot::words(&[path.file_name().unwrap_or_default().into()], &[])
        }
    };
    let command = screenshot::command(words, viewer, size);
    let path = write_new(file, screenshot::encode(size, &pixels, &command)?)?;
    viewer.notify(format!("saved {}", path.maybe_quote()));
    tell(format_args!("its comment holds the command: {command}"));
    Ok(())
}

/// Saves the route that is being recorded. If that fails, the recording goes on.
pub fn recording(folder: &Path, viewer: &mut Viewer) -> Result {
    if let Some((_, keys)) = &viewer.recording {
        let path = write_new(NewFile::new(folder, "route", "json")?, Route::text(keys))?;
        viewer.recording = None;
        viewer.notify(format!("saved {0}; fly it with --route {0}", path.maybe_quote()));
    }
    Ok(())
}
