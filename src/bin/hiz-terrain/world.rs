//! An opened terrain, and the places and flights on it.

mod damage;
mod positions;

use std::collections::HashMap;
use std::sync::Arc;

use hiz_terrain::{
    Antialias, Camera, Caves, Heightmap, Landscape, LookPreset, MapFrame, PlantOptions, Quality, Road, Scene, Settings,
    Sun, Terrain, Threaded, TileMaker, TileSource, Time, Viewpoint,
};

use self::damage::{Damage, Tolerant};
use crate::args::DrawArgs;
use crate::flight::demo::demo_preset;
use crate::flight::route::Route;
use crate::flight::spot::{NEEDS_ANGLES, Position, Spot};
use crate::flight::tour;
use crate::models::ModelAt;
use crate::platform::tell;

/// The demo's tour, as `render --save-route` planned it. It is stored so that benchmarks keep their flight.
const DEMO_ROUTE: &str = include_str!("../../../data/demo_route.json");

const DESERT_CLOUDS: f64 = 0.1;

/// What a scene file says that the drawing flags may override.
#[derive(Debug, Clone, Default)]
pub struct SceneSettings {
    time: Option<Time>,
    haze: Option<f64>,
    clouds: Option<f64>,
    quality: Option<Quality>,
    antialias: Option<Antialias>,
    render_scale: Option<f64>,
    contours: Option<f64>,
    start: Option<Spot>,
    look_at: Option<Position>,
    pub lakes: Vec<Position>,
    pub preset: Option<LookPreset>,
    pub flat_earth: bool,
    /// Whether the look's own plants are among those listed, if any are.
    pub has_natural_plants: Option<bool>,
}

impl SceneSettings {
    #[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a page opens no scene file"))]
    pub fn new(scene: &Scene) -> Result<Self, String> {
        let Scene { haze, clouds, quality, antialias, render_scale, contours, preset, flat_earth, .. } = *scene;
        let named = |key: &'static str| move |cause: String| format!("{key}: {cause}");
        Ok(Self {
            time: scene.moment.map(Time::Real).or(scene.time.map(Time::OfDay)),
            start: scene.camera.as_deref().map(str::parse).transpose().map_err(named("camera"))?,
            look_at: scene.look_at.as_deref().map(str::parse).transpose().map_err(named("look-at"))?,
            lakes: scene.lakes.iter().map(|text| text.parse()).collect::<Result<_, _>>().map_err(named("lake"))?,
            has_natural_plants: scene.plants.as_ref().map(|listed| listed.iter().any(PlantOptions::is_natural)),
            haze,
            clouds,
            quality,
            antialias,
            render_scale,
            contours,
            preset,
            flat_earth,
        })
    }
}

pub struct World {
    pub landscape: Landscape,
    pub name: String,
    /// What was assumed or warned about when the terrain was read.
    pub caveats: Vec<String>,
    pub frame: MapFrame,
    /// The credit that the elevation data asks for.
    pub credit: Option<String>,
    pub scene_settings: SceneSettings,
    /// The time that a flag or the scene gives, and its sun.
    pub time: Option<(Time, Sun)>,
    /// The point that cameras aim at.
    target: Option<[f64; 3]>,
    /// The models that are still to be placed, and where those that have been are.
    pub models: Vec<ModelAt>,
    pub model_positions: Vec<[f64; 3]>,
    /// It then has the demo's road too.
    pub has_demo_caves: bool,
    /// The terrain's tile maker, unless tiles are streamed remotely. `heightmap` is the same maker if it reads a file.
    pub maker: Option<Arc<dyn TileMaker>>,
    #[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a page saves in a worker"))]
    pub heightmap: Option<Arc<Heightmap>>,
    pub damage: Arc<Damage>,
    /// Starts a terrain whose cache holds the given number of tiles.
    stream: Box<dyn Fn(u32) -> hiz_terrain::Result<Terrain> + Send>,
    pub is_demo: bool,
    viewpoints: HashMap<Viewpoint, Camera>,
}

