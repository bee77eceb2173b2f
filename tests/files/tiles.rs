//! The errors and ranges of tiles, against a plain measurement of each sample.

use hiz_terrain::{Heightmap, Layout, Tile, TileMaker};

use crate::support::*;

/// The height of a tile's triangles over a sample.
fn surface(layout: &Layout, tile: &Tile, sample: [u32; 2]) -> f64 {
    let (key, corner) = (tile.key(), layout.sample_of(tile.key(), 0, 0));
    let last = layout.sample_of(key, 128, 128);
    let [i, j] = [0, 1].map(|axis| ((sample[axis].min(last[axis] - 1) - corner[axis]) >> key.level) as i32);
    let (near, far) = (layout.sample_of(key, i, j), layout.sample_of(key, i + 1, j + 1));
    let [u, v] = [0, 1].map(|axis| f64::from(sample[axis] - near[axis]) / f64::from(far[axis] - near[axis]));
    let height = |di, dj| f64::from(tile.height(i + di, j + dj));
    let third = if u > v { height(1, 0) } else { height(0, 1) };
    (1.0 - u.max(v)) * height(0, 0) + (u - v).abs() * third + u.min(v) * height(1, 1)
}

#[test]
fn errors_and_ranges_are_exact() {
    let spike = |x, y| (x, y) == (1024, 3) || (x, y) == (4101, 10);
    for grid in [
        Grid::hills(4103, 14),
        Grid::hills(4103, 14).with(9000.0, spike),
        Grid::hills(300, 2052),
        Grid::hills(131_100, 2),
    ] {
        let map = grid.in_memory(1.0);
        let (layout, samples) = (map.layout(), steps(&map));
        let mut measured = std::collections::HashMap::new();
        for key in keys(&layout) {
            let tile = map.make(key).unwrap();
            let ([west, north], [east, south]) = (layout.sample_of(key, 0, 0), layout.sample_of(key, 128, 128));
            let (mut error, mut range) =
                (measured.remove(&(key.level, key.x, key.z)).unwrap_or(0), [i32::MAX, i32::MIN]);
            for (x, y) in (north..=south).flat_map(|y| (west..=east).map(move |x| (x, y))) {
                let height = samples.at(x, y);
                error = error.max(((height - surface(&layout, &tile, [x, y])).abs() - 1e-7).ceil() as u32);
                range = [range[0].min(height as i32), range[1].max(height as i32)];
            }
            assert_eq!((tile.detail().error, tile.detail().range), (error, range), "{key:?} of {layout:?}");
            let parent = measured.entry((key.level + 1, key.x / 2, key.z / 2)).or_insert(0);
            *parent = error.max(*parent);
        }
    }
}

#[test]
fn heights_in_memory_must_fill_their_grid() {
    assert_refused(Heightmap::from_metres(3, 2, [1.0; 2], &[0.0; 5]), &["5 heights", "3×2"]);
    assert_refused(Heightmap::from_metres(0, 0, [1.0; 2], &[]), &["2×2"]);
    assert_refused(Heightmap::from_metres(2, 2, [0.0; 2], &[0.0; 4]), &["spacing"]);
    let deep = Heightmap::from_metres(2, 2, [1.0; 2], &[-9999.0; 4]).unwrap();
    assert_eq!(deep.metres_at(1, 1).unwrap(), Some(-9999.0));
    assert_refused(deep.metres_at(2, 0), &["outside"]);
    assert_refused(deep.make(hiz_terrain::TileKey::new(40, 0, 0)), &["not in the quadtree"]);
}
