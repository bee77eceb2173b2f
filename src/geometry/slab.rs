//! Where a ray crosses a box, by the slab method.

use glam::DVec3;

/// The part of the stretch of a ray, between two multiples of `along`, that lies in a box.
#[inline]
pub(crate) fn clip_to_box(from: DVec3, along: DVec3, [min, max]: [DVec3; 2], stretch: [f64; 2]) -> Option<[f64; 2]> {
    let is_still = along.cmpeq(DVec3::ZERO);
    let [a, b] = [min, max].map(|corner| (corner - from) / along);
    let enters = DVec3::select(is_still, DVec3::NEG_INFINITY, a.min(b)).max_element().max(stretch[0]);
    let leaves = DVec3::select(is_still, DVec3::INFINITY, a.max(b)).min_element().min(stretch[1]);
    let is_beside = (is_still & (from.cmplt(min) | from.cmpgt(max))).any();
    (!is_beside && enters <= leaves).then_some([enters, leaves])
}

/// The cells of a unit grid that a stretch of a ray crosses, in order, by Amanatides and Woo's method. Each comes with
/// its own part of the stretch. The stretch must be finite.
pub(crate) fn cells_along(
    from: DVec3,
    along: DVec3,
    [start, end]: [f64; 2],
) -> impl Iterator<Item = (DVec3, [f64; 2])> {
    let ahead = DVec3::select(along.cmpgt(DVec3::ZERO), DVec3::ONE, DVec3::ZERO);
    let mut next = Some(((from + along * start).floor(), start));
    std::iter::from_fn(move || {
        let (cell, enters) = next?;
        let exits = DVec3::select(along.cmpeq(DVec3::ZERO), DVec3::INFINITY, (cell + ahead - from) / along);
        let leaves = exits.min_element().max(enters);
        next = (leaves < end).then(|| (cell + DVec3::AXES[exits.min_position()] * (2.0 * ahead - 1.0), leaves));
        Some((cell, [enters, leaves.min(end)]))
    })
}
