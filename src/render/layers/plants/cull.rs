//! Culls plants on the GPU. See `shaders/layers/plants/cull.wgsl`.

use std::mem::offset_of;

use glam::{Vec2, Vec3};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::candidates::{CellBoxes, CellEntry};
use super::instance_table::{InstanceTable, MAX_CELLS, reserve_plants};
use super::models::PlantModels;
use super::plant_frame::on_plant_grid;
use crate::cull::plants::horizon_map::{EyeInSector, HORIZON_COLUMNS, HorizonMap, HorizonMargins, LEVEL_ROWS};
use crate::error::Result;
use crate::plants::LEVELS;
use crate::plants::cell::CELL_PLANTS;
use crate::plants::heights::{LEVEL_WORDS, MAX_HEIGHT_LEVELS};
use crate::plants::instances::PlantInstances;
use crate::plants::kind::MAX_MODELS;
use crate::render::gpu::binding::Bindable;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::growable::GrowableBuffer;
use crate::render::gpu::kernel::{Kernel, Workgroups};
use crate::render::gpu::list::ListTexture;
use crate::render::gpu::memory::GpuBuffer;
use crate::render::gpu::pipeline::ComputePipeline;
use crate::render::gpu::readback::Readback;
use crate::render::gpu::shared_struct::shared;
use crate::render::layers::layer::LayerInput;
use crate::render::occlusion::two_phase::{CULL_GROUP, CullPass, CullPhase};
use crate::render::uniforms::PackedEye;

pub const MAX_PLANT_DRAWS: u32 = MAX_MODELS * LEVELS;
/// Words of the counters: all of them, and those that are read back. These are the plants drawn in each phase, and
/// the early phase's rejects.
const COUNTER_WORDS: usize = 4 + 2 * MAX_PLANT_DRAWS as usize;
const COUNTS: usize = 3;
/// An eye that has moved more metres than this in one frame has jumped.
const JUMP: f64 = 60.0;

const fn kernel(entry: &'static str) -> ComputePipeline {
    ComputePipeline::new("layers/plants/cull", entry)
}

/// In the order of their dispatches. `write_draws` ends both phases, with other bindings in each.
pub const KERNELS: [ComputePipeline; 7] = [
    kernel("build_horizon_map"),
    kernel("cull_cells"),
    kernel("count_cells"),
    kernel("cull_plants"),
    kernel("write_draws"),
    kernel("retest_plants"),
    kernel("write_draws"),
];

shared! {
    struct PlantCullUniform {
        eye: PackedEye,
        reach: f32,
        has_jumped: u32,
        _pad: [u32; 2],
    }
}

shared! {
    struct PlantArguments {
        plants: [u32; 3],
        rejects: [u32; 3],
        draws: [[[u32; 5]; MAX_PLANT_DRAWS as usize]; 2],
    }
}

shared! {
    /// See `shaders/layers/plants/horizon_map.wgsl`.
    struct HorizonFrame {
        eyes: [EyeInSector; 4 * MAX_HEIGHT_LEVELS as usize],
        slack: Vec3,
        snap: f32,
        units_per_metre: Vec2,
        floor: f32,
        last_row: u32,
        whole: i32,
        fraction: f32,
        step: f32,
        _pad: u32,
    }
}

pub struct GpuPlantCull {
    kernels: [Kernel; KERNELS.len()],
    uniform: GpuBuffer,
    horizon_frame: GpuBuffer,
    heights: GrowableBuffer,
    horizons: GpuBuffer,
    boxes: CellBoxes,
    candidates: GrowableBuffer,
    counters: GpuBuffer,
    queues: GrowableBuffer,
    arguments: GpuBuffer,
    pub list: ListTexture,
    /// The revisions of the instances and of the height pyramid's levels that the buffers hold.
    revision: u64,
    level_revisions: Vec<(u64, u64)>,
    cells: u32,
    readback: Readback,
}

impl GpuPlantCull {
    pub fn new(gpu: &Gpu) -> Self {
        let storage = BufferUsages::STORAGE;
        let horizon_words = 4 * HORIZON_COLUMNS * (1 + (MAX_HEIGHT_LEVELS + 1) * LEVEL_ROWS);
        Self {
            kernels: KERNELS.map(Kernel::new),
            uniform: gpu.uniform::<PlantCullUniform>("plant cull"),
            horizon_frame: gpu.buffer("horizon frame", size_of::<HorizonFrame>(), storage),
            heights: GrowableBuffer::new(gpu, "height pyramid", storage),
            horizons: gpu.buffer("horizon map", 4 * horizon_words as usize, storage),
            boxes: CellBoxes::default(),
            candidates: GrowableBuffer::new(gpu, "plant candidates", storage),
            counters: gpu.buffer("plant counters", 4 * COUNTER_WORDS, storage | BufferUsages::COPY_SRC),
            queues: GrowableBuffer::new(gpu, "plant queues", storage),
            arguments: gpu.buffer("plant arguments", size_of::<PlantArguments>(), storage | BufferUsages::INDIRECT),
            list: ListTexture::new(gpu, "plants", 1, TextureFormat::R32Uint, TextureUsages::STORAGE_BINDING),
            revision: 0,
            level_revisions: Vec::new(),
            cells: 0,
            readback: Readback::new(gpu, 4 * COUNTS as u64),
        }
    }

