//! Baked files, and opening through the cache.

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use hiz_terrain::{Error, Heightmap, Landscape, Layout, Material, Terrain, Threaded, Tile, TileKey, TileMaker};

use crate::support::*;
use crate::tiff_writer::{DEFLATE, Tiff};

pub const SAMPLE: &[u8] = include_bytes!("../samples/v1.hzt");

/// What `samples/v1.hzt` was baked from, with cells of 10 m: two levels, a filled void and a cut.
fn sample_grid() -> Grid {
    let grid = Grid::new(1030, 6, |x, y| f64::from(x % 50 * y) / 8.0 + f64::from(x) * 3.0 - 20.0);
    grid.with(f64::NAN, |x, y| (x, y) == (200, 2) || (x > 1000 && y < 3))
}

fn bake(folder: &Folder, grid: &Grid) -> PathBuf {
    let (input, output) = (folder.write("in.tif", Tiff::utm().write(grid)), folder.path().join("out.hzt"));
    Heightmap::bake(&[input], &no_flags(), &output, |_| ()).unwrap();
    output
}

#[test]
fn the_stored_sample_of_version_1_still_opens() {
    let map = open("v1.hzt", SAMPLE, &no_flags());
    assert_holds(&map, &sample_grid());
    assert_spacing(&map, [10.0; 2]);
    assert_eq!([200, 1020].map(|x| map.metres_at(x, 2).unwrap()), [None; 2]);
}

#[test]
fn the_stored_sample_with_edits_still_opens() {
    let map = open("edited_v1.hzt", include_bytes!("../samples/edited_v1.hzt"), &no_flags());
    let mut landscape = Landscape::new(Terrain::new(Threaded::new(map)).unwrap());
    let heights = [2.0, 10.0, 30.0].map(|x| landscape.terrain.wait_for_ground(x, 10.0).unwrap());
    assert_eq!(heights, [Some(7.0), Some(12.0), None]);
    assert_eq!(landscape.wait_for_material(50.0, 10.0).unwrap().value, Some(Material::Gravel));
}

#[test]
fn a_bake_holds_the_heights_is_smaller_and_has_the_same_bytes_every_time() {
    let (grid, folder) =
        (Grid::hills(1300, 1100).map(|v| v * 1.0137).with(f64::NAN, |x, y| x + y < 300), Folder::new());
    let first = fs::read(bake(&folder, &grid)).unwrap();
    let output = bake(&folder, &grid);
    assert_holds(&Heightmap::open(&[&output], &no_flags()).unwrap(), &grid);
    assert!(first == fs::read(&output).unwrap() && first.len() < grid.values.len() * 2);
    assert_eq!(folder.names(), ["in.tif", "out.hzt"]);

    let fractions = Mutex::new(Vec::new());
    Heightmap::bake(&[folder.path().join("in.tif")], &no_flags(), &output, |done| fractions.lock().unwrap().push(done))
        .unwrap();
    let fractions = fractions.into_inner().unwrap();
    assert!(fractions.is_sorted() && fractions.len() > 10 && fractions.last() == Some(&1.0), "{fractions:?}");
}

#[test]
fn a_baked_file_can_be_rescaled_and_baked_again() {
    let folder = Folder::new();
    let (input, output) = (folder.write("v1.hzt", SAMPLE), folder.path().join("again.hzt"));
    Heightmap::bake(
        &[&input],
        &options(|it| (it.exaggerate, it.spacing) = (Some(2.0), Some([1.0; 2]))),
        &output,
        |_| (),
    )
    .unwrap();
    let map = Heightmap::open(&[output], &no_flags()).unwrap();
    assert_holds(&map, &sample_grid().map(|value| value * 2.0));
    assert_spacing(&map, [1.0; 2]);
    assert_refused(
        Heightmap::open(&[&input], &unscaled()),
        &["v1.hzt", "only ReadOptions::spacing and ReadOptions::exaggerate"],
    );
    assert_refused(Heightmap::open(&[&input, &input], &no_flags()), &["on its own"]);
}

