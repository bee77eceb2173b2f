//! The controls that move the camera with one button or finger: the compass, the zoom, and a pad to fly or walk by.

use egui::{Align2, Color32, FontId, Sense, Shape, Stroke, Ui, Vec2, vec2};
use glam::{DVec2, DVec3};

use super::theme::{self, ACCENT, PANEL};
use super::widgets::named;
use crate::window::controls::Gesture;
use crate::window::pilot::Navigation;
use crate::window::viewer::Viewer;

/// Diameters, in points.
const COMPASS: f32 = 56.0;
const PAD: f32 = 124.0;
const NORTH: Color32 = Color32::from_rgb(240, 90, 70);
/// A zoom button does as much as so many clicks of the wheel.
const WHEEL_CLICKS: f64 = 2.5;

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer, shows_map: &mut bool) {
    ui.set_width(COMPASS);
    let middle = DVec2::from(viewer.motion.size.map(f64::from)) / 2.0;
    compass(ui, viewer, middle);
    let zooms = viewer.session.pilot.navigation == Navigation::Orbit;
    let [more, less] = if zooms { ["Zoom in", "Zoom out"] } else { ["Faster", "Slower"] };
    theme::bar().show(ui, |ui| {
        ui.spacing_mut().button_padding.x = 2.0;
        let mut is_clicked = |text: &str, name: &str, is_on| {
            let size = vec2(COMPASS - 8.0, ui.spacing().interact_size.y);
            let response = ui.add_sized(size, egui::Button::new(text).selected(is_on)).on_hover_text(name);
            named(ui, name, response).clicked()
        };
        for (text, name, clicks) in [("+", more, WHEEL_CLICKS), ("−", less, -WHEEL_CLICKS)] {
            viewer
                .motion
                .gestures
                .extend(is_clicked(text, name, false).then_some(Gesture::Wheel { at: middle, clicks }));
        }
        *shows_map ^= is_clicked("Map", "Overview map", *shows_map);
    });
}

/// A click faces north, and a drag turns and tilts.
fn compass(ui: &mut Ui, viewer: &mut Viewer, middle: DVec2) {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(COMPASS), Sense::click_and_drag());
    let response = named(ui, "Compass", response.on_hover_text("Click to face north, or drag to turn and tilt"));
    let (pilot, world) = (&mut viewer.session.pilot, &viewer.session.world);
    let north = world.frame.true_north();
    if response.clicked() {
        pilot.face(north, &world.landscape.terrain);
    }
    let dragged = DVec2::new(response.drag_delta().x.into(), response.drag_delta().y.into());
    viewer.motion.gestures.extend(response.drag_started().then_some(Gesture::Grab(middle)));
    viewer.motion.gestures.extend((dragged != DVec2::ZERO).then_some(Gesture::Turn(dragged)));
    let (painter, centre) = (ui.painter(), rect.center());
    let along = Vec2::angled((north - pilot.camera.yaw - 90.0).to_radians() as f32);
    painter.circle_filled(centre, COMPASS / 2.0, PANEL);
    for (tip, color) in [(along, NORTH), (-along, Color32::WHITE)] {
        let corners = vec![centre + 13.0 * tip, centre + 4.5 * tip.rot90(), centre - 4.5 * tip.rot90()];
        painter.add(Shape::convex_polygon(corners, color, Stroke::NONE));
    }
    painter.text(centre + 20.0 * along, Align2::CENTER_CENTER, "N", FontId::proportional(13.0), Color32::WHITE);
}

/// Holding it off its middle moves that way.
pub(super) fn pad(ui: &mut Ui, viewer: &mut Viewer) {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(PAD), Sense::drag());
    let (response, reach) = (named(ui, "Pad", response), 0.33 * PAD);
    let offset = response.interact_pointer_pos().map_or(Vec2::ZERO, |at| (at - rect.center()) / reach);
    let offset = offset / offset.length().max(1.0);
    if response.is_pointer_button_down_on() {
        viewer.motion.thrust = DVec3::new(offset.x.into(), 0.0, (-offset.y).into());
    }
    let painter = ui.painter();
    painter.circle_filled(rect.center(), PAD / 2.0, PANEL.gamma_multiply(0.7));
    for way in [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y] {
        let tip = rect.center() + way * (PAD / 2.0 - 9.0);
        painter
            .line(vec![tip - 7.0 * (way + way.rot90()), tip, tip - 7.0 * (way - way.rot90())], (2.0, Color32::WHITE));
    }
    painter.circle_filled(rect.center() + offset * reach, 0.17 * PAD, ACCENT);
}
