//! The level of detail of each cluster. A tile splits for its worst spot, so most of its clusters can drop vertices
//! and stay within the error limit.
//!
//! The rule uses only integers and exact products, so `shaders/layers/terrain/cluster_lod.wgsl` repeats it bit for bit.

use glam::{DVec3, IVec2, IVec3, UVec2, UVec3, Vec3};

use super::cluster_shape::{COARSEST, ClusterShape};
use super::constants::{CLUSTER_QUADS, TILE_CLUSTERS};
use super::stitch::{Gaps, Side};

/// Errors are in these units to a height step.
pub(crate) const ERROR_UNITS: u32 = 16;
/// Distances and errors are clamped to this, below which an `f32` holds every integer.
pub(crate) const MAX_EXACT: u32 = 1 << 24;
/// The bits of an `f32` that hold twelve binary digits. The product of two such numbers is exact.
pub(crate) const TWELVE_DIGITS: u32 = 0xffff_f000;
/// No cluster moves by more than this share of its distance, whatever the error limit.
const MAX_ANGLE: f64 = 0.05;
const SIDE: usize = TILE_CLUSTERS as usize;

/// How far a cluster's surface can move at level 1, and in the upper half at level 2. Each is the upper half of an
/// `f32` in [`ERROR_UNITS`], rounded up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct ClusterError(u32);

impl ClusterError {
    /// That of a cluster which is always drawn whole.
    pub const ENDLESS: Self = Self(0x7f80_7f80);

    /// Each drawn triangle lies within one coarse triangle, and its corners are that triangle's or fine vertices on the
    /// cluster's edges. So the surface is no farther from it than from the farthest of those.
    pub fn new(rows: &[&[i32]; 5]) -> Self {
        let heights: [[i64; 5]; 5] = std::array::from_fn(|j| std::array::from_fn(|i| rows[j][i].into()));
        let fine = [(0, 0), (2, 0), (0, 2), (2, 2)].map(|(i, j)| residual_range::<2>(&heights, i, j));
        let half = |units: i64| ((units as f32 * (1.0 + f32::EPSILON)).to_bits() + 0xffff) >> 16;
        Self(half(fine.into_iter().fold(0, i64::max)) | half(residual_range::<4>(&heights, 0, 0)) << 16)
    }

    /// In whole height steps, rounded up.
    #[inline(always)]
    fn steps(self, level: u32) -> i32 {
        let units = f32::from_bits(if level == 1 { self.0 << 16 } else { self.0 & 0xffff_0000 });
        if level == 0 { 0 } else { (units as u32).div_ceil(ERROR_UNITS) as i32 }
    }
}

/// The greatest difference between two heights over either triangle of a cell of `N` quads, one of them on the
/// cluster's edge or a corner, in [`ERROR_UNITS`].
#[inline(always)]
fn residual_range<const N: usize>(heights: &[[i64; 5]; 5], i: usize, j: usize) -> i64 {
    let range = |is_south: bool| {
        let vertex = |x: usize, z: usize| if is_south { (i + z, j + x) } else { (i + x, j + z) };
        let height = |x, z| heights[vertex(x, z).1][vertex(x, z).0];
        let (along, across) = (height(N, 0) - height(0, 0), height(N, N) - height(N, 0));
        let (mut low, mut high, mut edge_low, mut edge_high) = (0, 0, 0, 0);
        for x in 1..=N {
            for z in 0..=x {
                let residual = N as i64 * (height(x, z) - height(0, 0)) - x as i64 * along - z as i64 * across;
                (low, high) = (residual.min(low), residual.max(high));
                if vertex(x, z).0 % 4 == 0 || vertex(x, z).1 % 4 == 0 {
                    (edge_low, edge_high) = (residual.min(edge_low), residual.max(edge_high));
                }
            }
        }
        (high - edge_low).max(edge_high - low) * i64::from(ERROR_UNITS) / N as i64
    };
    range(false).max(range(true))
}

/// The errors of a tile's clusters, row by row.
pub(crate) type ClusterErrors = [[ClusterError; SIDE]; SIDE];

/// The error that a view allows a cluster. The default allows none, and keeps every cluster whole.
#[derive(Debug, Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct ClusterRule {
    /// The grid point at or before the eye.
    pub eye: IVec3,
    /// The error limit at any distance, which an orthographic view has.
    pub least: u32,
    /// What a column, a height step and a row of distance add to the limit.
    pub growth: Vec3,
    /// A cluster moves by no more than the limit shifted right by this.
    pub shift: u32,
    /// Clusters between these samples stay whole, since coarser ground could cut into a cave.
    pub whole_first: IVec2,
    pub whole_end: IVec2,
}

/// What the rule needs to know of a selected tile.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TileExtent {
    pub first_sample: UVec2,
    pub level: u32,
    pub gaps: Gaps,
    /// Its lowest and highest vertex, and its own geometric error, in height steps.
    pub range: [i32; 2],
    pub error: u32,
}

impl ClusterRule {
    /// `width` is the error limit in metres: at a distance of one metre, or at any if `is_orthographic`. `scale` has
    /// the metres of a column, a height step and a row.
    pub fn new(eye_in_grid: DVec3, scale: DVec3, width: f64, is_orthographic: bool) -> Self {
        let units = f64::from(ERROR_UNITS) / scale.y;
        let growth = if is_orthographic { DVec3::ZERO } else { scale * (width.min(MAX_ANGLE) * units) };
        let growth = (growth * 0.999_999).min(DVec3::splat(MAX_EXACT.into())).as_vec3();
        Self {
            eye: eye_in_grid.floor().clamp(DVec3::splat(-1e9), DVec3::splat(1e9)).as_ivec3(),
            least: if is_orthographic { ((width * units) as u32).min(MAX_EXACT) } else { 0 },
            growth: growth.map(|growth| f32::from_bits(growth.to_bits() & TWELVE_DIGITS)),
            ..Self::default()
        }
    }

