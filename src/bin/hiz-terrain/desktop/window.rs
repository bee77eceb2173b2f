//! The command that opens a window.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use winit::event_loop::EventLoop;

use super::input::read_world;
use super::output::tell;
use super::shell::Shell;
use crate::args::{InputArgs, usage};
use crate::error::Result;
use crate::window::{App, Session, Viewer, WindowArgs};

pub fn run(args: &WindowArgs, input: &InputArgs, has_subcommand: fn(&str) -> bool) -> Result {
    let is_subcommand = |word: &&PathBuf| word.to_str().is_some_and(has_subcommand) && !word.exists();
    if let Some(word) = input.read.inputs.iter().find(is_subcommand) {
        return Err(usage(&format!("put the subcommand first, as in `hiz-terrain {} INPUT`", word.display())));
    }
    let settings = args.settings()?;
    let mut world = read_world(input.document(&args.draw.scene)?, &|_| ())?;
    world.pinhole = args.draw.pinhole().transpose()?;
    let viewer = Viewer::new(Session::new(world, args.draw.scene.orbit.is_some())?, settings, args);
    let events = EventLoop::new().map_err(|error| {
        log::debug!("{error}");
        "cannot open a window, as there is no display or its libraries are missing; `hiz-terrain render` needs none"
    })?;
    let shell = Shell::new(args.draw.size, &viewer.session.world.document)?;
    let mut app = App::new(viewer, shell, args);
    let ended = catch_unwind(AssertUnwindSafe(|| events.run_app(&mut app)));
    // The loop may have ended with no chance to ask about unsaved work, so save it.
    let kept = app.shell.save_all(&mut app.viewer);
    let ended = ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(Into::into);
    let mut errors = [app.shell.outcome, ended].into_iter().chain(kept).filter_map(Result::err);
    let cause = errors.next();
    errors.for_each(|error| tell(format_args!("error: {error}")));
    cause.map_or(Ok(()), Err)
}
