//! The files that a scene names.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use super::{PlantOptions, Scene};
use crate::plants::model::MeshSet;
use crate::sources::heightmap::Heightmap;
use crate::sources::input::{Input, extension};

/// A file and those that opening it may read: sidecars, the sources of a VRT, or a model's buffers and textures.
pub(super) fn with_companions(path: &Path) -> Vec<PathBuf> {
    match extension(path).as_str() {
        "gltf" | "glb" => MeshSet::linked_files(path).into_iter().chain([path.into()]).collect(),
        "json" | "geojson" | "gpx" | "kml" | "kmz" | "vox" | "hztg" => vec![path.into()],
        _ => Heightmap::files_read(&[path]),
    }
}

/// An absolute path in which no folder is a link. The file itself may be one, since its sidecars lie beside that.
fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or(path.into());
    let real = |folder: &Path| Some(folder.canonicalize().ok()?.join(absolute.strip_prefix(folder).ok()?));
    absolute.ancestors().skip(1).find_map(real).unwrap_or(absolute.clone())
}

impl Scene {
    /// Every file that the scene names, apart from its inputs.
    #[doc(hidden)]
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let overlays = self.overlays.iter_mut().map(|overlay| &mut overlay.path);
        let models = self.models.iter_mut().map(|it| &mut it.path).chain(self.blocks.iter_mut().map(|it| &mut it.path));
        let plants = self.plants.iter_mut().flatten().flat_map(PlantOptions::files_mut);
        self.look.files_mut().chain(overlays).chain(models).chain(plants).chain(&mut self.route).chain(&mut self.edits)
    }

    /// The same files, each once.
    #[doc(hidden)]
    pub fn files(&self) -> BTreeSet<PathBuf> {
        self.clone().files_mut().map(std::mem::take).collect()
    }

    /// The first of those files that is not there.
    #[doc(hidden)]
    pub fn missing_file(&self) -> Option<PathBuf> {
        self.files().into_iter().find(|path| !path.exists() && !Input::at(path).is_there())
    }

    /// Every file that opening the scene may read, so that a program can keep its outputs from replacing one:
    /// heightmaps, images, their sidecars, lists, and models with their buffers and textures. It reads the glTF files
    /// to find those.
    pub fn files_read(&self) -> Vec<PathBuf> {
        let others = self.files().into_iter().flat_map(|path| with_companions(&path));
        Heightmap::files_read(&self.inputs).into_iter().chain(others.map(|it| Input::at(&it).holder().into())).collect()
    }

    /// The same scene with its paths as they are from `folder`, for a scene file that is to lie there. A file that has
    /// only the root in common with that folder keeps an absolute path.
    #[must_use]
    pub fn relative_to(&self, folder: impl AsRef<Path>) -> Self {
        let (mut scene, folder) = (self.clone(), resolved(&folder.as_ref().join("scene")).with_file_name(""));
        let top =
            |path: &Path| Some(path.components().find(|it| matches!(it, Component::Normal(_)))?.as_os_str().to_owned());
        let relative = |path: &Path| {
            let path = resolved(path);
            let from_folder = pathdiff::diff_paths(&path, &folder).filter(|_| top(&path) == top(&folder));
            from_folder.map_or(path, |it| if it.as_os_str().is_empty() { ".".into() } else { it })
        };
        scene.files_mut().for_each(|path| *path = relative(path));
        scene.inputs.iter_mut().for_each(|path| *path = relative(path));
        if let Some(tiles) = scene.tiles.as_mut().filter(|tiles| !tiles.contains("://")) {
            *tiles = relative(Path::new(tiles)).to_string_lossy().into();
        }
        scene
    }
}
