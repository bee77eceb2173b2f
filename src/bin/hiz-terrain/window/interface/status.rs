//! The line of status: the frame rate, the position, and the switch between the two cull paths.

use egui::{Button, RichText, Ui};
use hiz_terrain::{Cull, Error};

use super::widgets::{named, note, toggle};
use super::{Interface, theme};
use crate::platform::Shell;
use crate::window::controls::{Command, Keep};
use crate::window::viewer::Viewer;

/// Why GPU culling cannot run, without the adapter's name and the cure.
pub(super) fn reason(error: &Error) -> String {
    let text = error.to_string();
    text.rsplit(": ").next().and_then(|cause| cause.split("; use").next()).unwrap_or(&text).into()
}

fn position(viewer: &Viewer) -> String {
    let [x, y, z] = viewer.session.pilot.camera.position;
    match viewer.session.world.frame.lat_lon_at(x, z) {
        Some(point) => format!("{} · {y:.0} m", point.to_string().replace(',', " ")),
        None => format!("X {x:.0}  Z {z:.0} · {y:.0} m"),
    }
}

impl Interface {
    pub(super) fn status(&self, ui: &mut Ui, viewer: &mut Viewer, shell: &Shell) {
        theme::bar().inner_margin(egui::Margin::symmetric(10, 5)).show(ui, |ui| {
            ui.set_max_width(ui.ctx().content_rect().width() - 2.0 * theme::GAP - 20.0);
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            let fps = viewer.seconds_per_frame().max(1e-4).recip();
            let rate = format!("{fps:.*} fps", usize::from(fps < 9.95));
            // All of it is one line, since a panel may stand on the status and must not move under a finger.
            let work = shell.progress().or(viewer.opener.status());
            let speed =
                viewer.session.pilot.speed_in_use().map(|speed| format!("{speed:.*} m/s", usize::from(speed < 10.0)));
            let loading = viewer.is_loading().then(|| "loading…".into());
            let parts = [Some(rate), work.or_else(|| Some(position(viewer))), speed, loading];
            let line = RichText::new(Vec::from_iter(parts.into_iter().flatten()).join(" · ")).small();
            ui.add(egui::Label::new(line).truncate());
            ui.horizontal(|ui| self.cull_switch(ui, viewer));
            self.gpu_obstacle.iter().for_each(|reason| note(ui, format!("No GPU culling: {reason}")));
            if let Some(brush) = viewer.session.brush.describe()
                && toggle(ui, &format!("{brush}: put the brush away"), true)
            {
                viewer.session.brush.kind = None;
            }
            if viewer.recording.is_some() && toggle(ui, "Stop recording", true) {
                viewer.commands.push(Command::Keep(Keep::Route));
            }
        });
    }

    /// The path that is not in use shows what it removed when it last was.
    fn cull_switch(&self, ui: &mut Ui, viewer: &mut Viewer) {
        ui.label(RichText::new("Culled by").small().weak());
        let in_use = viewer.view.stats().cull;
        for ((name, mode), report) in [("GPU", Cull::Gpu), ("CPU", Cull::Cpu)].into_iter().zip(self.reports) {
            let works = mode == Cull::Cpu || self.gpu_obstacle.is_none();
            let removed = report.filter(|_| works).map(|it| format!(" {:.1}%", 100.0 * it.removed)).unwrap_or_default();
            let button = Button::new(format!("{name}{removed}")).selected(mode == in_use);
            let response = ui.add_enabled(works, button.min_size(egui::vec2(96.0, ui.spacing().interact_size.y)));
            let response =
                response.on_hover_text("The share of the terrain's clusters that it removed. The picture is the same.");
            viewer.commands.extend(named(ui, name, response).clicked().then_some(Command::CullMode(mode)));
        }
    }
}
