//! Reads tiles from a PMTiles archive of version 3.

use std::fs::File;
use std::io::{Error, Read, Result, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::MAX_TILE_BYTES;

const HEADER_BYTES: usize = 127;
/// Leaf directories may lie so many levels under the root.
const MAX_DEPTH: usize = 3;

/// A run of tiles or, if its run is 0, a leaf directory.
#[derive(Clone, Copy, Default)]
struct Entry {
    id: u64,
    run: u64,
    offset: u64,
    length: u64,
}

pub struct PmTiles {
    /// The least and the greatest zoom.
    pub zooms: [u8; 2],
    file: Mutex<File>,
    /// The offset and the length of the root directory, the metadata, the leaf directories and the tiles.
    sections: [[u64; 2]; 4],
    /// The codes of the directories' compression and of the tiles'.
    compressions: [u8; 2],
}

fn damaged() -> Error {
    Error::other("the PMTiles file is damaged or cut off")
}

/// A tile's number: all tiles of lower zooms come first, and then its own zoom's along a Hilbert curve.
fn tile_id(zoom: u8, mut x: u32, mut y: u32) -> u64 {
    let mut id = ((1_u64 << (2 * zoom)) - 1) / 3;
    for bit in (0..zoom).rev() {
        let (is_east, is_south) = (x >> bit & 1, y >> bit & 1);
        id += u64::from((3 * is_east) ^ is_south) << (2 * bit);
        if is_south == 0 {
            (x, y) = if is_east == 1 { (!y, !x) } else { (y, x) };
        }
    }
    id
}

fn directory(bytes: &[u8]) -> Option<Vec<Entry>> {
    let varint = |bytes: &[u8]| {
        bytes.iter().rev().try_fold(0_u64, |sum, byte| Some(sum.checked_mul(128)? + u64::from(byte & 127)))
    };
    let mut numbers = bytes.split_inclusive(|byte| byte & 128 == 0).map_while(varint);
    let count = numbers.next().filter(|&count| count <= bytes.len() as u64 / 4)?;
    let (mut entries, mut id, mut end) = (vec![Entry::default(); count as usize], 0_u64, 0);
    for entry in &mut entries {
        id = id.checked_add(numbers.next()?)?;
        entry.id = id;
    }
    entries.iter_mut().try_for_each(|entry| numbers.next().map(|run| entry.run = run))?;
    entries.iter_mut().try_for_each(|entry| numbers.next().map(|length| entry.length = length))?;
    for entry in &mut entries {
        // 0 stands for the end of the entry before.
        entry.offset = numbers.next()?.checked_sub(1).unwrap_or(end);
        end = entry.offset.checked_add(entry.length)?;
    }
    Some(entries)
}

impl PmTiles {
    pub fn open(path: &Path) -> Result<Self> {
        let (mut file, mut header) = (File::open(path)?, [0; HEADER_BYTES]);
        if file.read_exact(&mut header).is_err() || !header.starts_with(b"PMTiles\x03") {
            return Err(Error::other(
                "it is not PMTiles of version 3; `pmtiles convert IN out.pmtiles` converts MBTiles",
            ));
        }
        if header[99] == 1 {
            return Err(Error::other("it holds vector tiles, not elevation"));
        }
        let numbers = header[8..72].as_chunks().0;
        let sections = [0, 2, 4, 6].map(|at| [numbers[at], numbers[at + 1]].map(u64::from_le_bytes));
        let zooms = Some([header[100], header[101]]).filter(|zooms| zooms.is_sorted()).ok_or_else(damaged)?;
        Ok(Self { zooms, file: file.into(), sections, compressions: [header[97], header[98]] })
    }

    fn read(&self, section: usize, offset: u64, length: u64) -> Result<Vec<u8>> {
        let start =
            self.sections[section][0].checked_add(offset).filter(|_| length <= MAX_TILE_BYTES).ok_or_else(damaged)?;
        let (mut packed, mut file) =
            (vec![0; length as usize], self.file.lock().unwrap_or_else(PoisonError::into_inner));
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut packed)).map_err(|_| damaged())?;
        drop(file);
        let unpacking: Box<dyn Read> = match self.compressions[usize::from(section == 3)] {
            0 | 1 => return Ok(packed),
            2 => Box::new(flate2::read::GzDecoder::new(&packed[..])),
            4 => Box::new(zstd::Decoder::new(&packed[..])?),
            _ => return Err(Error::other("it is compressed with Brotli or another codec that is not built in")),
        };
        let mut bytes = Vec::new();
        unpacking.take(MAX_TILE_BYTES).read_to_end(&mut bytes).map_err(|_| damaged())?;
        Ok(bytes)
    }

    /// The credit in its metadata, without any tags of HTML.
    pub fn attribution(&self) -> Option<String> {
        let metadata: serde_json::Value = serde_json::from_slice(&self.read(1, 0, self.sections[1][1]).ok()?).ok()?;
        let texts =
            metadata["attribution"].as_str()?.split('<').map(|part| part.split_once('>').map_or(part, |it| it.1));
        Some(texts.flat_map(str::chars).take(300).collect::<String>().replace("&copy;", "©"))
    }

    pub fn tile(&self, zoom: u8, x: u32, y: u32) -> Result<Option<Vec<u8>>> {
        let (id, mut bytes) = (tile_id(zoom, x, y), self.read(0, 0, self.sections[0][1])?);
        for _ in 0..=MAX_DEPTH {
            match directory(&bytes).ok_or_else(damaged)?.into_iter().rfind(|entry| entry.id <= id) {
                Some(leaf) if leaf.run == 0 => bytes = self.read(2, leaf.offset, leaf.length)?,
                Some(entry) if id - entry.id < entry.run => return self.read(3, entry.offset, entry.length).map(Some),
                _ => return Ok(None),
            }
        }
        Err(damaged())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn tiles_are_numbered_as_the_specification_has_them() {
        let ids = [(0, 0, 0), (1, 0, 0), (1, 0, 1), (1, 1, 1), (1, 1, 0), (2, 0, 0), (12, 3423, 1763)];
        assert_eq!(ids.map(|(zoom, x, y)| super::tile_id(zoom, x, y)), [0, 1, 2, 3, 4, 5, 19_078_479]);
    }
}
