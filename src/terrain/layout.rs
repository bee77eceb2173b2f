//! The shape of a terrain: its sample grid, its integer height grid and its quadtree.

use glam::{DVec3, UVec2};
use serde::{Deserialize, Serialize};

use super::constants::{MAX_LEVELS, MAX_ROOTS, TILE_QUADS};
use crate::error::{Result, require};

/// The sample grid of a terrain and what its integer heights mean.
///
/// Sample (column, row) lies at X = column × `spacing[0]`, Z = row × `spacing[1]`; row 0 is the north edge.
/// Heights are whole *steps*: metres = `height_offset` + `height_step` × steps. One grid serves the whole terrain, so
/// a sample has the same bits in every tile that holds it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Layout {
    /// Samples from west to east.
    pub width: u32,
    /// Samples from north to south.
    pub height: u32,
    /// Metres between samples, in X and Z.
    pub spacing: [f64; 2],
    /// Metres per height step. Positive.
    pub height_step: f64,
    /// Metres at zero steps.
    pub height_offset: f64,
    /// The lower and upper bound on every sample's height, in steps.
    pub height_range: [i32; 2],
    /// The level of the terrain's lake or sea in metres, if it has one.
    pub water_level: Option<f64>,
    /// Under the distance rule, roots split only within this many metres.
    pub root_split_radius: Option<f64>,
    /// The demo's rivers and lakes lie on it.
    pub(crate) has_demo_water: bool,
    /// For a terrain that was saved with edits, its relief from before them.
    pub(crate) unedited: Option<Relief>,
}

/// Height statistics that a look's material rules are fitted to. They are in steps, so they hold at any exaggeration.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Relief {
    pub height_range: [i32; 2],
    /// The heights that 0%, 30%, 70% and 100% of the roots' vertices are under.
    pub quantiles: [i32; 4],
    /// The rise of a root's quad, east and south. A third of the highest twentieth of the ground is steeper.
    pub summit_rise: [i32; 2],
}

impl Layout {
    /// The most samples along one side. The LOD map has one texel per leaf, so this caps it at 2,048².
    pub const MAX_SIDE: u32 = ((TILE_QUADS * MAX_ROOTS) << (MAX_LEVELS - 1)) + 1;
    /// The largest height in steps, either way. Differences of heights then fit an `i32`.
    pub const MAX_STEPS: i32 = 1 << 29;

    /// A layout with no height offset and no water.
    pub fn new(width: u32, height: u32, spacing: [f64; 2], height_step: f64, height_range: [i32; 2]) -> Self {
        Self {
            width,
            height,
            spacing,
            height_step,
            height_offset: 0.0,
            height_range,
            water_level: None,
            root_split_radius: None,
            has_demo_water: false,
            unedited: None,
        }
    }

    /// Levels of the quadtree: the fewest that leave at most 8×8 roots. Leaves are level 0.
    pub fn levels(&self) -> u32 {
        let leaves = self.tiles_at(0);
        leaves[0].max(leaves[1]).div_ceil(MAX_ROOTS).next_power_of_two().ilog2() + 1
    }

    /// Tiles from west to east and from north to south at a level. The last of each may hang over the map's edge.
    pub fn tiles_at(&self, level: u32) -> [u32; 2] {
        self.last_sample().to_array().map(|quads| quads.div_ceil(TILE_QUADS << level))
    }

    /// The map's size in metres, in X and Z.
    pub fn extent(&self) -> [f64; 2] {
        let last = self.last_sample();
        [f64::from(last.x) * self.spacing[0], f64::from(last.y) * self.spacing[1]]
    }

    /// A height in steps, as metres.
    pub fn metres(&self, steps: i32) -> f64 {
        self.height_offset + self.height_step * f64::from(steps)
    }

    /// The (column, row) that a tile holds at vertex (`i`, `j`). The apron is at −1 and 129.
    ///
    /// Past the map's edge the index is clamped, so every level keeps the last row and column.
    pub fn sample_of(&self, key: TileKey, i: i32, j: i32) -> [u32; 2] {
        let vertex = key.first_sample().as_ivec2() + (glam::ivec2(i, j) << key.level);
        vertex.max(glam::IVec2::ZERO).as_uvec2().min(self.last_sample()).to_array()
    }

    /// Whether the quadtree has this tile.
    pub fn contains(&self, key: TileKey) -> bool {
        key.level < self.levels() && {
            let [across, down] = self.tiles_at(key.level);
            key.x < across && key.z < down
        }
    }

    /// The same grid with all heights multiplied. Tiles hold steps, so they need no change.
    #[must_use]
    pub fn exaggerated(self, factor: f64) -> Self {
        Self {
            height_step: self.height_step * factor,
            height_offset: self.height_offset * factor,
            water_level: self.water_level.map(|metres| metres * factor),
            ..self
        }
    }

    /// Returns the layout with the height range that it had before any edits were saved with it.
    pub(crate) fn before_saved_edits(self) -> Self {
        let [lowest, highest] = self.height_range;
        let range = self.unedited.map_or(self.height_range, |relief| relief.height_range);
        let [low, high] = range.map(|steps| steps.clamp(lowest, highest));
        Self { height_range: [low, high.max(low)], ..self }
    }

