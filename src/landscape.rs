//! All that a renderer draws: a terrain, and its look.

use std::sync::Arc;

use crate::caves::sites::Caves;
use crate::error::Result;
use crate::surface::look::Look;
use crate::surface::placement::Placement;
use crate::surface::survey::Survey;
use crate::terrain::job::Job;
use crate::terrain::layout::Layout;
use crate::terrain::patch::{Patch, Window};
use crate::terrain::stream::Terrain;

/// A terrain and its look. It holds no GPU resource, and any number of views share it.
pub struct Landscape {
    /// The ground's shape.
    pub terrain: Terrain,
    /// Block volumes under and on it. Each is built once a view has come near.
    pub caves: Option<Caves>,
    look: Look,
    placement: Option<Arc<Placement>>,
    surveying: Option<Job<(Layout, Survey)>>,
    /// The terrain and layout that the latest survey is of.
    surveyed: Option<(u64, Layout)>,
}

impl Landscape {
    /// A terrain with the natural look.
    pub fn new(terrain: Terrain) -> Self {
        Self { terrain, caves: None, look: Look::default(), placement: None, surveying: None, surveyed: None }
    }

    /// Its materials, and where they lie.
    pub fn look(&self) -> &Look {
        &self.look
    }

    /// Changes the look. The new one spreads over the ground in the next few frames.
    pub fn set_look(&mut self, look: Look) -> Result<()> {
        look.validate()?;
        if let Some(old) = &self.placement {
            self.placement = Some(Arc::new(Placement::new(look.clone(), old.layout, old.survey.clone())));
        }
        self.look = look;
        Ok(())
    }

    /// Takes in what has arrived, and asks for what views have missed. Call it once a frame, before preparing any
    /// view. It never blocks, and fails as [`Terrain::update`] and [`Caves::update`] do.
    pub fn update(&mut self) -> Result<()> {
        self.caves.iter_mut().try_for_each(|caves| caves.advance(&mut self.terrain))?;
        self.terrain.update()
    }

    /// Where the materials lie. The first call starts a survey of the roots, and there is none until that is done.
    pub(crate) fn placement(&mut self) -> Option<Arc<Placement>> {
        if let Some((layout, survey)) = Job::take_finished(&mut self.surveying) {
            self.placement = Some(Arc::new(Placement::new(self.look.clone(), layout, Arc::new(survey))));
        }
        let (id, layout) = (self.terrain.id, *self.terrain.layout());
        if self.surveyed.take_if(|(surveyed, _)| *surveyed != id).is_some() {
            (self.placement, self.surveying) = (None, None);
        }
        let window = Window::of_roots(&layout);
        if self.surveying.is_none()
            && self.surveyed != Some((id, layout))
            && let Some(roots) = window.want(&mut self.terrain)
        {
            self.surveyed = Some((id, layout));
            self.surveying =
                Some(Job::start(move || (layout, Survey::new(&layout, &Patch::new(&layout, window, &roots)))));
        }
        self.placement.clone()
    }

    /// Whether [`Landscape::placement`] is about to change.
    pub(crate) fn is_surveying(&self) -> bool {
        self.surveying.is_some() || self.surveyed != Some((self.terrain.id, *self.terrain.layout()))
    }
}
