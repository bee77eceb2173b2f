//! An opened terrain, and the places and flights on it.

use std::collections::HashMap;
use std::sync::Arc;

use hiz_terrain::{Camera, Caves, Landscape, Sun, Terrain, Threaded, TileMaker, Viewpoint};

use crate::args::DrawArgs;
use crate::flight::route::Route;
use crate::flight::spot::{Height, Spot};
use crate::flight::tour;
use crate::input::InputArgs;

/// The demo's tour, as `render --save-route` planned it. It is stored so that benchmarks keep their flight.
const DEMO_ROUTE: &str = include_str!("../../../data/demo_route.json");

pub struct World {
    pub landscape: Landscape,
    pub name: String,
    /// What was assumed or warned about when it was read.
    pub caveats: Vec<String>,
    /// A scene file's start camera.
    pub start: Option<Spot>,
    pub has_demo_caves: bool,
    /// X and Z of each block model.
    pub models: Vec<[f64; 2]>,
    time: Option<Sun>,
    maker: Arc<dyn TileMaker>,
    is_demo: bool,
    viewpoints: HashMap<Viewpoint, Camera>,
}

impl World {
    pub fn open(input: &InputArgs) -> hiz_terrain::Result<Self> {
        let opened = input.open()?;
        let start = opened.camera.as_deref().map(str::parse).transpose();
        let mut landscape = Landscape::new(Terrain::new(Threaded::new(opened.maker.clone()))?);
        landscape.set_look(opened.look)?;
        landscape.set_plants(opened.plants)?;
        let caves = landscape.caves.insert(Caves::new(opened.maker.clone()));
        // They do not fit an exaggerated demo.
        let has_demo_caves = opened.heightmap.is_none() && caves.add_demo().is_ok();
        opened.blocks.iter().try_for_each(|model| model.add_to(caves))?;
        Ok(Self {
            landscape,
            has_demo_caves,
            models: opened.blocks.iter().map(|model| model.placement.at).collect(),
            time: opened.time,
            start: start.map_err(|cause| hiz_terrain::Error::file(&opened.name, format!("camera: {cause}")))?,
            caveats: opened
                .heightmap
                .iter()
                .flat_map(|map| map.info().warnings.iter().chain(&map.info().assumptions))
                .cloned()
                .collect(),
            name: opened.name,
            maker: opened.maker,
            is_demo: input.read.inputs.is_empty(),
            viewpoints: HashMap::new(),
        })
    }

    /// The sun of the flags, or else of the scene file.
    pub fn sun(&self, args: &DrawArgs) -> Sun {
        args.time.or(self.time).unwrap_or_default()
    }

    /// Starts again with an empty cache of at most so many tiles.
    pub fn restart(&mut self, max_tiles: u32) -> hiz_terrain::Result<()> {
        self.landscape.terrain =
            Terrain::with_capacity(Threaded::new(self.maker.clone()), max_tiles.min(Terrain::DEFAULT_CAPACITY))?;
        Ok(())
    }

    /// Shrinks the cache to what a device can hold.
    pub fn fit(&mut self, max_tiles: u32) -> hiz_terrain::Result<()> {
        if max_tiles < Terrain::DEFAULT_CAPACITY { self.restart(max_tiles) } else { Ok(()) }
    }

    pub fn camera_at(&mut self, spot: Spot) -> hiz_terrain::Result<Camera> {
        match spot {
            Spot::Preset { kind, turn } => {
                let mut camera = match self.viewpoints.get(&kind) {
                    Some(&camera) => camera,
                    None => self.landscape.terrain.viewpoint(kind)?,
                };
                self.viewpoints.insert(kind, camera);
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
            Spot::At { x, y: Height::Absolute(y), z, yaw, pitch } => Ok(Camera::new([x, y, z], yaw, pitch)),
            Spot::At { x, y: Height::AboveGround(lift), z, yaw, pitch } => {
                let [east, south] = self.landscape.terrain.layout().extent();
                let ground = self.landscape.terrain.wait_for_ground(x, z)?.ok_or_else(|| {
                    hiz_terrain::Error::Invalid(format!(
                        "there is no ground at X {x}, Z {z} (the map is {east:.0} by {south:.0} m): give --camera a Y without +"
                    ))
                })?;
                Ok(Camera::new([x, ground + lift, z], yaw, pitch))
            }
        }
    }

    /// The places that the flags name or, if they ask for no flight, a scene file's.
    pub fn cameras(&mut self, args: &DrawArgs) -> hiz_terrain::Result<Vec<Camera>> {
        let start = self.start.filter(|_| args.camera.is_empty() && args.route.is_none() && args.frames.is_none());
        args.camera.iter().copied().chain(start).map(|spot| Ok(args.fitted(self.camera_at(spot)?))).collect()
    }

    /// The flight of `--route`, or the tour.
    pub fn route(&mut self, args: &DrawArgs) -> hiz_terrain::Result<Route> {
        match &args.route {
            Some(path) => Route::read(path),
            None if self.is_demo => Route::parse(DEMO_ROUTE).map_err(hiz_terrain::Error::Invalid),
            None => self.plan_tour(),
        }
    }

    pub fn plan_tour(&mut self) -> hiz_terrain::Result<Route> {
        let [valley, slope, summit, aerial] =
            Spot::PRESETS.map(|(_, kind)| self.camera_at(Spot::Preset { kind, turn: 0.0 }));
        Ok(tour::plan(&self.landscape.terrain, [valley?, slope?, summit?, aerial?]))
    }
}
