//! What the window shows, frame by frame.

mod commands;
mod figures;

use std::collections::VecDeque;
use std::time::Duration;

use glam::{DVec2, DVec3, Vec3Swizzles};
use hiz_terrain::{Camera, Cull, Lens, Lod, Result, Scene, Select, Settings, Shading, Sun, Target, View, Viewpoint};
use web_time::Instant;
use winit::window::Window;

pub(super) use self::figures::{CullReport, Section};
use super::args::WindowArgs;
use super::controls::{Command, Gesture, Motion};
use super::governor::Governor;
use super::graphics::Graphics;
use super::interface::Interface;
use super::opener::{ChosenFiles, Opener, Opening};
use super::pilot::Navigation;
use super::session::Session;
use crate::args::{in_mode, mode_name};
use crate::caves::CaveArgs;
use crate::flags::with_flags;
use crate::flight::demo;
use crate::flight::route::Key;
use crate::flight::spot::Spot;
use crate::platform::{self, Shell, tell};

/// How often the display's rate is read again. It can change, or the window can move to another display.
const DISPLAY_TIME: Duration = Duration::from_secs(1);
/// How fast the time of day changes while a key moves the sun.
const HOURS_PER_SECOND: f64 = 1.5;
const SECONDS_BETWEEN_KEYS: f64 = 0.1;

/// The frames whose times are kept.
pub const HISTORY: usize = 120;

pub struct Viewer {
    pub settings: Settings,
    pub session: Session,
    /// Counts the terrains that have been on show, and the changes to their assets.
    pub(super) generation: u64,
    pub opener: Opener,
    /// The graphics adapter's name, once there is one.
    pub adapter: String,
    caves: CaveArgs,
    /// What `--select` asked for, which holds whenever the GPU path is on.
    select: Select,
    pub view: View,
    pub(super) governor: Governor,
    /// The frame rate that the governor was asked for, or 0.
    pub target_fps: f64,
    has_drawn: bool,
    last_frame: Option<Instant>,
    /// The camera and the sun of the frame before.
    last_pose: Option<(Camera, Sun)>,
    pub(super) frame_seconds: VecDeque<f64>,
    /// The seconds and the keys of the route that is being recorded.
    pub recording: Option<(f64, Vec<Key>)>,
    /// The messages that the shell has yet to show, and how many of the world's warnings have been among them.
    pub messages: Vec<String>,
    warnings_shown: usize,
    /// What the interface asks for: commands, and motion for the next frame.
    pub(super) commands: Vec<Command>,
    pub(super) motion: Motion,
    display_asked: Option<Instant>,
    pub shows_interface: bool,
    pub is_still: bool,
    /// Frames are drawn at full quality and the clock stands, for a screenshot.
    pub holds_picture: bool,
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
    pub fn new(mut session: Session, mut settings: Settings, args: &WindowArgs) -> Self {
        let WindowArgs { target_fps, no_hud, still, navigation, ref draw, .. } = *args;
        (settings.time_passes, session.pilot.navigation) = (true, navigation);
        settings.seconds = session.world.document.scene.clock.unwrap_or(0.0);
        session.world.configure(&mut settings);
        let mut viewer = Self {
            select: settings.select,
            generation: 0,
            opener: Opener::new(&draw.scene),
            view: View::default(),
            governor: Governor::new(target_fps),
            has_drawn: false,
            last_frame: None,
            last_pose: None,
            frame_seconds: VecDeque::new(),
            recording: None,
            messages: Vec::new(),
            warnings_shown: 0,
            commands: Vec::new(),
            motion: Motion::default(),
            display_asked: None,
            shows_interface: !no_hud,
            is_still: still,
            holds_picture: false,
            adapter: String::new(),
            title: String::new(),
            caves: draw.caves.clone(),
            target_fps,
            settings,
            session,
        };
        viewer.tell_of_guessed_scale();
        viewer
    }

    pub fn attach(&mut self, graphics: &Graphics) -> Result<()> {
        self.adapter = graphics.renderer.adapter_name().into();
        match graphics.renderer.resolve(&self.settings) {
            // An address may come from someone whose browser has WebGPU.
            Err(_) if cfg!(target_family = "wasm") => self.settings = in_mode(self.settings, Cull::Cpu),
            works => _ = works?,
        }
        self.session.world.fit(graphics.renderer.max_tiles())
    }

