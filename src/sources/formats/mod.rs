//! One reader per file format. Each turns a file into a [`Raster`]: what its header says, and a way to stream it.

mod asc;
mod crs;
mod epsg;
mod exr;
mod geotiff;
mod hgt;
mod photo;
mod png;
mod raw;
mod samples;
mod sidecar;
pub(crate) mod text;
mod tiff;
mod tiff_codecs;
mod xyz;

use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::UVec2;
use rayon::prelude::*;

pub(crate) use self::crs::{Crs, Georeference};
pub(crate) use self::photo::{image_nodata, image_place};
pub(crate) use self::samples::NOT_PACKED;
pub(crate) use self::sidecar::{sidecars, small_text};
use super::fault::{Outcome, ensure, fault};
use super::hzt;
use super::input::Input;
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

    pub fn of(self, sample: f64) -> f64 {
        self.offset + self.scale * sample
    }

    pub fn times(self, factor: f64) -> Self {
        Self { scale: self.scale * factor, offset: self.offset * factor }
    }
}

/// What the user should know about a reading.
#[derive(Debug, Default)]
pub(crate) struct Notes {
    /// What the file did not say, each with the flag that changes it.
    pub assumptions: Vec<String>,
    /// What may look wrong.
    pub warnings: Vec<String>,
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
        "zip" => Some(1),
        "txt" | "csv" | "tsv" | "bin" => Some(2),
        _ => None,
    }
}

/// Reads a file's header. Only a zip archive gives more than one raster.
pub(crate) fn open(input: &Input, options: &ReadOptions) -> Outcome<Vec<Raster>> {
    let mut head = Vec::new();
    input.open()?.take(8).read_to_end(&mut head)?;
    ensure!(!head.is_empty(), "the file is empty");

    let raster = match (&head[..], extension(&input.name).as_str()) {
        _ if options.raw.is_some() => raw::open(input, options.raw)?,
        ([0x89, b'P', b'N', b'G', ..], _) => png::open(input, options.encoding)?,
        // Headerless samples may begin with any short signature.
        (_, "raw" | "r8" | "r16" | "r32" | "bin") => raw::open(input, None)?,
        ([b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..], _) => tiff::open(input, options.encoding)?,
        ([0x76, 0x2f, 0x31, 0x01, ..], _) => exr::open(input)?,
        ([b'P', b'K', 3, 4, ..], _) => return hgt::open_archive(input),
        (head, _) if head == hzt::MAGIC => return Err(fault!("a baked file opens on its own, under a name in .hzt")),
        (_, "toml") => {
            return Err(fault!("a scene cannot be an input of another; list the elevation files themselves"));
        }
        (_, "hgt") => hgt::open(input)?,
        (_, "asc" | "xyz" | "txt" | "csv" | "tsv") => match asc::open(input)? {
            Some(raster) => raster,
            None => xyz::open(input)?,
        },
        (_, name @ ("png" | "tif" | "tiff" | "exr" | "zip")) => {
            return Err(fault!("it is named .{name} but does not begin as one; it is damaged or of another kind"));
        }
        _ => {
            return Err(fault!(
                "unknown kind of file; GeoTIFF, PNG, EXR, .hgt, .asc, .xyz, .r16, .r32, .raw, .hzt and .toml open, \
                 headerless samples need --raw WxH:TYPE, and `gdal_translate IN out.tif` converts most others"
            ));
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
