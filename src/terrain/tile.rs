//! One node of the quadtree: its heights, and everything derived from them that culling and drawing need.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{DVec2, IVec3, UVec2};

use super::clusters::Clusters;
use super::constants::{TILE_QUADS, TILE_SAMPLES};
use super::layout::{Layout, TileKey};
use super::packed::PackedHeights;
use super::rim::{GroundQuads, QuadMask, Rim};
use super::stitch::Gaps;
use crate::error::{Result, require};
use crate::geometry::bilinear::bilinear;

static REVISIONS: AtomicU64 = AtomicU64::new(1);

/// Each material's share of a sample, out of 255. The material rules fill the remainder.
pub(crate) type Paint = [u8; 8];

/// A tile's geometric error and height range, which both cover its descendants. They are in height steps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct TileDetail {
    /// No full-detail sample is farther above or below the tile's triangles than this. It is no less than any child's
    /// error. Quads are split along (x, z)–(x+1, z+1).
    pub error: u32,
    /// The lowest and highest height of the tile and all its descendants, or bounds on them.
    pub range: [i32; 2],
}

impl TileDetail {
    /// A tile's geometric error and the height range that covers its descendants.
    pub fn new(error: u32, range: [i32; 2]) -> Self {
        Self { error, range }
    }
}

/// 129×129 vertices of terrain. Building one does the costly work, so a source should do it off the render thread.
#[derive(Debug)]
pub struct Tile {
    key: TileKey,
    /// The last sample of the layout that it was built for.
    pub(super) last_sample: UVec2,
    revision: u64,
    detail: TileDetail,
    heights: PackedHeights,
    pub(crate) clusters: Clusters,
    pub(crate) rim: Rim,
    /// The paint on each sample, if any of the tile has been painted.
    pub(crate) paint: Option<Arc<[Paint]>>,
}

impl Tile {
    /// Samples along one side: 129 vertices and an apron of one.
    pub const SIDE: usize = TILE_SAMPLES as usize;

    /// A tile from [`Tile::SIDE`]² heights in steps, north row first: those at [`Layout::sample_of`] for −1 to 129.
    pub fn new(layout: &Layout, key: TileKey, heights: &[i32], detail: TileDetail) -> Result<Self> {
        Self::build(layout, key, heights, detail, None)
    }

    /// Like [`Tile::new`], without the quads (`i`, `j`), each 0 to 127, for which `is_hole` is true.
    ///
    /// Walls close the solid round each hole, and along the tile's sides, where a neighbour of another level may have
    /// a hole that this tile cannot see. So use this, even if no quad is a hole, for every tile that lies within
    /// four of its own quads of a hole at any level.
    pub fn with_holes(
        layout: &Layout,
        key: TileKey,
        heights: &[i32],
        detail: TileDetail,
        is_hole: impl Fn(u32, u32) -> bool,
    ) -> Result<Self> {
        Self::build(layout, key, heights, detail, Some(&is_hole))
    }

    /// `holes` has a word for each row of quads, with a bit for each hole.
    pub(crate) fn from_rows(
        layout: &Layout,
        key: TileKey,
        heights: &[i32],
        detail: TileDetail,
        holes: Option<&[u128]>,
    ) -> Result<Self> {
        match holes {
            None => Self::new(layout, key, heights, detail),
            Some(rows) => Self::with_holes(layout, key, heights, detail, |i, j| rows[j as usize] >> i & 1 == 1),
        }
    }

    pub(crate) fn painted(self, paint: Option<Arc<[Paint]>>) -> Self {
        Self { paint, ..self }
    }

    /// The painted share of each material at a (column, row) within the tile.
    pub(crate) fn paint_at(&self, sample: DVec2) -> [f32; 8] {
        let Some(paint) = &self.paint else { return [0.0; 8] };
        let vertex = (sample - self.key.first_sample().as_dvec2()) / f64::from(1 << self.key.level) + 1.0;
        let share = |material: usize| {
            bilinear(UVec2::splat(TILE_SAMPLES), vertex.as_vec2(), |at| f32::from(paint[at][material]))
        };
        std::array::from_fn(|material| share(material) / 255.0)
    }

    fn build(
        layout: &Layout,
        key: TileKey,
        heights: &[i32],
        mut detail: TileDetail,
        is_hole: Option<&dyn Fn(u32, u32) -> bool>,
    ) -> Result<Self> {
        layout.validate()?;
        require!(layout.contains(key), "{key:?} is not in the quadtree");
        require!(heights.len() == Self::SIDE.pow(2), "a tile has {0}×{0} heights, not {1}", Self::SIDE, heights.len());
        let (min, max) = heights.iter().fold((i32::MAX, i32::MIN), |(min, max), &h| (min.min(h), max.max(h)));
        let [lowest, highest] = layout.height_range;
        require!(lowest <= min && max <= highest, "{key:?} holds {min}..{max}, outside the layout's height range");

        let ground = GroundQuads::new(layout, key, is_hole);
        let clusters = Clusters::new(heights, &ground);
        let [low, high] = clusters.range;
        detail.range = [detail.range[0].clamp(lowest, low), detail.range[1].clamp(high, highest)];
        Ok(Self {
            key,
            last_sample: layout.last_sample(),
            revision: REVISIONS.fetch_add(1, Ordering::Relaxed),
            detail,
            heights: PackedHeights::new(heights, min, max),
            clusters,
            rim: Rim::new(layout, key, ground),
            paint: None,
        })
    }

    /// A new revision with other openings: see [`GroundQuads::openings`].
    pub(crate) fn with_openings(&self, layout: &Layout, openings: Vec<(usize, QuadMask)>) -> Self {
        let mut heights = vec![0; Self::SIDE.pow(2)];
        self.unpack(&mut heights);
        let mut ground = self.rim.ground.clone();
        ground.openings = openings;
        Self {
            revision: REVISIONS.fetch_add(1, Ordering::Relaxed),
            heights: self.heights.clone(),
            clusters: Clusters::new(&heights, &ground),
            rim: Rim::new(layout, self.key, ground),
            paint: self.paint.clone(),
            ..*self
        }
    }

    /// The tile's position in the quadtree.
    pub fn key(&self) -> TileKey {
        self.key
    }

    /// The tile's geometric error and the height range of its descendants.
    pub fn detail(&self) -> TileDetail {
        self.detail
    }

    /// The height in steps at vertex (`i`, `j`). Indices are clamped to the apron, at −1 and 129.
    pub fn height(&self, i: i32, j: i32) -> i32 {
        let [i, j] = [i, j].map(|index| (index.clamp(-1, TILE_QUADS as i32 + 1) + 1) as usize);
        self.heights.get(j * Self::SIDE + i)
    }

    /// Bytes that the tile's packed heights take: 0, 1, 2 or 4 a sample.
    #[doc(hidden)]
    pub fn packed_bytes(&self) -> usize {
        self.heights.bytes()
    }

    /// The (column, height, row) at which a vertex is drawn, stitched and clamped to the map.
    pub(crate) fn vertex(&self, vertex: UVec2, gaps: Gaps, last_sample: UVec2) -> IVec3 {
        let vertex = gaps.stitch(vertex);
        let sample = (self.key.first_sample() + (vertex << self.key.level)).min(last_sample).as_ivec2();
        IVec3::new(sample.x, self.height(vertex.x as i32, vertex.y as i32), sample.y)
    }

    /// A number that is unique to this tile, so a copy on the GPU can tell when it is out of date.
    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    pub(crate) fn unpack(&self, heights: &mut [i32]) {
        self.heights.unpack(heights);
    }
}
