//! `--place`: the terrain round a point on Earth, baked into the cache from elevation tiles.

mod http;
mod local;
mod pmtiles;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use hiz_terrain::{Error, Heightmap, ReadOptions, Result, Scene};
use os_display::Quotable;

use self::http::TileServer;
use self::local::LocalTiles;
use super::input::with_progress;
use super::output::tell;
use crate::place::{MAX_TILE_BYTES, decode, filled, options_of_bake, web_terrain};

/// The files to open for a scene, and how. For a place that is its bake, which is made if the cache lacks it.
pub fn inputs_of(scene: &Scene, progress: &(dyn Fn(f64) + Sync)) -> Result<(Vec<PathBuf>, ReadOptions)> {
    let Some(centre) = scene.place else { return Ok((scene.inputs.clone(), scene.options.clone())) };
    let (mut terrain, of_bake, options) = (web_terrain(scene, centre)?, options_of_bake(scene), &scene.options);
    let tiles = &*terrain.name.clone();
    let folder =
        dirs::cache_dir().ok_or_else(|| Error::Invalid("--place needs a cache folder, and there is none".into()))?;
    let mut hasher = DefaultHasher::new();
    (tiles, format!("{centre:?} {} {:?}", terrain.radius_km, terrain.encoding), options.despike).hash(&mut hasher);
    let path = folder.join(format!("hiz-terrain/places/{centre}-{:016x}.hzt", hasher.finish()));

    if !tiles.contains("://") {
        // Tiles on disk may have changed, and are quick to read again.
        let local = LocalTiles::open(Path::new(tiles))?;
        (terrain.zooms, terrain.credit) = (local.zooms.clone(), local.credit.clone());
        with_progress("reading", progress, |report| {
            terrain.bake(|zoom, x, y| local.tile(zoom, x, y), options, &path, report)
        })?;
    } else if let Ok(baked) = Heightmap::open(&[&path], &of_bake) {
        if baked.info().warnings.iter().any(|warning| warning.contains("tiles are missing")) {
            tell(format_args!("note: to ask for the missing tiles again, delete {}", path.maybe_quote()));
        }
    } else {
        let server = TileServer::new(tiles, path.with_extension("partial"))?;
        terrain.name = server.name.clone();
        tell(format_args!("downloading the terrain round {centre} from {}", server.name));
        with_progress("downloading", progress, |report| {
            terrain.bake(|zoom, x, y| server.tile(zoom, x, y), options, &path, report)
        })?;
        server.finish();
    }
    Ok((vec![path], of_bake))
}
