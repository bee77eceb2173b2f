//! Scene files: the inputs, the reading flags, the start camera and the look, saved as TOML.
//!
//! Each part has a file here, a field in [`SceneFile`] and one in [`Scene`]. A part that is a flag too is read as
//! [`KeyValues`], so that both spellings go through one piece of code.

mod baked;
mod blocks;
mod file;
mod files;
mod look;
mod model;
mod overlay;
mod plants;
mod read;
mod rule;
mod settings;
mod text;
mod write;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::{Spanned, Value};

pub use self::blocks::VoxFile;
use self::file::SceneFile;
pub use self::look::LookOptions;
pub use self::model::ModelOptions;
pub use self::overlay::OverlayOptions;
pub use self::plants::PlantOptions;
use self::settings::{Entry, KeyValues};
use self::text::SceneText;
use crate::error::{Error, Result, require};
use crate::geometry::lat_lon::LatLon;
use crate::landscape::layers::Layers;
use crate::render::quality::{Antialias, Quality};
use crate::sources::fault::{InFile, Outcome, ensure};
use crate::sources::formats::small_text;
use crate::sources::input::{Input, extension};
use crate::sources::options::ReadOptions;
use crate::sources::web_tiles::WebTerrain;
use crate::surface::moment::{Moment, Time};
use crate::surface::preset::LookPreset;
use crate::surface::sun::Sun;

const VERSION: i64 = 1;

/// The content of a scene file.
///
/// ```toml
/// version = 1
/// inputs = ["tiles/alps.png"]
/// camera = "summit"
/// time = "17:30"
/// drape = "photo.jpg"
///
/// [read]
/// spacing = 30
/// height-range = [454, 4810]
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// Files and folders for [`crate::Heightmap::open`], joined to the scene's own folder. An empty list means the
    /// demo.
    pub inputs: Vec<PathBuf>,
    /// How to read the inputs.
    pub options: ReadOptions,
    /// A point whose surroundings take the place of the inputs.
    pub place: Option<LatLon>,
    /// How far those reach, in kilometres.
    pub radius: Option<f64>,
    /// Where their elevation comes from: an address, or a path that is joined to the scene's folder.
    pub tiles: Option<String>,
    /// Where to start, as `--camera` has it: `X,Y,Z,YAW,PITCH`, `LAT,LON,Y,YAW,PITCH` or the name of a preset.
    pub camera: Option<String>,
    /// The position that cameras aim at, as `--look-at` has it.
    pub look_at: Option<String>,
    /// The vertical field of view, in degrees.
    pub fov: Option<f64>,
    /// The height of an orthographic view, in metres. A scene has this or [`Scene::fov`].
    pub ortho: Option<f64>,
    /// See [`Camera::far`](crate::Camera::far).
    pub far: Option<f64>,
    /// The position that the scene's flight goes round, as `--orbit` has it.
    pub orbit: Option<String>,
    /// The route or the track that its flight follows. A scene has this or [`Scene::orbit`].
    pub route: Option<PathBuf>,
    /// Changes to the ground, for [`Landscape::load_game`](crate::Landscape::load_game).
    pub edits: Option<PathBuf>,
    /// A line of credit for its data, to be shown with the picture.
    pub credit: Option<String>,
    /// The first value of [`Settings::seconds`](crate::Settings::seconds), which places clouds and waves.
    pub clock: Option<f64>,
    /// The pixels of [`Lod::Error`](crate::Lod::Error).
    pub pixel_error: Option<f64>,
    /// What is drawn.
    pub layers: Option<Layers>,
    /// The scene's date and time, if its `time` has a date. [`Scene::time`] is then `None`.
    pub moment: Option<Moment>,
    /// Whether the Earth's curvature is left out.
    pub flat_earth: bool,
    /// The built-in look, or `None` to choose one by the climate.
    pub preset: Option<LookPreset>,
    /// See [`Settings::contours`](crate::Settings::contours).
    pub contours: Option<f64>,
    /// Tracks, areas and points. Their files are not read until each is opened.
    pub overlays: Vec<OverlayOptions>,
    /// The sun at the scene's time of day.
    pub time: Option<Sun>,
    /// See [`Settings::haze`](crate::Settings::haze).
    pub haze: Option<f64>,
    /// See [`Settings::clouds`](crate::Settings::clouds).
    pub clouds: Option<f64>,
    /// See [`Settings::set_quality`](crate::Settings::set_quality).
    pub quality: Option<Quality>,
    /// See [`Settings::antialias`](crate::Settings::antialias).
    pub antialias: Option<Antialias>,
    /// See [`Settings::render_scale`](crate::Settings::render_scale).
    pub render_scale: Option<f64>,
    /// Materials, rules, splat maps, drape and water. Their images are not read until the look is opened.
    pub look: LookOptions,
    /// A point of each lake, as `X,Y,Z` or `LAT,LON,Y`. A Y that begins with `+` is above the ground.
    pub lakes: Vec<String>,
    /// The kinds of plant, if the scene lists any. Their files are not read until each is opened.
    pub plants: Option<Vec<PlantOptions>>,
    /// MagicaVoxel models.
    pub blocks: Vec<VoxFile>,
    /// glTF models. Their files are not read yet.
    pub models: Vec<ModelOptions>,
}

/// A scene file's version. It is parsed first, so that a newer file is refused for its version and not for a key that
/// it added.
#[derive(Deserialize)]
struct Versioned {
    version: Option<i64>,
}

