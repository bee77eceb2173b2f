//! An opened terrain with its scene, and the places and flights on it.

mod apply;
mod assets;
mod damage;
pub mod demo;
mod flights;
mod positions;

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::Arc;

use hiz_terrain::{
    Camera, Caves, Error, Heightmap, HeightmapInfo, InstanceId, Landscape, Lens, MapFrame, Result, Road, Terrain,
    Threaded, TileMaker, TileSource, Viewpoint,
};

pub use self::apply::USUAL_FOV;
pub use self::assets::Assets;
use self::damage::{Damage, Tolerant};
pub use self::flights::TRACK_EXTENSIONS;
use crate::document::Document;
use crate::flight::demo::demo_preset;
use crate::flight::spot::{NEEDS_ANGLES, Spot};
use crate::platform::tell;

pub struct World {
    pub landscape: Landscape,
    pub document: Document,
    /// What the scene's files hold. Whoever opens the world reads them, and [`World::apply`] shows them.
    pub assets: Assets,
    pub frame: MapFrame,
    /// What the terrain was read from, and what was assumed about it.
    pub info: HeightmapInfo,
    /// What was assumed about its look.
    look_notes: Vec<String>,
    /// The warnings that have been given.
    pub warnings: Vec<String>,
    /// The lens of `--intrinsics`, which takes the place of the scene's.
    pub pinhole: Option<Lens>,
    /// The point that cameras aim at.
    target: Option<[f64; 3]>,
    /// The scene's models, and where they stand.
    pub instances: Vec<(InstanceId, [f64; 3])>,
    /// It then has the demo's road too.
    pub has_demo_caves: bool,
    /// Whether its tiles can be waited for. Those that a page streams cannot.
    can_wait: bool,
    /// The file that the tiles come from, unless they are generated or streamed.
    pub heightmap: Option<Arc<Heightmap>>,
    /// The baked file that a page streams.
    #[cfg(target_family = "wasm")]
    pub file: Option<Arc<crate::web::OpenFile>>,
    pub damage: Arc<Damage>,
    /// Starts a terrain whose cache holds the given number of tiles.
    stream: Box<dyn Fn(u32) -> Result<Terrain> + Send>,
    pub is_demo: bool,
    viewpoints: HashMap<Viewpoint, Camera>,
}

