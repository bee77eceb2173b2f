//! Tile selection on the GPU. See `shaders/select.wgsl`.
//!
//! Its result feeds culling with no readback. Only the wishes for missing tiles come back, some frames later.

use bytemuck::Zeroable;
use glam::{IVec3, UVec2};
use wgpu::BufferUsages;

use super::atlas::Atlas;
use super::gpu::{Bound, BoundKernel, Gpu, Kernel};
use super::readback::Readback;
use super::shaders::Module;
use super::tile_table::TABLE_WIDTH;
use super::uniforms::shared;
use crate::terrain::cache::Children;
use crate::terrain::constants::{MAX_ROOTS, TILE_QUADS};
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::layout::Layout;
use crate::terrain::lod::LodRule;
use crate::terrain::selection;
use crate::terrain::slot::Slot;
use crate::terrain::stream::Terrain;

pub(super) const SELECT_GROUP: u32 = MAX_ROOTS * MAX_ROOTS;
pub(super) const MAX_LEVELS: u32 = (Layout::MAX_SIDE / TILE_QUADS / MAX_ROOTS).ilog2() + 1;
pub(super) const PAINT_GROUPS: u32 = 16;
pub(super) const NO_SLOT: u32 = u32::MAX;
pub(super) const VERDICT_KEEP: u32 = 1;
pub(super) const VERDICT_WISH: u32 = 2;
pub(super) const VERDICT_SPLIT: u32 = 3;

shared! {
    /// See `shaders/select.wgsl`.
    struct Query {
        eye: IVec3,
        top_level: u32,
        leaves: UVec2,
        roots: UVec2,
        root_slots: [u32; (MAX_ROOTS * MAX_ROOTS) as usize],
    }
}

shared! {
    /// See `shaders/select.wgsl`.
    struct Node {
        zone_min: IVec3,
        radius: u32,
        zone_max: IVec3,
        level: u32,
        children: [u32; 4],
        key: UVec2,
        texel: u32,
        _pad: u32,
    }
}

/// Walk, paint and tabulate.
#[derive(Debug, Clone)]
pub(super) struct SelectKernels([Kernel; 3]);

impl SelectKernels {
    pub fn new(gpu: &Gpu) -> Self {
        let module = Module::Select.compile(gpu);
        Self(["walk", "paint", "tabulate"].map(|entry| gpu.kernel(&module, entry)))
    }
}

#[derive(Debug)]
pub(super) struct GpuSelect {
    query: wgpu::Buffer,
    nodes: wgpu::Buffer,
    verdicts: wgpu::Buffer,
    kernels: [BoundKernel; 3],
    /// The rule, and the cache's count of changes, that `nodes` was written for.
    written_for: Option<(LodRule, u64)>,
    staged: Vec<Node>,
    readback: Readback,
}

