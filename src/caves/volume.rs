//! A site's blocks and all that is derived from them, at one revision. It never changes, so any thread may hold it.

use std::any::Any;
use std::collections::BTreeSet;
use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::{IVec2, IVec3, Vec3Swizzles};

use super::block::Block;
pub(crate) use super::blocks::BlockCell;
use super::blocks::Blocks;
use super::boxes::Chain;
use super::cells::Cells;
use super::chunk::{CEILING_SIDE, CEILINGS, Chunk};
use super::lattice::{BlockLattice, CHUNK, FACES, Span, chunk_of, plan};
use super::light::BlockLight;
use super::links::Links;
use super::outline::outline;
use super::seal::{SealVertex, seal};
use crate::error::{Result, require};
use crate::terrain::job::{map_in_steps, step};
use crate::terrain::snapshot::Snapshot;
use crate::terrain::volume::Outline;

/// The most triangles in one volume. They take 512 MiB.
const MAX_TRIANGLES: usize = 1 << 25;

pub(crate) struct Volume {
    pub(super) blocks: Blocks,
    light: Arc<BlockLight>,
    /// The built chunks, by their index in the span.
    pub chunks: Vec<Option<Arc<Chunk>>>,
    /// The indices of the chunks that exist. The next two lists hold those outdoors and those with built blocks.
    pub present: Vec<u32>,
    pub outdoors: Vec<u32>,
    with_built: Vec<u32>,
    pub seal: Arc<[SealVertex]>,
    pub(super) outline: Outline,
    /// The highest air over each square of the site, row by row; `i32::MIN` where there is none.
    pub(super) ceilings: Vec<i32>,
    /// The level of the terrain's lake or sea.
    pub sea_level: Option<i32>,
    pub triangles: usize,
    /// How many chunks were built for this revision.
    pub(super) rebuilt: usize,
}

impl std::fmt::Debug for Volume {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Volume").field("chunks", &self.blocks.chunks).finish_non_exhaustive()
    }
}

/// Adds the chunks that have any of a box of blocks in them or their apron.
fn touch(chunks: Span, blocks: Span, stale: &mut BTreeSet<usize>) {
    stale.extend(
        Span::new(chunk_of(blocks.first - 1), chunk_of(blocks.end()) + 1).cells().filter_map(|at| chunks.index(at)),
    );
}

fn blocks_of(chunk: IVec3) -> Span {
    Span { first: chunk * CHUNK, size: IVec3::splat(CHUNK) }
}

impl Volume {
    /// Builds the first revision. `reach` is the draw distance, as in [`Outline`].
    pub(super) async fn new(mut blocks: Blocks, reach: f64) -> Result<Self> {
        let mut stale = BTreeSet::new();
        for supercell in blocks.settle() {
            touch(blocks.chunks, blocks.crust_of(supercell), &mut stale);
        }
        for (index, _) in blocks.packed.iter().enumerate().filter(|(_, packed)| packed.is_some()) {
            // A chunk that only shares an edge with this one has no face and no box because of it.
            let at = blocks.chunks.position(index);
            stale.extend(FACES.iter().filter_map(|&face| blocks.chunks.index(at + face)).chain([index]));
        }
        step().await;
        let (light, chunks) = (Arc::new(BlockLight::new(&blocks)), vec![None; blocks.chunks.count()]);
        Self::derive(blocks, light, chunks, stale, reach).await
    }

    /// The next revision. It builds only the chunks whose cells, apron or light have changed.
    pub(super) async fn edited(&self, edits: &[(Span, Block)]) -> Result<Self> {
        let (mut blocks, span) = (self.blocks.clone(), self.span());
        let (mut stale, mut is_lit) = (BTreeSet::new(), false);
        for &(cells, block) in edits {
            for at in cells.cells() {
                if blocks.set(at, block) {
                    touch(span, Span { first: at, size: IVec3::ONE }, &mut stale);
                    let has_light = |at: IVec3| self.light.at(&blocks, at) > 0 || blocks.is_open(at.xz());
                    is_lit = is_lit || has_light(at) || FACES.iter().any(|&step| has_light(at + step));
                }
            }
        }
        for supercell in blocks.settle() {
            let crust = blocks.crust_of(supercell);
            touch(span, crust, &mut stale);
            // Whatever is built over the supercell now stands in another kind of air.
            let over = Span::new(chunk_of(crust.first - 1), chunk_of(crust.end()).with_y(span.end().y) + 1);
            stale.extend(over.cells().filter_map(|at| span.index(at)).filter(|&index| self.chunks[index].is_some()));
            is_lit = true;
        }
        let light = if is_lit { Arc::new(BlockLight::new(&blocks)) } else { self.light.clone() };
        for index in (0..span.count()).filter(|&index| is_lit && light.chunks[index] != self.light.chunks[index]) {
            let changed = blocks_of(span.position(index))
                .cells()
                .filter(|&at| light.at(&blocks, at) != self.light.at(&blocks, at));
            let [min, max] = changed.fold([IVec3::MAX, IVec3::MIN], |[min, max], at| [min.min(at), max.max(at)]);
            touch(span, Span::new(min, max + 1), &mut stale);
        }
        Self::derive(blocks, light, self.chunks.clone(), stale, self.outline.reach).await
    }

