//! A point on Earth, and the ways in which people write one.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result, require};

/// A point on Earth, in degrees on WGS 84.
///
/// It parses from `46.81N,9.84E`, from `46°48'36"N,9°50'24"E`, and from `46.81,9.84` with the latitude first.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct LatLon {
    /// Degrees north of the equator.
    pub latitude: f64,
    /// Degrees east of Greenwich.
    pub longitude: f64,
}

impl LatLon {
    /// A point at that latitude and longitude.
    pub fn new(latitude: f64, longitude: f64) -> Self {
        Self { latitude, longitude }
    }

    /// Whether both angles are in range. Longitudes may be counted from −180 or from 0.
    pub(crate) fn is_valid(self) -> bool {
        self.latitude.abs() <= 90.0 && self.longitude.abs() <= 360.0
    }
}

/// An angle in degrees, and the letter of its hemisphere in upper case if it has one.
fn angle(text: &str) -> Option<(f64, Option<char>)> {
    const LETTERS: [char; 4] = ['N', 'S', 'E', 'W'];
    let text = text.trim().to_uppercase().replace('−', "-");
    let digits = text.strip_suffix(LETTERS).or_else(|| text.strip_prefix(LETTERS));
    let letter = digits.and_then(|_| text.chars().rev().take(1).chain(text.chars()).find(|it| LETTERS.contains(it)));
    let digits = digits.unwrap_or(&text).trim();
    let parts = digits.split(['°', 'º', '\'', '′', '’', '"', '″', '”', ' ']).filter(|part| !part.is_empty());
    let parts: Vec<f64> = parts.map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let (whole, fractions) = parts.split_first()?;
    let is_negative = digits.starts_with('-');
    let is_sound = fractions.len() <= 2 && fractions.iter().all(|part| (0.0..60.0).contains(part));
    let degrees = whole.abs() + fractions.iter().zip([60.0, 3600.0]).map(|(part, per)| part / per).sum::<f64>();
    let sign = if is_negative || matches!(letter, Some('S' | 'W')) { -1.0 } else { 1.0 };
    (is_sound && !(is_negative && letter.is_some())).then_some((sign * degrees, letter))
}

impl FromStr for LatLon {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let after_letter = || text.trim().split_at_checked(text.trim().find(['N', 'S', 'n', 's'])? + 1);
        let angles = text
            .split_once([',', ';'])
            .or_else(after_letter)
            .and_then(|(first, second)| angle(first).zip(angle(second)));
        let point = match angles {
            Some(((latitude, None), (longitude, None)))
            | Some(((latitude, Some('N' | 'S')), (longitude, Some('E' | 'W'))))
            | Some(((longitude, Some('E' | 'W')), (latitude, Some('N' | 'S')))) => Self::new(latitude, longitude),
            _ => return Err(Error::Invalid(format!("{text:?} is not a latitude and a longitude, as 46.81N,9.84E is"))),
        };
        require!(point.is_valid(), "{text:?} is not on Earth: the latitude comes first, and is 90° at most");
        Ok(point)
    }
}

/// Five decimals, which is about a metre.
impl fmt::Display for LatLon {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let longitude = (self.longitude + 180.0).rem_euclid(360.0) - 180.0;
        let (north, east) = (if self.latitude < 0.0 { 'S' } else { 'N' }, if longitude < 0.0 { 'W' } else { 'E' });
        write!(out, "{:.5}{north},{:.5}{east}", self.latitude.abs(), longitude.abs())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_reads_as_people_write_it() {
        for text in [
            "8.5S,34.25W",
            "8°30′S 34°15′W",
            " -8.5, −34.25",
            "34.25w,8.5s",
            "S8.5,W 34.25",
            "8°30'S, 34°15′0″W",
            "8.5° S,34.25° W",
        ] {
            assert_eq!(text.parse::<LatLon>().unwrap().to_string(), "8.50000S,34.25000W", "{text}");
        }
        for text in ["", "46N", "46N,7N", "46N,7", "-46S,7E", "91,0", "46°61'N,7E", "nan,0", "46,56,7,98"] {
            assert!(text.parse::<LatLon>().is_err(), "{text}");
        }
    }
}
