//! The terrain round a point on Earth, as the desktop and the page both ask for it.

use std::io::Cursor;

use hiz_terrain::{ElevationTile, Encoding, Error, LatLon, ReadOptions, Result, Scene, WebTerrain};

/// Terrain Tiles, in the Registry of Open Data on AWS. It has the zooms 0 to 15, and needs no key.
const TERRAIN_TILES: &str = "https://s3.amazonaws.com/elevation-tiles-prod/terrarium/{z}/{x}/{y}.png";
const TERRAIN_TILES_CREDIT: &str = "Terrain Tiles by Mapzen, from USGS, NOAA, Copernicus EU-DEM and others: \
                                    github.com/tilezen/joerd/blob/master/docs/attribution.md";
pub const USUAL_RADIUS_KM: f64 = 20.0;
/// The limits of one tile: its file, and its pixels a side.
pub const MAX_TILE_BYTES: u64 = 16 << 20;
const MAX_TILE_SIDE: u32 = 2048;

/// A tile's address or path, from one with `{z}`, `{x}` and `{y}`. `{-y}` counts rows from the south.
pub fn filled(pattern: &str, zoom: u8, x: u32, y: u32) -> String {
    let numbers = [("{z}", zoom.into()), ("{x}", x), ("{y}", y), ("{-y}", (1 << zoom) - 1 - y)];
    numbers.iter().fold(pattern.into(), |text, (name, number)| text.replace(name, &number.to_string()))
}

pub fn decode(bytes: &[u8]) -> Result<ElevationTile, String> {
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

/// Of a scene's reading options, those that apply to a place once it has been baked.
pub fn options_of_bake(scene: &Scene) -> ReadOptions {
    let mut options = ReadOptions::default();
    options.exaggerate = scene.options.exaggerate;
    options
}

/// What to make a scene's place of. Its `name` is where the tiles are.
pub fn web_terrain(scene: &Scene, centre: LatLon) -> Result<WebTerrain> {
    let (mut allowed, options) = (options_of_bake(scene), &scene.options);
    (allowed.encoding, allowed.despike) = (options.encoding, options.despike);
    if *options != allowed {
        return Err(Error::Invalid(
            "of the reading flags, --place takes only --encoding, --despike and --exaggerate".into(),
        ));
    }
    let tiles = scene.tiles.as_deref().unwrap_or(TERRAIN_TILES);
    Ok(WebTerrain {
        centre,
        radius_km: scene.radius.unwrap_or(USUAL_RADIUS_KM),
        encoding: options.encoding.unwrap_or(Encoding::Terrarium),
        zooms: 0..=15,
        name: tiles.into(),
        credit: (tiles == TERRAIN_TILES).then(|| TERRAIN_TILES_CREDIT.into()),
    })
}
