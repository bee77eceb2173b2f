//! Which edits are saved, and the one question before any are dropped: save, discard or cancel.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread::JoinHandle;

use hiz_terrain::Heightmap;
use os_display::Quotable;

use super::new_file::NewFile;
use crate::error::Result;
use crate::window::{Exit, ExitDecision, Session, Viewer};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SaveChoice {
    Save,
    Discard,
    Cancel,
}

#[derive(Debug, PartialEq)]
pub struct Question {
    pub title: String,
    pub detail: String,
    pub choices: Vec<SaveChoice>,
}

struct Saving {
    thread: JoinHandle<hiz_terrain::Result<()>>,
    file: NewFile,
    /// The brush's revision that is being written.
    revision: Option<u64>,
    percent: Arc<AtomicU32>,
}

/// The state of one terrain's edits.
#[derive(Default)]
pub struct Unsaved {
    /// The brush's revision that was last saved, or discarded.
    settled: Option<u64>,
    saving: Option<Saving>,
    /// Why the last save failed, until the next begins.
    failure: Option<String>,
}

impl Unsaved {
    pub fn any_in(&self, session: &Session) -> bool {
        session.brush.revision().is_some_and(|revision| Some(revision) != self.settled)
    }

    /// Starts to write the terrain with its edits, on another thread.
    pub fn save(&mut self, session: &Session) -> Result {
        if self.saving.is_some() {
            return Err("the last save is not done yet".into());
        }
        let started = start_saving(session);
        self.failure = started.as_ref().err().map(ToString::to_string);
        self.saving = Some(started.map_err(|error| format!("the terrain was not saved: {error}"))?);
        Ok(())
    }

    /// A line about the save that is under way.
    pub fn progress(&self) -> Option<String> {
        Some(format!("saving: {}%", self.saving.as_ref()?.percent.load(Ordering::Relaxed)))
    }

    /// Takes in a save that has ended.
    pub fn poll(&mut self, viewer: &mut Viewer) {
        if self.saving.as_ref().is_some_and(|saving| saving.thread.is_finished()) {
            self.wait(viewer).unwrap_or_else(|error| viewer.notify(format!("error: {error}")));
        }
    }

    /// Blocks until no save is under way. Edits count as saved only once their file has its name.
    fn wait(&mut self, viewer: &mut Viewer) -> Result {
        let Some(Saving { thread, file, revision, .. }) = self.saving.take() else { return Ok(()) };
        let path = file.finish(joined(thread));
        self.failure = path.as_ref().err().map(ToString::to_string);
        let path = path.map_err(|error| format!("the terrain was not saved: {error}"))?;
        self.settled = revision;
        viewer.notify(format!("saved {}", path.maybe_quote()));
        Ok(())
    }

    /// Saves what is neither saved nor discarded, for when no question can be asked.
    pub fn save_and_wait(&mut self, viewer: &mut Viewer) -> Result {
        let earlier = self.wait(viewer);
        if !self.any_in(&viewer.session) {
            return earlier;
        }
        viewer.notify("the window ended with unsaved edits, so they are being saved");
        self.save(&viewer.session)?;
        self.wait(viewer)
    }

    /// Whether an exit may be taken, given what the user has chosen since the last call.
    pub fn judge(&mut self, session: &Session, exit: &Exit, choice: Option<SaveChoice>) -> ExitDecision {
        match choice.filter(|choice| self.choices(exit).contains(choice)) {
            Some(SaveChoice::Cancel) => return ExitDecision::Stay,
            Some(SaveChoice::Discard) => (self.settled, self.saving) = (session.brush.revision(), None),
            // A failure is shown in the dialog.
            Some(SaveChoice::Save) => _ = self.save(session),
            None => {}
        }
        if self.any_in(session) || self.saving.is_some() { ExitDecision::Wait } else { ExitDecision::Go }
    }

