//! `verify`: draws hard frames in every mode, and compares each with `--cull none` bit for bit, in depth and colour.

mod shots;

use std::io::Write;

use hiz_terrain::{Antialias, Cull, Offscreen, Select, Settings, View};

use self::shots::{Shot, shots};
use crate::args::InputArgs;
use crate::args::{CullArg, DrawArgs, in_mode, mode_name, usage};
use crate::desktop::input::open_world;
use crate::desktop::output;
use crate::flight::route::Key;

#[derive(Debug, clap::Args)]
pub struct VerifyArgs {
    /// The modes to check [default: all that work here]
    #[arg(long, ignore_case = true, value_delimiter = ',')]
    cull: Vec<CullArg>,
    /// Break the depth pyramid and the occluders on purpose, to see the check fail
    #[arg(long)]
    sabotage: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    draw: DrawArgs,
}

/// One view that draws every shot, so that each frame inherits the last one's state.
struct Candidate {
    name: String,
    /// It takes these in turn.
    settings: Vec<Settings>,
    view: View,
    depth_pixels: usize,
    /// Pixels with the right depth and another colour: without and with a depth tie that explains it.
    colour_pixels: usize,
    tied_pixels: usize,
    clusters: u64,
    plants: u64,
}

struct Picture {
    depth: Vec<u32>,
    colour: Vec<[u8; 4]>,
    /// How many of each were drawn.
    clusters: u64,
    plants: u64,
}

impl Picture {
    /// Reads back the frame that a view has just drawn.
    fn read(offscreen: &mut Offscreen, view: &mut View, settings: &Settings) -> hiz_terrain::Result<Self> {
        let colour = offscreen.color()?;
        // Multisampled depth cannot be read everywhere, so only the resolved colour is compared.
        let depth = match settings.samples {
            1 => offscreen.depth_buffer()?.into_iter().map(f32::to_bits).collect(),
            _ => vec![0; colour.len()],
        };
        let stats = view.stats();
        Ok(Self { depth, colour, clusters: stats.clusters_drawn.into(), plants: stats.plants.drawn.into() })
    }
}

fn candidates(args: &VerifyArgs, offscreen: &Offscreen, mut base: Settings) -> crate::error::Result<Vec<Candidate>> {
    let renderer = offscreen.renderer();
    base.sabotage = args.sabotage;
    let mut modes =
        args.cull.iter().map(|&cull| renderer.resolve(&in_mode(base, cull.into()))).collect::<Result<Vec<_>, _>>()?;
    if modes.is_empty() {
        renderer.resolve(&base)?;
        modes.extend(
            [Cull::Gpu, Cull::Cpu, Cull::Frustum]
                .into_iter()
                .filter(|&cull| renderer.resolve(&in_mode(base, cull)).is_ok()),
        );
    } else if base.select == Select::Gpu && !modes.contains(&Cull::Gpu) {
        return Err(usage("--select gpu needs --cull gpu"));
    }
    let mut all: Vec<Settings> = modes.iter().map(|&cull| in_mode(base, cull)).collect();
    if args.cull.is_empty() {
        // Each path has a second way of working.
        let others = all.clone().into_iter().filter(|settings| settings.cull != Cull::Frustum).map(|mut other| {
            other.select =
                if other.cull == Cull::Gpu && base.select == Select::Cpu { Select::Gpu } else { Select::Cpu };
            other.occluder_boxes = !base.occluder_boxes;
            other
        });
        all.extend(others);
    }
    let name = |settings: &Settings| {
        mode_name(settings.cull)
            + match settings.cull {
                Cull::Gpu if settings.select == Select::Gpu => " --select gpu",
                Cull::Cpu if settings.occluder_boxes => " --occluders boxes",
                _ => "",
            }
    };
    let each = all.iter().map(|settings| (name(settings), vec![*settings]));
    let in_turn = (all.len() > 1).then(|| ("all in turn".to_owned(), all.clone()));
    let new = |(name, settings)| Candidate {
        name,
        settings,
        view: View::default(),
        depth_pixels: 0,
        colour_pixels: 0,
        tied_pixels: 0,
        clusters: 0,
        plants: 0,
    };
    Ok(each.chain(in_turn).map(new).collect())
}

