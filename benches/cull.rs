//! Selection and the CPU path on one thread, with no GPU: `cargo bench`.

use std::sync::Arc;

use criterion::Criterion;
use hiz_terrain::{
    Culler, Demo, Layout, Lod, Result, Selection, Terrain, Threaded, Tile, TileDetail, TileKey, TileMaker, Viewpoint,
};

const SIZE: [u32; 2] = [1920, 1080];
const PRESETS: [Viewpoint; 4] = [Viewpoint::Valley, Viewpoint::Slope, Viewpoint::Summit, Viewpoint::Aerial];

fn presets(criterion: &mut Criterion, demo: &Arc<Demo>) -> Result<()> {
    let mut terrain = Terrain::new(Threaded::new(demo.clone()))?;
    for (rule, lod) in [("distance", Lod::Distance), ("error", Lod::default())] {
        for preset in PRESETS {
            let (camera, mut selection) = (terrain.viewpoint(preset, None)?, Selection::default());
            terrain.wait_for(&camera, SIZE, lod)?;
            selection.select(&mut terrain, &camera, SIZE, lod)?;
            criterion.bench_function(&format!("select/{rule}/{preset:?}"), |bencher| {
                bencher.iter(|| selection.select(&mut terrain, &camera, SIZE, lod))
            });
            for (method, mut culler) in [("sweep", Culler::default()), ("boxes", Culler::with_boxes())] {
                criterion.bench_function(&format!("{method}/{rule}/{preset:?}"), |bencher| {
                    bencher.iter(|| culler.cull(&selection))
                });
            }
        }
    }
    Ok(())
}

/// The demo in the north-west corner of a world of so many of its roots a side, whose edge runs on over the rest.
/// No world has the demo's cap on splitting roots, so that all sizes select the same tiles round the camera.
struct Resized(Arc<Demo>, [u32; 2]);

impl TileMaker for Resized {
    fn layout(&self) -> Layout {
        let mut layout = self.0.layout();
        [layout.width, layout.height] = self.1.map(|roots| roots * 4096 + 1);
        layout.root_split_radius = None;
        layout
    }

    fn make(&self, key: TileKey) -> Result<Tile> {
        let (layout, demo) = (self.layout(), self.0.layout());
        let top = demo.levels() - 1;
        let level = key.level.min(top);
        let mut tiles: Vec<Tile> = Vec::new();
        let mut heights = Vec::new();
        for [x, z] in (-1..130).flat_map(|j| (-1..130).map(move |i| layout.sample_of(key, i, j))) {
            let [x, z] = [x, z].map(|sample| sample.min(demo.width - 1) >> level);
            let last = demo.tiles_at(level)[0] - 1;
            let from = TileKey::new(level, (x / 128).min(last), (z / 128).min(last));
            if tiles.iter().all(|tile| tile.key() != from) {
                tiles.push(self.0.make(from)?);
            }
            let own = tiles.iter().filter(|tile| tile.key() == from);
            heights.extend(own.map(|tile| tile.height((x - 128 * from.x) as i32, (z - 128 * from.z) as i32)));
        }
        Tile::new(&layout, key, &heights, TileDetail::new(0, layout.height_range))
    }
}

/// Selection and culling from the same places with the same view distance, in the demo and in the larger world.
fn world_size(criterion: &mut Criterion, demo: &Arc<Demo>) -> Result<()> {
    let world = |roots| Terrain::new(Threaded::new(Resized(demo.clone(), roots)));
    let mut worlds = [("demo", world([8, 8])?), ("ten times", world([26, 25])?)];
    let mut presets = Terrain::new(Threaded::new(demo.clone()))?;
    for preset in PRESETS {
        let mut camera = presets.viewpoint(preset, None)?;
        camera.far = Some(6000.0);
        for (name, terrain) in &mut worlds {
            let (mut selection, mut culler) = (Selection::default(), Culler::default());
            terrain.wait_for(&camera, SIZE, Lod::Distance)?;
            criterion.bench_function(&format!("world/{preset:?}/{name}"), |bencher| {
                bencher
                    .iter(|| selection.select(terrain, &camera, SIZE, Lod::Distance).map(|()| culler.cull(&selection)));
            });
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let brief = std::time::Duration::from_millis(300);
    let mut criterion = Criterion::default()
        .warm_up_time(brief)
        .measurement_time(3 * brief)
        .sample_size(30)
        .nresamples(5000)
        .configure_from_args();
    let demo = Arc::new(Demo::new()?);
    presets(&mut criterion, &demo)?;
    world_size(&mut criterion, &demo)?;
    criterion.final_summary();
    Ok(())
}
