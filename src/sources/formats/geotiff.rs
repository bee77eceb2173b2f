//! What a TIFF's samples mean: the tags and keys of GeoTIFF 1.1, and GDAL's tags for nodata, scale and unit.

use glam::{DVec2, UVec2, dvec2};
use tiff::tags::Tag;

use super::crs::{self, Crs, Ellipsoid, Georeference};
use super::tiff::Decoder;
use super::{Linear, Notes, Raster, epsg, sidecar};
use crate::sources::fault::{Outcome, ensure, fault};
use crate::sources::input::Input;

const GDAL_METADATA: u16 = 42112;

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const CITATION: u16 = 1026;
const GEODETIC_CRS: u16 = 2048;
const SEMI_MAJOR_AXIS: u16 = 2057;
const SEMI_MINOR_AXIS: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const PROJECTED_CRS: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const PROJECTION_METHOD: u16 = 3075;
const LINEAR_UNITS: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
const STANDARD_PARALLEL: u16 = 3078;
const FALSE_NORTHING: u16 = 3083;
const SCALE_AT_ORIGIN: u16 = 3092;
const VERTICAL_CRS: u16 = 4096;
const VERTICAL_UNITS: u16 = 4099;

const MODEL_GEOGRAPHIC: u16 = 2;
const PIXEL_IS_POINT: u16 = 2;
const METHOD_MERCATOR: u16 = 7;
const METHOD_EQUIRECTANGULAR: u16 = 17;
const USER_DEFINED: u16 = 32767;

fn doubles(decoder: &mut Decoder, tag: Tag) -> Outcome<Vec<f64>> {
    Ok(decoder.find_tag(tag)?.map(|value| value.into_f64_vec()).transpose()?.unwrap_or_default())
}

/// Text that cannot be read counts as missing: it is most often a name in a local code page.
fn text(decoder: &mut Decoder, tag: Tag) -> Option<String> {
    decoder.get_tag_ascii_string(tag).ok()
}

fn number(text: &str, name: &str) -> Outcome<f64> {
    text.trim().replace(',', ".").parse().map_err(|_| fault!("its {name} is {text:?}, which is not a number"))
}

pub(super) fn nodata(decoder: &mut Decoder) -> Outcome<Option<f64>> {
    // Old Windows builds of GDAL spell NaN and infinity as `1.#QNAN` and `-1.#INF`.
    let parse = |text: String| if text.contains('#') { Ok(f64::NAN) } else { number(&text, "nodata value") };
    text(decoder, Tag::GdalNodata).filter(|text| !text.trim().is_empty()).map(parse).transpose()
}

/// After a header of four numbers, each key has four: its id, the tag that holds its value, a count and a position.
struct Keys {
    directory: Vec<u16>,
    doubles: Vec<f64>,
    text: String,
}

