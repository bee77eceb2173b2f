//! The titles of columns: a name, and perhaps a unit.

use std::fmt;

use super::Separator;
use crate::sources::crs::units::named_unit_metres;

const MAX_TITLES: usize = 1000;
const MAX_TITLE_CHARS: usize = 60;
/// Words that do not change what a column holds, as in `POINT_X`, `UTM easting` and `height above sea level`.
const FILLERS: &[&str] = &[
    "point",
    "pt",
    "coord",
    "coords",
    "coordinate",
    "pos",
    "position",
    "location",
    "utm",
    "wgs",
    "decimal",
    "dd",
    "in",
    "ground",
    "terrain",
    "above",
    "sea",
    "level",
    "asl",
    "msl",
    "amsl",
    "navd",
];

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Unit {
    /// Of length, in metres.
    Length(f64),
    Degrees,
    Radians,
    Unknown(String),
}

impl fmt::Display for Unit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Length(metres) => write!(out, "{metres} m"),
            Self::Degrees => write!(out, "degrees"),
            Self::Radians => write!(out, "radians"),
            Self::Unknown(name) => write!(out, "{name:?}"),
        }
    }
}

impl Unit {
    pub fn from_name(name: &str) -> Self {
        Self::named(&name.to_lowercase()).unwrap_or_else(|| Self::Unknown(name.into()))
    }

    /// `None` if the text names no unit that is known.
    pub fn named(text: &str) -> Option<Self> {
        let of = |name: &str| match name {
            "°" | "deg" | "degree" | "degrees" => Some(Self::Degrees),
            "rad" | "radian" | "radians" => Some(Self::Radians),
            "masl" => Some(Self::Length(1.0)),
            _ => named_unit_metres(name).map(Self::Length),
        };
        of(text).or_else(|| words(text).find_map(of))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Title {
    /// As it was written, in lower case.
    pub text: String,
    /// Its words in one, without unit, digits and fillers.
    name: String,
    pub unit: Option<Unit>,
}

impl Title {
    fn new(text: &str) -> Self {
        let text: String = text.trim().chars().take(MAX_TITLE_CHARS).collect();
        let (name, bracket) = text.split_once(['(', '[']).unwrap_or((&text, ""));
        let bracket = bracket.trim_matches([')', ']', ' ']);
        let mut words: Vec<_> = words(name).collect();
        // The longest ending that is a unit, as in `z_us_ft`.
        let ending = (1..words.len()).find_map(|start| {
            let unit = named_unit_metres(&words[start..].concat()).map(Unit::Length);
            Some((start, unit.or_else(|| Unit::named(words[start]))?))
        });
        words.truncate(ending.as_ref().map_or(words.len(), |(start, _)| *start));
        let unit = Unit::named(bracket).or(ending.map(|(_, unit)| unit));
        let unit = unit.or_else(|| (!bracket.is_empty()).then(|| Unit::Unknown(bracket.into())));
        let name = words.into_iter().filter(|word| !FILLERS.contains(word)).collect();
        Self { text, name, unit }
    }

    /// Whether its whole name is one of these.
    pub fn is(&self, names: &[&str]) -> bool {
        names.contains(&self.name.as_str())
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphabetic() && letter != '°').filter(|word| !word.is_empty())
}

/// The titles in a header or a comment.
pub(super) fn of_row<'a>(fields: impl Iterator<Item = &'a [u8]>, separator: Separator) -> Vec<Title> {
    let mut texts: Vec<_> = fields.take(MAX_TITLES).map(|it| String::from_utf8_lossy(it).to_lowercase()).collect();
    if let Some(first) = texts.first_mut() {
        *first = first.trim_start_matches(['#', '/', ' ']).into();
    }
    let mut is_spaced = separator == Separator::Blanks;
    texts.retain(|text| !(is_spaced && text.is_empty()));
    // A header that was typed above the rows may have another separator than they have.
    if let [only] = &texts[..] {
        let marks = [',', ';', '|', '\t'];
        is_spaced = !only.contains(marks);
        let parts = only.split(if is_spaced { &[' '][..] } else { &marks });
        texts = parts.filter(|part| !(is_spaced && part.is_empty())).take(MAX_TITLES).map(String::from).collect();
    }
    let mut whole: Vec<String> = Vec::new();
    for text in texts {
        match whole.last_mut() {
            // Blanks also stand before a unit in brackets, and within it.
            Some(last) if is_spaced && (text.starts_with(['(', '[']) || has_open_bracket(last)) => {
                last.extend([" ", &text]);
            }
            _ => whole.push(text),
        }
    }
    whole.iter().map(|text| Title::new(text)).collect()
}

fn has_open_bracket(text: &str) -> bool {
    text.rfind(['(', '[']) > text.rfind([')', ']'])
}
