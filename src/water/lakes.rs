//! Lakes: each fills the basin round a point, up to that point's height.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};

use super::drainage::HeightGrid;

pub(crate) const MAX_LAKES: u32 = 64;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Lake {
    /// Its Y on the map.
    pub level: f64,
    /// The north-west and south-east corner of a box round it.
    pub bounds: [DVec2; 2],
}

impl Lake {
    /// No part of its surface is nearer to a point than this.
    pub fn distance_to(&self, point: DVec3) -> f64 {
        let nearest = point.xz().clamp(self.bounds[0], self.bounds[1]);
        point.distance(DVec3::new(nearest.x, self.level, nearest.y))
    }
}

/// The nodes of the cell that holds a point.
fn corners(grid: HeightGrid, at: DVec2) -> impl Iterator<Item = usize> {
    let first = (at / grid.spacing.as_dvec2()).floor().clamp(DVec2::splat(-2.0), grid.size.as_dvec2()).as_ivec2();
    [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].into_iter().filter_map(move |corner| grid.index(first + corner))
}

/// The nodes that water can pass to from one. Across a diagonal it would leak through a thin ridge.
fn beside<'a>(grid: &'a HeightGrid, node: usize) -> impl Iterator<Item = usize> + 'a {
    grid.neighbours(node).filter(|(_, step)| step.element_product() == 0).map(|(node, _)| node)
}

/// The height of the lowest ground round a point, and the level at which water from there reaches the map's edge.
pub(crate) fn capacity(grid: HeightGrid, at: DVec2) -> Option<[f32; 2]> {
    // Heights are not negative, so their bits sort as they do.
    let entry = |node: usize| Reverse((grid.metres[node].to_bits(), node));
    let (mut front, mut is_reached) =
        (corners(grid, at).map(entry).collect::<BinaryHeap<_>>(), vec![false; grid.metres.len()]);
    let [floor, mut rim] = [f32::from_bits(front.peek()?.0.0); 2];
    loop {
        let Reverse((_, node)) = front.pop()?;
        rim = rim.max(grid.metres[node]);
        if grid.is_on_edge(node) {
            return Some([floor, rim]);
        }
        front.extend(beside(&grid, node).filter(|&next| !std::mem::replace(&mut is_reached[next], true)).map(entry));
    }
}

/// The nodes that water reaches from a point, if it stands at `level` in the grid's heights. There are none if the
/// ground round the point is higher.
pub(crate) fn basin(grid: HeightGrid, at: DVec2, level: f32) -> Vec<usize> {
    let mut is_reached = vec![false; grid.metres.len()];
    let mut admit = |node: usize| grid.metres[node] < level && !std::mem::replace(&mut is_reached[node], true);
    let (mut nodes, mut next) = (corners(grid, at).filter(|&node| admit(node)).collect::<Vec<_>>(), 0);
    while let Some(&node) = nodes.get(next) {
        nodes.extend(beside(&grid, node).filter(|&node| admit(node)));
        next += 1;
    }
    nodes
}
