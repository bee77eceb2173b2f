//! A tile with strokes applied. Heights stay unrounded from one stroke to the next, so small strokes add up.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DVec2, IVec2, UVec2};

use super::constants::TILE_QUADS;
use super::layout::{Layout, TileKey};
use super::road::{QuadBlend, RoadBed};
use super::source::{TileMaker, make_checked};
use super::stroke::{Action, Dab, Edits, Stroke};
use super::tile::{Paint, Tile, TileDetail};
use crate::error::Result;
use crate::geometry::rect::Rect;

/// A row of vertices looks for the road's segments in runs of so many.
const RUN_VERTICES: i32 = 12;
/// A quad's corners, from its first.
const CORNERS: [IVec2; 4] = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];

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
    below: HashMap<IVec2, Below>,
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
            below: HashMap::new(),
            holes: base.rim.ground.holes.clone(),
            overhangs: false,
            paint: base.paint.as_deref().map(<[_]>::to_vec),
            base,
        }
    }

    pub fn apply(&mut self, layout: &Layout, stroke: &Stroke) {
        match stroke {
            Stroke::Dab(dab) => self.apply_dab(layout, dab),
            Stroke::Road(road) => self.level_road(layout, road),
        }
    }

    fn level_road(&mut self, layout: &Layout, road: &RoadBed) {
        let (key, last) = (self.base.key(), TILE_QUADS as i32);
        let metres = |i, j| UVec2::from(layout.sample_of(key, i, j)).as_dvec2() * DVec2::from(layout.spacing);
        let diagonal = DVec2::from(layout.spacing).length() * f64::from(1 << key.level);
        let over_tile = road.near([metres(-1, -1), metres(last + 1, last + 1)], diagonal);
        // A row's quads are bounded before their corners move.
        for j in -1..=last + 1 {
            let over_row = over_tile.near([metres(-1, j), metres(last + 1, j + 1)], diagonal);
            for first in (-1..=last + 1).step_by(RUN_VERTICES as usize).filter(|_| !over_row.is_empty()) {
                let part = over_row.near([metres(first, j), metres(first + RUN_VERTICES, j + 1)], diagonal);
                for i in (first..=last + 1).take(RUN_VERTICES as usize).filter(|_| !part.is_empty()) {
                    let has_quad = key.level > 0 && i.min(j) >= 0 && i.max(j) < last;
                    if let Some(blend) = has_quad.then(|| part.blend([metres(i, j), metres(i + 1, j + 1)])).flatten() {
                        let level_at = |corner: IVec2| part.level(metres(corner.x, corner.y));
                        self.bound_under_road(IVec2::new(i, j), &blend, level_at);
                    }
                    if let Some([level, weight]) = part.level(metres(i, j)) {
                        let height = &mut self.heights[index(IVec2::new(i, j))];
                        *height = moved(Action::Flatten(level), *height, weight);
                    }
                }
            }
        }
    }

    /// Paints a road on the samples, for a file that cannot hold its line.
    fn paint_road(&mut self, layout: &Layout, road: &RoadBed) {
        let (key, spacing, last) = (self.base.key(), DVec2::from(layout.spacing), TILE_QUADS as i32 + 1);
        let metres = |i, j| UVec2::from(layout.sample_of(key, i, j)).as_dvec2() * spacing;
        for j in -1..=last {
            let part = road.near([metres(-1, j), metres(last, j)], 0.0);
            for i in -1..=last {
                let weight = 0.5 - part.outside(metres(i, j)) / spacing.max_element();
                if weight > 0.0 {
                    self.paint(IVec2::new(i, j), road.plan.material, weight.min(1.0));
                }
            }
        }
    }

    fn paint(&mut self, vertex: IVec2, material: usize, weight: f64) {
        let paint = &mut self.paint.get_or_insert_with(|| vec![Paint::default(); Tile::SIDE.pow(2)])[index(vertex)];
        for (number, share) in paint.iter_mut().enumerate() {
            let wanted = if number == material { 255.0 } else { 0.0 };
            *share = (f64::from(*share) * (1.0 - weight) + wanted * weight).round() as u8;
        }
    }

    fn apply_dab(&mut self, layout: &Layout, stroke: &Dab) {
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
        let blend = |corners: [DVec2; 2], level: f64| {
            let [most, least] = stroke.distances(corners).map(|distance| stroke.weight(distance));
            QuadBlend { weights: [least, most], bend: stroke.bend(corners[1] - corners[0]), levels: [level; 2] }
        };
        for quad in vertices.clone().filter(|at| at.min_element() >= 0 && at.max_element() < TILE_QUADS as i32) {
            let corners = [sample(quad), sample(quad + 1)];
            match stroke.action {
                Action::Cut => self.cut(stroke, quad, corners),
                Action::Raise(steps) if key.level > 0 => self.bound(quad, Action::Raise, &blend(corners, steps)),
                Action::Flatten(level) if key.level > 0 => self.bound(quad, Action::Flatten, &blend(corners, level)),
                _ => {}
            }
        }
        for vertex in vertices {
            let (weight, height) = (stroke.weight(stroke.distance(sample(vertex))), &mut self.heights[index(vertex)]);
            *height = moved(stroke.action, *height, weight);
            if let Action::Paint(material) = stroke.action {
                self.paint(vertex, material, weight);
            }
        }
    }

    /// A full-detail quad is cut if its middle is in the circle, and a coarser one if all under it are.
    fn cut(&mut self, stroke: &Dab, quad: IVec2, [first, last]: [DVec2; 2]) {
        let [nearest, farthest] = stroke.distances([first.min(last - 1.0) + 0.5, last - 0.5]);
        if let Some(rows) = &mut self.holes {
            rows[quad.y as usize] |= u128::from(farthest < 1.0) << quad.x;
        }
        self.overhangs |= nearest < 1.0 && farthest >= 1.0;
    }

    /// As [`EditedTile::bound`], but tighter where a road is narrower than the quad and keeps near the ground.
    fn bound_under_road(&mut self, quad: IVec2, blend: &QuadBlend, level_at: impl Fn(IVec2) -> Option<[f64; 2]>) {
        let before = self.below.get(&quad).map_or(self.base.detail().error.into(), |below| below.error);
        let corners = CORNERS.map(|corner| (self.heights[index(quad + corner)], level_at(quad + corner)));
        let [low, high] = extremes(corners.map(|(height, _)| height));
        let moves = extremes(corners.map(|(height, to)| to.map_or(0.0, |[level, weight]| (level - height) * weight)));
        // A sample keeps a share of its old error and moves towards the level, while the triangles move with their
        // corners. That is linear in the weight, so it is worst at the least or the greatest.
        let at_weight = |weight: f64| {
            let above = weight * (blend.levels[1] - low) - moves[0];
            let under = moves[1] - weight * (blend.levels[0] - high);
            (1.0 - weight) * before + above.max(under)
        };
        let error = at_weight(blend.weights[0]).max(at_weight(blend.weights[1]));
        self.bound(quad, Action::Flatten, blend);
        self.below.entry(quad).and_modify(|below| below.error = below.error.min(error));
    }

    /// Updates the bounds on the samples under a quad for a stroke. Call it before the quad's corners move.
    fn bound(&mut self, quad: IVec2, action: fn(f64) -> Action, blend: &QuadBlend) {
        let QuadBlend { weights: [least, most], bend, levels } = *blend;
        if most == 0.0 {
            return;
        }
        let [low, high] = extremes(CORNERS.map(|corner| self.heights[index(quad + corner)]));
        let below = self.below.entry(quad).or_insert_with(|| {
            let (error, [lowest, highest]) = (f64::from(self.base.detail().error), self.base.detail().range);
            Below { error, range: [(low - error).max(lowest.into()), (high + error).min(highest.into())] }
        });

        let bend = bend.min(most - least);
        let error = match action(levels[0].midpoint(levels[1])) {
            Action::Flatten(level) => {
                let middle = (low + high) / 2.0;
                // A product of two linear functions strays by a quarter of the product of their ranges.
                let twist = (high - middle) * (most - least).min((most - least) / 2.0 + bend);
                let on_the_level = below.error * (1.0 - least) + twist + (middle - level).abs() * bend;
                on_the_level + most * (levels[1] - levels[0])
            }
            action => below.error + moved(action, 0.0, bend).abs(),
        };
        let [lows, highs] =
            [0, 1].map(|end| [least, most].map(|weight| moved(action(levels[end]), below.range[end], weight)));
        let range = [lows[0].min(lows[1]), highs[0].max(highs[1])];
        *below = Below { error: error.min(range[1] - range[0]), range };
    }

    /// Bounds on the heights of the tile and its descendants.
    pub fn range(&self) -> [i32; 2] {
        let ends = self.below.values().flat_map(|below| below.range).chain(self.heights.iter().copied());
        ends.map(rounded).fold(self.base.detail().range, |[low, high], end| [low.min(end), high.max(end)])
    }

    /// Builds the tile to draw. The height range of `layout` must contain [`EditedTile::range`].
    pub fn to_tile(&self, layout: &Layout) -> Result<Tile> {
        let key = self.base.key();
        // A sample and the corners round it are each rounded by up to half a step.
        let moved = self.below.values().map(|below| below.error + 1.0).fold(0.0, f64::max);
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

fn extremes(values: [f64; 4]) -> [f64; 2] {
    [f64::min, f64::max].map(|pick| values.into_iter().fold(values[0], pick))
}

fn rounded(steps: f64) -> i32 {
    (steps + 0.5).floor() as i32
}

impl Edits {
    /// Applies these edits to a source's tile, with roads as paint. The height range of `layout` must contain the result.
    pub(crate) fn applied_to(&self, layout: &Layout, tile: Tile) -> Result<Tile> {
        let key = tile.key();
        let mut strokes = self.strokes.iter().filter(|stroke| stroke.touches(key)).peekable();
        if strokes.peek().is_none() {
            return Ok(tile);
        }
        let mut edited = EditedTile::new(Arc::new(tile));
        strokes.for_each(|stroke| edited.apply(layout, stroke));
        self.roads().for_each(|road| edited.paint_road(layout, road));
        edited.to_tile(layout)
    }

    /// The tiles that the edits change. A tile may be listed more than once.
    pub(crate) fn tiles<'a>(&'a self, layout: &'a Layout) -> impl Iterator<Item = TileKey> {
        (0..layout.levels()).flat_map(move |level| {
            let all = Rect::of_size(layout.tiles_at(level).into());
            let touched = self
                .strokes
                .iter()
                .flat_map(move |stroke| stroke.tiles(level))
                .flat_map(move |it| it.intersect(all).points());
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
        self.edits.applied_to(&self.layout(), make_checked(&*self.maker, key)?)
    }
}
