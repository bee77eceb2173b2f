//! What the window shows, frame by frame, and what its commands do.

mod figures;

use std::collections::VecDeque;
use std::time::Duration;

use hiz_terrain::{Camera, Cull, DebugView, Lod, Select, Settings, Shading, Sun, Target, Time, View};
use os_display::Quotable;
use web_time::Instant;
use winit::window::Window;

use super::args::WindowArgs;
use super::brush::Brush;
use super::controls::{Command, Motion};
use super::governor::Governor;
use super::graphics::Graphics;
use super::hud::{HISTORY, HudOverlay, Readout, Section};
use super::pilot::Pilot;
use crate::args::{DrawArgs, MODES, PLANT_STAGES, in_mode, mode_name};
use crate::flags::with_flags;
use crate::flight::demo;
use crate::flight::route::Key;
use crate::platform::{self, tell};
use crate::world::World;

/// How often the display's rate is read again. It can change, or the window can move to another display.
const DISPLAY_TIME: Duration = Duration::from_secs(1);
/// How often the HUD's figures are updated. Counting a million plants takes milliseconds.
const FIGURES_TIME: Duration = Duration::from_millis(200);
/// How fast the time of day changes while a key moves the sun.
const HOURS_PER_SECOND: f64 = 1.5;
const SECONDS_BETWEEN_KEYS: f64 = 0.1;

/// What a frame needs of the platform's shell.
pub trait ShellUi {
    fn has_unsaved(&self, session: &Session) -> bool;
    fn paint(&mut self, context: &egui::Context, scale: f32);
}

/// A terrain, and the camera that flies over it.
pub struct Session {
    pub world: World,
    pilot: Pilot,
    /// The demo's tour may set the time of day, since the user has not.
    awaits_evening: bool,
    pub brush: Brush,
}

impl Session {
    pub fn new(mut world: World, draw: &DrawArgs) -> hiz_terrain::Result<Self> {
        world.damage.tolerate();
        world.apply(draw)?;
        let has_demo_tour = world.is_plain_demo() && draw.route.is_none() && draw.has_caves();
        let route = if has_demo_tour { demo::tour() } else { world.route(draw)? };
        let awaits_evening = has_demo_tour && world.time.is_none();
        // Wait for the roots, so that the first picture has ground in it.
        world.landscape.terrain.wait_until_exact(|terrain| terrain.ground(0.0, 0.0))?;
        let (start, mut pilot) = (world.spots(draw).next(), Pilot::new(route, &world.landscape.terrain));
        if let Some(spot) = start {
            let camera = world.camera_at(spot)?;
            pilot.jump(world.aimed(camera), spot, &world.landscape.terrain);
        }
        Ok(Self { pilot, awaits_evening, brush: Brush::new(&world.landscape.terrain), world })
    }
}

pub struct Viewer {
    pub settings: Settings,
    pub session: Session,
    /// The graphics adapter's name, once there is one.
    pub adapter: String,
    draw: DrawArgs,
    /// What `--select` asked for, which holds whenever the GPU path is on.
    select: Select,
    pub view: View,
    governor: Governor,
    has_drawn: bool,
    last_frame: Option<Instant>,
    /// The camera and the sun of the frame before.
    last_pose: Option<(Camera, Sun)>,
    frame_seconds: VecDeque<f64>,
    /// The seconds and the keys of the route that is being recorded.
    pub recording: Option<(f64, Vec<Key>)>,
    /// The messages that the shell has yet to show.
    pub messages: Vec<String>,
    display_asked: Option<Instant>,
    shows_hud: bool,
    figures: Option<(Instant, Vec<Section>)>,
    is_still: bool,
    title: String,
}

/// No material or plant is ready for the first picture, so it shows bare terrain anyway. With these settings it waits
/// neither for the driver to compile the GPU's cull, nor behind the jobs that make materials and plants.
fn for_first_picture(mut settings: Settings) -> Settings {
    (settings.cull, settings.select, settings.shading) = (Cull::Cpu, Select::Cpu, Shading::Flat);
    (settings.layers.plants, settings.debug) = (false, None);
    settings
}

impl Viewer {
    pub fn new(session: Session, mut settings: Settings, args: &WindowArgs) -> Self {
        let WindowArgs { target_fps, no_hud, still, ref draw, .. } = *args;
        settings.time_passes = true;
        session.world.configure(&mut settings, draw);
        Self {
            select: settings.select,
            view: View::default(),
            governor: Governor::new(target_fps),
            has_drawn: false,
            last_frame: None,
            last_pose: None,
            frame_seconds: VecDeque::new(),
            recording: None,
            messages: Vec::new(),
            display_asked: None,
            shows_hud: !no_hud,
            figures: None,
            is_still: still,
            adapter: String::new(),
            title: String::new(),
            settings,
            session,
            draw: draw.clone(),
        }
    }

