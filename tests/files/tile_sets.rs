//! Several files as one terrain.

use hiz_terrain::{Heightmap, TileKey, TileMaker};

use crate::support::*;
use crate::tiff_writer::{Sample, Tiff};

/// The tiles of a 3×3 set whose neighbours repeat `overlap` samples: column, row, first sample and samples.
fn cut_up(grid: &Grid, overlap: u32) -> impl Iterator<Item = (u32, u32, [u32; 2], Grid)> {
    let step = [grid.width, grid.height].map(|side| (side - overlap) / 3);
    (0..9).map(move |index| {
        let (x, y) = (index % 3, index / 3);
        let first = [x * step[0], y * step[1]];
        (x, y, first, grid.crop(first, step.map(|step| step + overlap)))
    })
}

fn placed([x, y]: [u32; 2], cell: f64) -> Tiff {
    Tiff::utm().placed([5e5 + 10.0 * f64::from(x), 5e6 - 10.0 * f64::from(y)], [cell; 2])
}

#[test]
fn georeferenced_tiles_join_with_or_without_shared_edges() {
    for overlap in [0, 1, 6] {
        let (grid, folder) = (Grid::hills(300 + overlap, 150 + overlap), Folder::new());
        for (x, y, first, tile) in cut_up(&grid, overlap) {
            let sample = if x == y { Sample::Signed(16) } else { Sample::Float(32) };
            let tiff = Tiff { sample, ..placed(first, 10.0 + 1e-14 * f64::from(x)) };
            folder.write(&format!("{}.tif", (7 * x + 5 * y + 3) % 29), tiff.write(&tile));
        }
        folder.write("readme.txt", "These are tiles.");
        folder.write("._0.tif", "not one");
        let map = folder.open(&no_flags()).unwrap();
        assert_holds(&map, &grid);
        assert_spacing(&map, [10.0; 2]);
    }
}

#[test]
fn named_tiles_join_whichever_way_y_counts_and_whether_or_not_they_share_edges() {
    for (overlap, counts_northwards, step) in [(0, false, 64), (1, false, 64), (0, true, 33), (1, true, 33)] {
        let (grid, folder) = (Grid::hills(3 * step + overlap, 3 * step + overlap), Folder::new());
        for (x, y, _, tile) in cut_up(&grid, overlap) {
            let y = if counts_northwards { 2 - y } else { y };
            let name = if overlap == 0 {
                format!("Box_X{:02}_Y{y}.png", x + 8)
            } else {
                format!("t_x{}_y{y}.r16", x as i32 - 1)
            };
            folder.write(&name, if overlap == 0 { tile.png16() } else { tile.r16() });
        }
        assert_holds(&folder.open(&unscaled()).unwrap(), &grid);
    }
}

#[test]
fn a_missing_tile_is_nodata() {
    let grid = Grid::hills(150, 90);
    for missing in [(1, 1), (0, 0)] {
        let (by_place, by_name) = (Folder::new(), Folder::new());
        for (x, y, first, tile) in cut_up(&grid, 0).filter(|tile| (tile.0, tile.1) != missing) {
            by_place.write(&format!("{x}{y}.tif"), placed(first, 10.0).write(&tile));
            by_name.write(&format!("t_x{x}_y{y}.png"), tile.png16());
        }
        for folder in [by_place, by_name] {
            assert_holds(&folder.open(&unscaled()).unwrap(), &grid.with(f64::NAN, |x, y| (x / 50, y / 30) == missing));
        }
    }
}

#[test]
fn a_blank_margin_does_not_hide_the_tile_under_it() {
    let (grid, folder) = (Grid::hills(60, 20), Folder::new());
    folder.write("a.tif", placed([0, 0], 10.0).write(&grid.crop([0, 0], [40, 20])));
    folder.write("b.tif", placed([20, 0], 10.0).write(&grid.crop([20, 0], [40, 20]).with(f64::NAN, |x, _| x < 15)));
    assert_holds(&folder.open(&no_flags()).unwrap(), &grid);
}

#[test]
fn a_file_that_hides_another_gets_a_warning() {
    let (grid, folder) = (Grid::hills(20, 20), Folder::new());
    folder.write("ground.tif", placed([0, 0], 10.0).write(&grid));
    folder.write("treetops.tif", placed([0, 0], 10.0).write(&grid.map(|value| value + 9.0)));
    let map = folder.open(&no_flags()).unwrap();
    assert_holds(&map, &grid.map(|value| value + 9.0));
    assert!(map.info().warnings[0].contains("treetops.tif covers the same ground"));
}

