//! Where samples lie on the map, and how many metres of ground lie between them.
//!
//! Nothing is reprojected: a terrain gets one spacing, which is true at its centre.

use glam::{DVec2, UVec2, dvec2};

use super::Notes;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Ellipsoid {
    /// At the equator, in metres.
    pub radius: f64,
    pub flattening: f64,
}

impl Ellipsoid {
    pub const WGS_84: Self = Self { radius: 6_378_137.0, flattening: 1.0 / 298.257_223_563 };

    /// Metres per radian of longitude and of latitude.
    fn metres_per_radian(self, latitude: f64) -> DVec2 {
        let e2 = self.flattening * (2.0 - self.flattening);
        let w2 = 1.0 - e2 * latitude.sin().powi(2);
        self.radius / w2.sqrt() * dvec2(latitude.cos(), (1.0 - e2) / w2)
    }
}

/// A kind of coordinate system, with as much as it takes to measure the ground. Units are in metres.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Crs {
    /// A projection that is true to scale within a fraction of a percent, as national grids are.
    Plane {
        unit: f64,
    },
    Degrees(Ellipsoid),
    Mercator {
        ellipsoid: Ellipsoid,
        equator_unit: f64,
        false_northing: f64,
    },
    /// `unit` holds at the equator.
    Equirectangular {
        ellipsoid: Ellipsoid,
        unit: DVec2,
    },
}

pub(super) fn names_web_mercator(text: &str) -> bool {
    let text = text.to_ascii_lowercase().replace(['_', '-'], " ");
    ["pseudo mercator", "web mercator", "mercator auxiliary sphere"].iter().any(|name| text.contains(name))
}

/// The numbers after the name in each `KEYWORD["name",…]` of well-known text.
fn wkt_numbers<'a>(wkt: &'a str, keyword: &'a str) -> impl Iterator<Item = Vec<f64>> + 'a {
    wkt.split(keyword).skip(1).map(|rest| {
        let after_name = rest.splitn(3, '"').nth(2).unwrap_or_default();
        after_name.split([',', ']']).skip(1).map_while(|number| number.trim().parse().ok()).collect()
    })
}

/// The part of well-known text about the map, and the part about heights, in upper case.
fn split_wkt(wkt: &str) -> (String, String) {
    let mut map = wkt.to_ascii_uppercase();
    let start = ["VERT_CS[", "VERTCS[", "VERTCRS["].iter().find_map(|keyword| map.find(keyword));
    let heights = map.split_off(start.unwrap_or(map.len()));
    (map, heights)
}

/// Metres per unit of height, if well-known text has a vertical system.
pub(super) fn wkt_height_unit(wkt: &str) -> Option<f64> {
    wkt_numbers(&split_wkt(wkt).1, "UNIT[").last()?.first().copied()
}

impl Crs {
    pub const METRES: Self = Self::Plane { unit: 1.0 };
    pub const WGS_84: Self = Self::Degrees(Ellipsoid::WGS_84);
    pub const WEB_MERCATOR: Self =
        Self::Mercator { ellipsoid: Ellipsoid::WGS_84, equator_unit: 1.0, false_northing: 0.0 };

    /// From well-known text of version 1, ESRI's dialect of it, or version 2.
    pub fn from_wkt(wkt: &str) -> Option<Self> {
        let (wkt, _) = split_wkt(wkt);
        let has = |keywords: &[&str]| keywords.iter().any(|keyword| wkt.contains(keyword));
        let ellipsoid = match wkt_numbers(&wkt, "OID[").next().as_deref() {
            Some(&[radius, inverse]) => {
                Ellipsoid { radius, flattening: if inverse > 0.0 { 1.0 / inverse } else { 0.0 } }
            }
            _ => Ellipsoid::WGS_84,
        };
        if !has(&["PROJCS[", "PROJCRS[", "LOCAL_CS[", "ENGCRS["]) {
            return has(&["GEOGCS[", "GEOGCRS[", "GEODCRS["]).then_some(Self::Degrees(ellipsoid));
        }
        if names_web_mercator(&wkt) {
            return Some(Self::WEB_MERCATOR);
        }
        let unit = *wkt_numbers(&wkt, "UNIT[").last()?.first()?;
        let parameter = |name: &str| wkt.split_once(name)?.1.split([',', ']']).nth(1)?.trim().parse::<f64>().ok();
        let true_at = parameter("\"STANDARD_PARALLEL_1\"").unwrap_or(0.0).to_radians().cos();
        Some(if has(&["PROJECTION[\"MERCATOR", "METHOD[\"MERCATOR"]) {
            let equator_unit = unit / parameter("\"SCALE_FACTOR\"").unwrap_or(true_at);
            Self::Mercator { ellipsoid, equator_unit, false_northing: parameter("\"FALSE_NORTHING\"").unwrap_or(0.0) }
        } else if has(&["[\"EQUIRECTANGULAR", "[\"EQUIDISTANT_CYLINDRICAL", "[\"PLATE_CARREE"]) {
            Self::Equirectangular { ellipsoid, unit: dvec2(unit / true_at, unit) }
        } else {
            Self::Plane { unit }
        })
    }

