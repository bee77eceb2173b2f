//! A baked file that is not on this machine's disk.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::fault::InFile;
use super::heightmap::HeightmapInfo;
use super::hzt::{AttachedFile, HztReader};
use super::options::ReadOptions;
use crate::error::Result;
use crate::terrain::layout::{Layout, TileKey};
use crate::terrain::tile::Tile;

/// A `.hzt` file that the host reads by ranges of bytes, as over HTTP. It is what a [`TileSource`](crate::TileSource)
/// for such a file needs, and works with any executor.
///
/// ```
/// # use hiz_terrain::{Heightmap, ReadOptions, RemoteFile, TileKey};
/// # pollster::block_on(async {
/// let grid = ("hill.xyz".into(), b"0 9 1\n9 9 2\n0 0 3\n9 0 4\n".to_vec());
/// let baked = Heightmap::bake_in_memory(vec![grid], &ReadOptions::default())?;
/// let read = async |bytes: std::ops::Range<u64>| Ok(baked[bytes.start as usize..bytes.end as usize].to_vec());
/// let file = RemoteFile::open("hill.hzt", baked.len() as u64, read).await?;
/// let tile = file.tile(TileKey::new(0, 0, 0), read).await?;
/// assert_eq!(file.layout().metres(tile.height(1, 1)), 4.0);
/// # Ok::<(), hiz_terrain::Error>(())
/// # }).unwrap();
/// ```
#[derive(Debug)]
pub struct RemoteFile {
    name: PathBuf,
    pub(super) reader: HztReader,
}

impl RemoteFile {
    /// Reads the two ends of a file of `length` bytes. `name` is for errors.
    pub async fn open(
        name: impl AsRef<Path>,
        length: u64,
        read: impl AsyncFn(Range<u64>) -> Result<Vec<u8>>,
    ) -> Result<Self> {
        let reader = HztReader::new(length, async |range| Ok(read(range).await?)).await.in_file(name.as_ref())?;
        Ok(Self { name: name.as_ref().into(), reader })
    }

    /// The terrain's grid.
    pub fn layout(&self) -> Layout {
        self.reader.description.layout
    }

    /// What the file was baked from, and what had to be assumed.
    pub fn info(&self) -> HeightmapInfo {
        HeightmapInfo::new(&self.reader.description)
    }

    /// Reads one tile: one range, and another the first time that a part of the index is needed.
    pub async fn tile(&self, key: TileKey, read: impl AsyncFn(Range<u64>) -> Result<Vec<u8>>) -> Result<Tile> {
        let record = self.reader.record(key, async |range| Ok(read(range).await?)).await;
        record.and_then(|record| Ok(record.to_tile(&self.layout(), key)?)).in_file(&self.name)
    }

    /// The files that it holds beside its tiles.
    #[doc(hidden)]
    pub fn attached_files(&self) -> &[AttachedFile] {
        &self.reader.description.files
    }

    /// The same file under the options `spacing` and `exaggerate`. It takes no others.
    pub fn with_options(mut self, options: &ReadOptions) -> Result<Self> {
        options.validate()?;
        self.reader.description.rescale(options).in_file(&self.name).map(|()| self)
    }
}
