//! `render`: frames to image files, with no display.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use hiz_terrain::{Antialias, Cull, DebugView, Offscreen, View};

use crate::args::{CullArg, DrawArgs, mode_name, usage};
use crate::desktop::input::InputArgs;
use crate::desktop::labels::LabelBurner;
use crate::desktop::output::{self, tell};
use crate::desktop::{overwrite, report};
use crate::flight::spot::Spot;

#[derive(Debug, clap::Args)]
pub struct RenderArgs {
    /// Write colour as a PNG; {} becomes the frame number, from 0
    #[arg(short, long, value_name = "FILE.png")]
    output: Option<PathBuf>,
    /// Write metres along the view axis as a PFM; {} becomes the frame number
    #[arg(long, value_name = "FILE.pfm")]
    depth: Option<PathBuf>,
    /// Print each frame's counts and times as JSON
    #[arg(long)]
    json: bool,
    /// Also count the clusters that own a pixel, and the plants whose boxes show
    #[arg(long)]
    count_visible: bool,
    /// Where and how far to cull
    #[arg(long, ignore_case = true, default_value = "auto")]
    cull: CullArg,
    /// Freeze culling at this camera, and outline what it culled in red
    #[arg(long, value_name = "CAMERA", allow_hyphen_values = true)]
    cull_from: Option<Spot>,
    /// Plan a tour of the terrain, write it as a route and draw nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["output", "depth", "json"])]
    save_route: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    draw: DrawArgs,
}

impl RenderArgs {
    /// Every file that will be written, with its flag.
    fn outputs(&self) -> impl Iterator<Item = (&str, PathBuf)> {
        let draw = &self.draw;
        let frames = if draw.camera.is_empty() { draw.frames.unwrap_or(1) as usize } else { draw.camera.len() };
        let numbered = [("-o", &self.output), ("--depth", &self.depth)].into_iter().flat_map(move |(flag, pattern)| {
            (0..frames).filter_map(move |frame| Some((flag, file_for(pattern.as_deref(), frame, frame + 1 == frames)?)))
        });
        numbered.chain(self.save_route.clone().map(|path| ("--save-route", path)))
    }
}

/// The file for a frame. A name without `{}` gets the last frame.
fn file_for(pattern: Option<&Path>, frame: usize, is_last: bool) -> Option<PathBuf> {
    let name = with_number(pattern?.as_os_str(), &frame.to_string());
    (is_last || name != pattern?.as_os_str()).then(|| name.into())
}

/// Puts a number for each `{}` in a name, which need not be Unicode.
fn with_number(name: &OsStr, number: &str) -> OsString {
    #[cfg(unix)]
    {
        use std::os::unix::ffi::{OsStrExt, OsStringExt};
        OsString::from_vec(replace_braces(name.as_bytes(), number))
    }
    #[cfg(windows)]
    {
        use std::os::windows::ffi::{OsStrExt, OsStringExt};
        OsString::from_wide(&replace_braces(&Vec::from_iter(name.encode_wide()), number))
    }
}

fn replace_braces<T: Copy + PartialEq + From<u8>>(name: &[T], number: &str) -> Vec<T> {
    let mut replaced = Vec::new();
    for &unit in name {
        replaced.push(unit);
        if replaced.ends_with(&b"{}".map(T::from)) {
            replaced.splice(replaced.len() - 2.., number.bytes().map(T::from));
        }
    }
    replaced
}

