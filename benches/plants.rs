//! The CPU stages for plants, on one thread and with no GPU: `cargo bench --bench plants`.
//!
//! 12,000 to 1,200,000 plants stand at random on 576 m of hills with 80 m of relief. After criterion's own report it
//! prints a table of what each stage culls, against exact ray casts, and of the ratios of their times.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use criterion::Criterion;
use glam::{DVec2, DVec3, Vec3Swizzles};
use hiz_terrain::{
    Camera, Landscape, Layout, Lod, PlantCull, PlantCuller, PlantKind, PlantPosition, Result, Selection, Terrain,
    Threaded, Tile, TileDetail, TileKey, TileMaker, Viewpoint,
};

const SIZE: [u32; 2] = [1920, 1080];
/// Samples along a side, 1 m apart, and the relief in centimetres.
const SIDE: usize = 577;
const RELIEF: f64 = 8000.0;
const MIX: [(&str, f64); 3] = [("spruce", 0.1), ("bush", 0.2), ("grass", 0.7)];
/// Rays are cast to about so many of the plants in a frustum.
const SAMPLE: usize = 20_000;

fn random(a: u64, b: u64) -> f64 {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mix(mix(mix(a + 1).wrapping_add(b))) >> 11) as f64 / (1u64 << 53) as f64
}

#[derive(Clone)]
struct Hills(Vec<i32>);

impl Hills {
    /// Five octaves of noise, from hills 192 m apart down to bumps of 12 m.
    fn new() -> Self {
        let octave = |at: DVec2, number: u64| {
            let at = at * f64::from(1 << number) / 96.0;
            let share = at.fract() * at.fract() * (3.0 - 2.0 * at.fract());
            let corner = |x, z| random((at.x as u64 + x) << 8 | number, at.y as u64 + z);
            let row = |z| corner(0, z) * (1.0 - share.x) + corner(1, z) * share.x;
            (row(0) * (1.0 - share.y) + row(1) * share.y) * 0.35f64.powi(number as i32)
        };
        let places = (0..SIDE * SIDE).map(|index| DVec2::new((index % SIDE) as f64, (index / SIDE) as f64));
        let raw: Vec<f64> = places.map(|at| (0..5).map(|number| octave(at, number)).sum()).collect();
        let (low, high) = raw.iter().fold((f64::MAX, f64::MIN), |(low, high), &it| (low.min(it), high.max(it)));
        Self(raw.iter().map(|it| ((it - low) / (high - low) * RELIEF).round() as i32).collect())
    }

    /// Of the triangles, in metres.
    fn height(&self, at: DVec2) -> f64 {
        let quad = at.floor().min(DVec2::splat((SIDE - 2) as f64));
        let corner = |x: usize, z: usize| f64::from(self.0[(quad.y as usize + z) * SIDE + quad.x as usize + x]) / 100.0;
        let (share, third) = (at - quad, if at.x - quad.x > at.y - quad.y { corner(1, 0) } else { corner(0, 1) });
        corner(0, 0) + share.max_element() * (third - corner(0, 0)) + share.min_element() * (corner(1, 1) - third)
    }

    /// Exact: between the edges of the triangles that it crosses, both a line and the ground are straight.
    fn blocks(&self, eye: DVec3, target: DVec3) -> bool {
        let is_under = |point: DVec3| {
            let is_on_map = point.xz().min_element() >= 0.0 && point.xz().max_element() <= (SIDE - 1) as f64;
            is_on_map && point.y < self.height(point.xz())
        };
        is_under(target)
            || [(eye.x, target.x), (eye.z, target.z), (eye.x - eye.z, target.x - target.z)].into_iter().any(|(a, b)| {
                let edges = a.min(b).floor() as i32 + 1..b.max(a).ceil() as i32;
                edges.into_iter().any(|edge| is_under(eye.lerp(target, (f64::from(edge) - a) / (b - a))))
            })
    }

    /// Ground hides all that is under what it hides, so rays to the rim of the top do, 10 cm apart.
    fn hides(&self, eye: DVec3, [min, max]: [DVec3; 2]) -> bool {
        let corners = [min.with_y(max.y), max.with_z(min.z), max, max.with_x(min.x)];
        let count = ((max.x - min.x) / 0.1).ceil() as u32;
        let shares = (0..count).map(|nth| f64::from(nth) / f64::from(count));
        shares
            .into_iter()
            .all(|share| (0..4).all(|at| self.blocks(eye, corners[at].lerp(corners[(at + 1) % 4], share))))
    }
}

impl TileMaker for Hills {
    fn layout(&self) -> Layout {
        Layout::new(SIDE as u32, SIDE as u32, [1.0; 2], 0.01, [0, RELIEF as i32])
    }

    fn make(&self, key: TileKey) -> Result<Tile> {
        let layout = self.layout();
        let samples = (-1..130).flat_map(|j| (-1..130).map(move |i| layout.sample_of(key, i, j)));
        let heights: Vec<i32> = samples.map(|[x, z]| self.0[z as usize * SIDE + x as usize]).collect();
        Tile::new(&layout, key, &heights, TileDetail::new(0, layout.height_range))
    }
}

