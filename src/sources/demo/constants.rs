//! The demo world's sample spacing and height step.

pub(super) const SPACING_M: f64 = 0.5;
pub(super) const STEPS_PER_M: f32 = 100.0;
