//! A road's centre line, and the level and the weight that it gives the ground near it.
//!
//! Each point takes the height of the centre line where that passes nearest, so the road is level from side to side.
//! Where it passes twice, as in a hairpin bend, the two heights are blended.

use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::spline::tessellate;
use super::stroke::{PAINTS, smoothstep};
use crate::error::{Result, require};
use crate::geometry::rect::Rect;

/// The most segments in all roads of a terrain. A winding road has about 200 to the kilometre.
pub(crate) const MAX_ROAD_SEGMENTS: usize = 1 << 17;
/// Segments that share a bounding rectangle.
const PIECE_SEGMENTS: usize = 8;

/// What a road is made from. Lengths are metres. Saved games hold it as it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RoadPlan {
    /// X and Z on the map, and Y in height steps.
    pub points: Vec<DVec3>,
    pub width: f64,
    pub bank: f64,
    pub material: usize,
}

/// A straight part of the centre line.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct RoadSegment {
    pub from: DVec2,
    pub to: DVec2,
    direction: DVec2,
    length: f64,
    /// In steps, at its two ends.
    heights: [f64; 2],
}

impl RoadSegment {
    /// The metres along it to the foot of the perpendicular from a point.
    fn along(&self, point: DVec2) -> f64 {
        (point - self.from).dot(self.direction)
    }

    /// From its nearest point to a point.
    fn offset(&self, point: DVec2) -> DVec2 {
        point - (self.from + self.direction * self.along(point).clamp(0.0, self.length))
    }

    fn distance(&self, point: DVec2) -> f64 {
        self.offset(point).length()
    }

    fn height(&self, along: f64) -> f64 {
        self.heights[0] + (self.heights[1] - self.heights[0]) * (along / self.length).clamp(0.0, 1.0)
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct RoadBed {
    pub plan: RoadPlan,
    pub segments: Vec<RoadSegment>,
    /// The samples that each run of segments can change.
    pub pieces: Vec<Rect>,
    /// Metres from the centre line to the foot of the banks. Samples beyond the road's edge are level too, so that no
    /// triangle of a bank reaches onto it.
    reach: f64,
    spacing: DVec2,
}

impl RoadBed {
    /// `layout` is the source's.
    pub fn new(plan: RoadPlan, layout: &Layout) -> Result<Self> {
        let RoadPlan { width, bank, material, .. } = plan;
        require!((0.1..=100.0).contains(&width), "a road's width is 0.1 to 100 m, not {width}");
        require!((0.01..=1000.0).contains(&bank), "a road's banks are 0.01 to 1000 m wide, not {bank}");
        require!(material < PAINTS, "a road's material is unknown");
        let most = DVec3::new(1e10, f64::from(Layout::MAX_STEPS / 2), 1e10);
        require!(
            plan.points.iter().all(|point| point.abs().cmple(most).all()),
            "a road's points must be finite, and within the heights that the terrain can hold"
        );
        let to_metres = DVec3::new(1.0, layout.height_step, 1.0);
        let mut points: Vec<_> = plan.points.iter().map(|&point| point * to_metres).collect();
        points.dedup_by(|point, kept| point.xz().distance(kept.xz()) < 0.01);
        require!(points.len() >= 2, "a road needs two points that differ in X or Z");

        let mut line: Vec<_> = tessellate(&points).take(MAX_ROAD_SEGMENTS + 2).collect();
        require!(line.len() <= MAX_ROAD_SEGMENTS + 1, "the road is past the limit of {MAX_ROAD_SEGMENTS} segments");
        line.dedup_by_key(|point| point.xz());
        let segment = |[from, to]: [DVec3; 2]| RoadSegment {
            from: from.xz(),
            to: to.xz(),
            direction: (to - from).xz() / from.xz().distance(to.xz()),
            length: from.xz().distance(to.xz()),
            heights: [from.y, to.y].map(|y| (y / layout.height_step).clamp(-most.y, most.y)),
        };
        let segments: Vec<_> = line.array_windows().copied().map(segment).collect();

        let spacing = DVec2::from(layout.spacing);
        let reach = width / 2.0 + spacing.length() + bank;
        let piece = |run: &[RoadSegment]| {
            let [min, max] = run.iter().fold([run[0].from; 2], |[min, max], it| [min.min(it.to), max.max(it.to)]);
            let [min, max] = [(min - reach) / spacing, (max + reach) / spacing + 1.0]
                .map(|at| at.as_uvec2().min(UVec2::splat(1 << 30)));
            Rect { min, max }
        };
        let pieces: Vec<_> = segments.chunks(PIECE_SEGMENTS).map(piece).collect();
        let map = Rect { min: UVec2::ZERO, max: layout.last_sample() + 1 };
        require!(pieces.iter().any(|piece| piece.intersect(map).area() > 0), "the road is wholly off the map");
        Ok(Self { pieces, segments, plan, reach, spacing })
    }

    /// The segments that are within `margin` metres of the banks, for a rectangle between two corners in metres.
    pub fn near(&self, corners: [DVec2; 2], margin: f64) -> RoadPart<'_> {
        let [min, max] =
            [(corners[0] - margin) / self.spacing, (corners[1] + margin) / self.spacing].map(|at| at.as_uvec2());
        let pieces = (0..).zip(&self.pieces).filter(|(_, piece)| (piece.min.cmple(max) & piece.max.cmpge(min)).all());
        let runs =
            pieces.flat_map(|(nth, _)| nth * PIECE_SEGMENTS..((nth + 1) * PIECE_SEGMENTS).min(self.segments.len()));
        RoadPart { road: self, indices: runs.collect() }.near(corners, margin)
    }

    fn weight(&self, distance: f64) -> f64 {
        smoothstep((self.reach - distance) / self.plan.bank)
    }
}

/// Some of a road's segments.
pub(crate) struct RoadPart<'a> {
    pub road: &'a RoadBed,
    indices: Vec<usize>,
}