fn kinds(count: usize) -> Result<Vec<PlantKind>> {
    let kind = |(salt, (model, share)): (u64, (&str, f64))| {
        let [x, z] = [0, 1].map(|axis| move |index| random(1000 + 2 * salt + axis, index) * (SIDE - 1) as f64);
        let positions = (0..(count as f64 * share).round() as u64).map(|index| PlantPosition::new(x(index), z(index)));
        let mut kind = PlantKind::listed(model.parse()?, positions.collect::<Vec<_>>());
        (kind.range, kind.scale) = (1000.0, [0.6, 1.2]);
        Ok(kind)
    };
    (0..).zip(MIX).map(kind).collect()
}

/// The table's columns on what is culled.
fn accuracy(hills: &Hills, camera: &Camera, selection: &Selection, culler: &mut PlantCuller) -> String {
    let [frustum, ray, pyramid] = [PlantCull::Frustum, PlantCull::Ray, PlantCull::Pyramid].map(|stage| {
        culler.cull(selection, stage);
        culler.boxes().collect::<Vec<_>>()
    });
    let bits = |corners: &[[f64; 3]; 2]| corners.map(|corner| corner.map(f64::to_bits));
    let [by_ray, by_pyramid] = [&ray, &pyramid].map(|kept| kept.iter().map(bits).collect::<HashSet<_>>());
    let sample = frustum.iter().step_by(frustum.len().div_ceil(SAMPLE).max(1));
    let (hidden, showing): (Vec<_>, Vec<_>) =
        sample.partition(|corners| hills.hides(camera.position.into(), corners.map(DVec3::from)));
    let culled = |among: &[&_], kept: &HashSet<_>| among.iter().filter(|it| !kept.contains(&bits(it))).count();
    assert_eq!(culled(&showing, &by_pyramid), 0, "the pyramid culled plants that show");
    let percent = |part: usize, whole: usize| format!("{:.1}%", 100.0 * part as f64 / whole as f64);
    let columns = [
        frustum.len().to_string(),
        percent(frustum.len() - pyramid.len(), frustum.len()),
        percent(culled(&hidden, &by_pyramid), hidden.len()),
        percent(culled(&hidden, &by_ray), hidden.len()),
        format!("{} of {}", culled(&showing, &by_ray), showing.len()),
    ];
    columns.join(" | ")
}

fn main() -> Result<()> {
    let brief = Duration::from_millis(100);
    let criterion =
        Criterion::default().warm_up_time(brief).measurement_time(3 * brief).sample_size(20).nresamples(2000);
    let (mut criterion, hills, mut rows) = (criterion.configure_from_args(), Hills::new(), Vec::new());
    for count in [12_000, 120_000, 1_200_000] {
        let mut landscape = Landscape::new(Terrain::new(Threaded::new(hills.clone()))?);
        landscape.set_plants(kinds(count)?)?;
        for preset in [Viewpoint::Valley, Viewpoint::Slope, Viewpoint::Summit] {
            let (camera, mut selection) = (landscape.terrain.viewpoint(preset, None)?, Selection::default());
            landscape.wait_for_plants(&camera, SIZE, Lod::default())?;
            selection.select(&mut landscape.terrain, &camera, SIZE, Lod::default())?;
            let mut cullers = [PlantCuller::default(), PlantCuller::testing_each_plant()];
            cullers.iter_mut().for_each(|culler| culler.follow(&mut landscape, &selection));
            let stages = [
                ("distance", 0, PlantCull::Distance),
                ("frustum, each plant", 1, PlantCull::Frustum),
                ("frustum", 0, PlantCull::Frustum),
                ("ray", 0, PlantCull::Ray),
                ("pyramid", 0, PlantCull::Pyramid),
            ];
            let times = stages.map(|(name, culler, stage)| {
                let mut runs = Vec::new();
                criterion.bench_function(&format!("plants/{count}/{preset:?}/{name}"), |bencher| {
                    bencher.iter(|| {
                        let start = Instant::now();
                        let stats = cullers[culler].cull(&selection, stage);
                        runs.push(start.elapsed());
                        stats
                    });
                });
                runs.sort_unstable();
                runs.get(runs.len() / 2).map_or(f64::NAN, |median| 1e3 * median.as_secs_f64())
            });
            let [_, each, _, ray, pyramid] = times;
            let (culls, times) =
                (accuracy(&hills, &camera, &selection, &mut cullers[0]), times.map(|ms| format!("{ms:.3}")));
            let ratios = format!("{:.1} | {:.2}", ray / pyramid, pyramid / each);
            rows.push(format!("| {count} | {preset:?} | {culls} | {} | {ratios} |", times.join(" | ")));
        }
    }
    criterion.final_summary();
    println!(
        "| Plants | From | In frustum | Pyramid culls | of the hidden | Ray, of the hidden | Ray loses | distance, ms \
         | frustum, each plant | frustum | ray | pyramid | ray ÷ pyramid | pyramid ÷ each plant |\n{}|\n{}",
        "| --- ".repeat(14),
        rows.join("\n")
    );
    Ok(())
}
