use std::collections::HashSet;

use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};
use proptest::prelude::*;

use super::PlantPosition;
use super::cell::PackedInstance;
use super::kind::{Habitat, PlantKind};
use crate::cull::plants::{PlantCull, PlantCuller};
use crate::error::Result;
use crate::geometry::camera::Camera;
use crate::landscape::Landscape;
use crate::surface::rules::Band;
use crate::terrain::layout::{Layout, TileKey};
use crate::terrain::lod::Lod;
use crate::terrain::selection::Selection;
use crate::terrain::source::{Threaded, TileMaker};
use crate::terrain::stitch::QUAD_TRIANGLES;
use crate::terrain::stream::Terrain;
use crate::terrain::tile::{Tile, TileDetail};

/// So many pixels that even grass has its full range, with an error limit to match.
const SIZE: [u32; 2] = [5120, 2880];
const LOD: Lod = Lod::Error(8.0);

pub(crate) fn hash(seed: u32, a: u32, b: u32) -> u32 {
    [a, b, 1].into_iter().fold(seed, |mixed, value| (mixed ^ value).wrapping_mul(0x9e37_79b1).rotate_left(15))
}

/// Three levels of rough hills, with errors at random, so that any seam can arise.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hills {
    pub seed: u32,
    pub spacing: [f64; 2],
    pub has_holes: bool,
    pub water_level: Option<f64>,
}

impl Hills {
    pub const PLAIN: Self = Self { seed: 1, spacing: [1.0; 2], has_holes: false, water_level: None };

    pub fn any() -> impl Strategy<Value = Self> {
        let spacings = prop::sample::select(vec![[0.5; 2], [1.0; 2], [0.3048, 0.9], [7.0, 5.0]]);
        (any::<u32>(), spacings, any::<bool>()).prop_map(|(seed, spacing, has_holes)| Self {
            seed,
            spacing,
            has_holes,
            water_level: None,
        })
    }

    pub fn with(self, kinds: Vec<PlantKind>) -> Landscape {
        let mut landscape = Landscape::new(Terrain::new(Threaded::new(self)).unwrap());
        landscape.set_plants(kinds).unwrap();
        landscape
    }
}

impl TileMaker for Hills {
    fn layout(&self) -> Layout {
        let layout = Layout::new(2100, 650, self.spacing, 0.01 * self.spacing[0], [0, 4400]);
        Layout { water_level: self.water_level, ..layout }
    }

    fn make(&self, key: TileKey) -> Result<Tile> {
        let (layout, seed) = (self.layout(), self.seed);
        let height = |[x, z]: [u32; 2]| {
            let (east, south) = (f64::from(x + seed % 999), f64::from(z));
            let hills = 1500.0 * (east / 31.0).sin() * (south / 43.0).cos() + 500.0 * ((east + south) / 11.0).sin();
            2000 + hills as i32
                + (hash(seed, x, z) % 60) as i32
                + 300 * i32::from(hash(seed, x / 3, 7).is_multiple_of(20))
        };
        let heights: Vec<i32> =
            (-1..130).flat_map(|j| (-1..130).map(move |i| height(layout.sample_of(key, i, j)))).collect();
        let detail =
            TileDetail::new(if hash(seed, key.x + 99 * key.level, key.z) % 8 < 5 { 4000 } else { 0 }, [0, 4400]);
        if self.has_holes {
            Tile::with_holes(&layout, key, &heights, detail, |i, j| hash(seed, i / 7, j / 7).is_multiple_of(9))
        } else {
            Tile::new(&layout, key, &heights, detail)
        }
    }
}

pub(crate) fn meadow(density: f64, range: f64) -> PlantKind {
    PlantKind { range, ..PlantKind::scattered("grass".parse().unwrap(), Habitat::new(density)) }
}

/// Waits for a camera's tiles and plants, and lets the culler follow them.
pub(crate) fn look(landscape: &mut Landscape, culler: &mut PlantCuller, camera: &Camera) -> Selection {
    let mut selection = Selection::default();
    landscape.wait_for_plants(camera, SIZE, LOD).unwrap();
    selection.select(&mut landscape.terrain, camera, SIZE, LOD).unwrap();
    culler.follow(landscape, &selection);
    selection
}

