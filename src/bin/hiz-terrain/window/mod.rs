//! The window and its event loop, on a desktop and in a browser alike. What differs is in `platform`.

mod args;
mod brush;
mod controls;
mod exit;
mod governor;
mod graphics;
pub mod interface;
mod opener;
mod painter;
mod pilot;
pub mod screenshot;
mod session;
mod touch;
mod viewer;

use std::sync::Arc;
use std::time::Duration;

use web_time::Instant;
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::{Window, WindowId};

pub use self::args::WindowArgs;
pub use self::controls::Keep;
use self::controls::{Command, Controls};
pub use self::exit::{Exit, ExitDecision};
pub use self::graphics::Graphics;
use self::interface::Interface;
pub use self::opener::{ChosenFiles, Opening, Purpose};
#[cfg(target_family = "wasm")]
pub use self::pilot::Navigation;
pub use self::session::Session;
pub use self::viewer::Viewer;
use crate::error::Result;
use crate::platform::{self, Pending, Shell};

/// How often the event loop wakes while the window is not being drawn.
const IDLE: Duration = Duration::from_millis(50);
/// How long a lost device may stay away, as after sleep, before the program gives up.
const RECOVERY: Duration = Duration::from_secs(10);

pub struct App {
    pub shell: Shell,
    pub viewer: Viewer,
    controls: Controls,
    interface: Interface,
    window: Option<Arc<Window>>,
    graphics: Option<Graphics>,
    coming: Option<Pending<Result<Graphics>>>,
    /// When the device was lost, until a frame is drawn again.
    lost_since: Option<Instant>,
    /// The exit that waits for the shell's decision.
    leaving: Option<Exit>,
    is_idle: bool,
    frames_left: Option<u32>,
}

impl App {
    pub fn new(viewer: Viewer, shell: Shell, args: &WindowArgs) -> Self {
        let (window, graphics, coming, lost_since, leaving, controls, interface) = Default::default();
        Self {
            shell,
            viewer,
            controls,
            interface,
            window,
            graphics,
            coming,
            lost_since,
            leaving,
            is_idle: false,
            frames_left: args.draw.frames,
        }
    }

    fn open_window(&mut self, events: &ActiveEventLoop) -> Result {
        let window = events.create_window(self.shell.window().with_title("hiz-terrain"))?;
        self.window.insert(Arc::new(window)).request_redraw();
        Ok(())
    }

    fn drop_graphics(&mut self) {
        self.viewer.detach();
        self.graphics = None;
    }

    /// Replaces a device that is lost, and adopts a new one once it is ready.
    fn renew_graphics(&mut self, events: &ActiveEventLoop, window: &Arc<Window>) -> Result {
        if self.graphics.as_ref().is_some_and(Graphics::is_lost) {
            self.viewer.notify("the graphics device was lost; rebuilding from the tiles in memory");
            self.lost_since.get_or_insert_with(Instant::now);
            // A window has one swap chain, so the old one must go first.
            self.drop_graphics();
            // A canvas keeps its context for good, even one that the browser never restores.
            if platform::is_context_lost() {
                self.controls.let_go(window);
                return self.open_window(events);
            }
        }
        if self.graphics.is_some() {
            return Ok(());
        }
        let start = || Pending::new(Graphics::new(events.owned_display_handle(), window.clone()));
        let Some(result) = self.coming.get_or_insert_with(start).take() else { return Ok(()) };
        self.coming = None;
        match (result, self.lost_since) {
            (Ok(graphics), None) => self.viewer.attach(self.graphics.insert(graphics))?,
            (Ok(graphics), Some(_)) => self.graphics = Some(graphics),
            (Err(_), Some(since)) if since.elapsed() < RECOVERY => {}
            (Err(error), _) => return Err(error),
        }
        Ok(())
    }

    fn redraw(&mut self, events: &ActiveEventLoop, window: &Arc<Window>) -> Result {
        self.is_idle = true;
        self.renew_graphics(events, window)?;
        let Some(graphics) = &mut self.graphics else { return Ok(()) };
        if graphics.is_behind() {
            self.is_idle = false;
            return Ok(());
        }
        if matches!(self.leaving, Some(Exit::Fail(_))) {
            draw_without_terrain(graphics, window, &mut self.shell);
            return Ok(graphics.check()?);
        }
        let motion = self.controls.take_motion(window.inner_size().to_logical::<u32>(window.scale_factor()).into());
        let drawn = self.viewer.frame(graphics, window, (&mut self.interface, &mut self.shell), motion);
        if graphics.is_lost() {
            return Ok(());
        }
        graphics.check()?;
        if drawn? {
            (self.is_idle, self.lost_since) = (false, None);
            self.shell.frame_drawn(&mut self.viewer, &self.interface.controls);
            self.frames_left = self.frames_left.map(|frames| frames.saturating_sub(1));
        }
        std::mem::take(&mut self.viewer.commands).into_iter().for_each(|command| self.obey(command));
        if self.frames_left.take_if(|frames| *frames == 0).is_some() {
            self.leave(Exit::Quit);
        }
        Ok(())
    }

    fn obey(&mut self, command: Command) {
        let result = match (command, &mut self.graphics) {
            (Command::Quit, _) => return self.leave(Exit::Quit),
            (Command::Choose(purpose), _) => return self.shell.choose(purpose),
            (Command::OpenRecent(index), _) => return self.shell.open_recent(index, &mut self.viewer),
            (Command::Keep(what), Some(graphics)) => self.shell.keep(what, &mut self.viewer, graphics),
            (command, Some(graphics)) => self.viewer.apply_command(command, graphics).map_err(Into::into),
            (_, None) => Ok(()),
        };
        result.unwrap_or_else(|error| self.viewer.notify(format!("error: {error}")));
    }

