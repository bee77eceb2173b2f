//! The triangles of a cluster that is drawn with fewer than its 5×5 vertices.
//!
//! A cluster of level 1 has 3×3 vertices, and one of level 2 has 2×2. Beside a finer neighbour it also takes that one's
//! vertices on their shared edge, so the seam is closed. Each triangle then lies within one triangle of the plain grid
//! of its level, which is what bounds its error.

use std::sync::LazyLock;

use glam::{IVec2, UVec2};

use super::constants::CLUSTER_QUADS;
use super::stitch::Side;

/// The level at which a cluster is one quad.
pub(crate) const COARSEST: u32 = CLUSTER_QUADS.ilog2();
/// The levels of a cluster's four edges, as digits of base three.
pub(crate) const EDGE_CODES: u32 = 81;
/// No tile has more quads in its coarse clusters. A coarse cluster has at most eight, and more than four only beside
/// whole clusters or the tile's border, at two for each such edge.
pub(crate) const MAX_COARSE_QUADS: u32 = 5632;

/// A coarse cluster's level, and the levels of its edges.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct ClusterShape(u32);

impl ClusterShape {
    /// `level` is 1 or 2. `beside` has the level of the neighbour on each [`Side`].
    #[inline(always)]
    pub fn new(level: u32, beside: [u32; 4]) -> Self {
        let [west, east, north, south] = beside.map(|neighbour| neighbour.min(level));
        Self((level - 1) * EDGE_CODES + west + 3 * east + 9 * north + 27 * south)
    }

    /// Whether it has no vertex beyond the grid of its level.
    #[inline(always)]
    pub fn is_plain(self) -> bool {
        self == Self::new(self.level(), [COARSEST; 4])
    }

    fn level(self) -> u32 {
        self.0 / EDGE_CODES + 1
    }

    fn edge_level(self, side: Side) -> u32 {
        self.0 / 3u32.pow(side as u32) % 3
    }

    /// Where its quads are in [`SHAPE_TABLE`].
    #[inline(always)]
    pub fn quads(self, table: &[u32]) -> std::ops::Range<u32> {
        let entry = table[self.0 as usize];
        entry & 0xffff..entry >> 16
    }

    /// The triangles of the cell at `first`, in an order in which each shares an edge with the next.
    fn cell_triangles(self, first: IVec2) -> Vec<[IVec2; 3]> {
        let side = 1 << self.level();
        // The vertices along a leg of a triangle, from its right angle outwards.
        let leg = |corner: IVec2, direction: IVec2, on: Side| {
            let across = if on.runs_south() { corner.x } else { corner.y };
            let step = if across % CLUSTER_QUADS as i32 == 0 { 1 << self.edge_level(on) } else { side };
            (1..=side / step).map(|nth| corner + direction * nth * step).collect::<Vec<_>>()
        };
        let strip = |corner: IVec2, legs: [Vec<IVec2>; 2]| {
            let (mut triangles, mut at) = (vec![[corner, legs[0][0], legs[1][0]]], [0, 0]);
            while at[0] + 1 < legs[0].len() || at[1] + 1 < legs[1].len() {
                let behind = usize::from((at[0] + 1) * legs[1].len() > (at[1] + 1) * legs[0].len());
                triangles.push([legs[0][at[0]], legs[behind][at[behind] + 1], legs[1][at[1]]]);
                at[behind] += 1;
            }
            triangles
        };
        let (north_east, south_west) = (first + IVec2::X * side, first + IVec2::Y * side);
        let upper = [leg(north_east, IVec2::NEG_X, Side::North), leg(north_east, IVec2::Y, Side::East)];
        let lower = [leg(south_west, IVec2::X, Side::South), leg(south_west, IVec2::NEG_Y, Side::West)];
        strip(north_east, upper).into_iter().chain(strip(south_west, lower).into_iter().rev()).collect()
    }

    /// Its triangles in pairs, each as the corners 0, 1, 2 and 0, 2, 3. A lone triangle repeats its last corner.
    fn pairs(self) -> Vec<[IVec2; 4]> {
        let (side, cells) = (1 << self.level(), (CLUSTER_QUADS >> self.level()) as i32);
        let pair = |triangles: &[[IVec2; 3]]| {
            let (mut one, other) = (triangles[0], triangles[triangles.len() - 1]);
            let own = one.iter().position(|corner| !other.contains(corner));
            one.rotate_left(own.map_or(0, |own| (own + 2) % 3));
            [one[0], one[1], one[2], other.into_iter().find(|corner| !one.contains(corner)).unwrap_or(one[2])]
        };
        let firsts = (0..cells * cells).map(|cell| IVec2::new(cell % cells, cell / cells) * side);
        firsts.flat_map(|first| self.cell_triangles(first).chunks(2).map(pair).collect::<Vec<_>>()).collect()
    }
}

/// First a word for each shape, with the start of its quads in the lower half and their end in the upper. Then a word
/// for each quad: six bits a corner, of which three are the column and three the row.
pub(crate) static SHAPE_TABLE: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let mut table = vec![0; (COARSEST * EDGE_CODES) as usize];
    let shapes = (0..COARSEST * EDGE_CODES).map(ClusterShape);
    for shape in shapes.filter(|shape| Side::ALL.iter().all(|&side| shape.edge_level(side) <= shape.level())) {
        let start = table.len() as u32;
        let packed = |quad: [IVec2; 4]| quad.map(|corner| corner.as_uvec2().dot(UVec2::new(1, 8)));
        table.extend(shape.pairs().into_iter().map(packed).map(|[a, b, c, d]| a | b << 6 | c << 12 | d << 18));
        table[shape.0 as usize] = start | (table.len() as u32) << 16;
    }
    table
});
