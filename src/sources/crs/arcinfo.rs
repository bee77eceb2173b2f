//! ArcInfo's old form of `.prj`, which has a keyword and a value on each line.

use super::definition::Crs;
use super::{System, units};

/// Parses an ArcInfo `.prj`. Returns `None` if the text is not of this form.
pub(super) fn read(text: &str) -> Option<Crs> {
    let text = text.to_ascii_uppercase();
    let value = |keyword: &str| {
        let mut lines = text.split(['\n', '\r']).filter_map(|line| line.trim().split_once(char::is_whitespace));
        lines.find(|(word, _)| *word == keyword).map(|(_, value)| value.trim())
    };
    let number = |keyword: &str| value(keyword)?.parse::<f64>().ok();
    let (projection, unit) = (value("PROJECTION"), value("UNITS"));
    let system = match (projection.or(unit.map(|_| ""))?, unit, number("ZONE")) {
        (_, Some("DS"), _) => System::DEGREES.with_unit(1.0 / 3600.0),
        ("GEOGRAPHIC", ..) | (_, Some("DD"), _) => System::DEGREES,
        ("UTM", _, Some(zone)) => {
            let south = if zone < 0.0 || number("YSHIFT") == Some(1e7) { "+south" } else { "" };
            let datum = value("DATUM").filter(|datum| ["NAD27", "NAD83"].contains(datum)).unwrap_or("WGS84");
            System::from_proj(&format!("+proj=utm +zone={} {south} +datum={datum}", zone.abs()))
        }
        // All of these are true to scale.
        ("UTM" | "STATEPLANE" | "", ..) => System::plane(1.0),
        _ => System::UNKNOWN,
    };
    let system = unit.and_then(units::named_unit_metres).map_or(system, |unit| system.with_unit(unit));
    let name = [projection, value("ZONE")].into_iter().flatten().collect::<Vec<_>>().join(" ");
    Some(Crs { height_unit: value("ZUNITS").and_then(units::named_unit_metres), ..system.into() }.named(&name))
}