/// Bounds on what a stroke does over a quad.
pub(super) struct QuadBlend {
    /// The least and the greatest weight.
    pub weights: [f64; 2],
    /// How far the weight can stray from its interpolation between the corners.
    pub bend: f64,
    /// The lowest and the highest level that it moves the ground to.
    pub levels: [f64; 2],
}

impl RoadPart<'_> {
    /// As [`RoadBed::near`], among its own segments.
    pub fn near(&self, [min, max]: [DVec2; 2], margin: f64) -> Self {
        let reach = self.road.reach + margin;
        let is_near = |&index: &usize| {
            let RoadSegment { from, to, .. } = self.road.segments[index];
            (from.min(to).cmple(max + reach) & from.max(to).cmpge(min - reach)).all()
        };
        Self { road: self.road, indices: self.indices.iter().copied().filter(is_near).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.indices.is_empty()
    }

    /// Metres from a point to the road's edge: negative on the road, and infinite far from it.
    pub fn outside(&self, point: DVec2) -> f64 {
        let distances = self.indices.iter().map(|&index| self.road.segments[index].distance(point));
        distances.fold(f64::INFINITY, f64::min) - self.road.plan.width / 2.0
    }

    /// The segments on which the distance from some point within `slack` of this one has a local minimum, each with the
    /// metres along it and the distance.
    fn passes(&self, point: DVec2, slack: f64) -> impl Iterator<Item = (&RoadSegment, f64, f64)> {
        self.indices.iter().filter_map(move |&index| {
            let (own, next) = (&self.road.segments[index], self.road.segments.get(index + 1));
            let along = own.along(point);
            let has_begun = index == 0 || along >= -slack;
            let is_pass =
                has_begun && (along <= own.length + slack || next.is_none_or(|next| next.along(point) <= slack));
            is_pass
                .then(|| (own, along, own.distance(point)))
                .filter(|&(.., distance)| distance < self.road.reach + slack)
        })
    }

    /// The level in steps that the road moves a point's ground to, and the weight with which it does.
    pub(super) fn level(&self, point: DVec2) -> Option<[f64; 2]> {
        let (mut sum, mut shares, mut most) = (0.0, 0.0, 0.0_f64);
        for (segment, along, distance) in self.passes(point, 0.0) {
            // The road itself outweighs the bank of another pass.
            let weight = self.road.weight(distance);
            let share = weight / (1.0001 - weight);
            (sum, shares, most) = (sum + share * segment.height(along), shares + share, most.max(weight));
        }
        (shares > 0.0).then(|| [sum / shares, most])
    }

    /// Bounds on [`Self::level`] over a quad between two corners.
    pub(super) fn blend(&self, [first, last]: [DVec2; 2]) -> Option<QuadBlend> {
        let (middle, radius) = (first.midpoint(last), first.distance(last) / 2.0);
        let (mut nearest, mut away, mut levels) = (f64::INFINITY, DVec2::ZERO, [f64::INFINITY, f64::NEG_INFINITY]);
        for (segment, along, distance) in self.passes(middle, radius) {
            let [a, b] = [along - radius, along + radius].map(|along| segment.height(along));
            levels = [levels[0].min(a.min(b)), levels[1].max(a.max(b))];
            if distance < nearest {
                (nearest, away) = (distance, segment.offset(middle).normalize_or_zero());
            }
        }
        let weights = [nearest + radius, nearest - radius].map(|distance| self.road.weight(distance));
        // The distance to the road is nearly linear over the quad. It is less where another segment is nearer, and more
        // round the end of one.
        let less = self.passes(middle, radius).map(|(segment, _, distance)| {
            segment.offset(middle).normalize_or_zero().distance(away) * radius - (distance - nearest)
        });
        let strays = less.fold(0.0, f64::max) + radius * radius / (2.0 * (nearest - radius).max(0.0));
        // Over a bank's width, the weight has a slope of at most 1.5 and a curvature of at most 6.
        let [radius, strays] = [radius, strays].map(|metres| metres / self.road.plan.bank);
        let bend = (1.5 * radius).min(3.0 * radius * radius + 1.5 * strays);
        (weights[1] > 0.0).then_some(QuadBlend { weights, bend, levels })
    }
}
