//! The flags for a scene's camera, light, air, water and quality. Each overrides the scene file's key of its name.

use std::path::PathBuf;

use hiz_terrain::{Antialias, Layers, LookPreset, Quality, Rivers, Scene, Time};

use super::within;
use crate::flight::spot::{Position, Spot};

/// The value of `--look`. `None` is `auto`.
#[derive(Debug, Clone, Copy)]
struct LookChoice(Option<LookPreset>);

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Drawing")]
pub struct SceneArgs {
    /// X,Y,Z,YAW,PITCH, or LAT,LON,Y,YAW,PITCH as in 46.81N,9.84E,+2,90,0, where a Y written +2 is 2 m above the ground;
    /// or valley, slope, summit, aerial or cave, turned by so many degrees as in summit+90
    #[arg(long, allow_hyphen_values = true, conflicts_with = "route")]
    pub camera: Vec<Spot>,
    /// Aim every camera at X,Y,Z or LAT,LON,Y; a --camera then needs no yaw and pitch
    #[arg(long, value_name = "POSITION", allow_hyphen_values = true)]
    pub look_at: Option<Position>,
    /// A recorded flight, or a GPX, KML or GeoJSON track to follow [default: a tour planned from the terrain]
    #[arg(long, value_name = "FILE")]
    route: Option<PathBuf>,
    /// Fly once round X,Y,Z or LAT,LON,Y; a --camera sets where the circle starts
    #[arg(long, value_name = "POSITION", allow_hyphen_values = true, conflicts_with = "route")]
    pub orbit: Option<Position>,
    /// The vertical field of view [default: 60]
    #[arg(long, value_name = "DEG", value_parser = within(0.01..=179.0))]
    fov: Option<f64>,
    /// An orthographic view, so many metres high
    #[arg(long, value_name = "M", value_parser = within(1e-3..=1e10), conflicts_with = "fov")]
    ortho: Option<f64>,
    /// The view distance [default: no limit]
    #[arg(long, value_name = "M", value_parser = within(1e-3..=1e12))]
    far: Option<f64>,
    /// The time of day, as in 17.5, 17:30, dawn, noon, dusk or night; or, for the real sun, a date and time as in
    /// 2026-06-21T17:30+02:00 [default: 15:30]
    #[arg(long, value_name = "TIME")]
    time: Option<Time>,
    /// Dust in the air; 1 is a clear day in the mountains [default: 1]
    #[arg(long, value_name = "K", value_parser = within(0.0..=100.0))]
    haze: Option<f64>,
    /// How much of the sky has cloud, from 0 to 1 [default: 0.3]
    #[arg(long, value_name = "SHARE", value_parser = within(0.0..=1.0))]
    clouds: Option<f64>,
    /// low, medium or high: the clouds, the reflections and the render scale at once [default: medium]
    #[arg(long, value_name = "LEVEL")]
    quality: Option<Quality>,
    /// temporal or none [default: temporal]
    #[arg(long, value_name = "HOW")]
    antialias: Option<Antialias>,
    /// Draw at 0.3 to 1 times the size, and upscale [default: 1, or 0.5 at low quality]
    #[arg(long, value_name = "K", value_parser = within(0.3..=1.0))]
    render_scale: Option<f64>,
    /// The error that --lod error allows on screen [default: 1]
    #[arg(long, value_name = "PX", value_parser = within(1e-3..=1e6))]
    pixel_error: Option<f64>,
    /// What is drawn [default: all]
    #[arg(long, ignore_case = true, value_delimiter = ',', value_parser = Layers::default().named().map(|it| it.0))]
    layers: Vec<String>,
    /// Where the clock starts that moves clouds, waves and plants [default: 0]
    #[arg(long, value_name = "SECONDS", value_parser = within(0.0..=1e9))]
    clock: Option<f64>,
    /// alpine, temperate, desert, steppe, tropical, polar, or relief for tints by height [default: auto, by the climate]
    #[arg(long, value_name = "NAME", value_parser = |text: &str| LookPreset::or_auto(text).map(LookChoice))]
    look: Option<LookChoice>,
    /// Leave out the Earth's curvature, which maps that know their place have
    #[arg(long)]
    flat_earth: bool,
    /// Draw a contour line every so many metres; 0 removes a scene's
    #[arg(long, value_name = "M", value_parser = contours)]
    contours: Option<f64>,
    /// Water that stands at the Y of this X,Y,Z or LAT,LON,Y, and fills the basin round it; a Y written +5 is 5 m above the ground
    #[arg(long, value_name = "POSITION", allow_hyphen_values = true)]
    lake: Vec<Position>,
    /// Rivers that follow the drainage; as --rivers=2 they begin where 2 km² drain into them, and =off removes the demo's
    #[arg(long, value_name = "KM2", num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    rivers: Option<Rivers>,
    /// A line of credit for your data, which the window and the page show
    #[arg(long, value_name = "TEXT")]
    credit: Option<String>,
}

fn contours(text: &str) -> Result<f64, String> {
    within(0.0..=0.0)(text).or_else(|_| within(1e-3..=1e6)(text))
}

impl SceneArgs {
    /// A copy of the flags without the positions, the flight, the date and the credit, which were for the first terrain.
    pub fn for_another_terrain(&self) -> Self {
        let (camera, look_at, route, orbit, lake, credit) = Default::default();
        let time = self.time.filter(|time| matches!(time, Time::OfDay(_)));
        Self { camera, look_at, route, orbit, lake, credit, time, ..self.clone() }
    }

    pub fn lay_over(&self, scene: &mut Scene) {
        let has_flight = self.route.is_some() || self.orbit.is_some();
        // A scene's aim goes with its camera.
        if has_flight || !self.camera.is_empty() {
            (scene.camera, scene.look_at) = (self.camera.first().map(Spot::to_string), None);
        }
        if has_flight {
            (scene.route, scene.orbit) = (self.route.clone(), self.orbit.map(|it| it.to_string()));
        }
        if self.fov.or(self.ortho).is_some() {
            (scene.fov, scene.ortho) = (self.fov, self.ortho);
        }
        // The quality sets the scale too.
        if self.quality.is_some() {
            (scene.quality, scene.render_scale) = (self.quality, None);
        }
        if !self.layers.is_empty() {
            for (name, is_on) in scene.layers.insert(Layers::default()).named() {
                *is_on = self.layers.iter().any(|given| given.eq_ignore_ascii_case(name));
            }
        }
        self.time.into_iter().for_each(|time| crate::document::set_time(scene, time));
        scene.look_at = self.look_at.map(|it| it.to_string()).or(scene.look_at.take());
        scene.far = self.far.or(scene.far);
        scene.haze = self.haze.or(scene.haze);
        scene.clouds = self.clouds.or(scene.clouds);
        scene.antialias = self.antialias.or(scene.antialias);
        scene.render_scale = self.render_scale.or(scene.render_scale);
        scene.pixel_error = self.pixel_error.or(scene.pixel_error);
        scene.clock = self.clock.or(scene.clock);
        scene.preset = self.look.map_or(scene.preset, |choice| choice.0);
        scene.flat_earth |= self.flat_earth;
        scene.contours = self.contours.or(scene.contours).filter(|&metres| metres > 0.0);
        scene.lakes.extend(self.lake.iter().map(Position::to_string));
        scene.look.rivers = self.rivers.unwrap_or(scene.look.rivers);
        scene.credit = self.credit.clone().or(scene.credit.take());
    }
}
