//! Baked copies of inputs that are too large for memory, in the user's cache folder.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::fault::InFile;
use super::formats::sidecars;
use super::input::Input;
use super::options::ReadOptions;
use crate::error::{Error, Result};

/// Where the bake of some files, as they are now, is or would be.
pub(crate) struct Entry {
    pub path: PathBuf,
    /// How the name of every bake of these files begins, whatever their content and flags were.
    prefix: String,
}

/// It may differ between builds of the program, which costs only another bake.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Entry {
    /// `None` if there is no cache folder.
    pub fn new(files: &[Input], options: &ReadOptions) -> Option<Self> {
        let folder = options.cache_folder.clone().or_else(|| Some(dirs::cache_dir()?.join("hiz-terrain")))?;
        let prefix =
            format!("{:016x}-", hash(files.iter().map(|file| file.name.canonicalize().ok()).collect::<Vec<_>>()));
        let stamp = |file: Input| file.name.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()));
        let stamps: Vec<_> = files.iter().flat_map(|file| sidecars(file).chain([file.clone()])).map(stamp).collect();
        let reading = ReadOptions { cache_folder: None, max_samples_in_memory: None, ..options.clone() };
        let state = hash((stamps, format!("{reading:?}"), env!("CARGO_PKG_VERSION")));
        Some(Self { path: folder.join(format!("{prefix}{state:016x}.hzt")), prefix })
    }

    /// Makes the folder, and removes earlier bakes of the same files so that the cache holds one of each.
    pub fn make_room(&self) -> Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder).map_err(|error| Error::file(folder, format!("cannot make the cache: {error}")))?;
        for entry in folder.read_dir().in_file(folder)?.flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(self.prefix.as_bytes()) {
                // Another program may have it open; it then goes next time.
                fs::remove_file(entry.path()).ok();
            }
        }
        Ok(())
    }
}