    async fn derive(
        blocks: Blocks,
        light: Arc<BlockLight>,
        mut chunks: Vec<Option<Arc<Chunk>>>,
        stale: BTreeSet<usize>,
        reach: f64,
    ) -> Result<Self> {
        let stale = Vec::from_iter(stale);
        stale.iter().for_each(|&index| chunks[index] = None);
        let triangles = AtomicUsize::new(chunks.iter().flatten().map(|chunk| chunk.triangles.len()).sum());
        let build = |&index: &usize| {
            let chunk = Chunk::new(&blocks, &light, index);
            let count = chunk.as_ref().map_or(0, |chunk| chunk.triangles.len());
            let total = triangles.fetch_add(count, Ordering::Relaxed) + count;
            require!(total <= MAX_TRIANGLES, "a block volume may have {MAX_TRIANGLES} triangles, and this has more");
            Ok(chunk.map(Arc::new))
        };
        for (&index, chunk) in stale.iter().zip(map_in_steps(&stale, 64, build).await) {
            chunks[index] = chunk?;
        }

        let numbers = |holds: fn(&Chunk) -> bool| {
            (0..)
                .zip(&chunks)
                .filter(|(_, chunk)| chunk.as_deref().is_some_and(holds))
                .map(|(index, _)| index)
                .collect()
        };
        let all = || chunks.iter().flatten().map(|chunk| &**chunk);
        let (layout, lattice) = (&blocks.ground.layout, &blocks.ground.lattice);
        let level = |metres: f64| lattice.level((metres - layout.height_offset) / layout.height_step).floor() as i32;
        Ok(Self {
            present: numbers(|_| true),
            outdoors: numbers(|chunk| chunk.is_outdoors),
            with_built: numbers(|chunk| chunk.has_built),
            seal: seal(&blocks).into(),
            outline: outline(&blocks, all(), reach),
            ceilings: ceilings(&blocks, all()),
            sea_level: layout.water_level.map(level),
            triangles: triangles.into_inner(),
            rebuilt: stale.len(),
            blocks,
            light,
            chunks,
        })
    }

    /// The volumes that a frame draws, each with its number.
    pub fn open_in(snapshot: &Snapshot) -> impl Iterator<Item = (usize, &Self)> + Clone {
        let open = snapshot.volumes.among(snapshot.camera.open);
        open.filter_map(|(number, volume)| Some((number, (volume as &dyn Any).downcast_ref()?)))
    }

    pub fn lattice(&self) -> &BlockLattice {
        &self.blocks.ground.lattice
    }

    /// The box of chunks that the volume spans.
    pub fn span(&self) -> Span {
        self.blocks.chunks
    }

    pub fn cell(&self, at: IVec3) -> BlockCell {
        self.blocks.cell(at)
    }

    #[inline]
    pub fn chunk(&self, index: u32) -> Option<&Chunk> {
        self.chunks[index as usize].as_deref()
    }

    pub(super) fn rehearse(&self, chunk: IVec3, with_mesh: bool) {
        match self.span().index(chunk) {
            Some(index) if with_mesh => drop(black_box(Chunk::new(&self.blocks, &self.light, index))),
            Some(_) => {
                let cells = Cells::new(&self.blocks, chunk);
                black_box((Links::new(&cells), Chain::new(&cells)));
            }
            None => {}
        }
    }

    pub(super) fn built(&self) -> impl Iterator<Item = &Chunk> {
        self.with_built.iter().filter_map(|&index| self.chunk(index))
    }
}

fn ceilings<'a>(blocks: &Blocks, chunks: impl Iterator<Item = &'a Chunk>) -> Vec<i32> {
    let (first, size) = (blocks.ground.first, (blocks.ground.end - blocks.ground.first) / CEILING_SIDE);
    let mut ceilings = vec![i32::MIN; size.element_product() as usize];
    let mut raise = |column: IVec2, level: i32| {
        let at = (column - first) / CEILING_SIDE;
        let ceiling = &mut ceilings[(at.y * size.x + at.x) as usize];
        *ceiling = level.max(*ceiling);
    };
    for chunk in chunks {
        for (square, height) in
            plan(IVec2::ZERO, IVec2::splat(CEILINGS)).zip(chunk.ceilings).filter(|&(_, height)| height > 0)
        {
            raise(chunk.origin.xz() + square * CEILING_SIDE, chunk.origin.y + i32::from(height));
        }
    }
    for column in blocks.open_supercells.iter().flat_map(|&supercell| blocks.columns_of(supercell.into())) {
        raise(column, blocks.ground.column(column).top);
    }
    ceilings
}