    /// Whether any cluster may drop vertices.
    pub fn is_active(&self) -> bool {
        self.least > 0 || self.growth != Vec3::ZERO
    }

    /// The most metres by which it moves ground that is so many metres away. `scale` is as for [`ClusterRule::new`].
    pub fn metres_at(&self, distance: f32, scale: Vec3) -> f32 {
        let units = (self.growth / scale).max_element() * distance + self.least as f32;
        units * scale.y / (ERROR_UNITS << self.shift) as f32
    }

    /// What the distance to a stretch of one axis adds to the limit.
    #[inline(always)]
    fn limit_along(&self, axis: usize, first: i32, last: i32) -> u32 {
        let gap = (first - self.eye[axis] - 1).max(self.eye[axis] - last).clamp(0, MAX_EXACT as i32);
        (f32::from_bits((gap as f32).to_bits() & TWELVE_DIGITS) * self.growth[axis]).min(MAX_EXACT as f32) as u32
    }

    /// The error that is left for a cluster, as the upper half of an `f32` plus one, or 0 if it must stay whole.
    #[inline(always)]
    fn allowance(&self, along: UVec3, tile_error: u32) -> u32 {
        // Each of the three is a lower bound on the length.
        let sum = along.x + along.y + along.z;
        let length = along.max_element().max(((sum - along.min_element()) * 11) >> 4).max((sum * 9) >> 4);
        let limit = length.max(self.least).min(MAX_EXACT);
        let left = limit.saturating_sub(tile_error).min(limit >> self.shift);
        if limit > tile_error { ((left as i32 as f32).to_bits() >> 16) + 1 } else { 0 }
    }
}

/// The level of each cluster of one tile. A border round them has the levels of the tile's own edges.
#[derive(Debug, Clone)]
pub(crate) struct ClusterLevels {
    levels: [[u8; SIDE + 2]; SIDE + 2],
    /// Whether any cluster is coarse.
    pub has_coarse: bool,
}

impl Default for ClusterLevels {
    fn default() -> Self {
        Self { levels: [[0; SIDE + 2]; SIDE + 2], has_coarse: false }
    }
}

impl ClusterLevels {
    /// Applies a rule to a tile.
    #[inline(always)]
    pub fn choose(&mut self, rule: &ClusterRule, tile: TileExtent, errors: &ClusterErrors) {
        if !rule.is_active() {
            return if self.has_coarse {
                *self = Self::default()
            };
        }
        let side = (CLUSTER_QUADS << tile.level) as i32;
        let [columns, rows] = [0, 1].map(|axis| -> [(u32, bool); SIDE] {
            std::array::from_fn(|nth| {
                let first = tile.first_sample[axis] as i32 + nth as i32 * side;
                let is_whole = first < rule.whole_end[axis] && first + side > rule.whole_first[axis];
                (rule.limit_along(2 * axis, first, first + side), is_whole)
            })
        });
        let (upwards, across) = (rule.limit_along(1, tile.range[0], tile.range[1]), columns.map(|column| column.0));
        let (tile_error, mut any) = (tile.error.min(MAX_EXACT) * ERROR_UNITS, 0);
        for ((levels, errors), (down, is_whole)) in self.levels[1..].iter_mut().zip(errors).zip(rows) {
            for x in 0..SIDE {
                let allowance = rule.allowance(UVec3::new(across[x], upwards, down), tile_error);
                let ClusterError(error) = errors[x];
                levels[x + 1] = if error >> 16 < allowance { 2 } else { u8::from(error & 0xffff < allowance) };
            }
            if is_whole {
                (0..SIDE).filter(|&x| columns[x].1).for_each(|x| levels[x + 1] = 0);
            }
            any |= levels[1..=SIDE].iter().fold(0, |any, level| any | level);
        }
        self.has_coarse = any != 0;
        for side in Side::ALL {
            let gap = tile.gaps.on(side) as u8;
            let [border, inside] = if side.step().element_sum() < 0 { [0, 1] } else { [SIDE + 1, SIDE] };
            for along in 1..=SIDE {
                let [(x, z), (i, j)] =
                    [border, inside].map(|at| if side.runs_south() { (at, along) } else { (along, at) });
                self.levels[z][x] = gap;
                // Only a whole cluster can be stitched to an edge that is coarser than it is.
                self.levels[j][i] *= u8::from(self.levels[j][i] >= gap);
            }
        }
    }

    #[inline(always)]
    fn level(&self, cluster: UVec2) -> u32 {
        u32::from(self.levels[cluster.y as usize % SIDE + 1][cluster.x as usize % SIDE + 1]).min(COARSEST)
    }

    /// `None` for a cluster that is drawn whole.
    #[inline(always)]
    pub fn shape(&self, cluster: UVec2) -> Option<ClusterShape> {
        let (x, z, level) = (cluster.x as usize % SIDE + 1, cluster.y as usize % SIDE + 1, self.level(cluster));
        let beside = [self.levels[z][x - 1], self.levels[z][x + 1], self.levels[z - 1][x], self.levels[z + 1][x]];
        (level > 0).then(|| ClusterShape::new(level, beside.map(u32::from)))
    }

    /// The most height steps by which a cluster is drawn lower than its whole surface.
    #[inline(always)]
    pub fn drop_at(&self, errors: &ClusterErrors, cluster: UVec2) -> i32 {
        errors[cluster.y as usize % SIDE][cluster.x as usize % SIDE].steps(self.level(cluster))
    }
}

#[cfg(test)]
pub(super) mod tests;
