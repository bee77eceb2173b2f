//! The models of `--model` and of a scene file.

use hiz_terrain::{Model, Pose, Result};

use crate::flight::spot::Position;
use crate::world::World;

/// A model that is more metres than this under the ground is likely a mistake.
const DEEPEST_FOUNDATION: f64 = 10.0;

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
            if let Some(depth) = self.depth_underground(pose.position)?.filter(|&depth| depth > DEEPEST_FOUNDATION) {
                self.warn(format!("a model is {depth:.1} m under the ground; a Y written +0 stands it on the ground"));
            }
            self.landscape.add_instance(&model, &pose)?;
            self.model_positions.push(pose.position);
        }
        Ok(())
    }
}
