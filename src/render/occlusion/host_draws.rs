//! Culls a host's own indirect draws against a finished depth buffer. See `shaders/occlusion/host_draws.wgsl`.

use glam::Vec4;
use wgpu::BufferUsages;

use super::depth_pyramid::DepthPyramid;
use super::two_phase::CULL_GROUP;
use crate::geometry::aabb::Aabb;
use crate::render::gpu::binding::Bindable;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::kernel::{Kernel, Workgroups};
use crate::render::gpu::pipeline::ComputePipeline;
use crate::terrain::grid_camera::GridCamera;

pub const CULL_HOST_DRAWS: ComputePipeline = ComputePipeline::new("occlusion/host_draws", "cull_boxes");

/// Takes the instances from each of `draws` whose box a pyramid hides. A draw with no box is kept.
///
/// The buffers are new for each call, since a host may call it several times before it submits.
pub fn cull_host_draws(
    gpu: &Gpu,
    pass: &mut wgpu::ComputePass,
    pyramid: &DepthPyramid,
    camera: &GridCamera,
    boxes: &[Option<Aabb>],
    draws: &wgpu::Buffer,
) {
    // The near plane runs through this box, so nothing can hide it.
    let everywhere = [Vec4::splat(-1e9), Vec4::splat(1e9)];
    let corners: Vec<_> =
        boxes.iter().map(|aabb| aabb.map_or(everywhere, |it| [it.min, it.max].map(|at| at.extend(0.0)))).collect();
    let matrix = gpu.buffer_of("host's camera", &[camera.projection.clip_from_relative], BufferUsages::UNIFORM);
    let corners = gpu.buffer_of("host's boxes", &corners, BufferUsages::STORAGE);
    let own = [("clip_from_relative", matrix.binding()), ("boxes", corners.binding()), ("draws", draws.binding())];
    let size = Workgroups::Count((boxes.len() as u32).div_ceil(CULL_GROUP), 1);
    Kernel::new(CULL_HOST_DRAWS).dispatch(gpu, pass, &[&own, &pyramid.bindings()], size);
}
