//! The instances of a host's models.

use super::Landscape;
use crate::error::Result;
use crate::models::Model;
use crate::models::pose::{MapPose, Pose};
use crate::terrain::hit::InstanceId;

impl Landscape {
    /// Adds an instance of a model. It is culled and lit with all the rest, casts shadows, and shows at any distance.
    /// It keeps its place on the map when the [origin](crate::Terrain::set_origin) moves.
    pub fn add_instance(&mut self, model: &Model, pose: &Pose) -> Result<InstanceId> {
        self.models.add(model, MapPose::new(pose, self.terrain.origin)?)
    }

    /// Moves an instance. It is cheap enough for thousands in every frame.
    #[inline]
    pub fn move_instance(&mut self, id: InstanceId, pose: &Pose) -> Result<()> {
        self.models.set(id, MapPose::new(pose, self.terrain.origin)?)
    }

    /// Removes an instance.
    pub fn remove_instance(&mut self, id: InstanceId) -> Result<()> {
        self.models.remove(id)
    }
}
