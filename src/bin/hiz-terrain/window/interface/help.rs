//! The panel that says how to move, and lists the keys.

use egui::Ui;

use super::widgets::{heading, table};
use crate::platform;
use crate::window::controls::KEYS;

const ORBIT: [(&str, &str); 4] = [
    ("pan", "drag, with the mouse or a finger"),
    ("zoom", "the wheel, a pinch, or + and −"),
    ("turn and tilt", "the right button, Ctrl and drag, or the compass; twist two fingers, or slide both up"),
    ("go there", "double-click or double-tap, or use the map"),
];
const FLY: [(&str, &str); 3] = [
    ("look", "drag"),
    ("move", "hold the round pad, or spread and slide two fingers"),
    ("speed", "the wheel, or + and −"),
];

pub(super) fn show(ui: &mut Ui) {
    heading(ui, "Orbit");
    table(ui, ORBIT);
    heading(ui, "Fly and walk");
    table(ui, FLY);
    heading(ui, "Keys");
    table(ui, KEYS.into_iter().chain(platform::KEYS));
}
