use super::coarse::SIDE;
use super::*;

const TOP: u32 = LEVELS - 1;
const QUADS: i32 = Tile::SIDE as i32 - 3;

fn demo() -> Demo {
    Demo::new().unwrap()
}

/// Tiles of one level: the map's first and last corner, then a fixed scatter.
fn scattered(level: u32, count: u32) -> impl Iterator<Item = TileKey> {
    let across = 8 << (TOP - level);
    let pick = move |n: u32, salt: u32| ((n + level).wrapping_mul(salt) >> 20) % across;
    let scatter = (0..).map(move |n| [pick(n, 0x9E37_79B1), pick(n, 0x85EB_CA77)]);
    [[0, 0], [across - 1; 2]]
        .into_iter()
        .chain(scatter)
        .take(count as usize)
        .map(move |[x, z]| TileKey::new(level, x, z))
}

fn square(from: i32, to: i32) -> impl Iterator<Item = (i32, i32)> {
    (from..=to).flat_map(move |j| (from..=to).map(move |i| (i, j)))
}

fn is_under_water(demo: &Demo, (x, z): (i32, i32)) -> bool {
    demo.layout.metres(demo.coarse.steps(x, z)) < SEA_LEVEL_M
}

#[test]
fn the_world_is_16_km_square_in_six_levels_with_alpine_relief() {
    let demo = demo();
    demo.layout.validate().unwrap();
    assert_eq!((demo.layout.extent(), demo.layout.levels()), ([16_384.0; 2], LEVELS));
    let relief_m = demo.layout.metres(demo.coarse.range()[1]) - SEA_LEVEL_M;
    assert!((1400.0..1900.0).contains(&relief_m), "{relief_m} m");
}

#[test]
fn steepest_descent_leads_to_the_lake_or_the_edge() {
    let demo = demo();
    let last = SIDE as i32 - 1;
    let height = |(x, z)| demo.coarse.steps(x, z);
    let index = |(x, z): (i32, i32)| z as usize * SIDE + x as usize;
    let mut nodes: Vec<_> = square(0, last).collect();
    nodes.sort_by_cached_key(|&node| height(node));
    let mut drains = vec![false; nodes.len()];
    for (x, z) in nodes {
        let fall = |(dx, dz): (i32, i32)| {
            f64::from(height((x, z)) - height((x + dx, z + dz))) / f64::from(dx * dx + dz * dz).sqrt()
        };
        let steepest = square(-1, 1).filter(|&step| fall(step) > 0.0).max_by(|&a, &b| fall(a).total_cmp(&fall(b)));
        drains[index((x, z))] = x.min(z) == 0
            || x.max(z) == last
            || is_under_water(&demo, (x, z))
            || steepest.is_some_and(|(dx, dz)| drains[index((x + dx, z + dz))]);
    }
    let share = drains.iter().filter(|&&drains| drains).count() as f64 / drains.len() as f64;
    assert!(share >= 0.95, "{share} of the nodes drain");
}

#[test]
fn the_sea_goes_all_round_and_the_coast_is_not_straight() {
    let (demo, last) = (demo(), SIDE as i32 - 1);
    for side in 0..4 {
        let node = |along, inwards| {
            [(along, inwards), (inwards, along), (along, last - inwards), (last - inwards, along)][side]
        };
        let to_land = |along| (0..last).take_while(|&inwards| is_under_water(&demo, node(along, inwards))).count();
        let widths: Vec<_> = (200..last - 200).map(to_land).collect();
        let (least, most) = (*widths.iter().min().unwrap(), *widths.iter().max().unwrap());
        assert!(least > 0 && most > least + 30, "{least} to {most} nodes of sea");
    }
}

#[test]
fn rivers_only_fall_and_lie_in_beds() {
    let (demo, water) = (demo(), DemoWater::load().unwrap());
    let reaches: Vec<_> = crate::water::network::reaches(&water.rivers).collect();
    assert!(reaches.len() > 2000 && reaches.iter().all(|reach| reach.to.height <= reach.from.height));
    for reach in reaches.iter().filter(|reach| reach.from.half_width > 8.0 && reach.from.height > 30.0).step_by(50) {
        let height = |at: glam::Vec2| {
            let sample = (2.0 * at).round().as_uvec2();
            let (tile, within) = (sample / QUADS as u32, (sample % QUADS as u32).as_ivec2());
            demo.make(TileKey::new(0, tile.x, tile.y)).unwrap().height(within.x, within.y)
        };
        let aside = (reach.to.at - reach.from.at).normalize().perp() * 1.3 * reach.from.half_width;
        let [bed, left, right] = [0.0, 1.0, -1.0].map(|side| height(reach.from.at + side * aside));
        assert!(bed + 60 < left.max(right), "{reach:?}: {bed} between {left} and {right}");
    }
}

