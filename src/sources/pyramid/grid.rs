//! A grid of heights of any size, kept as compressed blocks, and worked on one window at a time.

use std::sync::{Mutex, MutexGuard, PoisonError};

use glam::{IVec2, UVec2, uvec2};

use super::scratch::Scratch;
use crate::error::Result;
use crate::geometry::rect::Rect;
use crate::sources::codec::{self, Effort};
use crate::sources::vectorised::vectorised;

/// Samples along one side of a block.
pub(crate) const BLOCK: u32 = 128;
/// Samples along one side of a window. A quad of the coarsest level fits in one.
pub(crate) const WINDOW: u32 = 1024;
/// A sample with no data.
pub(crate) const VOID: i32 = i32::MIN;
/// A void that reaches the map's border through other voids.
pub(crate) const CUT: i32 = VOID + 1;

pub(crate) fn is_void(height: i32) -> bool {
    height <= CUT
}

/// What is known of a block without reading it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct BlockSummary {
    offset: u64,
    /// The block's stored size. It is zero if the block holds nothing but `VOID` or nothing but `CUT`.
    bytes: u32,
    /// Samples that are `VOID` or `CUT`.
    pub voids: u16,
    pub cuts: u16,
    /// The range of the samples with data. If there are none, the first is above the second.
    pub range: [i32; 2],
}

pub(crate) const NO_RANGE: [i32; 2] = [i32::MAX, i32::MIN];

pub(crate) fn join(a: [i32; 2], b: [i32; 2]) -> [i32; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

pub(crate) fn range_of(heights: &[i32]) -> [i32; 2] {
    let (mut low, mut high) = (i32::MAX, i32::MIN);
    vectorised!(for &height in heights {
        (low, high) = (low.min(height), high.max(height));
    });
    [low, high]
}

impl BlockSummary {
    fn blank(samples: u64, is_cut: bool) -> Self {
        let voids = samples as u16;
        Self { offset: 0, bytes: 0, voids, cuts: if is_cut { voids } else { 0 }, range: NO_RANGE }
    }

    pub fn is_blank(self) -> bool {
        self.bytes == 0
    }

    pub fn is_all_cut(self) -> bool {
        self.is_blank() && self.cuts > 0
    }
}

pub(crate) struct Grid<'a> {
    pub bounds: Rect,
    scratch: &'a Scratch,
    blocks: Mutex<Vec<BlockSummary>>,
}

impl<'a> Grid<'a> {
    /// A grid in which every sample is void.
    pub fn new(size: UVec2, scratch: &'a Scratch) -> Self {
        let bounds = Rect::of_size(size);
        let blank = |block| BlockSummary::blank(Rect::cell(block, BLOCK).intersect(bounds).area(), false);
        Self { bounds, scratch, blocks: Mutex::new(bounds.cells(BLOCK).points().map(blank).collect()) }
    }

    /// A copy that shares the stored blocks, which never change.
    pub fn fork(&self) -> Self {
        Self { blocks: Mutex::new(self.lock().clone()), ..*self }
    }

    /// An all-void grid for every second sample of this one, and its last row and column.
    pub fn coarser(&self) -> Self {
        Self::new(self.bounds.max / 2 + 1, self.scratch)
    }

    fn lock(&self) -> MutexGuard<'_, Vec<BlockSummary>> {
        self.blocks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn samples_of(&self, block: UVec2) -> Rect {
        Rect::cell(block, BLOCK).intersect(self.bounds)
    }

    /// The blocks that hold a rectangle of samples.
    pub fn blocks_in(&self, samples: Rect) -> impl Iterator<Item = UVec2> + use<> {
        samples.intersect(self.bounds).cells(BLOCK).points()
    }

    pub fn block(&self, block: UVec2) -> BlockSummary {
        self.lock()[self.bounds.cells(BLOCK).index(block)]
    }

    /// Whether any block that holds part of a rectangle passes a test.
    pub fn any_block(&self, samples: Rect, test: impl Fn(BlockSummary) -> bool) -> bool {
        self.blocks_in(samples).any(|block| test(self.block(block)))
    }

    pub fn voids(&self) -> u64 {
        self.lock().iter().map(|block| u64::from(block.voids)).sum()
    }

    /// The lowest and highest sample, unless all are void.
    pub fn range(&self) -> Option<[i32; 2]> {
        Some(self.lock().iter().map(|block| block.range).fold(NO_RANGE, join)).filter(|[low, high]| low <= high)
    }

