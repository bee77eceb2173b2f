//! One tile as it is stored.

use std::sync::Arc;

use crate::error::Result;
use crate::sources::codec::{self, Effort, take};
use crate::terrain::constants::TILE_QUADS;
use crate::terrain::layout::{Layout, TileKey};
use crate::terrain::tile::{Paint, Tile, TileDetail};

const SAMPLES: usize = Tile::SIDE * Tile::SIDE;
const HAS_HOLES: u8 = 1;
const HAS_VOIDS: u8 = 2;
const HAS_PAINT: u8 = 4;

/// One word per row of quads, one bit per quad, set for a hole.
pub(crate) type HoleMask = [u128; TILE_QUADS as usize];

pub(crate) struct Record {
    pub detail: TileDetail,
    /// The heights, as [`Tile::new`] takes them.
    pub heights: Vec<i32>,
    /// The holes. The mask is present, even if all clear, where [`Tile::with_holes`] is needed.
    pub holes: Option<Box<HoleMask>>,
    /// For a leaf, 1 for each of `heights` that the source had no data for.
    pub voids: Option<Vec<u8>>,
    pub paint: Option<Arc<[Paint]>>,
}

impl Record {
    /// No record is longer than this, even if nothing in it compresses.
    pub const MAX_BYTES: u32 = 1 << 18;

    /// A tile far from any ground, which takes no room in a file.
    pub fn empty(layout: &Layout) -> Self {
        let lowest = layout.height_range[0];
        Self {
            detail: TileDetail::new(0, [lowest; 2]),
            heights: vec![lowest; SAMPLES],
            holes: Some(Box::new([u128::MAX; _])),
            voids: Some(vec![1; SAMPLES]),
            paint: None,
        }
    }

    pub fn from_tile(tile: &Tile) -> Self {
        let mut heights = vec![0; SAMPLES];
        tile.unpack(&mut heights);
        let holes = tile.rim.ground.holes.clone().and_then(|rows| rows.try_into().ok());
        Self { detail: tile.detail(), heights, holes, voids: None, paint: tile.paint.clone() }
    }

    pub fn to_tile(&self, layout: &Layout, key: TileKey) -> Result<Tile> {
        let holes = self.holes.as_deref().map(|rows| &rows[..]);
        Ok(Tile::from_rows(layout, key, &self.heights, self.detail, holes)?.painted(self.paint.clone()))
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = self.detail.error.to_le_bytes().to_vec();
        out.extend(self.detail.range.iter().flat_map(|steps| steps.to_le_bytes()));
        let parts =
            [(HAS_HOLES, self.holes.is_some()), (HAS_VOIDS, self.voids.is_some()), (HAS_PAINT, self.paint.is_some())];
        out.push(parts.into_iter().map(|(flag, is_there)| flag * u8::from(is_there)).sum());
        codec::encode(&self.heights, Tile::SIDE, Effort::Normal, &mut out);
        if let Some(rows) = &self.holes {
            codec::pack(rows.map(u128::to_le_bytes).as_flattened(), Effort::Normal, &mut out);
        }
        if let Some(voids) = &self.voids {
            codec::pack(voids, Effort::Normal, &mut out);
        }
        if let Some(paint) = &self.paint {
            codec::pack(paint.as_flattened(), Effort::Normal, &mut out);
        }
        out
    }

    pub fn decode(mut bytes: &[u8]) -> Option<Self> {
        let input = &mut bytes;
        let error = u32::from_le_bytes(take(input)?);
        let range = [take(input)?, take(input)?].map(i32::from_le_bytes);
        let [flags] = take(input)?;
        let heights = codec::decode(input, Tile::SIDE, Tile::SIDE)?;
        let mut record = Self { detail: TileDetail::new(error, range), heights, holes: None, voids: None, paint: None };
        if flags & HAS_HOLES != 0 {
            let mut rows = [[0; 16]; TILE_QUADS as usize];
            codec::unpack(input, rows.as_flattened_mut())?;
            record.holes = Some(Box::new(rows.map(u128::from_le_bytes)));
        }
        if flags & HAS_VOIDS != 0 {
            codec::unpack(input, record.voids.insert(vec![0; SAMPLES]))?;
        }
        if flags & HAS_PAINT != 0 {
            let mut paint = vec![Paint::default(); SAMPLES];
            codec::unpack(input, paint.as_flattened_mut())?;
            record.paint = Some(paint.into());
        }
        input.is_empty().then_some(record)
    }
}
