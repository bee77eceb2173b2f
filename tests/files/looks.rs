//! Users' own look: how it is typed, where its images go, and what is refused.

use std::io::Cursor;

use hiz_terrain::{
    AltitudeUnit, Band, Heightmap, Look, LookOptions, Material, Result, Rule, Scene, SplatFile, TileMaker,
};
use image::{ImageFormat, Rgb, RgbImage};

use crate::damage::with_description;
use crate::support::*;
use crate::tiff_writer::{LZW, Sample, Tiff, Value};

fn picture([width, height]: [u32; 2], format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let pixel = |x: u32, y: u32| Rgb([(x * y) as u8, (5 * x) as u8, 30]);
    RgbImage::from_fn(width, height, pixel).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// 40×30 pixels in three bands of 8 bits.
fn photo(tiff: Tiff) -> Vec<u8> {
    let band = Grid::new(40, 30, |x, y| f64::from(x + y));
    Tiff { sample: Sample::Unsigned(8), ..tiff }.tag(262, Value::Shorts(vec![2])).write_images(&[&[&band; 3]])
}

/// 400 by 300 m, on a UTM grid.
fn terrain() -> Heightmap {
    open("dem.tif", Tiff::utm().write(&Grid::hills(41, 31)), &no_flags())
}

fn drape(name: &str, bytes: impl AsRef<[u8]>, keys: &str, map: &Heightmap) -> Result<Look> {
    let (folder, mut options) = (Folder::new(), LookOptions::default());
    options.set_drape(&format!("{}{keys}", folder.write(name, bytes).display()))?;
    options.open(map)
}

fn splat(materials: &str, bytes: impl AsRef<[u8]>) -> Result<Look> {
    let (folder, mut options) = (Folder::new(), LookOptions::default());
    options.splats.push(format!("{materials}={}", folder.write("splat.png", bytes).display()).parse()?);
    options.open(&terrain())
}

/// The texels are the renderer's own, but the debug form tells where they lie.
#[track_caller]
fn assert_lies_at(look: Result<Look>, bounds: [f64; 4]) {
    let look = look.unwrap();
    assert!(format!("{look:?}").contains(&format!("{bounds:?}")) && look.warnings().count() == 0, "{look:?}");
}

#[track_caller]
fn assert_warns(look: Result<Look>, words: &str) {
    let look = look.unwrap();
    assert!(look.warnings().any(|warning| warning.contains(words)), "{look:?} lacks {words:?}");
}

#[test]
fn a_geotiff_finds_its_place_on_a_file_on_tiles_and_on_their_bake() {
    let (folder, hills) = (Folder::new(), Grid::hills(41, 31));
    let east = Tiff::utm().placed([500_200.0, 5_000_000.0], [10.0; 2]).write(&hills.crop([20, 0], [21, 31]));
    let tiles = [folder.write("e.tif", east), folder.write("w.tif", Tiff::utm().write(&hills.crop([0, 0], [20, 31])))];
    let baked = folder.path().join("all.hzt");
    Heightmap::bake(&tiles, &no_flags(), &baked, |_| ()).unwrap();
    let photo = photo(Tiff::utm().placed([500_105.0, 4_999_945.0], [2.0; 2]));
    for map in
        [terrain(), Heightmap::open(&tiles, &no_flags()).unwrap(), Heightmap::open(&[&baked], &no_flags()).unwrap()]
    {
        assert_lies_at(drape("a.tif", &photo, "", &map), [100.0, 50.0, 180.0, 110.0]);
    }
    let halved = Heightmap::open(&[baked], &options(|it| it.spacing = Some([5.0; 2]))).unwrap();
    assert_lies_at(drape("a.tif", &photo, "", &halved), [50.0, 25.0, 90.0, 55.0]);
}

#[test]
fn a_photo_lies_on_a_system_that_agrees_with_its_own_and_on_a_footprint_that_has_only_a_code() {
    let in_system = |code| Tiff::utm().keys(&[(1024, 1), (3072, code)]);
    let photo = |code| photo(in_system(code).placed([500_105.0, 4_999_985.0], [2.0; 2]));
    let map = open("dem.tif", in_system(32633).write(&Grid::hills(41, 31)), &no_flags());
    assert_eq!(drape("a.tif", photo(25833), "", &map).unwrap().warnings().count(), 0);

    let footprint = r#""footprint":{"origin":[500005.0,4999995.0],"cell":[10.0,10.0],"unit_metres":[1.0,1.0],"degrees":false,"epsg":32633},"source""#;
    let map = open("a.hzt", with_description(|json| json.replace(r#""source""#, footprint)), &no_flags());
    let [x, z] = map.layout().spacing;
    assert_lies_at(drape("a.tif", photo(32633), "", &map), [10.0 * x, z, 18.0 * x, 7.0 * z]);
    assert_refused(drape("a.tif", photo(32634), "", &map), &["EPSG:32633"]);
}

#[test]
fn a_georeferenced_image_that_has_no_place_is_refused_unless_it_is_given_one() {
    let map = terrain();
    let other_zone = photo(Tiff::utm().keys(&[(1024, 1), (3072, 32611)]));
    assert_refused(drape("a.tif", &other_zone, "", &map), &["a.tif", "off the map", "EPSG:32611", "bounds="]);
    assert_lies_at(drape("a.tif", &other_zone, ",bounds=1,2,3,4", &map), [1.0, 2.0, 3.0, 4.0]);
    let degrees = photo(Tiff::plain().placed([-125.0, 47.0], [0.1; 2]).keys(&[(1024, 2), (2048, 4326)]));
    assert_lies_at(drape("a.tif", degrees, "", &map), [-5.0, -5.0, 405.0, 305.0]);
    let far = photo(Tiff::utm().placed([600_000.0, 5_000_000.0], [1.0; 2]));
    assert_refused(drape("a.tif", &far, "", &map), &["off the map"]);
    assert_warns(drape("a.tif", &far, "", &Grid::hills(41, 31).in_memory(1.0)), "the terrain is not");
}

#[test]
fn stretching_is_told_unless_it_was_asked_for() {
    let (map, square) = (terrain(), picture([32, 32], ImageFormat::Png));
    assert_warns(drape("a.png", &square, "", &map), "32×32 pixels are stretched");
    assert_eq!(drape("a.png", &square, ",bounds=map", &map).unwrap().warnings().count(), 0);
    assert_eq!(drape("jpeg.png", picture([80, 60], ImageFormat::Jpeg), "", &map).unwrap().warnings().count(), 0);
}

#[test]
fn tiffs_open_as_gis_and_terrain_tools_write_them() {
    let map = terrain();
    let tiled = Tiff { tile: Some(16), compression: LZW, bigtiff: true, ..Tiff::utm() };
    assert_lies_at(drape("a.tif", photo(tiled), "", &map), [-5.0, -5.0, 395.0, 295.0]);
    let floats = |most: f64| Tiff::plain().write(&Grid::new(40, 30, |x, _| most * f64::from(x % 2)));
    assert_eq!(splat("snow", floats(1.0)).unwrap().warnings().count(), 0);
    assert_refused(splat("snow", floats(255.0)), &["up to 255", "-scale"]);
}

#[test]
fn a_file_that_is_no_whole_image_is_refused_by_name() {
    let map = terrain();
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Tiff] {
        let whole = picture([200, 150], format);
        assert_refused(drape("a.img", &whole[..whole.len() * 2 / 3], "", &map), &["a.img", "cut off"]);
    }
    assert_refused(drape("a.png", "", "", &map), &["a.png", "empty"]);
    assert_refused(drape("a.png", "<html>Not found</html>", "", &map), &["not a PNG, JPEG, WebP or TIFF"]);
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Tiff] {
        assert_refused(splat("snow,-,-", picture([16_385, 1], format)), &["limit of 16384"]);
    }
}

#[test]
fn the_bands_of_a_satellite_are_told_and_can_be_picked() {
    let bands = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|nth| Grid::new(40, 30, |x, y| 40.0 + nth + f64::from(x + y)));
    let image = Tiff { sample: Sample::Unsigned(8), ..Tiff::utm() }.write_images(&[&bands.each_ref()]);
    assert_warns(drape("a.tif", &image, "", &terrain()), "of its 6 bands, 3, 2 and 1 are shown");
    assert_eq!(drape("a.tif", &image, ",bands=4,3,2", &terrain()).unwrap().warnings().count(), 0);
    assert_refused(drape("a.tif", &image, ",bands=7,3,2", &terrain()), &["past its 6"]);
}

#[test]
fn esris_name_for_a_datum_brings_its_shift_and_the_moon_is_not_on_earth() {
    let centre = |system: &str| {
        let folder = Folder::new();
        folder.write("a.asc", "ncols 3\nnrows 3\nxllcenter 9.83\nyllcenter 46.8\ncellsize 0.01\n1 2 3 4 5 6 7 8 9");
        folder.write(
            "a.prj",
            format!(r#"GEOGCS["x",DATUM[{system}],PRIMEM["Greenwich",0],UNIT["Degree",0.0174532925199433]]"#),
        );
        hiz_terrain::MapFrame::from(&folder.open(&no_flags()).unwrap()).centre()
    };
    // PROJ puts 46.81N, 9.84E of CH1903 there.
    let swiss = centre(r#""D_CH1903",SPHEROID["Bessel_1841",6377397.155,299.1528128]"#).unwrap();
    assert!((swiss.latitude - 46.808718).abs() < 2e-5 && (swiss.longitude - 9.838684).abs() < 2e-5, "{swiss}");
    assert_eq!(centre(r#""D_Moon_2000",SPHEROID["Moon",1737400.0,0.0]"#), None);
}

#[test]
fn a_splat_map_must_have_the_channels_that_are_named() {
    let colour = picture([40, 30], ImageFormat::Png);
    let grey = |value: u8| Grid::hills(40, 30).png(png::ColorType::Grayscale, png::BitDepth::Eight, |_| [value]);
    assert_refused(splat("snow", &colour), &["splat.png", "snow,-,-"]);
    assert_refused(splat("grass,dirt,rock,snow", &colour), &["no alpha"]);
    assert_refused(splat("grass,dirt", grey(200)), &["grey"]);
    assert_warns(splat("snow", grey(1)), "largest weight is 1, and full is 255");
    for text in ["map.png", "-,-=a.png", "grass,dirt,rock,snow,sand=a.png", "snow="] {
        assert!(text.parse::<SplatFile>().is_err(), "{text}");
    }
}

#[test]
fn an_image_that_is_no_normal_map_is_not_taken_for_one() {
    let (folder, mut options) = (Folder::new(), LookOptions::default());
    let bump =
        folder.write("bump.png", Grid::hills(8, 8).png(png::ColorType::Grayscale, png::BitDepth::Eight, |_| [128]));
    options.set_material(&format!("rock={0},normal={0}", bump.display())).unwrap();
    assert_refused(options.open(&terrain()), &["bump.png", "not a normal map"]);
}

#[test]
fn a_setting_keeps_the_images_and_a_new_albedo_drops_them() {
    let mut scene = Scene::default();
    let mut files_after = |text| {
        scene.look.set_material(text).unwrap();
        scene.files().iter().map(|path| path.display().to_string()).collect::<Vec<_>>()
    };
    assert_eq!(files_after("rock=a.png,height=h.png"), ["a.png", "h.png"]);
    assert_eq!(files_after("rock,size=4,normal=n.png"), ["a.png", "h.png", "n.png"]);
    assert_eq!(files_after("rock=b.png"), ["b.png"]);
    let options = &mut scene.look;
    assert_refused(options.set_material("rock,tint=255,200,180"), &["tint", "0 to 16"]);
    assert_refused(options.set_material("rock,size=1,5"), &["size", "not a number"]);
    assert_refused(options.set_drape("opacity=0.5"), &["needs a file"]);
}

#[test]
fn a_rule_reads_as_it_is_typed() {
    let rule: Rule =
        "Forest floor, slope=0..30, altitude=-20m..1500m~80, curvature=-.5..0.1, cover=60%".parse().unwrap();
    let mut expected = Rule::new(Material::ForestFloor);
    (expected.slope, expected.altitude) = (Band::new(f64::NEG_INFINITY, 30.0, 6.0), Band::new(-20.0, 1500.0, 80.0));
    (expected.curvature, expected.cover) = (Band::new(-0.5, 0.1, 0.2), 0.6);
    assert_eq!(rule, expected);
    let rule: Rule = "snow,altitude=75%..,north-drop=5%".parse().unwrap();
    assert_eq!((rule.altitude.low, rule.altitude_unit, rule.north_drop), (0.75, AltitudeUnit::Relief, 0.05));
    for (text, word) in [
        ("snow,altitude=60..80%", "every number"),
        ("snow,altitude=80%..,north-drop=100", "same unit"),
        ("snow,altitude=2,000..", "not a number"),
        ("snow,slope=30-45", "LOW..HIGH"),
        ("snow,slope=45..30", "low to high"),
        ("snow,slope=..120", "0 to 90"),
        ("snow,slope=1..,slope=2..", "twice"),
        ("snow,height=5..", "altitude"),
        ("slope=5..", "needs a material"),
    ] {
        assert_refused(text.parse::<Rule>(), &[word]);
    }
}
