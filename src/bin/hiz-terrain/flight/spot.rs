//! The value of `--camera`.

use std::str::FromStr;

use hiz_terrain::Viewpoint;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Height {
    Absolute(f64),
    AboveGround(f64),
}

/// A camera position: a preset, or coordinates. Lengths are in metres and angles in degrees.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Spot {
    Preset { kind: Viewpoint, turn: f64 },
    Cave { turn: f64 },
    At { x: f64, y: Height, z: f64, yaw: f64, pitch: f64 },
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
    number(text).map(if text.trim().starts_with('+') { Height::AboveGround } else { Height::Absolute })
}

/// A point on the map, as `X,Y,Z`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Position {
    pub x: f64,
    pub y: Height,
    pub z: f64,
}

impl FromStr for Position {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let [x, y, z] = text.split(',').collect::<Vec<_>>()[..] else { return Err("expected X,Y,Z".into()) };
        Ok(Self { x: number(x)?, y: height(y)?, z: number(z)? })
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
        let [x, y, z, yaw, pitch] = text.split(',').collect::<Vec<_>>()[..] else {
            return Err("expected X,Y,Z,YAW,PITCH, or valley, slope, summit, aerial or cave".into());
        };
        Ok(Self::At { x: number(x)?, y: height(y)?, z: number(z)?, yaw: number(yaw)?, pitch: number(pitch)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cameras_parse_as_people_type_them() {
        let at = |y| Ok(Spot::At { x: -1.0, y, z: 3.0, yaw: 90.0, pitch: -5.0 });
        assert_eq!("-1, +2, 3, 90, -5".parse(), at(Height::AboveGround(2.0)));
        assert_eq!("-1,2,3,+90,-5".parse(), at(Height::Absolute(2.0)));
        assert_eq!("Summit-90".parse(), Ok(Spot::Preset { kind: Viewpoint::Summit, turn: -90.0 }));
        for wrong in ["", "1,2,3", "1,2,3,4,nan", "valleys", "valley+"] {
            assert!(wrong.parse::<Spot>().is_err(), "{wrong}");
        }
    }
}
