//! The demo world: an eroded coarse grid, refined on demand. `docs/demo.md` says how it is made.

mod coarse;
mod constants;
mod errors;
mod noise;
mod refine;
mod relief;
pub(crate) mod rivers;
#[cfg(test)]
mod tests;

use fearless_simd::Level;

use self::coarse::{CoarseGrid, LEVELS, STRIDE};
use self::constants::{SPACING_M, STEPS_PER_M};
use self::refine::{Indices, refine};
use self::rivers::{DemoWater, RiverBeds};
use crate::error::{Error, Result, require};
use crate::terrain::layout::{Layout, TileKey};
use crate::terrain::source::TileMaker;
use crate::terrain::tile::{Tile, TileDetail};

const SEA_LEVEL_M: f64 = 27.0;
/// No sample is this much lower or higher than every node, in steps.
const HEADROOM: i32 = 2000;

/// The demo world: 16,384 m square at 0.5 m, with mountain ranges, valleys, rivers, lakes, a plain and a coast.
///
/// Tiles are made on demand, with the same bits on every platform.
pub struct Demo {
    layout: Layout,
    coarse: CoarseGrid,
    beds: RiverBeds,
    simd: Level,
}

impl Demo {
    /// Encodes an eroded grid, for the example that generates it.
    #[doc(hidden)]
    pub fn pack_grid(units: &[u16; coarse::SIDE * coarse::SIDE]) -> Vec<u8> {
        CoarseGrid::pack(units)
    }

    /// Traces and encodes that grid's rivers, with lakes given as X, Y and Z.
    #[doc(hidden)]
    pub fn pack_water(units: &[u16; coarse::SIDE * coarse::SIDE], lakes: &[[f32; 3]]) -> Vec<u8> {
        DemoWater::pack(units, lakes, SEA_LEVEL_M as f32)
    }

    /// Unpacks the eroded grid that is built into the library.
    pub fn new() -> Result<Self> {
        let coarse = CoarseGrid::load()?;
        let side = (coarse::SIDE as u32 - 1) * STRIDE + 1;
        let [lowest, highest] = coarse.range();
        let range = [lowest - HEADROOM, highest + HEADROOM];
        let layout = Layout {
            water_level: Some(SEA_LEVEL_M),
            root_split_radius: Some(2048.0),
            has_demo_water: true,
            ..Layout::new(side, side, [SPACING_M; 2], 1.0 / f64::from(STEPS_PER_M), range)
        };
        let water = DemoWater::load().ok_or_else(|| Error::Source("the demo's rivers are damaged".into()))?;
        Ok(Self { layout, coarse, beds: RiverBeds::new(&water.rivers), simd: Level::new() })
    }

    fn heights(&self, key: TileKey) -> Vec<i32> {
        let columns: Indices = std::array::from_fn(|i| self.layout.sample_of(key, i as i32 - 1, 0)[0]);
        let rows: Indices = std::array::from_fn(|j| self.layout.sample_of(key, 0, j as i32 - 1)[1]);
        let node = |x: u32, z: u32| self.coarse.steps((x / STRIDE) as i32, (z / STRIDE) as i32);
        let mut heights = if key.level < LEVELS - 1 {
            refine(self.simd, &self.coarse, &columns, &rows)
        } else {
            rows.iter().flat_map(|&z| columns.iter().map(move |&x| node(x, z))).collect()
        };
        self.beds.cut(&mut heights, &columns, &rows);
        heights
    }
}

impl TileMaker for Demo {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn make(&self, key: TileKey) -> Result<Tile> {
        require!(self.layout.contains(key), "{key:?} is not in the demo's quadtree");
        let heights = self.heights(key);
        let error = errors::error(key);
        // Every finer sample lies within the error of the triangles, and those lie between the vertices.
        let (low, high) = heights.iter().fold((i32::MAX, i32::MIN), |(low, high), &h| (low.min(h), high.max(h)));
        let range = [low - i32::from(error), high + i32::from(error)];
        Tile::new(&self.layout, key, &heights, TileDetail::new(error.into(), range))
    }
}

impl std::fmt::Debug for Demo {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Demo").field("layout", &self.layout).finish_non_exhaustive()
    }
}
