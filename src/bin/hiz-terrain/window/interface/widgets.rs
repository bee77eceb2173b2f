//! The controls that the panels are made of. Each notes its name and its place, by which tests find it.

use std::ops::RangeInclusive;

use egui::{Align, Align2, Button, Context, Id, InnerResponse, Layout, Pos2, Rect, Response, RichText, Slider, Ui};

use crate::platform;

/// The visible controls, by name.
pub type ControlPlaces = Vec<(String, Rect)>;

/// The width of a field for a number, in points.
const NUMBER_WIDTH: f32 = 96.0;

pub(super) fn take_places(context: &Context) -> ControlPlaces {
    context.data_mut(|data| data.remove_temp(Id::NULL)).unwrap_or_default()
}

/// An object with each control's left, top, right and bottom edge.
pub fn as_json(controls: &ControlPlaces) -> serde_json::Value {
    controls.iter().map(|(name, rect)| (name.clone(), vec![rect.min.x, rect.min.y, rect.max.x, rect.max.y])).collect()
}

pub fn named(ui: &Ui, name: &str, response: Response) -> Response {
    if ui.is_visible() && ui.clip_rect().contains(response.rect.center()) {
        ui.data_mut(|data| data.get_temp_mut_or_default::<ControlPlaces>(Id::NULL).push((name.into(), response.rect)));
    }
    response
}

/// Shows the area `id`. egui places an area by the size that it had in the pass before, so this asks for another pass
/// if a new size moves it. Otherwise it would stand in the wrong place for a frame, and then jump.
fn in_place<T>(context: &Context, id: Id, pivot: Align2, show: impl FnOnce() -> T) -> T {
    let offset = || context.memory(|memory| memory.area_rect(id)).map(|rect| pivot.pos_in_rect(&rect) - rect.min);
    let (before, shown, after) = (offset(), show(), offset());
    if before.zip(after).is_none_or(|(before, after)| (after - before).length() > 0.5) {
        context.request_discard("an area has another size");
    }
    shown
}

/// Something that lies over the picture, with its corner `pivot` at a position.
pub fn floating<T>(ui: &Ui, name: &str, pivot: Align2, at: Pos2, add: impl FnOnce(&mut Ui) -> T) -> InnerResponse<T> {
    let (context, id) = (ui.ctx(), Id::unique(name));
    let area = egui::Area::new(id).pivot(pivot).fixed_pos(at).constrain(false).fade_in(false);
    in_place(context, id, pivot, || area.default_size(context.content_rect().size()).show(context, add))
}

/// Something in the middle of the picture that takes all input until it is closed.
#[cfg(not(target_family = "wasm"))]
pub fn dialog<T>(ui: &Ui, name: &str, frame: egui::Frame, add: impl FnOnce(&mut Ui) -> T) -> T {
    let (context, id) = (ui.ctx(), Id::unique(name));
    in_place(context, id, Align2::CENTER_CENTER, || egui::Modal::new(id).frame(frame).show(context, add).inner)
}

pub fn button(ui: &mut Ui, text: &str) -> bool {
    toggle(ui, text, false)
}

/// A button that is lit while something is on. Returns whether it was clicked.
pub fn toggle(ui: &mut Ui, text: &str, is_on: bool) -> bool {
    let response = ui.add(Button::new(text).selected(is_on).min_size(ui.spacing().interact_size));
    named(ui, text, response).clicked()
}

/// A button as wide as the panel, with its text on the left.
pub fn row_button(ui: &mut Ui, text: &str, detail: &str, is_on: bool) -> Response {
    let button = Button::new(text).right_text(RichText::new(detail).weak()).selected(is_on).truncate();
    let response = ui.add(button.min_size(egui::vec2(ui.available_width(), ui.spacing().interact_size.y)));
    named(ui, text, response)
}

/// A row of buttons of which one is lit. Returns the one that was clicked.
pub fn choice<T: Copy + PartialEq>(
    ui: &mut Ui,
    now: T,
    all: impl IntoIterator<Item = (impl AsRef<str>, T)>,
) -> Option<T> {
    let clicked =
        |ui: &mut Ui| Vec::from_iter(all.into_iter().filter(|(name, it)| toggle(ui, name.as_ref(), *it == now)));
    ui.horizontal_wrapped(clicked).inner.pop().map(|(_, value)| value)
}

/// Returns the new state of a check box, if it was clicked.
pub fn switch(ui: &mut Ui, text: &str, mut is_on: bool) -> Option<bool> {
    let response = ui.checkbox(&mut is_on, text);
    named(ui, text, response).changed().then_some(is_on)
}

pub fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(10.0);
    ui.label(RichText::new(text.to_uppercase()).small().weak());
}

pub fn note(ui: &mut Ui, text: impl Into<String>) {
    ui.add(egui::Label::new(RichText::new(text).small().weak()).wrap());
}

