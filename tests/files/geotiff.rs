//! TIFF in all its forms, and what its tags mean on the ground.

use std::io::{Seek, SeekFrom, Write};

use hiz_terrain::{Encoding, Heightmap, TileMaker};

use crate::support::*;
use crate::tiff_writer::Sample::{Float, Signed, Unsigned};
use crate::tiff_writer::{DEFLATE, LZW, NONE, PACKBITS, Tiff, Value, ZSTD};

const US_FOOT: f64 = 1200.0 / 3937.0;

fn read(tiff: Tiff, grid: &Grid) -> Heightmap {
    open("a.tif", tiff.write(grid), &no_flags())
}

#[test]
fn every_codec_predictor_and_layout_gives_the_same_heights() {
    let grid = Grid::hills(150, 135).map(|value| value * 1.0137).with(0.0, |x, y| x < y);
    for compression in [NONE, PACKBITS, LZW, DEFLATE, ZSTD] {
        for predictor in if matches!(compression, NONE | PACKBITS) { 1..=1 } else { 1..=3 } {
            for (tile, rows_per_strip) in [(None, 1), (None, 7), (None, u32::MAX / 2), (Some(32), 0), (Some(256), 0)] {
                for (big_endian, bigtiff) in [(false, false), (true, false), (false, true), (true, true)] {
                    let tiff =
                        Tiff { compression, predictor, tile, rows_per_strip, big_endian, bigtiff, ..Tiff::utm() };
                    assert_holds(&read(tiff, &grid), &grid);
                }
            }
        }
    }
}

#[test]
fn every_sample_type_gives_the_same_heights() {
    let unsigned = Grid::hills(50, 40).map(|value| (value / 16.0).floor());
    let signed = unsigned.map(|value| value - 80.0);
    let integers = [8, 16, 32, 64].into_iter().flat_map(|bits| [(Unsigned(bits), &unsigned), (Signed(bits), &signed)]);
    for (sample, grid) in integers.chain([16, 32, 64].map(|bits| (Float(bits), &signed))) {
        let predictor = if matches!(sample, Float(_)) { 3 } else { 2 };
        for (compression, predictor, big_endian) in [(NONE, 1, false), (NONE, 1, true), (LZW, predictor, true)] {
            assert_holds(&read(Tiff { sample, compression, predictor, big_endian, ..Tiff::utm() }, grid), grid);
        }
    }
}

#[test]
fn overviews_and_other_bands_are_passed_over() {
    let (grid, overview) = (Grid::hills(50, 40), Grid::new(25, 20, |_, _| 5.0));
    let other = grid.map(|value| -value);
    for (compression, predictor) in [(NONE, 1), (LZW, 2), (DEFLATE, 3)] {
        let tiff = Tiff { compression, predictor, tile: Some(16), ..Tiff::utm() };
        assert_holds(&open("a.tif", tiff.write_images(&[&[&grid], &[&overview]]), &no_flags()), &grid);
        assert_holds(&open("a.tif", tiff.write_images(&[&[&overview], &[&grid]]), &no_flags()), &grid);
        let map = open("a.tif", tiff.write_images(&[&[&grid, &other, &other]]), &no_flags());
        assert_holds(&map, &grid);
        assert_assumes(&map, "band 1 of 3");
    }
}

#[test]
fn white_is_zero_and_a_palette_leave_the_stored_values_alone() {
    let grid = Grid::hills(20, 20);
    for (sample, compression) in [(Unsigned(16), NONE), (Unsigned(16), LZW), (Signed(16), LZW), (Float(32), LZW)] {
        assert_holds(&read(Tiff { sample, compression, ..Tiff::utm() }.tag(262, Value::Shorts(vec![0])), &grid), &grid);
    }
    assert_holds(
        &read(Tiff { sample: Unsigned(16), compression: LZW, ..Tiff::utm() }.tag(262, Value::Shorts(vec![3])), &grid),
        &grid,
    );
}

#[test]
fn packed_heights_open_from_a_tiff_too() {
    let grid = Grid::hills(20, 20);
    let [red, green, blue] = [65_536.0, 256.0, 1.0].map(|unit| grid.map(|v| ((v + 1e4) * 10.0 / unit).floor() % 256.0));
    let tiff =
        Tiff { sample: Unsigned(8), compression: LZW, predictor: 2, ..Tiff::utm() }.tag(262, Value::Shorts(vec![2]));
    let bytes = tiff.write_images(&[&[&red, &green, &blue]]);
    assert_holds(&open("a.tif", &bytes, &options(|it| it.encoding = Some(Encoding::TerrainRgb))), &grid);
    assert_refused(try_open("a.tif", &bytes, &no_flags()), &["ReadOptions::encoding"]);
}

