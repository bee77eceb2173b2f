//! One reader per file format. Each turns a file into a [`Raster`]: what its header says, and a way to stream it.

mod asc;
mod bil;
mod dataset;
mod dted;
mod exr;
mod foreign;
mod gdal_xml;
mod height_band;
mod hgt;
mod metadata;
mod photo;
mod png;
mod raw;
mod samples;
mod sidecar;
mod tiff;
mod vrt;
mod xyz;

use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::UVec2;
use image::ImageFormat;
use rayon::prelude::*;

pub(crate) use self::dataset::{Colors, Dataset};
pub(crate) use self::height_band::NOT_PACKED;
pub(crate) use self::sidecar::small_text;
use super::crs::Georeference;
use super::fault::{Outcome, ensure, fault};
use super::hzt;
use super::input::Input;
use super::notes::Notes;
use super::options::{ReadOptions, SampleKind};
use crate::terrain::layout::Layout;

/// Takes a run of samples that starts at a (column, row) of the file and stays within that row. NaN is no data.
/// Runs may come in any order and from any thread.
pub(crate) type Emit<'a> = &'a (dyn Fn(UVec2, &mut [f64]) -> Outcome<()> + Sync);

type Stream = Box<dyn Fn(Emit) -> Outcome<()> + Send + Sync>;

/// metres = `offset` + `scale` × sample.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Linear {
    pub scale: f64,
    pub offset: f64,
}

impl Linear {
    pub const IDENTITY: Self = Self { scale: 1.0, offset: 0.0 };

    /// From a file that may give either, both or neither.
    fn stated(scale: Option<f64>, offset: Option<f64>) -> Outcome<Option<Self>> {
        let linear = Self { scale: scale.unwrap_or(1.0), offset: offset.unwrap_or(0.0) };
        let is_sound = linear.scale.is_normal() && linear.offset.is_finite();
        ensure!(is_sound, "its scale of {} and offset of {} give no heights", linear.scale, linear.offset);
        Ok(scale.or(offset).map(|_| linear))
    }

    pub fn of(self, sample: f64) -> f64 {
        self.offset + self.scale * sample
    }

    pub fn times(self, factor: f64) -> Self {
        Self { scale: self.scale * factor, offset: self.offset * factor }
    }
}

/// One grid of samples in a file.
pub(crate) struct Raster {
    pub input: Input,
    pub format: &'static str,
    pub size: UVec2,
    pub kind: SampleKind,
    /// What a sample means, if the file says or its kind of file implies it.
    pub to_metres: Option<Linear>,
    /// The sample value that the file declares to be no data.
    pub nodata: Option<f64>,
    pub place: Option<Georeference>,
    pub notes: Notes,
    pub stream: Stream,
}

impl Raster {
    /// Samples with no place and no stated meaning. Signed integers are only ever used for metres.
    pub fn new(
        input: &Input,
        format: &'static str,
        size: UVec2,
        kind: SampleKind,
        stream: impl Fn(Emit) -> Outcome<()> + Send + Sync + 'static,
    ) -> Self {
        let to_metres = matches!(kind, SampleKind::Signed(_)).then_some(Linear::IDENTITY);
        let (input, notes, stream) = (input.clone(), Notes::default(), Box::new(stream));
        Self { input, format, size, kind, to_metres, nodata: None, place: None, notes, stream }
    }
}

/// The size that a header gives, if it is within the limit.
pub(crate) fn checked_size(width: u64, height: u64) -> Outcome<UVec2> {
    let most = Layout::MAX_SIDE;
    ensure!(width > 0 && height > 0, "it holds no samples: its size is {width}×{height}");
    ensure!(width.max(height) <= most.into(), "{width}×{height} samples is past the limit of {most} a side");
    Ok(UVec2::new(width as u32, height as u32))
}

/// In lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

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
    // A fault in it is reported when it is opened.
    let listed =
        if extension(&input.name) == "vrt" { vrt::listed_files(input).unwrap_or_default() } else { Vec::new() };
    sidecar::sidecars(input).chain(listed.into_iter().flat_map(|file| sidecar::sidecars(&file).chain([file])))
}

fn first_bytes(input: &Input) -> Outcome<Vec<u8>> {
    let mut head = Vec::new();
    input.open()?.take(12).read_to_end(&mut head)?;
    ensure!(!head.is_empty(), "the file is empty");
    Ok(head)
}

/// Reads the header of a file of any format that has bands. `None` if it is of none.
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

/// Reads a file's header. Only a zip archive gives more than one raster.
pub(crate) fn open(input: &Input, options: &ReadOptions) -> Outcome<Vec<Raster>> {
    match extension(&input.name).as_str() {
        "vrt" if options.raw.is_none() => Ok(vec![vrt::open(input)?]),
        _ => open_plain(input, options),
    }
}

/// Of a file that holds its own samples.
fn open_plain(input: &Input, options: &ReadOptions) -> Outcome<Vec<Raster>> {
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
            return Err(fault!("the .hdr that gives its size must lie beside it; without one, pass --raw WxH:TYPE"));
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
                     .vrt, .hzt and .toml open, headerless samples need --raw WxH:TYPE, and \
                     `gdal_translate IN out.tif` converts most others"
                )
            }));
        }
    };
    Ok(vec![raster])
}

/// Runs `jobs` numbered jobs roughly in order, on as many threads as fit a fixed budget of memory.
/// Each thread has a `state` of its own and needs `bytes_each`.
fn in_parallel<State>(
    jobs: usize,
    bytes_each: u64,
    state: impl Fn() -> Outcome<State> + Sync,
    job: impl Fn(&mut State, usize) -> Outcome<()> + Sync,
) -> Outcome<()> {
    const BUDGET_BYTES: u64 = 512 << 20;
    let threads = ((BUDGET_BYTES / bytes_each.max(1)) as usize).min(jobs).clamp(1, rayon::current_num_threads());
    let next = AtomicUsize::new(0);
    (0..threads).into_par_iter().try_for_each(|_| {
        let mut state = state()?;
        let mut numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&n| n < jobs);
        // A failure leaves no jobs for the other threads.
        numbers.try_for_each(|number| job(&mut state, number)).inspect_err(|_| next.store(jobs, Ordering::Relaxed))
    })
}
