//! Rocks: a ball with slices split off it, then chipped, jointed and roughened, under a texture of granite with lichen.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::canvas::FoliageCanvas;
use super::mesh::MeshSet;
use super::mesh_builder::{MeshBuilder, Point};
use super::random::{ModelRng, heading, noise, plates, ramp, spiral};

pub(super) fn boulder() -> MeshSet {
    rock(4, Vec3::new(0.98, 1.05, 0.84), [9, 3], 512)
}

pub(super) fn stone() -> MeshSet {
    rock(9, Vec3::new(0.21, 0.16, 0.16), [3, 1], 128)
}

/// `divisions` are those of an icosahedron's edge, for each level of detail.
fn rock(seed: u32, radii: Vec3, divisions: [usize; 2], side: usize) -> MeshSet {
    let mut random = ModelRng(seed);
    let cuts: Vec<_> = (0..17)
        .map(|cut| ((spiral(cut, 17) + random.direction() * 0.4).normalize(), random.range(0.58, 0.85)))
        .collect();
    let chips: Vec<_> = (0..40).map(|_| (random.direction(), random.range(0.7, 0.9))).collect();
    let surface = |direction: Vec3| {
        let split = cuts.iter().fold(direction, |at, &(normal, depth)| at - normal * (at.dot(normal) - depth).max(0.0));
        let chipped = chips.iter().fold(split, |at, &(normal, depth)| at - normal * (at.dot(normal) - depth).max(0.0));
        let [broad, fine] = [(8, 0), (32, 1)]
            .map(|(cells, salt)| noise(chipped.xz() * 0.3 + chipped.y * 0.2, [cells; 2], 2, seed + salt));
        // Slanting beds stand out as steps, with a joint between each and the next.
        let bed = (chipped.dot(Vec3::new(0.35, 0.9, 0.25)) * 2.1 + 0.25 * broad).rem_euclid(1.0);
        let steps = 0.11 * (ramp(0.0, 0.22, bed) - 0.6 * bed) - 0.04;
        // It is wider low down, so that it rests on the ground and does not perch.
        let spread = 1.0 + 0.22 * ramp(0.45, -0.3, chipped.y);
        (chipped * (1.0 + 0.07 * broad + 0.03 * fine + steps) * Vec3::new(spread, 1.0, spread) + Vec3::Y * 0.1) * radii
    };
    let [fine, coarse] =
        divisions.map(|divisions| ball(divisions).into_iter().map(|face| face.map(surface)).collect::<Vec<_>>());
    // A coarser mesh of the same surface is smaller, so it is scaled up to the same volume.
    let volume = |faces: &[[Vec3; 3]]| faces.iter().map(|[a, b, c]| a.dot(b.cross(*c))).sum::<f32>();
    let swell = (volume(&fine) / volume(&coarse)).cbrt();
    let coarse: Vec<_> = coarse.iter().map(|face| face.map(|corner| corner * swell)).collect();
    MeshSet::new(&[shape(&fine, radii), shape(&coarse, radii)], granite(side).picture([side; 2]), 0.0, 0.0)
}

/// The triangles of a geodesic sphere, anticlockwise from outside.
fn ball(divisions: usize) -> Vec<[Vec3; 3]> {
    let belt =
        |i: usize| heading(i as f32 * 36f32.to_radians(), 0.5f32.atan() * if i.is_multiple_of(2) { 1.0 } else { -1.0 });
    let mut faces = Vec::new();
    for i in 0..10 {
        let [a, b, c] = [0, 1, 2].map(|step| belt((i + step) % 10));
        for [a, b, c] in if i % 2 == 0 { [[a, b, c], [a, c, Vec3::Y]] } else { [[a, c, b], [c, a, -Vec3::Y]] } {
            let at = |s: usize, t: usize| (a * (divisions - s - t) as f32 + b * s as f32 + c * t as f32).normalize();
            for (s, t) in (0..divisions).flat_map(|s| (0..divisions - s).map(move |t| (s, t))) {
                faces.push([at(s, t), at(s + 1, t), at(s, t + 1)]);
                faces.extend((s + t + 1 < divisions).then(|| [at(s + 1, t), at(s + 1, t + 1), at(s, t + 1)]));
            }
        }
    }
    faces
}

fn shape(faces: &[[Vec3; 3]], radii: Vec3) -> MeshBuilder {
    let areas: Vec<_> = faces.iter().map(|&[a, b, c]| (b - a).cross(c - a)).collect();
    let mut shape = MeshBuilder::default();
    for (face, area) in faces.iter().zip(&areas) {
        let flat = area.normalize();
        if flat.y < -0.6 && face.iter().all(|corner| corner.y < -0.1 * radii.y) {
            continue;
        }
        shape.fan(&face.map(|at| {
            // Smooth over the neighbours that lie in nearly the same plane, so that the edges of a split stay sharp.
            let touching =
                faces.iter().zip(&areas).filter(|(other, _)| other.iter().any(|c| c.distance_squared(at) < 1e-8));
            let normal = touching.map(|(_, area)| area * ramp(0.7, 0.95, area.normalize().dot(flat))).sum();
            let uv = [at.zy(), at.xz(), at.xy()][flat.abs().max_position()] / (radii.x * 1.7)
                + flat.abs().max_position() as f32 * 0.37;
            let height = at.y / radii.y;
            let tint = Vec3::new(0.55, 0.6, 0.42).lerp(Vec3::ONE, ramp(0.0, 0.45, height));
            Point { tint, open: 0.5 + 0.5 * ramp(-0.1, 0.5, height), ..Point::new(at, normal, uv) }
        }));
    }
    shape
}

fn granite(side: usize) -> FoliageCanvas {
    let cells = side as i32;
    FoliageCanvas::filled([side; 2], |at| {
        let (grain, mottle, stain) =
            (noise(at, [cells / 2; 2], 1, 1), noise(at, [cells / 32; 2], 3, 2), noise(at, [4, 8], 2, 3));
        let (crack, plate) = plates(at + Vec2::new(stain * 0.05 + mottle * 0.02, mottle * 0.02), [2, 4], 5);
        let crack = ramp(0.03, 0.0, crack) * ramp(-0.2, 0.3, stain);
        let stone =
            Vec3::new(0.15, 0.15, 0.145).lerp(Vec3::new(0.19, 0.17, 0.135), 0.5 + stain) * (0.85 + 0.25 * plate);
        let crust = 0.7 * noise(at, [cells / 32; 2], 2, 6) + 0.45 * mottle + 0.35 * stain + 0.15 * grain;
        let stone = stone.lerp(Vec3::new(0.25, 0.26, 0.2), 0.7 * ramp(0.33, 0.38, crust));
        let stone = stone.lerp(Vec3::new(0.06, 0.068, 0.045), 0.7 * ramp(-0.25, -0.45, crust));
        stone * (1.0 + 0.4 * grain + 0.5 * mottle) * (1.0 - 0.65 * crack)
    })
}
