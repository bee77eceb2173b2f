//! A file to read, on disk or in memory. A browser has no disk.

use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::fault::{Outcome, ensure};

pub(crate) trait Medium: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> Medium for T {}

pub(crate) type OpenedInput = Box<dyn Medium>;

/// Files in memory, by name.
pub(crate) type Folder = Arc<[(PathBuf, Arc<[u8]>)]>;

#[derive(Debug, Clone)]
pub(crate) struct Input {
    pub name: PathBuf,
    /// The files in memory that are read in place of the disk.
    pub folder: Option<Folder>,
}

impl Input {
    pub fn on_disk(path: &Path) -> Self {
        Self { name: path.into(), folder: None }
    }

    fn bytes(&self) -> Option<&Arc<[u8]>> {
        self.folder.as_ref()?.iter().find_map(|(name, bytes)| (*name == self.name).then_some(bytes))
    }

    /// Opens a regular file. A pipe would block for ever, and could not be read twice.
    pub fn open(&self) -> Outcome<OpenedInput> {
        if let Some(bytes) = self.bytes() {
            return Ok(Box::new(Cursor::new(bytes.clone())));
        }
        ensure!(self.name.metadata()?.is_file(), "this is not a regular file");
        Ok(Box::new(File::open(&self.name)?))
    }

    /// The file's text, without a byte-order mark.
    pub fn text(&self) -> Outcome<impl Read + use<>> {
        Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(self.open()?))
    }

    /// The file's length in bytes.
    pub fn length(&self) -> Outcome<u64> {
        self.bytes().map_or_else(|| Ok(self.name.metadata()?.len()), |bytes| Ok(bytes.len() as u64))
    }

    /// Stretches from all over the file, since its corners are often flat sea. Each starts at a multiple of 8 bytes.
    pub fn excerpt(&self) -> Outcome<Vec<u8>> {
        const STRETCH_BYTES: u64 = 4096;
        let (mut file, length, mut bytes) = (self.open()?, self.length()?, Vec::new());
        for start in (0..length).step_by((length / 32).max(STRETCH_BYTES).next_multiple_of(8) as usize) {
            file.seek(SeekFrom::Start(start))?;
            (&mut file).take(STRETCH_BYTES).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }

    /// Another file from the same place, if it is there.
    pub fn beside(&self, name: PathBuf) -> Option<Self> {
        let other = Self { name, folder: self.folder.clone() };
        if self.folder.is_some() { other.bytes().is_some() } else { other.name.is_file() }.then_some(other)
    }
}

/// A path as a command takes it: one that starts with a dash would be a flag.
pub(crate) fn as_argument(path: &Path) -> PathBuf {
    Path::new(if path.as_os_str().as_encoded_bytes().starts_with(b"-") { "." } else { "" }).join(path)
}

/// A path's extension, in lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
