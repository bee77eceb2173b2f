//! The buffers and dispatches that cull plants on the GPU. See `shaders/plant_cull.wgsl`.

use std::mem::offset_of;

use bytemuck::Zeroable;
use glam::{DVec3, UVec2, Vec2, Vec3, Vec4};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::grid_eye;
use super::models::Models;
use super::stock::{PlotBoxes, PlotEntry};
use super::table::{MAX_PLOTS, Rows};
use crate::cull::plants::horizon_map::{EyeInSector, HORIZON_COLUMNS, HorizonMap, HorizonMargins, LEVEL_ROWS};
use crate::error::Result;
use crate::geometry::frustum::Frustum;
use crate::plants::LEVELS;
use crate::plants::cell::CELL_PLANTS;
use crate::plants::heights::{LEVEL_WORDS, MAX_HEIGHT_LEVELS};
use crate::plants::instances::PlantInstances;
use crate::plants::kind::MAX_MODELS;
use crate::render::depth_pyramid::{DepthPyramid, PyramidKernels, Source};
use crate::render::gpu::Bound::{Buffer, Texture};
use crate::render::gpu::{BoundKernel, Gpu, Kernel};
use crate::render::gpu_cull::CULL_GROUP;
use crate::render::readback::Readback;
use crate::render::settings::Settings;
use crate::render::shaders::Module;
use crate::render::uniforms::{Eye, shared};
use crate::terrain::grid_camera::GridCamera;

pub(in crate::render) const MAX_PLANT_DRAWS: u32 = MAX_MODELS * LEVELS;
/// Words of the tally that are read back: the plants drawn in each phase, and phase one's rejects.
const COUNTS: usize = 3;
/// An eye that has moved more metres than this in one frame has jumped.
const JUMP: f64 = 60.0;

shared! {
    /// See `shaders/plant_cull.wgsl`.
    struct PlantPhase {
        eye: Eye,
        pyramid_eye: Eye,
        planes: [Vec4; Frustum::PLANES],
        number: u32,
        draws_all: u32,
        reach: f32,
        _pad: u32,
    }
}

shared! {
    /// See `shaders/plant_cull.wgsl`.
    struct PlantArguments {
        plants: [u32; 3],
        rejects: [u32; 3],
        draws: [[u32; 5]; MAX_PLANT_DRAWS as usize],
    }
}

