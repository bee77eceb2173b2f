//! The names that GDAL, ESRI and the EPSG dataset give to methods of projection and to their parameters.

use super::tree::WktNode;
use crate::sources::crs::projection::{Method, Parameters};

/// Finds the projection method. `conversion` is the node that holds the method and the parameters.
pub(super) fn method(conversion: &WktNode) -> Option<Method> {
    use Method::*;
    Some(match conversion.child(&["PROJECTION", "METHOD"])?.plain_name().as_str() {
        "transversemercator" | "gausskruger" | "transversemercatorcomplex" => Plain("tmerc"),
        "transversemercatorsouthorientated" => Plain("tmerc +axis=wsu"),
        "mercator" | "mercator1sp" | "mercator2sp" | "mercatorvarianta" | "mercatorvariantb" => Mercator,
        "hotineobliquemercator"
        | "hotineobliquemercatorvarianta"
        | "hotineobliquemercatorazimuthnaturalorigin"
        | "rectifiedskeworthomorphicnaturalorigin" => ObliqueMercator { is_centred: false },
        "obliquemercator"
        | "hotineobliquemercatorvariantb"
        | "hotineobliquemercatorazimuthcenter"
        | "rectifiedskeworthomorphiccenter" => ObliqueMercator { is_centred: true },
        "swissobliquecylindrical" => Plain("somerc"),
        "lambertconformalconic"
        | "lambertconformalconic1sp"
        | "lambertconformalconic2sp"
        | "lambertconicconformal1sp"
        | "lambertconicconformal2sp" => Conic("lcc"),
        "albers" | "albersconicequalarea" | "albersequalarea" => Conic("aea"),
        "equidistantconic" => Conic("eqdc"),
        "polarstereographic"
        | "polarstereographicvarianta"
        | "polarstereographicvariantb"
        | "stereographicnorthpole"
        | "stereographicsouthpole" => PolarStereographic,
        "stereographic" => Plain("stere"),
        "obliquestereographic" | "doublestereographic" => Plain("sterea"),
        "lambertazimuthalequalarea" => Plain("laea"),
        "azimuthalequidistant" | "modifiedazimuthalequidistant" => Plain("aeqd"),
        "equirectangular" | "equidistantcylindrical" | "equidistantcylindricalspherical" | "platecarree" => {
            Cylindrical("eqc")
        }
        "cylindricalequalarea" | "lambertcylindricalequalarea" => Cylindrical("cea"),
        "cassini" | "cassinisoldner" => Plain("cass"),
        "polyconic" | "americanpolyconic" => Plain("poly"),
        "newzealandmapgrid" => Plain("nzmg"),
        "krovak" if points_south(conversion) => Plain("krovak +axis=swu"),
        "krovak" | "krovaknorthorientated" => Plain("krovak"),
        "sinusoidal" => Plain("sinu"),
        "millercylindrical" => Plain("mill"),
        "mollweide" => Plain("moll"),
        "robinson" => Plain("robin"),
        "equalearth" => Plain("eqearth"),
        "orthographic" => Plain("ortho"),
        "gnomonic" => Plain("gnom"),
        _ => return None,
    })
}

/// Whether Krovak's projection keeps its own axes, to the south and the west. Version 2 says so by the method's name.
fn points_south(conversion: &WktNode) -> bool {
    let is_unturned = parameter(conversion, &["xyplanerotation"], 1.0) == Some(0.0);
    let has_south_axis = conversion.child(&["AXIS"]).is_some_and(|axis| axis.text(1).eq_ignore_ascii_case("south"));
    is_unturned || has_south_axis || conversion.is(&["CONVERSION"])
}

/// The value of the parameter whose name begins with one of these, in metres or radians. `unit` is for one that names
/// none.
fn parameter(conversion: &WktNode, names: &[&str], unit: f64) -> Option<f64> {
    let has_name =
        |node: &&WktNode| node.is(&["PARAMETER"]) && names.iter().any(|it| node.plain_name().starts_with(it));
    let node = conversion.children.iter().find(has_name)?;
    Some(node.number(1)? * node.unit().unwrap_or(unit))
}

/// Reads the projection's parameters. The units are the system's own, in radians for angles and metres for lengths.
pub(super) fn parameters(conversion: &WktNode, angle_unit: f64, length_unit: f64) -> Parameters {
    let angle = |names: &[&str]| parameter(conversion, names, angle_unit).map(degrees);
    let length = |names: &[&str]| parameter(conversion, names, length_unit);
    Parameters {
        longitude: angle(&["centralmeridian", "longitudeof"]),
        latitude: angle(&[
            "latitudeoforigin",
            "latitudeofcent",
            "latitudeofnatural",
            "latitudeoffalse",
            "latitudeofproj",
        ]),
        parallels: [
            angle(&["standardparallel1", "latitudeof1st", "latitudeofstandard"]),
            angle(&["standardparallel2", "latitudeof2nd"]),
        ],
        scale: parameter(conversion, &["scalefactor"], 1.0),
        azimuth: angle(&["azimuth"]),
        grid_angle: angle(&["rectifiedgridangle", "xyplanerotation", "anglefromrectified"]),
        false_origin: [length(&["falseeasting", "eastingat"]), length(&["falsenorthing", "northingat"])],
    }
}

/// Converts to degrees, rounded to a tenth of a millimetre on the ground so that a pole stays at 90°.
pub(super) fn degrees(radians: f64) -> f64 {
    (radians.to_degrees() * 1e9).round() / 1e9
}
