//! What one frame of one view draws from: the camera on the grid and the selected tiles. Culling needs nothing else,
//! so a copy of it can go to another thread.

use std::sync::Arc;

use super::cluster_lod::{ClusterLevels, TileExtent};
use super::constants::{CLUSTERS_PER_TILE, MAX_SLOTS};
use super::grid_camera::GridCamera;
use super::slot::Slot;
use super::stitch::Gaps;
use super::tile::Tile;
use super::volume::BlockVolumes;

/// A list's entry for a quad of a coarse cluster has its place in the table of shapes above so many bits of cluster.
pub(crate) const CLUSTER_BITS: u32 = (MAX_SLOTS * CLUSTERS_PER_TILE).ilog2();

/// A cluster of a resident tile: the slot, then ten bits of group and lane. Both paths draw from lists of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct ClusterId(pub u32);

impl ClusterId {
    /// Pads a list to whole batches, and draws nothing.
    pub const NONE: Self = Self(u32::MAX);

    pub fn new(slot: Slot, index: u32) -> Self {
        Self(slot.0 * CLUSTERS_PER_TILE + index)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct SelectedTile {
    pub tile: Arc<Tile>,
    pub slot: Slot,
    pub gaps: Gaps,
}

impl SelectedTile {
    /// Chooses the level of each of its clusters.
    #[inline(always)]
    pub fn choose_levels(&self, camera: &GridCamera, levels: &mut ClusterLevels) {
        let Self { tile, gaps, .. } = self;
        let (first_sample, level) = (tile.key().first_sample(), tile.key().level);
        let extent =
            TileExtent { first_sample, level, gaps: *gaps, range: tile.clusters.range, error: tile.detail().error };
        levels.choose(&camera.cluster_rule, extent, &tile.clusters.errors);
    }
}

#[derive(Debug, Default)]
pub(crate) struct Snapshot {
    pub camera: GridCamera,
    /// The selected tiles, front to back. They cover the map.
    pub tiles: Vec<SelectedTile>,
    pub volumes: BlockVolumes,
}

impl Snapshot {
    /// Copies `other` and reuses this snapshot's allocation, as `clone_from` does.
    pub fn copy_from(&mut self, other: &Self) {
        self.camera = other.camera;
        self.tiles.clone_from(&other.tiles);
        self.volumes.clone_from(&other.volumes);
    }
}

/// The cells `0..count` of `side` samples from `first`, in an order that is front to back for rays from `origin`.
#[inline(always)]
pub(crate) fn outwards(origin: f64, first: u32, side: u32, count: u32) -> impl Iterator<Item = u32> + Clone {
    let nearest = (((origin - f64::from(first)) / f64::from(side)) as u32).min(count - 1);
    (0..count).map(move |step| if nearest + step < count { nearest + step } else { count - 1 - step })
}
