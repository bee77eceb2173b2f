//! Opens other terrains, and reads the files that are added to a scene, while the picture goes on.

use std::path::PathBuf;

use hiz_terrain::{DrapeFile, LandCoverFile, ModelOptions, OverlayOptions, Result, Scene};

use super::session::Session;
use crate::args::SceneArgs;
use crate::document::{Document, has_extension};
use crate::platform::{self, Task};
use crate::world::{Assets, TRACK_EXTENSIONS, World};

/// What files are chosen for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Anything: each file's kind decides.
    Open,
    Folder,
    Photo,
    LandCover,
    Overlay,
    Model,
}

impl Purpose {
    /// The files that it takes, without their sidecars. An empty list stands for any.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Open | Self::Folder => &[],
            Self::Photo => &["tif", "tiff", "jpg", "jpeg", "png", "webp", "vrt"],
            Self::LandCover => &["tif", "tiff", "png", "vrt"],
            Self::Overlay => &["gpx", "kml", "kmz", "geojson", "json"],
            Self::Model => &["glb", "gltf"],
        }
    }
}

/// Files that were chosen or dropped together.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ChosenFiles {
    /// A terrain or a scene. If there is none, the rest is added to the scene on show.
    pub inputs: Vec<PathBuf>,
    added: Vec<(Purpose, PathBuf)>,
}

impl ChosenFiles {
    pub fn new(purpose: Purpose, paths: Vec<PathBuf>) -> Self {
        const SIDECARS: [&str; 12] =
            ["prj", "tfw", "pgw", "jgw", "wld", "tifw", "pngw", "jpgw", "hdr", "xml", "msk", "json"];
        let only = |extensions| paths.iter().filter(move |path| has_extension(path, extensions)).cloned();
        let added = |purpose, extensions| only(extensions).map(move |path| (purpose, path));
        let (inputs, added): (Vec<_>, Vec<_>) = match purpose {
            Purpose::Folder => (paths.clone(), Vec::new()),
            // A scene names its own files, and a model its buffers and textures.
            Purpose::Open if only(&["toml"]).count() == 1 => (only(&["toml"]).collect(), Vec::new()),
            Purpose::Open if only(&["gltf"]).count() > 0 => return Self::new(Purpose::Model, paths),
            Purpose::Open => {
                let added = Vec::from_iter(
                    added(Purpose::Photo, &["jpg", "jpeg"])
                        .chain(added(Purpose::Overlay, &TRACK_EXTENSIONS))
                        .chain(added(Purpose::Model, &["glb"])),
                );
                let is_input =
                    |path: &&PathBuf| !has_extension(path, &SIDECARS) && added.iter().all(|it| it.1 != **path);
                // A .vrt says how to lay the files that come with it.
                let vrts = Vec::from_iter(only(&["vrt"]));
                (if vrts.is_empty() { paths.iter().filter(is_input).cloned().collect() } else { vrts }, added)
            }
            _ => (Vec::new(), added(purpose, purpose.extensions()).collect()),
        };
        // If no file fits, a reader says what is wrong with the first.
        match paths.into_iter().next().filter(|_| inputs.is_empty() && added.is_empty()) {
            Some(first) if purpose == Purpose::Open => Self { inputs: vec![first], added },
            Some(first) => Self { inputs, added: vec![(purpose, first)] },
            None => Self { inputs, added },
        }
    }

    /// The same choice, if an input that was refused has turned out to be a photo.
    fn with_photo(mut self, error: &str) -> Option<Self> {
        let is_named = |path: &PathBuf| path.file_name().is_some_and(|name| error.contains(&*name.to_string_lossy()));
        let index = self.inputs.iter().position(is_named).filter(|_| error.contains("Look::drape"))?;
        self.added.push((Purpose::Photo, self.inputs.remove(index)));
        Some(self)
    }

    /// `at` is the position for models.
    pub fn add_to(&self, scene: &mut Scene, at: &str) {
        for (purpose, path) in self.added.iter().cloned() {
            match purpose {
                Purpose::Photo => scene.look.drapes.push(DrapeFile::new(path)),
                Purpose::LandCover => scene.look.land_cover = Some(LandCoverFile::new(path)),
                Purpose::Overlay => scene.overlays.push(OverlayOptions::of_file(path)),
                _ => scene.models.push(ModelOptions::of_file(path, at)),
            }
        }
    }
}

