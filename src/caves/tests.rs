use std::collections::HashMap;
use std::sync::Arc;

use glam::{DVec3, IVec3, UVec2};
use proptest::prelude::*;

use super::block::Block;
use super::lattice::Span;
use super::sites::Caves;
use super::volume::{BlockCell, Volume};
use crate::error::Result;
use crate::geometry::camera::Camera;
use crate::sources::demo::Demo;
use crate::terrain::clusters::cluster_position;
use crate::terrain::constants::{CLUSTER_QUADS, CLUSTERS_PER_TILE};
use crate::terrain::layout::{Layout, TileKey};
use crate::terrain::lod::Lod;
use crate::terrain::selection::Selection;
use crate::terrain::snapshot::{SelectedTile, Snapshot};
use crate::terrain::source::{Threaded, TileMaker};
use crate::terrain::stitch::QUAD_TRIANGLES;
use crate::terrain::stream::Terrain;
use crate::terrain::tile::{Tile, TileDetail};

pub const SIZE: [u32; 2] = [640, 360];

/// Rough hills round 0 m, which claim to have no error: only a pin makes the error rule split them.
struct ExactHills(Layout, f64);

impl TileMaker for ExactHills {
    fn layout(&self) -> Layout {
        self.0
    }

    fn make(&self, key: TileKey) -> Result<Tile> {
        let samples = (-1..130).flat_map(|j| (-1..130).map(move |i| self.0.sample_of(key, i, j)));
        let height = |[i, j]: [u32; 2]| {
            let (x, z) = (f64::from(i) * self.0.spacing[0], f64::from(j) * self.0.spacing[1]);
            (self.1 * (900.0 * (x / 11.0).sin() + 700.0 * (z / 17.0).cos() + f64::from((i * 7 + j * 13) % 5) * 30.0))
                as i32
        };
        Tile::new(&self.0, key, &samples.map(height).collect::<Vec<_>>(), TileDetail::new(0, [-4000, 4000]))
    }
}

pub struct CaveWorld {
    pub terrain: Terrain,
    pub caves: Caves,
}

impl CaveWorld {
    fn of(maker: Arc<dyn TileMaker>) -> Self {
        Self { terrain: Terrain::new(Threaded::new(maker.clone())).unwrap(), caves: Caves::new(maker) }
    }

    /// `relief` is 0 for a plain at 0 m, and 1 for hills of ±17 m. The sea is at −64 m.
    pub fn hills(samples: u32, spacing: [f64; 2], relief: f64) -> Self {
        let layout =
            Layout { water_level: Some(-64.0), ..Layout::new(samples, samples, spacing, 0.01, [-30_000, 4000]) };
        Self::of(Arc::new(ExactHills(layout, relief)))
    }

    pub fn demo() -> Self {
        let mut world = Self::of(Arc::new(Demo::new().unwrap()));
        world.caves.add_demo().unwrap();
        world
    }

    pub fn fill(&mut self, from: [i32; 3], to: [i32; 3], block: Block) {
        self.caves.fill(&self.terrain, from.map(f64::from), to.map(f64::from), block).unwrap();
    }

    pub fn select(&mut self, camera: &Camera) -> Selection {
        self.caves.wait_for(&mut self.terrain, camera.position).unwrap();
        self.terrain.wait_for(camera, SIZE, Lod::default()).unwrap();
        let mut selection = Selection::default();
        selection.select(&mut self.terrain, camera, SIZE, Lod::default()).unwrap();
        selection
    }

    pub fn volume(&mut self) -> Arc<Volume> {
        self.caves.wait_for(&mut self.terrain, [100.0; 3]).unwrap();
        self.caves.volumes().next().unwrap().clone()
    }
}

/// A corner as its owner names it: whether it is the terrain's, and its place on that owner's grid.
pub type Corner = (bool, IVec3);

