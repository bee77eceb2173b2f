//! Two-phase occlusion culling. See `shaders/occlusion/two_phase.wgsl`.

use std::mem::offset_of;

use bytemuck::Zeroable;
use glam::{DVec3, Vec4};
use wgpu::BufferUsages;

use super::depth_pyramid::{DepthPyramid, DepthSource, MAX_PYRAMID_STEPS};
use crate::geometry::frustum::Frustum;
use crate::render::gpu::binding::Bindable;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::kernel::{Kernel, NamedBinding, Workgroups};
use crate::render::gpu::memory::GpuBuffer;
use crate::render::gpu::pipeline::ComputePipeline;
use crate::render::gpu::recorder::Recorder;
use crate::render::gpu::shared_struct::shared;
use crate::render::settings::Settings;
use crate::render::uniforms::PackedEye;
use crate::terrain::grid_camera::GridCamera;

/// Threads in a workgroup of a cull kernel.
pub const CULL_GROUP: u32 = 64;
pub const END_PHASE: ComputePipeline = ComputePipeline::new("occlusion/end_phase", "end_phase");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CullPhase {
    /// It draws what the last frame's pyramid shows, and all that is left where the CPU culls.
    Early,
    /// It draws what the early phase rejected and this frame's pyramid shows.
    Late,
}

impl CullPhase {
    pub const BOTH: [Self; 2] = [Self::Early, Self::Late];
}

shared! {
    struct CullPhaseUniform {
        eye: PackedEye,
        pyramid_eye: PackedEye,
        planes: [Vec4; Frustum::PLANES],
        number: u32,
        must_build: u32,
        _pad: [u32; 2],
    }
}

shared! {
    struct CullState {
        built_for: PackedEye,
        phases_done: u32,
        has_kept_pyramid: u32,
        is_pyramid_requested: u32,
        _pad: u32,
    }
}

/// The compute pass of one phase, in which each layer dispatches its kernels.
pub struct CullPass<'a, 'pass> {
    pub phase: CullPhase,
    gpu: &'a Gpu,
    pass: &'a mut wgpu::ComputePass<'pass>,
    common: &'a [NamedBinding],
}

impl CullPass<'_, '_> {
    /// Dispatches a kernel with the layer's own resources, the phase's camera and the pyramid.
    pub fn dispatch(&mut self, kernel: &mut Kernel, own: &[NamedBinding], size: Workgroups) {
        kernel.dispatch(self.gpu, self.pass, &[own, self.common], size);
    }
}

/// One view's pyramid, and the state of its two phases.
#[derive(Debug)]
pub struct Occlusion {
    pub pyramid: DepthPyramid,
    phases: [GpuBuffer; 2],
    state: GpuBuffer,
    build_arguments: GpuBuffer,
    end_phase: [Kernel; 2],
    /// A build is forced when the camera has moved on from this one, even if no layer requests it.
    forced_for: Option<GridCamera>,
    /// Where the last frame's eye was, in metres.
    last_eye: DVec3,
    /// The metres that the eye has moved since then. They are infinite in the first frame.
    pub moved: f64,
}

impl Occlusion {
    /// Brings the one in `kept` up to date for a frame, or makes one.
    pub fn prepare<'a>(kept: &'a mut Option<Self>, gpu: &Gpu, camera: &GridCamera, settings: &Settings) -> &'a Self {
        let source = DepthSource::new(camera, settings.sabotage);
        kept.take_if(|old| old.pyramid.source != source);
        let own = kept.get_or_insert_with(|| Self::new(gpu, source));
        let position = camera.eye_in_grid * camera.eye.scale.as_dvec3();
        own.moved = std::mem::replace(&mut own.last_eye, position).distance(position);

        // An old pyramid cannot tell what has since become hidden, and what the host has drawn may have moved.
        let may_keep = settings.debug.is_none()
            && !settings.keeps_target
            && own.forced_for.is_some_and(|then| then.sees_much_the_same_as(camera));
        if !may_keep {
            own.forced_for = Some(*camera);
        }
        let (eye, planes) = (PackedEye::new(camera), camera.frustum.planes);
        for (phase, uniform) in CullPhase::BOTH.into_iter().zip(&own.phases) {
            let must_build = (phase == CullPhase::Early && !may_keep).into();
            gpu.write(
                uniform,
                &[CullPhaseUniform { eye, pyramid_eye: eye, planes, number: phase as u32, must_build, _pad: [0; 2] }],
            );
        }
        own
    }

    fn new(gpu: &Gpu, source: DepthSource) -> Self {
        let arguments = MAX_PYRAMID_STEPS as usize * size_of::<[u32; 3]>();
        Self {
            pyramid: DepthPyramid::new(gpu, source),
            phases: [(); 2].map(|()| gpu.uniform::<CullPhaseUniform>("cull phase")),
            state: gpu.buffer("cull state", size_of::<CullState>(), BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            build_arguments: gpu.buffer("pyramid arguments", arguments, BufferUsages::STORAGE | BufferUsages::INDIRECT),
            end_phase: [END_PHASE; 2].map(Kernel::new),
            forced_for: None,
            last_eye: DVec3::INFINITY,
            moved: f64::INFINITY,
        }
    }

    /// Makes the early phase leave everything that it tests to the late one.
    pub fn forget_pyramid(&self, gpu: &Gpu) {
        gpu.write(&self.state, &[PackedEye::zeroed()]);
    }

    /// Records the culling of one phase. `layers` dispatches the kernels of every layer.
    pub fn cull(&mut self, recorder: &mut Recorder, phase: CullPhase, layers: impl FnOnce(&mut CullPass)) {
        let uniform = &self.phases[phase as usize];
        if phase == CullPhase::Early {
            let (to, eye_bytes) = (offset_of!(CullPhaseUniform, pyramid_eye) as u64, size_of::<PackedEye>() as u64);
            recorder.encoder.copy_buffer_to_buffer(&self.state, 0, uniform, to, eye_bytes);
            recorder.encoder.clear_buffer(&self.state, eye_bytes, None);
        }
        let [levels, values] = self.pyramid.bindings();
        let common = &[("phase", uniform.binding()), ("cull_state", self.state.binding()), levels, values];
        recorder.compute_pass(["cull early", "cull late"][phase as usize], |gpu, pass| {
            let mut pass = CullPass { phase, gpu, pass, common };
            layers(&mut pass);
            let arguments = [("build_arguments", self.build_arguments.binding())];
            pass.dispatch(&mut self.end_phase[phase as usize], &arguments, Workgroups::ONE);
        });
    }

    /// Builds the pyramid from the depth that a phase has drawn, if a layer asked for that while it culled.
    pub fn build_pyramid(&mut self, recorder: &mut Recorder, phase: CullPhase, depth: &wgpu::TextureView) {
        recorder.compute_pass(["pyramid early", "pyramid late"][phase as usize], |gpu, pass| {
            self.pyramid.build(gpu, pass, depth, Some(&self.build_arguments));
        });
    }
}
