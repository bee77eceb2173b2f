//! Tracks, areas and points that lie on the ground: their files, their place on the map, and an index to draw them by.

mod clip;
mod feature;
mod geojson;
mod gpx;
pub(crate) mod index;
mod kml;
#[cfg(test)]
mod tests;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use glam::{DVec2, dvec2};
use os_display::Quotable;

use self::feature::{Feature, Shape, ShapeKind};
use self::index::ShapeIndex;
use crate::error::{Result, require};
use crate::sources::crs::System;
use crate::sources::fault::{InFile, Outcome, ensure, fault};
use crate::sources::input::Input;
use crate::sources::map_frame::{Locator, MapFrame, NO_PLACE, longitude_near};
use crate::sources::xml;

const MAX_MIB: u64 = 64;
const MAX_LABELS: usize = 20_000;
const MAX_LABEL_CHARS: usize = 60;
/// A line is straight in its file's coordinates, so it is cut into pieces of at most this share of the map.
const PIECE: f64 = 1.0 / 64.0;
/// The most points of one file near the map, once its lines are in pieces.
const MAX_POINTS: usize = 4_000_000;

/// Tracks, areas and points on the ground, in one colour, with their labels. Clones share them.
#[derive(Debug, Clone)]
pub struct Overlay {
    /// Red, green and blue in sRGB.
    pub color: [u8; 3],
    /// The width of lines in pixels, from 0.5 to 32.
    pub width: f32,
    pub(crate) index: Arc<ShapeIndex>,
    /// Each label's X and Z on the map, and its text.
    pub(crate) labels: Arc<[(DVec2, String)]>,
    warnings: Vec<String>,
}

impl Overlay {
    /// The colour and the width that an overlay has at first.
    #[doc(hidden)]
    pub const USUAL_STYLE: ([u8; 3], f32) = ([255, 64, 32], 3.0);
    /// The most overlays that a landscape draws.
    pub const MAX: usize = 32;

    /// Reads GeoJSON, GPX, KML or KMZ of up to 64 MiB, for a map that knows its place on Earth.
    ///
    /// `label` names the property whose value labels each feature. With `None`, points are labelled by their names, and
    /// with `none` nothing is.
    pub fn open(path: impl AsRef<Path>, label: Option<&str>, map: impl Into<MapFrame>) -> Result<Self> {
        let path = path.as_ref();
        let mut overlay = read_texts(path).and_then(|texts| Self::parse(&texts, label, &map.into())).in_file(path)?;
        overlay.warnings.iter_mut().for_each(|text| *text = format!("{}: {text}", path.maybe_quote()));
        Ok(overlay)
    }

    /// The X and Z of the points of a file's tracks and lines near the map, one line after the other.
    #[doc(hidden)]
    pub fn read_track(path: &Path, map: MapFrame) -> Result<Vec<[f64; 2]>> {
        let read = || {
            let (features, area) = locate_features(&read_texts(path)?, None, &map)?;
            let (mut lines, mut room) = (Vec::new(), MAX_POINTS);
            let all = || features.iter().flat_map(|feature| &feature.shapes).filter(|it| it.kind != ShapeKind::Point);
            ensure!(all().next().is_some(), "it holds only points, and no track or route");
            all().try_for_each(|shape| area.place(shape, &mut lines, &mut room))?;
            let on_map = lines.iter().flat_map(|line| line.clipped([DVec2::ZERO, map.extent()]));
            let points: Vec<[f64; 2]> = on_map.flat_map(|line| line.points).map(Into::into).collect();
            ensure!(points.iter().any(|point| *point != points[0]), "no track in it lies on the map");
            Ok(points)
        };
        read().in_file(path)
    }

