//! DTED (MIL-PRF-89020B): three headers of text, then one record for each meridian, from south to north.

use std::io::Read;

use glam::{DVec2, UVec2, dvec2, uvec2};

use super::metadata::Metadata;
use super::raster::{Emit, Raster, checked_size};
use crate::sources::crs::{Crs, Georeference};
use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::sources::input::Input;
use crate::sources::options::SampleKind;

/// The length of the user header, and of each label that a tape may have before it.
const LABEL_BYTES: usize = 80;
const HEADER_BYTES: usize = LABEL_BYTES + 648 + 2700;
const RECORD_HEAD_BYTES: usize = 8;
const CHECKSUM_BYTES: usize = 4;
const VOID: i16 = -32767;

pub(super) fn open(input: &Input) -> Outcome<Raster> {
    let mut head = [0; 3 * LABEL_BYTES];
    input.open()?.read_exact(&mut head)?;
    let labels = head.as_chunks::<LABEL_BYTES>().0;
    let at = labels.iter().position(|label| label.starts_with(b"UHL"));
    let at = at.ok_or_else(|| fault!("it is named as DTED but does not begin as one"))?;
    let (header, start) = (&labels[at], at * LABEL_BYTES + HEADER_BYTES);

    let number = |from: usize, digits: usize| {
        let number = str::from_utf8(&header[from..from + digits]).ok().and_then(|text| text.trim().parse::<u32>().ok());
        number.ok_or_else(|| fault!("damaged DTED: its header has no number at byte {from}"))
    };
    let angle = |from: usize| -> Outcome<f64> {
        let seconds = 3600 * number(from, 3)? + 60 * number(from + 3, 2)? + number(from + 5, 2)?;
        Ok(f64::from(seconds) / if b"SW".contains(&header[from + 7].to_ascii_uppercase()) { -3600.0 } else { 3600.0 })
    };
    let south_west = dvec2(angle(4)?, angle(12)?);
    // In tenths of a second.
    let step = uvec2(number(20, 4)?, number(24, 4)?).as_dvec2() / 36_000.0;
    let size = checked_size(number(47, 4)?.into(), number(51, 4)?.into())?;
    let bytes = start + size.x as usize * record_bytes(size);
    ensure!(bytes as u64 <= input.length()?, "{}", Fault::CUT_OFF);

    let file = input.clone();
    let stream = move |emit: Emit| {
        let mut all = vec![0; bytes];
        file.open()?.read_exact(&mut all)?;
        stream(&all[start..], size, emit)
    };
    let mut raster = Raster::new(input, "DTED", size, SampleKind::Signed(16), stream);
    let place = Georeference::new(south_west + DVec2::Y * step.y * f64::from(size.y - 1), dvec2(step.x, -step.y));
    let (place, crs, nodata) = (Some(place), Some(Crs::from_epsg(4326)), Some(VOID.into()));
    raster.describe(Metadata { place, crs, nodata, ..Metadata::IN_UNITS }.with_sidecars(input)?);
    Ok(raster)
}

fn record_bytes(size: UVec2) -> usize {
    RECORD_HEAD_BYTES + 2 * size.y as usize + CHECKSUM_BYTES
}

fn stream(bytes: &[u8], size: UVec2, emit: Emit) -> Outcome<()> {
    let records = bytes.chunks_exact(record_bytes(size));
    for (column, record) in records.clone().enumerate() {
        let (summed, checksum) = record.split_last_chunk::<CHECKSUM_BYTES>().unwrap_or((record, &[0; 4]));
        let sum: u32 = summed.iter().copied().map(u32::from).sum();
        ensure!(
            record[0] == 0xaa && sum == u32::from_be_bytes(*checksum),
            "damaged DTED: column {column} fails its checksum"
        );
    }
    let mut row = Vec::new();
    for y in 0..size.y {
        let at = RECORD_HEAD_BYTES + 2 * (size.y - 1 - y) as usize;
        row.clear();
        row.extend(records.clone().map(|record| f64::from(height([record[at], record[at + 1]]))));
        emit(uvec2(0, y), &mut row)?;
    }
    Ok(())
}

/// Decodes a sign-and-magnitude height. Some writers use two's complement, which would read as deeper than any sea.
fn height(bytes: [u8; 2]) -> i16 {
    let stored = i16::from_be_bytes(bytes);
    match -(stored & i16::MAX) {
        height if stored < 0 && (height > -16_000 || height == VOID) => height,
        _ => stored,
    }
}
