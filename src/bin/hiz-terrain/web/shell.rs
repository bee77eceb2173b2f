//! What the window needs of a browser.

use hiz_terrain::Cull;
use winit::event::WindowEvent;
use winit::platform::web::WindowAttributesExtWebSys;
use winit::window::{Window, WindowAttributes};

use super::system::Pending;
use super::{address, page, remote, save};
use crate::args::DrawArgs;
use crate::error::Result;
use crate::flight::route::Key;
use crate::flight::spot::Spot;
use crate::window::{Exit, ExitDecision, Graphics, Keep, Session, ShellUi, Viewer};

/// The page shows the messages and asks the question itself, so that both still work when nothing can be drawn.
pub struct Shell {
    draw: DrawArgs,
    opening: Option<(String, Pending<hiz_terrain::Result<Session>>)>,
    /// The name of the terrain that was last offered as an [`Exit`].
    offered: String,
    /// The greatest number of an edit that the page has been sent, and the revision that it has.
    sent: (u64, Option<u64>),
}

impl ShellUi for Shell {
    /// Always false: the page shows unsaved edits with a button, and a canvas has no title to mark.
    fn has_unsaved(&self, _: &Session) -> bool {
        false
    }

    /// The page's own elements lie over the canvas.
    fn paint(&mut self, _: &egui::Context, _: f32) {}
}

impl Shell {
    pub fn new(draw: &DrawArgs) -> Self {
        Self { draw: draw.for_another_terrain(), opening: None, offered: String::new(), sent: (0, None) }
    }

    pub fn window(&self) -> WindowAttributes {
        Window::default_attributes().with_canvas(Some(page::new_canvas()))
    }

    /// The page's own elements take their input, and dropped files, before the canvas sees any.
    pub fn takes(&mut self, _: &WindowEvent) -> bool {
        false
    }

    /// Keeps the address and the loading indicator up to date.
    pub fn frame_drawn(&mut self, viewer: &mut Viewer) {
        let stats = viewer.view.stats();
        let (cull, is_settled) = (stats.cull, stats.is_settled);
        if cull != Cull::Auto && !page::has_failed() {
            page::show(&address::of_view(viewer, cull), &viewer.adapter, is_settled && !viewer.is_loading());
        }
    }

    pub fn is_busy(&self) -> bool {
        self.opening.is_some()
    }

    /// Sends the page the edits that it lacks. Edit numbers only rise, so the ones that it has come first.
    fn send_edits(&mut self, Session { brush, .. }: &Session) {
        let (newest, revision) = self.sent;
        if brush.revision() != revision {
            let kept = brush.edits.partition_point(|&(number, _)| number <= newest);
            let added: Vec<_> = brush.edits[kept..].iter().flat_map(|(_, edit)| save::encode(edit)).collect();
            let number = brush.revision().unwrap_or(0);
            page::edited(kept * save::NUMBERS, &added, number as f64);
            self.sent = (newest.max(number), brush.revision());
        }
    }

    /// Returns the switch to a terrain that has finished opening, if there is one.
    pub fn poll(&mut self, viewer: &mut Viewer, is_leaving: bool) -> Result<Option<Exit>> {
        if page::has_failed() {
            return Ok(Some(Exit::Quit));
        }
        self.send_edits(&viewer.session);
        viewer.messages.drain(..).for_each(|message| page::say(&message));
        if is_leaving {
            return Ok(None);
        }
        if self.opening.is_none()
            && let Some(name) = page::take_opened()
        {
            let (own, mut draw) = (name.clone(), self.draw.clone());
            // Only a new version of the file on show comes from the server.
            if page::is_remote(&name) {
                draw.camera.extend(Key::new(0.0, &viewer.camera()).as_flag().parse::<Spot>());
            }
            self.opening =
                Some((name, Pending::new(async move { remote::session(remote::open(own).await?, &draw).await })));
        }
        let Some(session) = self.opening.as_mut().and_then(|(_, session)| session.take()) else { return Ok(None) };
        self.offered = self.opening.take().map(|(name, _)| name).unwrap_or_default();
        Ok(Some(Exit::Open(session.inspect_err(|_| page::opened(&self.offered, false))?.into())))
    }

    /// The page takes the key that saves the terrain itself.
    pub fn keep(&mut self, _: Keep, _: &mut Viewer, _: &Graphics) -> Result {
        Err("only the desktop program saves screenshots and routes".into())
    }

    /// The page's copy of the edits outlives the viewer, so only another terrain needs the question.
    pub fn may_leave(&mut self, viewer: &mut Viewer, exit: &Exit) -> ExitDecision {
        self.send_edits(&viewer.session);
        let Exit::Open(_) = exit else { return ExitDecision::Go };
        let Some(may_open) = page::may_open(&self.offered) else { return ExitDecision::Wait };
        page::opened(&self.offered, may_open);
        if !may_open {
            return ExitDecision::Stay;
        }
        self.sent = (0, None);
        ExitDecision::Go
    }

    pub fn fail(&mut self, error: Box<dyn std::error::Error>) {
        page::fail(&error.to_string());
    }
}
