//! Rays and sight lines through the heightfield and the block volumes, on a flat or a curved Earth.

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::hit::{Class, Hit, Segment};
use super::query::Answer;
use super::ray_walk::Detail;
use super::stream::Terrain;
use super::volume::{BlockRun, BlockVolumes};
use crate::geometry::rect::Rect;
use crate::geometry::slab::clip_to_box;

/// A ray that curvature bends strays by at most so many metres, unless it would need more chords than this.
const CHORD_ERROR: f64 = 0.002;
const MAX_CHORDS: f64 = 4096.0;
/// A ray is followed so many metres past the heightfield, to see whether a cave opens there.
const PAST_THE_SURFACE: f64 = 0.01;

/// Which parts of a terrain a ray can meet.
#[derive(Clone, Copy)]
pub(crate) struct Solids {
    pub heightfield: bool,
    pub blocks: bool,
    pub detail: Detail,
}

impl Solids {
    const ALL: Self = Self { heightfield: true, blocks: true, detail: Detail::AskFor };
}

impl Segment {
    /// `None` if the numbers make no ray.
    pub fn new(origin: [f64; 3], direction: [f64; 3], length: f64) -> Option<Self> {
        let (from, along) = (DVec3::from(origin), DVec3::from(direction).try_normalize()?);
        (from.is_finite() && length >= 0.0).then_some(Self { from, along, length })
    }
}

impl Terrain {
    /// The first point at which a ray meets the terrain within `max_distance` metres, which may be infinite.
    ///
    /// The terrain is a solid, with walls at its edge and round its holes; a ray that starts inside it hits at once. The
    /// air of caves is not part of it, and built blocks are. [`Landscape::cast_ray`](crate::Landscape::cast_ray) takes
    /// in plants, water and models too. `direction` may have any length but zero. On a [curved](Terrain::set_curved)
    /// terrain the ray meets what a camera at `origin` sees in that direction.
    pub fn cast_ray(&self, origin: [f64; 3], direction: [f64; 3], max_distance: f64) -> Answer<Option<Hit>> {
        Segment::new(origin, direction, max_distance).map_or(Answer::exact(None), |ray| self.cast(ray, Solids::ALL))
    }

    /// Whether no terrain lies between two points. Lift a point that is on the ground a little, or it hides itself.
    pub fn line_of_sight(&self, from: [f64; 3], to: [f64; 3]) -> Answer<bool> {
        self.sight(from, to, |ray| self.cast(ray, Solids::ALL))
    }

    /// [`Self::line_of_sight`] over the resident tiles. It asks for no others.
    pub(crate) fn resident_line_of_sight(&self, from: [f64; 3], to: [f64; 3]) -> bool {
        self.sight(from, to, |ray| self.cast(ray, Solids { detail: Detail::DoWithout, ..Solids::ALL })).value
    }

    /// Whether `cast` finds nothing on the ray that shows `to` to an eye at `from`.
    pub(crate) fn sight(
        &self,
        from: [f64; 3],
        to: [f64; 3],
        cast: impl FnOnce(Segment) -> Answer<Option<Hit>>,
    ) -> Answer<bool> {
        let mut between = DVec3::from(to) - DVec3::from(from);
        between.y -= self.drop_at(between.xz().length());
        let ray =
            Segment::new(from, between.normalize_or(DVec3::Y).into(), between.length()).filter(|_| between.is_finite());
        ray.map_or(Answer::exact(false), |ray| cast(ray).map(|hit| hit.is_none()))
    }

    pub(crate) fn cast(&self, ray: Segment, solids: Solids) -> Answer<Option<Hit>> {
        self.along_chords(ray, self.plan(), |chord| self.cast_straight(chord, solids))
    }

    pub(super) fn cast_down(&self, ray: Segment) -> Option<Hit> {
        self.cast_straight(ray, Solids::ALL).value
    }

    /// The X and Z of the map's first and last corner, in the map's metres.
    pub(crate) fn plan(&self) -> [DVec2; 2] {
        [DVec2::ZERO, self.layout().extent().into()]
    }

