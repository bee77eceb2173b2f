//! A projection that a file gives by its method and parameters, written as a PROJ string.

use super::System;

/// Methods differ in what their latitudes mean. The text in a variant is PROJ's name for the method.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Method {
    /// A method with an origin and a scale factor there.
    Plain(&'static str),
    /// A method with one or two standard parallels.
    Conic(&'static str),
    /// A method that is true to scale on one parallel.
    Cylindrical(&'static str),
    Mercator,
    PolarStereographic,
    /// Hotine Oblique Mercator. Its false origin lies at the map's centre or, if not, where its line crosses the
    /// equator.
    ObliqueMercator {
        is_centred: bool,
    },
}

/// A projection's parameters, in degrees and metres.
#[derive(Debug, Default)]
pub(crate) struct Parameters {
    pub longitude: Option<f64>,
    pub latitude: Option<f64>,
    pub parallels: [Option<f64>; 2],
    pub scale: Option<f64>,
    pub azimuth: Option<f64>,
    pub grid_angle: Option<f64>,
    pub false_origin: [Option<f64>; 2],
}

impl Parameters {
    /// The system that a method gives with these parameters. `datum` is the part of a PROJ string that gives the
    /// ellipsoid and the datum.
    pub fn system(&self, method: Method, datum: &str) -> System {
        let Self { longitude, latitude, parallels: [parallel, second], scale, azimuth, grid_angle, .. } = *self;
        let origin = [("lon_0", longitude), ("lat_0", latitude), ("k_0", scale)];
        let is_east = |angle: f64| (angle - 90.0).abs() < 1e-6;
        let (name, named): (_, &[_]) = match method {
            Method::Plain(name) => (name, &origin),
            Method::Conic(name) => {
                (name, &[origin[0], origin[1], origin[2], ("lat_1", parallel.or(latitude)), ("lat_2", second)])
            }
            Method::Cylindrical(name) => (name, &[origin[0], origin[1], origin[2], ("lat_ts", parallel)]),
            Method::Mercator if parallel.is_some() || scale.is_none_or(|scale| scale == 1.0) => {
                ("merc", &[origin[0], ("lat_ts", parallel.or(latitude))])
            }
            Method::Mercator => ("merc", &origin),
            // Most files give the latitude of true scale as that of the origin.
            Method::PolarStereographic => {
                let Some(parallel) = parallel.or(latitude) else { return System::UNKNOWN };
                (
                    "stere",
                    &[origin[0], ("lat_0", Some(90_f64.copysign(parallel))), origin[2], ("lat_ts", Some(parallel))],
                )
            }
            // This is how the Swiss and Hungarian grids are written.
            Method::ObliqueMercator { is_centred: true }
                if azimuth.is_some_and(is_east) && grid_angle.is_none_or(is_east) =>
            {
                ("somerc", &origin)
            }
            Method::ObliqueMercator { is_centred } => (
                if is_centred { "omerc" } else { "omerc +no_uoff" },
                &[("lonc", longitude), origin[1], origin[2], ("alpha", azimuth), ("gamma", grid_angle)],
            ),
        };
        let false_origin = ["x_0", "y_0"].into_iter().zip(self.false_origin);
        let words =
            named.iter().copied().chain(false_origin).filter_map(|(name, value)| Some(format!("+{name}={}", value?)));
        System::from_proj(&format!("+proj={name} {datum} {}", words.collect::<Vec<_>>().join(" ")))
    }
}

/// The part of a PROJ string that gives an ellipsoid. A sphere has an inverse flattening of zero.
pub(crate) fn ellipsoid(semi_major_axis: f64, inverse_flattening: f64) -> String {
    let flattening = if inverse_flattening == 0.0 { 0.0 } else { inverse_flattening.recip() };
    format!("+a={semi_major_axis} +b={}", semi_major_axis * (1.0 - flattening))
}
