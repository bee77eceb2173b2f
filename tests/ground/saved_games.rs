//! Saved games and messages of changes give the same world, or are refused whole.

use hiz_terrain::{Block, Bounds, Edit, Heightmap, Landscape, Material, ReadOptions, Road, Terrain, Threaded, Tool};

use crate::{exactly, hillside, plants, terrain, wooded_hillside};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/game_v1.hztg");

/// One change of each kind. The sample holds these.
fn play(landscape: &mut Landscape) {
    for (tool, x) in [
        (Tool::Raise(3.0), 110.0),
        (Tool::Paint(Material::Snow), 140.0),
        (Tool::Hole, 170.0),
        (Tool::Lower(9.0), 110.0),
    ] {
        landscape.edit(&Edit::new(tool, [x, 110.0], 8.0)).unwrap();
    }
    landscape.undo(1).unwrap();
    landscape.add_road(&Road::new([[120.0, 41.0, 130.0], [150.0, 46.0, 160.0], [160.0, 49.0, 190.0]], 4.0)).unwrap();
    let tree = plants(landscape, [170.0, 130.0], [200.0, 160.0])[0];
    landscape.remove_plant(tree.id).unwrap();
    let caves = landscape.caves.as_mut().unwrap();
    caves.fill(&landscape.terrain, [180.5, 50.5, 180.5], [185.5, 60.5, 183.5], Block::AIR).unwrap();
    caves.fill(&landscape.terrain, [182.5, 50.5, 181.5], [182.5, 52.5, 181.5], Block::painted([9, 200, 30])).unwrap();
}

/// `Debug` prints every bit of a number.
fn world(landscape: &mut Landscape) -> String {
    let ([min, max], bounds) = ([[100.0; 2], [200.0; 2]], Bounds::new([100.0, 0.0, 100.0], [200.0, 99.0, 200.0]));
    let solid =
        exactly(landscape, |it| it.terrain.height_patch(min, max).unwrap().and(it.terrain.blocks_in(&bounds).unwrap()));
    let materials = [[140.0, 110.0], [150.0, 160.0]].map(|[x, z]| landscape.wait_for_material(x, z).unwrap().value);
    format!("{solid:?} {materials:?} {:?}", plants(landscape, min, max))
}

fn played() -> Landscape {
    let mut landscape = wooded_hillside();
    play(&mut landscape);
    landscape
}

#[test]
fn loading_replaces_all_changes_and_saves_the_same_bytes_again() {
    let (folder, mut first, mut second) = (tempfile::tempdir().unwrap(), played(), wooded_hillside());
    let [empty, saved, again] = ["empty", "saved", "again"].map(|name| folder.path().join(name));
    let untouched = world(&mut second);
    second.save_game(&empty).unwrap();
    first.save_game(&saved).unwrap();
    assert!(saved.metadata().unwrap().len() < 500 && world(&mut first) != untouched);

    second.edit(&Edit::new(Tool::Raise(40.0), [150.0; 2], 30.0)).unwrap();
    second.load_game(&saved).unwrap();
    assert!(world(&mut second) == world(&mut first));
    second.save_game(&again).unwrap();
    assert_eq!(std::fs::read(again).unwrap(), std::fs::read(saved).unwrap());
    first.load_game(&empty).unwrap();
    assert!(world(&mut first) == untouched && first.change_count() == 0);
}

#[test]
fn a_game_of_version_1_opens_whole() {
    let mut landscape = wooded_hillside();
    landscape.load_game(SAMPLE).unwrap();
    assert!(landscape.change_count() == 9 && world(&mut landscape) == world(&mut played()));
    assert!((landscape.terrain.wait_for_ground(110.0, 110.0).unwrap().unwrap() - 40.5).abs() < 0.01);
}

