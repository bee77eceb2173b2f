//! Edits reach every level, outlast the cache, can be undone, and are saved.

use std::collections::HashMap;
use std::sync::Arc;

use hiz_terrain::{
    Camera, Demo, Edit, Heightmap, Landscape, Layout, Lod, Material, ReadOptions, Selection, Terrain, Threaded, Tile,
    TileKey, TileMaker, Tool,
};
use proptest::prelude::*;

use crate::{EXTENT, SAMPLES, map, seeded};

pub fn everything(terrain: &mut Terrain) -> hiz_terrain::HeightPatch {
    terrain.wait_for_patch([0.0; 2], EXTENT).unwrap().value
}

/// Asserts that a tile has every 2ⁿth of the full-detail samples, and that its error and range cover them all.
pub fn assert_fits(tile: &Tile, layout: &Layout, steps: &dyn Fn([u32; 2]) -> i32) {
    let (key, detail) = (tile.key(), tile.detail());
    for (i, j) in (-1..=129).flat_map(|j| (-1..=129).map(move |i| (i, j))) {
        let (first, last) = (layout.sample_of(key, i, j), layout.sample_of(key, i + 1, j + 1));
        assert_eq!(tile.height(i, j), steps(first), "{key:?} at {i}, {j}");
        if !(0..128).contains(&i) || !(0..128).contains(&j) {
            continue;
        }
        for sample in (first[1]..last[1]).flat_map(|z| (first[0]..last[0]).map(move |x| [x, z])) {
            let [u, v] = [0, 1].map(|axis| f64::from(sample[axis] - first[axis]) / f64::from(last[axis] - first[axis]));
            let [a, third, d] = [(0, 0), if u > v { (1, 0) } else { (0, 1) }, (1, 1)]
                .map(|(x, z)| f64::from(tile.height(i + x, j + z)));
            let off = (f64::from(steps(sample)) - (a + u.max(v) * (third - a) + u.min(v) * (d - third))).abs();
            assert!(off <= f64::from(detail.error) + 1e-6, "{key:?} is {off} steps off, and promises {detail:?}");
            assert!((detail.range[0]..=detail.range[1]).contains(&steps(sample)), "{key:?}: {detail:?}");
        }
    }
}

fn any_edit() -> impl Strategy<Value = Edit> {
    let tool = prop_oneof![
        (0.0..90.0).prop_map(Tool::Raise),
        (0.0..90.0).prop_map(Tool::Lower),
        (-80.0..80.0).prop_map(Tool::Flatten),
        Just(Tool::Hole),
        Just(Tool::Paint(Material::Snow)),
    ];
    // Across tiles' corners, and over the map's edges.
    (tool, 1480.0..1590.0, 150.0..320.0, 1.0..60.0, 0.0..=1.0, 0.2..=1.0).prop_map(
        |(tool, x, z, radius, hardness, strength)| {
            let mut edit = Edit::new(tool, [x, z], radius);
            (edit.hardness, edit.strength) = (hardness, strength);
            edit
        },
    )
}

#[test]
fn every_level_has_the_same_edited_samples_within_its_bounds_live_and_saved() {
    let (map, folder) = (Arc::new(map()), tempfile::tempdir().unwrap());
    proptest!(seeded(6), |(edits in prop::collection::vec(any_edit(), 1..12), resident_from in 0..12_usize)| {
        let mut landscape = Landscape::new(Terrain::new(Threaded::new(map.clone())).unwrap());
        for (nth, edit) in edits.iter().enumerate() {
            if nth == resident_from {
                everything(&mut landscape.terrain);
            }
            landscape.edit(edit).unwrap();
        }
        let (patch, layout) = (everything(&mut landscape.terrain), *landscape.terrain.layout());
        let steps = |[x, z]: [u32; 2]| ((f64::from(patch.heights[(z * SAMPLES[0] + x) as usize]) - layout.height_offset) / layout.height_step).round() as i32;
        let mut selection = Selection::default();
        for (x, lod) in [(1500.0, Lod::Error(1e-6)), (1100.0, Lod::Distance), (-9000.0, Lod::Distance)] {
            selection.select(&mut landscape.terrain, &Camera::new([x, 200.0, 200.0], 0.0, 0.0), [9, 9], lod).unwrap();
            let near = |tile: &&Tile| (tile.key().x + 1) << tile.key().level > 14;
            selection.tiles().filter(near).for_each(|tile| assert_fits(tile, &layout, &steps));
        }

        let path = folder.path().join("edited.hzt");
        map.save(landscape.terrain.edits(), &path, |_| ()).unwrap();
        let saved = Heightmap::open(&[path], &ReadOptions::default()).unwrap();
        let mut errors = HashMap::new();
        for key in [(0, 15, 1), (0, 16, 1), (1, 7, 0), (1, 8, 0), (2, 3, 0), (2, 4, 0)].map(|(level, x, z)| TileKey::new(level, x, z)) {
            let tile = saved.make(key).unwrap();
            assert_fits(&tile, &layout, &steps);
            prop_assert!(errors.get(&key).is_none_or(|&of_child| tile.detail().error >= of_child));
            errors.insert(TileKey::new(key.level + 1, key.x / 2, key.z / 2), tile.detail().error);
        }
        prop_assert_eq!(saved.info().nodata_cells, map.info().nodata_cells);
        let mut reopened = Landscape::new(Terrain::new(Threaded::new(saved)).unwrap());
        prop_assert!(everything(&mut reopened.terrain) == patch);
        for edit in edits.iter().filter(|edit| matches!(edit.tool, Tool::Paint(_)) && edit.strength > 0.9 && edit.radius > 9.0) {
            let [x, z] = edit.centre;
            prop_assert_eq!(reopened.wait_for_material(x, z).unwrap().value, landscape.wait_for_material(x, z).unwrap().value);
        }

        landscape.undo(edits.len() / 2).unwrap();
        let mut fewer = Landscape::new(Terrain::new(Threaded::new(map.clone())).unwrap());
        edits[..edits.len() - edits.len() / 2].iter().for_each(|edit| fewer.edit(edit).unwrap());
        prop_assert!(everything(&mut landscape.terrain) == everything(&mut fewer.terrain));
    });
}

