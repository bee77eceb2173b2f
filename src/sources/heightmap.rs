//! Terrain from elevation files.

use std::fmt;
use std::io::{Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once, PoisonError};

use glam::{UVec2, uvec2};

use super::atomic_file::write_whole;
use super::cache;
use super::fault::{InFile, Outcome};
use super::formats::{self, Linear, Raster};
use super::hzt::{Attachments, Description, HztReader, Record, read_range};
use super::import::{Import, files_of, likeliest_tiles};
use super::input::{Input, OpenedInput, extension, in_memory};
use super::options::{ReadOptions, SampleKind};
use super::pyramid::Scratch;
use crate::error::{Error, Result, printable, require};
use crate::terrain::constants::TILE_QUADS;
use crate::terrain::layout::{Layout, TileKey};
use crate::terrain::source::TileMaker;
use crate::terrain::stroke::Edits;
use crate::terrain::tile::Tile;

const MAX_SAMPLES_IN_MEMORY: u64 = 100_000_000;

/// A terrain read from elevation files: one heightmap, the tiles of one, a folder of tiles, or a baked `.hzt`.
///
/// Enclosed nodata is filled smoothly, and nodata that reaches the border is cut away. Each tile has its exact error
/// and range.
///
/// ```
/// use hiz_terrain::{Heightmap, TileMaker};
///
/// let map = Heightmap::from_metres(3, 2, [10.0, 10.0], &[0.0, 1.0, 2.0, 3.0, 4.0, 5.5])?;
/// assert_eq!(map.layout().extent(), [20.0, 10.0]);
/// assert_eq!(map.metres_at(2, 1)?, Some(5.5));
/// # Ok::<(), hiz_terrain::Error>(())
/// ```
pub struct Heightmap {
    /// The name that errors give the terrain.
    pub(super) name: PathBuf,
    pub(super) reader: HztReader,
    medium: Mutex<OpenedInput>,
    layout: Layout,
    info: HeightmapInfo,
    /// The cached bake that is being read, and the one attempt to bake it again if a tile is damaged.
    cached: Option<(cache::CacheEntry, Once)>,
}

/// What was read, and what had to be assumed. Size, spacing and height range are in the [`Layout`].
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct HeightmapInfo {
    /// The format and sample type, in words.
    pub source: String,
    /// Samples that had no data, whether they were filled or cut away.
    pub nodata_cells: u64,
    /// What the files did not say, each with the flag that changes it.
    pub assumptions: Vec<String>,
    /// What may look wrong in the picture.
    pub warnings: Vec<String>,
    /// The baked file that the terrain was opened through, if it is too large for memory.
    pub cache_file: Option<PathBuf>,
    /// The name of its coordinate system, if its files gave one.
    pub crs: Option<String>,
    /// The line of credit that its data asks for, to be shown with it.
    pub credit: Option<String>,
}

impl HeightmapInfo {
    pub(super) fn new(description: &Description) -> Self {
        let Description { source, nodata_cells, assumptions, warnings, .. } = description.clone();
        let [assumptions, warnings] = [assumptions, warnings].map(|all| all.iter().map(|it| printable(it)).collect());
        let crs = description.footprint.as_ref().and_then(|footprint| footprint.name()).map(|name| printable(&name));
        Self {
            source: printable(&source),
            nodata_cells,
            assumptions,
            warnings,
            cache_file: None,
            crs,
            credit: description.credit.as_deref().map(printable),
        }
    }
}

