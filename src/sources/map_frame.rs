//! A map's own metres, and how they relate to other coordinate systems and to latitude and longitude.

use glam::{DVec2, dvec2};

use super::crs::{System, Transform};
use super::footprint::Footprint;
use super::heightmap::Heightmap;
use super::hzt::Description;
use super::remote::RemoteFile;
use crate::error::{Error, Result};
use crate::geometry::lat_lon::LatLon;
use crate::terrain::layout::Layout;

/// Points along each side of the map, from which its bounds in degrees are found.
const EDGE_POINTS: u32 = 32;
pub(crate) const NO_PLACE: &str = "the terrain does not know its place on Earth";

/// The map that images and positions are laid on. One from a [`Heightmap`] or a [`RemoteFile`] also knows where on
/// Earth it is, if its files did.
#[derive(Debug, Clone, Copy)]
pub struct MapFrame {
    pub(crate) layout: Layout,
    pub(crate) footprint: Option<Footprint>,
    /// The factor by which its heights were multiplied.
    pub(crate) exaggeration: f64,
}

impl From<Layout> for MapFrame {
    fn from(layout: Layout) -> Self {
        Self { layout, footprint: None, exaggeration: 1.0 }
    }
}

impl From<&Heightmap> for MapFrame {
    fn from(map: &Heightmap) -> Self {
        Self::of(&map.reader.description)
    }
}

impl From<&RemoteFile> for MapFrame {
    fn from(file: &RemoteFile) -> Self {
        Self::of(&file.reader.description)
    }
}

/// Converts between the points of one coordinate system and a map's X and Z.
pub(crate) struct Locator {
    to_own: Transform,
    from_own: Transform,
    origin: DVec2,
    /// Metres of the map per unit of its own system. Z runs south, so the second is negative.
    scale: DVec2,
    /// The longitude of the map's middle, if its own system counts in degrees.
    meridian: Option<f64>,
}

/// The same longitude, within half a turn of another.
pub(crate) fn longitude_near(longitude: f64, other: f64) -> f64 {
    longitude - 360.0 * ((longitude - other) / 360.0).round()
}

impl Locator {
    pub fn to_map(&self, point: DVec2) -> Option<DVec2> {
        let own = self.to_own.apply(point)?;
        let own = own.with_x(self.meridian.map_or(own.x, |meridian| longitude_near(own.x, meridian)));
        Some((own - self.origin) * self.scale)
    }

    pub fn to_system(&self, metres: DVec2) -> Option<DVec2> {
        self.from_own.apply(self.origin + metres / self.scale)
    }

    /// [`Self::to_map`], for a point that comes back to where it was. Far from its area a projection's formulas may
    /// give any numbers.
    pub fn to_map_if_sound(&self, degrees: DVec2) -> Option<DVec2> {
        let metres = self.to_map(degrees)?;
        let back = self.to_system(metres)?;
        let east = (longitude_near(back.x, degrees.x) - degrees.x) * degrees.y.to_radians().cos();
        (east.hypot(back.y - degrees.y) < 0.01).then_some(metres)
    }
}

impl MapFrame {
    fn of(description: &Description) -> Self {
        let footprint = description.footprint.as_ref().map(|stored| stored.footprint);
        let exaggeration = description.exaggeration.filter(|factor| factor.is_normal() && *factor > 0.0);
        Self { layout: description.layout, footprint, exaggeration: exaggeration.unwrap_or(1.0) }
    }

    pub(crate) fn extent(&self) -> DVec2 {
        self.layout.extent().into()
    }

    pub(crate) fn whole(&self) -> [f64; 4] {
        let [east, south] = self.layout.extent();
        [0.0, 0.0, east, south]
    }

    /// Whether a point is on the map, or within half a cell of it.
    pub(crate) fn holds(&self, metres: DVec2) -> bool {
        metres.clamp(DVec2::ZERO, self.extent()).distance(metres) <= DVec2::from(self.layout.spacing).length() / 2.0
    }

    /// The locator for the map's own system.
    pub(crate) fn own_locator(&self) -> Option<Locator> {
        let Footprint { origin, cell, degrees, .. } = self.footprint?;
        let (origin, scale) = (DVec2::from(origin), DVec2::from(self.layout.spacing) / dvec2(cell[0], -cell[1]));
        let meridian = degrees.then(|| origin.x + self.extent().x / 2.0 / scale.x);
        Some(Locator { to_own: Transform::IDENTITY, from_own: Transform::IDENTITY, origin, scale, meridian })
    }

    /// `None` unless both that system and the map's are fully known.
    pub(crate) fn locator(&self, system: &System) -> Option<Locator> {
        let own = self.footprint?.crs().system;
        Some(Locator { to_own: system.transform_to(&own)?, from_own: own.transform_to(system)?, ..self.own_locator()? })
    }

