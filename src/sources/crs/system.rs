//! Computes with a coordinate system: measures the ground in it, and converts points from it.

use arrayvec::ArrayString;
use glam::{DVec2, DVec3, dvec2, dvec3};
use proj4rs::Proj;
use proj4rs::adaptors::transform_xy;

/// A definition in the syntax of the PROJ library. It is of fixed size so that a system can be copied.
pub(crate) type ProjString = ArrayString<512>;

/// A scale this near to 1 along both axes counts as 1, so that the metres of UTM and of national grids stay whole.
const TRUE_SCALE: f64 = 0.005;
/// The semi-major and semi-minor axis, in metres.
const WGS_84: (f64, f64) = (6_378_137.0, 6_356_752.314_245_179);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SystemKind {
    /// Longitude and latitude.
    Geographic,
    /// A projection, or a site's own grid.
    Plane,
    /// A projection that the library cannot compute. It is measured as a plane.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct System {
    pub kind: SystemKind,
    /// The system's PROJ string. Without one, points cannot be converted to another system.
    pub proj: Option<ProjString>,
    /// Degrees per unit of a geographic system, and metres per unit of any other.
    pub unit: f64,
    /// Whether the file named no system, so that this one was guessed from the coordinates.
    pub is_guessed: bool,
}

impl System {
    pub const UNKNOWN: Self = Self { kind: SystemKind::Unknown, ..Self::plane(1.0) };
    pub const GUESSED_METRES: Self = Self { is_guessed: true, ..Self::plane(1.0) };
    pub const GUESSED_DEGREES: Self = Self { is_guessed: true, ..Self::DEGREES };
    /// Longitude and latitude on no named datum. Distances are measured on WGS 84.
    pub const DEGREES: Self = Self { kind: SystemKind::Geographic, ..Self::plane(1.0) };

    pub const fn plane(unit: f64) -> Self {
        Self { kind: SystemKind::Plane, proj: None, unit, is_guessed: false }
    }

    pub fn from_proj(definition: &str) -> Self {
        let definition = without_grids(definition);
        match (Proj::from_proj_string(&definition), ProjString::from(&definition)) {
            (Ok(parsed), Ok(proj)) if parsed.is_latlong() => Self { proj: Some(proj), ..Self::DEGREES },
            (Ok(parsed), Ok(proj)) if parsed.has_inverse() && !parsed.is_geocent() => {
                Self { proj: Some(proj), ..Self::plane(parsed.to_meter()) }
            }
            _ => {
                // The library still knows the unit, if it is asked about some other projection.
                let unit = definition.split(' ').find(|word| is_unit(word)).unwrap_or_default();
                let parsed = Proj::from_proj_string(&format!("+proj=merc +ellps=WGS84 {unit}"));
                Self { unit: parsed.map_or(1.0, |parsed| parsed.to_meter()), ..Self::UNKNOWN }
            }
        }
    }

    /// Longitude and latitude on a datum, which is given as part of a PROJ string.
    pub fn degrees_on(datum: &str) -> Self {
        Some(Self::from_proj(&format!("+proj=longlat {datum}"))).filter(Self::is_geographic).unwrap_or(Self::DEGREES)
    }

    /// The part of a geographic system's PROJ string that gives the ellipsoid and the datum.
    pub fn datum(&self) -> Option<String> {
        Some(self.proj.filter(|_| self.is_geographic())?.replace("+proj=longlat", "").trim().into())
    }

    /// The same system counted in another unit. A unit that is not a positive length is ignored.
    pub fn with_unit(self, unit: f64) -> Self {
        match self.proj {
            _ if !(unit.is_normal() && unit > 0.0) || (unit / self.unit - 1.0).abs() < 1e-12 => self,
            Some(proj) if !self.is_geographic() => {
                let kept: Vec<_> = proj.split(' ').filter(|word| !is_unit(word)).collect();
                Self::from_proj(&format!("{} +to_meter={unit}", kept.join(" ")))
            }
            _ => Self { unit, ..self },
        }
    }

    pub fn is_geographic(&self) -> bool {
        self.kind == SystemKind::Geographic
    }

    fn parsed(&self) -> Option<Proj> {
        Proj::from_proj_string(&self.proj?).ok()
    }

    /// The factor to the projection library's units, which are radians for angles.
    fn library_units(&self) -> f64 {
        if self.is_geographic() { self.unit.to_radians() } else { 1.0 }
    }

    /// Longitude and latitude on WGS 84.
    pub fn wgs_84() -> Self {
        Self::from_proj("+proj=longlat +datum=WGS84")
    }

    /// What converts this system's points to another's, if both are fully known.
    pub fn transform_to(&self, to: &Self) -> Option<Transform> {
        let is_same = (self.proj?, self.unit) == (to.proj?, to.unit);
        let ends = [(self.parsed()?, self.library_units()), (to.parsed()?, to.library_units())];
        Some(Transform((!is_same).then(|| Box::new(ends))))
    }

    /// A point of this system in another, if both are fully known and it lies within both.
    pub fn convert(&self, to: &Self, point: DVec2) -> Option<DVec2> {
        self.transform_to(to)?.apply(point)
    }

    /// Whether it is known to measure the Earth, and not the Moon, a planet or a building site.
    pub fn is_on_earth(&self) -> bool {
        self.parsed().map_or(self.is_geographic(), |it| (it.ellipse_parameters().0 / WGS_84.0 - 1.0).abs() < 0.005)
    }

