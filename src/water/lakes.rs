//! Lakes: each fills the basin round a point, up to that point's height.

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

/// The nodes that water reaches from a point, if it stands at `level` in the grid's heights. There are none if the
/// ground round the point is higher.
pub(crate) fn basin(grid: HeightGrid, at: DVec2, level: f32) -> Vec<usize> {
    let first = (at / grid.spacing.as_dvec2()).floor().clamp(DVec2::splat(-2.0), grid.size.as_dvec2()).as_ivec2();
    let corners = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].into_iter().filter_map(|it| grid.index(first + it));
    let mut is_reached = vec![false; grid.metres.len()];
    let mut admit = |node: usize| grid.metres[node] < level && !std::mem::replace(&mut is_reached[node], true);
    let (mut nodes, mut next) = (corners.filter(|&node| admit(node)).collect::<Vec<_>>(), 0);
    while let Some(&node) = nodes.get(next) {
        // Water that crossed a diagonal would leak through a thin ridge.
        let beside = grid.neighbours(node).filter(|(_, step)| step.element_product() == 0);
        nodes.extend(beside.map(|(node, _)| node).filter(|&node| admit(node)));
        next += 1;
    }
    nodes
}
