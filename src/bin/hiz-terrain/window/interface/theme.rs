//! The interface's colours and sizes.

use egui::{Color32, Context, FontId, Frame, Stroke, TextStyle, vec2};

pub const PANEL: Color32 = Color32::from_rgba_premultiplied(17, 21, 27, 250);
pub const BUTTON: Color32 = Color32::from_rgb(46, 55, 67);
pub const ACCENT: Color32 = Color32::from_rgb(36, 104, 190);
pub const DIM_TEXT: Color32 = Color32::from_gray(190);
/// The points between the window's edge and a panel, and between two panels.
pub const GAP: f32 = 8.0;
/// A window of fewer points across than this is laid out for a phone.
pub const PHONE_WIDTH: f32 = 600.0;
/// The least height of a control, for a mouse and for a finger.
const CONTROL_HEIGHTS: [f32; 2] = [30.0, 42.0];

pub fn panel() -> Frame {
    Frame::new().fill(PANEL).inner_margin(12).corner_radius(8)
}

/// The frame round a row of buttons.
pub fn bar() -> Frame {
    panel().inner_margin(4)
}

pub fn apply(context: &Context, is_for_fingers: bool) {
    let height = CONTROL_HEIGHTS[usize::from(is_for_fingers)];
    if context.global_style().spacing.interact_size.y == height {
        return;
    }
    context.all_styles_mut(|style| {
        let sizes =
            [(TextStyle::Small, 13.0), (TextStyle::Body, 15.0), (TextStyle::Button, 15.0), (TextStyle::Heading, 19.0)];
        style.text_styles.extend(sizes.map(|(kind, points)| (kind, FontId::proportional(points))));
        (style.animation_time, style.interaction.selectable_labels) = (0.0, false);
        let spacing = &mut style.spacing;
        (spacing.interact_size, spacing.item_spacing, spacing.button_padding) =
            (vec2(height, height), vec2(4.0, 4.0), vec2(9.0, 4.0));
        (spacing.icon_width, spacing.icon_width_inner, spacing.icon_spacing) = (20.0, 12.0, 8.0);
        (spacing.slider_rail_height, spacing.scroll) = (6.0, egui::style::ScrollStyle::solid());
        let visuals = &mut style.visuals;
        (visuals.selection.bg_fill, visuals.selection.stroke) = (ACCENT, Stroke::new(1.0, Color32::WHITE));
        (visuals.slider_trailing_fill, visuals.weak_text_color) = (true, Some(DIM_TEXT));
        (visuals.window_fill, visuals.handle_shape) = (PANEL, egui::style::HandleShape::Rect { aspect_ratio: 0.5 });
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.fg_stroke.color = Color32::WHITE;
        for (look, lighter) in [(&mut widgets.inactive, 0.0), (&mut widgets.hovered, 0.12), (&mut widgets.active, 0.22)]
        {
            look.weak_bg_fill = BUTTON.lerp_to_gamma(Color32::WHITE, lighter);
            (look.bg_fill, look.bg_stroke, look.expansion) = (look.weak_bg_fill, Stroke::NONE, 0.0);
            (look.fg_stroke, look.corner_radius) = (Stroke::new(1.5, Color32::WHITE), 5.into());
        }
    });
}