    pub fn attach(&mut self, graphics: &Graphics) -> hiz_terrain::Result<()> {
        self.adapter = graphics.renderer.adapter_name().into();
        self.show_caveats();
        match graphics.renderer.resolve(&self.settings) {
            // An address may come from someone whose browser has WebGPU.
            Err(_) if cfg!(target_family = "wasm") => self.settings = in_mode(self.settings, Cull::Cpu),
            works => _ = works?,
        }
        self.session.world.fit(graphics.renderer.max_tiles())
    }

    /// Shows what was assumed about the terrain, which is on stderr already.
    fn show_caveats(&mut self) {
        if !self.session.world.caveats.is_empty() {
            self.messages.push(with_flags(self.session.world.caveats.join("\n")));
        }
    }

    /// Lets go of all that belongs to the device.
    pub fn detach(&mut self) {
        (self.view, self.last_frame) = (View::default(), None);
    }

    /// Flies over another terrain.
    pub fn begin(&mut self, session: Session, graphics: &Graphics) -> hiz_terrain::Result<()> {
        self.settings.cull_from = None;
        session.world.configure(&mut self.settings, &self.draw);
        self.session = session;
        self.notify(format!("opened {}", self.session.world.name.maybe_quote()));
        self.show_caveats();
        self.session.world.fit(graphics.renderer.max_tiles())
    }

    /// Shows a line until the user dismisses it, and prints it.
    pub fn notify(&mut self, line: impl Into<String>) {
        let line = with_flags(line.into());
        tell(&line);
        self.messages.push(line);
    }

    /// Whether tiles or caves are on their way.
    pub fn is_loading(&self) -> bool {
        let landscape = &self.session.world.landscape;
        landscape.terrain.is_loading() || landscape.caves.as_ref().is_some_and(hiz_terrain::Caves::is_building)
    }

    /// The date and time, if the sun is the real one.
    pub fn moment(&self) -> Option<hiz_terrain::Moment> {
        if let Some((Time::Real(moment), _)) = self.session.world.time { Some(moment) } else { None }
    }

    pub fn camera(&self) -> Camera {
        self.draw.fitted(self.session.pilot.camera)
    }

