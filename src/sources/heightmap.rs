//! Terrain from elevation files.

use std::fmt;

use std::io::{BufWriter, Cursor, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use glam::{UVec2, uvec2};
use rayon::prelude::*;

use super::cache;
use super::fault::{InFile, Outcome, ensure, fault};
use super::footprint::Footprint;
use super::formats::{self, Linear, Raster};
use super::hzt::{Description, Reader, Record, Writer};
use super::import::{Import, files_of};
use super::options::{ReadOptions, SampleKind};
use super::progress::Stage;
use super::pyramid::{Scratch, tiles_of};
use crate::error::{Error, Result, require};
use crate::terrain::constants::TILE_QUADS;
use crate::terrain::layout::{Layout, TileKey};
use crate::terrain::source::TileMaker;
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
    /// For errors.
    name: PathBuf,
    reader: Reader,
    layout: Layout,
    info: HeightmapInfo,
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
    /// The baked file that it was opened through, if it is too large for memory.
    pub cache_file: Option<PathBuf>,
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
        let entry = cache::Entry::new(&files, options);
        let open_cached = |entry: &cache::Entry| -> Result<Self> {
            let mut map = Self::open_baked(&entry.path, &ReadOptions::default()).in_file(&entry.path)?;
            map.info.cache_file = Some(entry.path.clone());
            Ok(map)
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
        entry.make_room()?;
        write_whole(&entry.path, |scratch, out| import.bake(scratch, out, &entry.path, &progress))?;
        open_cached(&entry)
    }

    /// A terrain from heights in memory, row by row with the north row first. NaN is nodata.
    /// `spacing` is the metres between samples in X and Z.
    pub fn from_metres(width: u32, height: u32, spacing: [f64; 2], metres: &[f32]) -> Result<Self> {
        Layout::new(width, height, spacing, 1.0, [0; 2]).validate()?;
        let count = metres.len();
        require!(count as u64 == u64::from(width) * u64::from(height), "{count} heights are not {width}×{height}");
        let (name, metres) = (Path::new("heights in memory"), metres.to_vec());
        let mut raster = Raster::new(name, "memory", uvec2(width, height), SampleKind::Float(32), move |emit| {
            let mut rows = metres.chunks_exact(width as usize).zip(0..);
            rows.try_for_each(|(row, y)| emit(uvec2(0, y), &mut row.iter().map(|&h| h.into()).collect::<Vec<_>>()))
        });
        raster.to_metres = Some(Linear::IDENTITY);
        let options = ReadOptions { spacing: Some(spacing), nodata: Some(f64::NAN), ..ReadOptions::default() };
        Self::in_memory(name, Import::new(name, vec![raster], &options)?, &|_| ())
    }

    /// Writes what [`Heightmap::open`] would open as a `.hzt` file, in memory that hardly grows with its size.
    ///
    /// It uses every core, and needs room beside `output` for about three times the result. If it fails or is interrupted,
    /// `output` stays as it was. Missing folders are made and links are followed; anything but a regular file is refused.
    /// `progress` is called, from any thread, with the fraction done so far.
    pub fn bake(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        output: impl AsRef<Path>,
        progress: impl Fn(f64) + Sync,
    ) -> Result<()> {
        let (paths, output): (Vec<_>, _) = (paths.iter().map(AsRef::as_ref).collect(), output.as_ref());
        options.validate()?;
        if let Some(path) = only_baked(&paths) {
            let map = Self::open_baked(path, options).in_file(path)?;
            let description = Description { layout: map.layout, ..map.reader.description.clone() };
            return copy_tiles(&description, |key| map.reader.record(key).in_file(path), output, &progress);
        }
        let files = files_of(&paths)?;
        let import = Import::open(paths[0], &files, options)?;
        write_whole(output, |scratch, out| import.bake(scratch, out, output, &progress))
    }

    /// Like [`Heightmap::bake`], for every tile of any terrain, such as a generated one.
    pub fn bake_tiles(maker: &dyn TileMaker, output: impl AsRef<Path>, progress: impl Fn(f64) + Sync) -> Result<()> {
        let (layout, source) = (maker.layout(), "generated tiles".into());
        layout.validate()?;
        let description =
            Description { layout, footprint: None, source, nodata_cells: 0, assumptions: vec![], warnings: vec![] };
        copy_tiles(&description, |key| Ok(Record::from_tile(&maker.make(key)?)), output.as_ref(), &progress)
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
        let record = self.reader.record(TileKey::new(0, tile.x, tile.y)).in_file(&self.name)?;
        let within = uvec2(column, row) - tile * TILE_QUADS + 1;
        let index = within.y as usize * Tile::SIDE + within.x as usize;
        Ok(record.voids.is_none_or(|voids| voids[index] == 0).then(|| self.layout.metres(record.heights[index])))
    }

    pub(crate) fn footprint(&self) -> Option<Footprint> {
        self.reader.description.footprint
    }

    fn new(name: &Path, reader: Reader) -> Self {
        let Description { layout, source, nodata_cells, assumptions, warnings, .. } = reader.description.clone();
        let info = HeightmapInfo { source, nodata_cells, assumptions, warnings, cache_file: None };
        Self { name: name.into(), reader, layout, info }
    }

    fn in_memory(name: &Path, import: Import, progress: &(dyn Fn(f64) + Sync)) -> Result<Self> {
        let mut bytes = Vec::new();
        import.bake(&Scratch::in_memory(), &mut bytes, name, progress)?;
        bytes.shrink_to_fit();
        Ok(Self::new(name, Reader::new(Cursor::new(bytes)).in_file(name)?))
    }

    fn open_baked(path: &Path, options: &ReadOptions) -> Outcome<Self> {
        let ReadOptions { spacing, exaggerate, max_samples_in_memory, .. } = *options;
        let cache_folder = options.cache_folder.clone();
        ensure!(
            *options == ReadOptions { spacing, exaggerate, max_samples_in_memory, cache_folder, ..Default::default() },
            "a baked file takes only --spacing and --exaggerate; give the other flags to `hiz-terrain bake`"
        );
        let mut map = Self::new(path, Reader::new(formats::open_file(path)?)?);
        let (layout, factor) = (&mut map.layout, exaggerate.unwrap_or(1.0));
        layout.spacing = spacing.unwrap_or(layout.spacing);
        layout.height_step *= factor;
        layout.height_offset *= factor;
        layout.water_level = layout.water_level.map(|metres| metres * factor);
        layout.validate()?;
        map.info.assumptions.retain(|note| spacing.is_none() || !note.contains("--spacing"));
        Ok(map)
    }
}

