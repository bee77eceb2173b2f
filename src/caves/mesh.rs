//! Greedy meshing of a chunk: block faces that look alike are merged into rectangles.
//!
//! A face belongs to the chunk of the cell *in front* of it, so a sight line must enter a chunk to see its faces.
//!
//! The mesh has no T-junction. One would open pinholes as vertices snap, and through a pinhole something that culling
//! has removed would show. So a rectangle keeps every point of its outline that another face may have as a corner.

use glam::{IVec2, IVec3, Vec3Swizzles};

use super::blocks::Blocks;
use super::cells::{Cells, INNER, Masks, inner_columns, levels};
use super::lattice::{CHUNK, CHUNK_BLOCKS, FACES, at_level};
use super::light::{BlockLight, FULL_LIGHT};

/// A packed triangle, anticlockwise from the front. `shaders/layers/caves/draw.wgsl` unpacks it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Triangle {
    /// Each corner has five bits each of X, Y and Z in the chunk, two of ambient occlusion and five of sky light.
    pub corners: [u32; 3],
    /// The block's look, and from bit [`FACE_SHIFT`] the number of the face.
    pub look: u32,
}

pub(crate) const FACE_SHIFT: u32 = 25;

impl Triangle {
    pub fn points(&self) -> [IVec3; 3] {
        self.corners.map(|corner| (IVec3::splat(corner as i32) >> IVec3::new(0, 5, 10)) & 31)
    }
}

/// What faces must share to merge.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct FaceStyle {
    look: u32,
    /// The ambient occlusion and sky light at the corners (0, 0), (1, 0), (0, 1) and (1, 1).
    shades: [u8; 4],
}

struct Rectangle {
    face: usize,
    first: IVec3,
    size: IVec2,
    paint: FaceStyle,
}

#[derive(Debug, Default)]
pub(super) struct ChunkMesh {
    pub triangles: Vec<Triangle>,
    /// Block faces, before merging.
    pub faces: u32,
    /// Some face has the open air in front of it.
    pub is_outdoors: bool,
}

/// The directions along a face. Their cross product points along its axis.
fn tangents(face: usize) -> [IVec3; 2] {
    [1, 2].map(|turn| IVec3::AXES[(face / 2 + turn) % 3])
}

impl ChunkMesh {
    pub fn new(blocks: &Blocks, light: &BlockLight, cells: &Cells) -> Self {
        let (mut mesh, mut rectangles, mut fronts) = (Self::default(), Vec::new(), Vec::new());
        // For each cell, one more than its place in `fronts`; zero once its face is merged.
        let mut places = [0_u16; CHUNK_BLOCKS];
        for face in 0..FACES.len() {
            fronts.clear();
            for at in inner_columns() {
                let shown = in_front(blocks, cells, at, face);
                mesh.is_outdoors |= shown & !cells.column(at).cave != 0;
                for cell in levels(shown).map(|y| at_level(at, y)) {
                    fronts.push((cell, paint(blocks, light, cells, cell, face)));
                    places[super::block::cell_index(cell)] = fronts.len() as u16;
                }
            }
            mesh.faces += fronts.len() as u32;
            merge(face, &fronts, &mut places, &mut rectangles);
        }

        // The corners of other chunks' faces lie on the border; those of the seal, anywhere.
        let mut corners = [[if cells.any(|masks| masks.opened) == 0 { 0_u32 } else { u32::MAX }; 17]; 17];
        for rectangle in &rectangles {
            for point in rectangle.corners().map(|corner| rectangle.point(corner)) {
                corners[point.z as usize][point.x as usize] |= 1 << point.y;
            }
        }
        let is_corner = |point: IVec3| {
            point.min_element() == 0
                || point.max_element() == CHUNK
                || corners[point.z as usize][point.x as usize] >> point.y & 1 == 1
        };
        rectangles.iter().for_each(|rectangle| rectangle.triangulate(is_corner, &mut mesh.triangles));
        mesh
    }
}

/// The cells of a column that have a face behind them which looks along `FACES[face]`.
fn in_front(blocks: &Blocks, cells: &Cells, at: IVec2, face: usize) -> u32 {
    let (own, back) = (cells.column(at), -FACES[face]);
    if own.opaque() & INNER == INNER {
        return 0;
    }
    let crust = cells.beside(at, back, |masks| masks.crust);
    let mut walled = own.cave;
    if crust & own.shaft != 0 {
        // The seal closes the rest of the crust's side.
        let supercell = (cells.origin.xz() + at).div_euclid(blocks.ground.lattice.blocks);
        let level = blocks.ground.seal_level(supercell, back.xz()) - cells.origin.y;
        walled |= own.shaft & ((1 << (level + 1).clamp(0, CHUNK + 2)) - 1);
    }
    let built = cells.beside(at, back, |masks| masks.built) & !own.opaque();
    (built | (cells.beside(at, back, |masks| masks.rock) & own.air()) | (crust & walled)) & INNER
}

