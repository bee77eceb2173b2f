//! The viewer as a page. The scripts in `web/` are its other half: messages, files, the network and unsaved edits.

mod address;
mod page;
mod remote;
mod save;
mod shell;
mod system;

use hiz_terrain::{Demo, run_job};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_time::Instant;
use winit::event_loop::EventLoop;
use winit::platform::web::EventLoopExtWebSys;

pub use self::page::{is_context_lost, tell};
use self::remote::session;
pub use self::shell::Shell;
pub use self::system::{KEYS, NO_ADAPTER, Pending, display_hertz, instance};
use crate::error::Result;
use crate::window::{App, Viewer};
use crate::world::World;

/// Jobs run for this many milliseconds before yielding to the browser. A job that has begun is finished.
const JOB_MILLISECONDS: u128 = 6;

/// A worker loads the same module, so the page starts the viewer itself.
pub fn main() {
    std::panic::set_hook(Box::new(|panic| page::fail(&panic.to_string())));
    if log::set_logger(&page::Console).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

/// Flies over the demo, or over the baked file that `files.js` knows by the name `terrain`. `keys` and `values` are
/// the address's parameters.
#[wasm_bindgen]
pub fn start(keys: Vec<String>, values: Vec<String>, terrain: Option<String>) {
    let parameters = keys.into_iter().zip(values).collect();
    spawn_local(run_jobs());
    spawn_local(async { launch(parameters, terrain).await.unwrap_or_else(|error| page::fail(&error.to_string())) });
}

/// Turns files into a baked one. A worker calls it.
#[wasm_bindgen]
pub fn bake(names: Vec<String>, files: Vec<js_sys::Uint8Array>) -> std::result::Result<Vec<u8>, JsError> {
    let files = names.into_iter().map(Into::into).zip(files.iter().map(js_sys::Uint8Array::to_vec)).collect();
    Ok(hiz_terrain::Heightmap::bake_in_memory(files, &Default::default())?)
}

/// Runs the job queue on the main thread. Without special headers a page has no shared memory, and so no threads.
async fn run_jobs() {
    while !page::has_failed() {
        let (start, mut is_busy) = (Instant::now(), true);
        while is_busy && start.elapsed().as_millis() < JOB_MILLISECONDS {
            is_busy = run_job();
        }
        page::take_turn(is_busy).await;
    }
}

async fn launch(parameters: Vec<(String, String)>, terrain: Option<String>) -> Result {
    let args = match address::parse(&parameters) {
        // The user has dropped a file on the message about this very address.
        Err(_) if terrain.as_ref().is_some_and(|name| !page::is_remote(name)) => address::parse(&[])?,
        other => other?,
    };
    let settings = args.settings()?;
    let world = match &terrain {
        Some(name) => remote::open(name.clone()).await?,
        None => World::demo(std::sync::Arc::new(Demo::new()?))?,
    };
    let viewer = Viewer::new(session(world, &args.draw).await?, settings, &args);
    EventLoop::new()?.spawn_app(App::new(viewer, Shell::new(&args.draw), &args));
    Ok(())
}
