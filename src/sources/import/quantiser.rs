//! Rounds samples onto the terrain's one grid of height steps.

use super::nodata::Nodata;
use crate::sources::fault::{Outcome, ensure};
use crate::sources::formats::Linear;
use crate::sources::vectorised::vectorised;
use crate::terrain::layout::Layout;

pub(super) struct Quantiser {
    pub nodata: Nodata,
    to_steps: Linear,
}

/// Adding 1.5 × 2⁵² leaves the nearest integer in the low bits. Unlike `round` and `as`, that is vectorised.
fn round(steps: f64) -> i32 {
    (steps + 6_755_399_441_055_744.0).to_bits() as i32
}

impl Quantiser {
    pub fn new(nodata: Nodata, to_steps: Linear) -> Self {
        Self { nodata, to_steps }
    }

    /// Converts samples to steps. Nodata leaves `steps` as they are, so that tiles' blank margins may overlap.
    pub fn convert(&self, samples: &[f64], steps: &mut [i32]) -> Outcome<()> {
        vectorised!(self.convert_inline(samples, steps))
    }

    #[inline(always)]
    fn convert_inline(&self, samples: &[f64], steps: &mut [i32]) -> Outcome<()> {
        let fits = |sample: f64| self.to_steps.of(sample).abs() <= f64::from(Layout::MAX_STEPS);
        if self.nodata.is_absent_from(samples) && samples.iter().fold(true, |all, &sample| all & fits(sample)) {
            steps.iter_mut().zip(samples).for_each(|(steps, &sample)| *steps = round(self.to_steps.of(sample)));
            return Ok(());
        }
        for (steps, &sample) in steps.iter_mut().zip(samples).filter(|(_, sample)| !self.nodata.includes(**sample)) {
            ensure!(
                fits(sample),
                "a sample of {sample:e} is too large for a height; pass ReadOptions::nodata = {sample:e} \
                 if it marks missing data, or else ReadOptions::height_scale"
            );
            *steps = round(self.to_steps.of(sample));
        }
        Ok(())
    }
}
