//! One texel per slot that tells a view's shaders where the tile is and how it is stitched. See `load_tile`.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use super::atlas::HeightAtlas;
use crate::render::gpu::device::{Gpu, size_of_view};
use crate::render::gpu::memory::GpuTexture;
use crate::terrain::snapshot::Snapshot;

pub const TABLE_WIDTH: u32 = 64;

#[derive(Debug)]
pub struct TileTable {
    pub texture: GpuTexture,
    /// What the texture holds; empty if the GPU wrote it last.
    uploaded: Vec<[u32; 4]>,
    next: Vec<[u32; 4]>,
}

impl TileTable {
    /// `written_by` is how it may be filled, besides by the queue.
    pub fn new(gpu: &Gpu, slots: u32, written_by: TextureUsages) -> Self {
        let size = UVec2::new(TABLE_WIDTH, slots.div_ceil(TABLE_WIDTH));
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | TextureUsages::COPY_SRC | written_by;
        Self {
            texture: gpu.texture("tile table", size, TextureFormat::Rgba32Uint, usage),
            uploaded: Vec::new(),
            next: Vec::new(),
        }
    }

    pub fn upload(&mut self, gpu: &Gpu, atlas: &HeightAtlas, snapshot: &Snapshot) {
        let size = size_of_view(&self.texture);
        self.next.clear();
        self.next.resize(size.element_product() as usize, [0; 4]);
        for selected in &snapshot.tiles {
            let (key, first) = (selected.tile.key(), selected.tile.key().first_sample());
            let shape = key.level | selected.gaps.0 << 8 | 1 << 16;
            self.next[selected.slot.index()] = [first.x, first.y, shape, atlas.packed_texel(selected.slot)];
        }
        if self.next != self.uploaded {
            gpu.write_texels(&self.texture, UVec2::ZERO, size, TABLE_WIDTH as usize, &self.next);
            std::mem::swap(&mut self.next, &mut self.uploaded);
        }
    }

    /// Notes that a compute shader is about to write it.
    pub fn give_to_gpu(&mut self) {
        self.uploaded.clear();
    }
}
