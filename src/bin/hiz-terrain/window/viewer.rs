//! What the window shows, frame by frame, and what its commands do.

mod figures;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use hiz_terrain::{Camera, Cull, DebugView, Lod, Offscreen, Select, Settings, Sun, Target, View};
use winit::window::Window;

use super::controls::{Command, Motion};
use super::governor::Governor;
use super::graphics::Graphics;
use super::hud::{HISTORY, Readout};
use super::pilot::Pilot;
use crate::args::{DrawArgs, MODES, PLANT_STAGES, in_mode, mode_name};
use crate::flight::route::{Key, Route};
use crate::input::InputArgs;
use crate::output::{tell, write_png};
use crate::world::World;

const NOTICE_TIME: Duration = Duration::from_secs(8);
/// While a key moves the sun.
const HOURS_PER_SECOND: f64 = 1.5;
const SECONDS_BETWEEN_KEYS: f64 = 0.1;

/// A terrain, and the camera that flies over it.
pub struct Trip {
    world: World,
    pilot: Pilot,
}

impl Trip {
    pub fn open(input: &InputArgs, draw: &DrawArgs) -> hiz_terrain::Result<Self> {
        let mut world = World::open(input)?;
        let (start, route) = (world.cameras(draw)?.first().copied(), world.route(draw)?);
        let passes_caves = world.has_demo_caves && draw.route.is_none() && draw.has_caves();
        let route = if passes_caves { crate::caves::with_caves(&route) } else { route };
        // The first picture has ground in it.
        world.landscape.terrain.wait_for_ground(0.0, 0.0)?;
        Ok(Self { pilot: Pilot::new(route, start, &world.landscape.terrain), world })
    }
}

pub struct Viewer {
    pub settings: Settings,
    trip: Trip,
    draw: DrawArgs,
    /// What `--select` asked for, which holds whenever the GPU path is on.
    select: Select,
    view: View,
    governor: Governor,
    last_frame: Option<Instant>,
    frame_seconds: VecDeque<f64>,
    recording: Option<(Instant, Vec<Key>)>,
    notice: Option<(Instant, String)>,
    shows_hud: bool,
    title: String,
}

/// The first name of the form `stem-N.extension` that is free in the current folder.
fn unused_name(stem: &str, extension: &str) -> PathBuf {
    (1..)
        .map(|number| PathBuf::from(format!("{stem}-{number}.{extension}")))
        .find(|path| !path.exists())
        .unwrap_or_default()
}

impl Viewer {
    pub fn new(trip: Trip, mut settings: Settings, draw: DrawArgs, target_fps: f64) -> Self {
        (settings.time_passes, settings.sun) = (true, trip.world.sun(&draw));
        Self {
            select: settings.select,
            view: View::default(),
            governor: Governor::new(target_fps),
            last_frame: None,
            frame_seconds: VecDeque::new(),
            recording: None,
            notice: None,
            shows_hud: true,
            title: String::new(),
            settings,
            trip,
            draw,
        }
    }

    pub fn attach(&mut self, graphics: &Graphics, window: &Window) -> hiz_terrain::Result<()> {
        if let Some(millihertz) =
            window.current_monitor().and_then(|monitor| monitor.refresh_rate_millihertz()).filter(|&rate| rate > 0)
        {
            self.governor.limit_to(f64::from(millihertz) / 1000.0);
        }
        self.show_caveats();
        self.trip.world.fit(graphics.renderer.max_tiles())
    }

    /// Shows what was assumed about the terrain, which is on stderr already.
    fn show_caveats(&mut self) {
        if !self.trip.world.caveats.is_empty() {
            self.notice = Some((Instant::now(), self.trip.world.caveats.join("\n")));
        }
    }

    /// Lets go of all that belongs to the device.
    pub fn detach(&mut self) {
        (self.view, self.last_frame) = (View::default(), None);
    }

    /// Flies over another terrain.
    pub fn begin(&mut self, trip: Trip, graphics: &Graphics) -> hiz_terrain::Result<()> {
        self.stop_recording()?;
        (self.settings.sun, self.settings.cull_from) = (trip.world.sun(&self.draw), None);
        self.trip = trip;
        self.notify(format!("opened {}", self.trip.world.name));
        self.show_caveats();
        self.trip.world.fit(graphics.renderer.max_tiles())
    }

    /// Shows a line for a few seconds, and prints it.
    pub fn notify(&mut self, line: impl Into<String>) {
        tell(&self.notice.insert((Instant::now(), line.into())).1);
    }

    fn camera(&self) -> Camera {
        self.draw.fitted(self.trip.pilot.camera)
    }

