//! The two LOD rules, reduced to an integer radius round each tile and a quantised eye.
//!
//! The test needs only 32-bit integers and cannot overflow, so `shaders/layers/terrain/select.wgsl` repeats it exactly.

use glam::{DVec3, IVec2, IVec3};

use super::cache::TileNode;
use super::constants::TILE_QUADS;
use super::layout::Layout;
use crate::error::{Result, require};
use crate::geometry::projection::Viewport;

/// When a tile gives way to its four children.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Lod {
    /// A tile splits while its geometric error covers more than this many pixels. Its clusters then drop as many
    /// vertices as that limit allows.
    Error(f64),
    /// A tile splits while the horizontal distance to it is under 1.5 times its longer side. Clusters stay whole.
    Distance,
}

impl Default for Lod {
    fn default() -> Self {
        Self::Error(1.0)
    }
}

impl Lod {
    pub(crate) fn with_error_times(self, factor: f64) -> Self {
        if let Self::Error(pixels) = self { Self::Error((pixels * factor).clamp(1e-3, 1e6)) } else { self }
    }

    pub(crate) fn validate(self) -> Result<()> {
        if let Self::Error(pixels) = self {
            require!(pixels > 0.0, "the pixel error must be positive, not {pixels}");
        }
        Ok(())
    }
}

/// LOD units along a leaf's longer side.
const LEAF_UNITS: f64 = 512.0;
/// Coordinates are clamped to ± this, and a radius to twice it.
const MAX_UNITS: f64 = (1 << 29) as f64;
/// Distances are scaled down until the radius has this many bits, so that three squares sum within a `u32`.
pub(crate) const RADIUS_BITS: u32 = 15;

/// A tile splits while the eye is within `radius` of this box. All in LOD units.
#[derive(Debug, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct SplitZone {
    pub min: IVec3,
    pub radius: u32,
    pub max: IVec3,
}

impl SplitZone {
    pub fn contains(&self, eye: IVec3) -> bool {
        let shift = (u32::BITS - self.radius.leading_zeros()).saturating_sub(RADIUS_BITS);
        let distance = (self.min - eye).max(eye - self.max).max(IVec3::ZERO).as_uvec3();
        let scaled = (distance >> shift).min(glam::UVec3::splat(1 << RADIUS_BITS));
        scaled.length_squared() < (self.radius >> shift).pow(2)
    }
}

/// A LOD rule, set up for one terrain and one viewport. It depends on the eye only through the volumes near it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct LodRule {
    pub lod: Lod,
    layout: Layout,
    top_level: u32,
    metres_per_unit: f64,
    leaf_units: IVec2,
    focal: f64,
    orthographic: bool,
    /// Nothing farther away than this many metres can be seen.
    reach: f64,
    /// The block volumes that the eye is near. The tiles that they pin split under either rule.
    pub near_volumes: u64,
}

impl LodRule {
    pub fn new(lod: Lod, layout: &Layout, viewport: &Viewport, far: Option<f64>, near_volumes: u64) -> Self {
        let [x, z] = layout.spacing.map(|spacing| spacing * f64::from(TILE_QUADS));
        let metres_per_unit = x.max(z) / LEAF_UNITS;
        Self {
            lod,
            layout: *layout,
            top_level: layout.levels() - 1,
            metres_per_unit,
            leaf_units: (glam::dvec2(x, z) / metres_per_unit).round().as_ivec2(),
            near_volumes,
            focal: viewport.longer_focal(),
            orthographic: viewport.orthographic,
            reach: far.filter(|_| !viewport.orthographic).map_or(f64::INFINITY, |far| far * viewport.corner_stretch()),
        }
    }

    /// A point of the integer grid in LOD units. Tile corners land on whole units exactly.
    pub fn quantise(&self, in_grid: DVec3) -> IVec3 {
        let plan = self.leaf_units.as_dvec2() / f64::from(TILE_QUADS);
        let units = in_grid * DVec3::new(plan.x, self.layout.height_step / self.metres_per_unit, plan.y);
        units.round().clamp(DVec3::splat(-MAX_UNITS), DVec3::splat(MAX_UNITS)).as_ivec3()
    }

    pub fn zone(&self, node: &TileNode) -> SplitZone {
        let (key, tile) = (node.key, &node.tile);
        if node.pinned_by & self.near_volumes != 0 {
            let everywhere = IVec3::splat(MAX_UNITS as i32);
            return SplitZone { min: -everywhere, max: everywhere, radius: 1 };
        }
        let (metres, heights) = match self.lod {
            Lod::Distance => {
                let side = LEAF_UNITS * self.metres_per_unit * f64::from(1 << key.level);
                let cap = self.layout.root_split_radius.filter(|_| key.level == self.top_level);
                ((1.5 * side).min(cap.unwrap_or(f64::INFINITY)), [f64::NEG_INFINITY, f64::INFINITY])
            }
            Lod::Error(pixels) => {
                let reach = f64::from(tile.detail().error) * self.layout.height_step * self.focal / pixels;
                let everywhere_or_nowhere = if reach > 1.0 { f64::INFINITY } else { 0.0 };
                (if self.orthographic { everywhere_or_nowhere } else { reach }, tile.detail().range.map(f64::from))
            }
        };
        let [low, high] = heights.map(|steps| self.quantise(DVec3::new(0.0, steps, 0.0)).y);
        let [min, max] =
            [0, 1].map(|far_side| ((IVec2::new(key.x as i32, key.z as i32) + far_side) * self.leaf_units) << key.level);
        let radius = (metres.min(self.reach) / self.metres_per_unit).ceil().min(2.0 * MAX_UNITS) as u32;
        SplitZone {
            min: IVec3::new(min.x, low, min.y),
            max: IVec3::new(max.x, high, max.y),
            radius: if key.level == 0 { 0 } else { radius },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_zone_test_is_strict_and_survives_the_extremes() {
        let zone = |radius| SplitZone { min: IVec3::ZERO, max: IVec3::splat(10), radius };
        assert!(zone(5).contains(IVec3::new(13, 13, 5)));
        assert!(!zone(5).contains(IVec3::new(13, 14, 5)));
        assert!(!zone(0).contains(IVec3::ONE));
        assert!(!zone(32_767).contains(IVec3::splat(-(1 << 29))));
        assert!(zone(1 << 30).contains(IVec3::splat(1 << 29)));
    }
}
