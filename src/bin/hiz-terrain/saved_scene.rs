//! All that a save needs of a world, taken at one moment, so that it can be written while the world goes on.

use std::sync::Arc;

use hiz_terrain::{Attachments, Edits, Heightmap, Result, Scene};

use crate::world::World;

pub struct SavedScene {
    pub scene: Scene,
    /// `None` on the demo.
    pub heightmap: Option<Arc<Heightmap>>,
    /// The changes to the ground as a saved game, if there are any.
    pub changes: Option<Vec<u8>>,
    /// The same changes, if a baked file's tiles can hold them all.
    edits: Option<Edits>,
}

impl SavedScene {
    pub fn new(world: &mut World, scene: Scene) -> Result<Self> {
        let (landscape, heightmap) = (&mut world.landscape, world.heightmap.clone());
        let count = landscape.change_count();
        let is_changed = scene.edits.is_some() || count > usize::from(world.has_demo_caves);
        let changes = is_changed.then(|| landscape.encode_changes(0..count)).transpose()?;
        let edits = (heightmap.is_some() && landscape.has_only_dabs()).then(|| landscape.terrain.edits().clone());
        Ok(Self { scene, heightmap, changes, edits })
    }

    /// The files to attach to a baked file, and the edits to make in its tiles.
    pub fn packed(&self) -> Result<(Attachments, Edits)> {
        let changes = self.changes.clone().filter(|_| self.edits.is_none());
        Ok((self.scene.pack(changes)?, self.edits.clone().unwrap_or_default()))
    }
}
