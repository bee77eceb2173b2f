//! A clump of grass, with or without flowers: eight narrow cards that lean apart, or two wide ones from farther off.
//!
//! The texture has four narrow tufts in its top half and two wide ones below.

use glam::{Vec2, Vec3};

use super::canvas::FoliageCanvas;
use super::mesh::MeshSet;
use super::mesh_builder::{MeshBuilder, Point};
use super::random::{GOLDEN_ANGLE, ModelRng, heading};

const SIDE: usize = 512;
const TUFT_HEIGHT: usize = SIDE / 2;
const GREEN: Vec3 = Vec3::new(0.088, 0.152, 0.038);
const STRAW: Vec3 = Vec3::new(0.24, 0.22, 0.095);
/// The petals and the heart of a daisy, a buttercup and a cranesbill.
const BLOOMS: [[Vec3; 2]; 3] = [
    [Vec3::new(0.8, 0.8, 0.74), Vec3::new(0.75, 0.48, 0.02)],
    [Vec3::new(0.8, 0.58, 0.02), Vec3::new(0.5, 0.36, 0.02)],
    [Vec3::new(0.27, 0.13, 0.58), Vec3::new(0.55, 0.5, 0.6)],
];

pub(super) fn clump(flowers: bool) -> MeshSet {
    let mut random = ModelRng(if flowers { 31 } else { 17 });
    let mut canvas = FoliageCanvas::new([SIDE; 2]);
    let bloom = |kind: usize| flowers.then_some(BLOOMS[kind % 3]);
    for i in 0..4 {
        let heads = if flowers || i == 0 { vec![bloom(i)] } else { vec![] };
        canvas.place(&tuft(SIDE / 4, 14, 3.0, &heads, &mut random), [i * SIDE / 4, 0]);
    }
    for i in 0..2 {
        let heads: Vec<_> = (0..if flowers { 4 } else { 1 }).map(bloom).collect();
        canvas.place(&tuft(SIDE / 2, 50, 2.3, &heads, &mut random), [i * SIDE / 2, TUFT_HEIGHT]);
    }
    let (mut fine, mut coarse) = (MeshBuilder::default(), MeshBuilder::default());
    for i in 0..8 {
        let azimuth = i as f32 * GOLDEN_ANGLE;
        let foot = heading(azimuth, 0.0) * (0.02 + 0.015 * i as f32);
        let facing = azimuth + random.spread(1.0);
        let up = heading(facing, random.range(1.0, 1.45)) * random.range(0.3, 0.42);
        card(
            &mut fine,
            foot,
            up,
            heading(facing, 0.0).cross(Vec3::Y) * 0.085,
            Vec2::new((i % 4) as f32 / 4.0, 0.0),
            0.25,
        );
    }
    for (i, facing) in [0.4, 2.1].into_iter().enumerate() {
        let out = heading(facing, 0.0);
        card(
            &mut coarse,
            out * -0.06,
            heading(facing, 1.2) * 0.38,
            out.cross(Vec3::Y) * 0.24,
            Vec2::new(i as f32 / 2.0, 0.5),
            0.5,
        );
    }
    MeshSet::new(&[fine, coarse], canvas.picture([SIDE / 4, TUFT_HEIGHT]), 0.06, 0.35)
}

/// How wide a card is at its foot, as a share of its top.
const FOOT: f32 = 0.7;

fn card(shape: &mut MeshBuilder, foot: Vec3, up: Vec3, half_width: Vec3, corner: Vec2, uv_width: f32) {
    shape.fan(&[(-FOOT, 0.0), (FOOT, 0.0), (1.0, 1.0), (-1.0, 1.0)].map(|(across, t)| {
        let position = foot + half_width * across + up * t - Vec3::Y * 0.03;
        // Short of the bottom edge, where the filter would reach the tips of the next tuft.
        let uv = corner + Vec2::new((0.5 + across / 2.0) * uv_width, 0.485 - 0.475 * t);
        let normal = Vec3::Y + position.with_y(0.0) * 0.8;
        Point { open: 0.7 + 0.3 * t, sway: t, leafy: true, ..Point::new(position, normal, uv) }
    }));
}

/// Blades of up to `radius` texels, and a stalk for each of `heads`, which bears a bloom or else seeds.
fn tuft(width: usize, blades: usize, radius: f32, heads: &[Option<[Vec3; 2]>], random: &mut ModelRng) -> FoliageCanvas {
    let mut canvas = FoliageCanvas::new([width, TUFT_HEIGHT]);
    let (middle, ground) = (width as f32 / 2.0, TUFT_HEIGHT as f32 - 5.0);
    let blade = |canvas: &mut FoliageCanvas, random: &mut ModelRng, height: f32, radius: f32, color: Vec3| {
        let root = Vec2::new(middle + random.spread(middle * FOOT * 0.85), ground);
        let room = middle * 0.62 + height * middle * 0.2;
        let tip =
            Vec2::new((root.x + random.spread(75.0)).clamp(middle - room, middle + room), ground * (1.0 - height));
        let knee = Vec2::new(root.x, tip.y + (ground - tip.y) * random.range(0.05, 0.5));
        let at = |t: f32| root.lerp(knee, t).lerp(knee.lerp(tip, t), t);
        for t in (0..20).map(|step| step as f32 / 20.0) {
            canvas.stroke(
                at(t),
                at(t + 0.05),
                0.45 + radius * (1.0 - t * t * t) * (0.4 + 2.0 * t).min(1.0),
                color * (0.5 + 0.8 * t),
            );
        }
        tip
    };
    for i in 0..blades {
        let dry = if random.chance(0.06) { 0.7 } else { random.range(0.0, 0.1) };
        // Those painted first stand behind, in shade.
        let color = GREEN.lerp(STRAW, dry) * (0.55 + 0.7 * i as f32 / blades as f32);
        let (height, radius) = (random.range(0.4, 0.95), radius * random.range(0.55, 1.0));
        blade(&mut canvas, random, height, radius, color);
    }
    // The wide tufts have fewer texels to the metre across.
    let narrow = Vec2::new(radius / 3.0, 1.0);
    for head in heads {
        let height = if head.is_some() { random.range(0.66, 0.88) } else { 0.84 };
        let tip = blade(&mut canvas, random, height, 0.6, GREEN.lerp(STRAW, 0.25));
        if let Some([petal, heart]) = *head {
            for i in 0..11 {
                let out = Vec2::from_angle(i as f32 * GOLDEN_ANGLE) * Vec2::new(12.0, 8.0) * narrow;
                canvas.stroke(tip + out * 0.5, tip + out, 2.8, petal * random.range(0.75, 1.0));
            }
            canvas.stroke(tip, tip, 3.8, heart);
        } else {
            for i in 0..18 {
                let from = tip - Vec2::Y * (i as f32 * 1.6 - 4.0);
                let out = Vec2::new(random.spread(7.0 - 0.3 * i as f32), -6.0) * narrow;
                canvas.stroke(from, from + out, 0.9, STRAW * random.range(0.7, 1.2));
            }
        }
    }
    canvas
}
