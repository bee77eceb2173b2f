//! Streams a baked file that the page reads by ranges: from a server, or from the user's machine.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use hiz_terrain::{AttachedFile, Error, Layout, RemoteFile, Result, Tile, TileKey, TileSource};

use super::{disk, page};

/// The most that a scene's files may have together, and the size of the pieces in which they are fetched.
const MAX_BYTES: u64 = 1 << 30;
const PIECE_BYTES: u64 = 1 << 20;

/// A file that `files.js` has open. Dropping it closes the file.
pub struct OpenFile {
    pub handle: u32,
    pub path: PathBuf,
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        page::close(self.handle);
    }
}

async fn read(handle: u32, path: &Path, range: Range<u64>) -> Result<Vec<u8>> {
    let bytes = page::read(handle, range.start as f64, range.end as f64).await;
    Ok(js_sys::Uint8Array::from(bytes.map_err(|thrown| page::failure(path, &thrown))?).to_vec())
}

impl OpenFile {
    pub fn at(path: &Path) -> Result<Self> {
        let handle = page::open(&disk::text(path)).map_err(|thrown| page::failure(path, &thrown))?;
        Ok(Self { handle, path: path.into() })
    }

    async fn length(&self) -> Result<u64> {
        Ok(page::length(self.handle)
            .await
            .map_err(|thrown| page::failure(&self.path, &thrown))?
            .as_f64()
            .unwrap_or_default() as u64)
    }

    async fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        read(self.handle, &self.path, range).await
    }

    fn check_size(&self, bytes: u64) -> Result<()> {
        let cause =
            "its scene needs over 1 GiB of memory, which is past the page's limit; the desktop program opens it";
        if bytes > MAX_BYTES { Err(Error::file(&self.path, cause)) } else { Ok(()) }
    }

    /// `progress` is told the bytes of each piece.
    async fn read_in_pieces(&self, range: Range<u64>, progress: &mut impl FnMut(u64)) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity((range.end - range.start) as usize);
        for start in range.clone().step_by(PIECE_BYTES as usize) {
            bytes.extend(self.read(start..range.end.min(start + PIECE_BYTES)).await?);
            progress(PIECE_BYTES.min(range.end - start));
        }
        Ok(bytes)
    }

    pub async fn whole(&self) -> Result<Vec<u8>> {
        let length = self.length().await?;
        self.check_size(length)?;
        self.read_in_pieces(0..length, &mut |_| ()).await
    }

    /// Reads the two ends of a baked file, and puts the files that it holds on the page's disk.
    pub async fn baked(&self, progress: &dyn Fn(f64)) -> Result<RemoteFile> {
        let file = RemoteFile::open(&self.path, self.length().await?, async |range| self.read(range).await).await?;
        let lengths = file.attached_files().iter().map(AttachedFile::range).map(|range| range.end - range.start);
        let (total, mut done) = (lengths.fold(0, u64::saturating_add), 0);
        self.check_size(total)?;
        let mut count = |bytes| {
            done += bytes;
            progress(done as f64 / total as f64);
        };
        for attached in file.attached_files() {
            let bytes = self.read_in_pieces(attached.range(), &mut count).await?;
            attached.check(&bytes).map_err(|error| Error::file(&self.path, error))?;
            disk::add(self.path.join(&attached.name), bytes);
        }
        Ok(file)
    }
}

type Answers = Mutex<Vec<(TileKey, Result<Tile>)>>;

pub struct Remote {
    open: Arc<OpenFile>,
    file: Arc<RemoteFile>,
    answers: Arc<Answers>,
}

impl Remote {
    pub fn new(open: Arc<OpenFile>, file: Arc<RemoteFile>) -> Self {
        Self { open, file, answers: Arc::default() }
    }
}

impl TileSource for Remote {
    fn layout(&self) -> Layout {
        self.file.layout()
    }

    fn request(&mut self, key: TileKey) {
        // A request does not keep the file open, or one that is tried again and again would never end.
        let handle = self.open.handle;
        let (path, file, answers) = (self.open.path.clone(), self.file.clone(), self.answers.clone());
        wasm_bindgen_futures::spawn_local(async move {
            let tile = file.tile(key, async |range| read(handle, &path, range).await).await;
            answers.lock().map(|mut answers| answers.push((key, tile))).ok();
        });
    }

    fn poll(&mut self) -> Option<(TileKey, Result<Tile>)> {
        self.answers.lock().ok()?.pop()
    }

    fn can_be_waited_for(&self) -> bool {
        false
    }
}
