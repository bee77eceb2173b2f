//! What the window needs of a desktop: threads to open and save files on, and a folder to write to.

use std::path::PathBuf;
use std::thread::JoinHandle;

use clap::Subcommand;
use hiz_terrain::{Heightmap, Offscreen, View};
use winit::dpi::{LogicalSize, PhysicalSize};
use winit::event_loop::{ControlFlow, EventLoop};
use winit::window::{Window, WindowAttributes};

use super::input::InputArgs;
use super::output::{write_png, write_route};
use crate::Result;
use crate::args::{DrawArgs, usage};
use crate::flight::route::Key;
use crate::window::{App, Graphics, Keep, Trip, Viewer, WindowArgs};

/// The keys of [`Keep`], and the one that quits.
pub const KEYS: [(&str, &str); 4] =
    [("P", "screenshot"), ("R", "record a route"), ("F2", "save the edited terrain"), ("Esc", "quit")];
/// Between two frames.
pub const CONTROL_FLOW: ControlFlow = ControlFlow::Poll;

pub fn run(args: &WindowArgs, input: &InputArgs) -> Result {
    let is_subcommand = |word: &&PathBuf| word.to_str().is_some_and(super::Command::has_subcommand) && !word.exists();
    if let Some(word) = input.read.inputs.iter().find(is_subcommand) {
        return Err(usage(&format!("put the subcommand first, as in `hiz-terrain {} INPUT`", word.display())));
    }
    let settings = args.settings()?;
    let viewer = Viewer::new(Trip::new(input.open()?, &args.draw)?, settings, args);
    let events = EventLoop::new().map_err(|error| {
        log::debug!("{error}");
        "cannot open a window, as there is no display or its libraries are missing; `hiz-terrain render` needs none"
    })?;
    let shell = Shell { draw: args.draw.clone(), dropped: Vec::new(), opening: None, saving: None, outcome: Ok(()) };
    let mut app = App::new(viewer, shell, args);
    events.run_app(&mut app)?;
    app.shell.outcome
}

/// A result that a page would have to wait for.
pub struct Pending<T>(Option<T>);

impl<T> Pending<T> {
    pub fn new(work: impl Future<Output = T>) -> Self {
        Self(Some(pollster::block_on(work)))
    }

    pub fn take(&mut self) -> Option<T> {
        self.0.take()
    }
}

pub const NO_ADAPTER: &str =
    "no graphics adapter can draw to this window; without a GPU, install Mesa's software drivers";

pub async fn instance(descriptor: wgpu::InstanceDescriptor) -> wgpu::Instance {
    wgpu::Instance::new(descriptor)
}

pub struct Shell {
    draw: DrawArgs,
    /// Files that are dropped together arrive one event at a time.
    dropped: Vec<PathBuf>,
    opening: Option<JoinHandle<hiz_terrain::Result<Trip>>>,
    saving: Option<JoinHandle<hiz_terrain::Result<PathBuf>>>,
    outcome: Result,
}

/// The first name of the form `stem-N.extension` that is free in the current folder.
fn unused_name(stem: &str, extension: &str) -> PathBuf {
    let mut names = (1..).map(|number| PathBuf::from(format!("{stem}-{number}.{extension}")));
    names.find(|path| !path.exists()).unwrap_or_default()
}

fn joined<T>(thread: JoinHandle<hiz_terrain::Result<T>>) -> Result<T> {
    Ok(thread.join().map_err(|_| "the file could not be read or written")??)
}

impl Shell {
    pub fn window(&self) -> WindowAttributes {
        match self.draw.size {
            // X11 has sixteen bits for a side.
            Some(size) => Window::default_attributes()
                .with_inner_size(PhysicalSize::<u32>::from(size.map(|side| side.min(32_767)))),
            None => Window::default_attributes().with_inner_size(LogicalSize::new(1280, 720)),
        }
    }

    pub fn drop_file(&mut self, path: PathBuf) {
        self.dropped.push(path);
    }

