//! Which sample values mean "no data".

use std::sync::atomic::{AtomicBool, Ordering};

use crate::sources::formats::Raster;

/// Nothing this large is a height. It takes in ±3.4e38 however that was rounded, and Surfer's 1.70141e38.
const HUGE: f64 = 1e30;
/// What programs write for nodata, and often fail to declare.
const CUSTOMARY: [f64; 10] = [
    -9999.0,
    -32767.0,
    -32768.0,
    -99999.0,
    -999_999.0,
    -2_147_483_648.0,
    32767.0,
    65535.0,
    2_147_483_647.0,
    4_294_967_295.0,
];

pub(super) struct Nodata {
    /// The file's value and the user's. NaN, which equals nothing, stands for none.
    stated: [f64; 2],
    guesses: bool,
    guessed: [AtomicBool; CUSTOMARY.len()],
}

impl Nodata {
    /// Collects a raster's nodata values. With `may_guess`, the customary values count too.
    pub fn new(raster: &Raster, given: Option<f64>, may_guess: bool) -> Self {
        let is_off = given.is_some_and(f64::is_nan);
        let declared = raster.nodata.filter(|_| !is_off);
        Self {
            stated: [declared, given].map(|value| value.map_or(f64::NAN, |value| raster.kind.nearest(value))),
            guesses: may_guess && !is_off,
            guessed: Default::default(),
        }
    }

    /// Whether a run is certain to hold only heights. It has no branches, so it is vectorised.
    #[inline(always)]
    pub fn is_absent_from(&self, samples: &[f64]) -> bool {
        let [low, high] = if self.guesses { [-9999.0, 32767.0] } else { [-HUGE, HUGE] };
        let [a, b] = self.stated;
        samples.iter().fold(true, |all, &value| all & (low < value) & (value < high) & (value != a) & (value != b))
    }

    pub fn includes(&self, sample: f64) -> bool {
        if sample.is_nan() || sample.abs() >= HUGE || self.stated.contains(&sample) {
            return true;
        }
        let guess = self.guesses.then(|| CUSTOMARY.iter().position(|&value| value == sample)).flatten();
        guess.inspect(|&index| self.guessed[index].store(true, Ordering::Relaxed)).is_some()
    }

    /// The customary values that were met.
    pub fn guessed(&self) -> impl Iterator<Item = f64> {
        CUSTOMARY.into_iter().zip(&self.guessed).filter(|(_, met)| met.load(Ordering::Relaxed)).map(|(value, _)| value)
    }
}
