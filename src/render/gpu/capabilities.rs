//! What the adapter can do, decided once. No pass asks again.

use glam::UVec2;
use wgpu::{BufferUsages, DownlevelFlags, Limits, TextureFormat, TextureUsages};

use super::bind_group::CachedBindGroup;
use super::binding::{Bindable, FRAGMENT, GroupLayout, UINT_TEXTURE};
use super::device::Gpu;
use super::errors::ErrorScope;
use super::kernel::{Kernel, Workgroups};
use super::pipeline::{Attachments, ComputePipeline, Pipeline};
use super::readback::read_texture;
use super::recorder::{CLEAR, PassTargets, Recorder};
use super::timing::Timing;
use crate::error::Result;

pub const PROBE_VALUE: u32 = 0x5eed;
/// No compute shader has more threads in a workgroup than this, which is what OpenGL ES 3.1 promises.
pub const MAX_WORKGROUP_THREADS: u32 = 128;
/// wgpu's default limit, which the GPU path stays within.
pub const STORAGE_BUFFERS: u32 = 8;
/// The format of linear light, before tone mapping.
pub const HDR_FORMAT: TextureFormat = TextureFormat::Rgba16Float;

#[derive(Debug)]
pub struct Capabilities {
    /// The adapter and its back end, for people to read.
    pub name: String,
    pub tier: Tier,
    /// wgpu's OpenGL back end has no multisampled texture that a shader can read.
    pub reads_samples: bool,
    /// It can draw to [`HDR_FORMAT`]. For WebGL2 that is an extension.
    pub has_hdr_targets: bool,
}

impl Capabilities {
    pub fn detect(adapter: &wgpu::Adapter, gpu: &Gpu) -> Self {
        let (info, hdr) = (adapter.get_info(), adapter.get_texture_format_features(HDR_FORMAT));
        Self {
            name: match info.backend {
                // A browser does not name it.
                wgpu::Backend::BrowserWebGpu => "WebGPU".into(),
                wgpu::Backend::Gl if cfg!(target_family = "wasm") => format!("{}, WebGL2", info.name),
                backend => format!("{}, {backend:?}", info.name),
            },
            tier: Tier::detect(adapter, gpu),
            reads_samples: info.backend != wgpu::Backend::Gl,
            has_hdr_targets: hdr.allowed_usages.contains(TextureUsages::RENDER_ATTACHMENT),
        }
    }

