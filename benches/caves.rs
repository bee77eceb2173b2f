//! What each stage of cave culling removes and costs, on one thread and with no GPU: `cargo bench --bench caves`.

use std::sync::Arc;

use criterion::Criterion;
use hiz_terrain::{Block, Camera, CaveCulling, Caves, Culler, Demo, Lod, Result, Selection, Terrain, Threaded};

const SIZE: [u32; 2] = [1920, 1080];
const STEP_BUDGET: u16 = 24;

fn stages() -> [(&'static str, CaveCulling); 4] {
    let of = |search, step_budget, occlusion| {
        let mut stages = CaveCulling::default();
        (stages.search, stages.step_budget, stages.occlusion) = (search, step_budget, occlusion);
        stages
    };
    [
        ("search", of(true, None, false)),
        ("budget", of(true, Some(STEP_BUDGET), false)),
        ("boxes", of(false, None, true)),
        ("both", of(true, None, true)),
    ]
}

/// The times are of the whole CPU cull, as the caves decide how much of the terrain it has to look at.
fn cull(criterion: &mut Criterion, world: &str, terrain: &mut Terrain, caves: &mut Caves) -> Result<()> {
    let ground = terrain.wait_for_ground(10_150.0, 9300.0)?.unwrap_or_default();
    let views = [
        ("tunnel", Caves::demo_viewpoint()),
        ("above", Camera::new([10_150.0, ground + 2.0, 9300.0], 215.0, -15.0)),
        ("ravine", Camera::new([9746.0, 349.0, 9408.0], 182.0, -8.0)),
    ];
    caves.wait_for(terrain, views[0].1.position)?;
    println!("{world}: {:?}", caves.info());
    for (view, camera) in views {
        let mut selection = Selection::default();
        terrain.wait_for(&camera, SIZE, Lod::default())?;
        selection.select(terrain, &camera, SIZE, Lod::default())?;
        let (all_chunks, all_clusters) = (selection.chunks_in_frustum(), selection.census().clusters_in_frustum);
        for (name, stages) in stages() {
            let (name, mut culler) = (format!("{world}/{view}/{name}"), Culler::default());
            culler.set_cave_culling(stages);
            let (clusters, chunks) = (culler.cull(&selection), culler.chunks().drawn);
            println!("{name} keeps {chunks} of {all_chunks} chunks and {clusters} of {all_clusters} clusters");
            criterion.bench_function(&name, |bencher| bencher.iter(|| culler.cull(&selection)));
        }
    }
    Ok(())
}

/// One block in the middle of a chunk, set and cleared in turn, until the terrain has the new volume.
fn edit(criterion: &mut Criterion, world: &str, terrain: &mut Terrain, caves: &mut Caves) {
    let (point, mut blocks) = ([9912.5, 312.5, 9556.5], [Block::ROCK, Block::AIR].into_iter().cycle());
    criterion.bench_function(&format!("{world}/edit"), |bencher| {
        bencher.iter(|| {
            caves
                .set_block(terrain, point, blocks.next().unwrap_or_default())
                .and_then(|()| caves.wait_for(terrain, point))
        })
    });
}

fn main() -> Result<()> {
    let brief = std::time::Duration::from_millis(200);
    let mut criterion = Criterion::default()
        .warm_up_time(brief)
        .measurement_time(3 * brief)
        .sample_size(20)
        .nresamples(5000)
        .configure_from_args();
    let demo = Arc::new(Demo::new()?);
    let (mut terrain, mut caves) = (Terrain::new(Threaded::new(demo.clone()))?, Caves::new(demo));
    caves.add_demo()?;
    cull(&mut criterion, "demo", &mut terrain, &mut caves)?;
    edit(&mut criterion, "demo", &mut terrain, &mut caves);
    let point = Caves::demo_viewpoint().position;
    criterion
        .bench_function("chunk/connectivity and boxes", |bencher| bencher.iter(|| caves.rebuild_chunk(point, false)));
    criterion.bench_function("chunk/with its mesh", |bencher| bencher.iter(|| caves.rebuild_chunk(point, true)));

    // More of the maze on all four sides, so that the views stay the same.
    for (seed, [min, max]) in (2..).zip([
        [[9200.0, 7900.0], [11_400.0, 9216.0]],
        [[9200.0, 9856.0], [11_400.0, 10_200.0]],
        [[9200.0, 9216.0], [9600.0, 9856.0]],
        [[10_240.0, 9216.0], [11_400.0, 9856.0]],
    ]) {
        caves.add_tunnels(min, max, seed)?;
    }
    cull(&mut criterion, "ten times", &mut terrain, &mut caves)?;
    edit(&mut criterion, "ten times", &mut terrain, &mut caves);
    criterion.final_summary();
    Ok(())
}
