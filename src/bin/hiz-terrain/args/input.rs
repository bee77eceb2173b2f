//! The inputs, the reading flags and the flags that name a scene's other files.

use std::path::PathBuf;

use hiz_terrain::{
    Encoding, Error, LatLon, ModelOptions, PlantOptions, RawLayout, ReadOptions, Result, Scene, WebTerrain,
};

use super::look::LookArgs;
use super::within;
use crate::flags::with_flags;
use crate::flight::spot::Position;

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

#[derive(clap::Args, Clone, Debug, Default)]
struct PlaceArgs {
    /// In place of an INPUT, the terrain round this point, as in 46.56N,7.98E; it is downloaded once
    #[arg(long, value_name = "LAT,LON", allow_hyphen_values = true, help_heading = "Places")]
    place: Option<LatLon>,
    /// How far the terrain of --place reaches to each side [default: 20]
    #[arg(long, value_name = "KM", help_heading = "Places")]
    #[arg(value_parser = within(WebTerrain::RADII_KM[0]..=WebTerrain::RADII_KM[1]))]
    radius: Option<f64>,
    /// Where --place gets elevation: an address with {z}, {x} and {y}, a folder of such tiles, or a PMTiles file;
    /// Terrarium unless --encoding says otherwise [default: Terrain Tiles on AWS]
    #[arg(long, value_name = "URL", help_heading = "Places")]
    tiles: Option<String>,
}

impl PlaceArgs {
    fn lay_over(&self, scene: &mut Scene) -> Result<()> {
        (scene.place, scene.radius) = (self.place.or(scene.place), self.radius.or(scene.radius));
        scene.tiles = self.tiles.clone().or(scene.tiles.take());
        let fault = match scene.place {
            Some(_) if !scene.inputs.is_empty() => "--place takes the place of an INPUT, so give only one of them",
            None if scene.radius.is_some() || scene.tiles.is_some() => "--radius and --tiles need --place",
            _ => return Ok(()),
        };
        Err(Error::Invalid(fault.into()))
    }
}

impl InputArgs {
    /// Opens the inputs' scene, and lays these flags and others over it.
    #[cfg(not(target_family = "wasm"))]
    pub fn document(&self, others: &super::SceneArgs) -> Result<crate::document::Document> {
        let mut document = crate::document::Document::open(&self.read.inputs)?;
        self.lay_over(&mut document.scene)?;
        others.lay_over(&mut document.scene);
        Ok(document)
    }

    pub fn lay_over(&self, scene: &mut Scene) -> Result<()> {
        self.read.lay_over(scene)?;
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
        Ok(())
    }
}

impl ReadArgs {
    pub fn lay_over(&self, scene: &mut Scene) -> Result<()> {
        self.place.lay_over(scene)?;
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
        Ok(())
    }
}
