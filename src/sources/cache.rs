//! Baked copies of inputs that are too large for memory, in the user's cache folder.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, thread};

use os_display::Quotable;
use rayon::ThreadPoolBuilder;

use super::atomic_file::write_whole;
use super::fault::InFile;
use super::formats::sidecars;
use super::import::Import;
use super::input::{Input, OpenedInput};
use super::options::ReadOptions;
use super::progress::ProgressFn;
use crate::error::{Error, Result};

/// The cache's entry for some files in their current state. The bake may not exist yet.
#[derive(Clone)]
pub(crate) struct CacheEntry {
    pub path: PathBuf,
    /// The start of the name of every bake of these files, whatever their content and flags were.
    prefix: String,
    files: Vec<Input>,
    options: ReadOptions,
}

/// Hashes a value. The result may differ between builds of the program, which costs only another bake.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A hash that changes when a file does. The modification time is not enough, since copying can preserve it.
fn stamp(file: &Input) -> Option<u64> {
    let metadata = file.holder().metadata().ok()?;
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let identity = metadata.created().ok();
    Some(hash((metadata.len(), metadata.modified().ok(), identity, file.excerpt().ok())))
}

impl CacheEntry {
    /// The entry for some files and options, or `None` if there is no cache folder.
    pub fn new(files: &[Input], options: &ReadOptions) -> Option<Self> {
        let folder = options.cache_folder.clone().or_else(|| Some(dirs::cache_dir()?.join("hiz-terrain")))?;
        let place =
            |file: &Input| Some(file.holder().canonicalize().ok()?.join(file.name.strip_prefix(file.holder()).ok()?));
        let prefix = format!("{:016x}-", hash(Vec::from_iter(files.iter().map(place))));
        let stamps: Vec<_> =
            files.iter().flat_map(|file| sidecars(file).chain([file.clone()])).map(|it| stamp(&it)).collect();
        let reading = ReadOptions { cache_folder: None, max_samples_in_memory: None, ..options.clone() };
        let state = hash((stamps, format!("{reading:?}"), env!("CARGO_PKG_VERSION")));
        Some(Self {
            path: folder.join(format!("{prefix}{state:016x}.hzt")),
            prefix,
            files: files.to_vec(),
            options: options.clone(),
        })
    }

    /// The entry for the tiles of an image. `reading` is all that changes how it is read.
    pub fn of_image(image: &Input, reading: impl Hash) -> Option<Self> {
        let entry = Self::new(std::slice::from_ref(image), &ReadOptions::default())?;
        Some(Self { path: entry.path.with_extension(format!("{:016x}.tiles", hash(reading))), ..entry })
    }

    pub fn bake(&self, import: Import, report: ProgressFn) -> Result<()> {
        self.evict_older()?;
        write_whole(&self.path, |scratch, out| import.bake(scratch, out, &self.path, report))
    }

    /// Replaces a damaged bake by one with the bytes that it should have had, unless the files have changed since.
    pub fn bake_again(&self) -> Option<OpenedInput> {
        Self::new(&self.files, &self.options).filter(|now| now.path == self.path)?;
        log::warn!("the cached bake {} is damaged, so it is made again", self.path.maybe_quote());
        let bake = || self.bake(Import::open(&self.files[0].name, &self.files, &self.options)?, &|_| ());
        // The threads of the usual pool may all be waiting for this bake.
        let in_own_pool = || ThreadPoolBuilder::new().build().ok()?.install(bake).ok();
        thread::scope(|scope| thread::Builder::new().spawn_scoped(scope, in_own_pool).ok()?.join().ok()?)?;
        Input::at(&self.path).open().ok()
    }

    /// Makes the folder, and removes earlier bakes of the same files so that the cache holds one of each.
    pub fn evict_older(&self) -> Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder).map_err(|error| Error::file(folder, format!("cannot make the cache: {error}")))?;
        for entry in folder.read_dir().in_file(folder)?.flatten() {
            let name = entry.file_name();
            if name.as_encoded_bytes().starts_with(self.prefix.as_bytes()) {
                // Another program may have the file open. It is then removed next time.
                fs::remove_file(entry.path()).ok();
            }
        }
        Ok(())
    }
}
