//! Where on Earth a terrain's grid lies, so that georeferenced images can be laid on it.

use glam::{DVec2, UVec2, dvec2};
use serde::{Deserialize, Serialize};

use super::formats::{Crs, Georeference};

/// A grid with north up, in the units of its coordinate system.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Footprint {
    /// The centre of the north-west sample.
    origin: [f64; 2],
    /// Both are positive.
    cell: [f64; 2],
    /// Metres of ground per unit at the origin. It tells degrees, feet, metres and Mercator's units apart.
    unit_metres: [f64; 2],
    degrees: bool,
    epsg: Option<u16>,
}

impl Footprint {
    /// Of a grid with the cells and the system of `place`. A rotated one has none.
    pub fn new(origin: DVec2, place: &Georeference) -> Option<Self> {
        let (cell, unit_metres) = (place.step.abs(), place.crs.metres_per_unit(origin.y));
        let is_usable = !place.is_rotated && origin.is_finite() && cell.is_finite() && unit_metres.is_finite();
        is_usable.then_some(Self {
            origin: origin.into(),
            cell: cell.into(),
            unit_metres: unit_metres.into(),
            degrees: matches!(place.crs, Crs::Degrees(_)),
            epsg: place.code,
        })
    }

    /// Two projections without codes may differ and still look alike, as two zones of UTM do.
    pub fn surely_shares_system(&self, image: &Georeference) -> bool {
        self.degrees || (self.epsg.is_some() && self.epsg == image.code)
    }

    /// The north-west and south-east corners of an image, as (column, row) of the terrain, or why it has no place.
    /// An image that does not name its system is taken to have the terrain's.
    pub fn locate(&self, image: &Georeference, size: UVec2, names_system: bool) -> Result<[DVec2; 2], String> {
        let origin = DVec2::from(self.origin);
        let warp = match (self.epsg, self.degrees) {
            (Some(code), _) => format!("`gdalwarp -t_srs EPSG:{code} IN out.tif`"),
            (None, true) => "`gdalwarp -t_srs EPSG:4326 IN out.tif`".into(),
            (None, false) => "`gdalwarp`".into(),
        };
        let scale = image.crs.metres_per_unit(origin.y) / DVec2::from(self.unit_metres);
        let codes_differ = self.epsg.zip(image.code).is_some_and(|(ours, theirs)| ours != theirs);
        if codes_differ || (names_system && !scale.abs_diff_eq(DVec2::ONE, 1e-3)) {
            return Err(format!("its coordinate system is not the terrain's, to which {warp} converts it"));
        }
        if image.is_rotated {
            return Err(format!("it is rotated, and {warp} turns it north up"));
        }
        let extent = image.step.abs() * size.as_dvec2();
        let mut corner = image.north_west(size) + image.step.abs() * dvec2(-0.5, 0.5) - origin;
        if self.degrees {
            // Longitudes may be counted from −180 or from 0.
            corner.x -= 360.0 * ((corner.x + extent.x / 2.0) / 360.0).round();
        }
        let corner = corner * dvec2(1.0, -1.0);
        Ok([corner, corner + extent].map(|corner| corner / DVec2::from(self.cell)))
    }
}
