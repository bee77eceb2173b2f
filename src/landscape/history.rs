//! The history of a landscape's changes: for saved games, and for keeping copies of a world alike over a network.

use std::collections::HashSet;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::Landscape;
use super::change::{Change, ChangeRun, MAX_BYTES};
use crate::caves::block::Block;
use crate::caves::lattice::Span;
use crate::error::{Error, Result, require};
use crate::sources::fault::{InFile, Outcome};
use crate::sources::input::Input;
use crate::terrain::hit::PlantId;
use crate::terrain::road::{MAX_ROAD_SEGMENTS, RoadBed};
use crate::terrain::stroke::Stroke;

#[derive(Debug, Default)]
pub(super) struct History {
    changes: Vec<Change>,
    /// The running checksum after each of the first changes, as far as it has been needed.
    checksums: Vec<u32>,
    /// The ids of the terrain and the caves that they were made to, since a host may replace either.
    terrain: u64,
    caves: Option<u64>,
    /// How many of the caves' fills are among them. A host makes those through the caves themselves.
    fills: usize,
}

impl History {
    /// The checksum of the first `count` changes, which it must have.
    fn checksum(&mut self, count: usize) -> u32 {
        for change in self.changes.iter().take(count).skip(self.checksums.len()) {
            self.checksums.push(change.checksum(self.checksums.last().copied().unwrap_or(0)));
        }
        self.checksums[..count].last().copied().unwrap_or(0)
    }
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
        let History { changes, checksums, terrain, caves, fills } = &mut self.history;
        if std::mem::replace(terrain, self.terrain.id) != self.terrain.id {
            changes.retain(|change| matches!(change, Change::RemovePlant(_) | Change::Fill { .. }));
            changes.extend(self.terrain.edits().strokes.iter().map(Change::from));
            checksums.clear();
        }
        let id = self.caves.as_ref().map(|caves| caves.id);
        if std::mem::replace(caves, id) != id {
            changes.retain(|change| !matches!(change, Change::Fill { .. }));
            checksums.clear();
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

    /// Whether the [edits](crate::Terrain::edits) are all that has been changed, and none of them is a road. A baked
    /// file's tiles can then hold all changes.
    #[doc(hidden)]
    pub fn has_only_dabs(&mut self) -> bool {
        self.history().iter().all(|change| matches!(change, Change::Dab(_) | Change::Undo(_)))
    }

    /// Some of the changes, by their numbers from 0, as a message for [`Landscape::apply_changes`]. One edit takes
    /// about 60 bytes.
    pub fn encode_changes(&mut self, numbers: Range<usize>) -> Result<Vec<u8>> {
        let (terrain, history) = (self.terrain.fingerprint()?, self.history());
        let lacking = || Error::Invalid(format!("there are {} changes, so not {numbers:?}", history.len()));
        let changes = history.get(numbers.clone()).ok_or_else(lacking)?.to_vec();
        ChangeRun { terrain, first: numbers.start as u64, earlier: self.history.checksum(numbers.start), changes }
            .encode()
    }

    /// Makes the changes of a message from another copy of this world. Copies that take the same changes in the same order
    /// have the same ground, plants and blocks, bit for bit.
    ///
    /// Changes that it has already are skipped. It fails, and changes nothing, if the message is damaged or for another
    /// terrain, if an earlier message is missing, or if this copy has made other changes before them or in
    /// their place. [`Landscape::replace_changes`] then makes the copies alike again.
    pub fn apply_changes(&mut self, message: &[u8]) -> Result<()> {
        let ChangeRun { first, earlier, mut changes, .. } = self.decode(message)?;
        let history = self.history();
        let count = history.len();
        require!(first <= count as u64, "the changes begin at number {first}, and only {count} have been made here");
        let new = changes.split_off((count - first as usize).min(changes.len()));
        let is_alike =
            history[first as usize..].starts_with(&changes) && self.history.checksum(first as usize) == earlier;
        require!(is_alike, "other changes have been made here, so this copy needs all changes anew");
        self.replay(new, false)
    }

    /// Replaces all changes with those of a message that begins at number 0, or of a saved game's bytes. It is for a
    /// copy that has gone its own way, as when the server has loaded a game. If it fails, the world stays as it was.
    pub fn replace_changes(&mut self, message: &[u8]) -> Result<()> {
        let ChangeRun { first, changes, .. } = self.decode(message)?;
        require!(first == 0, "these are only the changes from number {first} on");
        self.history();
        self.replay(changes, true)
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
        let mut load = || -> Outcome<()> { Ok(self.replace_changes(&Input::at(path).bytes_within(MAX_BYTES >> 20)?)?) };
        load().in_file(path)
    }

    fn decode(&mut self, bytes: &[u8]) -> Result<ChangeRun> {
        let run = ChangeRun::decode(bytes)?;
        require!(run.terrain == self.terrain.fingerprint()?, "the changes were made to another terrain");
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
            self.history.checksums.clear();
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