    /// Casts a ray at things that lie between two corners of the map. Under curvature the ray is a parabola over the
    /// flat map, which `cast` is given chord by chord.
    pub(crate) fn along_chords(
        &self,
        ray: Segment,
        [min, max]: [DVec2; 2],
        mut cast: impl FnMut(Segment) -> Answer<Option<Hit>>,
    ) -> Answer<Option<Hit>> {
        let (level, eye) = (ray.along.xz().length(), (ray.from + self.origin).xz());
        let start = eye.distance(eye.max(min).min(max)) / level;
        let end = ((eye - min).max(max - eye).length() / level).min(ray.length);
        if !(level > 1e-9 && self.drop_at(end * level) > CHORD_ERROR) {
            return cast(ray);
        }
        let at = |distance: f64| ray.at(distance) + DVec3::Y * self.drop_at(distance * level);
        let chords = (self.drop_at((end - start).max(0.0) * level) / (4.0 * CHORD_ERROR)).sqrt().ceil().min(MAX_CHORDS);
        let (step, mut is_exact) = ((end - start) / chords, true);
        let value = (0..chords as u32).map(|nth| start + f64::from(nth) * step).find_map(|first| {
            let (along, length) = (at(first + step) - at(first)).normalize_and_length();
            let met = cast(Segment { from: at(first), along, length });
            is_exact &= met.is_exact;
            met.value.map(|hit| Hit { distance: first + step * hit.distance / length, ..hit })
        });
        Answer { value, is_exact }
    }

    fn cast_straight(&self, ray: Segment, solids: Solids) -> Answer<Option<Hit>> {
        let mut is_exact = true;
        let mut at_heightfield = |[start, length]: [f64; 2], face: DVec3| {
            let met = solids
                .heightfield
                .then(|| self.cast_at_heightfield(Segment { length, ..ray }, start, face, solids.detail))?;
            is_exact &= met.is_exact;
            met.value
        };
        let mut value = at_heightfield([0.0, ray.length], -ray.along);
        if !solids.blocks || (self.volumes.0.is_none() && self.unbuilt.is_empty()) {
            return Answer { value, is_exact };
        }

        let (from, along) = (self.grid_from_host(ray.from.into()), ray.along / self.layout().scale());
        let runs_up_to = |end: f64| {
            let mut runs = Vec::new();
            self.volumes
                .among(BlockVolumes::ALL)
                .for_each(|(_, volume)| volume.runs(from, along, [0.0, end], &mut runs));
            runs.sort_by(|a, b| a.stretch[0].total_cmp(&b.stretch[0]));
            runs
        };
        if !runs_up_to(value.map_or(ray.length, |hit| (hit.distance + PAST_THE_SURFACE).min(ray.length))).is_empty() {
            // The heightfield counts only in the gaps between the runs.
            let (mut start, mut face) = (0.0, -ray.along);
            let in_runs = runs_up_to(ray.length).into_iter().find_map(|BlockRun { stretch, is_solid, faces }| {
                let before = (stretch[0] > start).then(|| at_heightfield([start, stretch[0]], face)).flatten();
                (start, face) = (stretch[1], faces[1].normalize_or(-ray.along));
                before.or(is_solid.then(|| ray.hit(stretch[0], faces[0].normalize_or(-ray.along), Class::Cave)))
            });
            value = in_runs.or_else(|| (start < ray.length).then(|| at_heightfield([start, ray.length], face))?);
        }
        let crosses = |area: Rect| {
            let [min, max] = [(area.min, f64::MIN), (area.max, f64::MAX)].map(|(at, y)| at.as_dvec2().extend(y).xzy());
            solids.detail == Detail::AskFor
                && clip_to_box(from, along, [min, max], [0.0, ray.up_to(value).length]).is_some()
        };
        Answer { value, is_exact: self.has_blocks_built(crosses) && is_exact }
    }
}