impl Keys {
    fn read(decoder: &mut Decoder) -> Outcome<Self> {
        Ok(Self {
            directory: decoder.find_tag_unsigned_vec(Tag::GeoKeyDirectoryTag)?.unwrap_or_default(),
            doubles: doubles(decoder, Tag::GeoDoubleParamsTag)?,
            text: text(decoder, Tag::GeoAsciiParamsTag).unwrap_or_default(),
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

    fn text(&self, id: u16) -> Option<&str> {
        let [length, start] = self.find(id, Tag::GeoAsciiParamsTag.to_u16())?.map(usize::from);
        self.text.get(start..(start + length).min(self.text.len()))
    }

    fn ellipsoid(&self) -> Ellipsoid {
        let Some(radius) = self.double(SEMI_MAJOR_AXIS) else { return Ellipsoid::WGS_84 };
        let from_minor = self.double(SEMI_MINOR_AXIS).map(|minor| 1.0 - minor / radius);
        let from_inverse = self.double(INVERSE_FLATTENING).filter(|&inverse| inverse != 0.0).map(f64::recip);
        Ellipsoid { radius, flattening: from_inverse.or(from_minor).unwrap_or(0.0) }
    }

    fn crs(&self) -> Outcome<Option<Crs>> {
        let code = self.code(PROJECTED_CRS);
        let is_geographic = |model| model == MODEL_GEOGRAPHIC;
        if self.code(MODEL_TYPE).map_or(code.is_none() && self.code(GEODETIC_CRS).is_some(), is_geographic) {
            return Ok(Some(Crs::Degrees(self.ellipsoid())));
        }
        let citations = [CITATION, PROJECTED_CITATION].map(|id| self.text(id).unwrap_or_default());
        if let Some(crs) = code.and_then(epsg::stretched_crs) {
            return Ok(Some(crs));
        } else if citations.iter().any(|citation| crs::names_web_mercator(citation)) {
            return Ok(Some(Crs::WEB_MERCATOR));
        }

        let stated = self.code(LINEAR_UNITS).map(epsg::unit_metres).transpose()?.or(self.double(LINEAR_UNIT_SIZE));
        let Some(unit) = stated.or(code.map(epsg::projected_unit_metres)) else {
            // ArcGIS puts a system that GeoTIFF has no keys for into the citation.
            return Ok(citations.iter().find_map(|citation| Crs::from_wkt(citation)));
        };
        let true_at = self.double(STANDARD_PARALLEL).unwrap_or(0.0).to_radians().cos();
        let (ellipsoid, false_northing) = (self.ellipsoid(), self.double(FALSE_NORTHING).unwrap_or(0.0));
        let equator_unit = unit / self.double(SCALE_AT_ORIGIN).unwrap_or(true_at);
        Ok(Some(match self.code(PROJECTION_METHOD) {
            Some(METHOD_MERCATOR) => Crs::Mercator { ellipsoid, equator_unit, false_northing },
            Some(METHOD_EQUIRECTANGULAR) => Crs::Equirectangular { ellipsoid, unit: dvec2(unit / true_at, unit) },
            _ => Crs::Plane { unit },
        }))
    }

    /// Metres per unit of height, negative for depths.
    fn vertical_unit(&self) -> Outcome<Option<f64>> {
        let stated = self.code(VERTICAL_UNITS).map(epsg::unit_metres).transpose()?;
        let implied = self.code(VERTICAL_CRS).map(epsg::vertical_unit_metres);
        Ok(stated.map(|unit| unit.copysign(implied.unwrap_or(1.0))).or(implied))
    }
}

/// The first band's scale, offset and unit from GDAL's XML.
fn band_metadata(decoder: &mut Decoder) -> Outcome<(Option<Linear>, Option<String>)> {
    let Some(xml) = text(decoder, Tag::from_u16_exhaustive(GDAL_METADATA)) else { return Ok((None, None)) };
    let document = roxmltree::Document::parse(&xml).map_err(|error| fault!("its GDAL metadata is damaged: {error}"))?;
    let item = |role: &str| {
        let mut items = document.root_element().children();
        items.find(|item| item.attribute("role") == Some(role) && item.attribute("sample") == Some("0"))?.text()
    };
    let [scale, offset] = ["scale", "offset"].map(|role| item(role).map(|text| number(text, role)).transpose());
    let (scale, offset) = (scale?, offset?);
    let linear = scale.or(offset).map(|_| Linear { scale: scale.unwrap_or(1.0), offset: offset.unwrap_or(0.0) });
    Ok((linear, item("unittype").map(str::to_owned)))
}

/// Where the corner of the first pixel is, and the moves of one column and one row.
fn affine(scale: &[f64], ties: &[f64], matrix: &[f64]) -> Option<[DVec2; 3]> {
    match (scale, ties, matrix) {
        (&[dx, dy, ..], &[column, row, _, x, y, _, ..], _) => {
            Some([dvec2(x - column * dx, y + row * dy), dvec2(dx, 0.0), dvec2(0.0, -dy)])
        }
        (_, _, &[a, b, _, x, d, e, _, y, ..]) => Some([dvec2(x, y), dvec2(a, d), dvec2(b, e)]),
        (&[dx, dy, ..], ..) => Some([DVec2::ZERO, dvec2(dx, 0.0), dvec2(0.0, -dy)]),
        _ => None,
    }
}

/// The place that the tags give, if they do.
pub(super) fn place(
    decoder: &mut Decoder,
    input: &Input,
    size: UVec2,
    notes: &mut Notes,
) -> Outcome<Option<Georeference>> {
    let keys = Keys::read(decoder)?;
    let (scale, ties) = (doubles(decoder, Tag::ModelPixelScaleTag)?, doubles(decoder, Tag::ModelTiepointTag)?);
    let Some([corner, across, down]) = affine(&scale, &ties, &doubles(decoder, Tag::ModelTransformationTag)?) else {
        return Ok(None);
    };
    let is_point = keys.code(RASTER_TYPE) == Some(PIXEL_IS_POINT);
    let first = if is_point { corner } else { corner + (across + down) / 2.0 };
    let mut place = Georeference::from_axes(first, across, down, notes);
    place.code = keys.code(PROJECTED_CRS);
    place.crs = match keys.crs()? {
        Some(crs) => crs,
        None => sidecar::crs(input, &place, size, notes)?,
    };
    Ok(Some(place))
}

/// Gives a raster its place and the meaning of its samples, if the file has them.
pub(super) fn describe(decoder: &mut Decoder, raster: &mut Raster) -> Outcome<()> {
    raster.place = place(decoder, &raster.input, raster.size, &mut raster.notes)?;
    match raster.place {
        Some(_) => raster.format = "GeoTIFF",
        None => raster.place = sidecar::world_file(&raster.input, raster.size, &mut raster.notes)?,
    }

    let keys = Keys::read(decoder)?;
    let (scale, ties) = (doubles(decoder, Tag::ModelPixelScaleTag)?, doubles(decoder, Tag::ModelTiepointTag)?);
    let (mut linear, unit_name) = band_metadata(decoder)?;
    let mut unit = keys.vertical_unit()?;
    // As GDAL has it, the third axis of the tags counts only in a file with a vertical system.
    if let (None, Some(_), &[_, _, scale], &[_, _, sample, _, _, z, ..]) = (linear, unit, &scale[..], &ties[..]) {
        linear = (scale != 0.0).then_some(Linear { scale, offset: z - sample * scale });
    }
    if let Some(name) = unit_name {
        match epsg::named_unit_metres(&name) {
            Some(named) => unit = Some(named.copysign(unit.unwrap_or(1.0))),
            None => raster.notes.warnings.push(format!("the unit of height {name:?} is unknown; see --height-scale")),
        }
    }
    if raster.place.is_some() || linear.is_some() || unit.is_some() {
        let linear = linear.unwrap_or(Linear::IDENTITY);
        ensure!(
            linear.scale.is_normal() && linear.offset.is_finite(),
            "its scale of {} and offset of {} give no heights",
            linear.scale,
            linear.offset
        );
        let unit = match unit {
            Some(unit) => unit,
            None => sidecar::height_unit(raster, linear.scale)?,
        };
        raster.to_metres = Some(linear.times(unit));
    }
    Ok(())
}