#[test]
fn messages_may_repeat_but_not_skip_or_contradict() {
    let (mut server, mut client) = (played(), wooded_hillside());
    let messages: Vec<_> = (0..9).map(|number| server.encode_changes(number..number + 1).unwrap()).collect();
    assert!(client.apply_changes(&messages[1]).unwrap_err().to_string().contains("begin at number 1"));
    for message in &messages {
        client.apply_changes(message).unwrap();
        client.apply_changes(message).unwrap();
        // Asking in between must not change the result.
        world(&mut client);
    }
    assert!(world(&mut client) == world(&mut server) && server.encode_changes(9..10).is_err());

    let mut astray = wooded_hillside();
    astray.edit(&Edit::new(Tool::Hole, [9.0; 2], 5.0)).unwrap();
    assert!(astray.apply_changes(&server.encode_changes(0..9).unwrap()).is_err() && astray.change_count() == 1);
    assert!(astray.apply_changes(&messages[1]).is_err() && astray.replace_changes(&messages[1]).is_err());
    astray.replace_changes(&server.encode_changes(0..4).unwrap()).unwrap();
    astray.apply_changes(&server.encode_changes(4..9).unwrap()).unwrap();
    assert!(world(&mut astray) == world(&mut server));
}

#[test]
fn changes_fit_a_baked_copy_but_not_its_mirror_image_or_a_copy_that_has_them_already() {
    let (folder, options) = (tempfile::tempdir().unwrap(), ReadOptions::default());
    let open = |name: &str| Heightmap::open(&[folder.path().join(name)], &options).unwrap();
    let landscape = |name: &str| Landscape::new(Terrain::new(Threaded::new(open(name))).unwrap());
    for (name, rows) in [("level.asc", "1 2 3\n4 5 6\n7 8 9"), ("mirrored.asc", "7 8 9\n4 5 6\n1 2 3")] {
        let header = "ncols 3\nnrows 3\nxllcorner 400000\nyllcorner 5000000\ncellsize 10";
        std::fs::write(folder.path().join(name), format!("{header}\n{rows}\n")).unwrap();
    }
    let mut played = landscape("level.asc");
    open("level.asc").save(played.terrain.edits(), folder.path().join("baked.hzt"), |_| {}).unwrap();
    played.edit(&Edit::new(Tool::Raise(1.0), [10.0; 2], 5.0)).unwrap();
    open("level.asc").save(played.terrain.edits(), folder.path().join("edited.hzt"), |_| {}).unwrap();
    let message = played.encode_changes(0..1).unwrap();
    let fits = ["baked.hzt", "mirrored.asc", "edited.hzt"].map(|name| landscape(name).apply_changes(&message).is_ok());
    assert_eq!(fits, [true, false, false]);
}

#[test]
fn a_game_that_is_cut_short_damaged_or_for_another_world_is_refused_and_changes_nothing() {
    let (folder, whole, mut landscape) =
        (tempfile::tempdir().unwrap(), std::fs::read(SAMPLE).unwrap(), wooded_hillside());
    landscape.edit(&Edit::new(Tool::Raise(4.0), [150.0; 2], 30.0)).unwrap();
    let (before, path) = (world(&mut landscape), folder.path().join("bad.hztg"));
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << (at % 8);
        for bytes in [&whole[..at], &flipped] {
            std::fs::write(&path, bytes).unwrap();
            assert!(landscape.load_game(&path).unwrap_err().to_string().contains("bad.hztg"));
        }
    }
    assert!(world(&mut landscape) == before && landscape.change_count() == 1);

    assert!(Landscape::new(terrain()).load_game(SAMPLE).unwrap_err().to_string().contains("another terrain"));
    let mut solid = hillside();
    solid.caves = None;
    assert!(
        solid.load_game(SAMPLE).unwrap_err().to_string().contains("needs its caves")
            && solid.terrain.edits().is_empty()
    );
}

#[test]
fn a_hostile_message_with_a_good_checksum_never_panics() {
    let (whole, mut landscape) = (std::fs::read(SAMPLE).unwrap(), hillside());
    let (folder, mut refused) = (tempfile::tempdir().unwrap(), 0);
    for (at, byte) in (5..whole.len() - 4).flat_map(|at| [0x7f, 0xff].map(|byte| (at, byte))) {
        let mut bytes = whole[..whole.len() - 4].to_vec();
        bytes[at] = byte;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        std::fs::write(folder.path().join("game"), bytes).unwrap();
        refused += usize::from(landscape.load_game(folder.path().join("game")).is_err());
        landscape.update().unwrap();
    }
    assert!(refused > 50, "{refused}");
}
