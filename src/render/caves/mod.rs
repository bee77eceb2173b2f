//! Draws the block volumes. Chunks go into the terrain's passes, so the depth pyramid has both; when the frame is lit,
//! the same lists are drawn again over that depth, and each pixel is shaded once.

pub(super) mod atlas;
pub(super) mod hi_z;
mod markers;
mod pipelines;

use std::sync::Arc;

use glam::{DVec3, IVec3, IVec4, Vec3};

use self::atlas::{BATCH_TRIANGLES, TriangleAtlas, batches};
use self::hi_z::HiZ;
use self::pipelines::{CavePipelines, Shape};
use super::gpu::{Bound, Gpu, Kernel};
use super::gpu_cull::GpuCull;
use super::pipelines::Pipelines;
use super::settings::{Cull, Settings};
use super::shaders::{Module, Style};
use super::surface::passes::Lit;
use super::uniforms::shared;
use crate::caves::chunk::Chunk;
use crate::caves::seal::SealVertex;
use crate::caves::volume::Volume;
use crate::cull::caves::{CaveCuller, ChunkCounts, ChunkRef};
use crate::error::Result;
use crate::terrain::grid_camera::GridCamera;
use crate::terrain::snapshot::Snapshot;

/// An eye that has moved more metres than this in one frame has jumped.
const JUMP: f64 = 16.0;

shared! {
    /// See `shaders/cave.wgsl`.
    struct BlockEye {
        whole: IVec3,
        _pad: u32,
        fraction: Vec3,
        _pad_too: u32,
        scale: Vec3,
        _pad_last: u32,
    }
}

fn chunks_of<'a>(snapshot: &'a Snapshot, list: &'a [ChunkRef]) -> impl Iterator<Item = &'a Chunk> + Clone {
    Volume::open_in(snapshot).flat_map(move |(number, volume)| {
        list.iter()
            .filter(move |listed| listed.volume as usize == number)
            .filter_map(|listed| volume.chunk(listed.index))
    })
}

/// What all the views of a renderer share.
#[derive(Debug)]
pub(super) struct CaveShared {
    atlas: TriangleAtlas,
    pipelines: CavePipelines,
    kernel: Option<Kernel>,
}

impl CaveShared {
    pub fn new(gpu: &Gpu) -> Self {
        Self { atlas: TriangleAtlas::default(), pipelines: CavePipelines::new(gpu), kernel: None }
    }
}

/// Where blocks are drawn.
pub(super) struct CavePass<'a, 'b> {
    pub pass: &'a mut wgpu::RenderPass<'b>,
    pub shared: &'a mut CaveShared,
    pub common: &'a Pipelines,
    /// The picture is that of the camera which watches frozen culling.
    pub is_watching: bool,
}

#[derive(Debug)]
pub(super) struct CaveView {
    gpu: Gpu,
    /// For the camera that culls, and for the one that the picture is seen through.
    eyes: [wgpu::Buffer; 2],
    /// The same with the triangles; `None` in a frame that has no open volume.
    bindings: Option<[wgpu::BindGroup; 2]>,
    /// The GPU path searches on the calling thread, which takes microseconds.
    culler: CaveCuller,
    hi_z: Option<HiZ>,
    uses_hi_z: bool,
    /// In metres, and whether this frame's is far from it.
    last_eye: Option<DVec3>,
    has_jumped: bool,
    /// The CPU path's list of batches.
    batches: Vec<IVec4>,
    list: Option<wgpu::Buffer>,
    seals: Vec<Arc<[SealVertex]>>,
    seal: Option<wgpu::Buffer>,
    markers: Option<wgpu::Buffer>,
    marked: Option<(Shape, u32)>,
}

