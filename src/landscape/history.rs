//! The history of a landscape's changes: for saved games, and for keeping copies of a world alike over a network.

use std::collections::HashSet;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::Landscape;
use super::change::{Change, ChangeRun, MAX_BYTES, fingerprint};
use crate::caves::block::Block;
use crate::caves::lattice::Span;
use crate::error::{Error, Result, require};
use crate::sources::fault::{InFile, Outcome, ensure};
use crate::terrain::hit::PlantId;
use crate::terrain::road::{MAX_ROAD_SEGMENTS, RoadBed};
use crate::terrain::stroke::Stroke;

#[derive(Debug, Default)]
pub(super) struct History {
    changes: Vec<Change>,
    /// The ids of the terrain and the caves that they were made to, since a host may replace either.
    terrain: u64,
    caves: Option<u64>,
    /// How many of the caves' fills are among them. A host makes those through the caves themselves.
    fills: usize,
}

/// What some changes come to, once they have been checked.
#[derive(Default)]
struct Outcomes {
    /// How many of the earlier strokes stay.
    kept: usize,
    strokes: Vec<Stroke>,
    removed: HashSet<PlantId>,
    fills: Vec<(Span, Block)>,
}

impl Landscape {
    /// The history, brought up to date.
    fn history(&mut self) -> &mut Vec<Change> {
        let History { changes, terrain, caves, fills } = &mut self.history;
        if std::mem::replace(terrain, self.terrain.id) != self.terrain.id {
            changes.retain(|change| matches!(change, Change::RemovePlant(_) | Change::Fill { .. }));
            changes.extend(self.terrain.edits().strokes.iter().map(Change::from));
        }
        let id = self.caves.as_ref().map(|caves| caves.id);
        if std::mem::replace(caves, id) != id {
            changes.retain(|change| !matches!(change, Change::Fill { .. }));
            *fills = 0;
        }
        let all = self.caves.as_ref().map_or(&[][..], |caves| &caves.fills);
        changes.extend(all[std::mem::replace(fills, all.len())..].iter().map(Change::from));
        changes
    }

    /// Makes one change, and records it.
    pub(super) fn change(&mut self, change: Change) -> Result<()> {
        self.history();
        self.replay(vec![change], false)
    }

    /// How many changes have been made: edits, roads, undos, removed plants and boxes of blocks.
    pub fn change_count(&mut self) -> usize {
        self.history().len()
    }

    /// Some of the changes, by their numbers from 0, as a message for [`Landscape::apply_changes`]. One edit takes
    /// about 60 bytes.
    pub fn encode_changes(&mut self, numbers: Range<usize>) -> Result<Vec<u8>> {
        let (terrain, history) = (fingerprint(self.terrain.source_layout()), self.history());
        let lacking = || Error::Invalid(format!("there are {} changes, so not {numbers:?}", history.len()));
        let changes = history.get(numbers.clone()).ok_or_else(lacking)?.to_vec();
        ChangeRun { terrain, first: numbers.start as u64, changes }.encode()
    }

    /// Makes the changes of a message from another copy of this world. Copies that take the same changes in the same order
    /// have the same ground, plants and blocks, bit for bit.
    ///
    /// Changes that it has already are skipped. It fails, and changes nothing, if the message is damaged or for another
    /// terrain, if an earlier message is missing, or if this copy has made other changes in their place.
    pub fn apply_changes(&mut self, message: &[u8]) -> Result<()> {
        let ChangeRun { first, mut changes, .. } = self.decode(message)?;
        let history = self.history();
        let count = history.len();
        require!(first <= count as u64, "the changes begin at number {first}, and only {count} have been made here");
        let new = changes.split_off((count - first as usize).min(changes.len()));
        require!(history[first as usize..].starts_with(&changes), "other changes have been made here in their place");
        self.replay(new, false)
    }

    /// Writes all changes to a file, whole or not at all. The terrain itself, its look, its kinds of plant, the mazes
    /// and block models of its caves, and instances are not in it: the game sets those up before it loads.
    pub fn save_game(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let count = self.change_count();
        let bytes = self.encode_changes(0..count)?;
        let write = || -> Outcome<()> {
            let mut file = atomic_write_file::AtomicWriteFile::open(&path)?;
            file.write_all(&bytes)?;
            Ok(file.commit()?)
        };
        write().in_file(path.as_ref())
    }

