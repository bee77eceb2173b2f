//! The shapes of an overlay, in any coordinates.

use glam::{DVec2, dvec2};

use super::clip::{clip_line, clip_ring};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ShapeKind {
    Point,
    Line,
    /// A closed outline. Those of areas all run one way round, and those of holes the other.
    Ring {
        is_hole: bool,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Shape {
    pub kind: ShapeKind,
    pub points: Vec<DVec2>,
}

#[derive(Debug, Default)]
pub(super) struct Feature {
    pub shapes: Vec<Shape>,
    pub label: Option<String>,
}

impl Shape {
    pub fn point(at: DVec2) -> Self {
        Self { kind: ShapeKind::Point, points: vec![at] }
    }

    pub fn line(points: Vec<DVec2>) -> Self {
        Self { kind: ShapeKind::Line, points }
    }

    /// Files do not keep to one direction, so it is set here.
    pub fn ring(points: Vec<DVec2>, is_hole: bool) -> Self {
        let mut ring = Self { kind: ShapeKind::Ring { is_hole }, points };
        let first = ring.points.first().copied().unwrap_or_default();
        if (ring.segments().map(|(from, to)| (from - first).perp_dot(to - first)).sum::<f64>() < 0.0) != is_hole {
            ring.points.reverse();
        }
        ring
    }

    pub fn is_ring(&self) -> bool {
        matches!(self.kind, ShapeKind::Ring { .. })
    }

    pub fn segments(&self) -> impl Iterator<Item = (DVec2, DVec2)> {
        let closing = self.points.last().zip(self.points.first()).filter(|_| self.is_ring());
        self.points.windows(2).map(|pair| (pair[0], pair[1])).chain(closing.map(|(&last, &first)| (last, first)))
    }

    /// The parts of it that are within a box.
    pub fn clipped(&self, corners @ [low, high]: [DVec2; 2]) -> Vec<Self> {
        let (least, most) = self.points.iter().fold((DVec2::MAX, DVec2::MIN), |(a, b), &it| (a.min(it), b.max(it)));
        if least.cmpgt(high).any() || most.cmplt(low).any() {
            return Vec::new();
        } else if least.cmpge(low).all() && most.cmple(high).all() {
            return vec![self.clone()];
        }
        let parts =
            if self.is_ring() { vec![clip_ring(&self.points, corners)] } else { clip_line(&self.points, corners) };
        parts.into_iter().filter(|points| !points.is_empty()).map(|points| Self { kind: self.kind, points }).collect()
    }

    /// Where on a map of `extent` its label belongs, and the shape's size there.
    pub fn label_point(&self, extent: DVec2) -> Option<(DVec2, f64)> {
        let on_map = self.clipped([DVec2::ZERO, extent]);
        let parts = on_map.iter().filter_map(|part| match part.kind {
            ShapeKind::Point => Some((part.points[0], 0.0)),
            ShapeKind::Line => part.middle(),
            ShapeKind::Ring { is_hole } => part.widest_span().filter(|_| !is_hole),
        });
        parts.max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The point half way along, and the length.
    fn middle(&self) -> Option<(DVec2, f64)> {
        let length: f64 = self.segments().map(|(from, to)| from.distance(to)).sum();
        let mut left = length / 2.0;
        self.segments().find_map(|(from, to)| {
            left -= from.distance(to);
            (left <= 0.0).then(|| (to.move_towards(from, -left), length))
        })
    }

    /// The middle and the length of the widest span within the ring, along the row half way down it.
    fn widest_span(&self) -> Option<(DVec2, f64)> {
        let (top, bottom) = self.points.iter().fold((f64::MAX, f64::MIN), |(a, b), it| (a.min(it.y), b.max(it.y)));
        let row = top.midpoint(bottom);
        let crossing = self.segments().filter(|(from, to)| (from.y < row) != (to.y < row));
        let mut columns = Vec::from_iter(crossing.map(|(from, to)| from.lerp(to, (row - from.y) / (to.y - from.y)).x));
        columns.sort_by(f64::total_cmp);
        let spans = columns.chunks_exact(2).map(|span| (dvec2(span[0].midpoint(span[1]), row), span[1] - span[0]));
        spans.max_by(|a, b| a.1.total_cmp(&b.1))
    }
}
