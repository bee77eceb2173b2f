//! Where on Earth a terrain's grid lies, as a baked file stores that.

use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::crs::{Crs, Georeference, ProjString, System, SystemKind};

/// A grid with north up, in the units of its coordinate system.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Footprint {
    /// The centre of the north-west sample.
    pub origin: [f64; 2],
    /// A cell's width and height. Both are positive.
    pub cell: [f64; 2],
    /// Metres of ground per unit at the origin. It tells systems apart where nothing else is known of them.
    pub unit_metres: [f64; 2],
    pub degrees: bool,
    epsg: Option<u16>,
    /// The whole system, if it was understood.
    #[serde(default)]
    proj: Option<ProjString>,
}

/// A footprint as a baked file stores it, with the system's original name and WKT.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredFootprint {
    #[serde(flatten)]
    pub footprint: Footprint,
    #[serde(default)]
    name: String,
    #[serde(default)]
    wkt: Option<String>,
}

impl StoredFootprint {
    /// A grid's footprint, or `None` if the grid is rotated.
    pub fn new(place: &Georeference, size: UVec2) -> Option<Self> {
        let Crs { name, epsg, wkt, system, .. } = place.crs.clone();
        // Grads and seconds of arc are kept as degrees, which is all that a PROJ string can say.
        let to_degrees = if system.is_geographic() { system.unit } else { 1.0 };
        let (origin, cell) = (place.north_west(size), place.step.abs());
        let at = if system.distortion(origin).is_some() { origin } else { place.centre(size) };
        let unit_metres = system.metres_per_unit(at) / to_degrees;
        let footprint = Footprint {
            origin: (origin * to_degrees).into(),
            cell: (cell * to_degrees).into(),
            unit_metres: unit_metres.into(),
            degrees: system.is_geographic(),
            epsg,
            proj: system.proj,
        };
        let is_usable = place.rotation.is_none() && origin.is_finite() && cell.is_finite() && unit_metres.is_finite();
        is_usable.then(|| Self { footprint, name, wkt: wkt.as_deref().map(Into::into) })
    }

    /// The system's name and code, as far as it has them.
    pub fn name(&self) -> Option<String> {
        match (self.name.as_str(), self.footprint.epsg) {
            ("", None) => self.footprint.proj.map(|proj| proj.to_string()),
            ("", Some(code)) => Some(format!("EPSG:{code}")),
            (name, None) => Some(name.into()),
            (name, Some(code)) => Some(format!("{name} (EPSG:{code})")),
        }
    }
}

impl Footprint {
    /// Its coordinate system. Degrees on no named datum are taken to be on WGS 84.
    pub fn crs(&self) -> Crs {
        let known = self.proj.map(|proj| System::from_proj(&proj)).or(self.epsg.map(|it| Crs::from_epsg(it).system));
        let plain = if self.degrees { System::wgs_84() } else { System::plane(self.unit_metres[0]) };
        Crs { epsg: self.epsg, ..known.filter(|system| system.kind != SystemKind::Unknown).unwrap_or(plain).into() }
    }
}
