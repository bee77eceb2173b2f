//! What the window needs of a browser.

use std::cell::Cell;
use std::rc::Rc;

use hiz_terrain::Cull;
use winit::event_loop::ControlFlow;
use winit::platform::web::WindowAttributesExtWebSys;
use winit::window::{Window, WindowAttributes};

use super::{page, remote};
use crate::Result;
use crate::args::{DrawArgs, mode_name};
use crate::flight::route::Key;
use crate::window::{Graphics, Keep, Trip, Viewer};

/// A page writes no files, and does not quit.
pub const KEYS: [(&str, &str); 1] = [("touch", "one finger looks, two fly")];
/// The browser calls for each frame.
pub const CONTROL_FLOW: ControlFlow = ControlFlow::Wait;
pub const NO_ADAPTER: &str = "this browser has neither WebGPU nor WebGL2, or they are turned off";

/// A result that the page waits for between frames.
pub struct Pending<T>(Rc<Cell<Option<T>>>);

impl<T: 'static> Pending<T> {
    pub fn new(work: impl Future<Output = T> + 'static) -> Self {
        let result = Rc::new(Cell::new(None));
        let pending = Self(result.clone());
        wasm_bindgen_futures::spawn_local(async move { result.set(Some(work.await)) });
        pending
    }

    pub fn take(&mut self) -> Option<T> {
        self.0.take()
    }
}

/// WebGPU if it gives an adapter, and else WebGL2.
pub async fn instance(mut descriptor: wgpu::InstanceDescriptor) -> wgpu::Instance {
    descriptor.backends.set(wgpu::Backends::BROWSER_WEBGPU, !page::wants_web_gl());
    wgpu::util::new_instance_with_webgpu_detection(descriptor).await
}

pub struct Shell {
    draw: DrawArgs,
    opening: Option<(String, Pending<hiz_terrain::Result<Trip>>)>,
}

impl Shell {
    pub fn new(draw: &DrawArgs) -> Self {
        Self { draw: draw.for_another_terrain(), opening: None }
    }

    pub fn window(&self) -> WindowAttributes {
        Window::default_attributes().with_canvas(Some(page::canvas()))
    }

    /// The page takes dropped files itself, as a browser gives no paths.
    pub fn drop_file(&mut self, _: std::path::PathBuf) {}

    /// Keeps the page up to date, and returns a terrain that has been opened.
    pub fn poll(&mut self, viewer: &mut Viewer) -> Result<Option<Trip>> {
        let (camera, is_loading) = (Key::new(0.0, &viewer.camera()).as_flag(), viewer.is_loading());
        let stats = viewer.view.stats();
        if stats.cull != Cull::Auto {
            page::show(&camera, &mode_name(stats.cull), &viewer.adapter, stats.is_settled && !is_loading);
        }
        if let Some(name) = page::take_opened().map_err(|thrown| page::message_of(&thrown))? {
            let (own, draw) = (name.clone(), self.draw.clone());
            self.opening =
                Some((name, Pending::new(async move { super::trip(remote::open(own).await?, &draw).await })));
        }
        let Some((name, trip)) = self.opening.as_mut().and_then(|(name, trip)| Some((name.clone(), trip.take()?)))
        else {
            return Ok(None);
        };
        self.opening = None;
        page::opened(trip.is_ok().then_some(&name));
        Ok(Some(trip?))
    }

    pub fn keep(&mut self, _: Keep, _: &mut Viewer, _: &Graphics) -> Result {
        Err("only the desktop program writes files".into())
    }

    pub fn leave(&mut self, _: &mut Viewer) -> Result {
        Ok(())
    }

    pub fn fail(&mut self, error: Box<dyn std::error::Error>) {
        page::fail(&error.to_string());
    }
}
