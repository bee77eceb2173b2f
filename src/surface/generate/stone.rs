//! Loose stones and clods: convex solids cut by random planes, with a few faces on top and bevels round the edge.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec4, vec2};

use super::canvas::{CanvasPaint, MaterialCanvas, disc};
use super::grid::ScalarGrid;
use super::random::SplitMix64;

const SIDES: usize = 8;

pub(super) struct Stone {
    pub centre: Vec2,
    pub radius: f32,
    pub albedo: Vec3,
    /// How worn the stone is: 0 for freshly broken, 1 for worn round.
    pub wear: f32,
    /// How far its rim lies above what is under it, in radii. Below 0 it is partly buried.
    pub lift: f32,
}

/// Four planes, as the slope in x, the slope in y and the height at the origin of each.
#[derive(Clone, Copy, Default)]
struct Planes([Vec4; 3]);

impl Planes {
    fn set(&mut self, lane: usize, slope: Vec2, height: f32) {
        (self.0[0][lane], self.0[1][lane], self.0[2][lane]) = (slope.x, slope.y, height);
    }

    fn at(&self, point: Vec2) -> Vec4 {
        self.0[0] * point.x + self.0[1] * point.y + self.0[2]
    }
}

impl Stone {
    pub fn draw(&self, canvas: &mut MaterialCanvas, random: &mut SplitMix64, grain: &ScalarGrid) {
        let radius = self.radius;
        let (axis, slimness) = (random.direction(), random.range(1.0, 1.7));
        let tilt = random.offset(0.45);
        let (mut outline, mut faces) = ([Planes::default(); 2], [Planes::default(); 3]);
        for side in 0..SIDES {
            let turn = Vec2::from_angle((side as f32 + random.signed(0.45)) * TAU / SIDES as f32);
            let (outward, squeeze) = axis.rotate(turn * vec2(1.0, slimness)).normalize_and_length();
            let distance = radius * random.range(0.6 + 0.25 * self.wear, 1.05) / squeeze;
            outline[side / 4].set(side % 4, -outward, distance);
            let steepness = random.range(0.7, 2.6);
            faces[side / 4].set(side % 4, tilt - (outward + turn * 0.2) * steepness, distance * steepness);
        }
        for top in 0..4 {
            faces[2].set(top, tilt + random.offset(0.55), radius * random.range(0.33, 0.48));
        }
        let around = [Vec2::ZERO, axis, -axis, axis.perp() / slimness, -axis.perp() / slimness];
        let under = around.map(|way| canvas.top(self.centre + way * radius * 0.55).z);
        let rest = under.iter().sum::<f32>() * 0.1 + under.into_iter().fold(f32::MIN, f32::max) * 0.5;
        let (variant, mottle) = ((random.unit() * 16.0) as i32, random.range(0.09, 0.2));
        // Faces within this height of the lowest share in the slope, which rounds the edges between them.
        let softness = 0.6 + self.wear * radius * 0.5;
        let raggedness = (radius * 0.05).min(0.6);
        disc(self.centre, radius * 1.15 + 0.5, |i, offset| {
            let inside = outline[0].at(offset).min(outline[1].at(offset)).min_element();
            let cover = inside + 0.5 + grain[i] * raggedness;
            if cover <= 0.0 {
                return;
            }
            let heights = faces.map(|planes| planes.at(offset + grain.pair(i) * raggedness * 1.4));
            let height = heights[0].min(heights[1]).min(heights[2]).min_element();
            let mut sums = [Vec4::ZERO; 3];
            for (planes, heights) in faces.iter().zip(heights) {
                let share = (height + softness - heights).max(Vec4::ZERO);
                sums = [sums[0] + share * planes.0[0], sums[1] + share * planes.0[1], sums[2] + share];
            }
            let sum = Vec3::from(sums.map(Vec4::element_sum));
            // Edges, where faces share, are chipped and paler.
            let edge = (sum.z / softness - 1.0).min(1.0) * (1.0 - self.wear);
            let albedo = self.albedo * (1.0 + mottle * grain.other(i, variant) + 0.2 * edge);
            let slope = sum.truncate() / sum.z + grain.pair(i) * 0.14;
            canvas.put(i, cover, CanvasPaint::new(albedo, 0.8, slope, rest + self.lift * radius + height));
        });
    }
}

/// A rounded speck too small to show faces: a crumb, a grain or a bud.
pub(super) fn crumb(canvas: &mut MaterialCanvas, centre: Vec3, radius: f32, albedo: Vec3) {
    disc(centre.truncate(), radius + 0.5, |i, offset| {
        let away = offset.length();
        let height = centre.z + radius - away * away * 0.6 / radius;
        canvas.put(i, radius + 0.5 - away, CanvasPaint::new(albedo, 0.9, offset * (-0.8 / radius), height));
    });
}