#[derive(Debug, Clone)]
pub enum Opening {
    Files(Vec<PathBuf>),
    /// A place or the demo.
    Scene(Box<Scene>),
    /// The terrain on show, with other reading options or from a newer file.
    Again(Box<Document>),
}

impl Opening {
    /// `flags` are those that the program was started with. They apply to all but a scene that brings its own.
    pub fn document(self, flags: &SceneArgs) -> Result<Document> {
        let mut document = match self {
            Self::Files(inputs) => Document::open(&inputs)?,
            Self::Scene(scene) => Document { scene: *scene, ..Document::default() },
            Self::Again(document) => return Ok(*document),
        };
        if document.is_bare() {
            flags.lay_over(&mut document.scene);
        }
        Ok(document)
    }
}

pub struct Opener {
    flags: SceneArgs,
    session: Option<(ChosenFiles, Task<Session>)>,
    /// The files that are to be added to the terrain that has just opened.
    pub to_add: Option<ChosenFiles>,
    assets: Option<Task<Assets>>,
}

impl Opener {
    pub fn new(flags: &SceneArgs) -> Self {
        Self { flags: flags.for_another_terrain(), session: None, to_add: None, assets: None }
    }

    /// Starts to open something. The latest choice wins.
    pub fn open(&mut self, opening: Opening) {
        self.session = Some((ChosenFiles::default(), platform::load_session(opening, self.flags.clone())));
    }

    pub fn open_files(&mut self, files: ChosenFiles) {
        if files.inputs.is_empty() {
            self.to_add = Some(files);
        } else {
            self.session =
                Some((files.clone(), platform::load_session(Opening::Files(files.inputs), self.flags.clone())));
        }
    }

    pub fn is_opening(&self) -> bool {
        self.session.is_some()
    }

    /// A line about what is being read, if anything is.
    pub fn status(&self) -> Option<String> {
        let shares = [self.session.as_ref().map(|it| it.1.progress()), self.assets.as_ref().map(Task::progress)];
        let share = shares.into_iter().flatten().next()?;
        Some(if share > 0.0 { format!("opening: {:.0}%", 100.0 * share) } else { "opening…".into() })
    }

    /// A terrain that has finished opening, with the files that are to be added to it.
    pub fn take_session(&mut self) -> Result<Option<(Session, ChosenFiles)>> {
        let Some(result) = self.session.as_mut().and_then(|(_, task)| task.take()) else { return Ok(None) };
        let files = self.session.take().map(|(files, _)| files).unwrap_or_default();
        match result {
            Ok(session) => Ok(Some((session, files))),
            Err(error) => {
                self.open_files(files.with_photo(&error.to_string()).ok_or(error)?);
                Ok(None)
            }
        }
    }

    /// Forgets the files that were being read for the terrain before.
    pub fn forget_assets(&mut self) {
        self.assets = None;
    }

    /// Brings a world's assets into step with its scene, and returns whether they have changed. If they cannot be
    /// read, the scene is changed back.
    pub fn follow_scene(&mut self, world: &mut World) -> Result<bool> {
        if self.assets.is_none() && !world.assets.are_for(&world.document.scene) {
            self.assets = Some(platform::load_assets(world.assets.clone(), world.document.scene.clone(), world.frame));
        }
        let Some(result) = self.assets.as_mut().and_then(Task::take) else { return Ok(false) };
        self.assets = None;
        let shown = result.and_then(|assets| world.change_assets(assets));
        shown.map(|()| true).inspect_err(|_| world.assets.restore(&mut world.document.scene))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted(names: &str) -> ChosenFiles {
        ChosenFiles::new(Purpose::Open, names.split(' ').map(Into::into).collect())
    }

    #[test]
    fn files_that_come_together_are_sorted_into_a_terrain_and_what_lies_on_it() {
        let chosen = sorted("dem.tif dem.tfw photo.tif walk.GPX air.jpg air.jgw");
        let chosen = chosen.with_photo("photo.tif: a photo goes over a heightmap with Look::drape").unwrap();
        let mut scene = Scene::default();
        chosen.add_to(&mut scene, "");
        assert_eq!(chosen.inputs, [PathBuf::from("dem.tif")]);
        assert_eq!(scene.files(), ["air.jpg", "photo.tif", "walk.GPX"].map(PathBuf::from).into());
        assert_eq!(chosen.with_photo("dem.tif: the file is cut off"), None);
        assert_eq!(sorted("dem.tif scene.toml walk.gpx"), sorted("scene.toml"));
        assert_eq!(sorted("mast.gltf mast.bin paint.png"), sorted("mast.gltf"));
    }
}