    pub fn load(&self, block: UVec2) -> Result<Vec<i32>> {
        let (stored, rect) = (self.block(block), self.samples_of(block));
        if stored.is_blank() {
            return Ok(vec![if stored.is_all_cut() { CUT } else { VOID }; rect.area() as usize]);
        }
        let bytes = self.scratch.read(stored.offset, stored.bytes)?;
        codec::decode(&mut &bytes[..], rect.size().x as usize, rect.size().y as usize)
            .ok_or_else(|| self.scratch.error("the disk gave back other data than was written to it"))
    }

    pub fn save(&self, block: UVec2, heights: &[i32]) -> Result<()> {
        let mut stored = BlockSummary::blank(0, false);
        stored.range = range_of(heights);
        if is_void(stored.range[0]) {
            stored.voids = heights.iter().filter(|&&height| is_void(height)).count() as u16;
            stored.cuts = heights.iter().filter(|&&height| height == CUT).count() as u16;
            let data = heights.iter().filter(|&&height| !is_void(height));
            stored.range = data.fold(NO_RANGE, |range, &height| join(range, [height; 2]));
        }
        if usize::from(stored.voids) < heights.len() || ![0, stored.voids].contains(&stored.cuts) {
            let mut bytes = Vec::new();
            codec::encode(heights, self.samples_of(block).size().x as usize, Effort::Least, &mut bytes);
            (stored.offset, stored.bytes) = (self.scratch.append(&bytes)?, bytes.len() as u32);
        }
        self.lock()[self.bounds.cells(BLOCK).index(block)] = stored;
        Ok(())
    }

    /// Makes a whole block `CUT`.
    pub fn cut(&self, block: UVec2) {
        self.lock()[self.bounds.cells(BLOCK).index(block)] = BlockSummary::blank(self.samples_of(block).area(), true);
    }

    /// The lattice of windows. It reaches one sample past the grid, where [`Grid::coarser`] may have its last.
    pub fn windows(&self) -> Rect {
        Rect::of_size(self.bounds.max / WINDOW + 1)
    }

    /// The part of a rectangle that is on the grid.
    pub fn read(&self, samples: Rect) -> Result<GridWindow> {
        let rect = samples.intersect(self.bounds);
        let mut heights = vec![0; rect.area() as usize];
        for block in self.blocks_in(rect) {
            let (source, held) = (self.load(block)?, self.samples_of(block));
            let shared = held.intersect(rect);
            let width = shared.size().x as usize;
            for start in (shared.min.y..shared.max.y).map(|y| uvec2(shared.min.x, y)) {
                heights[rect.index(start)..][..width].copy_from_slice(&source[held.index(start)..][..width]);
            }
        }
        Ok(GridWindow { rect, heights })
    }

    /// Stores every second sample of one window of the next finer grid, which was read with a margin.
    pub fn save_halved(&self, index: UVec2, finer: &GridWindow) -> Result<()> {
        for block in self.blocks_in(Rect::cell(index, WINDOW / 2)) {
            let rect = self.samples_of(block);
            let mut heights = Vec::with_capacity(rect.area() as usize);
            for y in rect.min.y..rect.max.y {
                let row = finer.row(2 * y as i32);
                let end = heights.len() + rect.size().x as usize;
                let pairs = row[(2 * rect.min.x - finer.rect.min.x) as usize..].as_chunks::<2>().0;
                heights.extend(pairs.iter().take(end - heights.len()).map(|pair| pair[0]));
                // Only at the grid's east edge do the pairs run out.
                heights.resize(end, row[row.len() - 1]);
            }
            self.save(block, &heights)?;
        }
        Ok(())
    }
}

/// A rectangle of a grid, unpacked. Positions are the grid's, and are clamped to the rectangle.
pub(crate) struct GridWindow {
    pub rect: Rect,
    pub heights: Vec<i32>,
}

impl GridWindow {
    pub fn row(&self, y: i32) -> &[i32] {
        let y = y.clamp(self.rect.min.y as i32, self.rect.max.y as i32 - 1) as u32;
        &self.heights[self.rect.index(uvec2(self.rect.min.x, y))..][..self.rect.size().x as usize]
    }

    pub fn at(&self, sample: UVec2) -> i32 {
        self.heights[self.rect.index(sample.clamp(self.rect.min, self.rect.max - 1))]
    }

    pub fn copy(&self, first: IVec2, size: UVec2) -> Vec<i32> {
        let mut heights = Vec::with_capacity(size.element_product() as usize);
        let start = first.x - self.rect.min.x as i32;
        for row in (first.y..first.y + size.y as i32).map(|y| self.row(y)) {
            match usize::try_from(start).ok().and_then(|start| row.get(start..start + size.x as usize)) {
                Some(part) => heights.extend(part),
                None => {
                    heights.extend((0..size.x as i32).map(|x| row[((start + x).max(0) as usize).min(row.len() - 1)]))
                }
            }
        }
        heights
    }
}
