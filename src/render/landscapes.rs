//! What a renderer keeps for each landscape that it draws. All views of that landscape share it.

use std::sync::{Arc, Weak};

use super::gpu::device::Gpu;
use super::layers::caves::atlas::TriangleAtlas;
use super::layers::models::meshes::ModelMeshes;
use super::layers::plants::models::PlantModels;
use super::layers::terrain::atlas::HeightAtlas;
use super::shading::landscape::LandscapeShading;
use crate::error::Result;
use crate::terrain::stream::Terrain;

/// A landscape's resources are freed when the renderer has drawn so many frames of others since its last one.
const IDLE_FRAMES: u64 = 600;

pub struct LandscapeResources {
    terrain: Weak<()>,
    /// Views hold this weakly, to tell which resources theirs are bound to and whether those still exist.
    pub token: Arc<()>,
    last_frame: u64,
    pub heights: HeightAtlas,
    pub triangles: TriangleAtlas,
    pub model_meshes: ModelMeshes,
    pub plant_models: Arc<PlantModels>,
    /// It exists from the first frame that is lit.
    pub shading: Option<LandscapeShading>,
}

#[derive(Default)]
pub struct Landscapes {
    all: Vec<LandscapeResources>,
    /// Counts the frames that have been drawn.
    pub frames: u64,
}

impl Landscapes {
    /// The resources for a terrain. It frees those of landscapes that have been dropped or have lain idle.
    pub fn for_terrain(&mut self, gpu: &Gpu, terrain: &Terrain) -> Result<&mut LandscapeResources> {
        let is_own = |it: &LandscapeResources| it.terrain.as_ptr() == Arc::as_ptr(&terrain.token);
        let is_unused = |it: &mut LandscapeResources| {
            !is_own(it) && (it.terrain.strong_count() == 0 || it.last_frame + IDLE_FRAMES < self.frames)
        };
        // Materials and plant models take long to make, and the next landscape most likely has the same.
        let unused = self.all.extract_if(.., is_unused).last();
        let inherited =
            unused.map(|old| (old.plant_models, old.shading.map(|it| LandscapeShading { terrain: None, ..it })));
        let index = self.all.iter().position(is_own).unwrap_or(self.all.len());
        if index == self.all.len() {
            let (plant_models, shading) = inherited.unwrap_or_default();
            self.all.push(LandscapeResources {
                terrain: Arc::downgrade(&terrain.token),
                token: Arc::default(),
                last_frame: 0,
                heights: HeightAtlas::new(gpu, terrain)?,
                triangles: TriangleAtlas::default(),
                model_meshes: ModelMeshes::default(),
                plant_models,
                shading,
            });
        }
        self.all[index].last_frame = self.frames;
        Ok(&mut self.all[index])
    }

    pub fn with_token(&mut self, token: &Weak<()>) -> Option<&mut LandscapeResources> {
        self.all.iter_mut().find(|it| Arc::as_ptr(&it.token) == token.as_ptr())
    }
}
