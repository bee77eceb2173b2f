//! The viewer as a page. The scripts in `web/` are its other half: messages, files, the network and unsaved edits.

mod address;
mod disk;
mod loading;
mod page;
mod remote;
mod shell;
mod system;
mod worker;

use std::rc::Rc;

use hiz_terrain::{Scene, run_job};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_time::Instant;
use winit::event_loop::EventLoop;
use winit::platform::web::EventLoopExtWebSys;

use self::address::{AWAITED, Address};
pub use self::disk::without_prefixes;
pub use self::loading::{Task, load_assets, load_session};
pub use self::page::{is_context_lost, tell};
pub use self::remote::OpenFile;
pub use self::shell::Shell;
pub use self::system::{KEYS, NO_ADAPTER, Pending, display_hertz, instance, text_field};
use crate::error::Result;
use crate::window::{App, ChosenFiles, Opening, Purpose, Viewer};
use crate::world::demo;

/// Jobs run for this many milliseconds before yielding to the browser. A job that has begun is finished.
const JOB_MILLISECONDS: u128 = 6;

/// A worker loads the same module, so the page starts the viewer itself.
pub fn main() {
    std::panic::set_hook(Box::new(|panic| page::fail(&panic.to_string())));
    if log::set_logger(&page::Console).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

/// Flies over the files that `files.js` knows by `paths`, or with none over the demo or a place. `keys` and `values`
/// are the address's parameters.
#[wasm_bindgen]
pub fn start(keys: Vec<String>, values: Vec<String>, paths: Vec<String>) {
    let parameters = keys.into_iter().zip(values).collect();
    spawn_local(run_jobs());
    spawn_local(async { launch(parameters, paths).await.unwrap_or_else(|error| page::fail(&error.to_string())) });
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

async fn launch(parameters: Vec<(String, String)>, paths: Vec<String>) -> Result {
    let is_local = paths.iter().any(|path| disk::is_local(path));
    let address = match Address::from_parameters(&parameters) {
        // The user has dropped a file on the message about this very address.
        Err(_) if is_local => Address::from_parameters(&[])?,
        other => other?,
    };
    let (args, mut own, mut asked) = (&address.window, Some(address.scene_flags()), Scene::default());
    address.scene_flags().lay_over(&mut asked).ok();
    let file = parameters.iter().find(|(key, _)| key == "file").map(|(_, name)| name.clone());
    let has_terrain = asked.place.is_some() || parameters.iter().any(|(key, _)| key == "terrain");
    // An address cannot lead to a file of the user's, but it can hold the view of one and how to read it.
    if file.is_some() || (!has_terrain && (paths.is_empty() || is_local) && !demo::takes(&asked.options)) {
        AWAITED.set(own.take().map(|flags| (file, flags)));
    }
    let files = ChosenFiles::new(Purpose::Open, paths.iter().map(Into::into).collect());
    let opening =
        if files.inputs.is_empty() { Opening::Scene(Box::default()) } else { Opening::Files(files.inputs.clone()) };
    let (own, carried) = (own.filter(|_| !is_local), args.draw.scene.for_another_terrain());
    let mut session = loading::open(opening, &carried, own, Rc::new(page::loading)).await?;
    session.world.pinhole = args.draw.pinhole().transpose()?;
    let (shell, mut viewer) = (Shell::new(&session), Viewer::new(session, args.settings()?, args));
    viewer.opener.to_add = Some(files);
    EventLoop::new()?.spawn_app(App::new(viewer, shell, args));
    Ok(())
}
