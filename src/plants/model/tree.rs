//! Turns the limbs and boughs of a tree into its two meshes and its texture.
//!
//! A bough is four sprays. The fine mesh has a card for each, twisted out of the bough's plane. The coarse mesh has one
//! card, with an image of the same four. So both have the same foliage in the same places.
//!
//! The texture holds, from the left: the bark, two boughs and two sprays.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3, Vec4};

use super::ModelTexture;
use super::bark::{self, Bark};
use super::canvas::FoliageCanvas;
use super::impostor::ImpostorFrame;
use super::mesh::MeshSet;
use super::mesh_builder::{MeshBuilder, Point};
use super::occlusion::AmbientOcclusion;
use super::random::{ModelRng, ramp};
use super::raster::Rasteriser;
use super::spray::{self, Spray};

const PICTURE_SIDE: usize = 512;
const BOUGH_SIDE: usize = 128;
/// The foot and the tip of each spray in the square of a bough, which grows along its diagonal.
const SPRAYS: [[Vec2; 2]; 4] = [
    [Vec2::new(0.01, 0.01), Vec2::new(0.58, 0.58)],
    [Vec2::new(0.19, 0.19), Vec2::new(0.97, 0.4)],
    [Vec2::new(0.26, 0.26), Vec2::new(0.41, 0.99)],
    [Vec2::new(0.41, 0.41), Vec2::new(0.99, 0.99)],
];

/// A rhombus of foliage, folded along its spine like a roof.
#[derive(Clone, Copy)]
pub(super) struct Card {
    pub foot: Vec3,
    /// From the foot to the tip.
    pub spine: Vec3,
    /// From the middle of the spine to one side, before folding.
    pub wing: Vec3,
    /// How far both sides hang, as a share of the wing.
    pub fold: f32,
    pub tint: Vec3,
}

impl Card {
    fn normal(&self) -> Vec3 {
        let normal = self.spine.cross(self.wing).normalize();
        normal * normal.y.signum()
    }

    /// Where a point of the card's square lies.
    fn at(&self, square: Vec2) -> Vec3 {
        let across = square.x - square.y;
        let hang = self.normal() * self.wing.length() * self.fold * across.abs();
        self.foot + self.spine * (square.x + square.y) / 2.0 + self.wing * across - hang
    }

    fn add_to(&self, shape: &mut MeshBuilder, [x, y]: [usize; 2], side: usize) {
        shape.fan(&[Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|square| {
            // The UVs are inset by a texel, to stay clear of the next cell.
            let uv = (Vec2::new(x as f32, y as f32) + 1.0 + square * (side - 2) as f32) / PICTURE_SIDE as f32;
            let sway = (square.x + square.y) * 0.1;
            Point { tint: self.tint, sway, leafy: true, ..Point::new(self.at(square), self.normal(), uv) }
        }));
    }
}

/// A point on the axis of a limb.
#[derive(Clone, Copy)]
pub(super) struct Ring {
    pub centre: Vec3,
    /// A last ring of radius 0 ends the limb in a point.
    pub radius: f32,
    pub tint: Vec3,
}

/// A tree while it grows.
pub(super) struct Tree {
    pub random: ModelRng,
    /// The fine mesh and the coarse one.
    shapes: [MeshBuilder; 2],
}

impl Tree {
    pub fn new(seed: u32) -> Self {
        Self { random: ModelRng(seed), shapes: Default::default() }
    }

