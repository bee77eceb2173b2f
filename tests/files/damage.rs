//! Damaged input is refused or read, and never panics or hangs.
//!
//! These are seeded and quick. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn them into a longer fuzz run.

use hiz_terrain::{Drape, Encoding, Heightmap, ImageBounds, Layout, PlantPosition, Scene, TileMaker};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::baking::SAMPLE;
use crate::binary::dted;
use crate::gdal::sample;
use crate::support::*;
use crate::tiff_writer::{DEFLATE, LZW, Tiff, Value, ZSTD};

pub fn config() -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

fn binary_files() -> Vec<(&'static str, Vec<u8>)> {
    let grid = Grid::hills(20, 20);
    vec![
        ("a.png", grid.png16()),
        ("a.exr", grid.exr()),
        ("a.tif", Tiff::utm().nodata("-9999").write(&grid.crop([0, 0], [5, 9]))),
        ("a.tif", Tiff { compression: LZW, predictor: 3, tile: Some(16), ..Tiff::utm() }.write(&grid)),
        ("a.tif", Tiff { compression: ZSTD, bigtiff: true, big_endian: true, ..Tiff::utm() }.write(&grid)),
        ("a.tif", Tiff { compression: DEFLATE, predictor: 2, ..Tiff::plain() }.write(&grid)),
        ("N00E000.hgt.zip", zip(&[("N00E000.hgt", &grid.hgt())])),
        ("a.dt0", dted(&grid)),
        ("a.hzt", SAMPLE.to_vec()),
    ]
}

/// The file to open, and the one to damage.
fn gdal_files() -> Vec<(&'static str, &'static str)> {
    let whole = [
        "lerc.tif",
        "lerc_zstd.tif",
        "inner_mask.tif",
        "planar_alpha.tif",
        "twelve_bits.tif",
        "mosaic.vrt",
        "packed.webp",
        "packed_webp.tif",
        "photo.webp",
        "photo_ycbcr.tif",
        "photo_jpeg.tif",
        "photo_lerc.tif",
        "palette.tif",
    ];
    let sidecars = [
        ("esri.bil", "esri.hdr"),
        ("esri.bil", "esri.prj"),
        ("envi.dat", "envi.hdr"),
        ("baseline.tif", "baseline.tif.aux.xml"),
        ("side_mask.tif", "side_mask.tif.msk"),
        ("mosaic.vrt", "west.tif"),
    ];
    whole.map(|name| (name, name)).into_iter().chain(sidecars).collect()
}

/// Opens a folder's files and asks for some tiles. Whatever fails must say so in one line.
fn exercise(folder: &Folder, names: &[&str]) {
    let paths: Vec<_> = names.iter().map(|name| folder.path().join(name)).collect();
    let tiles =
        Heightmap::open(&paths, &options(|it| it.cache_folder = Some(folder.path().join("cache")))).map(|map| {
            let keys = keys(&map.layout());
            keys.iter().step_by(keys.len().div_ceil(16)).filter_map(|&key| map.make(key).err()).collect()
        });
    for error in tiles.unwrap_or_else(|error| vec![error]) {
        assert!(!error.to_string().contains('\n'), "{error}");
    }
}

fn exercise_one(name: &str, bytes: &[u8]) {
    let folder = Folder::new();
    folder.write(name, bytes);
    exercise(&folder, &[name]);
}

#[test]
fn a_file_that_is_cut_off_anywhere_is_refused() {
    for (name, bytes) in binary_files() {
        // A PNG's last twelve bytes only mark its end.
        for length in (0..bytes.len() - 12).step_by(7) {
            assert_refused(try_open(name, &bytes[..length], &no_flags()), &[name]);
        }
    }
}

#[test]
fn a_header_that_promises_too_much_is_refused_at_once() {
    let grid = Grid::hills(4, 4);
    let long = |value| Value::Longs(vec![value]);
    for (side, cause) in [(10_000, "promises"), (200_000, "promises"), (2_000_000, "limit")] {
        let tiff =
            Tiff { compression: DEFLATE, ..Tiff::utm() }.tag(256, long(side)).tag(257, long(side)).tag(278, long(side));
        assert_refused(try_open("a.tif", tiff.write(&grid), &no_flags()), &[cause]);
    }
    for (side, cause) in [(200_000_u32, "promises"), (2_000_000, "limit")] {
        let mut png = grid.png16();
        png[16..24].copy_from_slice([side.to_be_bytes(); 2].as_flattened());
        let checksum = crc32fast::hash(&png[12..29]);
        png[29..33].copy_from_slice(&checksum.to_be_bytes());
        assert_refused(try_open("a.png", png, &no_flags()), &[cause]);
    }
    for (side, cause) in [("200000", "promises"), ("2000000", "limit")] {
        assert_refused(try_open("a.hzt", with_description(|json| json.replace("1030", side)), &no_flags()), &[cause]);
    }
}

