//! GPX 1.0 and 1.1: waypoints, routes and tracks.

use glam::{DVec2, dvec2};
use roxmltree::Node;

use super::feature::{Feature, Shape};
use crate::sources::fault::{Outcome, fault};

fn children<'a, 'b>(node: Node<'a, 'b>, name: &'a str) -> impl Iterator<Item = Node<'a, 'b>> {
    node.children().filter(move |child| child.tag_name().name().eq_ignore_ascii_case(name))
}

fn position(point: Node) -> Outcome<DVec2> {
    let degrees = |name| point.attribute(name)?.trim().parse().ok();
    degrees("lon").zip(degrees("lat")).map(|(x, y)| dvec2(x, y)).ok_or_else(|| {
        let line = point.document().text_pos_at(point.range().start).row;
        fault!("line {line}: a point needs the numbers lat and lon")
    })
}

fn line(parent: Node, point_name: &str) -> Outcome<Shape> {
    children(parent, point_name).map(position).collect::<Outcome<_>>().map(Shape::line)
}

pub(super) fn read(root: Node, property: &str) -> Outcome<Vec<Feature>> {
    let feature = |node: Node| {
        let shapes = match node.tag_name().name() {
            "wpt" => vec![Shape::point(position(node)?)],
            "rte" => vec![line(node, "rtept")?],
            "trk" => children(node, "trkseg").map(|segment| line(segment, "trkpt")).collect::<Outcome<_>>()?,
            _ => return Ok(Feature::default()),
        };
        Ok(Feature { shapes, label: children(node, property).find_map(|child| child.text()).map(Into::into) })
    };
    root.children().filter(Node::is_element).map(feature).collect()
}
