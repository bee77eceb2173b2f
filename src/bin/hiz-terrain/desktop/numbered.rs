//! File names that have a place for a frame's number: `{}` or `%d`, and `{:04}` or `%04d` to pad it with zeros.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// The file for a frame. A name without a place for its number gets the last frame.
pub fn file_for(pattern: &Path, frame: usize, is_last: bool) -> Option<PathBuf> {
    let name = with_number(pattern.as_os_str(), frame);
    (is_last || name != pattern.as_os_str()).then(|| name.into())
}

/// The name need not be Unicode.
fn with_number(name: &OsStr, number: usize) -> OsString {
    #[cfg(unix)]
    {
        use std::os::unix::ffi::{OsStrExt, OsStringExt};
        OsString::from_vec(filled(name.as_bytes(), number))
    }
    #[cfg(windows)]
    {
        use std::os::windows::ffi::{OsStrExt, OsStringExt};
        OsString::from_wide(&filled(&Vec::from_iter(name.encode_wide()), number))
    }
}

fn filled<T: Copy + PartialEq + From<u8>>(name: &[T], number: usize) -> Vec<T> {
    let padded =
        |width| [format!("%0{width}d"), format!("{{:0{width}}}"), format!("{{:0{width}d}}")].map(|it| (it, width));
    let places = Vec::from_iter([("{}".into(), 0), ("%d".into(), 0)].into_iter().chain((1..=12).flat_map(padded)));
    let mut filled = Vec::new();
    for &unit in name {
        filled.push(unit);
        let ends_with =
            |place: &str| filled.iter().rev().copied().take(place.len()).eq(place.bytes().rev().map(T::from));
        if let Some((place, width)) = places.iter().find(|(place, _)| ends_with(place)) {
            filled.splice(filled.len() - place.len().., format!("{number:0width$}").bytes().map(T::from));
        }
    }
    filled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_number_is_filled_in_and_other_signs_stay() {
        for (pattern, expected) in [
            ("a{}.png", Some("a123.png")),
            ("%d/%05d.png", Some("123/00123.png")),
            ("{:04}-{:02d}.png", Some("0123-123.png")),
            ("100%25done{x}.png", None),
        ] {
            assert_eq!(file_for(Path::new(pattern), 123, false), expected.map(Into::into));
        }
    }
}
