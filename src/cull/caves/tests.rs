use glam::{DVec3, Vec3};
use proptest::prelude::*;

use super::*;
use crate::caves::block::Block;
use crate::caves::sites::Caves;
use crate::caves::tests::{CaveWorld, Corner, boxes, cluster_triangles, is_drawn, rim_triangles, seeded};
use crate::cull::culler::Culler;
use crate::geometry::aabb::Aabb;
use crate::geometry::camera::{Camera, Lens};
use crate::terrain::clusters::cluster_position;
use crate::terrain::constants::{CLUSTER_QUADS, CLUSTERS_PER_TILE};
use crate::terrain::snapshot::ClusterId;

const SEARCH: CaveCulling = CaveCulling { search: true, ..CaveCulling::FRUSTUM };
const BOXES: CaveCulling = CaveCulling { occlusion: true, ..CaveCulling::FRUSTUM };
const BOTH: CaveCulling = CaveCulling { search: true, ..BOXES };

#[derive(Debug, Clone, Copy, PartialEq)]
enum Owner {
    Chunk(ChunkRef),
    Cluster(ClusterId),
    Rim,
}

struct TriangleHit {
    owner: Owner,
    depth: f64,
    is_front: bool,
}

fn crosses(ray: DVec3, aabb: Aabb) -> bool {
    let (a, b) = ((aabb.min.as_dvec3() - 0.01) / ray, (aabb.max.as_dvec3() + 0.01) / ray);
    a.min(b).max_element().max(0.0) <= a.max(b).min_element()
}

/// The first triangle on each of a grid of exact rays through pixels. It knows nothing of cells, links or boxes.
fn cast(snapshot: &Snapshot, across: u32) -> Vec<TriangleHit> {
    let (grid_camera, rim) = (&snapshot.camera, rim_triangles(snapshot));
    let (number, volume) = Volume::open_in(snapshot).next().unwrap();
    let (eye, viewport) = (volume.lattice().eye(grid_camera), &grid_camera.projection.viewport);
    let place = |corners: [Corner; 3]| {
        corners.map(|(on_terrain, at)| if on_terrain { grid_camera.eye } else { eye }.relative(at))
    };
    let rim: Vec<_> = rim.into_iter().map(place).collect();
    let first_hit = |ray: DVec3| {
        let mut nearest: Option<TriangleHit> = None;
        let mut test = |owner: Owner, corners: [Vec3; 3]| {
            let [a, b, c] = corners.map(|corner| corner.as_dvec3());
            let (normal, sides) =
                ((b - a).cross(c - a), [a.cross(b), b.cross(c), c.cross(a)].map(|side| side.dot(ray)));
            let (depth, is_front) = (a.dot(normal) / ray.dot(normal), ray.dot(normal) < 0.0);
            let is_inside = sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0);
            // Where two blocks' faces lie back to back, the front one counts.
            let bias = |is_front: bool| if is_front { 0.0 } else { 1e-3 };
            if is_inside
                && depth > 0.0
                && nearest.as_ref().is_none_or(|hit| depth + bias(is_front) < hit.depth + bias(hit.is_front))
            {
                nearest = Some(TriangleHit { owner, depth, is_front });
            }
        };
        rim.iter().for_each(|&corners| test(Owner::Rim, corners));
        for (index, chunk) in volume.present.iter().filter_map(|&index| Some((index, volume.chunk(index)?))) {
            if crosses(ray, eye.aabb(chunk.origin, chunk.origin + 16)) {
                let owner = Owner::Chunk(ChunkRef { volume: number as u32, index });
                chunk
                    .triangles
                    .iter()
                    .for_each(|triangle| test(owner, triangle.points().map(|at| eye.relative(chunk.origin + at))));
            }
        }
        for selected in snapshot.tiles.iter().filter(|selected| crosses(ray, grid_camera.tile_aabb(&selected.tile))) {
            let key = selected.tile.key();
            for index in (0..CLUSTERS_PER_TILE).filter(|&index| is_drawn(selected, index)) {
                let first = key.first_sample() + ((cluster_position(index) * CLUSTER_QUADS) << key.level);
                let (group, lane) = (&selected.tile.clusters.groups[index as usize / 16], index as usize % 16);
                if crosses(ray, grid_camera.aabb(first, CLUSTER_QUADS, key.level, [group.low[lane], group.high[lane]]))
                {
                    let owner = Owner::Cluster(ClusterId::new(selected.slot, index));
                    cluster_triangles(snapshot, selected, index)
                        .into_iter()
                        .for_each(|corners| test(owner, place(corners)));
                }
            }
        }
        nearest
    };
    let rays = (0..across * across).map(|nth| {
        let pixel = (2 * glam::uvec2(nth % across, nth / across) + 1) * viewport.size / (2 * across);
        let at = (pixel.as_dvec2() + 0.5 - viewport.size.as_dvec2() / 2.0) / viewport.focal;
        viewport.forward + viewport.right * at.x + viewport.up * at.y
    });
    rays.filter_map(first_hit).collect()
}

