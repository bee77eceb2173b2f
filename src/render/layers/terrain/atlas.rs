//! The GPU's copy of a terrain's cache: heights in one texture and, for the GPU path, cluster bounds in others.
//! They grow with the slots that are in use.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use crate::error::{Error, Result};
use crate::render::gpu::device::{Gpu, size_of_view};
use crate::render::gpu::list::ListTexture;
use crate::render::gpu::memory::GpuTexture;
use crate::terrain::cluster_lod::{ERROR_UNITS, MAX_EXACT};
use crate::terrain::cluster_shape::SHAPE_TABLE;
use crate::terrain::clusters::{Clusters, LANES};
use crate::terrain::constants::{CLUSTERS_PER_TILE, MAX_SLOTS, TILE_SAMPLES};
use crate::terrain::slot::Slot;
use crate::terrain::snapshot::ClusterId;
use crate::terrain::stream::Terrain;
use crate::terrain::tile::Tile;

/// It stands in place of a cluster's slopes, if they do not hold.
pub const NO_SLOPES: i32 = -1;

/// The textures grow by a quarter, and by so many slots.
const LEAST_SPARE_SLOTS: u32 = 64;

/// What the GPU path knows of the resident tiles.
#[derive(Debug, Clone)]
pub struct TileBounds {
    /// A texel for each cluster, at its number in a list: see [`cluster_texel`].
    pub clusters: ListTexture,
    /// The errors of each slot's clusters, row by row.
    pub errors: ListTexture,
    /// For each slot's tile: its lowest and highest vertex, and its error.
    pub extents: ListTexture,
}

/// A cluster's lowest and highest vertex, the wrong way round if it is not drawn, and its slopes east and south.
fn cluster_texel(clusters: &Clusters, index: usize) -> [i32; 4] {
    let (group, summary, lane) = (&clusters.groups[index / LANES], &clusters.summaries[index / LANES], index % LANES);
    let [east, south] = [[&group.east_min, &group.east_max], [&group.south_min, &group.south_max]]
        .map(|[min, max]| pack_slopes(min[lane], max[lane]));
    match (summary.drawn >> lane & 1, summary.regular >> lane & 1) {
        (0, _) => [1, 0, NO_SLOPES, NO_SLOPES],
        (_, 0) => [group.low[lane], group.high[lane], NO_SLOPES, NO_SLOPES],
        _ => [group.low[lane], group.high[lane], east, south],
    }
}

/// The upper halves of two floats, rounded outwards so that they still cover the range.
fn pack_slopes(min: f32, max: f32) -> i32 {
    let half = |value: f32, away_from_zero: bool| (value.to_bits() + if away_from_zero { 0xffff } else { 0 }) >> 16;
    (half(min, min < 0.0) | half(max, max > 0.0) << 16) as i32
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
pub struct HeightAtlas {
    pub slots: u32,
    pub heights: GpuTexture,
    pub shape_table: ListTexture,
    columns: u32,
    height_revisions: Revisions,
    bounds: Option<TileBounds>,
    bound_revisions: Revisions,
    unpacked: Vec<i32>,
}

impl HeightAtlas {
    /// The most slots that a device's largest texture holds.
    pub fn max_slots(gpu: &Gpu) -> u32 {
        (gpu.device.limits().max_texture_dimension_2d / TILE_SAMPLES).pow(2).min(MAX_SLOTS)
    }

    pub fn new(gpu: &Gpu, terrain: &Terrain) -> Result<Self> {
        let (slots, most) = (terrain.cache.capacity() as u32, Self::max_slots(gpu));
        if slots > most {
            let advice = format!("this device's textures hold {most} tiles, not {slots}: use Terrain::with_capacity");
            return Err(Error::Unsupported(advice));
        }
        let columns = (slots - 1).isqrt() + 1;
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | TextureUsages::COPY_SRC;
        let shape_table = ListTexture::new(gpu, "cluster shapes", 1, TextureFormat::R32Uint, TextureUsages::empty());
        shape_table.write(gpu, 0, &SHAPE_TABLE);
        Ok(Self {
            slots,
            heights: gpu.texture("heights", UVec2::new(columns, 1) * TILE_SAMPLES, TextureFormat::R32Sint, usage),
            shape_table,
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

    /// The slots that the textures have room for.
    fn room(&self) -> u32 {
        size_of_view(&self.heights).y / TILE_SAMPLES * self.columns
    }

    /// Uploads the heights of the tiles that have arrived or changed.
    pub fn upload_heights(&mut self, gpu: &Gpu, terrain: &Terrain) {
        let used = terrain.cache.slots_used();
        if used > self.room() {
            let rows = (used + used / 4 + LEAST_SPARE_SLOTS).min(self.slots).div_ceil(self.columns);
            self.heights = gpu.enlarged("heights", &self.heights, rows * TILE_SAMPLES);
        }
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

    /// The bounds, brought up to date. They exist only once the GPU path has asked for them.
    pub fn bounds(&mut self, gpu: &Gpu, terrain: &Terrain) -> &TileBounds {
        let list = |label, length, format| ListTexture::new(gpu, label, length, format, TextureUsages::COPY_SRC);
        let clusters = self.room() * CLUSTERS_PER_TILE;
        let bounds = self.bounds.get_or_insert_with(|| TileBounds {
            clusters: list("cluster bounds", clusters, TextureFormat::Rgba32Sint),
            errors: list("cluster errors", clusters, TextureFormat::R32Uint),
            extents: list("tile extents", self.slots, TextureFormat::Rgba32Sint),
        });
        bounds.clusters.enlarge(gpu, clusters);
        bounds.errors.enlarge(gpu, clusters);
        self.bound_revisions.update(terrain, |slot, tile| {
            let texels: [_; CLUSTERS_PER_TILE as usize] =
                std::array::from_fn(|index| cluster_texel(&tile.clusters, index));
            bounds.clusters.write(gpu, ClusterId::new(slot, 0).0, &texels);
            bounds.errors.write(gpu, ClusterId::new(slot, 0).0, tile.clusters.errors.as_flattened());
            let ([low, high], error) = (tile.clusters.range, tile.detail().error.min(MAX_EXACT) * ERROR_UNITS);
            bounds.extents.write(gpu, slot.0, &[[low, high, error as i32, 0]]);
        });
        bounds
    }
}

fn corner(columns: u32, slot: Slot) -> UVec2 {
    UVec2::new(slot.0 % columns, slot.0 / columns) * TILE_SAMPLES
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_slopes_cover_their_range_closely() {
        for (min, max) in [(-1001.0, -999.0), (-257.0, 257.0), (0.0, 0.0), (259.0, 1e9)] {
            let packed = pack_slopes(min, max) as u32;
            let [low, high] = [packed << 16, packed & 0xffff_0000].map(f32::from_bits);
            assert!(low <= min && min - low <= min.abs() / 128.0 && high >= max && high - max <= max.abs() / 128.0);
        }
    }
}
