use std::collections::HashSet;

use glam::{DVec2, DVec3, Vec3Swizzles};
use proptest::prelude::*;

use super::{PlantCull, PlantCuller};
use crate::geometry::camera::{Camera, Lens};
use crate::plants::LEVELS;
use crate::plants::kind::PlantKind;
use crate::plants::tests::{Hills, look, meadow};
use crate::terrain::layout::Layout;
use crate::terrain::selection::Selection;
use crate::terrain::source::TileMaker;

/// Whether the line between two points passes under the ground as drawn. Between the edges of the triangles both are
/// straight, so the crossings decide; those of a finer grid find the walls of holes and the triangles of seams too.
fn is_blocked(culler: &PlantCuller, layout: &Layout, eye: DVec3, target: DVec3) -> bool {
    let [eye, target] = [eye, target].map(|point| layout.grid_from_world(point));
    let is_under =
        |point: DVec3| culler.instances.ground.height(point.xz()).is_some_and(|(height, _)| point.y < height);
    [1.0, 8.0].into_iter().any(|fineness| {
        [DVec2::X, DVec2::Y, DVec2::new(1.0, -1.0)].into_iter().any(|normal| {
            let [a, b] = [eye, target].map(|point| point.xz().dot(normal) * fineness);
            let mut edges = a.min(b).floor() as i32 + 1..a.max(b).ceil() as i32;
            edges.any(|edge| is_under(eye.lerp(target, (f64::from(edge) - a) / (b - a))))
        })
    })
}

fn kept(culler: &mut PlantCuller, selection: &Selection, stage: PlantCull) -> HashSet<[[u64; 3]; 2]> {
    culler.cull(selection, stage);
    culler.boxes().map(|corners| corners.map(|corner| corner.map(f64::to_bits))).collect()
}

/// Counts plants in the frustum: visible ones that the stage culls, hidden ones that it culls, and all hidden ones.
fn judge(hills: Hills, sabotaged: bool, stops: &[([f64; 3], f64, f64, f64)], stage: PlantCull) -> [usize; 3] {
    let (spacing, layout) = (DVec2::from(hills.spacing), hills.layout());
    let scale = [0.5 * spacing.x, (8.0 * spacing.x).min(15.0)];
    let mut landscape =
        hills.with(vec![PlantKind { scale, ..meadow(0.008 / spacing.element_product(), 500.0 * spacing.x) }]);
    let (mut culler, mut counts) = (PlantCuller { sabotaged, ..PlantCuller::default() }, [0; 3]);
    for &([column, lift, row], yaw, pitch, fov) in stops {
        let (x, z) = (column * spacing.x, row * spacing.y);
        let ground = landscape.terrain.wait_for_ground(x, z).unwrap().unwrap_or(10.0 * spacing.x);
        let camera =
            Camera { lens: Lens::Perspective(fov), ..Camera::new([x, ground + lift * spacing.x, z], yaw, pitch) };
        let selection = look(&mut landscape, &mut culler, &camera);
        let left = kept(&mut culler, &selection, stage);
        for corners in kept(&mut culler, &selection, PlantCull::Frustum) {
            let [min, max] = corners.map(|corner| DVec3::from(corner.map(f64::from_bits)));
            let mut top =
                (0..16).map(|nth| min + (max - min) * DVec3::new(f64::from(nth % 4), 3.0, f64::from(nth / 4)) / 3.0);
            let is_hidden = top.all(|point| is_blocked(&culler, &layout, camera.position.into(), point));
            counts[usize::from(is_hidden)] += usize::from(!left.contains(&corners));
            counts[2] += usize::from(is_hidden);
        }
    }
    counts
}

const LOW: [([f64; 3], f64, f64, f64); 2] =
    [([900.0, 2.0, 300.0], 80.0, 0.0, 60.0), ([700.3, 9.0, 200.7], 200.0, -5.0, 90.0)];

#[test]
fn the_pyramid_culls_most_of_what_is_hidden() {
    let [lost, culled, hidden] = judge(Hills::PLAIN, false, &LOW, PlantCull::Pyramid);
    assert!(lost == 0 && hidden > 1000 && culled * 100 >= hidden * 85, "{lost} lost; {culled} of {hidden}");
}

#[test]
fn the_ray_casts_catch_a_stage_that_loses_plants() {
    assert!(judge(Hills::PLAIN, true, &LOW, PlantCull::Pyramid)[0] > 0);
    assert!(judge(Hills::PLAIN, false, &LOW, PlantCull::Ray)[0] > 0);
}

#[test]
fn testing_cells_first_keeps_what_testing_each_plant_keeps_and_lists_it_all() {
    let mut landscape = Hills::PLAIN.with(vec![meadow(0.5, 200.0)]);
    let camera = Camera::new([900.0, 45.0, 300.0], 33.0, -20.0);
    let [by_cell, by_plant] = [PlantCuller::default(), PlantCuller::testing_each_plant()].map(|mut culler| {
        let selection = look(&mut landscape, &mut culler, &camera);
        let kept = kept(&mut culler, &selection, PlantCull::Frustum);
        assert_eq!(culler.lists.0.len(), LEVELS as usize);
        assert_eq!(culler.lists.0.iter().flatten().collect::<HashSet<_>>().len(), kept.len());
        kept
    });
    assert!(by_cell.len() > 5000 && by_cell == by_plant);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(6), ..Default::default() })]

    /// The eye moves, beside the map and under the ground too, so the pyramid is kept from one stop to the next.
    #[test]
    fn the_pyramid_never_culls_a_plant_whose_box_shows(
        hills in Hills::any(),
        stops in prop::collection::vec(
            ([-40.0..500.0, -2.0..14.0, -40.0..690.0], 0.0..360.0, -70.0..20.0, 20.0..130.0),
            3,
        ),
    ) {
        prop_assert_eq!(judge(hills, false, &stops, PlantCull::Pyramid)[0], 0);
    }
}