impl CaveView {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            eyes: [(); 2].map(|()| gpu.uniform::<BlockEye>("block eye")),
            bindings: None,
            culler: CaveCuller::default(),
            hi_z: None,
            uses_hi_z: false,
            last_eye: None,
            has_jumped: false,
            batches: Vec::new(),
            list: None,
            seals: Vec::new(),
            seal: None,
            markers: None,
            marked: None,
        }
    }

    /// The GPU path's search. Call it before `terrain` is prepared.
    pub fn search(&mut self, snapshot: &Snapshot, settings: &Settings, terrain: &mut GpuCull) {
        self.culler.run(snapshot, settings.cave_stages(), None);
        let eye = snapshot.camera.eye_in_grid * snapshot.camera.eye.scale.as_dvec3();
        self.has_jumped = self.last_eye.replace(eye).is_none_or(|last| last.distance(eye) > JUMP);
        terrain.has_chunks = !self.culler.list.is_empty();
        if self.has_jumped && terrain.has_chunks && !snapshot.camera.is_above_ground {
            // Phase one would draw the land that the last camera saw, before any wall could hide it.
            terrain.forget_pyramid(&self.gpu);
        }
    }

    /// Whether that search found no sight line that leaves the cave.
    pub fn is_shut_in(&self) -> bool {
        self.culler.is_shut_in
    }

    /// Begins a frame that is seen through `observer`. Under [`Cull::Gpu`], call [`CaveView::search`] before it;
    /// otherwise [`CaveView::take_list`] after it.
    pub fn prepare(
        &mut self,
        shared: &mut CaveShared,
        snapshot: &Snapshot,
        observer: &GridCamera,
        settings: &Settings,
    ) -> Result<()> {
        (self.bindings, self.uses_hi_z, self.marked) = (None, false, None);
        self.batches.clear();
        let (gpu, volumes) = (&self.gpu, Volume::open_in(snapshot).map(|(_, volume)| volume));
        // All volumes of a terrain have the same lattice.
        let Some(lattice) = volumes.clone().next().map(Volume::lattice) else { return Ok(()) };
        for (buffer, eye) in self.eyes.iter().zip([&snapshot.camera, observer].map(|sight| lattice.eye(sight))) {
            gpu.write(
                buffer,
                &[BlockEye {
                    whole: eye.whole,
                    fraction: eye.fraction,
                    scale: eye.scale,
                    ..bytemuck::Zeroable::zeroed()
                }],
            );
        }
        if !volumes.clone().map(|volume| volume.seal.as_ptr()).eq(self.seals.iter().map(|seal| seal.as_ptr())) {
            self.seals = volumes.map(|volume| volume.seal.clone()).collect();
            gpu.write_vertices(&mut self.seal, &self.seals.concat());
        }
        if let Some((shape, markers)) = markers::markers(snapshot, observer, settings) {
            gpu.write_vertices(&mut self.markers, &markers);
            self.marked = Some((shape, markers.len() as u32));
        }
        if settings.cull == Cull::Gpu {
            let chunks = chunks_of(snapshot, &self.culler.list);
            self.bindings = Some(self.bind(shared, chunks.clone())?);
            self.uses_hi_z = !self.culler.list.is_empty();
            if self.uses_hi_z {
                shared.kernel.get_or_insert_with(|| gpu.kernel(&Module::CaveCull.compile(gpu), "cull_chunks"));
                let hi_z = self.hi_z.get_or_insert_with(|| HiZ::new(gpu));
                hi_z.prepare(
                    gpu,
                    &shared.atlas,
                    (&snapshot.camera, lattice),
                    chunks,
                    (settings.cave_culling.occlusion, self.has_jumped),
                );
            }
        }
        Ok(())
    }

    fn bind<'a>(
        &self,
        shared: &mut CaveShared,
        chunks: impl Iterator<Item = &'a Chunk> + Clone,
    ) -> Result<[wgpu::BindGroup; 2]> {
        let triangles = shared.atlas.hold(&self.gpu, chunks)?;
        let bind =
            |eye| self.gpu.bind_in_order(&shared.pipelines.layout, [Bound::Buffer(eye), Bound::Texture(&triangles)]);
        Ok(self.eyes.each_ref().map(bind))
    }

    /// Uploads what the CPU path has left.
    pub fn take_list(&mut self, shared: &mut CaveShared, snapshot: &Snapshot, culled: &CaveCuller) -> Result<()> {
        if snapshot.camera.open != 0 {
            let chunks = chunks_of(snapshot, &culled.list);
            self.bindings = Some(self.bind(shared, chunks.clone())?);
            for chunk in chunks {
                let first = shared.atlas.entry(chunk);
                self.batches
                    .extend((0..batches(chunk)).map(|batch| first + IVec4::W * (batch * BATCH_TRIANGLES) as i32));
            }
            self.gpu.write_vertices(&mut self.list, &self.batches);
        }
        Ok(())
    }

    fn hi_z(&self) -> Option<&HiZ> {
        self.hi_z.as_ref().filter(|_| self.uses_hi_z)
    }

    /// One phase of the GPU path.
    pub fn cull(&self, shared: &CaveShared, pass: &mut wgpu::ComputePass, terrain: &GpuCull, phase: usize) {
        if let (Some(hi_z), Some(kernel)) = (self.hi_z(), &shared.kernel) {
            hi_z.cull(&self.gpu, kernel, pass, terrain, phase);
        }
    }

    pub fn request_report(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.hi_z.iter_mut().filter(|_| self.uses_hi_z).for_each(|hi_z| hi_z.request_report(encoder));
    }

    /// The GPU path's counts.
    pub fn counts(&mut self) -> ChunkCounts {
        ChunkCounts { drawn: self.hi_z.as_mut().filter(|_| self.uses_hi_z).map_or(0, HiZ::count), ..self.culler.counts }
    }

    /// Draws the chunks of a phase; those of the CPU path and the seal are in phase 0. The frame's group must be bound.
    pub fn draw(&self, to: &mut CavePass, style: Style, phase: usize) {
        self.draw_finished(to, Some(style), phase);
    }

    /// Lights the pixels that [`CaveView::draw`] has won.
    pub fn draw_lit(&self, to: &mut CavePass, lit: &Lit) {
        if self.bindings.is_some() {
            (1..).zip([&lit.light, &lit.materials]).for_each(|(at, group)| to.pass.set_bind_group(at, group, &[]));
            (0..2).for_each(|phase| self.draw_finished(to, None, phase));
        }
    }

    fn draw_finished(&self, to: &mut CavePass, finish: Option<Style>, phase: usize) {
        let Some(bindings) = &self.bindings else { return };
        let CavePass { pass, shared, common, is_watching } = to;
        pass.set_bind_group(3, &bindings[usize::from(*is_watching)], &[]);
        shared.pipelines.set(&self.gpu, common, pass, Shape::Chunks, finish);
        self.hi_z().inspect(|hi_z| hi_z.draw(pass, phase));
        if let Some(list) = self.list.as_ref().filter(|_| phase == 0 && !self.batches.is_empty()) {
            pass.set_vertex_buffer(0, list.slice(..));
            pass.draw(0..3 * BATCH_TRIANGLES, 0..self.batches.len() as u32);
        }
        if let Some(seal) = self.seal.as_ref().filter(|_| phase == 0) {
            shared.pipelines.set(&self.gpu, common, pass, Shape::Seal, finish);
            pass.set_vertex_buffer(0, seal.slice(..));
            pass.draw(0..self.seals.iter().map(|seal| seal.len() as u32).sum(), 0..1);
        }
    }

    pub fn has_markers(&self) -> bool {
        self.marked.is_some()
    }

    /// The debug views' boxes.
    pub fn draw_markers(&self, to: &mut CavePass) {
        let (Some((shape, count)), Some(markers)) = (self.marked, &self.markers) else { return };
        to.shared.pipelines.set(&self.gpu, to.common, to.pass, shape, Some(Style::Flat));
        to.pass.set_vertex_buffer(0, markers.slice(..));
        to.pass.draw(0..if shape == Shape::Solids { 36 } else { 24 }, 0..count);
    }
}