    pub fn obey(&mut self, command: Command, graphics: &mut Graphics) -> hiz_terrain::Result<()> {
        let cull = graphics.renderer.resolve(self.settings.cull)?;
        let has_chunks = self.view.stats().chunks.after_search > 0;
        let (camera, settings, pilot) = (self.camera(), &mut self.settings, &mut self.trip.pilot);
        match command {
            Command::NextCullMode => {
                let next = MODES.into_iter().cycle().skip_while(|&mode| mode != cull).nth(1).unwrap_or(Cull::Cpu);
                let works = graphics.renderer.resolve(next);
                settings.select = self.select;
                *settings = in_mode(*settings, works.clone().unwrap_or(Cull::Cpu));
                settings.debug = match (settings.debug, settings.cull) {
                    (Some(DebugView::Pyramid(_) | DebugView::CpuBuffer), cull) => depth_view(cull),
                    (other, _) => other,
                };
                works.map(drop).unwrap_or_else(|reason| self.notify(reason.to_string()));
            }
            Command::NextLodRule => {
                settings.lod =
                    if settings.lod == Lod::Distance { Lod::Error(self.draw.pixel_error) } else { Lod::Distance };
            }
            Command::NextDebugView => {
                settings.debug = match settings.debug {
                    None => Some(DebugView::Lod),
                    Some(DebugView::Lod) => Some(DebugView::Clusters),
                    Some(DebugView::Clusters) => Some(DebugView::Wireframe),
                    Some(DebugView::Wireframe) => Some(DebugView::Pages),
                    Some(DebugView::Pages) if has_chunks => Some(DebugView::CaveSearch),
                    Some(DebugView::CaveSearch) => Some(DebugView::CaveBoxes(0)),
                    Some(DebugView::Pages | DebugView::CaveBoxes(_)) => depth_view(cull),
                    Some(_) => None,
                };
            }
            Command::NextCaveSearch => self.draw.caves.next_search(&mut settings.cave_culling),
            Command::CaveOcclusion => settings.cave_culling.occlusion ^= true,
            Command::PyramidLevel(step) if let Some(DebugView::CaveBoxes(level)) = &mut settings.debug => {
                *level = level.saturating_add_signed(step).min(4);
            }
            Command::PyramidLevel(step) => {
                let top = graphics.size().into_iter().max().unwrap_or(1).next_power_of_two().ilog2().saturating_sub(3);
                let level = if let Some(DebugView::Pyramid(level)) = settings.debug {
                    level.saturating_add_signed(step)
                } else {
                    0
                };
                settings.debug =
                    if cull == Cull::Gpu { Some(DebugView::Pyramid(level.min(top))) } else { depth_view(cull) };
            }
            Command::Jump(spot) => match self.trip.world.camera_at(spot) {
                Ok(camera) => pilot.jump(camera),
                Err(reason) => self.notify(reason.to_string()),
            },
            Command::NextPlantStage => {
                settings.plant_cull =
                    PLANT_STAGES.into_iter().find(|&stage| stage > settings.plant_cull).unwrap_or(PLANT_STAGES[0]);
            }
            Command::OutlineHidden => settings.outline_hidden_plants = !settings.outline_hidden_plants,
            Command::Tour => pilot.is_touring = !pilot.is_touring,
            Command::Freeze => settings.cull_from = settings.cull_from.xor(Some(camera)),
            Command::Ghost => pilot.is_ghost = !pilot.is_ghost,
            Command::Screenshot => self.screenshot(graphics)?,
            Command::Record if self.recording.is_some() => self.stop_recording()?,
            Command::Record => self.recording = Some((Instant::now(), vec![Key::new(0.0, &camera)])),
            Command::Hud => self.shows_hud = !self.shows_hud,
            Command::LoseDevice => graphics.device.destroy(),
            Command::Quit => {}
        }
        Ok(())
    }

    /// At the window's full size and quality whatever the governor chose, and without the HUD.
    fn screenshot(&mut self, graphics: &Graphics) -> hiz_terrain::Result<()> {
        let (camera, size, landscape) = (self.camera(), graphics.size(), &mut self.trip.world.landscape);
        let mut offscreen = Offscreen::on_device(&graphics.adapter, &graphics.device, &graphics.queue);
        offscreen.wait_for(landscape, &camera, size, &self.settings)?;
        let mut view = View::default();
        // The GPU path's red boxes are those of the frame before, which needs a pyramid itself.
        for _ in 0..if self.settings.cull_from.is_some() { 3 } else { 1 } {
            offscreen.draw(&mut view, landscape, &camera, size, &self.settings)?;
        }
        let path = unused_name("screenshot", "png");
        write_png(&path, size, &offscreen.color()?)?;
        let [x, y, z, yaw, pitch] = Key::new(0.0, &camera).camera;
        self.notify(format!("saved {} from --camera {x:.1},{y:.1},{z:.1},{yaw:.1},{pitch:.1}", path.display()));
        Ok(())
    }