/// The triangles of a cluster that is drawn as one.
pub fn cluster_triangles(snapshot: &Snapshot, selected: &SelectedTile, index: u32) -> Vec<[Corner; 3]> {
    let quads = (0..16).map(|quad| cluster_position(index) * CLUSTER_QUADS + UVec2::new(quad % 4, quad / 4));
    let corners = quads.flat_map(|quad| QUAD_TRIANGLES.map(|corner| quad + corner));
    let corners: Vec<_> =
        corners.map(|at| (true, selected.tile.vertex(at, selected.gaps, snapshot.camera.last_sample))).collect();
    corners.as_chunks().0.to_vec()
}

/// The cut clusters, lids and seals, which are never culled.
pub fn rim_triangles(snapshot: &Snapshot) -> Vec<[Corner; 3]> {
    let mut corners = Vec::new();
    for SelectedTile { tile, gaps, .. } in &snapshot.tiles {
        for vertex in tile.rim.lids(snapshot.camera.open).flatten().chain(&tile.rim.cut) {
            let at = UVec2::new(vertex.0 & 0xff, vertex.0 >> 8 & 0xff);
            corners.push((true, tile.vertex(at, *gaps, snapshot.camera.last_sample)));
        }
    }
    let seals = Volume::open_in(snapshot).flat_map(|(_, volume)| volume.seal.iter());
    corners.extend(seals.map(|vertex| (vertex.flags & 1 == 1, vertex.point)));
    corners.as_chunks().0.to_vec()
}

pub fn is_drawn(selected: &SelectedTile, index: u32) -> bool {
    selected.tile.clusters.summaries[index as usize / 16].drawn >> (index % 16) & 1 == 1
}

/// Edges of the drawn surface that lack a twin going the other way, apart from those on the map's edge.
fn loose_edges(snapshot: &Snapshot) -> usize {
    let mut triangles = rim_triangles(snapshot);
    for selected in &snapshot.tiles {
        let drawn = (0..CLUSTERS_PER_TILE).filter(|&index| is_drawn(selected, index));
        triangles.extend(drawn.flat_map(|index| cluster_triangles(snapshot, selected, index)));
    }
    for chunk in Volume::open_in(snapshot).flat_map(|(_, volume)| volume.chunks.iter().flatten()) {
        triangles.extend(chunk.triangles.iter().map(|triangle| triangle.points().map(|at| (false, chunk.origin + at))));
    }
    let mut edges: HashMap<_, i32> = HashMap::new();
    for (from, to) in triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).filter(|(from, to)| from != to) {
        let [from, to] = [from, to].map(|(on_terrain, at)| (on_terrain, at.to_array()));
        let balance = edges.entry((from.min(to), from.max(to))).or_default();
        *balance += if from < to { 1 } else { -1 };
        if *balance == 0 {
            edges.remove(&(from.min(to), from.max(to)));
        }
    }
    let last = snapshot.camera.last_sample.as_ivec2();
    let is_inland = |&(on_terrain, [x, _, z]): &(bool, [i32; 3])| !on_terrain || (x % last.x != 0 && z % last.y != 0);
    edges.keys().filter(|(from, to)| is_inland(from) || is_inland(to)).count()
}

