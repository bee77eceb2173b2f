//! Writes a baked file from front to back.

use std::io::Write;
use std::path::Path;

use super::{AttachedFile, Attachments, Description, HEAD_BYTES, MAGIC, VERSION, checksum, entry_number};
use crate::error::{Error, Result};
use crate::sources::fault::InFile;
use crate::terrain::layout::TileKey;

pub(crate) struct HztWriter<'a> {
    out: &'a mut dyn Write,
    path: &'a Path,
    description: Description,
    offset: u64,
    /// Offset, length and checksum of each tile.
    index: Vec<(u64, u32, u32)>,
}

impl<'a> HztWriter<'a> {
    /// `path` names `out` in errors.
    pub fn new(out: &'a mut dyn Write, path: &'a Path, description: Description, files: &Attachments) -> Result<Self> {
        let index = (0..description.tiles()).map(|number| (HEAD_BYTES, 0, checksum(number, &[]))).collect();
        let mut writer =
            Self { out, path, description: Description { files: Vec::new(), ..description }, offset: 0, index };
        writer.write(&[MAGIC.as_slice(), &if files.0.is_empty() { 1 } else { VERSION }.to_le_bytes()].concat())?;
        for (name, input) in &files.0 {
            let copied = AttachedFile::write(name, input, writer.offset, writer.out);
            let file = copied.map_err(|error| Error::file(path, error))?.in_file(&input.name)?;
            writer.offset = file.range().end;
            writer.description.files.push(file);
        }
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
        let json = serde_json::to_vec(&self.description).map_err(|error| Error::file(self.path, error))?;
        let [length, checksum] = [json.len() as u32, crc32fast::hash(&json)].map(u32::to_le_bytes);
        self.write(&[&json[..], &length, &checksum, &MAGIC].concat())?;
        self.out.flush().map_err(|error| Error::file(self.path, error))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.offset += bytes.len() as u64;
        self.out.write_all(bytes).map_err(|error| Error::file(self.path, error))
    }
}