    /// Why the GPU path cannot run with so many samples a pixel, if it cannot.
    pub fn obstacle_to_gpu_culling(&self, samples: u32) -> Option<&'static str> {
        match self.tier {
            Tier::Raster(reason) => Some(reason),
            Tier::Compute => (samples > 1 && !self.reads_samples).then_some("it cannot read multisampled depth"),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Tier {
    /// Compute shaders and indirect draws: both paths run.
    Compute,
    /// As much as WebGL2: only the CPU path runs, for this reason.
    Raster(&'static str),
}

/// wgpu's default limits where the adapter has them, and WebGL2's where not, at the adapter's own texture size.
pub fn limits_for(adapter: &wgpu::Adapter) -> Limits {
    let has = adapter.limits();
    let tiers = [Limits::default(), Limits::downlevel_defaults()].map(|limits| limits.using_resolution(has.clone()));
    let mut best = tiers.into_iter().find(|limits| limits.check_limits(&has));
    if let Some(limits) = &mut best {
        limits.max_storage_buffers_per_shader_stage = has.max_storage_buffers_per_shader_stage.min(STORAGE_BUFFERS);
    }
    best.unwrap_or_else(|| Limits::downlevel_webgl2_defaults().using_resolution(has))
}

impl Tier {
    fn detect(adapter: &wgpu::Adapter, gpu: &Gpu) -> Self {
        let (flags, limits) = (adapter.get_downlevel_capabilities().flags, gpu.device.limits());
        if !flags.contains(DownlevelFlags::COMPUTE_SHADERS) {
            Self::Raster("it has no compute shaders")
        } else if !flags.contains(DownlevelFlags::INDIRECT_EXECUTION) {
            Self::Raster("it has no indirect draws")
        } else if limits.max_storage_buffers_per_shader_stage < STORAGE_BUFFERS
            || limits.max_storage_textures_per_shader_stage == 0
            || limits.max_compute_invocations_per_workgroup < MAX_WORKGROUP_THREADS
            || limits.max_storage_buffer_binding_size < 128 << 20
        {
            Self::Raster("the device's limits for compute shaders are too low")
        } else if cfg!(target_family = "wasm") {
            // A page cannot wait for a probe, and WebGPU's conformance tests do its work.
            Self::Compute
        } else {
            Self::probe(gpu, 1)
        }
    }

    /// Some drivers advertise indirect draws and then draw nothing. An instance count of zero imitates one.
    fn probe(gpu: &Gpu, instances: u32) -> Self {
        let scope = ErrorScope::push(&gpu.device);
        let drawn = draw_one_pixel(gpu, instances);
        if scope.pop().and(drawn).is_ok_and(|pixels| pixels == [PROBE_VALUE]) {
            Self::Compute
        } else {
            Self::Raster("its driver advertises indirect draws, but a test draw came out empty")
        }
    }
}

fn draw_one_pixel(gpu: &Gpu, instances: u32) -> Result<Vec<u32>> {
    const COMPUTE: ComputePipeline = ComputePipeline::new("gpu/probe", "probe_compute");
    const GROUP: GroupLayout = &[(FRAGMENT, UINT_TEXTURE)];
    let arguments = gpu.buffer_of("probe", &[0, instances, 0, 0, 0], BufferUsages::STORAGE | BufferUsages::INDIRECT);
    let indices = gpu.buffer_of("probe", &[0u16, 1, 2, 0], BufferUsages::INDEX);
    let texture = |usage| gpu.texture("probe", UVec2::ONE, TextureFormat::R32Uint, usage);
    let written = texture(TextureUsages::STORAGE_BINDING | TextureUsages::TEXTURE_BINDING);
    let target = texture(TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC);

    let mut encoder = gpu.encoder();
    let mut recorder = Recorder { gpu, encoder: &mut encoder, timing: &Timing::default() };
    recorder.compute_pass("probe", |gpu, pass| {
        let resources = [("arguments", arguments.binding()), ("written", written.binding())];
        Kernel::new(COMPUTE).dispatch(gpu, pass, &[&resources], Workgroups::ONE);
    });
    recorder.render_pass("probe", PassTargets::color(&target, CLEAR), |gpu, pass| {
        gpu.set_pipeline(
            pass,
            &Pipeline::fullscreen(COMPUTE.shader, Attachments::color(TextureFormat::R32Uint), &[GROUP]),
        );
        pass.set_bind_group(0, CachedBindGroup::default().get(gpu, GROUP, &[written.binding()]), &[]);
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint16);
        pass.draw_indexed_indirect(&arguments, 0);
    });
    read_texture(gpu, encoder, target.texture())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::offscreen::Offscreen;
    use crate::render::settings::{Cull, Settings};

    #[test]
    fn a_driver_whose_indirect_draws_are_empty_sends_auto_to_the_cpu_path() {
        let mut offscreen = Offscreen::with_backends(wgpu::Backends::PRIMARY).expect("this test needs an adapter");
        let renderer = &mut offscreen.renderer;
        assert_eq!(renderer.resolve(&Settings::default()).unwrap(), Cull::Gpu);
        renderer.capabilities.tier = Tier::probe(&renderer.gpu, 0);
        assert_eq!(renderer.resolve(&Settings::default()).unwrap(), Cull::Cpu);
        assert!(
            renderer
                .resolve(&Settings { cull: Cull::Gpu, ..Settings::default() })
                .unwrap_err()
                .to_string()
                .contains("came out empty")
        );
    }
}
