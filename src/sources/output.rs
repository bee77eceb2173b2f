//! Writes a baked file: to a path, whole or not at all, or to a stream.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use rayon::prelude::*;

use super::atomic_file::write_whole;
use super::heightmap::Heightmap;
use super::hzt::{Description, HztReader, HztWriter, Record};
use super::progress::ProgressStage;
use super::pyramid::tiles_of;
use crate::error::{Error, Result};
use crate::terrain::layout::{Layout, Relief, TileKey};
use crate::terrain::patch::TileWindow;
use crate::terrain::source::{TileMaker, make_checked};
use crate::terrain::stroke::Edits;

impl Heightmap {
    /// Writes the heightmap as a `.hzt` file with the [edits](crate::Terrain::edits) of a terrain that was made from
    /// it: heights, holes and paint. It keeps the file's place on earth, and treats `output` as [`Heightmap::bake`]
    /// does.
    ///
    /// The look, plants, blocks and [`Terrain::set_exaggeration`](crate::Terrain::set_exaggeration) are not saved.
    /// If there are edits, a damaged tile does not fail the save: it is logged, and is damaged in the new file too.
    pub fn save(&self, edits: &Edits, output: impl AsRef<Path>, progress: impl Fn(f64) + Sync) -> Result<()> {
        let description = Description { layout: self.layout(), ..self.reader.description.clone() };
        let (record, output) = (|key| self.record(key), output.as_ref());
        write_whole(output, |_, out| copy_tiles(description, &record, edits, out, output, &progress))
    }

    /// Like [`Heightmap::save`], for every tile of any terrain, such as a generated one.
    pub fn save_tiles(
        maker: &dyn TileMaker,
        edits: &Edits,
        output: impl AsRef<Path>,
        progress: impl Fn(f64) + Sync,
    ) -> Result<()> {
        let output = output.as_ref();
        maker.layout().validate()?;
        write_whole(output, |_, out| copy_made_tiles(maker, edits, out, output, &progress))
    }

    /// Like [`Heightmap::save_tiles`] with no disk, as in a browser. After an error, `out` holds part of a file.
    #[doc(hidden)]
    pub fn save_tiles_to(
        maker: &dyn TileMaker,
        edits: &Edits,
        mut out: impl Write,
        progress: impl Fn(f64) + Sync,
    ) -> Result<()> {
        maker.layout().validate()?;
        copy_made_tiles(maker, edits, &mut out, Path::new(STREAM_NAME), &progress)
    }
}

/// What errors call an output that has no path.
pub(super) const STREAM_NAME: &str = "the saved terrain";

fn write_tiles(
    description: &Description,
    encoded: impl Fn(TileKey) -> Result<Vec<u8>> + Sync,
    out: &mut dyn Write,
    name: &Path,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<()> {
    let layout = &description.layout;
    let level = |level| tiles_of(layout, level).points().map(move |at| TileKey::new(level, at.x, at.y));
    let keys: Vec<_> = (0..layout.levels()).flat_map(level).collect();
    let stage = ProgressStage::new(progress, 0.0..1.0, keys.len() as u64);
    let mut writer = HztWriter::new(out, name, description)?;
    for batch in keys.chunks(512) {
        let records: Vec<_> = batch.par_iter().map(|&key| encoded(key)).collect::<Result<_>>()?;
        batch.iter().zip(records).try_for_each(|(&key, record)| writer.add(key, &record))?;
        stage.advance(batch.len() as u64);
    }
    writer.finish()
}

fn copy_made_tiles(
    maker: &dyn TileMaker,
    edits: &Edits,
    out: &mut dyn Write,
    name: &Path,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<()> {
    let (layout, source) = (maker.layout(), "generated tiles".into());
    let description = Description {
        layout,
        footprint: None,
        exaggeration: None,
        credit: None,
        source,
        nodata_cells: 0,
        assumptions: vec![],
        warnings: vec![],
    };
    copy_tiles(description, &|key| Ok(Record::from_tile(&make_checked(maker, key)?)), edits, out, name, progress)
}

/// Writes every tile that `record` gives, with edits. `name` is what errors call `out`.
pub(super) fn copy_tiles(
    mut description: Description,
    record: &(dyn Fn(TileKey) -> Result<Record> + Sync),
    edits: &Edits,
    out: &mut dyn Write,
    name: &Path,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<()> {
    /// This is too short to be a record, so a reader reports its tile as damaged.
    const DAMAGED: [u8; 1] = [0];
    let stays_damaged = |error: &Error| {
        !edits.is_empty() && matches!(error, Error::File { cause, .. } if cause.ends_with(HztReader::DAMAGED_TILE))
    };
    description.assumptions.clear();
    if !edits.is_empty() {
        let layout = &mut description.layout;
        let roots = TileWindow::of_roots(layout).keys().map(|key| Ok(record(key)?.to_tile(layout, key)?.into()));
        match roots.collect::<Result<Vec<_>>>() {
            Err(error) if stays_damaged(&error) => {}
            roots => layout.unedited = Some(Relief::of(layout, &roots?)),
        }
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
    let details = keys.par_iter().map(|&key| Ok((key, edited(key)?.detail)));
    let mut details: BTreeMap<_, _> =
        details.filter(|detail| !detail.as_ref().is_err_and(stays_damaged)).collect::<Result<_>>()?;
    for key in keys {
        let Some(&own) = details.get(&key) else { continue };
        let [low, high] = &mut description.layout.height_range;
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
    let encoded = |key| match latest(key) {
        Err(error) if stays_damaged(&error) => {
            log::warn!("{error}; it stays damaged in the saved file");
            Ok(DAMAGED.to_vec())
        }
        other => other.map(|record| record.encode()),
    };
    write_tiles(&description, encoded, out, name, progress)
}
