//! `render`: frames to image files, with no display.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use hiz_terrain::{Antialias, Camera, Cull, DebugView, Landscape, Offscreen, Settings, Shading, View};

use crate::args::{CullArg, DrawArgs, FULL_HD, mode_name, usage};
use crate::desktop::input::InputArgs;
use crate::desktop::labels::LabelBurner;
use crate::desktop::output::{self, tell};
use crate::desktop::overwrite;
use crate::desktop::report::{self, FrameReport};
use crate::flight::spot::Spot;

#[derive(Debug, clap::Args)]
pub struct RenderArgs {
    /// Write colour as a PNG; {} becomes the frame number, from 0
    #[arg(short, long, value_name = "FILE.png")]
    output: Option<PathBuf>,
    /// Write metres along the view axis as a PFM; {} becomes the frame number
    #[arg(long, value_name = "FILE.pfm")]
    depth: Option<PathBuf>,
    /// Write unit normals in the map's axes as a colour PFM, with 0 for sky; {} becomes the frame number
    #[arg(long, value_name = "FILE.pfm")]
    normals: Option<PathBuf>,
    /// Write a grey PNG of 0 sky, 1 ground, 2 water, 3 plant, 4 cave and 5 model; {} becomes the frame number
    #[arg(long, value_name = "FILE.png")]
    classes: Option<PathBuf>,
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
    #[arg(long, value_name = "FILE", conflicts_with_all = ["output", "depth", "normals", "classes", "json"])]
    save_route: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    draw: DrawArgs,
}

impl RenderArgs {
    /// The flags for a frame's images, each with its value and its extension.
    fn images(&self) -> [(&'static str, &Option<PathBuf>, &'static str); 4] {
        let Self { output, depth, normals, classes, .. } = self;
        [("-o", output, "png"), ("--depth", depth, "pfm"), ("--normals", normals, "pfm"), ("--classes", classes, "png")]
    }

