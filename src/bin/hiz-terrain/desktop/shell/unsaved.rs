//! Which edits are saved, and the one question before any are dropped: save, discard or cancel.

use std::path::{Path, PathBuf};

use os_display::Quotable;

use super::new_file::NewFile;
use crate::desktop::Task;
use crate::error::Result;
use crate::saved_scene::SavedScene;
use crate::window::{Exit, ExitDecision, Session, Viewer};

/// The name of the files that F2 and the question save.
pub const EDITED: &str = "edited";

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
    task: Task<()>,
    file: NewFile,
    /// The brush's revision that is being written.
    revision: Option<u64>,
}

/// The state of one terrain's edits.
#[derive(Default)]
pub struct Unsaved {
    /// The brush's revision that was last saved, or discarded.
    settled: Option<u64>,
    saving: Option<Saving>,
    /// Why the last save failed, until the next begins.
    failure: Option<String>,
    /// Where files go. The empty path is the current folder.
    pub folder: PathBuf,
    /// The file that was last saved, until it is taken.
    pub saved: Option<PathBuf>,
}

impl Unsaved {
    pub fn any_in(&self, session: &Session) -> bool {
        session.brush.revision().is_some_and(|revision| Some(revision) != self.settled)
    }

    /// Starts on another terrain, which has no edits.
    pub fn reset(&mut self) {
        (self.settled, self.saving, self.failure) = (None, None, None);
    }

    /// Notes that a file holds the edits of a revision.
    pub fn settle(&mut self, revision: Option<u64>, path: PathBuf, viewer: &mut Viewer) {
        viewer.notify(format!("saved {}", path.maybe_quote()));
        (self.settled, self.saved) = (revision, Some(path));
    }

    /// Starts to write a baked file with the scene and its edits, on another thread.
    pub fn save(&mut self, stem: &str, viewer: &mut Viewer) -> Result {
        if self.saving.is_some() {
            return Err("the last save is not done yet".into());
        }
        let started = start_saving(&self.folder, stem, viewer);
        self.failure = started.as_ref().err().map(ToString::to_string);
        self.saving = Some(started.map_err(|error| format!("the terrain was not saved: {error}"))?);
        Ok(())
    }

    /// A line about the save that is under way.
    pub fn progress(&self) -> Option<String> {
        Some(format!("saving: {:.0}%", 100.0 * self.saving.as_ref()?.task.progress()))
    }

    /// Takes in a save that has ended.
    pub fn poll(&mut self, viewer: &mut Viewer) {
        if self.saving.as_ref().is_some_and(|saving| saving.task.is_finished()) {
            self.wait(viewer).unwrap_or_else(|error| viewer.notify(format!("error: {error}")));
        }
    }

    /// Blocks until no save is under way. Edits count as saved only once their file has its name.
    fn wait(&mut self, viewer: &mut Viewer) -> Result {
        let Some(Saving { mut task, file, revision }) = self.saving.take() else { return Ok(()) };
        let path = file.finish(task.wait().map_err(Into::into));
        self.failure = path.as_ref().err().map(ToString::to_string);
        let path = path.map_err(|error| format!("the terrain was not saved: {error}"))?;
        self.settle(revision, path, viewer);
        Ok(())
    }

    /// Saves what is neither saved nor discarded, for when no question can be asked.
    pub fn save_and_wait(&mut self, viewer: &mut Viewer) -> Result {
        let earlier = self.wait(viewer);
        if !self.any_in(&viewer.session) {
            return earlier;
        }
        viewer.notify("the window ended with unsaved edits, so they are being saved");
        self.save(EDITED, viewer)?;
        self.wait(viewer)
    }

    /// Whether an exit may be taken, given what the user has chosen since the last call.
    pub fn judge(&mut self, viewer: &mut Viewer, exit: &Exit, choice: Option<SaveChoice>) -> ExitDecision {
        match choice.filter(|choice| self.choices(exit).contains(choice)) {
            Some(SaveChoice::Cancel) => return ExitDecision::Stay,
            Some(SaveChoice::Discard) => (self.settled, self.saving) = (viewer.session.brush.revision(), None),
            // A failure is shown in the dialog.
            Some(SaveChoice::Save) => _ = self.save(EDITED, viewer),
            None => {}
        }
        if self.any_in(&viewer.session) || self.saving.is_some() { ExitDecision::Wait } else { ExitDecision::Go }
    }