    /// A terrain that has been opened. Files are read on another thread, so that the old one flies on meanwhile.
    pub fn poll(&mut self, viewer: &mut Viewer) -> Result<Option<Trip>> {
        if let Some(saving) = self.saving.take_if(|saving| saving.is_finished()) {
            viewer.notify(format!("saved {}", joined(saving)?.display()));
        }
        if self.opening.is_none() && !self.dropped.is_empty() {
            viewer.notify(format!("opening {}", self.dropped[0].display()));
            let (input, draw) =
                (InputArgs::dropped(std::mem::take(&mut self.dropped)), self.draw.for_another_terrain());
            self.opening = Some(std::thread::Builder::new().spawn(move || Trip::new(input.open()?, &draw))?);
        }
        self.opening.take_if(|opening| opening.is_finished()).map(joined).transpose()
    }

    pub fn keep(&mut self, what: Keep, viewer: &mut Viewer, graphics: &Graphics) -> Result {
        match what {
            Keep::Screenshot => screenshot(viewer, graphics),
            Keep::Route if viewer.recording.is_some() => save_recording(viewer),
            Keep::Route => {
                viewer.recording = Some((Default::default(), vec![Key::new(0.0, &viewer.camera())]));
                Ok(())
            }
            Keep::Terrain if self.saving.is_some() => Err("the last save is not done yet".into()),
            Keep::Terrain => {
                let (world, path) = (&viewer.trip.world, unused_name("edited", "hzt"));
                let (edits, map, maker) =
                    (world.landscape.terrain.edits().clone(), world.heightmap.clone(), world.maker.clone());
                let maker = maker.ok_or("this terrain cannot be saved")?;
                viewer.trip.known_edits = edits.len();
                viewer.notify(format!("saving {}", path.display()));
                let save = move || match map {
                    Some(map) => map.save(&edits, &path, |_| ()).map(|()| path),
                    None => Heightmap::save_tiles(&*maker, &edits, &path, |_| ()).map(|()| path),
                };
                self.saving = Some(std::thread::Builder::new().spawn(save)?);
                Ok(())
            }
        }
    }

    /// Before the terrain changes, or the window closes.
    pub fn leave(&mut self, viewer: &mut Viewer) -> Result {
        if let Some(saving) = self.saving.take() {
            viewer.notify(format!("saved {}", joined(saving)?.display()));
        }
        save_recording(viewer)
    }

    /// Keeps the first error, to be printed at the end.
    pub fn fail(&mut self, error: Box<dyn std::error::Error>) {
        if self.outcome.is_ok() {
            self.outcome = Err(error);
        }
    }
}

/// At the window's full size and quality whatever the governor chose, and without the HUD.
fn screenshot(viewer: &mut Viewer, graphics: &Graphics) -> Result {
    let (camera, size, settings) = (viewer.camera(), graphics.size(), viewer.settings);
    let (landscape, mut view) = (&mut viewer.trip.world.landscape, View::default());
    let mut offscreen = Offscreen::on_device(&graphics.adapter, &graphics.device, &graphics.queue);
    offscreen.wait_for(landscape, &camera, size, &settings)?;
    // The GPU path's red boxes are those of the frame before, which needs a pyramid itself.
    for _ in 0..if settings.cull_from.is_some() { 3 } else { 1 } {
        offscreen.draw(&mut view, landscape, &camera, size, &settings)?;
    }
    let path = unused_name("screenshot", "png");
    write_png(&path, size, &offscreen.color()?)?;
    viewer.notify(format!("saved {} from --camera {}", path.display(), Key::new(0.0, &camera).as_flag()));
    Ok(())
}

fn save_recording(viewer: &mut Viewer) -> Result {
    if let Some((_, keys)) = viewer.recording.take() {
        let path = unused_name("route", "json");
        write_route(&path, &keys)?;
        viewer.notify(format!("saved {0}; fly it with --route {0}", path.display()));
    }
    Ok(())
}
