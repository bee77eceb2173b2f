//! Clips a convex polygon along a line, by Sutherland and Hodgman's method.

use super::super::mesh_builder::Point;

/// The part of a polygon where a linear distance is not negative. `distance` gives it for the index of a corner.
/// Nothing is left of a polygon that only touches the line.
pub(super) fn clip(polygon: &[Point], distance: impl Fn(usize) -> f32) -> Vec<Point> {
    let mut kept = Vec::new();
    for (i, j) in (0..polygon.len()).map(|i| (i, (i + 1) % polygon.len())) {
        kept.extend((distance(i) >= 0.0).then_some(polygon[i]));
        if distance(i) * distance(j) < 0.0 {
            // Interpolate from the same end in both triangles that share an edge, so that they get the same point.
            let (i, j) = if polygon[i].position.to_array() < polygon[j].position.to_array() { (i, j) } else { (j, i) };
            let (a, b, t) = (polygon[i], polygon[j], distance(i) / (distance(i) - distance(j)));
            let (position, normal) = (a.position.lerp(b.position, t), a.normal.lerp(b.normal, t));
            kept.push(Point { position, normal, uv: a.uv.lerp(b.uv, t), tint: a.tint.lerp(b.tint, t), ..a });
        }
    }
    if kept.len() < 3 { Vec::new() } else { kept }
}
