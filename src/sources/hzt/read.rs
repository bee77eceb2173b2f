//! Reads tiles of a baked file on demand. Opening one reads only its two ends, whatever its size.
//!
//! It does no input itself: it awaits ranges of bytes, which a disk has at once and a server after a while.

use std::collections::HashMap;
use std::io::SeekFrom;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Description, ENTRY_BYTES, HEAD_BYTES, MAGIC, Record, TAIL_BYTES, VERSION, checksum, entry_number};
use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::sources::input::OpenedInput;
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

pub(crate) fn read_range(medium: &Mutex<OpenedInput>, range: Range<u64>) -> Outcome<Vec<u8>> {
    // Every read seeks first, so a panic elsewhere cannot have left the file in a bad state.
    let mut medium = medium.lock().unwrap_or_else(PoisonError::into_inner);
    let mut bytes = vec![0; (range.end - range.start) as usize];
    medium.seek(SeekFrom::Start(range.start))?;
    medium.read_exact(&mut bytes)?;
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
            (1..=u64::from(VERSION)).contains(&version),
            "it has format version {version}, and this program reads up to version {VERSION}; update it or bake again"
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
            .checked_sub(ENTRY_BYTES * description.tiles())
            .ok_or_else(|| fault!("it promises {}×{} samples, more than it holds", layout.width, layout.height))?;
        if !description.files.iter().all(|file| file.is_sound(index_offset)) {
            return Err(damaged());
        }
        Ok(Self { index: index_offset..json_offset, pieces: Mutex::default(), description })
    }

    pub fn of_medium(medium: &Mutex<OpenedInput>) -> Outcome<Self> {
        let length = medium.lock().unwrap_or_else(PoisonError::into_inner).seek(SeekFrom::End(0))?;
        pollster::block_on(Self::new(length, async |range| read_range(medium, range)))
    }

    fn pieces(&self) -> MutexGuard<'_, HashMap<u64, Vec<u8>>> {
        self.pieces.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn record(&self, key: TileKey, read: impl AsyncFn(Range<u64>) -> Outcome<Vec<u8>>) -> Outcome<Record> {
        let layout = &self.description.layout;
        ensure!(layout.contains(key) && !self.description.without_tiles, "{key:?} is not in the quadtree");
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
