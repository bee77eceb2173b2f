//! The sun's direction, from angles or from a time of day.

use std::str::FromStr;

use glam::DVec3;

use crate::error::{Error, Result, require};

/// The day that [`Sun::at`] follows: late summer at 45° north.
const LATITUDE_DEGREES: f64 = 45.0;
const DECLINATION_DEGREES: f64 = 10.0;
const NAMED_HOURS: [(&str, f64); 5] =
    [("dawn", 5.7), ("noon", 12.0), ("dusk", 18.3), ("night", 0.0), ("midnight", 0.0)];

/// The direction of the sun.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Sun {
    /// Degrees clockwise from north.
    pub azimuth: f64,
    /// Degrees above the horizon.
    pub elevation: f64,
}

impl Sun {
    /// The hour of the default sun.
    pub const DEFAULT_HOUR: f64 = 15.5;

    /// A sun in any direction.
    pub fn new(azimuth: f64, elevation: f64) -> Self {
        Self { azimuth, elevation }
    }

    /// The sun at an hour of a late summer's day at 45° north. It rises at 5:20, is due south at 12 and sets at 18:40.
    pub fn at(hours: f64) -> Self {
        Self::in_sky(15.0 * (hours - 12.0), LATITUDE_DEGREES, DECLINATION_DEGREES)
    }

    /// All three angles are in degrees.
    pub(super) fn in_sky(hour_angle: f64, latitude: f64, declination: f64) -> Self {
        let [(sin_hour, cos_hour), (sin_latitude, cos_latitude), (sin_declination, cos_declination)] =
            [hour_angle, latitude, declination].map(|angle| angle.to_radians().sin_cos());
        let east = -cos_declination * sin_hour;
        let north = cos_latitude * sin_declination - sin_latitude * cos_declination * cos_hour;
        let up = sin_latitude * sin_declination + cos_latitude * cos_declination * cos_hour;
        Self {
            azimuth: east.atan2(north).to_degrees().rem_euclid(360.0),
            elevation: up.clamp(-1.0, 1.0).asin().to_degrees(),
        }
    }

    /// The hour of [`Sun::at`] that comes nearest to this sun.
    pub fn hour(&self) -> f64 {
        let (to_sun, (sin_latitude, cos_latitude)) = (self.direction(), LATITUDE_DEGREES.to_radians().sin_cos());
        12.0 + (-to_sun.x).atan2(to_sun.y * cos_latitude + to_sun.z * sin_latitude).to_degrees() / 15.0
    }

    /// A unit vector towards the sun.
    pub(crate) fn direction(&self) -> DVec3 {
        let [(east, north), (up, level)] = [self.azimuth, self.elevation].map(|angle| angle.to_radians().sin_cos());
        DVec3::new(east * level, up, -north * level)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require!(
            self.azimuth.abs() <= 1e9 && self.elevation.abs() <= 90.0,
            "the sun needs a finite azimuth, and an elevation of −90° to 90°"
        );
        Ok(())
    }
}

impl Default for Sun {
    fn default() -> Self {
        Self::at(Self::DEFAULT_HOUR)
    }
}

/// Reads a time of day: `17.5`, `17:30`, `dawn`, `noon`, `dusk` or `night`.
impl FromStr for Sun {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let named = NAMED_HOURS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, hours)| hours);
        let on_clock = || {
            let (hours, minutes) = text.split_once(':').filter(|(_, minutes)| minutes.len() == 2)?;
            let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok().filter(|&it| it < 60)?);
            Some(f64::from(hours) + f64::from(minutes) / 60.0)
        };
        let hours = named.or_else(on_clock).or_else(|| text.parse().ok()).filter(|hours| (0.0..=24.0).contains(hours));
        hours.map(Self::at).ok_or_else(|| {
            Error::Invalid(format!(
                "{text:?} is not a time of day: give 0 to 24 hours, 17:30, dawn, noon, dusk or night"
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sun_rises_in_the_east_and_stands_in_the_south_at_noon() {
        let [dawn, noon, dusk] = ["Dawn", "12:00", " 18.3"].map(|text| text.parse::<Sun>().unwrap());
        assert!(dawn.direction().x > 0.9 && dusk.direction().x < -0.9 && (3.0..5.0).contains(&dawn.elevation));
        assert!((noon.azimuth - 180.0).abs() < 1e-9 && (noon.elevation - 55.0).abs() < 1e-9);
        assert!((dusk.hour() - 18.3).abs() < 1e-9 && (Sun::at(2.0).hour() - 2.0).abs() < 1e-9);
    }

    #[test]
    fn what_is_not_a_time_is_refused() {
        for text in ["", "25", "-1", "12:60", "12:5", "24:01", "nan", "5pm"] {
            assert!(text.parse::<Sun>().is_err(), "{text}");
        }
    }
}
