//! A file to read, on disk or in memory. A browser has no disk.

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::fault::{Outcome, ensure};

pub(crate) trait Medium: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> Medium for T {}

pub(crate) type Opened = Box<dyn Medium>;

/// Files in memory, by name.
pub(crate) type Folder = Arc<[(PathBuf, Arc<[u8]>)]>;

#[derive(Debug, Clone)]
pub(crate) struct Input {
    pub name: PathBuf,
    /// In place of the disk.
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
    pub fn open(&self) -> Outcome<Opened> {
        if let Some(bytes) = self.bytes() {
            return Ok(Box::new(Cursor::new(bytes.clone())));
        }
        ensure!(self.name.metadata()?.is_file(), "this is not a regular file");
        Ok(Box::new(File::open(&self.name)?))
    }

    /// In bytes.
    pub fn length(&self) -> Outcome<u64> {
        self.bytes().map_or_else(|| Ok(self.name.metadata()?.len()), |bytes| Ok(bytes.len() as u64))
    }

    /// Another file from the same place, if it is there.
    pub fn beside(&self, name: PathBuf) -> Option<Self> {
        let other = Self { name, folder: self.folder.clone() };
        if self.folder.is_some() { other.bytes().is_some() } else { other.name.is_file() }.then_some(other)
    }
}
