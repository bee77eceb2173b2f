use glam::IVec3;
use proptest::prelude::*;
use proptest::sample::Index;

use super::read::parse;
use super::*;
use crate::caves::tests::CaveWorld;
use crate::caves::volume::BlockCell;
use crate::fuzzing::{config, overwritten};

fn words(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn chunk(name: &str, content: &[u8]) -> Vec<u8> {
    [name.as_bytes(), &words(&[content.len() as i32, 0]), content].concat()
}

fn dict(pairs: &[(&str, &str)]) -> Vec<u8> {
    let text = |text: &str| [words(&[text.len() as i32]), text.into()].concat();
    [words(&[pairs.len() as i32]), pairs.iter().flat_map(|(key, value)| [text(key), text(value)].concat()).collect()]
        .concat()
}

fn model(size: [i32; 3], voxels: &[[u8; 4]]) -> Vec<u8> {
    [chunk("SIZE", &words(&size)), chunk("XYZI", &[words(&[voxels.len() as i32]), voxels.concat()].concat())].concat()
}

fn transform(id: i32, child: i32, layer: i32, frame: &[(&str, &str)]) -> Vec<u8> {
    chunk("nTRN", &[words(&[id, 0, child, -1, layer, 1]), dict(frame)].concat())
}

fn file(chunks: &[Vec<u8>]) -> Vec<u8> {
    let chunks = chunks.concat();
    [b"VOX ", &words(&[150])[..], b"MAIN", &words(&[0, chunks.len() as i32]), &chunks].concat()
}

/// A bar along X with a red end, three times: plain, turned a quarter and moved, and on a hidden layer.
fn scene(rotation: &str, last_child: i32) -> Vec<u8> {
    let palette: Vec<u8> = [[255, 0, 0, 255], [0, 0, 255, 255]].concat().into_iter().chain([0; 1016]).collect();
    file(&[
        model([3, 1, 1], &[[0, 0, 0, 2], [1, 0, 0, 2], [2, 0, 0, 1]]),
        transform(0, 1, -1, &[]),
        chunk("nGRP", &words(&[1, 0, 3, 2, 4, 5])),
        transform(2, 3, 0, &[]),
        chunk("nSHP", &words(&[3, 0, 1, 0, 0])),
        transform(4, last_child, 0, &[("_r", rotation), ("_t", "10 0 2")]),
        transform(5, 3, 1, &[("_t", "0 0 50")]),
        chunk("LAYR", &words(&[0, 0, -1])),
        chunk("LAYR", &[words(&[1]), dict(&[("_hidden", "1")]), words(&[-1])].concat()),
        chunk("RGBA", &palette),
    ])
}

#[test]
fn a_scene_keeps_its_palette_and_transforms_and_hides_its_hidden_layers() {
    // The rows of the rotation are −Y, X and Z: it turns east to north.
    let voxels = parse(&scene("17", 3)).unwrap();
    let red =
        voxels.cells.iter().filter(|(_, colour)| voxels.palette[usize::from(*colour)] == Block::painted([255, 0, 0]));
    assert_eq!(red.map(|(at, _)| *at).collect::<Vec<_>>(), [[2, 0, 1], [10, 2, 0]]);
    assert_eq!((voxels.cells.len(), voxels.size), (6, IVec3::new(11, 3, 3)));
}

#[test]
fn damage_gives_a_cause_and_never_a_panic() {
    let cause = |bytes: &[u8]| parse(bytes).unwrap_err();
    assert!(cause(b"\x89PNG").contains("not a MagicaVoxel file"));
    assert!(cause(&scene("3", 3)).contains("rotation") && cause(&scene("0", 3)).contains("rotation"));
    assert!(cause(&scene("4", 1)).contains("loops") && cause(&scene("4", 99)).contains("lacks"));
    assert!(cause(&file(&[model([1; 3], &[])])).contains("shows 0"));
    let sound = scene("17", 3);
    for length in 4..sound.len() {
        assert!(cause(&sound[..length]).contains("cut off"));
    }
    let refused =
        (0..sound.len() - 1024).flat_map(|at| [0, 1, 0x7f, 0xff].map(|byte| (at, byte))).filter(|&(at, byte)| {
            let mut bytes = sound.clone();
            bytes[at] = byte;
            parse(&bytes).is_err()
        });
    assert!(refused.count() > 500);
}

/// What [`scene`] shows, with other ids for its six nodes and two layers, and a name on its root and its hidden layer.
fn renumbered(ids: &[i32], name: &[u8]) -> Vec<Vec<u8>> {
    let name = [&words(&[5])[..], b"_name", &words(&[name.len() as i32]), name].concat();
    vec![
        model([3, 1, 1], &[[0, 0, 0, 2], [1, 0, 0, 2], [2, 0, 0, 1]]),
        chunk("nTRN", &[words(&[ids[0], 1]), name.clone(), words(&[ids[1], -1, -1, 1, 0])].concat()),
        chunk("nGRP", &words(&[ids[1], 0, 3, ids[2], ids[4], ids[5]])),
        transform(ids[2], ids[3], ids[6], &[]),
        chunk("nSHP", &words(&[ids[3], 0, 1, 0, 0])),
        transform(ids[4], ids[3], ids[6], &[("_r", "17"), ("_t", "10 0 2")]),
        transform(ids[5], ids[3], ids[7], &[("_t", "0 0 50")]),
        chunk("LAYR", &words(&[ids[6], 0, -1])),
        chunk("LAYR", &[words(&[ids[7], 2]), name, dict(&[("_hidden", "1")]).split_off(4), words(&[-1])].concat()),
    ]
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn ids_the_order_of_chunks_and_the_encoding_of_names_change_nothing(
        ids in Just(Vec::from_iter(0..40)).prop_shuffle(),
        order in Just(Vec::from_iter(0..9_usize)).prop_shuffle(),
        name in prop_oneof![Just(b"ch\xe2teau".to_vec()), any::<Vec<u8>>()],
    ) {
        let chunks = renumbered(&ids, &name);
        let shuffled: Vec<_> = order.into_iter().map(|nth| chunks[nth].clone()).collect();
        prop_assert_eq!(parse(&file(&shuffled)).unwrap().cells, parse(&scene("17", 3)).unwrap().cells);
    }

    #[test]
    fn damage_gives_voxels_within_their_box_or_one_line(
        changes in prop::collection::vec((any::<Index>(), prop_oneof![0..8_u8, any::<u8>()]), 1..4),
    ) {
        match parse(&overwritten(&file(&renumbered(&[0, 1, 2, 3, 4, 5, 0, 1], b"a")), &changes)) {
            Ok(Voxels { cells, size, .. }) => {
                prop_assert!(cells.iter().all(|(at, _)| IVec3::from(at.map(i32::from)).cmplt(size).all()));
            }
            Err(cause) => prop_assert_eq!(cause.lines().count(), 1),
        }
    }
}

#[test]
fn a_repeated_id_is_refused_and_so_is_a_scene_past_a_limit_before_it_is_unpacked() {
    assert!(parse(&file(&renumbered(&[0, 1, 2, 3, 2, 5, 0, 1], b""))).unwrap_err().contains("repeated"));
    for (copies, cause) in [(1 << 10, "33554432 voxels"), (1 << 20, "262144 nodes")] {
        let group = chunk("nGRP", &words(&[vec![0, 0, copies], vec![1; copies as usize]].concat()));
        let bytes =
            file(&[model([1; 3], &vec![[0, 0, 0, 1]; 1 << 16]), group, chunk("nSHP", &words(&[1, 0, 1, 0, 0]))]);
        let taken = allocation_counter::measure(|| assert!(parse(&bytes).unwrap_err().contains(cause))).bytes_max;
        assert!(taken < 1 << 20, "{cause}: {taken} bytes");
    }
}

#[test]
fn a_model_stands_on_the_ground_or_is_dug_into_it() {
    let posts = [[0, 0, 0, 1], [0, 0, 5, 1], [5, 3, 0, 1]];
    let model = VoxModel(Arc::new(parse(&file(&[model([6, 4, 6], &posts)])).unwrap()));
    let mut world = CaveWorld::hills(600, [0.5; 2], 0.0);
    world.caves.add_model(&model, VoxPlacement::new(100.0, 100.0)).unwrap();
    let sunk = VoxPlacement { lift: -20.0, quarter_turns: 1, digs: true, ..VoxPlacement::new(110.0, 100.0) };
    world.caves.add_model(&model, sunk).unwrap();
    assert!(world.caves.add_model(&model, VoxPlacement::new(-5.0, 0.0)).is_err());
    // One that is too deep fails alone, though it is built together with the others.
    world.caves.add_model(&model, VoxPlacement { lift: -900.0, ..sunk }).unwrap();
    world.fill([105, -30, 100], [105, -30, 100], Block::AIR);
    let error = world.caves.wait_for(&mut world.terrain, [0.0; 3]).unwrap_err().to_string();
    assert!(error.contains("at X 108, Z 97") && error.contains("under the terrain's solid"), "{error}");
    let volume = world.volume();
    assert_eq!(volume.cell(IVec3::new(105, -30, 100)), BlockCell::Cave);
    let cells = [[97, 4, 101], [102, -1, 98], [98, 2, 100], [110, -18, 100]].map(|at| volume.cell(at.into()));
    assert_eq!(cells, [BlockCell::Built, BlockCell::Built, BlockCell::Crust, BlockCell::Cave]);
    // A quarter turn takes the south-west corner to the north-west.
    assert!(volume.blocks.get(IVec3::new(108, -16, 97)).is_built() && volume.seal.is_empty());
}