    /// How far a level's ground may reach past the true outline of a hole, in height steps. As part of a tile's error,
    /// it refines the outline of ground that is too flat to split otherwise.
    pub(crate) fn overhang(&self, level: u32) -> u32 {
        let metres = f64::from((1 << level) - 1) * self.spacing[0].max(self.spacing[1]);
        (metres / self.height_step).ceil().min(Self::MAX_STEPS.into()) as u32
    }

    pub(crate) fn last_sample(&self) -> UVec2 {
        UVec2::new(self.width, self.height).saturating_sub(UVec2::ONE)
    }

    /// Metres per unit of the integer grid (column, height step, row).
    pub(crate) fn scale(&self) -> DVec3 {
        DVec3::new(self.spacing[0], self.height_step, self.spacing[1])
    }

    /// A point in metres, in units of the integer grid.
    pub(crate) fn grid_from_world(&self, point: DVec3) -> DVec3 {
        (point - DVec3::Y * self.height_offset) / self.scale()
    }

    /// The underside of the solid, in steps: a thin plinth below the lowest ground.
    pub(crate) fn floor(&self) -> i32 {
        let [lowest, highest] = self.height_range;
        let (relief, spacing) = (f64::from(highest - lowest), self.spacing[0].min(self.spacing[1]));
        let plinth = relief / 32.0 + spacing.min(100.0) / self.height_step;
        lowest - plinth.ceil().clamp(1.0, f64::from(Self::MAX_STEPS / 2)) as i32
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let (width, height, most) = (self.width, self.height, Self::MAX_SIDE);
        require!(width >= 2 && height >= 2, "a terrain needs at least 2×2 samples, and this has {width}×{height}");
        require!(width <= most && height <= most, "{width}×{height} samples is past the limit of {most} a side");
        let [x, z] = self.spacing;
        require!(
            [x, z].iter().all(|metres| (1e-4..=1e6).contains(metres)) && x.max(z) <= 256.0 * x.min(z),
            "a spacing of {x} by {z} m is out of range: each is 0.0001 to 1000000 m, within 256 times the other"
        );
        let [lowest, highest] = self.height_range;
        require!(
            -Self::MAX_STEPS <= lowest && lowest <= highest && highest <= Self::MAX_STEPS,
            "the height range {lowest}..{highest} is not in order within ±{} steps",
            Self::MAX_STEPS
        );
        require!(self.height_step >= 1e-12, "the height step must be positive, and is {} m", self.height_step);
        let (low, high) = (self.metres(lowest), self.metres(highest));
        require!(
            [low, high, self.height_step].iter().all(|metres| metres.abs() <= 1e9),
            "heights of {low:e} to {high:e} m are past the limit of ±1e9 m"
        );
        Ok(())
    }
}

/// Names one tile of the quadtree. Its vertices are 2^`level` samples apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct TileKey {
    /// The quadtree level, which is 0 for a leaf.
    pub level: u32,
    /// The tile's column within its level, from the west.
    pub x: u32,
    /// The tile's row within its level, from the north.
    pub z: u32,
}

impl TileKey {
    /// The tile `x` across and `z` down at a level.
    pub fn new(level: u32, x: u32, z: u32) -> Self {
        Self { level, x, z }
    }

    /// One of the four children: bit 0 of `quadrant` is east, bit 1 is south.
    pub(crate) fn child(self, quadrant: u32) -> Self {
        Self::new(self.level - 1, 2 * self.x + (quadrant & 1), 2 * self.z + (quadrant >> 1))
    }

    pub(crate) fn first_sample(self) -> UVec2 {
        UVec2::new(self.x, self.z) * (TILE_QUADS << self.level)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn square(side: u32) -> Layout {
        Layout::new(side, side, [1.0; 2], 0.01, [0, 0])
    }

    #[test]
    fn a_map_gets_the_fewest_levels_that_leave_eight_roots_a_side() {
        let levels = [2, 1025, 1026, 2049, 2050, 32_769].map(|side| square(side).levels());
        assert_eq!(levels, [1, 1, 2, 2, 3, 6]);
    }

    #[test]
    fn every_level_keeps_the_last_row_and_column() {
        let layout = square(1100);
        assert_eq!(layout.sample_of(TileKey::new(1, 4, 0), 37, -1), [1098, 0]);
        assert_eq!(layout.sample_of(TileKey::new(1, 4, 0), 38, 129), [1099, 258]);
    }

    #[test]
    fn unusable_layouts_are_refused() {
        assert!(square(2).validate().is_ok());
        assert!(square(1).validate().is_err());
        assert!(Layout { spacing: [f64::NAN, 1.0], ..square(2) }.validate().is_err());
        assert!(Layout { height_step: 0.0, ..square(2) }.validate().is_err());
        assert!(Layout { height_offset: f64::INFINITY, ..square(2) }.validate().is_err());
    }
}
