//! Long lists in textures, which every tier can read in a vertex shader. See `shaders/gpu/list.wgsl`.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use super::device::{Gpu, size_of_view};
use super::memory::GpuTexture;
use crate::error::{Error, Result};

/// Entries in a row: WebGL2's least texture size.
pub const LIST_WIDTH: u32 = 2048;

#[derive(Debug, Clone)]
pub struct ListTexture {
    label: &'static str,
    pub view: GpuTexture,
}

impl ListTexture {
    /// `written_by` is how it may be filled, besides by the queue.
    pub fn new(gpu: &Gpu, label: &'static str, length: u32, format: TextureFormat, written_by: TextureUsages) -> Self {
        let size = UVec2::new(LIST_WIDTH, length.div_ceil(LIST_WIDTH).max(1));
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | written_by;
        Self { label, view: gpu.texture(label, size, format, usage) }
    }

    /// Makes room for so many entries, and returns whether that lost what it held.
    pub fn reserve(&mut self, gpu: &Gpu, length: usize) -> Result<bool> {
        let (rows, most) = (length.div_ceil(LIST_WIDTH as usize) as u32, gpu.device.limits().max_texture_dimension_2d);
        if rows <= size_of_view(&self.view).y {
            return Ok(false);
        }
        if rows > most {
            return Err(Error::Unsupported(format!("this adapter cannot hold {length} {}", self.label)));
        }
        let (size, old) = (UVec2::new(LIST_WIDTH, (rows + rows / 8 + 8).min(most)), self.view.texture());
        self.view = gpu.texture(self.label, size, old.format(), old.usage());
        Ok(true)
    }

    /// Makes room for so many entries, and keeps what it held. It must have been made to be copied from.
    pub fn enlarge(&mut self, gpu: &Gpu, length: u32) {
        if length.div_ceil(LIST_WIDTH) > size_of_view(&self.view).y {
            self.view = gpu.enlarged(self.label, &self.view, length.div_ceil(LIST_WIDTH));
        }
    }

    /// Writes the entries from `first` on.
    pub fn write<T: bytemuck::Pod>(&self, gpu: &Gpu, mut first: u32, mut entries: &[T]) {
        // There are at most three rectangles: the end of a row, whole rows, and the start of a row.
        while !entries.is_empty() {
            let (at, count) = (UVec2::new(first % LIST_WIDTH, first / LIST_WIDTH), entries.len() as u32);
            let width = count.min(LIST_WIDTH - at.x);
            let size = UVec2::new(width, if width == LIST_WIDTH { count / width } else { 1 });
            let (now, later) = entries.split_at(size.element_product() as usize);
            gpu.write_texels(&self.view, at, size, width as usize, now);
            (entries, first) = (later, first + size.element_product());
        }
    }
}

/// A list of numbers that are mostly 0, and few of which change.
#[derive(Debug)]
pub struct SparseList {
    pub texture: ListTexture,
    values: Vec<u32>,
    /// The entries that are not 0, in order.
    filled: Vec<(u32, u32)>,
}

impl SparseList {
    pub fn new(gpu: &Gpu, label: &'static str, length: u32) -> Self {
        let texture = ListTexture::new(gpu, label, length, TextureFormat::R32Uint, TextureUsages::empty());
        Self { texture, values: vec![0; length.next_multiple_of(LIST_WIDTH) as usize], filled: Vec::new() }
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
            let first = run[0] * LIST_WIDTH;
            self.texture.write(gpu, first, &self.values[first as usize..][..run.len() * LIST_WIDTH as usize]);
        }
    }
}
