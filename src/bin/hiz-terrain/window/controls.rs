//! From keys, the mouse and fingers to motion and commands. Positions are in points from the top left corner.

use std::collections::HashSet;
use std::time::Duration;

use glam::{DVec2, DVec3};
use web_time::Instant;
use winit::event::{MouseButton, MouseScrollDelta, Touch, TouchPhase, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{CursorGrabMode, Window};

use super::opener::Purpose;
use super::touch::Fingers;
use crate::flight::spot::Spot;

/// What the help lists.
pub const KEYS: [(&str, &str); 18] = [
    ("W A S D, Q E", "move; down, up"),
    ("arrows", "look round"),
    ("Shift", "hurry"),
    ("M", "hold the mouse to look"),
    ("1 to 5", "valley, slope, summit, aerial, cave"),
    ("T", "tour"),
    ("comma, period", "time of day"),
    ("X, J", "brush, its material"),
    ("minus, equals", "the brush's size"),
    ("Space, Z", "apply it, undo"),
    ("F2, P, R", "save, screenshot, record a route"),
    ("C, L", "cull mode, LOD rule"),
    ("B, O", "plant stage, outline hidden"),
    ("N, K", "caves: search, occlusion"),
    ("V, [ ]", "debug view, its level"),
    ("F", "freeze culling"),
    ("G", "fly through the ground"),
    ("H", "hide the interface"),
];

/// Two presses are a double click within this time and one frame, and within so many points.
const DOUBLE_CLICK: Duration = Duration::from_millis(400);
const CLICK_POINTS: f64 = 16.0;
/// No hand moves a mouse this far in one report. Virtual machines send positions where deltas belong.
const MAX_RAW_DELTA: f64 = 500.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Command {
    NextCullMode,
    CullMode(hiz_terrain::Cull),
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
    /// Asks the user for files.
    Choose(Purpose),
    /// Opens the recent terrain of this number.
    OpenRecent(usize),
    /// Flies along the overlay of this number.
    FollowOverlay(usize),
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
    /// A baked file under the name for edited terrains.
    Terrain,
    /// A baked file under the scene's own name.
    Baked,
    /// A scene file, which names its other files and does not hold them.
    #[cfg(not(target_family = "wasm"))]
    SceneFile,
}

/// One thing that a pointer did. What it means depends on how the user moves.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Gesture {
    /// A button or a finger came down here.
    Grab(DVec2),
    /// The first button, or one finger.
    Drag {
        from: DVec2,
        to: DVec2,
        is_finger: bool,
    },
    /// Another button moved by so much.
    Turn(DVec2),
    /// The mouse that is held moved by so much.
    Look(DVec2),
    Wheel {
        at: DVec2,
        clicks: f64,
    },
    /// Two fingers moved their middle, spread by a factor and twisted clockwise.
    Pinch {
        from: DVec2,
        to: DVec2,
        factor: f64,
        degrees: f64,
    },
    /// Two fingers moved down together.
    Tilt(f64),
    GoTo(DVec2),
}

