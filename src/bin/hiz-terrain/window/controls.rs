//! From keys and the mouse to motion and commands.

use std::collections::HashSet;

use glam::{DVec2, DVec3};
use winit::event::{MouseButton, MouseScrollDelta, Touch, TouchPhase, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{CursorGrabMode, Window};

use super::touch::Fingers;
use crate::flight::spot::Spot;

/// What the HUD lists.
pub const KEYS: [(&str, &str); 17] = [
    ("W A S D, Q E", "fly; down, up"),
    ("drag, arrows", "look; M holds the mouse"),
    ("wheel, Shift", "speed"),
    ("1 to 5", "valley, slope, summit, aerial, cave"),
    ("T", "tour"),
    ("comma, period", "time of day"),
    ("C", "cull mode"),
    ("B, O", "plant stage, outline hidden"),
    ("N, K", "caves: search, occlusion"),
    ("L", "LOD rule"),
    ("V, [ ]", "debug view, its level"),
    ("F", "freeze culling"),
    ("G", "fly through the ground"),
    ("X, J", "brush, its material"),
    ("minus, equals", "the brush's size"),
    ("Z", "undo"),
    ("H", "hide this"),
];

const DEGREES_PER_POINT: f64 = 0.15;
/// No hand moves a mouse this far in one report. Virtual machines send positions where deltas belong.
const MAX_RAW_DELTA: f64 = 500.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Command {
    NextCullMode,
    NextPlantStage,
    OutlineHidden,
    NextLodRule,
    NextDebugView,
    PyramidLevel(i32),
    Jump(Spot),
    NextCaveSearch,
    CaveOcclusion,
    Tour,
    Freeze,
    Ghost,
    NextBrush,
    NextMaterial,
    /// Multiplies the brush's radius by a factor.
    ResizeBrush(f64),
    Undo,
    Keep(Keep),
    Hud,
    /// Drops the device, to try recovery.
    LoseDevice,
    Quit,
}

/// What can be written to a file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Keep {
    Screenshot,
    Route,
    Terrain,
}

/// What the user did since the last frame.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Motion {
    /// Right, up and forward, each −1 to 1.
    pub thrust: DVec3,
    /// Degrees to the right and up.
    pub look: DVec2,
    /// The arrow keys: right and up, each −1 to 1.
    pub turn: DVec2,
    /// The time of day goes back or on: −1 to 1.
    pub time: f64,
    pub wheel_clicks: f64,
    pub hurry: bool,
    /// The cursor's offset from the picture's middle, in half picture heights with Y up.
    pub aim: DVec2,
    pub is_brushing: bool,
    /// Whether there was any input, which ends the tour.
    pub takes_over: bool,
}

#[derive(Debug, Default)]
pub struct Controls {
    held: HashSet<KeyCode>,
    /// The keys pressed since the last frame, so that a tap between two slow frames still counts.
    tapped: HashSet<KeyCode>,
    cursor: Option<DVec2>,
    is_dragging: bool,
    is_brushing: bool,
    holds_mouse: bool,
    fingers: Fingers,
    motion: Motion,
}

