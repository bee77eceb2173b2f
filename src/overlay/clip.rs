//! Clips lines and rings to a box.

use glam::DVec2;

/// The runs of a line within the box (Liang and Barsky, 1984).
pub(super) fn clip_line(points: &[DVec2], [low, high]: [DVec2; 2]) -> Vec<Vec<DVec2>> {
    let mut runs: Vec<Vec<DVec2>> = Vec::new();
    for &[from, to] in points.array_windows() {
        if from.max(to).cmplt(low).any() || from.min(to).cmpgt(high).any() {
            continue;
        }
        let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
        for axis in (0..2).filter(|&axis| from[axis] != to[axis]) {
            let [a, b] = [low, high].map(|side| (side[axis] - from[axis]) / (to[axis] - from[axis]));
            (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
        }
        let [first, last] = [enters, leaves].map(|share| from.lerp(to, share));
        match runs.last_mut() {
            _ if enters > leaves => {}
            Some(run) if run.last() == Some(&first) => run.push(last),
            _ => runs.push(vec![first, last]),
        }
    }
    runs
}

/// The part of a ring within the box (Sutherland and Hodgman, 1974). It runs along the box where the ring is outside.
pub(super) fn clip_ring(points: &[DVec2], corners: [DVec2; 2]) -> Vec<DVec2> {
    let mut ring = points.to_vec();
    for (axis, side) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let limit = corners[side][axis];
        let is_inside = |point: DVec2| if side == 0 { point[axis] >= limit } else { point[axis] <= limit };
        let mut kept = Vec::new();
        for (&from, &to) in ring.last().into_iter().chain(&ring).zip(&ring) {
            if is_inside(from) != is_inside(to) {
                let mut crossing = from.lerp(to, (limit - from[axis]) / (to[axis] - from[axis]));
                crossing[axis] = limit;
                kept.push(crossing);
            }
            kept.extend(is_inside(to).then_some(to));
        }
        ring = kept;
    }
    ring
}
