//! The triangles that close the solid: walls at the map's edge and round holes, the floor, and the ground of
//! clusters that a hole cuts. They name tile vertices, so they are stitched with the rest and leave no crack.

use std::sync::Arc;

use glam::UVec2;

use super::constants::{CLUSTER_QUADS, TILE_QUADS};
use super::layout::{Layout, TileKey};
use super::slot::Slot;
use super::stitch::{QUAD_TRIANGLES, Side};

/// Some of a tile's quads: one bit per quad, one word per row.
pub(crate) type QuadMask = Arc<[u128; TILE_QUADS as usize]>;

/// Which of a tile's quads are ground.
#[derive(Debug, Clone)]
pub(crate) struct GroundQuads {
    /// How many quads, across and down, lie wholly on the map.
    full: UVec2,
    /// How many quads, across and down, are in clusters that reach onto the map. Stitching can stretch any of them over
    /// ground.
    used: UVec2,
    /// The holes: one bit per quad, one word per row.
    pub holes: Option<Box<[u128]>>,
    /// The quads that each block volume takes out while it is open. They get no walls, and still count as ground.
    pub openings: Vec<(usize, QuadMask)>,
}

impl GroundQuads {
    pub fn new(layout: &Layout, key: TileKey, is_hole: Option<&dyn Fn(u32, u32) -> bool>) -> Self {
        let samples = (layout.last_sample() - key.first_sample()).min(UVec2::splat(TILE_QUADS << key.level));
        let on_map = samples.map(|samples| samples.div_ceil(1 << key.level));
        let row = |is_hole: &dyn Fn(u32, u32) -> bool, j: u32| {
            let bit = |i: u32| u128::from(is_hole(i.min(on_map.x - 1), j.min(on_map.y - 1))) << i;
            (0..TILE_QUADS).map(bit).sum()
        };
        Self {
            full: samples >> key.level,
            used: on_map.map(|quads| quads.next_multiple_of(CLUSTER_QUADS)),
            holes: is_hole.map(|is_hole| (0..TILE_QUADS).map(|j| row(is_hole, j)).collect()),
            openings: Vec::new(),
        }
    }

    pub fn has(&self, quad: UVec2) -> bool {
        quad.cmplt(self.used).all() && self.holes.as_ref().is_none_or(|rows| rows[quad.y as usize] >> quad.x & 1 == 0)
    }

    /// Whether a block volume takes a quad out.
    pub fn is_opened(&self, quad: UVec2) -> bool {
        self.openings.iter().any(|(_, rows)| rows[quad.y as usize] >> quad.x & 1 == 1)
    }

    /// Whether a cluster is on the map and has no hole or opening.
    pub fn is_whole(&self, cluster: UVec2) -> bool {
        let first = cluster * CLUSTER_QUADS;
        let intact = |row: &u128| row >> first.x & ((1 << CLUSTER_QUADS) - 1) == 0;
        let mut masks = self.holes.as_deref().into_iter().chain(self.openings.iter().map(|(_, rows)| &rows[..]));
        first.cmplt(self.used).all()
            && masks.all(|rows| rows[first.y as usize..][..CLUSTER_QUADS as usize].iter().all(intact))
    }

    /// Whether the map ends inside a cluster.
    pub fn is_squeezed(&self, cluster: UVec2) -> bool {
        ((cluster + 1) * CLUSTER_QUADS).cmpgt(self.full).any()
    }

    fn quads(&self) -> impl Iterator<Item = UVec2> {
        (0..self.used.y).flat_map(|j| (0..self.used.x).map(move |i| UVec2::new(i, j))).filter(|&quad| self.has(quad))
    }

    /// The quads along one side of the part that is on the map.
    fn along(&self, side: Side) -> impl Iterator<Item = UVec2> {
        let last = self.used - 1;
        (0..if side.runs_south() { self.used.y } else { self.used.x }).map(move |at| match side {
            Side::West => UVec2::new(0, at),
            Side::East => UVec2::new(last.x, at),
            Side::North => UVec2::new(at, 0),
            Side::South => UVec2::new(at, last.y),
        })
    }
}

