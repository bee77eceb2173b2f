//! Headerless samples: RAW and SRTM.

use hiz_terrain::{ReadOptions, TileMaker};

use crate::support::*;

fn layout(text: &str) -> ReadOptions {
    options(|it| (it.raw, it.height_scale) = (Some(text.parse().unwrap()), Some(1.0)))
}

#[test]
fn the_flag_decides_size_type_and_byte_order() {
    let grid = Grid::hills(40, 10);
    let (small, signed) = (grid.map(|value| (value / 8.0).floor()), grid.map(|value| value - 1300.0));
    let cases = [
        ("u8", &small, small.bytes(|v| [v as u8])),
        ("u16le", &grid, grid.r16()),
        ("u16be", &grid, grid.hgt()),
        ("i16le", &signed, signed.bytes(|v| (v as i16).to_le_bytes())),
        ("I16BE", &signed, signed.hgt()),
        ("f32le", &signed, signed.r32()),
        ("f32be", &signed, signed.bytes(|v| (v as f32).to_be_bytes())),
        ("f64le", &signed, signed.bytes(f64::to_le_bytes)),
        ("f64be", &signed, signed.bytes(f64::to_be_bytes)),
    ];
    for (name, expected, bytes) in cases {
        assert_holds(&open("any.name", bytes, &layout(&format!("40x10:{name}"))), expected);
    }
}

#[test]
fn without_the_flag_the_smoothest_layout_is_taken_and_printed() {
    let grid = Grid::hills(64, 64);
    let (small, fine) = (grid.map(|value| (value / 8.0).floor()), grid.map(|value| value * 1.0137));
    let (rough, like_doubles) = (grid.map(|value| 300.0 * value.sin()), small.map(|value| value + 16_300.0));
    let scaled_up = small.map(|value| value * 256.0);
    let cases = [
        ("64x64:u16le", &grid, grid.r16()),
        ("64x64:u16le", &scaled_up, scaled_up.r16()),
        ("64x64:u16be", &grid, grid.hgt()),
        // This length is also that of 32×32 floats, and the next two that of 128×128 bytes.
        ("64x64:u8", &small, small.bytes(|v| [v as u8])),
        ("64x64:f32le", &fine, fine.r32()),
        ("64x64:f32be", &fine, fine.bytes(|v| (v as f32).to_be_bytes())),
        ("64x64:f32le", &grid, grid.r32()),
        ("64x64:f32be", &grid, grid.bytes(|v| (v as f32).to_be_bytes())),
        // These have the length of 128×128 16-bit samples.
        ("64x64:f64le", &fine, fine.bytes(f64::to_le_bytes)),
        ("64x64:f64be", &fine, fine.bytes(f64::to_be_bytes)),
        ("64x64:f64le", &grid, grid.bytes(f64::to_le_bytes)),
        ("64x64:f64le", &rough, rough.bytes(f64::to_le_bytes)),
        // Read as doubles, these are all about 2.
        ("64x64:u16le", &like_doubles, like_doubles.r16()),
    ];
    for (name, expected, bytes) in cases {
        let map = open("a.raw", bytes, &unscaled());
        assert_assumes(&map, name);
        assert_holds(&map, expected);
    }
}

#[test]
fn a_wrong_length_is_refused_with_the_likely_layouts() {
    let short = &Grid::hills(129, 129).r16()[1..];
    assert_refused(try_open("a.r16", short, &no_flags()), &["a.r16", "33281 bytes", "129x129:u16le (1 B short)"]);
    assert_refused(try_open("a.raw", short, &no_flags()), &["33281 bytes", "129x129:u16le (1 B short)"]);
    assert_refused(try_open("a.r16", short, &layout("129x129:u16le")), &["33281 bytes", "needs 33282"]);
    let with_header = [vec![0; 128], Grid::hills(100, 80).r32()].concat();
    let message = try_open("a.npy", with_header, &layout("100x80:f32le")).unwrap_err().to_string();
    assert!(
        message.contains("128 bytes too many")
            && !message.contains("cut off")
            && !message.contains("pass ReadOptions::raw")
    );
    let oblong = Grid::hills(800, 600).r16();
    assert_refused(try_open("a.r16", &oblong, &no_flags()), &["960000 bytes", "ReadOptions::raw", "800x600:u16le"]);
    assert_refused(try_open("a.r16", &oblong, &layout("4000000000x9:u8")), &["limit"]);
}

#[test]
fn the_size_may_be_in_a_sidecar_or_in_the_name() {
    let (grid, folder) = (Grid::hills(40, 10), Folder::new());
    assert_holds(&open("island_40x10.r16", grid.r16(), &unscaled()), &grid);
    folder.write("a.raw", grid.r16());
    for json in [r#"{"width": 40, "height": 10, "bbp": 16}"#, "\u{feff}{\r\n\"Width\": \"40\", \"Height\": 10.0}"] {
        folder.write("a.json", json);
        assert_holds(&folder.open(&unscaled()).unwrap(), &grid);
    }
    folder.write("a.json", r#"{"width": 41, "height": 10, "bbp": 16}"#);
    assert_refused(folder.open(&no_flags()), &["a.raw", "a.json", "41×10"]);
    folder.write("a.json", r#"{"width": 40, "#);
    assert_refused(folder.open(&no_flags()), &["a.json", "not JSON"]);
}

#[test]
fn srtm_keeps_heights_below_sea_level_and_knows_its_latitude() {
    let grid = Grid::hills(121, 121)
        .with(-2.0, |x, _| x == 3)
        .with(-430.0, |_, y| y == 5)
        .with(f64::NAN, |x, y| x == 9 && y == 9);
    let zipped = zip(&[("readme.txt", b"hello"), ("__MACOSX/._n59e010.hgt", b"x"), ("tiles/n59e010.hgt", &grid.hgt())]);
    for map in [open("N59E010.SRTMGL3.hgt", grid.hgt(), &no_flags()), open("download.zip", zipped, &no_flags())] {
        assert_holds(&map, &grid);
        assert_spacing(&map, [56_640.0 / 120.0, 111_404.0 / 120.0]);
        assert_eq!((map.layout().height_step, map.info().assumptions.len()), (1.0, 0));
    }
    assert_spacing(&open("S60W010.hgt", grid.hgt(), &no_flags()), [56_640.0 / 120.0, 111_404.0 / 120.0]);
    assert_assumes(&open("renamed.hgt", grid.hgt(), &no_flags()), "equator");
    assert_refused(try_open("N59E010.hgt", &grid.hgt()[2..], &no_flags()), &["cut off"]);
    assert_refused(try_open("a.zip", zip(&[("a.txt", b"hello")]), &no_flags()), &["no .hgt"]);
}
