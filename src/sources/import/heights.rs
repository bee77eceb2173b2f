//! What samples mean in metres, and the one grid of height steps that all parts of a terrain share.

use std::sync::{Mutex, PoisonError};

use glam::DVec2;
use os_display::Quotable;

use super::mosaic::Mosaic;
use super::nodata::Nodata;
use super::part::OrientedRaster;
use crate::error::{Error, Result};
use crate::sources::formats::{Linear, Raster};
use crate::sources::notes::Notes;
use crate::sources::options::{ReadOptions, SampleKind};
use crate::terrain::layout::Layout;

/// Metres per step for floats. A power of two keeps whole metres exact, and this one keeps all within 4 mm.
const FLOAT_STEP: f64 = 1.0 / 128.0;
/// With steps this fine, ±16 km still fit.
const FINEST_STEP: f64 = 1.0 / 32_768.0;
/// Where a file gives no scale, the map is made this many times as wide as its relief, as mountain country is.
const WIDTH_PER_RELIEF: f64 = 8.0;
/// Where a file gives neither scale nor spacing, the map is about this wide.
const DEFAULT_WIDTH_METRES: f64 = 8192.0;
/// No ground is higher, in metres.
const HIGHEST_GROUND: f64 = 9000.0;
/// No ground on any planet is farther from its datum, in metres.
const FARTHEST_GROUND: f64 = 25_000.0;
/// Floats within this of zero may be fractions of a height range, with some overshoot.
const FRACTION_REACH: f64 = 2.0;
const METRES_NOTE: &str = "its samples are metres; ReadOptions::height_scale changes that";

pub(super) struct Heights {
    /// The mapping from steps to metres, or to samples if `relative`.
    from_steps: Linear,
    /// The mapping from samples to steps, for each part.
    pub to_steps: Vec<Linear>,
    /// The sample type, if the heights have no stated scale and are to be given a believable one.
    relative: Option<SampleKind>,
}

/// The mapping from samples to metres, if the flags or the file give one.
fn stated_scale(raster: &Raster, options: &ReadOptions) -> Option<Linear> {
    if let Some([low, high]) = options.height_range {
        let [least, greatest] = raster.kind.full_range();
        let scale = (high - low) / (greatest - least);
        return Some(Linear { scale, offset: low - scale * least });
    }
    let (scale, offset, own) = (options.height_scale, options.height_offset, raster.to_metres);
    if scale.or(offset).is_none() {
        return own;
    }
    let own = own.unwrap_or(Linear::IDENTITY);
    Some(if raster.kind == SampleKind::PACKED_RGB {
        // Nobody thinks of such a sample as anything but its decoded height.
        let scaled = own.times(scale.unwrap_or(1.0));
        Linear { offset: scaled.offset + offset.unwrap_or(0.0), ..scaled }
    } else {
        Linear { scale: scale.unwrap_or(own.scale), offset: offset.unwrap_or(own.offset) }
    })
}

/// A raster's nodata values. With `trusts_declared`, a file that declares one has no other.
pub(super) fn nodata(raster: &Raster, options: &ReadOptions, trusts_declared: bool) -> Nodata {
    // In an image that uses its type's whole range, every value is a height.
    let may_guess = match raster.kind {
        SampleKind::Float(_) => true,
        SampleKind::Signed(_) => options.height_range.is_none(),
        SampleKind::Unsigned(_) => options.height_range.is_none() && raster.to_metres == Some(Linear::IDENTITY),
    };
    Nodata::new(raster, options.nodata, may_guess && !(trusts_declared && raster.nodata.is_some()))
}

