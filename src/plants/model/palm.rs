//! A coconut palm: a leaning trunk, and fronds that arch out of its top.
//!
//! The texture has one frond in its left half, with its stalk at the bottom, and the trunk's rings in the right.

use glam::{Vec2, Vec3};

use super::canvas::FoliageCanvas;
use super::mesh::MeshSet;
use super::mesh_builder::{MeshBuilder, Point};
use super::random::{GOLDEN_ANGLE, ModelRng, heading};

const SIDE: usize = 512;
const TRUNK_M: f32 = 13.0;
const FRONDS: usize = 26;
const FROND_M: f32 = 4.8;

fn on_trunk(share: f32) -> Vec3 {
    Vec3::new(1.8 * share * (1.0 - 0.45 * share), (TRUNK_M + 0.5) * share - 0.5, 0.0)
}

pub(super) fn palm() -> MeshSet {
    let shapes = [(6, 7), (3, 4)].map(|(pieces, sides)| {
        let (mut shape, mut random) = (MeshBuilder::default(), ModelRng(23));
        trunk(&mut shape, pieces, sides);
        for nth in 0..FRONDS {
            let pitch = 1.35 - 1.75 * nth as f32 / FRONDS as f32 + random.spread(0.1);
            frond(&mut shape, pieces, nth as f32 * GOLDEN_ANGLE, pitch, random.range(0.7, 1.0));
        }
        shape
    });
    MeshSet::new(&shapes, picture().picture([SIDE / 2, SIDE]), 0.35, 0.45)
}

fn trunk(shape: &mut MeshBuilder, pieces: u32, sides: u32) {
    // A polygon of few sides looks thinner than its circle.
    let half_angle = std::f32::consts::PI / sides as f32;
    for (piece, side) in (0..pieces).flat_map(|piece| (0..sides).map(move |side| (piece, side))) {
        shape.fan(&[(0, 0), (0, 1), (1, 1), (1, 0)].map(|(up, round)| {
            let (share, out) =
                ((piece + up) as f32 / pieces as f32, heading(2.0 * half_angle * (side + round) as f32, 0.0));
            let radius = (0.22 - 0.09 * share) * half_angle / half_angle.sin();
            let uv = Vec2::new(0.7 + 0.1 * round as f32, 3.0 * share);
            Point { sway: 0.5 * share * share, open: 0.8, ..Point::new(on_trunk(share) + out * radius, out, uv) }
        }));
    }
}

fn frond(shape: &mut MeshBuilder, pieces: u32, azimuth: f32, pitch: f32, shade: f32) {
    let aside = heading(azimuth, 0.0).cross(Vec3::Y);
    let spine = |share: f32| on_trunk(1.0) + heading(azimuth, pitch - 0.65 * share) * FROND_M * share;
    for (piece, side) in (0..pieces).flat_map(|piece| [(piece, -1.0), (piece, 1.0)]) {
        shape.fan(&[(0, 0.0), (0, 1.0), (1, 1.0), (1, 0.0)].map(|(along, out)| {
            let share = (piece + along) as f32 / pieces as f32;
            let position = spine(share) + (aside * side * 0.8 - Vec3::Y * 0.5) * out;
            let uv = Vec2::new(0.25 + 0.24 * side * out, 0.99 - 0.98 * share);
            let point = Point::new(position, Vec3::Y + heading(azimuth, 0.0) * 0.6 + aside * side * 0.3, uv);
            Point { tint: Vec3::splat(shade), open: 0.65 + 0.35 * share, sway: 0.5 + 0.5 * share, leafy: true, ..point }
        }));
    }
}

fn picture() -> FoliageCanvas {
    let (mut canvas, mut random, side) = (FoliageCanvas::new([SIDE; 2]), ModelRng(5), SIDE as f32);
    let (middle, green) = (side / 4.0, Vec3::new(0.07, 0.14, 0.025));
    for (leaflet, across) in (0..42).flat_map(|leaflet| [(leaflet, -1.0), (leaflet, 1.0)]) {
        let share = leaflet as f32 / 42.0;
        let foot = Vec2::new(middle, side * (0.88 - 0.78 * share));
        let length = 0.9 * middle * (0.55 + 1.8 * share * (1.0 - share)).min(3.0 * (1.05 - share));
        canvas.leaf(foot, foot + Vec2::new(across * length, -36.0), 4.0, green * random.range(0.7, 1.25));
    }
    canvas.stroke(Vec2::new(middle, side - 8.0), Vec2::new(middle, 30.0), 3.5, Vec3::new(0.16, 0.18, 0.04));
    let rings = |at: Vec2| Vec3::new(0.2, 0.17, 0.13) * (0.7 + 0.4 * (at.y * 32.0).fract());
    canvas.place(&FoliageCanvas::filled([SIDE / 2 - 16, SIDE], rings), [SIDE / 2 + 8, 0]);
    canvas
}
