//! What the adapter can do, decided once. No pass asks again.

use glam::UVec2;
use wgpu::{BufferUsages, DownlevelFlags, Limits, TextureFormat, TextureUsages};

use super::gpu::{Bound, Gpu, Program, color_attachment};
use super::readback::read_texture;
use super::shaders::Module;
use crate::error::Result;

pub(super) const PROBE_VALUE: u32 = 0x5eed;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Tier {
    /// Compute shaders and indirect draws: both paths run.
    Compute,
    /// As much as WebGL2: only the CPU path runs, for this reason.
    Raster(&'static str),
}

/// wgpu's default limits where the adapter has them, and WebGL2's where not, at the adapter's own texture size.
pub(super) fn limits_for(adapter: &wgpu::Adapter) -> Limits {
    let has = adapter.limits();
    let tiers = [Limits::default(), Limits::downlevel_defaults()].map(|limits| limits.using_resolution(has.clone()));
    let mut best = tiers.into_iter().find(|limits| limits.check_limits(&has));
    if let Some(limits) = &mut best {
        limits.max_storage_buffers_per_shader_stage = has.max_storage_buffers_per_shader_stage.min(STORAGE_BUFFERS);
    }
    best.unwrap_or_else(|| Limits::downlevel_webgl2_defaults().using_resolution(has))
}

/// wgpu's default limit, which the GPU path stays within.
const STORAGE_BUFFERS: u32 = 8;

impl Tier {
    pub fn detect(adapter: &wgpu::Adapter, gpu: &Gpu) -> Self {
        let (flags, limits) = (adapter.get_downlevel_capabilities().flags, gpu.device.limits());
        if !flags.contains(DownlevelFlags::COMPUTE_SHADERS) {
            Self::Raster("it has no compute shaders")
        } else if !flags.contains(DownlevelFlags::INDIRECT_EXECUTION) {
            Self::Raster("it has no indirect draws")
        } else if limits.max_storage_buffers_per_shader_stage < STORAGE_BUFFERS
            || limits.max_storage_textures_per_shader_stage == 0
            || limits.max_compute_invocations_per_workgroup < 128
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
        let scopes = [wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::Internal]
            .map(|filter| gpu.device.push_error_scope(filter));
        let drawn = draw_one_pixel(gpu, instances);
        let errors = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).count();
        if errors == 0 && drawn.is_ok_and(|pixels| pixels == [PROBE_VALUE]) {
            Self::Compute
        } else {
            Self::Raster("its driver advertises indirect draws, but a test draw came out empty")
        }
    }
}

fn draw_one_pixel(gpu: &Gpu, instances: u32) -> Result<Vec<u32>> {
    let module = Module::Probe.compile(gpu);
    let arguments = gpu.buffer("probe", 20, BufferUsages::STORAGE | BufferUsages::INDIRECT);
    let indices = gpu.buffer("probe", 8, BufferUsages::INDEX);
    gpu.write(&arguments, &[0, instances]);
    gpu.write(&indices, &[0u16, 1, 2, 0]);
    let texture = |usage| gpu.texture("probe", UVec2::ONE, TextureFormat::R32Uint, usage);
    let written = texture(TextureUsages::STORAGE_BINDING | TextureUsages::TEXTURE_BINDING);
    let target = texture(TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC);
    let bindings = [(0, Bound::Buffer(&arguments)), (1, Bound::Texture(&written))];
    let compute = gpu.bind_kernel(&gpu.kernel(&module, "probe_compute"), &bindings, &[0, 1]);
    let draw = gpu.pipeline(Program::new(&module, ["screen", "probe_fragment"], TextureFormat::R32Uint));

    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    compute.dispatch(&mut encoder.begin_compute_pass(&Default::default()), UVec2::ONE);
    let color_attachments = &[color_attachment(&target, wgpu::LoadOp::Clear(wgpu::Color::BLACK))];
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
    pass.set_pipeline(&draw);
    pass.set_bind_group(0, &gpu.bind(&draw.get_bind_group_layout(0), &[(2, Bound::Texture(&written))]), &[]);
    pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint16);
    pass.draw_indexed_indirect(&arguments, 0);
    drop(pass);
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
        renderer.tier = Tier::probe(&renderer.gpu, 0);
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
