//! Lakes and rivers, as the query sees them.

use hiz_terrain::{Demo, Heightmap, Landscape, Look, Material, Rivers, Terrain, Threaded};

/// 4 km square, at 10 m.
fn landscape(metres: impl Fn(f64, f64) -> f64, change: impl FnOnce(&mut Look)) -> Landscape {
    let samples: Vec<_> =
        (0..401 * 401).map(|at| metres(f64::from(at % 401) * 10.0, f64::from(at / 401) * 10.0) as f32).collect();
    let map = Heightmap::from_metres(401, 401, [10.0; 2], &samples).unwrap();
    let (mut landscape, mut look) = (Landscape::new(Terrain::new(Threaded::new(map)).unwrap()), Look::default());
    change(&mut look);
    landscape.set_look(look).unwrap();
    landscape
}

/// Two bowls 100 m deep, with their floors at 100 m and 300 m.
fn bowls(x: f64, z: f64) -> f64 {
    let bowl = |middle: f64| ((x - middle).hypot(z - 2000.0) / 500.0).powi(2).min(1.0) * 100.0;
    if x < 2000.0 { 100.0 + bowl(1000.0) } else { 300.0 + bowl(3000.0) }
}

#[test]
fn each_lake_fills_its_own_basin_to_its_own_level() {
    let mut landscape = landscape(bowls, |look| look.lakes = vec![[3000.0, 336.0, 2000.0]]);
    let levels = |landscape: &mut Landscape| {
        [1000.0, 3290.0, 3310.0, 1900.0].map(|x| landscape.wait_for_water_level(x, 2000.0).unwrap())
    };
    // The shore is 300 m from the middle. The lower ground to the west stays dry.
    assert_eq!(levels(&mut landscape), [None, Some(336.0), None, None]);
    assert!(landscape.water_warnings().value.is_empty());

    let mut look = landscape.look().clone();
    look.lakes.push([1100.0, 150.0, 2000.0]);
    landscape.set_look(look).unwrap();
    assert!(!landscape.water_level(1000.0, 2000.0).is_exact);
    assert_eq!(levels(&mut landscape), [Some(150.0), Some(336.0), None, None]);

    landscape.terrain.set_origin([1000.0, 100.0, 2000.0]).unwrap();
    assert_eq!(landscape.wait_for_water_level(0.0, 0.0).unwrap(), Some(50.0));
}

#[test]
fn a_lake_under_the_ground_or_over_its_rim_gets_a_warning() {
    let mut landscape = landscape(bowls, |look| look.lakes = vec![[3000.0, 250.0, 2000.0], [1000.0, 210.0, 2000.0]]);
    assert_eq!(landscape.wait_for_water_level(3000.0, 2000.0).unwrap(), None);
    let [empty, overflowing] = landscape.water_warnings().value else { panic!("expected two warnings") };
    assert!(empty.contains("holds no water") && overflowing.contains("edge"));
    assert!(empty.contains("from Y 300.0 to 400.0") && overflowing.contains("from Y 100.0 to 200.0"), "{empty}");
}

#[test]
fn a_traced_river_keeps_to_the_valley_widens_downstream_and_has_gravel_banks() {
    let floor = |z: f64| 2000.0 + 300.0 * (z / 600.0).sin();
    let valley = move |x: f64, z: f64| 200.0 - 0.02 * z + 0.3 * (x - floor(z)).abs();
    let mut landscape = landscape(valley, |look| look.rivers = Rivers::TracedFrom(1.0));
    let mut wet_at = |z: f64| {
        let across = (0..8000).map(|step| 0.5 * f64::from(step));
        let wet: Vec<_> = across.filter(|&x| landscape.wait_for_water_level(x, z).unwrap().is_some()).collect();
        assert!(wet.iter().all(|x| (x - floor(z)).abs() < 25.0), "{wet:?}");
        wet
    };
    let [source, upper, lower] = [30.0, 950.0, 2830.0].map(&mut wet_at);
    assert!(source.is_empty() && upper.len() > 4 && 2 * lower.len() > 3 * upper.len(), "{upper:?} {lower:?}");
    let materials = [1.0, 30.0].map(|aside| landscape.wait_for_material(lower[0] - aside, 2830.0).unwrap().value);
    assert!(materials[0] == Some(Material::Gravel) && materials[1] != materials[0], "{materials:?}");
}

#[test]
fn the_demo_has_a_sea_a_river_with_a_level_surface_and_a_mountain_lake() {
    let mut landscape = Landscape::new(Terrain::new(Threaded::new(Demo::new().unwrap())).unwrap());
    let mut level = |x, z| landscape.wait_for_water_level(x, z).unwrap();
    assert_eq!([level(-500.0, 0.0), level(11_100.0, 11_550.0), level(9584.0, 5824.0)], [Some(27.0), Some(27.0), None]);
    assert!(level(10_160.0, 5280.0).unwrap() > 500.0);
    let river: Vec<_> = (8500..8700).filter_map(|x| level(x.into(), 9020.0)).collect();
    assert!(river.len() > 15 && river.iter().all(|it| (it - river[0]).abs() < 0.2 && *it > 27.0), "{river:?}");
}