/// A terrain with water, whose tiles fail from some level up.
struct Failing(Heightmap, u32);

impl TileMaker for Failing {
    fn layout(&self) -> Layout {
        let mut layout = self.0.layout();
        (layout.water_level, layout.root_split_radius) = (Some(0.1 + 0.2), Some(2048.0));
        layout
    }

    fn make(&self, key: TileKey) -> hiz_terrain::Result<Tile> {
        if key.level < self.1 { self.0.make(key) } else { Err(Error::Source("no such luck".into())) }
    }
}

#[test]
fn any_terrain_bakes_to_the_same_tiles() {
    let (maker, folder) = (Failing(sample_grid().in_memory(0.1), 9), Folder::new());
    let output = folder.path().join("out.hzt");
    Heightmap::save_tiles(&maker, &Default::default(), &output, |_| ()).unwrap();
    let map = Heightmap::open(&[output], &no_flags()).unwrap();
    assert_eq!((map.layout(), steps(&map).values), (maker.layout(), steps(&maker).values));
    assert!(
        keys(&map.layout()).iter().all(|&key| map.make(key).unwrap().detail() == maker.make(key).unwrap().detail())
    );
}

#[test]
fn a_bake_that_fails_leaves_the_old_output_or_nothing() {
    let folder = Folder::new();
    let mut damaged = Tiff { compression: DEFLATE, ..Tiff::utm() }.write(&Grid::hills(300, 300));
    let middle = damaged.len() / 2;
    damaged[middle..][..2000].fill(0xff);
    let (input, old) = (folder.write("in.tif", damaged), folder.write("old.hzt", "as it was"));
    for output in [&old, &folder.path().join("new.hzt")] {
        assert_refused(Heightmap::bake(&[&input], &no_flags(), output, |_| ()), &["in.tif"]);
        assert_refused(
            Heightmap::save_tiles(&Failing(sample_grid().in_memory(1.0), 1), &Default::default(), output, |_| ()),
            &["luck"],
        );
    }
    assert_refused(Heightmap::bake(&[&input], &no_flags(), &input, |_| ()), &["in.tif", "ends in .hzt"]);
    assert_refused(Heightmap::bake(&[&input], &no_flags(), input.join("a.hzt"), |_| ()), &["a.hzt", "its folder"]);
    assert_eq!(
        (folder.names(), fs::read_to_string(old).unwrap()),
        (vec!["in.tif".into(), "old.hzt".into()], "as it was".into())
    );
}

#[test]
fn a_damaged_tile_is_reported_and_the_others_still_load() {
    let mut bytes = SAMPLE.to_vec();
    bytes[40] ^= 1;
    let map = open("a.hzt", bytes, &no_flags());
    let [first, rest @ ..] = &keys(&map.layout())[..] else { unreachable!() };
    assert_refused(map.make(*first), &["a.hzt", "tile 0,0 of level 0 is damaged"]);
    assert!(rest.iter().all(|&key| map.make(key).is_ok()));
}

#[test]
fn another_version_is_refused_as_such() {
    let mut bytes = SAMPLE.to_vec();
    bytes[8] = 3;
    assert_refused(try_open("a.hzt", bytes, &no_flags()), &["version 3"]);
}

#[test]
fn what_is_too_large_for_memory_opens_through_the_cache() {
    let (folder, cache) = (Folder::new(), Folder::new());
    let mut options =
        options(|it| (it.cache_folder, it.max_samples_in_memory) = (Some(cache.path().into()), Some(400)));
    folder.write("a.asc", Grid::hills(20, 20).asc());
    assert_eq!(folder.open(&options).unwrap().info().cache_file, None);
    assert!(cache.names().is_empty());

    let grid = Grid::hills(21, 20);
    folder.write("a.asc", grid.asc());
    let first = folder.open(&options).unwrap();
    assert_holds(&first, &grid);
    let again = Heightmap::open_with_progress(&[folder.path()], &options, |_| panic!("it was baked again")).unwrap();
    assert_eq!(again.info(), first.info());
    assert_assumes(&again, "metres");

    // A cut-off bake, another file, another sidecar and another flag each lead to a new bake in place of the old.
    fs::write(first.info().cache_file.as_ref().unwrap(), &SAMPLE[..100]).unwrap();
    drop((first, again));
    assert_holds(&folder.open(&options).unwrap(), &grid);
    let grid = Grid::hills(22, 20);
    folder.write("a.asc", grid.asc());
    assert_holds(&folder.open(&options).unwrap(), &grid);
    folder.write("a.prj", "Units KM");
    assert_spacing(&folder.open(&options).unwrap(), [1e4; 2]);
    options.exaggerate = Some(2.0);
    assert_holds(&folder.open(&options).unwrap(), &grid.map(|value| value * 2.0));
    assert_eq!(cache.names().len(), 1);
}