/// What the user did since the last frame.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Motion {
    /// Right, up and forward, each −1 to 1.
    pub thrust: DVec3,
    /// The same from two fingers, which counts unless they orbit.
    pub finger_thrust: DVec3,
    pub gestures: Vec<Gesture>,
    /// The picture's size in points.
    pub size: [u32; 2],
    /// The arrow keys: right and up, each −1 to 1.
    pub turn: DVec2,
    /// The time of day goes back or on: −1 to 1.
    pub time: f64,
    pub hurry: bool,
    pub cursor: DVec2,
    /// Whether a brush would be applied, if one is in hand.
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
    /// The button that is down. With Ctrl or Alt, the left one counts as the right.
    button: Option<MouseButton>,
    has_modifier: bool,
    /// When and where the last press was, unless it has become a drag.
    last_press: Option<(Instant, DVec2)>,
    /// When the last frame began, and how long after the one before. Events arrive only between frames.
    last_frame: Option<(Instant, Duration)>,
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
                    self.motion.takes_over = !matches!(key, KeyCode::KeyT | KeyCode::KeyH);
                    return self.press(window, key);
                }
            }
            WindowEvent::ModifiersChanged(keys) => {
                self.has_modifier = keys.state().control_key() || keys.state().alt_key()
            }
            WindowEvent::Touch(Touch { id, phase, location, .. }) => {
                let place = DVec2::new(location.x, location.y) / window.scale_factor();
                let is_down = matches!(phase, TouchPhase::Started | TouchPhase::Moved);
                self.fingers.set(id, is_down.then_some(place), &mut self.motion.gestures);
                self.cursor_moved(place);
                if phase == TouchPhase::Started && self.fingers.count() == 1 {
                    self.press_first_button();
                } else if self.fingers.count() > 1 {
                    (self.last_press, self.motion.is_brushing) = (None, false);
                }
            }
            WindowEvent::MouseInput { state, button, .. } => {
                self.button = state.is_pressed().then_some(if self.has_modifier { MouseButton::Right } else { button });
                self.motion.gestures.extend(self.button.and(self.cursor).map(Gesture::Grab));
                if self.button == Some(MouseButton::Left) {
                    self.press_first_button();
                }
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.cursor_moved(DVec2::new(position.x, position.y) / window.scale_factor());
            }
            WindowEvent::MouseWheel { delta, .. } => self.turn_wheel(match delta {
                MouseScrollDelta::LineDelta(_, lines) => lines.into(),
                MouseScrollDelta::PixelDelta(pixels) => pixels.y / window.scale_factor() / 80.0,
            }),
            WindowEvent::PinchGesture { delta, .. } if delta.is_finite() => self.turn_wheel(4.0 * delta),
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

    fn turn_wheel(&mut self, clicks: f64) {
        self.motion.gestures.push(Gesture::Wheel { at: self.cursor.unwrap_or_default(), clicks });
    }

    fn press_first_button(&mut self) {
        let (at, patience) =
            (self.cursor.unwrap_or_default(), DOUBLE_CLICK + self.last_frame.map_or(Duration::ZERO, |it| it.1));
        self.motion.is_brushing = true;
        match self.last_press.take() {
            Some((time, first)) if time.elapsed() < patience && first.distance(at) < CLICK_POINTS => {
                self.motion.gestures.push(Gesture::GoTo(at));
            }
            _ => self.last_press = Some((Instant::now(), at)),
        }
    }

    /// Dragging goes by the cursor's position, which every platform reports truly, and needs no lock.
    fn cursor_moved(&mut self, to: DVec2) {
        self.last_press.take_if(|(_, first)| first.distance(to) >= CLICK_POINTS);
        self.motion.gestures.extend(self.cursor.replace(to).zip(self.button).map(|(from, button)| match button {
            MouseButton::Left => Gesture::Drag { from, to, is_finger: false },
            _ => Gesture::Turn(to - from),
        }));
    }

    pub fn raw_motion(&mut self, delta: DVec2) {
        if self.holds_mouse && self.button.is_none() && delta.length() < MAX_RAW_DELTA {
            self.motion.gestures.push(Gesture::Look(delta));
        }
    }

    pub fn holds_mouse(&self) -> bool {
        self.holds_mouse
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

    /// `size` is the picture's, in points.
    pub fn take_motion(&mut self, size: [u32; 2]) -> Motion {
        self.last_frame = Some((Instant::now(), self.last_frame.map_or(Duration::ZERO, |it| it.0.elapsed())));
        self.fingers.take_pinch(&mut self.motion.gestures);
        let so_far = std::mem::take(&mut self.motion);
        let is_pressed = self.button == Some(MouseButton::Left) || self.fingers.count() == 1;
        let is_down = |key| self.held.contains(&key) || self.tapped.contains(&key);
        let axis = |less, more| f64::from(is_down(more)) - f64::from(is_down(less));
        let motion = Motion {
            thrust: DVec3::new(
                axis(KeyCode::KeyA, KeyCode::KeyD),
                axis(KeyCode::KeyQ, KeyCode::KeyE),
                axis(KeyCode::KeyS, KeyCode::KeyW),
            ),
            finger_thrust: self.fingers.thrust(),
            cursor: self.cursor.filter(|_| !self.holds_mouse).unwrap_or(DVec2::from(size.map(f64::from)) / 2.0),
            is_brushing: so_far.is_brushing || is_pressed || is_down(KeyCode::Space),
            takes_over: so_far.takes_over || !so_far.gestures.is_empty(),
            size,
            turn: DVec2::new(axis(KeyCode::ArrowLeft, KeyCode::ArrowRight), axis(KeyCode::ArrowDown, KeyCode::ArrowUp)),
            time: axis(KeyCode::Comma, KeyCode::Period),
            hurry: is_down(KeyCode::ShiftLeft) || is_down(KeyCode::ShiftRight),
            ..so_far
        };
        self.tapped.clear();
        motion
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dragging_goes_by_the_cursor_even_where_raw_deltas_are_positions() {
        for holds_mouse in [false, true] {
            let (mut controls, from, to) = (Controls { holds_mouse, ..Controls::default() }, DVec2::X, DVec2::Y);
            controls.cursor_moved(from);
            controls.raw_motion(DVec2::new(20_480.0, 27_306.0));
            controls.button = Some(MouseButton::Left);
            controls.cursor_moved(to);
            controls.raw_motion(DVec2::new(25_600.0, 27_306.0));
            assert_eq!(controls.take_motion([800, 600]).gestures, [Gesture::Drag { from, to, is_finger: false }]);
        }
    }
}
