//! All that drawing and culling need of one chunk. It depends on the chunk's cells and their neighbours alone.

use std::sync::atomic::{AtomicU64, Ordering};

use glam::IVec3;

use super::blocks::Blocks;
use super::boxes::Chain;
use super::cells::{Cells, INNER, Masks, inner_columns, levels};
use super::lattice::CHUNK;
use super::light::BlockLight;
use super::links::{Links, SKY};
use super::mesh::{ChunkMesh, Triangle};

/// Blocks along the side of a square of [`Chunk::ceilings`].
pub(super) const CEILING_SIDE: i32 = 4;
pub(super) const CEILINGS: i32 = CHUNK / CEILING_SIDE;

#[derive(Debug)]
pub(crate) struct Chunk {
    /// A number that is unique to this chunk, so a copy on the GPU can tell when it is out of date.
    pub revision: u64,
    /// The position of the chunk's first block.
    pub origin: IVec3,
    pub triangles: Box<[Triangle]>,
    /// Block faces, before merging.
    pub faces: u32,
    /// The bounds of the triangles, in blocks.
    pub bounds: [IVec3; 2],
    pub links: Links,
    pub chain: Chain,
    /// Whether a sight line from the open air can enter the chunk, or end on one of its faces.
    pub is_outdoors: bool,
    /// Whether no sky light reaches the chunk.
    pub is_dark: bool,
    pub(super) has_built: bool,
    /// The height of the chunk's air over each square, from the origin. It is zero where there is no air.
    pub(super) ceilings: [u8; (CEILINGS * CEILINGS) as usize],
    /// The terrain must be drawn above this level, or it would cut into the chunk's air or its boxes of rock.
    pub(super) needs_cover_to: Option<i32>,
}

impl Chunk {
    /// Builds a chunk. Returns `None` if it has nothing to draw or cull.
    pub(super) fn new(blocks: &Blocks, light: &BlockLight, index: usize) -> Option<Self> {
        static REVISIONS: AtomicU64 = AtomicU64::new(1);

        let cells = Cells::new(blocks, blocks.chunks.position(index));
        let (air, built) = (cells.any(Masks::air), cells.any(|masks| masks.built));
        if air | built == 0 {
            return None;
        }
        let (mesh, links, chain) = (ChunkMesh::new(blocks, light, &cells), Links::new(&cells), Chain::new(&cells));
        let mut ceilings = [0; _];
        for at in inner_columns() {
            let ceiling = &mut ceilings[(at.y / CEILING_SIDE * CEILINGS + at.x / CEILING_SIDE) as usize];
            *ceiling = levels(cells.column(at).cave & INNER).last().map_or(0, |y| y as u8 + 1).max(*ceiling);
        }
        let points = mesh.triangles.iter().flat_map(Triangle::points);
        let bounds = points.fold([IVec3::splat(CHUNK), IVec3::ZERO], |[min, max], at| [min.min(at), max.max(at)]);
        let tops = chain.all().iter().map(|[_, max]| i32::from(max.y)).chain(ceilings.map(i32::from));
        Some(Self {
            revision: REVISIONS.fetch_add(1, Ordering::Relaxed),
            origin: cells.origin,
            bounds: bounds.map(|corner| cells.origin + corner),
            is_outdoors: mesh.is_outdoors || links.exits(1 << SKY) != 0,
            is_dark: light.chunks[index].is_none() && !mesh.is_outdoors,
            has_built: built & INNER != 0,
            needs_cover_to: tops.max().filter(|&top| air != 0 && top > 0).map(|top| cells.origin.y + top),
            triangles: mesh.triangles.into(),
            faces: mesh.faces,
            links,
            chain,
            ceilings,
        })
    }
}
