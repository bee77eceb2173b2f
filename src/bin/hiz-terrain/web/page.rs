//! What `web/page.js` does for the viewer, as `globalThis.page`.

use std::fmt::Display;

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// Resolves once the page has had a turn: at once, or after a few milliseconds if there is no hurry.
    #[wasm_bindgen(js_namespace = page, js_name = takeTurn)]
    pub async fn take_turn(is_in_a_hurry: bool);

    /// Replaces the picture with a message.
    #[wasm_bindgen(js_namespace = page)]
    pub fn fail(message: &str);

    /// Puts the view into the address, and tells the loading indicator how far things are.
    #[wasm_bindgen(js_namespace = page)]
    pub fn show(camera: &str, cull: &str, adapter: &str, is_settled: bool);

    /// The name of a baked file that the user has dropped or picked since the last call, or the reason why it failed.
    #[wasm_bindgen(js_namespace = page, js_name = takeOpened, catch)]
    pub fn take_opened() -> Result<Option<String>, JsValue>;

    /// Tells it that the terrain of that name is the one on show.
    #[wasm_bindgen(js_namespace = page)]
    pub fn opened(name: Option<&str>);

    /// A number of bytes.
    #[wasm_bindgen(js_namespace = page, catch)]
    pub async fn length(name: &str) -> Result<JsValue, JsValue>;

    /// A `Uint8Array`. It tries again for as long as the fault may pass.
    #[wasm_bindgen(js_namespace = page, catch)]
    pub async fn read(name: &str, start: f64, end: f64) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(js_namespace = page)]
    pub fn canvas() -> web_sys::HtmlCanvasElement;

    /// Whether the address asks for WebGL2.
    #[wasm_bindgen(js_namespace = page, js_name = wantsWebGl)]
    pub fn wants_web_gl() -> bool;

    #[wasm_bindgen(js_namespace = console)]
    fn info(line: &str);
}

pub fn tell(line: impl Display) {
    info(&line.to_string());
}

pub fn message_of(thrown: &JsValue) -> String {
    thrown.dyn_ref::<js_sys::Error>().map_or_else(|| format!("{thrown:?}"), |error| error.message().into())
}

/// The library's warnings.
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
