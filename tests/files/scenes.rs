//! Scene files.

use hiz_terrain::{Encoding, Heightmap, LookOptions, Material, Scene, Sun, TileMaker};

use crate::support::*;

fn read(text: &str) -> hiz_terrain::Result<Scene> {
    Scene::open(Folder::new().write("scene.toml", text))
}

#[test]
fn the_stored_sample_of_version_1_still_opens() {
    let scene = Scene::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/v1.toml")).unwrap();
    assert_eq!(scene.camera.as_deref(), Some("100,+2,5,90,-10"));
    let map = Heightmap::open(&scene.inputs, &scene.options).unwrap();
    assert_eq!(map.layout().spacing, [2.0, 3.0]);
    assert_eq!(map.metres_at(0, 0).unwrap(), Some(-30.0));
}

#[test]
fn every_reading_flag_has_a_key() {
    let text = "\u{feff}version = 1\r\ninputs = 'a.raw'\r\n[read]\r\nspacing = 30\r\nheight-range = [0, 12.5]\r\n\
                raw = '4x2:u8'\r\nnodata = -9999\r\nflip-rows = true\r\nexaggerate = 2\r\n";
    let scene = read(text).unwrap();
    let expected = options(|it| {
        (it.spacing, it.height_range, it.raw) = (Some([30.0; 2]), Some([0.0, 12.5]), "4x2:u8".parse().ok());
        (it.nodata, it.flip_rows, it.exaggerate) = (Some(-9999.0), true, Some(2.0));
    });
    assert_eq!((scene.options, scene.inputs.len()), (expected, 1));
    let scene = read("version = 1\nread = { encoding = 'terrarium', height-scale = 2, height-offset = -1 }").unwrap();
    let expected = options(|it| {
        (it.encoding, it.height_scale, it.height_offset) = (Some(Encoding::Terrarium), Some(2.0), Some(-1.0))
    });
    assert_eq!((scene.options, scene.inputs.len()), (expected, 0));
}

#[test]
fn a_mistake_is_refused_with_its_line() {
    assert_refused(read("version = 1\n\ninptus = []"), &["scene.toml", "line 3", "inptus", "inputs"]);
    assert_refused(read("version = 1\n[read]\nheight_range = [0, 1]"), &["line 3", "height-range"]);
    assert_refused(read("version = 1\n[read]\n\nspacing = -4"), &["line 4", "spacing"]);
    assert_refused(read("version = 1\n[read]\nspacing = 'wide'"), &["line 3"]);
    assert_refused(read("version = 1\n[read]\nheight-range = [0, 1, 2]"), &["line 3"]);
    assert_refused(read("version = 1\n[read]\nraw = '4x2'"), &["line 3", "WxH:TYPE"]);
    assert_refused(read("version = 1\ninputs = ['a"), &["line 2"]);
    assert_refused(read("verison = 1"), &["line 1", "verison"]);
    assert_refused(read("inputs = []"), &["version = 1"]);
    assert_refused(read("version = 2\nplants = true"), &["version 2"]);
}

#[test]
fn the_stored_sample_of_a_look_still_opens() {
    let scene = Scene::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/look_v1.toml")).unwrap();
    let look = scene.look.open(&Grid::hills(9, 9).in_memory(100.0)).unwrap();
    assert_eq!((scene.time, look.water_level), (Some(Sun::at(17.5)), Some(412.5)));
    let (grass, sand) = (&look.materials[Material::Grass as usize], &look.materials[Material::Sand as usize]);
    assert_eq!(
        (grass.tint, grass.size, grass.images.is_some(), sand.images.is_some()),
        ([1.3, 1.0, 0.6], 3.0, false, true)
    );
    assert_eq!(look.rules.unwrap()[1], "snow,altitude=80%..~5%,north-drop=10%,slope=..40".parse().unwrap());
    assert!(look.splat.is_some() && look.drape.unwrap().opacity == 0.25);
}