    /// Warnings about the file. Each names it.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().map(String::as_str)
    }

    pub(crate) fn check_width(width: f32) -> Result<()> {
        require!((0.5..=32.0).contains(&width), "a line's width is 0.5 to 32 pixels, not {width}");
        Ok(())
    }

    fn parse(texts: &[String], label: Option<&str>, map: &MapFrame) -> Outcome<Self> {
        let (features, area) = locate_features(texts, label, map)?;
        let points = || features.iter().flat_map(|feature| &feature.shapes).flat_map(|shape| &shape.points);
        let (mut shapes, mut labels, mut warnings, mut room) = (Vec::new(), Vec::new(), Vec::new(), MAX_POINTS);
        for Feature { shapes: own, label: text } in &features {
            let first = shapes.len();
            own.iter().try_for_each(|shape| area.place(shape, &mut shapes, &mut room))?;
            let text = text.as_deref().map(plain_text).filter(|text| !text.is_empty());
            let is_labelled = |shape: &&Shape| label.is_some() || shape.kind == ShapeKind::Point;
            let anchors =
                shapes[first..].iter().filter(is_labelled).filter_map(|shape| shape.label_point(map.extent()));
            labels.extend(anchors.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(point, _)| point).zip(text));
        }
        if !shapes.iter().any(|shape| !shape.clipped([DVec2::ZERO, map.extent()]).is_empty()) {
            let is_swapped = points().any(|point| area.holds(dvec2(point.y, point.x)));
            let hint =
                if is_swapped { "; it seems to have the latitude first, where the longitude belongs" } else { "" };
            let centre = map.centre().map(|centre| centre.to_string()).unwrap_or_default();
            return Err(fault!("nothing in it lies on the map, whose centre is at {centre}{hint}"));
        }
        match label {
            Some(name) if name.eq_ignore_ascii_case("none") => labels.clear(),
            Some(name) if features.iter().all(|feature| feature.label.is_none()) => {
                warnings.push(format!("no feature has the property {name:?}, so there are no labels"));
            }
            _ if labels.len() > MAX_LABELS => warnings.push(format!("only its first {MAX_LABELS} labels are shown")),
            _ => {}
        }
        labels.truncate(MAX_LABELS);
        let index = ShapeIndex::new(shapes, map.extent());
        warnings
            .extend(index.is_simplified.then(|| "it has so much detail that it is simplified from close by".into()));
        let (color, width) = Self::USUAL_STYLE;
        Ok(Self { color, width, index: index.into(), labels: labels.into(), warnings })
    }
}

/// The features of some texts, and the map's area in their coordinates.
fn locate_features(texts: &[String], label: Option<&str>, map: &MapFrame) -> Outcome<(Vec<Feature>, MapArea)> {
    let (mut features, mut system) = (Vec::new(), None);
    for text in texts {
        let (own, named) = read_features(text, label.unwrap_or("name"))?;
        features.extend(own);
        system = system.or(named);
    }
    let points = || features.iter().flat_map(|feature| &feature.shapes).flat_map(|shape| &shape.points);
    ensure!(points().next().is_some(), "it holds no point, line or area");
    let system = system.unwrap_or_else(System::wgs_84);
    if let Some(point) = points().find(|it| system.is_geographic() && !(it.x.abs() <= 540.0 && it.y.abs() <= 90.0)) {
        let cure = "the longitude comes first, and `ogr2ogr -t_srs EPSG:4326 out.geojson IN` converts other systems";
        return Err(fault!("{}, {} is not a longitude and a latitude; {cure}", point.x, point.y));
    }
    ensure!(points().all(|point| point.abs().cmplt(DVec2::splat(1e12)).all()), "it has a coordinate past 1e12");
    let area = map.earth_locator().and(map.locator(&system)).and_then(|it| MapArea::new(map, it, &system));
    let area = area.ok_or_else(|| fault!("it cannot be placed, as {NO_PLACE}"))?;
    Ok((features, area))
}

/// The text of a file, or of each KML in a KMZ, whose first may only link to the others.
fn read_texts(path: &Path) -> Outcome<Vec<String>> {
    let mut room = MAX_MIB << 20;
    let mut read = |length: u64, from: &mut dyn Read| {
        room =
            room.checked_sub(length).ok_or_else(|| fault!("it is past the limit of {MAX_MIB} MiB for such a file"))?;
        let mut bytes = Vec::new();
        from.take(length).read_to_end(&mut bytes)?;
        Outcome::Ok(bytes)
    };
    let input = Input::at(path);
    let bytes = read(input.length()?, &mut input.open()?)?;
    if !bytes.starts_with(b"PK\x03\x04") {
        return Ok(vec![xml::decode(&bytes)]);
    }
    let damaged = |error| fault!("damaged archive: {error}");
    let (mut archive, mut texts) = (zip::ZipArchive::new(std::io::Cursor::new(bytes)).map_err(damaged)?, Vec::new());
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).map_err(damaged)?;
        let name = entry.name_raw().to_ascii_lowercase();
        if name.ends_with(b".kml") && !name.starts_with(b"__macosx") {
            texts.push(xml::decode(&read(entry.size(), &mut entry)?));
        }
    }
    ensure!(!texts.is_empty(), "it is an archive without KML; {CONVERT}");
    Ok(texts)
}

