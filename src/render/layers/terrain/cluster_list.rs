//! The lists of clusters to draw. An instance is a batch of entries over a repeated index buffer, so a list is one draw.

use std::ops::Range;

use glam::UVec2;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use crate::error::Result;
use crate::render::gpu::bind_group::CachedBindGroup;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::list::ListTexture;
use crate::render::gpu::memory::GpuBuffer;
use crate::terrain::cluster_shape::MAX_COARSE_QUADS;
use crate::terrain::constants::{CLUSTER_QUADS, CLUSTERS_PER_TILE};
use crate::terrain::snapshot::ClusterId;
use crate::terrain::stitch::QUAD_TRIANGLES;

pub const BATCH_CLUSTERS: u32 = 64;
pub const BATCH_QUADS: u32 = 256;
/// Those of a batch of whole clusters. The indices of a batch of quads follow them.
pub const BATCH_INDICES: u32 = BATCH_CLUSTERS * CLUSTER_QUADS * CLUSTER_QUADS * 6;
pub const FIRST_QUAD_VERTEX: u32 = BATCH_CLUSTERS << 6;

/// What a list's entries are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Entries {
    WholeClusters,
    /// The quads of coarse clusters.
    Quads,
}

impl Entries {
    pub const BOTH: [Self; 2] = [Self::WholeClusters, Self::Quads];

    fn batch(self) -> u32 {
        [BATCH_CLUSTERS, BATCH_QUADS][self as usize]
    }

    /// The most that one tile can have.
    pub fn per_tile(self) -> u32 {
        [CLUSTERS_PER_TILE, MAX_COARSE_QUADS][self as usize]
    }

    pub fn triangles(self) -> u32 {
        [2 * CLUSTER_QUADS.pow(2), 2][self as usize]
    }

    /// The part of the index buffer that draws a batch.
    pub fn indices(self) -> Range<u32> {
        let first = BATCH_INDICES * self as u32;
        first..first + 3 * self.triangles() * self.batch()
    }
}

pub struct ClusterList {
    pub entries: Entries,
    pub texture: ListTexture,
    pub group: CachedBindGroup,
    /// The batches that were last uploaded.
    pub batches: u32,
}

impl ClusterList {
    /// `written_by` is how it may be filled, besides by the queue.
    pub fn new(gpu: &Gpu, entries: Entries, written_by: TextureUsages) -> Self {
        let texture = ListTexture::new(gpu, "clusters", 1, TextureFormat::R32Uint, written_by);
        Self { entries, texture, group: CachedBindGroup::default(), batches: 0 }
    }

    pub fn upload(&mut self, gpu: &Gpu, list: &mut Vec<ClusterId>) -> Result<()> {
        let count = list.len();
        self.batches = (count as u32).div_ceil(self.entries.batch());
        self.texture.reserve(gpu, count)?;
        list.resize((self.batches * self.entries.batch()) as usize, ClusterId::NONE);
        self.texture.write(gpu, 0, list);
        list.truncate(count);
        Ok(())
    }
}

/// The indices of one batch of each kind. See `load_cluster_vertex`.
pub fn index_buffer(gpu: &Gpu) -> GpuBuffer {
    let quads = (0..CLUSTER_QUADS.pow(2)).map(|quad| UVec2::new(quad % CLUSTER_QUADS, quad / CLUSTER_QUADS));
    let cluster =
        quads.flat_map(|quad| QUAD_TRIANGLES.map(|corner| quad + corner)).map(|vertex| vertex.y << 3 | vertex.x);
    let whole = (0..BATCH_CLUSTERS).flat_map(|nth| cluster.clone().map(move |vertex| nth << 6 | vertex));
    let quads = (0..BATCH_QUADS).flat_map(|nth| [0, 1, 2, 0, 2, 3].map(|corner| FIRST_QUAD_VERTEX + 4 * nth + corner));
    let indices: Vec<u16> = whole.chain(quads).map(|index| index as u16).collect();
    gpu.buffer_of("cluster indices", &indices, BufferUsages::INDEX)
}
