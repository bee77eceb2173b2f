//! Fills voids with a membrane stretched over the data round them.
//!
//! The grid is halved until no void is left. On the way back each void starts from the coarser grid and is relaxed
//! towards the mean of its four neighbours. A slope is continued exactly, nothing overshoots the data, and the time is
//! in proportion to the samples whatever the size of a void.

use glam::UVec2;
use rayon::prelude::*;

use super::grid::{Grid, GridWindow, WINDOW, is_void};
use super::windows::Windows;
use crate::error::Result;
use crate::geometry::rect::Rect;
use crate::sources::progress::ProgressStage;

const SWEEPS: u32 = 12;

/// A copy of the grid with no void in the given windows. Voids that no data reaches get `fallback`.
/// The stage advances by one for each window.
pub(crate) fn fill<'a>(
    grid: &Grid<'a>,
    windows: &Windows,
    fallback: i32,
    stage: Option<&ProgressStage>,
) -> Result<Grid<'a>> {
    let filled = grid.fork();
    if grid.voids() == 0 {
        return Ok(filled);
    }
    let mut coarse = grid.coarser();
    if coarse.bounds != grid.bounds {
        let halve = |&index: &UVec2| coarse.save_halved(index, &grid.read(Rect::cell(index, WINDOW).grow(1))?);
        windows.list().par_iter().try_for_each(halve)?;
        coarse = fill(&coarse, &windows.coarser(&coarse), fallback, None)?;
    }

    windows.list().par_iter().try_for_each(|&index| {
        let blocks = grid.blocks_in(Rect::cell(index, WINDOW)).filter(|&block| grid.block(block).voids > 0);
        // What is cut away and far from the data is never seen, so the coarser grid's heights will do.
        let is_seen = |&block: &UVec2| grid.any_block(grid.samples_of(block).grow(1), |block| !block.is_all_cut());
        let (seen, unseen): (Vec<_>, Vec<_>) = blocks.partition(is_seen);
        for (blocks, sweeps) in [(seen, SWEEPS), (unseen, 0)] {
            let Some(rect) = blocks.iter().map(|&block| grid.samples_of(block)).reduce(Rect::union) else { continue };
            // A sweep carries a value two samples, so with this margin windows agree where they meet.
            let mut window = grid.read(rect.grow(2 * sweeps))?;
            let guide = coarse.read(window.rect.cells(2).grow(1))?;
            let mut values = first_guess(&window, guide, fallback);
            if sweeps > 0 {
                relax(&window, &mut values);
            }
            window
                .heights
                .iter_mut()
                .zip(values)
                .for_each(|(height, value)| *height = (value + 0.5_f64.copysign(value)) as i32);
            for block in blocks {
                let held = grid.samples_of(block);
                filled.save(block, &window.copy(held.min.as_ivec2(), held.size()))?;
            }
        }
        stage.inspect(|stage| stage.advance(1));
        Ok(())
    })?;
    Ok(filled)
}

/// A window's heights, with its voids interpolated from the coarser grid.
fn first_guess(window: &GridWindow, mut coarse: GridWindow, fallback: i32) -> Vec<f64> {
    coarse.heights.iter_mut().filter(|height| is_void(**height)).for_each(|height| *height = fallback);
    let (rect, west) = (window.rect, coarse.rect.min.x);
    let mut values = Vec::with_capacity(window.heights.len());
    for y in rect.min.y as i32..rect.max.y as i32 {
        let (north, south) = (coarse.row(y / 2), coarse.row((y + 1) / 2));
        let column = |x: u32| f64::from(north[(x - west) as usize] + south[(x - west) as usize]);
        values.extend((rect.min.x..).zip(window.row(y)).map(|(x, &height)| match is_void(height) {
            true => (column(x / 2) + column(x.div_ceil(2))) / 4.0,
            false => height.into(),
        }));
    }
    values
}

/// Moves the values of a window's voids towards the mean of their neighbours.
fn relax(window: &GridWindow, values: &mut [f64]) {
    let rect = window.rect;
    // Red-black ordering: the voids are split as on a chessboard, and each depends only on the other colour.
    let mut colours = [Vec::new(), Vec::new()];
    for (sample, _) in rect.points().zip(&window.heights).filter(|(_, height)| is_void(**height)) {
        colours[(sample.element_sum() % 2) as usize].push((sample - rect.min).as_u16vec2());
    }

    let (width, last) = (rect.size().x as usize, (rect.size() - 1).as_u16vec2());
    for sample in (0..SWEEPS).flat_map(|_| &colours).flatten() {
        let at = usize::from(sample.y) * width + usize::from(sample.x);
        let across = values[at - usize::from(sample.x > 0)] + values[at + usize::from(sample.x < last.x)];
        let down = values[at - width * usize::from(sample.y > 0)] + values[at + width * usize::from(sample.y < last.y)];
        values[at] = (across + down) / 4.0;
    }
}
