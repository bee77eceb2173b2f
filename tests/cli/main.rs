//! Runs the `hiz-terrain` binary as a user would, on the adapter that `WGPU_BACKEND` names.

mod commands;
mod coordinates;
mod references;
mod sensors;
mod sharing;
#[cfg(unix)]
mod video;
#[cfg(target_os = "linux")]
mod window;

use std::path::Path;
use std::process::Command;

const ISLAND: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/island.png");

/// The binary, to be run in `folder` with the words of `line`, where `ISLAND` is the small heightmap.
fn hiz_terrain(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hiz-terrain"));
    // Mesa's cache of shaders stays where it is, and the program's own goes into the folder.
    if let Some(cache) = dirs::cache_dir().filter(|_| std::env::var_os("MESA_SHADER_CACHE_DIR").is_none()) {
        command.env("MESA_SHADER_CACHE_DIR", cache).env("XDG_CACHE_HOME", folder.join(".cache"));
    }
    command.current_dir(folder).args(line.split_whitespace().map(|word| if word == "ISLAND" { ISLAND } else { word }));
    command
}
