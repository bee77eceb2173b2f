//! A chunk's chain of occluder boxes: the opaque cubes of 1, 2, 4, 8 and 16 blocks that have a visible face.
//!
//! The rasteriser fills only pixels that one box covers completely, so a wall of bare cubes would leak along every
//! joint. Each cube is therefore stretched through the solid by up to its own side, over its neighbours, and a cube
//! that an earlier box of its size already holds is left out.

use glam::{I8Vec3, IVec2, IVec3, Vec3Swizzles};

use super::cells::{Cells, INNER, Masks, inner_columns};
use super::lattice::{CHUNK, FACES, at_level, plan};

/// Level `n` has the cubes of 2ⁿ blocks.
pub(crate) const BOX_LEVELS: usize = CHUNK.ilog2() as usize + 1;

/// The corners of a box from its chunk's first block: −1 to 17.
pub(crate) type SmallBox = [I8Vec3; 2];

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Chain {
    boxes: Box<[SmallBox]>,
    /// The index in `boxes` at which each level starts, and then the end of the last level.
    starts: [u16; BOX_LEVELS + 1],
}

impl Chain {
    pub(super) fn new(cells: &Cells) -> Self {
        // Rock is certain to lie under the drawn terrain only where a cave pins the tiles over it.
        let has_air = cells.any(Masks::air) != 0;
        let opaque = |masks: &Masks| if has_air { masks.opaque() } else { masks.built };
        let number = |at: IVec2| (at.y * CHUNK + at.x) as usize;
        let mut exposed = [0; (CHUNK * CHUNK) as usize];
        for at in inner_columns() {
            let beside =
                |kind: fn(&Masks) -> u32| FACES.iter().fold(0, |bits, &step| bits | cells.beside(at, step, kind));
            let own = cells.column(at);
            let outdoors = own.built & beside(|masks| masks.crust & !masks.buried);
            exposed[number(at)] = ((own.opaque() & beside(Masks::air)) | outdoors) & INNER;
        }
        let bits = |min: IVec3, max: IVec3| ((1 << (max.y - min.y)) - 1) << (min.y + 1);
        let is_opaque = |min: IVec3, max: IVec3| {
            let bits = bits(min, max);
            plan(min.xz(), max.xz()).all(|at| opaque(cells.column(at)) & bits == bits)
        };

        let (mut boxes, mut starts) = (Vec::new(), [0; BOX_LEVELS + 1]);
        for level in 0..BOX_LEVELS {
            let (side, mut covered) = (1 << level, [0; (CHUNK * CHUNK) as usize]);
            for corner in plan(IVec2::ZERO, IVec2::splat(CHUNK / side)).map(|at| at * side) {
                let shown = plan(corner, corner + side).fold(0, |shown, at| shown | exposed[number(at)]);
                for y in (0..CHUNK).step_by(side as usize).filter(|_| shown != 0) {
                    let (min, max) = (at_level(corner, y), at_level(corner, y) + side);
                    let own = bits(min, max);
                    let is_new = || plan(corner, corner + side).any(|at| own & !covered[number(at)] != 0);
                    if shown & own == 0 || !is_new() || !is_opaque(min, max) {
                        continue;
                    }
                    let [min, max] = stretch([min, max], side, is_opaque);
                    let inside = plan(min.xz().max(IVec2::ZERO), max.xz().min(IVec2::splat(CHUNK)));
                    inside.for_each(|at| covered[number(at)] |= bits(min, max));
                    boxes.push([min.as_i8vec3(), max.as_i8vec3()]);
                }
            }
            starts[level + 1] = boxes.len() as u16;
        }
        Self { boxes: boxes.into(), starts }
    }

    #[inline]
    pub fn level(&self, level: usize) -> &[SmallBox] {
        &self.boxes[usize::from(self.starts[level])..usize::from(self.starts[level + 1])]
    }

    pub fn all(&self) -> &[SmallBox] {
        &self.boxes
    }
}

/// Pushes each face outwards, a layer at a time, while the layer is opaque and within the apron.
fn stretch([mut min, mut max]: [IVec3; 2], layers: i32, is_opaque: impl Fn(IVec3, IVec3) -> bool) -> [IVec3; 2] {
    let mut stuck = [false; 6];
    for face in (0..layers).flat_map(|_| 0..6) {
        let (axis, mut layer) = (face / 2, [min, max]);
        let from = if face % 2 == 0 { min[axis] - 1 } else { max[axis] };
        (layer[0][axis], layer[1][axis]) = (from, from + 1);
        stuck[face] = stuck[face] || !(-1..=CHUNK).contains(&from) || !is_opaque(layer[0], layer[1]);
        if !stuck[face] {
            (min, max) = (min.min(layer[0]), max.max(layer[1]));
        }
    }
    [min, max]
}