#[test]
fn each_tool_does_what_it_says_and_outlasts_the_cache_and_the_file() {
    let plain = Arc::new(Heightmap::from_metres(1300, 1300, [1.0; 2], &vec![7.0; 1300 * 1300]).unwrap());
    let mut landscape = Landscape::new(Terrain::with_capacity(Threaded::new(plain.clone()), 64).unwrap());
    let tools = [Tool::Raise(500.0), Tool::Lower(3.0), Tool::Flatten(-20.0), Tool::Hole, Tool::Paint(Material::Gravel)];
    for (nth, tool) in (1..).zip(tools) {
        landscape.edit(&Edit::new(tool, [50.0 * f64::from(nth), 50.0], 20.0)).unwrap();
    }
    let look = |landscape: &mut Landscape| {
        let heights =
            [50.0, 65.0, 70.0, 100.0, 150.0, 200.0, 221.0].map(|x| landscape.terrain.wait_for_ground(x, 50.0).unwrap());
        assert_eq!(heights, [Some(507.0), Some(257.0), Some(7.0), Some(4.0), Some(-20.0), None, Some(7.0)]);
        assert_eq!(landscape.wait_for_material(250.0, 50.0).unwrap().value, Some(Material::Gravel));
        assert_ne!(landscape.wait_for_material(250.0, 90.0).unwrap().value, Some(Material::Gravel));
    };
    look(&mut landscape);
    for at in 4..20 {
        landscape.terrain.wait_for_ground(256.0 * f64::from(at % 5), 256.0 * f64::from(at / 4) + 9.0).unwrap();
    }
    assert!(!landscape.terrain.ground(50.0, 50.0).is_exact, "the edited tiles should have been evicted");
    look(&mut landscape);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("edited.hzt");
    Heightmap::save_tiles(&plain, landscape.terrain.edits(), &path, |_| ()).unwrap();
    let saved = Heightmap::open(&[path], &ReadOptions::default()).unwrap();
    assert_eq!(saved.layout().height_range.map(|steps| saved.layout().metres(steps)), [-20.0, 507.0]);
    look(&mut Landscape::new(Terrain::new(Threaded::new(saved)).unwrap()));
}

#[test]
fn strokes_smaller_than_a_step_add_up_and_bad_ones_are_refused() {
    let mut landscape = Landscape::new(Terrain::new(Threaded::new(Demo::new().unwrap())).unwrap());
    let before = landscape.terrain.wait_for_ground(900.0, 700.0).unwrap().unwrap();
    (0..100).for_each(|_| landscape.edit(&Edit::new(Tool::Raise(0.002), [900.0, 700.0], 3.0)).unwrap());
    assert!((landscape.terrain.wait_for_ground(900.0, 700.0).unwrap().unwrap() - before - 0.2).abs() < 1e-9);
    for (tool, x, radius) in [
        (Tool::Raise(f64::NAN), 0.0, 1.0),
        (Tool::Flatten(1e12), 0.0, 1.0),
        (Tool::Hole, f64::NAN, 1.0),
        (Tool::Hole, 0.0, 0.0),
    ] {
        assert!(landscape.edit(&Edit::new(tool, [x, 0.0], radius)).is_err(), "{tool:?}");
    }
    for (x, radius) in [(-1e10, 1.0), (1e10, 1.0), (0.0, 1e10)] {
        landscape.edit(&Edit::new(Tool::Lower(1.0), [x, 0.0], radius)).unwrap();
    }
    assert_eq!(landscape.terrain.edits().len(), 103);
}
