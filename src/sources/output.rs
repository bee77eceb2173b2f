//! Writes a baked file whole or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use rayon::prelude::*;

use super::fault::{InFile, Outcome, ensure, fault};
use super::formats;
use super::heightmap::Heightmap;
use super::hzt::{Description, Record, Writer};
use super::progress::Stage;
use super::pyramid::{Scratch, tiles_of};
use crate::error::{Error, Result};
use crate::terrain::layout::{Layout, Relief, TileKey};
use crate::terrain::patch::Window;
use crate::terrain::source::TileMaker;
use crate::terrain::stroke::Edits;

impl Heightmap {
    /// Writes it as a `.hzt` file with the [edits](crate::Terrain::edits) of a terrain that was made from it: heights,
    /// holes and paint. It keeps the file's place on earth, and treats `output` as [`Heightmap::bake`] does.
    ///
    /// The look, plants, blocks and [`Terrain::set_exaggeration`](crate::Terrain::set_exaggeration) are not saved.
    pub fn save(&self, edits: &Edits, output: impl AsRef<Path>, progress: impl Fn(f64) + Sync) -> Result<()> {
        let description = Description { layout: self.layout(), assumptions: vec![], ..self.reader.description.clone() };
        copy_tiles(description, |key| self.record(key), edits, output.as_ref(), &progress)
    }

    /// Like [`Heightmap::save`], for every tile of any terrain, such as a generated one.
    pub fn save_tiles(
        maker: &dyn TileMaker,
        edits: &Edits,
        output: impl AsRef<Path>,
        progress: impl Fn(f64) + Sync,
    ) -> Result<()> {
        let (layout, source) = (maker.layout(), "generated tiles".into());
        layout.validate()?;
        let description =
            Description { layout, footprint: None, source, nodata_cells: 0, assumptions: vec![], warnings: vec![] };
        copy_tiles(description, |key| Ok(Record::from_tile(&maker.make(key)?)), edits, output.as_ref(), &progress)
    }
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
pub(super) fn write_whole(path: &Path, write: impl FnOnce(&Scratch, &mut dyn Write) -> Result<()>) -> Result<()> {
    let target = output_file(path).in_file(path)?;
    let folder = target.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder).map_err(|error| Error::file(path, format!("cannot make its folder: {error}")))?;
    let mut file = AtomicWriteFile::open(&target).in_file(path)?;
    write(&Scratch::beside(&target), &mut BufWriter::with_capacity(1 << 20, &mut file))?;
    file.commit().in_file(path)
}

fn write_tiles(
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

/// Writes every tile that `record` gives, with edits.
fn copy_tiles(
    mut description: Description,
    record: impl Fn(TileKey) -> Result<Record> + Sync,
    edits: &Edits,
    output: &Path,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<()> {
    output_file(output).in_file(output)?;
    if !edits.is_empty() {
        let layout = &mut description.layout;
        let roots = Window::of_roots(layout).keys().map(|key| Ok(record(key)?.to_tile(layout, key)?.into()));
        layout.unedited = Some(Relief::of(layout, &roots.collect::<Result<Vec<_>>>()?));
    }
    let roomy = Layout { height_range: [-Layout::MAX_STEPS, Layout::MAX_STEPS], ..description.layout };
    let roomy = if roomy.validate().is_ok() { roomy } else { description.layout };
    let edited = |key| {
        let old = record(key)?;
        let tile = edits.applied_to(&roomy, old.to_tile(&roomy, key)?)?;
        Ok::<_, Error>(Record { voids: old.voids, ..Record::from_tile(&tile) })
    };

    // The height range and each parent's error depend on tiles that are written later, so those are looked at first.
    let keys = Vec::from_iter(edits.tiles(&roomy).collect::<BTreeSet<_>>());
    let mut details: BTreeMap<_, _> =
        keys.par_iter().map(|&key| Ok((key, edited(key)?.detail))).collect::<Result<_>>()?;
    for key in keys {
        let (own, [low, high]) = (details[&key], &mut description.layout.height_range);
        if key.level == 0 {
            (*low, *high) = (own.range[0].min(*low), own.range[1].max(*high));
        }
        if let Some(parent) = details.get_mut(&TileKey::new(key.level + 1, key.x / 2, key.z / 2)) {
            parent.error = parent.error.max(own.error);
        }
    }
    let latest = |key| match details.get(&key) {
        Some(&detail) => Ok(Record { detail, ..edited(key)? }),
        None => record(key),
    };
    write_tiles(&description, latest, output, progress)
}
