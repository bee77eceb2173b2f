//! Reads tiles of a baked file on demand. Opening one reads only its two ends, whatever its size.
//!
//! It does no input itself: it awaits ranges of bytes, which a disk has at once and a server after a while.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{
    Description, ENTRY_BYTES, HEAD_BYTES, MAGIC, Record, TAIL_BYTES, VERSION, checksum, entry_number, tiles_below,
};
use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::terrain::layout::TileKey;

const MAX_DESCRIPTION_BYTES: u64 = 1 << 24;
/// The index is read in pieces of this size, and they are kept.
const PIECE_BYTES: u64 = 256 * ENTRY_BYTES;

#[derive(Debug)]
pub(crate) struct HztReader {
    index: Range<u64>,
    pieces: Mutex<HashMap<u64, Vec<u8>>>,
    pub description: Description,
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

async fn exactly(read: &impl AsyncFn(Range<u64>) -> Outcome<Vec<u8>>, offset: u64, length: u64) -> Outcome<Vec<u8>> {
    let bytes = if length == 0 { Vec::new() } else { read(offset..offset + length).await? };
    ensure!(bytes.len() as u64 == length, "{}", Fault::CUT_OFF);
    Ok(bytes)
}

impl HztReader {
    /// How the error ends for a tile whose bytes were read, and are wrong.
    pub const DAMAGED_TILE: &str = "is damaged; bake the file again";

    pub async fn new(length: u64, read: impl AsyncFn(Range<u64>) -> Outcome<Vec<u8>>) -> Outcome<Self> {
        ensure!(length > 0, "the file is empty");
        ensure!(length >= HEAD_BYTES, "{}", Fault::CUT_OFF);
        let head = exactly(&read, 0, HEAD_BYTES).await?;
        ensure!(head[..8] == MAGIC, "this is not a baked terrain; `hiz-terrain bake` writes one");
        let version = little_endian(&head[8..]);
        ensure!(
            version == u64::from(VERSION),
            "it has format version {version}, and this program reads version {VERSION}; update it or bake again"
        );

        ensure!(length >= HEAD_BYTES + TAIL_BYTES, "{}", Fault::CUT_OFF);
        let tail = exactly(&read, length - TAIL_BYTES, TAIL_BYTES).await?;
        ensure!(tail[8..] == MAGIC, "{}", Fault::CUT_OFF);
        let damaged = || fault!("its description is damaged; bake it again");
        let json_bytes = little_endian(&tail[..4]);
        let json_offset = (length - TAIL_BYTES).checked_sub(json_bytes).filter(|_| json_bytes <= MAX_DESCRIPTION_BYTES);
        let json_offset = json_offset.ok_or_else(damaged)?;
        let json = exactly(&read, json_offset, json_bytes).await?;
        if u64::from(crc32fast::hash(&json)) != little_endian(&tail[4..8]) {
            return Err(damaged());
        }
        let description: Description = serde_json::from_slice(&json).map_err(|_| damaged())?;
        let layout = description.layout;
        layout.validate()?;

        let index_offset = json_offset
            .checked_sub(ENTRY_BYTES * tiles_below(&layout, layout.levels()))
            .ok_or_else(|| fault!("it promises {}×{} samples, more than it holds", layout.width, layout.height))?;
        Ok(Self { index: index_offset..json_offset, pieces: Mutex::default(), description })
    }

    fn pieces(&self) -> MutexGuard<'_, HashMap<u64, Vec<u8>>> {
        self.pieces.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn record(&self, key: TileKey, read: impl AsyncFn(Range<u64>) -> Outcome<Vec<u8>>) -> Outcome<Record> {
        let layout = &self.description.layout;
        ensure!(layout.contains(key), "{key:?} is not in the quadtree");
        let damaged = || fault!("tile {},{} of level {} {}", key.x, key.z, key.level, Self::DAMAGED_TILE);
        let number = entry_number(layout, key);

        let (piece, within) = (ENTRY_BYTES * number / PIECE_BYTES, (ENTRY_BYTES * number % PIECE_BYTES) as usize);
        if !self.pieces().contains_key(&piece) {
            let start = self.index.start + piece * PIECE_BYTES;
            let bytes = exactly(&read, start, PIECE_BYTES.min(self.index.end - start)).await?;
            self.pieces().insert(piece, bytes);
        }
        let [offset, length, expected] =
            [0..8, 8..12, 12..16].map(|field| little_endian(&self.pieces()[&piece][within..][field]));
        if length > u64::from(Record::MAX_BYTES) || offset.saturating_add(length) > self.index.start {
            return Err(damaged());
        }
        let bytes = exactly(&read, offset, length).await?;
        if u64::from(checksum(number, &bytes)) != expected {
            return Err(damaged());
        }
        if bytes.is_empty() { Ok(Record::empty(layout)) } else { Record::decode(&bytes).ok_or_else(damaged) }
    }
}
