//! The panel that saves the scene, a screenshot or a route.

use egui::Ui;

use super::widgets::{note, row_button};
use crate::platform::Shell;
use crate::window::controls::{Command, Keep};
use crate::window::viewer::Viewer;

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer, shell: &mut Shell) {
    let route = if viewer.recording.is_some() { "Stop and save the route" } else { "Record a route" };
    for (what, name, extension, about) in [
        (
            Keep::Baked,
            "Save the scene",
            ".hzt",
            "One file with the terrain, this view, your edits and all that you added.",
        ),
        #[cfg(not(target_family = "wasm"))]
        (
            Keep::SceneFile,
            "Save a scene file",
            ".toml",
            "A few lines of text. It names the other files, so they must stay.",
        ),
        (Keep::Screenshot, "Screenshot", ".png", "It carries the command that draws it again."),
        (Keep::Route, route, ".json", "Your own flight, to make a video of."),
    ] {
        ui.add_space(4.0);
        viewer
            .commands
            .extend(row_button(ui, name, extension, what == Keep::Baked).clicked().then_some(Command::Keep(what)));
        note(ui, about);
    }
    shell.show_destination(ui, &viewer.session.world.document);
}
