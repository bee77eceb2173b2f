//! Draws the overlays' labels and the data's credit with egui, in the window and into saved pictures alike.

use egui::{Color32, FontId, Painter, Rect, Vec2, vec2};
use hiz_terrain::{Camera, Landscape};

/// The size of a label's text, and the room round that, in points.
const TEXT_POINTS: f32 = 14.0;
const PADDING: Vec2 = vec2(5.0, 2.0);
const BACKING: Color32 = Color32::from_black_alpha(185);

/// An egui context with only one font, as each adds a tenth of a megabyte to the web page.
pub fn context() -> egui::Context {
    let (context, mut fonts) = (egui::Context::default(), egui::FontDefinitions::empty());
    fonts.font_data.insert("text".into(), egui::FontData::from_static(epaint_default_fonts::UBUNTU_LIGHT).into());
    fonts.families.values_mut().for_each(|family| family.push("text".into()));
    context.set_fonts(fonts);
    context.set_theme(egui::Theme::Dark);
    context
}

/// The input for a picture of `size` pixels, with `zoom` of them to a point.
#[cfg(not(target_family = "wasm"))]
pub fn input(size: [u32; 2], zoom: f32) -> egui::RawInput {
    let screen = Rect::from_min_size(egui::Pos2::ZERO, vec2(size[0] as f32, size[1] as f32) / zoom);
    let mut input = egui::RawInput { screen_rect: Some(screen), ..Default::default() };
    input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(zoom);
    input
}

pub fn paint_labels(painter: &Painter, landscape: &Landscape, camera: &Camera, size: [u32; 2]) {
    let zoom = painter.pixels_per_point();
    let lay_out = |text: &str| painter.layout_no_wrap(text.into(), FontId::proportional(TEXT_POINTS), Color32::WHITE);
    for label in landscape.labels(camera, size, |text| ((lay_out(text).size() + 2.0 * PADDING) * zoom).ceil().into()) {
        let [first, last] = label.corners.map(|pixel| egui::Pos2::from(pixel) / zoom);
        painter.rect_filled(Rect::from_min_max(first, last), 3, BACKING);
        painter.galley(first + PADDING, lay_out(label.text), Color32::WHITE);
    }
}

/// Puts a line of credit in the bottom right corner, and returns the room that it takes.
pub fn paint_credit(painter: &Painter, credit: &str) -> Rect {
    let screen = painter.clip_rect();
    let text =
        painter.layout(credit.into(), FontId::proportional(11.0), Color32::WHITE, screen.width() - 2.0 * PADDING.x);
    let room = Rect::from_min_max(screen.max - text.size() - 2.0 * PADDING, screen.max);
    painter.rect_filled(room, 0, BACKING);
    painter.galley(room.min + PADDING, text, Color32::WHITE);
    room
}