/// The lowest and highest value after `scales`, by reading everything.
fn scan_range(parts: &[OrientedRaster], scales: &[Linear], options: &ReadOptions) -> Result<[f64; 2]> {
    let join = |a: [f64; 2], b: [f64; 2]| [a[0].min(b[0]), a[1].max(b[1])];
    let none = [f64::INFINITY, f64::NEG_INFINITY];
    let range = Mutex::new(none);
    for (part, scale) in parts.iter().zip(scales) {
        let nodata = nodata(&part.raster, options, false);
        part.stream(&|_, run| {
            let all = nodata.is_absent_from(run);
            let heights = run.iter().filter(|&&sample| all || !nodata.includes(sample));
            let found = heights.map(|&sample| [scale.of(sample); 2]).fold(none, join);
            let mut range = range.lock().unwrap_or_else(PoisonError::into_inner);
            *range = join(*range, found);
            Ok(())
        })?;
    }
    Ok(range.into_inner().unwrap_or_else(PoisonError::into_inner))
}

fn power_of_two_below(value: f64) -> f64 {
    value.log2().floor().exp2()
}

/// The nearest of 1, 2, 5, 10, 20 and so on, and of their tenths.
fn round_number(value: f64) -> f64 {
    let exponent = value.log10().floor() as i32;
    let digit = [(1.4, 1.0), (3.2, 2.0), (7.1, 5.0)].iter().find(|(below, _)| value < below * 10_f64.powi(exponent));
    digit.map_or(10.0, |(_, digit)| *digit) * 10_f64.powi(exponent.max(0)) / 10_f64.powi(-exponent.min(0))
}

impl Heights {
    pub fn new(
        parts: &[OrientedRaster],
        spacing: Option<DVec2>,
        options: &ReadOptions,
        notes: &mut Notes,
    ) -> Result<Self> {
        let kind = parts[0].raster.kind;
        let stated: Vec<_> = parts.iter().map(|part| stated_scale(&part.raster, options)).collect();
        let differs = |(part, scale): &(&OrientedRaster, &Option<Linear>)| match stated[0] {
            None => scale.is_some() || part.raster.kind != kind,
            Some(_) => scale.is_none(),
        };
        if let Some((part, _)) = parts.iter().zip(&stated).find(differs) {
            let first = parts[0].raster.input.name.maybe_quote();
            let cause = format!(
                "its samples are not of one kind with those of {first}; ReadOptions::height_range relates them"
            );
            return Err(Error::file(&part.raster.input.name, cause));
        }
        let scales: Vec<_> = stated.iter().map(|scale| scale.unwrap_or(Linear::IDENTITY)).collect();
        let mut relative = stated[0].is_none().then_some(kind);
        // GIS programs write whole metres into such an image, where a terrain tool would use the type's whole range.
        let is_placed = parts.iter().all(|part| part.raster.place.is_some());
        if relative == Some(SampleKind::Unsigned(16))
            && is_placed
            && scan_range(parts, &scales, options)?[1] <= HIGHEST_GROUND
        {
            notes.assumptions.push(format!(
                "its samples are metres, as it is georeferenced and none is over {HIGHEST_GROUND}; \
                 ReadOptions::height_range = LO,HI or ReadOptions::height_scale changes that"
            ));
            relative = None;
        }

        let is_integer = |part: &OrientedRaster| !matches!(part.raster.kind, SampleKind::Float(_));
        let share_a_step = parts.iter().all(is_integer) && scales.iter().all(|&scale| scale == scales[0]);
        // The whole range of a wide integer does not fit the grid, unless its step is a useful length.
        let step_fits = kind.bytes() < 4 || (relative.is_none() && scales[0].scale.abs() >= FINEST_STEP);
        let from_steps = if share_a_step && step_fits {
            Linear { scale: scales[0].scale.abs(), ..scales[0] }
        } else if let (None, Some(spacing)) = (relative, spacing) {
            // Slopes then come in steps of 1/64 at worst, too fine to show as terraces.
            let scale = power_of_two_below(spacing.min_element() / 64.0).clamp(FINEST_STEP, FLOAT_STEP);
            Linear { scale, offset: 0.0 }
        } else {
            let [low, high] = scan_range(parts, &scales, options)?;
            let reach = low.abs().max(high.abs());
            if relative.is_some() && matches!(kind, SampleKind::Float(_)) && reach > FRACTION_REACH {
                notes.assumptions.push(METRES_NOTE.into());
                relative = None;
            }
            let fitting = power_of_two_below((reach / f64::from(1 << 24)).clamp(1e-9, 1e30));
            let coarsest = if relative.is_some() { fitting } else { FLOAT_STEP };
            Linear {
                scale: power_of_two_below((high - low).max(0.0) / 65_536.0).max(fitting).min(coarsest),
                offset: 0.0,
            }
        };

        if parts.iter().any(|part| part.raster.kind.bytes() == 1) {
            let warning = "8-bit samples have only 256 levels, so slopes will show steps; export 16 bits if you can";
            notes.warnings.push(warning.into());
        }
        let Linear { scale: step, offset } = from_steps;
        let to_steps = scales.iter().map(|it| Linear { scale: it.scale / step, offset: (it.offset - offset) / step });
        Ok(Self { from_steps, to_steps: to_steps.collect(), relative })
    }

