use std::sync::LazyLock;

use glam::{Vec2, Vec3, Vec4};

use super::impostor::ImpostorFrame;
use super::mesh_builder::{MeshBuilder, Point};
use super::raster::Rasteriser;
use super::texture::floats;
use super::*;

static MODELS: LazyLock<[MeshSet; Species::ALL.len()]> = LazyLock::new(|| Species::ALL.map(MeshSet::generate));

/// The share of a row of 128×256 cells that a mesh covers, and its mean green albedo times occlusion.
fn seen(model: &MeshSet, level: usize, row: usize) -> Vec2 {
    let mut sum = Vec2::ZERO;
    for column in 0..Impostor::AZIMUTHS {
        let view = ImpostorFrame::new(model.radius, [model.low, model.high], column, row).image_from_model(1024);
        let raster = Rasteriser::new(&model.meshes[level], &model.picture, view, [128, 256]);
        let surfaces = (0..128 * 256).filter_map(|i| raster.surface(i % 128, i / 128));
        sum += surfaces.map(|surface| Vec2::new(1.0, surface.color.y * surface.color.w)).sum::<Vec2>();
    }
    Vec2::new(sum.x / (1024.0 * 256.0), sum.y / sum.x)
}

/// Samples a mip level with bilinear filtering and wrapping. Channels run from 0 to 1.
pub(super) fn sample(picture: &ModelTexture, level: usize, uv: Vec2) -> Vec4 {
    let side = picture.side as i32 >> level;
    let at = uv * side as f32 - 0.5;
    let (corner, t) = (at.floor().as_ivec2(), at - at.floor());
    let texel = |x: i32, y: i32| floats(picture.levels[level][((y & (side - 1)) * side + (x & (side - 1))) as usize]);
    let row = |y| texel(corner.x, y).lerp(texel(corner.x + 1, y), t.x);
    row(corner.y).lerp(row(corner.y + 1), t.y) / 255.0
}

fn alike(a: Vec2, b: Vec2, tolerance: f32) -> bool {
    (a / b).abs_diff_eq(Vec2::ONE, tolerance)
}

#[test]
fn models_keep_to_their_budgets_and_their_cylinders() {
    for (species, model) in Species::ALL.into_iter().zip(&*MODELS) {
        let (budgets, heights) = match species {
            Species::Juniper => ([2600, 700], 4.0..7.0),
            Species::Bush | Species::Sagebrush => ([300, 80], 1.0..1.4),
            Species::Boulder | Species::Sandstone => ([1620, 180], 0.5..1.2),
            Species::Stone | Species::RedStone => ([180, 20], 0.1..0.3),
            Species::Grass | Species::Flowers | Species::DryGrass => ([16, 4], 0.25..0.42),
            _ => ([2600, 700], 14.0..24.0),
        };
        assert!(heights.contains(&model.high) && model.low < 0.0, "{species:?}: {} to {}", model.low, model.high);
        assert_eq!(model.picture.levels.last().map(Vec::len), Some(1));
        for (mesh, budget) in model.meshes.iter().zip(budgets) {
            assert!(mesh.indices.len() <= 3 * budget, "{species:?}: {}", mesh.indices.len() / 3);
            for vertex in mesh.indices.iter().map(|&i| mesh.vertices[i as usize]) {
                let [x, y, z] = vertex.position;
                assert!(x.hypot(z) <= model.radius && (model.low..=model.high).contains(&y), "{species:?}");
                let normal = Vec4::from(vertex.normal.map(f32::from));
                assert!((normal.truncate().length() - 127.0).abs() < 1.5 && normal.w >= 0.0, "{species:?}");
            }
        }
    }
}

#[test]
fn a_species_grows_the_same_every_time() {
    assert!(MeshSet::generate(Species::Bush) == MODELS[4]);
}

#[test]
fn both_levels_of_detail_are_as_dense_and_as_bright() {
    for (species, model) in Species::ALL.into_iter().zip(&*MODELS) {
        let [fine, coarse] = [0, 1].map(|level| seen(model, level, 1));
        assert!(alike(fine, coarse, if model.high > 1.0 { 0.08 } else { 0.2 }), "{species:?}: {fine} and {coarse}");
    }
}

