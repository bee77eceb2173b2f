//! Writes a baked file from front to back.

use std::io::Write;
use std::path::Path;

use super::{Description, HEAD_BYTES, MAGIC, VERSION, checksum, entry_number, tiles_below};
use crate::error::{Error, Result};
use crate::terrain::layout::TileKey;

pub(crate) struct HztWriter<'a> {
    out: &'a mut dyn Write,
    path: &'a Path,
    description: &'a Description,
    offset: u64,
    /// Offset, length and checksum of each tile.
    index: Vec<(u64, u32, u32)>,
}

impl<'a> HztWriter<'a> {
    /// `path` names `out` in errors.
    pub fn new(out: &'a mut dyn Write, path: &'a Path, description: &'a Description) -> Result<Self> {
        let tiles = tiles_below(&description.layout, description.layout.levels());
        let index = (0..tiles).map(|number| (HEAD_BYTES, 0, checksum(number, &[]))).collect();
        let mut writer = Self { out, path, description, offset: 0, index };
        writer.write(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        Ok(writer)
    }

    /// Adds an encoded [`super::Record`]. A tile that is never added is [`super::Record::empty`].
    pub fn add(&mut self, key: TileKey, record: &[u8]) -> Result<()> {
        let number = entry_number(&self.description.layout, key);
        self.index[number as usize] = (self.offset, record.len() as u32, checksum(number, record));
        self.write(record)
    }

    pub fn finish(mut self) -> Result<()> {
        for (offset, length, checksum) in std::mem::take(&mut self.index) {
            self.write(&[&offset.to_le_bytes()[..], &length.to_le_bytes(), &checksum.to_le_bytes()].concat())?;
        }
        let json = serde_json::to_vec(self.description).map_err(|error| Error::file(self.path, error))?;
        let [length, checksum] = [json.len() as u32, crc32fast::hash(&json)].map(u32::to_le_bytes);
        self.write(&[&json[..], &length, &checksum, &MAGIC].concat())?;
        self.out.flush().map_err(|error| Error::file(self.path, error))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.offset += bytes.len() as u64;
        self.out.write_all(bytes).map_err(|error| Error::file(self.path, error))
    }
}
