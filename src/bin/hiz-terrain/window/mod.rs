//! The window and its event loop, on a desktop and in a browser alike. What differs is in `platform`.

mod brush;
mod controls;
mod governor;
mod graphics;
mod hud;
mod pilot;
mod touch;
mod viewer;

use std::sync::Arc;
use std::time::Duration;

use hiz_terrain::Settings;
use web_time::Instant;
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::{Window, WindowId};

pub use self::controls::Keep;
use self::controls::{Command, Controls};
pub use self::graphics::Graphics;
pub use self::viewer::{Trip, Viewer};
use crate::Result;
use crate::args::{CullArg, DrawArgs, within};
use crate::platform::{CONTROL_FLOW, Pending, Shell};

/// How often a window that cannot be drawn looks again.
const IDLE: Duration = Duration::from_millis(50);
/// How long a lost device may stay away, as after sleep, before the program gives up.
const RECOVERY: Duration = Duration::from_secs(10);

#[derive(Debug, clap::Args)]
pub struct WindowArgs {
    /// Where and how far to cull
    #[arg(long, ignore_case = true, default_value = "auto")]
    cull: CullArg,
    /// Trade pixel error and render scale for this frame rate; 0 turns that off
    #[arg(long, value_name = "FPS", default_value = "60", value_parser = within(0.0..=1000.0))]
    target_fps: f64,
    /// Start without the HUD
    #[arg(long)]
    no_hud: bool,
    /// Hold wind, waves and clouds still
    #[arg(long)]
    still: bool,
    #[command(flatten)]
    pub draw: DrawArgs,
}

impl WindowArgs {
    pub fn settings(&self) -> Result<Settings> {
        self.draw.settings(self.cull.into())
    }
}

pub struct App {
    pub shell: Shell,
    viewer: Viewer,
    controls: Controls,
    window: Option<Arc<Window>>,
    graphics: Option<Graphics>,
    coming: Option<Pending<Result<Graphics>>>,
    /// When the device was lost, until a frame is drawn again.
    lost_since: Option<Instant>,
    is_idle: bool,
    frames_left: Option<u32>,
}

impl App {
    pub fn new(viewer: Viewer, shell: Shell, args: &WindowArgs) -> Self {
        let (window, graphics, coming, lost_since, controls) = Default::default();
        Self {
            shell,
            viewer,
            controls,
            window,
            graphics,
            coming,
            lost_since,
            is_idle: false,
            frames_left: args.draw.frames,
        }
    }

    /// Replaces a device that is lost, and takes in one that has come.
    fn renew_graphics(&mut self, events: &ActiveEventLoop, window: &Arc<Window>) -> Result {
        if let Some(graphics) = self.graphics.take_if(|graphics| graphics.is_lost()) {
            self.viewer.notify("the graphics device was lost; rebuilding from the tiles in memory");
            self.lost_since.get_or_insert_with(Instant::now);
            // A window has one swap chain, so the old one must go first.
            self.viewer.detach();
            drop(graphics);
        }
        if self.graphics.is_some() {
            return Ok(());
        }
        let start = || Pending::new(Graphics::new(events.owned_display_handle(), window.clone()));
        let Some(result) = self.coming.get_or_insert_with(start).take() else { return Ok(()) };
        self.coming = None;
        match (result, self.lost_since) {
            (Ok(graphics), None) => self.viewer.attach(self.graphics.insert(graphics), window)?,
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
        match self.shell.poll(&mut self.viewer) {
            Ok(Some(trip)) => {
                self.shell.leave(&mut self.viewer)?;
                self.viewer.begin(trip, graphics)?;
            }
            Ok(None) => {}
            Err(error) => self.viewer.notify(format!("error: {error}")),
        }
        let drawn = self.viewer.frame(graphics, window, self.controls.take_motion(window.inner_size().into()));
        if graphics.is_lost() {
            return Ok(());
        }
        graphics.check()?;
        if drawn? {
            (self.is_idle, self.lost_since) = (false, None);
            self.frames_left = self.frames_left.map(|frames| frames.saturating_sub(1));
        }
        if self.frames_left == Some(0) {
            events.exit();
        }
        Ok(())
    }

    fn finish(&mut self, events: &ActiveEventLoop, result: Result) {
        if let Err(error) = result {
            self.shell.fail(error);
            events.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.window.is_none() {
            let window = events.create_window(self.shell.window().with_title("hiz-terrain"));
            let result = window.map(|window| self.window.insert(Arc::new(window)).request_redraw());
            self.finish(events, result.map_err(Into::into));
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(window) = self.window.clone().filter(|_| !events.exiting()) else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::DroppedFile(path) => self.shell.drop_file(path),
            WindowEvent::RedrawRequested => {
                let result = self.redraw(events, &window);
                self.finish(events, result);
            }
            event => {
                let result = match (self.controls.handle(&window, &event), &mut self.graphics) {
                    (Some(Command::Quit), _) if self.viewer.may_quit() => return events.exit(),
                    (Some(Command::Quit), _) => Ok(()),
                    (Some(Command::Keep(what)), Some(graphics)) => self.shell.keep(what, &mut self.viewer, graphics),
                    (Some(command), Some(graphics)) => self.viewer.obey(command, graphics).map_err(Into::into),
                    _ => Ok(()),
                };
                result.unwrap_or_else(|error| self.viewer.notify(format!("error: {error}")));
            }
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let DeviceEvent::MouseMotion { delta } = event {
            self.controls.raw_motion(delta.into());
        }
    }

    fn new_events(&mut self, _: &ActiveEventLoop, _: winit::event::StartCause) {
        if let Some(window) = &self.window {
            window.request_redraw();
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        events.set_control_flow(if self.is_idle { ControlFlow::wait_duration(IDLE) } else { CONTROL_FLOW });
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Err(error) = self.shell.leave(&mut self.viewer) {
            self.shell.fail(error);
        }
        // The surface must not outlive the connection to the display.
        self.viewer.detach();
        self.graphics = None;
    }
}
