//! The panel that trades detail for speed.

use egui::Ui;
use hiz_terrain::{Antialias, Quality};

use super::widgets::{capitalised, choice, heading, note, slider, switch, toggle};
use crate::window::governor::Governor;
use crate::window::viewer::Viewer;

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    let (scene, settings) = (&mut viewer.session.world.document.scene, &viewer.settings);
    let levels = [("Low", Quality::Low), ("Medium", Quality::Medium), ("High", Quality::High)];
    if let Some(quality) = choice(ui, settings.quality, levels) {
        (scene.quality, scene.render_scale) = (Some(quality), None);
    }
    if let Some(is_on) = switch(ui, "Smooth edges", settings.antialias == Antialias::Temporal) {
        scene.antialias = (!is_on).then_some(Antialias::None).or(scene.antialias.map(|_| Antialias::Temporal));
    }
    let (scale, pixels) = (settings.render_scale, scene.pixel_error.unwrap_or(1.0));
    scene.render_scale =
        slider(ui, "Resolution", &format!("{:.0}%", 100.0 * scale), scale, 0.3..=1.0).or(scene.render_scale);
    let error = slider(ui, "Allowed error of the ground", &format!("{pixels:.1} px"), pixels, 0.5..=16.0);
    scene.pixel_error = error.or(scene.pixel_error);

    heading(ui, "Keep the frame rate at");
    if let Some(fps) = choice(ui, viewer.target_fps, [("Any", 0.0), ("30", 30.0), ("60", 60.0), ("120", 120.0)]) {
        (viewer.target_fps, viewer.governor) = (fps, Governor::new(fps));
    }
    note(ui, "Detail is lowered while you move, and comes back when you stop.");

    heading(ui, "Draw");
    let mut layers = scene.layers.unwrap_or_default();
    ui.horizontal_wrapped(|ui| {
        layers.named().into_iter().for_each(|(name, is_on)| *is_on ^= toggle(ui, &capitalised(name), *is_on));
    });
    scene.layers = Some(layers).filter(|layers| scene.layers.is_some() || *layers != Default::default());
}
