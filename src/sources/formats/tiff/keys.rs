//! The keys of GeoTIFF 1.1, and the coordinate system that they spell out.

use tiff::tags::Tag;

use super::tags::{self, Decoder};
use crate::sources::crs::projection::{self, Method, Parameters};
use crate::sources::crs::{Crs, System, units};
use crate::sources::fault::Outcome;

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const CITATION: u16 = 1026;
const GEODETIC_CRS: u16 = 2048;
const GEODETIC_CITATION: u16 = 2049;
const DATUM: u16 = 2050;
const ANGULAR_UNITS: u16 = 2054;
const ANGULAR_UNIT_SIZE: u16 = 2055;
const SEMI_MAJOR_AXIS: u16 = 2057;
const SEMI_MINOR_AXIS: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const PROJECTED_CRS: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const PROJECTION: u16 = 3074;
const METHOD: u16 = 3075;
const LINEAR_UNITS: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
const VERTICAL_CRS: u16 = 4096;
const VERTICAL_UNITS: u16 = 4099;

// Writers differ in which of several keys they use for a parameter.
const FIRST_PARALLEL: &[u16] = &[3078];
const SECOND_PARALLEL: &[u16] = &[3079];
const LONGITUDE: &[u16] = &[3080, 3084, 3088, 3095];
const LATITUDE: &[u16] = &[3081, 3085, 3089];
const EASTING: &[u16] = &[3082, 3086, 3090];
const NORTHING: &[u16] = &[3083, 3087, 3091];
const SCALE: &[u16] = &[3092, 3093];
const AZIMUTH: &[u16] = &[3094];
const GRID_ANGLE: &[u16] = &[3096];

const MODEL_GEOGRAPHIC: u16 = 2;
const PIXEL_IS_POINT: u16 = 2;
const USER_DEFINED: u16 = 32767;

/// The GeoKey directory. After a header of four numbers, each key has four: its id, the tag that holds its value, a
/// count and a position.
pub(super) struct Keys {
    directory: Vec<u16>,
    doubles: Vec<f64>,
    text: Vec<u8>,
}

impl Keys {
    pub fn read(decoder: &mut Decoder) -> Outcome<Self> {
        Ok(Self {
            directory: tags::shorts(decoder, Tag::GeoKeyDirectoryTag)?,
            doubles: tags::doubles(decoder, Tag::GeoDoubleParamsTag)?,
            text: tags::bytes(decoder, Tag::GeoAsciiParamsTag)?,
        })
    }

    fn find(&self, id: u16, tag: u16) -> Option<[u16; 2]> {
        let entry = self.directory.as_chunks::<4>().0.iter().skip(1).find(|entry| entry[..2] == [id, tag])?;
        Some([entry[2], entry[3]])
    }

    fn code(&self, id: u16) -> Option<u16> {
        self.find(id, 0).map(|[_, code]| code).filter(|&code| code != 0 && code != USER_DEFINED)
    }

    fn double(&self, id: u16) -> Option<f64> {
        self.doubles.get(usize::from(self.find(id, Tag::GeoDoubleParamsTag.to_u16())?[1])).copied()
    }

    fn parameter(&self, ids: &[u16]) -> Option<f64> {
        ids.iter().find_map(|&id| self.double(id))
    }

    fn text(&self, id: u16) -> Option<String> {
        let [length, start] = self.find(id, Tag::GeoAsciiParamsTag.to_u16())?.map(usize::from);
        let text = String::from_utf8_lossy(self.text.get(start..(start + length).min(self.text.len()))?);
        Some(text.trim_end_matches(['|', '\0']).into())
    }

    /// Whether the tie point is the centre of a pixel, and not its corner.
    pub fn pixel_is_point(&self) -> bool {
        self.code(RASTER_TYPE) == Some(PIXEL_IS_POINT)
    }

    /// Metres per unit of height, negative for depths.
    pub fn vertical_unit(&self) -> Outcome<Option<f64>> {
        let stated = self.code(VERTICAL_UNITS).map(units::unit_metres).transpose()?;
        let implied = self.code(VERTICAL_CRS).map(units::vertical_unit_metres);
        Ok(stated.map(|unit| unit.copysign(implied.unwrap_or(1.0))).or(implied))
    }

