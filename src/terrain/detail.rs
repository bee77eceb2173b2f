//! Tile requests by key, for shading, shadows and plants, which need a fixed level whatever LOD is drawn.

use std::sync::Arc;

use super::cache::Children;
use super::layout::TileKey;
use super::stream::Terrain;
use super::tile::Tile;

/// The priority of these requests. It is below that of most tiles that a view needs for its geometry.
const URGENCY: f32 = 0.25;

/// The finest resident tile over the one that was asked for.
#[derive(Debug, Clone)]
pub(crate) struct Found {
    pub tile: Arc<Tile>,
    /// Whether `tile` is an ancestor and a finer tile is expected. If not, it is the requested tile, or the best there
    /// will be while the cache is full or the source fails.
    pub is_pending: bool,
}

impl Terrain {
    /// Keeps a tile and its ancestors resident until the next update, or asks for them. `None` off the map, and before
    /// the roots have arrived.
    pub(crate) fn want_tile(&mut self, key: TileKey) -> Option<Found> {
        self.want_tile_in_turn(key, 0)
    }

    /// As [`Terrain::want_tile`], but it loads after all that have an earlier turn.
    pub(super) fn want_tile_in_turn(&mut self, key: TileKey, turn: usize) -> Option<Found> {
        let layout = self.layout();
        let top = layout.levels() - 1;
        let at = |level: u32| glam::UVec2::new(key.x, key.z) >> (level - key.level);
        let root = layout.contains(key).then(|| at(top))?;
        let mut slot = *self.cache.roots.get((root.y * layout.tiles_at(top)[0] + root.x) as usize)?;
        for level in (key.level..top).rev() {
            self.want_children(slot, |_| URGENCY - 1e-6 * turn as f32);
            let (node, quadrant) = (self.cache.get(slot)?, at(level) & 1);
            let is_pending = match node.children {
                Children::Resident(family) => {
                    slot = family[(quadrant.x + 2 * quadrant.y) as usize]?;
                    continue;
                }
                Children::Absent => !self.is_full,
                Children::Loading => true,
                Children::Failed => false,
            };
            return Some(Found { tile: node.tile.clone(), is_pending });
        }
        Some(Found { tile: self.cache.get(slot)?.tile.clone(), is_pending: false })
    }
}
