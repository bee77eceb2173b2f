//! Chooses a file's reader by its first bytes and its name.

use std::io::Read;

use image::ImageFormat;

use super::dataset::Dataset;
use super::raster::Raster;
use super::{asc, bil, dted, exr, foreign, hgt, photo, png, raw, sidecar, tiff, xyz};
use crate::sources::fault::{InFile, Outcome, ensure, fault};
use crate::sources::hzt;
use crate::sources::input::{Input, extension};
use crate::sources::options::ReadOptions;

fn first_bytes(input: &Input) -> Outcome<Vec<u8>> {
    let mut head = Vec::new();
    input.open()?.take(12).read_to_end(&mut head)?;
    ensure!(!head.is_empty(), "the file is empty");
    Ok(head)
}

/// Reads the header of a file of any format that has bands. `None` if the file is of no such format.
pub(crate) fn open_dataset(input: &Input) -> Outcome<Option<Dataset>> {
    let (head, extension) = (first_bytes(input)?, extension(&input.name));
    // Headerless samples may begin with any short signature.
    let is_raw = ["raw", "r8", "r16", "r32", "bin"].contains(&extension.as_str());
    let may_have_header =
        is_raw || ["bil", "bip", "bsq", "flt", "dem", "img", "dat", "envi", ""].contains(&extension.as_str());
    let dataset = match (if may_have_header { bil::open(input)? } else { None }, &head[..]) {
        (_, [0x89, b'P', b'N', b'G', ..]) => png::open(input)?,
        (Some(dataset), _) => dataset,
        _ if is_raw || extension == "hgt" => return Ok(None),
        (_, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..]) => {
            let mut dataset = tiff::open(input)?.with_sidecars()?;
            dataset.metadata.is_in_units |= dataset.metadata.place.is_some();
            return Ok(Some(dataset));
        }
        (_, [0xff, 0xd8, 0xff, ..]) => photo::open(input, ImageFormat::Jpeg)?,
        (_, [b'R', b'I', b'F', b'F', .., b'W', b'E', b'B', b'P']) => photo::open(input, ImageFormat::WebP)?,
        _ => return Ok(None),
    };
    dataset.with_sidecars().map(Some)
}

/// Opens a file that holds its own samples, unlike a `.vrt`.
pub(super) fn open_plain(input: &Input, options: &ReadOptions) -> Outcome<Vec<Raster>> {
    let head = first_bytes(input)?;
    if let Some(dataset) = if options.raw.is_none() { open_dataset(input)? } else { None } {
        return Ok(vec![dataset.into_heights(options.encoding)?]);
    }
    let raster = match (&head[..], extension(&input.name).as_str()) {
        _ if options.raw.is_some() => raw::open(input, options.raw)?,
        (_, "raw" | "r8" | "r16" | "r32" | "bin") => raw::open(input, None)?,
        ([0x76, 0x2f, 0x31, 0x01, ..], _) => exr::open(input)?,
        ([b'P', b'K', 3, 4, ..], _) => return hgt::open_archive(input),
        (head, _) if head.starts_with(&hzt::MAGIC) => {
            return Err(fault!("a baked file opens on its own, under a name in .hzt"));
        }
        (_, "toml") => {
            return Err(fault!("a scene cannot be an input of another; list the elevation files themselves"));
        }
        (_, "hgt") => hgt::open(input)?,
        ([b'U', b'H', b'L', b'1', ..], _) | (_, "dt0" | "dt1" | "dt2") => dted::open(input)?,
        (_, "asc" | "xyz" | "txt" | "csv" | "tsv") => match asc::open(input)? {
            Some(raster) => raster,
            None => xyz::open(input)?,
        },
        (_, "bil" | "bip" | "bsq" | "flt") => {
            return Err(fault!(
                "the .hdr that gives its size must lie beside it; without one, pass ReadOptions::raw = WxH:TYPE"
            ));
        }
        (_, "hdr" | "prj" | "tfw" | "xml" | "msk") => {
            return Err(fault!("it only describes another file; open the one that holds the samples"));
        }
        (_, name @ ("png" | "tif" | "tiff" | "exr" | "zip" | "webp" | "jpg" | "jpeg")) => {
            return Err(fault!("it is named .{name} but does not begin as one; it is damaged or of another kind"));
        }
        (head, _) => {
            return Err(foreign::refusal(input, head).unwrap_or_else(|| {
                fault!(
                    "unknown kind of file; GeoTIFF, PNG, WebP, EXR, BIL, DTED, .hgt, .asc, .xyz, .r16, .r32, .raw, \
                     .vrt, .hzt and .toml open, headerless samples need ReadOptions::raw = WxH:TYPE, and \
                     `gdal_translate IN out.tif` converts most others"
                )
            }));
        }
    };
    Ok(vec![raster])
}

impl Dataset {
    fn with_sidecars(mut self) -> Outcome<Self> {
        self.metadata = self.metadata.with_sidecars(&self.input)?;
        if let Some(file) = sidecar::mask(&self.input).filter(|_| self.mask.is_none()) {
            let mask = tiff::open(&file).in_file(&file.name)?;
            let (ours, theirs) = (self.size, mask.size);
            ensure!(
                ours == theirs,
                "it has {}×{} samples, and the .msk beside it {}×{}; remove the mask if it is an old one",
                ours.x,
                ours.y,
                theirs.x,
                theirs.y
            );
            self.mask = Some(Box::new(mask));
        }
        Ok(self)
    }
}