/// Where each plant in range stands.
fn feet(landscape: &mut Landscape, culler: &mut PlantCuller, eye: [f64; 3]) -> Vec<DVec3> {
    let selection = look(landscape, culler, &Camera::new(eye, 0.0, 0.0));
    culler.cull(&selection, PlantCull::Distance);
    let cells = culler.live.iter().map(|live| (live, culler.instances.cells[live.slot as usize].as_ref().unwrap()));
    cells.flat_map(|(live, cell)| live.plants().map(|index| cell.origin + cell.foot(index).as_dvec3())).collect()
}

fn bits(points: &[DVec3]) -> HashSet<[u64; 3]> {
    points.iter().map(|point| point.to_array().map(f64::to_bits)).collect()
}

#[test]
fn a_plants_bits_keep_its_model_range_and_scale() {
    for (reach, scale) in [(1.0, 0.07), (0.51, 1.0), (0.01, 15.0)] {
        let packed = PackedInstance::new(63, reach, 0.999, scale);
        assert_eq!(packed.model(), 63);
        assert!((packed.reach() / reach - 1.0).abs() < 0.07 && (packed.scale() / scale - 1.0).abs() < 0.002);
    }
}

#[test]
fn plants_are_the_same_whichever_way_the_eye_came() {
    let [mut direct, mut roundabout] = [(); 2].map(|()| Hills::PLAIN.with(vec![meadow(0.2, 150.0)]));
    let (eye, mut traveller) = ([900.0, 50.0, 300.0], PlantCuller::default());
    for stop in [[100.0, 45.0, 100.0], [1000.0, 500.0, 300.0], [850.0, 60.0, 350.0]] {
        feet(&mut roundabout, &mut traveller, stop);
    }
    let expected = feet(&mut direct, &mut PlantCuller::default(), eye);
    assert!(expected.len() > 5000);
    assert_eq!(bits(&feet(&mut roundabout, &mut traveller, eye)), bits(&expected));
}

#[test]
fn plants_end_where_they_are_under_two_pixels_tall() {
    let mut landscape = Hills::PLAIN.with(vec![meadow(0.2, 600.0)]);
    let (mut culler, mut selection) = (PlantCuller::default(), Selection::default());
    let camera = Camera::new([900.0, 25.0, 320.0], 0.0, 0.0);
    for rows in [270, 540, 270] {
        landscape.wait_for_plants(&camera, [rows; 2], LOD).unwrap();
        selection.select(&mut landscape.terrain, &camera, [rows; 2], LOD).unwrap();
        culler.follow(&mut landscape, &selection);
        culler.cull(&selection, PlantCull::Distance);
        let instances = &culler.instances;
        let distances = culler.live.iter().flat_map(|live| {
            let placed = instances.cells[live.slot as usize].as_ref().unwrap();
            live.plants().map(|index| (placed.foot(index) + live.offset).length())
        });
        let focal = selection.snapshot.camera.projection.viewport.focal as f32;
        let pixels = 1.2 * instances.lod_models[0].model.high * focal / distances.fold(0.0, f32::max);
        assert!((1.5..2.0).contains(&pixels), "{pixels} pixels with {rows} rows");
    }
}

#[test]
fn a_short_reach_and_a_small_picture_do_not_multiply_and_a_magnified_forest_is_not_thinned() {
    use super::{LodModel, detail, scatter};
    use crate::geometry::camera::Lens;
    let detail = |lens, rows| {
        let camera = Camera { lens, ..Camera::new([0.0; 3], 0.0, 0.0) };
        detail::PlantDetail::new(&crate::geometry::projection::Viewport::new(&camera, glam::UVec2::splat(rows)))
    };
    let forest = &PlantKind::natural()[0];
    let tree = LodModel::new(&forest.models[2].0, forest);
    let small = detail(Lens::Perspective(60.0), 180);
    assert!((0.2..0.8).contains(&small.range_share(&tree)));
    assert_eq!((small.within(0.15).range_share(&tree), small.within(0.15).level_share), (1.0, 1.0));
    for lens in [Lens::Perspective(5.0), Lens::Orthographic(400.0)] {
        assert!(detail(lens, 360).range_share(&tree) * scatter::FULL_FOREST > 0.99);
    }
}

