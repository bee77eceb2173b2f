//! Sizes and orientation in every format; PNG, packed RGB and EXR.

use exr::image::{Blocks, Encoding as ExrEncoding, FlatSamples};
use exr::prelude::{Compression, LineOrder, Vec2, f16};
use hiz_terrain::{Encoding, TileMaker};
use png::BitDepth::{Eight, Sixteen};
use png::ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};

use crate::support::*;
use crate::tiff_writer::Tiff;

#[test]
fn any_size_opens_unresampled_with_its_last_row_and_column() {
    for [width, height] in [[2, 2], [64, 64], [500, 500], [1009, 1009], [800, 600], [1024, 129], [2, 2050], [2048, 3]] {
        let grid = Grid::hills(width, height);
        assert_holds(&open("map.png", grid.png16(), &unscaled()), &grid);
    }
}

#[test]
fn a_single_sample_or_line_is_refused() {
    for [width, height] in [[1, 1], [1, 50], [50, 1]] {
        assert_refused(try_open("map.png", Grid::hills(width, height).png16(), &no_flags()), &["map.png", "2×2"]);
    }
}

fn terrain_rgb(metres: f64) -> [u8; 3] {
    let [_, rgb @ ..] = (((metres + 10_000.0) * 10.0).round() as u32).to_be_bytes();
    rgb
}

#[test]
fn a_marker_in_the_north_west_stays_there_in_every_format() {
    let grid = Grid::hills(31, 31).with(3000.0, |x, y| (x, y) == (0, 0));
    let files = [
        ("a.png", grid.png16()),
        ("a.tif", Tiff::utm().write(&grid)),
        ("a.r16", grid.r16()),
        ("a.r32", grid.r32()),
        ("a.raw", grid.r16()),
        ("a.exr", grid.exr()),
        ("a.asc", grid.asc().into()),
        ("a.xyz", grid.xyz().into()),
        ("S34W071.hgt", grid.hgt()),
        ("S34W071.hgt.zip", zip(&[("S34W071.hgt", &grid.hgt())])),
    ];
    for (name, bytes) in files {
        assert_holds(&open(name, &bytes, &unscaled()), &grid);
        assert_holds(&open(&name.to_uppercase(), &bytes, &unscaled()), &grid);
        let flipped = options(|it| (it.height_scale, it.flip_rows) = (Some(1.0), true));
        assert_holds(&open(name, &bytes, &flipped), &grid.upside_down());
    }
    let packed = options(|it| it.encoding = Some(Encoding::TerrainRgb));
    assert_holds(&open("a.png", grid.png(Rgb, Eight, terrain_rgb), &packed), &grid);
}

#[test]
fn every_level_of_a_narrow_16_bit_range_survives() {
    let grid = Grid::new(33, 2, |x, _| f64::from(1000 + x));
    for options in [no_flags(), options(|it| it.height_range = Some([0.0, 10.0]))] {
        let found = steps(&open("a.png", grid.png16(), &options));
        assert_eq!(found.values, grid.values);
    }
}

#[test]
fn a_gentle_ramp_high_up_keeps_every_level() {
    let grid = Grid::new(100, 4, |x, _| 3000.0 + 0.1 * f64::from(x));
    for (name, bytes) in [("a.tif", Tiff::utm().write(&grid)), ("a.exr", grid.exr()), ("a.asc", grid.asc().into())] {
        assert_holds(&open(name, bytes, &no_flags()), &grid);
    }
}

#[test]
fn a_small_model_gets_steps_to_match() {
    let grid = Grid::new(100, 4, |x, _| 0.0002 * f64::from(x));
    let surveyed = Tiff::utm().placed([500_000.0, 5_000_000.0], [0.005; 2]).write(&grid);
    for map in [open("a.tif", surveyed, &no_flags()), open("a.exr", grid.exr(), &unscaled())] {
        assert!(steps(&map).values[..100].is_sorted_by(|a, b| a < b));
    }
}

#[test]
fn an_8_bit_image_opens_with_a_warning() {
    let grid = Grid::hills(20, 20).map(|value| (value / 8.0).floor());
    let map = open("a.png", grid.png(Grayscale, Eight, |value| [value as u8]), &unscaled());
    assert_holds(&map, &grid);
    assert!(map.info().warnings[0].contains("steps"));
    assert!(open("a.png", grid.png16(), &unscaled()).info().warnings.is_empty());
}