impl World {
    /// A world of bare ground, with no plants or caves.
    pub fn new<S: TileSource + 'static>(document: Document, source: impl Fn() -> S + Send + 'static) -> Result<Self> {
        let damage = Arc::<Damage>::default();
        let shared = damage.clone();
        let stream = Box::new(move |tiles| Terrain::with_capacity(Tolerant::new(source(), shared.clone()), tiles));
        let terrain = stream(Terrain::DEFAULT_CAPACITY)?;
        Ok(Self {
            frame: (*terrain.layout()).into(),
            landscape: Landscape::new(terrain),
            document,
            assets: Assets::default(),
            info: HeightmapInfo::default(),
            look_notes: Vec::new(),
            warnings: Vec::new(),
            pinhole: None,
            target: None,
            instances: Vec::new(),
            has_demo_caves: false,
            can_wait: false,
            heightmap: None,
            #[cfg(target_family = "wasm")]
            file: None,
            damage,
            stream,
            is_demo: false,
            viewpoints: HashMap::new(),
        })
    }

    /// A world whose tiles come from a maker, so that caves can be dug in it.
    pub fn made_by(document: Document, maker: Arc<dyn TileMaker>) -> Result<Self> {
        let own = maker.clone();
        let mut world = Self::new(document, move || Threaded::new(own.clone()))?;
        (world.landscape.caves, world.can_wait) = (Some(Caves::new(maker)), true);
        Ok(world)
    }

    pub fn of_heightmap(document: Document, map: Arc<Heightmap>) -> Result<Self> {
        let world = Self::made_by(document, map.clone())?;
        let (info, warnings) = (map.info().clone(), map.info().warnings.clone());
        Ok(Self { frame: (&*map).into(), info, warnings, heightmap: Some(map), ..world })
    }

    /// The demo world. It has its caves and its road unless it is exaggerated.
    pub fn demo(document: Document) -> Result<Self> {
        let tiles = demo::tiles(&document.scene.options)?;
        let mut world = Self::made_by(document, tiles)?;
        world.has_demo_caves = world.landscape.caves.as_mut().is_some_and(|caves| caves.add_demo().is_ok());
        world.lay_demo_road()?;
        Ok(Self { is_demo: true, ..world })
    }

    fn lay_demo_road(&mut self) -> Result<()> {
        if self.has_demo_caves { self.landscape.add_road(&Road::demo()) } else { Ok(()) }
    }

    /// Parses the value of a scene's key.
    fn parse<T: FromStr<Err = String>>(&self, key: &str, text: &str) -> Result<T> {
        text.parse().map_err(|cause| Error::file(self.document.name(), format!("{key}: {cause}")))
    }

    fn parsed<T: FromStr<Err = String>>(&self, key: &str, text: &Option<String>) -> Result<Option<T>> {
        text.as_ref().map(|text| self.parse(key, text)).transpose()
    }

    /// Prints a warning, and keeps it for the window, unless it has been given before.
    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            tell(format_args!("warning: {warning}"));
            self.warnings.push(warning);
        }
    }

    /// The credit that the scene and its elevation data ask for.
    pub fn credit(&self) -> Option<String> {
        [&self.document.scene.credit, &self.info.credit]
            .into_iter()
            .flatten()
            .cloned()
            .reduce(|all, it| all + "; " + &it)
    }

    /// Whether it is the demo, neither exaggerated nor flooded, so that its stored cameras hold.
    pub fn is_plain_demo(&self) -> bool {
        self.has_demo_caves && self.landscape.look().water_level.is_none()
    }

    pub fn water_level(&self) -> Option<f64> {
        self.landscape.look().water_level.or(self.landscape.terrain.layout().water_level)
    }

    /// Shrinks the cache to what a device can hold. That starts the terrain anew, so one with edits is left as it is.
    pub fn fit(&mut self, max_tiles: u32) -> Result<()> {
        if max_tiles < Terrain::DEFAULT_CAPACITY
            && self.document.scene.edits.is_none()
            && self.landscape.terrain.edits().len() == usize::from(self.has_demo_caves)
        {
            let is_curved = self.landscape.terrain.drop_at(1.0) > 0.0;
            self.landscape.terrain = (self.stream)(max_tiles)?;
            self.landscape.terrain.set_curved(is_curved);
            self.lay_demo_road()?;
        }
        Ok(())
    }

    pub fn camera_at(&mut self, spot: Spot) -> Result<Camera> {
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
            Spot::Cave { .. } => Err(Error::Invalid("the preset `cave` needs the demo, with no exaggeration".into())),
            Spot::At { angles: None, .. } if self.target.is_none() && self.document.scene.orbit.is_none() => {
                Err(Error::Invalid(NEEDS_ANGLES.into()))
            }
            Spot::At { position, angles } => self.camera_from(position, angles.unwrap_or_default()),
        }
    }

    /// Where the scene starts, if it says.
    pub fn start(&self) -> Result<Option<Spot>> {
        self.parsed("camera", &self.document.scene.camera)
    }

    /// A camera with the scene's lens and aim.
    pub fn framed(&self, camera: Camera) -> Camera {
        self.aimed(self.fitted(camera))
    }

    /// The cameras that the flags name or, if they ask for no flight, the scene's.
    #[cfg(not(target_family = "wasm"))]
    pub fn cameras(&mut self, flags: &crate::args::SceneArgs, is_flight: bool) -> Result<Vec<Camera>> {
        let spots = match &flags.camera[..] {
            _ if flags.orbit.is_some() => Vec::new(),
            [] => Vec::from_iter(self.start()?.filter(|_| !is_flight)),
            named => named.to_vec(),
        };
        spots.into_iter().map(|spot| self.camera_at(spot).map(|camera| self.framed(camera))).collect()
    }
}
