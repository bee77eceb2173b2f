//! The settings that trade the picture's quality for speed, and their names.

use std::str::FromStr;

use crate::error::{Error, Result};

/// How much a frame spends on its effects. See [`Settings::set_quality`](crate::Settings::set_quality).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Quality {
    /// Water mirrors only the shape of the land.
    Low,
    /// Water mirrors what is in the picture too.
    #[default]
    Medium,
    /// Clouds have volume and lie among the peaks, and reflections are finer.
    High,
}

impl Quality {
    /// The [`Settings::render_scale`](crate::Settings::render_scale) that goes with it.
    pub(super) fn render_scale(self) -> f64 {
        if self == Self::Low { 0.5 } else { 1.0 }
    }

    /// The steps of a reflected ray through the picture.
    pub(super) fn reflection_steps(self) -> u32 {
        match self {
            Self::Low => 0,
            Self::Medium => 10,
            Self::High => 28,
        }
    }
}

/// Reads `low`, `medium` or `high`.
impl FromStr for Quality {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        named(text, &[("low", Self::Low), ("medium", Self::Medium), ("high", Self::High)])
    }
}

/// How edges are smoothed from frame to frame.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Antialias {
    /// Each frame stands alone.
    #[default]
    None,
    /// Each frame is moved by a part of a pixel, and blended with the view's earlier ones. It does nothing in a frame
    /// that is multisampled or not lit, or that has a debug view or outlines.
    Temporal,
    /// Each frame is moved likewise, and the host blends: see [`View::jitter`](crate::View::jitter) and
    /// [`Renderer::draw_motion`](crate::Renderer::draw_motion).
    Jitter,
}

/// Reads `temporal` or `none`.
impl FromStr for Antialias {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        named(text, &[("temporal", Self::Temporal), ("none", Self::None)])
    }
}

fn named<T: Copy>(text: &str, values: &[(&str, T)]) -> Result<T> {
    values.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim())).map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = values.iter().map(|(name, _)| *name).collect();
        Error::Invalid(format!("expected one of {}, not {text:?}", names.join(", ")))
    })
}
