//! What a worker does, so that the page flies on meanwhile: it bakes heightmaps and places, and saves scenes.

use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use hiz_terrain::{Error, Heightmap, Result, Scene};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

use super::loading::options_of_bake;
use super::page::message_of;
use crate::document::Document;
use crate::place::{self, MAX_TILE_BYTES};
use crate::saved_scene::SavedScene;
use crate::world::World;

const SCENE_NAME: &str = "scene.toml";

// These are defined by `web/worker.js`.
#[wasm_bindgen]
extern "C" {
    /// Reads from the terrain's file.
    #[wasm_bindgen(js_namespace = page, js_name = readNow, catch)]
    fn read_now(start: f64, end: f64) -> std::result::Result<Vec<u8>, JsValue>;

    /// A tile from a server, or `None` if that has no such tile.
    #[wasm_bindgen(js_namespace = page, js_name = fetchNow, catch)]
    fn fetch_now(url: &str, max_bytes: f64) -> std::result::Result<Option<Vec<u8>>, JsValue>;

    /// Appends to the new file.
    #[wasm_bindgen(js_namespace = page)]
    fn append(bytes: &[u8]);

    #[wasm_bindgen(js_namespace = page)]
    fn progress(fraction: f64);
}

fn named(names: Vec<String>, files: &[Uint8Array]) -> Vec<(PathBuf, Vec<u8>)> {
    names.into_iter().map(Into::into).zip(files.iter().map(Uint8Array::to_vec)).collect()
}

/// Reads a scene's text, and puts the files that it names on the worker's disk.
fn scene_with(text: String, files: Vec<(PathBuf, Vec<u8>)>) -> Result<Scene> {
    let all = files.into_iter().chain([(SCENE_NAME.into(), text.into_bytes())]);
    hiz_terrain::set_files_in_memory(all.map(|(path, bytes)| (path, bytes.into())));
    Scene::open(SCENE_NAME)
}

/// Makes a baked file of a scene's place, or of its heightmaps, which are given with their sidecars.
#[wasm_bindgen]
pub fn bake(scene: String, names: Vec<String>, files: Vec<Uint8Array>) -> std::result::Result<Vec<u8>, JsError> {
    let scene = scene_with(scene, Vec::new())?;
    let Some(centre) = scene.place else { return Ok(Heightmap::bake_in_memory(named(names, &files), &scene.options)?) };
    let mut terrain = place::web_terrain(&scene, centre)?;
    let pattern = std::mem::replace(&mut terrain.name, "the server of tiles".into());
    let fetch = |zoom, x, y| {
        let failed = |cause: String| Error::Source(format!("cannot get tile {zoom}/{x}/{y}: {cause}"));
        let bytes = fetch_now(&place::filled(&pattern, zoom, x, y), MAX_TILE_BYTES as f64)
            .map_err(|it| failed(message_of(&it)))?;
        bytes.map(|bytes| place::decode(&bytes).map_err(failed)).transpose()
    };
    Ok(terrain.bake_in_memory(fetch, &scene.options, progress)?)
}

/// The terrain's file, which is not held in the module's memory and so may have any size.
struct TerrainFile {
    position: u64,
    length: u64,
}

impl Read for TerrainFile {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let end = self.length.min(self.position + into.len() as u64);
        let bytes =
            read_now(self.position as f64, end as f64).map_err(|thrown| io::Error::other(message_of(&thrown)))?;
        self.position += bytes.len() as u64;
        (&bytes[..]).read(into)
    }
}

impl Seek for TerrainFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::End(offset) => self.length.saturating_add_signed(offset),
            SeekFrom::Current(offset) => self.position.saturating_add_signed(offset),
        };
        Ok(self.position)
    }
}

struct Download;

impl Write for Download {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        append(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes a scene as a baked file. `length` is that of its terrain's file, unless it is on the demo, and `changes` are
/// the landscape's messages from the first on.
#[wasm_bindgen]
pub fn save(
    scene: String,
    names: Vec<String>,
    files: Vec<Uint8Array>,
    length: Option<f64>,
    changes: Vec<Uint8Array>,
) -> std::result::Result<(), JsError> {
    let scene = scene_with(scene, named(names, &files))?;
    let document = Document { scene: scene.clone(), ..Document::default() };
    let mut world = match length {
        Some(length) => {
            let file = TerrainFile { position: 0, length: length as u64 };
            World::of_heightmap(
                document,
                Heightmap::from_reader(Path::new("the terrain"), file, &options_of_bake(&scene))?.into(),
            )?
        }
        None => World::demo(document)?,
    };
    world.damage.tolerate();
    for (nth, message) in changes.iter().map(Uint8Array::to_vec).enumerate() {
        if nth == 0 { world.landscape.replace_changes(&message) } else { world.landscape.apply_changes(&message) }?;
    }
    let saved = SavedScene::new(&mut world, scene)?;
    let ((files, edits), mut out) = (saved.packed()?, BufWriter::with_capacity(8 << 20, Download));
    Ok(files.save_to(saved.heightmap.as_deref(), &edits, &mut out, Path::new("the saved scene"), progress)?)
}
