//! Gets the tiles of a terrain, several at a time, and makes up for missing ones from other zooms.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use glam::{UVec2, Vec2};
use rayon::prelude::*;

use super::zoom::{TileAddress, ZoomLevel};
use super::{ElevationTile, WebTerrain};
use crate::error::{Error, Result};
use crate::geometry::bilinear::bilinear;
use crate::sources::options::Encoding;
use crate::sources::progress::{ProgressFn, ProgressStage};

/// So many tiles are asked for at once, as a browser does of one host.
const CONNECTIONS: usize = 6;
/// Tiles are held with at most so many samples a side.
const MAX_SIDE: u32 = 512;
/// No ground on Earth is outside these metres.
const EARTHLY: std::ops::RangeInclusive<f32> = -11_500.0..=9_500.0;

type Fetch<'a> = &'a (dyn Fn(u8, u32, u32) -> Result<Option<ElevationTile>> + Sync);
type Fetched = Result<Option<Arc<HeightTile>>>;

struct HeightTile {
    side: u32,
    heights: Vec<f32>,
}

impl HeightTile {
    /// `at` runs from 0 to 1 over the tile.
    fn at(&self, at: Vec2) -> f32 {
        let sample = at * self.side as f32 - 0.5;
        let smooth = bilinear(UVec2::splat(self.side), sample, |index| self.heights[index]);
        let nearest = sample.round().as_uvec2().min(UVec2::splat(self.side - 1));
        if smooth.is_nan() { self.heights[(nearest.y * self.side + nearest.x) as usize] } else { smooth }
    }
}

pub(super) struct Gatherer<'a> {
    fetch: Fetch<'a>,
    terrain: &'a WebTerrain,
    finest: u8,
    fetched: Mutex<HashMap<TileAddress, Arc<OnceLock<Fetched>>>>,
    /// The lowest zoom that has stood in for a missing tile, and how many tiles have had one.
    coarsest: AtomicUsize,
    coarsened: AtomicUsize,
    /// How many tiles nothing could stand in for.
    absent: AtomicUsize,
}

impl<'a> Gatherer<'a> {
    pub fn new(fetch: Fetch<'a>, terrain: &'a WebTerrain, finest: u8) -> Self {
        let (fetched, coarsened, absent) = Default::default();
        Self { fetch, terrain, finest, fetched, coarsest: usize::MAX.into(), coarsened, absent }
    }

    fn decode(&self, ElevationTile { side, pixels }: ElevationTile, (zoom, x, y): TileAddress) -> Result<HeightTile> {
        let metres = |&[red, green, blue, alpha]: &[u8; 4]| {
            let code = f64::from(u32::from_be_bytes([0, red, green, blue]));
            match self.terrain.encoding {
                // Black and white are no heights in either encoding.
                _ if alpha == 0 || code == 0.0 || code == f64::from(0xff_ffff) => f32::NAN,
                Encoding::Terrarium => (code / 256.0 - 32_768.0) as f32,
                Encoding::TerrainRgb => (code / 10.0 - 10_000.0) as f32,
            }
        };
        let mut heights: Vec<_> = pixels.as_chunks().0.iter().map(metres).collect();
        let is_unearthly = |metres: &f32| !metres.is_nan() && !EARTHLY.contains(metres);
        let mut unearthly = heights.iter().copied().filter(is_unearthly);
        if let Some(metres) = unearthly.nth(heights.len() / 8) {
            let name = &self.terrain.name;
            let cure = "ReadOptions::encoding = terrain-rgb or terrarium says how they are packed";
            return Err(Error::Source(format!(
                "tile {zoom}/{x}/{y} of {name} has heights such as {metres:.0} m; {cure}"
            )));
        }
        heights.iter_mut().filter(|metres| is_unearthly(metres)).for_each(|metres| *metres = f32::NAN);
        Ok(HeightTile { side, heights })
    }

    /// Each tile is fetched once.
    fn get(&self, address @ (zoom, x, y): TileAddress) -> Fetched {
        let slot = self.fetched.lock().unwrap_or_else(PoisonError::into_inner).entry(address).or_default().clone();
        let fetch = || (self.fetch)(zoom, x, y)?.map(|tile| self.decode(tile, address).map(Arc::new)).transpose();
        slot.get_or_init(fetch).clone()
    }

