//! A centripetal Catmull–Rom spline, which passes through its points and makes no loop or cusp between them.
//! Its height is monotone from each point to the next.

use glam::{DVec3, Vec3Swizzles};

/// A span is cut into equal steps that stray from it by at most so many metres, and are no longer than the second.
const TOLERANCE: f64 = 0.015;
const LONGEST_STEP: f64 = 32.0;

/// The Hermite tangent at `at` for the span that leads on to `after`. Knots go by the root of the distance in plan.
fn tangent(before: DVec3, at: DVec3, after: DVec3) -> DVec3 {
    let [back, on] = [at - before, after - at].map(|chord| chord.xz().length().sqrt());
    let [arriving, leaving] = [(at - before) / back, (after - at) / on];
    let slope = arriving - (after - before) / (back + on) + leaving;
    // Fritsch and Carlson's limit, so that a level span stays level beside a steep one.
    let steepest = if arriving.y * leaving.y > 0.0 { 3.0 * arriving.y.abs().min(leaving.y.abs()) } else { 0.0 };
    slope.with_y(slope.y.max(-steepest).min(steepest)) * on
}

/// The points of a line along the spline, in metres. No two neighbours among `points` may share their X and Z.
/// Only exactly rounded operations enter, so the line has the same bits on every machine.
pub(super) fn tessellate(points: &[DVec3]) -> impl Iterator<Item = DVec3> {
    let spans = (1..points.len()).flat_map(|end| {
        let (b, c) = (points[end - 1], points[end]);
        // The line runs straight on past its ends.
        let a = end.checked_sub(2).map_or(2.0 * b - c, |before| points[before]);
        let d = points.get(end + 1).copied().unwrap_or(2.0 * c - b);
        let (leaving, arriving) = (tangent(a, b, c), -tangent(d, c, b));
        let (square, cube) = (3.0 * (c - b) - 2.0 * leaving - arriving, 2.0 * (b - c) + leaving + arriving);
        // A chord strays by at most an eighth of the second derivative, which is greatest at an end.
        let bend = (2.0 * square).length().max((2.0 * square + 6.0 * cube).length());
        let steps = (bend / (8.0 * TOLERANCE)).sqrt().max(b.distance(c) / LONGEST_STEP).ceil();
        (0..steps as u64).map(move |step| step as f64 / steps).map(move |t| b + t * (leaving + t * (square + t * cube)))
    });
    spans.chain(points.last().copied())
}
