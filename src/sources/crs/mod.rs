//! Coordinate reference systems (CRS): which one a file names, and how many metres of ground its units stand for.
//!
//! A terrain is not reprojected: it gets one spacing, which is true at its centre.

mod arcinfo;
mod datums;
mod definition;
mod georeference;
pub(crate) mod projection;
mod system;
#[cfg(test)]
mod tests;
pub(crate) mod units;
mod wkt;

pub(crate) use self::definition::Crs;
pub(crate) use self::georeference::Georeference;
pub(crate) use self::system::{ProjString, System, SystemKind, Transform};

impl Crs {
    /// Parses well-known text, `EPSG:n`, a PROJ string or ArcInfo's old form. `None` if the text is blank.
    pub fn from_text(text: &str) -> Option<Self> {
        let text = text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0');
        let code = text.split_once(':').filter(|(authority, _)| authority.trim().eq_ignore_ascii_case("epsg"));
        if let Some(code) = code.and_then(|(_, code)| code.trim().parse().ok()) {
            return Some(Self::from_epsg(code));
        }
        if text.starts_with('+') {
            return Some(Self::from(System::from_proj(text)).named(text));
        }
        let unknown = || Self::from(System::UNKNOWN).named(text);
        (!text.is_empty()).then(|| wkt::read(text).or_else(|| arcinfo::read(text)).unwrap_or_else(unknown))
    }
}
