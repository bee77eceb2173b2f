//! Plants' level of detail by their size on screen. A small picture shortens ranges, so that plants cost by pixels.
//!
//! `shaders/layers/plants/vertex.wgsl` applies the same factors.

use super::LodModel;
use super::scatter::FULL_FOREST;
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
    /// The factor on the distances at which a forest thins out. It is over 1 where trees are magnified.
    pub forest_zoom: f32,
}

impl Default for PlantDetail {
    /// All ranges in full.
    fn default() -> Self {
        Self { range_per_size: 1e9, level_share: 1.0, forest_zoom: FULL_FOREST.recip() }
    }
}

impl PlantDetail {
    pub fn new(viewport: &Viewport) -> Self {
        if viewport.orthographic {
            // Distance does not change a plant's size there.
            return Self::default();
        }
        let focal = viewport.focal * (1.0 + viewport.extra_detail);
        // An impostor is no exact likeness at any size, so meshes give way more slowly than the picture shrinks.
        let level_share = (focal / FULL_FOCAL).min(1.0).sqrt() as f32;
        let forest_zoom = ((focal / FULL_FOCAL) as f32).clamp(1.0, FULL_FOREST.recip());
        Self { range_per_size: (focal / LEAST_PIXELS) as f32, level_share, forest_zoom }
    }

    /// For distances that are also multiplied by `reach`. The shorter of the two then holds, not their product.
    pub fn within(self, reach: f32) -> Self {
        Self { range_per_size: self.range_per_size / reach, level_share: (self.level_share / reach).min(1.0), ..self }
    }

    /// The factor on the distances of a model's levels. A rock is sunk into its slope, which would hide its impostor,
    /// so only foliage gives way sooner.
    pub fn level_share_of(self, model: &LodModel) -> f32 {
        if model.model.translucency > 0.0 { self.level_share } else { 1.0 }
    }

    /// The factor on the ranges of a model's plants. None is drawn past its kind's range, even if this is over 1.
    pub fn range_share(self, model: &LodModel) -> f32 {
        (self.range_per_size * model.angular_size).min(1.0) * if model.is_forest { self.forest_zoom } else { 1.0 }
    }
}
