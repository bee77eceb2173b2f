//! The slope, curvature and altitude of tiles, in a texture that can be filtered.
//! See `shaders/shading/materials/slopes.wgsl`.
//!
//! Shading reads the level that suits a pixel's footprint, which is mostly finer than the level that is drawn.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use glam::{DVec2, IVec2, UVec2, Vec2};
use half::f16;
use half::slice::HalfFloatSliceExt;
use wgpu::{TextureFormat, TextureUsages};

use crate::geometry::rect::Rect;
use crate::render::gpu::device::{Gpu, size_of_view};
use crate::render::gpu::list::{LIST_WIDTH, SparseList};
use crate::render::gpu::memory::GpuTexture;
use crate::surface::placement::Placement;
use crate::surface::road_index::{ROAD_CELLS, road_index};
use crate::surface::slots::Slots;
use crate::terrain::constants::TILE_QUADS;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::layout::{Layout, TileKey};
use crate::terrain::patch::TileWindow;
use crate::terrain::road::RoadBed;
use crate::terrain::stream::Terrain;
use crate::terrain::tile::Tile;

const SIDE: u32 = TILE_QUADS + 1;
/// The steepest rise per metre that is told from a wall.
const STEEPEST: f32 = 100.0;

/// Where a level starts in the table.
pub fn level_start(layout: &Layout, level: u32) -> u32 {
    (0..level).map(|finer| layout.tiles_at(finer).iter().product::<u32>()).sum()
}

/// Where the index of the roads starts in the table. It is there since a draw on OpenGL has room for no more textures.
pub fn roads_start(layout: &Layout) -> u32 {
    level_start(layout, layout.levels()).next_multiple_of(LIST_WIDTH)
}

fn texels_of(placement: &Placement, tile: &Tile) -> Vec<f16> {
    let (layout, key) = (&placement.layout, tile.key());
    let mut steps = vec![0; Tile::SIDE.pow(2)];
    tile.unpack(&mut steps);
    // Past the map's edge every vertex is the last one, so step back to the first of them.
    let on_map = (layout.last_sample() - key.first_sample()).map(|samples| samples.div_ceil(1 << key.level));
    let lines: [_; SIDE as usize] = std::array::from_fn(|index| {
        let vertex = on_map.min(UVec2::splat(index as u32)).as_ivec2();
        let [before, after] = [vertex - 1, vertex + 1].map(|at: IVec2| UVec2::from(layout.sample_of(key, at.x, at.y)));
        (
            vertex.as_usizevec2() + 1,
            (layout.height_step / ((after - before).as_dvec2() * DVec2::from(layout.spacing))).as_vec2(),
        )
    });
    let unit = f64::from(placement.altitude_unit());
    let base = tile.clusters.range[0];
    let [altitude, per_step] = [layout.metres(base) - placement.datum, layout.height_step].map(|it| (it / unit) as f32);
    let mut values = Vec::with_capacity(4 * lines.len().pow(2));
    for (row, down) in &lines {
        for (column, across) in &lines {
            let at = row.y * Tile::SIDE + column.x;
            let pair = |x: usize, z: usize| IVec2::new(steps[x] - steps[at], steps[z] - steps[at]).as_vec2();
            let (before, after) = (pair(at - 1, at - Tile::SIDE), pair(at + 1, at + Tile::SIDE));
            let per_metre = Vec2::new(across.x, down.y);
            let slope = ((after - before) * per_metre).clamp(Vec2::splat(-STEEPEST), Vec2::splat(STEEPEST));
            let curvature = ((after + before).dot(per_metre) / slope.extend(1.0).length()).clamp(-1.0, 1.0);
            values.extend([
                slope.x,
                slope.y,
                curvature,
                (altitude + (steps[at] - base) as f32 * per_step).clamp(-6e4, 6e4),
            ]);
        }
    }
    let mut halves = vec![f16::ZERO; values.len()];
    halves.convert_from_f32_slice(&values);
    halves
}

pub struct SlopeAtlas {
    pub atlas: GpuTexture,
    /// Two layers of four materials. It is one texel until a tile has paint.
    pub paint: GpuTexture,
    /// The slots that hold any paint.
    painted: HashSet<u32>,
    pub table: SparseList,
    /// The roads that the table has.
    roads: Vec<Arc<RoadBed>>,
    /// Texels along a side.
    pub side: u32,
    /// Each slot's tile, and its revision.
    slots: Slots<TileKey, u64>,
    /// The slots' count of changes when the table was last filled.
    listed: u64,
}

impl SlopeAtlas {
    /// Texels along a side: enough for the roots and one frame's pages, or for a whole picture without pages. It is a
    /// power of two, so that coordinates are exact and a tile is filtered alike in every slot.
    pub fn side_for(gpu: &Gpu, has_pages: bool) -> u32 {
        1 << gpu.device.limits().max_texture_dimension_2d.min(if has_pages { 2048 } else { 4096 }).ilog2()
    }

