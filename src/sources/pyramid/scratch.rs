//! Scratch storage for compressed blocks while a terrain is being built: memory at first, then a file with no name.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::SpooledTempFile;

use crate::error::{Error, Result};

pub(crate) struct Scratch {
    file: Mutex<SpooledTempFile>,
    /// The file that is being made, for errors.
    output: PathBuf,
}

impl Scratch {
    pub fn in_memory() -> Self {
        Self { file: Mutex::new(SpooledTempFile::new(usize::MAX)), output: PathBuf::new() }
    }

    /// Scratch storage on the output's disk, since the system's temporary folder is often small, or is memory.
    pub fn beside(output: &Path) -> Self {
        const MEMORY_BYTES: usize = 32 << 20;
        let folder = output.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        Self { file: Mutex::new(SpooledTempFile::new_in(MEMORY_BYTES, folder)), output: output.into() }
    }

    /// Stores bytes, and returns the offset to read them back from.
    pub fn append(&self, bytes: &[u8]) -> Result<u64> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let offset = file.seek(SeekFrom::End(0));
        offset.and_then(|offset| file.write_all(bytes).map(|()| offset)).map_err(|error| self.error(error))
    }

    pub fn read(&self, offset: u64, length: u32) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| file.read_exact(&mut bytes))
            .map_err(|error| self.error(error))?;
        Ok(bytes)
    }

    pub fn error(&self, cause: impl ToString) -> Error {
        Error::file(&self.output, cause)
    }
}
