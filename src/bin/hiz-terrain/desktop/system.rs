//! What the window needs to know of a desktop: its keys, its text fields, its graphics instance and its display.

use egui::{Response, TextEdit, Ui, Vec2};
use winit::window::Window;

/// The keys that a page lacks.
pub const KEYS: [(&str, &str); 1] = [("Esc", "quit")];
pub const NO_ADAPTER: &str =
    "no graphics adapter can draw to this window; without a GPU, install Mesa's software drivers";

/// The result of a future. A desktop blocks for it, where a web page has to poll.
pub struct Pending<T>(Option<T>);

impl<T> Pending<T> {
    pub fn new(work: impl Future<Output = T>) -> Self {
        Self(Some(pollster::block_on(work)))
    }

    pub fn take(&mut self) -> Option<T> {
        self.0.take()
    }
}

pub async fn instance(descriptor: wgpu::InstanceDescriptor) -> wgpu::Instance {
    wgpu::Instance::new(descriptor)
}

/// The rate of the display that the window is on, if the system tells it.
pub fn display_hertz(window: &Window) -> Option<f64> {
    let millihertz = window.current_monitor()?.refresh_rate_millihertz().filter(|&rate| rate > 0)?;
    Some(f64::from(millihertz) / 1000.0)
}

/// A field that is typed in where it stands. Returns the text when the field loses the focus, if it has changed.
pub fn text_field(ui: &mut Ui, name: &str, shown: &str, size: Vec2) -> (Response, Option<String>) {
    let id = ui.make_persistent_id(name);
    let mut text = ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or(shown.into());
    let field = TextEdit::singleline(&mut text).id(id).align(egui::Align2::LEFT_CENTER).hint_text(name);
    let response = ui.add_sized(size, field);
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text.clone()));
    }
    let is_complete = !response.has_focus() && text != shown;
    (response, is_complete.then_some(text))
}

/// Only WebGL loses its context without telling wgpu.
pub fn is_context_lost() -> bool {
    false
}