fn paint(blocks: &Blocks, light: &BlockLight, cells: &Cells, front: IVec3, face: usize) -> FaceStyle {
    let [u, v] = tangents(face);
    // The light of the nine cells in front, or `None` where they are solid.
    let around: [Option<u8>; 9] = std::array::from_fn(|index| {
        let at = front + u * (index as i32 % 3 - 1) + v * (index as i32 / 3 - 1);
        let is = |kind: fn(&Masks) -> u32| kind(cells.column(at.xz())) >> (at.y + 1) & 1 == 1;
        let level = || if is(|masks| masks.cave) { light.at(blocks, cells.origin + at) } else { FULL_LIGHT };
        // Crust that is left over a cave lets no light in.
        let is_solid = is(|masks| masks.opaque() | masks.buried)
            || (is(|masks| masks.crust) && cells.column(front.xz()).cave >> (front.y + 1) & 1 == 1);
        (!is_solid || index == 4).then(level)
    });
    let shades = [[3, 1, 0], [5, 1, 2], [3, 7, 6], [5, 7, 8]].map(|cells| {
        let [first, second, diagonal] = cells.map(|index| around[index]);
        let clear = [around[4], first, second, first.or(second).and(diagonal)];
        let (count, sum) = clear.iter().flatten().fold((0, 0), |(count, sum), level| (count + 1, sum + level));
        (count - 1) | ((sum + count / 2) / count) << 2
    });
    FaceStyle { look: blocks.get(cells.origin + front - FACES[face]).look(), shades }
}

/// Grows each face that is left along both tangents, as far as the style is the same and does not change that way.
fn merge(
    face: usize,
    fronts: &[(IVec3, FaceStyle)],
    places: &mut [u16; CHUNK_BLOCKS],
    rectangles: &mut Vec<Rectangle>,
) {
    let ([u, v], index) = (tangents(face), super::block::cell_index);
    for &(cell, paint) in fronts {
        let matches = |at: IVec3| {
            at.max_element() < CHUNK && places[index(at)] != 0 && fronts[usize::from(places[index(at)]) - 1].1 == paint
        };
        if places[index(cell)] == 0 {
            continue;
        }
        let ([a, b, c, d], mut size) = (paint.shades, IVec2::ONE);
        while a == b && c == d && matches(cell + u * size.x) {
            size.x += 1;
        }
        while a == c && b == d && (0..size.x).all(|along| matches(cell + u * along + v * size.y)) {
            size.y += 1;
        }
        super::lattice::plan(IVec2::ZERO, size).for_each(|at| places[index(cell + u * at.x + v * at.y)] = 0);
        rectangles.push(Rectangle { face, first: cell - FACES[face].min(IVec3::ZERO), size, paint });
    }
}

impl Rectangle {
    /// The rectangle's corners, anticlockwise round the face's axis.
    fn corners(&self) -> [IVec2; 4] {
        [IVec2::ZERO, IVec2::X, IVec2::ONE, IVec2::Y].map(|corner| corner * self.size)
    }

    fn point(&self, at: IVec2) -> IVec3 {
        let [u, v] = tangents(self.face);
        self.first + u * at.x + v * at.y
    }

    fn shade(&self, at: IVec2) -> u8 {
        self.paint.shades[at.cmpgt(IVec2::ZERO).bitmask() as usize]
    }

    /// Cuts the rectangle along a diagonal, and each half into a strip from its right angle to that diagonal.
    fn triangulate(&self, is_corner: impl Fn(IVec3) -> bool, triangles: &mut Vec<Triangle>) {
        let mut corners = self.corners();
        // The diagonal joins the lighter corners, so that a dark one does not streak across the face.
        let [a, b, c, d] = corners.map(|corner| self.shade(corner) & 3);
        corners.rotate_left(usize::from(a + c < b + d));
        let mut emit = |mut points: [IVec2; 3]| {
            if self.face.is_multiple_of(2) {
                points.reverse();
            }
            let corners = points.map(|at| {
                (self.point(at) << IVec3::new(0, 5, 10)).element_sum() as u32 | u32::from(self.shade(at)) << 15
            });
            triangles.push(Triangle { corners, look: self.paint.look | (self.face as u32) << FACE_SHIFT });
        };
        let next = |from: IVec2, to: IVec2| {
            let steps = std::iter::successors(Some(from), |&at| Some(at + (to - at).signum()));
            steps.skip(1).find(|&at| at == to || is_corner(self.point(at))).unwrap_or(to)
        };
        for [before, corner, after] in [[0, 1, 2], [2, 3, 0]].map(|half| half.map(|index| corners[index])) {
            let (mut left, mut right) = (next(corner, before), next(corner, after));
            emit([left, corner, right]);
            while left != before || right != after {
                if right == after || (left != before && left.distance_squared(corner) < right.distance_squared(corner))
                {
                    let onwards = next(left, before);
                    emit([onwards, std::mem::replace(&mut left, onwards), right]);
                } else {
                    let onwards = next(right, after);
                    emit([left, std::mem::replace(&mut right, onwards), onwards]);
                }
            }
        }
    }
}