#[test]
fn grey_saved_as_colour_is_grey_and_clear_pixels_are_nodata() {
    let grid = Grid::hills(20, 20).map(|value| (value / 8.0).floor());
    assert_holds(&open("a.png", grid.png(Rgb, Eight, |value| [value as u8; 3]), &unscaled()), &grid);
    assert_holds(&open("a.png", grid.png(Rgb, Eight, |value| [value as u8, 0, 0]), &unscaled()), &grid);
    let holed = grid.with(f64::NAN, |x, y| x == 4 && y > 9);
    let alpha = |value: f64| if value.is_nan() { 0 } else { 255 };
    assert_holds(
        &open("a.png", holed.png(Rgba, Eight, |v| [v as u8, v as u8, v as u8, alpha(v)]), &unscaled()),
        &holed,
    );
    assert_holds(
        &open("a.png", holed.png(GrayscaleAlpha, Sixteen, |v| [0, v as u8, 0, alpha(v)]), &unscaled()),
        &holed,
    );
}

#[test]
fn packed_heights_are_decoded_on_both_sides_of_a_carry() {
    // Blue carries into green, and green into red, at 3,107.2 m; for Terrarium at 256 m.
    let grid = Grid::new(1100, 3, |x, _| 3107.2 + 0.1 * (f64::from(x) - 551.0));
    let bytes = grid.png(Rgb, Eight, terrain_rgb);
    assert_holds(&open("a.png", &bytes, &options(|it| it.encoding = Some(Encoding::TerrainRgb))), &grid);
    assert_refused(try_open("a.png", &bytes, &no_flags()), &["a.png", "ReadOptions::encoding = terrain-rgb"]);

    let grid = Grid::new(1100, 3, |x, _| 256.0 + (f64::from(x) - 551.0) / 256.0);
    let terrarium =
        |metres: f64| [(metres / 256.0) as u8 + 128, (metres % 256.0) as u8, (metres.fract() * 256.0) as u8];
    let packed = options(|it| it.encoding = Some(Encoding::Terrarium));
    assert_holds(&open("a.png", grid.png(Rgb, Eight, terrarium), &packed), &grid);
    assert_refused(try_open("a.png", grid.png16(), &packed), &["ReadOptions::encoding"]);
    assert_refused(try_open("a.asc", grid.asc(), &packed), &["ReadOptions::encoding"]);
}

#[test]
fn flags_set_the_scale() {
    let grid = Grid::hills(20, 10);
    let read = |set: fn(&mut hiz_terrain::ReadOptions)| open("a.png", grid.png16(), &options(set));
    assert_holds(&read(|it| it.height_range = Some([-100.0, 65_435.0])), &grid.map(|value| value - 100.0));
    assert_holds(&read(|it| it.height_range = Some([65_535.0, 0.0])), &grid.map(|value| 65_535.0 - value));
    assert_holds(
        &read(|it| (it.height_scale, it.height_offset) = (Some(0.5), Some(7.0))),
        &grid.map(|v| 7.0 + v / 2.0),
    );
    assert_holds(&read(|it| (it.height_offset, it.exaggerate) = (Some(7.0), Some(2.0))), &grid.map(|v| 14.0 + v * 2.0));
    let map = read(|it| (it.spacing, it.height_scale) = (Some([2.0, 3.0]), Some(1.0)));
    assert_eq!((map.layout().spacing, map.info().assumptions.len()), ([2.0, 3.0], 0));
}

#[test]
fn an_image_with_no_scale_looks_like_terrain_and_names_the_flags() {
    let wide = Grid::hills(300, 300).map(|value| value * 30.0);
    let given_range = options(|it| it.height_range = Some([0.0, 4000.0]));
    let given_spacing = options(|it| it.spacing = Some([0.5; 2]));
    for (grid, options) in
        [(&wide, no_flags()), (&wide.map(|v| 3e4 + v / 9.0), no_flags()), (&wide, given_range), (&wide, given_spacing)]
    {
        let map = open("a.png", grid.png16(), &options);
        let layout = map.layout();
        let relief = layout.metres(layout.height_range[1]) - layout.metres(layout.height_range[0]);
        assert!((4.0..16.0).contains(&(layout.extent()[0] / relief)), "{layout:?}");
        assert_eq!(map.info().assumptions.concat().contains("ReadOptions::spacing"), options.spacing.is_none());
        assert_eq!(
            map.info().assumptions.concat().contains("ReadOptions::height_range"),
            options.height_range.is_none()
        );
    }
}

