//! Turns a grid of heights with voids into the tiles of every level, in memory that does not grow with the grid.

mod deviation;
mod fill;
mod grid;
mod holes;
mod outline;
mod painter;
mod per_tile;
mod scratch;
#[cfg(test)]
mod tests;
mod windows;

use glam::UVec2;
use rayon::prelude::*;

pub(crate) use self::grid::{BLOCK, Grid, GridWindow, VOID, WINDOW, is_void};
use self::grid::{NO_RANGE, join, range_of};
use self::holes::Holes;
pub(crate) use self::painter::GridWriter;
use self::per_tile::PerTile;
pub(crate) use self::per_tile::tiles_of;
pub(crate) use self::scratch::Scratch;
use self::windows::Windows;
use super::hzt::{HztWriter, Record};
use super::progress::{ProgressFn, ProgressStage};
use super::vectorised::vectorised;
use crate::error::{Result, require};
use crate::geometry::rect::Rect;
use crate::terrain::constants::TILE_QUADS;
use crate::terrain::layout::{Layout, TileKey};
use crate::terrain::tile::{Tile, TileDetail};

/// The part of a whole bake that is done once the input is in a grid.
pub(crate) const READING_SHARE: f64 = 0.35;

/// A finished tile, with the errors and range that its ancestors need.
struct BuiltTile {
    key: TileKey,
    record: Vec<u8>,
    detail: TileDetail,
    /// For a leaf, its deviation from each coarser level, from level 1.
    deviations: Vec<u32>,
}

struct Builder<'a> {
    layout: &'a Layout,
    /// The full-detail grid with its voids.
    source: &'a Grid<'a>,
    holes: Holes,
    /// Each tile's error and range, accumulated from the descendants built so far.
    below: PerTile<TileDetail>,
}

/// Writes every tile of a grid, whose size and height range are the layout's.
pub(crate) fn build(layout: &Layout, source: &Grid, writer: &mut HztWriter, report: ProgressFn) -> Result<()> {
    outline::cut_outside(source)?;
    let holes = Holes::new(layout, source)?;
    let top = layout.levels() - 1;
    require!(
        !tiles_of(layout, top).points().all(|root| holes.is_all_cut(TileKey::new(top, root.x, root.y))),
        "no four neighbouring samples have data, so there is no ground to draw; check ReadOptions::nodata"
    );

    let mut windows = Windows::near_ground(source);
    let count = windows.list().len() as u64;
    let filled_at = if source.voids() > 0 { 0.6 } else { READING_SHARE };
    let stage = ProgressStage::new(report, READING_SHARE..filled_at, count);
    let [lowest, highest] = layout.height_range;
    let mut grid = fill::fill(source, &windows, lowest.midpoint(highest), Some(&stage))?;

    let stage = ProgressStage::new(report, filled_at..1.0, count * 4 / 3 + u64::from(top));
    let mut builder = Builder { layout, source, holes, below: PerTile::new(layout, || TileDetail::new(0, NO_RANGE)) };
    for level in 0..=top {
        let coarser = grid.coarser();
        // Batches keep the order of tiles in the file, and so its bytes, the same on every run.
        for batch in windows.list().chunks(8 * rayon::current_num_threads().min(16)) {
            let work = |&index: &UVec2| builder.window(level, index, &grid, (level < top).then_some(&coarser));
            for made in batch.par_iter().map(work).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
                writer.add(made.key, &made.record)?;
                builder.tell_ancestors(&made);
            }
            stage.advance(batch.len() as u64);
        }
        windows = windows.coarser(&coarser);
        grid = coarser;
    }
    report(1.0);
    Ok(())
}

impl Builder<'_> {
    /// Makes the tiles of one window of a level's grid, and hands every second sample on to the next level.
    fn window(&self, level: u32, index: UVec2, grid: &Grid, coarser: Option<&Grid>) -> Result<Vec<BuiltTile>> {
        let inner = Rect::cell(index, WINDOW);
        // A tile reaches two samples into the next: its shared edge and its apron.
        let rect = inner.grow(2);
        let mut window = grid.read(rect)?;
        if grid.any_block(rect, |block| block.voids > 0) {
            // Only far from any ground are voids left unfilled.
            window.heights.iter_mut().for_each(|height| *height = (*height).max(self.layout.height_range[0]));
        }
        if let Some(coarser) = coarser {
            coarser.save_halved(index, &window)?;
        }
        let has_voids = level == 0 && self.source.any_block(rect, |block| block.voids > 0);
        let unfilled = has_voids.then(|| self.source.read(rect)).transpose()?;
        let tiles = inner.cells(TILE_QUADS).intersect(tiles_of(self.layout, level));
        Ok(tiles.points().map(|at| self.tile(level, at, &window, unfilled.as_ref())).collect())
    }

    fn tile(&self, level: u32, at: UVec2, window: &GridWindow, unfilled: Option<&GridWindow>) -> BuiltTile {
        let key = TileKey::new(level, at.x, at.y);
        let samples =
            |window: &GridWindow| window.copy((at * TILE_QUADS).as_ivec2() - 1, UVec2::splat(Tile::SIDE as u32));
        let heights = samples(window);
        let voids =
            unfilled.map(|window| samples(window).into_iter().map(|h| u8::from(is_void(h))).collect::<Vec<_>>());

        let inside = 1..Tile::SIDE - 1;
        let rows = heights.chunks_exact(Tile::SIDE).take(inside.end).skip(inside.start);
        let range = rows.fold(self.below[key].range, |range, row| join(range, range_of(&row[inside.clone()])));
        let detail = TileDetail::new(self.below[key].error.max(self.holes.overhang(key)), range);
        let measured = if level == 0 && !self.holes.is_all_cut(key) { self.layout.levels() } else { 0 };
        let last = self.layout.last_sample();
        let deviations =
            (1..measured).map(|level| vectorised!(deviation::deviation(window, at, &heights, level, last)));
        let deviations = deviations.collect();

        let record = Record {
            detail,
            heights,
            holes: self.holes.mask(key),
            voids: voids.filter(|v| v.contains(&1)),
            paint: None,
        };
        BuiltTile { key, record: record.encode(), detail, deviations }
    }

    fn tell_ancestors(&mut self, made: &BuiltTile) {
        for level in made.key.level + 1..self.layout.levels() {
            let up = level - made.key.level;
            let ancestor = &mut self.below[TileKey::new(level, made.key.x >> up, made.key.z >> up)];
            let deviation = made.deviations.get(level as usize - 1).copied().unwrap_or(0);
            ancestor.error = ancestor.error.max(made.detail.error).max(deviation);
            ancestor.range = join(ancestor.range, made.detail.range);
        }
    }
}
