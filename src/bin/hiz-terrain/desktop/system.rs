//! What the window needs to know of a desktop: its keys, its graphics instance and its display.

use winit::window::Window;

/// The keys of [`Keep`](crate::window::Keep), and the one that quits.
pub const KEYS: [(&str, &str); 4] =
    [("P", "screenshot"), ("R", "record a route"), ("F2", "save the edited terrain"), ("Esc", "quit")];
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

/// Only WebGL loses its context without telling wgpu.
pub fn is_context_lost() -> bool {
    false
}