#[test]
fn a_view_that_may_defer_ends_with_the_same_plants() {
    let mut landscape = Hills::PLAIN.with(vec![meadow(2.0, 300.0)]);
    let (mut whole, mut deferred) = (PlantCuller::default(), PlantCuller::default());
    for x in [300.0, 420.0] {
        let selection = look(&mut landscape, &mut whole, &Camera::new([x, 30.0, 320.0], 0.0, 0.0));
        landscape.plants.awaited_eye = None;
        let is_done = (0..100_000).any(|_| {
            deferred.instances.update(&mut landscape.plants, &landscape.terrain, &selection.snapshot, 1.0, true);
            !deferred.instances.is_behind
        });
        let [expected, placed] = [&whole, &deferred].map(|culler| {
            let feet =
                culler.instances.iter().map(|(_, it)| (it.origin + it.foot(0).as_dvec3()).to_array().map(f64::to_bits));
            feet.collect::<std::collections::BTreeSet<_>>()
        });
        assert!(is_done && expected.len() > 1000 && placed == expected);
    }
}

#[test]
fn the_density_holds_up_to_where_it_thins_and_then_falls_with_the_square_of_the_distance() {
    let habitat = Habitat { thin_from: Some(60.0), ..Habitat::new(2.0) };
    let kind = PlantKind { range: 300.0, ..PlantKind::scattered("grass".parse().unwrap(), habitat) };
    let eye = DVec3::new(900.0, 25.0, 320.0);
    let plants = feet(&mut Hills::PLAIN.with(vec![kind]), &mut PlantCuller::default(), eye.into());
    for (ring, expected) in [(0.0..45.0, 2.0), (85.0..95.0, 2.0 / 2.25), (115.0..125.0, 0.5)] {
        let count = plants.iter().filter(|foot| ring.contains(&foot.xz().distance(eye.xz()))).count();
        let density = count as f64 / (std::f64::consts::PI * (ring.end * ring.end - ring.start * ring.start));
        assert!((density / expected - 1.0).abs() < 0.07, "{density} per m² at {ring:?} m");
    }
}

#[test]
fn nothing_is_scattered_under_water_or_outside_its_altitudes() {
    let habitat = Habitat { altitude: Band::new(0.0, 28.0, 0.0), ..Habitat::new(4.0) };
    let kind = PlantKind { range: 60.0, footing: 0.0, ..PlantKind::scattered("grass".parse().unwrap(), habitat) };
    let mut landscape = Hills { water_level: Some(18.0), ..Hills::PLAIN }.with(vec![kind]);
    let plants = feet(&mut landscape, &mut PlantCuller::default(), [900.0, 25.0, 320.0]);
    let heights = plants.iter().map(|foot| landscape.terrain.ground(foot.x, foot.z).value.unwrap().height);
    let (low, high) = heights.fold((f64::MAX, f64::MIN), |(low, high), height| (low.min(height), high.max(height)));
    assert!((17.9..18.6).contains(&low) && (27.5..28.4).contains(&high), "{low} to {high}");
}

#[test]
fn listed_plants_stand_where_they_are_listed_unless_that_is_off_the_map() {
    let places = [[0.0, 0.0], [700.25, 300.5], [2099.0, 649.0], [-3.0, 5.0], [2100.0, 5.0]];
    let kind = PlantKind::listed("grass".parse().unwrap(), places.map(|[x, z]| PlantPosition::new(x, z)));
    let plants = feet(&mut Hills::PLAIN.with(vec![kind]), &mut PlantCuller::default(), [900.0, 50.0, 320.0]);
    let mut found: Vec<[f64; 2]> = plants.iter().map(|foot| foot.xz().into()).collect();
    found.sort_by(|a, b| a[0].total_cmp(&b[0]));
    assert_eq!(found, places[..3]);
}

#[test]
fn kinds_past_the_limits_are_refused() {
    let refusal = |kinds| Hills::PLAIN.with(Vec::new()).set_plants(kinds).unwrap_err().to_string();
    assert!(refusal(vec![meadow(20.0, 2000.0)]).contains("in range at once"));
    assert!(refusal(vec![meadow(f64::NAN, 20.0)]).contains("density"));
    assert!(refusal(vec![meadow(0.01, 20.0); 65]).contains("65 plant models"));
    assert!(super::kind::validate(&PlantKind::natural()).is_ok());
}

