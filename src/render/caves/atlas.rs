//! The GPU's copy of the chunks' triangles: a texture that is filled as chunks are first listed.
//!
//! When it is full, a new one takes over with just what the frame needs. Frames that are already prepared keep the old.

use std::collections::HashMap;

use bytemuck::Zeroable;
use glam::{IVec4, UVec2};
use wgpu::{TextureFormat, TextureUsages};

use crate::caves::chunk::Chunk;
use crate::caves::mesh::Triangle;
use crate::error::{Error, Result};
use crate::render::gpu::{Gpu, size_of_view};

pub(in crate::render) const TRIANGLES_ACROSS: u32 = 2048;
/// Triangles in one instance of a draw.
pub(in crate::render) const BATCH_TRIANGLES: u32 = 64;
/// Rows of the smallest texture: 8 MiB.
const LEAST_ROWS: u32 = 256;

pub(super) fn batches(chunk: &Chunk) -> u32 {
    (chunk.triangles.len() as u32).div_ceil(BATCH_TRIANGLES)
}

#[derive(Debug, Default)]
pub(super) struct TriangleAtlas {
    texture: Option<wgpu::TextureView>,
    /// The first texel of each revision of a chunk.
    places: HashMap<u64, u32>,
    used: u32,
    staged: Vec<Triangle>,
}

impl TriangleAtlas {
    /// Makes sure that it has all these chunks, and returns the texture that they are in.
    pub fn hold<'a>(
        &mut self,
        gpu: &Gpu,
        chunks: impl Iterator<Item = &'a Chunk> + Clone,
    ) -> Result<wgpu::TextureView> {
        let texels = |chunk: &Chunk| u64::from(batches(chunk) * BATCH_TRIANGLES);
        let missing: u64 = chunks.clone().filter(|chunk| !self.places.contains_key(&chunk.revision)).map(texels).sum();
        let has_room =
            |view: &wgpu::TextureView| u64::from(self.used) + missing <= size_of_view(view).element_product().into();
        let texture = match self.texture.clone().filter(has_room) {
            Some(texture) => texture,
            None => self.start_anew(gpu, chunks.clone().map(texels).sum())?,
        };

        let first = self.used;
        for chunk in chunks {
            self.places.entry(chunk.revision).or_insert_with(|| {
                let place = first + self.staged.len() as u32;
                self.staged.extend_from_slice(&chunk.triangles);
                self.staged.resize(self.staged.len().next_multiple_of(BATCH_TRIANGLES as usize), Triangle::zeroed());
                place
            });
        }
        // The end of a row, whole rows, and the start of a row.
        let mut left = &self.staged[..];
        while !left.is_empty() {
            let (at, count) =
                (UVec2::new(self.used % TRIANGLES_ACROSS, self.used / TRIANGLES_ACROSS), left.len() as u32);
            let width = count.min(TRIANGLES_ACROSS - at.x);
            let size = UVec2::new(width, if width == TRIANGLES_ACROSS { count / width } else { 1 });
            let (now, later) = left.split_at(size.element_product() as usize);
            gpu.write_texels(&texture, at, size, width as usize, now);
            (left, self.used) = (later, self.used + size.element_product());
        }
        self.staged.clear();
        self.staged.shrink_to((LEAST_ROWS * TRIANGLES_ACROSS) as usize);
        Ok(texture)
    }

    fn start_anew(&mut self, gpu: &Gpu, texels: u64) -> Result<wgpu::TextureView> {
        let (rows, most) = (texels.div_ceil(TRIANGLES_ACROSS.into()), gpu.device.limits().max_texture_dimension_2d);
        if rows > most.into() {
            let most = most * TRIANGLES_ACROSS;
            return Err(Error::Unsupported(format!(
                "this device can draw {most} triangles of blocks at once, not {texels}"
            )));
        }
        let size = UVec2::new(TRIANGLES_ACROSS, (2 * rows as u32).max(LEAST_ROWS).min(most));
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        self.places.clear();
        self.used = 0;
        Ok(self.texture.insert(gpu.texture("block triangles", size, TextureFormat::Rgba32Uint, usage)).clone())
    }

    /// A list's entry for the first batch of a chunk that it holds.
    pub fn entry(&self, chunk: &Chunk) -> IVec4 {
        chunk.origin.extend(self.places.get(&chunk.revision).copied().unwrap_or_default() as i32)
    }
}
