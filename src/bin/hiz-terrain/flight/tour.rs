//! Plans a smooth loop over any terrain: low along the valleys, up over the summit, and home through the air.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f64::consts::TAU;
use std::ops::{Add, Mul};

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use hiz_terrain::{Camera, Layout, Overview};

use super::route::{Key, Route};

/// Nodes along each side of the grid on which low paths are found.
const GRID: i32 = 96;
const KEYS: usize = 400;
const SECONDS: f64 = 200.0;
/// The share of the first picture that ground should fill.
const FIRST_GROUND: f64 = 0.3;

struct Land<'a> {
    overview: &'a Overview,
    water_level: Option<f64>,
    /// The north-west corner.
    corner: DVec2,
    extent: DVec2,
    lowest: f64,
    relief: f64,
}

impl Land<'_> {
    /// The height of the ground or the water, or of the lowest ground where there is neither.
    fn height(&self, at: DVec2) -> f64 {
        let ground = self.overview.height(at.x, at.y).unwrap_or(self.lowest);
        ground.max(self.water_level.unwrap_or(ground))
    }

    /// The cheapest path between two places, where height costs extra and holes more. It leaves out `to`.
    fn low_way(&self, from: DVec2, to: DVec2) -> Vec<DVec2> {
        let cell = self.extent / f64::from(GRID - 1);
        let [start, goal] = [from, to]
            .map(|at| ((at - self.corner) / cell).round().as_ivec2().clamp(IVec2::ZERO, IVec2::splat(GRID - 1)));
        let mut came_from = vec![None; (GRID * GRID) as usize];
        let index = |node: IVec2| (node.y * GRID + node.x) as usize;
        // From the goal backwards. Costs are not negative, so their bits sort as they do.
        let mut open = BinaryHeap::from([Reverse((0, goal.to_array(), goal.to_array()))]);
        while let Some(Reverse((cost, node, previous))) = open.pop() {
            let node = IVec2::from(node);
            if came_from[index(node)].is_some() {
                continue;
            }
            came_from[index(node)] = Some(IVec2::from(previous));
            for step in (0..9).map(|step| IVec2::new(step % 3 - 1, step / 3 - 1)) {
                let next = node + step;
                if next.min_element() >= 0 && next.max_element() < GRID && came_from[index(next)].is_none() {
                    let at = self.corner + next.as_dvec2() * cell;
                    let is_hole = self.overview.height(at.x, at.y).is_none();
                    let altitude = if is_hole { 2.0 } else { (self.height(at) - self.lowest).max(0.0) / self.relief };
                    let cost = f64::from_bits(cost) + (step.as_dvec2() * cell).length() * (1.0 + 12.0 * altitude);
                    open.push(Reverse((cost.to_bits(), next.to_array(), node.to_array())));
                }
            }
        }
        let way = std::iter::successors(Some(start), |&node| came_from[index(node)].filter(|&next| next != goal));
        way.map(|node| self.corner + node.as_dvec2() * cell).collect()
    }
}

/// `KEYS` points evenly spaced round a closed line.
fn evenly(points: &[DVec2]) -> Vec<DVec2> {
    let segments = || points.iter().zip(points.iter().cycle().skip(1));
    let step = segments().map(|(a, b)| a.distance(*b)).sum::<f64>() / KEYS as f64;
    let (mut even, mut travelled) = (Vec::new(), 0.0);
    for (a, b) in segments() {
        let length = a.distance(*b);
        while even.len() < KEYS && even.len() as f64 * step < travelled + length {
            even.push(a.lerp(*b, (even.len() as f64 * step - travelled) / length));
        }
        travelled += length;
    }
    even.resize(KEYS, points[0]);
    even
}

/// The value `offset` keys further round the loop.
fn round<T: Copy>(values: &[T], index: usize, offset: isize) -> T {
    values[(index as isize + offset).rem_euclid(KEYS as isize) as usize]
}

/// Blurs a loop. Each pass reaches one key further.
fn smooth<T: Copy + Add<Output = T> + Mul<f64, Output = T>>(mut values: Vec<T>, passes: u32) -> Vec<T> {
    for _ in 0..passes {
        values = (0..KEYS)
            .map(|index| (round(&values, index, -1) + values[index] + round(&values, index, 1)) * (1.0 / 3.0))
            .collect();
    }
    values
}

