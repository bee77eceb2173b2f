//! What the window needs of a desktop: files to choose from, a folder to write to, and the question about edits.

mod file_browser;
mod interrupt;
mod keep;
mod new_file;
mod panels;
mod recent;
mod unsaved;

use std::path::{Path, PathBuf};

use egui::Ui;
use winit::dpi::{LogicalSize, PhysicalSize};
use winit::event::WindowEvent;
use winit::keyboard::KeyCode;
use winit::window::{Window, WindowAttributes};

use self::file_browser::FileBrowser;
use self::interrupt::Interrupt;
use self::panels::Panels;
use self::recent::Recent;
use self::unsaved::{EDITED, Unsaved};
use super::output::tell;
use crate::document::Document;
use crate::error::Result;
use crate::flight::route::Key;
use crate::saved_scene::SavedScene;
use crate::window::interface::ControlPlaces;
use crate::window::interface::widgets::{as_json, button, heading, labelled, note, text};
use crate::window::{ChosenFiles, Exit, ExitDecision, Graphics, Keep, Opening, Purpose, Session, Viewer};

pub struct Shell {
    size: Option<[u32; 2]>,
    /// Files that were chosen or dropped. Those that are dropped together arrive one event at a time.
    chosen: (Purpose, Vec<PathBuf>),
    browser: Option<FileBrowser>,
    /// Where the browser was last.
    last_folder: PathBuf,
    /// The name that the user has typed for saved scenes.
    stem: Option<String>,
    recent: Recent,
    unsaved: Unsaved,
    panels: Panels,
    interrupt: Interrupt,
    pub outcome: Result,
}

impl Shell {
    pub fn new(size: Option<[u32; 2]>, document: &Document) -> Result<Self> {
        let (browser, stem, unsaved, panels) = Default::default();
        let (interrupt, mut recent, chosen) = (Interrupt::new()?, Recent::read(), (Purpose::Open, Vec::new()));
        recent.add(&document.inputs);
        let last_folder = document.inputs.first().and_then(|path| path.parent()).unwrap_or(Path::new("")).into();
        Ok(Self { size, chosen, browser, last_folder, stem, recent, unsaved, panels, interrupt, outcome: Ok(()) })
    }

    pub fn has_unsaved(&self, session: &Session) -> bool {
        self.unsaved.any_in(session)
    }

    /// Paints the question, the messages and the file browser.
    pub fn paint(&mut self, ui: &Ui) {
        self.panels.paint(ui);
        let paths =
            self.browser.as_mut().filter(|_| self.panels.question.is_none()).and_then(|browser| browser.show(ui));
        let Some((browser, paths)) = paths.and_then(|paths| Some((self.browser.take()?, paths))) else { return };
        match browser.purpose {
            Some(purpose) => (self.chosen, self.last_folder) = ((purpose, paths), browser.folder),
            None => paths.into_iter().for_each(|folder| self.unsaved.folder = folder),
        }
    }

    pub fn choose(&mut self, purpose: Purpose) {
        self.browser = Some(FileBrowser::new(Some(purpose), &self.last_folder));
    }

    pub fn recent(&self) -> Vec<String> {
        self.recent.names()
    }

    pub fn open_recent(&mut self, index: usize, viewer: &mut Viewer) {
        self.recent.0.get(index).into_iter().for_each(|inputs| viewer.opener.open(Opening::Files(inputs.clone())));
    }

    fn stem(&self, document: &Document) -> String {
        self.stem.clone().unwrap_or(document.stem())
    }

    /// Shows the name and the folder that a scene is saved under.
    pub fn show_destination(&mut self, ui: &mut Ui, document: &Document) {
        heading(ui, "Where");
        if let Some(typed) = labelled(ui, "Name", |ui| text(ui, "Name", &self.stem(document), 220.0)) {
            let name = typed.trim().trim_end_matches(".hzt").trim_end_matches(".toml").replace(['/', '\\', ':'], "-");
            self.stem = Some(name).filter(|name| !name.is_empty());
        }
        if labelled(ui, "Folder", |ui| button(ui, "Change…")) {
            self.browser = Some(FileBrowser::new(None, &self.unsaved.folder));
        }
        note(ui, std::path::absolute(self.unsaved.folder.join(".")).unwrap_or_default().to_string_lossy());
        note(ui, "A number is added to the name, so no file is ever replaced.");
    }

    /// A line about the save that is under way.
    pub fn progress(&self) -> Option<String> {
        self.unsaved.progress()
    }

