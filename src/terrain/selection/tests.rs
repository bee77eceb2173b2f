use std::collections::{HashMap, VecDeque};

use proptest::prelude::*;

use super::*;
use crate::error::Error;
use crate::terrain::constants::{CLUSTERS_PER_TILE, MAX_GAP};
use crate::terrain::layout::{Layout, TileKey};
use crate::terrain::rim::RimVertex;
use crate::terrain::source::TileSource;
use crate::terrain::stitch::Side;
use crate::terrain::tile::TileDetail;

const SIZE: [u32; 2] = [640, 360];

fn hash(seed: u32, a: u32, b: u32, c: u32) -> u32 {
    [a, b, c].into_iter().fold(seed, |mixed, value| (mixed ^ value).wrapping_mul(0x9e37_79b1).rotate_left(15))
}

/// A source of noise with random geometric errors, so that any selection can arise. It answers on the polling thread.
struct Rough {
    layout: Layout,
    seed: u32,
    has_holes: bool,
    broken: Option<TileKey>,
    asked: VecDeque<TileKey>,
}

impl Rough {
    fn new(width: u32, height: u32, seed: u32) -> Self {
        Self {
            layout: Layout::new(width, height, [1.0; 2], 0.01, [0, 999]),
            seed,
            has_holes: false,
            broken: None,
            asked: VecDeque::new(),
        }
    }
}

impl TileSource for Rough {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn request(&mut self, key: TileKey) {
        self.asked.push_back(key);
    }

    fn poll(&mut self) -> Option<(TileKey, Result<Tile>)> {
        let (key, layout, seed) = (self.asked.pop_front()?, &self.layout, self.seed);
        let samples = (-1..130).flat_map(|j| (-1..130).map(move |i| layout.sample_of(key, i, j)));
        let heights: Vec<i32> = samples.map(|[x, z]| (hash(seed, x, z, 0) % 1000) as i32).collect();
        let detail = TileDetail::new(if hash(seed, key.x, key.z, key.level) % 8 < 3 { 1000 } else { 0 }, [0, 999]);
        let tile = match (self.broken == Some(key), self.has_holes) {
            (true, _) => Err(Error::Source("broken".into())),
            (_, true) => Tile::with_holes(layout, key, &heights, detail, |i, j| {
                hash(seed, i / 3, j / 3, key.x + key.level).is_multiple_of(50)
            }),
            _ => Tile::new(layout, key, &heights, detail),
        };
        Some((key, tile))
    }
}

fn settled(terrain: &mut Terrain, camera: &Camera, lod: Lod) -> Selection {
    let mut selection = Selection::default();
    terrain.wait_for(camera, SIZE, lod).unwrap();
    selection.select(terrain, camera, SIZE, lod).unwrap();
    selection
}

/// Asserts that the drawn triangles form a closed surface: every edge is passed as often one way as the other.
/// Without holes, also that the ground covers the map once, with no triangle flipped or on its side.
fn assert_watertight(snapshot: &Snapshot, has_holes: bool) {
    let camera = &snapshot.camera;
    let mut edges: HashMap<[[i32; 3]; 2], i32> = HashMap::new();
    let mut doubled_area = 0;
    let mut levels = crate::terrain::cluster_lod::ClusterLevels::default();
    for selected @ SelectedTile { tile, gaps, .. } in &snapshot.tiles {
        selected.choose_levels(camera, &mut levels);
        let point = |vertex| tile.vertex(vertex, *gaps, camera.last_sample);
        let mut corners = Vec::new();
        for index in (0..CLUSTERS_PER_TILE)
            .filter(|index| tile.clusters.summaries[*index as usize / 16].drawn >> (index % 16) & 1 == 1)
        {
            let cluster = crate::terrain::clusters::cluster_position(index);
            corners.extend(crate::terrain::cluster_lod::tests::corners_of(&levels, cluster).into_iter().map(point));
        }
        for &[a, b, c] in corners.as_chunks().0 {
            let normal = (b - a).as_i64vec3().cross((c - a).as_i64vec3());
            assert!(normal.y > 0 || normal == glam::I64Vec3::ZERO, "{a} {b} {c} is flipped or upright");
            doubled_area += normal.y;
        }
        let mut rim = |RimVertex(bits)| {
            let top = point(UVec2::new(bits & 0xff, bits >> 8 & 0xff));
            corners.push(if bits >> 16 & 1 == 1 { top.with_y(camera.floor) } else { top });
        };
        tile.rim.walls.iter().flatten().chain(&tile.rim.cut).copied().for_each(&mut rim);
        tile.rim.floor(rim);
        // Away from holes, the edges inside a tile pair up by construction, and there are millions.
        let outline = camera.aabb(tile.key().first_sample(), TILE_QUADS, tile.key().level, [0; 2]);
        let is_on_outline = |point: IVec3| {
            let point = camera.eye.relative(point);
            has_holes
                || [outline.min.x, outline.max.x].contains(&point.x)
                || [outline.min.z, outline.max.z].contains(&point.z)
        };
        for (from, to) in corners.as_chunks().0.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
            if from != to && is_on_outline(from) && is_on_outline(to) {
                let (from, to) = (from.to_array(), to.to_array());
                *edges.entry([from.min(to), from.max(to)]).or_default() += if from < to { 1 } else { -1 };
            }
        }
    }
    assert_eq!(edges.iter().find(|(_, balance)| **balance != 0), None, "an open edge");
    assert!(has_holes || doubled_area == 2 * camera.last_sample.as_i64vec2().element_product());
}

