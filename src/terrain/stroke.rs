//! Edits, as a list of strokes.
//!
//! A stroke changes each sample by its place and its own height alone. A coarse tile keeps every second sample, so the
//! same list gives a sample the same bits in a tile of any level, and no finer tile need be loaded to edit it.

use std::ops::Range;
use std::sync::Arc;

use glam::{DVec2, UVec2};
use serde::{Deserialize, Serialize};

use super::constants::{CLUSTER_QUADS, TILE_QUADS};
use super::layout::{Layout, TileKey};
use super::road::RoadBed;
use crate::error::{Result, require};
use crate::geometry::rect::Rect;

/// The materials that can be painted.
pub(super) const PAINTS: usize = size_of::<super::tile::Paint>();

/// What a dab does to the ground. Heights are in steps. Saved games hold it as it is.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Action {
    Raise(f64),
    Flatten(f64),
    /// Paints the material with this index.
    Paint(usize),
    Cut,
}

/// One dab of a round brush, in samples. Saved games hold it as it is.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Dab {
    pub action: Action,
    pub centre: DVec2,
    pub radii: DVec2,
    /// The share of the radius over which the brush fades out. It is above 0.
    pub fringe: f64,
    /// The brush's weight inside the fringe, from 0 to 1.
    pub strength: f64,
}

/// A weight that rises smoothly from 0 to 1 as `inwards` does.
pub(super) fn smoothstep(inwards: f64) -> f64 {
    let inwards = inwards.clamp(0.0, 1.0);
    inwards * inwards * (3.0 - 2.0 * inwards)
}

impl Dab {
    pub fn validate(&self) -> Result<()> {
        let is_sound = match self.action {
            Action::Raise(steps) | Action::Flatten(steps) => steps.abs() <= f64::from(Layout::MAX_STEPS),
            Action::Paint(material) => material < PAINTS,
            Action::Cut => true,
        };
        let has_place = (self.centre.abs().cmple(DVec2::splat(1e15)) & self.radii.cmple(DVec2::splat(1e15))).all();
        let has_shape = self.radii.min_element() >= 1e-13 && (1e-6..=1.0).contains(&self.fringe);
        require!(is_sound && has_place && has_shape && (0.0..=1.0).contains(&self.strength), "an edit is out of range");
        Ok(())
    }

    /// Whether it lies on the map and yet reaches no sample, or for a hole the middle of no quad.
    pub fn falls_between_samples(&self, layout: &Layout) -> bool {
        let offset = if self.action == Action::Cut { 0.5 } else { 0.0 };
        let is_on_map = self.centre.clamp(DVec2::ZERO, layout.last_sample().as_dvec2()) == self.centre;
        is_on_map && self.distance((self.centre - offset).round() + offset) >= 1.0
    }

    /// The distance from the dab's centre to a sample, in radii.
    pub fn distance(&self, sample: DVec2) -> f64 {
        ((sample - self.centre) / self.radii).length()
    }

    pub fn weight(&self, distance: f64) -> f64 {
        self.strength * smoothstep((1.0 - distance) / self.fringe)
    }

    /// The least and greatest [`Dab::distance`] over a rectangle.
    pub fn distances(&self, [first, last]: [DVec2; 2]) -> [f64; 2] {
        let farthest = DVec2::select((first + last).cmplt(2.0 * self.centre), first, last);
        [self.centre.clamp(first, last), farthest].map(|point| self.distance(point))
    }

    /// How far the weight can stray from its interpolation over a quad of this size: the falloff's greatest second
    /// derivative, 6, times an eighth of the diagonal squared.
    pub fn bend(&self, size: DVec2) -> f64 {
        0.75 * self.strength * (size / self.radii / self.fringe).length_squared()
    }

    /// The samples that the dab can change.
    pub fn samples(&self) -> Rect {
        let most = UVec2::splat(1 << 30);
        let [min, max] = [self.centre - self.radii, self.centre + self.radii + 1.0].map(|at| at.as_uvec2().min(most));
        Rect { min, max }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Stroke {
    Dab(Dab),
    Road(Arc<RoadBed>),
}

impl Stroke {
    pub fn road(&self) -> Option<&Arc<RoadBed>> {
        if let Self::Road(road) = self { Some(road) } else { None }
    }

    /// Rectangles that hold all the samples that it can change.
    pub fn samples(&self) -> impl Iterator<Item = Rect> {
        let (dab, pieces) = match self {
            Self::Dab(dab) => (Some(dab.samples()), &[][..]),
            Self::Road(road) => (None, &road.pieces[..]),
        };
        dab.into_iter().chain(pieces.iter().copied())
    }

    /// The tiles of a level that it changes: their aprons count, and so do the walls that a nearby hole needs.
    pub fn tiles(&self, level: u32) -> impl Iterator<Item = Rect> {
        let margin = if let Self::Dab(Dab { action: Action::Cut, .. }) = self { CLUSTER_QUADS } else { 1 };
        self.samples().map(move |samples| samples.grow((margin << level) + 1).cells(TILE_QUADS << level))
    }

    pub fn touches(&self, key: TileKey) -> bool {
        self.tiles(key.level).any(|tiles| tiles.contains(UVec2::new(key.x, key.z)))
    }
}

/// The edits of a terrain, to be saved with [`Heightmap::save`](crate::Heightmap::save). A clone is cheap.
#[derive(Debug, Clone, Default)]
pub struct Edits {
    pub(crate) strokes: Arc<Vec<Stroke>>,
}

impl Edits {
    /// The roads among them, the oldest first.
    pub(crate) fn roads(&self) -> impl Iterator<Item = &Arc<RoadBed>> + Clone {
        self.strokes.iter().filter_map(Stroke::road)
    }

    /// The number of edits. A road counts as one.
    pub fn len(&self) -> usize {
        self.strokes.len()
    }

    /// Whether there are no edits.
    pub fn is_empty(&self) -> bool {
        self.strokes.is_empty()
    }
}

/// A log of the rectangles that edits and undos have changed. Each consumer remembers how far it has read.
#[derive(Debug, Default)]
pub(crate) struct ChangeLog(pub(super) Vec<Rect>);

impl ChangeLog {
    pub fn end(&self) -> usize {
        self.0.len()
    }

    /// The entries from one on.
    pub fn since(&self, first: usize) -> &[Rect] {
        self.0.get(first..).unwrap_or_default()
    }

    /// The bounding rectangle of a range of log entries, in samples.
    pub fn within(&self, entries: Range<usize>) -> Option<Rect> {
        self.0.get(entries)?.iter().copied().reduce(Rect::union)
    }
}
