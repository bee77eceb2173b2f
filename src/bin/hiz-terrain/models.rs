//! The models of `--model` and of a scene file.

use hiz_terrain::{Model, Pose, Result};

use crate::flight::spot::Position;
use crate::world::World;

/// A model that has been read, and waits for the ground that it stands on.
pub struct ModelAt {
    pub model: Model,
    pub at: Position,
    pub yaw: f64,
    pub scale: f32,
}

impl World {
    /// Adds an instance of each of its models.
    pub fn place_models(&mut self) -> Result<()> {
        for ModelAt { model, at, yaw, scale } in std::mem::take(&mut self.models) {
            let mut pose = Pose::new(self.point_at(at)?, yaw);
            pose.scale = [scale; 3];
            self.landscape.add_instance(&model, &pose)?;
            self.model_positions.push(pose.position);
        }
        Ok(())
    }
}
