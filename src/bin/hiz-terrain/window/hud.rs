//! The figures and keys drawn over the picture. It takes no input.

use std::collections::VecDeque;

use egui::{Align2, Color32, RichText, vec2};
use hiz_terrain::Camera;

use super::controls::KEYS;
use crate::labels::{self, context};
use crate::platform;
use crate::world::World;

/// The points that the HUD needs. In a smaller window it shrinks, as far as it can still be read.
const ROOM: egui::Vec2 = vec2(720.0, 640.0);
/// Frames in the graph.
pub const HISTORY: usize = 120;

/// A group of labelled values.
pub type Section = Vec<(String, String)>;

/// What one frame's HUD says.
pub struct Readout<'a> {
    pub title: &'a str,
    pub sections: &'a [Section],
    pub frame_seconds: &'a VecDeque<f64>,
    pub target_fps: Option<f64>,
}

/// All that is drawn over a frame.
pub struct HudOverlay<'a> {
    pub readout: Option<Readout<'a>>,
    /// The brush's outline, from 0 to 1 across and down the picture.
    pub outline: Vec<glam::Vec2>,
    /// The world and the camera, which give the labels and the credit.
    pub seen: Option<(&'a World, Camera)>,
}

pub struct HudPainter {
    context: egui::Context,
    renderer: egui_wgpu::Renderer,
}

/// A HUD that is laid out and ready to record.
pub struct HudMeshes {
    meshes: Vec<egui::ClippedPrimitive>,
    screen: egui_wgpu::ScreenDescriptor,
}

impl HudPainter {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat) -> Self {
        let context = context();
        // The context has no clock, so nothing may fade in.
        context.all_styles_mut(|style| style.animation_time = 0.0);
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        Self { context, renderer: egui_wgpu::Renderer::new(device, format, options) }
    }

    pub fn lay_out(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        size: [u32; 2],
        display_zoom: f32,
        HudOverlay { readout, outline, seen }: &HudOverlay,
        mut paint_shell: impl FnMut(&egui::Context, f32),
    ) -> HudMeshes {
        let zoom = display_zoom.min((size[0] as f32 / ROOM.x).min(size[1] as f32 / ROOM.y)).max(0.7);
        let points = vec2(size[0] as f32, size[1] as f32) / zoom;
        let mut output = self.context.run_ui(labels::input(size, zoom), |ui| {
            if let Some((world, camera)) = seen {
                labels::paint_labels(ui.painter(), &world.landscape, camera, size);
                world.credit.iter().for_each(|credit| labels::paint_credit(ui.painter(), credit));
            }
            let line = outline.iter().map(|at| egui::pos2(at.x * points.x, at.y * points.y)).collect();
            ui.painter().line(line, (2.0, Color32::from_rgb(255, 210, 60)));
            if let Some(readout) = readout {
                panel(ui, "figures", Align2::LEFT_TOP, |ui| figures(ui, readout));
                if points.x >= 640.0 {
                    panel(ui, "keys", Align2::RIGHT_TOP, |ui| table(ui, 0, KEYS.into_iter().chain(platform::KEYS)));
                }
            }
            paint_shell(ui.ctx(), display_zoom / zoom);
        });
        for (id, deltas) in output.textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.renderer.update_texture(device, queue, id, delta));
        }
        output.textures_delta.free.drain().for_each(|id| self.renderer.free_texture(&id));
        let screen = egui_wgpu::ScreenDescriptor { size_in_pixels: size, pixels_per_point: output.pixels_per_point };
        HudMeshes { meshes: self.context.tessellate(output.shapes, output.pixels_per_point), screen }
    }

    pub fn record(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        view: &wgpu::TextureView,
        shapes: &HudMeshes,
    ) {
        // Only paint callbacks return command buffers, and there are none.
        self.renderer.update_buffers(device, queue, encoder, &shapes.meshes, &shapes.screen);
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let color_attachments =
            &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
        self.renderer.render(&mut pass.forget_lifetime(), &shapes.meshes, &shapes.screen);
    }
}

fn panel(ui: &egui::Ui, name: &str, corner: Align2, contents: impl FnOnce(&mut egui::Ui)) {
    let frame = egui::Frame::new().fill(Color32::from_black_alpha(170)).inner_margin(8).corner_radius(4);
    let area = egui::Area::new(egui::Id::unique(name))
        .anchor(corner, corner.to_sign() * -8.0)
        .interactable(false)
        .fade_in(false);
    area.show(ui.ctx(), |ui| frame.show(ui, contents));
}

fn table<T: Into<String>>(ui: &mut egui::Ui, number: usize, rows: impl IntoIterator<Item = (T, T)>) {
    egui::Grid::new(number).min_col_width(92.0).min_row_height(0.0).spacing([8.0, 1.0]).show(ui, |ui| {
        for (label, value) in rows {
            ui.label(RichText::new(label).color(Color32::from_gray(185)).size(12.0));
            ui.label(RichText::new(value).color(Color32::WHITE).size(12.0));
            ui.end_row();
        }
    });
}

fn figures(ui: &mut egui::Ui, readout: &Readout) {
    ui.set_max_width(330.0);
    ui.label(RichText::new(readout.title).color(Color32::WHITE).size(13.0));
    graph(ui, readout);
    for (number, rows) in readout.sections.iter().enumerate() {
        table(ui, number, rows.iter().map(|(label, value)| (label.as_str(), value.as_str())));
        ui.add_space(3.0);
    }
}

/// A bar for each frame, red where it missed the target.
fn graph(ui: &mut egui::Ui, readout: &Readout) {
    let (rect, _) = ui.allocate_exact_size(vec2(2.0 * HISTORY as f32, 32.0), egui::Sense::hover());
    let budget = readout.target_fps.map_or(f64::INFINITY, |fps| 1.15 / fps);
    let tallest = readout.frame_seconds.iter().copied().fold(1.0 / 30.0, f64::max);
    for (index, &seconds) in readout.frame_seconds.iter().enumerate() {
        let size = vec2(2.0, rect.height() * (seconds / tallest) as f32);
        let bar = egui::Rect::from_min_size(rect.left_bottom() + vec2(2.0 * index as f32, -size.y), size);
        ui.painter().rect_filled(
            bar,
            0,
            if seconds > budget { Color32::from_rgb(225, 125, 85) } else { Color32::from_rgb(115, 200, 130) },
        );
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_font_has_the_letters_and_signs_that_the_hud_uses() {
        let context = super::context();
        context.run_ui(Default::default(), |_| ()).textures_delta.clear();
        assert!(context.fonts_mut(|fonts| fonts.has_glyphs(&egui::FontId::default(), "cull 60% −×[]…")));
    }
}
