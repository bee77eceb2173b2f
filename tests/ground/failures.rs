//! Sources that fail, and requests that cannot be met as they are.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hiz_terrain::{
    Block, Caves, Demo, Edit, Error, Heightmap, Landscape, Layout, Result, Terrain, Threaded, Tile, TileKey, TileMaker,
    Tool,
};

use crate::{hillside, map};

#[derive(Debug, Clone, Copy)]
enum Fault {
    Fails,
    Panics,
    WrongKey,
}

/// Its coarse tiles are sound.
struct Faulty(Heightmap, Fault);

impl TileMaker for Faulty {
    fn layout(&self) -> Layout {
        self.0.layout()
    }

    fn make(&self, key: TileKey) -> Result<Tile> {
        match (key.level, self.1) {
            (1.., _) => self.0.make(key),
            (_, Fault::Fails) => Err(Error::Invalid("the disk is gone".into())),
            (_, Fault::Panics) => panic!("on purpose"),
            (_, Fault::WrongKey) => self.0.make(TileKey::new(0, key.x ^ 1, key.z)),
        }
    }
}

const FAULTS: [Fault; 3] = [Fault::Fails, Fault::Panics, Fault::WrongKey];

#[test]
fn a_leaf_that_fails_is_an_error_for_the_ground_the_caves_and_a_saved_map() {
    let folder = tempfile::tempdir().unwrap();
    for fault in FAULTS {
        let maker = Arc::new(Faulty(map(), fault));
        let mut terrain = Terrain::new(Threaded::new(maker.clone())).unwrap();
        assert!(terrain.wait_for_ground(100.0, 100.0).is_err(), "{fault:?}");

        let (mut caves, mut sound) = (Caves::new(maker.clone()), crate::terrain());
        caves.fill(&sound, [100.0, -20.0, 100.0], [110.0, 20.0, 104.0], Block::AIR).unwrap();
        assert!(caves.wait_for(&mut sound, [100.0, 0.0, 100.0]).is_err(), "{fault:?}");

        let path = folder.path().join("map.hzt");
        assert!(Heightmap::save_tiles(&*maker, sound.edits(), &path, |_| ()).is_err() && !path.exists(), "{fault:?}");
    }
}

#[test]
fn many_scattered_players_all_get_exact_answers_in_turn() {
    let mut landscape = Landscape::new(Terrain::new(Threaded::new(Demo::new().unwrap())).unwrap());
    let players: Vec<_> = (0..256).map(|nth| [nth % 16, nth / 16].map(|at| 500.0 + 1000.0 * f64::from(at))).collect();
    let (mut were_exact, start) = (vec![false; players.len()], Instant::now());
    while were_exact.contains(&false) {
        landscape.update().unwrap();
        players.iter().zip(&mut were_exact).for_each(|(&[x, z], was)| *was |= landscape.terrain.ground(x, z).is_exact);
        assert!(start.elapsed() < Duration::from_secs(300), "it hangs");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn an_edit_that_falls_between_the_samples_says_so() {
    let mut landscape = hillside();
    let error = landscape.edit(&Edit::new(Tool::Lower(1.0), [101.0; 2], 0.9)).unwrap_err().to_string();
    assert!(error.contains("2 m") && landscape.change_count() == 0, "{error}");
    landscape.edit(&Edit::new(Tool::Lower(1.0), [100.0; 2], 0.9)).unwrap();
    assert!((landscape.terrain.wait_for_ground(100.0, 100.0).unwrap().unwrap() - 34.0).abs() < 0.01);
}