impl World {
    /// A world of bare ground, with no plants or caves.
    pub fn new<S: TileSource + 'static>(
        name: String,
        source: impl Fn() -> S + Send + 'static,
    ) -> hiz_terrain::Result<Self> {
        let damage = Arc::<Damage>::default();
        let shared = damage.clone();
        let stream = Box::new(move |tiles| Terrain::with_capacity(Tolerant::new(source(), shared.clone()), tiles));
        let terrain = stream(Terrain::DEFAULT_CAPACITY)?;
        Ok(Self {
            frame: (*terrain.layout()).into(),
            landscape: Landscape::new(terrain),
            name,
            caveats: Vec::new(),
            credit: None,
            scene_settings: SceneSettings::default(),
            time: None,
            target: None,
            models: Vec::new(),
            model_positions: Vec::new(),
            has_demo_caves: false,
            maker: None,
            heightmap: None,
            damage,
            stream,
            is_demo: false,
            viewpoints: HashMap::new(),
        })
    }

    /// A world whose tiles come from a maker, so that caves can be dug in it.
    pub fn made_by(name: String, maker: Arc<dyn TileMaker>) -> hiz_terrain::Result<Self> {
        let own = maker.clone();
        let mut world = Self::new(name, move || Threaded::new(own.clone()))?;
        (world.landscape.caves, world.maker) = (Some(Caves::new(maker.clone())), Some(maker));
        Ok(world)
    }

    /// The demo world. It has its caves and its road unless `demo` is exaggerated.
    pub fn demo(demo: Arc<dyn TileMaker>) -> hiz_terrain::Result<Self> {
        let mut world = Self::made_by("demo".into(), demo)?;
        world.has_demo_caves = world.landscape.caves.as_mut().is_some_and(|caves| caves.add_demo().is_ok());
        world.lay_demo_road()?;
        Ok(Self { is_demo: true, ..world })
    }

    fn lay_demo_road(&mut self) -> hiz_terrain::Result<()> {
        if self.has_demo_caves { self.landscape.add_road(&Road::demo()) } else { Ok(()) }
    }

    /// Applies the flags, or else the scene file, to the terrain. Call it once, before all else that takes the flags.
    pub fn apply(&mut self, args: &DrawArgs) -> hiz_terrain::Result<()> {
        self.time = match args.time.or(self.scene_settings.time) {
            Some(time @ Time::Real(moment)) => Some((time, moment.sun(self.frame)?)),
            Some(time @ Time::OfDay(sun)) => Some((time, sun)),
            None => None,
        };
        self.fit_to_place(&args.earth)?;
        self.add_water(&args.water)?;
        self.place_models()?;
        // A scene's aim goes with its camera.
        let of_scene = self.scene_settings.look_at.filter(|_| args.camera.is_empty() && args.route.is_none());
        self.target = args.look_at.or(of_scene).map(|position| self.point_at(position)).transpose()?;
        Ok(())
    }

    /// Prints a warning, and keeps it for the window, unless it has been given before.
    pub fn warn(&mut self, warning: String) {
        if !self.caveats.contains(&warning) {
            tell(format_args!("warning: {warning}"));
            self.caveats.push(warning);
        }
    }

    /// Gives the settings the light, air and quality of the flags, or else of the scene file.
    pub fn configure(&self, settings: &mut Settings, args: &DrawArgs) {
        let (usual, scene) = (Settings::default(), &self.scene_settings);
        let clouds = match self.landscape.look().preset {
            LookPreset::Relief => 0.0,
            LookPreset::Desert => DESERT_CLOUDS,
            _ => usual.clouds,
        };
        settings.sun = self.time.map_or(usual.sun, |(_, sun)| sun);
        settings.contours = args.earth.contours.or(scene.contours);
        settings.haze = args.haze.or(scene.haze).unwrap_or(usual.haze);
        settings.clouds = args.clouds.or(scene.clouds).unwrap_or(clouds);
        settings.set_quality(args.quality.or(scene.quality).unwrap_or(usual.quality));
        // The flag for the quality sets the scale too, so it overrides the scene's.
        let scale = args.render_scale.or(scene.render_scale.filter(|_| args.quality.is_none()));
        settings.render_scale = scale.unwrap_or(settings.render_scale);
        settings.antialias = args.antialias.or(scene.antialias).unwrap_or(Antialias::Temporal);
        settings.adapts_exposure = true;
    }

    /// Whether it is the demo, neither exaggerated nor flooded, so that its stored cameras hold.
    pub fn is_plain_demo(&self) -> bool {
        self.has_demo_caves && self.landscape.look().water_level.is_none()
    }

    fn water_level(&self) -> Option<f64> {
        self.landscape.look().water_level.or(self.landscape.terrain.layout().water_level)
    }

    /// Shrinks the cache to what a device can hold. That starts the terrain anew, so one with edits is left as it is.
    pub fn fit(&mut self, max_tiles: u32) -> hiz_terrain::Result<()> {
        if max_tiles < Terrain::DEFAULT_CAPACITY
            && self.landscape.terrain.edits().len() == usize::from(self.has_demo_caves)
        {
            let is_curved = self.landscape.terrain.drop_at(1.0) > 0.0;
            self.landscape.terrain = (self.stream)(max_tiles)?;
            self.landscape.terrain.set_curved(is_curved);
            self.lay_demo_road()?;
        }
        Ok(())
    }

    pub fn camera_at(&mut self, spot: Spot) -> hiz_terrain::Result<Camera> {
        match spot {
            Spot::Preset { kind, turn } => {
                let (water_level, is_plain_demo) = (self.water_level(), self.is_plain_demo());
                let terrain = &mut self.landscape.terrain;
                let mut camera = match self.viewpoints.get(&kind) {
                    Some(&camera) => camera,
                    None if is_plain_demo && let Some(camera) = demo_preset(kind) => camera,
                    None => terrain.viewpoint(kind, water_level)?,
                };
                if terrain.ground(camera.position[0], camera.position[2]).is_exact {
                    self.viewpoints.insert(kind, camera);
                }
                camera.position[1] = self.above_forest(camera.position)?;
                if !self.landscape.look().lakes.is_empty() {
                    let lake = self.landscape.water_level(camera.position[0], camera.position[2]).value;
                    camera.position[1] = lake.map_or(camera.position[1], |level| camera.position[1].max(level + 2.0));
                }
                camera.yaw = (camera.yaw + turn).rem_euclid(360.0);
                Ok(camera)
            }
            Spot::Cave { turn } if self.has_demo_caves => {
                let mut camera = Caves::demo_viewpoint();
                camera.yaw = (camera.yaw + turn).rem_euclid(360.0);
                Ok(camera)
            }
            Spot::Cave { .. } => {
                Err(hiz_terrain::Error::Invalid("the preset `cave` needs the demo, with no exaggeration".into()))
            }
            Spot::At { angles: None, .. } if self.target.is_none() => {
                Err(hiz_terrain::Error::Invalid(NEEDS_ANGLES.into()))
            }
            Spot::At { position, angles } => self.camera_from(position, angles.unwrap_or_default()),
        }
    }

    /// The places that the flags name or, if they ask for no flight, a scene file's.
    pub fn spots<'a>(&self, args: &'a DrawArgs) -> impl Iterator<Item = Spot> + use<'a> {
        let start = self
            .scene_settings
            .start
            .filter(|_| args.camera.is_empty() && args.route.is_none() && args.frames.is_none());
        args.camera.iter().copied().chain(start)
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn cameras(&mut self, args: &DrawArgs) -> hiz_terrain::Result<Vec<Camera>> {
        self.spots(args).map(|spot| self.camera_at(spot).map(|camera| self.aimed(args.fitted(camera)))).collect()
    }

    /// The flight of `--route`, or the tour.
    pub fn route(&mut self, args: &DrawArgs) -> hiz_terrain::Result<Route> {
        match &args.route {
            Some(path) => {
                let route = Route::read(path, &mut |spot| self.camera_at(spot).map_err(|error| error.to_string()))?;
                self.check_route(&route).map_err(|error| hiz_terrain::Error::file(path, error))?;
                Ok(route)
            }
            None if self.is_demo && self.landscape.look().water_level.is_none() => {
                Route::parse(DEMO_ROUTE, &mut |_| Err("the stored tour is all numbers".into()))
                    .map_err(hiz_terrain::Error::Invalid)
            }
            None => self.plan_tour(),
        }
    }

    pub fn plan_tour(&mut self) -> hiz_terrain::Result<Route> {
        let [valley, slope, summit, aerial] =
            Spot::PRESETS.map(|(_, kind)| self.camera_at(Spot::Preset { kind, turn: 0.0 }));
        let overview = self.landscape.terrain.wait_for_overview()?;
        Ok(tour::plan(
            &overview,
            self.landscape.terrain.layout(),
            self.water_level(),
            [valley?, slope?, summit?, aerial?],
        ))
    }
}
