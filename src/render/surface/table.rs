//! A long list of numbers, few of which change, in a texture that every tier can read. See `list_texel`.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use crate::render::cluster_list::LIST_WIDTH;
use crate::render::gpu::Gpu;

#[derive(Debug)]
pub(super) struct Table {
    pub texture: wgpu::TextureView,
    values: Vec<u32>,
    /// The entries that are not 0, in order.
    filled: Vec<(u32, u32)>,
}

impl Table {
    pub fn new(gpu: &Gpu, label: &str, length: u32) -> Self {
        let size = UVec2::new(LIST_WIDTH, length.div_ceil(LIST_WIDTH));
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        let values = vec![0; size.element_product() as usize];
        Self { texture: gpu.texture(label, size, TextureFormat::R32Uint, usage), values, filled: Vec::new() }
    }

    /// Makes it hold these entries, as index and value, and 0 elsewhere. Only the rows that change are uploaded.
    pub fn fill(&mut self, gpu: &Gpu, entries: impl Iterator<Item = (u32, u32)>) {
        let mut filled: Vec<_> = entries.collect();
        filled.sort_unstable();
        let gone =
            self.filled.iter().filter(|entry| filled.binary_search(entry).is_err()).map(|&(index, _)| (index, 0));
        let mut rows = Vec::new();
        for (index, value) in gone.chain(filled.iter().copied()) {
            if std::mem::replace(&mut self.values[index as usize], value) != value {
                rows.push(index / LIST_WIDTH);
            }
        }
        self.filled = filled;
        rows.sort_unstable();
        rows.dedup();
        for run in rows.chunk_by(|above, below| above + 1 == *below) {
            let (size, width) = (UVec2::new(LIST_WIDTH, run.len() as u32), LIST_WIDTH as usize);
            let values = &self.values[run[0] as usize * width..][..run.len() * width];
            gpu.write_texels(&self.texture, UVec2::new(0, run[0]), size, width, values);
        }
    }
}