    pub fn new(gpu: &Gpu, layout: &Layout, side: u32) -> Self {
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        Self {
            atlas: gpu.texture("slope atlas", UVec2::splat(side), TextureFormat::Rgba16Float, usage),
            paint: gpu.image_array("paint", UVec2::ONE, 2, 1),
            painted: HashSet::new(),
            table: SparseList::new(gpu, "slope table", roads_start(layout) + ROAD_CELLS.pow(2) + 1),
            roads: Vec::new(),
            side,
            slots: Slots::new((side / SIDE).pow(2)),
            listed: 0,
        }
    }

    pub fn clear(&mut self) {
        self.slots.retain(|_, _| false);
    }

    /// Brings the index of the roads up to date.
    pub fn follow_roads(&mut self, gpu: &Gpu, terrain: &Terrain) {
        let (roads, layout) = (terrain.edits().roads(), terrain.layout());
        if !roads.clone().map(Arc::as_ptr).eq(self.roads.iter().map(Arc::as_ptr)) {
            self.roads = roads.cloned().collect();
            let words = road_index(self.roads.iter().map(|road| &**road), layout);
            (self.table, self.listed) =
                (SparseList::new(gpu, "slope table", roads_start(layout) + words.len() as u32), 0);
            self.table.texture.write(gpu, roads_start(layout), &words);
        }
    }

    /// Whether a tile is in the atlas. It then stays for this round.
    pub fn keep(&mut self, tile: &Tile, round: u64) -> bool {
        self.slots.touch(tile.key(), round) == Some(&tile.revision())
    }

    /// Like [`SlopeAtlas::keep`], but uploads the tile if there is room.
    pub fn admit(&mut self, gpu: &Gpu, placement: &Placement, tile: &Tile, round: u64) -> bool {
        self.keep(tile, round)
            || self.slots.insert(tile.key(), tile.revision(), round).is_some_and(|(slot, _)| {
                let columns = self.side / SIDE;
                let corner = UVec2::new(slot % columns, slot / columns) * SIDE;
                gpu.write_halves(&self.atlas, corner, UVec2::splat(SIDE), &texels_of(placement, tile));
                if self.painted.remove(&slot) || tile.paint.is_some() {
                    self.write_paint(gpu, tile, slot, corner);
                }
                true
            })
    }

    /// Without pages, every tile in view must be in the atlas, from the roots down to the level that `level_at` gives
    /// for its distance. Uploads the roots and `budget` more, and returns whether all that can come have.
    pub fn admit_all_in_view(
        &mut self,
        gpu: &Gpu,
        terrain: &mut Terrain,
        placement: &Placement,
        camera: &GridCamera,
        level_at: impl Fn(f64) -> u32,
        mut budget: u32,
    ) -> bool {
        let (roots, round, mut is_complete) = (TileWindow::of_roots(&placement.layout), terrain.round, true);
        let mut queue: VecDeque<_> = roots.keys().collect();
        let mut room = self.slots.capacity();
        while let Some(key) = queue.pop_front().filter(|_| room > 0) {
            let Some(found) = terrain.want_tile(key) else { continue };
            is_complete &= !found.is_pending;
            let (tile, is_root) = (&found.tile, key.level == roots.level);
            let aabb = camera.aabb(key.first_sample(), TILE_QUADS, key.level, tile.detail().range);
            if tile.key() != key || !(is_root || camera.frustum.touches(&aabb)) {
                continue;
            }
            room -= 1;
            if !self.keep(tile, round) {
                is_complete &= (is_root || budget > 0) && self.admit(gpu, placement, tile, round);
                budget = budget.saturating_sub((!is_root).into());
            }
            if level_at(aabb.distance().into()) < key.level && camera.frustum.touches(&aabb) {
                queue.extend((0..4).map(|quadrant| key.child(quadrant)));
            }
        }
        is_complete
    }

    fn write_paint(&mut self, gpu: &Gpu, tile: &Tile, slot: u32, corner: UVec2) {
        if size_of_view(&self.paint) == UVec2::ONE {
            self.paint = gpu.image_array("paint", size_of_view(&self.atlas), 2, 1);
        }
        self.painted.extend(tile.paint.as_ref().map(|_| slot));
        for layer in 0..2 {
            let shares = |at: UVec2| {
                let index = (at.y as usize + 1) * Tile::SIDE + at.x as usize + 1;
                tile.paint.as_ref().map_or([0; 4], |paint| paint[index].as_chunks().0[layer as usize])
            };
            let texels: Vec<_> = Rect::of_size(UVec2::splat(SIDE)).points().map(shares).collect();
            gpu.write_layer(&self.paint, corner.extend(layer), 0, UVec2::splat(SIDE), &texels);
        }
    }

    pub fn flush(&mut self, gpu: &Gpu, layout: &Layout) {
        if std::mem::replace(&mut self.listed, self.slots.changes) != self.slots.changes {
            let index = |key: TileKey| level_start(layout, key.level) + key.z * layout.tiles_at(key.level)[0] + key.x;
            self.table.fill(gpu, self.slots.iter().map(|(slot, key, _)| (index(key), slot + 1)));
        }
    }
}
