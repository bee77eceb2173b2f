//! The panel that opens files, a place on Earth, or something recent.

use egui::Ui;
use hiz_terrain::{LatLon, Scene};

use super::widgets::{button, choice, heading, note, row_button, slider, text};
use crate::place::USUAL_RADIUS_KM;
use crate::platform::Shell;
use crate::window::controls::Command;
use crate::window::opener::{Opening, Purpose};
use crate::window::viewer::Viewer;

const PLACES: [(&str, &str); 4] = [
    ("Eiger", "46.56N,7.98E"),
    ("Grand Canyon", "36.10N,112.11W"),
    ("Fuji", "35.36N,138.73E"),
    ("Everest", "27.99N,86.93E"),
];

pub(super) struct PlaceForm {
    point: String,
    radius_km: f64,
}

impl Default for PlaceForm {
    fn default() -> Self {
        Self { point: PLACES[0].1.into(), radius_km: USUAL_RADIUS_KM }
    }
}

pub(super) fn show(ui: &mut Ui, form: &mut PlaceForm, viewer: &mut Viewer, shell: &Shell) {
    ui.horizontal_wrapped(|ui| {
        for (name, purpose) in [("Files…", Purpose::Open), ("A folder of tiles…", Purpose::Folder)] {
            viewer.commands.extend(button(ui, name).then_some(Command::Choose(purpose)));
        }
        if button(ui, "The demo") {
            viewer.opener.open(Opening::Scene(Box::default()));
        }
    });
    note(ui, "A heightmap, its tiles, or a saved scene. You can also drop files on the picture.");
    let recent = shell.recent();
    if !recent.is_empty() {
        heading(ui, "Recent");
    }
    for (index, name) in recent.iter().enumerate() {
        viewer.commands.extend(row_button(ui, name, "", false).clicked().then_some(Command::OpenRecent(index)));
    }
    heading(ui, "A place on Earth");
    let named = choice(ui, &*form.point, PLACES).map(String::from);
    let typed = text(ui, "Latitude and longitude", &form.point, ui.available_width());
    form.point = named.or(typed).unwrap_or_else(|| form.point.clone());
    let shown = format!("{} km", form.radius_km);
    form.radius_km = slider(ui, "Radius", &shown, form.radius_km, 1.0..=100.0).map_or(form.radius_km, f64::round);
    if button(ui, "Download and open") {
        match form.point.parse::<LatLon>() {
            Ok(point) => {
                let mut scene = Scene::default();
                (scene.place, scene.radius) = (Some(point), Some(form.radius_km));
                // Tiles that the user has named serve for every place.
                let now = &viewer.session.world.document.scene;
                (scene.tiles, scene.options.encoding) =
                    (now.tiles.clone(), now.tiles.as_ref().and(now.options.encoding));
                viewer.opener.open(Opening::Scene(scene.into()));
            }
            Err(error) => viewer.notify(format!("error: {error}")),
        }
    }
}
