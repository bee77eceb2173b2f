//! SRTM `.hgt`: one degree square of big-endian 16-bit metres, named after its south-west sample, plain or zipped.

use std::io::{self, BufReader};
use std::path::Path;

use glam::{DVec2, dvec2};
use os_display::Quotable;
use zip::ZipArchive;
use zip::result::ZipError;

use super::png::MAX_DEFLATE_RATIO;
use super::raster::{Emit, Raster, checked_size};
use crate::sources::crs::{Crs, Georeference};
use crate::sources::fault::{Fault, Outcome, ensure, fault};
use crate::sources::input::{Input, extension};
use crate::sources::options::{RawLayout, RawSample, SampleKind};

impl From<ZipError> for Fault {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::Io(error) => error.into(),
            error => fault!("the zip archive is cut off or cannot be read: {error}"),
        }
    }
}

pub(super) fn open(input: &Input) -> Outcome<Raster> {
    let (layout, file) = (layout(input.length()?)?, input.clone());
    Ok(raster(input, &input.name, layout, move |emit| layout.stream_file(&file, emit)))
}

pub(super) fn open_archive(input: &Input) -> Outcome<Vec<Raster>> {
    let open = |input: &Input| -> Outcome<_> { Ok(ZipArchive::new(BufReader::new(input.open()?))?) };
    let (mut archive, mut rasters) = (open(input)?, Vec::new());
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index)?;
        let name = entry.mangled_name()?;
        // macOS adds a `._` twin of each file.
        if extension(&name) != "hgt" || name.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
            continue;
        }
        ensure!(
            entry.size() / MAX_DEFLATE_RATIO <= input.length()?,
            "{} promises more than the archive can hold",
            name.maybe_quote()
        );
        let (layout, file) = (layout(entry.size())?, input.clone());
        rasters.push(raster(input, &name, layout, move |emit| {
            let mut archive = open(&file)?;
            let mut entry = archive.by_index(index)?;
            layout.stream(&mut entry, 0..layout.size[1], emit)?;
            // The checksum is tested at the end of the entry.
            io::Read::read(&mut entry, &mut [0]).map(drop).map_err(Fault::from)
        }));
    }
    ensure!(!rasters.is_empty(), "the archive holds no .hgt file; unzip it and open what is inside");
    Ok(rasters)
}

fn layout(bytes: u64) -> Outcome<RawLayout> {
    // North of 50°, some sets keep every second column.
    let [width, height] = if bytes == 2 * 1801 * 3601 { [1801, 3601] } else { [(bytes / 2).isqrt(); 2] };
    ensure!(
        2 * width * height == bytes && width > 1,
        "{bytes} bytes are not a square of 16-bit samples, such as 1201×1201 or 3601×3601; it may be cut off"
    );
    let sample = RawSample { kind: SampleKind::Signed(16), big_endian: true };
    Ok(RawLayout { size: checked_size(width, height)?.into(), sample })
}

fn raster(
    input: &Input,
    name: &Path,
    layout: RawLayout,
    stream: impl Fn(Emit) -> Outcome<()> + Send + Sync + 'static,
) -> Raster {
    let mut raster = Raster::new(input, "SRTM", layout.size.into(), layout.sample.kind, stream);
    raster.nodata = Some(i16::MIN.into());
    let south_west = south_west(name).or_else(|| south_west(&input.name)).unwrap_or_else(|| {
        let note =
            "it lies on the equator, as its name is not like N42E001.hgt; ReadOptions::spacing sets the true spacing";
        raster.notes.assumptions.push(note.into());
        DVec2::ZERO
    });
    let step = dvec2(1.0, -1.0) / (raster.size - 1).as_dvec2();
    raster.place = Some(Georeference { crs: Crs::from_epsg(4326), ..Georeference::new(south_west + DVec2::Y, step) });
    raster
}

/// The longitude and latitude in a name that holds, say, `N42E001`.
fn south_west(path: &Path) -> Option<DVec2> {
    let name = path.file_name()?.as_encoded_bytes().to_ascii_uppercase();
    let degrees = |text: &[u8], [plus, minus]: [u8; 2]| {
        let value = text[1..].iter().try_fold(0, |value, &digit| Some(10 * value + char::from(digit).to_digit(10)?))?;
        [(plus, 1.0), (minus, -1.0)].iter().find(|(letter, _)| *letter == text[0]).map(|(_, s)| s * f64::from(value))
    };
    let corner = |text: &[u8]| Some(dvec2(degrees(&text[3..], *b"EW")?, degrees(&text[..3], *b"NS")?));
    name.windows(7).filter_map(corner).find(|corner| (-90.0..90.0).contains(&corner.y))
}