/// The sample of `.hzt` as its tiles and index, and its description.
fn split_sample() -> (&'static [u8], &'static [u8]) {
    let (body, tail) = SAMPLE.split_at(SAMPLE.len() - 16);
    body.split_at(body.len() - u32::from_le_bytes(tail[..4].try_into().unwrap()) as usize)
}

/// The sample with another description, and a checksum to match.
pub fn with_description(change: impl Fn(&str) -> String) -> Vec<u8> {
    let (front, json) = split_sample();
    let json = change(str::from_utf8(json).unwrap()).into_bytes();
    let [length, checksum] = [json.len() as u32, crc32fast::hash(&json)].map(u32::to_le_bytes);
    [front, &json, &length, &checksum, &SAMPLE[..8]].concat()
}

fn byte_edits() -> impl Strategy<Value = Vec<(Index, u8)>> {
    prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), 0..5_u8, Just(0xff), Just(0x7f)]), 1..5)
}

fn edit_bytes(bytes: &mut [u8], edits: &[(Index, u8)]) {
    edits.iter().for_each(|(at, value)| *at.get_mut(bytes) = *value);
}

fn text_edits() -> impl Strategy<Value = Vec<(Index, usize, &'static str)>> {
    let pieces = &[
        "", " ", "\n", "\r", ",", ";", "\"", "-", ".", "0", "9", "99999", "e308", "e-320", "nan", "inf", "é", "[", "]",
        "#", "=", "ncols", "dx ", "x y z\n", "\0",
    ];
    prop::collection::vec((any::<Index>(), 0..6_usize, select(pieces)), 1..5)
}

fn edit_text(text: &str, edits: &[(Index, usize, &str)]) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for (at, removed, piece) in edits {
        let start = at.index(bytes.len() + 1);
        bytes.splice(start..bytes.len().min(start + removed), piece.bytes());
    }
    bytes
}

