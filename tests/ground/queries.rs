//! Queries against brute force over the samples themselves.

use std::cell::RefCell;

use glam::{DVec2, DVec3, Vec3Swizzles};
use hiz_terrain::{Demo, Landscape, Look, Material, Terrain, Threaded};
use proptest::prelude::*;

use crate::{EXTENT, SAMPLES, SPACING, metres, seeded, terrain};

/// The two triangles of a quad; none if it is cut away.
fn triangles(column: u32, row: u32) -> Vec<[DVec3; 3]> {
    let [a, b, c, d] = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(i, j)| {
        DVec3::new(f64::from(column + i) * SPACING[0], metres(column + i, row + j), f64::from(row + j) * SPACING[1])
    });
    if (a + b + c + d).is_nan() { Vec::new() } else { vec![[a, d, b], [a, c, d]] }
}

/// The distance along a ray to a triangle, and its normal.
fn meet(from: DVec3, along: DVec3, [a, b, c]: [DVec3; 3]) -> Option<(f64, DVec3)> {
    let normal = (b - a).cross(c - a).normalize();
    let distance = normal.dot(a - from) / normal.dot(along);
    let is_within = |(p, q): (DVec3, DVec3)| (q - p).cross(from + along * distance - p).dot(normal) >= -1e-9;
    (distance >= 0.0 && [(a, b), (b, c), (c, a)].into_iter().all(is_within)).then_some((distance, normal))
}

/// Every triangle in the rectangle that the ray spans, up to the bay.
fn brute_force(from: DVec3, along: DVec3, most: f64) -> Option<(f64, DVec3)> {
    let [a, b] = [from, from + along * most].map(|point| (point.xz() / DVec2::from(SPACING)).as_uvec2());
    let (first, last) = (a.min(b), a.max(b).min(glam::UVec2::from(SAMPLES) - 2));
    let quads = (first.y..=last.y).flat_map(|row| (first.x..=last.x).map(move |column| (column, row)));
    let hits =
        quads.flat_map(|(column, row)| triangles(column, row)).filter_map(|triangle| meet(from, along, triangle));
    hits.filter(|hit| hit.0 <= most).min_by(|a, b| a.0.total_cmp(&b.0))
}

fn under(x: f64, z: f64) -> Option<(f64, DVec3)> {
    brute_force(DVec3::new(x, 100.0, z), DVec3::NEG_Y, 200.0).map(|(distance, normal)| (100.0 - distance, normal))
}

#[test]
fn heights_and_normals_agree_with_brute_force_from_any_origin() {
    let terrain = RefCell::new(terrain());
    proptest!(seeded(300), |(x in 0.0..EXTENT[0], z in 0.0..EXTENT[1], origin in [-1e6..1e6, -1e3..1e3, -1e6..1e6])| {
        let mut terrain = terrain.borrow_mut();
        terrain.set_origin(origin).unwrap();
        let answer = terrain.wait_until_exact(|terrain| terrain.ground(x - origin[0], z - origin[2])).unwrap();
        prop_assert!(answer.is_exact && answer.value.is_some() == under(x, z).is_some());
        if let Some((ground, (height, normal))) = answer.value.zip(under(x, z)) {
            prop_assert!((ground.height + origin[1] - height).abs() < 1e-6 && normal.abs_diff_eq(ground.normal.into(), 1e-6));
        }
    });
}

#[test]
fn rays_and_lines_of_sight_agree_with_brute_force() {
    let (terrain, hits) = (RefCell::new(terrain()), RefCell::new([0; 2]));
    // Rays along the axes and the grid's lines are the ones that a walk gets wrong.
    let part = |most: f64| prop_oneof![1 => Just(0.0), 4 => -most..most];
    proptest!(seeded(400), |(x in 400.0..EXTENT[0], z in 0.0..EXTENT[1], lift in 0.01..30.0, along in [part(1.0), part(0.4), part(1.0)], snaps in any::<bool>())| {
        let [x, z] = if snaps { [(x / 96.0).floor() * 96.0, (z / 6.0).floor() * 6.0] } else { [x, z] };
        let (from, along, most) = (DVec3::new(x, under(x, z).unwrap().0 + lift, z), DVec3::from(along).normalize_or(DVec3::NEG_Y), 110.0);
        let mut terrain = terrain.borrow_mut();
        let answer = terrain.wait_until_exact(|terrain| terrain.cast_ray(from.into(), (3.0 * along).into(), most)).unwrap();
        let truth = brute_force(from, along, most);
        hits.borrow_mut()[usize::from(truth.is_some())] += 1;
        prop_assert!(answer.is_exact && answer.value.is_some() == truth.is_some(), "{answer:?} for {truth:?}");
        if let Some((hit, (distance, normal))) = answer.value.zip(truth) {
            prop_assert!((hit.distance - distance).abs() < 1e-6 && (from + along * distance).abs_diff_eq(hit.position.into(), 1e-6));
            prop_assert!(snaps || normal.abs_diff_eq(hit.normal.into(), 1e-6), "{hit:?} for {normal}");
        }
        prop_assert_eq!(terrain.line_of_sight(from.into(), (from + along * most).into()).value, truth.is_none());
    });
    assert!(hits.borrow().iter().all(|&count| count > 100), "{hits:?}");
}

