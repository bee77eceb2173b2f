//! Bounds of a tile's 32×32 clusters, stored by group of 4×4 so that one vector holds one field of a group.
//!
//! The back-face bound is the box round the slopes of a cluster's 32 triangles. On a heightfield that is tighter than
//! a normal cone, and it is in grid units, so it holds at any exaggeration.

use glam::UVec2;

use super::cluster_lod::{ClusterError, ClusterErrors};
use super::constants::{CLUSTER_QUADS, CLUSTERS_PER_GROUP, GROUP_CLUSTERS, TILE_CLUSTERS, TILE_GROUPS, TILE_SAMPLES};
use super::rim::GroundQuads;

pub(crate) const LANES: usize = CLUSTERS_PER_GROUP as usize;
pub(crate) const GROUPS: usize = (TILE_GROUPS * TILE_GROUPS) as usize;

/// The bounds of sixteen clusters, row by row.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Group {
    /// Heights in steps. A stitched vertex moves to another vertex of its cluster, so these cover every stitched shape.
    pub low: [i32; LANES],
    pub high: [i32; LANES],
    /// Least and greatest rise per quad, in steps, going east and going south. They cover the plain shape only:
    /// a stitched cluster is never taken as back-facing.
    pub east_min: [f32; LANES],
    pub east_max: [f32; LANES],
    pub south_min: [f32; LANES],
    pub south_max: [f32; LANES],
}

/// The bounds and cluster masks of a whole group.
#[derive(Debug, Clone, Copy)]
pub(crate) struct GroupSummary {
    pub low: i32,
    pub high: i32,
    /// A bit for each cluster that is drawn as one. The others are off the map, or left to the rim for their holes.
    pub drawn: u32,
    /// A bit for each drawn cluster that the map's edge does not cut short. These stand on a full column of solid, so
    /// they may occlude, and their slopes are true.
    pub regular: u32,
}

#[derive(Debug)]
pub(crate) struct Clusters {
    pub groups: Box<[Group; GROUPS]>,
    pub summaries: Box<[GroupSummary; GROUPS]>,
    /// For each group, the lowest vertex on each cluster's middle line: the one of constant X, then of constant Z.
    pub middles: Box<[[[i32; LANES]; 2]; GROUPS]>,
    pub errors: Box<ClusterErrors>,
    /// The lowest and highest of the tile's own vertices.
    pub range: [i32; 2],
    /// How many clusters are drawn whole, and not as part of the rim.
    pub count: u32,
    /// A bit for each group that has a drawn cluster.
    pub occupied: u64,
}

/// The number of the cluster at a position in its tile: the inverse of [`cluster_position`].
pub(crate) fn cluster_number(position: UVec2) -> usize {
    let (group, lane) = (position / GROUP_CLUSTERS, position % GROUP_CLUSTERS);
    ((group.y * TILE_GROUPS + group.x) * CLUSTERS_PER_GROUP + lane.y * GROUP_CLUSTERS + lane.x) as usize
}

/// The position in its tile, in clusters, of the cluster numbered `group` × 16 + `lane`.
pub(crate) fn cluster_position(index: u32) -> UVec2 {
    let (group, lane) = (index / CLUSTERS_PER_GROUP, index % CLUSTERS_PER_GROUP);
    UVec2::new(group % TILE_GROUPS, group / TILE_GROUPS) * GROUP_CLUSTERS
        + UVec2::new(lane % GROUP_CLUSTERS, lane / GROUP_CLUSTERS)
}

impl Clusters {
    pub fn new(heights: &[i32], ground: &GroundQuads) -> Self {
        const VERTICES: usize = CLUSTER_QUADS as usize + 1;
        let mut groups = Box::new([Group::default(); GROUPS]);
        let mut summaries = Box::new([GroupSummary { low: i32::MAX, high: i32::MIN, drawn: 0, regular: 0 }; GROUPS]);
        let mut middles = Box::new([[[0; LANES]; 2]; GROUPS]);
        let mut errors = Box::new([[ClusterError::ENDLESS; TILE_CLUSTERS as usize]; TILE_CLUSTERS as usize]);
        for index in 0..GROUPS * LANES {
            let cluster = cluster_position(index as u32);
            let first = cluster * CLUSTER_QUADS + 1;
            let rows: [&[i32]; VERTICES] = std::array::from_fn(|j| {
                &heights[(first.y as usize + j) * TILE_SAMPLES as usize + first.x as usize..][..VERTICES]
            });
            let (group, summary, lane) = (&mut groups[index / LANES], &mut summaries[index / LANES], index % LANES);
            [group.low[lane], group.high[lane]] = span(rows.iter().flat_map(|row| row.iter().copied()));
            // A triangle's slopes are those of its two axis-aligned edges.
            let east = span(rows.iter().flat_map(|row| row.windows(2).map(|pair| pair[1] - pair[0])));
            let south = span(rows.windows(2).flat_map(|pair| pair[1].iter().zip(pair[0]).map(|(b, a)| b - a)));
            [group.east_min[lane], group.east_max[lane]] = east.map(|rise| rise as f32);
            [group.south_min[lane], group.south_max[lane]] = south.map(|rise| rise as f32);
            middles[index / LANES][0][lane] = span(rows.iter().map(|row| row[VERTICES / 2]))[0];
            middles[index / LANES][1][lane] = span(rows[VERTICES / 2].iter().copied())[0];
            summary.low = summary.low.min(group.low[lane]);
            summary.high = summary.high.max(group.high[lane]);
            let drawn = ground.is_whole(cluster);
            summary.drawn |= u32::from(drawn) << lane;
            if drawn && !ground.is_squeezed(cluster) {
                summary.regular |= 1 << lane;
                errors[cluster.y as usize][cluster.x as usize] = ClusterError::new(&rows);
            }
        }
        let range = span(summaries.iter().flat_map(|summary| [summary.low, summary.high]));
        let count = summaries.iter().map(|summary| summary.drawn.count_ones()).sum();
        let occupied =
            summaries.iter().enumerate().map(|(group, summary)| u64::from(summary.drawn != 0) << group).sum();
        Self { groups, summaries, middles, errors, range, count, occupied }
    }
}

fn span(values: impl Iterator<Item = i32>) -> [i32; 2] {
    values.fold([i32::MAX, i32::MIN], |[min, max], value| [min.min(value), max.max(value)])
}