/// Boxes round X and Z of 128 m, where tiles meet, as corner and size.
pub fn boxes(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<[[i32; 3]; 2]>> {
    let size = || prop_oneof![3 => 0..5, 1 => 5..40];
    let one = ([90..150, -55..12, 90..150], [size(), size(), size()]);
    proptest::collection::vec(one.prop_map(|(at, size)| [at, [0, 1, 2].map(|axis| at[axis] + size[axis])]), count)
}

pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    ProptestConfig { cases, rng_seed, failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn ground_seal_and_blocks_are_one_surface_with_no_gap_and_no_t_junction(
        dug in boxes(20..40),
        spacing in proptest::sample::select(vec![[0.5, 0.5], [1.0, 1.0], [0.3048, 0.7]]),
        relief in 0.0..2.0,
    ) {
        let mut world = CaveWorld::hills(1100, spacing, relief);
        dug.iter().for_each(|&[from, to]| world.fill(from, to, Block::AIR));
        world.fill([121, -40, 121], [130, 40, 130], Block::AIR);
        let near = world.select(&Camera::new([128.0, 50.0, 128.0], 0.0, 0.0));
        prop_assert!(near.snapshot.camera.open == 1 && !world.volume().seal.is_empty());
        prop_assert_eq!(loose_edges(&near.snapshot), 0);
    }

    #[test]
    fn edits_give_what_building_from_scratch_gives(changes in boxes(10..20)) {
        let blocks = [Block::AIR, Block::AIR, Block::ROCK, Block::AIR, Block::TERRAIN, Block::painted([9, 8, 7])];
        let [at_once, edited] = [false, true].map(|waits| {
            let mut world = CaveWorld::hills(600, [0.5; 2], 1.0);
            world.fill([80, -60, 80], [80, 60, 80], Block::ROCK);
            world.fill([80, -60, 80], [200, -60, 200], Block::ROCK);
            world.fill([120, -40, 120], [125, 40, 125], Block::AIR);
            for (&[from, to], &block) in changes.iter().zip(blocks.iter().cycle()) {
                waits.then(|| world.volume());
                world.fill(from, to, block);
            }
            world.volume()
        });
        prop_assert!(edited.rebuilt < at_once.rebuilt && at_once.seal == edited.seal);
        prop_assert_eq!(&at_once.outline.holes, &edited.outline.holes);
        for index in 0..at_once.chunks.len() as u32 {
            let [fresh, kept] = [&at_once, &edited].map(|volume| {
                let chunk = volume.chunk(index).filter(|chunk| chunk.faces > 0);
                chunk.map(|chunk| (chunk.faces, chunk.links, chunk.is_dark, chunk.triangles.clone()))
            });
            prop_assert!(fresh == kept, "chunk {}", at_once.span().position(index as usize));
        }
    }
}

#[test]
fn a_hole_pins_its_tiles_under_both_rules_and_is_closed_from_afar() {
    let mut world = CaveWorld::hills(2100, [0.5; 2], 1.0);
    world.fill([121, -40, 121], [130, 40, 130], Block::AIR);
    world.volume();
    for (lod, x, is_open) in
        [(Lod::default(), 2000.0, true), (Lod::Distance, 2000.0, true), (Lod::Distance, 4000.0, false)]
    {
        let (camera, mut selection) = (Camera::new([x, 50.0, 128.0], 270.0, 0.0), Selection::default());
        world.terrain.wait_for(&camera, SIZE, lod).unwrap();
        selection.select(&mut world.terrain, &camera, SIZE, lod).unwrap();
        assert_eq!(selection.snapshot.camera.open == 1, is_open);
        assert_eq!(selection.tiles().filter(|tile| !tile.rim.cut.is_empty()).count(), 4 * usize::from(is_open));
        assert_eq!(selection.snapshot.camera.outside, !is_open);
    }
    assert!(world.terrain.is_in_cave([125.0, -30.0, 125.0]) && !world.terrain.is_in_cave([119.0, -30.0, 125.0]));
}

#[test]
fn a_leaf_that_is_drawn_while_its_volume_is_closed_gets_a_lid() {
    let mut world = CaveWorld::hills(400, [0.5; 2], 1.0);
    world.fill([121, -40, 121], [130, 40, 130], Block::AIR);
    world.volume();
    let far = world.select(&Camera::new([4000.0, 50.0, 128.0], 270.0, 0.0));
    assert!(far.snapshot.camera.open == 0 && far.tiles().any(|tile| !tile.rim.cut.is_empty()));
    assert_eq!(loose_edges(&far.snapshot), 0);
}

#[test]
fn setting_a_block_rebuilds_only_the_chunks_that_it_touches() {
    let mut world = CaveWorld::hills(600, [0.5; 2], 0.0);
    world.fill([100, -60, 100], [160, -58, 102], Block::AIR);
    for (point, rebuilt) in [([120.5, -56.5, 101.5], 1), ([127.5, -56.5, 101.5], 2), ([128.0, -48.0, 112.0], 8)] {
        let before = world.volume();
        world.caves.set_block(&world.terrain, point, Block::AIR).unwrap();
        let after = world.volume();
        assert_eq!((after.rebuilt, after.cell(DVec3::from(point).floor().as_ivec3())), (rebuilt, BlockCell::Cave));
        let revision = |volume: &Volume, index| volume.chunk(index).map(|chunk| chunk.revision);
        assert_eq!(
            after.present.iter().filter(|&&index| revision(&before, index) != revision(&after, index)).count(),
            rebuilt
        );
    }
}

#[test]
fn flat_walls_merge_and_corners_are_shaded() {
    let mut world = CaveWorld::hills(600, [0.5; 2], 0.0);
    world.fill([97, -63, 97], [110, -50, 110], Block::AIR);
    let volume = world.volume();
    let chunk = volume.chunks.iter().flatten().find(|chunk| chunk.faces > 0).unwrap();
    // Each wall is a middle, four edges and four corners.
    assert_eq!((chunk.faces, chunk.triangles.len()), (6 * 14 * 14, 6 * 9 * 2));
    for (point, corner) in
        chunk.triangles.iter().flat_map(|triangle| triangle.points().into_iter().zip(triangle.corners))
    {
        let walls = point.to_array().iter().filter(|&&at| at == 1 || at == 15).count();
        assert_eq!(corner >> 15, [3, 1, 0][walls - 1]);
    }
}

#[test]
fn sky_light_fades_down_a_shaft_and_along_a_tunnel() {
    let mut world = CaveWorld::hills(600, [0.5; 2], 0.0);
    world.fill([100, -41, 100], [103, 5, 103], Block::AIR);
    world.fill([100, -41, 100], [180, -39, 103], Block::AIR);
    let volume = world.volume();
    let light = super::light::BlockLight::new(&volume.blocks);
    let levels = [[101, -2], [101, -22], [103, -41], [113, -41], [170, -41]]
        .map(|[x, y]| light.at(&volume.blocks, IVec3::new(x, y, 101)));
    assert_eq!(levels, [31, 26, 22, 12, 0]);
}

#[test]
fn the_near_plane_follows_the_walls_and_rock_turns_occluders_off() {
    let mut world = CaveWorld::hills(600, [0.5; 2], 0.0);
    world.fill([100, -41, 100], [103, 5, 103], Block::AIR);
    world.fill([110, 0, 100], [120, 9, 110], Block::ROCK);
    let mut grid_camera = |position| world.select(&Camera::new(position, 0.0, 0.0)).snapshot.camera;
    // Deep in the shaft, in its mouth level with the ground, by its wall, and by the building.
    for (position, room) in [
        ([102.0, -30.0, 102.0], 2.0),
        ([102.0, 0.0, 102.0], 2.0),
        ([100.05, -9.0, 102.0], 0.05),
        ([109.5, 8.0, 105.0], 0.5),
    ] {
        let grid_camera = grid_camera(position);
        let corner = grid_camera.projection.near * grid_camera.projection.viewport.corner_stretch();
        assert!(grid_camera.in_air && (0.8 * room..room).contains(&corner), "{position:?}: {corner}");
        assert!(!grid_camera.outside || position[1] > 0.0);
    }
    assert!(!grid_camera([98.0, -30.0, 102.0]).in_air && !grid_camera([115.0, 5.0, 105.0]).in_air);
}

#[test]
fn nothing_may_stand_over_a_hole_on_a_thin_roof_or_in_a_building() {
    let mut world = CaveWorld::hills(600, [0.5; 2], 0.0);
    world.fill([100, -41, 100], [103, 5, 103], Block::AIR);
    world.fill([100, -5, 100], [140, -3, 103], Block::AIR);
    world.volume();
    let before = world.terrain.volumes.clone();
    world.fill([110, 6, 110], [120, 6, 120], Block::ROCK);
    world.volume();
    let volumes = &world.terrain.volumes;
    let crowds =
        |x: f64, y: f64, z: f64| volumes.crowd(DVec3::new(2.0 * x, 100.0 * y, 2.0 * z), glam::DVec2::splat(2.0));
    assert!(crowds(102.0, -0.1, 102.0) && crowds(130.0, -2.5, 102.0) && crowds(115.0, -0.1, 115.0));
    assert!(!crowds(130.0, -0.1, 102.0) && !crowds(90.0, -9.0, 102.0) && !crowds(125.0, -0.1, 115.0));
    assert!(volumes.changed_since(&before).count() > 0 && volumes.changed_since(volumes).count() == 0);
}

#[test]
fn what_cannot_be_dug_stays_and_what_is_past_a_limit_is_refused() {
    let mut world = CaveWorld::hills(600, [0.5; 2], 0.0);
    world.fill([20, -20, 20], [22, -18, 22], Block::AIR);
    let undiggable = [[20, -900, 20], [0, -20, 20]];
    undiggable.into_iter().for_each(|at| world.fill(at, at, Block::AIR));
    assert_eq!(world.volume().chunks.iter().flatten().map(|chunk| chunk.faces).sum::<u32>(), 54);
    assert_eq!(undiggable.map(|at| world.caves.block(&world.terrain, at.map(f64::from))), [Block::TERRAIN; 2]);
    assert!(world.caves.fill(&world.terrain, [0.0; 3], [3000.0, 0.0, 0.0], Block::ROCK).is_err());
    assert!(world.caves.set_block(&world.terrain, [1e7, 0.0, 0.0], Block::ROCK).is_err());
    assert!(world.caves.fill(&world.terrain, [0.0; 3], [2000.0; 3], Block::ROCK).is_err());
    assert!(
        world.caves.set_block(&world.terrain, [f64::NAN; 3], Block::ROCK).is_err() && world.caves.add_demo().is_err()
    );
}

#[test]
fn blocks_count_from_the_origin_and_follow_exaggeration_as_queries_do() {
    let mut world = CaveWorld::hills(600, [0.5; 2], 0.0);
    world.terrain.set_exaggeration(2.0).unwrap();
    world.terrain.set_origin([100.0, -100.0, 50.0]).unwrap();
    world.fill([20, 0, 30], [20, 0, 30], Block::AIR);
    assert_eq!(world.volume().cell(IVec3::new(120, -50, 80)), BlockCell::Cave);
    assert_eq!(world.caves.block(&world.terrain, [20.5, 1.5, 30.5]), Block::AIR);
}

#[test]
fn the_demo_is_built_only_when_near_and_its_flight_stays_in_the_air() {
    let mut world = CaveWorld::demo();
    world.caves.update(&mut world.terrain, [5622.0, 310.0, 7664.0]).unwrap();
    assert!(!world.caves.is_building());
    world.select(&Caves::demo_viewpoint());
    let (info, volume) = (world.caves.info(), world.volume());
    assert!(info.chunks_loaded >= 17_000 && info.chunks_with_faces >= 5000, "{info:?}");
    assert!(volume.chunks.iter().flatten().all(|chunk| chunk.faces == 0 || chunk.bounds[0].y > 27));
    let mut places = Vec::new();
    for camera in Caves::demo_flight() {
        let at = DVec3::from(camera.position).floor().as_ivec3();
        let ground = world.terrain.wait_until_exact(|it| it.heightfield(camera.position[0], camera.position[2]));
        let ground = ground.unwrap().value.unwrap().height;
        let is_air = |at: IVec3| match volume.cell(at) {
            BlockCell::Crust => f64::from(at.y) > ground,
            cell => matches!(cell, BlockCell::Cave | BlockCell::Shaft),
        };
        assert!(Span::new(at - 1, at + 2).cells().all(is_air), "{camera:?}");
        places.push((camera.position[1] < ground, volume.blocks.is_open(glam::ivec2(at.x, at.z))));
    }
    assert!(!places[0].0 && !places[places.len() - 1].0);
    assert!(
        [(true, false), (true, true)].iter().all(|place| places.iter().filter(|&other| other == place).count() > 40)
    );
}
