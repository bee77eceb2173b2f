//! What every reader gives: one grid of samples, and a way to stream it.

use glam::UVec2;

use crate::sources::crs::Georeference;
use crate::sources::fault::{Outcome, ensure};
use crate::sources::input::Input;
use crate::sources::notes::Notes;
use crate::sources::options::SampleKind;
use crate::terrain::layout::Layout;

/// Takes a run of samples that starts at a (column, row) of the file and stays within that row. NaN is no data.
/// Runs may come in any order and from any thread.
pub(crate) type Emit<'a> = &'a (dyn Fn(UVec2, &mut [f64]) -> Outcome<()> + Sync);

pub(super) type Stream = Box<dyn Fn(Emit) -> Outcome<()> + Send + Sync>;

/// metres = `offset` + `scale` × sample.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Linear {
    pub scale: f64,
    pub offset: f64,
}

impl Linear {
    pub const IDENTITY: Self = Self { scale: 1.0, offset: 0.0 };

    /// The mapping of a file that may state a scale, an offset, both or neither.
    pub fn stated(scale: Option<f64>, offset: Option<f64>) -> Outcome<Option<Self>> {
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
    /// A raster with no georeference and no stated scale. Signed integers are only ever used for metres.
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