/// A text on the left, which is cut short if it must be, and controls on the right.
pub fn labelled<T>(ui: &mut Ui, label: &str, add: impl FnOnce(&mut Ui) -> T) -> T {
    let size = egui::vec2(ui.available_width(), ui.spacing().interact_size.y);
    let row = ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        let result = add(ui);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(egui::Label::new(label).truncate()));
        result
    });
    row.inner
}

/// A line of text. Returns what was typed, once that is complete.
pub fn text(ui: &mut Ui, name: &str, shown: &str, width: f32) -> Option<String> {
    let (response, typed) = platform::text_field(ui, name, shown, egui::vec2(width, ui.spacing().interact_size.y));
    named(ui, &format!("{name} field"), response);
    typed
}

/// A slider as wide as the panel. It is logarithmic if its range spans a factor of 30 or more.
pub fn rail(ui: &mut Ui, name: &str, mut value: f64, range: RangeInclusive<f64>) -> Option<f64> {
    let is_logarithmic = *range.start() > 0.0 && range.end() / range.start() >= 30.0;
    let slider = Slider::new(&mut value, range).logarithmic(is_logarithmic).clamping(egui::SliderClamping::Edits);
    let response = ui.scope(|ui| {
        ui.spacing_mut().slider_width = ui.available_width();
        ui.spacing_mut().interact_size.y *= 0.75;
        ui.add(slider.show_value(false))
    });
    named(ui, name, response.inner).changed().then_some(value)
}

/// A slider under its name and its value in words. Returns the new value, if it was moved.
pub fn slider(ui: &mut Ui, name: &str, shown: &str, value: f64, range: RangeInclusive<f64>) -> Option<f64> {
    ui.add_space(4.0);
    egui::Sides::new().height(16.0).show(ui, |ui| ui.label(name), |ui| ui.weak(shown));
    rail(ui, name, value, range)
}

/// A slider whose value can be typed too, within ±1e9.
pub fn number(ui: &mut Ui, name: &str, value: f64, range: RangeInclusive<f64>) -> Option<f64> {
    let typed = labelled(ui, name, |ui| text(ui, name, &((value * 1e4).round() / 1e4).to_string(), NUMBER_WIDTH));
    let slid = rail(ui, name, value, range);
    typed.and_then(|text| typed_number(&text)).or(slid)
}

/// A comma is a decimal point, unless it could as well part thousands.
fn typed_number(text: &str) -> Option<f64> {
    let text = text.trim().trim_end_matches(char::is_alphabetic).replace('−', "-").replace(' ', "");
    let is_ambiguous = text.split_once(',').is_some_and(|(whole, rest)| rest.len() == 3 && whole != "0");
    text.replace(',', ".").parse().ok().filter(|number: &f64| number.abs() <= 1e9 && !is_ambiguous)
}

/// Two columns of small text.
pub fn table<T: AsRef<str>>(ui: &mut Ui, rows: impl IntoIterator<Item = (T, T)>) {
    for (label, value) in rows {
        ui.horizontal_top(|ui| {
            ui.allocate_ui(egui::vec2(108.0, 0.0), |ui| {
                ui.set_width(108.0);
                note(ui, label.as_ref());
            });
            ui.add(egui::Label::new(RichText::new(value.as_ref()).small()).wrap());
        });
    }
}

pub fn capitalised(text: &str) -> String {
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_grows_or_shrinks_is_in_its_place_in_the_same_frame() {
        type Show = fn(&Ui, &dyn Fn(&mut Ui));
        let kinds: [Show; 3] = [
            |ui, add| _ = floating(ui, "sheet", Align2::LEFT_BOTTOM, Pos2::new(0.0, 500.0), add),
            |ui, add| _ = floating(ui, "messages", Align2::RIGHT_TOP, Pos2::new(500.0, 0.0), add),
            |ui, add| dialog(ui, "question", egui::Frame::new(), add),
        ];
        for show in kinds {
            let context = crate::labels::context();
            let frame = |names: &[&str]| {
                let mut places = ControlPlaces::new();
                let lay_out = |ui: &mut Ui| {
                    show(ui, &|ui| names.iter().for_each(|name| _ = button(ui, name)));
                    places = take_places(ui.ctx());
                };
                context.run_ui(Default::default(), lay_out).textures_delta.clear();
                places
            };
            for names in [&["a"][..], &["a", "b", "wide"], &["a"]] {
                let first = frame(names);
                assert_eq!(first.len(), names.len());
                assert_eq!(first, frame(names));
            }
        }
    }

    #[test]
    fn numbers_are_read_as_people_type_them_or_not_at_all() {
        let read = ["30", " 2,5 m", "−12.5", "4 810", "0,125", "4,810", "nan", ""].map(typed_number);
        assert_eq!(read, [Some(30.0), Some(2.5), Some(-12.5), Some(4810.0), Some(0.125), None, None, None]);
    }

    #[test]
    fn the_font_has_the_signs_that_the_interface_uses() {
        let context = crate::labels::context();
        context.run_ui(Default::default(), |_| ()).textures_delta.clear();
        assert!(context.fonts_mut(|fonts| fonts.has_glyphs(&egui::FontId::default(), "cull 60% −×[]…“”°•·")));
    }
}