pub fn run(args: &RenderArgs) -> crate::error::Result {
    let mut settings = args.draw.settings(args.cull.into())?;
    for (path, flag, kind) in
        [(&args.output, "-o", "png"), (&args.depth, "--depth", "pfm"), (&args.save_route, "--save-route", "json")]
    {
        if path.as_deref().and_then(Path::extension).is_some_and(|extension| !extension.eq_ignore_ascii_case(kind)) {
            return Err(usage(&format!("{flag} writes {}, so its name must end in .{kind}", kind.to_uppercase())));
        }
    }
    let mut inputs = args.input.files()?;
    inputs.extend(args.draw.route.clone());
    overwrite::check(&inputs, args.outputs())?;

    let mut world = args.input.open()?;
    world.apply(&args.draw)?;
    if let Some(path) = &args.save_route {
        return Ok(super::write_route(path, world.plan_tour()?.keys())?);
    }
    let mut cameras = world.cameras(&args.draw)?;
    // The clock at each frame of a flight.
    let mut moments = Vec::new();
    if cameras.is_empty() {
        let route = world.route(&args.draw)?;
        moments.extend(route.moments(args.draw.frames.unwrap_or(1)));
        cameras.extend(moments.iter().map(|&seconds| world.aimed(args.draw.fitted(route.at(seconds)))));
    } else if args.draw.frames.is_some() {
        tell("warning: --frames is for flights; each --camera gets one frame");
    }
    settings.cull_from =
        args.cull_from.map(|spot| world.camera_at(spot)).transpose()?.map(|camera| args.draw.fitted(camera));

    let mut offscreen = Offscreen::new()?;
    let cull = offscreen.renderer().resolve(&settings)?;
    match settings.debug {
        Some(DebugView::Pyramid(_)) if cull != Cull::Gpu => return Err(usage("--debug pyramid needs --cull gpu")),
        Some(DebugView::CpuBuffer) if cull != Cull::Cpu => return Err(usage("--debug cpu-buffer needs --cull cpu")),
        _ => {}
    }
    world.fit(offscreen.renderer().max_tiles())?;
    // Each frame's pages are baked before it is drawn, so the frame itself bakes none.
    settings.pages_per_frame = 0;
    world.configure(&mut settings, &args.draw);
    let (base, true_north, mut labels) = (settings, world.frame.true_north(), LabelBurner::default());
    let (landscape, size) = (&mut world.landscape, args.draw.size.unwrap_or([1920, 1080]));
    let (mut view, mut depth_view, mut frames) = (View::default(), View::default(), Vec::new());
    let progress = output::progress(cameras.len());
    for (number, camera) in progress.wrap_iter(cameras.iter()).enumerate() {
        let mut still = base;
        still.seconds = moments.get(number).copied().unwrap_or(0.0);
        let mut settings = still;
        if number >= moments.len() {
            // A camera's figures and depth come from a frame that stands alone.
            settings.antialias = Antialias::None;
            view.cut();
        }
        offscreen.wait_for(landscape, camera, size, &settings)?;
        if settings.cull_from.is_some() && number == 0 {
            // On the GPU path the red boxes are those of the frame before, which needs a pyramid itself.
            (0..2).try_for_each(|_| offscreen.draw(&mut view, landscape, camera, size, &settings))?;
        }
        let mut frame = report::draw(&mut offscreen, &mut view, landscape, camera, size, &settings)?;
        let is_last = number + 1 == cameras.len();
        let depth_file = file_for(args.depth.as_deref(), number, is_last);
        // Depth is that of the pixels' centres at the full size. Not every back end can read it multisampled.
        let has_depth = settings.samples == 1 && settings.render_scale == 1.0 && view.jitter() == [0.0; 2];
        if let Some(path) = depth_file.as_ref().filter(|_| has_depth) {
            output::write_pfm(path, size, &offscreen.depth()?)?;
        }
        if let Some(path) = file_for(args.output.as_deref(), number, is_last) {
            if view.is_cut() && offscreen.renderer().is_temporal(&still, size) {
                offscreen.draw_still(&mut view, landscape, camera, size, &still)?;
            }
            output::write_png(&path, size, &labels.add_to(offscreen.color()?, landscape, camera, size))?;
        }
        if let Some(path) = depth_file.filter(|_| !has_depth) {
            let mut plain = settings;
            (plain.samples, plain.render_scale, plain.antialias) = (1, 1.0, Antialias::None);
            offscreen.wait_for(landscape, camera, size, &plain)?;
            offscreen.draw(&mut depth_view, landscape, camera, size, &plain)?;
            output::write_pfm(&path, size, &offscreen.depth()?)?;
        }
        if args.count_visible {
            offscreen.wait_for(landscape, camera, size, &settings)?;
            frame.clusters_visible = Some(offscreen.count_visible(landscape, camera, size, &settings)?);
            frame.plants_visible = Some(report::visible_plants(&mut offscreen, landscape, camera, size, &settings)?);
        }
        frames.push(frame.with_true_north(true_north));
    }
    drop(progress);

    if args.json {
        let (adapter, cull) = (offscreen.renderer().adapter_name(), mode_name(view.stats().cull));
        report::print_json(&serde_json::json!({"adapter": adapter, "cull": cull, "frames": frames}))?;
    } else if args.output.is_none() && args.depth.is_none() {
        tell("nothing was written: add -o FILE.png, --depth FILE.pfm or --json");
    }
    Ok(())
}