impl TileMaker for Heightmap {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn make(&self, key: TileKey) -> Result<Tile> {
        self.reader.record(key).and_then(|record| Ok(record.to_tile(&self.layout, key)?)).in_file(&self.name)
    }
}

impl fmt::Debug for Heightmap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Heightmap").field("layout", &self.layout).field("info", &self.info).finish_non_exhaustive()
    }
}

fn only_baked<'a>(paths: &[&'a Path]) -> Option<&'a Path> {
    paths.first().copied().filter(|path| paths.len() == 1 && formats::extension(path) == "hzt")
}

/// The file that an output path leads to, through any links. It is a regular file, or is not there yet.
fn output_file(path: &Path) -> Outcome<PathBuf> {
    const MAX_LINKS: usize = 40;
    // This keeps a slip of the hand from replacing an input.
    ensure!(formats::extension(path) == "hzt", "the output must be a file whose name ends in .hzt");
    let is_special = path.metadata().is_ok_and(|metadata| !metadata.is_file());
    ensure!(!is_special, "this is not a regular file, so a bake cannot replace it");
    // Unlike `canonicalize`, this follows a link whose target is yet to be made.
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !target.is_symlink() {
            let name = target.display();
            ensure!(formats::extension(&target) == "hzt", "it is a link to {name}, whose name does not end in .hzt");
            return Ok(target);
        }
        target = target.with_file_name(target.read_link()?);
    }
    Err(fault!("its links go round in a circle"))
}

/// Replaces a file once `write` has succeeded, and not before. `write` gets scratch room on the same disk.
fn write_whole(path: &Path, write: impl FnOnce(&Scratch, &mut dyn Write) -> Result<()>) -> Result<()> {
    let target = output_file(path).in_file(path)?;
    let folder = target.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder).map_err(|error| Error::file(path, format!("cannot make its folder: {error}")))?;
    let mut file = AtomicWriteFile::open(&target).in_file(path)?;
    write(&Scratch::beside(&target), &mut BufWriter::with_capacity(1 << 20, &mut file))?;
    file.commit().in_file(path)
}

fn copy_tiles(
    description: &Description,
    record: impl Fn(TileKey) -> Result<Record> + Sync,
    output: &Path,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<()> {
    let layout = &description.layout;
    let level = |level| tiles_of(layout, level).points().map(move |at| TileKey::new(level, at.x, at.y));
    let keys: Vec<_> = (0..layout.levels()).flat_map(level).collect();
    let stage = Stage::new(progress, 0.0..1.0, keys.len() as u64);
    write_whole(output, |_, out| {
        let mut writer = Writer::new(out, output, description)?;
        for batch in keys.chunks(512) {
            let records: Vec<_> = batch.par_iter().map(|&key| Ok(record(key)?.encode())).collect::<Result<_>>()?;
            batch.iter().zip(records).try_for_each(|(&key, record)| writer.add(key, &record))?;
            stage.advance(batch.len() as u64);
        }
        writer.finish()
    })
}
