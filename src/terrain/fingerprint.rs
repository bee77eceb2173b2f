//! A checksum that tells terrains apart, so that changes to one are not replayed on another.

use super::constants::TILE_QUADS;
use super::layout::Layout;
use super::stream::Terrain;
use crate::error::{Result, require};

impl Terrain {
    /// The CRC-32 of the source's grid and of its roots' heights, as `docs/formats.md` has it. It waits for the roots.
    pub(crate) fn fingerprint(&mut self) -> Result<u32> {
        if let Some(known) = self.fingerprint {
            return Ok(known);
        }
        if self.cache.roots.is_empty() {
            self.settle(|_| {})?;
        }
        require!(!self.cache.roots.is_empty(), "the terrain's first tiles have not arrived yet");
        let Layout { width, height, spacing: [x, z], height_step, height_offset, unedited, .. } = self.source_layout;
        let numbers = [width.into(), height.into(), x, z, height_step, height_offset, unedited.is_some().into()];
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(numbers.map(f64::to_le_bytes).as_flattened());
        for node in self.cache.roots.iter().filter_map(|&slot| self.cache.get(slot)) {
            let tile = node.edited.as_ref().map_or(&node.tile, |edited| &edited.base);
            for j in 0..=TILE_QUADS as i32 {
                let row: [_; TILE_QUADS as usize + 1] = std::array::from_fn(|i| tile.height(i as i32, j).to_le_bytes());
                hasher.update(row.as_flattened());
            }
        }
        Ok(*self.fingerprint.insert(hasher.finalize()))
    }
}
