//! The `hiz-terrain` command: a window to fly in, and subcommands that need no display. Built for the web, it is the
//! same window as a page.

mod args;
mod caves;
#[cfg(not(target_family = "wasm"))]
mod desktop;
mod document;
mod error;
mod flags;
mod flight;
mod labels;
mod place;
mod saved_scene;
#[cfg(target_family = "wasm")]
mod web;
mod window;
mod world;

#[cfg(not(target_family = "wasm"))]
use desktop as platform;
#[cfg(target_family = "wasm")]
use web as platform;

fn main() -> impl std::process::Termination {
    platform::main()
}
