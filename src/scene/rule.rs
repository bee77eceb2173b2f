//! A placement rule as it is typed: `snow,altitude=80%..~5%,slope=..40`.

use std::str::FromStr;

use super::settings::{Head, KeyValues, number, share};
use crate::error::{Error, Result, require};
use crate::surface::rules::{AltitudeUnit, Band, Rule};

pub(super) const HEAD: Head = Head::One("material");

/// Reads the syntax of `--rule`: a material, then any of `slope=`, `altitude=` and `curvature=` with a band
/// `LOW..HIGH~BLEND`, and `north-drop=`, `cover=` and `patch-size=`. Altitudes in `%` are shares of the relief.
impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        rule(KeyValues::from_flag(text, HEAD))
    }
}

pub(super) fn rule(mut settings: KeyValues) -> Result<Rule> {
    let material = settings.take("material", str::parse)?;
    let slope = settings.take("slope", |text| within(band(text, 6.0, degrees)?, 0.0, 90.0))?;
    let altitude = settings.take("altitude", |text| match unit_of(text) {
        unit @ AltitudeUnit::Metres => Ok((band(text, 20.0, metres)?, unit)),
        unit => Ok((band(text, 0.03, percent)?, unit)),
    })?;
    let curvature = settings.take("curvature", |text| within(band(text, 0.2, number)?, -1.0, 1.0))?;
    let north_drop = settings.take("north-drop", |text| {
        require!(altitude.is_some_and(|(_, unit)| unit == unit_of(text)), "it needs an altitude in the same unit");
        if unit_of(text) == AltitudeUnit::Metres { metres(text) } else { percent(text) }
    })?;
    let (cover, patch_size) = (settings.take("cover", share)?, settings.take("patch-size", metres)?);
    settings.finish(|| {
        let mut rule = Rule::new(material.ok_or_else(|| Error::Invalid("a rule needs a material".into()))?);
        (rule.slope, rule.curvature) = (slope.unwrap_or(rule.slope), curvature.unwrap_or(rule.curvature));
        (rule.altitude, rule.altitude_unit) = altitude.unwrap_or((rule.altitude, rule.altitude_unit));
        rule.north_drop = north_drop.unwrap_or(rule.north_drop);
        (rule.cover, rule.patch_size) = (cover.unwrap_or(rule.cover), patch_size.unwrap_or(rule.patch_size));
        rule.validate().map(|()| rule)
    })
}

fn unit_of(text: &str) -> AltitudeUnit {
    if text.contains('%') { AltitudeUnit::Relief } else { AltitudeUnit::Metres }
}

pub(super) fn degrees(text: &str) -> Result<f64> {
    number(text.trim().trim_end_matches('°'))
}

pub(super) fn metres(text: &str) -> Result<f64> {
    number(text.trim().trim_end_matches('m'))
}

fn percent(text: &str) -> Result<f64> {
    require!(text.contains('%'), "give every number in % or none, as in 60%..80%~5%");
    share(text)
}

/// Parses `LOW..HIGH~BLEND`, in which any number may be left out.
pub(super) fn band(text: &str, usual_blend: f64, value: fn(&str) -> Result<f64>) -> Result<Band> {
    let (range, blend) = text.split_once('~').unwrap_or((text, ""));
    // In `0...5`, the third dot could belong to either number.
    let ends = range.split_once("..").filter(|_| !range.contains("..."));
    let (low, high) =
        ends.ok_or_else(|| Error::Invalid(format!("expected LOW..HIGH, LOW.. or ..HIGH, not {text:?}")))?;
    let or = |text: &str, default| if text.trim().is_empty() { Ok(default) } else { value(text) };
    let (low, high) = (or(low, f64::NEG_INFINITY)?, or(high, f64::INFINITY)?);
    require!(low <= high, "{text:?} must go from low to high");
    // A narrow band would never reach full strength under the usual edges.
    Ok(Band::new(low, high, or(blend, usual_blend.min((high - low) / 2.0))?))
}

/// Checks a band against its scale. An end at the scale's limit gets no soft edge, or level ground would be only half
/// within `0..30`.
pub(super) fn within(band: Band, least: f64, most: f64) -> Result<Band> {
    let fits = |end: f64| end.is_infinite() || (least..=most).contains(&end);
    require!(fits(band.low) && fits(band.high), "its ends must lie within {least} to {most}");
    let low = if band.low == least { f64::NEG_INFINITY } else { band.low };
    Ok(Band::new(low, if band.high == most { f64::INFINITY } else { band.high }, band.blend))
}