#[test]
fn lists_read_alike_however_they_were_saved() {
    let parse = |text: &str| {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        std::io::Write::write_all(&mut file, text.as_bytes()).unwrap();
        PlantPosition::read_list(file.path()).map_err(|error| error.to_string())
    };
    let plain = vec![PlantPosition::new(1.5, 2.0), PlantPosition::new(30.0, 4.0)];
    for text in [
        "1.5,2\n30,4",
        "# trees\r\n1.5 2\r\n\r\n30  4\r\n",
        "1,5;2\n30;4\n;\n",
        "id\tZ\t\"X\"\na\t2\t1.5\nb\t4\t30",
        "1.5,2\r30,4\r",
        "1,5 2\n30 4",
        ",1.5,2,\n,30,4,",
        "kind,x,z\noak; old,1.5,2\nash\tdead|cut,30,4",
        "Survey, 2024,\n\nkind,x (m),z (m)\n\"oak, old\",1.5,2\nNorway spruce,30,4",
    ] {
        assert_eq!(parse(text).as_ref(), Ok(&plain), "{text:?}");
    }
    let turned = PlantPosition { yaw: Some(90.0), scale: None, ..plain[0] };
    assert_eq!(parse("x,y,z,yaw,scale\n1.5,700,2,90,"), Ok(vec![turned]));
    for (text, cause) in [
        ("1,2,3", "a header must"),
        ("\"1,000\",\"1,010\"", "thousands mark"),
        ("1,234;2\n3.5;4", "both commas and points"),
        ("x,y\n1,2", "x and z"),
        ("1,2\n3,q", "line 2"),
        ("", "no plant"),
    ] {
        assert!(parse(text).unwrap_err().contains(cause), "{text:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: prop::test_runner::RngSeed::Fixed(6), ..Default::default() })]

    /// The second eye changes the selection, so this covers placing them anew.
    #[test]
    fn every_plant_stands_on_a_triangle_that_is_drawn(hills in Hills::any(), east in 300.0..1800.0) {
        let spacing = DVec2::from(hills.spacing);
        let kind = PlantKind { footing: 0.0, ..meadow(0.05 / spacing.element_product(), 400.0 * spacing.x) };
        let (mut landscape, mut culler) = (hills.with(vec![kind]), PlantCuller::default());
        let eye = [east * spacing.x, 50.0 * spacing.x, 300.0 * spacing.y];
        let (camera, mut selection) = (Camera::new(eye, 0.0, 0.0), Selection::default());
        landscape.wait_for_plants(&camera, SIZE, Lod::Distance).unwrap();
        selection.select(&mut landscape.terrain, &camera, SIZE, Lod::Distance).unwrap();
        culler.follow(&mut landscape, &selection);

        let plants = feet(&mut landscape, &mut culler, eye);
        let (snapshot, layout) = (look(&mut landscape, &mut culler, &camera).snapshot, hills.layout());
        prop_assert!(plants.len() > 1000);
        for foot in plants {
            let at = layout.grid_from_world(foot);
            let is_on_ground = snapshot.tiles.iter().any(|selected| {
                let (tile, key) = (&selected.tile, selected.tile.key());
                let quad = ((at.xz() - key.first_sample().as_dvec2()) / f64::from(1 << key.level)).floor();
                let cluster = (0..16).map(|nth| quad.as_uvec2() / 4 * 4 + UVec2::new(nth % 4, nth / 4));
                quad.min_element() >= 0.0 && cluster.filter(|&quad| tile.rim.ground.has(quad)).any(|quad| {
                    let vertex = |corner| tile.vertex(quad + corner, selected.gaps, layout.last_sample()).as_dvec3();
                    QUAD_TRIANGLES.map(vertex).as_chunks().0.iter().any(|&[a, b, c]| {
                        let area = |p: DVec3, q: DVec3, r: DVec3| (q - p).xz().perp_dot((r - p).xz());
                        let weights = DVec3::new(area(at, b, c), area(a, at, c), area(a, b, at)) / area(a, b, c);
                        let off = (weights.dot(DVec3::new(a.y, b.y, c.y)) - at.y) * layout.height_step;
                        weights.min_element() > -1e-9 && off.abs() < 2e-3
                    })
                })
            });
            prop_assert!(is_on_ground, "{foot}");
        }
    }
}
