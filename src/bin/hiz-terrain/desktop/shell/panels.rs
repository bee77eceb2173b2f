//! The dialog about unsaved edits and the message panel: painting them over the picture, and their input.

use std::sync::Arc;

use egui::text::LayoutJob;
use egui::{Align2, Color32, FontId, Galley, Painter, Pos2, Rect, Vec2, pos2, vec2};
use winit::dpi::PhysicalPosition;
use winit::event::{MouseButton, Touch, TouchPhase, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

use super::unsaved::{Question, SaveChoice};

/// The most messages on screen; older ones are dropped. All are on stderr too.
const MAX_MESSAGES: usize = 4;
/// Sizes are in the display's points.
const MARGIN: f32 = 8.0;
const PADDING: f32 = 14.0;
const QUESTION_WIDTH: f32 = 440.0;
const MESSAGE_WIDTH: f32 = 720.0;
const BUTTON_HEIGHT: f32 = 48.0;
const BACKGROUND: Color32 = Color32::from_rgb(28, 36, 46);
const DIM_TEXT: Color32 = Color32::from_gray(200);

/// What a click can land on.
#[derive(Debug, Clone, Copy, PartialEq)]
enum ClickTarget {
    Button(SaveChoice),
    Messages,
}

#[derive(Default)]
pub struct Panels {
    pub question: Option<Question>,
    /// The answer, until it is taken.
    pub choice: Option<SaveChoice>,
    /// The operation in progress. It is shown below the messages.
    pub status: Option<String>,
    messages: Vec<String>,
    /// Where things were last painted, in pixels.
    targets: Vec<(Rect, ClickTarget)>,
    cursor: Pos2,
    pressed: Option<ClickTarget>,
}

impl Panels {
    pub fn add(&mut self, message: String) {
        self.messages.retain(|other| *other != message);
        self.messages.push(message);
        self.messages.drain(..self.messages.len().saturating_sub(MAX_MESSAGES));
    }

    pub fn dismiss(&mut self) {
        self.messages.clear();
    }

    /// Returns whether an event was meant for the panels. While a question is open, every press is.
    pub fn takes(&mut self, event: &WindowEvent) -> bool {
        let at = |position: PhysicalPosition<f64>| pos2(position.x as f32, position.y as f32);
        match *event {
            WindowEvent::KeyboardInput { ref event, is_synthetic, .. } if event.state.is_pressed() => {
                if let (PhysicalKey::Code(key), false) = (event.physical_key, is_synthetic || event.repeat) {
                    self.press(key);
                }
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.cursor = at(position);
                return false;
            }
            WindowEvent::MouseInput { state, button: MouseButton::Left, .. } => self.click(state.is_pressed()),
            WindowEvent::Touch(Touch {
                phase: phase @ (TouchPhase::Started | TouchPhase::Ended), location, ..
            }) => {
                self.cursor = at(location);
                self.click(phase == TouchPhase::Started);
            }
            WindowEvent::MouseInput { .. } | WindowEvent::MouseWheel { .. } | WindowEvent::Touch(_) => {}
            _ => return false,
        }
        self.question.is_some()
    }

    /// None of these keys flies or edits, so a question that comes up in flight is not answered by accident.
    fn press(&mut self, key: KeyCode) {
        match (key, &self.question) {
            (KeyCode::Enter | KeyCode::NumpadEnter, None) => self.dismiss(),
            (_, None) => {}
            (KeyCode::Enter | KeyCode::NumpadEnter | KeyCode::F2, _) => self.choice = Some(SaveChoice::Save),
            // A Mac's key that is labelled Delete is Backspace.
            (KeyCode::Delete | KeyCode::Backspace, _) => self.choice = Some(SaveChoice::Discard),
            (KeyCode::Escape, _) => self.choice = Some(SaveChoice::Cancel),
            _ => {}
        }
    }

    /// A click counts if it goes down and up on the same thing.
    fn click(&mut self, is_down: bool) {
        let target = self.targets.iter().find(|(rect, _)| rect.contains(self.cursor)).map(|&(_, target)| target);
        let pressed = std::mem::replace(&mut self.pressed, target.filter(|_| is_down));
        match pressed.filter(|_| !is_down && pressed == target) {
            Some(ClickTarget::Button(choice)) if self.question.is_some() => self.choice = Some(choice),
            Some(ClickTarget::Messages) => self.dismiss(),
            _ => {}
        }
    }

    /// Paints the panels. The HUD shrinks in a small window, and `scale` undoes that so that the panels stay readable.
    pub fn paint(&mut self, context: &egui::Context, scale: f32) {
        let painter = context.layer_painter(egui::LayerId::new(egui::Order::Tooltip, egui::Id::unique("panels")));
        let pen = Pen { painter, screen: context.viewport_rect(), scale };
        let pixels = context.pixels_per_point();
        let targets = match &self.question {
            Some(question) => pen.question(question, self.cursor / pixels),
            None => pen.messages(&self.messages, self.status.as_deref()).into_iter().collect(),
        };
        self.targets = targets.into_iter().map(|(rect, target)| (rect * pixels, target)).collect();
    }
}

struct Pen {
    painter: Painter,
    screen: Rect,
    scale: f32,
}

impl Pen {
    /// The width of the text in a panel whose preferred width is `panel_width`.
    fn text_width(&self, panel_width: f32) -> f32 {
        let outer = (panel_width * self.scale).min(self.screen.width() - 2.0 * MARGIN * self.scale);
        (outer - 2.0 * PADDING * self.scale).max(1.0)
    }

    fn text(&self, text: &str, size: f32, color: Color32, width: f32, max_rows: usize) -> Arc<Galley> {
        let mut job = LayoutJob::simple(text.into(), FontId::proportional(size * self.scale), color, width);
        job.wrap.max_rows = max_rows;
        self.painter.layout_job(job)
    }

    /// Paints paragraphs on a panel, with `spare` height below them. Returns the panel without its padding.
    fn panel(&self, paragraphs: &[Arc<Galley>], least_width: f32, spare: f32, align: Align2) -> Rect {
        let gap = MARGIN * self.scale;
        let width = paragraphs.iter().map(|galley| galley.size().x).fold(least_width, f32::max);
        let height = paragraphs.iter().map(|galley| galley.size().y + gap).sum::<f32>() - gap + spare;
        let inner =
            align.align_size_within_rect(vec2(width, height), self.screen.shrink((MARGIN + PADDING) * self.scale));
        self.painter.rect_filled(inner.expand(PADDING * self.scale), 6.0 * self.scale, BACKGROUND);
        let mut corner = inner.min;
        for galley in paragraphs {
            self.painter.galley(corner, galley.clone(), Color32::WHITE);
            corner.y += galley.size().y + gap;
        }
        inner
    }

    fn messages(&self, messages: &[String], status: Option<&str>) -> Option<(Rect, ClickTarget)> {
        let width = self.text_width(MESSAGE_WIDTH);
        let lines = messages.iter().map(String::as_str).chain(status);
        let mut paragraphs: Vec<_> = lines.map(|line| self.text(line, 15.0, Color32::WHITE, width, 12)).collect();
        let height = |paragraphs: &[Arc<Galley>]| paragraphs.iter().map(|galley| galley.size().y).sum::<f32>();
        while paragraphs.len() > 1 && height(&paragraphs) > 0.6 * self.screen.height() {
            paragraphs.remove(0);
        }
        paragraphs
            .extend(messages.first().map(|_| self.text("Enter or a click closes this", 12.0, DIM_TEXT, width, 1)));
        paragraphs.first()?;
        let inner = self.panel(&paragraphs, 0.0, 0.0, Align2::CENTER_BOTTOM);
        Some((inner.expand(PADDING * self.scale), ClickTarget::Messages))
    }

    fn question(&self, question: &Question, cursor: Pos2) -> Vec<(Rect, ClickTarget)> {
        self.painter.rect_filled(self.screen, 0, Color32::from_black_alpha(150));
        let (width, gap) = (self.text_width(QUESTION_WIDTH), MARGIN * self.scale);
        let paragraphs = [
            self.text(&question.title, 18.0, Color32::WHITE, width, 3),
            self.text(&question.detail, 14.0, DIM_TEXT, width, 8),
        ];
        let size = vec2((width - 2.0 * gap) / 3.0, BUTTON_HEIGHT * self.scale);
        let inner = self.panel(&paragraphs, width, size.y + 2.0 * gap, Align2::CENTER_CENTER);
        // Each choice keeps its place when another is missing, so that a double click does not land on the next.
        let button = |&choice: &SaveChoice| {
            let (column, label, key, fill) = match choice {
                SaveChoice::Save => (0.0, "Save", "Enter", Color32::from_rgb(36, 104, 190)),
                SaveChoice::Discard => (1.0, "Discard", "Delete", Color32::from_rgb(130, 52, 46)),
                SaveChoice::Cancel => (2.0, "Cancel", "Esc", Color32::from_rgb(62, 72, 86)),
            };
            let rect = Rect::from_min_size(inner.left_bottom() + vec2(column * (size.x + gap), -size.y), size);
            let fill = if rect.contains(cursor) { fill.lerp_to_gamma(Color32::WHITE, 0.15) } else { fill };
            self.painter.rect_filled(rect, 4.0 * self.scale, fill);
            for (text, points, drop, color) in [(label, 16.0, -7.0, Color32::WHITE), (key, 12.0, 11.0, DIM_TEXT)] {
                let (at, font) =
                    (rect.center() + Vec2::Y * drop * self.scale, FontId::proportional(points * self.scale));
                self.painter.text(at, Align2::CENTER_CENTER, text, font, color);
            }
            (rect, ClickTarget::Button(choice))
        };
        question.choices.iter().map(button).collect()
    }
}
