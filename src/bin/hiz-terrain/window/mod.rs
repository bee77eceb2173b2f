//! The window: its event loop, and opening dropped files.

mod controls;
mod governor;
mod graphics;
mod hud;
mod pilot;
mod viewer;

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use clap::Subcommand;
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Window, WindowId};

use self::controls::{Command, Controls};
use self::graphics::Graphics;
use self::viewer::{Trip, Viewer};
use crate::Result;
use crate::args::{CullArg, DrawArgs, usage, within};
use crate::input::InputArgs;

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
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    draw: DrawArgs,
}

struct App {
    args: WindowArgs,
    viewer: Viewer,
    controls: Controls,
    window: Option<Arc<Window>>,
    graphics: Option<Graphics>,
    /// When the device was lost, until a frame is drawn again.
    lost_since: Option<Instant>,
    is_idle: bool,
    /// Files that are dropped together arrive one event at a time.
    dropped: Vec<PathBuf>,
    opening: Option<JoinHandle<hiz_terrain::Result<Trip>>>,
    frames_left: Option<u32>,
    outcome: Result,
}

pub fn run(args: WindowArgs) -> Result {
    let is_subcommand = |word: &&PathBuf| word.to_str().is_some_and(crate::Command::has_subcommand) && !word.exists();
    if let Some(word) = args.input.read.inputs.iter().find(is_subcommand) {
        return Err(usage(&format!("put the subcommand first, as in `hiz-terrain {} INPUT`", word.display())));
    }
    let settings = args.draw.settings(args.cull.into())?;
    let viewer = Viewer::new(Trip::open(&args.input, &args.draw)?, settings, args.draw.clone(), args.target_fps);
    let events = EventLoop::new().map_err(|error| {
        log::debug!("{error}");
        "cannot open a window, as there is no display or its libraries are missing; `hiz-terrain render` needs none"
    })?;
    let mut app = App {
        frames_left: args.draw.frames,
        args,
        viewer,
        controls: Controls::default(),
        window: None,
        graphics: None,
        lost_since: None,
        is_idle: false,
        dropped: Vec::new(),
        opening: None,
        outcome: Ok(()),
    };
    events.run_app(&mut app)?;
    app.outcome
}

impl App {
    fn open_window(&mut self, events: &ActiveEventLoop) -> Result {
        let attributes = Window::default_attributes().with_title("hiz-terrain");
        let attributes = match self.args.draw.size {
            // X11 has sixteen bits for a side.
            Some(size) => {
                attributes.with_inner_size(winit::dpi::PhysicalSize::<u32>::from(size.map(|side| side.min(32_767))))
            }
            None => attributes.with_inner_size(winit::dpi::LogicalSize::new(1280, 720)),
        };
        let window = Arc::new(events.create_window(attributes)?);
        let graphics = Graphics::new(events, window.clone())?;
        graphics.renderer.resolve(self.viewer.settings.cull)?;
        self.viewer.attach(&graphics, &window)?;
        (self.window, self.graphics) = (Some(window), Some(graphics));
        Ok(())
    }

    fn redraw(&mut self, events: &ActiveEventLoop, window: &Arc<Window>) -> Result {
        self.is_idle = true;
        if let Some(graphics) = self.graphics.take_if(|graphics| graphics.is_lost()) {
            self.viewer.notify("the graphics device was lost; rebuilding from the tiles in memory");
            self.lost_since.get_or_insert_with(Instant::now);
            // A window has one swap chain, so the old one must go first.
            self.viewer.detach();
            drop(graphics);
        }
        let graphics = match &mut self.graphics {
            Some(graphics) => graphics,
            None => match Graphics::new(events, window.clone()) {
                Ok(graphics) => self.graphics.insert(graphics),
                Err(_) if self.lost_since.is_none_or(|since| since.elapsed() < RECOVERY) => return Ok(()),
                Err(error) => return Err(error),
            },
        };
        let drawn = self.viewer.frame(graphics, window, self.controls.take_motion());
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

    /// Reads dropped files on another thread, so that the old terrain flies on meanwhile.
    fn open_dropped(&mut self) -> Result {
        if let Some(opening) = self.opening.take_if(|opening| opening.is_finished()) {
            match (opening.join(), &self.graphics) {
                (Ok(Ok(trip)), Some(graphics)) => self.viewer.begin(trip, graphics)?,
                (Ok(Err(error)), _) => self.viewer.notify(format!("error: {error}")),
                _ => self.viewer.notify("error: the file could not be opened"),
            }
        }
        if self.opening.is_none() && !self.dropped.is_empty() {
            self.viewer.notify(format!("opening {}", self.dropped[0].display()));
            let input = InputArgs::dropped(std::mem::take(&mut self.dropped));
            // The flags' cameras and route were for another terrain.
            let mut draw = self.args.draw.clone();
            (draw.camera, draw.route, draw.frames) = (Vec::new(), None, None);
            self.opening = Some(std::thread::Builder::new().spawn(move || Trip::open(&input, &draw))?);
        }
        Ok(())
    }

    fn finish(&mut self, events: &ActiveEventLoop, result: Result) {
        if result.is_err() && self.outcome.is_ok() {
            self.outcome = result;
            events.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.window.is_none() {
            let result = self.open_window(events);
            self.finish(events, result);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(window) = self.window.clone().filter(|_| !events.exiting()) else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::DroppedFile(path) => self.dropped.push(path),
            WindowEvent::RedrawRequested => {
                let result = self.redraw(events, &window);
                self.finish(events, result);
            }
            event => match (self.controls.handle(&window, &event), &mut self.graphics) {
                (Some(Command::Quit), _) => events.exit(),
                (Some(command), Some(graphics)) => {
                    if let Err(error) = self.viewer.obey(command, graphics) {
                        self.viewer.notify(format!("error: {error}"));
                    }
                }
                _ => {}
            },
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
        let result = self.open_dropped();
        self.finish(events, result);
        events.set_control_flow(if self.is_idle { ControlFlow::wait_duration(IDLE) } else { ControlFlow::Poll });
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Err(error) = self.viewer.stop_recording() {
            self.outcome = Err(error.into());
        }
        // The surface must not outlive the connection to the display.
        self.viewer.detach();
        self.graphics = None;
    }
}
