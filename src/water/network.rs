//! Rivers as a tree of points, traced from the drainage, and their cross-section.

use glam::{DVec2, Vec2, Vec4Swizzles};

use super::drainage::{Drainage, HeightGrid};
use crate::geometry::bilinear::bilinear;
use crate::geometry::map_noise::Place;

/// A river's half-width in metres, for each root of a square kilometre that drains into it.
const HALF_WIDTH_PER_ROOT_KM2: f32 = 2.0;
/// The widest river's half-width, in nodes of the grid.
pub(crate) const MAX_HALF_WIDTH_NODES: f32 = 2.5;
/// A river takes so many nodes from its source to reach its width.
const SOURCE_NODES: f32 = 12.0;
const SMOOTHING_PASSES: usize = 5;
/// A meander's length and reach, in half-widths.
const MEANDER: [f32; 2] = [34.0, 6.0];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct RiverPoint {
    /// X and Z on the map.
    pub at: Vec2,
    /// The lowest ground so far along the river, as the grid measures heights. It never rises downstream.
    pub height: f32,
    pub half_width: f32,
    /// The index of the next point downstream, which is lower than its own. At a mouth it is its own.
    pub downstream: u32,
}

/// The stretch from one point to the next downstream.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reach {
    pub from: RiverPoint,
    pub to: RiverPoint,
}

impl Reach {
    /// The point of its middle line that is nearest to `at`.
    #[inline(always)]
    pub fn nearest(&self, at: Vec2) -> RiverPoint {
        let (Self { from, to }, along) = (self, self.to.at - self.from.at);
        let share = ((at - from.at).dot(along) / along.length_squared().max(1e-12)).clamp(0.0, 1.0);
        RiverPoint {
            at: from.at + along * share,
            height: from.height + (to.height - from.height) * share,
            // A brook does not swell to the width of the river that it joins.
            half_width: from.half_width + (to.half_width.min(1.2 * from.half_width) - from.half_width) * share,
            ..*from
        }
    }

    /// The corners of the box that holds all within `margin` metres of it.
    pub fn bounds(&self, margin: f32) -> [Vec2; 2] {
        [self.from.at.min(self.to.at) - margin, self.from.at.max(self.to.at) + margin]
    }
}

pub(crate) fn reaches(points: &[RiverPoint]) -> impl Iterator<Item = Reach> {
    let flowing = (0..).zip(points).filter(|(index, point)| point.downstream != *index);
    flowing.map(|(_, &from)| Reach { from, to: points[from.downstream as usize] })
}

/// Metres of water at a distance from a river's middle; negative on the bank. `shaders/shading/rivers.wgsl` has its twin.
#[inline(always)]
pub(crate) fn depth_at(distance: f32, half_width: f32) -> f32 {
    let across = distance / half_width.max(1e-3);
    (0.2 + 0.08 * half_width).min(1.3) * (1.0 - across * across)
}

/// The mean width of the gravel beside a river, in metres.
#[inline(always)]
pub(crate) fn bank_width(half_width: f32) -> f32 {
    (0.8 * half_width).min(1.0 + 0.6 * half_width)
}

