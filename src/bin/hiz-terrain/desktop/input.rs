//! The inputs and reading flags that every subcommand takes, and the terrain that they open.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hiz_terrain::{
    Demo, Encoding, Error, Heightmap, Layout, MapFrame, Model, ModelOptions, Overlay, PlantOptions, RawLayout,
    ReadOptions, Result, Scene, Tile, TileKey, TileMaker,
};
use indicatif::{ProgressBar, ProgressStyle};
use os_display::Quotable;

use super::look::LookArgs;
use super::output::tell;
use super::place::{self, PlaceArgs};
use crate::flags::with_flags;
use crate::flight::spot::Position;
use crate::models::ModelAt;
use crate::world::{SceneSettings, World};

/// A terrain and its look, for the commands that draw.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct InputArgs {
    #[command(flatten)]
    pub read: ReadArgs,
    #[command(flatten)]
    look: LookArgs,
    /// What grows: natural, none, or a kind of your own as in oak.glb,density=0.01,on=forest-floor; the keys are
    /// density, on, slope, altitude, clumping, thin-from, map, bounds, positions, scale, range, mesh-range, shadow and
    /// footing [default: natural, or none under a --drape without --land-cover]
    #[arg(long, value_name = "MODEL[,KEY=VALUE...]", help_heading = "Your own look")]
    plants: Vec<PlantOptions>,
    /// A glTF model, as in turbine.glb,at=1200,+0,800,yaw=90,scale=2, where at is X,Y,Z or LAT,LON,Y; may be repeated
    #[arg(long, value_name = "FILE,at=POSITION[,KEY=VALUE...]", value_parser = model, help_heading = "Your own look")]
    model: Vec<ModelOptions>,
}

fn model(text: &str) -> Result<ModelOptions, String> {
    let options: ModelOptions = text.parse().map_err(with_flags)?;
    options.at.parse::<Position>().map(|_| options).map_err(|cause| format!("at: {cause}"))
}

/// Reads each file once, however often it is placed.
fn open_models(scene: &Scene) -> Result<Vec<ModelAt>> {
    let mut opened = HashMap::new();
    let open = |ModelOptions { path, at, yaw, scale, .. }: &ModelOptions| {
        let model = match opened.entry(path.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Model::open(path)?),
        };
        let at = at.parse().map_err(|cause| Error::file(path, format!("at: {cause}")))?;
        Ok(ModelAt { model: model.clone(), at, yaw: *yaw, scale: *scale })
    };
    scene.models.iter().map(open).collect()
}

#[derive(clap::Args, Clone, Debug, Default)]
pub struct ReadArgs {
    /// A heightmap, several tiles of one, a folder of tiles, a .hzt file or a scene .toml [default: the demo]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Ground distance between samples in metres, in X and Z
    #[arg(long, value_name = "M[,M]", value_parser = spacing, allow_hyphen_values = true, help_heading = HEADING)]
    spacing: Option<[f64; 2]>,
    /// Metres at the lowest and highest value of the sample type (0 and 1 for floats)
    #[arg(long, value_name = "LO,HI", value_parser = height_range, allow_hyphen_values = true, help_heading = HEADING)]
    #[arg(conflicts_with_all = ["height_scale", "height_offset", "encoding"])]
    height_range: Option<[f64; 2]>,
    /// Metres = O + S × sample
    #[arg(long, value_name = "S", value_parser = height_scale, allow_hyphen_values = true, help_heading = HEADING)]
    height_scale: Option<f64>,
    /// Metres at a sample of 0
    #[arg(long, value_name = "O", value_parser = height_offset, allow_hyphen_values = true, help_heading = HEADING)]
    height_offset: Option<f64>,
    /// Heights packed into RGB
    #[arg(long, value_name = "terrain-rgb|terrarium", help_heading = HEADING)]
    encoding: Option<Encoding>,
    /// Headerless layout; TYPE is u8, u16le, u16be, i16le, i16be, f32le, f32be, f64le or f64be
    #[arg(long, value_name = "WxH:TYPE", conflicts_with = "encoding", help_heading = HEADING)]
    raw: Option<RawLayout>,
    /// A sample value that means no data, beside the file's own; with nan, every number is a height
    #[arg(long, value_name = "V", value_parser = number, allow_hyphen_values = true, help_heading = HEADING)]
    nodata: Option<f64>,
    /// The file stores its south row first
    #[arg(long, help_heading = HEADING)]
    flip_rows: bool,
    /// Fill lone spikes and pits of 500 m or more from the ground round them
    #[arg(long, help_heading = HEADING)]
    despike: bool,
    /// Multiply all heights
    #[arg(long, value_name = "K", value_parser = exaggerate, allow_hyphen_values = true, help_heading = HEADING)]
    exaggerate: Option<f64>,
    #[command(flatten)]
    place: PlaceArgs,
}

const HEADING: &str = "Reading files";

