//! A volume's blocks as rays and physics engines meet them.

use glam::{DVec3, IVec3, Vec3Swizzles};

use super::blocks::BlockCell::{Built, Cave, Crust, Rock, Shaft};
use super::ground::MAX_LEVEL;
use super::lattice::{CHUNK, FACES, Span};
use super::volume::Volume;
use crate::geometry::slab::{cells_along, clip_to_box};
use crate::terrain::volume::BlockRun;

impl Volume {
    fn block_span(&self) -> Span {
        Span::new(self.span().first * CHUNK, self.span().end() * CHUNK)
    }

    /// See [`BlockVolume::runs`](crate::terrain::volume::BlockVolume::runs).
    pub(super) fn push_runs(&self, from: DVec3, along: DVec3, stretch: [f64; 2], runs: &mut Vec<BlockRun>) {
        let (lattice, span) = (self.lattice(), self.block_span());
        let (from, along) = (lattice.blocks_from_grid(from), along / lattice.size);
        let Some(stretch) = clip_to_box(from, along, [span.first, span.end()].map(DVec3::from), stretch) else {
            return;
        };
        let (mut last, mut air) = (None, None::<BlockRun>);
        for (at, stretch) in cells_along(from, along, stretch) {
            let (cell, face) = (self.cell(at.as_ivec3()), last.replace(at).map_or(DVec3::ZERO, |last| last - at));
            let run = BlockRun { stretch, is_solid: false, faces: [face, DVec3::ZERO] };
            if matches!(cell, Cave | Shaft) {
                air.get_or_insert(run).stretch[1] = stretch[1];
                continue;
            }
            // Rock that no air comes before is inside the heightfield's solid.
            let is_solid = cell == Built || (cell == Rock && air.is_some());
            runs.extend(air.take().map(|air| BlockRun { faces: [air.faces[0], face], ..air }));
            if is_solid {
                return runs.push(BlockRun { is_solid, ..run });
            }
        }
        runs.extend(air);
    }

    /// See [`BlockVolume::exposed_blocks`](crate::terrain::volume::BlockVolume::exposed_blocks). Blocks that stand on
    /// each other share a box.
    pub(super) fn push_exposed(&self, corners: [DVec3; 2], boxes: &mut Vec<[DVec3; 2]>) {
        let (lattice, span, limit) = (self.lattice(), self.block_span(), DVec3::splat(MAX_LEVEL.into()));
        let [min, max] = corners.map(|corner| lattice.blocks_from_grid(corner).floor().clamp(-limit, limit).as_ivec3());
        let mut below = None;
        for at in Span::new(min.max(span.first), (max + 1).min(span.end())).cells() {
            let cell = self.cell(at);
            let is_air = |beside| matches!(beside, Cave | Shaft) || (cell == Built && beside == Crust);
            if matches!(cell, Cave | Shaft) || !FACES.iter().any(|&face| is_air(self.cell(at + face))) {
                continue;
            }
            let [low, mut high] = [at, at + 1].map(|corner| lattice.grid_from_blocks(corner));
            if cell == Crust {
                // It ends under the heightfield, which the physics engine has too.
                high.y = high.y.min(self.blocks.ground.lowest_steps(at.xz()).unwrap_or(high.y));
            }
            if high.y > low.y {
                match boxes.last_mut().filter(|_| below == Some(at - IVec3::Y)) {
                    Some(column) => column[1] = high,
                    None => boxes.push([low, high]),
                }
                below = Some(at);
            }
        }
    }
}