    fn tell_of_guessed_scale(&mut self) {
        let is_guess = |note: &String| note.contains("spacing") || note.starts_with("samples of");
        if self.session.world.info.assumptions.iter().any(is_guess) {
            let name = self.session.world.document.name();
            self.messages.push(format!("{name} does not give its scale, so one was assumed. “Scale” changes it."));
        }
    }

    /// Lets go of all that belongs to the device.
    pub fn detach(&mut self) {
        (self.view, self.last_frame) = (View::default(), None);
    }

    /// Shows another terrain, and adds files to it.
    pub fn begin(&mut self, session: Session, files: ChosenFiles, graphics: &Graphics) -> Result<()> {
        let old = std::mem::replace(&mut self.session, session);
        self.opener.forget_assets();
        (self.settings.cull_from, self.opener.to_add, self.warnings_shown) = (None, Some(files), 0);
        self.generation += 1;
        if self.session.continues {
            self.carry_view_from(&old);
        } else {
            let Session { pilot, world, .. } = &mut self.session;
            pilot.navigation =
                if old.pilot.navigation == Navigation::Fly { Navigation::Fly } else { Navigation::Orbit };
            self.settings.seconds = world.document.scene.clock.unwrap_or(0.0);
            if pilot.is_touring && !world.is_demo && !world.has_own_flight() {
                self.commands.push(Command::Jump(Spot::Preset { kind: Viewpoint::Aerial, turn: 0.0 }));
            }
            self.notify(format!("opened {}", self.session.world.document.name()));
            self.tell_of_guessed_scale();
        }
        self.view.cut();
        self.session.world.fit(graphics.renderer.max_tiles())
    }

    /// Puts the camera over the same part of a terrain whose scale may have changed.
    fn carry_view_from(&mut self, old: &Session) {
        let terrains = [&old.world, &self.session.world].map(|world| &world.landscape.terrain);
        let [before, now] = terrains.map(|terrain| DVec2::from(terrain.layout().extent()));
        let (eye, stretch) = (DVec3::from(old.pilot.camera.position), now / before);
        // The ground that is looked at stays in its place in the picture.
        let anchor = old.pilot.point_ahead(terrains[0]).unwrap_or(eye).xz().clamp(DVec2::ZERO, before);
        let [from, to] = [(terrains[0], anchor), (terrains[1], anchor * stretch)]
            .map(|(terrain, at)| DVec3::new(at.x, terrain.coarse_ground_height(at.x, at.y).unwrap_or(0.0), at.y));
        let mut moved = to + (eye - from) * DVec3::new(stretch.x, stretch.max_element(), stretch.y);
        let [depth, new_depth] = [(terrains[0], eye), (terrains[1], moved)]
            .map(|(terrain, at)| terrain.coarse_ground_height(at.x, at.z).map_or(f64::MIN, |ground| ground - at.y));
        moved.y += if new_depth > depth.max(0.0) { new_depth - depth.max(-0.02 * now.max_element()) } else { 0.0 };
        let pilot = &mut self.session.pilot;
        pilot.stop();
        (pilot.camera, pilot.navigation, pilot.is_touring) =
            (old.pilot.camera, old.pilot.navigation, old.pilot.is_touring);
        pilot.camera.position = moved.into();
    }