    /// Saves the edits and the route that is being recorded, without asking.
    pub fn save_all(&mut self, viewer: &mut Viewer) -> [Result; 2] {
        [self.unsaved.save_and_wait(viewer), keep::recording(&self.unsaved.folder, viewer)]
    }

    pub fn window(&self) -> WindowAttributes {
        match self.size {
            // X11 has sixteen bits for a side.
            Some(size) => Window::default_attributes()
                .with_inner_size(PhysicalSize::<u32>::from(size.map(|side| side.min(32_767)))),
            None => Window::default_attributes().with_inner_size(LogicalSize::new(1280, 720)),
        }
    }

    /// Takes a dropped file, and the keys that are meant for a dialog. Returns whether it did.
    pub fn takes(&mut self, event: &WindowEvent) -> bool {
        match event {
            WindowEvent::DroppedFile(path) => {
                self.chosen.0 = Purpose::Open;
                self.chosen.1.push(path.clone());
                true
            }
            _ if self.panels.takes(event) => true,
            WindowEvent::KeyboardInput { event, .. }
                if event.physical_key == KeyCode::Escape && event.state.is_pressed() =>
            {
                self.browser.take().is_some()
            }
            _ => false,
        }
    }

    /// Logs where the controls are in each frame, for a program that drives the window.
    pub fn frame_drawn(&mut self, _: &mut Viewer, controls: &ControlPlaces) {
        log::debug!(target: "controls", "{}", as_json(controls));
    }

    /// Whether a thread is at work, so that [`Shell::poll`] is due even while no frame is.
    pub fn is_busy(&self) -> bool {
        self.unsaved.progress().is_some()
    }

    /// Passes on messages and chosen files. Returns whether a signal asks the program to quit.
    pub fn poll(&mut self, viewer: &mut Viewer, is_leaving: bool) -> bool {
        self.unsaved.poll(viewer);
        self.unsaved.saved.take().into_iter().for_each(|path| self.recent.add(&[path]));
        viewer.messages.drain(..).for_each(|message| self.panels.add(message));
        if !is_leaving && !self.chosen.1.is_empty() {
            viewer.opener.open_files(ChosenFiles::new(self.chosen.0, std::mem::take(&mut self.chosen.1)));
        }
        let is_interrupted = self.interrupt.poll(self.has_unsaved(&viewer.session) || self.is_busy(), is_leaving);
        if is_interrupted {
            tell("answer in the window; a second interrupt quits without saving");
        }
        is_interrupted
    }

    pub fn keep(&mut self, what: Keep, viewer: &mut Viewer, graphics: &Graphics) -> Result {
        let (folder, stem) = (self.unsaved.folder.clone(), self.stem(&viewer.session.world.document));
        match what {
            Keep::Screenshot => keep::screenshot(&folder, viewer, graphics)?,
            Keep::Route if viewer.recording.is_some() => keep::recording(&folder, viewer)?,
            Keep::Route => viewer.recording = Some((0.0, vec![Key::new(0.0, &viewer.camera())])),
            Keep::Terrain => self.unsaved.save(EDITED, viewer)?,
            Keep::Baked => self.unsaved.save(&stem, viewer)?,
            Keep::SceneFile => {
                let scene = viewer.scene_to_keep();
                let path = keep::scene_file(&folder, &stem, SavedScene::new(&mut viewer.session.world, scene)?)?;
                self.unsaved.settle(viewer.session.brush.revision(), path, viewer);
            }
        }
        Ok(())
    }

    /// Asks about unsaved edits. It is called repeatedly until it returns a decision other than `Wait`.
    pub fn may_leave(&mut self, viewer: &mut Viewer, exit: &Exit) -> ExitDecision {
        let verdict = self.unsaved.judge(viewer, exit, self.panels.choice.take());
        let question = (verdict == ExitDecision::Wait).then(|| self.unsaved.question(&viewer.session, exit));
        if let Some(question) = question.as_ref().filter(|_| self.panels.question.is_none()) {
            tell(&question.title);
        }
        self.panels.question = question;
        if let (ExitDecision::Go, Exit::Open(next, _)) = (verdict, exit) {
            self.unsaved.reset();
            self.recent.add(&next.world.document.inputs);
            self.stem.take_if(|_| !next.continues);
            self.panels.dismiss();
            keep::recording(&self.unsaved.folder, viewer)
                .unwrap_or_else(|error| viewer.notify(format!("error: {error}")));
            viewer.recording = None;
        }
        verdict
    }

    /// Keeps the first error, to be printed at the end.
    pub fn fail(&mut self, error: Box<dyn std::error::Error>) {
        if self.outcome.is_ok() {
            self.outcome = Err(error);
        }
    }
}
