//! Which of a chunk's faces connect through air, by a flood fill of each pocket.
//!
//! The open air counts as a seventh face, so the search needs no chunks above the ground.

use glam::IVec2;

use super::cells::{Cells, INNER, inner_columns};
use super::lattice::{CHUNK, FACES};

/// The number of the seventh face.
pub(crate) const SKY: usize = 6;

/// For each face, a bit for each face that air connects it to. A face that air crosses connects to itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Links([u8; SKY + 1]);

impl Links {
    pub(super) fn new(cells: &Cells) -> Self {
        let number = |at: IVec2| (at.y * CHUNK + at.x) as usize;
        let mut unseen = [0; (CHUNK * CHUNK) as usize];
        inner_columns().for_each(|at| unseen[number(at)] = cells.column(at).cave & INNER);
        let (mut links, mut stack) = (Self::default(), Vec::new());
        for start in inner_columns() {
            while unseen[number(start)] != 0 {
                let mut touched = 0_u8;
                stack.push((start, 1 << unseen[number(start)].trailing_zeros()));
                while let Some((at, seeds)) = stack.pop() {
                    let run = spread(seeds, unseen[number(at)]);
                    unseen[number(at)] &= !run;
                    for (face, step) in FACES.into_iter().enumerate().filter(|_| run != 0) {
                        touched |= u8::from(run & cells.beside(at, step, |masks| masks.opened) != 0) << SKY;
                        let onwards = run & cells.beside(at, step, |masks| masks.cave);
                        let next = at + IVec2::new(step.x, step.z);
                        if step.y != 0 {
                            touched |= u8::from(onwards & if step.y < 0 { 2 } else { 1 << CHUNK } != 0) << face;
                        } else if next.min_element() < 0 || next.max_element() == CHUNK {
                            touched |= u8::from(onwards != 0) << face;
                        } else if onwards & unseen[number(next)] != 0 {
                            stack.push((next, onwards));
                        }
                    }
                }
                (0..=SKY).filter(|face| touched >> face & 1 == 1).for_each(|face| links.0[face] |= touched);
            }
        }
        links
    }

    /// The faces that can be reached from any of `entries`.
    #[inline]
    pub fn exits(self, entries: u8) -> u8 {
        (0..=SKY).fold(0, |exits, face| exits | (self.0[face] * (entries >> face & 1)))
    }
}

/// The runs of bits in `within` that hold one of `seeds`.
fn spread(seeds: u32, within: u32) -> u32 {
    let mut run = seeds & within;
    loop {
        let wider = (run | run << 1 | run >> 1) & within;
        if wider == run {
            return run;
        }
        run = wider;
    }
}
