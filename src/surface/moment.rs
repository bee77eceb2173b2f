//! A date and time, and where the sun then stands. The formulas are those of low accuracy in Meeus, "Astronomical
//! Algorithms", chapters 12, 13, 16 and 25. They are good to about 0.01°.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, FixedOffset, NaiveDateTime, TimeDelta};

use super::sun::Sun;
use crate::error::{Error, Result};
use crate::geometry::lat_lon::LatLon;
use crate::sources::map_frame::{MapFrame, NO_PLACE};

/// Noon of 1 January 2000, in seconds of Unix time.
const J2000: i64 = 946_728_000;
/// The forms that are read, in the syntax of `strftime`, without their offset from UTC.
const FORMS: [&str; 2] = ["%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S%.f"];

/// A date and a time with its offset from UTC. It parses from `2026-06-21T17:30+02:00` or `2026-06-21 15:30:00Z`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Moment(DateTime<FixedOffset>);

impl Moment {
    /// The moment so many seconds later, to the millisecond.
    #[must_use]
    pub fn after(self, seconds: f64) -> Self {
        let later = TimeDelta::try_milliseconds((seconds * 1000.0) as i64).and_then(|it| self.0.checked_add_signed(it));
        later.map_or(self, Self)
    }

    /// The real sun at a map's centre, lifted by standard refraction. Its azimuth counts from the map's own north, as
    /// [`Settings::sun`](crate::Settings::sun) needs. It fails if the map does not know its place on Earth.
    pub fn sun(self, map: impl Into<MapFrame>) -> Result<Sun> {
        let map = map.into();
        let unknown =
            || Error::Invalid(format!("{NO_PLACE}, so it has no real sun; give a time of day, such as 17:30"));
        let sun = self.sun_at(map.centre().ok_or_else(unknown)?);
        Ok(Sun::new((sun.azimuth + map.true_north()).rem_euclid(360.0), sun.elevation))
    }

    fn sun_at(self, place: LatLon) -> Sun {
        let sin = |degrees: f64| degrees.to_radians().sin();
        let days = (self.0.timestamp_millis() - 1000 * J2000) as f64 / 86_400_000.0;
        let centuries = days / 36_525.0;
        let (anomaly, node) = (357.529_11 + 35_999.050_29 * centuries, 125.04 - 1934.136 * centuries);
        let from_mean = (1.914_602 - 0.004_817 * centuries) * sin(anomaly)
            + 0.019_993 * sin(2.0 * anomaly)
            + 0.000_289 * sin(3.0 * anomaly);
        let longitude = 280.466_46 + 36_000.769_83 * centuries + from_mean - 0.005_69 - 0.004_78 * sin(node);
        let obliquity = 23.439_291 - 0.013_004 * centuries + 0.002_56 * sin(node + 90.0);
        let right_ascension = (sin(obliquity + 90.0) * sin(longitude)).atan2(sin(longitude + 90.0)).to_degrees();
        let declination = (sin(obliquity) * sin(longitude)).asin().to_degrees();
        let sidereal_time = 280.460_618_37 + 360.985_647_366_29 * days - 0.004_39 * sin(node);
        let sun = Sun::in_sky(sidereal_time + place.longitude - right_ascension, place.latitude, declination);
        Sun::new(sun.azimuth, (sun.elevation + refraction(sun.elevation)).min(90.0))
    }
}

/// The degrees by which the air lifts a sun at this true elevation. A sun that has set is not lifted.
fn refraction(elevation: f64) -> f64 {
    let seen = elevation.max(-0.84);
    let minutes = 1.02 / (seen + 10.3 / (seen + 5.11)).to_radians().tan();
    // It fades over half a degree, so that a moving sun does not jump.
    minutes / 60.0 * (1.0 - 2.0 * (seen - elevation)).max(0.0)
}

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let plain = text.trim().to_uppercase().replacen(' ', "T", usize::from(!text.contains(['T', 't'])));
        let moment = FORMS.iter().find_map(|form| DateTime::parse_from_str(&plain, &format!("{form}%#z")).ok());
        moment.map(Self).ok_or_else(|| {
            Error::Invalid(match FORMS.iter().any(|form| NaiveDateTime::parse_from_str(&plain, form).is_ok()) {
                true => format!("{text:?} lacks its offset from UTC: end it with Z, or as in +02:00"),
                false => format!("{text:?} is not a date and a time, as 2026-06-21T17:30+02:00 is"),
            })
        })
    }
}

/// The value of `--time`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Time {
    /// A time of day, with the sun of [`Sun::at`].
    OfDay(Sun),
    /// A date and a time.
    Real(Moment),
}

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let has_date = text.matches(['-', '/', '.']).count() >= 2;
        if has_date { text.parse().map(Self::Real) } else { text.parse().map(Self::OfDay) }
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.format("%Y-%m-%dT%H:%M:%S%:z").fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sun_stands_where_nrels_solar_position_algorithm_has_it() {
        // The azimuth and the apparent elevation are from pvlib, at 1010 hPa and 10 °C.
        for (time, place, expected) in [
            ("2026-06-21T17:30+02:00", "46.82,9.83", [266.9380, 35.9001]),
            ("2026-12-21T08:15+01:00", "46.56,7.98", [125.3373, 0.4788]),
            ("1980-05-18T08:32-07:00", "46.2,-122.19", [91.2046, 28.9846]),
            ("2049-03-01T12:00-03:00", "-8,-34.87", [275.4928, 82.9332]),
            ("2026-01-05T00:10+13:00", "-77.85,166.67", [205.3898, 11.8584]),
            ("2026-09-10T23:00+05:45", "27.99,86.93", [336.1330, -54.7649]),
        ] {
            let sun = time.parse::<Moment>().unwrap().sun_at(place.parse().unwrap());
            let angle = sun.direction().angle_between(Sun::new(expected[0], expected[1]).direction());
            assert!(angle.to_degrees() < 0.015, "{time} at {place}: {sun:?}");
        }
    }

    #[test]
    fn a_moment_needs_a_real_date_and_its_offset() {
        let moment: Moment = "2026-06-21T17:30+02:00".parse().unwrap();
        for text in ["2026-06-21 15:30:00z", "2026-06-21T17:30+0200", "2026-06-21T17:30+02", &moment.to_string()] {
            assert_eq!(text.parse::<Moment>().unwrap(), moment, "{text}");
        }
        assert!("2026-06-21T17:30".parse::<Moment>().unwrap_err().to_string().contains("offset"));
        assert!("2026-02-30T17:30Z".parse::<Moment>().is_err() && "2026-06-21".parse::<Moment>().is_err());
    }
}
