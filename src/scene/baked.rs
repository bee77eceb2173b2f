//! A scene inside a baked file. The scene file and all that it names are attached there as they are.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use os_display::Quotable;

use super::Scene;
use super::files::with_companions;
use crate::error::{Error, Result};
use crate::sources::fault::InFile;
use crate::sources::hzt::{Attachments, read_through};
use crate::sources::input::{Content, Input, normalised};
use crate::sources::options::ReadOptions;

const SCENE_NAME: &str = "scene.toml";
const EDITS_NAME: &str = "edits.hztg";
/// The input that stands for the baked file's own tiles.
const OWN_TILES: &str = ".";
/// A larger attachment is not checked when it is opened, as that would take seconds.
const MAX_CHECKED_BYTES: u64 = 256 << 20;

/// Attaches a file and its companions under `files/NUMBER`, in the folders that they have among each other. Returns the
/// file's name there.
fn attach(path: &Path, number: usize, attachments: &mut Attachments) -> PathBuf {
    let whole = |path: &Path| normalised(&std::path::absolute(path).unwrap_or(path.into()));
    let group = BTreeMap::from_iter(with_companions(path).into_iter().chain([path.into()]).map(|it| (whole(&it), it)));
    let own = whole(path);
    let top = own.ancestors().skip(1).find(|folder| group.keys().all(|it| it.starts_with(folder)));
    let name = |file: &Path| {
        let below = top.and_then(|top| file.strip_prefix(top).ok()).unwrap_or(file.file_name().map_or(file, Path::new));
        below.iter().fold(format!("files/{number}"), |name, part| format!("{name}/{}", part.to_string_lossy()))
    };
    attachments.0.extend(group.iter().map(|(file, as_named)| (name(file), Input::at(as_named))));
    name(&own).into()
}

impl Scene {
    /// What a baked file needs to hold this scene. `changes` is a saved game, which takes the place of
    /// [`Scene::edits`]. Unless the scene is on the demo, its inputs and how they are read become that file's tiles.
    #[doc(hidden)]
    pub fn pack(&self, changes: Option<Vec<u8>>) -> Result<Attachments> {
        let mut scene = Self { edits: None, ..self.clone() };
        if !scene.inputs.is_empty() || scene.place.is_some() {
            let (options, inputs) = (ReadOptions::default(), Vec::new());
            scene = Self { inputs, options, place: None, radius: None, tiles: None, ..scene };
            if scene == Self::default() && changes.is_none() {
                return Ok(Attachments::default());
            }
            scene.inputs.push(OWN_TILES.into());
        }
        let (mut attachments, mut names) = (Attachments::default(), BTreeMap::new());
        for path in scene.files_mut() {
            let number = names.len() + 1;
            *path = names.entry(path.clone()).or_insert_with(|| attach(path, number, &mut attachments)).clone();
        }
        scene.edits = changes.as_ref().map(|_| EDITS_NAME.into());
        let own = [(SCENE_NAME, Some(scene.to_toml()?.into_bytes())), (EDITS_NAME, changes)];
        attachments
            .0
            .extend(own.into_iter().filter_map(|(name, it)| Some((name.into(), Input::from_bytes(name, it?)))));
        Ok(attachments)
    }

    pub(super) fn open_baked(path: &Path) -> Result<Self> {
        let input = Input::at(&path.join(SCENE_NAME));
        if !input.is_there() {
            return Ok(Self { inputs: vec![path.into()], ..Self::default() });
        }
        for (name, content) in input.folder.iter().flat_map(|folder| folder.iter()) {
            if matches!(content, Content::Attached(part) if part.length <= MAX_CHECKED_BYTES) {
                read_through(&Input { name: name.clone(), ..input.clone() }, |_| true).in_file(name)?;
            }
        }
        // The file may come from anyone, so its scene must not reach into the user's own files or the network.
        let (mut scene, inside) = (Self::read(&input)?, normalised(path));
        let is_inside = |file: &PathBuf| file.starts_with(path) && normalised(file).starts_with(&inside);
        let outside = scene.files().into_iter().find(|file| !is_inside(file) || input.beside(file.clone()).is_none());
        if let Some(file) = outside.as_ref().or(scene.inputs.iter().find(|file| *file != path)) {
            return Err(Error::file(path, format!("its scene names {}, which it does not hold", file.maybe_quote())));
        } else if scene.place.is_some() || scene.tiles.is_some() {
            return Err(Error::file(path, "its scene names a place, where it must use the file's own tiles"));
        }
        scene.inputs = Vec::from_iter(scene.inputs.first().map(|_| path.into()));
        Ok(scene)
    }
}
