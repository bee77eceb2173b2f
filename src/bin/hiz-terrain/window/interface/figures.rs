//! The panel of figures, with a graph of the frames' times and the views of the renderer's workings.

use egui::{Color32, Rect, Sense, Ui, vec2};
use hiz_terrain::DebugView;

use super::widgets::{choice, heading, note, switch, table};
use crate::args::MODES;
use crate::window::controls::Command;
use crate::window::viewer::{HISTORY, Section, Viewer};

const SLOW: Color32 = Color32::from_rgb(225, 125, 85);
const IN_TIME: Color32 = Color32::from_rgb(115, 200, 130);

/// A bar for each frame, red where it missed the target.
fn graph(ui: &mut Ui, viewer: &Viewer) {
    let tallest = viewer.frame_seconds.iter().copied().fold(1.0 / 30.0, f64::max);
    note(ui, format!("Frame times, up to {:.0} ms", 1000.0 * tallest));
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 48.0), Sense::hover());
    let (budget, width) =
        (viewer.governor.target_fps().map_or(f64::INFINITY, |fps| 1.15 / fps), rect.width() / HISTORY as f32);
    ui.painter().rect_filled(rect, 0, Color32::from_black_alpha(120));
    for (index, &seconds) in viewer.frame_seconds.iter().enumerate() {
        let size = vec2(width, rect.height() * (seconds / tallest) as f32);
        let bar = Rect::from_min_size(rect.left_bottom() + vec2(width * index as f32, -size.y), size);
        ui.painter().rect_filled(bar, 0, if seconds > budget { SLOW } else { IN_TIME });
    }
}

pub(super) fn show(ui: &mut Ui, sections: &[Section], viewer: &mut Viewer) {
    graph(ui, viewer);
    heading(ui, "Culling");
    let modes = ["Hi-Z", "Software", "Frustum only", "Off"].into_iter().zip(MODES);
    viewer.commands.extend(choice(ui, viewer.view.stats().cull, modes).map(Command::CullMode));
    let is_frozen = viewer.settings.cull_from.is_some();
    viewer.commands.extend(switch(ui, "Freeze it, and show the culled in red", is_frozen).map(|_| Command::Freeze));
    let views = [
        ("Picture", None),
        ("Levels", Some(DebugView::Lod)),
        ("Clusters", Some(DebugView::Clusters)),
        ("Wireframe", Some(DebugView::Wireframe)),
    ];
    viewer.settings.debug = choice(ui, viewer.settings.debug, views).unwrap_or(viewer.settings.debug);
    ui.spacing_mut().item_spacing.y = 1.0;
    for rows in sections {
        ui.add_space(8.0);
        table(ui, rows.iter().map(|(label, value)| (label, value)));
    }
}
