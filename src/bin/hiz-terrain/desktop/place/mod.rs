//! `--place`: the terrain round a point on Earth, baked into the cache from elevation tiles.

mod http;
mod local;
mod pmtiles;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Cursor;
use std::path::{Path, PathBuf};

use hiz_terrain::{ElevationTile, Encoding, Error, Heightmap, LatLon, ReadOptions, Result, Scene, WebTerrain};
use os_display::Quotable;

use self::http::TileServer;
use self::local::LocalTiles;
use super::input::with_progress;
use super::output::tell;
use crate::args::within;

const HEADING: &str = "Places";
/// Terrain Tiles, in the Registry of Open Data on AWS. It has the zooms 0 to 15, and needs no key.
const TERRAIN_TILES: &str = "https://s3.amazonaws.com/elevation-tiles-prod/terrarium/{z}/{x}/{y}.png";
const TERRAIN_TILES_CREDIT: &str = "Terrain Tiles by Mapzen, from USGS, NOAA, Copernicus EU-DEM and others: \
                                    github.com/tilezen/joerd/blob/master/docs/attribution.md";
const USUAL_RADIUS_KM: f64 = 20.0;
/// The limits of one tile: its file, and its pixels a side.
const MAX_TILE_BYTES: u64 = 16 << 20;
const MAX_TILE_SIDE: u32 = 2048;

#[derive(clap::Args, Clone, Debug, Default)]
pub struct PlaceArgs {
    /// In place of an INPUT, the terrain round this point, as in 46.56N,7.98E; it is downloaded once
    #[arg(long, value_name = "LAT,LON", allow_hyphen_values = true, help_heading = HEADING)]
    place: Option<LatLon>,
    /// How far the terrain of --place reaches to each side [default: 20]
    #[arg(long, value_name = "KM", help_heading = HEADING)]
    #[arg(value_parser = within(WebTerrain::RADII_KM[0]..=WebTerrain::RADII_KM[1]))]
    radius: Option<f64>,
    /// Where --place gets elevation: an address with {z}, {x} and {y}, a folder of such tiles, or a PMTiles file;
    /// Terrarium unless --encoding says otherwise [default: Terrain Tiles on AWS]
    #[arg(long, value_name = "URL", help_heading = HEADING)]
    tiles: Option<String>,
}

impl PlaceArgs {
    pub fn lay_over(&self, scene: &mut Scene) -> Result<()> {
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

/// A tile's address or path, from one with `{z}`, `{x}` and `{y}`. `{-y}` counts rows from the south.
fn filled(pattern: &str, zoom: u8, x: u32, y: u32) -> String {
    let numbers = [("{z}", zoom.into()), ("{x}", x), ("{y}", y), ("{-y}", (1 << zoom) - 1 - y)];
    numbers.iter().fold(pattern.into(), |text, (name, number)| text.replace(name, &number.to_string()))
}

fn decode(bytes: &[u8]) -> Result<ElevationTile, String> {
    let mut reader = image::ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|it| it.to_string())?;
    if !matches!(reader.format(), Some(image::ImageFormat::Png | image::ImageFormat::WebP)) {
        return Err("it is not a PNG or a WebP".into());
    }
    let mut limits = image::Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(MAX_TILE_SIDE), Some(MAX_TILE_SIDE));
    reader.limits(limits);
    let picture = reader.decode().map_err(|error| format!("it cannot be decoded: {error}"))?;
    // A tile of 260 or 516 pixels repeats two of each neighbour's.
    let border = if matches!(picture.width(), 260 | 516) { 2 } else { 0 };
    if picture.width() != picture.height()
        || !matches!(picture.color(), image::ColorType::Rgb8 | image::ColorType::Rgba8)
    {
        return Err("it is not a square of heights packed into red, green and blue".into());
    }
    let side = picture.width() - 2 * border;
    Ok(ElevationTile { side, pixels: picture.crop_imm(border, border, side, side).into_rgba8().into_raw() })
}

/// The files to open for a scene, and how. For a place that is its bake, which is made if the cache lacks it.
pub fn inputs_of(scene: &Scene) -> Result<(Vec<PathBuf>, ReadOptions)> {
    let Some(centre) = scene.place else { return Ok((scene.inputs.clone(), scene.options.clone())) };
    let (mut of_bake, options) = (ReadOptions::default(), &scene.options);
    of_bake.exaggerate = options.exaggerate;
    let mut allowed = of_bake.clone();
    (allowed.encoding, allowed.despike) = (options.encoding, options.despike);
    if *options != allowed {
        return Err(Error::Invalid(
            "of the reading flags, --place takes only --encoding, --despike and --exaggerate".into(),
        ));
    }
    let tiles = scene.tiles.as_deref().unwrap_or(TERRAIN_TILES);
    let mut terrain = WebTerrain {
        centre,
        radius_km: scene.radius.unwrap_or(USUAL_RADIUS_KM),
        encoding: options.encoding.unwrap_or(Encoding::Terrarium),
        zooms: 0..=15,
        name: tiles.into(),
        credit: (tiles == TERRAIN_TILES).then(|| TERRAIN_TILES_CREDIT.into()),
    };
    let folder =
        dirs::cache_dir().ok_or_else(|| Error::Invalid("--place needs a cache folder, and there is none".into()))?;
    let mut hasher = DefaultHasher::new();
    (tiles, format!("{centre:?} {} {:?}", terrain.radius_km, terrain.encoding), options.despike).hash(&mut hasher);
    let path = folder.join(format!("hiz-terrain/places/{centre}-{:016x}.hzt", hasher.finish()));

    if !tiles.contains("://") {
        // Tiles on disk may have changed, and are quick to read again.
        let local = LocalTiles::open(Path::new(tiles))?;
        (terrain.zooms, terrain.credit) = (local.zooms.clone(), local.credit.clone());
        with_progress("reading", |report| terrain.bake(|zoom, x, y| local.tile(zoom, x, y), options, &path, report))?;
    } else if let Ok(baked) = Heightmap::open(&[&path], &of_bake) {
        if baked.info().warnings.iter().any(|warning| warning.contains("tiles are missing")) {
            tell(format_args!("note: to ask for the missing tiles again, delete {}", path.maybe_quote()));
        }
    } else {
        let server = TileServer::new(tiles, path.with_extension("partial"))?;
        terrain.name = server.name.clone();
        tell(format_args!("downloading the terrain round {centre} from {}", server.name));
        with_progress("downloading", |report| {
            terrain.bake(|zoom, x, y| server.tile(zoom, x, y), options, &path, report)
        })?;
        server.finish();
    }
    Ok((vec![path], of_bake))
}
