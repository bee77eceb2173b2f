//! A tile with strokes applied. Heights stay unrounded from one stroke to the next, so small strokes add up.

use std::sync::Arc;

use glam::{DVec2, IVec2, UVec2};

use super::constants::TILE_QUADS;
use super::layout::{Layout, TileKey};
use super::source::TileMaker;
use super::stroke::{Action, Edits, Stroke};
use super::tile::{Paint, Tile, TileDetail};
use crate::error::Result;
use crate::geometry::rect::Rect;

/// Bounds on the full-detail samples under a coarse quad, in height steps.
#[derive(Debug, Clone, Copy)]
struct Below {
    /// No sample is farther than this from the quad's triangles.
    error: f64,
    range: [f64; 2],
}

#[derive(Debug)]
pub(crate) struct EditedTile {
    /// The unedited tile, as the source gave it.
    pub base: Arc<Tile>,
    heights: Vec<f64>,
    /// The bounds for each quad that a stroke has moved. A leaf tile needs none.
    below: Vec<Option<Below>>,
    holes: Option<Box<[u128]>>,
    /// Whether this tile draws ground where a finer tile has a hole.
    overhangs: bool,
    paint: Option<Vec<Paint>>,
}

fn index(vertex: IVec2) -> usize {
    (vertex.y + 1) as usize * Tile::SIDE + (vertex.x + 1) as usize
}

impl EditedTile {
    pub fn new(base: Arc<Tile>) -> Self {
        let mut steps = vec![0; Tile::SIDE.pow(2)];
        base.unpack(&mut steps);
        Self {
            heights: steps.into_iter().map(f64::from).collect(),
            below: Vec::new(),
            holes: base.rim.ground.holes.clone(),
            overhangs: false,
            paint: base.paint.as_deref().map(<[_]>::to_vec),
            base,
        }
    }

    pub fn apply(&mut self, layout: &Layout, stroke: &Stroke) {
        let key = self.base.key();
        let sample = |vertex: IVec2| UVec2::from(layout.sample_of(key, vertex.x, vertex.y)).as_dvec2();
        // Vertices past the map's edge repeat its last sample, so the lines are picked by their samples.
        let near = stroke.samples().grow(1 << key.level);
        let [columns, rows] = [0, 1].map(|axis| {
            let span = f64::from(near.min[axis])..f64::from(near.max[axis]);
            (-1..=TILE_QUADS as i32 + 1)
                .filter(|&line| span.contains(&sample(IVec2::splat(line))[axis]))
                .collect::<Vec<_>>()
        });
        let vertices = rows.iter().flat_map(|&j| columns.iter().map(move |&i| IVec2::new(i, j)));

        if stroke.action == Action::Cut {
            self.holes.get_or_insert_with(|| vec![0; TILE_QUADS as usize].into());
        }
        for quad in vertices.clone().filter(|at| at.min_element() >= 0 && at.max_element() < TILE_QUADS as i32) {
            let corners = [sample(quad), sample(quad + 1)];
            match stroke.action {
                Action::Cut => self.cut(stroke, quad, corners),
                Action::Raise(_) | Action::Flatten(_) if key.level > 0 => self.bound(stroke, quad, corners),
                _ => {}
            }
        }
        for vertex in vertices {
            let (weight, height) = (stroke.weight(stroke.distance(sample(vertex))), &mut self.heights[index(vertex)]);
            *height = moved(stroke.action, *height, weight);
            if let Action::Paint(material) = stroke.action {
                let paint =
                    &mut self.paint.get_or_insert_with(|| vec![Paint::default(); Tile::SIDE.pow(2)])[index(vertex)];
                for (number, share) in paint.iter_mut().enumerate() {
                    let wanted = if number == material { 255.0 } else { 0.0 };
                    *share = (f64::from(*share) * (1.0 - weight) + wanted * weight).round() as u8;
                }
            }
        }
    }

    /// A full-detail quad is cut if its middle is in the circle, and a coarser one if all under it are.
    fn cut(&mut self, stroke: &Stroke, quad: IVec2, [first, last]: [DVec2; 2]) {
        let [nearest, farthest] = stroke.distances([first.min(last - 1.0) + 0.5, last - 0.5]);
        if let Some(rows) = &mut self.holes {
            rows[quad.y as usize] |= u128::from(farthest < 1.0) << quad.x;
        }
        self.overhangs |= nearest < 1.0 && farthest >= 1.0;
    }