    /// Adds a tube to one level of detail.
    pub fn limb(&mut self, level: usize, rings: &[Ring], sides: u32) {
        let shape = &mut self.shapes[level];
        let (mut across, mut v) = (Vec3::new(0.8, 0.0, 0.6), rings[0].centre.y);
        // The strip runs half way round and back again, with square texels if it is wide enough.
        let strip = bark::SIZE[0] as f32 / PICTURE_SIDE as f32;
        let width = (rings[0].radius * TAU / 2.0 / bark::LENGTH_M).min(strip * 0.88);
        // A polygon of few sides looks thinner than its circle.
        let swell = (TAU / 2.0 / sides as f32) / (TAU / 2.0 / sides as f32).sin();
        for (i, ring) in rings.iter().enumerate() {
            let (before, after) = (rings[i.saturating_sub(1)].centre, rings[(i + 1).min(rings.len() - 1)].centre);
            let axis = (after - before).normalize();
            across = across.reject_from(axis).normalize_or(axis.any_orthonormal_vector());
            v += ring.centre.distance(before) / bark::LENGTH_M;
            let first = shape.points.len() as u32;
            for side in 0..sides {
                let normal = Quat::from_axis_angle(axis, TAU * side as f32 / sides as f32) * across;
                let u = strip / 2.0 + width * (side.min(sides - side) as f32 / (sides / 2) as f32 - 0.5);
                let roots = 1.0 + 0.2 * ramp(0.4, 0.0, ring.centre.y) * (side as f32 * 2.6).sin();
                let position = ring.centre + normal * ring.radius * swell * roots;
                shape.points.push(Point { tint: ring.tint, ..Point::new(position, normal, Vec2::new(u, v)) });
                if i > 0 {
                    let (this, next) = (first + side, first + (side + 1) % sides);
                    shape.triangles.push([this - sides, next - sides, this]);
                    shape.triangles.extend((ring.radius > 0.0).then_some([next - sides, next, this]));
                }
            }
        }
    }

    /// Adds a bough to both levels of detail. Its sprays roll by up to `twist` radians.
    pub fn bough(&mut self, bough: Card, twist: f32) {
        let variant = usize::from(self.random.chance(0.5));
        let bough = Card { wing: bough.wing * self.random.spread(1.0).signum(), ..bough };
        // Sprays that overlap in the one card show more of themselves once they are twisted apart.
        let coarse =
            Card { foot: bough.foot - bough.spine * 0.04, spine: bough.spine * 1.05, wing: bough.wing * 1.1, ..bough };
        coarse.add_to(&mut self.shapes[1], [bark::SIZE[0], variant * BOUGH_SIDE], BOUGH_SIDE);
        for (i, [from, to]) in SPRAYS.into_iter().enumerate() {
            let (middle, aside) = (from.midpoint(to), (to - from).perp() / 2.0);
            let foot = bough.at(from);
            let spine = bough.at(to) - foot;
            let wing = (bough.at(middle - aside) - bough.at(middle + aside)) / 2.0;
            let spray = Card {
                foot,
                spine: spine + bough.normal() * spine.length() * self.random.spread(twist * 0.3),
                wing: Quat::from_axis_angle(spine.normalize(), self.random.spread(twist)) * wing,
                fold: bough.fold * self.random.range(0.5, 1.1),
                tint: bough.tint * self.random.range(0.88, 1.12),
            };
            let corner = [PICTURE_SIDE - spray::SIDE, (i + variant) % 2 * spray::SIDE];
            spray.add_to(&mut self.shapes[0], corner, spray::SIDE);
        }
    }

    /// A tint for the foliage of one limb: darker or lighter, and bluer or yellower.
    pub fn tint(&mut self) -> Vec3 {
        let warmth = self.random.spread(0.11);
        Vec3::new(0.88 + warmth, 0.9, 0.88 - warmth) * self.random.range(0.75, 1.0)
    }

    pub fn finish(mut self, bark: &Bark, spray: &Spray, sway_m: f32, translucency: f32) -> MeshSet {
        let occlusion = AmbientOcclusion::new(&self.shapes[0]);
        let (min, max) = self.shapes[0].bounds();
        for shape in &mut self.shapes {
            occlusion.shade(shape);
            for point in &mut shape.points {
                let (up, out) =
                    (point.position.y.max(0.0) / max.y, point.position.with_y(0.0).length() / (max.x - min.x));
                point.sway += 0.7 * up * up + 1.2 * out * out;
                // Neighbours shade the lower part, which sets each top off against the tree behind it.
                point.open *= 0.6 + 0.4 * ramp(0.1, 0.75, up);
            }
        }
        let mut model = MeshSet::new(&self.shapes, picture(bark, spray, &mut self.random), sway_m, translucency);
        // The corners of the coarse cards stick out into the light, so match their brightness to the fine mesh's.
        let factor = brightness(&model, 0) / brightness(&model, 1);
        for vertex in &mut model.meshes[1].vertices {
            vertex.color[3] = (f32::from(vertex.color[3]) * factor).round() as u8;
        }
        model
    }
}