#[test]
fn srtm_tiles_join_across_the_180th_meridian_and_inside_one_archive() {
    let grid = Grid::hills(41, 21);
    let [west, east] = [0, 20].map(|left| grid.crop([left, 0], [21, 21]).hgt());
    for [first, second] in [["S17E179.hgt", "S17W180.hgt"], ["N51W001.hgt", "N51E000.hgt"]] {
        assert_holds(&open("set.zip", zip(&[(second, &east), (first, &west)]), &no_flags()), &grid);
    }
}

#[test]
fn the_empty_space_between_far_tiles_costs_next_to_nothing() {
    let (grid, folder) = (Grid::hills(50, 50), Folder::new());
    let tiles = [0, 40_000].map(|at| folder.write(&format!("{at}.tif"), placed([at, at], 10.0).write(&grid)));
    let baked = folder.path().join("far.hzt");
    Heightmap::bake(&tiles, &no_flags(), &baked, |_| ()).unwrap();
    assert!(baked.metadata().unwrap().len() < 5 << 20);
    let map = Heightmap::open(&[baked], &no_flags()).unwrap();
    let expected = [Some(grid.at(7, 7)), None, Some(grid.at(7, 7))];
    assert_eq!([7, 20_000, 40_007].map(|at| map.metres_at(at, at).unwrap()), expected);
    map.make(TileKey::new(1, 70, 70)).unwrap();
}

#[test]
fn tiles_that_do_not_fit_together_are_refused() {
    let grid = Grid::hills(20, 20);
    let refused = |name: &str, bytes: Vec<u8>, words: &[&str]| {
        let folder = Folder::new();
        folder.write("a.tif", placed([0, 0], 10.0).write(&grid));
        folder.write(name, bytes);
        assert_refused(folder.open(&no_flags()), words);
    };
    refused("b.tif", placed([20, 0], 0.25).write(&grid), &["b.tif", "cells", "gdalwarp"]);
    refused("b.tif", placed([20, 0], 10.0).keys(&[(3072, 32611)]).write(&grid), &["b.tif", "coordinate system"]);
    refused("b.tif", placed([300_000, 0], 10.0).write(&grid), &["limit"]);
    refused("b.png", grid.png16(), &["b.png", "x0_y0"]);
    assert_refused(Folder::new().open(&no_flags()), &["no elevation file"]);

    let folder = Folder::new();
    folder.write("t_x0_y0.png", grid.png16());
    folder.write("t_x1_y0.png", Grid::hills(20, 30).png16());
    assert_refused(folder.open(&no_flags()), &["20 and 30"]);
    folder.write("t_x0_y0.r16", grid.r16());
    assert_refused(folder.open(&no_flags()), &["same place"]);
}

#[test]
fn tiles_of_unequal_cells_join_on_the_finest_grid() {
    // As at 50° N in the Copernicus DEM, the northern tiles have cells one and a half times as wide.
    let (slope, folder) = (|east: f64, south: f64| 500.0 + 0.3 * east + 0.2 * south, Folder::new());
    for (name, [west, north], cell, width) in
        [("a", [0., 0.], 15., 20), ("b", [300., 0.], 15., 20), ("c", [0., 200.], 10., 60)]
    {
        let grid = Grid::new(width, 20, |x, y| slope(west + cell * f64::from(x), north + 10.0 * f64::from(y)));
        let tiff = Tiff::utm().placed([500_000.0 + west - cell / 2.0, 5_000_000.0 - north], [cell, 10.0]);
        folder.write(&format!("{name}.tif"), tiff.write(&grid));
    }
    let map = folder.open(&no_flags()).unwrap();
    assert_spacing(&map, [10.0; 2]);
    // East of the last coarse sample, its height goes on.
    let east = |x: u32, y: u32| (10.0 * f64::from(x)).min(if y < 20 { 585.0 } else { 590.0 });
    assert_holds(&map, &Grid::new(60, 40, |x, y| slope(east(x, y), 10.0 * f64::from(y))));
    assert_assumes(&map, "finest");
}

#[test]
fn tiles_of_two_zones_are_refused_with_both_names() {
    let (grid, folder) = (Grid::hills(20, 20), Folder::new());
    for (name, zone, west) in [("a", 32, "500000"), ("b", 33, "500200")] {
        folder.write(&format!("{name}.asc"), grid.asc().replace("xllcorner 500000", &format!("xllcorner {west}")));
        folder.write(&format!("{name}.prj"), format!("Projection UTM\nZone {zone}\nDatum WGS84\nUnits METERS\n"));
    }
    assert_refused(folder.open(&no_flags()), &["a.asc", "b.asc", "32", "33"]);
}
