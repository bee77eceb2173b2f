//! From the files that a user names to one grid of height steps, with a note of all that had to be assumed.

mod border;
mod heights;
mod layer;
mod mosaic;
mod named_tiles;
mod nodata;
mod part;
mod quantiser;
mod spikes;

use std::io::Write;
use std::path::{Path, PathBuf};

use glam::DVec2;
use rayon::prelude::*;

use self::heights::Heights;
use self::mosaic::Mosaic;
use self::part::OrientedRaster;
use self::quantiser::Quantiser;
use self::spikes::Spikes;
use super::crs::{Georeference, System};
use super::fault::{InFile, Outcome, ensure};
use super::footprint::StoredFootprint;
use super::formats::{self, Raster};
use super::hzt::{Attachments, Description, HztWriter};
use super::input::Input;
use super::notes::Notes;
use super::options::{ReadOptions, SampleKind};
use super::progress::{ProgressFn, ProgressStage};
use super::pyramid::{self, Grid, GridWriter, READING_SHARE, Scratch};
use crate::error::{Error, Result, require};
use crate::geometry::rect::Rect;
use crate::terrain::layout::Layout;

/// Lists of notes are cut short past this, since each tile of a set may add its own.
const MAX_NOTES: usize = 20;

/// Ground whose relief is this many times its width was not measured in metres.
const STEEPEST_MAP: f64 = 3.0;

/// The files that some paths stand for: a folder stands for the tiles in it.
pub(crate) fn files_of(paths: &[&Path]) -> Result<Vec<Input>> {
    require!(!paths.is_empty(), "no file to open");
    let mut files = Vec::new();
    for &path in paths {
        files.extend(if path.is_dir() { tiles_in(path).in_file(path)? } else { vec![path.into()] });
    }
    Ok(files.iter().map(|file| Input::at(file)).collect())
}

fn tiles_in(folder: &Path) -> Outcome<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") && !entry.path().is_dir() {
            files.push(entry.path());
        }
    }
    let tiles = likeliest_tiles(files);
    ensure!(!tiles.is_empty(), "the folder holds no elevation file; its subfolders are not searched");
    Ok(tiles)
}

/// Those of some files that are most surely heightmaps, in order.
pub(crate) fn likeliest_tiles(files: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut ranked: Vec<_> = files.into_iter().filter_map(|path| Some((formats::tile_rank(&path)?, path))).collect();
    ranked.sort();
    ranked.chunk_by(|a, b| a.0 == b.0).take(1).flatten().map(|(_, path)| path.clone()).collect()
}

/// Files whose headers have been read and found to make one terrain.
pub(crate) struct Import {
    /// The name that errors about the whole terrain use.
    name: PathBuf,
    parts: Vec<OrientedRaster>,
    mosaic: Mosaic,
    options: ReadOptions,
    notes: Notes,
    /// The files that the bake is to hold beside its tiles.
    pub attachments: Attachments,
}

impl Import {
    pub fn open(name: &Path, files: &[Input], options: &ReadOptions) -> Result<Self> {
        let opened: Vec<_> = files.par_iter().map(|file| formats::open(file, options).in_file(&file.name)).collect();
        Self::new(name, opened.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect(), options)
    }

    pub fn new(name: &Path, rasters: Vec<Raster>, options: &ReadOptions) -> Result<Self> {
        let mut parts: Vec<_> =
            rasters.into_iter().map(|raster| OrientedRaster::new(raster, options.flip_rows)).collect();
        let mut notes = Notes::default();
        for raster in parts.iter_mut().map(|part| &mut part.raster) {
            if options.encoding.is_some() && raster.kind != SampleKind::PACKED_RGB {
                return Err(Error::file(&raster.input.name, formats::NOT_PACKED));
            }
            notes.append(std::mem::take(&mut raster.notes));
        }
        let mut mosaic = Mosaic::new(&parts, &mut notes).in_file(name)?;
        if let Some(spacing) = options.spacing {
            mosaic.spacing = Some(spacing.into());
            notes.assumptions.retain(|note| !note.contains("ReadOptions::spacing"));
        }
        if options.height_scale.is_some() || options.height_range.is_some() {
            notes.assumptions.retain(|note| !note.contains("ReadOptions::height_scale"));
        }
        let layout = |spacing: DVec2| Layout::new(mosaic.size.x, mosaic.size.y, spacing.into(), 1.0, [0; 2]);
        layout(DVec2::ONE).validate().in_file(name)?;
        layout(mosaic.spacing.unwrap_or(DVec2::ONE))
            .validate()
            .map_err(|error| Error::file(name, format!("{error}; ReadOptions::spacing sets another")))?;
        Ok(Self {
            name: name.into(),
            parts,
            mosaic,
            options: options.clone(),
            notes,
            attachments: Attachments::default(),
        })
    }