/// The first camera that shows enough ground, or else the one that shows the most.
fn start_among(cameras: &[Camera], overview: &Overview) -> usize {
    let (mut best, mut most) = (0, 0.0);
    for (index, share) in cameras.iter().map(|camera| overview.share_of_view(camera)).enumerate() {
        if share >= FIRST_GROUND {
            return index;
        } else if share > most {
            (best, most) = (index, share);
        }
    }
    best
}

/// A loop through the valley, the slope, the summit and the aerial viewpoint. It starts where ground is in view.
pub fn plan(overview: &Overview, layout: &Layout, water_level: Option<f64>, viewpoints: [Camera; 4]) -> Route {
    let [min, max] = [overview.bounds().min, overview.bounds().max].map(DVec3::from);
    let size = max - min;
    let land =
        Land { overview, water_level, corner: min.xz(), extent: size.xz(), lowest: min.y, relief: size.y.max(1.0) };
    let [valley, slope, summit, aerial] = viewpoints.map(|camera| DVec2::new(camera.position[0], camera.position[2]));
    // A last stop across the map from the aerial one keeps the loop open, wherever the others are.
    let far_side = land.corner + land.extent * DVec2::new(0.75, 0.78);

    let mut line = land.low_way(valley, slope);
    line.extend(land.low_way(slope, summit));
    line.extend([summit, summit.lerp(aerial, 0.75)]);
    line.extend(land.low_way(far_side, valley));
    let line = evenly(&smooth(evenly(&line), 8));
    let step = line[0].distance(line[1]);

    // The highest ground near each key, then a ramp up to it and a blur that cannot dip below it.
    let (side, spacing) = (land.extent.max_element(), layout.spacing[0].max(layout.spacing[1]));
    // Over ground that is steeper than any real range, the flight is stretched upwards as much as the ground is.
    let stretch = (size.y / (0.3 * side)).max(1.0);
    let lift = stretch * (2.0 * spacing).clamp(0.003 * side, 0.02 * side);
    let highest_near = |at: DVec2| {
        let around = (0..48).map(|spoke| {
            at + DVec2::from_angle(f64::from(spoke) * TAU / 16.0) * step * f64::from(spoke / 16 + 1) / 4.0
        });
        around.map(|at| land.height(at)).fold(land.height(at), f64::max)
    };
    let floor: Vec<f64> = line.iter().map(|&at| highest_near(at) + lift).collect();
    const BLUR: isize = 4;
    let ramp = |index| {
        let needs = (-100..=100).map(|offset: isize| {
            round(&floor, index, offset) - 0.3 * stretch * step * (offset.abs() - BLUR).max(0) as f64
        });
        needs.fold(f64::NEG_INFINITY, f64::max)
    };
    let heights = smooth((0..KEYS).map(ramp).collect(), BLUR as u32);

    let headings = smooth(
        (0..KEYS).map(|index| (round(&line, index, 4) - round(&line, index, -1)).normalize_or_zero()).collect(),
        12,
    );
    let pitch = |index: usize| {
        let ahead =
            (8..24).map(|keys| land.height(line[index] + headings[index] * step * f64::from(keys))).sum::<f64>() / 16.0;
        (0.5 * (ahead - heights[index]).atan2(16.0 * step).to_degrees()).clamp((-20.0 * stretch).max(-60.0), 8.0)
    };
    let pitches = smooth((0..KEYS).map(pitch).collect(), 24);
    let camera = |index: usize| {
        let yaw = headings[index].x.atan2(-headings[index].y).to_degrees();
        Camera::new([line[index].x, heights[index], line[index].y], yaw, pitches[index])
    };
    let cameras: Vec<_> = (0..KEYS).map(camera).collect();
    let start = start_among(&cameras, overview);
    let key = |number: usize| Key::new(number as f64 * SECONDS / KEYS as f64, &cameras[(start + number) % KEYS]);
    Route::new(key(0), (1..=KEYS).map(key))
}