shared! {
    /// See `shaders/plant_fan.wgsl`.
    struct FanFrame {
        footings: [EyeInSector; 4 * MAX_HEIGHT_LEVELS as usize],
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

/// Each entry point, and the bindings that it names.
const KERNELS: [(&str, &[u32]); 6] = [
    ("walk_fan", &[6, 7, 8]),
    ("cull_plots", &[0, 6, 8, 9, 10, 11]),
    ("count_plots", &[10, 12]),
    ("cull_plants", &[0, 3, 4, 5, 6, 8, 9, 10, 11, 13]),
    ("retest_plants", &[0, 3, 4, 5, 9, 10, 11, 13]),
    ("finish_plants", &[0, 9, 10, 12, 13]),
];

pub(in crate::render) struct Kernels([Kernel; KERNELS.len()], PyramidKernels);

impl Kernels {
    pub fn new(gpu: &Gpu) -> Self {
        let module = Module::PlantCull.compile(gpu);
        Self(KERNELS.map(|(entry, _)| gpu.kernel(&module, entry)), PyramidKernels::new(gpu))
    }
}

pub(super) struct GpuCull {
    phases: [wgpu::Buffer; 2],
    fan: wgpu::Buffer,
    heights: wgpu::Buffer,
    horizons: wgpu::Buffer,
    boxes: PlotBoxes,
    stock: wgpu::Buffer,
    tally: wgpu::Buffer,
    queues: wgpu::Buffer,
    arguments: wgpu::Buffer,
    pub list: Rows,
    /// The revisions of the stand and of the height pyramid's levels that the buffers hold.
    revision: u64,
    level_revisions: Vec<(u64, u64)>,
    plots: u32,
    /// The terrain's lacks the plants, so they have their own. The camera is all zero until it is built.
    pyramid: Option<(DepthPyramid, Eye)>,
    eye: Eye,
    position: DVec3,
    readback: Readback,
}

fn storage(gpu: &Gpu, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
    gpu.buffer("plant culling", bytes, BufferUsages::STORAGE | usage)
}

fn fit(gpu: &Gpu, buffer: &mut wgpu::Buffer, bytes: usize) {
    if buffer.size() < bytes as u64 {
        *buffer = storage(gpu, (bytes + bytes / 8).next_multiple_of(256), BufferUsages::empty());
    }
}

impl GpuCull {
    pub fn new(gpu: &Gpu) -> Self {
        let plain = |bytes| storage(gpu, bytes, BufferUsages::empty());
        Self {
            phases: [(); 2].map(|()| gpu.uniform::<PlantPhase>("plant phase")),
            fan: plain(size_of::<FanFrame>()),
            heights: plain(4),
            horizons: plain(4 * (4 * HORIZON_COLUMNS * (1 + (MAX_HEIGHT_LEVELS + 1) * LEVEL_ROWS)) as usize),
            boxes: PlotBoxes::default(),
            stock: plain(4),
            tally: storage(gpu, 4 * (4 + 2 * MAX_PLANT_DRAWS as usize), BufferUsages::COPY_SRC),
            queues: plain(4),
            arguments: storage(gpu, size_of::<PlantArguments>(), BufferUsages::INDIRECT),
            list: Rows::new(gpu, TextureFormat::R32Uint, TextureUsages::STORAGE_BINDING),
            revision: 0,
            level_revisions: Vec::new(),
            plots: 0,
            pyramid: None,
            eye: Eye::zeroed(),
            position: DVec3::ZERO,
            readback: Readback::new(gpu, 4 * COUNTS as u64),
        }
    }

    fn upload_stock(&mut self, gpu: &Gpu, stand: &PlantInstances, models: &Models) -> Result<()> {
        let (bytes, list_length) = self.boxes.stock(stand, models);
        self.list.fit(gpu, list_length as usize)?;
        fit(gpu, &mut self.queues, 4 * (MAX_PLOTS + CELL_PLANTS + stand.planted.iter().sum::<u32>()) as usize);
        fit(gpu, &mut self.stock, bytes.len() + size_of::<PlotEntry>());
        gpu.write(&self.stock, &bytes);
        (self.plots, self.revision) = (stand.order.len() as u32, stand.revision);
        Ok(())
    }

    fn upload_fan(&mut self, gpu: &Gpu, stand: &PlantInstances, sight: &GridCamera, settings: &Settings) {
        let heights = &stand.heights;
        if self.level_revisions.len() != heights.levels.len() {
            self.level_revisions = vec![(0, 0); heights.levels.len()];
            fit(gpu, &mut self.heights, size_of_val(&*heights.words));
        }
        for (index, (level, words)) in heights.levels.iter().zip(heights.words.chunks(LEVEL_WORDS as usize)).enumerate()
        {
            let revision = (stand.began, level.revision);
            if std::mem::replace(&mut self.level_revisions[index], revision) != revision {
                gpu.queue.write_buffer(&self.heights, (index * size_of_val(words)) as u64, bytemuck::cast_slice(words));
            }
        }
        let HorizonMargins { units_per_metre, snap, slack, floor, excess, last_row } =
            HorizonMargins::new(heights, sight, settings.sabotage);
        let (levels, eye) = (MAX_HEIGHT_LEVELS as usize, &sight.eye);
        let frame = FanFrame {
            footings: std::array::from_fn(|index| EyeInSector::new(heights, index / levels, index % levels)),
            slack,
            snap,
            units_per_metre,
            floor: if HorizonMap::suits(sight) && settings.layers.terrain { floor } else { f32::MAX },
            last_row,
            whole: eye.whole.y,
            fraction: eye.fraction.y - excess / eye.scale.y,
            step: eye.scale.y,
            _pad: 0,
        };
        gpu.write(&self.fan, &[frame]);
    }

    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        kernels: &Kernels,
        (stand, models): (&PlantInstances, &Models),
        sight: &GridCamera,
        settings: &Settings,
    ) -> Result<()> {
        self.boxes.follow(stand);
        if self.revision != stand.revision {
            self.upload_stock(gpu, stand, models)?;
        }
        self.upload_fan(gpu, stand, sight, settings);
        let source = Source::new(sight, settings.sabotage);
        self.pyramid.take_if(|(pyramid, _)| pyramid.source != source);
        let (_, built_for) =
            self.pyramid.get_or_insert_with(|| (DepthPyramid::new(gpu, &kernels.1, source), Eye::zeroed()));
        self.eye = grid_eye(Eye::new(sight), stand.eye);
        if std::mem::replace(&mut self.position, stand.eye).distance(stand.eye) > JUMP {
            // What another place's pyramid lets through is no guess worth drawing.
            *built_for = Eye::zeroed();
        }
        for (number, pyramid_eye) in (0..).zip([*built_for, self.eye]) {
            let (eye, planes, draws_all) = (self.eye, sight.frustum.planes, settings.cull_from.is_some().into());
            let phase =
                PlantPhase { eye, pyramid_eye, planes, number, draws_all, reach: settings.plant_reach as f32, _pad: 0 };
            gpu.write(&self.phases[number as usize], &[phase]);
        }
        Ok(())
    }

    pub fn begin(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, depth: &wgpu::TextureView) {
        encoder.clear_buffer(&self.tally, 0, None);
        if let Some((pyramid, built_for)) = &mut self.pyramid {
            pyramid.bind_depth(gpu, depth);
            *built_for = self.eye;
        }
    }

    pub fn cull(
        &self,
        gpu: &Gpu,
        pass: &mut wgpu::ComputePass,
        kernels: &Kernels,
        table: &wgpu::TextureView,
        phase: usize,
    ) {
        let Some((pyramid, _)) = &self.pyramid else { return };
        let all = [
            (0, Buffer(&self.phases[phase])),
            (3, Buffer(&pyramid.shape)),
            (4, Buffer(&pyramid.values)),
            (5, Texture(table)),
            (6, Buffer(&self.fan)),
            (7, Buffer(&self.heights)),
            (8, Buffer(&self.horizons)),
            (9, Buffer(&self.stock)),
            (10, Buffer(&self.tally)),
            (11, Buffer(&self.queues)),
            (12, Buffer(&self.arguments)),
            (13, Texture(&self.list.0)),
        ];
        let [walk, plots, count, plants, retest, finish] = std::array::from_fn(|index| {
            move || -> BoundKernel { gpu.bind_kernel(&kernels.0[index], &all, KERNELS[index].1) }
        });
        if phase == 0 {
            walk().dispatch(pass, UVec2::new(4 * HORIZON_COLUMNS / CULL_GROUP, 1));
            plots().dispatch(pass, UVec2::new(self.plots.div_ceil(CULL_GROUP).max(1), 1));
            count().dispatch(pass, UVec2::ONE);
            plants().dispatch_indirect(pass, &self.arguments, offset_of!(PlantArguments, plants));
        } else {
            pyramid.build_always(pass);
            retest().dispatch_indirect(pass, &self.arguments, offset_of!(PlantArguments, rejects));
        }
        finish().dispatch(pass, UVec2::ONE);
    }

    /// Draws what the last phase listed for one draw.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, number: usize) {
        let offset = offset_of!(PlantArguments, draws) + number * size_of::<[u32; 5]>();
        pass.draw_indexed_indirect(&self.arguments, offset as u64);
    }

    pub fn request_report(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.readback.request(encoder, &self.tally, 4 * COUNTS as u64);
    }

    /// Of the latest frame that has reported.
    pub fn counts(&mut self) -> [u32; COUNTS] {
        self.readback.collect();
        self.readback.latest.first_chunk().copied().unwrap_or_default()
    }
}
