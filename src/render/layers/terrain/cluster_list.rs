//! The list of clusters to draw. An instance is a batch of them over a repeated index buffer, so a list is one draw.

use glam::UVec2;
use wgpu::BufferUsages;

use crate::render::gpu::device::Gpu;
use crate::render::gpu::list::ListTexture;
use crate::terrain::constants::CLUSTER_QUADS;
use crate::terrain::snapshot::ClusterId;
use crate::terrain::stitch::QUAD_TRIANGLES;

pub const BATCH_CLUSTERS: u32 = 64;
pub const BATCH_INDICES: u32 = BATCH_CLUSTERS * CLUSTER_QUADS * CLUSTER_QUADS * 6;

/// Uploads a list, and returns how many batches draw it.
pub fn upload(gpu: &Gpu, texture: &ListTexture, list: &mut Vec<ClusterId>) -> u32 {
    let count = list.len();
    list.resize(count.next_multiple_of(BATCH_CLUSTERS as usize), ClusterId::NONE);
    texture.write(gpu, 0, list);
    list.truncate(count);
    (count as u32).div_ceil(BATCH_CLUSTERS)
}

/// The indices of one batch. See `load_cluster_vertex`.
pub fn index_buffer(gpu: &Gpu) -> wgpu::Buffer {
    let quads = (0..CLUSTER_QUADS.pow(2)).map(|quad| UVec2::new(quad % CLUSTER_QUADS, quad / CLUSTER_QUADS));
    let cluster =
        quads.flat_map(|quad| QUAD_TRIANGLES.map(|corner| quad + corner)).map(|vertex| vertex.y << 3 | vertex.x);
    let indices: Vec<u16> =
        (0..BATCH_CLUSTERS).flat_map(|nth| cluster.clone().map(move |vertex| (nth << 6 | vertex) as u16)).collect();
    gpu.buffer_of("cluster indices", &indices, BufferUsages::INDEX)
}
