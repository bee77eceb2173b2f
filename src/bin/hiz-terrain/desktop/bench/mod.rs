//! `bench`: times a flight in each cull mode. The modes take turns, so that noise hits all alike.

mod summary;

use std::time::Instant;

use hiz_terrain::{Camera, Cull, Offscreen, Select, Settings, View};

use super::input::open_world;
use super::output;
use super::report::{self, FrameReport};
use crate::args::InputArgs;
use crate::args::{CullArg, DrawArgs, MODES, in_mode, milliseconds, mode_name, usage, within};
use crate::error::Result;
use crate::flight::route::Route;
use crate::world::World;

/// Seconds between the frames of the flight that is sampled.
const FRAME_SECONDS: f64 = 1.0 / 60.0;
/// Warm-up frames that are drawn after a camera jump, so that the recorded frame has the depth pyramid that it would
/// have in a steady flight.
const LEAD_IN: u32 = 2;

#[derive(Debug, clap::Args)]
pub struct BenchArgs {
    /// The modes to compare [default: all that work here]
    #[arg(long, ignore_case = true, value_delimiter = ',')]
    cull: Vec<CullArg>,
    /// Print every frame and the percentiles as JSON
    #[arg(long)]
    json: bool,
    /// Also count the clusters that own a pixel
    #[arg(long)]
    count_visible: bool,
    /// Fly in real time, and do not wait for streaming
    #[arg(long)]
    live: bool,
    /// Fly the route at this mean speed [default: its own]
    #[arg(long, value_name = "M/S", value_parser = within(1e-3..=1e9))]
    speed: Option<f64>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    draw: DrawArgs,
}

struct Mode {
    settings: Settings,
    view: View,
    frames: Vec<FrameReport>,
}

/// A frame to record, with its warm-up frames.
struct BenchStep {
    lead_in: Vec<Camera>,
    camera: Camera,
}

/// Seconds of the route per second of real time.
fn pace(args: &BenchArgs, route: &Route) -> f64 {
    args.speed.filter(|_| route.metres() > 0.0).map_or(1.0, |speed| speed * route.seconds() / route.metres())
}

fn steps(args: &BenchArgs, world: &mut World) -> Result<Vec<BenchStep>> {
    let cameras = world.cameras(&args.draw.scene, args.draw.frames.is_some())?;
    if !cameras.is_empty() {
        let hold = |camera| {
            (0..args.draw.frames.unwrap_or(10)).map(move |frame| BenchStep {
                lead_in: vec![camera; if frame == 0 { LEAD_IN as usize } else { 0 }],
                camera,
            })
        };
        return Ok(cameras.into_iter().flat_map(hold).collect());
    }
    let route = world.route()?;
    let (frames, frame_seconds) = (args.draw.frames.unwrap_or(60), FRAME_SECONDS * pace(args, &route));
    let skipped = (route.seconds() / f64::from(frames) / frame_seconds) as u32;
    let step = |seconds: f64| BenchStep {
        lead_in: (1..=if seconds == 0.0 { LEAD_IN } else { LEAD_IN.min(skipped.saturating_sub(1)) })
            .rev()
            .map(|back| world.framed(route.at(seconds - f64::from(back) * frame_seconds)))
            .collect(),
        camera: world.framed(route.at(seconds)),
    };
    Ok(route.moments(frames).map(step).collect())
}

struct Bench<'a> {
    args: &'a BenchArgs,
    world: World,
    offscreen: Offscreen,
    modes: Vec<Mode>,
    size: [u32; 2],
}

