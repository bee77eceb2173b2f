//! Reads tiles of a baked file on demand. Opening one reads only its two ends, whatever its size.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Mutex, PoisonError};

use super::{
    Description, ENTRY_BYTES, HEAD_BYTES, MAGIC, Record, TAIL_BYTES, VERSION, checksum, entry_number, tiles_below,
};
use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::terrain::layout::TileKey;

const MAX_DESCRIPTION_BYTES: u64 = 1 << 24;

trait Medium: Read + Seek + Send {
    fn bytes_at(&mut self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        self.seek(SeekFrom::Start(offset))?;
        self.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl<T: Read + Seek + Send> Medium for T {}

pub(crate) struct Reader {
    medium: Mutex<Box<dyn Medium>>,
    index_offset: u64,
    pub description: Description,
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

impl Reader {
    pub fn new(mut medium: impl Read + Seek + Send + 'static) -> Outcome<Self> {
        let length = medium.seek(SeekFrom::End(0))?;
        ensure!(length > 0, "the file is empty");
        let head = medium.bytes_at(0, HEAD_BYTES)?;
        ensure!(head[..8] == MAGIC, "this is not a baked terrain; `hiz-terrain bake` writes one");
        let version = little_endian(&head[8..]);
        ensure!(
            version == u64::from(VERSION),
            "it has format version {version}, and this program reads version {VERSION}; update it or bake again"
        );

        ensure!(length >= HEAD_BYTES + TAIL_BYTES, "{}", Fault::CUT_OFF);
        let tail = medium.bytes_at(length - TAIL_BYTES, TAIL_BYTES)?;
        ensure!(tail[8..] == MAGIC, "{}", Fault::CUT_OFF);
        let damaged = || fault!("its description is damaged; bake it again");
        let json_bytes = little_endian(&tail[..4]);
        let json_offset = (length - TAIL_BYTES).checked_sub(json_bytes).filter(|_| json_bytes <= MAX_DESCRIPTION_BYTES);
        let json_offset = json_offset.ok_or_else(damaged)?;
        let json = medium.bytes_at(json_offset, json_bytes)?;
        if u64::from(crc32fast::hash(&json)) != little_endian(&tail[4..8]) {
            return Err(damaged());
        }
        let description: Description = serde_json::from_slice(&json).map_err(|_| damaged())?;
        let layout = description.layout;
        layout.validate()?;

        let index_offset = json_offset
            .checked_sub(ENTRY_BYTES * tiles_below(&layout, layout.levels()))
            .ok_or_else(|| fault!("it promises {}×{} samples, more than it holds", layout.width, layout.height))?;
        Ok(Self { medium: Mutex::new(Box::new(medium)), index_offset, description })
    }

    pub fn record(&self, key: TileKey) -> Outcome<Record> {
        let layout = &self.description.layout;
        ensure!(layout.contains(key), "{key:?} is not in the quadtree");
        let damaged = || fault!("tile {},{} of level {} is damaged; bake the file again", key.x, key.z, key.level);
        let number = entry_number(layout, key);

        // Every read seeks first, so a panic elsewhere cannot have left the file in a bad state.
        let mut medium = self.medium.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = medium.bytes_at(self.index_offset + ENTRY_BYTES * number, ENTRY_BYTES)?;
        let [offset, length, expected] = [&entry[..8], &entry[8..12], &entry[12..]].map(little_endian);
        if length > u64::from(Record::MAX_BYTES) || offset.saturating_add(length) > self.index_offset {
            return Err(damaged());
        }
        let bytes = medium.bytes_at(offset, length)?;
        drop(medium);

        if u64::from(checksum(number, &bytes)) != expected {
            return Err(damaged());
        }
        if bytes.is_empty() { Ok(Record::empty(layout)) } else { Record::decode(&bytes).ok_or_else(damaged) }
    }
}