#[test]
fn one_strip_of_over_256_mib_opens() {
    const SIDE: u32 = 5800;
    let bytes = SIDE * SIDE * 8;
    let long = |value| Value::Longs(vec![value]);
    let tiff = Tiff { sample: Float(64), ..Tiff::utm() }.tag(256, long(SIDE)).tag(257, long(SIDE)).tag(278, long(SIDE));
    let folder = Folder::new();
    let path = folder.write("a.tif", tiff.tag(273, long(4096)).tag(279, long(bytes)).write(&Grid::hills(2, 2)));
    let mut file = std::fs::File::options().write(true).open(&path).unwrap();
    file.seek(SeekFrom::Start(u64::from(4096 + bytes - 8))).unwrap();
    file.write_all(&123.5_f64.to_le_bytes()).unwrap();

    let map = Heightmap::open(&[path], &no_flags()).unwrap();
    assert_eq!([SIDE - 2, SIDE - 1].map(|x| map.metres_at(x, SIDE - 1).unwrap()), [Some(0.0), Some(123.5)]);
}

#[test]
fn what_is_not_built_in_is_named_with_a_command_that_converts_it() {
    let grid = Grid::hills(8, 8);
    for (compression, name) in [(34712, "JPEG 2000"), (34925, "LZMA"), (4242, "4242")] {
        let bytes = Tiff { compression, ..Tiff::utm() }.write(&grid);
        assert_refused(try_open("a.tif", bytes, &no_flags()), &[name, "gdal_translate -co COMPRESS=DEFLATE"]);
    }
    let bytes = Tiff { sample: Unsigned(16), ..Tiff::utm() }.tag(258, Value::Shorts(vec![24])).write(&grid);
    assert_refused(try_open("a.tif", bytes, &no_flags()), &["24-bit", "gdal_translate"]);
}

#[test]
fn spacing_is_in_true_ground_metres() {
    let grid = Grid::hills(10, 10);
    let spacing = |tiff: Tiff, expected| assert_spacing(&read(tiff, &grid), expected);
    let at = |north: f64, cell: [f64; 2]| Tiff::plain().placed([10.0, north + 5.0 * cell[1]], cell);
    // On WGS 84 at 60° N, a degree is 55,800 m from west to east and 111,412 m from north to south.
    spacing(at(60.0, [0.001; 2]).keys(&[(1024, 2), (2048, 4326)]), [55.8, 111.412]);
    spacing(at(-60.0, [0.002, 0.001]).keys(&[(2048, 4326)]), [111.6, 111.412]);
    spacing(at(60.0, [0.001; 2]), [55.8, 111.412]);
    spacing(at(5e6, [2.0, 7.0]).keys(&[(1024, 1), (3072, 32610)]), [2.0, 7.0]);
    spacing(at(8_399_737.89, [100.0; 2]).keys(&[(1024, 1), (3072, 3857), (3076, 9001)]), [50.126, 50.041]);
    spacing(at(60.0 * 111_319.49, [111.319_49; 2]).keys(&[(1024, 1), (3072, 4087)]), [55.8, 111.412]);
    let mercator = [(1024, 1), (3072, 32767), (3075, 7), (3076, 9001)];
    let true_at_60 = |north| at(north, [50.0; 2]).keys_and_doubles(&mercator, &[(3078, 60.0)]);
    spacing(true_at_60(8_399_737.89 / 2.0), [50.0; 2]);
    spacing(true_at_60(0.0), [50.0 * 111_319.49 / 55_800.0; 2]);
    let moon = [(2057, 1_737_400.0), (2058, 1_737_400.0)];
    spacing(at(0.0, [0.001; 2]).keys_and_doubles(&[(1024, 2), (2048, 32767)], &moon), [30.3234; 2]);
}