fn culled(selection: &Selection, stages: CaveCulling) -> Culler {
    let mut culler = Culler::default();
    culler.set_cave_culling(stages);
    culler.cull(selection);
    culler
}

/// How many of the hits are on something that the culler removed.
fn lost(culler: &Culler, hits: &[TriangleHit]) -> usize {
    let is_lost = |hit: &&TriangleHit| match hit.owner {
        Owner::Chunk(chunk) => !culler.caves.list.contains(&chunk),
        Owner::Cluster(cluster) => culler.lists.clusters().all(|drawn| drawn != cluster),
        Owner::Rim => false,
    };
    hits.iter().filter(|hit| hit.is_front).filter(is_lost).count()
}

fn assert_lossless(selection: &Selection, rays_across: u32) {
    let (grid_camera, hits) = (&selection.snapshot.camera, cast(&selection.snapshot, rays_across));
    // From the air, no ray gets into the solid or is cut off by the near plane.
    assert!(
        !grid_camera.in_air || hits.iter().all(|hit| hit.is_front && hit.depth > grid_camera.projection.near),
        "{}",
        grid_camera.eye_in_grid
    );
    for stages in [SEARCH, BOXES, BOTH] {
        assert_eq!(lost(&culled(selection, stages), &hits), 0, "{stages:?} from {}", grid_camera.eye_in_grid);
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn culling_keeps_every_chunk_and_cluster_that_an_exact_ray_reaches(
        dug in boxes(40..90),
        built in boxes(0..4),
        spacing in proptest::sample::select(vec![[0.5, 0.5], [1.0, 1.0], [0.3048, 0.7], [6.0, 6.0]]),
        relief in 0.0..1.5,
        eyes in proptest::collection::vec(([0.0..1.0, 0.0..1.0, 0.0..1.0], 0.0..360.0, -80.0..80.0, 40.0..130.0), 16),
    ) {
        let mut world = CaveWorld::hills(1100, spacing, relief);
        dug.iter().for_each(|&[from, to]| world.fill(from, to, Block::AIR));
        built.iter().for_each(|&[from, to]| world.fill(from, to, Block::painted([200, 0, 0])));
        for (nth, (&[from, to], (share, yaw, pitch, fov))) in dug.iter().zip(eyes).enumerate() {
            // In one of the boxes, or above it and looking back at the middle.
            let at = [0, 1, 2].map(|axis| f64::from(from[axis]) + share[axis] * f64::from(to[axis] - from[axis] + 1));
            let above = Camera::new([at[0], 12.0 + 16.0 * relief * share[1], at[2]], 0.0, 0.0).looking_at([128.0, -9.0, 128.0]);
            let mut camera = if nth % 4 == 3 { above } else { Camera::new(at, yaw, pitch) };
            camera.lens = Lens::Perspective(fov);
            assert_lossless(&world.select(&camera), 20);
        }
    }
}

/// The pocket that goes on is entered second, so expanding a chunk on first arrival would lose the far room.
#[test]
fn a_chunk_that_two_routes_reach_is_expanded_with_both_entries() {
    for is_mirrored in [false, true] {
        let flip = |[x, y, z]: [i32; 3]| if is_mirrored { [z, y, x] } else { [x, y, z] };
        let mut world = CaveWorld::hills(600, [0.5; 2], 0.0);
        let mut dig = |from, to| world.fill(flip(from), flip(to), Block::AIR);
        dig([98, -42, 98], [110, -36, 110]);
        // A dead end by way of the chunk to the south, and a straight bore by way of the one to the east.
        dig([100, -36, 110], [101, -35, 124]);
        dig([100, -36, 123], [116, -35, 124]);
        (0..40).for_each(|step| dig([108 + step, -42, 101 + step], [110 + step, -40, 103 + step]));
        let [from, to] = [[106, -41, 99], [148, -41, 141]].map(|at| flip(at).map(|whole| f64::from(whole) + 0.5));
        let mut camera = Camera::new(from, 0.0, 0.0).looking_at(to);
        camera.lens = Lens::Perspective(100.0);
        let selection = world.select(&camera);
        assert_lossless(&selection, 40);
        let (culler, volume) = (culled(&selection, SEARCH), world.volume());
        let far_room = volume.span().index(glam::IVec3::from(flip([9, -3, 8]))).unwrap() as u32;
        assert!(culler.caves.list.contains(&ChunkRef { volume: 0, index: far_room }));
    }
}

#[test]
fn ground_that_shows_through_a_hill_by_a_tunnel_is_kept_and_sabotage_is_noticed() {
    let mut world = CaveWorld::hills(1100, [0.5; 2], 1.0);
    world.fill([55, -3, 104], [122, 1, 109], Block::AIR);
    let mut camera = Camera::new([52.0, 0.0, 107.0], 90.0, 0.0);
    camera.lens = Lens::Perspective(8.0);
    let selection = world.select(&camera);
    let hits = cast(&selection.snapshot, 30);
    assert!(hits.iter().any(|hit| matches!(hit.owner, Owner::Cluster(_)) && hit.depth > 72.0));
    assert_lossless(&selection, 30);
    let mut sabotaged = Culler::default();
    sabotaged.sabotaged = true;
    sabotaged.cull(&selection);
    assert!(lost(&sabotaged, &hits) > 0);
}

#[test]
fn the_step_budget_counts_darkness_and_the_sea() {
    let mut world = CaveWorld::hills(600, [0.5; 2], 0.0);
    world.fill([100, -250, 100], [103, -20, 103], Block::AIR);
    let selection = world.select(&Camera::new([102.0, -24.0, 102.0], 0.0, -90.0));
    let drawn = |step_budget| culled(&selection, CaveCulling { step_budget, ..SEARCH }).chunks().drawn;
    // Two steps of 4 down to the sea, and then steps of 5.
    assert_eq!([3, 4, 8, 12, 13, 18].map(|steps| drawn(Some(steps))), [1, 2, 3, 3, 4, 5]);
    assert_eq!(drawn(None), 15);
}

#[test]
fn the_demo_is_culled_as_far_as_promised_and_loses_nothing() {
    let mut world = CaveWorld::demo();
    let ground = world.terrain.wait_for_ground(10_150.0, 9300.0).unwrap().unwrap();
    let above = Camera::new([10_150.0, ground + 2.0, 9300.0], 215.0, -15.0);
    let ravine = Camera::new([9746.0, 349.0, 9408.0], 182.0, -8.0);
    for (camera, least) in [(Caves::demo_viewpoint(), 0.95), (above, 0.9), (ravine, 0.6)] {
        let selection = world.select(&camera);
        let (culler, in_frustum) = (culled(&selection, BOTH), selection.chunks_in_frustum());
        assert!(in_frustum > 300 && f64::from(culler.chunks().drawn) <= (1.0 - least) * f64::from(in_frustum));
        assert!(least < 0.95 || 20 * culler.lists.count() <= selection.census().clusters_in_frustum as usize);
    }
    Caves::demo_flight().iter().step_by(12).for_each(|camera| assert_lossless(&world.select(camera), 12));
}
