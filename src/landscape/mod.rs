//! All that a renderer draws and a game asks about: a terrain, its look, its plants, caves and models, and their changes.

mod change;
mod collision;
pub(crate) mod edit;
mod history;
pub(crate) mod labels;
pub(crate) mod layers;
mod materials;
mod models;
mod place;
pub(crate) mod road;
mod water;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use self::history::History;
use crate::caves::sites::Caves;
use crate::error::Result;
use crate::geometry::camera::Camera;
use crate::models::placed::PlacedModels;
use crate::overlay::Overlay;
use crate::plants::kind::PlantKind;
use crate::plants::streamer::PlantStreamer;
use crate::surface::analysis::TerrainAnalysis;
use crate::surface::look::Look;
use crate::surface::placement::Placement;
use crate::terrain::job::{Job, pause};
use crate::terrain::layout::Layout;
use crate::terrain::lod::Lod;
use crate::terrain::selection::Selection;
use crate::terrain::stream::Terrain;

/// A terrain, its look and its plants. It holds no GPU resource, and any number of views share it.
pub struct Landscape {
    /// The ground's shape.
    pub terrain: Terrain,
    /// Block volumes under and on the terrain. Each is built once a view has come near.
    pub caves: Option<Caves>,
    /// Tracks, areas and points on the ground. Later ones lie on top.
    pub overlays: Vec<Overlay>,
    look: Look,
    pub(crate) plants: PlantStreamer,
    pub(crate) models: PlacedModels,
    history: History,
    placement: Option<Arc<Placement>>,
    analysing: Option<Job<(Layout, TerrainAnalysis)>>,
    /// The terrain's id, layout and change-log length at the latest analysis.
    analysed: Option<(u64, Layout, usize)>,
    /// The update round in which the terrain was last edited.
    edited_in: Option<u64>,
    /// Whether a material query has needed the placement.
    is_asked: AtomicBool,
}

opaque_debug!(Landscape);

impl Landscape {
    /// A terrain with the natural look.
    pub fn new(terrain: Terrain) -> Self {
        Self {
            terrain,
            caves: None,
            overlays: Vec::new(),
            look: Look::default(),
            plants: PlantStreamer::default(),
            models: PlacedModels::default(),
            history: History::default(),
            placement: None,
            analysing: None,
            analysed: None,
            edited_in: None,
            is_asked: AtomicBool::new(false),
        }
    }

    /// The ground's materials, and where they lie.
    pub fn look(&self) -> &Look {
        &self.look
    }

    /// Changes the look. The new one spreads over the ground in the next few frames.
    pub fn set_look(&mut self, look: Look) -> Result<()> {
        look.validate()?;
        let layout = self.terrain.unedited_layout();
        if look.water_plan(&layout) != self.look.water_plan(&layout) {
            // The water is laid anew as part of the analysis.
            self.analysed.iter_mut().for_each(|(.., changes)| *changes = usize::MAX);
        }
        if let Some(old) = &self.placement {
            self.placement = Some(Arc::new(Placement::new(look.clone(), old.layout, old.analysis.clone())));
        }
        self.look = look;
        Ok(())
    }

    /// Takes in what has arrived, and asks for what views have missed. Call it once a frame, before preparing any
    /// view. It never blocks, and fails as [`Terrain::update`] and [`Caves::update`] do.
    pub fn update(&mut self) -> Result<()> {
        self.caves.iter_mut().try_for_each(|caves| caves.advance(&mut self.terrain))?;
        if *self.is_asked.get_mut() {
            self.placement();
        }
        self.update_plants();
        self.terrain.update()
    }

    /// The kinds of plant that grow on the terrain. There are none at first.
    pub fn plants(&self) -> &[PlantKind] {
        self.plants.kinds()
    }

    /// Changes the kinds of plant, for instance to [`PlantKind::natural`]. Plants stream in round each view.
    pub fn set_plants(&mut self, kinds: Vec<PlantKind>) -> Result<()> {
        let removed = self.plants.removed.clone();
        self.plants = PlantStreamer::new(kinds)?;
        self.plants.removed = removed;
        Ok(())
    }

    /// Blocks until the tiles and the plants that this camera wants are there. For tools, not for frames.
    pub fn wait_for_plants(&mut self, camera: &Camera, size: [u32; 2], lod: Lod) -> Result<()> {
        let mut selection = Selection::default();
        self.terrain.wait_for(camera, size, lod)?;
        while !self.plants.kinds().is_empty() {
            selection.select(&mut self.terrain, camera, size, lod)?;
            let is_complete = self.plants.want_all(&self.terrain, &selection.snapshot.camera);
            let was_current = self.update_plants();
            self.terrain.update()?;
            if is_complete && was_current {
                break;
            }
            (0..10).for_each(|_| pause());
        }
        Ok(())
    }

    /// Updates the plant streamer, and returns whether its regions are up to date with the look and the terrain.
    fn update_plants(&mut self) -> bool {
        self.plants.take_asked();
        if !self.plants.is_wanted() {
            return true;
        }
        let (placement, generation) = (self.placement(), self.plants.generation);
        self.plants.update(&mut self.terrain, placement);
        generation == self.plants.generation && !self.is_analysing() && !self.plants.is_regrowing()
    }
}
