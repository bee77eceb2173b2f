//! Makes the generated files in `data/`. See `docs/demo.md`.

mod coast;
mod crags;
mod erode;
mod errors;
mod flow;
mod glaciers;
mod grid;
mod march;
mod noise;
mod plan;
mod quantise;
mod sediment;
mod tarns;

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use hiz_terrain::Demo;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};

use grid::Grid;
use plan::Plan;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("data");
    let made = match std::env::args().nth(1).as_deref() {
        Some("grid") => world(&data),
        Some("errors") => {
            errors::table().map_err(Into::into).and_then(|table| write(&data.join("demo_errors.bin"), &table))
        }
        Some("island") => island(&data),
        _ => Err("say what to make: grid, errors or island".into()),
    };
    made.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn world(data: &Path) -> Result<()> {
    let plan = &plan::WORLD;
    let (heights, lake_shore) = landscape(plan);
    let (heights, sea_shore) = coast::cut(&heights, plan);
    let shore = heights.like(|cell| lake_shore.values[cell].min(sea_shore.values[cell]));
    let mut steps = quantise::quantise(&heights, &shore, plan.step_m)?;
    let lakes = tarns::scoop(&mut steps, &heights, plan.step_m, plan.seed);
    write(&data.join("demo_grid.bin"), &Demo::pack_grid(steps[..].try_into()?))?;
    write(&data.join("demo_water.bin"), &Demo::pack_water(steps[..].try_into()?, &lakes))
}

fn island(data: &Path) -> Result<()> {
    let (plan, (heights, shore)) = (&plan::ISLAND, landscape(&plan::ISLAND));
    write(&data.join("island.png"), &png(&quantise::quantise(&heights, &shore, plan.step_m)?, plan.side as u32)?)
}

/// Erodes a plan into heights, and returns them with the distance inland from its shore.
fn landscape(plan: &Plan) -> (Grid, Grid) {
    let (mut heights, catchments) = erode::erode(plan);
    sediment::build_fans(&mut heights, &catchments, plan);
    let shore = Grid::from_fn(heights.side, heights.spacing_m, plan.shore_distance_m);
    let (mut heights, shore) = (bend(&heights, plan), bend(&shore, plan));
    crags::roughen(&mut heights, plan.seed);
    sediment::wash(&mut heights, plan.seed);
    sediment::creep(&mut heights);
    crags::blunt(&mut heights);
    let heights = heights.like(|cell| {
        let inland = |from_m, to_m| noise::smoothstep(from_m, to_m, shore.values[cell]);
        heights.values[cell] * inland(-60.0, 0.0) + plan.depth_m * inland(-500.0, 0.0)
    });
    (heights, shore)
}

/// Bends ridges and gullies a little, so that none runs straight along the grid. The map's edges stay where they are.
fn bend(grid: &Grid, plan: &Plan) -> Grid {
    Grid::from_fn(grid.side, grid.spacing_m, |at| {
        let freedom = (at.min(plan.extent_m - at) / 400.0).min(glam::Vec2::ONE);
        grid.sample_cubic(at + freedom * (noise::warp(plan.seed + 30, at, 520.0, 3, 50.0) - at))
    })
}

fn png(samples: &[u16], side: u32) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut bytes, CompressionType::Best, FilterType::Adaptive);
    encoder.write_image(bytemuck::cast_slice(samples), side, side, ExtendedColorType::L16)?;
    Ok(bytes)
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::write(path, bytes).map_err(|error| format!("{}: {error}", path.display()))?;
    println!("wrote {} ({} bytes)", path.display(), bytes.len());
    Ok(())
}