#[test]
fn a_ray_meets_the_walls_and_the_floor_of_the_solid_and_passes_through_a_hole() {
    let mut terrain = terrain();
    let mut cast = |from: [f64; 3], along: [f64; 3]| {
        let hit = terrain.wait_until_exact(|terrain| terrain.cast_ray(from, along, f64::INFINITY)).unwrap().value;
        hit.map(|hit| ((hit.distance * 1e6).round() / 1e6, hit.normal))
    };
    assert_eq!(cast([-10.0, -42.5, 100.0], [1.0, 0.0, 0.0]), Some((10.0, [-1.0, 0.0, 0.0])));
    assert_eq!(cast([240.0, -42.5, 290.0], [0.0, 0.0, -1.0]), Some((65.0, [0.0, 0.0, 1.0])));
    assert_eq!(cast([50.0, -42.5, 50.0], [0.0, 1.0, 0.0]), Some((0.0, [0.0, -1.0, 0.0])));
    assert_eq!(cast([50.0, -900.0, 50.0], [0.0, 1.0, 0.0]).unwrap().1, [0.0, -1.0, 0.0]);
    for (from, along) in
        [([240.0, 500.0, 290.0], [0.0, -1.0, 0.0]), ([9.0, 500.0, 9.0], [0.0; 3]), ([f64::NAN; 3], [1.0; 3])]
    {
        assert_eq!(cast(from, along), None);
    }
}

#[test]
fn a_patch_holds_the_samples_and_holes_under_its_rectangle() {
    let terrain = RefCell::new(terrain());
    proptest!(seeded(40), |(x in prop_oneof![150.0..260.0_f64, 1450.0..EXTENT[0]], z in -20.0..EXTENT[1], size in [20.0..150.0_f64, 20.0..150.0])| {
        let answer = terrain.borrow_mut().wait_for_patch([x, z], [x + size[0], z + size[1]]).unwrap();
        let patch = answer.value;
        let [west, north] = [0, 1].map(|axis| (patch.corner[axis] / SPACING[axis]).round() as u32);
        let east = patch.corner[0] + f64::from(patch.size[0] - 1) * SPACING[0];
        prop_assert!(answer.is_exact && patch.corner[0] <= x && east >= (x + size[0]).min(EXTENT[0]));
        for (at, &height) in (0..).zip(&patch.heights) {
            let truth = metres(west + at % patch.size[0], north + at / patch.size[0]);
            prop_assert!(truth.is_nan() || f64::from(height) == truth);
        }
        for (at, &is_hole) in (0..).zip(&patch.holes) {
            prop_assert_eq!(is_hole, triangles(west + at % (patch.size[0] - 1), north + at / (patch.size[0] - 1)).is_empty());
        }
    });
    assert!(terrain.borrow().height_patch([-9.0; 2], [-1.0; 2]).is_err());
}

#[test]
fn a_query_says_that_it_lacks_detail_and_gets_it_without_waiting() {
    let mut terrain = Terrain::with_capacity(Threaded::new(Demo::new().unwrap()), 100).unwrap();
    let down = |terrain: &Terrain| terrain.cast_ray([900.0, 4000.0, 700.0], [0.0, -1.0, 0.0], 1e4);
    assert!(!terrain.ground(5000.0, 5000.0).is_exact && !down(&terrain).is_exact);
    while !(terrain.ground(5000.0, 5000.0).is_exact & terrain.ground(5000.0, 5000.0).value.is_some()) {
        terrain.update().unwrap();
    }
    assert!(terrain.cast_ray([900.0, 4000.0, 700.0], [1.0, 0.0, 0.0], 1e4).is_exact, "it passes over every tile");
    assert!(!terrain.wait_for_patch([0.0; 2], [1000.0; 2]).unwrap().is_exact, "the cache is too small");
    assert!(terrain.wait_until_exact(down).unwrap().is_exact);
    assert!(terrain.height_patch([0.0; 2], [4000.0; 2]).unwrap_err().to_string().contains("4097"));
}

#[test]
fn the_material_follows_the_rules() {
    let (mut landscape, mut look) = (Landscape::new(terrain()), Look::default());
    look.rules = Some(vec!["sand".parse().unwrap(), "snow,altitude=10..~0.1".parse().unwrap()]);
    landscape.set_look(look).unwrap();
    assert!(!landscape.material(500.0, 100.0).is_exact);
    let landscape = RefCell::new(landscape);
    proptest!(seeded(100), |(x in 0.0..EXTENT[0], z in 0.0..EXTENT[1])| {
        let answer = landscape.borrow_mut().wait_for_material(x, z).unwrap();
        let height = under(x, z).map(|(height, _)| height);
        let truth = height.map(|height| if height > 10.0 { Material::Snow } else { Material::Sand });
        prop_assert!(answer.is_exact && (answer.value == truth || height.is_some_and(|it| (it - 10.0).abs() < 0.3)));
    });
}