    pub fn apply_command(&mut self, command: Command, graphics: &mut Graphics) -> hiz_terrain::Result<()> {
        let cull = graphics.renderer.resolve(&self.settings)?;
        let has_chunks = self.view.stats().chunks.after_search > 0;
        let (camera, settings, pilot) = (self.camera(), &mut self.settings, &mut self.session.pilot);
        match command {
            Command::NextCullMode => {
                let next = MODES.into_iter().cycle().skip_while(|&mode| mode != cull).nth(1).unwrap_or(Cull::Cpu);
                let works = graphics.renderer.resolve(&in_mode(*settings, next));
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
            Command::Jump(spot) => match self.session.world.camera_at(spot) {
                Ok(camera) => pilot.jump(camera, spot, &self.session.world.landscape.terrain),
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
            Command::NextBrush => self.session.brush.next_kind(),
            Command::NextMaterial => self.session.brush.next_material(),
            Command::ResizeBrush(factor) => self.session.brush.resize(factor, &self.session.world.landscape.terrain),
            Command::Undo => self.session.brush.undo(&mut self.session.world.landscape)?,
            Command::Hud => self.shows_hud = !self.shows_hud,
            Command::LoseDevice => graphics.device.destroy(),
            Command::Keep(_) | Command::Quit => {}
        }
        Ok(())
    }

    fn advance(&mut self, motion: Motion, size: [u32; 2]) {
        let seconds = self.last_frame.replace(Instant::now()).map(|last| last.elapsed().as_secs_f64());
        if let Some(seconds) = seconds {
            // Frozen culling is studied at one quality.
            if self.settings.cull_from.is_none() {
                let pose = Some((self.session.pilot.camera, self.settings.sun));
                let is_still = std::mem::replace(&mut self.last_pose, pose) == pose && !motion.is_brushing;
                self.governor.follow(seconds, is_still);
            }
            self.frame_seconds.push_back(seconds);
            self.frame_seconds.drain(..self.frame_seconds.len().saturating_sub(HISTORY));
        }
        let step = seconds.unwrap_or(0.0).min(0.25);
        self.settings.seconds += if self.is_still { 0.0 } else { step };
        let Session { pilot, awaits_evening, world, .. } = &mut self.session;
        *awaits_evening &= motion.time == 0.0;
        if *awaits_evening && pilot.is_touring {
            self.settings.sun = demo::evening_sun(&pilot.camera).unwrap_or(self.settings.sun);
        }
        let hours = HOURS_PER_SECOND * motion.time * step;
        match &mut world.time {
            _ if hours == 0.0 => {}
            Some((Time::Real(moment), _)) => {
                *moment = moment.after((3600.0 * hours).round());
                self.settings.sun = moment.sun(world.frame).unwrap_or(self.settings.sun);
            }
            _ => self.settings.sun = Sun::at(rounded_hour(self.settings.sun.hour() + hours)),
        }
        pilot.advance(step, motion, &world.landscape.terrain);
        if pilot.is_touring {
            pilot.camera = world.aimed(pilot.camera);
        }
        let (camera, Session { world, brush, .. }) = (self.camera(), &mut self.session);
        brush.aim(&world.landscape.terrain, &camera, motion.aim, size);
        if let Err(error) = brush.work(&mut world.landscape, motion.is_brushing, step) {
            self.notify(format!("error: {error}"));
        }
        if let Some((time, keys)) = &mut self.recording {
            *time += seconds.unwrap_or(0.0);
            if keys.last().is_none_or(|last| *time - last.time >= SECONDS_BETWEEN_KEYS) {
                keys.push(Key::new(*time, &self.session.pilot.camera));
            }
        }
    }

    /// Draws and presents a frame. Returns false if the window cannot be drawn to just now.
    pub fn frame(
        &mut self,
        graphics: &mut Graphics,
        window: &Window,
        shell: &mut impl ShellUi,
        motion: Motion,
    ) -> hiz_terrain::Result<bool> {
        if self.display_asked.is_none_or(|since| since.elapsed() >= DISPLAY_TIME) {
            self.display_asked = Some(Instant::now());
            platform::display_hertz(window).into_iter().for_each(|hertz| self.governor.limit_to(hertz));
        }
        self.advance(motion, graphics.size());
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
        let is_first = !std::mem::replace(&mut self.has_drawn, true);
        graphics.renderer.postpones_precompile = is_first;
        if is_first {
            settings = for_first_picture(settings);
        }
        settings.render_scale = (settings.render_scale * quality.scale).max(0.3);
        let (full_size, size) = (graphics.size(), settings.drawn_size(graphics.size()));
        // The roots are in, so what fails here is a block volume, which is then left out.
        if let Err(error) = self.session.world.landscape.update() {
            self.notify(format!("warning: {error}"));
        }
        self.messages.extend(self.session.world.damage.take_warnings());
        graphics.renderer.prepare(&mut self.view, &mut self.session.world.landscape, &camera, full_size, &settings)?;

        // The CPU cull runs meanwhile.
        self.figures.take_if(|(since, _)| !self.shows_hud || since.elapsed() >= FIGURES_TIME);
        if self.shows_hud && self.figures.is_none() {
            self.figures = Some((Instant::now(), self.figures(&settings, size)));
        }
        let (mark, cull) = (if shell.has_unsaved(&self.session) { "*" } else { "" }, mode_name(self.view.stats().cull));
        let title = format!("{mark}{} - cull {cull} - hiz-terrain", self.session.world.name);
        let (frame_seconds, target_fps) = (&self.frame_seconds, self.governor.target_fps());
        let sections = self.figures.as_ref().map(|(_, sections)| &sections[..]);
        let readout =
            sections.map(|sections| Readout { title: &self.session.world.name, sections, frame_seconds, target_fps });
        let clip_from_world = glam::Mat4::from_cols_array_2d(&self.view.clip_from_world().unwrap_or_default());
        let outline = self.session.brush.outline(&self.session.world.landscape.terrain, &camera, clip_from_world);
        let overlay = HudOverlay { readout, outline, seen: Some((&self.session.world, camera)) };
        let zoom = window.scale_factor() as f32;
        let paint_shell = |context: &egui::Context, scale| shell.paint(context, scale);
        let shapes =
            graphics.painter.lay_out(&graphics.device, &graphics.queue, full_size, zoom, &overlay, paint_shell);

        let screen = surface.texture.create_view(&Default::default());
        let [color, depth] = graphics.targets(&screen, size, settings.samples);
        let mut target = Target::new(&color, &depth);
        target.resolve = Some(&screen).filter(|_| settings.samples > 1);
        let mut encoder = graphics.device.create_command_encoder(&Default::default());
        graphics.renderer.draw(&mut self.view, &mut encoder, target)?;
        graphics.painter.record(&graphics.device, &graphics.queue, &mut encoder, &screen, &shapes);
        graphics.submit(encoder);
        window.pre_present_notify();
        graphics.queue.present(surface);
        if title != self.title {
            window.set_title(&title);
            self.title = title;
        }
        Ok(true)
    }
}

/// Rounds the time of day to so few digits that `--time` can repeat it exactly.
pub fn rounded_hour(hour: f64) -> f64 {
    (hour.rem_euclid(24.0) * 1e4).round() / 1e4
}

/// The debug view of a mode's coarse depth, if it has one.
fn depth_view(cull: Cull) -> Option<DebugView> {
    match cull {
        Cull::Gpu => Some(DebugView::Pyramid(0)),
        Cull::Cpu => Some(DebugView::CpuBuffer),
        _ => None,
    }
}
