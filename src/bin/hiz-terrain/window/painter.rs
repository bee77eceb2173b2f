//! Runs egui over the picture: decides which input is meant for it, and draws what it lays out.

use std::collections::HashSet;

use egui::{Event, Order, pos2};
use winit::dpi::PhysicalPosition;
use winit::event::{TouchPhase, WindowEvent};
use winit::window::Window;

use super::interface::theme;
use crate::labels;

/// In a window with fewer points than this on a side the interface shrinks, to no less than half its size.
const LEAST_SIDE: f32 = 340.0;

pub struct Painter {
    input: egui_winit::State,
    renderer: egui_wgpu::Renderer,
    cursor: PhysicalPosition<f64>,
    /// The fingers that came down on the interface, and `None` for a mouse button that did.
    owned: HashSet<Option<u64>>,
    /// Whether the last press was a finger's, which needs larger controls.
    is_touched: bool,
}

/// An interface that is laid out and ready to record.
pub struct Meshes {
    meshes: Vec<egui::ClippedPrimitive>,
    screen: egui_wgpu::ScreenDescriptor,
}

impl Painter {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat, window: &Window) -> Self {
        let (context, side) = (labels::context(), device.limits().max_texture_dimension_2d as usize);
        // On a slow machine a press and its release may be seconds apart.
        context.options_mut(|options| {
            (options.input_options.max_click_duration, options.zoom_with_keyboard) = (f64::INFINITY, false)
        });
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        Self {
            input: egui_winit::State::new(context, egui::ViewportId::ROOT, window, None, None, Some(side)),
            renderer: egui_wgpu::Renderer::new(device, format, options),
            cursor: PhysicalPosition::default(),
            owned: HashSet::new(),
            is_touched: false,
        }
    }

    fn covers(&self, PhysicalPosition { x, y }: PhysicalPosition<f64>) -> bool {
        let context = self.input.egui_ctx();
        let layer = context.layer_id_at(pos2(x as f32, y as f32) / context.pixels_per_point());
        layer.is_some_and(|layer| layer.order != Order::Background)
    }

    /// Returns whether an event is for the interface alone. A drag belongs to whatever it began on.
    pub fn takes(&mut self, window: &Window, event: &WindowEvent) -> bool {
        let (is_taken, is_sent) = match *event {
            WindowEvent::CursorMoved { position, .. } => {
                self.cursor = position;
                (false, true)
            }
            WindowEvent::MouseInput { state, .. } if state.is_pressed() => {
                self.is_touched = false;
                self.owned.extend(self.covers(self.cursor).then_some(None));
                (self.covers(self.cursor), true)
            }
            WindowEvent::MouseInput { .. } => (self.owned.remove(&None), true),
            WindowEvent::MouseWheel { .. } => (self.covers(self.cursor), self.covers(self.cursor)),
            WindowEvent::Touch(touch) => {
                self.is_touched = true;
                let is_owned = match touch.phase {
                    TouchPhase::Started => self.covers(touch.location) && self.owned.insert(Some(touch.id)),
                    TouchPhase::Moved => self.owned.contains(&Some(touch.id)),
                    TouchPhase::Ended | TouchPhase::Cancelled => self.owned.remove(&Some(touch.id)),
                };
                (is_owned, is_owned)
            }
            // Keys steer the camera, unless a text is being typed.
            WindowEvent::KeyboardInput { ref event, .. } if event.state.is_pressed() => {
                [self.input.egui_ctx().text_edit_focused(); 2].into()
            }
            _ => (false, true),
        };
        if is_sent {
            _ = self.input.on_window_event(window, event);
        }
        is_taken
    }

    /// Lays out the interface for a surface of `size`. `show` may be called several times.
    pub fn lay_out(
        &mut self,
        (device, queue): (&wgpu::Device, &wgpu::Queue),
        window: &Window,
        size: [u32; 2],
        mut show: impl FnMut(&mut egui::Ui),
    ) -> Meshes {
        let (context, points) =
            (self.input.egui_ctx().clone(), window.inner_size().to_logical::<f32>(window.scale_factor()));
        context.set_zoom_factor((points.width.min(points.height) / LEAST_SIDE).clamp(0.5, 1.0));
        theme::apply(&context, self.is_touched || points.width < theme::PHONE_WIDTH);
        let mut input = self.input.take_egui_input(window);
        // egui takes one click in a pass, and a slow frame may bring several. What one opens needs two more passes.
        let (events, is_button) =
            (std::mem::take(&mut input.events), |it: &Event| matches!(it, Event::PointerButton { .. }));
        let mut passes = Vec::from_iter(events.split_inclusive(is_button));
        passes.resize((passes.len() + 2 * usize::from(events.iter().any(is_button))).max(1), &[]);
        let mut all = egui::FullOutput::default();
        for events in passes {
            all.append(context.run_ui(egui::RawInput { events: events.into(), ..input.clone() }, &mut show));
        }
        for (id, deltas) in all.textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.renderer.update_texture(device, queue, id, delta));
        }
        all.textures_delta.free.drain().for_each(|id| self.renderer.free_texture(&id));
        self.input.handle_platform_output(window, all.platform_output);
        // A window past the texture limit has a smaller surface.
        let pixels_per_point = all.pixels_per_point * size[0] as f32 / window.inner_size().width.max(1) as f32;
        let screen = egui_wgpu::ScreenDescriptor { size_in_pixels: size, pixels_per_point };
        Meshes { meshes: context.tessellate(all.shapes, all.pixels_per_point), screen }
    }

    pub fn record(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        view: &wgpu::TextureView,
        shapes: &Meshes,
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
