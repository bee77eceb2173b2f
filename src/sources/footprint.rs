//! Where on Earth a terrain's grid lies, so that georeferenced images can be laid on it.

use glam::{DVec2, UVec2, dvec2};
use os_display::Quotable;
use serde::{Deserialize, Serialize};

use super::crs::{Crs, Georeference, ProjString, System, SystemKind};

/// A grid with north up, in the units of its coordinate system.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Footprint {
    /// The centre of the north-west sample.
    origin: [f64; 2],
    /// A cell's width and height. Both are positive.
    cell: [f64; 2],
    /// Metres of ground per unit at the origin. It tells systems apart where nothing else is known of them.
    unit_metres: [f64; 2],
    degrees: bool,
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
}

/// Where an image lies on a terrain.
pub(crate) struct Located {
    /// The image's north-west and south-east corners, as (column, row) of the terrain.
    pub corners: [DVec2; 2],
    /// False if one of the two systems is not fully known, so that the image was only taken to share the terrain's.
    pub is_certain: bool,
}

impl Footprint {
    fn crs(&self) -> Crs {
        let known = self.proj.map(|proj| System::from_proj(&proj)).or(self.epsg.map(|it| Crs::from_epsg(it).system));
        let plain = if self.degrees { System::DEGREES } else { System::plane(self.unit_metres[0]) };
        Crs { epsg: self.epsg, ..known.filter(|system| system.kind != SystemKind::Unknown).unwrap_or(plain).into() }
    }

    fn warp_command(&self) -> String {
        match (self.epsg, self.proj, self.degrees) {
            (Some(code), ..) => format!("`gdalwarp -t_srs EPSG:{code} IN out.tif`"),
            (None, _, true) => "`gdalwarp -t_srs EPSG:4326 IN out.tif`".into(),
            (None, Some(proj), _) => format!("`gdalwarp -t_srs {} IN out.tif`", proj.quote()),
            (None, None, false) => "`gdalwarp`".into(),
        }
    }

    /// The place of an image, or why it has none. One in another system has a place if it is still a rectangle with
    /// north up in the terrain's. One that names no system is taken to have the terrain's.
    pub fn locate(&self, image: &Georeference, size: UVec2) -> Result<Located, String> {
        let (origin, cell, warp) = (DVec2::from(self.origin), DVec2::from(self.cell), self.warp_command());
        if image.rotation.is_some() {
            return Err(format!("it is rotated, and {warp} turns it north up"));
        }
        let (ours, theirs) = (self.crs(), &image.crs);
        let other_system =
            || format!("its coordinate system, {theirs}, is not the terrain's, to which {warp} converts it");
        let extent = image.step.abs() * size.as_dvec2() * dvec2(1.0, -1.0);
        let north_west = image.north_west(size) - extent / size.as_dvec2() / 2.0;
        let is_known = ours.system.proj.is_some() && theirs.system.proj.is_some();

        let [mut north_west, mut south_east] = if is_known {
            let convert = |at: DVec2| theirs.system.convert(&ours.system, north_west + extent * at);
            let (first, last) = convert(DVec2::ZERO).zip(convert(DVec2::ONE)).ok_or_else(other_system)?;
            let pixel = (last - first).abs() / size.as_dvec2();
            let tolerance = (cell.max(pixel) / 2.0).max(DVec2::from(self.unit_metres).recip());
            let fits =
                |at| convert(at).is_some_and(|it| (it - first - (last - first) * at).abs().cmple(tolerance).all());
            if ![DVec2::X, DVec2::Y, DVec2::splat(0.5)].into_iter().all(fits) {
                return Err(other_system());
            }
            [first, last]
        } else {
            let scale = theirs.system.metres_per_unit(origin) / DVec2::from(self.unit_metres);
            let codes_differ = self.epsg.zip(theirs.epsg).is_some_and(|(ours, theirs)| ours != theirs);
            let units_agree = scale.abs_diff_eq(DVec2::ONE, 1e-3) || theirs.system.has_unit_of(&ours.system);
            if codes_differ || !(theirs.system.is_guessed || units_agree) {
                return Err(other_system());
            }
            [north_west, north_west + extent]
        };
        if self.degrees {
            // Longitudes may be counted from −180 or from 0.
            let turns = 360.0 * ((north_west.x.midpoint(south_east.x) - origin.x) / 360.0).round();
            (north_west.x, south_east.x) = (north_west.x - turns, south_east.x - turns);
        }
        let corners = [north_west, south_east].map(|corner| (corner - origin) * dvec2(1.0, -1.0) / cell);
        Ok(Located {
            corners,
            is_certain: is_known || self.degrees || (self.epsg.is_some() && self.epsg == theirs.epsg),
        })
    }
}
