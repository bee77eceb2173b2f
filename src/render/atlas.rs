//! The GPU's copy of a terrain's cache: heights in one texture and, for the GPU path, cluster bounds in one buffer.

use glam::{IVec4, UVec2};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::gpu::Gpu;
use super::uniforms::shared;
use crate::error::{Error, Result};
use crate::terrain::cache::Slot;
use crate::terrain::clusters::{GROUPS, Group, GroupSummary};
use crate::terrain::constants::{MAX_SLOTS, TILE_SAMPLES};
use crate::terrain::stream::Terrain;
use crate::terrain::tile::Tile;

shared! {
    /// See `shaders/cull.wgsl`.
    struct TileBounds {
        groups: [Group; GROUPS],
        summaries: [GroupSummary; GROUPS],
        range: IVec4,
    }
}

/// The revision that each slot holds, and the cache's count of changes when they were last compared.
#[derive(Debug, Default)]
struct Revisions {
    of_slot: Vec<u64>,
    changes: u64,
}

impl Revisions {
    fn update(&mut self, terrain: &Terrain, mut upload: impl FnMut(Slot, &Tile)) {
        self.of_slot.resize(terrain.cache.capacity(), 0);
        if std::mem::replace(&mut self.changes, terrain.cache.changes) != terrain.cache.changes {
            for (slot, node) in terrain.cache.iter() {
                if std::mem::replace(&mut self.of_slot[slot.index()], node.tile.revision()) != node.tile.revision() {
                    upload(slot, &node.tile);
                }
            }
        }
    }
}

#[derive(Debug)]
pub(super) struct Atlas {
    terrain: u64,
    pub slots: u32,
    pub heights: wgpu::TextureView,
    columns: u32,
    height_revisions: Revisions,
    bounds: Option<wgpu::Buffer>,
    bound_revisions: Revisions,
    unpacked: Vec<i32>,
}

impl Atlas {
    /// The most slots that a device's largest texture holds.
    pub fn max_slots(gpu: &Gpu) -> u32 {
        (gpu.device.limits().max_texture_dimension_2d / TILE_SAMPLES).pow(2).min(MAX_SLOTS)
    }

    /// The atlas in `kept`, brought up to date, or a new one if that was another terrain's.
    pub fn for_terrain<'a>(kept: &'a mut Option<Self>, gpu: &Gpu, terrain: &Terrain) -> Result<&'a mut Self> {
        let atlas = match kept.take().filter(|atlas| atlas.terrain == terrain.id) {
            Some(atlas) => kept.insert(atlas),
            None => kept.insert(Self::new(gpu, terrain)?),
        };
        atlas.upload_heights(gpu, terrain);
        if atlas.bounds.is_some() {
            atlas.bounds(gpu, terrain);
        }
        Ok(atlas)
    }

    fn new(gpu: &Gpu, terrain: &Terrain) -> Result<Self> {
        let (slots, most) = (terrain.cache.capacity() as u32, Self::max_slots(gpu));
        if slots > most {
            let advice = format!("this device's textures hold {most} tiles, not {slots}: use Terrain::with_capacity");
            return Err(Error::Unsupported(advice));
        }
        let columns = (slots - 1).isqrt() + 1;
        let size = UVec2::new(columns, slots.div_ceil(columns)) * TILE_SAMPLES;
        Ok(Self {
            terrain: terrain.id,
            slots,
            heights: gpu.texture(
                "heights",
                size,
                TextureFormat::R32Sint,
                TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
            ),
            columns,
            height_revisions: Revisions::default(),
            bounds: None,
            bound_revisions: Revisions::default(),
            unpacked: vec![0; Tile::SIDE.pow(2)],
        })
    }

    /// The texel of a slot's vertex (0, 0): x, then y in the upper half.
    pub fn packed_texel(&self, slot: Slot) -> u32 {
        let texel = corner(self.columns, slot) + 1;
        texel.x | texel.y << 16
    }

    fn upload_heights(&mut self, gpu: &Gpu, terrain: &Terrain) {
        self.height_revisions.update(terrain, |slot, tile| {
            tile.unpack(&mut self.unpacked);
            gpu.write_texels(
                &self.heights,
                corner(self.columns, slot),
                UVec2::splat(TILE_SAMPLES),
                Tile::SIDE,
                &self.unpacked,
            );
        });
    }

    /// The buffer of [`TileBounds`], brought up to date. It exists only once the GPU path has asked for it.
    pub fn bounds(&mut self, gpu: &Gpu, terrain: &Terrain) -> wgpu::Buffer {
        let bytes = self.slots as usize * size_of::<TileBounds>();
        let buffer = self.bounds.get_or_insert_with(|| gpu.buffer("cluster bounds", bytes, BufferUsages::STORAGE));
        self.bound_revisions.update(terrain, |slot, tile| {
            let clusters = &tile.clusters;
            let range = IVec4::new(clusters.range[0], clusters.range[1], 0, 0);
            let bounds = TileBounds { groups: *clusters.groups, summaries: *clusters.summaries, range };
            gpu.queue.write_buffer(
                buffer,
                (slot.index() * size_of::<TileBounds>()) as u64,
                bytemuck::bytes_of(&bounds),
            );
        });
        buffer.clone()
    }
}

fn corner(columns: u32, slot: Slot) -> UVec2 {
    UVec2::new(slot.0 % columns, slot.0 / columns) * TILE_SAMPLES
}
