//! The GPU's copy of the chunks' triangles: a texture that is filled as chunks are first listed.
//!
//! When it is full, a new one takes over with just what the frame needs. Frames that are already prepared keep the old.

use std::collections::HashMap;

use bytemuck::Zeroable;
use glam::IVec4;
use wgpu::{TextureFormat, TextureUsages};

use crate::caves::chunk::Chunk;
use crate::caves::mesh::Triangle;
use crate::error::Result;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::list::{LIST_WIDTH, ListTexture};
use crate::render::gpu::memory::GpuTexture;

/// Triangles in one instance of a draw.
pub const BATCH_TRIANGLES: u32 = 64;
/// The least that the texture holds: 8 MiB.
const LEAST_TRIANGLES: u32 = 256 * LIST_WIDTH;

pub fn batches(chunk: &Chunk) -> u32 {
    (chunk.triangles.len() as u32).div_ceil(BATCH_TRIANGLES)
}

#[derive(Debug, Default)]
pub struct TriangleAtlas {
    /// With the triangles that it has room for.
    texture: Option<(ListTexture, usize)>,
    /// The first texel of each revision of a chunk.
    places: HashMap<u64, u32>,
    used: u32,
}

impl TriangleAtlas {
    /// Makes sure that it has all these chunks, and returns the texture that they are in.
    pub fn hold<'a>(&mut self, gpu: &Gpu, chunks: impl Iterator<Item = &'a Chunk> + Clone) -> Result<GpuTexture> {
        let texels = |chunk: &Chunk| (batches(chunk) * BATCH_TRIANGLES) as usize;
        let missing: usize =
            chunks.clone().filter(|chunk| !self.places.contains_key(&chunk.revision)).map(texels).sum();
        let texture = match &self.texture {
            Some((texture, room)) if self.used as usize + missing <= *room => texture.clone(),
            _ => self.start_anew(gpu, chunks.clone().map(texels).sum())?,
        };
        let mut staged = Vec::with_capacity(missing);
        for chunk in chunks {
            self.places.entry(chunk.revision).or_insert_with(|| {
                let place = staged.len();
                staged.extend_from_slice(&chunk.triangles);
                staged.resize(place + texels(chunk), Triangle::zeroed());
                self.used + place as u32
            });
        }
        texture.write(gpu, self.used, &staged);
        self.used += staged.len() as u32;
        Ok(texture.view)
    }

    fn start_anew(&mut self, gpu: &Gpu, needed: usize) -> Result<ListTexture> {
        let most = (gpu.device.limits().max_texture_dimension_2d * LIST_WIDTH) as usize;
        let room = (2 * needed).max(LEAST_TRIANGLES as usize).min(most);
        let mut texture = ListTexture::new(
            gpu,
            "triangles of blocks",
            room as u32,
            TextureFormat::Rgba32Uint,
            TextureUsages::empty(),
        );
        // This fails if the largest texture is too small.
        texture.reserve(gpu, needed)?;
        self.places.clear();
        (self.texture, self.used) = (Some((texture.clone(), room)), 0);
        Ok(texture)
    }

    /// A list's entry for the first batch of a chunk that it holds.
    pub fn entry(&self, chunk: &Chunk) -> IVec4 {
        chunk.origin.extend(self.places.get(&chunk.revision).copied().unwrap_or_default() as i32)
    }
}
