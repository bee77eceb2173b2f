//! What a TIFF's samples mean: the tags of GeoTIFF 1.1, and GDAL's tags for nodata, scale and unit.

use glam::{DVec2, dvec2};
use tiff::tags::Tag;

use super::keys::Keys;
use super::tags::{self, Decoder};
use crate::sources::crs::Georeference;
use crate::sources::fault::Outcome;
use crate::sources::formats::gdal_xml;
use crate::sources::formats::metadata::Metadata;
use crate::sources::formats::raster::Linear;
use crate::sources::table::Unit;
use crate::sources::xml;

const GDAL_METADATA: u16 = 42112;

pub(super) fn nodata(decoder: &mut Decoder) -> Outcome<Option<f64>> {
    tags::text(decoder, Tag::GdalNodata)?.map(|text| gdal_xml::number(&text, "nodata value")).transpose()
}

/// The first band's scale, offset and unit, and the colours of all, from GDAL's XML.
fn band_metadata(decoder: &mut Decoder) -> Outcome<Metadata> {
    let Some(xml) = tags::text(decoder, Tag::from_u16_exhaustive(GDAL_METADATA))? else {
        return Ok(Metadata::default());
    };
    let document = xml::parse(&xml)?;
    let item = |role: &str| {
        let mut items = document.root_element().children();
        items.find(|item| item.attribute("role") == Some(role) && item.attribute("sample") == Some("0"))?.text()
    };
    let number = |role| item(role).map(|text| gdal_xml::number(text, role)).transpose();
    let colors = document.root_element().children().filter(|item| item.attribute("role") == Some("colorinterp"));
    let colors = colors.filter_map(|item| Some((item.attribute("sample")?.parse().ok()?, item.text()?)));
    Ok(Metadata {
        linear: Linear::stated(number("scale")?, number("offset")?)?,
        height_unit: item("unittype").map(Unit::from_name),
        rgb_bands: gdal_xml::rgb_bands(colors),
        ..Metadata::default()
    })
}

/// The corner of the first pixel, and the vectors of one column and one row.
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

pub(super) fn metadata(decoder: &mut Decoder) -> Outcome<Metadata> {
    let keys = Keys::read(decoder)?;
    let scale = tags::doubles(decoder, Tag::ModelPixelScaleTag)?;
    let ties = tags::doubles(decoder, Tag::ModelTiepointTag)?;
    let axes = affine(&scale, &ties, &tags::doubles(decoder, Tag::ModelTransformationTag)?);
    let place = axes.map(|[first, across, down]| match keys.pixel_is_point() {
        true => Georeference::from_axes(first, across, down),
        false => Georeference::from_corner(first, across, down),
    });

    let (of_bands, vertical_unit) = (band_metadata(decoder)?, keys.vertical_unit()?);
    let mut linear = of_bands.linear;
    // As GDAL has it, the third axis of the tags counts only in a file with a vertical system.
    if let (None, Some(_), &[_, _, scale], &[_, _, sample, _, _, z, ..]) = (linear, vertical_unit, &*scale, &*ties)
        && scale != 0.0
    {
        linear = Linear::stated(Some(scale), Some(z - sample * scale))?;
    }
    let (crs, nodata, is_in_units) = (keys.crs()?, nodata(decoder)?, vertical_unit.is_some());
    Ok(Metadata { place, crs, vertical_unit, linear, is_in_units, nodata, ..of_bands })
}
