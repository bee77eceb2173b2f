//! The panel for the brush.

use egui::Ui;
use hiz_terrain::Material;

use super::widgets::{button, capitalised, choice, heading, note, slider};
use crate::window::brush::{Brush, BrushKind};
use crate::window::controls::Command;
use crate::window::viewer::Viewer;

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    let (brush, [least, most]) = (&mut viewer.session.brush, Brush::radii(&viewer.session.world.landscape.terrain));
    brush.kind = choice(ui, brush.kind, BrushKind::CHOICES).unwrap_or(brush.kind);
    note(ui, "Hold the left button or one finger on the ground. The right button and two fingers still move the view.");
    brush.radius =
        slider(ui, "Radius", &format!("{:.0} m", brush.radius), brush.radius, least..=most).unwrap_or(brush.radius);
    if brush.kind == Some(BrushKind::Paint) {
        heading(ui, "Material");
        let all = Material::ALL.map(|material| (capitalised(&material.name().replace('-', " ")), material));
        brush.material = choice(ui, brush.material, all).unwrap_or(brush.material);
        ui.add_space(8.0);
    }
    let undoes = ui.add_enabled_ui(brush.revision().is_some(), |ui| button(ui, "Undo")).inner;
    viewer.commands.extend(undoes.then_some(Command::Undo));
}
