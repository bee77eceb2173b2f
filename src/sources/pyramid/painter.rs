//! Writes runs of samples into a rectangle of a grid, in any order and from any thread.
//!
//! A block stays unpacked only until its last sample has come, so a file read from top to bottom costs one band.

use std::sync::{Mutex, PoisonError};

use glam::UVec2;

use super::grid::{BLOCK, Grid};
use crate::error::Result;
use crate::geometry::rect::Rect;
use crate::sources::fault::Outcome;
use crate::sources::progress::ProgressStage;

struct OpenBlock {
    heights: Vec<i32>,
    samples_to_come: u64,
}

pub(crate) struct GridWriter<'a> {
    grid: &'a Grid<'a>,
    rect: Rect,
    stage: &'a ProgressStage<'a>,
    open: Vec<Mutex<Option<Box<OpenBlock>>>>,
}

impl<'a> GridWriter<'a> {
    /// A writer for a rectangle of a grid. The progress stage advances by the samples written.
    pub fn new(grid: &'a Grid<'a>, rect: Rect, stage: &'a ProgressStage<'a>) -> Self {
        Self { grid, rect, stage, open: grid.blocks_in(rect).map(|_| Mutex::new(None)).collect() }
    }

    /// Paints a run eastwards from `start`, which is relative to the rectangle.
    /// `convert` is given parts of the run, each with the heights that are there so far.
    pub fn paint(
        &self,
        start: UVec2,
        mut run: &[f64],
        convert: impl Fn(&[f64], &mut [i32]) -> Outcome<()>,
    ) -> Outcome<()> {
        let mut at = self.rect.min + start;
        while !run.is_empty() {
            let block = at / BLOCK;
            let held = self.grid.samples_of(block);
            let part;
            (part, run) = run.split_at(run.len().min((held.max.x - at.x) as usize));

            let mut slot =
                self.open[self.rect.cells(BLOCK).index(block)].lock().unwrap_or_else(PoisonError::into_inner);
            let expected = held.intersect(self.rect).area();
            let mut open = match slot.take() {
                Some(open) => open,
                None => Box::new(OpenBlock { heights: self.grid.load(block)?, samples_to_come: expected }),
            };
            convert(part, &mut open.heights[held.index(at)..][..part.len()])?;
            open.samples_to_come = open.samples_to_come.saturating_sub(part.len() as u64);
            if open.samples_to_come == 0 {
                self.grid.save(block, &open.heights)?;
                self.stage.advance(expected);
            } else {
                *slot = Some(open);
            }
            at.x += part.len() as u32;
        }
        Ok(())
    }

    /// Stores the blocks that did not get all their samples.
    pub fn finish(self) -> Result<()> {
        for (block, slot) in self.grid.blocks_in(self.rect).zip(self.open) {
            if let Some(open) = slot.into_inner().unwrap_or_else(PoisonError::into_inner) {
                self.grid.save(block, &open.heights)?;
            }
        }
        Ok(())
    }
}
