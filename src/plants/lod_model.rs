//! A model with its levels of detail, and the distances at which each is drawn.

use std::f32::consts::SQRT_2;
use std::sync::Arc;

use super::asset::PlantModel;
use super::kind::PlantKind;
use super::model::{Impostor, MeshSet};

/// Levels of detail: two meshes, then the impostor.
pub(crate) const LEVELS: u32 = 3;
pub(crate) const IMPOSTOR: u32 = LEVELS - 1;
/// Two levels cross-fade within this share of their switching distance, on either side of it.
pub(crate) const FADE: f32 = 0.07;
/// The share of a kind's mesh range in which the finer of two meshes is drawn.
const FINE_SHARE: f32 = 0.36;
/// A mesh of at most this many triangles costs no more than its impostor would.
const FEW_TRIANGLES: usize = 16;
/// Farther than any plant is drawn, in metres.
const NEVER: f32 = 1e9;

/// A model of one kind, ready to scatter and draw. Sizes are in metres, at a scale of one.
#[derive(Clone)]
pub(crate) struct LodModel {
    pub model: Arc<MeshSet>,
    pub impostor: Option<Arc<Impostor>>,
    /// With `low` and `high`, the box that holds every level at any yaw, in any wind, and the point where it stands.
    pub radius: f32,
    pub low: f32,
    pub high: f32,
    /// The distance at which each level gives way to the next. One that ends where it starts is never drawn.
    pub ends: [f32; LEVELS as usize],
    /// The draw distance of the model's kind.
    pub range: f32,
    /// The size of the kind's largest plants over that range.
    pub angular_size: f32,
    pub is_forest: bool,
    pub casts_shadow: bool,
}

impl LodModel {
    /// Generates the model and bakes its impostor, unless that has been done. It is slow, so run it as a job.
    pub fn new(source: &PlantModel, kind: &PlantKind) -> Self {
        let model = source.meshes();
        let is_costly = model.meshes.last().is_some_and(|mesh| mesh.indices.len() > 3 * FEW_TRIANGLES);
        let is_swapped = is_costly && kind.range > kind.mesh_range;
        let impostor = (is_swapped || kind.casts_shadow).then(|| source.impostor());
        let coarse = if is_swapped { kind.mesh_range as f32 } else { NEVER };
        let fine = if model.meshes.len() > 1 { FINE_SHARE * kind.mesh_range as f32 } else { coarse };
        Self {
            // An impostor turns to the eye, and its corners then reach farthest.
            radius: model.radius * if impostor.is_some() { SQRT_2 } else { 1.0 } + model.sway,
            low: model.low.min(0.0),
            high: model.high.max(0.0),
            ends: [fine, coarse, NEVER],
            range: kind.range as f32,
            angular_size: kind.angular_size(model.high.max(model.radius)),
            is_forest: matches!(&kind.spread, super::kind::Spread::Scattered(habitat) if habitat.is_forest),
            casts_shadow: kind.casts_shadow,
            model,
            impostor,
        }
    }

    /// The distances at which a level takes over and gives way.
    pub fn span(&self, level: u32) -> [f32; 2] {
        [level.checked_sub(1).map_or(0.0, |finer| self.ends[finer as usize]), self.ends[level as usize]]
    }

    /// The distances between which a level goes into the draw lists. The vertex shader decides what it draws; this is a
    /// little wider, so that no rounding on a CPU or a GPU can leave out what it would have drawn.
    pub fn listed(&self, level: u32) -> [f32; 2] {
        let [start, end] = self.span(level);
        if start < end {
            [start * (1.0 - FADE) * 0.999 - 0.01, end * (1.0 + FADE) * 1.001 + 0.01]
        } else {
            [NEVER, -1.0]
        }
    }
}

opaque_debug!(LodModel);
