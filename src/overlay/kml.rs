//! KML 2.2 and 2.3: placemarks with points, lines, polygons and tracks. Styles, altitudes and links are left out.

use glam::{DVec2, dvec2};
use roxmltree::Node;

use super::feature::{Feature, Shape};
use crate::sources::fault::{Outcome, fault};

fn is(node: &Node, name: &str) -> bool {
    node.tag_name().name().eq_ignore_ascii_case(name)
}

/// All of an element's text, which comments may have divided.
fn text_of(node: Node) -> String {
    node.descendants().filter(Node::is_text).filter_map(|part| part.text()).collect()
}

/// A longitude, a latitude and perhaps an altitude.
fn position<'a>(node: Node, numbers: impl Iterator<Item = &'a str>) -> Outcome<DVec2> {
    match numbers.map(str::parse).collect::<Result<Vec<f64>, _>>().as_deref() {
        Ok(&[x, y] | &[x, y, _]) => Ok(dvec2(x, y)),
        _ => {
            let line = node.document().text_pos_at(node.range().start).row;
            Err(fault!("line {line}: a position is not a longitude, a latitude and perhaps an altitude"))
        }
    }
}

/// Blanks divide the positions, though some programs write them after a comma too.
fn positions(node: Node) -> Outcome<Vec<DVec2>> {
    let text = Vec::from_iter(text_of(node).split(',').map(str::trim)).join(",");
    text.split_whitespace().map(|each| position(node, each.split_terminator(','))).collect()
}

fn shape(node: Node) -> Outcome<Option<Shape>> {
    if is(&node, "Track") {
        let points = node.children().filter(|child| is(child, "coord")).map(|point| (point, text_of(point)));
        // An empty position marks a moment without a fix.
        let points = points.filter(|(_, text)| !text.trim().is_empty());
        return points
            .map(|(point, text)| position(point, text.split_whitespace()))
            .collect::<Outcome<_>>()
            .map(Shape::line)
            .map(Some);
    }
    let Some(parent) = node.parent().filter(|_| is(&node, "coordinates")) else { return Ok(None) };
    let has_ancestor = |name| parent.ancestors().any(|it| is(&it, name));
    let points = positions(node)?;
    Ok(match parent.tag_name().name() {
        "Point" => points.first().copied().map(Shape::point),
        "LinearRing" if has_ancestor("Polygon") => Some(Shape::ring(points, has_ancestor("innerBoundaryIs"))),
        _ => Some(Shape::line(points)),
    })
}

/// The text of a placemark's own element of that name, or else of such a field in its extended data.
fn value_of(placemark: Node, property: &str) -> Option<String> {
    let is_named = |node: &Node| node.attribute("name").is_some_and(|name| name.eq_ignore_ascii_case(property));
    let value = |field: Node<'_, '_>| text_of(field.children().find(|child| is(child, "value")).unwrap_or(field));
    let own = placemark.children().find(|child| is(child, property));
    own.map(text_of).or_else(|| placemark.descendants().find(is_named).map(value))
}

pub(super) fn read(root: Node, property: &str) -> Outcome<Vec<Feature>> {
    let feature = |placemark: Node| {
        let shapes = placemark.descendants().filter_map(|node| shape(node).transpose()).collect::<Outcome<_>>()?;
        Ok(Feature { shapes, label: value_of(placemark, property) })
    };
    let is_outermost = |node: &Node| !node.ancestors().skip(1).any(|it| is(&it, "Placemark"));
    root.descendants().filter(|node| is(node, "Placemark") && is_outermost(node)).map(feature).collect()
}
