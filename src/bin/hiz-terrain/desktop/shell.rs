//! What the window needs of a desktop: threads to open and save files on, and a folder to write to.

mod interrupt;
mod new_file;
mod panels;
mod unsaved;

use std::path::PathBuf;
use std::thread::JoinHandle;

use hiz_terrain::{Offscreen, View};
use os_display::Quotable;
use winit::dpi::{LogicalSize, PhysicalSize};
use winit::event::WindowEvent;
use winit::window::{Window, WindowAttributes};

use self::interrupt::Interrupt;
use self::new_file::NewFile;
use self::panels::Panels;
use self::unsaved::{Unsaved, joined};
use super::input::InputArgs;
use super::labels::LabelBurner;
use super::output::{tell, write_png, write_route};
use crate::args::DrawArgs;
use crate::error::Result;
use crate::flight::route::Key;
use crate::window::{Exit, ExitDecision, Graphics, Keep, Session, ShellUi, Viewer};

pub struct Shell {
    draw: DrawArgs,
    /// Files that are dropped together arrive one event at a time.
    dropped: Vec<PathBuf>,
    opening: Option<JoinHandle<hiz_terrain::Result<Session>>>,
    unsaved: Unsaved,
    panels: Panels,
    interrupt: Interrupt,
    pub outcome: Result,
}

impl ShellUi for Shell {
    fn has_unsaved(&self, session: &Session) -> bool {
        self.unsaved.any_in(session)
    }

    /// Paints the question and the messages, enlarged by a factor.
    fn paint(&mut self, context: &egui::Context, scale: f32) {
        self.panels.paint(context, scale);
    }
}

impl Shell {
    pub fn new(draw: &DrawArgs) -> Result<Self> {
        let (dropped, opening, unsaved, panels) = Default::default();
        let interrupt = Interrupt::new()?;
        Ok(Self { draw: draw.clone(), dropped, opening, unsaved, panels, interrupt, outcome: Ok(()) })
    }

    /// Saves the edits and the route that is being recorded, without asking.
    pub fn save_all(&mut self, viewer: &mut Viewer) -> [Result; 2] {
        [self.unsaved.save_and_wait(viewer), save_recording(viewer)]
    }

    pub fn window(&self) -> WindowAttributes {
        match self.draw.size {
            // X11 has sixteen bits for a side.
            Some(size) => Window::default_attributes()
                .with_inner_size(PhysicalSize::<u32>::from(size.map(|side| side.min(32_767)))),
            None => Window::default_attributes().with_inner_size(LogicalSize::new(1280, 720)),
        }
    }

    /// Takes a dropped file, and the input that is meant for the question or the messages. Returns whether it did.
    pub fn takes(&mut self, event: &WindowEvent) -> bool {
        if let WindowEvent::DroppedFile(path) = event {
            self.dropped.push(path.clone());
            return true;
        }
        self.panels.takes(event)
    }

    /// A desktop has nothing outside the window to bring up to date.
    pub fn frame_drawn(&mut self, _: &mut Viewer) {}

    /// Whether a thread is at work, so that [`Shell::poll`] is due even while no frame is.
    pub fn is_busy(&self) -> bool {
        self.opening.is_some() || self.unsaved.progress().is_some()
    }

    /// Returns the exit that a signal asks for, or the switch to a terrain that has finished opening. Files are read on
    /// another thread, so that the old terrain flies on meanwhile.
    pub fn poll(&mut self, viewer: &mut Viewer, is_leaving: bool) -> Result<Option<Exit>> {
        self.unsaved.poll(viewer);
        viewer.messages.drain(..).for_each(|message| self.panels.add(message));
        let opening = || self.opening.as_ref().map(|_| "opening…".into());
        self.panels.status = self.unsaved.progress().or_else(opening);
        if self.interrupt.poll(self.has_unsaved(&viewer.session) || self.unsaved.progress().is_some(), is_leaving) {
            tell("answer in the window; a second interrupt quits without saving");
            return Ok(Some(Exit::Quit));
        }
        if is_leaving {
            return Ok(None);
        }
        if self.opening.is_none() && !self.dropped.is_empty() {
            tell(format_args!("opening {}", self.dropped[0].maybe_quote()));
            let (input, draw) =
                (InputArgs::dropped(std::mem::take(&mut self.dropped)), self.draw.for_another_terrain());
            self.opening = Some(std::thread::Builder::new().spawn(move || Session::new(input.open()?, &draw))?);
        }
        let session = self.opening.take_if(|opening| opening.is_finished()).map(joined).transpose()?;
        Ok(session.map(|session| Exit::Open(session.into())))
    }

    pub fn keep(&mut self, what: Keep, viewer: &mut Viewer, graphics: &Graphics) -> Result {
        match what {
            Keep::Screenshot => screenshot(viewer, graphics),
            Keep::Route if viewer.recording.is_some() => save_recording(viewer),
            Keep::Route => {
                viewer.recording = Some((Default::default(), vec![Key::new(0.0, &viewer.camera())]));
                Ok(())
            }
            Keep::Terrain => self.unsaved.save(&viewer.session),
        }
    }

    /// Asks about unsaved edits. It is called repeatedly until it returns a decision other than `Wait`.
    pub fn may_leave(&mut self, viewer: &mut Viewer, exit: &Exit) -> ExitDecision {
        let verdict = self.unsaved.judge(&viewer.session, exit, self.panels.choice.take());
        let question = (verdict == ExitDecision::Wait).then(|| self.unsaved.question(&viewer.session, exit));
        if let Some(question) = question.as_ref().filter(|_| self.panels.question.is_none()) {
            tell(&question.title);
        }
        self.panels.question = question;
        if verdict == ExitDecision::Go && matches!(exit, Exit::Open(_)) {
            self.unsaved = Unsaved::default();
            self.panels.dismiss();
            save_recording(viewer).unwrap_or_else(|error| viewer.notify(format!("error: {error}")));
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

/// Saves a screenshot without the HUD, at the window's full size and quality whatever the governor chose.
fn screenshot(viewer: &mut Viewer, graphics: &Graphics) -> Result {
    let (camera, size, settings) = (viewer.camera(), graphics.size(), viewer.settings);
    let (landscape, mut view) = (&mut viewer.session.world.landscape, View::default());
    let mut offscreen = Offscreen::on_device(&graphics.adapter, &graphics.device, &graphics.queue);
    // The GPU path's red boxes are those of the frame before, which needs a pyramid itself.
    for _ in 0..if settings.cull_from.is_some() { 3 } else { 1 } {
        offscreen.draw_still(&mut view, landscape, &camera, size, &settings)?;
    }
    let (file, pixels) = (
        NewFile::new("screenshot", "png")?,
        LabelBurner::default().add_to(offscreen.color()?, landscape, &camera, size),
    );
    let written = write_png(&file.temporary(), size, &pixels);
    let path = file.finish(written.map_err(Into::into))?;
    viewer.notify(format!("saved {} from --camera {}", path.maybe_quote(), Key::new(0.0, &camera).as_flag()));
    Ok(())
}

/// Saves the route that is being recorded. If that fails, the recording goes on.
fn save_recording(viewer: &mut Viewer) -> Result {
    if let Some((_, keys)) = &viewer.recording {
        let file = NewFile::new("route", "json")?;
        let written = write_route(&file.temporary(), keys);
        let path = file.finish(written.map_err(Into::into))?;
        viewer.recording = None;
        viewer.notify(format!("saved {0}; fly it with --route {0}", path.maybe_quote()));
    }
    Ok(())
}
