//! Selects tiles on the GPU. See `shaders/layers/terrain/select.wgsl`.
//!
//! Its result feeds culling with no readback. Only the requests for missing tiles come back, some frames later.

use bytemuck::Zeroable;
use glam::{IVec3, UVec2};
use wgpu::BufferUsages;

use super::atlas::HeightAtlas;
use super::tile_table::TABLE_WIDTH;
use crate::render::gpu::binding::Bindable;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::kernel::{Kernel, NamedBinding, Workgroups};
use crate::render::gpu::memory::GpuBuffer;
use crate::render::gpu::pipeline::ComputePipeline;
use crate::render::gpu::readback::Readback;
use crate::render::gpu::recorder::Recorder;
use crate::render::gpu::shared_struct::shared;
use crate::terrain::cache::Children;
use crate::terrain::constants::MAX_ROOTS;
use crate::terrain::grid_camera::{GridCamera, ViewStamp};
use crate::terrain::lod::LodRule;
use crate::terrain::selection::Query;
use crate::terrain::slot::Slot;
use crate::terrain::stream::Terrain;

pub const SELECT_GROUP: u32 = MAX_ROOTS * MAX_ROOTS;
pub const LOD_MAP_GROUPS: u32 = 16;
pub const NO_SLOT: u32 = u32::MAX;
/// A tile is drawn; is drawn while its children are requested; or gives way to its children.
pub const DECISION_KEEP: u32 = 1;
pub const DECISION_REQUEST: u32 = 2;
pub const DECISION_SPLIT: u32 = 3;

pub const KERNELS: [ComputePipeline; 3] = [
    ComputePipeline::new("layers/terrain/select", "walk_quadtree"),
    ComputePipeline::new("layers/terrain/select", "write_lod_map"),
    ComputePipeline::new("layers/terrain/select", "write_tile_table"),
];

shared! {
    struct SelectQuery {
        eye: IVec3,
        top_level: u32,
        leaves: UVec2,
        roots: UVec2,
        root_slots: [u32; (MAX_ROOTS * MAX_ROOTS) as usize],
    }
}

shared! {
    struct SelectNode {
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

pub struct GpuSelect {
    query: GpuBuffer,
    nodes: GpuBuffer,
    decisions: GpuBuffer,
    kernels: [Kernel; 3],
    resources: [NamedBinding; 8],
    /// The rule, and the cache's count of changes, that `nodes` was written for.
    written_for: Option<(LodRule, u64)>,
    staged: Vec<SelectNode>,
    /// Of the frame that was last prepared.
    stamp: ViewStamp,
    readback: Readback<ViewStamp>,
}

impl GpuSelect {
    /// It fills `selected` and `tile_table`.
    pub fn new(gpu: &Gpu, terrain: &Terrain, selected: &wgpu::Buffer, tile_table: &wgpu::TextureView) -> Self {
        let (slots, leaves) = (terrain.cache.capacity(), terrain.layout().tiles_at(0).iter().product::<u32>());
        let storage = |label, bytes| gpu.buffer(label, bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let query = gpu.uniform::<SelectQuery>("selection query");
        let (nodes, decisions) = (storage("nodes", slots * size_of::<SelectNode>()), storage("decisions", 4 * slots));
        Self {
            kernels: KERNELS.map(Kernel::new),
            resources: [
                ("query", query.binding()),
                ("nodes", nodes.binding()),
                ("decisions", decisions.binding()),
                ("queue", storage("selection queue", 4 * slots).binding()),
                ("selected", selected.binding()),
                ("changed", storage("changed tiles", 4 + 4 * slots).binding()),
                ("lod_map", storage("LOD map", 4 * leaves as usize).binding()),
                ("tile_table", tile_table.binding()),
            ],
            readback: Readback::new(gpu, decisions.size()),
            written_for: None,
            staged: vec![SelectNode::zeroed(); slots],
            stamp: ViewStamp::default(),
            query,
            nodes,
            decisions,
        }
    }

    /// Uploads the quadtree and the camera, and passes the latest requests that have come back on to the terrain.
    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        atlas: &HeightAtlas,
        terrain: &mut Terrain,
        query: &Query,
        camera: &GridCamera,
    ) {
        let (cache, layout) = (&terrain.cache, terrain.layout());
        if self.written_for.replace((query.rule, cache.changes)) != Some((query.rule, cache.changes)) {
            for (slot, node) in cache.iter() {
                let zone = query.rule.zone(node);
                let family = if let Children::Resident(family) = node.children { family } else { [None; 4] };
                self.staged[slot.index()] = SelectNode {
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
        let uniform = SelectQuery {
            eye: query.eye,
            top_level,
            leaves: layout.tiles_at(0).into(),
            roots: if cache.roots.is_empty() { UVec2::ZERO } else { layout.tiles_at(top_level).into() },
            root_slots: std::array::from_fn(|index| cache.roots.get(index).map_or(NO_SLOT, |slot| slot.0)),
        };
        gpu.write(&self.query, &[uniform]);

        self.stamp = ViewStamp { camera: *camera, tile_changes: cache.changes };
        self.readback.collect();
        // If a slot has changed hands since, a tile loads in vain.
        for (slot, _) in (0..).zip(&self.readback.latest).filter(|&(_, &decision)| decision >= DECISION_REQUEST) {
            terrain.want_children(Slot(slot), |tile| query.urgency(camera, tile));
        }
    }

    pub fn has_made_requests(&self) -> bool {
        self.readback.latest_tag.is_some_and(|then| then.holds_for(&self.stamp))
    }

    pub fn record(&mut self, recorder: &mut Recorder) {
        recorder.encoder.clear_buffer(&self.decisions, 0, None);
        let groups = [1, LOD_MAP_GROUPS, (self.staged.len() as u32).div_ceil(TABLE_WIDTH)];
        recorder.compute_pass("select", |gpu, pass| {
            for (kernel, groups) in self.kernels.iter_mut().zip(groups) {
                kernel.dispatch(gpu, pass, &[&self.resources], Workgroups::Count(groups, 1));
            }
        });
        self.readback.request(recorder.encoder, &self.decisions, self.decisions.size(), self.stamp);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::gpu::readback::read_texture;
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
                let (gpu, table) =
                    (&offscreen.renderer.gpu, &view.resources.as_ref().unwrap().layers.terrain.tile_table);
                read_texture(gpu, gpu.encoder(), table.texture.texture()).unwrap()
            });
            assert!(by_cpu == by_gpu, "step {step}");
            let gaps = by_gpu.chunks(4).flat_map(|entry| (0..4).map(|side| entry[2] >> (8 + 2 * side) & 3));
            largest_gap = gaps.fold(largest_gap, u32::max);
        }
        assert_eq!(largest_gap, crate::terrain::constants::MAX_GAP);
    }
}
