//! What the window needs of a browser.

use std::path::PathBuf;

use egui::Ui;
use hiz_terrain::{Antialias, Cull};
use winit::event::WindowEvent;
use winit::platform::web::WindowAttributesExtWebSys;
use winit::window::{Window, WindowAttributes};

use super::{address, disk, page};
use crate::document::{Document, flags_between};
use crate::error::Result;
use crate::flight::route::{Key, Route};
use crate::window::interface::ControlPlaces;
use crate::window::interface::widgets::{as_json, note};
use crate::window::{ChosenFiles, Exit, ExitDecision, Graphics, Keep, Opening, Purpose, Session, Viewer, screenshot};

const MAX_RECENT: usize = 6;
/// The frames that temporal antialiasing blends into a screenshot.
const HELD_FRAMES: u32 = 16;

/// The page shows the messages and asks the question itself, so that both still work when nothing can be drawn.
pub struct Shell {
    /// What the browser's dialog was last opened for.
    purpose: Purpose,
    /// The inputs of what has been opened or saved on this visit, the latest first.
    recent: Vec<Vec<PathBuf>>,
    /// How many of the landscape's changes the page has been sent.
    changes_sent: usize,
    /// The keys that the viewer writes into the address, and the parameters that it last wrote.
    keys: Vec<String>,
    parameters: Vec<String>,
    screenshot: Option<Screenshot>,
}

/// A screenshot that is under way. It waits until nothing is missing, and then for temporal antialiasing.
struct Screenshot {
    size: [u32; 2],
    /// `None` until nothing is missing.
    frames_left: Option<u32>,
    /// Whether the interface is on show, which it is not in the last frame.
    shows_interface: bool,
}

impl Shell {
    pub fn new(session: &Session) -> Self {
        let (recent, parameters, screenshot) = Default::default();
        let mut shell =
            Self { purpose: Purpose::Open, recent, changes_sent: 0, keys: address::own_keys(), parameters, screenshot };
        shell.begin(session);
        shell
    }

    fn begin(&mut self, Session { world, .. }: &Session) {
        let (document, handle) = (&world.document, world.file.as_ref().map(|file| file.handle));
        page::opened(handle, document.inputs.first().map(|path| disk::text(path)), &document.name(), &document.stem());
        disk::keep_only(&document.scene);
        self.add_recent(document.inputs.clone());
        self.changes_sent = 0;
    }

    fn add_recent(&mut self, inputs: Vec<PathBuf>) {
        self.recent.retain(|other| *other != inputs);
        self.recent.splice(..0, Some(inputs).filter(|inputs| !inputs.is_empty()));
        self.recent.truncate(MAX_RECENT);
    }

    pub fn has_unsaved(&self, _: &Session) -> bool {
        page::is_unsaved()
    }

    /// The page's own elements lie over the canvas.
    pub fn paint(&mut self, _: &Ui) {}

    pub fn choose(&mut self, purpose: Purpose) {
        self.purpose = purpose;
        page::choose(purpose == Purpose::Folder);
    }

    pub fn recent(&self) -> Vec<String> {
        self.recent.iter().map(|inputs| Document { inputs: inputs.clone(), ..Document::default() }.name()).collect()
    }

    pub fn open_recent(&mut self, index: usize, viewer: &mut Viewer) {
        self.recent.get(index).into_iter().for_each(|inputs| viewer.opener.open(Opening::Files(inputs.clone())));
    }

    pub fn show_destination(&mut self, ui: &mut Ui, _: &Document) {
        note(ui, "Files go to your downloads. The page's address holds this view too, so you can pass that on.");
    }

    /// The page shows the progress of a save itself.
    pub fn progress(&self) -> Option<String> {
        self.screenshot.as_ref().map(|_| "taking a screenshot…".into())
    }

    pub fn window(&self) -> WindowAttributes {
        Window::default_attributes().with_canvas(Some(page::new_canvas()))
    }

    /// The page's own elements take their input, and dropped files, before the canvas sees any.
    pub fn takes(&mut self, _: &WindowEvent) -> bool {
        false
    }

    /// Keeps the address and the loading indicator up to date.
    pub fn frame_drawn(&mut self, viewer: &mut Viewer, controls: &ControlPlaces) {
        let stats = viewer.view.stats();
        let (cull, is_settled) = (stats.cull, stats.is_settled);
        if cull == Cull::Auto || page::has_failed() {
            return;
        }
        let is_settled = is_settled && !viewer.is_loading() && viewer.opener.status().is_none();
        self.follow_screenshot(viewer, is_settled);
        page::show(&as_json(controls).to_string(), &viewer.adapter, is_settled);
        let parameters = address::of_view(viewer, cull);
        if parameters != self.parameters && address::AWAITED.with_borrow(Option::is_none) {
            page::follow(self.keys.clone(), parameters.clone());
            self.parameters = parameters;
        }
    }