#[test]
fn a_crown_is_darker_inside_than_outside() {
    let mean = |radii: std::ops::Range<f32>| {
        let vertices = MODELS[0].meshes[0].vertices.iter().filter(|v| (4.0..10.0).contains(&v.position[1]));
        let band = vertices.filter(|vertex| radii.contains(&vertex.position[0].hypot(vertex.position[2])));
        let sum: Vec2 = band.map(|vertex| Vec2::new(vertex.color[3].into(), 1.0)).sum();
        sum.x / sum.y
    };
    assert!(mean(0.4..1.0) < 0.6 * mean(2.5..9.0));
}

#[test]
fn an_impostor_is_as_dense_and_as_bright_as_its_mesh_in_every_level() {
    for model in [&MODELS[0], &MODELS[3], &MODELS[5]] {
        let impostor = model.bake_impostor();
        for row in [0, 2] {
            let mesh = seen(model, 1, row);
            for level in 0..=impostor.max_level() as usize {
                let mut sum = Vec2::ZERO;
                for i in 0..397 * 101 {
                    let uv = Vec2::new((i % 397) as f32 / 397.0, ((i / 397) as f32 / 101.0 + row as f32) / 4.0);
                    let color = sample(&impostor.color, level, uv);
                    if color.w >= 0.5 {
                        sum += Vec2::new(1.0, color.y * color.y * sample(&impostor.normal, level, uv).w);
                    }
                }
                let drawn = Vec2::new(sum.x / (397.0 * 101.0), sum.y / sum.x);
                // Small levels are dimmed on purpose, since their normals catch more light.
                let tolerance = if level < 2 { 0.1 } else { 0.25 };
                assert!(alike(drawn, mesh, tolerance), "row {row}, level {level}: {drawn} for {mesh}");
                assert!((drawn.x / mesh.x - 1.0).abs() < 0.12, "row {row}, level {level}: {drawn} for {mesh}");
            }
        }
    }
}

#[test]
fn every_view_shows_a_point_where_its_frame_says() {
    let spot = Vec3::new(2.0, 5.0, -1.0);
    let mut shape = MeshBuilder::default();
    for (a, b) in [(Vec3::X, Vec3::Y), (Vec3::Y, Vec3::Z), (Vec3::Z, Vec3::X)] {
        shape.fan(&[a, b, -a, -b].map(|corner| Point::new(spot + corner * 0.4, Vec3::X, Vec2::ZERO)));
    }
    let white = ModelTexture::albedo(2, vec![[255; 4]; 4], [2; 2]);
    let impostor =
        MeshSet { radius: 4.0, low: -1.0, high: 7.0, ..MeshSet::new(&[shape], white, 0.0, 0.0) }.bake_impostor();
    assert!(impostor.frame(2, 0).to_eye.abs_diff_eq(Vec3::X, 1e-6));
    for (column, row) in (0..32).map(|view| (view % 8, view / 8)) {
        let frame = impostor.frame(column, row);
        assert!(frame.right.cross(frame.up).normalize().abs_diff_eq(frame.to_eye, 1e-5));
        let at =
            Vec2::from([frame.right, frame.up].map(|axis| (spot - frame.centre).dot(axis) / axis.length_squared()));
        let [there, opposite] = [at, -at].map(|at| frame.uv_centre + at * frame.uv_half);
        assert!(sample(&impostor.color, 0, there).w > 0.9 && sample(&impostor.color, 0, opposite).w == 0.0);
        assert!(sample(&impostor.normal, 0, there).abs_diff_eq(Vec4::new(1.0, 0.5, 0.5, 1.0), 0.01));
    }
}

#[test]
fn empty_texels_take_the_colour_of_the_covered_ones() {
    let texels = (0..64 * 64).map(|i| if i % 64 == 20 { [200, 100, 50, 255] } else { [0; 4] });
    let picture = ModelTexture::albedo(64, texels.collect(), [64; 2]);
    assert!(picture.levels.iter().flatten().all(|texel| texel[..3] == [200, 100, 50]));
}
