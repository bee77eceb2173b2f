//! One reader per file format. Each turns a file into a [`Raster`]: what its header says, and a way to stream it.

mod asc;
mod bil;
mod dataset;
mod detect;
mod dted;
mod exr;
mod foreign;
mod gdal_xml;
mod height_band;
mod hgt;
mod metadata;
mod parallel;
mod photo;
mod png;
mod raster;
mod raw;
mod samples;
mod sidecar;
mod tiff;
mod vrt;
mod xyz;

use std::path::Path;

pub(crate) use self::dataset::{Colors, Dataset};
pub(crate) use self::detect::open_dataset;
use self::detect::open_plain;
pub(crate) use self::height_band::NOT_PACKED;
pub(crate) use self::raster::{Emit, Linear, Raster, checked_size};
pub(crate) use self::sidecar::small_text;
use super::fault::Outcome;
use super::input::{Input, extension};
use super::options::ReadOptions;

/// Whether a file in a folder is taken for a tile. Names that could be anything, such as `.txt`, come second.
pub(crate) fn tile_rank(path: &Path) -> Option<u8> {
    match extension(path).as_str() {
        "tif" | "tiff" | "png" | "exr" | "hgt" | "asc" | "xyz" | "raw" | "r8" | "r16" | "r32" => Some(0),
        "bil" | "bip" | "bsq" | "flt" | "dt0" | "dt1" | "dt2" => Some(0),
        "zip" | "webp" => Some(1),
        "txt" | "csv" | "tsv" | "bin" | "dem" | "vrt" => Some(2),
        _ => None,
    }
}

/// The other files that may change how one is read: its sidecars and, for a `.vrt`, its sources and theirs.
pub(crate) fn sidecars(input: &Input) -> impl Iterator<Item = Input> + use<> {
    // A fault in the `.vrt` is reported when it is opened.
    let listed =
        if extension(&input.name) == "vrt" { vrt::listed_files(input).unwrap_or_default() } else { Vec::new() };
    sidecar::sidecars(input).chain(listed.into_iter().flat_map(|file| sidecar::sidecars(&file).chain([file])))
}

/// Reads a file's header. Only a zip archive gives more than one raster.
pub(crate) fn open(input: &Input, options: &ReadOptions) -> Outcome<Vec<Raster>> {
    match extension(&input.name).as_str() {
        "vrt" if options.raw.is_none() => Ok(vec![vrt::open(input)?]),
        _ => open_plain(input, options),
    }
}
