//! The panel for what lies on the terrain: photos, tracks, land cover and models.

use std::path::Path;

use egui::{Color32, Ui};
use hiz_terrain::{Overlay, OverlayOptions};

use super::widgets::{button, heading, labelled, named, note, slider};
use crate::window::controls::Command;
use crate::window::opener::Purpose;
use crate::window::viewer::Viewer;

const COLORS: [(&str, [u8; 3]); 5] = [
    ("Red", Overlay::USUAL_STYLE.0),
    ("Yellow", [255, 208, 0]),
    ("Blue", [40, 130, 255]),
    ("Pink", [255, 80, 220]),
    ("White", [255; 3]),
];
/// A scene file may place thousands of models. Only the last are listed.
const MAX_LISTED: usize = 20;

/// Lists files under their names, each with its own controls and a button that removes it.
fn list<T>(ui: &mut Ui, items: &mut Vec<T>, path: fn(&T) -> &Path, mut controls: impl FnMut(&mut Ui, usize, &mut T)) {
    let (mut removed, unlisted) = (None, items.len().saturating_sub(MAX_LISTED));
    for (index, item) in items.iter_mut().enumerate().skip(unlisted) {
        ui.separator();
        let name = path(item).file_name().unwrap_or_default().to_string_lossy();
        removed = labelled(ui, &name, |ui| button(ui, "Remove")).then_some(index).or(removed);
        controls(ui, index, item);
    }
    removed.map(|index| items.remove(index));
}

/// Returns whether the user wants to fly along it.
fn track(ui: &mut Ui, overlay: &mut OverlayOptions) -> bool {
    let (color, width) =
        (overlay.color.unwrap_or(Overlay::USUAL_STYLE.0), overlay.width.unwrap_or(Overlay::USUAL_STYLE.1));
    let row = ui.horizontal_wrapped(|ui| {
        for (name, choice @ [red, green, blue]) in COLORS {
            let swatch =
                egui::Button::new("").fill(Color32::from_rgb(red, green, blue)).min_size(ui.spacing().interact_size);
            let response = ui.add(swatch);
            if choice == color {
                ui.painter().circle_filled(response.rect.center(), 4.0, Color32::BLACK);
            }
            overlay.color = named(ui, name, response).clicked().then_some(choice).or(overlay.color);
        }
        button(ui, "Fly along")
    });
    let slid = slider(ui, "Line width", &format!("{width:.1} px"), width.into(), 1.0..=12.0);
    overlay.width = slid.map(|width| width as f32).or(overlay.width);
    row.inner
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    let (scene, commands) = (&mut viewer.session.world.document.scene, &mut viewer.commands);
    ui.horizontal_wrapped(|ui| {
        for (name, purpose) in [
            ("Add a photo…", Purpose::Photo),
            ("Add a track…", Purpose::Overlay),
            ("Add land cover…", Purpose::LandCover),
            ("Add a model…", Purpose::Model),
        ] {
            commands.extend(button(ui, name).then_some(Command::Choose(purpose)));
        }
    });
    if scene.files().is_empty() {
        note(ui, "Photos are GeoTIFF, JPEG, PNG or WebP, and tracks GPX, KML or GeoJSON.");
        note(ui, "A glTF model is put on the ground in the middle of the picture.");
    }
    list(
        ui,
        &mut scene.look.drapes,
        |drape| &drape.path,
        |ui, _, drape| {
            let slid =
                slider(ui, "Opacity", &format!("{:.0}%", 100.0 * drape.opacity), drape.opacity.into(), 0.0..=1.0);
            drape.opacity = slid.map_or(drape.opacity, |opacity| opacity as f32);
        },
    );
    list(
        ui,
        &mut scene.overlays,
        |overlay| &overlay.path,
        |ui, index, overlay| {
            commands.extend(track(ui, overlay).then_some(Command::FollowOverlay(index)));
        },
    );
    let mut covers = Vec::from_iter(scene.look.land_cover.take());
    list(ui, &mut covers, |cover| &cover.path, |_, _, _| ());
    scene.look.land_cover = covers.pop();
    if scene.models.len() > MAX_LISTED {
        heading(ui, &format!("The last {MAX_LISTED} of {} models", scene.models.len()));
    }
    list(
        ui,
        &mut scene.models,
        |model| &model.path,
        |ui, _, model| {
            model.yaw = slider(ui, "Turn", &format!("{:.0}°", model.yaw), model.yaw, 0.0..=360.0).unwrap_or(model.yaw);
            let slid = slider(ui, "Size", &format!("×{}", model.scale), model.scale.into(), 0.01..=100.0);
            model.scale = slid.map_or(model.scale, |scale| scale as f32);
        },
    );
}