    fn choices(&self, exit: &Exit) -> Vec<SaveChoice> {
        let offered = [
            (SaveChoice::Save, self.saving.is_none()),
            // Only the end of the program stops a save.
            (SaveChoice::Discard, self.saving.is_none() || !matches!(exit, Exit::Open(_))),
            (SaveChoice::Cancel, !matches!(exit, Exit::Fail(_))),
        ];
        offered.into_iter().filter_map(|(choice, is_offered)| is_offered.then_some(choice)).collect()
    }

    pub fn question(&self, session: &Session, exit: &Exit) -> Question {
        let (before, cause) = match exit {
            Exit::Quit => ("quitting".into(), String::new()),
            Exit::Open(next) => (format!("opening {}", next.world.name.maybe_quote()), String::new()),
            Exit::Fail(cause) => ("quitting".into(), format!("The terrain can no longer be drawn: {cause}\n")),
        };
        let (title, detail) = match (self.progress(), &self.failure) {
            (Some(progress), _) => (format!("Saving your edits before {before}"), progress),
            (None, Some(failure)) => {
                (format!("Save your edits before {before}?"), format!("The save failed: {failure}"))
            }
            (None, None) => (
                format!("Save your edits before {before}?"),
                format!(
                    "They go into a new file, edited-N.hzt, and {} stays as it is.",
                    session.world.name.maybe_quote()
                ),
            ),
        };
        Question { title, detail: cause + &detail, choices: self.choices(exit) }
    }
}

fn start_saving(Session { world, brush, .. }: &Session) -> Result<Saving> {
    let (edits, map) = (world.landscape.terrain.edits().clone(), world.heightmap.clone());
    let maker = world.maker.clone().ok_or("its tiles are not at hand")?;
    let (file, percent) = (NewFile::new("edited", "hzt")?, Arc::<AtomicU32>::default());
    let (path, shared) = (file.temporary(), percent.clone());
    let report = move |fraction: f64| shared.store((100.0 * fraction) as u32, Ordering::Relaxed);
    let thread = std::thread::Builder::new().spawn(move || match map {
        Some(map) => map.save(&edits, &path, report),
        None => Heightmap::save_tiles(&*maker, &edits, &path, report),
    })?;
    Ok(Saving { thread, file, revision: brush.revision(), percent })
}

pub fn joined<T>(thread: JoinHandle<hiz_terrain::Result<T>>) -> Result<T> {
    Ok(thread.join().map_err(|_| "the file could not be read or written")??)
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use glam::DVec2;
    use hiz_terrain::Camera;

    use super::*;
    use crate::desktop::Cli;
    use crate::world::World;

    fn sculpted() -> Session {
        let plain = Heightmap::from_metres(65, 65, [1.0; 2], &[10.0; 65 * 65]).unwrap();
        let world = World::made_by("plain".into(), Arc::new(plain)).unwrap();
        let mut session = Session::new(world, &Cli::parse_from(["hiz-terrain"]).window.draw).unwrap();
        session.brush.next_kind();
        session.brush.aim(
            &session.world.landscape.terrain,
            &Camera::new([32.0, 90.0, 32.0], 0.0, -90.0),
            DVec2::ZERO,
            [64, 64],
        );
        session.brush.work(&mut session.world.landscape, true, 0.1).unwrap();
        session
    }

    #[test]
    fn a_fatal_error_asks_with_its_cause_and_cannot_be_cancelled() {
        let (session, mut unsaved, exit) = (sculpted(), Unsaved::default(), Exit::Fail("out of memory".into()));
        assert!(unsaved.question(&session, &exit).detail.contains("out of memory"));
        assert_eq!(unsaved.judge(&session, &exit, Some(SaveChoice::Cancel)), ExitDecision::Wait);
        assert_eq!(unsaved.judge(&session, &exit, Some(SaveChoice::Discard)), ExitDecision::Go);
    }

    #[test]
    fn a_smaller_device_does_not_cost_the_edits() {
        let mut session = sculpted();
        session.world.fit(64).unwrap();
        assert_eq!(session.world.landscape.terrain.edits().len(), 1);
    }
}
