//! `render`: frames to image files or a video, with no display.

use std::path::{Path, PathBuf};

use hiz_terrain::{Antialias, Camera, Cull, DebugView, Landscape, Offscreen, Settings, Shading, View};

use crate::args::{CullArg, DrawArgs, FULL_HD, InputArgs, mode_name, usage, within};
use crate::desktop::input::open_world;
use crate::desktop::labels::LabelBurner;
use crate::desktop::output::{self, tell};
use crate::desktop::report::{self, FrameReport};
use crate::desktop::video::{self, Video};
use crate::desktop::{numbered, overwrite};
use crate::document::has_extension;
use crate::flight::follow;
use crate::flight::route::Route;
use crate::flight::spot::Spot;
use crate::world::World;

const USUAL_FPS: f64 = 30.0;
/// A video takes so many seconds from one `--camera` to the next, or holds a single one for as long.
const SECONDS_PER_CAMERA: f64 = 5.0;
const MAX_FRAMES: f64 = 1e6;

#[derive(Debug, clap::Args)]
pub struct RenderArgs {
    /// Write colour as a PNG, in whose name {} or %04d becomes the frame number, from 0; or as an .mp4 or .webm video
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// A video's frames per second [default: 30]
    #[arg(long, value_name = "N", value_parser = within(0.1..=1000.0))]
    fps: Option<f64>,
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

    fn video(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| has_extension(path, &video::EXTENSIONS))
    }

    /// Every file that will be written, with its flag.
    fn outputs(&self, frames: usize) -> impl Iterator<Item = (&str, PathBuf)> {
        let patterns = self.images().into_iter().filter_map(|(flag, pattern, _)| Some((flag, pattern.as_deref()?)));
        let numbered = patterns.flat_map(move |(flag, pattern)| {
            (0..frames).filter_map(move |frame| Some((flag, numbered::file_for(pattern, frame, frame + 1 == frames)?)))
        });
        let others = [("--save-route", self.save_route.clone()), ("-o", self.video().map(Into::into))];
        numbered.chain(others.into_iter().filter_map(|(flag, path)| Some((flag, path?))))
    }

    fn check_names(&self) -> crate::error::Result {
        for (flag, path, kind) in self.images().into_iter().chain([("--save-route", &self.save_route, "json")]) {
            let is_taken =
                |&(other, same, _): &(&str, &Option<PathBuf>, _)| other != flag && path.is_some() && same == path;
            if let Some((other, ..)) = self.images().into_iter().find(is_taken) {
                return Err(usage(&format!("{flag} and {other} name the same file")));
            }
            let is_other =
                path.as_deref().is_some_and(|path| path.extension().is_some() && !has_extension(path, &[kind]));
            if is_other && flag != "-o" {
                return Err(usage(&format!("{flag} writes {}, so its name must end in .{kind}", kind.to_uppercase())));
            } else if is_other && self.video().is_none() {
                return Err(usage("-o writes PNG or video, so its name must end in .png, .mp4 or .webm"));
            }
        }
        if self.fps.is_some() && self.video().is_none() {
            return Err(usage("--fps is for a video, as in -o flight.mp4; --frames sets the number of pictures"));
        }
        Ok(())
    }

    /// The cameras to draw. Those of a flight come with the seconds since its start.
    fn cameras(&self, world: &mut World) -> hiz_terrain::Result<Vec<(Camera, Option<f64>)>> {
        let (frames, fps) = (self.draw.frames, self.video().map(|_| self.fps.unwrap_or(USUAL_FPS)));
        let named = world.cameras(&self.draw.scene, frames.is_some() || fps.is_some())?;
        let route = match (&named[..], fps) {
            ([], _) => world.route()?,
            ([held], Some(fps)) => {
                let count = frames.unwrap_or((SECONDS_PER_CAMERA * fps).ceil() as u32);
                return Ok((0..count).map(|frame| (*held, Some(f64::from(frame) / fps))).collect());
            }
            (_, Some(_)) => follow::through(&named, SECONDS_PER_CAMERA * (named.len() - 1) as f64),
            (_, None) => {
                frames.into_iter().for_each(|_| tell("warning: --frames is for flights; each --camera gets one frame"));
                return Ok(named.into_iter().map(|camera| (camera, None)).collect());
            }
        };
        let count = frames.map_or(fps.map_or(1.0, |fps| (fps * route.seconds()).round().max(1.0)), f64::from);
        if count > MAX_FRAMES {
            let cause = format!("the video would have {count} frames, past the limit of {MAX_FRAMES}; give --frames");
            return Err(hiz_terrain::Error::Invalid(cause));
        }
        Ok(route.moments(count as u32).map(|seconds| (world.framed(route.at(seconds)), Some(seconds))).collect())
    }
}

