//! Overlays as flags and scene files describe them: `walk.gpx,color=#ffd000,width=4,label=name`.

use std::path::PathBuf;
use std::str::FromStr;

use super::look::FILE_HEAD;
use super::settings::{KeyValues, number};
use crate::error::{Error, Result};
use crate::overlay::Overlay;
use crate::sources::map_frame::MapFrame;

/// An [`Overlay`] that is still a file. It parses from the syntax of `--overlay`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct OverlayOptions {
    /// The GeoJSON, GPX, KML or KMZ file.
    pub path: PathBuf,
    /// In place of the usual [`Overlay::color`].
    pub color: Option<[u8; 3]>,
    /// In place of the usual [`Overlay::width`].
    pub width: Option<f32>,
    /// The property that labels its features, as for [`Overlay::open`].
    pub label: Option<String>,
}

impl FromStr for OverlayOptions {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(KeyValues::from_flag(text, FILE_HEAD))
    }
}

fn color(text: &str) -> Result<[u8; 3]> {
    let digits: Option<Vec<_>> = text.trim_start_matches('#').chars().map(|it| Some(it.to_digit(16)? as u8)).collect();
    match digits.as_deref() {
        Some(&[red, green, blue]) => Ok([red, green, blue].map(|digit| 17 * digit)),
        Some(six @ [_, _, _, _, _, _]) => Ok([0, 2, 4].map(|at| 16 * six[at] + six[at + 1])),
        _ => Err(Error::Invalid(format!("expected #RRGGBB, as in #ffd000, not {text:?}"))),
    }
}

impl OverlayOptions {
    /// A file in the usual style.
    pub fn of_file(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), color: None, width: None, label: None }
    }

    pub(super) fn new(mut settings: KeyValues) -> Result<Self> {
        let (path, color) = (settings.take_path("file")?, settings.take("color", color)?);
        let width = settings.take("width", |text| {
            let pixels = number(text.trim_end_matches("px"))? as f32;
            Overlay::check_width(pixels).map(|()| pixels)
        })?;
        let label = settings.take("label", |text| Ok(text.to_owned()))?;
        settings.finish(|| {
            Ok(Self {
                path: path.ok_or_else(|| Error::Invalid("an overlay needs a file".into()))?,
                color,
                width,
                label,
            })
        })
    }

    /// Reads the file, and lays it on a map.
    pub fn open(&self, map: impl Into<MapFrame>) -> Result<Overlay> {
        let mut overlay = Overlay::open(&self.path, self.label.as_deref(), map)?;
        (overlay.color, overlay.width) = (self.color.unwrap_or(overlay.color), self.width.unwrap_or(overlay.width));
        Ok(overlay)
    }
}
