//! The drawn surface has no cracks, no jitter and no seams in its shading.

use hiz_terrain::{Camera, Layout, Lod, Result, Terrain, Threaded, Tile, TileDetail, TileKey, TileMaker};

use crate::rig::{Rig, SIZE, ground_pixels, hills, terrain};

/// A terrain of any size, from a function of (column, row) in centimetres.
struct Formula {
    layout: Layout,
    centimetres: fn(u32, u32) -> i32,
    /// The error that a tile claims.
    error: fn(TileKey) -> u32,
}

impl TileMaker for Formula {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn make(&self, key: TileKey) -> Result<Tile> {
        let samples = (-1..130).flat_map(|j| (-1..130).map(move |i| self.layout.sample_of(key, i, j)));
        let heights: Vec<i32> = samples.map(|[x, z]| (self.centimetres)(x, z)).collect();
        Tile::new(&self.layout, key, &heights, TileDetail::new((self.error)(key), self.layout.height_range))
    }
}

fn levels(rig: &mut Rig) -> Vec<u32> {
    let mut levels: Vec<u32> =
        rig.reference.view.selection(&rig.landscape.terrain).tiles().map(|tile| tile.key().level).collect();
    levels.sort_unstable();
    levels.dedup();
    levels
}

#[test]
fn a_step_or_a_spike_on_a_lod_border_leaves_no_sky_below_the_horizon() {
    // Only the roots west of column 2,048 split, so that border has the full gap of two levels.
    let step: fn(u32, u32) -> i32 = |x, z| if 3 * z + x / 7 > 6430 { 100_000 } else { 0 };
    let spike: fn(u32, u32) -> i32 = |x, z| if (2047..=2048).contains(&x) && z % 16 == 1 { 100_000 } else { 0 };
    for centimetres in [step, spike] {
        let error = |key: TileKey| {
            if key.x << key.level < 16 && (12..20).contains(&(key.z << key.level)) { 100_000 } else { 0 }
        };
        let formula = Formula { layout: Layout::new(4097, 4097, [1.0; 2], 0.01, [0, 100_000]), centimetres, error };
        let mut rig = Rig::new(Terrain::new(Threaded::new(formula)).unwrap(), Lod::default());
        for position in [[2300.0, 1300.0, 1800.0], [1800.0, 1300.0, 1800.0], [2049.0, 1400.0, 2100.0]] {
            let camera = crate::rig::with_lens(
                Camera::new(position, 0.0, 0.0).looking_at([2048.0, 500.0, 2046.0]),
                hiz_terrain::Lens::Perspective(30.0),
            );
            let depths = rig.check(&camera, SIZE);
            assert_eq!(ground_pixels(&depths), depths.len(), "from {position:?}");
        }
        assert_eq!(levels(&mut rig), [0, 2]);
    }
}

#[test]
fn the_far_corner_of_a_huge_map_is_drawn_as_exactly_as_the_near_one() {
    // The ground repeats every 65,536 samples, so the two corners must give the same picture.
    let centimetres = |x: u32, z: u32| (hills(f64::from(x % 65_536), f64::from(z % 65_536)) * 10.0) as i32;
    for spacing in [0.3048, 25.0] {
        let layout = Layout::new(Layout::MAX_SIDE, Layout::MAX_SIDE, [spacing; 2], 0.01 * spacing, [0, 1001]);
        let mut rig = Rig::new(
            Terrain::new(Threaded::new(Formula { layout, centimetres, error: |_| 0 })).unwrap(),
            Lod::Distance,
        );
        let [near, far] = [0.0, 3.0 * 65_536.0].map(|corner| {
            let mut camera = Camera::new(
                [corner + 30_000.37, 60.0, corner + 30_000.81].map(|samples| samples * spacing),
                30.0,
                -60.0,
            );
            camera.far = Some(300.0 * spacing);
            rig.check(&camera, SIZE)
        });
        assert_eq!(ground_pixels(&far), far.len());
        let worst = near.iter().zip(&far).map(|(near, far)| (near / far - 1.0).abs()).fold(0.0, f32::max);
        assert!(worst < 1e-4, "depths differ by {worst} at a spacing of {spacing}");
    }
}

#[test]
fn a_constant_slope_has_one_shade_across_tiles_levels_and_the_maps_edge() {
    let mut rig = Rig::new(terrain([1302, 1203], 1.0, |x, z| 0.25 * x + 0.125 * z), Lod::Distance);
    let depths = rig.check(&Camera::new([700.0, 700.0, 500.0], 135.0, -25.0), SIZE);
    assert_eq!(levels(&mut rig), [0, 1]);
    let colours = rig.offscreen.color().unwrap();
    let mut shades: Vec<_> =
        colours.iter().zip(&depths).filter(|(_, depth)| depth.is_finite()).map(|(colour, _)| colour).collect();
    assert!(shades.len() > 10_000 && shades.len() < depths.len());
    shades.dedup();
    assert_eq!(shades.len(), 1, "{:?}", &shades[..2]);
}

#[test]
fn the_solid_is_closed_from_below() {
    let mut rig = Rig::new(terrain([1302, 1203], 1.0, hills), Lod::Distance);
    let depths = rig.check(&Camera::new([300.0, -150.0, 300.0], 20.0, 90.0), SIZE);
    let (nearest, farthest) =
        depths.iter().fold((f32::MAX, 0.0f32), |(min, max), &depth| (min.min(depth), max.max(depth)));
    assert!(
        farthest - nearest < 0.01 && (140.0..155.0).contains(&nearest),
        "the floor is {nearest} to {farthest} m away"
    );
}