#[cfg(unix)]
#[test]
fn a_bake_follows_links_makes_folders_and_replaces_only_regular_files() {
    use std::os::unix::fs::{FileTypeExt, symlink};

    let (folder, grid) = (Folder::new(), Grid::hills(9, 9));
    let (input, at) = (folder.write("in.asc", grid.asc()), |name: &str| folder.path().join(name));
    let bake = |name: &str| Heightmap::bake(&[&input], &no_flags(), at(name), |_| ());
    folder.write("store/old.hzt", "as it was");
    assert!(std::process::Command::new("mkfifo").arg(at("pipe.hzt")).status().unwrap().success());
    let links = [
        ("link.hzt", "store/hop"),
        ("store/hop", "old.hzt"),
        ("dangling.hzt", "later/new.hzt"),
        ("to_pipe.hzt", "pipe.hzt"),
        ("to_input.hzt", "in.asc"),
        ("circle.hzt", "circle.hzt"),
    ];
    links.iter().for_each(|(link, target)| symlink(target, at(link)).unwrap());
    fs::create_dir(at("folder.hzt")).unwrap();

    for (output, file) in [("link.hzt", "store/old.hzt"), ("dangling.hzt", "later/new.hzt"), ("a/b/c.hzt", "a/b/c.hzt")]
    {
        bake(output).unwrap();
        assert_holds(&Heightmap::open(&[at(file)], &no_flags()).unwrap(), &grid);
    }
    for output in ["pipe.hzt", "to_pipe.hzt", "folder.hzt"] {
        assert_refused(bake(output), &[output, "not a regular file"]);
    }
    assert_refused(bake("to_input.hzt"), &["link to", "in.asc"]);
    assert_refused(bake("circle.hzt"), &["in a circle"]);
    assert!(links.iter().all(|(link, _)| at(link).is_symlink()));
    assert!(at("pipe.hzt").metadata().unwrap().file_type().is_fifo());
    assert_eq!(fs::read_to_string(&input).unwrap(), grid.asc());
}

#[test]
fn the_cache_notices_another_input_of_the_same_size_and_time_and_mends_a_damaged_bake() {
    let (folder, grid) = (Folder::new(), Grid::hills(300, 200));
    let cached = options(|it| {
        (it.cache_folder, it.max_samples_in_memory) = (Some(folder.path().join("cache")), Some(100));
        it.height_scale = Some(1.0);
    });
    let path = folder.write("a_300x200.r16", grid.upside_down().r16());
    let modified = path.metadata().unwrap().modified().unwrap();
    assert_holds(&Heightmap::open(&[&path], &cached).unwrap(), &grid.upside_down());
    folder.write("a_300x200.r16", grid.r16());
    std::fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    let map = Heightmap::open(&[&path], &cached).unwrap();
    assert_holds(&map, &grid);

    let bake = map.info().cache_file.clone().unwrap();
    let whole = std::fs::read(&bake).unwrap();
    drop(map);
    for at in [100, whole.len() - 30] {
        let mut damaged = whole.clone();
        damaged[at] ^= 1;
        std::fs::write(&bake, damaged).unwrap();
        assert_holds(&Heightmap::open(&[&path], &cached).unwrap(), &grid);
        assert!(std::fs::read(&bake).unwrap() == whole);
    }
}