pub fn run(args: &VerifyArgs) -> crate::error::Result {
    let mut base = args.draw.settings(Cull::Auto)?;
    let mut world = open_world(args.input.document(&args.draw.scene)?, &args.draw)?;
    // All modes read the same pages, so none may bake more.
    base.pages_per_frame = 0;
    world.configure(&mut base);
    base.seconds = world.document.scene.clock.unwrap_or(0.0);
    if base.antialias == Antialias::Temporal {
        // Each frame is compared as it is drawn. A history would carry a tie's colour into later frames, and an upscaler
        // into other pixels.
        base.antialias = Antialias::Jitter;
    }
    let scale = std::mem::replace(&mut base.render_scale, 1.0);
    let reference = in_mode(base, Cull::None);
    let mut offscreen = Offscreen::new()?;
    let mut candidates = candidates(args, &offscreen, base)?;
    world.fit(offscreen.renderer().max_tiles())?;
    let models: Vec<_> = world.document.scene.blocks.iter().map(|model| model.placement.at).collect();
    let shots = shots(&mut world, &args.draw, &models)?;
    let mut out = std::io::stdout();
    writeln!(
        out,
        "{} on {}: {} frames in each mode",
        world.document.name(),
        offscreen.renderer().adapter_name(),
        shots.len()
    )?;

    let (mut reference_view, mut all_clusters, mut all_plants) = (View::default(), 0, 0);
    let (progress, mut turbines) = (output::progress(shots.len()), Vec::new());
    for (number, Shot { what, camera, size, change }) in progress.wrap_iter(shots.iter()).enumerate() {
        let size = &size.map(|side| (f64::from(side) * scale).ceil() as u32);
        change.iter().try_for_each(|change| change.make(&mut world.landscape, &mut turbines))?;
        offscreen.wait_for(&mut world.landscape, camera, *size, &reference)?;
        let mut picture = |offscreen: &mut Offscreen, view: &mut View, settings: &Settings| {
            offscreen.draw(view, &mut world.landscape, camera, *size, settings)?;
            Picture::read(offscreen, view, settings)
        };
        let truth = picture(&mut offscreen, &mut reference_view, &reference)?;
        (all_clusters, all_plants) = (all_clusters + truth.clusters, all_plants + truth.plants);
        let mut ties = Vec::new();
        for candidate in &mut candidates {
            let settings = &candidate.settings[number % candidate.settings.len()];
            let drawn = picture(&mut offscreen, &mut candidate.view, settings)?;
            let (depth, rest): (Vec<_>, Vec<_>) =
                (0..drawn.depth.len()).partition(|&pixel| drawn.depth[pixel] != truth.depth[pixel]);
            let recoloured: Vec<_> =
                rest.into_iter().filter(|&pixel| drawn.colour[pixel] != truth.colour[pixel]).collect();
            if !recoloured.is_empty() && ties.is_empty() {
                ties = offscreen.depth_ties(&mut reference_view)?;
            }
            let (tied, colour): (Vec<usize>, Vec<_>) = recoloured.into_iter().partition(|&pixel| ties[pixel]);
            candidate.depth_pixels += depth.len();
            candidate.colour_pixels += colour.len();
            candidate.tied_pixels += tied.len();
            candidate.clusters += drawn.clusters;
            candidate.plants += drawn.plants;
            for (wrong, how) in [(depth, "differ"), (colour, "differ in colour alone")] {
                let Some(first) = wrong.first() else { continue };
                let [width, height] = size.map(|side| side as usize);
                let place = Key::new(0.0, camera).camera.map(|value| value.to_string()).join(",");
                let (name, count, x, y) = (&candidate.name, wrong.len(), first % width, first / width);
                let frame = format!("frame {number} ({what}, {width}x{height} at {place})");
                progress.suspend(|| writeln!(out, "{name}: {count} pixels {how} in {frame}, the first at {x},{y}"))?;
            }
        }
    }
    drop(progress);

    writeln!(
        out,
        "{:<22}{:>18}{:>16}{:>14}{:>14}",
        "mode", "differing pixels", "clusters drawn", "plants drawn", "colour ties"
    )?;
    for Candidate { name, depth_pixels, colour_pixels, tied_pixels, clusters, plants, .. } in &candidates {
        let share = 100.0 * *clusters as f64 / all_clusters.max(1) as f64;
        let plants =
            if all_plants > 0 { format!("{:.1}%", 100.0 * *plants as f64 / all_plants as f64) } else { "-".into() };
        let wrong = depth_pixels + colour_pixels;
        writeln!(out, "{name:<22}{wrong:>18}{share:>15.1}%{plants:>14}{tied_pixels:>14}")?;
    }
    let total: usize = candidates.iter().map(|candidate| candidate.depth_pixels + candidate.colour_pixels).sum();
    writeln!(out, "{total} differing pixels")?;
    if total > 0 { Err("culling changed the picture".into()) } else { Ok(()) }
}