fn layers(names: &str) -> Result<Layers> {
    let mut layers = Layers::default();
    layers.named().into_iter().for_each(|(_, is_on)| *is_on = false);
    for name in names.split(',').map(str::trim).filter(|name| !name.is_empty()) {
        let found = layers.named().into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let unknown = || Error::Invalid(format!("expected terrain, water, plants, caves or models, not {name:?}"));
        *found.ok_or_else(unknown)?.1 = true;
    }
    Ok(layers)
}

impl Scene {
    /// Reads a scene file. An unknown key or a bad value is an error that gives its line.
    ///
    /// For a `.hzt` it reads the scene that the file holds, or gives one with that file as its input. The files of such
    /// a scene have paths as if the `.hzt` were a folder, and all of this library can open those.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if extension(path) == "hzt" { Self::open_baked(path) } else { Self::read(&Input::at(path)) }
    }

    fn read(input: &Input) -> Result<Self> {
        let folder = input.name.parent().unwrap_or(&input.name);
        small_text(input).and_then(|text| Self::parse(SceneText { text: &text, folder })).in_file(&input.name)
    }

    fn parse(scene: SceneText) -> Outcome<Self> {
        if let Some(version) = scene.parse::<Versioned>()?.version {
            ensure!(version == VERSION, "it has version {version}, and this program reads version {VERSION}");
        }
        let file: SceneFile = scene.parse()?;
        ensure!(file.version.is_some(), "a scene begins with `version = {VERSION}`");
        let plant = |entry| Ok(PlantOptions::new(KeyValues::from_scene(entry, plants::HEAD, scene)?, scene.folder)?);
        let within = |least: f64, most: f64, value: &Option<Spanned<Value>>| {
            let parse = |text: &str| {
                let number = settings::share(text)?;
                require!((least..=most).contains(&number), "expected {least} to {most}, not {number}");
                Ok(number)
            };
            value.as_ref().map(|value| KeyValues::one(value, scene, parse)).transpose()
        };
        let overlay = |entry| Ok(OverlayOptions::new(KeyValues::from_scene(entry, look::FILE_HEAD, scene)?)?);
        let model = |entry| Ok(ModelOptions::new(KeyValues::from_scene(entry, look::FILE_HEAD, scene)?)?);
        let time = file.time.as_ref().map(|time| KeyValues::one(time, scene, str::parse)).transpose()?;
        let tiles = |text: &String| {
            if text.contains("://") { text.clone() } else { scene.folder.join(text).to_string_lossy().into() }
        };
        ensure!(file.fov.is_none() || file.ortho.is_none(), "a scene has `fov` or `ortho`, and not both");
        ensure!(file.orbit.is_none() || file.route.is_none(), "a scene has `orbit` or `route`, and not both");
        Ok(Self {
            fov: within(0.01, 179.0, &file.fov)?,
            ortho: within(1e-3, 1e10, &file.ortho)?,
            far: within(1e-3, 1e12, &file.far)?,
            clock: within(0.0, 1e9, &file.clock)?,
            pixel_error: within(1e-3, 1e6, &file.pixel_error)?,
            layers: file.layers.as_ref().map(|names| KeyValues::one(names, scene, layers)).transpose()?,
            route: file.route.as_ref().map(|path| scene.folder.join(path)),
            edits: file.edits.as_ref().map(|path| scene.folder.join(path)),
            orbit: file.orbit.clone(),
            credit: file.credit.as_deref().map(crate::error::printable),
            place: file.place.as_ref().map(|point| KeyValues::one(point, scene, str::parse)).transpose()?,
            radius: within(WebTerrain::RADII_KM[0], WebTerrain::RADII_KM[1], &file.radius)?,
            tiles: file.tiles.as_ref().map(tiles),
            preset: file.look.as_ref().map_or(Ok(None), |name| KeyValues::one(name, scene, LookPreset::or_auto))?,
            flat_earth: file.flat_earth,
            contours: within(1e-3, 1e6, &file.contours)?,
            overlays: Entry::each(&file.overlay).iter().map(overlay).collect::<Outcome<_>>()?,
            models: Entry::each(&file.model).iter().map(model).collect::<Outcome<_>>()?,
            moment: if let Some(Time::Real(moment)) = time { Some(moment) } else { None },
            haze: within(0.0, 100.0, &file.haze)?,
            clouds: within(0.0, 1.0, &file.clouds)?,
            render_scale: within(0.3, 1.0, &file.render_scale)?,
            quality: file.quality.as_ref().map(|name| KeyValues::one(name, scene, str::parse)).transpose()?,
            antialias: file.antialias.as_ref().map(|name| KeyValues::one(name, scene, str::parse)).transpose()?,
            plants: file
                .plants
                .as_ref()
                .map(|entries| entries.iter().map(plant).collect::<Outcome<_>>())
                .transpose()?,
            time: if let Some(Time::OfDay(sun)) = time { Some(sun) } else { None },
            look: LookOptions::from_scene(&file, scene)?,
            blocks: file.blocks.iter().map(|entry| VoxFile::from_scene(entry, scene)).collect::<Outcome<_>>()?,
            inputs: file.inputs.into_vec().iter().map(|input| scene.folder.join(input)).collect(),
            options: file.read.options(scene)?,
            camera: file.camera,
            look_at: file.look_at,
            lakes: file.lake.as_ref().map_or(Ok(Vec::new()), |it| settings::points(it, scene))?,
        })
    }
}
