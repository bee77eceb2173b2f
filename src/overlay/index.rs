//! A quadtree of an overlay's segments, through which each pixel finds those near it, as in Nehab and Hoppe, "Random-access
//! rendering of general vector graphics" (2008). `shaders/overlay/features.wgsl` reads it.
//!
//! A node holds all that lies within a margin round it. Rings are clipped to that and stay closed, so a pixel counts its
//! winding number from one node alone. A leaf has its segments as they are. Any other node has them snapped to a grid
//! and merged, for the pixels that are too large for its children's margins.
//!
//! | Texel | Words |
//! | --- | --- |
//! | node | its first child or 0, its first item, its number of items |
//! | item | X and Z of both ends, each in the upper 24 bits; under the first its kind, and under the second its winding |

use std::collections::VecDeque;

use glam::DVec2;

use super::feature::{Shape, ShapeKind};

/// Texels in a row of the index, and the most rows. Every adapter has textures of that size.
pub(crate) const INDEX_WIDTH: u32 = 2048;
/// A node's margin, as a share of its side.
pub(crate) const NODE_MARGIN: f32 = 0.25;
const ITEM_LINE: u32 = 0;
pub(crate) const ITEM_POINT: u32 = 1;
/// A node with no more items than this is a leaf.
const LEAF_ITEMS: usize = 24;
/// A node's grid is made coarser until it has no more items than this.
const MAX_ITEMS: usize = 200;
/// No node is split into children narrower than so many metres.
const LEAST_SIDE: f64 = 2.0;
/// A coordinate counts so many steps to a node's side, from half a side before its corner.
const STEPS: f64 = (1 << 23) as f64;
/// The finest grid of a node that is not a leaf has cells of 2 to this power of steps: 128 to a side.
const FINEST_SNAP: u32 = 16;
const COARSEST_SNAP: u32 = 21;

type Texel = [u32; 4];

pub(crate) struct ShapeIndex {
    /// The root's side in metres, a power of two. Its corner is the map's.
    pub side: f64,
    pub texels: Vec<Texel>,
    /// Whether it ran out of room before every node was split as far as it should be.
    pub is_simplified: bool,
}

opaque_debug!(ShapeIndex);

struct Node {
    texel: usize,
    corner: DVec2,
    side: f64,
    shapes: Vec<Shape>,
}

impl Node {
    fn new(texel: usize, corner: DVec2, side: f64, of_parent: &[Shape]) -> Self {
        let margin = f64::from(NODE_MARGIN) * side;
        let shapes = of_parent.iter().flat_map(|shape| shape.clipped([corner - margin, corner + side + margin]));
        Self { texel, corner, side, shapes: shapes.collect() }
    }

    /// Its segments and points on a grid of 2^`snap` steps. Equal ones are merged, and their windings added.
    fn items(&self, snap: u32) -> Vec<Texel> {
        let per_metre = STEPS / f64::from(1 << snap) / self.side;
        let on_grid = |point: DVec2| {
            (((point - self.corner + self.side / 2.0) * per_metre).round().as_uvec2() << snap).to_array()
        };
        let mut all = Vec::new();
        for shape in &self.shapes {
            let before = all.len();
            let segments = shape.segments().map(|(from, to)| (on_grid(from), on_grid(to)));
            all.extend(segments.filter(|(from, to)| from != to).map(|(from, to)| {
                let winding = i32::from(shape.is_ring()) * if from < to { 1 } else { -1 };
                ((ITEM_LINE, from.min(to), from.max(to)), winding)
            }));
            // What is smaller than a cell stays as a dot.
            if all.len() == before {
                let kind = if shape.kind == ShapeKind::Point { ITEM_POINT } else { ITEM_LINE };
                all.push(((kind, on_grid(shape.points[0]), on_grid(shape.points[0])), 0));
            }
        }
        all.sort_unstable();
        let merged = all.chunk_by(|a, b| a.0 == b.0).map(|same| {
            let ((kind, from, to), winding) = (same[0].0, same.iter().map(|item| item.1).sum::<i32>());
            [from[0] << 8 | kind, from[1] << 8 | (winding.clamp(-127, 127) + 128) as u32, to[0] << 8, to[1] << 8]
        });
        merged.collect()
    }

    fn snapped_items(&self) -> Vec<Texel> {
        let fitting = (FINEST_SNAP..COARSEST_SNAP).map(|snap| self.items(snap)).find(|items| items.len() <= MAX_ITEMS);
        fitting.unwrap_or_else(|| self.items(COARSEST_SNAP + 1))
    }
}

impl ShapeIndex {
    /// `shapes` are in the metres of a map of `extent`.
    pub(super) fn new(shapes: Vec<Shape>, extent: DVec2) -> Self {
        let side = extent.max_element().log2().floor().exp2() * 2.0;
        let mut index = Self { side, texels: vec![[0; 4]], is_simplified: false };
        let mut waiting = VecDeque::from([Node::new(0, DVec2::ZERO, side, &shapes)]);
        drop(shapes);
        let room_for = |node: &Node| node.shapes.iter().map(|shape| shape.points.len()).sum::<usize>();
        // The texels that the waiting nodes may yet take, and the points that they hold.
        let (mut promised, mut held) = (room_for(&waiting[0]).min(2 * MAX_ITEMS), room_for(&waiting[0]));
        while let Some(node) = waiting.pop_front() {
            let points = room_for(&node);
            (promised, held) = (promised - points.min(2 * MAX_ITEMS), held - points);
            let exact = (points <= 2 * MAX_ITEMS).then(|| node.items(0));
            let wants_children = node.side > LEAST_SIDE && exact.as_ref().is_none_or(|items| items.len() > LEAF_ITEMS);
            let most = INDEX_WIDTH.pow(2) as usize;
            let has_room = index.texels.len() + promised + 11 * MAX_ITEMS <= most && held + 4 * points <= 8 * most;
            let splits = wants_children && has_room;
            index.is_simplified |= wants_children && !has_room && exact.is_none();
            let items = exact.filter(|_| !splits).unwrap_or_else(|| node.snapped_items());
            let (first_item, first_child) = (index.texels.len(), index.texels.len() + items.len());
            index.texels[node.texel] =
                [first_child as u32 * u32::from(splits), first_item as u32, items.len() as u32, 0];
            index.texels.extend(items);
            for quadrant in (0..4).filter(|_| splits) {
                let corner = node.corner + glam::uvec2(quadrant & 1, quadrant >> 1).as_dvec2() * node.side / 2.0;
                let child = Node::new(index.texels.len(), corner, node.side / 2.0, &node.shapes);
                (promised, held) = (promised + room_for(&child).min(2 * MAX_ITEMS), held + room_for(&child));
                index.texels.push([0; 4]);
                waiting.push_back(child);
            }
        }
        index.texels.resize(index.texels.len().next_multiple_of(INDEX_WIDTH as usize), [0; 4]);
        index
    }
}
