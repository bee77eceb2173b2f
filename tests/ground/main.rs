//! Queries and edits, which need no GPU.

mod collision;
mod edits;
mod failures;
mod queries;
mod roads;
mod saved_games;
mod water;

use std::sync::Arc;

use hiz_terrain::{Answer, Caves, Habitat, Heightmap, Landscape, Plant, PlantKind, Terrain, Threaded};
use proptest::test_runner::{Config, RngSeed};

/// Three levels, and a last column and row that the map's edge cuts short.
const SAMPLES: [u32; 2] = [2101, 203];
const SPACING: [f64; 2] = [0.75, 1.5];
const EXTENT: [f64; 2] = [1575.0, 303.0];

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Rough hills in quarters of a metre, with a bay of nodata in the south edge.
fn metres(column: u32, row: u32) -> f64 {
    let (x, z) = (f64::from(column), f64::from(row));
    let smooth = 30.0 * (x / 41.0).sin() * (z / 23.0).cos() + 12.0 * (x / 190.0).cos();
    let is_cut = row > 150 && (300..340).contains(&column);
    if is_cut {
        f64::NAN
    } else {
        (smooth * 4.0).round() / 4.0 + f64::from((column * 7 + row * 13 + column * row) % 5) / 4.0
    }
}

fn map() -> Heightmap {
    let heights: Vec<_> =
        (0..SAMPLES[0] * SAMPLES[1]).map(|at| metres(at % SAMPLES[0], at / SAMPLES[0]) as f32).collect();
    Heightmap::from_metres(SAMPLES[0], SAMPLES[1], SPACING, &heights).unwrap()
}

fn terrain() -> Terrain {
    Terrain::new(Threaded::new(map())).unwrap()
}

/// 600 m square at 2 m, with caves that are still empty. It rises to the east by one in four, from 10 m.
fn hillside() -> Landscape {
    let heights: Vec<_> = (0..301 * 301).map(|at| 10.0 + (at % 301) as f32 / 2.0).collect();
    let map = Arc::new(Heightmap::from_metres(301, 301, [2.0; 2], &heights).unwrap());
    let mut landscape = Landscape::new(Terrain::new(Threaded::new(map.clone())).unwrap());
    landscape.caves = Some(Caves::new(map));
    landscape
}

fn wooded_hillside() -> Landscape {
    let mut landscape = hillside();
    let kinds = [("spruce", 0.01), ("boulder", 0.002), ("grass", 0.1)];
    let kinds = kinds.map(|(model, density)| PlantKind::scattered(model.parse().unwrap(), Habitat::new(density)));
    landscape.set_plants(kinds.into()).unwrap();
    landscape
}

#[track_caller]
fn exactly<T>(landscape: &mut Landscape, query: impl Fn(&Landscape) -> Answer<T>) -> T {
    let answer = landscape.wait_until_exact(query).unwrap();
    assert!(answer.is_exact);
    answer.value
}

#[track_caller]
fn plants(landscape: &mut Landscape, min: [f64; 2], max: [f64; 2]) -> Vec<Plant> {
    exactly(landscape, |it| it.plants_in(min, max, 0.0).unwrap())
}