    /// A tile's heights from itself or from finer tiles, if those cover all of it.
    fn own_or_finer(&self, address @ (zoom, x, y): TileAddress) -> Fetched {
        let own = self.get(address)?;
        if own.is_some() || zoom >= self.finest {
            return Ok(own);
        }
        let children = (0..4).map(|nth| self.own_or_finer((zoom + 1, 2 * x + (nth & 1), 2 * y + (nth >> 1))));
        let children = children.collect::<Result<Vec<_>>>()?;
        let Some(side) = children.iter().flatten().map(|child| child.side).max() else { return Ok(None) };
        let heights = resampled(side, |at| {
            let half = (2.0 * at).floor();
            children[(half.x + 2.0 * half.y) as usize].as_ref().map_or(f32::NAN, |child| child.at(2.0 * at - half))
        });
        Ok(Some(Arc::new(HeightTile { side, heights })))
    }

    /// A tile's heights, with what is missing of them taken from the nearest coarser zoom that has any.
    fn best(&self, address @ (zoom, x, y): TileAddress) -> Fetched {
        let own = self.own_or_finer(address)?;
        if self.get(address)?.is_some() || own.as_ref().is_some_and(|tile| !tile.heights.iter().any(|it| it.is_nan())) {
            return Ok(own);
        }
        for up in 1..=zoom - self.terrain.zooms.start() {
            let Some(ancestor) = self.get((zoom - up, x >> up, y >> up))? else { continue };
            self.coarsened.fetch_add(1, Relaxed);
            self.coarsest.fetch_min((zoom - up).into(), Relaxed);
            let corner = (UVec2::new(x, y) % (1 << up)).as_vec2();
            let heights = resampled(ancestor.side, |at| {
                let finer = own.as_ref().map(|tile| tile.at(at)).filter(|height| !height.is_nan());
                finer.unwrap_or_else(|| ancestor.at((corner + at) / (1 << up) as f32))
            });
            return Ok(Some(Arc::new(HeightTile { side: ancestor.side, heights })));
        }
        self.absent.fetch_add(1, Relaxed);
        Ok(own)
    }

    /// Gives each level its heights, and returns warnings about the tiles that were missing.
    pub fn fill(&self, levels: &mut [ZoomLevel], progress: ProgressFn) -> Result<Vec<String>> {
        let count: usize = levels.iter().map(ZoomLevel::count).sum();
        let stage = ProgressStage::new(progress, 0.0..1.0, count as u64);
        // A browser has no threads, so it asks for one tile after the other.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(CONNECTIONS).build().ok();
        for level in levels {
            let addresses = Vec::from_iter(level.addresses()).into_par_iter().with_max_len(1);
            let tiles = addresses.map(|address| self.best(address).inspect(|_| stage.advance(1)));
            let gather = || tiles.collect::<Result<Vec<_>>>();
            let tiles = if let Some(pool) = &pool { pool.install(gather) } else { gather() }?;
            let side = tiles.iter().flatten().map(|tile| tile.side).max().unwrap_or(1).min(MAX_SIDE);
            let heights = |tile: &Option<Arc<HeightTile>>| match tile {
                Some(tile) if tile.side == side => tile.heights.clone(),
                _ => resampled(side, |at| tile.as_ref().map_or(f32::NAN, |tile| tile.at(at))),
            };
            level.set_heights(side as usize, &Vec::from_iter(tiles.iter().map(heights)));
        }
        let (name, [coarsened, absent, coarsest]) =
            (&self.terrain.name, [&self.coarsened, &self.absent, &self.coarsest].map(|it| it.load(Relaxed)));
        let coarser = format!(
            "{coarsened} of {count} tiles are missing from {name}; coarser ones, down to zoom {coarsest}, stand in"
        );
        let holes =
            format!("{absent} of {count} tiles are missing from {name} at every zoom, so the ground there is nodata");
        Ok([(coarsened, coarser), (absent, holes)].into_iter().filter(|it| it.0 > 0).map(|it| it.1).collect())
    }
}

/// A square of heights, from a function of the place in it, which runs from 0 to 1.
fn resampled(side: u32, height: impl Fn(Vec2) -> f32) -> Vec<f32> {
    (0..side * side)
        .map(|index| height((UVec2::new(index % side, index / side).as_vec2() + 0.5) / side as f32))
        .collect()
}
