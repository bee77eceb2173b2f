//! GeoJSON (RFC 7946), with the `crs` member of its older form, and as a sequence of texts (RFC 8142).

use glam::{DVec2, dvec2};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::feature::{Feature, Shape};
use crate::sources::crs::{Crs, System};
use crate::sources::fault::{Outcome, fault};

/// Any object of GeoJSON. Other members are skipped without being kept.
#[derive(Deserialize)]
struct Object {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default, alias = "geometries")]
    features: Vec<Option<Object>>,
    geometry: Option<Box<Object>>,
    coordinates: Option<Value>,
    properties: Option<Value>,
    crs: Option<Value>,
}

fn list(value: &Value) -> Outcome<&[Value]> {
    value.as_array().map(Vec::as_slice).ok_or_else(|| fault!("its coordinates are not nested as their type needs"))
}

fn position(value: &Value) -> Outcome<DVec2> {
    let number = |nth: usize| value.get(nth).and_then(Value::as_f64);
    number(0)
        .zip(number(1))
        .map(|(x, y)| dvec2(x, y))
        .ok_or_else(|| fault!("it has a position that is not two numbers"))
}

fn positions(value: &Value) -> Outcome<Vec<DVec2>> {
    list(value)?.iter().map(position).collect()
}

fn add_shapes(kind: &str, coordinates: &Value, shapes: &mut Vec<Shape>) -> Outcome<()> {
    match (kind, kind.strip_prefix("multi")) {
        _ if list(coordinates)?.is_empty() => {}
        (_, Some(each)) => list(coordinates)?.iter().try_for_each(|part| add_shapes(each, part, shapes))?,
        ("point", _) => shapes.push(Shape::point(position(coordinates)?)),
        ("linestring", _) => shapes.push(Shape::line(positions(coordinates)?)),
        ("polygon", _) => {
            for (nth, ring) in list(coordinates)?.iter().enumerate() {
                shapes.push(Shape::ring(positions(ring)?, nth > 0));
            }
        }
        _ => return Err(fault!("{kind:?} is not a type of GeoJSON")),
    }
    Ok(())
}

impl Object {
    fn kind(&self) -> Outcome<String> {
        let kind = self.kind.as_deref().map(str::to_lowercase).filter(|kind| kind != "topology");
        kind.ok_or_else(|| {
            fault!("it is JSON but not GeoJSON; `ogr2ogr -t_srs EPSG:4326 out.geojson IN` may convert it")
        })
    }

    fn add_geometry(&self, shapes: &mut Vec<Shape>) -> Outcome<()> {
        match (self.kind()?.as_str(), &self.coordinates) {
            ("geometrycollection", _) => self.features.iter().flatten().try_for_each(|part| part.add_geometry(shapes)),
            (kind, Some(coordinates)) => add_shapes(kind, coordinates, shapes),
            (kind, None) => Err(fault!("its {kind:?} has no coordinates")),
        }
    }

    fn add_features(&self, property: &str, features: &mut Vec<Feature>) -> Outcome<()> {
        let geometry = match self.kind()?.as_str() {
            "featurecollection" => {
                return self.features.iter().flatten().try_for_each(|each| each.add_features(property, features));
            }
            "feature" => self.geometry.as_deref(),
            _ => Some(self),
        };
        let label = self.properties.as_ref().and_then(Value::as_object).and_then(|all| value_of(all, property));
        let mut feature = Feature { shapes: Vec::new(), label };
        geometry.into_iter().try_for_each(|geometry| geometry.add_geometry(&mut feature.shapes))?;
        features.push(feature);
        Ok(())
    }

    /// The system that it names, as in `urn:ogc:def:crs:EPSG::2056`, unless that is longitude and latitude on WGS 84.
    fn system(&self) -> Outcome<Option<System>> {
        let Some(crs) = self.crs.as_ref().filter(|crs| !crs.is_null()) else { return Ok(None) };
        let properties = &crs["properties"];
        let name = properties["name"].as_str().map_or_else(|| properties["code"].to_string(), Into::into);
        if name.to_uppercase().ends_with("CRS84") {
            return Ok(None);
        }
        let code = name.rsplit([':', '/']).next().and_then(|code| code.parse().ok());
        let system = code.map(|code| Crs::from_epsg(code).system).filter(|system| system.proj.is_some());
        system.map(Some).ok_or_else(|| fault!("its coordinate system, {name:?}, is not known"))
    }
}

fn value_of(properties: &Map<String, Value>, name: &str) -> Option<String> {
    let in_any_case = || properties.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value);
    match properties.get(name).or_else(in_any_case)? {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

pub(super) fn read(text: &str, property: &str) -> Outcome<(Vec<Feature>, Option<System>)> {
    let (mut features, mut system) = (Vec::new(), None);
    for object in text.split('\u{1e}').flat_map(|part| serde_json::Deserializer::from_str(part).into_iter::<Object>()) {
        let object = object.map_err(|error| fault!("its JSON is damaged, or is not GeoJSON: {error}"))?;
        system = system.or(object.system()?);
        object.add_features(property, &mut features)?;
    }
    Ok((features, system))
}