    fn follow_screenshot(&mut self, viewer: &mut Viewer, is_settled: bool) {
        let Some(Screenshot { size, frames_left, shows_interface }) = &mut self.screenshot else { return };
        match frames_left {
            None if is_settled => {
                viewer.view.cut();
                *frames_left = Some(if viewer.settings.antialias == Antialias::Temporal { HELD_FRAMES } else { 1 });
            }
            None => {}
            Some(left) => *left -= 1,
        }
        if *frames_left == Some(1) {
            *shows_interface = std::mem::take(&mut viewer.shows_interface);
        } else if *frames_left == Some(0) {
            (viewer.shows_interface, viewer.holds_picture) = (*shows_interface, false);
            download_screenshot(viewer, *size).unwrap_or_else(|error| viewer.notify(format!("error: {error}")));
            self.screenshot = None;
        }
    }

    pub fn is_busy(&self) -> bool {
        false
    }

    /// Sends the page the scene, and the changes that it lacks.
    fn send_scene(&mut self, viewer: &mut Viewer) -> Result {
        let (text, landscape) = (viewer.scene().to_toml()?, &mut viewer.session.world.landscape);
        let unsent = self.changes_sent..landscape.change_count();
        let changes = (!unsent.is_empty()).then(|| landscape.encode_changes(unsent.clone())).transpose()?;
        page::edited(&text, changes, viewer.session.brush.revision().unwrap_or(0) as f64);
        self.changes_sent = unsent.end;
        Ok(())
    }

    /// Keeps the page's copy up to date for as long as there are edits that could be lost.
    fn send_edits(&mut self, viewer: &mut Viewer) {
        if viewer.session.brush.revision().is_some() || page::is_unsaved() {
            self.send_scene(viewer).unwrap_or_else(|error| log::warn!("{error}"));
        }
    }

    /// Passes on messages and chosen files. Returns whether the viewer must end.
    pub fn poll(&mut self, viewer: &mut Viewer, is_leaving: bool) -> bool {
        if page::has_failed() {
            return true;
        }
        self.send_edits(viewer);
        viewer.messages.drain(..).for_each(|message| page::say(&message));
        page::take_saved().into_iter().for_each(|path| self.add_recent(vec![path.into()]));
        if is_leaving {
            return false;
        }
        if let chosen @ [_, ..] = &page::take_chosen()[..] {
            let purpose = if page::was_picked() { self.purpose } else { Purpose::Open };
            viewer.opener.open_files(ChosenFiles::new(purpose, chosen.iter().map(Into::into).collect()));
        } else if page::take_replaced() {
            match &viewer.session.world.document {
                bare if bare.is_bare() => viewer.reopen(bare.scene.options.clone()),
                with_scene => viewer.opener.open(Opening::Files(with_scene.inputs.clone())),
            }
        }
        false
    }

    pub fn keep(&mut self, what: Keep, viewer: &mut Viewer, graphics: &Graphics) -> Result {
        match (what, viewer.recording.take_if(|_| what == Keep::Route)) {
            (Keep::Route, Some((_, keys))) => page::download("route.json", Route::text(&keys).as_bytes()),
            (Keep::Route, None) => viewer.recording = Some((0.0, vec![Key::new(0.0, &viewer.camera())])),
            (Keep::Screenshot, _) => {
                viewer.scene_to_keep();
                viewer.holds_picture = true;
                self.screenshot.get_or_insert(Screenshot {
                    size: graphics.size(),
                    frames_left: None,
                    shows_interface: true,
                });
            }
            (Keep::Terrain | Keep::Baked, _) => {
                viewer.scene_to_keep();
                self.send_scene(viewer)?;
                page::save();
            }
        }
        Ok(())
    }

    /// The page's copy of the edits outlives the viewer, so only another terrain needs the question.
    pub fn may_leave(&mut self, viewer: &mut Viewer, exit: &Exit) -> ExitDecision {
        self.send_edits(viewer);
        let Exit::Open(next, _) = exit else { return ExitDecision::Go };
        match page::may_open(&next.world.document.name()) {
            None => ExitDecision::Wait,
            Some(false) => ExitDecision::Stay,
            Some(true) => {
                address::AWAITED.set(None);
                self.begin(next);
                ExitDecision::Go
            }
        }
    }

    pub fn fail(&mut self, error: Box<dyn std::error::Error>) {
        page::fail(&error.to_string());
    }
}

/// Downloads the frame that has just been drawn. Its command names the user's files without their folders.
fn download_screenshot(viewer: &Viewer, size: [u32; 2]) -> Result {
    let document = &viewer.session.world.document;
    let inputs = Vec::from_iter(document.inputs.iter().map(|path| disk::without_prefixes(&disk::text(path)).into()));
    let words = screenshot::words(&inputs, &flags_between(&document.as_opened, &viewer.scene()));
    let command = screenshot::command(words.iter().map(|word| disk::without_prefixes(word)).collect(), viewer, size);
    page::download(
        "screenshot.png",
        &screenshot::encode(size, page::capture(size[0], size[1]).as_chunks().0, &command)?,
    );
    Ok(())
}
