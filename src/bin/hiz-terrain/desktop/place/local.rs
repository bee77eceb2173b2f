//! Tiles on disk: a folder of `{z}/{x}/{y}.png`, a path with those names in it, or a PMTiles file.

use std::io::{ErrorKind, Read};
use std::ops::RangeInclusive;
use std::path::Path;

use hiz_terrain::{ElevationTile, Error, Result};

use super::pmtiles::PmTiles;
use super::{MAX_TILE_BYTES, decode, filled};

/// Tiles are numbered in 32 bits.
const MAX_ZOOM: u8 = 24;

enum Store {
    /// The paths that a tile may have, in the order in which they are tried.
    Files(Vec<String>),
    Archive(PmTiles),
}

pub struct LocalTiles {
    pub zooms: RangeInclusive<u8>,
    pub credit: Option<String>,
    name: String,
    store: Store,
}

impl LocalTiles {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.to_string_lossy().into_owned();
        if path.is_file() {
            let archive = PmTiles::open(path).map_err(|error| Error::file(path, error))?;
            let zooms = archive.zooms[0].min(MAX_ZOOM)..=archive.zooms[1].min(MAX_ZOOM);
            return Ok(Self { zooms, credit: archive.attribution(), name, store: Store::Archive(archive) });
        }
        let (folder, patterns) = match name.split_once("{z}") {
            Some((before, _)) => (Path::new(".").join(before), vec![name.clone()]),
            None => (path.into(), ["png", "webp"].map(|kind| format!("{name}/{{z}}/{{x}}/{{y}}.{kind}")).into()),
        };
        if !folder.is_dir() && !name.contains("{z}") {
            return Err(Error::file(path, "no such file or folder"));
        }
        let present = Vec::from_iter((0..=MAX_ZOOM).filter(|zoom| folder.join(zoom.to_string()).is_dir()));
        let zooms = match present.first().zip(present.last()) {
            Some((&least, &most)) => least..=most,
            None if name.contains("{z}") => 0..=15,
            None => return Err(Error::file(path, "it holds no tiles named as in 12/2138/1447.png")),
        };
        Ok(Self { zooms, credit: None, name, store: Store::Files(patterns) })
    }

    pub fn tile(&self, zoom: u8, x: u32, y: u32) -> Result<Option<ElevationTile>> {
        let bytes = match &self.store {
            Store::Archive(archive) => archive.tile(zoom, x, y),
            Store::Files(patterns) => {
                let mut files = patterns.iter().map(|pattern| std::fs::File::open(filled(pattern, zoom, x, y)));
                let file = files.find(|file| !file.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound));
                let read = |file: std::io::Result<std::fs::File>| {
                    let mut bytes = Vec::new();
                    file?.take(MAX_TILE_BYTES).read_to_end(&mut bytes).map(|_| bytes)
                };
                file.map(read).transpose()
            }
        };
        let tile = bytes.map_err(|error| error.to_string()).and_then(|bytes| bytes.as_deref().map(decode).transpose());
        tile.map_err(|cause| Error::file(&self.name, format!("tile {zoom}/{x}/{y}: {cause}")))
    }
}