#[test]
fn the_stored_sample_of_plants_and_blocks_still_opens() {
    let scene = Scene::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/plants_and_blocks_v1.toml")).unwrap();
    assert_eq!((scene.haze, scene.clouds), (Some(2.0), Some(0.5)));
    let (placement, map) = (scene.blocks[0].placement, Grid::hills(9, 9).in_memory(100.0));
    assert_eq!((placement.at, placement.lift, placement.quarter_turns), ([60.0, 70.0], -8.0, 1));
    assert!(placement.digs && scene.blocks[0].path.ends_with("mine.vox"));
    let kinds: Vec<_> = scene.plants.unwrap().iter().map(|plants| plants.open(&map).unwrap()).collect();
    assert_eq!((kinds[0].len(), kinds[1][0].range, kinds[1][0].scale), (5, 900.0, [0.5, 2.0]));
}

#[test]
fn tables_and_strings_say_the_same_as_flags() {
    let folder = Folder::new();
    let name = |file: &str| folder.path().join(file).display().to_string();
    let mut flags = LookOptions::default();
    flags.set_material(&format!("forest-floor={},normal-dx={},tint=2", name("a, b.jpg"), name("n.png"))).unwrap();
    flags.set_drape(&format!("{},bounds=-5,0,10,20.5,opacity=50%", name("d.png"))).unwrap();
    flags.rules = Some(vec!["rock,slope=30..45".parse().unwrap()]);
    flags.splats = vec![format!("-,sand={}", name("s.png")).parse().unwrap()];
    for text in [
        "[materials.forest_floor]\nalbedo = 'a, b.jpg'\nnormal-dx = 'n.png'\ntint = [2, 2, 2.0]\n\
         [drape]\nbounds = [-5, 0, 10, 20.5]\nfile = 'd.png'\nopacity = 0.5\n\
         [[rules]]\nmaterial = 'Rock'\nslope = '30° .. 45°'\n[[splats]]\nfile = 's.png'\nmaterials = ['-', 'sand']",
        "materials.forest-floor = 'a, b.jpg, normal-dx = n.png, tint = 2'\nrules = ['rock,slope=30..45']\n\
         drape = 'd.png,opacity=0.5,bounds=-5,0,10,20.5'\nsplats = ['-,sand=s.png']",
    ] {
        assert_eq!(Scene::open(folder.write("a.toml", format!("version = 1\n{text}"))).unwrap().look, flags);
    }
}

#[test]
fn a_time_is_hours_a_clock_or_a_name() {
    for time in ["12", "12.0", "'12:00'", "12:00:00", "12:00", "'Noon'"] {
        assert_eq!(read(&format!("version = 1\ntime = {time}")).unwrap().time, Some(Sun::at(12.0)), "{time}");
    }
}

#[test]
fn a_mistake_in_the_look_is_refused_with_its_line() {
    let refused = |text: &str, words: &[&str]| assert_refused(read(&format!("version = 1\n{text}")), words);
    refused("time = 25", &["line 2", "time of day"]);
    refused("water-level = nan", &["line 2", "not a number"]);
    refused("\n[materials.lava]\nsize = 1", &["line 3", "lava", "forest-floor"]);
    refused("[materials.rock]\nalbedo = 'a.png'\nnromal = 'n.png'", &["line 4", "nromal", "normal-dx"]);
    refused("[materials.rock]\n\nsize = 0", &["line 4", "size"]);
    refused("[materials.rock]\nheight = 'h.png'", &["line 2", "albedo"]);
    refused("[[rules]]\nmaterial = 'rock'\nslope = [30, 45]", &["line 4", "LOW..HIGH"]);
    refused("rules = [\n'rock',\n'snow,cover=2']", &["line 4", "cover"]);
    refused(&format!("rules = [\n{}]", "'rock',\n".repeat(33)), &["line 35", "limit of 32"]);
    refused("[[splats]]\nfile = 'a.png'", &["line 2", "material"]);
    refused("[drape]\nfile = 'a.png'\nbounds = [0, 9, 9, 0]", &["line 4", "south exceeds north"]);
    refused("[drape]\nfile = 'a.png'\ntime = 9", &["line 4", "time"]);
    refused("drape = \"C:\\Users\\me\\a.png\"", &["line 2", "single quotes"]);
}