    /// Whether the files or the flags say what the samples are in metres.
    pub fn are_metres(&self) -> bool {
        self.relative.is_none()
    }

    /// A warning if heights that were packed into colours are past any ground. `range` is in steps.
    pub fn wrong_encoding(&self, range: [i32; 2], options: &ReadOptions) -> Option<String> {
        options.encoding.filter(|_| options.height_scale.or(options.height_offset).is_none())?;
        let [low, high] = range.map(|steps| self.from_steps.of(steps.into()));
        (low < -FARTHEST_GROUND || high > FARTHEST_GROUND).then(|| {
            format!(
                "its heights run from {low:.0} to {high:.0} m; try the other ReadOptions::encoding, \
                 or Look::drape if it is a photo"
            )
        })
    }

    /// A warning if `--height-range` was given for floats that are no fractions. `range` is in steps.
    pub fn misplaced_range(&self, parts: &[OrientedRaster], range: [i32; 2], options: &ReadOptions) -> Option<String> {
        options.height_range?;
        let float = parts.iter().position(|part| matches!(part.raster.kind, SampleKind::Float(_)))?;
        let Linear { scale, offset } = self.to_steps[float];
        let [a, b] = range.map(|steps| (f64::from(steps) - offset) / scale);
        (a.abs().max(b.abs()) > FRACTION_REACH).then(|| {
            format!(
                "ReadOptions::height_range gives the heights at samples of 0 and 1, but these run from {:.1} to {:.1}; \
                 leave it out if they are metres, or use ReadOptions::height_scale",
                a.min(b),
                a.max(b)
            )
        })
    }

    /// The layout, now that the range of steps is known. Whatever is still unknown is chosen to look like terrain.
    pub fn layout(&self, mosaic: &Mosaic, range: [i32; 2], exaggerate: f64, notes: &mut Notes) -> Layout {
        let quads = (mosaic.size - 1).as_dvec2();
        let relief = self.from_steps.scale * f64::from(range[1] - range[0]);
        let spacing = mosaic.spacing.unwrap_or_else(|| {
            let width = if self.relative.is_some() { DEFAULT_WIDTH_METRES } else { relief * WIDTH_PER_RELIEF };
            let metres = round_number((width / quads.max_element()).clamp(1.0, 1e6));
            notes.assumptions.push(format!("samples are {metres} m apart; ReadOptions::spacing changes that"));
            DVec2::splat(metres)
        });

        let mut from_steps = self.from_steps;
        if let Some(kind) = self.relative {
            // An image that uses little of its range is stretched, but not so far that its levels become cliffs.
            let top = kind.full_range()[1];
            let used = (relief / top).max(1.0 / 16.0);
            let high = round_number((quads * spacing).max_element() / WIDTH_PER_RELIEF / used);
            notes.assumptions.push(format!(
                "samples of 0 to {top} are heights of 0 to {high} m; ReadOptions::height_range = LO,HI changes that, \
                 or ReadOptions::height_scale = 1 if the samples are metres"
            ));
            from_steps = from_steps.times(high / top);
        }
        let Linear { scale, offset } = from_steps.times(exaggerate);
        Layout { height_offset: offset, ..Layout::new(mosaic.size.x, mosaic.size.y, spacing.into(), scale, range) }
    }
}
