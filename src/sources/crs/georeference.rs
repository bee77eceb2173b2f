//! Where a grid's samples lie in a coordinate system.

use glam::{DMat2, DVec2, UVec2, dvec2};

use super::definition::Crs;
use super::{System, SystemKind};
use crate::sources::notes::Notes;

/// In a file that names no system, cells below this may be degrees.
const LARGEST_CELL_IN_DEGREES: f64 = 0.099;
/// In a file that says metres, cells below this are degrees all the same: no survey of the ground is that fine.
const SMALLEST_CELL_IN_METRES: f64 = 0.002;
/// Axes that are this many degrees from a right angle make the ground look sheared.
const VISIBLE_SKEW: f64 = 2.0;
const SPACING_FLAG: &str = "ReadOptions::spacing sets the spacing";

#[derive(Debug, Clone)]
pub(crate) struct Georeference {
    /// The centre of the file's first sample.
    pub first: DVec2,
    /// The change in X per column and in Y per row. With the north row first, the second is negative.
    pub step: DVec2,
    pub crs: Crs,
    /// The grid's rotation from X in degrees, if it has one. Only the size of `step` then means anything.
    pub rotation: Option<f64>,
    /// The vectors of one column and of one row, if it is rotated or sheared.
    pub axes: Option<DMat2>,
}

impl Georeference {
    /// A georeference that is taken to be in metres, until [`in_crs`](Self::in_crs) settles the system.
    pub fn new(first: DVec2, step: DVec2) -> Self {
        Self { first, step, crs: System::GUESSED_METRES.into(), rotation: None, axes: None }
    }

    /// A georeference from the first sample's centre, and the vectors of one column and of one row.
    pub fn from_axes(first: DVec2, across: DVec2, down: DVec2) -> Self {
        const SQUARE_ON: f64 = 1e-9;
        if across.y.abs() <= SQUARE_ON * across.x.abs() && down.x.abs() <= SQUARE_ON * down.y.abs() {
            return Self::new(first, dvec2(across.x, down.y));
        }
        let step = dvec2(across.length(), down.length().copysign(across.perp_dot(down)));
        Self {
            rotation: Some(across.to_angle().to_degrees()),
            axes: Some(DMat2::from_cols(across, down)),
            ..Self::new(first, step)
        }
    }

    /// A georeference from the outer corner of the first pixel, as GDAL's geotransform has it.
    pub fn from_corner(corner: DVec2, across: DVec2, down: DVec2) -> Self {
        Self::from_axes(corner + (across + down) / 2.0, across, down)
    }

    fn axes(&self) -> DMat2 {
        self.axes.unwrap_or(DMat2::from_diagonal(self.step))
    }

    /// The point that is so many pixels from the grid's outer corner.
    pub fn point_at(&self, pixel: DVec2) -> DVec2 {
        self.first + self.axes() * (pixel - 0.5)
    }

    /// The inverse of [`Self::point_at`].
    pub fn pixel_at(&self, point: DVec2) -> DVec2 {
        self.axes().inverse() * (point - self.first) + 0.5
    }

    pub fn last(&self, size: UVec2) -> DVec2 {
        self.first + self.step * (size - 1).as_dvec2()
    }

    pub fn centre(&self, size: UVec2) -> DVec2 {
        let turn = DVec2::from_angle(self.rotation.unwrap_or(0.0).to_radians());
        self.first + turn.rotate(self.last(size) - self.first) / 2.0
    }

    /// The centre of the sample that lies farthest north and west.
    pub fn north_west(&self, size: UVec2) -> DVec2 {
        let last = self.last(size);
        dvec2(self.first.x.min(last.x), self.first.y.max(last.y))
    }

    /// Metres of ground between samples, at the centre of a grid.
    pub fn spacing(&self, size: UVec2) -> DVec2 {
        let scale = self.crs.system.metres_per_unit(self.centre(size));
        let Some(degrees) = self.rotation else { return self.step.abs() * scale };
        let across = DVec2::from_angle(degrees.to_radians());
        self.step.abs() * dvec2((across * scale).length(), (across.perp() * scale).length())
    }

    /// Whether the grid's coordinates could be longitudes and latitudes.
    pub fn could_be_degrees(&self, size: UVec2) -> bool {
        let (low, high) = (self.first.min(self.last(size)), self.first.max(self.last(size)));
        let on_globe = low.cmpge(dvec2(-180.5, -90.5)).all() && high.cmple(dvec2(360.5, 90.5)).all();
        // A model in a laboratory has small numbers too, but starts at the origin.
        on_globe && !low.abs().cmple(self.step.abs()).all()
    }

