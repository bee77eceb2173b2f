//! Rectangles of samples, blocks or tiles.

use glam::{UVec2, uvec2};

/// The points from `min` up to, but not including, `max`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Rect {
    pub min: UVec2,
    pub max: UVec2,
}

impl Rect {
    pub fn new(min: UVec2, size: UVec2) -> Self {
        Self { min, max: min + size }
    }

    pub fn of_size(size: UVec2) -> Self {
        Self::new(UVec2::ZERO, size)
    }

    /// One square of a lattice of squares.
    pub fn cell(index: UVec2, side: u32) -> Self {
        Self::new(index * side, UVec2::splat(side))
    }

    pub fn size(self) -> UVec2 {
        self.max.saturating_sub(self.min)
    }

    pub fn area(self) -> u64 {
        self.size().as_u64vec2().element_product()
    }

    pub fn contains(self, point: UVec2) -> bool {
        point.cmpge(self.min).all() && point.cmplt(self.max).all()
    }

    pub fn intersect(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn grow(self, margin: u32) -> Self {
        Self { min: self.min.saturating_sub(UVec2::splat(margin)), max: self.max + margin }
    }

    /// The squares of a lattice that the rectangle touches.
    pub fn cells(self, side: u32) -> Self {
        let min = self.min / side;
        Self { min, max: if self.area() == 0 { min } else { self.max.map(|end| end.div_ceil(side)) } }
    }

    /// The rectangle's points, row by row.
    pub fn points(self) -> impl Iterator<Item = UVec2> {
        (self.min.y..self.max.y).flat_map(move |y| (self.min.x..self.max.x).map(move |x| uvec2(x, y)))
    }

    /// Where a point comes in [`Rect::points`].
    pub fn index(self, point: UVec2) -> usize {
        (point.y - self.min.y) as usize * (self.max.x - self.min.x) as usize + (point.x - self.min.x) as usize
    }
}