    /// Whether it has an older ellipsoid than WGS 84's, and does not say how far its datum is from that.
    pub fn lacks_datum_shift(&self) -> bool {
        let is_old = |(a, b): (f64, f64)| a != b && (a - WGS_84.0).abs() > 3.0;
        let has_shift = |proj: ProjString| ["+towgs84", "+datum", "+nadgrids"].iter().any(|key| proj.contains(key));
        self.parsed().is_some_and(|it| is_old(it.ellipse_parameters())) && !self.proj.is_some_and(has_shift)
    }

    /// Whether two systems count in the same unit. It is all that can be compared where one is not fully known.
    pub fn has_unit_of(&self, other: &Self) -> bool {
        self.is_geographic() == other.is_geographic() && (self.unit / other.unit - 1.0).abs() < 1e-3
    }

    /// The scale and skew of the ground at a point. `None` if the point is outside the projection.
    pub fn distortion(&self, point: DVec2) -> Option<Distortion> {
        let parsed = self.parsed();
        let (a, b) = parsed.as_ref().map_or(WGS_84, Proj::ellipse_parameters);
        // A sphere the size of the Earth only simplifies a projection's formulas: the ground is still an ellipsoid.
        let ground = if a == b && (a / WGS_84.0 - 1.0).abs() < 0.005 { WGS_84 } else { (a, b) };
        if self.is_geographic() {
            let radians = self.unit.to_radians();
            let latitude = Some(point.y * radians).filter(|latitude| latitude.abs() <= std::f64::consts::FRAC_PI_2)?;
            return Some(Distortion { metres_per_unit: metres_per_radian(ground, latitude) * radians, skew: 0.0 });
        }
        let Some(parsed) = parsed else {
            return Some(Distortion { metres_per_unit: DVec2::splat(self.unit), skew: 0.0 });
        };

        // This geographic system has no datum, so the angles stay on the projection's own.
        let angles = Proj::from_proj_string(&format!("+proj=longlat +a={a} +b={b}")).ok()?;
        let in_space = |point: DVec2| Some(geocentric(ground, transform_xy(&parsed, &angles, point.x, point.y).ok()?));
        // The inverse formulas are series or iterations, good to a millimetre or so. A long chord averages that out.
        let reach = a / 2000.0 / self.unit;
        let chord = |axis: DVec2| Some(in_space(point + axis * reach)? - in_space(point - axis * reach)?);
        let (across, up) = (chord(DVec2::X)?, chord(DVec2::Y)?);
        let scale = dvec2(across.length(), up.length()) / (2.0 * reach);
        let is_true = (scale / self.unit).abs_diff_eq(DVec2::ONE, TRUE_SCALE);
        let metres_per_unit = if is_true { DVec2::splat(self.unit) } else { scale };
        let skew = (across.angle_between(up).to_degrees() - 90.0).abs();
        (scale.x.is_normal() && scale.y.is_normal()).then_some(Distortion { metres_per_unit, skew })
    }

    /// Metres of ground per unit of X and of Y at a point. Outside the projection it is the length of the unit.
    pub fn metres_per_unit(&self, point: DVec2) -> DVec2 {
        let plain = if self.is_geographic() { f64::NAN } else { self.unit };
        self.distortion(point).map_or(DVec2::splat(plain), |found| found.metres_per_unit)
    }
}

/// Converts points between two systems, with their datum shift. It holds each one's projection and its factor to the
/// library's units, unless the two are the same.
pub(crate) struct Transform(Option<Box<[(Proj, f64); 2]>>);

impl Transform {
    pub const IDENTITY: Self = Self(None);

    /// `None` if the point lies outside either system.
    pub fn apply(&self, point: DVec2) -> Option<DVec2> {
        let Some([(from, from_units), (to, to_units)]) = self.0.as_deref() else { return Some(point) };
        let converted = DVec2::from(transform_xy(from, to, point.x * from_units, point.y * from_units).ok()?);
        Some(converted / *to_units).filter(|point| point.is_finite())
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Distortion {
    /// Metres of ground per unit, along X and along Y.
    pub metres_per_unit: DVec2,
    /// How far the axes are from a right angle on the ground, in degrees.
    pub skew: f64,
}

fn is_unit(word: &str) -> bool {
    word.starts_with("+units=") || word.starts_with("+to_meter=")
}

/// Removes datum-shift and geoid grids, whose files are not shipped. NAD27's grid is replaced by its mean shift.
fn without_grids(definition: &str) -> String {
    let words = definition.split_whitespace().filter_map(|word| match word.split('=').next()? {
        "+nadgrids" if word == "+nadgrids=@null" => Some(word),
        "+nadgrids" | "+geoidgrids" | "+geoid_crs" | "+no_defs" | "+type" | "+wktext" | "+title" => None,
        "+datum" if word.eq_ignore_ascii_case("+datum=NAD27") => Some("+ellps=clrk66 +towgs84=-8,160,176"),
        _ => Some(word),
    });
    words.collect::<Vec<_>>().join(" ")
}

/// Metres of ground per radian at a latitude, along the parallel and along the meridian.
fn metres_per_radian((a, b): (f64, f64), latitude: f64) -> DVec2 {
    let e2 = 1.0 - (b / a).powi(2);
    let w2 = 1.0 - e2 * latitude.sin().powi(2);
    a / w2.sqrt() * dvec2(latitude.cos(), (1.0 - e2) / w2)
}

/// A point of an ellipsoid, in metres from its centre.
fn geocentric((a, b): (f64, f64), (longitude, latitude): (f64, f64)) -> DVec3 {
    let e2 = 1.0 - (b / a).powi(2);
    let normal = a / (1.0 - e2 * latitude.sin().powi(2)).sqrt();
    normal * dvec3(latitude.cos() * longitude.cos(), latitude.cos() * longitude.sin(), (1.0 - e2) * latitude.sin())
}