    /// Gives the grid the system that the file states or, failing that, the one that its numbers suggest.
    pub fn in_crs(self, stated: Option<Crs>, size: UVec2, notes: &mut Notes) -> Self {
        let cell = self.step.abs().max_element();
        let is_degrees_below = |limit: f64| cell < limit && self.could_be_degrees(size);
        let crs = match stated {
            Some(crs) if !crs.system.is_geographic() && is_degrees_below(SMALLEST_CELL_IN_METRES / crs.system.unit) => {
                notes.warnings.push(format!(
                    "it names {crs}, but its cells of {cell:.7} and its coordinates can only be degrees, \
                     and are read so; {SPACING_FLAG}"
                ));
                Crs { height_unit: crs.height_unit, ..System::GUESSED_DEGREES.into() }
            }
            Some(crs) if crs.system.is_geographic() && crs.system.distortion(self.centre(size)).is_none() => {
                notes.warnings.push(format!(
                    "it names {crs}, but its coordinates are too large for degrees, and are read as metres; \
                     {SPACING_FLAG}"
                ));
                Crs { height_unit: crs.height_unit, ..System::GUESSED_METRES.into() }
            }
            Some(crs) => crs,
            None => {
                let is_degrees = is_degrees_below(LARGEST_CELL_IN_DEGREES);
                notes.assumptions.push(Self::guess_note(if is_degrees { "degrees" } else { "metres" }));
                if is_degrees { System::GUESSED_DEGREES } else { System::GUESSED_METRES }.into()
            }
        };
        let place = Self { crs, ..self };
        notes.warnings.extend(place.warnings(size));
        place
    }

    pub fn guess_note(unit: &str) -> String {
        format!("its coordinates are {unit}, as it names no coordinate system; {SPACING_FLAG}")
    }

    fn warnings(&self, size: UVec2) -> impl Iterator<Item = String> {
        let (crs, system) = (&self.crs, &self.crs.system);
        let plain = format!("so one unit is taken for {} m of ground; {SPACING_FLAG}", system.unit);
        let of_system = match system.distortion(self.centre(size)) {
            _ if system.kind == SystemKind::Unknown => {
                Some(format!("its coordinate system, {crs}, is not understood, {plain}"))
            }
            None => Some(format!("it lies outside its coordinate system, {crs}, {plain}")),
            Some(found) => (found.skew > VISIBLE_SKEW).then(|| {
                format!(
                    "its coordinate system, {crs}, shears the ground here by {:.0}°; \
                     `gdalwarp -t_srs EPSG:4326 IN out.tif` straightens it",
                    found.skew
                )
            }),
        };
        let turned = |degrees| format!("its rows run {degrees:.1}° off east, and are drawn as if they ran east");
        self.rotation.map(turned).into_iter().chain(of_system)
    }

    /// Whether the coordinates of this grid mean the same ground in another system, to half a cell or 1.5 m.
    /// Realisations of one datum, such as ETRS89 and WGS 84, agree.
    pub fn agrees_with(&self, other: &Crs, size: UVec2) -> bool {
        const PACE_METRES: f64 = 1.5;
        let (ours, theirs) = (&self.crs.system, &other.system);
        if ours.proj.is_none() || theirs.proj.is_none() {
            let codes_differ = self.crs.epsg.zip(other.epsg).is_some_and(|(ours, theirs)| ours != theirs);
            let names_differ =
                [ours, theirs].iter().all(|it| it.kind == SystemKind::Unknown) && self.crs.name != other.name;
            return ours.has_unit_of(theirs) && !codes_differ && !names_differ;
        }
        if ours == theirs {
            return true;
        }
        let scale = ours.metres_per_unit(self.centre(size));
        let tolerance = PACE_METRES.max(self.spacing(size).min_element() / 2.0);
        [self.first, self.last(size)].into_iter().all(|point| {
            ours.convert(theirs, point).is_some_and(|mut moved| {
                if ours.is_geographic() {
                    moved.x += 360.0 * ((point.x - moved.x) / 360.0).round();
                }
                ((moved - point) * scale).length() <= tolerance
            })
        })
    }
}
