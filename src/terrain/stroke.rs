//! Edits, as a list of strokes.
//!
//! A stroke changes each sample by its place and its own height alone. A coarse tile keeps every second sample, so the
//! same list gives a sample the same bits in a tile of any level, and no finer tile need be loaded to edit it.

use std::ops::Range;
use std::sync::Arc;

use glam::{DVec2, UVec2};

use super::constants::{CLUSTER_QUADS, TILE_QUADS};
use super::layout::TileKey;
use crate::geometry::rect::Rect;

/// What a stroke does to the ground. Heights are in steps.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Action {
    Raise(f64),
    Flatten(f64),
    /// Paints the material with this index.
    Paint(usize),
    Cut,
}

/// One dab of a round brush, in samples.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Stroke {
    pub action: Action,
    pub centre: DVec2,
    pub radii: DVec2,
    /// The share of the radius over which the brush fades out. It is above 0.
    pub fringe: f64,
    /// The brush's weight inside the fringe, from 0 to 1.
    pub strength: f64,
}

impl Stroke {
    /// The distance from the stroke's centre to a sample, in radii.
    pub fn distance(&self, sample: DVec2) -> f64 {
        ((sample - self.centre) / self.radii).length()
    }

    pub fn weight(&self, distance: f64) -> f64 {
        let inwards = ((1.0 - distance) / self.fringe).clamp(0.0, 1.0);
        self.strength * inwards * inwards * (3.0 - 2.0 * inwards)
    }

    /// The least and greatest [`Stroke::distance`] over a rectangle.
    pub fn distances(&self, [first, last]: [DVec2; 2]) -> [f64; 2] {
        let farthest = DVec2::select((first + last).cmplt(2.0 * self.centre), first, last);
        [self.centre.clamp(first, last), farthest].map(|point| self.distance(point))
    }

    /// How far the weight can stray from its interpolation over a quad of this size: the falloff's greatest second
    /// derivative, 6, times an eighth of the diagonal squared.
    pub fn bend(&self, size: DVec2) -> f64 {
        0.75 * self.strength * (size / self.radii / self.fringe).length_squared()
    }

    /// The samples that the stroke can change.
    pub fn samples(&self) -> Rect {
        let most = UVec2::splat(1 << 30);
        let [min, max] = [self.centre - self.radii, self.centre + self.radii + 1.0].map(|at| at.as_uvec2().min(most));
        Rect { min, max }
    }

    /// The tiles of a level that the stroke changes: their aprons count, and so do the walls that a nearby hole needs.
    pub fn tiles(&self, level: u32) -> Rect {
        let margin = if self.action == Action::Cut { CLUSTER_QUADS } else { 1 };
        self.samples().grow((margin << level) + 1).cells(TILE_QUADS << level)
    }

    pub fn touches(&self, key: TileKey) -> bool {
        self.tiles(key.level).contains(UVec2::new(key.x, key.z))
    }
}

/// The edits of a terrain, to be saved with [`Heightmap::save`](crate::Heightmap::save). A clone is cheap.
#[derive(Debug, Clone, Default)]
pub struct Edits {
    pub(crate) strokes: Arc<Vec<Stroke>>,
}

impl Edits {
    /// The number of edits.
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

    /// The bounding rectangle of a range of log entries, in samples.
    pub fn within(&self, entries: Range<usize>) -> Option<Rect> {
        self.0.get(entries)?.iter().copied().reduce(Rect::union)
    }
}