    /// Reads the terrain on show again, with these options. The view carries on.
    pub fn reopen(&mut self, options: hiz_terrain::ReadOptions) {
        let mut document = self.session.world.document.clone();
        let scene = &mut document.scene;
        if scene.options != options && scene.edits.take().is_some() {
            self.notify("the scene's edits were made at another scale, so they are left out; its file still has them");
        }
        (scene.options, scene.camera, scene.look_at) = (options, None, None);
        self.opener.open(Opening::Again(document.into()));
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

    pub fn camera(&self) -> Camera {
        self.session.world.fitted(self.session.pilot.camera)
    }

    #[cfg(target_family = "wasm")]
    pub fn navigation(&self) -> Navigation {
        self.session.pilot.navigation
    }

    /// The scene that gives the picture on show.
    pub fn scene(&self) -> Scene {
        let mut scene = self.session.scene();
        scene.clock = Some((self.settings.seconds * 100.0).round() / 100.0).filter(|&seconds| seconds > 0.0);
        if let Lens::OffCentre { min, max, .. } = self.camera().lens {
            scene.fov = Some((max[1].atan() - min[1].atan()).to_degrees());
        }
        scene
    }

    /// The same, after the camera has been stopped, and it and the clock have been rounded as they are written.
    pub fn scene_to_keep(&mut self) -> Scene {
        self.session.pilot.stop();
        let (scene, camera) = (self.scene(), &mut self.session.pilot.camera);
        let [x, y, z, yaw, pitch] = Key::new(0.0, camera).rounded().camera;
        (camera.position, camera.yaw, camera.pitch, self.settings.seconds) =
            ([x, y, z], yaw, pitch, scene.clock.unwrap_or(0.0));
        scene
    }

    /// Takes in the files that have been read, and those that are to be added.
    pub(super) fn follow_scene(&mut self) {
        let Session { world, pilot, .. } = &mut self.session;
        if let Some(files) = self.opener.to_add.take() {
            let extent = DVec2::from(world.landscape.terrain.layout().extent());
            let ahead = pilot.point_ahead(&world.landscape.terrain).map(|point| point.xz());
            let at = ahead.filter(|at| *at == at.clamp(DVec2::ZERO, extent)).unwrap_or(extent / 2.0);
            files.add_to(&mut world.document.scene, &format!("{:.1},+0,{:.1}", at.x, at.y));
        }
        match self.opener.follow_scene(world) {
            Ok(has_changed) => self.generation += u64::from(has_changed),
            Err(error) => self.notify(format!("error: {error}")),
        }
        let warnings = &self.session.world.warnings;
        self.messages
            .extend(warnings[std::mem::replace(&mut self.warnings_shown, warnings.len())..].iter().map(with_flags));
    }

    fn advance(&mut self, mut motion: Motion) {
        let Motion { thrust, gestures, .. } = std::mem::take(&mut self.motion);
        motion.takes_over |= thrust != DVec3::ZERO || !gestures.is_empty();
        motion.thrust += thrust;
        motion.is_brushing &= self.session.brush.kind.is_some();
        if self.session.brush.kind.is_some() {
            motion.gestures.retain(|gesture| !matches!(gesture, Gesture::Drag { .. } | Gesture::GoTo(_)));
        }
        motion.gestures.extend(gestures);
        self.motion.size = motion.size;
        let seconds = self.last_frame.replace(Instant::now()).map(|last| last.elapsed().as_secs_f64());
        if let Some(seconds) = seconds {
            // Frozen culling is studied at one quality, and the frames of a screenshot are slower than others.
            if self.settings.cull_from.is_none() && !self.holds_picture {
                let pose = Some((self.session.pilot.camera, self.settings.sun));
                let is_still = std::mem::replace(&mut self.last_pose, pose) == pose && !motion.is_brushing;
                self.governor.follow(seconds, is_still);
            }
            self.frame_seconds.push_back(seconds);
            self.frame_seconds.drain(..self.frame_seconds.len().saturating_sub(HISTORY));
        }
        let step = seconds.unwrap_or(0.0).min(0.25);
        self.settings.seconds += if self.is_still || self.holds_picture { 0.0 } else { step };
        self.move_sun(HOURS_PER_SECOND * motion.time * step);
        let Session { pilot, world, brush, .. } = &mut self.session;
        pilot.camera = world.fitted(pilot.camera);
        pilot.advance(step, &motion, &world.landscape.terrain);
        if let Lens::Orthographic(height) = pilot.camera.lens {
            world.document.scene.ortho = Some(height);
        }
        if pilot.is_touring {
            pilot.camera = world.aimed(pilot.camera);
        }
        world.configure(&mut self.settings);
        brush.aim(&world.landscape.terrain, &pilot.camera, motion.cursor, motion.size);
        let ends_drag = brush.is_held() && !motion.is_brushing;
        let worked = brush.work(&mut world.landscape, motion.is_brushing, step);
        if motion.is_brushing || ends_drag {
            pilot.rise_with_ground(&world.landscape.terrain);
        }
        if let Err(error) = worked.and_then(|()| if ends_drag { world.place_models() } else { Ok(()) }) {
            self.notify(format!("error: {error}"));
        }
        if let Some((time, keys)) = &mut self.recording {
            *time += seconds.unwrap_or(0.0);
            if keys.last().is_none_or(|last| *time - last.time >= SECONDS_BETWEEN_KEYS) {
                keys.push(Key::new(*time, &self.session.pilot.camera));
            }
        }
    }

    fn move_sun(&mut self, hours: f64) {
        let Session { pilot, awaits_evening, world, .. } = &mut self.session;
        let scene = &mut world.document.scene;
        *awaits_evening &= scene.time.is_none();
        match &mut scene.moment {
            None if *awaits_evening && pilot.is_touring => scene.time = demo::evening_sun(&pilot.camera),
            _ if hours == 0.0 => {}
            Some(moment) => *moment = moment.after((3600.0 * hours).round()),
            // It is rounded to so few digits that `--time` can repeat it exactly.
            None => {
                scene.time = Some(Sun::at(((self.settings.sun.hour() + hours).rem_euclid(24.0) * 1e4).round() / 1e4))
            }
        }
    }

    /// The settings for the next frame, at the quality that the governor allows.
    fn governed_settings(&self) -> Settings {
        if self.holds_picture {
            return self.settings;
        }
        let (quality, mut settings) = (self.governor.quality(), self.settings);
        if let Lod::Error(pixels) = &mut settings.lod {
            *pixels *= quality.error_factor;
        }
        settings.plant_reach = quality.error_factor.recip();
        settings.pages_per_frame = (f64::from(settings.pages_per_frame) * quality.scale.powi(2)).ceil() as u32;
        settings.render_scale = (settings.render_scale * quality.scale).max(0.3);
        if self.has_drawn { settings } else { for_first_picture(settings) }
    }

    /// Draws and presents a frame. Returns false if the window cannot be drawn to just now.
    pub(super) fn frame(
        &mut self,
        graphics: &mut Graphics,
        window: &Window,
        (interface, shell): (&mut Interface, &mut Shell),
        motion: Motion,
    ) -> Result<bool> {
        if self.display_asked.is_none_or(|since| since.elapsed() >= DISPLAY_TIME) {
            self.display_asked = Some(Instant::now());
            platform::display_hertz(window).into_iter().for_each(|hertz| self.governor.limit_to(hertz));
        }
        self.advance(motion);
        let Some(surface) = graphics.acquire(window) else {
            self.last_frame = None;
            return Ok(false);
        };
        let (settings, camera) = (self.governed_settings(), self.camera());
        let is_first = !std::mem::replace(&mut self.has_drawn, true);
        graphics.renderer.postpones_precompile = is_first;
        let (full_size, size) = (graphics.size(), settings.drawn_size(graphics.size()));
        // The roots are in, so what fails here is a block volume, which is then left out.
        if let Err(error) = self.session.world.landscape.update() {
            self.notify(format!("warning: {error}"));
        }
        self.messages.extend(self.session.world.damage.take_warnings());
        graphics.renderer.prepare(&mut self.view, &mut self.session.world.landscape, &camera, full_size, &settings)?;

        // The CPU cull runs meanwhile.
        let (mark, cull) = (if shell.has_unsaved(&self.session) { "*" } else { "" }, mode_name(self.view.stats().cull));
        let title = format!("{mark}{} - cull {cull} - hiz-terrain", self.session.world.document.name());
        if !is_first {
            interface.update_figures(self, &graphics.renderer, &settings, size);
        }
        let gpu = (&graphics.device, &graphics.queue);
        // The first picture does not wait for the interface's letters and pipeline.
        let shapes = graphics.painter.lay_out(gpu, window, full_size, |ui| {
            if !is_first {
                interface.show(ui, self, shell, &camera);
            }
        });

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
