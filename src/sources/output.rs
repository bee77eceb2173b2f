//! Writes a baked file: to a path, whole or not at all, or to a stream.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use rayon::prelude::*;

use super::atomic_file::write_whole;
use super::demo::Demo;
use super::heightmap::Heightmap;
use super::hzt::{Attachments, Description, HztReader, HztWriter, Record};
use super::input::Input;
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
    /// A baked file keeps the [scene](crate::Scene::open) that it holds. A landscape's own look, plants and blocks and
    /// [`Terrain::set_exaggeration`](crate::Terrain::set_exaggeration) are not saved.
    /// If there are edits, a damaged tile does not fail the save: it is logged, and is damaged in the new file too.
    pub fn save(&self, edits: &Edits, output: impl AsRef<Path>, progress: impl Fn(f64) + Sync) -> Result<()> {
        self.attachments().save(Some(self), edits, output.as_ref(), progress)
    }

    pub(super) fn attachments(&self) -> Attachments {
        let names = self.reader.description.files.iter().map(|file| &file.name);
        Attachments(names.map(|name| (name.clone(), Input::at(&self.name.join(name)))).collect())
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
        let record = |key| Ok(Record::from_tile(&make_checked(maker, key)?));
        write_whole(output, |_, out| {
            let target = Target { out, name: output, files: &Attachments::default(), progress: &progress };
            copy_tiles(Description::of_generated(maker.layout()), &record, edits, target)
        })
    }
}

impl Attachments {
    /// Writes a baked file that holds these files, and a heightmap with edits. With `None` it holds no tiles.
    pub fn save(
        &self,
        map: Option<&Heightmap>,
        edits: &Edits,
        output: &Path,
        progress: impl Fn(f64) + Sync,
    ) -> Result<()> {
        write_whole(output, |_, out| self.save_to(map, edits, out, output, progress))
    }

    /// The same with no disk, as in a browser. After an error, `out` holds part of a file. `name` is for errors.
    pub fn save_to(
        &self,
        map: Option<&Heightmap>,
        edits: &Edits,
        out: &mut dyn Write,
        name: &Path,
        progress: impl Fn(f64) + Sync,
    ) -> Result<()> {
        let Some(map) = map else {
            let description = Description { without_tiles: true, ..Description::of_generated(Demo::new()?.layout()) };
            return HztWriter::new(out, name, description, self)?.finish();
        };
        let target = Target { out, name, files: self, progress: &progress };
        copy_tiles(map.reader.description.clone(), &|key| map.record(key), edits, target)
    }
}

/// A baked file that is to be written.
struct Target<'a> {
    out: &'a mut dyn Write,
    /// What errors call it.
    name: &'a Path,
    files: &'a Attachments,
    progress: &'a (dyn Fn(f64) + Sync),
}

fn write_tiles(
    description: Description,
    encoded: impl Fn(TileKey) -> Result<Vec<u8>> + Sync,
    Target { out, name, files, progress }: Target,
) -> Result<()> {
    let layout = &description.layout;
    let level = |level| tiles_of(layout, level).points().map(move |at| TileKey::new(level, at.x, at.y));
    let keys: Vec<_> = (0..layout.levels()).flat_map(level).collect();
    let stage = ProgressStage::new(progress, 0.0..1.0, keys.len() as u64);
    let mut writer = HztWriter::new(out, name, description, files)?;
    for batch in keys.chunks(512) {
        let records: Vec<_> = batch.par_iter().map(|&key| encoded(key)).collect::<Result<_>>()?;
        batch.iter().zip(records).try_for_each(|(&key, record)| writer.add(key, &record))?;
        stage.advance(batch.len() as u64);
    }
    writer.finish()
}

/// Writes every tile that `record` gives, with edits.
fn copy_tiles(
    mut description: Description,
    record: &(dyn Fn(TileKey) -> Result<Record> + Sync),
    edits: &Edits,
    target: Target,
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
    write_tiles(description, encoded, target)
}
