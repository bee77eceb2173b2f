//! `verify`: draws hard frames in every mode, and compares each with `--cull none` bit for bit.

use std::io::Write;

use hiz_terrain::{Camera, Cull, Lens, Offscreen, Select, Settings, View};

use crate::args::{CullArg, DrawArgs, in_mode, mode_name, usage};
use crate::flight::route::Key;
use crate::flight::spot::Spot;
use crate::input::InputArgs;
use crate::world::World;
use crate::{caves, output};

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

struct Shot {
    what: &'static str,
    camera: Camera,
    size: [u32; 2],
    /// To be made before it.
    edit: Option<caves::Edit>,
}

/// One view that draws every shot, so that each frame inherits the last one's state.
struct Candidate {
    name: String,
    /// It takes these in turn.
    settings: Vec<Settings>,
    view: View,
    depth_pixels: usize,
    colour_pixels: usize,
    clusters: u64,
    plants: u64,
}

fn shots(world: &mut World, args: &DrawArgs) -> hiz_terrain::Result<Vec<Shot>> {
    let size = args.size.unwrap_or([640, 360]);
    let mut shots = Vec::new();
    let mut add = |what, camera, size| shots.push(Shot { what, camera, size, edit: None });
    if !args.camera.is_empty() {
        // Twice each: once after a jump, and once with the pyramid of the same view.
        world
            .cameras(args)?
            .into_iter()
            .flat_map(|camera| [camera; 2])
            .for_each(|camera| add("--camera", camera, size));
        return Ok(shots);
    }

    // Frames come in pairs: a jump along the flight, then a step that can use the pyramid.
    let route = world.route(args)?;
    let frames = args.frames.unwrap_or(16);
    let moments = route.moments(frames.div_ceil(2)).flat_map(|seconds| [seconds - 0.1, seconds + 0.1]);
    moments.take(frames as usize).for_each(|seconds| add("flight", args.fitted(route.at(seconds)), size));

    let [valley, slope, summit, aerial] =
        Spot::PRESETS.map(|(_, kind)| world.camera_at(Spot::Preset { kind, turn: 0.0 }));
    let [valley, slope, summit, aerial] = [valley?, slope?, summit?, aerial?].map(|camera| args.fitted(camera));
    let changed = |mut camera: Camera, change: &dyn Fn(&mut Camera)| {
        change(&mut camera);
        camera
    };
    [summit, aerial, slope, valley].into_iter().for_each(|camera| add("teleport", camera, size));
    add("held still", valley, size);
    add("half turn", changed(valley, &|camera| camera.yaw += 180.0), size);
    add("wide view", changed(valley, &|camera| camera.lens = Lens::Perspective(120.0)), size);
    add("narrow view", changed(valley, &|camera| camera.lens = Lens::Perspective(25.0)), size);
    add("rolled", changed(slope, &|camera| camera.roll = 35.0), size);
    for size in [[1279, 719], [1279, 719], [513, 511], [3, 3], [1, 1]] {
        add("odd size", slope, size);
    }

    let layout = *world.landscape.terrain.layout();
    let ([east, south], [lowest, highest]) = (layout.extent(), layout.height_range.map(|steps| layout.metres(steps)));
    let (middle, [x, _, z]) = ([east / 2.0, lowest, south / 2.0], slope.position);
    let ground = world.landscape.terrain.wait_for_ground(x, z)?.unwrap_or(lowest);
    let at = |position| changed(slope, &|camera| camera.position = position);
    add("5 cm above the ground", at([x, ground + 0.05, z]), size);
    add("under the ground", at([x, (ground + lowest) / 2.0, z]), size);
    add("beside the map", at([-east / 8.0, (lowest + highest) / 2.0, south / 3.0]).looking_at(middle), size);
    add(
        "below the map",
        at([east / 4.0, lowest - (highest - lowest) - east / 8.0, south * 1.1]).looking_at(middle),
        size,
    );
    add("orthographic", changed(aerial, &|camera| camera.lens = Lens::Orthographic(south / 2.0)), size);
    for [x, z] in world.models.clone().into_iter().take(4) {
        let ground = world.landscape.terrain.wait_for_ground(x, z)?.unwrap_or(lowest);
        add("above a model", at([x - 40.0, ground + 60.0, z + 50.0]).looking_at([x, ground, z]), size);
        add("in a model", at([x, ground + 2.0, z]), size);
    }
    if world.has_demo_caves && args.has_caves() {
        shots.extend(caves::shots().into_iter().map(|(what, camera, edit)| Shot { what, camera, size, edit }));
    }
    Ok(shots)
}

