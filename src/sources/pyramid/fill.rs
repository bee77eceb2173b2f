//! Fills voids with a membrane stretched over the data round them.
//!
//! The grid is halved until no void is left. On the way back each void starts from the coarser grid and is relaxed
//! towards the mean of its four neighbours. A slope is continued exactly, nothing overshoots the data, and the time is
//! in proportion to the samples whatever the size of a void.

use glam::{UVec2, uvec2};
use rayon::prelude::*;

use super::grid::{Grid, WINDOW, Window, is_void};
use super::windows::Windows;
use crate::error::Result;
use crate::sources::progress::Stage;
use crate::sources::rect::Rect;

const SWEEPS: u32 = 12;
/// A sweep carries a value two samples, so windows with this margin agree where they meet.
const MARGIN: u32 = 2 * SWEEPS;

/// A copy of the grid with no void in the given windows. Voids that no data reaches get `fallback`.
/// The stage advances by one for each window.
pub(crate) fn fill<'a>(grid: &Grid<'a>, windows: &Windows, fallback: i32, stage: Option<&Stage>) -> Result<Grid<'a>> {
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
        let inner = Rect::cell(index, WINDOW);
        let blocks: Vec<_> = grid.blocks_in(inner).filter(|&block| grid.block(block).voids > 0).collect();
        if let Some(rect) = blocks.iter().map(|&block| grid.samples_of(block)).reduce(Rect::union) {
            let mut window = grid.read(rect.grow(MARGIN))?;
            let guide = coarse.read(window.rect.cells(2).grow(1))?;
            relax(&mut window, &guide, fallback);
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

fn relax(window: &mut Window, coarse: &Window, fallback: i32) {
    let rect = window.rect;
    let guide = |x, y| Some(coarse.at(uvec2(x, y))).filter(|&height| !is_void(height)).unwrap_or(fallback);
    let mut values: Vec<f64> = window.heights.iter().map(|&height| height.into()).collect();
    // The voids on the two colours of a chessboard. Each depends only on those of the other colour.
    let mut colours = [Vec::new(), Vec::new()];
    for (sample, value) in rect.points().zip(&mut values).filter(|(_, value)| is_void(**value as i32)) {
        let (low, high) = (sample / 2, (sample + 1) / 2);
        let corners = [guide(low.x, low.y), guide(high.x, low.y), guide(low.x, high.y), guide(high.x, high.y)];
        *value = corners.map(f64::from).iter().sum::<f64>() / 4.0;
        colours[(sample.element_sum() % 2) as usize].push((sample - rect.min).as_u16vec2());
    }

    let (width, last) = (rect.size().x as usize, (rect.size() - 1).as_u16vec2());
    for sample in (0..SWEEPS).flat_map(|_| &colours).flatten() {
        let at = usize::from(sample.y) * width + usize::from(sample.x);
        let across = values[at - usize::from(sample.x > 0)] + values[at + usize::from(sample.x < last.x)];
        let down = values[at - width * usize::from(sample.y > 0)] + values[at + width * usize::from(sample.y < last.y)];
        values[at] = (across + down) / 4.0;
    }
    for (height, value) in window.heights.iter_mut().zip(values).filter(|(height, _)| is_void(**height)) {
        *height = value.round() as i32;
    }
}