#[test]
fn detail_is_zero_on_the_coarse_grid() {
    let demo = Demo { beds: RiverBeds::new(&[]), ..demo() };
    for key in scattered(TOP - 1, 40).chain(scattered(0, 40)) {
        let tile = demo.make(key).unwrap();
        for (i, j) in square(0, QUADS) {
            let [x, z] = demo.layout.sample_of(key, i, j);
            if x % STRIDE == 0 && z % STRIDE == 0 {
                assert_eq!(tile.height(i, j), demo.coarse.steps((x / STRIDE) as i32, (z / STRIDE) as i32), "{x}, {z}");
            }
        }
    }
}

#[test]
fn a_sample_has_the_same_bits_in_every_tile_that_holds_it() {
    let demo = demo();
    for leaf in scattered(0, 4) {
        let mut seen = std::collections::HashMap::new();
        for (level, (dx, dz)) in (0..LEVELS).flat_map(|level| square(-1, 1).map(move |step| (level, step))) {
            let (x, z) = ((leaf.x >> level).wrapping_add_signed(dx), (leaf.z >> level).wrapping_add_signed(dz));
            let key = TileKey::new(level, x, z);
            if demo.layout.contains(key) {
                let tile = demo.make(key).unwrap();
                for (i, j) in square(-1, QUADS + 1) {
                    let first = *seen.entry(demo.layout.sample_of(key, i, j)).or_insert(tile.height(i, j));
                    assert_eq!(tile.height(i, j), first, "{key:?} at {i}, {j}");
                }
            }
        }
    }
}

/// One checksum a level. If these change, `data/demo_errors.bin` must be measured again.
#[test]
fn heights_have_pinned_checksums_at_the_narrowest_and_widest_vectors() {
    for simd in [Level::baseline(), Level::new()] {
        let demo = Demo { simd, ..demo() };
        let checksums = [0, 1, 2, 3, 4, 5].map(|level| {
            let heights = scattered(level, 8).flat_map(|key| demo.heights(key));
            heights.fold(0x811C_9DC5_u32, |sum, height| (sum ^ height as u32).wrapping_mul(0x0100_0193))
        });
        assert_eq!(checksums, [619507488, 3123998710, 3784724385, 3496560886, 3551416623, 2704825399]);
    }
}

/// The height of a tile's triangles at a position in its quads.
fn surface(tile: &Tile, x: f64, z: f64) -> f64 {
    let (u, v) = (x.fract(), z.fract());
    let [nw, ne, sw, se] =
        [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(i, j)| f64::from(tile.height(x as i32 + i, z as i32 + j)));
    if u > v { nw + u * (ne - nw) + v * (se - ne) } else { nw + v * (sw - nw) + u * (se - sw) }
}

#[test]
fn errors_and_ranges_hold_against_every_sample_and_errors_are_tight() {
    let demo = demo();
    for key in (0..LEVELS).flat_map(|level| scattered(level, [8, 40, 12, 6, 3, 1][level as usize])) {
        let tile = demo.make(key).unwrap();
        let TileDetail { error, range: [low, high] } = tile.detail();
        let leaves = 1 << key.level;
        let mut farthest = 0.0_f64;
        for (x, z) in square(0, leaves - 1) {
            let leaf = TileKey::new(0, (key.x << key.level) + x as u32, (key.z << key.level) + z as u32);
            let leaf = demo.make(leaf).unwrap();
            for (i, j) in square(0, QUADS) {
                let [across, down] = [x * QUADS + i, z * QUADS + j].map(|index| f64::from(index) / f64::from(leaves));
                farthest = farthest.max((f64::from(leaf.height(i, j)) - surface(&tile, across, down)).abs());
                assert!((low..=high).contains(&leaf.height(i, j)), "{key:?}");
            }
        }
        assert!((farthest..=1.25 * farthest.ceil()).contains(&f64::from(error)), "{key:?}: {error} for {farthest}");
    }
}

#[test]
fn a_parent_has_at_least_the_error_of_its_children() {
    for level in 1..LEVELS {
        for (x, z) in square(0, (8 << (TOP - level)) - 1) {
            let key = TileKey::new(level, x as u32, z as u32);
            assert!((0..4).all(|quadrant| errors::error(key.child(quadrant)) <= errors::error(key)), "{key:?}");
        }
    }
}

#[test]
fn every_range_fits_the_layout_without_being_clamped() {
    let roots = square(0, 7).map(|(x, z)| TileKey::new(TOP, x as u32, z as u32));
    assert!(roots.map(errors::error).all(|error| i32::from(error) <= HEADROOM));
}

#[test]
fn a_tile_outside_the_quadtree_is_refused() {
    let demo = demo();
    for key in [TileKey::new(0, 256, 0), TileKey::new(TOP, 0, 8), TileKey::new(LEVELS, 0, 0), TileKey::new(99, 0, 0)] {
        assert!(demo.make(key).is_err(), "{key:?}");
    }
}