/// The mean of green albedo times occlusion, over what is seen of one mesh from a few directions.
fn brightness(model: &MeshSet, level: usize) -> f32 {
    let (mut sum, mut count) = (0.0, 0.0);
    for (column, row) in [(0, 0), (2, 1), (5, 0), (7, 2)] {
        let view = ImpostorFrame::new(model.radius, [model.low, model.high], column, row).image_from_model(512);
        let raster = Rasteriser::new(&model.meshes[level], &model.picture, view, [64, 128]);
        for surface in (0..64 * 128).filter_map(|sample| raster.surface(sample % 64, sample / 64)) {
            (sum, count) = (sum + surface.color.y * surface.color.w, count + 1.0);
        }
    }
    sum / count
}

fn picture(bark: &Bark, spray: &Spray, random: &mut ModelRng) -> ModelTexture {
    let mut canvas = FoliageCanvas::new([PICTURE_SIDE; 2]);
    canvas.place(&bark.paint(), [0, 0]);
    let sprays = [spray.paint(random), spray.paint(random)];
    for variant in 0..2 {
        canvas.place(&sprays[variant], [PICTURE_SIDE - spray::SIDE, variant * spray::SIDE]);
        let mut bough = FoliageCanvas::new([BOUGH_SIDE; 2]);
        for (i, [from, to]) in SPRAYS.into_iter().enumerate() {
            // As complex numbers, the factor that takes `to - from` to the spray's diagonal.
            let turn = ((to - from) * Vec2::new(1.0, -1.0)).rotate(Vec2::splat(spray::SIDE as f32))
                / from.distance_squared(to);
            bough.paint(Vec2::ZERO, Vec2::splat(BOUGH_SIDE as f32), |at| {
                let tap = |offset| turn.rotate((at + Vec2::from(offset)) / BOUGH_SIDE as f32 - from);
                let taps = [[-0.37, -0.12], [0.12, -0.37], [0.37, 0.12], [-0.12, 0.37]].map(tap);
                taps.into_iter().map(|at| sprays[(i + variant) % 2].at(at)).sum::<Vec4>() / 4.0
            });
        }
        canvas.place(&bough, [bark::SIZE[0], variant * BOUGH_SIDE]);
    }
    canvas.picture([BOUGH_SIDE; 2])
}

/// A trunk that wanders a little and flares at its foot.
pub(super) struct Trunk {
    pub height: f32,
    pub radius: f32,
    /// Metres that the trunk strays from the vertical.
    pub bend: f32,
    /// The tint at the foot, and the tint from half way up.
    pub tints: [Vec3; 2],
}

impl Trunk {
    pub fn ring(&self, y: f32) -> Ring {
        let t = (y / self.height).max(0.0);
        let stray = Vec2::new((t * 5.0).sin() * 0.6 + t * 0.5, (t * 7.0 + 2.0).sin() * t) * self.bend;
        let radius = self.radius * ((1.0 - t).max(0.0).powf(0.85) + 0.45 * (-y.max(-0.2) * 2.2).exp() * (1.0 - t));
        Ring {
            centre: Vec3::new(stray.x, y, stray.y),
            radius,
            tint: self.tints[0].lerp(self.tints[1], ramp(0.12, 0.5, t)),
        }
    }

    pub fn add_to(&self, tree: &mut Tree) {
        let rings = |shares: &[f32]| shares.iter().map(|t| self.ring(t * self.height)).collect::<Vec<_>>();
        tree.limb(0, &rings(&[-0.05, 0.0, 0.022, 0.07, 0.2, 0.36, 0.54, 0.75, 1.0]), 10);
        tree.limb(1, &rings(&[-0.05, 0.05, 0.3, 0.54, 0.75, 1.0]), 4);
    }
}