const CONVERT: &str = "`ogr2ogr -t_srs EPSG:4326 out.geojson IN` converts other kinds";

/// The features with the value of `property` as their labels, and their system if that is not WGS 84.
fn read_features(text: &str, property: &str) -> Outcome<(Vec<Feature>, Option<System>)> {
    match text.trim_start().chars().next() {
        None => Err(fault!("the file is empty")),
        Some('{' | '\u{1e}') => geojson::read(text, property),
        Some('<') => {
            let document = xml::parse(text)?;
            match document.root_element().tag_name().name() {
                "gpx" => Ok((gpx::read(document.root_element(), property)?, None)),
                "kml" | "Document" | "Folder" => Ok((kml::read(document.root_element(), property)?, None)),
                other => Err(fault!("its XML holds <{other}>, not GPX or KML; {CONVERT}")),
            }
        }
        _ => Err(fault!("it is not GeoJSON, GPX or KML; {CONVERT}")),
    }
}

/// One short line, without control characters or those that change the direction of text.
fn plain_text(text: &str) -> String {
    let is_blank = |letter: char| {
        letter.is_whitespace()
            || letter.is_control()
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let line = Vec::from_iter(text.split(is_blank).filter(|word| !word.is_empty())).join(" ");
    line.char_indices().nth(MAX_LABEL_CHARS).map(|(end, _)| format!("{}…", &line[..end])).unwrap_or(line)
}

/// A box round the map, in a file's coordinates. Shapes are cut to it first, since a projection fails far from its area.
struct MapArea {
    locator: Locator,
    corners: [DVec2; 2],
    is_in_degrees: bool,
}

impl MapArea {
    fn new(map: &MapFrame, locator: Locator, system: &System) -> Option<Self> {
        let is_in_degrees = system.is_geographic();
        let [low, high] = if is_in_degrees {
            let [west, south, east, north] = map.bounds_degrees()?;
            [dvec2(west, south), dvec2(if east < west { east + 360.0 } else { east }, north)]
        } else {
            let shares = (0..9).map(|nth| dvec2(f64::from(nth % 3), f64::from(nth / 3)) / 2.0);
            let points = shares.filter_map(|share| locator.to_system(share * map.extent()));
            points.map(|it| [it; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?
        };
        let margin = 0.25 * (high - low);
        Some(Self { locator, corners: [low - margin, high + margin], is_in_degrees })
    }

    fn holds(&self, point: DVec2) -> bool {
        point.cmpge(self.corners[0]).all() && point.cmple(self.corners[1]).all()
    }

    /// Adds the parts of a shape that are near the map, in its metres. `room` counts down the points that may be added.
    fn place(&self, shape: &Shape, into: &mut Vec<Shape>, room: &mut usize) -> Outcome<()> {
        let [low, high] = self.corners;
        let mut shape = shape.clone();
        if self.is_in_degrees {
            // A track goes the short way across the antimeridian. An area is cut there by its writer.
            for nth in (1..shape.points.len()).filter(|_| shape.kind == ShapeKind::Line) {
                shape.points[nth].x = longitude_near(shape.points[nth].x, shape.points[nth - 1].x);
            }
            let middle = shape.points.iter().map(|point| point.x).sum::<f64>() / shape.points.len() as f64;
            let turns = longitude_near(middle, low.x.midpoint(high.x)) - middle;
            shape.points.iter_mut().for_each(|point| point.x += turns);
        }
        for mut part in shape.clipped(self.corners) {
            let mut points = Vec::from_iter(part.points.first().copied());
            for (from, to) in part.segments() {
                let pieces = ((to - from) / (PIECE * (high - low))).abs().max_element().ceil().max(1.0);
                points.extend((1..=pieces as u32).map(|nth| from.lerp(to, f64::from(nth) / pieces)));
                ensure!(points.len() < *room, "it is past the limit of {MAX_POINTS} points near the map");
            }
            *room = room.saturating_sub(points.len());
            part.points = points.into_iter().filter_map(|point| self.locator.to_map(point)).collect();
            into.extend((!part.points.is_empty()).then_some(part));
        }
        Ok(())
    }
}
