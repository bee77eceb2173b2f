//! `hiz-terrain info`: what was read and what was assumed.

use std::error::Error;
use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::sync::Arc;

use hiz_terrain::{Heightmap, HeightmapInfo, LatLon, MapFrame, Tile, TileKey, TileMaker};
use serde::Serialize;

use crate::args::ReadArgs;
use crate::desktop::input::open_heightmap;
use crate::document::{Document, has_extension};
use crate::flags::with_flags;
use crate::world::demo;

struct OpenedTerrain {
    name: String,
    maker: Arc<dyn TileMaker>,
    /// The same terrain as `maker`, unless that is the demo.
    heightmap: Option<Arc<Heightmap>>,
}

#[derive(clap::Args)]
pub struct InfoArgs {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Also print the height of this sample; may be repeated
    #[arg(long, value_name = "COL,ROW", value_parser = probe)]
    probe: Vec<[u32; 2]>,
    #[command(flatten)]
    input: ReadArgs,
}

fn probe(text: &str) -> Result<[u32; 2], &'static str> {
    let parse = |(column, row): (&str, &str)| Some([column.trim().parse().ok()?, row.trim().parse().ok()?]);
    text.split_once(',').and_then(parse).ok_or("expected a column and a row, each from 0, such as 12,40")
}

/// What `info` prints. Lengths are in metres. Heights are those before any void is filled.
#[derive(Serialize)]
struct InfoReport {
    source: String,
    /// Whether the input is a `.hzt`. `source` is then what that was baked from.
    baked: bool,
    width: u32,
    height: u32,
    spacing: [f64; 2],
    crs: Option<String>,
    /// West, south, east and north.
    bounds_degrees: Option<[f64; 4]>,
    credit: Option<String>,
    min: f64,
    max: f64,
    height_step: f64,
    nodata_cells: u64,
    probes: Vec<Option<f64>>,
    assumptions: Vec<String>,
    warnings: Vec<String>,
}

/// Drops the digits that only show how binary fractions round.
fn tidy(value: f64, decimals: i32) -> f64 {
    (value * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals) + 0.0
}

fn metres_at(opened: &OpenedTerrain, [column, row]: [u32; 2]) -> Result<Option<f64>, Box<dyn Error>> {
    if let Some(map) = &opened.heightmap {
        return Ok(map.metres_at(column, row)?);
    }
    let layout = opened.maker.layout();
    if column >= layout.width || row >= layout.height {
        return Err(format!("sample {column},{row} is outside the {}×{} map", layout.width, layout.height).into());
    }
    let quads = Tile::SIDE as u32 - 3;
    let [x, z] = [column, row].map(|sample| sample.saturating_sub(1) / quads);
    let tile = opened.maker.make(TileKey::new(0, x, z))?;
    Ok(Some(layout.metres(tile.height((column - x * quads) as i32, (row - z * quads) as i32))))
}

pub fn run(args: &InfoArgs) -> Result<(), Box<dyn Error>> {
    let mut document = Document::open(&args.input.inputs)?;
    args.input.lay_over(&mut document.scene)?;
    let (name, scene) = (document.name(), document.scene);
    let heightmap = open_heightmap(&scene, &|_| ())?.map(Arc::new);
    let maker = heightmap.clone().map_or_else(|| demo::tiles(&scene.options), |map| Ok(map))?;
    let opened = OpenedTerrain { name, maker, heightmap };
    let layout = opened.maker.layout();
    let HeightmapInfo { source, nodata_cells, assumptions, warnings, crs, credit, .. } = match &opened.heightmap {
        Some(map) => map.info().clone(),
        None => {
            let mut info = HeightmapInfo::default();
            info.source = "generated on demand, so its range of heights is a bound".into();
            info
        }
    };
    let [min, max] = layout.height_range.map(|steps| tidy(layout.metres(steps), 8));
    let probes = args.probe.iter().map(|&sample| Ok(metres_at(&opened, sample)?.map(|metres| tidy(metres, 8))));
    let report = InfoReport {
        source,
        baked: scene.inputs.iter().any(|path| has_extension(path, &["hzt"])),
        width: layout.width,
        height: layout.height,
        spacing: layout.spacing.map(|metres| tidy(metres, 8)),
        crs,
        bounds_degrees: opened
            .heightmap
            .as_deref()
            .and_then(|map| MapFrame::from(map).bounds_degrees())
            .map(|bounds| bounds.map(|degrees| tidy(degrees, 8))),
        credit,
        min,
        max,
        height_step: layout.height_step,
        nodata_cells,
        probes: probes.collect::<Result<_, Box<dyn Error>>>()?,
        assumptions: assumptions.iter().map(with_flags).collect(),
        warnings: warnings.iter().map(with_flags).collect(),
    };
    print(&if args.json { serde_json::to_string(&report)? + "\n" } else { as_text(&opened, &report, &args.probe)? })
}

fn as_text(opened: &OpenedTerrain, report: &InfoReport, probes: &[[u32; 2]]) -> Result<String, std::fmt::Error> {
    let InfoReport { source, width, height, nodata_cells, .. } = report;
    let [x, z] = report.spacing.map(|metres| tidy(metres, 4));
    let [east, south] = opened.maker.layout().extent().map(|metres| tidy(metres, 1));
    let (min, max, step) = (tidy(report.min, 3), tidy(report.max, 3), tidy(report.height_step, 6));
    let baked = if report.baked { "baked from " } else { "" };
    let mut text = format!(
        "{}: {baked}{source}\n\
         size      {width} × {height} samples\n\
         spacing   {x} × {z} m\n\
         extent    {east} × {south} m\n\
         heights   {min} to {max} m, in steps of {step} m\n\
         nodata    {nodata_cells} samples\n",
        opened.name
    );
    report.crs.iter().try_for_each(|name| writeln!(text, "system    {name}"))?;
    if let Some([west, south, east, north]) = report.bounds_degrees {
        writeln!(text, "place     {} to {}", LatLon::new(south, west), LatLon::new(north, east))?;
    }
    report.credit.iter().try_for_each(|credit| writeln!(text, "credit    {credit}"))?;
    for ([column, row], metres) in probes.iter().zip(&report.probes) {
        let value = metres.map_or("nodata".into(), |metres| format!("{} m", tidy(metres, 3)));
        writeln!(text, "probe     {column},{row}: {value}")?;
    }
    report.assumptions.iter().try_for_each(|assumption| writeln!(text, "assumed   {assumption}"))?;
    Ok(text)
}

/// Writes a result to stdout. A reader that has stopped listening, as `head` does, is no failure.
pub fn print(text: &str) -> Result<(), Box<dyn Error>> {
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("stdout: {error}").into()),
        _ => Ok(()),
    }
}
