//! GDAL's XML, which describes a dataset in the same words in an `.aux.xml` sidecar and in a `.vrt`.

use glam::dvec2;
use roxmltree::Node;

use super::metadata::Metadata;
use super::raster::Linear;
use super::sidecar;
use crate::sources::crs::{Crs, Georeference};
use crate::sources::fault::{InFile, Outcome, fault};
use crate::sources::input::Input;
use crate::sources::table::{Unit, parse_number};
use crate::sources::xml;

const MAX_MIB: u64 = 64;

pub(super) fn text_of(input: &Input) -> Outcome<String> {
    sidecar::text_within(input, MAX_MIB)
}

pub(super) fn child<'a, 'b>(node: Node<'a, 'b>, name: &str) -> Option<Node<'a, 'b>> {
    node.children().find(|child| child.tag_name().name().eq_ignore_ascii_case(name))
}

/// The text of a child, unless it is blank.
pub(super) fn child_text<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    child(node, name)?.text().map(str::trim).filter(|text| !text.is_empty())
}

/// Parses a number. `name` is what an error message calls it.
pub(super) fn number(text: &str, name: &str) -> Outcome<f64> {
    // Old Windows builds of GDAL spell NaN and infinity as `1.#QNAN` and `-1.#INF`.
    let number = if text.contains(".#") { Some(f64::NAN) } else { parse_number(text.trim().as_bytes()) };
    number.ok_or_else(|| fault!("its {name} is {text:?}, which is not a number"))
}

pub(super) fn child_number(node: Node, name: &str) -> Outcome<Option<f64>> {
    child_text(node, name).map(|text| number(text, name)).transpose()
}

/// The first child of this name that describes band 1.
pub(super) fn first_band<'a, 'b>(dataset: Node<'a, 'b>, name: &str) -> Option<Node<'a, 'b>> {
    dataset.children().find(|band| band.has_tag_name(name) && band.attribute("band").is_none_or(|it| it == "1"))
}

/// Which bands are red, green and blue, from the number and the colour interpretation of each.
pub(super) fn rgb_bands<'a>(bands: impl Iterator<Item = (usize, &'a str)> + Clone) -> Option<[usize; 3]> {
    let find = |color| bands.clone().find(|(_, name)| name.eq_ignore_ascii_case(color)).map(|(band, _)| band);
    Some([find("red")?, find("green")?, find("blue")?])
}

/// Reads a dataset's metadata. `band_name` is the name of the elements that describe bands.
pub(super) fn metadata(dataset: Node, band_name: &str) -> Outcome<Metadata> {
    let place = child_text(dataset, "GeoTransform").map(|text| {
        let numbers: Outcome<Vec<_>> = text.split(',').map(|word| number(word, "GeoTransform")).collect();
        let &[x, a, b, y, d, e] = &numbers?[..] else { return Err(fault!("its GeoTransform must hold six numbers")) };
        Ok(Georeference::from_corner(dvec2(x, y), dvec2(a, d), dvec2(b, e)))
    });
    let crs = child_text(dataset, "SRS").and_then(Crs::from_text);
    let rgb_bands = rgb_bands(dataset.children().filter(|band| band.has_tag_name(band_name)).filter_map(|band| {
        Some((band.attribute("band")?.parse::<usize>().ok()?.checked_sub(1)?, child_text(band, "ColorInterp")?))
    }));
    let mut metadata = Metadata { place: place.transpose()?, crs, rgb_bands, ..Metadata::default() };
    if let Some(band) = first_band(dataset, band_name) {
        metadata.nodata = child_number(band, "NoDataValue")?;
        metadata.linear = Linear::stated(child_number(band, "Scale")?, child_number(band, "Offset")?)?;
        metadata.height_unit = child_text(band, "UnitType").map(Unit::from_name);
    }
    Ok(metadata)
}

/// What the `.aux.xml` beside a file says, if there is one.
pub(super) fn auxiliary(input: &Input) -> Outcome<Option<Metadata>> {
    let Some(file) = sidecar::auxiliary(input) else { return Ok(None) };
    let read = || {
        let text = text_of(&file)?;
        if text.trim().is_empty() {
            return Ok(Metadata::default());
        }
        let document = xml::parse(&text)?;
        metadata(document.root_element(), "PAMRasterBand")
    };
    Ok(Some(read().in_file(&file.name)?))
}

impl Metadata {
    /// Merges the sidecars in GDAL's order of precedence: an `.aux.xml`, the file itself, then a world file or `.prj`.
    pub(super) fn with_sidecars(self, input: &Input) -> Outcome<Self> {
        let first = auxiliary(input)?.unwrap_or_default().or(self);
        let place = if first.place.is_none() { sidecar::world_file(input)? } else { None };
        Ok(first.or(Self { place, crs: sidecar::crs(input)?, ..Self::default() }))
    }
}
