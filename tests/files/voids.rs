//! Nodata: how it is recognised, and what takes its place.

use hiz_terrain::TileMaker;

use crate::support::*;
use crate::tiff_writer::{Sample, Tiff};

fn is_void(x: u32, y: u32) -> bool {
    x < 3 || y > 36 || ((500..540).contains(&x) && (10..20).contains(&y))
}

#[test]
fn every_customary_marker_is_nodata_whether_declared_or_not() {
    let grid = Grid::hills(1100, 40).with(0.0, |x, _| x == 3 || x == 540);
    let markers = [
        (Sample::Signed(16), "-9999"),
        (Sample::Signed(16), "-32768"),
        (Sample::Signed(16), "32767"),
        (Sample::Unsigned(16), "65535"),
        (Sample::Signed(32), "-2147483648"),
        (Sample::Float(32), "-9999"),
        (Sample::Float(32), "-3.4e38"),
        (Sample::Float(32), "-3.40282346638528898e+38"),
        (Sample::Float(64), "-1.7976931348623157e308"),
        (Sample::Float(32), "nan"),
        (Sample::Float(32), "-inf"),
    ];
    for (sample, marker) in markers {
        let (tiff, stored) = (Tiff { sample, ..Tiff::utm() }, grid.with(marker.parse().unwrap(), is_void));
        for tiff in [tiff.clone().nodata(marker), tiff] {
            let map = open("a.tif", tiff.write(&stored), &no_flags());
            assert_holds(&map, &grid.with(f64::NAN, is_void));
            assert_eq!([2, 3, 539, 540].map(|x| map.metres_at(x, 15).unwrap()), [None, Some(0.0), None, Some(0.0)]);
        }
    }
}

#[test]
fn the_flag_adds_a_marker_and_nan_removes_them_all() {
    let grid = Grid::hills(20, 20).with(-9999.0, |x, y| (x, y) == (5, 5)).with(-0.1, |x, y| (x, y) == (9, 9));
    let without = |values: &[f64]| grid.map(|value| if values.contains(&value) { f64::NAN } else { value });
    for tiff in [Tiff::utm(), Tiff::utm().nodata("-9999")] {
        let read = |nodata| open("a.tif", tiff.write(&grid), &options(|it| it.nodata = Some(nodata)));
        assert_holds(&read(-0.1), &without(&[-9999.0, -0.1]));
        assert_holds(&read(f64::NAN), &grid);
    }
    assert_assumes(&open("a.tif", Tiff::utm().write(&grid), &no_flags()), "-9999 is nodata");
}

#[test]
fn an_image_that_uses_its_whole_range_has_no_nodata() {
    let grid = Grid::new(3, 2, |x, _| [0.0, 32767.0, 65535.0][x as usize]);
    for options in [no_flags(), unscaled(), options(|it| it.height_range = Some([0.0, 65_535.0]))] {
        assert_eq!(open("a.png", grid.png16(), &options).info().nodata_cells, 0);
    }
}

#[test]
fn an_absurd_sample_or_no_ground_at_all_is_refused() {
    let grid = Grid::hills(20, 20);
    let read = |grid: Grid| try_open("a.tif", Tiff::utm().write(&grid), &no_flags());
    assert_refused(read(grid.with(-1e10, |x, _| x == 3)), &["a.tif", "ReadOptions::nodata = -1e10"]);
    assert_refused(read(grid.map(|_| f64::NAN)), &["a.tif", "every sample is nodata"]);
    assert_refused(read(grid.with(f64::NAN, |x, _| x != 3)), &["a.tif", "no ground"]);
}

#[test]
fn a_void_in_a_slope_is_filled_by_the_slope() {
    // It lies across the corner of four of the windows that the fill works in.
    let slope = Grid::new(1400, 1300, |x, y| 0.25 * f64::from(x) - 0.125 * f64::from(y));
    let holed = slope.with(f64::NAN, |x, y| x.abs_diff(1000).pow(2) + y.abs_diff(990).pow(2) < 250 * 250);
    let filled = metres(&holed.in_memory(1.0));
    let worst = filled.values.iter().zip(&slope.values).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    assert!(worst < 0.02, "{worst} m off");
}