    pub fn samples(&self) -> u64 {
        Rect::of_size(self.mosaic.size).area()
    }

    /// Reads the samples into one grid. Also returns each customary nodata value that it met, with its part.
    fn paint<'a>(
        &self,
        heights: &Heights,
        trusts_declared: bool,
        scratch: &'a Scratch,
        report: ProgressFn,
    ) -> Result<(Grid<'a>, Vec<(usize, f64)>)> {
        let (grid, mut guessed) = (Grid::new(self.mosaic.size, scratch), Vec::new());
        let work = self.mosaic.layers.iter().flat_map(|layer| {
            layer.parts.iter().map(|&(_, rect)| rect.area() + layer.coarse.map_or(0, |it| it.covered(rect).area()))
        });
        let stage = ProgressStage::new(report, 0.0..READING_SHARE, work.sum());
        for layer in &self.mosaic.layers {
            let coarse = layer.coarse.map(|coarse| (coarse, Grid::new(layer.size, scratch)));
            for &(index, rect) in &layer.parts {
                let part = &self.parts[index];
                let nodata = heights::nodata(&part.raster, &self.options, trusts_declared);
                let quantiser = Quantiser::new(nodata, heights.to_steps[index]);
                let painter = GridWriter::new(coarse.as_ref().map_or(&grid, |(_, own)| own), rect, &stage);
                part.stream(&|start, run| painter.paint(start, run, |run, steps| quantiser.convert(run, steps)))?;
                painter.finish()?;
                guessed.extend(quantiser.nodata.guessed().map(|value| (index, value)));
            }
            if let Some((coarse, own)) = coarse {
                let upsample = |&(_, rect): &(usize, Rect)| coarse.upsample(&own, rect, &grid, &stage);
                layer.parts.iter().try_for_each(upsample).in_file(&self.name)?;
            }
        }
        Ok((grid, guessed))
    }

    fn read<'a>(&mut self, heights: &Heights, scratch: &'a Scratch, report: ProgressFn) -> Result<Grid<'a>> {
        let (mut grid, mut guessed) = self.paint(heights, false, scratch, report)?;
        // A sea floor may pass through -9999 m. It is then in a file that declares another value for nodata.
        let is_height = |&(index, value): &(usize, f64)| {
            let steps = heights.to_steps[index].of(value);
            let is_within = |[low, high]: [i32; 2]| f64::from(low) < steps && steps < f64::from(high);
            self.parts[index].raster.nodata.is_some() && grid.range().is_some_and(is_within)
        };
        if guessed.iter().any(is_height) {
            (grid, guessed) = self.paint(heights, true, scratch, &|_| ())?;
        }
        let note = |(_, value)| {
            format!("{value} is nodata, though it is not declared; ReadOptions::nodata = nan makes it a height")
        };
        self.notes.assumptions.extend(guessed.into_iter().map(note));
        Ok(grid)
    }

    fn range_of(&self, grid: &Grid) -> Result<[i32; 2]> {
        let cause = "every sample is nodata; with ReadOptions::nodata = nan every number is a height";
        grid.range().ok_or_else(|| Error::file(&self.name, cause))
    }

    /// The layout with true heights, and without its notes.
    fn plain_layout(&self, heights: &Heights, grid: &Grid) -> Result<Layout> {
        Ok(heights.layout(&self.mosaic, self.range_of(grid)?, 1.0, &mut Notes::default()))
    }

    /// Cells of a tenth of a degree or more pass for metres, until the relief shows that they are not.
    fn correct_guessed_metres(&mut self, layout: &Layout) {
        let ([low, high], size) = (layout.height_range.map(|steps| layout.metres(steps)), self.mosaic.size);
        let is_too_steep = high - low > STEEPEST_MAP * DVec2::from(layout.extent()).max_element();
        let is_guess = |it: &&mut Georeference| it.crs.system == System::GUESSED_METRES && it.could_be_degrees(size);
        if let Some(place) = self.mosaic.place.as_mut().filter(is_guess).filter(|_| is_too_steep) {
            place.crs = System::GUESSED_DEGREES.into();
            self.mosaic.spacing = Some(place.spacing(size));
            self.notes.assumptions.retain(|note| *note != Georeference::guess_note("metres"));
            self.notes.assumptions.push(Georeference::guess_note("degrees"));
        }
    }

    fn find_spikes(&mut self, grid: &Grid, layout: &Layout) -> Result<()> {
        let spikes = Spikes::find(grid, layout, self.options.despike)?;
        match (spikes.count, spikes.describe(layout)) {
            (0, _) => {}
            (_, spikes) if self.options.despike => {
                self.notes.assumptions.push(format!("ReadOptions::despike removed {spikes}"))
            }
            (_, spikes) => self.notes.warnings.push(format!("it has {spikes}; ReadOptions::despike removes them")),
        }
        Ok(())
    }

    /// Reads the samples and writes the baked terrain. `path` names `out` in errors.
    pub fn bake(mut self, scratch: &Scratch, out: &mut dyn Write, path: &Path, report: ProgressFn) -> Result<()> {
        let heights = Heights::new(&self.parts, self.mosaic.spacing, &self.options, &mut self.notes)?;
        let grid = self.read(&heights, scratch, report)?;
        if heights.are_metres() && self.options.spacing.is_none() {
            self.correct_guessed_metres(&self.plain_layout(&heights, &grid)?);
        }
        if heights.are_metres() || self.options.despike {
            self.find_spikes(&grid, &self.plain_layout(&heights, &grid)?)?;
        }

        let range = self.range_of(&grid)?;
        let layout = heights.layout(&self.mosaic, range, self.options.exaggerate.unwrap_or(1.0), &mut self.notes);
        layout.validate().in_file(&self.name)?;
        self.notes.warnings.extend(heights.misplaced_range(&self.parts, range, &self.options));
        self.notes.warnings.extend(heights.wrong_encoding(range, &self.options));
        if self.options.nodata.is_none() && self.parts.iter().all(|part| part.raster.nodata != Some(0.0)) {
            self.notes.warnings.extend(border::of_zeros(&grid, &layout, heights.to_steps[0].of(0.0).round() as i32)?);
        }
        let description = Description {
            exaggeration: self.options.exaggerate,
            layout,
            footprint: self.mosaic.place.as_ref().and_then(|place| StoredFootprint::new(place, self.mosaic.size)),
            source: self.source(),
            credit: self.notes.credit.take(),
            nodata_cells: grid.voids(),
            assumptions: distinct(self.notes.assumptions),
            warnings: distinct(self.notes.warnings),
            ..Description::of_generated(layout)
        };
        let mut writer = HztWriter::new(out, path, description, &self.attachments)?;
        pyramid::build(&layout, &grid, &mut writer, report).in_file(&self.name)?;
        writer.finish()
    }

    fn source(&self) -> String {
        let kinds = self.parts.iter().map(|part| match part.raster.kind {
            SampleKind::PACKED_RGB => format!("{} (packed RGB)", part.raster.format),
            kind => format!("{} ({kind})", part.raster.format),
        });
        let kinds = distinct(kinds.collect()).join(", ");
        if self.parts.len() == 1 { kinds } else { format!("{} tiles of {kinds}", self.parts.len()) }
    }
}

fn distinct(all: Vec<String>) -> Vec<String> {
    let mut kept = Vec::new();
    for note in all {
        if kept.len() < MAX_NOTES && !kept.contains(&note) {
            kept.push(note);
        }
    }
    kept
}
