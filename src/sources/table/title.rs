//! The titles of columns: a name, and perhaps a unit.

use std::fmt;

use super::Separator;
use crate::sources::crs::units::named_unit_metres;

/// The names of the columns of degrees.
pub(crate) const LATITUDE: &[&str] = &["lat", "latitude", "latitud", "latitudine", "breite"];
pub(crate) const LONGITUDE: &[&str] =
    &["lon", "long", "lng", "longitude", "longitud", "longitudine", "länge", "laenge"];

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
    "gps",
];

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Unit {
    /// A unit of length, with its size in metres.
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

    /// Parses a unit's name. Returns `None` if the unit is unknown.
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

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Title {
    /// The title as it was written, but in lower case.
    pub text: String,
    /// The title's words joined together, without unit, digits and fillers.
    name: String,
    pub unit: Option<Unit>,
}

impl Title {
    fn new(text: &str) -> Self {
        let text: String = text.trim().chars().take(MAX_TITLE_CHARS).collect();
        let (name, bracket) = text.split_once(['(', '[']).unwrap_or((&text, ""));
        let (name, bracket) = (split_camel_case(name).to_lowercase(), bracket.to_lowercase());
        let bracket = bracket.trim_matches([')', ']', ' ']);
        let mut words: Vec<_> = words(&name).collect();
        // The longest ending that is a unit, as in `z_us_ft`.
        let ending = (1..words.len()).find_map(|start| {
            let unit = named_unit_metres(&words[start..].concat()).map(Unit::Length);
            Some((start, unit.or_else(|| Unit::named(words[start]))?))
        });
        words.truncate(ending.as_ref().map_or(words.len(), |(start, _)| *start));
        let unit = Unit::named(bracket).or(ending.map(|(_, unit)| unit));
        let unit = unit.or_else(|| (!bracket.is_empty()).then(|| Unit::Unknown(bracket.into())));
        let name = words.into_iter().filter(|word| !FILLERS.contains(word)).collect();
        Self { text: text.to_lowercase(), name, unit }
    }

    /// Separates one of these names from a filler or a unit that is joined to it, as in `UTMN` and `ELEVFT`.
    pub fn with_name_among<'a>(self, names: impl Iterator<Item = &'a str>) -> Self {
        let is_filler = |text: &str| text.is_empty() || FILLERS.contains(&text);
        let parted = names.filter_map(|name| {
            let (before, after) = self
                .name
                .match_indices(name)
                .map(|(at, _)| (&self.name[..at], &self.name[at + name.len()..]))
                .last()?;
            // One letter ends too many other words: `elem` is no `ele` in metres.
            let unit = Unit::named(after).filter(|_| after.len() > 1);
            (is_filler(before) && (is_filler(after) || unit.is_some())).then_some((name, unit))
        });
        match parted.max_by_key(|(name, _)| name.len()) {
            Some((name, unit)) => Self { name: name.into(), unit: self.unit.or(unit), text: self.text },
            None => self,
        }
    }

    /// Whether the title's whole name is one of these.
    pub fn is(&self, names: &[&str]) -> bool {
        names.contains(&self.name.as_str())
    }
}

fn split_camel_case(text: &str) -> String {
    let mut split = String::new();
    for letter in text.chars() {
        if letter.is_uppercase() && split.ends_with(char::is_lowercase) {
            split.push(' ');
        }
        split.push(letter);
    }
    split
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphabetic() && letter != '°').filter(|word| !word.is_empty())
}

/// The titles in a header or a comment.
pub(super) fn of_row<'a>(fields: impl Iterator<Item = &'a [u8]>, separator: Separator) -> Vec<Title> {
    let mut texts: Vec<_> = fields.take(MAX_TITLES).map(|it| String::from_utf8_lossy(it).into_owned()).collect();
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
