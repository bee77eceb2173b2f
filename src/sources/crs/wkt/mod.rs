//! Well-known text (WKT) of version 1, ESRI's dialect of it, and version 2.

mod method;
mod tree;

use self::method::degrees;
use self::tree::WktNode;
use super::definition::Crs;
use super::{System, SystemKind, datums, projection};

const PROJECTED: &[&str] = &["PROJCS", "PROJCRS", "PROJECTEDCRS"];
const GEOGRAPHIC: &[&str] = &["GEOGCS", "GEOGCRS", "GEOGRAPHICCRS", "GEODCRS", "GEODETICCRS"];
const LOCAL: &[&str] = &["LOCAL_CS", "ENGCRS", "ENGINEERINGCRS"];
const VERTICAL: &[&str] = &["VERT_CS", "VERTCS", "VERTCRS", "VERTICALCRS"];
const BASE: &[&str] = &["GEOGCS", "BASEGEOGCRS", "BASEGEODCRS"];
const UNIT: &[&str] = &["UNIT", "LENGTHUNIT", "ANGLEUNIT"];
const DEGREE: f64 = std::f64::consts::PI / 180.0;

impl WktNode {
    /// Metres or radians per unit. Version 2 may give the unit with each axis.
    fn unit(&self) -> Option<f64> {
        let unit = self.child(UNIT).or_else(|| self.child(&["AXIS"])?.child(UNIT))?.number(1)?;
        // A degree is written in radians, to as few as six digits.
        Some(if (unit / DEGREE - 1.0).abs() < 1e-5 { DEGREE } else { unit }).filter(|unit| unit.is_normal())
    }

    fn epsg(&self) -> Option<u16> {
        self.child(&["AUTHORITY", "ID"]).filter(|id| id.text(0).eq_ignore_ascii_case("epsg"))?.text(1).parse().ok()
    }

    /// The part of a PROJ string that gives a geographic system's ellipsoid, datum and prime meridian.
    fn datum(&self) -> Option<String> {
        if let Some(listed) = self.epsg().and_then(|code| Crs::from_epsg(code).system.datum()) {
            return Some(listed);
        }
        let ellipsoid = self.find(&["SPHEROID", "ELLIPSOID"])?;
        let mut datum =
            projection::ellipsoid(ellipsoid.number(1)? * ellipsoid.unit().unwrap_or(1.0), ellipsoid.number(2)?);
        if let Some(meridian) = self.child(&["PRIMEM", "PRIMEMERIDIAN"]).filter(|it| it.number(1) != Some(0.0)) {
            datum += &format!(" +pm={}", degrees(meridian.number(1)? * meridian.unit().unwrap_or(DEGREE)));
        }
        if let Some(shift) = self.find(&["TOWGS84"]) {
            let numbers: Vec<_> = (0..7).map(|index| shift.number(index).unwrap_or(0.0).to_string()).collect();
            datum += &format!(" +towgs84={}", numbers.join(","));
        } else if let Some(code) = self.find(&["DATUM"]).and_then(|named| datums::code_of(named.text(0)))
            && !datum.contains("+pm")
        {
            return Crs::from_epsg(code).system.datum();
        }
        Some(datum)
    }

    /// Builds a projected system from its method and parameters.
    fn projection(&self) -> Option<System> {
        let (base, conversion) = (self.child(BASE)?, self.child(&["CONVERSION"]).unwrap_or(self));
        let parameters = method::parameters(conversion, base.unit().unwrap_or(DEGREE), self.unit().unwrap_or(1.0));
        Some(parameters.system(method::method(conversion)?, &base.datum()?))
    }

    fn system(&self) -> System {
        if self.is(GEOGRAPHIC) {
            let system = self.datum().map_or(System::DEGREES, |datum| System::degrees_on(&datum));
            return system.with_unit(self.unit().map_or(1.0, |unit| unit / DEGREE));
        }
        let coded =
            self.epsg().map(|code| Crs::from_epsg(code).system).filter(|system| system.kind == SystemKind::Plane);
        let method = self.find(&["PROJECTION", "METHOD"]).map(|method| method.text(0));
        let system = match (coded, method) {
            (Some(coded), _) => coded,
            _ if self.is(LOCAL) => System::plane(1.0),
            (_, method) if [self.text(0), method.unwrap_or_default()].into_iter().any(Crs::names_web_mercator) => {
                Crs::web_mercator().system
            }
            _ => self.projection().unwrap_or(System::UNKNOWN),
        };
        self.unit().map_or(system, |unit| system.with_unit(unit))
    }

    /// A vertical system's metres per unit, which is negative for depths.
    fn height_unit(&self) -> Option<f64> {
        let is_down = |child: &Self| match child.keyword.as_str() {
            "AXIS" => child.text(1).eq_ignore_ascii_case("down"),
            "PARAMETER" => child.text(0).eq_ignore_ascii_case("direction") && child.number(1) == Some(-1.0),
            _ => false,
        };
        self.unit().map(|unit| if self.children.iter().any(is_down) { -unit } else { unit })
    }
}

/// Parses WKT. Returns `None` if the text is not WKT, or has no horizontal system.
pub(super) fn read(text: &str) -> Option<Crs> {
    let root = WktNode::parse(text)?;
    let map = root.find(&[PROJECTED, GEOGRAPHIC, LOCAL].concat())?;
    let height_unit = root.find(VERTICAL).and_then(WktNode::height_unit);
    Some(Crs { epsg: map.epsg(), wkt: Some(text.into()), height_unit, ..map.system().into() }.named(map.text(0)))
}
