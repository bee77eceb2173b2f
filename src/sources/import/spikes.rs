//! Lone samples that lie far above or below the ground round them, as radar and stereo surveys leave.

use glam::{IVec2, UVec2};
use rayon::prelude::*;

use crate::error::Result;
use crate::geometry::rect::Rect;
use crate::sources::pyramid::{BLOCK, Grid, GridWindow, VOID, is_void};
use crate::terrain::layout::Layout;

/// No real summit or pit stands out from its neighbours by both of these.
const LEAST_METRES: f64 = 500.0;
const LEAST_SLOPE: f64 = 8.0;
/// A warning lists the positions of this many spikes.
const LISTED: usize = 3;

#[derive(Clone, Copy)]
struct Spike {
    sample: UVec2,
    steps: i32,
}

pub(super) struct Spikes {
    /// The first few spikes.
    listed: Vec<Spike>,
    pub count: usize,
}

/// Whether a sample is a spike. Two or three may touch, but the corner of a cliff has more neighbours at its height.
fn is_spike(window: &GridWindow, sample: UVec2, least: i64) -> bool {
    let height = window.at(sample);
    let (mut near, mut above, mut below) = (0, 0, 0);
    for step in (0..9).map(|index| IVec2::new(index % 3, index / 3) - 1).filter(|&step| step != IVec2::ZERO) {
        let neighbour = sample.wrapping_add_signed(step);
        if window.rect.contains(neighbour) && !is_void(window.at(neighbour)) {
            match i64::from(window.at(neighbour)) - i64::from(height) {
                rise if rise > least => above += 1,
                rise if rise < -least => below += 1,
                _ => near += 1,
            }
        }
    }
    !is_void(height) && near <= 2 && above.max(below) >= 3.max(2 * near + 1) && above.min(below) <= 1
}

fn in_block(grid: &Grid, block: UVec2, least: i64) -> Result<Vec<Spike>> {
    let (rect, [low, high]) = (grid.samples_of(block), grid.block(block).range);
    if i64::from(high) - i64::from(low) <= least {
        return Ok(Vec::new());
    }
    let heights = grid.load(block)?;
    let jumps = |apart: usize| {
        let pairs = heights.chunks_exact(rect.size().x as usize).flat_map(|row| row.iter().zip(&row[apart..]));
        pairs.fold(false, |any, (&a, &b)| any | (!is_void(a.min(b)) & (i64::from(a.abs_diff(b)) > least)))
    };
    if !jumps(1) {
        return Ok(Vec::new());
    }
    let window = grid.read(rect.grow(1))?;
    let spikes = rect.points().filter(|&sample| is_spike(&window, sample, least));
    Ok(spikes.map(|sample| Spike { sample, steps: window.at(sample) }).collect())
}

impl Spikes {
    /// Finds the spikes. With `remove`, they become voids. `layout` is not exaggerated.
    pub fn find(grid: &Grid, layout: &Layout, remove: bool) -> Result<Self> {
        let metres = LEAST_METRES.max(LEAST_SLOPE * layout.spacing[0].max(layout.spacing[1]));
        let (least, original) = ((metres / layout.height_step) as i64, grid.fork());
        let of_block = |block: UVec2| {
            let mut listed = in_block(&original, block, least)?;
            let count = listed.len();
            if remove && count > 0 {
                let (rect, mut heights): (Rect, _) = (grid.samples_of(block), grid.load(block)?);
                listed.iter().for_each(|spike| heights[rect.index(spike.sample)] = VOID);
                grid.save(block, &heights)?;
            }
            listed.truncate(LISTED);
            Ok(Self { listed: listed.to_vec(), count })
        };
        let blocks: Vec<_> = grid.bounds.cells(BLOCK).points().collect();
        let all = blocks.into_par_iter().map(of_block).collect::<Result<Vec<_>>>()?;
        let listed = all.iter().flat_map(|it| &it.listed).take(LISTED).copied().collect();
        Ok(Self { listed, count: all.iter().map(|it| it.count).sum() })
    }

    /// A message that says how many spikes there are, and where.
    pub fn describe(&self, layout: &Layout) -> String {
        let place = |it: &Spike| format!("{:.0} m at {},{}", layout.metres(it.steps), it.sample.x, it.sample.y);
        let places = self.listed.iter().map(place).collect::<Vec<_>>().join("; ");
        let more = if self.count > self.listed.len() { "; …" } else { "" };
        let what = if self.count == 1 { "spike" } else { "spikes" };
        format!("{} lone {what} (by column and row: {places}{more})", self.count)
    }
}
