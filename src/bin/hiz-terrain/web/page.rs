//! What `web/page.js` does for the viewer, as `globalThis.page`.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};

use wasm_bindgen::prelude::*;

use crate::flags::with_flags;

#[wasm_bindgen]
extern "C" {
    /// Resolves once the page has had a turn: at once, or after a few milliseconds if there is no hurry.
    #[wasm_bindgen(js_namespace = page, js_name = takeTurn)]
    pub async fn take_turn(is_in_a_hurry: bool);

    #[wasm_bindgen(js_namespace = page, js_name = fail)]
    fn show_failure(message: &str);

    /// Shows a message until the user dismisses it.
    #[wasm_bindgen(js_namespace = page)]
    pub fn say(message: &str);

    /// Puts the view into the address, and tells the loading indicator how far things are.
    #[wasm_bindgen(js_namespace = page)]
    pub fn show(flags: &str, adapter: &str, is_settled: bool);

    /// Keeps the first `kept` numbers of the page's copy of the edits, and appends others.
    #[wasm_bindgen(js_namespace = page)]
    pub fn edited(kept: usize, added: &[f64], revision: f64);

    /// Whether the edits may be dropped for the terrain of that name, or `None` until the user has answered.
    #[wasm_bindgen(js_namespace = page, js_name = mayOpen)]
    pub fn may_open(name: &str) -> Option<bool>;

    /// The name of a baked file that is to be opened, if one has come since the last call.
    #[wasm_bindgen(js_namespace = page, js_name = takeOpened)]
    pub fn take_opened() -> Option<String>;

    /// Tells the page whether the terrain of that name is now the one on show, or has been given up.
    #[wasm_bindgen(js_namespace = page)]
    pub fn opened(name: &str, is_on_show: bool);

    /// Whether a file is on the server, and not on this machine.
    #[wasm_bindgen(js_namespace = page, js_name = isRemote)]
    pub fn is_remote(name: &str) -> bool;

    /// Resolves to a file's length in bytes.
    #[wasm_bindgen(js_namespace = page, catch)]
    pub async fn length(name: &str) -> Result<JsValue, JsValue>;

    /// Resolves to a range of a file as a `Uint8Array`. It retries for as long as the fault may be temporary.
    #[wasm_bindgen(js_namespace = page, catch)]
    pub async fn read(name: &str, start: f64, end: f64) -> Result<JsValue, JsValue>;

    /// Replaces the canvas with a new one that has no context yet.
    #[wasm_bindgen(js_namespace = page, js_name = newCanvas)]
    pub fn new_canvas() -> web_sys::HtmlCanvasElement;

    /// Whether the canvas has lost a WebGL context, which wgpu does not notice.
    #[wasm_bindgen(js_namespace = page, js_name = isContextLost)]
    pub fn is_context_lost() -> bool;

    /// The display's rate, once the page has measured it.
    #[wasm_bindgen(js_namespace = page, js_name = displayHertz)]
    pub fn display_hertz() -> Option<f64>;

    /// Whether the address asks for WebGL2.
    #[wasm_bindgen(js_namespace = page, js_name = wantsWebGl)]
    pub fn wants_web_gl() -> bool;

    #[wasm_bindgen(js_namespace = console)]
    fn info(line: &str);
}

static HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// Replaces the picture with a message. The page may then start another instance of the module, so this one ends.
pub fn fail(message: &str) {
    if !HAS_FAILED.swap(true, Ordering::Relaxed) {
        show_failure(&with_flags(message));
    }
}

pub fn has_failed() -> bool {
    HAS_FAILED.load(Ordering::Relaxed)
}

pub fn tell(line: impl Display) {
    info(&with_flags(line));
}

pub fn message_of(thrown: &JsValue) -> String {
    thrown.dyn_ref::<js_sys::Error>().map_or_else(|| format!("{thrown:?}"), |error| error.message().into())
}

/// A logger that passes on the library's warnings.
pub struct Console;

impl log::Log for Console {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("hiz_terrain")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            tell(format_args!("warning: {}", record.args()));
        }
    }

    fn flush(&self) {}
}