fn number(text: &str) -> Result<f64, String> {
    text.trim().parse().map_err(|_| format!("{text:?} is not a number"))
}

/// Lets the library judge one flag's value, so that a bad one is a usage error.
fn checked<T: Copy>(value: T, field: fn(&mut ReadOptions) -> &mut Option<T>) -> Result<T, String> {
    let mut options = ReadOptions::default();
    *field(&mut options) = Some(value);
    options.validate().map(|()| value).map_err(with_flags)
}

fn spacing(text: &str) -> Result<[f64; 2], String> {
    let (x, z) = text.split_once(',').unwrap_or((text, text));
    checked([number(x)?, number(z)?], |options| &mut options.spacing)
}

fn height_range(text: &str) -> Result<[f64; 2], String> {
    let (low, high) = text.split_once(',').ok_or("expected two numbers, such as 0,2500")?;
    checked([number(low)?, number(high)?], |options| &mut options.height_range)
}

fn height_scale(text: &str) -> Result<f64, String> {
    checked(number(text)?, |options| &mut options.height_scale)
}

fn height_offset(text: &str) -> Result<f64, String> {
    checked(number(text)?, |options| &mut options.height_offset)
}

fn exaggerate(text: &str) -> Result<f64, String> {
    checked(number(text)?, |options| &mut options.exaggerate)
}

/// A terrain, without its look.
pub struct OpenedTerrain {
    pub maker: Arc<dyn TileMaker>,
    /// A short name for the window's title.
    pub name: String,
    /// The same terrain as `maker`, unless that is the demo.
    pub heightmap: Option<Arc<Heightmap>>,
}

impl InputArgs {
    /// Files that were dropped on the window, to be read with no flags.
    pub fn dropped(paths: Vec<PathBuf>) -> Self {
        Self { read: ReadArgs { inputs: paths, ..ReadArgs::default() }, ..Self::default() }
    }

    /// Opens the terrain and all that is on it, and tells on stderr what was assumed.
    pub fn open(&self) -> Result<World> {
        let scene = self.scene()?;
        // A mistyped name should not wait for a large terrain to be read.
        if let Some(path) = scene_files(&scene).find(|path| !path.exists()) {
            return Err(Error::file(path, "no such file or folder"));
        }
        let models = open_models(&scene)?;
        let OpenedTerrain { maker, name, heightmap } = self.read.open_terrain(&scene)?;
        heightmap.iter().for_each(|map| tell_assumptions(map));
        let scene_settings = SceneSettings::new(&scene).map_err(|cause| Error::file(&name, cause))?;
        let mut world = if heightmap.is_some() { World::made_by(name, maker) } else { World::demo(maker) }?;
        world.frame = heightmap.as_deref().map_or(world.frame, MapFrame::from);
        let (landscape, frame) = (&mut world.landscape, world.frame);

        let look = with_progress("tiling the drape", |report| scene.look.open_with_progress(frame, report))?;
        if scene.overlays.len() > Overlay::MAX {
            return Err(Error::Invalid(format!(
                "{} overlays is past the limit of {}",
                scene.overlays.len(),
                Overlay::MAX
            )));
        }
        landscape.overlays = scene.overlays.iter().map(|overlay| overlay.open(frame)).collect::<Result<_>>()?;
        let warnings = || look.warnings().chain(landscape.overlays.iter().flat_map(Overlay::warnings));
        warnings().for_each(|text| tell(format_args!("warning: {text}")));
        let of_map = heightmap.iter().flat_map(|map| map.info().warnings.iter().chain(&map.info().assumptions));
        world.caveats = of_map.cloned().chain(warnings().map(Into::into)).collect();
        landscape.set_look(look)?;
        let own_plants = scene.plants.iter().flatten().filter(|plants| !plants.is_natural());
        landscape.set_plants(own_plants.map(|plants| plants.open(frame)).collect::<Result<Vec<_>>>()?.concat())?;
        if let Some(caves) = &mut landscape.caves {
            scene.blocks.iter().try_for_each(|model| model.add_to(caves))?;
        }
        world.credit = heightmap.as_ref().and_then(|map| map.info().credit.clone());
        (world.scene_settings, world.heightmap, world.models) = (scene_settings, heightmap, models);
        Ok(world)
    }

    /// Every file that the flags or a scene file name, with their sidecars, so that no output replaces one.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        Ok([self.read.files()?, self.scene()?.files_read()].concat())
    }

    pub fn scene(&self) -> Result<Scene> {
        let mut scene = self.read.scene()?;
        self.look.lay_over(&mut scene.look)?;
        if !self.look.overlay.is_empty() {
            scene.overlays.clone_from(&self.look.overlay);
        }
        if !self.model.is_empty() {
            scene.models.clone_from(&self.model);
        }
        if !self.plants.is_empty() {
            scene.plants = Some(self.plants.clone());
        }
        Ok(scene)
    }
}