impl Bench<'_> {
    /// Draws a camera in every mode, starting with another each time.
    fn record(&mut self, camera: &Camera, lead_in: &[Camera], streaming_ms: f64) -> Result {
        let Self { offscreen, modes, size, world: World { landscape, frame: map, .. }, .. } = self;
        let first = modes[0].frames.len() % modes.len();
        let mut visible = None;
        for index in (first..modes.len()).chain(0..first) {
            let Mode { settings, view, frames } = &mut modes[index];
            // Only the GPU path keeps depth from the frame before. For the others one frame warms up, and takes in a
            // new place's plants.
            let has_plants = settings.layers.plants && !landscape.plants().is_empty();
            let needed =
                if settings.cull == Cull::Gpu { lead_in.len() } else { usize::from(frames.is_empty() || has_plants) };
            lead_in
                .iter()
                .take(needed)
                .try_for_each(|before| offscreen.draw(view, landscape, before, *size, settings))?;
            let mut frame =
                report::draw(offscreen, view, landscape, camera, *size, settings)?.with_true_north(map.true_north());
            if self.args.count_visible && visible.is_none() {
                let clusters = offscreen.count_visible(landscape, camera, *size, settings)?;
                visible = Some((clusters, report::visible_plants(offscreen, landscape, camera, *size, settings)?));
            }
            (frame.clusters_visible, frame.plants_visible) = visible.unzip();
            frame.render_cpu_ms += streaming_ms;
            frames.push(frame);
        }
        Ok(())
    }

    fn run_stepped(&mut self) -> Result {
        let steps = steps(self.args, &mut self.world)?;
        let settings = self.modes[0].settings;
        for step in output::progress(steps.len()).wrap_iter(steps.iter()) {
            self.offscreen.wait_for(&mut self.world.landscape, &step.camera, self.size, &settings)?;
            self.record(&step.camera, &step.lead_in, 0.0)?;
        }
        Ok(())
    }

    fn run_live(&mut self) -> Result {
        let (args, held) = (self.args, self.world.cameras(&self.args.draw.scene, self.args.draw.frames.is_some())?);
        let route = self.world.route()?;
        if self.modes.len() > 1 {
            output::tell("warning: the modes share one live flight, so each sees fewer frames; --cull picks one");
        }
        let pace = pace(args, &route);
        let at = |world: &World, frame: usize, seconds| {
            if held.is_empty() { world.framed(route.at(seconds)) } else { held[frame % held.len()] }
        };
        // Shaders compile, and the first view loads, before the clock starts.
        let first = at(&self.world, 0, 0.0);
        self.offscreen.wait_for(&mut self.world.landscape, &first, self.size, &self.modes[0].settings)?;
        self.record(&first, &[], 0.0)?;
        self.modes.iter_mut().for_each(|mode| mode.frames.clear());

        let start = Instant::now();
        let frames = args.draw.frames.unwrap_or(if held.is_empty() { u32::MAX } else { 100 });
        for frame in 0..frames as usize {
            let (seconds, updating) = (start.elapsed().as_secs_f64() * pace, cpu_time::ThreadTime::now());
            self.world.landscape.update()?;
            self.record(&at(&self.world, frame, seconds), &[], milliseconds(updating.elapsed()))?;
            if held.is_empty() && seconds >= route.seconds() {
                break;
            }
        }
        Ok(())
    }
}

pub fn run(args: &BenchArgs) -> Result {
    let mut base = args.draw.settings(Cull::Auto)?;
    base.time_passes = true;
    if base.select == Select::Gpu
        && !args.cull.is_empty()
        && !args.cull.iter().any(|cull| matches!(cull, CullArg::Gpu | CullArg::Auto))
    {
        return Err(usage("--select gpu needs --cull gpu"));
    }
    let mut world = open_world(args.input.document(&args.draw.scene)?, &args.draw)?;
    world.configure(&mut base);
    base.seconds = world.document.scene.clock.unwrap_or(0.0);
    if !args.live {
        // Pages are waited for as tiles are. Otherwise the mode that goes first would pay for baking them.
        base.pages_per_frame = 0;
    }
    let offscreen = Offscreen::new()?;
    let renderer = offscreen.renderer();
    renderer.resolve(&base)?;
    world.fit(renderer.max_tiles())?;
    let asked = args
        .cull
        .iter()
        .map(|&cull| renderer.resolve(&in_mode(base, cull.into())))
        .collect::<hiz_terrain::Result<Vec<_>>>()?;
    let wanted = MODES.into_iter().filter(|cull| {
        if asked.is_empty() { renderer.resolve(&in_mode(base, *cull)).is_ok() } else { asked.contains(cull) }
    });
    let modes =
        wanted.map(|cull| Mode { settings: in_mode(base, cull), view: View::default(), frames: Vec::new() }).collect();

    let mut bench = Bench { args, world, offscreen, modes, size: args.draw.size.unwrap_or([1920, 1080]) };
    if args.live { bench.run_live() } else { bench.run_stepped() }?;

    let adapter = bench.offscreen.renderer().adapter_name();
    let modes = bench
        .modes
        .into_iter()
        .map(|mode| (mode_name(mode.settings.cull), summary::Summary::new(mode.frames)))
        .collect();
    let results = summary::Results { adapter, terrain: &bench.world.document.name(), size: bench.size, modes };
    if args.json { report::print_json(&results) } else { Ok(results.print_table(&mut std::io::stdout())?) }
}