/// The rivers into which at least `least_area` square metres drain.
pub(crate) fn trace(grid: HeightGrid, sea_level: f32, least_area: f32) -> Vec<RiverPoint> {
    let cell = grid.spacing.max_element();
    let position = |node: usize| grid.node(node).as_vec2() * grid.spacing;
    // The noise is scaled so that its finest octave is a few nodes across.
    let noise = |at: Vec2| Place::new(DVec2::from(at * (6.0 / cell))).noise();
    let Drainage { receivers, order, catchments } = {
        let half = grid.size / 4 + 2;
        let coarse = (0..half.element_product()).map(|it| glam::uvec2(it % half.x, it / half.x).as_vec2() * 4.0);
        let bumps: Vec<_> =
            coarse.map(|node| noise(node * grid.spacing)).map(|[broad, medium]| broad.x + 0.5 * medium.x).collect();
        Drainage::new(grid, sea_level, |node| {
            0.04 * cell * bilinear(half, grid.node(node).as_vec2() / 4.0, |it| bumps[it])
        })
    };

    // No river is so small that the whole grid would be rivers.
    let least_area = least_area.max(64.0 * grid.spacing.element_product());
    let (mut points, mut numbers) = (Vec::new(), vec![0; order.len()]);
    for node in order.into_iter().map(|node| node as usize).filter(|&node| catchments[node] >= least_area) {
        numbers[node] = points.len() as u32;
        let half_width = HALF_WIDTH_PER_ROOT_KM2 * (catchments[node] / 1e6).sqrt();
        let half_width = half_width.clamp(cell / 16.0, MAX_HALF_WIDTH_NODES * cell / 1.25);
        let downstream = numbers[receivers[node] as usize];
        points.push(RiverPoint { at: position(node), height: grid.metres[node], half_width, downstream });
    }

    let (ground, sources) =
        (|at: Vec2| bilinear(grid.size, at / grid.spacing, |it| grid.metres[it]), main_sources(&points));
    (0..SMOOTHING_PASSES).for_each(|_| smooth(&mut points, &sources));
    meander(&mut points, &sources, ground, |at| noise(at)[0].yz());
    (0..2).for_each(|_| smooth(&mut points, &sources));

    let mut from_source = vec![0.0_f32; points.len()];
    for (index, source) in sources.iter().enumerate().rev() {
        from_source[index] = source.map_or(1.0, |source| from_source[source] + 1.0);
        let point = &mut points[index];
        point.height = ground(point.at);
        point.half_width *=
            (from_source[index] / SOURCE_NODES).min(1.0) * (1.0 + 0.25 * noise(point.at)[1].z.clamp(-1.0, 1.0));
    }
    for index in (0..points.len()).rev() {
        let RiverPoint { height, downstream, .. } = points[index];
        points[downstream as usize].height = points[downstream as usize].height.min(height);
    }
    points
}

/// For each point, the widest of those that flow into it.
fn main_sources(points: &[RiverPoint]) -> Vec<Option<usize>> {
    let mut sources: Vec<Option<usize>> = vec![None; points.len()];
    for (index, point) in points.iter().enumerate().filter(|(index, point)| point.downstream as usize != *index) {
        let source = &mut sources[point.downstream as usize];
        if source.is_none_or(|other| points[other].half_width < point.half_width) {
            *source = Some(index);
        }
    }
    sources
}

/// The points that have one upstream and one downstream, with those two's positions.
fn between(points: &[RiverPoint], sources: &[Option<usize>]) -> Vec<(usize, [Vec2; 2])> {
    let inner =
        points.iter().zip(sources).enumerate().filter(|(index, (point, _))| point.downstream as usize != *index);
    inner
        .filter_map(|(index, (point, source))| {
            Some((index, [(*source)?, point.downstream as usize].map(|it| points[it].at)))
        })
        .collect()
}

fn smooth(points: &mut [RiverPoint], sources: &[Option<usize>]) {
    for (index, [up, down]) in between(points, sources) {
        points[index].at = (up + down + 2.0 * points[index].at) / 4.0;
    }
}

/// Swings each river from side to side, as far as its valley's floor is flat.
fn meander(
    points: &mut [RiverPoint],
    sources: &[Option<usize>],
    ground: impl Fn(Vec2) -> f32,
    noise: impl Fn(Vec2) -> Vec2,
) {
    let (mut phases, [length, reach]) = (vec![0.0_f32; points.len()], MEANDER);
    for (index, [up, down]) in between(points, sources) {
        let RiverPoint { at, half_width, downstream, .. } = points[index];
        let turns = at.distance(down) / (length * half_width) * (1.2 * noise(at).x).exp2();
        phases[index] = phases[downstream as usize] + turns.clamp(0.0, 0.1);
        let aside = (down - up).normalize_or_zero().perp() * reach * half_width;
        let rise = (ground(at + aside).max(ground(at - aside)) - ground(at)).max(0.0) / (reach * half_width);
        let freedom = (0.8 + 0.8 * noise(at).y).clamp(0.1, 1.5) / (1.0 + (rise / 0.05).powi(2));
        points[index].at += aside * freedom * (phases[index] * std::f32::consts::TAU).sin();
    }
}