#[test]
fn a_point_that_is_a_list_of_numbers_keeps_the_plus_of_its_height() {
    let folder = tempfile::tempdir().unwrap();
    let keys =
        "lake = [[1_000, 2, 3], [5, +4.5, 5], '7,+1,7']\n[[model]]\nfile = 'a.glb'\nat = [\n  5, # east\n  +0, 5]";
    std::fs::write(folder.path().join("scene.toml"), format!("version = 1\n{keys}")).unwrap();
    let scene = Scene::open(folder.path().join("scene.toml")).unwrap();
    assert_eq!(scene.lakes, ["1000,2,3", "5,+4.5,5", "7,+1,7"]);
    assert_eq!(scene.models[0].at, "5,+0,5");
}

const EVERY_KEY: &str = r#"
version = 1
inputs = ["a \"b\".tif", "tiles"]
edits = "dug.hztg"
credit = "© Someone's \\ office"
camera = "46.8N,9.8E,+2"
look-at = "1,+0,2"
fov = 33.5
far = 9000
route = "walk.gpx"
time = "17:20"
clock = 12.25
haze = 2
clouds = "10%"
look = "desert"
flat-earth = true
contours = 25
water-level = -3.5
rivers = 2
lake = ["5,+1,5", [7, +2, 7]]
quality = "high"
antialias = "none"
render-scale = 0.7
pixel-error = 2
layers = ["terrain", "models"]
land-cover = "cover.tif,classes=nlcd,bounds=map"
drape = ["one.jpg,opacity=0.8,alpha=ignore,bands=3,2,1", { file = "a,size=2.png", bounds = [0, 0, 5, 4] }]
overlay = "walk.gpx,color=#fd0,width=4.1,label=name"
model = "mast.glb,at=1,+-2,3,yaw=90,scale=0.1"
rules = ["snow,altitude=80%..~7%,north-drop=10%,slope=0..40,cover=0.5", "sand,altitude=-5..3,curvature=..0.5,patch-size=9"]
splats = ["grass,-,snow=map.png"]
materials.rock = "rock.jpg,normal-dx=n.png,height=h.png,size=3,tint=1.1,1,0.9,tiled"
read = { spacing = [2, 3], height-scale = 0.5, height-offset = 1, raw = "4x2:f32be", nodata = -9, flip-rows = true, despike = true }
"#;

#[test]
fn a_scene_that_is_written_reads_back_the_same_from_any_folder() {
    let folder = Folder::new();
    let samples = [
        include_str!("../samples/v1.toml"),
        include_str!("../samples/look_v1.toml"),
        include_str!("../samples/plants_and_blocks_v1.toml"),
        "version = 1\nplace = '46.123456789,-7.5'\nradius = 3\ntiles = 'tiles'\northo = 50\norbit = '1,2,3'\nrules = []",
        "version = 1\ntime = 2026-06-21T17:30:00+02:00\nrivers = false\nplants = ['none', 'oak.glb,bush,positions=at.csv']",
    ];
    for text in samples.into_iter().chain([EVERY_KEY]) {
        let scene = Scene::open(folder.write("a/b/scene.toml", text)).unwrap();
        let here = folder.path().join("a/b");
        let written = scene.relative_to(&here).to_toml().unwrap();
        assert!(!written.contains(folder.path().to_str().unwrap()), "{written}");
        assert_eq!(Scene::open(folder.write("a/b/again.toml", &written)).unwrap(), scene, "{written}");

        folder.write("c/empty", "");
        let moved = folder.write("c/scene.toml", scene.relative_to(folder.path().join("c")).to_toml().unwrap());
        let back = Scene::open(moved).unwrap().relative_to(&here).to_toml().unwrap();
        assert!(back == written || text.contains("../.."), "{back}\nis not\n{written}");
    }
}
