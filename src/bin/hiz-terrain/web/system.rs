//! What the window needs to know of a browser: its text fields, its graphics instance and its display.

use std::cell::Cell;
use std::rc::Rc;

use egui::{Button, Response, Ui, Vec2};
use winit::window::Window;

use super::page;

/// The keys that a desktop lacks.
pub const KEYS: [(&str, &str); 0] = [];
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

/// A canvas brings up no keyboard on a phone, and takes no pasted text, so a click opens a field of the page's own.
/// Returns the text once that is closed.
pub fn text_field(ui: &mut Ui, name: &str, shown: &str, size: Vec2) -> (Response, Option<String>) {
    let response = ui.add_sized(size, Button::new(shown).fill(ui.visuals().extreme_bg_color).truncate());
    if response.clicked() {
        page::ask_for(name, shown);
    }
    (response, page::take_answer(name))
}

/// WebGPU if it gives an adapter, and else WebGL2.
pub async fn instance(mut descriptor: wgpu::InstanceDescriptor) -> wgpu::Instance {
    descriptor.backends.set(wgpu::Backends::BROWSER_WEBGPU, !page::wants_web_gl());
    wgpu::util::new_instance_with_webgpu_detection(descriptor).await
}

pub fn display_hertz(_: &Window) -> Option<f64> {
    page::display_hertz()
}
