//! Implements [`BlockVolume`] for a volume: the eye's clearance, and how far down the ground is solid.

use glam::{DVec2, DVec3, IVec2, IVec3, UVec2, Vec3Swizzles};

use super::blocks::BlockCell;
use super::chunk::CEILING_SIDE;
use super::ground::MAX_LEVEL;
use super::lattice::{CHUNK, Span, at_level, plan};
use super::volume::Volume;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::volume::{BlockRun, BlockVolume, Clearances, Outline};

/// The radius round the eye, in blocks, within which single blocks are tested.
const RADIUS: i32 = 3;
/// Nothing grows under a roof that is fewer blocks high than this.
const HEADROOM: i32 = 24;

impl BlockVolume for Volume {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn clearance(&self, camera: &GridCamera) -> Clearances {
        let eye = self.lattice().eye(camera);
        let to_chunks = self.built().map(|chunk| eye.aabb(chunk.origin, chunk.origin + CHUNK).distance());
        let to_chunks = to_chunks.fold(f32::INFINITY, f32::min);
        if Span::new(self.span().first * CHUNK - RADIUS, self.span().end() * CHUNK + RADIUS).index(eye.whole).is_none()
        {
            return Clearances { dug: 0.0, to_built: to_chunks };
        }
        let limit = (RADIUS as f32 - 0.5) * eye.scale.min_element();
        let mut clearance = Clearances { dug: limit, to_built: limit };
        for at in Span::new(eye.whole - RADIUS, eye.whole + RADIUS).cells() {
            let cell = self.cell(at);
            if !matches!(cell, BlockCell::Cave | BlockCell::Shaft) {
                let distance = eye.aabb(at, at + 1).distance();
                clearance.dug = clearance.dug.min(distance);
                clearance.to_built =
                    if cell == BlockCell::Built { clearance.to_built.min(distance) } else { clearance.to_built };
            }
        }
        Clearances { to_built: clearance.to_built.max(to_chunks), ..clearance }
    }

    fn is_dug(&self, point: DVec3) -> bool {
        let limit = DVec3::splat(MAX_LEVEL.into());
        let at = self.lattice().blocks_from_grid(point).floor().clamp(-limit, limit).as_ivec3();
        matches!(self.cell(at), BlockCell::Cave | BlockCell::Shaft)
    }

    fn runs(&self, from: DVec3, along: DVec3, stretch: [f64; 2], runs: &mut Vec<BlockRun>) {
        self.push_runs(from, along, stretch, runs);
    }

    fn exposed_blocks(&self, corners: [DVec3; 2], boxes: &mut Vec<[DVec3; 2]>) {
        self.push_exposed(corners, boxes);
    }

    fn crowds(&self, foot: DVec3, radius: DVec2) -> bool {
        let [min, max] = self.outline.bounds.map(|corner| corner.xz().as_dvec2());
        if foot.xz().cmplt(min).any() || foot.xz().cmpgt(max).any() {
            return false;
        }
        let roof = self.roof((foot.xz() - radius).as_uvec2(), (foot.xz() + radius).as_uvec2() + 1);
        let at = self.lattice().blocks_from_grid(foot).floor().as_ivec3();
        let is_built = |y: i32| self.blocks.get(at.with_y(y)).is_built();
        roof.is_some_and(|roof| f64::from(roof) >= foot.y)
            || (self.built().next().is_some() && (at.y..at.y.saturating_add(HEADROOM)).any(is_built))
    }

    fn roof(&self, first: UVec2, last: UVec2) -> Option<i32> {
        let [min, max] = self.outline.bounds.map(IVec3::xz);
        if first.as_ivec2().cmpge(max).any() || last.as_ivec2().cmple(min).any() {
            return None;
        }
        let (ground, lattice) = (&self.blocks.ground, self.lattice());
        let [first, last] = [first, last].map(|sample| {
            let blocks = lattice.blocks_from_grid(DVec3::new(sample.x.into(), 0.0, sample.y.into())).xz();
            (blocks - ground.first.as_dvec2()) / f64::from(CEILING_SIDE)
        });
        let size = (ground.end - ground.first) / CEILING_SIDE;
        let squares = plan(first.floor().as_ivec2().max(IVec2::ZERO), last.ceil().as_ivec2().min(size));
        let level =
            squares.map(|at| self.ceilings[(at.y * size.x + at.x) as usize]).max().filter(|&level| level > i32::MIN)?;
        Some(lattice.grid_from_blocks(at_level(IVec2::ZERO, level)).y.ceil() as i32)
    }
}