/// The files that a scene's look and plants name.
fn scene_files(scene: &Scene) -> impl Iterator<Item = &Path> {
    scene.look.files().chain(scene.plants.iter().flatten().flat_map(PlantOptions::files))
}

impl ReadArgs {
    /// Opens the terrain without its look, and leaves the assumptions to the caller. Warnings still go to stderr.
    pub fn open_quietly(&self) -> Result<OpenedTerrain> {
        self.open_terrain(&self.scene()?)
    }

    fn open_terrain(&self, scene: &Scene) -> Result<OpenedTerrain> {
        let (inputs, options) = &place::inputs_of(scene)?;
        let name = match &self.inputs[..] {
            [] => scene.place.map_or("demo".into(), |point| point.to_string()),
            [only] => file_name(only),
            [first, more @ ..] => format!("{} and {} more", file_name(first), more.len()),
        };
        if inputs.is_empty() {
            return Ok(OpenedTerrain { maker: demo(options)?, name, heightmap: None });
        }
        let map = Arc::new(with_progress("reading", |report| Heightmap::open_with_progress(inputs, options, report))?);
        tell_warnings(&map);
        if let Some(path) = &map.info().cache_file {
            tell(format_args!("note: too large for memory, so opened through {}", path.maybe_quote()));
        }
        Ok(OpenedTerrain { maker: map.clone(), name, heightmap: Some(map) })
    }

    /// The inputs and every file that they name, even one that a flag overrides.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        Ok([self.inputs.clone(), self.scene()?.files_read()].concat())
    }

    /// What to open: a scene file with these flags laid over its own, or the inputs as they are.
    pub fn scene(&self) -> Result<Scene> {
        let is_scene = |path: &&PathBuf| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
        let mut scene = Scene::default();
        match self.inputs.iter().find(is_scene) {
            Some(path) if self.inputs.len() == 1 => scene = Scene::open(path)?,
            Some(path) => return Err(Error::file(path, "a scene opens on its own; list other inputs inside it")),
            None => scene.inputs.clone_from(&self.inputs),
        }

        self.place.lay_over(&mut scene)?;
        let options = &mut scene.options;
        // A height flag also overrides the scene's other form of the setting: a range, or a scale and offset.
        if self.height_range.is_some() {
            (options.height_scale, options.height_offset) = (None, None);
        } else if self.height_scale.or(self.height_offset).is_some() {
            options.height_range = None;
        }
        options.spacing = self.spacing.or(options.spacing);
        options.height_range = self.height_range.or(options.height_range);
        options.height_scale = self.height_scale.or(options.height_scale);
        options.height_offset = self.height_offset.or(options.height_offset);
        options.encoding = self.encoding.or(options.encoding);
        options.raw = self.raw.or(options.raw);
        options.nodata = self.nodata.or(options.nodata);
        options.flip_rows |= self.flip_rows;
        options.despike |= self.despike;
        options.exaggerate = self.exaggerate.or(options.exaggerate);
        Ok(scene)
    }
}

pub fn is_baked(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("hzt"))
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).maybe_quote().to_string()
}

/// The demo's tiles under another layout. Their heights are in steps, so they need no change.
struct Rescaled(Demo, Layout);

impl TileMaker for Rescaled {
    fn layout(&self) -> Layout {
        self.1
    }

    fn make(&self, key: TileKey) -> Result<Tile> {
        self.0.make(key)
    }
}

pub fn demo(options: &ReadOptions) -> Result<Arc<dyn TileMaker>> {
    let mut allowed = ReadOptions::default();
    allowed.exaggerate = options.exaggerate;
    if *options != allowed {
        return Err(Error::Invalid("of the reading flags, the demo takes only --exaggerate; name a file".into()));
    }
    let demo = Demo::new()?;
    let layout = demo.layout().exaggerated(options.exaggerate.unwrap_or(1.0));
    Ok(Arc::new(Rescaled(demo, layout)))
}

/// Runs a job that reports the fraction done, with a bar on stderr if that is a terminal and the job takes a while.
pub fn with_progress<T>(verb: &'static str, job: impl FnOnce(&(dyn Fn(f64) + Sync)) -> T) -> T {
    const TICKS: f64 = 1000.0;
    let style = ProgressStyle::with_template("{prefix} [{bar:40}] {percent}%, {eta} left");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    let bar = ProgressBar::new(TICKS as u64).with_style(style).with_prefix(verb);
    let result = job(&|fraction| {
        if bar.elapsed() > Duration::from_millis(300) {
            bar.set_position((fraction * TICKS) as u64);
        }
    });
    bar.finish_and_clear();
    result
}

pub fn tell_assumptions(map: &Heightmap) {
    map.info().assumptions.iter().for_each(|text| tell(format_args!("assumed: {text}")));
    map.info().credit.iter().for_each(|text| tell(format_args!("elevation: {text}")));
}

pub fn tell_warnings(map: &Heightmap) {
    map.info().warnings.iter().for_each(|text| tell(format_args!("warning: {text}")));
}
