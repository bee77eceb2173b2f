//! What GeoTIFF tags and sidecars say of an image that holds colours and not heights.

use std::io::{BufReader, Read, Seek};

use glam::UVec2;

use super::tiff::Decoder;
use super::{Georeference, Notes, geotiff, sidecar};
use crate::sources::fault::Outcome;
use crate::sources::input::Input;

/// `None` if it is no TIFF.
fn tags(input: &Input) -> Outcome<Option<Decoder>> {
    let (mut file, mut head) = (input.open()?, [0; 2]);
    file.read_exact(&mut head)?;
    file.rewind()?;
    Ok(matches!(&head, b"II" | b"MM").then(|| Decoder::new(BufReader::new(file))).transpose()?)
}

pub(crate) fn image_place(input: &Input, size: UVec2, notes: &mut Notes) -> Outcome<Option<Georeference>> {
    match tags(input)?.map(|mut tags| geotiff::place(&mut tags, input, size, notes)).transpose()?.flatten() {
        Some(place) => Ok(Some(place)),
        None => sidecar::world_file(input, size, notes),
    }
}

pub(crate) fn image_nodata(input: &Input) -> Outcome<Option<f64>> {
    tags(input)?.map_or(Ok(None), |mut tags| geotiff::nodata(&mut tags))
}