#[test]
fn a_void_in_hills_is_filled_without_a_step_or_a_crease() {
    let hills = Grid::new(1300, 400, |x, y| 100.0 * (f64::from(x) / 40.0).sin() * (f64::from(y) / 55.0).cos());
    let holed = hills.with(f64::NAN, |x, y| (901..1150).contains(&x) && (77..300).contains(&y));
    let filled = metres(&holed.in_memory(1.0));
    let (mut steepest, mut sharpest) = (0.0_f64, 0.0_f64);
    for (x, y) in (901..1150).flat_map(|x| (77..300).map(move |y| (x, y))) {
        let rises = [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)].map(|(a, b)| filled.at(a, b) - filled.at(x, y));
        steepest = rises.iter().fold(steepest, |most, rise| most.max(rise.abs()));
        sharpest = sharpest.max(rises.iter().sum::<f64>().abs());
    }
    // The hills themselves rise by up to 2.5 m a sample.
    assert!(steepest < 4.0 && sharpest < 0.25, "rises of {steepest} m, bends of {sharpest} m");
}

#[test]
fn a_map_far_from_sea_level_has_no_pedestal() {
    for level in [-4000.0, 4000.0] {
        let grid = Grid::hills(1100, 40).map(|value| level + value / 100.0).with(f64::NAN, is_void);
        let map = open("a.tif", Tiff::utm().write(&grid), &no_flags());
        let layout = map.layout();
        for key in keys(&layout) {
            assert!(map.make(key).unwrap().detail().range.iter().all(|&end| (layout.metres(end) - level).abs() < 21.0));
        }
    }
}

#[test]
fn a_border_of_zeros_stays_ground_and_gets_a_warning() {
    let warped = Grid::hills(300, 140).with(0.0, |x, y| x + y < 30 || x > 250 + y);
    let map = open("a.asc", warped.asc(), &no_flags());
    assert_holds(&map, &warped);
    assert!(map.info().warnings.concat().contains("ReadOptions::nodata = 0"));

    let coast = Grid::hills(300, 140).map(|value| (value - 1250.0).max(0.0));
    let pit = Grid::hills(300, 140).with(0.0, |x, y| (9..14).contains(&x) && (9..14).contains(&y));
    for (grid, nodata) in [(&warped, Some(0.0)), (&warped, Some(f64::NAN)), (&coast, None), (&pit, None)] {
        assert_eq!(open("a.asc", grid.asc(), &options(|it| it.nodata = nodata)).info().warnings.concat(), "");
    }
}

#[test]
fn lone_spikes_get_a_warning_and_the_flag_fills_them() {
    let (ground, is_spike) = (Grid::hills(300, 140), |x, y| [(128, 9), (127, 9), (40, 0)].contains(&(x, y)));
    let cliff = ground.with(4000.0, |x, y| x > 200 && y > 100);
    let spiked = Tiff::utm().write(&cliff.with(8000.0, is_spike).with(-900.0, |x, y| (x, y) == (70, 70)));
    let warnings = open("a.tif", &spiked, &no_flags()).info().warnings.clone();
    assert!(
        ["4 lone spikes", "8000 m at 40,0", "ReadOptions::despike"].iter().all(|it| warnings[0].contains(it)),
        "{warnings:?}"
    );
    let expected = cliff.with(f64::NAN, |x, y| is_spike(x, y) || (x, y) == (70, 70));
    assert_holds(&open("a.tif", &spiked, &options(|it| it.despike = true)), &expected);
}

#[test]
fn a_customary_marker_counts_beside_a_declared_one_unless_the_ground_passes_through_it() {
    let tiff = Tiff::utm().nodata("-32768");
    let (land, is_marked) = (Grid::hills(20, 20), |x, y| (x, y) == (5, 5));
    assert_holds(
        &open("a.tif", tiff.write(&land.with(-9999.0, is_marked)), &no_flags()),
        &land.with(f64::NAN, is_marked),
    );
    let trench = Grid::new(20, 20, |x, _| f64::from(x) - 10_004.0);
    assert_holds(&open("a.tif", tiff.write(&trench), &no_flags()), &trench);
}