pub fn run(args: &RenderArgs) -> crate::error::Result {
    let mut settings = args.draw.settings(args.cull.into())?;
    args.check_names()?;
    let (document, size) = (args.input.document(&args.draw.scene)?, args.draw.size.unwrap_or(FULL_HD));
    let inputs = document.files_read();
    // This refuses before the terrain is read. A flight's own number of frames is checked once it is known.
    let named = args.draw.scene.camera.len();
    overwrite::check(&inputs, args.outputs(if named > 0 { named } else { args.draw.frames.unwrap_or(1) as usize }))?;
    let video = args.video().map(|path| Video::start(path, size, args.fps.unwrap_or(USUAL_FPS))).transpose()?;
    let mut world = open_world(document, &args.draw)?;
    if let Some(path) = &args.save_route {
        let route = if world.has_own_flight() { world.route() } else { world.plan_tour() }?;
        return Ok(output::write_bytes(path, Route::text(route.keys()))?);
    }
    let cameras = args.cameras(&mut world)?;
    overwrite::check(&inputs, args.outputs(cameras.len()))?;
    settings.cull_from = args.cull_from.map(|spot| world.camera_at(spot)).transpose()?.map(|it| world.fitted(it));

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
    world.configure(&mut settings);
    let (true_north, clock) = (world.frame.true_north(), world.document.scene.clock.unwrap_or(0.0));
    let (view, sensor_view, labels) = Default::default();
    let mut writer =
        FrameWriter { args, offscreen, landscape: world.landscape, size, view, sensor_view, labels, video };
    let (progress, mut frames) = (output::progress(cameras.len()), Vec::new());
    for (number, (camera, seconds)) in progress.wrap_iter(cameras.iter()).enumerate() {
        settings.seconds = clock + seconds.unwrap_or(0.0);
        let frame = FrameInRun { number, is_last: number + 1 == cameras.len(), is_in_flight: seconds.is_some() };
        frames.push(writer.write(frame, camera, &settings)?.with_true_north(true_north));
    }
    writer.video.take().map(Video::finish).transpose()?;
    drop(progress);
    if args.json {
        let (adapter, cull) = (writer.offscreen.renderer().adapter_name(), mode_name(writer.view.stats().cull));
        report::print_json(&serde_json::json!({"adapter": adapter, "cull": cull, "frames": frames}))?;
    } else if args.outputs(1).next().is_none() {
        tell("nothing was written: add -o FILE.png, -o FILE.mp4, --depth FILE.pfm or --json");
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
        numbered::file_for(pattern.as_deref()?, self.number, self.is_last)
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
    video: Option<Video>,
}

impl FrameWriter<'_> {
    /// Draws one frame, writes its files, and returns its figures.
    fn write(&mut self, frame: FrameInRun, camera: &Camera, still: &Settings) -> hiz_terrain::Result<FrameReport> {
        let (Self { args, offscreen, landscape, size, view, sensor_view, labels, video }, mut settings) =
            (self, *still);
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
        let path = frame.file(&args.output);
        if path.is_some() || video.is_some() {
            if view.is_cut() && offscreen.renderer().is_temporal(still, *size) {
                offscreen.draw_still(view, landscape, camera, *size, still)?;
            }
            let pixels = labels.add_to(offscreen.color()?, landscape, camera, *size);
            match video {
                Some(video) => video.add(&pixels)?,
                None => path.iter().try_for_each(|path| output::write_png(path, *size, &pixels))?,
            }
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