fn candidates(args: &VerifyArgs, offscreen: &Offscreen, mut base: Settings) -> crate::Result<Vec<Candidate>> {
    let renderer = offscreen.renderer();
    base.sabotage = args.sabotage;
    let mut modes = args.cull.iter().map(|&cull| renderer.resolve(cull.into())).collect::<Result<Vec<_>, _>>()?;
    if modes.is_empty() {
        renderer.resolve(base.cull)?;
        modes.extend([Cull::Gpu, Cull::Cpu, Cull::Frustum].into_iter().filter(|&cull| renderer.resolve(cull).is_ok()));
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
        clusters: 0,
        plants: 0,
    };
    Ok(each.chain(in_turn).map(new).collect())
}

pub fn run(args: &VerifyArgs) -> crate::Result {
    let mut base = args.draw.settings(Cull::Auto)?;
    let mut world = World::open(&args.input)?;
    // All modes read the same pages, so none may bake more.
    (base.sun, base.pages_per_frame) = (world.sun(&args.draw), 0);
    let reference = in_mode(base, Cull::None);
    let mut offscreen = Offscreen::new()?;
    let mut candidates = candidates(args, &offscreen, base)?;
    world.fit(offscreen.renderer().max_tiles())?;
    let shots = shots(&mut world, &args.draw)?;
    let mut out = std::io::stdout();
    writeln!(out, "{} on {}: {} frames in each mode", world.name, offscreen.renderer().adapter_name(), shots.len())?;

    let (mut reference_view, mut all_clusters, mut all_plants) = (View::default(), 0, 0);
    let progress = output::progress(shots.len());
    for (number, Shot { what, camera, size, edit }) in progress.wrap_iter(shots.iter()).enumerate() {
        if let (&Some((from, to, block)), Some(caves)) = (edit, &mut world.landscape.caves) {
            caves.fill(from, to, block)?;
        }
        offscreen.wait_for(&mut world.landscape, camera, *size, &reference)?;
        let mut picture = |view: &mut View, settings: &Settings| -> hiz_terrain::Result<_> {
            offscreen.draw(view, &mut world.landscape, camera, *size, settings)?;
            let drawn = [view.stats().clusters_drawn, view.stats().plants.drawn].map(u64::from);
            Ok((offscreen.depth_buffer()?, offscreen.color()?, drawn))
        };
        let (true_depth, true_colour, [clusters, plants]) = picture(&mut reference_view, &reference)?;
        (all_clusters, all_plants) = (all_clusters + clusters, all_plants + plants);
        for candidate in &mut candidates {
            let (depth, colour, [clusters, plants]) =
                picture(&mut candidate.view, &candidate.settings[number % candidate.settings.len()])?;
            let (wrong, rest): (Vec<_>, Vec<_>) =
                (0..depth.len()).partition(|&pixel| depth[pixel].to_bits() != true_depth[pixel].to_bits());
            candidate.depth_pixels += wrong.len();
            candidate.colour_pixels += rest.into_iter().filter(|&pixel| colour[pixel] != true_colour[pixel]).count();
            candidate.clusters += clusters;
            candidate.plants += plants;
            if let Some(first) = wrong.first() {
                let ([width, height], place) = (
                    size.map(|side| side as usize),
                    Key::new(0.0, camera).camera.map(|value| value.to_string()).join(","),
                );
                let (name, count, x, y) = (&candidate.name, wrong.len(), first % width, first / width);
                progress.suspend(|| writeln!(out, "{name}: {count} pixels differ in frame {number} ({what}, {width}x{height} at {place}), the first at {x},{y}"))?;
            }
        }
    }
    drop(progress);

    writeln!(
        out,
        "{:<22}{:>18}{:>16}{:>14}{:>14}",
        "mode", "differing pixels", "clusters drawn", "plants drawn", "colour ties"
    )?;
    for Candidate { name, depth_pixels, colour_pixels, clusters, plants, .. } in &candidates {
        let share = 100.0 * *clusters as f64 / all_clusters.max(1) as f64;
        let plants =
            if all_plants > 0 { format!("{:.1}%", 100.0 * *plants as f64 / all_plants as f64) } else { "-".into() };
        writeln!(out, "{name:<22}{depth_pixels:>18}{share:>15.1}%{plants:>14}{colour_pixels:>14}")?;
    }
    let total: usize = candidates.iter().map(|candidate| candidate.depth_pixels).sum();
    writeln!(out, "{total} differing pixels")?;
    if total > 0 { Err("culling changed the picture".into()) } else { Ok(()) }
}