    /// The locator for longitude and latitude on WGS 84, if the map knows its place on Earth.
    pub(crate) fn earth_locator(&self) -> Option<Locator> {
        self.footprint.filter(|footprint| footprint.crs().system.is_on_earth())?;
        self.locator(&System::wgs_84())
    }

    /// The latitude and longitude at X, Z. `None` if the map does not know its place on Earth.
    pub fn lat_lon_at(&self, x: f64, z: f64) -> Option<LatLon> {
        let degrees = self.earth_locator()?.to_system(dvec2(x, z))?;
        Some(LatLon::new(degrees.y, longitude_near(degrees.x, 0.0))).filter(|point| point.is_valid())
    }

    /// The latitude and longitude of the map's centre.
    pub fn centre(&self) -> Option<LatLon> {
        self.lat_lon_at(self.extent().x / 2.0, self.extent().y / 2.0)
    }

    /// The X and Z of a point on Earth, which may be off the map. It fails if the map does not know its place, or if
    /// the point is outside its projection.
    pub fn locate(&self, point: LatLon) -> Result<[f64; 2]> {
        let (locator, centre) = self.earth_locator().zip(self.centre()).ok_or_else(|| {
            Error::Invalid(format!("{point} cannot be placed, as {NO_PLACE}; give the position in the map's metres"))
        })?;
        let metres = locator.to_map_if_sound(dvec2(point.longitude, point.latitude)).map(Into::into);
        metres.ok_or_else(|| Error::Invalid(format!("{point} is far off the map, whose centre is at {centre}")))
    }

    /// West, south, east and north of the map's outer cells, in degrees. Across the antimeridian, west exceeds east.
    pub fn bounds_degrees(&self) -> Option<[f64; 4]> {
        let (locator, centre, cell) = (self.earth_locator()?, self.centre()?, DVec2::from(self.layout.spacing));
        let shares = (0..=EDGE_POINTS).map(|nth| f64::from(nth) / f64::from(EDGE_POINTS));
        let edges = shares.flat_map(|at| [dvec2(at, 0.0), dvec2(at, 1.0), dvec2(0.0, at), dvec2(1.0, at)]);
        let (mut low, mut high) = (DVec2::MAX, DVec2::MIN);
        for point in edges.filter_map(|share| locator.to_system(share * (self.extent() + cell) - cell / 2.0)) {
            let point = point.with_x(longitude_near(point.x, centre.longitude));
            (low, high) = (low.min(point), high.max(point));
        }
        let has_pole = |latitude| {
            locator.meridian.is_none() && locator.to_map_if_sound(dvec2(0.0, latitude)).is_some_and(|at| self.holds(at))
        };
        let (south, north) = (low.y.max(-90.0), high.y.min(90.0));
        Some(match (has_pole(-90.0), has_pole(90.0)) {
            (true, _) => [-180.0, -90.0, 180.0, north],
            (_, true) => [-180.0, south, 180.0, 90.0],
            _ if self.spans_the_globe() => [-180.0, south, 180.0, north],
            _ => [longitude_near(low.x, -1e-9), south, longitude_near(high.x, 1e-9), north],
        })
        .filter(|_| south <= north)
    }

    fn spans_the_globe(&self) -> bool {
        self.footprint.is_some_and(|it| it.degrees && it.cell[0] * f64::from(self.layout.width) > 359.999)
    }

    /// The yaw that looks to true north at the map's centre. It is 0 for a map that does not know its place.
    pub fn true_north(&self) -> f64 {
        let yaw = || {
            let (centre, locator) = (self.centre()?, self.earth_locator()?);
            let at = |north: f64| locator.to_map(dvec2(centre.longitude, (centre.latitude + north).clamp(-90.0, 90.0)));
            let towards = at(0.01)? - at(-0.01)?;
            Some(towards.x.atan2(-towards.y).to_degrees())
        };
        yaw().unwrap_or(0.0)
    }

    /// Where on the map two numbers would lie, if they were an easting and a northing of its files. `None` if that is
    /// off the map.
    #[doc(hidden)]
    pub fn as_own_coordinates(&self, easting: f64, northing: f64) -> Option<[f64; 2]> {
        let locator = self.own_locator().filter(|locator| locator.meridian.is_none())?;
        locator.to_map(dvec2(easting, northing)).filter(|&metres| self.holds(metres)).map(Into::into)
    }

    /// A warning if latitudes and longitudes may land some way from their place.
    #[doc(hidden)]
    pub fn datum_warning(&self) -> Option<&'static str> {
        let system = self.footprint?.crs().system;
        (system.is_on_earth() && system.lacks_datum_shift()).then_some(
            "the terrain's datum has no known shift to WGS 84, so latitudes and longitudes may be some 100 m off; \
             `gdalwarp -t_srs EPSG:4326 IN out.tif` converts it",
        )
    }
}