    /// Takes in what has been read in the background, and what the shell has to report.
    fn poll(&mut self) {
        self.viewer.follow_scene();
        match if self.leaving.is_none() { self.viewer.opener.take_session() } else { Ok(None) } {
            Ok(opened) => opened.into_iter().for_each(|(session, files)| self.leave(Exit::Open(session.into(), files))),
            Err(error) => self.viewer.notify(format!("error: {error}")),
        }
        if self.shell.poll(&mut self.viewer, self.leaving.is_some()) {
            self.leave(Exit::Quit);
        }
    }

    /// Starts to leave. The latest exit counts, unless a failure has left no other.
    fn leave(&mut self, exit: Exit) {
        if !matches!(self.leaving, Some(Exit::Fail(_))) {
            self.window.iter().for_each(|window| self.controls.let_go(window));
            self.leaving = Some(exit);
        }
    }

    /// After one failure the question about edits gets a new device. After a second it cannot be asked.
    fn check(&mut self, events: &ActiveEventLoop, result: Result) {
        let Err(error) = result else { return };
        if matches!(self.leaving, Some(Exit::Fail(_))) {
            events.exit();
        }
        self.lost_since.get_or_insert_with(Instant::now);
        self.drop_graphics();
        self.leave(Exit::Fail(error.to_string()));
        self.shell.fail(error);
    }

    /// Takes the exit that is waiting, once the shell allows it.
    fn try_to_leave(&mut self, events: &ActiveEventLoop) -> Result {
        // A terrain that has been opened needs a device to be fitted to.
        let is_ready = |exit: &mut Exit| self.graphics.is_some() || !matches!(exit, Exit::Open(..));
        let Some(exit) = self.leaving.take_if(is_ready) else { return Ok(()) };
        match (self.shell.may_leave(&mut self.viewer, &exit), exit, &self.graphics) {
            (ExitDecision::Wait, exit, _) => self.leaving = Some(exit),
            (ExitDecision::Stay, ..) => {}
            (ExitDecision::Go, Exit::Open(session, files), Some(graphics)) => {
                self.viewer.begin(*session, files, graphics)?
            }
            (ExitDecision::Go, ..) => events.exit(),
        }
        Ok(())
    }
}

/// Draws only what the shell paints.
fn draw_without_terrain(graphics: &mut Graphics, window: &Window, shell: &mut Shell) {
    let Some(surface) = graphics.acquire(window) else { return };
    let (gpu, size) = ((&graphics.device, &graphics.queue), graphics.size());
    let shapes = graphics.painter.lay_out(gpu, window, size, |ui| shell.paint(ui));
    let screen = surface.texture.create_view(&Default::default());
    let mut encoder = graphics.device.create_command_encoder(&Default::default());
    Graphics::clear(&mut encoder, &screen);
    graphics.painter.record(&graphics.device, &graphics.queue, &mut encoder, &screen, &shapes);
    graphics.submit(encoder);
    window.pre_present_notify();
    graphics.queue.present(surface);
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.window.is_none() {
            let result = self.open_window(events);
            self.check(events, result);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        let Some(window) = self.window.clone().filter(|window| window.id() == id && !events.exiting()) else { return };
        match event {
            WindowEvent::CloseRequested => {
                // A window can be closed from a task bar, where the question would not be seen.
                if self.shell.has_unsaved(&self.viewer.session) {
                    window.set_minimized(false);
                    window.focus_window();
                }
                self.leave(Exit::Quit);
            }
            WindowEvent::Destroyed => events.exit(),
            WindowEvent::RedrawRequested => {
                let result = self.redraw(events, &window);
                self.check(events, result);
            }
            event if self.shell.takes(&event) => {}
            event => {
                let painter = self.graphics.as_mut().filter(|_| !self.controls.holds_mouse()).map(|it| &mut it.painter);
                if !painter.is_some_and(|painter| painter.takes(&window, &event)) {
                    self.controls.handle(&window, &event).into_iter().for_each(|command| self.obey(command));
                }
            }
        }
        // The next key may be waiting already, and what it means depends on whether a question is open.
        let result = self.try_to_leave(events);
        self.check(events, result);
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let DeviceEvent::MouseMotion { delta } = event {
            self.controls.raw_motion(delta.into());
        }
    }

    fn new_events(&mut self, _: &ActiveEventLoop, cause: StartCause) {
        // A request wakes the loop, so one on every waking would keep it from ever sleeping.
        if matches!(cause, StartCause::ResumeTimeReached { .. }) {
            self.window.iter().for_each(|window| window.request_redraw());
        }
    }

    /// The loop never polls, because Wayland holds back the frames of a hidden window for as long as it is hidden.
    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if events.exiting() {
            return;
        }
        self.poll();
        let result = self.try_to_leave(events);
        self.check(events, result);
        if !self.is_idle {
            self.window.iter().for_each(|window| window.request_redraw());
        }
        // A signal does not wake the loop, and it waits for an answer only while there are unsaved edits.
        let is_waiting = self.leaving.is_some() || self.shell.has_unsaved(&self.viewer.session);
        let is_busy = self.shell.is_busy() || self.viewer.opener.status().is_some();
        let looks_again = self.is_idle || is_waiting || is_busy;
        events.set_control_flow(if looks_again { ControlFlow::wait_duration(IDLE) } else { ControlFlow::Wait });
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must not outlive the connection to the display.
        self.drop_graphics();
    }
}
