//! Where the rain goes on a grid of heights.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{IVec2, UVec2, Vec2};

/// Heights in metres, north row first. None is negative.
#[derive(Debug, Clone, Copy)]
pub(crate) struct HeightGrid<'a> {
    pub size: UVec2,
    pub spacing: Vec2,
    pub metres: &'a [f32],
}

impl HeightGrid<'_> {
    pub fn node(&self, index: usize) -> IVec2 {
        IVec2::new(index as i32 % self.size.x as i32, index as i32 / self.size.x as i32)
    }

    pub fn index(&self, node: IVec2) -> Option<usize> {
        node.as_uvec2().cmplt(self.size).all().then(|| node.y as usize * self.size.x as usize + node.x as usize)
    }

    pub fn is_on_edge(&self, index: usize) -> bool {
        let node = self.node(index).as_uvec2();
        node.min_element() == 0 || (node + 1).cmpeq(self.size).any()
    }

    /// The nodes round one, each with the step to it.
    pub fn neighbours(&self, index: usize) -> impl Iterator<Item = (usize, IVec2)> {
        const STEPS: [[i32; 2]; 8] = [[1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]];
        let node = self.node(index);
        STEPS.into_iter().map(IVec2::from).filter_map(move |step| Some((self.index(node + step)?, step)))
    }
}

#[derive(Debug)]
pub(super) struct Drainage {
    /// The node that each drains into. An outlet drains into itself.
    pub receivers: Vec<u32>,
    /// Every node comes after its receiver.
    pub order: Vec<u32>,
    /// The square metres that drain through each node.
    pub catchments: Vec<f32>,
}

impl Drainage {
    /// Floods the grid from its edge and from the sea, lowest first, so that water finds its way out of every hollow
    /// (Barnes and others, 2014). A node drains by the steepest descent among those that were flooded before it.
    ///
    /// `roughness` is added to each height. It keeps the streams on smooth ground from running along the grid.
    pub fn new(grid: HeightGrid, sea_level: f32, roughness: impl Fn(usize) -> f32) -> Self {
        const UNREACHED: u32 = u32::MAX;
        let count = grid.metres.len();
        let mut filled: Vec<_> = (0..count).map(|node| (grid.metres[node] + roughness(node)).max(0.0)).collect();
        let (mut receivers, mut order) = (vec![UNREACHED; count], Vec::with_capacity(count));
        // Heights are not negative, so their bits sort as they do.
        let entry = |height: f32, node: usize| Reverse(u64::from(height.to_bits()) << 32 | node as u64);
        let mut front = BinaryHeap::new();
        for node in (0..count).filter(|&node| grid.metres[node] < sea_level || grid.is_on_edge(node)) {
            receivers[node] = node as u32;
            front.push(entry(filled[node], node));
        }
        let mut is_flooded = vec![false; count];
        while let Some(Reverse(key)) = front.pop() {
            let (node, mut steepest) = (key as u32 as usize, 0.0);
            let is_outlet = receivers[node] as usize == node;
            for (next, step) in grid.neighbours(node) {
                if receivers[next] == UNREACHED {
                    (receivers[next], filled[next]) = (node as u32, filled[next].max(filled[node].next_up()));
                    front.push(entry(filled[next], next));
                } else if is_flooded[next] && !is_outlet {
                    let fall = (filled[node] - filled[next]) / (step.as_vec2() * grid.spacing).length();
                    if fall > steepest {
                        (steepest, receivers[node]) = (fall, next as u32);
                    }
                }
            }
            is_flooded[node] = true;
            order.push(node as u32);
        }
        let mut catchments = vec![grid.spacing.element_product(); count];
        for &node in order.iter().rev().filter(|&&node| receivers[node as usize] != node) {
            catchments[receivers[node as usize] as usize] += catchments[node as usize];
        }
        Self { receivers, order, catchments }
    }
}