impl Heightmap {
    /// Opens files and folders as one terrain.
    ///
    /// Past [`ReadOptions::max_samples_in_memory`], it is baked into the cache folder first, unless that was done
    /// before. A `.hzt` opens alone and at once, and takes only the options `spacing` and `exaggerate`.
    pub fn open(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self> {
        Self::open_with_progress(paths, options, |_| ())
    }

    /// Like [`Heightmap::open`]. `progress` is called, from any thread, with the fraction done so far.
    pub fn open_with_progress(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        progress: impl Fn(f64) + Sync,
    ) -> Result<Self> {
        let paths: Vec<_> = paths.iter().map(AsRef::as_ref).collect();
        options.validate()?;
        if let Some(path) = only_baked(&paths) {
            return Self::open_baked(path, options).in_file(path);
        }
        let files = files_of(&paths)?;
        let entry = cache::CacheEntry::new(&files, options);
        let open_cached = |entry: &cache::CacheEntry| -> Result<Self> {
            let mut map = Self::open_baked(&entry.path, &ReadOptions::default()).in_file(&entry.path)?;
            map.info.cache_file = Some(entry.path.clone());
            Ok(Self { cached: Some((entry.clone(), Once::new())), ..map })
        };
        if let Some(map) = entry.as_ref().and_then(|entry| open_cached(entry).ok()) {
            return Ok(map);
        }

        let import = Import::open(paths[0], &files, options)?;
        if import.samples() <= options.max_samples_in_memory.unwrap_or(MAX_SAMPLES_IN_MEMORY) {
            return Self::in_memory(paths[0], import, &progress);
        }
        let cause = "it is too large for memory, and there is no cache folder; use `hiz-terrain bake`";
        let entry = entry.ok_or_else(|| Error::file(paths[0], cause))?;
        entry.bake(import, &progress)?;
        open_cached(&entry)
    }

    /// A terrain from heights in memory, row by row with the north row first. NaN is nodata.
    /// `spacing` is the metres between samples in X and Z.
    pub fn from_metres(width: u32, height: u32, spacing: [f64; 2], metres: &[f32]) -> Result<Self> {
        Layout::new(width, height, spacing, 1.0, [0; 2]).validate()?;
        let count = metres.len();
        require!(count as u64 == u64::from(width) * u64::from(height), "{count} heights are not {width}×{height}");
        let (name, metres) = (Path::new("heights in memory"), metres.to_vec());
        let mut raster =
            Raster::new(&Input::at(name), "memory", uvec2(width, height), SampleKind::Float(32), move |emit| {
                let mut rows = metres.chunks_exact(width as usize).zip(0..);
                rows.try_for_each(|(row, y)| emit(uvec2(0, y), &mut row.iter().map(|&h| h.into()).collect::<Vec<_>>()))
            });
        raster.to_metres = Some(Linear::IDENTITY);
        let options = ReadOptions { spacing: Some(spacing), nodata: Some(f64::NAN), ..ReadOptions::default() };
        Self::in_memory(name, Import::new(name, vec![raster], &options)?, &|_| ())
    }

    /// Writes what [`Heightmap::open`] would open as a `.hzt` file, in memory that hardly grows with its size.
    ///
    /// It uses every core, and needs room beside `output` for about three times the result. If it fails or is
    /// interrupted, `output` stays as it was. Missing folders are made and links are followed; anything but a regular
    /// file is refused. `progress` is called, from any thread, with the fraction done so far.
    pub fn bake(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        output: impl AsRef<Path>,
        progress: impl Fn(f64) + Sync,
    ) -> Result<()> {
        Self::bake_with(paths, options, None, output.as_ref(), progress)
    }

    /// Like [`Heightmap::bake`], with files attached. With `None`, a baked input keeps its own.
    #[doc(hidden)]
    pub fn bake_with(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        attachments: Option<&Attachments>,
        output: &Path,
        progress: impl Fn(f64) + Sync,
    ) -> Result<()> {
        let paths: Vec<_> = paths.iter().map(AsRef::as_ref).collect();
        options.validate()?;
        if let Some(path) = only_baked(&paths) {
            let map = Self::open_baked(path, options).in_file(path)?;
            return attachments.unwrap_or(&map.attachments()).save(Some(&map), &Edits::default(), output, progress);
        }
        let files = files_of(&paths)?;
        let mut import = Import::open(paths[0], &files, options)?;
        import.attachments = attachments.cloned().unwrap_or_default();
        write_whole(output, |scratch, out| import.bake(scratch, out, output, &progress))
    }

    /// Opens a baked file that is not on disk. `name` is for errors.
    #[doc(hidden)]
    pub fn from_reader(
        name: &Path,
        reader: impl Read + Seek + Send + Sync + 'static,
        options: &ReadOptions,
    ) -> Result<Self> {
        Self::new(name, Box::new(reader), options).in_file(name)
    }

    /// Like [`Heightmap::bake`] with no disk, as in a browser: from files' names and bytes to those of a `.hzt`.
    ///
    /// The files are taken as a folder would be, so they may be tiles, and may include sidecars. It refuses more than
    /// [`ReadOptions::max_samples_in_memory`].
    #[doc(hidden)]
    pub fn bake_in_memory(files: Vec<(PathBuf, Vec<u8>)>, options: &ReadOptions) -> Result<Vec<u8>> {
        options.validate()?;
        let folder = in_memory(files.into_iter().map(|(name, bytes)| (name, bytes.into())));
        let mut names: Vec<_> = folder.iter().map(|(name, _)| name.clone()).collect();
        // A .vrt that comes with other files says how to lay them.
        let is_vrt = |name: &PathBuf| extension(name) == "vrt";
        if names.iter().any(is_vrt) {
            names.retain(is_vrt);
        }
        let mut names = likeliest_tiles(names);
        // With no likely heightmap, take the first file, so that its reader reports what is wrong.
        names.extend(folder.first().filter(|_| names.is_empty()).map(|(name, _)| name.clone()));
        let inputs: Vec<_> = names.into_iter().map(|name| Input { name, folder: Some(folder.clone()) }).collect();
        let name = &inputs.first().ok_or_else(|| Error::Invalid("no file to open".into()))?.name;
        let (import, mut bytes) = (Import::open(name, &inputs, options)?, Vec::new());
        let (samples, most) = (import.samples(), options.max_samples_in_memory.unwrap_or(MAX_SAMPLES_IN_MEMORY));
        if samples > most {
            let cause = format!("its {samples} samples are past the limit of {most} in memory; use `hiz-terrain bake`");
            return Err(Error::file(name, cause));
        }
        import.bake(&Scratch::in_memory(), &mut bytes, name, &|_| ()).map(|()| bytes)
    }

    /// Every file that opening these paths may read: the tiles of a folder, the sources of a VRT, and the sidecars
    /// beside each. It serves for images too. No output should replace one of them.
    pub fn files_read(paths: &[impl AsRef<Path>]) -> Vec<PathBuf> {
        let files = paths.iter().flat_map(|path| files_of(&[path.as_ref()]).unwrap_or_default());
        files.flat_map(|file| formats::sidecars(&file).chain([file])).map(|file| file.name).collect()
    }

    /// What was read, and what had to be assumed.
    pub fn info(&self) -> &HeightmapInfo {
        &self.info
    }

    /// The height of one sample, or `None` if the source had no data there. It unpacks a tile, so it is slow in bulk.
    pub fn metres_at(&self, column: u32, row: u32) -> Result<Option<f64>> {
        let Layout { width, height, .. } = self.layout;
        require!(column < width && row < height, "sample {column},{row} is outside the {width}×{height} map");
        let tile = (uvec2(column, row) / TILE_QUADS).min(UVec2::from(self.layout.tiles_at(0)) - 1);
        let record = self.record(TileKey::new(0, tile.x, tile.y))?;
        let within = uvec2(column, row) - tile * TILE_QUADS + 1;
        let index = within.y as usize * Tile::SIDE + within.x as usize;
        Ok(record.voids.is_none_or(|voids| voids[index] == 0).then(|| self.layout.metres(record.heights[index])))
    }

    fn new(name: &Path, medium: OpenedInput, options: &ReadOptions) -> Outcome<Self> {
        let medium = Mutex::new(medium);
        let mut reader = HztReader::of_medium(&medium)?;
        reader.description.rescale(options)?;
        let (layout, info) = (reader.description.layout, HeightmapInfo::new(&reader.description));
        Ok(Self { name: name.into(), reader, medium, layout, info, cached: None })
    }

    pub(super) fn record(&self, key: TileKey) -> Result<Record> {
        let read = || pollster::block_on(self.reader.record(key, async |range| read_range(&self.medium, range)));
        let read_again = |fault| {
            let Some((entry, once)) = &self.cached else { return Err(fault) };
            once.call_once_force(|_| {
                if let Some(medium) = entry.bake_again() {
                    *self.medium.lock().unwrap_or_else(PoisonError::into_inner) = medium;
                }
            });
            read()
        };
        read().or_else(read_again).in_file(&self.name)
    }

    fn in_memory(name: &Path, import: Import, progress: &(dyn Fn(f64) + Sync)) -> Result<Self> {
        let mut bytes = Vec::new();
        import.bake(&Scratch::in_memory(), &mut bytes, name, progress)?;
        bytes.shrink_to_fit();
        Self::from_reader(name, Cursor::new(bytes), &ReadOptions::default())
    }

    fn open_baked(path: &Path, options: &ReadOptions) -> Outcome<Self> {
        Self::new(path, Input::at(path).open()?, options)
    }
}

impl TileMaker for Heightmap {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn make(&self, key: TileKey) -> Result<Tile> {
        self.record(key)?.to_tile(&self.layout, key).in_file(&self.name)
    }
}

impl fmt::Debug for Heightmap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Heightmap").field("layout", &self.layout).field("info", &self.info).finish_non_exhaustive()
    }
}

fn only_baked<'a>(paths: &[&'a Path]) -> Option<&'a Path> {
    paths.first().copied().filter(|path| paths.len() == 1 && extension(path) == "hzt")
}
