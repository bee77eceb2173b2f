//! Roads level, pave and clear the ground, at every level of detail.

use hiz_terrain::{Camera, Landscape, Lod, Material, Road, Selection, Tile};
use proptest::prelude::*;

use crate::edits::{assert_fits, everything};
use crate::{SAMPLES, hillside, plants, seeded, terrain, wooded_hillside};

/// Along the slope at X = 200, where the ground is at 60 m. It climbs from 58 to 62 m.
fn along_the_slope() -> Road {
    Road::new([[200.0, 58.0, 100.0], [200.0, 62.0, 500.0]], 7.0)
}

fn height(landscape: &mut Landscape, x: f64, z: f64) -> f64 {
    landscape.terrain.wait_for_ground(x, z).unwrap().unwrap()
}

#[test]
fn a_road_is_level_across_blends_into_the_ground_and_can_be_undone() {
    let mut landscape = hillside();
    landscape.add_road(&along_the_slope()).unwrap();
    for (x, z) in [196.5, 200.0, 203.5].into_iter().flat_map(|x| [100.0, 233.0, 500.0].map(|z| (x, z))) {
        assert!((height(&mut landscape, x, z) - 57.0 - z / 100.0).abs() < 0.01, "{x} {z}");
    }
    let bank: Vec<_> = (200..230).map(|x| height(&mut landscape, x.into(), 300.0)).collect();
    assert!(bank.array_windows().all(|[a, b]| (-0.01..0.7).contains(&(b - a))), "{bank:?}");
    assert!((bank[29] - 67.25).abs() < 0.01);

    assert!(landscape.undo(1).is_ok());
    assert!((height(&mut landscape, 203.5, 100.0) - 60.875).abs() < 0.01);
}

#[test]
fn a_level_leg_stays_level_before_a_steep_one() {
    let mut landscape = hillside();
    let points = [[100.0, 60.0], [400.0, 60.0], [407.0, 64.0], [500.0, 64.0]].map(|[z, y]| [200.0, y, z]);
    landscape.add_road(&Road::new(points, 6.0)).unwrap();
    for (z, y) in [(200.0, 60.0), (330.0, 60.0), (390.0, 60.0), (430.0, 64.0)] {
        assert!((height(&mut landscape, 200.0, z) - y).abs() < 0.01, "{z}");
    }
}

#[test]
fn its_paving_ends_between_samples_and_no_plant_stands_on_it() {
    let (mut landscape, mut road) = (wooded_hillside(), along_the_slope());
    let on_it = |landscape: &mut Landscape| plants(landscape, [196.5, 100.0], [203.5, 500.0]).len();
    let beside = |landscape: &mut Landscape| {
        Vec::from_iter(plants(landscape, [230.0, 100.0], [240.0, 500.0]).iter().map(|it| it.id))
    };
    let before = beside(&mut landscape);
    assert!(on_it(&mut landscape) > 200);
    road.material = Material::Snow;
    landscape.add_road(&road).unwrap();
    assert!(on_it(&mut landscape) == 0 && beside(&mut landscape) == before);
    let is_paved = |x| landscape.wait_for_material(x, 300.0).unwrap().value == Some(Material::Snow);
    assert_eq!([196.2, 196.8, 203.2, 203.8].map(is_paved), [false, true, true, false]);
}

#[test]
fn a_road_that_makes_no_sense_is_refused() {
    let mut landscape = hillside();
    let [a, b] = [[10.0, 5.0, 10.0], [90.0, 5.0, 10.0]];
    for road in [
        Road::new([a], 5.0),
        Road::new([a, [10.0, 9.0, 10.0]], 5.0),
        Road::new([a, [f64::NAN; 3]], 5.0),
        Road::new([a, [9.0, 1e30, 9.0]], 5.0),
        Road::new([a, b], 0.0),
        Road::new([[-900.0, 5.0, 10.0], [-700.0, 5.0, 10.0]], 5.0),
        Road::new([a, b], f64::NAN),
    ] {
        assert!(landscape.add_road(&road).is_err(), "{road:?}");
    }
    assert_eq!(landscape.change_count(), 0);
}

#[test]
fn every_level_has_the_same_samples_under_any_roads_within_its_bounds() {
    let point = (1380.0..1590.0, -70.0..70.0, 120.0..320.0).prop_map(<[f64; 3]>::from);
    let road = (prop::collection::vec(point, 2..6), 0.3..12.0, 0.05..25.0).prop_map(|(points, width, bank)| {
        let mut road = Road::new(points, width);
        road.bank = bank;
        road
    });
    proptest!(seeded(6), |(roads in prop::collection::vec(road, 1..3))| {
        let mut landscape = Landscape::new(terrain());
        roads.iter().for_each(|road| landscape.add_road(road).unwrap());
        let (patch, layout) = (everything(&mut landscape.terrain), *landscape.terrain.layout());
        let steps = |[x, z]: [u32; 2]| ((f64::from(patch.heights[(z * SAMPLES[0] + x) as usize]) - layout.height_offset) / layout.height_step).round() as i32;
        let mut selection = Selection::default();
        for (x, lod) in [(1500.0, Lod::Error(1e-6)), (1100.0, Lod::Distance), (-9000.0, Lod::Distance)] {
            selection.select(&mut landscape.terrain, &Camera::new([x, 200.0, 200.0], 0.0, 0.0), [9, 9], lod).unwrap();
            let near = |tile: &&Tile| (tile.key().x + 1) << tile.key().level > 13;
            selection.tiles().filter(near).for_each(|tile| assert_fits(tile, &layout, &steps));
        }
    });
}