/// A tile vertex, on the ground or on the floor below it: `i` in bits 0–7, `j` in 8–15, the floor flag in 16, the face
/// in 17–19 and the cache slot in 20–31.
#[derive(Debug, Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct RimVertex(pub u32);

impl RimVertex {
    /// Faces 0 to 3 are walls, numbered as [`Side`].
    pub const FACE_GROUND: u32 = 4;
    pub const FACE_FLOOR: u32 = 5;

    fn new(vertex: UVec2, on_floor: bool, face: u32) -> Self {
        Self(vertex.x | vertex.y << 8 | u32::from(on_floor) << 16 | face << 17)
    }

    pub fn in_slot(self, slot: Slot) -> Self {
        Self(self.0 | slot.0 << 20)
    }
}

#[derive(Debug)]
pub(crate) struct Rim {
    pub ground: GroundQuads,
    /// For a tile without holes, the wall on each [`Side`] that is the map's edge. Each lies in one plane.
    pub walls: [Box<[RimVertex]>; 4],
    /// The ground of clusters that a hole or an opening cuts; and for a tile with holes, all its walls.
    pub cut: Box<[RimVertex]>,
    /// The triangles that close each of [`GroundQuads::openings`] while its volume is closed.
    lids: Vec<Vec<RimVertex>>,
}

impl Rim {
    pub fn new(layout: &Layout, key: TileKey, ground: GroundQuads) -> Self {
        let mut cut = Vec::new();
        let mut walls: [Box<[RimVertex]>; 4] = Default::default();
        let mut lids = vec![Vec::new(); ground.openings.len()];
        if ground.holes.is_some() || !lids.is_empty() {
            for quad in ground.quads().filter(|&quad| !ground.is_whole(quad / CLUSTER_QUADS)) {
                let opening = ground.openings.iter().position(|(_, rows)| rows[quad.y as usize] >> quad.x & 1 == 1);
                let part = opening.map_or(&mut cut, |opening| &mut lids[opening]);
                part.extend(QUAD_TRIANGLES.map(|corner| RimVertex::new(quad + corner, false, RimVertex::FACE_GROUND)));
            }
        }
        if ground.holes.is_some() {
            for quad in ground.quads() {
                let open = Side::ALL.into_iter().filter(|side| !ground.has(quad.wrapping_add_signed(side.step())));
                cut.extend(open.flat_map(|side| wall(quad, side)));
            }
        } else {
            for side in Side::ALL.into_iter().filter(|&side| side.neighbour(layout, key).is_none()) {
                walls[side as usize] = ground.along(side).flat_map(|quad| wall(quad, side)).collect();
            }
        }
        Self { ground, walls, cut: cut.into(), lids }
    }

    /// The ground that closes the openings of the volumes that are not `open`.
    pub fn lids(&self, open: u64) -> impl Iterator<Item = &[RimVertex]> + Clone {
        let lids = self.ground.openings.iter().zip(&self.lids);
        lids.filter(move |((number, _), _)| open >> number & 1 == 0).map(|(_, lid)| &lid[..])
    }

    /// The tile's underside. It is seldom seen, so it is made on demand.
    pub fn floor(&self, mut emit: impl FnMut(RimVertex)) {
        let mut corner = |vertex| emit(RimVertex::new(vertex, true, RimVertex::FACE_FLOOR));
        if self.ground.holes.is_some() {
            for quad in self.ground.quads() {
                QUAD_TRIANGLES.into_iter().rev().for_each(|offset| corner(quad + offset));
            }
            return;
        }
        // The floor is a triangle fan, so that it shares every edge with a wall or with the neighbour's fan.
        for side in Side::ALL {
            for quad in self.ground.along(side) {
                let [from, to] = side.edge().map(|offset| quad + offset);
                [to, from, self.ground.used / 2].into_iter().for_each(&mut corner);
            }
        }
    }
}

fn wall(quad: UVec2, side: Side) -> [RimVertex; 6] {
    let [from, to] = side.edge().map(|offset| quad + offset);
    [(to, false), (from, false), (from, true), (to, false), (from, true), (to, true)]
        .map(|(vertex, on_floor)| RimVertex::new(vertex, on_floor, side as u32))
}