#[test]
fn the_demo_is_watertight_where_coarse_clusters_meet_across_tiles() {
    let mut terrain = Terrain::new(crate::Threaded::new(crate::Demo::new().unwrap())).unwrap();
    let (mut selection, mut levels) = (Selection::default(), Default::default());
    for (height, pixels) in [(900.0, 1.0), (2500.0, 4.0), (6000.0, 30.0)] {
        let (camera, lod) = (Camera::new([7000.0, height, 9000.0], 0.0, 0.0), Lod::Error(pixels));
        terrain.wait_for(&camera, [160, 90], lod).unwrap();
        selection.select(&mut terrain, &camera, [160, 90], lod).unwrap();
        let snapshot = &selection.snapshot;
        assert!(snapshot.tiles.iter().any(|selected| {
            selected.choose_levels(&snapshot.camera, &mut levels);
            levels.has_coarse
        }));
        assert_watertight(snapshot, true);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn every_selection_is_watertight(
        (width, height) in (2u32..20_000, 2u32..2500),
        seed: u32,
        capacity in 64u32..160,
        by_distance: bool,
        stops in prop::array::uniform2((-0.1..1.1, -0.1..1.1, 1usize..12)),
    ) {
        let mut terrain = Terrain::with_capacity(Rough::new(width, height, seed), capacity).unwrap();
        let (lod, mut selection) = (if by_distance { Lod::Distance } else { Lod::Error(0.2) }, Selection::default());
        for (x, z, frames) in stops {
            let camera = Camera::new([x * f64::from(width), 20.0, z * f64::from(height)], 0.0, 0.0);
            // Streaming is stopped part of the way.
            for _ in 0..frames {
                terrain.update().unwrap();
                selection.select(&mut terrain, &camera, SIZE, lod).unwrap();
            }
            prop_assert!(terrain.resident_tiles() <= capacity as usize);
            for selected in &selection.snapshot.tiles {
                let key = selected.tile.key();
                let beside = Side::ALL.into_iter().filter_map(|side| side.neighbour(terrain.layout(), key));
                prop_assert!(beside.map(|beside| selection.lod_map.level_at(beside)).all(|level| level <= key.level + MAX_GAP));
            }
            assert_watertight(&selection.snapshot, false);
        }
    }
}

#[test]
fn a_terrain_with_holes_is_a_closed_solid() {
    let mut terrain = Terrain::new(Rough { has_holes: true, ..Rough::new(2100, 150, 3) }).unwrap();
    let selection = settled(&mut terrain, &Camera::new([2000.0, 20.0, 70.0], 0.0, 0.0), Lod::Distance);
    assert!(selection.snapshot.tiles.iter().any(|selected| selected.gaps != Gaps::default()));
    assert_watertight(&selection.snapshot, true);
}

#[test]
fn the_distance_rule_splits_within_one_and_a_half_sides_whatever_the_direction_of_view() {
    let mut terrain = Terrain::new(Rough::new(2049, 2049, 1)).unwrap();
    let keys = |terrain: &mut Terrain, x, yaw| {
        let selection = settled(terrain, &Camera::new([x, 5000.0, 100.0], yaw, 0.0), Lod::Distance);
        selection.tiles().map(Tile::key).collect::<Vec<_>>()
    };
    // The root from 512 to 768 m splits within 384 m.
    let root = TileKey::new(1, 2, 0);
    assert!(keys(&mut terrain, 128.0, 0.0).contains(&root));
    assert!(!keys(&mut terrain, 128.5, 0.0).contains(&root));
    assert_eq!(keys(&mut terrain, 900.0, 0.0), keys(&mut terrain, 900.0, 180.0));
}

#[test]
fn the_error_rule_splits_while_the_error_covers_more_than_the_limit() {
    let mut terrain = Terrain::new(Rough::new(2049, 2049, 1)).unwrap();
    // An error of 10 m covers two pixels at this height above the tile's top.
    let height = 9.99 + 10.0 * 180.0 / 30f64.to_radians().tan() / 2.0;
    let from_afar = settled(&mut terrain, &Camera::new([0.0, 1e6, 0.0], 0.0, 0.0), Lod::Error(2.0));
    let root = from_afar.tiles().find(|tile| tile.detail().error > 0).unwrap().key();
    for (above, is_kept) in [(1.0, true), (-1.0, false)] {
        let camera =
            Camera::new([f64::from(root.x) * 256.0 + 9.0, height + above, f64::from(root.z) * 256.0 + 9.0], 0.0, 0.0);
        assert_eq!(settled(&mut terrain, &camera, Lod::Error(2.0)).tiles().any(|tile| tile.key() == root), is_kept);
    }
}

#[test]
fn a_failed_tile_leaves_its_parent_drawn_and_a_failed_root_is_an_error() {
    let camera = Camera::new([10.0, 20.0, 10.0], 0.0, 0.0);
    let mut terrain = Terrain::new(Rough { broken: Some(TileKey::new(0, 1, 1)), ..Rough::new(2049, 600, 1) }).unwrap();
    let selection = settled(&mut terrain, &camera, Lod::Distance);
    assert!(selection.tiles().any(|tile| tile.key() == TileKey::new(1, 0, 0)));
    assert_watertight(&selection.snapshot, false);

    let mut terrain = Terrain::new(Rough { broken: Some(TileKey::new(1, 1, 1)), ..Rough::new(2049, 600, 1) }).unwrap();
    assert!(terrain.wait_for(&camera, SIZE, Lod::Distance).is_err());
}

#[test]
fn a_full_cache_gives_way_to_a_new_view_a_few_tiles_a_frame() {
    let mut terrain = Terrain::with_capacity(Rough::new(4097, 4097, 1), 120).unwrap();
    let mut selection = settled(&mut terrain, &Camera::new([300.0, 20.0, 300.0], 0.0, 0.0), Lod::Distance);
    assert_eq!(terrain.resident_tiles(), 120);
    for _ in 0..20 {
        let before = terrain.cache.iter().map(|(_, node)| node.tile.revision()).max();
        terrain.update().unwrap();
        assert!(terrain.cache.iter().filter(|(_, node)| Some(node.tile.revision()) > before).count() <= 16);
        selection.select(&mut terrain, &Camera::new([3800.0, 20.0, 3800.0], 0.0, 0.0), SIZE, Lod::Distance).unwrap();
    }
    assert_eq!(selection.tiles().next().map(Tile::key), Some(TileKey::new(0, 29, 29)));
}

#[test]
fn the_near_plane_is_short_of_the_nearest_drawn_vertex_and_occluders_are_off_underground() {
    let mut terrain = Terrain::new(Rough::new(1100, 200, 5)).unwrap();
    for (lift, x) in [(0.3, 100.0), (3.0, 256.0), (40.0, 1099.0), (900.0, 500.0), (-0.05, 300.0)] {
        let ground = terrain.wait_for_ground(x, 77.0).unwrap().unwrap();
        let Snapshot { camera, tiles, .. } =
            settled(&mut terrain, &Camera::new([x, ground + lift, 77.0], 0.0, 0.0), Lod::Distance).snapshot;
        assert_eq!(camera.outside, lift > 0.0);
        let vertices = tiles.iter().flat_map(|it| {
            (0..129 * 129).map(|at| it.tile.vertex(UVec2::new(at % 129, at / 129), it.gaps, camera.last_sample))
        });
        let nearest = vertices.map(|vertex| camera.eye.relative(vertex).length()).fold(f32::MAX, f32::min);
        let corner = camera.projection.near * camera.projection.viewport.corner_stretch();
        assert!(
            lift < 0.0 || (corner < nearest.into() && corner > f64::from(nearest) / 20.0),
            "{corner} m for {nearest} m"
        );
    }
}