    pub fn crs(&self) -> Outcome<Option<Crs>> {
        let code = self.code(PROJECTED_CRS);
        let citations: Vec<_> = [PROJECTED_CITATION, CITATION].into_iter().filter_map(|id| self.text(id)).collect();
        // ArcGIS puts a system that GeoTIFF has no keys for into a citation, and may then give no model.
        let esri = citations.iter().find_map(|text| Crs::from_text(text.split_once("ESRI PE String =")?.1));
        let is_geographic = match self.code(MODEL_TYPE) {
            Some(model) => model == MODEL_GEOGRAPHIC,
            None => {
                let has_projection = [PROJECTED_CRS, PROJECTION, METHOD].iter().any(|&id| self.code(id).is_some());
                !has_projection && esri.is_none() && self.code(GEODETIC_CRS).is_some()
            }
        };
        if is_geographic {
            return Ok(Some(self.geographic()));
        }

        let unit = self.code(LINEAR_UNITS).map(units::unit_metres).transpose()?.or(self.double(LINEAR_UNIT_SIZE));
        let name = citations.iter().find(|text| !text.contains("ESRI PE String"));
        let name = name.map_or("", |text| text.trim_start_matches("PCS Name = ").split('|').next().unwrap_or_default());
        let in_unit = |crs: Crs| Crs { system: crs.system.with_unit(unit.unwrap_or(crs.system.unit)), ..crs };
        let listed = code.map(|code| in_unit(Crs::from_epsg(code).named(name)));
        if let Some(crs) = listed.clone().filter(|crs| crs.system.proj.is_some()).or(esri) {
            return Ok(Some(crs));
        } else if citations.iter().any(|text| Crs::names_web_mercator(text)) {
            return Ok(Some(Crs::web_mercator()));
        }
        let system = match self.projection(unit.unwrap_or(1.0)) {
            Some(system) => system,
            None if listed.is_some() => return Ok(listed),
            None if self.code(METHOD).or(self.code(PROJECTION)).is_some() => System::UNKNOWN,
            // A site's own grid has a unit and no more.
            None if unit.is_some() => System::plane(1.0),
            None => return Ok(None),
        };
        Ok(Some(in_unit(Crs::from(system).named(name))))
    }

    /// The listed system of longitude and latitude. EPSG numbers the old ones 2000 below their datums.
    fn listed_geographic(&self) -> Option<Crs> {
        let of_datum = self.code(DATUM).filter(|code| (6001..7000).contains(code)).map(|code| code - 2000);
        self.code(GEODETIC_CRS).or(of_datum).map(Crs::from_epsg).filter(|crs| crs.system.is_geographic())
    }

    fn geographic(&self) -> Crs {
        let name = self.text(GEODETIC_CITATION).unwrap_or_default();
        let name = name.trim_start_matches("GCS Name = ").split('|').next().unwrap_or_default();
        let crs = self.listed_geographic().unwrap_or_else(|| System::degrees_on(&self.datum()).into());
        let degrees = match self.code(ANGULAR_UNITS) {
            Some(9101) => 1.0_f64.to_degrees(),
            Some(9103) => 1.0 / 60.0,
            Some(9104) => 1.0 / 3600.0,
            Some(9105 | 9106) => 0.9,
            Some(_) => 1.0,
            None => self.double(ANGULAR_UNIT_SIZE).map_or(1.0, f64::to_degrees),
        };
        Crs { system: crs.system.with_unit(degrees), ..crs.named(name) }
    }

    /// The part of a PROJ string that gives the ellipsoid and the datum.
    fn datum(&self) -> String {
        if let Some(listed) = self.listed_geographic().and_then(|crs| crs.system.datum()) {
            return listed;
        }
        let Some(a) = self.double(SEMI_MAJOR_AXIS) else { return "+ellps=WGS84".into() };
        match self.double(INVERSE_FLATTENING).filter(|&it| it != 0.0) {
            Some(inverse_flattening) => projection::ellipsoid(a, inverse_flattening),
            None => format!("+a={a} +b={}", self.double(SEMI_MINOR_AXIS).unwrap_or(a)),
        }
    }

    /// A projection that is given by its parameters. Its false origin is in units of `unit` metres.
    fn projection(&self, unit: f64) -> Option<System> {
        let datum = self.datum();
        let utm = |zone: u16, side: &str| Some(System::from_proj(&format!("+proj=utm +zone={zone} {side}{datum}")));
        match self.code(PROJECTION) {
            Some(code @ 16001..=16060) => return utm(code - 16000, ""),
            Some(code @ 16101..=16160) => return utm(code - 16100, "+south "),
            _ => {}
        }
        let method = match self.code(METHOD)? {
            1 => Method::Plain("tmerc"),
            3 => Method::ObliqueMercator { is_centred: false },
            9815 => Method::ObliqueMercator { is_centred: true },
            5 | 6 => Method::Plain("somerc"),
            7 => Method::Mercator,
            8 | 9 => Method::Conic("lcc"),
            10 => Method::Plain("laea"),
            11 => Method::Conic("aea"),
            12 => Method::Plain("aeqd"),
            13 => Method::Conic("eqdc"),
            14 => Method::Plain("stere"),
            15 => Method::PolarStereographic,
            16 => Method::Plain("sterea"),
            17 => Method::Cylindrical("eqc"),
            18 => Method::Plain("cass"),
            19 => Method::Plain("gnom"),
            20 => Method::Plain("mill"),
            21 => Method::Plain("ortho"),
            22 => Method::Plain("poly"),
            23 => Method::Plain("robin"),
            24 => Method::Plain("sinu"),
            26 => Method::Plain("nzmg"),
            27 => Method::Plain("tmerc +axis=wsu"),
            28 => Method::Cylindrical("cea"),
            _ => return None,
        };
        let parameters = Parameters {
            longitude: self.parameter(LONGITUDE),
            latitude: self.parameter(LATITUDE),
            parallels: [FIRST_PARALLEL, SECOND_PARALLEL].map(|ids| self.parameter(ids)),
            scale: self.parameter(SCALE),
            azimuth: self.parameter(AZIMUTH),
            grid_angle: self.parameter(GRID_ANGLE),
            false_origin: [EASTING, NORTHING].map(|ids| self.parameter(ids).map(|length| length * unit)),
        };
        Some(parameters.system(method, &datum))
    }
}