impl Controls {
    pub fn handle(&mut self, window: &Window, event: &WindowEvent) -> Option<Command> {
        match *event {
            WindowEvent::KeyboardInput { ref event, is_synthetic, .. } => {
                let PhysicalKey::Code(key) = event.physical_key else { return None };
                if !event.state.is_pressed() {
                    self.held.remove(&key);
                } else if !is_synthetic && !event.repeat {
                    self.held.insert(key);
                    self.tapped.insert(key);
                    self.motion.takes_over = key != KeyCode::KeyT;
                    return self.press(window, key);
                }
            }
            WindowEvent::MouseInput { state, button: MouseButton::Right, .. } => {
                self.is_brushing = state.is_pressed();
                self.motion.is_brushing |= state.is_pressed();
                self.motion.takes_over |= state.is_pressed();
            }
            WindowEvent::Touch(Touch { id, phase, location, .. }) => {
                let place = DVec2::new(location.x, location.y) / window.scale_factor();
                let is_down = matches!(phase, TouchPhase::Started | TouchPhase::Moved);
                // The land follows the finger.
                let dragged = self.fingers.set(id, is_down.then_some(place));
                self.look(-dragged);
            }
            WindowEvent::MouseInput { state, .. } => {
                self.is_dragging = state.is_pressed();
                self.motion.takes_over |= state.is_pressed();
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.cursor_moved(DVec2::new(position.x, position.y), window.scale_factor());
            }
            WindowEvent::MouseWheel { delta, .. } => {
                self.motion.takes_over = true;
                self.motion.wheel_clicks += match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines.into(),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / window.scale_factor() / 50.0,
                };
            }
            WindowEvent::Focused(false) => self.let_go(window),
            _ => {}
        }
        None
    }

    /// Forgets the keys, buttons and fingers that are down, and frees the mouse.
    pub fn let_go(&mut self, window: &Window) {
        self.hold_mouse(window, false);
        *self = Self { cursor: self.cursor, ..Self::default() };
    }

    /// Dragging goes by the cursor's position, which every platform reports truly, and needs no lock.
    fn cursor_moved(&mut self, position: DVec2, pixels_per_point: f64) {
        if let Some(last) = self.cursor.replace(position).filter(|_| self.is_dragging) {
            self.look((position - last) / pixels_per_point);
        }
    }

    pub fn raw_motion(&mut self, delta: DVec2) {
        if self.holds_mouse && !self.is_dragging && delta.length() < MAX_RAW_DELTA {
            self.look(delta);
        }
    }

    fn look(&mut self, points: DVec2) {
        self.motion.look += points * DVec2::new(DEGREES_PER_POINT, -DEGREES_PER_POINT);
        self.motion.takes_over = true;
    }

    fn hold_mouse(&mut self, window: &Window, hold: bool) {
        // X11 cannot lock the cursor, and macOS cannot confine it.
        let modes: &[_] =
            if hold { &[CursorGrabMode::Locked, CursorGrabMode::Confined] } else { &[CursorGrabMode::None] };
        self.holds_mouse = modes.iter().any(|&mode| window.set_cursor_grab(mode).is_ok()) && hold;
        window.set_cursor_visible(!self.holds_mouse);
    }

    fn press(&mut self, window: &Window, key: KeyCode) -> Option<Command> {
        let digits = [KeyCode::Digit1, KeyCode::Digit2, KeyCode::Digit3, KeyCode::Digit4];
        if key == KeyCode::KeyM || (key == KeyCode::Escape && self.holds_mouse) {
            self.hold_mouse(window, !self.holds_mouse);
            return None;
        }
        Some(match key {
            KeyCode::KeyC => Command::NextCullMode,
            KeyCode::KeyB => Command::NextPlantStage,
            KeyCode::KeyO => Command::OutlineHidden,
            KeyCode::KeyL => Command::NextLodRule,
            KeyCode::KeyV => Command::NextDebugView,
            KeyCode::BracketLeft => Command::PyramidLevel(-1),
            KeyCode::BracketRight => Command::PyramidLevel(1),
            KeyCode::KeyT => Command::Tour,
            KeyCode::KeyF => Command::Freeze,
            KeyCode::KeyG => Command::Ghost,
            KeyCode::KeyP | KeyCode::F12 => Command::Keep(Keep::Screenshot),
            KeyCode::KeyR => Command::Keep(Keep::Route),
            KeyCode::F2 => Command::Keep(Keep::Terrain),
            KeyCode::KeyX => Command::NextBrush,
            KeyCode::KeyJ => Command::NextMaterial,
            KeyCode::Minus => Command::ResizeBrush(1.0 / 1.4),
            KeyCode::Equal => Command::ResizeBrush(1.4),
            KeyCode::KeyZ => Command::Undo,
            KeyCode::KeyH => Command::Hud,
            KeyCode::F9 => Command::LoseDevice,
            KeyCode::Escape if !cfg!(target_family = "wasm") => Command::Quit,
            KeyCode::KeyN => Command::NextCaveSearch,
            KeyCode::KeyK => Command::CaveOcclusion,
            KeyCode::Digit5 => Command::Jump(Spot::Cave { turn: 0.0 }),
            _ => Command::Jump(Spot::Preset {
                kind: Spot::PRESETS[digits.iter().position(|&digit| digit == key)?].1,
                turn: 0.0,
            }),
        })
    }

    pub fn take_motion(&mut self, size: [u32; 2]) -> Motion {
        let half = glam::UVec2::from(size).as_dvec2().max(DVec2::ONE) / 2.0;
        let cursor = self.cursor.filter(|_| !self.holds_mouse).unwrap_or(half);
        let is_down = |key| self.held.contains(&key) || self.tapped.contains(&key);
        let axis = |less, more| f64::from(is_down(more)) - f64::from(is_down(less));
        let motion = Motion {
            thrust: DVec3::new(
                axis(KeyCode::KeyA, KeyCode::KeyD),
                axis(KeyCode::KeyQ, KeyCode::KeyE),
                axis(KeyCode::KeyS, KeyCode::KeyW),
            ) + self.fingers.thrust(),
            aim: (cursor - half) / half.y * DVec2::new(1.0, -1.0),
            is_brushing: self.motion.is_brushing || self.is_brushing || is_down(KeyCode::Space),
            turn: DVec2::new(axis(KeyCode::ArrowLeft, KeyCode::ArrowRight), axis(KeyCode::ArrowDown, KeyCode::ArrowUp)),
            time: axis(KeyCode::Comma, KeyCode::Period),
            hurry: is_down(KeyCode::ShiftLeft) || is_down(KeyCode::ShiftRight),
            ..self.motion
        };
        self.motion = Motion::default();
        self.tapped.clear();
        motion
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dragging_looks_round_even_where_raw_deltas_are_positions() {
        for holds_mouse in [false, true] {
            let mut controls = Controls { holds_mouse, ..Controls::default() };
            controls.cursor_moved(DVec2::new(400.0, 300.0), 1.0);
            controls.raw_motion(DVec2::new(20_480.0, 27_306.0));
            controls.is_dragging = true;
            controls.cursor_moved(DVec2::new(500.0, 300.0), 1.0);
            controls.raw_motion(DVec2::new(25_600.0, 27_306.0));
            assert_eq!(controls.take_motion([800, 600]).look, DVec2::new(15.0, 0.0));
        }
    }

    #[test]
    fn a_drag_turns_the_view_as_far_on_a_dense_display() {
        let mut controls = Controls { is_dragging: true, ..Controls::default() };
        [800.0, 1000.0].into_iter().for_each(|x| controls.cursor_moved(DVec2::new(x, 600.0), 2.0));
        assert_eq!(controls.take_motion([1600, 1200]).look, DVec2::new(15.0, 0.0));
    }
}