    /// Replaces all changes with those of a saved game. If the file is cut off, damaged or for another terrain, it
    /// fails, and the world stays as it was.
    pub fn load_game(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let mut load = || -> Outcome<()> {
            let metadata = path.metadata()?;
            ensure!(metadata.is_file() && metadata.len() <= MAX_BYTES, "a saved game is a file of up to 256 MiB");
            let ChangeRun { first, changes, .. } = self.decode(&std::fs::read(path)?)?;
            ensure!(first == 0, "it holds only the changes from number {first} on");
            self.history();
            Ok(self.replay(changes, true)?)
        };
        load().in_file(path)
    }

    fn decode(&self, bytes: &[u8]) -> Result<ChangeRun> {
        let run = ChangeRun::decode(bytes)?;
        require!(run.terrain == fingerprint(self.terrain.source_layout()), "the changes were made to another terrain");
        Ok(run)
    }

    /// Checks changes that follow so many strokes.
    fn check(&self, changes: &[Change], strokes: usize) -> Result<Outcomes> {
        let (mut all, mut segments) = (Outcomes { kept: strokes, ..Outcomes::default() }, 0);
        for change in changes {
            match *change {
                Change::Dab(dab) => dab.validate().map(|()| all.strokes.push(Stroke::Dab(dab)))?,
                Change::Road(ref plan) => {
                    let road = RoadBed::new(plan.clone(), self.terrain.source_layout())?;
                    segments += road.segments.len();
                    require!(
                        segments <= MAX_ROAD_SEGMENTS,
                        "the roads are past the limit of {MAX_ROAD_SEGMENTS} segments"
                    );
                    all.strokes.push(Stroke::Road(Arc::new(road)));
                }
                Change::Undo(count) => {
                    let left = ((all.kept + all.strokes.len()) as u64).saturating_sub(count) as usize;
                    for undone in all.strokes.drain(left.saturating_sub(all.kept)..) {
                        segments -= undone.road().map_or(0, |road| road.segments.len());
                    }
                    all.kept = all.kept.min(left);
                }
                Change::RemovePlant(id) => _ = all.removed.insert(id.into()),
                Change::Fill { first, size, block } => {
                    let block = Block::from_bits(block)
                        .ok_or_else(|| Error::Invalid("a block is of an unknown kind".into()))?;
                    all.fills.push((Span { first, size }, block));
                }
            }
        }
        Ok(all)
    }

    /// Makes changes after those so far, or in their place. All that can fail comes before anything has changed.
    fn replay(&mut self, changes: Vec<Change>, replaces: bool) -> Result<()> {
        let Outcomes { mut kept, mut strokes, removed, fills } =
            self.check(&changes, if replaces { 0 } else { self.terrain.edits().len() })?;
        require!(
            fills.is_empty() || self.caves.is_some(),
            "the changes set blocks, so the landscape needs its caves first"
        );
        let (mut new_caves, mut new_fills) = (None, &fills[..]);
        if let Some(caves) = &self.caves {
            // What is built already stays, if the new fills only add to it.
            let earlier = if replaces { &[][..] } else { &caves.fills };
            let only_adds = !replaces || fills.starts_with(&caves.fills);
            new_fills = if only_adds { &fills[caves.fills.len() - earlier.len()..] } else { &[] };
            if !only_adds || !new_fills.is_empty() {
                new_caves = Some(caves.refilled(earlier.iter().chain(&fills).copied())?).filter(|_| !only_adds);
            }
        }
        let same =
            self.terrain.edits().strokes[kept..].iter().zip(&strokes).take_while(|(old, new)| old == new).count();
        kept += strokes.drain(..same).count();
        if kept < self.terrain.edits().len() || !strokes.is_empty() {
            self.terrain.replace_strokes(kept, strokes)?;
            self.edited_in = Some(self.terrain.round);
        }

        self.caves = new_caves.or(self.caves.take());
        if let Some(caves) = &mut self.caves {
            new_fills.iter().try_for_each(|&(span, block)| caves.fill_span(span, block))?;
            (self.history.caves, self.history.fills) = (Some(caves.id), caves.fills.len());
        }
        if replaces {
            self.plants.removed.clone().difference(&removed).for_each(|&plant| self.plants.set_removed(plant, false));
            self.history.changes.clear();
        }
        removed.into_iter().for_each(|plant| self.plants.set_removed(plant, true));
        self.history.changes.extend(changes);
        self.follow_changes();
        Ok(())
    }

    /// Lets the caves know of edits, and the terrain of blocks that are still to be built.
    pub(super) fn follow_changes(&mut self) {
        self.caves.iter_mut().for_each(|caves| caves.follow(&mut self.terrain));
    }
}