    /// Updates the bounds on the samples under a quad for a stroke. Call it before the quad's corners move.
    fn bound(&mut self, stroke: &Stroke, quad: IVec2, corners: [DVec2; 2]) {
        let [most, least] = stroke.distances(corners).map(|distance| stroke.weight(distance));
        if most == 0.0 {
            return;
        }
        let heights = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].map(|corner| self.heights[index(quad + corner)]);
        let [low, high] = [f64::min, f64::max].map(|pick| heights.into_iter().fold(heights[0], pick));
        self.below.resize(TILE_QUADS.pow(2) as usize, None);
        let below = self.below[(quad.y * TILE_QUADS as i32 + quad.x) as usize].get_or_insert_with(|| {
            let (error, [lowest, highest]) = (f64::from(self.base.detail().error), self.base.detail().range);
            Below { error, range: [(low - error).max(lowest.into()), (high + error).min(highest.into())] }
        });

        let bend = stroke.bend(corners[1] - corners[0]).min(most - least);
        let error = match stroke.action {
            Action::Flatten(level) => {
                let middle = (low + high) / 2.0;
                below.error * (1.0 - least) + (most - least) * (high - middle) + (middle - level).abs() * bend
            }
            action => below.error + moved(action, 0.0, bend).abs(),
        };
        let [lows, highs] = below.range.map(|end| [least, most].map(|weight| moved(stroke.action, end, weight)));
        let range = [lows[0].min(lows[1]), highs[0].max(highs[1])];
        *below = Below { error: error.min(range[1] - range[0]), range };
    }

    /// Bounds on the heights of the tile and its descendants.
    pub fn range(&self) -> [i32; 2] {
        let ends = self.below.iter().flatten().flat_map(|below| below.range).chain(self.heights.iter().copied());
        ends.map(rounded).fold(self.base.detail().range, |[low, high], end| [low.min(end), high.max(end)])
    }

    /// Builds the tile to draw. The height range of `layout` must contain [`EditedTile::range`].
    pub fn to_tile(&self, layout: &Layout) -> Result<Tile> {
        let key = self.base.key();
        // A sample and the corners round it are each rounded by up to half a step.
        let moved = self.below.iter().flatten().map(|below| below.error + 1.0).fold(0.0, f64::max);
        let error = self.base.detail().error.max(moved.ceil() as u32);
        let error = if self.overhangs { error.max(layout.overhang(key.level)) } else { error };
        let heights: Vec<_> = self.heights.iter().copied().map(rounded).collect();
        let tile = Tile::from_rows(layout, key, &heights, TileDetail::new(error, self.range()), self.holes.as_deref())?;
        Ok(tile.painted(self.paint.as_deref().map(Into::into)))
    }
}

fn moved(action: Action, height: f64, weight: f64) -> f64 {
    let most = f64::from(Layout::MAX_STEPS);
    match action {
        Action::Raise(steps) => (height + steps * weight).clamp(-most, most),
        Action::Flatten(level) => height + (level - height) * weight,
        Action::Paint(_) | Action::Cut => height,
    }
}

fn rounded(steps: f64) -> i32 {
    (steps + 0.5).floor() as i32
}

impl Edits {
    /// Applies these edits to a source's tile. The height range of `layout` must contain the result.
    pub(crate) fn applied_to(&self, layout: &Layout, tile: Tile) -> Result<Tile> {
        let key = tile.key();
        let mut strokes = self.strokes.iter().filter(|stroke| stroke.touches(key)).peekable();
        if strokes.peek().is_none() {
            return Ok(tile);
        }
        let mut edited = EditedTile::new(Arc::new(tile));
        strokes.for_each(|stroke| edited.apply(layout, stroke));
        edited.to_tile(layout)
    }

    /// The tiles that the edits change. A tile may be listed more than once.
    pub(crate) fn tiles<'a>(&'a self, layout: &'a Layout) -> impl Iterator<Item = TileKey> {
        (0..layout.levels()).flat_map(move |level| {
            let all = Rect::of_size(layout.tiles_at(level).into());
            let touched = self.strokes.iter().flat_map(move |stroke| stroke.tiles(level).intersect(all).points());
            touched.map(move |at| TileKey::new(level, at.x, at.y))
        })
    }
}

/// A tile maker that applies a terrain's edits to the tiles of another.
pub(crate) struct EditedMaker {
    pub maker: Arc<dyn TileMaker>,
    pub edits: Edits,
    /// The terrain's height range, as widened to hold the edits.
    pub height_range: [i32; 2],
}

impl TileMaker for EditedMaker {
    fn layout(&self) -> Layout {
        Layout { height_range: self.height_range, ..self.maker.layout() }
    }

    fn make(&self, key: TileKey) -> Result<Tile> {
        self.edits.applied_to(&self.layout(), self.maker.make(key)?)
    }
}
