//! The dialog about unsaved edits, and the messages.

use std::time::{Duration, Instant};

use egui::{Align2, Color32, RichText, Sense, Ui, pos2, vec2};
use winit::event::WindowEvent;
use winit::keyboard::{KeyCode, PhysicalKey};

use super::unsaved::{Question, SaveChoice};
use crate::window::interface::theme::{self, ACCENT, GAP};
use crate::window::interface::widgets::{dialog, floating, named, note};

/// The most messages on screen; older ones are dropped. All are on stderr too.
const MAX_MESSAGES: usize = 4;
/// A message that only says what has been opened goes after this time.
const BRIEF: Duration = Duration::from_secs(4);
/// Sizes are in points. The messages keep clear of the bar and the compass.
const QUESTION_WIDTH: f32 = 420.0;
const MESSAGE_WIDTH: f32 = 480.0;
const CORNER: f32 = 72.0;
const BACKGROUND: Color32 = Color32::from_rgb(28, 36, 46);

#[derive(Default)]
pub struct Panels {
    pub question: Option<Question>,
    /// The answer, until it is taken.
    pub choice: Option<SaveChoice>,
    messages: Vec<(String, Instant)>,
}

impl Panels {
    pub fn add(&mut self, message: String) {
        self.messages.retain(|other| other.0 != message);
        self.messages.push((message, Instant::now()));
        self.messages.drain(..self.messages.len().saturating_sub(MAX_MESSAGES));
    }

    pub fn dismiss(&mut self) {
        self.messages.clear();
    }

    /// Returns whether a key was meant for the question. None of its keys flies or edits, so a question that comes up
    /// in flight is not answered by accident.
    pub fn takes(&mut self, event: &WindowEvent) -> bool {
        let WindowEvent::KeyboardInput { event, is_synthetic, .. } = event else { return false };
        let is_new = event.state.is_pressed() && !is_synthetic && !event.repeat;
        if let (PhysicalKey::Code(key), true) = (event.physical_key, is_new) {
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
        self.question.is_some() && event.state.is_pressed()
    }

    pub fn paint(&mut self, ui: &Ui) {
        self.messages.retain(|(text, since)| !text.starts_with("opened ") || since.elapsed() < BRIEF);
        let (screen, frame) = (ui.ctx().content_rect(), theme::panel().fill(BACKGROUND));
        if let Some(question) = &self.question {
            let width = QUESTION_WIDTH.min(screen.width() - 2.0 * GAP - 24.0);
            self.choice = dialog(ui, "question", frame, |ui| ask(ui, question, width)).or(self.choice);
        } else if !self.messages.is_empty() {
            let lines = |ui: &mut Ui| {
                ui.set_max_width(MESSAGE_WIDTH.min(screen.width() - CORNER - GAP - 24.0));
                self.messages.iter().for_each(|(text, _)| _ = ui.add(egui::Label::new(text).wrap()));
                note(ui, "A click closes this");
            };
            let area = floating(ui, "messages", Align2::RIGHT_TOP, pos2(screen.right() - CORNER, CORNER - GAP), |ui| {
                let response = frame.show(ui, lines).response.interact(Sense::click());
                named(ui, "Messages", response).clicked()
            });
            if area.inner {
                self.dismiss();
            }
        }
    }
}

fn ask(ui: &mut Ui, question: &Question, width: f32) -> Option<SaveChoice> {
    ui.set_width(width);
    ui.heading(&question.title);
    ui.label(RichText::new(&question.detail).weak());
    ui.add_space(GAP);
    let buttons = [
        (SaveChoice::Save, "Save", "Enter", ACCENT),
        (SaveChoice::Discard, "Discard", "Delete", Color32::from_rgb(130, 52, 46)),
        (SaveChoice::Cancel, "Cancel", "Esc", Color32::from_rgb(62, 72, 86)),
    ];
    // Each choice keeps its place when another is missing, so that a double click does not land on the next.
    let row = ui.horizontal(|ui| {
        Vec::from_iter(buttons.into_iter().filter_map(|(choice, label, key, fill)| {
            let button =
                egui::Button::new(format!("{label} ({key})")).fill(fill).min_size(vec2((width - GAP) / 3.0, 48.0));
            let response = ui.add_visible(question.choices.contains(&choice), button);
            named(ui, label, response).clicked().then_some(choice)
        }))
    });
    row.inner.first().copied()
}
