//! Plants' level of detail by their size on screen. A small picture shortens ranges, so that plants cost by pixels.
//!
//! `shaders/layers/plants/vertex.wgsl` applies the same two factors.

use super::LodModel;
use crate::geometry::projection::Viewport;

/// A kind's range ends no later than where its largest plants are this many pixels tall. Beyond that, the ground's
/// texture stands for them.
const LEAST_PIXELS: f64 = 1.75;
/// Mesh ranges are meant for this focal length in pixels: 1,080 rows and a field of view of 60°.
const FULL_FOCAL: f64 = 935.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct PlantDetail {
    /// The distance at which a plant is too small to draw, for each metre of its size.
    pub range_per_size: f32,
    /// The factor on the distances at which foliage's levels of detail change.
    pub level_share: f32,
}

impl Default for PlantDetail {
    /// All ranges in full.
    fn default() -> Self {
        Self { range_per_size: 1e9, level_share: 1.0 }
    }
}

impl PlantDetail {
    pub fn new(viewport: &Viewport) -> Self {
        if viewport.orthographic {
            // Distance does not change a plant's size there.
            return Self::default();
        }
        // An impostor is no exact likeness at any size, so meshes give way more slowly than the picture shrinks.
        let level_share = (viewport.focal / FULL_FOCAL).min(1.0).sqrt() as f32;
        Self { range_per_size: (viewport.focal / LEAST_PIXELS) as f32, level_share }
    }

    /// The factor on the distances of a model's levels. A rock is sunk into its slope, which would hide its impostor,
    /// so only foliage gives way sooner.
    pub fn level_share_of(self, model: &LodModel) -> f32 {
        if model.model.translucency > 0.0 { self.level_share } else { 1.0 }
    }

    /// The factor on the range of a kind whose size over its range is `angular_size`.
    pub fn range_share(self, angular_size: f32) -> f32 {
        (self.range_per_size * angular_size).min(1.0)
    }
}
