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

    /// Shows how far the first terrain has been read.
    #[wasm_bindgen(js_namespace = page)]
    pub fn loading(fraction: f64);

    /// Tells the page of a frame: where its controls are, as JSON, and whether it lacked nothing.
    #[wasm_bindgen(js_namespace = page)]
    pub fn show(controls: &str, adapter: &str, is_settled: bool);

    /// Puts parameters into the address, each key followed by its value, in place of all that have one of `keys`.
    #[wasm_bindgen(js_namespace = page)]
    pub fn follow(keys: Vec<String>, parameters: Vec<String>);

    /// Brings the page's copy of the scene up to date: its text, a message of changes if there are new ones, and the
    /// number of its edits.
    #[wasm_bindgen(js_namespace = page)]
    pub fn edited(scene: &str, changes: Option<Vec<u8>>, revision: f64);

    /// Downloads that copy as a baked file.
    #[wasm_bindgen(js_namespace = page)]
    pub fn save();

    #[wasm_bindgen(js_namespace = page, js_name = isUnsaved)]
    pub fn is_unsaved() -> bool;

    #[wasm_bindgen(js_namespace = page)]
    pub fn download(name: &str, bytes: &[u8]);

    /// The pixels of the frame that has just been drawn.
    #[wasm_bindgen(js_namespace = page)]
    pub fn capture(width: u32, height: u32) -> Vec<u8>;

    /// Whether the edits may be dropped for the terrain of that name, or `None` until the user has answered.
    #[wasm_bindgen(js_namespace = page, js_name = mayOpen)]
    pub fn may_open(name: &str) -> Option<bool>;

    /// Tells the page what is now on show: the handle of its baked file, its first input, its name, and the stem for
    /// saved files.
    #[wasm_bindgen(js_namespace = page)]
    pub fn opened(handle: Option<u32>, input: Option<String>, name: &str, stem: &str);

    /// Opens the browser's dialog for files or for a folder. It filters none, since sidecars must come along.
    #[wasm_bindgen(js_namespace = page)]
    pub fn choose(is_folder: bool);

    /// The paths of the files that have been chosen or dropped since the last call.
    #[wasm_bindgen(js_namespace = page, js_name = takeChosen)]
    pub fn take_chosen() -> Vec<String>;

    /// Whether those came from the dialog that the viewer opened.
    #[wasm_bindgen(js_namespace = page, js_name = wasPicked)]
    pub fn was_picked() -> bool;

    /// Whether the file on show has been replaced on the server since the last call.
    #[wasm_bindgen(js_namespace = page, js_name = takeReplaced)]
    pub fn take_replaced() -> bool;

    /// The path of a file that has been saved since the last call.
    #[wasm_bindgen(js_namespace = page, js_name = takeSaved)]
    pub fn take_saved() -> Option<String>;

    /// Asks the user for a line of text.
    #[wasm_bindgen(js_namespace = page, js_name = askFor)]
    pub fn ask_for(name: &str, shown: &str);

    #[wasm_bindgen(js_namespace = page, js_name = takeAnswer)]
    pub fn take_answer(name: &str) -> Option<String>;

    /// Makes a file of this site known under its address.
    #[wasm_bindgen(js_namespace = page, js_name = addOnServer)]
    pub fn add_on_server(path: &str);

    /// The path of a file that a scene file names, among those that were chosen with that.
    #[wasm_bindgen(js_namespace = page)]
    pub fn find(path: &str, scene_file: &str) -> String;

    /// A file's path, and those of the files that reading it may need.
    #[wasm_bindgen(js_namespace = page, js_name = withCompanions, catch)]
    pub fn with_companions(path: &str) -> Result<Vec<String>, JsValue>;

    /// Resolves to all of a file, as a `Uint8Array`.
    #[wasm_bindgen(js_namespace = page, catch)]
    pub async fn whole(path: &str) -> Result<JsValue, JsValue>;

    /// Keeps a copy of a file for saving, or drops it.
    #[wasm_bindgen(js_namespace = page)]
    pub fn remember(path: &str, bytes: Option<Vec<u8>>);

    /// Resolves to the handle of the baked file that a worker makes of a scene's inputs or its place.
    #[wasm_bindgen(js_namespace = page, catch)]
    pub async fn bake(
        scene: &str,
        inputs: Vec<String>,
        tiles: Option<&str>,
        progress: &Closure<dyn Fn(f64)>,
    ) -> Result<JsValue, JsValue>;

    /// Returns a handle to read a baked file by.
    #[wasm_bindgen(js_namespace = page, catch)]
    pub fn open(path: &str) -> Result<u32, JsValue>;

    #[wasm_bindgen(js_namespace = page)]
    pub fn close(handle: u32);

    /// Resolves to a file's length in bytes.
    #[wasm_bindgen(js_namespace = page, catch)]
    pub async fn length(handle: u32) -> Result<JsValue, JsValue>;

    /// Resolves to a range of a file as a `Uint8Array`. It retries for as long as the fault may be temporary.
    #[wasm_bindgen(js_namespace = page, catch)]
    pub async fn read(handle: u32, start: f64, end: f64) -> Result<JsValue, JsValue>;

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

pub fn failure(path: &std::path::Path, thrown: &JsValue) -> hiz_terrain::Error {
    hiz_terrain::Error::file(path, message_of(thrown))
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
