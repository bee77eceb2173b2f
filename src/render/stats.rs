//! What a host learns about a frame.

use std::time::Duration;

use super::settings::Cull;
use crate::cull::caves::ChunkCounts;
use crate::cull::plants::PlantStats;

/// What a frame drew and what it cost.
///
/// Under [`Cull::Gpu`] the counts and pass times come back from the GPU, so they are those of the latest frame that it
/// has finished.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameStats {
    /// The mode in use; never [`Cull::Auto`] once a frame is prepared.
    pub cull: Cull,
    /// Clusters drawn, in both phases.
    pub clusters_drawn: u32,
    /// Those that the GPU path's second phase drew.
    pub clusters_drawn_late: u32,
    /// The terrain's triangles that were sent to the rasteriser, in both phases.
    pub triangles_drawn: u32,
    /// What each stage did to the plants. Where the GPU culls them, it counts only from the height pyramid on.
    pub plants: PlantStats,
    /// Chunks of blocks that each stage left.
    pub chunks: ChunkCounts,
    /// Instances of models that were drawn, in both phases.
    pub instances_drawn: u32,
    /// CPU time spent on selecting tiles, and on taking in plants and placing them on those.
    pub select_time: Duration,
    /// CPU time spent on culling, summed over threads.
    pub cull_time: Duration,
    /// Pages of the virtual texture that the picture wants, as of the latest feedback.
    pub pages_in_view: u32,
    /// Those that are still to come.
    pub pages_missing: u32,
    /// Pages that this frame baked.
    pub pages_baked: u32,
    /// The median density of the pages that the ground's pixels read, in the latest feedback; 0 without pages.
    pub texels_per_cm: f64,
    /// What the virtual texture and the materials take on the GPU.
    pub texture_bytes: u64,
    /// All buffers and textures that the renderer and its views hold.
    pub gpu_bytes: u64,
    /// The frame has all that it needs: tiles, materials, shadows, pages, plants and caves. After a jump it is false
    /// until the GPU has reported what the new picture needs, and that has arrived.
    pub is_settled: bool,
    /// GPU time by pass, in order. Empty if not asked for, or if timestamps are missing or all zero.
    pub passes: Vec<(String, Duration)>,
}