    fn choices(&self, exit: &Exit) -> Vec<SaveChoice> {
        let offered = [
            (SaveChoice::Save, self.saving.is_none()),
            // Only the end of the program stops a save.
            (SaveChoice::Discard, self.saving.is_none() || !matches!(exit, Exit::Open(..))),
            (SaveChoice::Cancel, !matches!(exit, Exit::Fail(_))),
        ];
        offered.into_iter().filter_map(|(choice, is_offered)| is_offered.then_some(choice)).collect()
    }

    pub fn question(&self, session: &Session, exit: &Exit) -> Question {
        let (before, cause) = match exit {
            Exit::Quit => ("quitting".into(), String::new()),
            Exit::Open(next, _) if next.continues => ("reading the terrain again without them".into(), String::new()),
            Exit::Open(next, _) => (format!("opening {}", next.world.document.name()), String::new()),
            Exit::Fail(cause) => ("quitting".into(), format!("The terrain can no longer be drawn: {cause}\n")),
        };
        let (title, detail) = match (self.progress(), &self.failure) {
            (Some(progress), _) => (format!("Saving your edits before {before}"), progress),
            (None, Some(failure)) => {
                (format!("Save your edits before {before}?"), format!("The save failed: {failure}"))
            }
            (None, None) => (
                format!("Save your edits before {before}?"),
                format!("They go into a new file, edited-N.hzt, and {} stays as it is.", session.world.document.name()),
            ),
        };
        Question { title, detail: cause + &detail, choices: self.choices(exit) }
    }
}

fn start_saving(folder: &Path, stem: &str, viewer: &mut Viewer) -> Result<Saving> {
    let (scene, file) = (viewer.scene_to_keep(), NewFile::new(folder, stem, "hzt")?);
    let (saved, path) = (SavedScene::new(&mut viewer.session.world, scene)?, file.temporary());
    let task = Task::new(move |progress| {
        let (files, edits) = saved.packed()?;
        files.save(saved.heightmap.as_deref(), &edits, &path, progress)
    });
    Ok(Saving { task, file, revision: viewer.session.brush.revision() })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use clap::Parser;
    use glam::DVec2;
    use hiz_terrain::{Camera, Heightmap};

    use super::*;
    use crate::desktop::Cli;
    use crate::world::World;

    fn sculpted() -> Session {
        let plain = Heightmap::from_metres(65, 65, [1.0; 2], &[10.0; 65 * 65]).unwrap();
        let world = World::made_by(Default::default(), Arc::new(plain)).unwrap();
        let mut session = Session::new(world, false).unwrap();
        session.brush.next_kind();
        session.brush.aim(
            &session.world.landscape.terrain,
            &Camera::new([32.0, 90.0, 32.0], 0.0, -90.0),
            DVec2::splat(32.0),
            [64, 64],
        );
        session.brush.work(&mut session.world.landscape, true, 0.1).unwrap();
        session
    }

    #[test]
    fn a_fatal_error_asks_with_its_cause_and_cannot_be_cancelled() {
        let (session, mut unsaved, exit) = (sculpted(), Unsaved::default(), Exit::Fail("out of memory".into()));
        assert!(unsaved.question(&session, &exit).detail.contains("out of memory"));
        let mut viewer = Viewer::new(session, Default::default(), &Cli::parse_from(["hiz-terrain"]).window);
        assert_eq!(unsaved.judge(&mut viewer, &exit, Some(SaveChoice::Cancel)), ExitDecision::Wait);
        assert_eq!(unsaved.judge(&mut viewer, &exit, Some(SaveChoice::Discard)), ExitDecision::Go);
    }

    #[test]
    fn a_smaller_device_does_not_cost_the_edits() {
        let mut session = sculpted();
        session.world.fit(64).unwrap();
        assert_eq!(session.world.landscape.terrain.edits().len(), 1);
    }
}
