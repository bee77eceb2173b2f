//! What the CPU's cull leaves of the terrain, in the form in which it is drawn.

use super::lanes::{GroupRef, bits};
use crate::terrain::cluster_lod::ClusterLevels;
use crate::terrain::cluster_shape::SHAPE_TABLE;
use crate::terrain::constants::CLUSTERS_PER_GROUP;
use crate::terrain::snapshot::{CLUSTER_BITS, ClusterId};

/// Each list runs from front to back.
#[derive(Debug, Default)]
pub(crate) struct ClusterLists {
    pub whole: Vec<ClusterId>,
    pub coarse: Vec<ClusterId>,
    /// The quads of the coarse clusters: see [`CLUSTER_BITS`].
    pub quads: Vec<ClusterId>,
}

impl ClusterLists {
    pub fn clear(&mut self) {
        [&mut self.whole, &mut self.coarse, &mut self.quads].into_iter().for_each(Vec::clear);
    }

    pub fn count(&self) -> usize {
        self.whole.len() + self.coarse.len()
    }

    pub fn clusters(&self) -> impl Iterator<Item = ClusterId> {
        self.whole.iter().chain(&self.coarse).copied()
    }

    /// Adds some lanes of a group. `levels` are those of its tile.
    #[inline(always)]
    pub(super) fn add(&mut self, group: GroupRef, lanes: u32, levels: &ClusterLevels) {
        let first = ClusterId::new(group.selected.slot, group.index() as u32 * CLUSTERS_PER_GROUP).0;
        if !levels.has_coarse && lanes == u32::from(u16::MAX) {
            return self.whole.extend((first..first + CLUSTERS_PER_GROUP).map(ClusterId));
        }
        let table = SHAPE_TABLE.as_slice();
        for lane in bits(lanes) {
            let cluster = first + lane as u32;
            if let Some(shape) = levels.shape(group.cluster(lane)) {
                self.coarse.push(ClusterId(cluster));
                self.quads.extend(shape.quads(table).map(|quad| ClusterId(quad << CLUSTER_BITS | cluster)));
            } else {
                self.whole.push(ClusterId(cluster));
            }
        }
    }
}
