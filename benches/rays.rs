//! Ray casts beside parry3d's heightfield, on the same 4,097² samples and one thread: `cargo bench --bench rays`.
//!
//! The two take turns, and the table gives the median of their rounds. Their hits are compared too.

use std::hint::black_box;
use std::time::Instant;

use glam::{DVec2, DVec3};
use hiz_terrain::{Demo, Heightmap, Result, Terrain, Threaded};
use rapier3d::parry::math::Vector;
use rapier3d::parry::query::{Ray, RayCast};
use rapier3d::parry::shape::{HeightField, HeightFieldCellStatus};
use rapier3d::parry::utils::Array2;

const SIDE: usize = 4097;
const METRES: f64 = 2048.0;
const RAYS: usize = 20_000;
const ROUNDS: usize = 7;

/// From where, along which unit vector, and how many metres.
type Cast = (DVec3, DVec3, f64);

fn main() -> Result<()> {
    // Mountainside and valley, at the demo's full detail.
    let mut demo = Terrain::new(Threaded::new(Demo::new()?))?;
    let heights = demo.wait_for_patch([8192.0, 8192.0], [8192.0 + METRES; 2])?.value.heights;
    let mut terrain =
        Terrain::new(Threaded::new(Heightmap::from_metres(SIDE as u32, SIDE as u32, [0.5; 2], &heights)?))?;
    assert!(terrain.wait_for_patch([0.0; 2], [METRES; 2])?.is_exact);
    let grid = Array2::from_fn(SIDE, SIDE, |row, column| heights[row * SIDE + column]);
    let mut field = HeightField::new(grid, Vector::new(METRES as f32, 1.0, METRES as f32));
    field.cells_statuses_mut().data_mut().fill(HeightFieldCellStatus::ZIGZAG_SUBDIVISION);

    let mut state = 1_u64;
    let mut random = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    };
    println!(
        "| Rays | Hit | Differ | Ours, ns | parry3d, ns | parry3d ÷ ours |\n| --- | --- | --- | --- | --- | --- |"
    );
    for (kind, lift, reach) in [
        ("Straight down", 50.0, 0.0),
        ("Up to 10 m", 2.0, 10.0),
        ("Up to 200 m", 30.0, 200.0),
        ("Across the map", 2.0, METRES),
    ] {
        let above = |at: DVec2, lift: f64| {
            DVec3::new(at.x, terrain.ground(at.x, at.y).value.map_or(0.0, |it| it.height) + lift, at.y)
        };
        let rays: Vec<Cast> = std::iter::repeat_with(|| {
            let from = DVec2::new(random(), random()) * METRES;
            let to = (from + (DVec2::new(random(), random()) - 0.5) * std::f64::consts::SQRT_2 * reach)
                .clamp(DVec2::ZERO, DVec2::splat(METRES));
            let (from, to) = (above(from, lift), above(to, 3.0 * random() - 2.0));
            (from, (to - from).normalize_or(DVec3::Y), from.distance(to))
        })
        .take(RAYS)
        .collect();
        let single = |vector: DVec3| Vector::from_array(vector.as_vec3().to_array());
        let middle = DVec3::new(METRES / 2.0, 0.0, METRES / 2.0);
        let ours = |&(from, along, most): &Cast| {
            black_box(terrain.cast_ray(from.into(), along.into(), most).value).map(|hit| hit.distance)
        };
        let theirs = |&(from, along, most): &Cast| {
            let hit =
                field.cast_local_ray_and_get_normal(&Ray::new(single(from - middle), single(along)), most as f32, true);
            black_box(hit).map(|hit| f64::from(hit.time_of_impact))
        };
        let time = |cast: &dyn Fn(&Cast) -> Option<f64>| {
            let start = Instant::now();
            black_box(rays.iter().filter_map(cast).count());
            start.elapsed().as_nanos() as f64 / RAYS as f64
        };
        let (ours_ns, theirs_ns): (Vec<_>, Vec<_>) = (0..ROUNDS).map(|_| (time(&ours), time(&theirs))).unzip();
        let [ours_ns, theirs_ns] =
            [ours_ns, theirs_ns].map(|mut all| *all.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1);
        let hits = rays.iter().filter_map(ours).count();
        let differ =
            rays.iter().filter(|ray| (ours(ray).unwrap_or(ray.2) - theirs(ray).unwrap_or(ray.2)).abs() > 0.5).count();
        assert!(differ < RAYS / 50, "{differ} rays differ");
        // Where they differ, ours is on the ground, and an earlier hit of parry3d's is not inside it.
        for ray @ &(from, along, _) in &rays {
            let depth = |distance: f64| {
                let point = from + along * distance;
                above(DVec2::new(point.x, point.z), 0.0).y - point.y
            };
            assert!(ours(ray).is_none_or(|distance| depth(distance).abs() < 1e-3));
            assert!(
                theirs(ray)
                    .is_none_or(|distance| ours(ray).unwrap_or(ray.2) < distance + 0.5 || depth(distance) < 1e-3)
            );
        }
        println!("| {kind} | {hits} | {differ} | {ours_ns:.0} | {theirs_ns:.0} | {:.1} |", theirs_ns / ours_ns);
    }
    Ok(())
}
