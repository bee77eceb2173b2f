//! Times Bevy drawing the tiles and views that hiz-terrain exports.

mod args;
mod export;
mod material;
mod mesh;
mod stage;

use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::process::ExitCode;
use std::time::Duration;

use bevy::ecs::error::Result;
use serde_json::json;

use crate::args::Args;
use crate::export::Export;
use crate::stage::Stage;

/// By nearest rank, as `hiz-terrain bench` takes it.
fn median_ms(times: impl Iterator<Item = Duration>) -> f64 {
    let mut times: Vec<_> = times.collect();
    times.sort();
    times[(times.len() - 1) / 2].as_secs_f64() * 1e3
}

fn run(args: &Args) -> Result {
    let mut export = File::open(&args.export)
        .and_then(|file| Export::read(BufReader::new(file)))
        .map_err(|cause| format!("{}: {cause}", args.export.display()))?;
    export.presets.retain_mut(|preset| {
        preset.views.retain(|view| view.name.starts_with(&args.views));
        !preset.views.is_empty()
    });
    if export.presets.is_empty() {
        return Err(format!("no view's name starts with {}", args.views).into());
    }
    args.pictures.iter().try_for_each(fs::create_dir_all)?;

    let mut stage = Stage::new(args, &export)?;
    let mut views = Vec::new();
    for preset in &export.presets {
        stage.show(args, &preset.tiles)?;
        for view in &preset.views {
            stage.turn(view.rotation)?;
            let frames = (0..args.frames.get()).map(|_| stage.draw()).collect::<Result<Vec<_>>>()?;
            views.push(json!({
                "name": view.name,
                "frame_ms": median_ms(frames.iter().map(|frame| frame.finish)),
                "submit_ms": median_ms(frames.iter().map(|frame| frame.submit)),
            }));
            if let Some(folder) = &args.pictures {
                stage.save(&folder.join(format!("{}.png", view.name)))?;
            }
        }
    }
    Ok(writeln!(io::stdout(), "{}", json!({ "adapter": stage.adapter_name(), "size": export.size, "views": views }))?)
}

fn main() -> ExitCode {
    match run(&argh::from_env()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