#[test]
fn exr_heights_come_from_the_likely_channel() {
    let grid = Grid::hills(70, 40).map(|value| value / 2048.0);
    let floats = || FlatSamples::F32(grid.floats());
    let halves = FlatSamples::F16(grid.floats().into_iter().map(f16::from_f32).collect());
    let flat = |value| FlatSamples::F32(vec![value; grid.values.len()]);
    let cases = [
        ("Y", vec![("Y", floats())]),
        ("R", vec![("R", floats())]),
        ("Y", vec![("Y", halves)]),
        ("Y", vec![("A", flat(1.0)), ("Y", floats())]),
        ("R", vec![("A", flat(1.0)), ("B", flat(0.0)), ("G", flat(0.0)), ("R", floats())]),
        ("relief", vec![("A", flat(1.0)), ("relief", floats())]),
    ];
    let tiled = ExrEncoding {
        compression: Compression::PIZ,
        blocks: Blocks::Tiles(Vec2(32, 16)),
        line_order: LineOrder::Decreasing,
    };
    for (name, channels) in cases {
        for encoding in [ExrEncoding::UNCOMPRESSED, ExrEncoding::SMALL_LOSSLESS, tiled] {
            let bytes = grid.exr_with(channels.clone(), encoding);
            let map = open("a.exr", &bytes, &options(|it| it.height_range = Some([100.0, 2148.0])));
            assert_holds(&map, &grid.map(|value| 100.0 + value * 2048.0));
            assert_assumes(&map, &format!("channel {name},"));
        }
    }
}

#[test]
fn floats_from_0_to_1_are_not_a_flat_plane() {
    let map = open("a.exr", Grid::hills(200, 200).map(|value| value / 2048.0).exr(), &no_flags());
    let layout = map.layout();
    assert!(layout.metres(layout.height_range[1]) - layout.metres(layout.height_range[0]) > layout.extent()[0] / 16.0);
    assert!(layout.height_step <= 0.01);
    assert_assumes(&map, "samples of 0 to 1 are");
}

#[test]
fn a_world_file_gives_an_image_its_spacing() {
    let folder = Folder::new();
    folder.write("a.png", Grid::hills(9, 9).png16());
    folder.write("a.pgw", "2.5\r\n0\r\n0\r\n-5\r\n600000\r\n5000000\r\n");
    assert_spacing(&folder.open(&no_flags()).unwrap(), [2.5, 5.0]);
    folder.write("a.pgw", "2.5\n0\n");
    assert_refused(folder.open(&no_flags()), &["a.pgw", "six numbers"]);
}

#[test]
fn a_placed_image_holds_metres_if_its_samples_could_be() {
    let (folder, grid) = (Folder::new(), Grid::hills(9, 9));
    folder.write("a.png", grid.png16());
    assert_assumes(&folder.open(&no_flags()).unwrap(), "ReadOptions::height_scale = 1 if the samples are metres");
    folder.write("a.wld", "10\n0\n0\n-10\n600000\n5000000\n");
    let map = folder.open(&no_flags()).unwrap();
    assert_holds(&map, &grid);
    assert_assumes(&map, "its samples are metres");
    folder.write("a.png", grid.map(|value| value * 30.0).png16());
    assert_assumes(&folder.open(&no_flags()).unwrap(), "samples of 0 to 65535 are");
}

#[test]
fn a_height_range_for_floats_that_are_no_fractions_gets_a_warning() {
    let (grid, flags) = (Grid::hills(9, 9), options(|it| it.height_range = Some([0.0, 500.0])));
    let warnings = |grid: &Grid| open("a.r32", grid.r32(), &flags).info().warnings.concat();
    assert!(warnings(&grid).contains("samples of 0 and 1"));
    assert_eq!(warnings(&grid.map(|value| value / 1200.0)), "");
}
