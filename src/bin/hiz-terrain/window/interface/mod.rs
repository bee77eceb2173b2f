//! The interface over the picture: a bar of panels, a compass and a line of status. One panel is open at a time.

mod brush;
mod compass;
mod figures;
mod help;
mod light;
mod look;
mod open;
mod overlays;
mod overview_map;
mod quality;
mod save;
mod scale;
mod status;
pub mod theme;
pub mod widgets;

use std::time::Duration;

use egui::{Align2, Color32, Rect, ScrollArea, Ui, pos2};
use hiz_terrain::{Camera, Cull, Renderer, Settings};
use web_time::Instant;

use self::theme::{GAP, PHONE_WIDTH};
pub use self::widgets::ControlPlaces;
use self::widgets::{button, floating, labelled, named, row_button, toggle};
use super::controls::Command;
use super::pilot::Navigation;
use super::viewer::{CullReport, Section, Viewer};
use crate::args::in_mode;
use crate::labels;
use crate::platform::Shell;

/// How often the figures are updated. Counting a million plants takes milliseconds.
const FIGURES_TIME: Duration = Duration::from_millis(250);
/// In a window of fewer points across than this, the panels are behind a menu.
const BAR_WIDTH: f32 = 1000.0;
/// With fewer points than this across or down, a window shows the picture alone.
const SMALLEST_WINDOW: f32 = 200.0;
const PANEL_WIDTH: f32 = 330.0;
/// On a phone, a panel covers at most this share of the height.
const SHEET_SHARE: f32 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq, Hash)]
enum Panel {
    Menu,
    Open,
    Save,
    Scale,
    Light,
    Look,
    Overlays,
    Brush,
    Quality,
    Figures,
    Help,
}

impl Panel {
    /// Those in the bar, with what the menu says of each.
    const LISTED: [(Self, &str); 10] = [
        (Self::Open, "files, a place, recent"),
        (Self::Save, "the scene, a screenshot"),
        (Self::Scale, "how the file was read"),
        (Self::Light, "sun, clouds, haze"),
        (Self::Look, "ground, water, lens"),
        (Self::Overlays, "photos, tracks, models"),
        (Self::Brush, "sculpt and paint"),
        (Self::Quality, "detail against speed"),
        (Self::Figures, "what was culled"),
        (Self::Help, "mouse, touch, keys"),
    ];

    fn name(self) -> String {
        format!("{self:?}")
    }
}

#[derive(Default)]
pub struct Interface {
    panel: Option<Panel>,
    shows_map: bool,
    /// When the figures were last counted, and their rows if the panel for them is open.
    counted: Option<Instant>,
    sections: Vec<Section>,
    /// The last report of each of the two cull paths, and why the GPU's cannot run.
    reports: [Option<CullReport>; 2],
    gpu_obstacle: Option<String>,
    place: open::PlaceForm,
    draft: Option<scale::Draft>,
    pub controls: ControlPlaces,
}

impl Interface {
    /// Counts what the frame that has been prepared has culled, if that is due.
    pub fn update_figures(&mut self, viewer: &mut Viewer, renderer: &Renderer, settings: &Settings, size: [u32; 2]) {
        if !viewer.shows_interface || self.counted.is_some_and(|time| time.elapsed() < FIGURES_TIME) {
            return;
        }
        let report = viewer.cull_report();
        if matches!(report.mode, Cull::Gpu | Cull::Cpu) {
            self.reports[usize::from(report.mode == Cull::Cpu)] = Some(report);
        }
        self.gpu_obstacle = renderer.resolve(&in_mode(*settings, Cull::Gpu)).err().map(|error| status::reason(&error));
        self.sections = if self.panel == Some(Panel::Figures) { viewer.figures(settings, size) } else { Vec::new() };
        self.counted = Some(Instant::now());
    }

    /// `camera` is that of the frame.
    pub fn show(&mut self, ui: &mut Ui, viewer: &mut Viewer, shell: &mut Shell, camera: &Camera) {
        let mut room = ui.ctx().content_rect().shrink(GAP);
        if ui.ctx().content_rect().size().min_elem() < SMALLEST_WINDOW {
            return self.controls.clear();
        }
        let credit = paint_on_picture(ui, viewer, camera);
        if viewer.shows_interface {
            let bar = floating(ui, "bar", Align2::LEFT_TOP, room.min, |ui| self.bar(ui, viewer, shell)).response.rect;
            let compass = floating(ui, "compass", Align2::RIGHT_TOP, room.right_top(), |ui| {
                compass::show(ui, viewer, &mut self.shows_map);
            });
            room.max.y = credit.map_or(room.max.y, |credit| credit.top() - GAP / 2.0);
            let status =
                floating(ui, "status", Align2::LEFT_BOTTOM, room.left_bottom(), |ui| self.status(ui, viewer, shell));
            (room.min.y, room.max.y) = (bar.bottom() + GAP, status.response.rect.top() - GAP);
            if self.shows_map {
                let corner = pos2(compass.response.rect.left() - GAP, room.top());
                floating(ui, "map", Align2::RIGHT_TOP, corner, |ui| overview_map::show(ui, viewer));
            }
            let is_covered = self.panel.is_some() && ui.ctx().content_rect().width() < PHONE_WIDTH;
            if viewer.session.pilot.navigation != Navigation::Orbit && !is_covered {
                floating(ui, "pad", Align2::RIGHT_BOTTOM, room.max, |ui| compass::pad(ui, viewer));
            }
            self.panel.into_iter().for_each(|panel| self.show_panel(ui, panel, room, viewer, shell));
        }
        scale::commit(ui, &mut self.draft, viewer);
        shell.paint(ui);
        self.controls = widgets::take_places(ui.ctx());
    }

