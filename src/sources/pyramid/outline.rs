//! Finds the voids that reach the map's border, by a flood fill that holds one block at a time.

use std::collections::{HashMap, VecDeque};

use glam::{IVec2, UVec2, uvec2};

use super::grid::{BLOCK, CUT, Grid, GridWindow, VOID, is_void};
use crate::error::Result;
use crate::geometry::rect::Rect;
use crate::terrain::stitch::Side;

/// A gap between two pieces of ground that is no wider than this, in samples, is a seam and is filled.
const SEAM: u32 = 2;

/// For each [`Side`] of a block, one bit per sample along it.
type EdgeMasks = [u128; 4];

/// Blocks that the flood has reached, and where. A block is queued once however many neighbours lead to it.
#[derive(Default)]
struct Front {
    queue: VecDeque<UVec2>,
    inlets: HashMap<UVec2, EdgeMasks>,
}

impl Front {
    /// Lets the flood into a block that it enters going towards `heading`.
    fn enter(&mut self, grid: &Grid, block: UVec2, heading: Side, samples: u128) {
        let stored = grid.block(block);
        if samples != 0 && stored.voids > stored.cuts {
            let inlets = self.inlets.entry(block).or_insert_with(|| {
                self.queue.push_back(block);
                EdgeMasks::default()
            });
            inlets[opposite(heading) as usize] |= samples;
        }
    }
}

fn opposite(side: Side) -> Side {
    Side::ALL[side as usize ^ 1]
}

/// Turns every `VOID` that is joined to the border, through the sides of samples and not along a seam, into `CUT`.
pub(crate) fn cut_outside(grid: &Grid) -> Result<()> {
    let blocks = grid.bounds.cells(BLOCK);
    let beside =
        |block: UVec2, side: Side| Some(block.wrapping_add_signed(side.step())).filter(|&b| blocks.contains(b));
    let mut front = Front::default();
    for block in blocks.points() {
        for side in Side::ALL.into_iter().filter(|&side| beside(block, side).is_none()) {
            front.enter(grid, block, opposite(side), u128::MAX);
        }
    }
    while let Some(block) = front.queue.pop_front() {
        let outlets = flood(grid, block, front.inlets.remove(&block).unwrap_or_default())?;
        for side in Side::ALL {
            if let Some(next) = beside(block, side) {
                front.enter(grid, next, side, outlets[side as usize]);
            }
        }
    }
    Ok(())
}

/// Whether a void has ground close by on two opposite sides.
fn is_seam(window: &GridWindow, sample: UVec2) -> bool {
    let to_ground = |step: IVec2| {
        let has_data = |at: UVec2| window.rect.contains(at) && !is_void(window.at(at));
        (1..=SEAM).find(|&distance| has_data(sample.wrapping_add_signed(step * distance as i32)))
    };
    IVec2::AXES.into_iter().any(|axis| to_ground(axis).zip(to_ground(-axis)).is_some_and(|(a, b)| a + b <= SEAM + 1))
}

/// Floods one block, and returns the samples on its edges that this cut.
fn flood(grid: &Grid, block: UVec2, inlets: EdgeMasks) -> Result<EdgeMasks> {
    let samples = grid.samples_of(block);
    if grid.block(block).is_blank() {
        grid.cut(block);
        return Ok([u128::MAX; 4]);
    }
    let rect = Rect::of_size(samples.size());
    let last = rect.max - 1;
    let mut stack = Vec::new();
    for (side, inlet) in Side::ALL.into_iter().zip(inlets) {
        stack.extend((0..BLOCK).filter(|along| inlet >> along & 1 == 1).map(|along| match side {
            Side::West => uvec2(0, along),
            Side::East => uvec2(last.x, along),
            Side::North => uvec2(along, 0),
            Side::South => uvec2(along, last.y),
        }));
    }

    let (mut heights, around) = (grid.load(block)?, grid.read(samples.grow(SEAM))?);
    let mut outlets = EdgeMasks::default();
    while let Some(sample) = stack.pop() {
        if !rect.contains(sample) || heights[rect.index(sample)] != VOID || is_seam(&around, samples.min + sample) {
            continue;
        }
        heights[rect.index(sample)] = CUT;
        for side in Side::ALL {
            let next = sample.wrapping_add_signed(side.step());
            if rect.contains(next) {
                stack.push(next);
            } else {
                outlets[side as usize] |= 1 << if side.runs_south() { sample.y } else { sample.x };
            }
        }
    }
    // Every flood starts on an edge, so without an outlet nothing changed.
    if outlets != EdgeMasks::default() {
        grid.save(block, &heights)?;
    }
    Ok(outlets)
}