    /// Metres of ground per unit of X and of Y, at a given Y.
    pub fn metres_per_unit(self, y: f64) -> DVec2 {
        match self {
            Self::Plane { unit } => DVec2::splat(unit),
            Self::Degrees(ellipsoid) => ellipsoid.metres_per_radian(y.to_radians()) * 1_f64.to_radians(),
            Self::Mercator { ellipsoid, equator_unit, false_northing } => {
                let radians = equator_unit / ellipsoid.radius;
                let latitude = ((y - false_northing) * radians).sinh().atan();
                ellipsoid.metres_per_radian(latitude) * radians * dvec2(1.0, latitude.cos())
            }
            Self::Equirectangular { ellipsoid, unit } => {
                let radians = unit / ellipsoid.radius;
                ellipsoid.metres_per_radian(y * radians.y) * radians
            }
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Georeference {
    /// The centre of the file's first sample.
    pub first: DVec2,
    /// The move of one column in X and of one row in Y. With the north row first, the second is negative.
    pub step: DVec2,
    pub crs: Crs,
    /// The EPSG code of a projected system.
    pub code: Option<u16>,
    /// Whether its rows run at an angle to X, so that only the size of `step` means anything.
    pub is_rotated: bool,
}

impl Georeference {
    pub fn new(first: DVec2, step: DVec2, crs: Crs) -> Self {
        Self { first, step, crs, code: None, is_rotated: false }
    }

    /// In metres, from the moves of one column and of one row.
    pub(super) fn from_axes(first: DVec2, across: DVec2, down: DVec2, notes: &mut Notes) -> Self {
        const SQUARE_ON: f64 = 1e-9;
        if across.y.abs() <= SQUARE_ON * across.x.abs() && down.x.abs() <= SQUARE_ON * down.y.abs() {
            return Self::new(first, dvec2(across.x, down.y), Crs::METRES);
        }
        let degrees = across.to_angle().to_degrees();
        notes.warnings.push(format!("its rows run {degrees:.1}° off east, and are drawn as if they ran east"));
        let step = dvec2(across.length(), down.length().copysign(across.perp_dot(down)));
        Self { is_rotated: true, ..Self::new(first, step, Crs::METRES) }
    }

    pub fn last(&self, size: UVec2) -> DVec2 {
        self.first + self.step * (size - 1).as_dvec2()
    }

    /// The centre of the sample that lies farthest north and west.
    pub fn north_west(&self, size: UVec2) -> DVec2 {
        let last = self.last(size);
        dvec2(self.first.x.min(last.x), self.first.y.max(last.y))
    }

    /// Metres between samples at the centre of a grid.
    pub fn spacing(&self, size: UVec2) -> DVec2 {
        self.step.abs() * self.crs.metres_per_unit(self.first.y.midpoint(self.last(size).y))
    }

    /// The system of a file that names none: degrees if the numbers look like that, or else metres.
    pub(super) fn guess_crs(&self, size: UVec2, notes: &mut Notes) -> Crs {
        let (low, high) = (self.first.min(self.last(size)), self.first.max(self.last(size)));
        let on_globe = low.cmpge(dvec2(-180.5, -90.5)).all() && high.cmple(dvec2(360.5, 90.5)).all();
        // A model in a laboratory has small cells too, but starts at the origin.
        let at_origin = low.abs().cmple(self.step.abs()).all();
        let is_degrees = on_globe && !at_origin && self.step.abs().max_element() < 0.099;
        let unit = if is_degrees { "degrees" } else { "metres" };
        notes.assumptions.push(format!(
            "its coordinates are {unit}, as it names no coordinate system; --spacing M[,M] sets the spacing"
        ));
        if is_degrees { Crs::WGS_84 } else { Crs::METRES }
    }
}