    /// Every file that will be written, with its flag.
    fn outputs(&self) -> impl Iterator<Item = (&str, PathBuf)> {
        let draw = &self.draw;
        let frames = if draw.camera.is_empty() { draw.frames.unwrap_or(1) as usize } else { draw.camera.len() };
        let numbered = self.images().into_iter().flat_map(move |(flag, pattern, _)| {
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
    for (flag, path, kind) in args.images().into_iter().chain([("--save-route", &args.save_route, "json")]) {
        let is_taken =
            |&(other, same, _): &(&str, &Option<PathBuf>, _)| other != flag && path.is_some() && same == path;
        if let Some((other, ..)) = args.images().into_iter().find(is_taken) {
            return Err(usage(&format!("{flag} and {other} name the same file")));
        }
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

    let offscreen = Offscreen::new()?;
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
    let (true_north, size) = (world.frame.true_north(), args.draw.size.unwrap_or(FULL_HD));
    let (view, sensor_view, labels) = Default::default();
    let mut writer = FrameWriter { args, offscreen, landscape: world.landscape, size, view, sensor_view, labels };
    let (progress, mut frames) = (output::progress(cameras.len()), Vec::new());
    for (number, camera) in progress.wrap_iter(cameras.iter()).enumerate() {
        settings.seconds = moments.get(number).copied().unwrap_or(0.0);
        let frame = FrameInRun { number, is_last: number + 1 == cameras.len(), is_in_flight: number < moments.len() };
        frames.push(writer.write(frame, camera, &settings)?.with_true_north(true_north));
    }
    drop(progress);
    if args.json {
        let (adapter, cull) = (writer.offscreen.renderer().adapter_name(), mode_name(writer.view.stats().cull));
        report::print_json(&serde_json::json!({"adapter": adapter, "cull": cull, "frames": frames}))?;
    } else if args.outputs().next().is_none() {
        tell("nothing was written: add -o FILE.png, --depth FILE.pfm or --json");
    }
    Ok(())
}

/// A frame's place among those that the command draws.
#[derive(Clone, Copy)]
struct FrameInRun {
    number: usize,
    is_last: bool,
    is_in_flight: bool,
}

impl FrameInRun {
    fn file(self, pattern: &Option<PathBuf>) -> Option<PathBuf> {
        file_for(pattern.as_deref(), self.number, self.is_last)
    }
}

struct FrameWriter<'a> {
    args: &'a RenderArgs,
    offscreen: Offscreen,
    landscape: Landscape,
    size: [u32; 2],
    view: View,
    /// It draws the depth, normals and classes that the frame itself cannot give.
    sensor_view: View,
    labels: LabelBurner,
}

impl FrameWriter<'_> {
    /// Draws one frame, writes its files, and returns its figures.
    fn write(&mut self, frame: FrameInRun, camera: &Camera, still: &Settings) -> hiz_terrain::Result<FrameReport> {
        let (Self { args, offscreen, landscape, size, view, sensor_view, labels }, mut settings) = (self, *still);
        if !frame.is_in_flight {
            // A camera's figures and depth come from a frame that stands alone.
            settings.antialias = Antialias::None;
            view.cut();
        }
        offscreen.wait_for(landscape, camera, *size, &settings)?;
        if settings.cull_from.is_some() && frame.number == 0 {
            // On the GPU path the red boxes are those of the frame before, which needs a pyramid itself.
            (0..2).try_for_each(|_| offscreen.draw(view, landscape, camera, *size, &settings))?;
        }
        let mut report = report::draw(offscreen, view, landscape, camera, *size, &settings)?;

        // Depth is that of the pixels' centres at the full size. Not every back end can read it multisampled.
        let is_plain = settings.samples == 1 && settings.render_scale == 1.0 && view.jitter() == [0.0; 2];
        let is_lit = settings.shading != Shading::Flat && settings.debug.is_none();
        let mut depth = frame.file(&args.depth);
        let mut sensors =
            Some([&args.normals, &args.classes].map(|it| frame.file(it))).filter(|it| *it != [None, None]);
        depth.take_if(|_| is_plain).into_iter().try_for_each(|path| write_depth(offscreen, &path, *size))?;
        sensors
            .take_if(|_| is_plain && is_lit)
            .into_iter()
            .try_for_each(|paths| write_sensors(offscreen, view, paths, *size))?;
        if let Some(path) = frame.file(&args.output) {
            if view.is_cut() && offscreen.renderer().is_temporal(still, *size) {
                offscreen.draw_still(view, landscape, camera, *size, still)?;
            }
            output::write_png(&path, *size, &labels.add_to(offscreen.color()?, landscape, camera, *size))?;
        }

        let mut plain = settings;
        (plain.samples, plain.render_scale, plain.antialias) = (1, 1.0, Antialias::None);
        if sensors.is_some() && !is_lit {
            // Normals come from a lit frame, which must show the same things.
            (plain.shading, plain.debug) = (Shading::Full, None);
            plain.layers.water &= settings.debug == Some(DebugView::Pages);
        }
        if depth.is_some() || sensors.is_some() {
            offscreen.wait_for(landscape, camera, *size, &plain)?;
            offscreen.draw(sensor_view, landscape, camera, *size, &plain)?;
            depth.into_iter().try_for_each(|path| write_depth(offscreen, &path, *size))?;
            sensors.into_iter().try_for_each(|paths| write_sensors(offscreen, sensor_view, paths, *size))?;
        }
        if args.count_visible {
            offscreen.wait_for(landscape, camera, *size, &settings)?;
            report.clusters_visible = Some(offscreen.count_visible(landscape, camera, *size, &settings)?);
            report.plants_visible = Some(report::visible_plants(offscreen, landscape, camera, *size, &settings)?);
        }
        Ok(report)
    }
}

fn write_depth(offscreen: &mut Offscreen, path: &Path, size: [u32; 2]) -> hiz_terrain::Result<()> {
    output::write_pfm(path, size, offscreen.depth()?.as_chunks::<1>().0)
}

fn write_sensors(
    offscreen: &mut Offscreen,
    view: &mut View,
    paths: [Option<PathBuf>; 2],
    size: [u32; 2],
) -> hiz_terrain::Result<()> {
    let pixels = offscreen.normals_and_classes(view)?.into_iter();
    let (normals, classes): (Vec<_>, Vec<_>) = pixels.map(|(normal, class)| (normal, class as u8)).unzip();
    paths[0].iter().try_for_each(|path| output::write_pfm(path, size, &normals))?;
    paths[1].iter().try_for_each(|path| output::write_samples(path, size, &classes, image::ExtendedColorType::L8))
}
