//! Analyses the root tiles for the whole terrain: sky visibility, curvature, scree, and the tree and snow lines.

use std::sync::Arc;

use glam::{IVec2, UVec2, Vec2};
use rayon::prelude::*;

use super::rules::Zones;
use super::sea::offshore;
use super::water_map::WaterMap;
use crate::geometry::bilinear::bilinear;
use crate::geometry::rect::Rect;
use crate::terrain::layout::{Layout, Relief};
use crate::terrain::patch::Patch;
use crate::terrain::stream::Terrain;

/// Half of the directions in which the horizon is sought, and the distances, in steps of each.
const DIRECTIONS: [[i32; 2]; 4] = [[1, 0], [0, 1], [1, 1], [1, -1]];
const REACHES: [i32; 8] = [1, 2, 4, 7, 12, 20, 36, 64];
/// The distances over which curvature is measured, in vertices, and the weight of each.
const BENDS: [(i32, f32); 3] = [(1, 1.3), (3, 1.0), (8, 0.5)];
/// Scree lies under ground that rises by these slopes, from a trace to a full apron, over so many vertices.
const CLIFF_SLOPES: [f32; 2] = [1.0, 1.25];
const SCREE_REACHES: [i32; 2] = [4, 9];
/// Lower country than this has no tree line and no snow, however rugged it is.
const ALPINE_RELIEF_METRES: f64 = 900.0;

#[derive(Debug)]
pub(crate) struct TerrainAnalysis {
    pub size: UVec2,
    /// Metres between texels.
    pub spacing: Vec2,
    /// The share of the sky that is open, the curvature from −1 to 1, and how much of a cliff stands just above.
    pub texels: Vec<[u8; 3]>,
    /// How far each node is out in a real sea. It is empty if there is none.
    pub offshore: Vec<u8>,
    /// Edits do not change it.
    pub water: Arc<WaterMap>,
    pub zones: Zones,
    /// The length of the terrain's change log when the analysis was made.
    pub changes: usize,
}

/// A row of the patch, moved by an offset and clamped to the edge.
fn shifted(patch: &Patch, row: u32, by: IVec2, into: &mut [f32]) {
    let from = patch.row(row.saturating_add_signed(by.y).min(patch.size.y - 1));
    let (width, shift) = (from.len(), (by.x.unsigned_abs() as usize).min(from.len()));
    if by.x >= 0 {
        into[..width - shift].copy_from_slice(&from[shift..]);
        into[width - shift..].fill(from[width - 1]);
    } else {
        into[shift..].copy_from_slice(&from[..width - shift]);
        into[..shift].fill(from[0]);
    }
}

fn analyse_row(patch: &Patch, row: u32, texels: &mut [[u8; 3]]) {
    let own = patch.row(row);
    let [mut other, mut horizon, mut open, mut bend, mut cliff] = [(); 5].map(|()| vec![0.0; own.len()]);
    let share = 0.5 / DIRECTIONS.len() as f32;
    for direction in DIRECTIONS.into_iter().map(IVec2::from).flat_map(|direction| [direction, -direction]) {
        let mut slopes = |reach: i32, into: &mut [f32], merge: fn(f32, f32) -> f32, weight: f32| {
            shifted(patch, row, direction * reach, &mut other);
            let per_metre = weight / ((direction * reach).as_vec2() * patch.spacing).length();
            into.iter_mut().zip(other.iter().zip(own)).for_each(|(it, (a, b))| *it = merge(*it, (a - b) * per_metre));
        };
        horizon.fill(0.0);
        REACHES.into_iter().for_each(|reach| slopes(reach, &mut horizon, f32::max, 1.0));
        SCREE_REACHES.into_iter().for_each(|reach| slopes(reach, &mut cliff, f32::max, 1.0));
        BENDS.into_iter().for_each(|(reach, weight)| slopes(reach, &mut bend, |sum, more| sum + more, weight * share));
        open.iter_mut().zip(&horizon).for_each(|(open, tan)| *open += share * (1.0 - tan / (1.0 + tan * tan).sqrt()));
    }
    for (texel, ((open, bend), cliff)) in texels.iter_mut().zip(open.into_iter().zip(bend).zip(cliff)) {
        let curvature = bend / (0.45 + bend.abs());
        let scree = (cliff - CLIFF_SLOPES[0]) / (CLIFF_SLOPES[1] - CLIFF_SLOPES[0]);
        *texel = [(255.0 * open).round() as u8, (127.5 * curvature + 128.0) as u8, (255.0 * scree) as u8];
    }
}

/// Trees cover the lower three quarters or so of a mountain range, and snow its top few hundredths. A plateau's top is
/// not a summit, so it gets neither line.
fn zones(layout: &Layout, relief: &Relief, root_spacing: Vec2) -> Zones {
    let [base, low, high, top] = relief.quantiles.map(|steps| layout.metres(steps));
    let summit_slope =
        (IVec2::from(relief.summit_rise).as_dvec2() * layout.height_step / root_spacing.as_dvec2()).length();
    let relief = top - base;
    let [tree_line, snow_line] = if summit_slope > 0.25 && relief > ALPINE_RELIEF_METRES {
        // The higher the range, the more of it is above each line.
        let snow = (0.74 * relief).min(1150.0 + 0.3 * relief);
        [(base + 0.58 * snow).max(low), (base + snow).max(high)]
    } else {
        [1.0, 2.0].map(|zones| top + zones * ALPINE_RELIEF_METRES)
    };
    Zones { tree_line, snow_line, blend: (0.055 * relief).clamp(1.0, 160.0), shore: None }
}

impl TerrainAnalysis {
    pub fn new(layout: &Layout, roots: &Patch, relief: &Relief, water: Arc<WaterMap>) -> Self {
        let mut texels = vec![[0; 3]; roots.metres.len()];
        let rows = texels.par_chunks_mut(roots.size.x as usize).enumerate();
        rows.for_each(|(row, texels)| analyse_row(roots, row as u32, texels));
        let zones = zones(layout, relief, roots.spacing);
        let (sea, lowest) =
            (water.plan.sea_level.filter(|_| water.plan.is_real_sea), layout.metres(layout.height_range[0]));
        let offshore = sea.map(|level| offshore(roots, (level - lowest) as f32)).unwrap_or_default();
        Self { size: roots.size, spacing: roots.spacing, texels, offshore, water, zones, changes: 0 }
    }

    /// The samples at which the openness, and those at which the curvature or the scree, may differ from an earlier analysis's.
    pub fn changed_since(&self, earlier: &Self, terrain: &Terrain) -> Option<[Rect; 2]> {
        let (edited, top) = (terrain.log.within(earlier.changes..self.changes)?, terrain.layout().levels() - 1);
        Some([REACHES[REACHES.len() - 1], SCREE_REACHES[1]].map(|reach| edited.grow((reach as u32 + 1) << top)))
    }

    pub fn scree(&self, metres: Vec2) -> f32 {
        bilinear(self.size, metres / self.spacing, |index| f32::from(self.texels[index][2])) / 255.0
    }

    pub fn curvature(&self, metres: Vec2) -> f32 {
        bilinear(self.size, metres / self.spacing, |index| f32::from(self.texels[index][1])) / 127.5 - 1.0
    }
}
