//! Opens a scene's terrain and files, with progress and notes on stderr.

use std::sync::Arc;
use std::time::Duration;

use hiz_terrain::{Error, Heightmap, Result, Scene};
use indicatif::{ProgressBar, ProgressStyle};
use os_display::Quotable;

use super::output::tell;
use super::place;
use crate::args::DrawArgs;
use crate::document::Document;
use crate::world::World;

/// A scene's terrain, or `None` for the demo. Warnings go to stderr, and the assumptions are left to the caller.
pub fn open_heightmap(scene: &Scene, progress: &(dyn Fn(f64) + Sync)) -> Result<Option<Heightmap>> {
    let (inputs, options) = &place::inputs_of(scene, progress)?;
    if inputs.is_empty() {
        return Ok(None);
    }
    let map = with_progress("reading", progress, |report| Heightmap::open_with_progress(inputs, options, report))?;
    tell_warnings(&map);
    if let Some(path) = &map.info().cache_file {
        tell(format_args!("note: too large for memory, so opened through {}", path.maybe_quote()));
    }
    Ok(Some(map))
}

/// A mistyped name should not wait for a large terrain to be read.
pub fn check_files(scene: &Scene) -> Result<()> {
    scene.missing_file().map_or(Ok(()), |path| Err(Error::file(path, "no such file or folder")))
}

/// Reads the terrain and all that is on it, and tells on stderr what was assumed. The scene is yet to be applied.
pub fn read_world(document: Document, progress: &(dyn Fn(f64) + Sync)) -> Result<World> {
    check_files(&document.scene)?;
    let mut world = match open_heightmap(&document.scene, progress)?.inspect(tell_assumptions) {
        Some(map) => World::of_heightmap(document, Arc::new(map))?,
        None => World::demo(document)?,
    };
    world.assets = with_progress("tiling the drape", progress, |report| {
        world.assets.changed_for(&world.document.scene, world.frame, report)
    })?;
    Ok(world)
}

/// A world that is ready to be drawn.
pub fn open_world(document: Document, draw: &DrawArgs) -> Result<World> {
    let mut world = read_world(document, &|_| ())?;
    world.pinhole = draw.pinhole().transpose()?;
    world.apply().map(|()| world)
}

/// Runs a job that reports the fraction done, with a bar on stderr if that is a terminal and the job takes a while.
/// `follow` is told each fraction too.
pub fn with_progress<T>(
    verb: &'static str,
    follow: &(dyn Fn(f64) + Sync),
    job: impl FnOnce(&(dyn Fn(f64) + Sync)) -> T,
) -> T {
    const TICKS: f64 = 1000.0;
    let style = ProgressStyle::with_template("{prefix} [{bar:40}] {percent}%, {eta} left");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    let bar = ProgressBar::new(TICKS as u64).with_style(style).with_prefix(verb);
    let result = job(&|fraction| {
        follow(fraction);
        if bar.elapsed() > Duration::from_millis(300) {
            bar.set_position((fraction * TICKS) as u64);
        }
    });
    bar.finish_and_clear();
    result
}

pub fn tell_assumptions(map: &Heightmap) {
    map.info().assumptions.iter().for_each(|text| tell(format_args!("assumed: {text}")));
    map.info().credit.iter().for_each(|text| tell(format_args!("elevation: {text}")));
}

pub fn tell_warnings(map: &Heightmap) {
    map.info().warnings.iter().for_each(|text| tell(format_args!("warning: {text}")));
}
