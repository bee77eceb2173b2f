//! The seal: where an open supercell meets a closed one, the side of the crust from the heightfield's edge down to the
//! blocks.
//!
//! Its upper corners are vertices of the terrain and the others are corners of blocks. Each is named as its owner names
//! it, so it lands on the same bits, and the two surfaces join into one with no gap and no T-junction.

use glam::{DVec2, IVec2, IVec3};

use super::blocks::Blocks;
use super::lattice::{FACES, at_level};
use super::mesh::FACE_SHIFT;

#[derive(Debug, Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct SealVertex {
    pub point: IVec3,
    /// Bit 0 is set if `point` is on the terrain's grid, not among the blocks. The face is from bit [`FACE_SHIFT`].
    pub flags: u32,
}

/// Builds the seal's triangles, anticlockwise from the front.
pub(super) fn seal(blocks: &Blocks) -> Vec<SealVertex> {
    let mut vertices = Vec::new();
    for supercell in blocks.open_supercells.iter().map(|&supercell| IVec2::from(supercell)) {
        for face in [0, 1, 4, 5] {
            let step = -IVec2::new(FACES[face].x, FACES[face].z);
            if !blocks.open_supercells.contains(&(supercell + step).to_array()) {
                triangulate(outline(blocks, supercell, step, face as u32), &mut vertices);
            }
        }
    }
    vertices
}

/// One side's corners, anticlockwise from the open supercell, each with its place in the side's plane.
fn outline(blocks: &Blocks, supercell: IVec2, step: IVec2, face: u32) -> Vec<(DVec2, SealVertex)> {
    let (ground, lattice) = (&blocks.ground, &blocks.ground.lattice);
    let right = step.perp();
    let left_end = supercell + step.max(IVec2::ZERO) - right.min(IVec2::ZERO);
    let [columns, quads] = [lattice.blocks, lattice.quads].map(|count| count.dot(right.abs()));
    let bottom = ground.seal_level(supercell, step);
    let [left_top, right_top] =
        [left_end, left_end + right].map(|end| ground.base_under(std::iter::once(end * lattice.quads)));

    let of_block = |along: i32, y: i32| {
        let vertex =
            SealVertex { point: at_level(left_end * lattice.blocks + right * along, y), flags: face << FACE_SHIFT };
        (DVec2::new(along.into(), (y - bottom).into()), vertex)
    };
    let of_terrain = |along: i32| {
        let sample = left_end * lattice.quads + right * along;
        let steps = ground.steps(sample);
        let height = lattice.level(steps.into()) - f64::from(bottom);
        let vertex = SealVertex { point: at_level(sample, steps), flags: face << FACE_SHIFT | 1 };
        (DVec2::new(f64::from(along * columns) / f64::from(quads), height), vertex)
    };
    (0..=columns)
        .map(|along| of_block(along, bottom))
        .chain((bottom + 1..=right_top).map(|y| of_block(columns, y)))
        .chain((0..=quads).rev().map(of_terrain))
        .chain((bottom + 1..=left_top).rev().map(|y| of_block(0, y)))
        .collect()
}

/// Triangulates by ear clipping. An ear is clipped only if no other corner lies on its edges.
fn triangulate(mut corners: Vec<(DVec2, SealVertex)>, vertices: &mut Vec<SealVertex>) {
    const FLAT: f64 = 1e-9;
    let turn = |a: DVec2, b: DVec2, c: DVec2| (b - a).perp_dot(c - a);
    let mut start = 0;
    while corners.len() >= 3 {
        let count = corners.len();
        let is_ear = |&first: &usize| {
            let [a, b, c] = [0, 1, 2].map(|nth| corners[(first + nth) % count].0);
            let is_clear = |p: DVec2| turn(a, b, p).min(turn(b, c, p)).min(turn(c, a, p)) < -FLAT;
            turn(a, b, c) > FLAT && (3..count).all(|nth| is_clear(corners[(first + nth) % count].0))
        };
        // If rounding leaves no ear, any corner keeps the surface closed.
        let first = (start..start + count).find(is_ear).unwrap_or(0);
        vertices.extend([0, 1, 2].map(|nth| corners[(first + nth) % count].1));
        corners.remove((first + 1) % count);
        start = (first + count - 2) % count;
    }
}
