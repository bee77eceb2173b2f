//! Exports the benchmark views for other renderers and cullers, and times the CPU cull on them.
//!
//! `cargo run --release --example export_views -- [--lod=error] OUTPUT [HEIGHTMAP]`
//!
//! The views are the four presets, each turned four ways, at 1920×1080 under the distance rule, or the error rule
//! at one pixel. Both ignore the direction of view, so a preset's views share their tiles. Figures go to standard
//! output as JSON.
//!
//! The file holds little-endian 32-bit values. A list is a `u32` count and then its items.
//!
//! ```text
//! file    "HIZVIEW1", width: u32, height: u32, vertical field of view in degrees: f32, list of presets
//! preset  list of views, list of tiles from front to back
//! view    name: list of UTF-8 bytes, then the unit vectors right, up and forward: 9 × f32
//! tile    129 × 129 positions: 3 × f32 each, north row first, in metres from the eye (X east, Y up, Z south)
//! ```
//!
//! Quads split along (x, z)–(x+1, z+1). Stitching and the map's edge leave some triangles with no area.
//! Holes, and the walls round them and round the map, are left out.

use std::collections::HashSet;
use std::error::Error;
use std::fs::File;
use std::hint::black_box;
use std::io::{self, BufWriter, Write};
use std::time::Instant;

use hiz_terrain::{
    Camera, Culler, Demo, Heightmap, Layout, Lod, ReadOptions, Selection, Terrain, Threaded, Tile, TileKey, Viewpoint,
};
use serde_json::{Value, json};

const SIZE: [u32; 2] = [1920, 1080];
const FOV_DEGREES: f32 = 60.0;
const PRESETS: [(&str, Viewpoint); 4] = [
    ("valley", Viewpoint::Valley),
    ("slope", Viewpoint::Slope),
    ("summit", Viewpoint::Summit),
    ("aerial", Viewpoint::Aerial),
];
const TURNS: [u32; 4] = [0, 90, 180, 270];
const TILE_QUADS: i32 = 128;
const WARM_UP_CULLS: usize = 10;
const TIMED_CULLS: usize = 101;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let rule = arguments.extract_if(.., |it| it == "--lod=error" || it == "--lod=distance").last();
    let lod = if rule.is_some_and(|it| it == "--lod=error") { Lod::default() } else { Lod::Distance };
    let (output, source) = match &arguments[..] {
        [output] => (output, Threaded::new(Demo::new()?)),
        [output, input] => (output, Threaded::new(Heightmap::open(&[input], &ReadOptions::default())?)),
        _ => return Err("usage: export_views [--lod=error] OUTPUT [HEIGHTMAP]".into()),
    };
    let mut terrain = Terrain::new(source)?;
    let mut file = BufWriter::new(File::create(output)?);
    file.write_all(b"HIZVIEW1")?;
    SIZE.iter().try_for_each(|side| file.write_all(&side.to_le_bytes()))?;
    file.write_all(&FOV_DEGREES.to_le_bytes())?;
    write_count(&mut file, PRESETS.len())?;

    let (mut selection, mut views) = (Selection::default(), Vec::new());
    for (preset, kind) in PRESETS {
        let mut camera = terrain.viewpoint(kind, None)?;
        let yaw = camera.yaw;
        write_count(&mut file, TURNS.len())?;
        for turn in TURNS {
            let name = format!("{preset}+{turn}");
            camera.yaw = (yaw + f64::from(turn)).rem_euclid(360.0);
            terrain.wait_for(&camera, SIZE, lod)?;
            selection.select(&mut terrain, &camera, SIZE, lod)?;
            write_count(&mut file, name.len())?;
            file.write_all(name.as_bytes())?;
            camera.axes().into_iter().try_for_each(|axis| write_vector(&mut file, axis))?;
            views.push(measure(&name, &camera, &selection));
        }
        write_tiles(&mut file, terrain.layout(), &selection, camera.position)?;
    }
    file.flush()?;
    Ok(writeln!(io::stdout(), "{}", json!({ "size": SIZE, "views": views }))?)
}

fn measure(name: &str, camera: &Camera, selection: &Selection) -> Value {
    let mut culler = Culler::default();
    let time = |_| {
        let start = Instant::now();
        black_box(culler.cull(black_box(selection)));
        start.elapsed()
    };
    let mut times: Vec<_> = (0..WARM_UP_CULLS + TIMED_CULLS).map(time).collect();
    let (_, &mut median, _) = times[WARM_UP_CULLS..].select_nth_unstable(TIMED_CULLS / 2);
    let (census, [x, y, z]) = (selection.census(), camera.position);
    json!({
        "name": name,
        "camera": [x, y, z, camera.yaw, camera.pitch],
        "cull_ms": median.as_secs_f64() * 1e3,
        "clusters_kept": culler.cull(selection),
        "tiles": census.tiles,
        "tiles_in_frustum": census.tiles_in_frustum,
        "clusters": census.clusters,
        "clusters_in_frustum": census.clusters_in_frustum,
        "clusters_back_facing": census.clusters_back_facing,
    })
}

fn write_tiles(file: &mut impl Write, layout: &Layout, selection: &Selection, eye: [f64; 3]) -> io::Result<()> {
    let selected: HashSet<_> = selection.tiles().map(Tile::key).collect();
    write_count(file, selected.len())?;
    for tile in selection.tiles() {
        let gaps = [[-1, 0], [1, 0], [0, -1], [0, 1]].map(|step| gap(&selected, tile.key(), step));
        for vertex in (0..=TILE_QUADS).flat_map(|j| (0..=TILE_QUADS).map(move |i| [i, j])) {
            let [i, j] = stitch(vertex, gaps);
            let [column, row] = layout.sample_of(tile.key(), i, j).map(f64::from);
            let world = [column * layout.spacing[0], layout.metres(tile.height(i, j)), row * layout.spacing[1]];
            write_vector(file, [0, 1, 2].map(|axis| world[axis] - eye[axis]))?;
        }
    }
    Ok(())
}

/// By how many levels the selected tile one step away is coarser. Selection allows two at most.
fn gap(selected: &HashSet<TileKey>, key: TileKey, step: [i32; 2]) -> u32 {
    let (x, z) = (key.x.wrapping_add_signed(step[0]), key.z.wrapping_add_signed(step[1]));
    let is_beside = |up: &u32| selected.contains(&TileKey::new(key.level + up, x >> up, z >> up));
    (1..=2).find(is_beside).unwrap_or(0)
}

/// Where the renderer draws a vertex: on a side that has a gap, at the last vertex that the coarser tile shares.
fn stitch([i, j]: [i32; 2], [west, east, north, south]: [u32; 4]) -> [i32; 2] {
    let snap = |along: i32, across, first: u32, last: u32| match across {
        0 => along >> first << first,
        TILE_QUADS => along >> last << last,
        _ => along,
    };
    [snap(i, j, north, south), snap(j, i, west, east)]
}

fn write_count(file: &mut impl Write, count: usize) -> io::Result<()> {
    file.write_all(&(count as u32).to_le_bytes())
}

fn write_vector(file: &mut impl Write, vector: [f64; 3]) -> io::Result<()> {
    vector.iter().try_for_each(|&value| file.write_all(&(value as f32).to_le_bytes()))
}