    pub fn stop_recording(&mut self) -> hiz_terrain::Result<()> {
        if let Some([first, rest @ ..]) = self.recording.take().as_ref().map(|(_, keys)| keys.as_slice()) {
            let path = unused_name("route", "json");
            Route::new(*first, rest.iter().copied()).write(&path)?;
            self.notify(format!("saved {0}; fly it with --route {0}", path.display()));
        }
        Ok(())
    }

    fn advance(&mut self, motion: Motion) {
        let seconds = self.last_frame.replace(Instant::now()).map(|last| last.elapsed().as_secs_f64());
        if let Some(seconds) = seconds {
            // Frozen culling is studied at one quality.
            if self.settings.cull_from.is_none() {
                self.governor.observe(seconds);
            }
            self.frame_seconds.push_back(seconds);
            self.frame_seconds.drain(..self.frame_seconds.len().saturating_sub(HISTORY));
        }
        let step = seconds.unwrap_or(0.0).min(0.25);
        self.settings.seconds += step;
        if motion.time != 0.0 {
            self.settings.sun = Sun::at(self.settings.sun.hour() + HOURS_PER_SECOND * motion.time * step);
        }
        self.trip.pilot.advance(step, motion, &self.trip.world.landscape.terrain);
        if let Some((start, keys)) = &mut self.recording {
            let time = start.elapsed().as_secs_f64();
            if keys.last().is_none_or(|last| time - last.time >= SECONDS_BETWEEN_KEYS) {
                keys.push(Key::new(time, &self.trip.pilot.camera));
            }
        }
    }

    /// Draws and presents a frame. Returns false if the window cannot be drawn to just now.
    pub fn frame(&mut self, graphics: &mut Graphics, window: &Window, motion: Motion) -> hiz_terrain::Result<bool> {
        self.advance(motion);
        let Some(surface) = graphics.acquire(window) else {
            self.last_frame = None;
            return Ok(false);
        };
        let (quality, mut settings, camera) = (self.governor.quality(), self.settings, self.camera());
        if let Lod::Error(pixels) = &mut settings.lod {
            *pixels *= quality.error_factor;
        }
        settings.plant_reach = quality.error_factor.recip();
        settings.pages_per_frame = (f64::from(settings.pages_per_frame) * quality.scale.powi(2)).ceil() as u32;
        let size = graphics.size().map(|side| (f64::from(side) * quality.scale).ceil() as u32);
        self.trip.world.landscape.update()?;
        graphics.renderer.prepare(&mut self.view, &mut self.trip.world.landscape, &camera, size, &settings)?;

        // The CPU cull runs meanwhile.
        let sections = self.shows_hud.then(|| self.figures(graphics, &settings, size));
        let title = format!("{} - cull {} - hiz-terrain", self.trip.world.name, mode_name(self.view.stats().cull));
        let (frame_seconds, target_fps) = (&self.frame_seconds, self.governor.target_fps());
        let readout =
            sections.map(|sections| Readout { title: &self.trip.world.name, sections, frame_seconds, target_fps });
        let notice =
            self.notice.as_ref().filter(|(since, _)| since.elapsed() < NOTICE_TIME).map(|(_, line)| line.as_str());
        let (full_size, zoom) = (graphics.size(), window.scale_factor() as f32);
        let shapes =
            graphics.painter.lay_out(&graphics.device, &graphics.queue, full_size, zoom, readout.as_ref(), notice);

        let screen = surface.texture.create_view(&Default::default());
        let [color, depth] = graphics.targets(&screen, size);
        let mut encoder = graphics.device.create_command_encoder(&Default::default());
        graphics.renderer.draw(&mut self.view, &mut encoder, Target::new(&color, &depth))?;
        graphics.stretch(&mut encoder, &color, &screen);
        graphics.painter.record(&graphics.device, &graphics.queue, &mut encoder, &screen, &shapes);
        graphics.queue.submit([encoder.finish()]);
        window.pre_present_notify();
        graphics.queue.present(surface);
        if title != self.title {
            window.set_title(&title);
            self.title = title;
        }
        Ok(true)
    }
}

/// The debug view of a mode's coarse depth, if it has one.
fn depth_view(cull: Cull) -> Option<DebugView> {
    match cull {
        Cull::Gpu => Some(DebugView::Pyramid(0)),
        Cull::Cpu => Some(DebugView::CpuBuffer),
        _ => None,
    }
}
