//! Keeps the window flying over a file with damaged tiles.
//!
//! The library draws the parent of a tile that fails. A root has no parent, so it gets a patch that joins the edges of
//! its neighbours. The patch claims the greatest error there can be, so its children replace it wherever it has any.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use hiz_terrain::{Layout, Result, Tile, TileDetail, TileKey, TileSource};

/// The index of a tile's last vertex.
const LAST: i32 = Tile::SIDE as i32 - 3;

type TileResult = (TileKey, Result<Tile>);

/// What a world and its tile source share. Until it is told to tolerate damage, a root that fails is an error.
#[derive(Default)]
pub struct Damage {
    is_tolerated: AtomicBool,
    warnings: Mutex<Vec<String>>,
}

impl Damage {
    /// Makes a failed root a warning and not an error. Call it before the terrain's first update.
    pub fn tolerate(&self) {
        self.is_tolerated.store(true, Ordering::Relaxed);
    }

    /// The warnings since the last call. They have been logged already.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn warn(&self, text: &str) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(format!("warning: {text}"));
    }
}

/// A tile source that notes the failures of another, and patches its roots.
pub struct Tolerant<S> {
    source: S,
    layout: Layout,
    damage: Arc<Damage>,
    /// The roots are held back here until all have been answered.
    roots: Vec<TileResult>,
    roots_to_come: u32,
}

impl<S: TileSource> Tolerant<S> {
    pub fn new(source: S, damage: Arc<Damage>) -> Self {
        Self { layout: source.layout(), source, damage, roots: Vec::new(), roots_to_come: 0 }
    }

    fn is_root(&self, key: TileKey) -> bool {
        key.level + 1 == self.layout.levels()
    }

    /// Replaces failed roots with patches. A root with no whole or patched neighbour stays an error.
    fn patch_roots(&mut self) {
        while let Some((index, tile)) = self.next_patch() {
            if let Err(error) = std::mem::replace(&mut self.roots[index].1, Ok(tile)) {
                let text = format!("{error}; drawing smooth ground where no finer tile is left");
                log::warn!("{text}");
                self.damage.warn(&text);
            }
        }
    }

    fn next_patch(&self) -> Option<(usize, Tile)> {
        let mut failed = self.roots.iter().enumerate().filter(|(_, (_, tile))| tile.is_err());
        failed.find_map(|(index, (key, _))| Some((index, patch(&self.layout, *key, &self.roots)?)))
    }
}

/// A tile whose heights are those on the edges of its neighbours, weighted by inverse distance.
fn patch(layout: &Layout, key: TileKey, roots: &[TileResult]) -> Option<Tile> {
    let neighbour = |[east, south]: [i32; 2]| {
        let beside = TileKey::new(key.level, key.x.checked_add_signed(east)?, key.z.checked_add_signed(south)?);
        roots.iter().find(|(other, _)| *other == beside)?.1.as_ref().ok()
    };
    let [west, east, north, south] = [[-1, 0], [1, 0], [0, -1], [0, 1]].map(neighbour);
    west.or(east).or(north).or(south)?;
    let height = |i: i32, j: i32| {
        let (i, j) = (i.clamp(0, LAST), j.clamp(0, LAST));
        let edges = [(west, LAST, j, i), (east, 0, j, LAST - i), (north, i, LAST, j), (south, i, 0, LAST - j)];
        let (mut sum, mut weights) = (0.0, 0.0);
        for (tile, column, row, distance) in edges {
            let Some(height) = tile.map(|tile| tile.height(column, row)) else { continue };
            if distance == 0 {
                return height;
            }
            sum += f64::from(height) / f64::from(distance);
            weights += f64::from(distance).recip();
        }
        (sum / weights).round() as i32
    };
    let heights: Vec<_> = (-1..=LAST + 1).flat_map(|j| (-1..=LAST + 1).map(move |i| height(i, j))).collect();
    let [lowest, highest] = layout.height_range;
    let detail = match key.level {
        0 => TileDetail::new(0, [heights[0]; 2]),
        _ => TileDetail::new(lowest.abs_diff(highest), layout.height_range),
    };
    // A neighbour may have a hole at the edge, and only a tile that is made with holes has walls along its sides.
    Tile::with_holes(layout, key, &heights, detail, |_, _| false).ok()
}

impl<S: TileSource> TileSource for Tolerant<S> {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn request(&mut self, key: TileKey) {
        self.roots_to_come += u32::from(self.is_root(key));
        self.source.request(key);
    }

    fn poll(&mut self) -> Option<TileResult> {
        if !self.damage.is_tolerated.load(Ordering::Relaxed) {
            return self.source.poll();
        }
        while let Some((key, tile)) = self.source.poll() {
            if !self.is_root(key) {
                tile.as_ref().err().into_iter().for_each(|error| {
                    self.damage.warn(&format!("{error}; drawing coarser terrain there"));
                });
                return Some((key, tile));
            }
            self.roots.push((key, tile));
            self.roots_to_come = self.roots_to_come.saturating_sub(1);
            if self.roots_to_come == 0 {
                self.patch_roots();
            }
        }
        self.roots.pop_if(|_| self.roots_to_come == 0)
    }

    fn can_be_waited_for(&self) -> bool {
        self.source.can_be_waited_for()
    }
}

#[cfg(test)]
mod tests {
    use hiz_terrain::{Error, Heightmap, TileMaker};

    use super::*;
    use crate::world::World;

    struct Broken(Heightmap, TileKey);

    impl TileMaker for Broken {
        fn layout(&self) -> Layout {
            self.0.layout()
        }

        fn make(&self, key: TileKey) -> Result<Tile> {
            if key == self.1 { Err(Error::Source("it is damaged".into())) } else { self.0.make(key) }
        }
    }

    /// A plane that rises by a metre in four to the east, with a spike at X 201, Z 201.
    fn world(width: u32, broken: TileKey) -> World {
        let metres = |index| (index % width) as f32 / 4.0 + if index == 201 * width + 201 { 9.0 } else { 0.0 };
        let map = Heightmap::from_metres(width, 385, [1.0; 2], &Vec::from_iter((0..width * 385).map(metres))).unwrap();
        World::made_by(Default::default(), Arc::new(Broken(map, broken))).unwrap()
    }

    #[test]
    fn a_damaged_tile_gives_one_warning_and_the_best_ground_that_is_left() {
        // A leaf with a parent, a root with children, and a root with none.
        for (width, level, place, expected) in [(1100, 0, 1, 50.25), (1100, 1, 0, 59.25), (385, 0, 1, 50.25)] {
            let mut world = world(width, TileKey::new(level, place, place));
            world.damage.tolerate();
            let height = world.ground_at(201.0, 201.0).unwrap().unwrap();
            assert!((height - expected).abs() < 0.02, "{height} for level {level} of {width}");
            let warnings = world.damage.take_warnings();
            assert!(matches!(&warnings[..], [only] if only.starts_with("warning: it is damaged")), "{warnings:?}");
        }
    }

    #[test]
    fn outside_the_window_a_damaged_root_is_an_error() {
        assert!(world(385, TileKey::new(0, 1, 1)).landscape.terrain.wait_for_ground(0.0, 0.0).is_err());
    }
}
