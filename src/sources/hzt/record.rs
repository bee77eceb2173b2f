//! One tile as it is stored.

use glam::UVec2;

use crate::error::Result;
use crate::sources::codec::{self, Effort, take};
use crate::sources::rect::Rect;
use crate::terrain::constants::TILE_QUADS;
use crate::terrain::layout::{Layout, TileKey};
use crate::terrain::tile::{Tile, TileDetail};

const SAMPLES: usize = Tile::SIDE * Tile::SIDE;
const HAS_HOLES: u8 = 1;
const HAS_VOIDS: u8 = 2;

/// One word per row of quads, one bit per quad, set for a hole.
pub(crate) type HoleMask = [u128; TILE_QUADS as usize];

pub(crate) struct Record {
    pub detail: TileDetail,
    /// As [`Tile::new`] takes them.
    pub heights: Vec<i32>,
    /// Present, even if all clear, where [`Tile::with_holes`] is needed.
    pub holes: Option<Box<HoleMask>>,
    /// For a leaf, 1 for each of `heights` that the source had no data for.
    pub voids: Option<Vec<u8>>,
}

impl Record {
    /// No record is longer than this, even if nothing in it compresses.
    pub const MAX_BYTES: u32 = 1 << 17;

    /// A tile far from any ground, which takes no room in a file.
    pub fn empty(layout: &Layout) -> Self {
        let lowest = layout.height_range[0];
        Self {
            detail: TileDetail::new(0, [lowest; 2]),
            heights: vec![lowest; SAMPLES],
            holes: Some(Box::new([u128::MAX; _])),
            voids: Some(vec![1; SAMPLES]),
        }
    }

    pub fn from_tile(tile: &Tile) -> Self {
        let mut heights = vec![0; SAMPLES];
        tile.unpack(&mut heights);
        // A tile made with holes has walls in `cut`, unless it has no ground at all.
        let holes = (!tile.rim.cut.is_empty() || !tile.rim.ground.has(UVec2::ZERO)).then(|| {
            let mut rows = Box::new([0; _]);
            for quad in Rect::cell(UVec2::ZERO, TILE_QUADS).points() {
                rows[quad.y as usize] |= u128::from(!tile.rim.ground.has(quad)) << quad.x;
            }
            rows
        });
        Self { detail: tile.detail(), heights, holes, voids: None }
    }

    pub fn to_tile(&self, layout: &Layout, key: TileKey) -> Result<Tile> {
        match &self.holes {
            None => Tile::new(layout, key, &self.heights, self.detail),
            Some(rows) => {
                Tile::with_holes(layout, key, &self.heights, self.detail, |i, j| rows[j as usize] >> i & 1 == 1)
            }
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = self.detail.error.to_le_bytes().to_vec();
        out.extend(self.detail.range.iter().flat_map(|steps| steps.to_le_bytes()));
        out.push((HAS_HOLES * u8::from(self.holes.is_some())) | (HAS_VOIDS * u8::from(self.voids.is_some())));
        codec::encode(&self.heights, Tile::SIDE, Effort::Normal, &mut out);
        if let Some(rows) = &self.holes {
            codec::pack(rows.map(u128::to_le_bytes).as_flattened(), Effort::Normal, &mut out);
        }
        if let Some(voids) = &self.voids {
            codec::pack(voids, Effort::Normal, &mut out);
        }
        out
    }

    pub fn decode(mut bytes: &[u8]) -> Option<Self> {
        let input = &mut bytes;
        let error = u32::from_le_bytes(take(input)?);
        let range = [take(input)?, take(input)?].map(i32::from_le_bytes);
        let [flags] = take(input)?;
        let heights = codec::decode(input, Tile::SIDE, Tile::SIDE)?;
        let mut record = Self { detail: TileDetail::new(error, range), heights, holes: None, voids: None };
        if flags & HAS_HOLES != 0 {
            let mut rows = [[0; 16]; TILE_QUADS as usize];
            codec::unpack(input, rows.as_flattened_mut())?;
            record.holes = Some(Box::new(rows.map(u128::from_le_bytes)));
        }
        if flags & HAS_VOIDS != 0 {
            codec::unpack(input, record.voids.insert(vec![0; SAMPLES]))?;
        }
        input.is_empty().then_some(record)
    }
}
