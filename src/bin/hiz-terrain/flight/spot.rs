//! The values of `--camera` and of the flags that take a position.

use std::fmt;
use std::str::FromStr;

use hiz_terrain::{LatLon, Viewpoint};

pub const NEEDS_ANGLES: &str = "a camera needs a yaw and a pitch after its position, or --look-at";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Height {
    Absolute(f64),
    AboveGround(f64),
}

/// A camera position: a preset, or coordinates. Lengths are in metres and angles in degrees.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Spot {
    Preset {
        kind: Viewpoint,
        turn: f64,
    },
    Cave {
        turn: f64,
    },
    /// Without its yaw and pitch, it needs something to look at.
    At {
        position: Position,
        angles: Option<[f64; 2]>,
    },
}

impl Spot {
    pub const PRESETS: [(&str, Viewpoint); 4] = [
        ("valley", Viewpoint::Valley),
        ("slope", Viewpoint::Slope),
        ("summit", Viewpoint::Summit),
        ("aerial", Viewpoint::Aerial),
    ];
}

fn number(text: &str) -> Result<f64, String> {
    let value = text.trim().parse().ok().filter(|value: &f64| value.abs() <= 1e9);
    value.ok_or(format!("'{}' is not a number within ±1e9", text.trim()))
}

fn height(text: &str) -> Result<Height, String> {
    match text.trim().strip_prefix('+') {
        Some(lift) => number(lift).map(Height::AboveGround),
        None => number(text).map(Height::Absolute),
    }
}

/// The parts between commas. A latitude may end at its letter instead, as in `46°48′N 9°50′E`.
fn parts(text: &str) -> Vec<&str> {
    let mut parts: Vec<_> = text.split(',').collect();
    let first = parts[0].trim();
    if let Some(end) = first.find(['N', 'S', 'n', 's']).filter(|&at| at > 0 && first.ends_with(['E', 'W', 'e', 'w'])) {
        parts.splice(..1, [&first[..=end], &first[end + 1..]]);
    }
    parts
}

/// Where a position lies in plan.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Plan {
    Metres { x: f64, z: f64 },
    Degrees(LatLon),
}

/// A point, as `X,Y,Z` or `LAT,LON,Y`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Position {
    pub plan: Plan,
    pub y: Height,
}

impl Position {
    pub fn in_metres([x, y, z]: [f64; 3]) -> Self {
        Self { plan: Plan::Metres { x, z }, y: Height::Absolute(y) }
    }

    /// Degrees are told from metres by their letters.
    fn from_parts(first: &str, second: &str, third: &str) -> Result<Self, String> {
        let has_letter =
            |text: &str| text.trim().parse::<f64>().is_err() && text.to_uppercase().contains(['N', 'S', 'E', 'W', '°']);
        if has_letter(first) || has_letter(second) {
            let point = format!("{first},{second}").parse().map_err(|error: hiz_terrain::Error| error.to_string())?;
            return Ok(Self { plan: Plan::Degrees(point), y: height(third)? });
        }
        Ok(Self { plan: Plan::Metres { x: number(first)?, z: number(third)? }, y: height(second)? })
    }
}

impl FromStr for Position {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match parts(text)[..] {
            [first, second, third] => Self::from_parts(first, second, third),
            _ => Err("expected X,Y,Z, or LAT,LON,Y as in 46.81N,9.84E,+2".into()),
        }
    }
}

impl FromStr for Spot {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_lowercase();
        for (name, kind) in Self::PRESETS.map(|(name, kind)| (name, Some(kind))).into_iter().chain([("cave", None)]) {
            let turned = |turn| kind.map_or(Self::Cave { turn }, |kind| Self::Preset { kind, turn });
            match text.strip_prefix(name) {
                Some("") => return Ok(turned(0.0)),
                Some(turn) if turn.starts_with(['+', '-']) => return Ok(turned(number(turn)?)),
                _ => {}
            }
        }
        let (position, angles) = match parts(&text)[..] {
            [a, b, c] => (Position::from_parts(a, b, c)?, None),
            [a, b, c, yaw, pitch] => (Position::from_parts(a, b, c)?, Some([number(yaw)?, number(pitch)?])),
            _ => {
                let forms = "X,Y,Z,YAW,PITCH, or LAT,LON,Y,YAW,PITCH as in 46.81N,9.84E,+2,90,0";
                return Err(format!("expected {forms}, or valley, slope, summit, aerial or cave"));
            }
        };
        Ok(Self::At { position, angles })
    }
}

impl fmt::Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let y = match self.y {
            Height::Absolute(y) => y.to_string(),
            Height::AboveGround(lift) => format!("+{lift}"),
        };
        match self.plan {
            Plan::Metres { x, z } => write!(out, "{x},{y},{z}"),
            Plan::Degrees(LatLon { latitude, longitude, .. }) => {
                let (north, east) = (if latitude < 0.0 { 'S' } else { 'N' }, if longitude < 0.0 { 'W' } else { 'E' });
                write!(out, "{}{north},{}{east},{y}", latitude.abs(), longitude.abs())
            }
        }
    }
}

impl fmt::Display for Spot {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (name, turn) = match *self {
            Self::At { position, angles: None } => return position.fmt(out),
            Self::At { position, angles: Some([yaw, pitch]) } => return write!(out, "{position},{yaw},{pitch}"),
            Self::Preset { kind, turn } => (format!("{kind:?}").to_lowercase(), turn),
            Self::Cave { turn } => ("cave".into(), turn),
        };
        if turn == 0.0 { out.write_str(&name) } else { write!(out, "{name}{turn:+}") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_camera_is_written_as_it_is_read() {
        for text in ["valley", "summit-90", "cave+0.5", "-1.25,+-2,3", "46.123456789S,9.5W,+2,350.5,-8"] {
            assert_eq!(text.parse::<Spot>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn cameras_parse_as_people_type_them() {
        let at = |y| {
            Ok(Spot::At {
                position: Position { plan: Plan::Metres { x: -1.0, z: 3.0 }, y },
                angles: Some([90.0, -5.0]),
            })
        };
        assert_eq!("-1, +2, 3, 90, -5".parse(), at(Height::AboveGround(2.0)));
        assert_eq!("-1,+-2,3,90,-5".parse(), at(Height::AboveGround(-2.0)));
        assert_eq!("-1,2,3,+90,-5".parse(), at(Height::Absolute(2.0)));
        assert_eq!("Summit-90".parse(), Ok(Spot::Preset { kind: Viewpoint::Summit, turn: -90.0 }));
        let position = Position { plan: Plan::Degrees(LatLon::new(-46.5, 9.75)), y: Height::AboveGround(2.0) };
        assert_eq!("46.5S, 9.75e, +2".parse(), Ok(Spot::At { position, angles: None }));
        assert_eq!("46°30′S 9°45′E,+2".parse(), Ok(position));
        assert_eq!("1e3,2,3".parse(), Ok(Position::in_metres([1000.0, 2.0, 3.0])));
        for wrong in ["", "1,2,3,4", "46N,9,2,0,0", "1,2,3,4,nan", "valleys", "valley+"] {
            assert!(wrong.parse::<Spot>().is_err(), "{wrong}");
        }
    }
}