    fn bar(&mut self, ui: &mut Ui, viewer: &mut Viewer, shell: &Shell) {
        let has_room = ui.ctx().content_rect().width() >= BAR_WIDTH;
        let panels = if has_room { Panel::LISTED.map(|it| it.0).to_vec() } else { vec![Panel::Menu] };
        let row = |ui: &mut Ui| {
            for panel in panels {
                let is_open = self.panel == Some(panel) || (!has_room && self.panel.is_some());
                let is_marked = matches!(panel, Panel::Save | Panel::Menu) && shell.has_unsaved(&viewer.session);
                let text = panel.name() + if is_marked { " •" } else { "" };
                let response = ui.add(egui::Button::new(text).selected(is_open).frame_when_inactive(is_open));
                if named(ui, &panel.name(), response).clicked() {
                    (self.panel, self.counted) = (Some(panel).filter(|_| self.panel != Some(panel)), None);
                }
            }
            ui.add_space(4.0);
            let (pilot, terrain) = (&mut viewer.session.pilot, &viewer.session.world.landscape.terrain);
            for navigation in [Navigation::Orbit, Navigation::Fly, Navigation::Walk] {
                if toggle(ui, &format!("{navigation:?}"), pilot.navigation == navigation && !pilot.is_touring) {
                    pilot.set_navigation(navigation, terrain);
                }
            }
            viewer.commands.extend(toggle(ui, "Tour", pilot.is_touring).then_some(Command::Tour));
        };
        theme::bar().show(ui, |ui| ui.horizontal(row));
    }

    /// A panel hangs under the bar. On a phone it stands on the status, so that the picture shows above it.
    fn show_panel(&mut self, ui: &Ui, panel: Panel, room: Rect, viewer: &mut Viewer, shell: &mut Shell) {
        let screen = ui.ctx().content_rect();
        let (pivot, width, height) = if screen.width() >= PHONE_WIDTH {
            (Align2::LEFT_TOP, PANEL_WIDTH, room.height())
        } else {
            let share = if panel == Panel::Menu { 1.0 } else { SHEET_SHARE };
            (Align2::LEFT_BOTTOM, room.width(), room.height().min(share * screen.height()))
        };
        let contents = |ui: &mut Ui| {
            ui.set_width(width - 24.0);
            if labelled(ui, &panel.name(), |ui| button(ui, "Close")) {
                self.panel = None;
            }
            let most = (height - 28.0 - ui.spacing().interact_size.y).max(40.0);
            let scroll = ScrollArea::vertical().id_salt(panel).max_height(most).min_scrolled_height(most);
            scroll.auto_shrink([false, true]).show(ui, |ui| match panel {
                Panel::Menu => {
                    for (panel, detail) in Panel::LISTED {
                        self.panel =
                            row_button(ui, &panel.name(), detail, false).clicked().then_some(panel).or(self.panel);
                    }
                }
                Panel::Open => open::show(ui, &mut self.place, viewer, shell),
                Panel::Save => save::show(ui, viewer, shell),
                Panel::Scale => scale::show(ui, &mut self.draft, &viewer.session.world),
                Panel::Light => light::show(ui, viewer),
                Panel::Look => look::show(ui, viewer),
                Panel::Overlays => overlays::show(ui, viewer),
                Panel::Brush => brush::show(ui, viewer),
                Panel::Quality => quality::show(ui, viewer),
                Panel::Figures => figures::show(ui, &self.sections, viewer),
                Panel::Help => help::show(ui),
            });
        };
        let area = floating(ui, "panel", pivot, pivot.pos_in_rect(&room), |ui| theme::panel().show(ui, contents));
        ui.ctx().move_to_top(area.response.layer_id);
    }
}

/// Paints the labels, the brush's outline and the credit. Returns the room that the credit takes.
fn paint_on_picture(ui: &Ui, viewer: &Viewer, camera: &Camera) -> Option<Rect> {
    let (world, points) = (&viewer.session.world, ui.ctx().content_rect().size());
    let size = [points.x, points.y].map(|side| (side * ui.pixels_per_point()).round() as u32);
    labels::paint_labels(ui.painter(), &world.landscape, camera, size);
    let clip_from_world = glam::Mat4::from_cols_array_2d(&viewer.view.clip_from_world().unwrap_or_default());
    let outline = viewer.session.brush.outline(&world.landscape.terrain, camera, clip_from_world);
    let line = outline.iter().map(|at| pos2(at.x * points.x, at.y * points.y)).collect();
    ui.painter().line(line, (2.0, Color32::from_rgb(255, 210, 60)));
    world.credit().map(|credit| labels::paint_credit(ui.painter(), &credit))
}