fn odd_number() -> impl Strategy<Value = f64> {
    let odd = select(&[0.0, 1.0, -1.0, 10.0, 90.0, 1e-9, 1e-300, 1e300, -1e308, f64::INFINITY, f64::NAN][..]);
    prop_oneof![odd, -200.0..200.0, any::<f64>()]
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn damaged_binary_files(file in select(binary_files()), edits in byte_edits()) {
        let (name, mut bytes) = file;
        edit_bytes(&mut bytes, &edits);
        exercise_one(name, &bytes);
    }

    #[test]
    fn damaged_files_of_gdal(file in select(gdal_files()), edits in byte_edits(), text in text_edits()) {
        let ((name, damaged), folder) = (file, Folder::new());
        for entry in sample("").read_dir().unwrap().flatten() {
            folder.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
        }
        let mut bytes = std::fs::read(sample(damaged)).unwrap();
        match str::from_utf8(&bytes) {
            Ok(whole) => bytes = edit_text(whole, &text),
            Err(_) => edit_bytes(&mut bytes, &edits),
        }
        folder.write(damaged, bytes);
        exercise(&folder, &[name]);
        let (path, map) = (folder.path().join(name), Layout::new(9, 9, [1.0; 2], 1.0, [0, 1]));
        let packed = Heightmap::open(&[&path], &options(|it| it.encoding = Some(Encoding::TerrainRgb)));
        for error in [packed.err(), Drape::open(path, ImageBounds::Auto, map).err()].into_iter().flatten() {
            prop_assert!(!error.to_string().contains('\n'));
        }
    }

    #[test]
    fn a_damaged_bake_never_gives_other_heights(edits in byte_edits()) {
        let mut bytes = SAMPLE.to_vec();
        edit_bytes(&mut bytes, &edits);
        if let Ok(map) = try_open("a.hzt", bytes, &no_flags()) {
            let intact = open("a.hzt", SAMPLE, &no_flags());
            prop_assert_eq!(map.layout(), intact.layout());
            for (key, tile) in keys(&map.layout()).into_iter().filter_map(|key| Some((key, map.make(key).ok()?))) {
                let expected = intact.make(key).unwrap();
                prop_assert_eq!(tile.detail(), expected.detail());
                prop_assert!(vertices().step_by(17).all(|(i, j)| tile.height(i, j) == expected.height(i, j)));
            }
        }
    }

    #[test]
    fn damaged_bakes_with_matching_checksums(tile_edits in byte_edits(), edits in text_edits()) {
        exercise_one("a.hzt", &with_description(|json| String::from_utf8_lossy(&edit_text(json, &edits)).into()));

        // The first tile follows the twelve bytes of the head, and its entry is the first of fourteen.
        let (mut bytes, entry) = (SAMPLE.to_vec(), split_sample().0.len() - 14 * 16);
        let length = u32::from_le_bytes(bytes[entry + 8..][..4].try_into().unwrap()) as usize;
        edit_bytes(&mut bytes[12..][..length], &tile_edits);
        let checksum = crc32fast::hash(&[&[0; 8], &bytes[12..][..length]].concat());
        bytes[entry + 12..][..4].copy_from_slice(&checksum.to_le_bytes());
        exercise_one("a.hzt", &bytes);
    }

    #[test]
    fn damaged_text_grids(edits in text_edits()) {
        let grid = Grid::hills(4, 3).map(|value| value / 4.0);
        exercise_one("a.asc", &edit_text(&grid.asc(), &edits));
        exercise_one("a.xyz", &edit_text(&format!("x,y,z\n{}", grid.xyz().replace(' ', ",")), &edits));
        let plants = edit_text("kind;x (m);z;yaw\n\"oak; old\";1,5;2;\nash;30;4;90\n", &edits);
        if let Err(error) = PlantPosition::read_list(Folder::new().write("a.csv", plants)) {
            prop_assert!(!error.to_string().contains('\n'));
        }
    }

    #[test]
    fn damaged_sidecars_and_scenes(edits in text_edits()) {
        let (grid, folder) = (Grid::hills(4, 3), Folder::new());
        let wkt = r#"PROJCS["a",GEOGCS["b",SPHEROID["c",6378137,298.2]],PROJECTION["Mercator"],PARAMETER["Scale_Factor",1],UNIT["m",1]],VERTCS["d",UNIT["ft",0.3]]"#;
        let sets = [
            ("a.asc", grid.asc().into_bytes(), "a.prj", wkt),
            ("b.png", grid.png16(), "b.pgw", "2\n0\n0\n-2\n100\n200\n"),
            ("c.r16", grid.r16(), "c.json", r#"{"width": 4, "height": 3, "bbp": 16}"#),
        ];
        for (name, bytes, sidecar, text) in sets {
            folder.write(name, bytes);
            folder.write(sidecar, edit_text(text, &edits));
            exercise(&folder, &[name]);
        }
        if let Err(error) = Scene::open(folder.write("a.toml", edit_text(include_str!("../samples/v1.toml"), &edits))) {
            prop_assert!(!error.to_string().contains('\n'));
        }
    }

    #[test]
    fn odd_georeferencing(
        numbers in prop::collection::vec(
            (select(&[33550_u16, 33922, 34264, 34736][..]), prop::collection::vec(odd_number(), 1..17)),
            0..3,
        ),
        keys in prop::collection::vec(
            (
                select(&[1024_u16, 1025, 1026, 2048, 2057, 2058, 2059, 3072, 3075, 3076, 3077, 3078, 3079, 3080, 3081, 3082, 3092, 3094, 3074, 2054, 2055, 4096, 4099][..]),
                select(&[0_u16, 0, 34736, 34737][..]),
                any::<u16>(),
                prop_oneof![0..20_u16, select(&[2286, 3857, 4087, 5715, 9002, 32767][..]), any::<u16>()],
            ),
            0..8,
        ),
    ) {
        let directory = [1, 1, 0, 8].into_iter().chain(keys.into_iter().flat_map(<[u16; 4]>::from)).collect();
        let mut tiff = Tiff::utm().tag(34735, Value::Shorts(directory)).tag(34737, Value::Text("Web Mercator|".into()));
        for (tag, values) in numbers {
            tiff.tags.remove(&if tag == 34264 { 33550 } else { tag });
            tiff.tags.insert(tag, Value::Doubles(values));
        }
        let (grid, folder) = (Grid::hills(4, 3), Folder::new());
        folder.write("a.tif", tiff.write(&grid));
        if let Some(Value::Doubles(tie)) = tiff.tags.get_mut(&33922) && let Some(west) = tie.get_mut(3) {
            *west += 40.0;
        }
        folder.write("b.tif", tiff.write(&grid));
        exercise(&folder, &["a.tif"]);
        exercise(&folder, &["a.tif", "b.tif"]);
    }
}
