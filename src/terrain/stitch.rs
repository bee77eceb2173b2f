//! Seams close by vertex offset: beside a tile `d` levels coarser, edge vertex `i` moves to `(i >> d) << d`.
//! `shaders/layers/terrain/tiles.wgsl` does the same.

use glam::{IVec2, UVec2, uvec2};

use super::constants::TILE_QUADS;
use super::layout::{Layout, TileKey};

/// A quad's two triangles, anticlockwise from above. With this diagonal no combination of gaps flips a triangle.
pub(crate) const QUAD_TRIANGLES: [UVec2; 6] =
    [uvec2(0, 0), uvec2(0, 1), uvec2(1, 1), uvec2(0, 0), uvec2(1, 1), uvec2(1, 0)];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    West,
    East,
    North,
    South,
}

impl Side {
    pub const ALL: [Self; 4] = [Self::West, Self::East, Self::North, Self::South];

    pub fn step(self) -> IVec2 {
        [IVec2::NEG_X, IVec2::X, IVec2::NEG_Y, IVec2::Y][self as usize]
    }

    pub fn runs_south(self) -> bool {
        matches!(self, Self::West | Self::East)
    }

    /// The corners of a quad on this side, in the direction that its triangles pass them.
    pub fn edge(self) -> [UVec2; 2] {
        match self {
            Self::West => [uvec2(0, 0), uvec2(0, 1)],
            Self::South => [uvec2(0, 1), uvec2(1, 1)],
            Self::East => [uvec2(1, 1), uvec2(1, 0)],
            Self::North => [uvec2(1, 0), uvec2(0, 0)],
        }
    }

    /// The tile of the same level on this side, unless the map ends there.
    pub fn neighbour(self, layout: &Layout, key: TileKey) -> Option<TileKey> {
        let at = uvec2(key.x, key.z).wrapping_add_signed(self.step());
        at.cmplt(layout.tiles_at(key.level).into()).all().then_some(TileKey::new(key.level, at.x, at.y))
    }
}

/// By how many levels the neighbour on each [`Side`] is coarser: two bits a side.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Gaps(pub u32);

impl Gaps {
    pub fn new(levels: [u32; 4]) -> Self {
        Self(levels.iter().enumerate().map(|(side, gap)| gap << (2 * side)).sum())
    }

    /// The gaps of a drawn tile, given the level at which the ground of each neighbouring key is drawn.
    pub fn around(layout: &Layout, key: TileKey, level_at: impl Fn(TileKey) -> u32) -> Self {
        Self::new(
            Side::ALL
                .map(|side| side.neighbour(layout, key).map_or(0, |beside| level_at(beside).saturating_sub(key.level))),
        )
    }

    pub fn on(self, side: Side) -> u32 {
        self.0 >> (2 * side as u32) & 3
    }

    /// Where a tile's vertex is drawn.
    pub fn stitch(self, vertex: UVec2) -> UVec2 {
        let gap = |across: u32, first: Side, last: Side| match across {
            0 => self.on(first),
            TILE_QUADS => self.on(last),
            _ => 0,
        };
        let shift = uvec2(gap(vertex.y, Side::North, Side::South), gap(vertex.x, Side::West, Side::East));
        vertex >> shift << shift
    }
}