    pub fn prepare(&mut self, input: LayerInput, instances: &PlantInstances, models: &PlantModels) -> Result<()> {
        let LayerInput { gpu, settings, snapshot, occlusion, .. } = input;
        self.boxes.follow(instances);
        if self.revision != instances.revision {
            self.upload_candidates(gpu, instances, models)?;
        }
        self.upload_heights(input, instances);
        let uniform = PlantCullUniform {
            eye: on_plant_grid(PackedEye::new(&snapshot.camera), instances.eye),
            reach: settings.plant_reach as f32,
            has_jumped: occlusion.is_some_and(|occlusion| occlusion.moved > JUMP).into(),
            _pad: [0; 2],
        };
        gpu.write(&self.uniform, &[uniform]);
        gpu.write(&self.counters, &[0u32; COUNTER_WORDS]);
        Ok(())
    }

    fn upload_candidates(&mut self, gpu: &Gpu, instances: &PlantInstances, models: &PlantModels) -> Result<()> {
        let (bytes, list_length) = self.boxes.candidates(instances, models);
        reserve_plants(gpu, &mut self.list, list_length as usize)?;
        self.queues.reserve(gpu, 4 * (MAX_CELLS + CELL_PLANTS + instances.planted.iter().sum::<u32>()) as usize);
        // A binding must have room for one cell, even if there is none.
        self.candidates.reserve(gpu, bytes.len() + size_of::<CellEntry>());
        self.candidates.write(gpu, &bytes);
        (self.cells, self.revision) = (instances.order.len() as u32, instances.revision);
        Ok(())
    }

    /// Uploads what the horizon map is built from.
    fn upload_heights(&mut self, LayerInput { gpu, settings, snapshot, .. }: LayerInput, instances: &PlantInstances) {
        let (heights, camera) = (&instances.heights, &snapshot.camera);
        if self.level_revisions.len() != heights.levels.len() {
            self.level_revisions = vec![(0, 0); heights.levels.len()];
            self.heights.reserve(gpu, size_of_val(&*heights.words));
        }
        for (index, (level, words)) in heights.levels.iter().zip(heights.words.chunks(LEVEL_WORDS as usize)).enumerate()
        {
            let revision = (instances.began, level.revision);
            if std::mem::replace(&mut self.level_revisions[index], revision) != revision {
                gpu.queue.write_buffer(
                    &self.heights.buffer,
                    (index * size_of_val(words)) as u64,
                    bytemuck::cast_slice(words),
                );
            }
        }
        let HorizonMargins { units_per_metre, snap, slack, floor, excess, last_row } =
            HorizonMargins::new(heights, camera, settings.sabotage);
        let (levels, eye) = (MAX_HEIGHT_LEVELS as usize, &camera.eye);
        let frame = HorizonFrame {
            eyes: std::array::from_fn(|index| EyeInSector::new(heights, index / levels, index % levels)),
            slack,
            snap,
            units_per_metre,
            floor: if HorizonMap::suits(camera) && settings.layers.terrain { floor } else { f32::MAX },
            last_row,
            whole: eye.whole.y,
            fraction: eye.fraction.y - excess / eye.scale.y,
            step: eye.scale.y,
            _pad: 0,
        };
        gpu.write(&self.horizon_frame, &[frame]);
    }

    pub fn cull(&mut self, pass: &mut CullPass, table: &InstanceTable) {
        let resources = &[
            ("plants", self.uniform.binding()),
            ("instance_table", table.texture.view.binding()),
            ("horizon_frame", self.horizon_frame.binding()),
            ("heights", self.heights.buffer.binding()),
            ("horizons", self.horizons.binding()),
            ("candidates", self.candidates.buffer.binding()),
            ("counters", self.counters.binding()),
            ("queues", self.queues.buffer.binding()),
            ("arguments", self.arguments.binding()),
            ("plant_list", self.list.view.binding()),
        ];
        let [horizon_map, cells, count_cells, plants, early_draws, retest, late_draws] = &mut self.kernels;
        let threads = |count: u32| Workgroups::Count(count.div_ceil(CULL_GROUP).max(1), 1);
        if pass.phase == CullPhase::Early {
            pass.dispatch(horizon_map, resources, threads(4 * HORIZON_COLUMNS));
            pass.dispatch(cells, resources, threads(self.cells));
            pass.dispatch(count_cells, resources, Workgroups::ONE);
            pass.dispatch(plants, resources, Workgroups::Indirect(&self.arguments, offset_of!(PlantArguments, plants)));
            pass.dispatch(early_draws, resources, threads(MAX_PLANT_DRAWS));
        } else {
            pass.dispatch(
                retest,
                resources,
                Workgroups::Indirect(&self.arguments, offset_of!(PlantArguments, rejects)),
            );
            pass.dispatch(late_draws, resources, threads(MAX_PLANT_DRAWS));
        }
    }

    /// Draws what a phase has listed for one draw.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, phase: CullPhase, number: usize) {
        let index = phase as usize * MAX_PLANT_DRAWS as usize + number;
        pass.draw_indexed_indirect(
            &self.arguments,
            (offset_of!(PlantArguments, draws) + index * size_of::<[u32; 5]>()) as u64,
        );
    }

    pub fn request_counts(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.readback.request(encoder, &self.counters, 4 * COUNTS as u64, ());
    }

    /// The counts of the latest frame that has reported.
    pub fn counts(&mut self) -> [u32; COUNTS] {
        self.readback.collect();
        self.readback.latest.first_chunk().copied().unwrap_or_default()
    }
}

// `write_draws` has a thread for each draw, and none to spare.
const _: () = assert!(MAX_PLANT_DRAWS.is_multiple_of(CULL_GROUP));
