//! One texel per leaf, holding the level and slot of the tile that is drawn there.

use glam::UVec2;

use super::layout::TileKey;
use super::slot::Slot;

#[derive(Debug, Default)]
pub(crate) struct LodMap {
    size: UVec2,
    /// The level in the top four bits, the slot in the other twelve.
    texels: Vec<u16>,
}

impl LodMap {
    /// No level is this high, so no tile's texel looks like it.
    const EMPTY: u16 = u16::MAX;

    pub fn resize(&mut self, leaves: UVec2) {
        if self.size != leaves {
            *self = Self { size: leaves, texels: vec![Self::EMPTY; leaves.element_product() as usize] };
        }
    }

    /// Marks a tile as drawn. Each selection must mark all its tiles: they cover the map, so a tile whose first texel
    /// is already right was in the previous selection too, and only what changed is written.
    pub fn mark(&mut self, key: TileKey, slot: Slot) {
        let texel = (key.level << 12 | slot.0) as u16;
        let first = UVec2::new(key.x, key.z) << key.level;
        if self.texels[self.index(first)] == texel {
            return;
        }
        let end = (first + (1 << key.level)).min(self.size);
        for z in first.y..end.y {
            let start = self.index(UVec2::new(first.x, z));
            self.texels[start..][..(end.x - first.x) as usize].fill(texel);
        }
    }

    /// The level at which the first leaf of `key` is drawn.
    pub fn level_at(&self, key: TileKey) -> u32 {
        u32::from(self.texels[self.index(UVec2::new(key.x, key.z) << key.level)] >> 12)
    }

    fn index(&self, leaf: UVec2) -> usize {
        (leaf.y * self.size.x + leaf.x) as usize
    }
}