impl GpuSelect {
    /// It fills `selected` and `tile_table`.
    pub fn new(
        gpu: &Gpu,
        kernels: &SelectKernels,
        terrain: &Terrain,
        selected: &wgpu::Buffer,
        tile_table: &wgpu::TextureView,
    ) -> Self {
        let slots = terrain.cache.capacity();
        let storage = |label, bytes| gpu.buffer(label, bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let query = gpu.uniform::<Query>("selection query");
        let (nodes, verdicts) = (storage("nodes", slots * size_of::<Node>()), storage("verdicts", 4 * slots));
        let (queue, changed) = (storage("selection queue", 4 * slots), storage("changed tiles", 4 + 4 * slots));
        let lod_map = storage("LOD map", 4 * terrain.layout().tiles_at(0).iter().product::<u32>() as usize);
        let buffers = [&query, &nodes, &verdicts, &queue, selected, &changed, &lod_map].map(Bound::Buffer);
        let all: Vec<_> = (0..).zip(buffers.into_iter().chain([Bound::Texture(tile_table)])).collect();
        let used: [&[u32]; 3] = [&[0, 1, 2, 3, 4, 5, 6], &[0, 1, 5, 6], &[0, 1, 2, 6, 7]];
        Self {
            kernels: std::array::from_fn(|index| gpu.bind_kernel(&kernels.0[index], &all, used[index])),
            readback: Readback::new(gpu, verdicts.size()),
            written_for: None,
            staged: vec![Node::zeroed(); slots],
            query,
            nodes,
            verdicts,
        }
    }

    pub fn prepare(&mut self, gpu: &Gpu, atlas: &Atlas, terrain: &Terrain, query: &selection::Query) {
        let (cache, layout) = (&terrain.cache, terrain.layout());
        if self.written_for.replace((query.rule, cache.changes)) != Some((query.rule, cache.changes)) {
            for (slot, node) in cache.iter() {
                let zone = query.rule.zone(node);
                let family = if let Children::Resident(family) = node.children { family } else { [None; 4] };
                self.staged[slot.index()] = Node {
                    zone_min: zone.min,
                    radius: zone.radius,
                    zone_max: zone.max,
                    level: node.key.level,
                    children: family.map(|child| child.map_or(NO_SLOT, |slot| slot.0)),
                    key: UVec2::new(node.key.x, node.key.z),
                    texel: atlas.packed_texel(slot),
                    _pad: 0,
                };
            }
            gpu.write(&self.nodes, &self.staged);
        }
        let top_level = layout.levels() - 1;
        let uniform = Query {
            eye: query.eye,
            top_level,
            leaves: layout.tiles_at(0).into(),
            roots: if cache.roots.is_empty() { UVec2::ZERO } else { layout.tiles_at(top_level).into() },
            root_slots: std::array::from_fn(|index| cache.roots.get(index).map_or(NO_SLOT, |slot| slot.0)),
        };
        gpu.write(&self.query, &[uniform]);
    }

    /// Passes on the latest wishes that have come back. If a slot has changed hands since, a tile loads in vain.
    pub fn wish(&mut self, terrain: &mut Terrain, query: &selection::Query, sight: &GridCamera) {
        self.readback.collect();
        for (slot, _) in (0..).zip(&self.readback.latest).filter(|&(_, &verdict)| verdict >= VERDICT_WISH) {
            terrain.want_children(Slot(slot), |tile| query.urgency(sight, tile));
        }
    }

    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder, timing: &super::timing::Timing) {
        encoder.clear_buffer(&self.verdicts, 0, None);
        let groups = [1, PAINT_GROUPS, (self.staged.len() as u32).div_ceil(TABLE_WIDTH)];
        timing.compute_pass(encoder, "select", |pass| {
            self.kernels.iter().zip(groups).for_each(|(kernel, groups)| kernel.dispatch(pass, UVec2::new(groups, 1)));
        });
        self.readback.request(encoder, &self.verdicts, self.verdicts.size());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::readback::read_texture;
    use crate::{Camera, Cull, Demo, Landscape, Lens, Lod, Offscreen, Select, Settings, Shading, Threaded, View};

    #[test]
    fn the_gpu_selects_and_stitches_exactly_as_the_cpu_does() {
        let mut offscreen = Offscreen::with_backends(wgpu::Backends::PRIMARY).expect("this test needs an adapter");
        let mut landscape = Landscape::new(Terrain::with_capacity(Threaded::new(Demo::new().unwrap()), 500).unwrap());
        let (mut views, mut largest_gap) = ([View::default(), View::default()], 0);
        for step in 0..40 {
            let at = f64::from(step);
            let mut camera =
                Camera::new([8000.0 + 3000.0 * (at / 5.0).sin(), 200.0 + 37.0 * at, 6000.0 + 97.0 * at], 0.0, 90.0);
            camera.lens = if step % 13 == 12 { Lens::Orthographic(40.0) } else { camera.lens };
            let lod = if step / 8 % 2 == 0 { Lod::Error(0.01) } else { Lod::Distance };
            // Most steps find only some of their tiles resident.
            if step % 4 == 0 {
                landscape.terrain.wait_for(&camera, [16, 9], lod).unwrap();
            }
            let [by_cpu, by_gpu] = [Select::Cpu, Select::Gpu].map(|select| {
                let view = &mut views[usize::from(select == Select::Gpu)];
                let settings = Settings { cull: Cull::Gpu, select, lod, shading: Shading::Flat, ..Settings::default() };
                offscreen.draw(view, &mut landscape, &camera, [16, 9], &settings).unwrap();
                let (gpu, table) = (&offscreen.renderer.gpu, &view.resources.as_ref().unwrap().tile_table);
                read_texture(gpu, gpu.device.create_command_encoder(&Default::default()), table.texture.texture())
                    .unwrap()
            });
            assert!(by_cpu == by_gpu, "step {step}");
            let gaps = by_gpu.chunks(4).flat_map(|entry| (0..4).map(|side| entry[2] >> (8 + 2 * side) & 3));
            largest_gap = gaps.fold(largest_gap, u32::max);
        }
        assert_eq!(largest_gap, crate::terrain::constants::MAX_GAP);
    }
}
