//! What GeoTIFF tags and sidecars say of an image that holds colours and not heights.

use std::io::{BufReader, Read, Seek};
use std::path::Path;

use glam::UVec2;

use super::tiff::Decoder;
use super::{Georeference, Notes, geotiff, open_file, sidecar};
use crate::sources::fault::Outcome;

/// `None` if it is no TIFF.
fn tags(path: &Path) -> Outcome<Option<Decoder>> {
    let (mut file, mut head) = (open_file(path)?, [0; 2]);
    file.read_exact(&mut head)?;
    file.rewind()?;
    Ok(matches!(&head, b"II" | b"MM").then(|| Decoder::new(BufReader::new(file))).transpose()?)
}

pub(crate) fn image_place(path: &Path, size: UVec2, notes: &mut Notes) -> Outcome<Option<Georeference>> {
    match tags(path)?.map(|mut tags| geotiff::place(&mut tags, path, size, notes)).transpose()?.flatten() {
        Some(place) => Ok(Some(place)),
        None => sidecar::world_file(path, size, notes),
    }
}

pub(crate) fn image_nodata(path: &Path) -> Outcome<Option<f64>> {
    tags(path)?.map_or(Ok(None), |mut tags| geotiff::nodata(&mut tags))
}