#[test]
fn feet_become_metres_in_plan_in_height_or_both() {
    let grid = Grid::hills(10, 10);
    let cases: [(&[_], f64, f64); 7] = [
        (&[(3072, 2286), (4096, 6360)], US_FOOT, US_FOOT),
        (&[(3072, 2286), (4096, 5703)], US_FOOT, 1.0),
        (&[(3072, 2222), (4099, 9001)], 0.3048, 1.0),
        (&[(3072, 32767), (3076, 9002), (4099, 9002)], 0.3048, 0.3048),
        (&[(3072, 32610), (4099, 9003)], 1.0, US_FOOT),
        (&[(3072, 32610), (4096, 8228)], 1.0, 0.3048),
        (&[(3072, 32610), (4096, 5715)], 1.0, -1.0),
    ];
    for (keys, plan, height) in cases {
        let map = read(Tiff::utm().placed([800_000.0, 400_000.0], [10.0; 2]).keys(keys), &grid);
        assert_spacing(&map, [10.0 * plan; 2]);
        assert_holds(&map, &grid.map(|value| value * height));
        assert!(map.info().assumptions.is_empty());
    }

    let only_plan = Tiff::utm().keys(&[(3072, 2286)]).write(&grid);
    let map = open("a.tif", &only_plan, &no_flags());
    assert_holds(&map, &grid.map(|value| value * US_FOOT));
    assert_assumes(&map, "ReadOptions::height_scale = 1 ");
    assert_holds(&open("a.tif", &only_plan, &unscaled()), &grid);
}

#[test]
fn scale_offset_and_unit_tags_count() {
    let grid = Grid::hills(10, 10);
    let item = |role: &str, text: &str| format!(r#"<Item name="{role}" sample="0" role="{role}">{text}</Item>"#);
    let with = |items: String| {
        Tiff { sample: Signed(16), ..Tiff::utm() }
            .tag(42112, Value::Text(format!("<GDALMetadata>\n{items}</GDALMetadata>")))
    };
    let scaled = item("offset", "-50") + &item("scale", "0.1");
    let map = read(with(scaled.clone()), &grid);
    assert_holds(&map, &grid.map(|value| value / 10.0 - 50.0));
    assert_eq!(map.layout().height_step, 0.1);
    assert_holds(&read(with(scaled + &item("unittype", "ft")), &grid), &grid.map(|v| (v / 10.0 - 50.0) * 0.3048));
    assert!(read(with(item("unittype", "cubits")), &grid).info().warnings[0].contains("cubits"));

    let third_axis = Tiff::utm()
        .tag(33550, Value::Doubles(vec![10.0, 10.0, 0.5]))
        .tag(33922, Value::Doubles(vec![0.0, 0.0, 0.0, 5e5, 5e6, 20.0]));
    assert_holds(&read(third_axis.clone(), &grid), &grid);
    assert_holds(&read(third_axis.keys(&[(3072, 32610), (4096, 5703)]), &grid), &grid.map(|v| v / 2.0 + 20.0));
}

#[test]
fn north_is_up_however_the_file_runs() {
    let grid = Grid::hills(140, 130);
    let matrix = |[a, b, d, e]: [f64; 4]| {
        let rows = [[a, b, 0.0, 5e5], [d, e, 0.0, 5e6], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
        Tiff::plain().keys(&[(3072, 32610)]).tag(34264, Value::Doubles(rows.concat()))
    };
    assert_holds(&read(matrix([10.0, 0.0, 0.0, 10.0]), &grid.upside_down()), &grid);
    assert_holds(&read(Tiff::utm().placed([5e5, 5e6], [10.0, -10.0]), &grid.upside_down()), &grid);
    assert_holds(&read(matrix([-10.0, 0.0, 0.0, -10.0]), &Grid::new(140, 130, |x, y| grid.at(139 - x, y))), &grid);

    let rotated = read(matrix([8.0, 6.0, 6.0, -8.0]), &grid);
    assert_holds(&rotated, &grid);
    assert_spacing(&rotated, [10.0; 2]);
    assert!(rotated.info().warnings[0].contains("36.9°"));
}

#[test]
fn tiles_that_a_sparse_file_leaves_out_are_nodata_or_zero() {
    let grid = Grid::hills(64, 64).with(f64::NAN, |x, y| (16..32).contains(&x) && y >= 32);
    let sparse = Tiff { tile: Some(16), sparse: true, compression: ZSTD, ..Tiff::utm() };
    assert_holds(&read(sparse.clone().nodata("-9999"), &grid), &grid);
    assert_holds(&read(sparse, &grid), &grid.map(|value| if value.is_nan() { 0.0 } else { value }));
}
