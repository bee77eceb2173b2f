//! The list of clusters to draw. It is a texture, which every tier can read in a vertex shader.
//!
//! An instance is a batch of clusters over a repeated index buffer, so a whole list is one draw.

use glam::UVec2;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::gpu::Gpu;
use crate::terrain::constants::{CLUSTER_QUADS, CLUSTERS_PER_TILE};
use crate::terrain::snapshot::ClusterId;
use crate::terrain::stitch::QUAD_TRIANGLES;

/// WebGL2's least texture size. The largest cache needs as many rows.
pub(super) const LIST_WIDTH: u32 = 2048;
pub(super) const BATCH_CLUSTERS: u32 = 64;
pub(super) const BATCH_INDICES: u32 = BATCH_CLUSTERS * CLUSTER_QUADS * CLUSTER_QUADS * 6;

/// A list with room for every cluster of every slot. `written_by` is how it may be filled, besides by the queue.
pub(super) fn create(gpu: &Gpu, slots: u32, written_by: TextureUsages) -> wgpu::TextureView {
    let size = UVec2::new(LIST_WIDTH, (slots * CLUSTERS_PER_TILE).div_ceil(LIST_WIDTH));
    gpu.texture(
        "cluster list",
        size,
        TextureFormat::R32Uint,
        TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | written_by,
    )
}

/// Uploads a list, and returns how many batches draw it.
pub(super) fn upload(gpu: &Gpu, texture: &wgpu::TextureView, list: &mut Vec<ClusterId>) -> u32 {
    let count = list.len();
    let rows = (count as u32).div_ceil(LIST_WIDTH);
    if rows > 0 {
        list.resize((rows * LIST_WIDTH) as usize, ClusterId::NONE);
        gpu.write_texels(texture, UVec2::ZERO, UVec2::new(LIST_WIDTH, rows), LIST_WIDTH as usize, list);
        list.truncate(count);
    }
    (count as u32).div_ceil(BATCH_CLUSTERS)
}

/// The indices of one batch. See `cluster_vertex`.
pub(super) fn index_buffer(gpu: &Gpu) -> wgpu::Buffer {
    let quads = (0..CLUSTER_QUADS.pow(2)).map(|quad| UVec2::new(quad % CLUSTER_QUADS, quad / CLUSTER_QUADS));
    let cluster =
        quads.flat_map(|quad| QUAD_TRIANGLES.map(|corner| quad + corner)).map(|vertex| vertex.y << 3 | vertex.x);
    let indices: Vec<u16> =
        (0..BATCH_CLUSTERS).flat_map(|nth| cluster.clone().map(move |vertex| (nth << 6 | vertex) as u16)).collect();
    let buffer = gpu.buffer("cluster indices", size_of_val(&*indices), BufferUsages::INDEX);
    gpu.write(&buffer, &indices);
    buffer
}
