//! The depth pyramid (Hi-Z). Every level is in one buffer, so that one dispatch can write several.
//! See `shaders/occlusion/depth_pyramid.wgsl`.

use glam::{UVec2, UVec4};
use wgpu::BufferUsages;

use crate::render::gpu::binding::Bindable;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::kernel::{Kernel, NamedBinding, Workgroups};
use crate::render::gpu::memory::GpuBuffer;
use crate::render::gpu::pipeline::ComputePipeline;
use crate::render::gpu::shader::Shader;
use crate::render::gpu::shared_struct::shared;
use crate::terrain::grid_camera::GridCamera;

/// Dispatches for a side of 65,536 pixels. The first makes one level, and each of the others two.
pub const MAX_PYRAMID_STEPS: u32 = 8;
pub const MAX_PYRAMID_LEVELS: u32 = 2 * MAX_PYRAMID_STEPS - 1;
/// A texel of level 0 is 2 to this power pixels wide.
pub const PYRAMID_BASE_SHIFT: u32 = 2;
pub const PYRAMID_GROUP: u32 = 8;

shared! {
    /// See `shaders/occlusion/depth_pyramid.wgsl`.
    struct PyramidStep {
        source_size: UVec2,
        source_start: u32,
        farthest: f32,
        fine_start: u32,
        coarse_start: u32,
    }
}

shared! {
    /// See `shaders/occlusion/box_test.wgsl`.
    struct PyramidLevels {
        levels: [UVec4; MAX_PYRAMID_LEVELS as usize],
        size: UVec2,
        rows_start: u32,
        spread: f32,
    }
}

/// The kernels that make level 0 from a depth buffer, and two more levels from the last.
pub fn pyramid_kernels(is_multisampled: bool) -> [ComputePipeline; 2] {
    let shader =
        Shader { path: "occlusion/depth_pyramid", defines: if is_multisampled { &["MULTISAMPLED"] } else { &[] } };
    ["reduce_depth", "reduce_level"].map(|entry| ComputePipeline { shader, entry })
}

/// The kind of depth buffer that a pyramid is for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DepthSource {
    size: UVec2,
    /// How far its samples lie from a pixel's centre, in pixels.
    spread: f32,
    sabotaged: bool,
}

impl DepthSource {
    pub fn new(camera: &GridCamera, sabotaged: bool) -> Self {
        let viewport = &camera.projection.viewport;
        Self { size: viewport.size, spread: viewport.sample_spread(), sabotaged }
    }
}

/// Where a level is in the buffer, in values.
#[derive(Debug, Clone, Copy)]
pub struct PyramidLevel {
    pub start: u32,
    pub size: UVec2,
}

/// There is an odd number of levels, up to the one at which 4×4 texels cover any rectangle.
fn levels(size: UVec2) -> Vec<PyramidLevel> {
    let count =
        size.max_element().next_power_of_two().ilog2().saturating_sub(PYRAMID_BASE_SHIFT + 1).next_multiple_of(2) + 1;
    let sizes = (0..count).map(|level| ((size - 1) >> (level + PYRAMID_BASE_SHIFT)) + 1);
    sizes
        .scan(0, |end, size| Some(PyramidLevel { start: std::mem::replace(end, *end + size.element_product()), size }))
        .collect()
}

#[derive(Debug)]
pub struct DepthPyramid {
    pub source: DepthSource,
    pub levels: Vec<PyramidLevel>,
    pub values: GpuBuffer,
    levels_uniform: GpuBuffer,
    /// Each dispatch of the build, with its [`PyramidStep`].
    steps: Vec<(Kernel, GpuBuffer)>,
}

impl DepthPyramid {
    pub fn new(gpu: &Gpu, source: DepthSource) -> Self {
        let DepthSource { size, spread, sabotaged } = source;
        let levels = levels(size);
        let total: u32 = levels.iter().map(|level| level.size.element_product()).sum();
        // A picture of over a hundred million pixels does without the level of single rows.
        let rows = levels[0].size.x * size.y;
        let fits = 4 * u64::from(total + rows) <= gpu.device.limits().max_storage_buffer_binding_size;
        let (rows_start, rows) = if fits { (total, rows) } else { (0, 0) };
        let values =
            gpu.buffer("depth pyramid", 4 * (total + rows) as usize, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let levels_uniform = gpu.uniform::<PyramidLevels>("pyramid levels");
        let entry = |index| {
            levels.get(index).map_or(UVec4::ZERO, |level: &PyramidLevel| UVec4::new(level.start, level.size.x, 0, 0))
        };
        gpu.write(&levels_uniform, &[PyramidLevels { levels: std::array::from_fn(entry), size, rows_start, spread }]);

        let step = |pipeline, from: PyramidLevel, fine_start: u32, coarse_start: u32| {
            let (uniform, farthest) = (gpu.uniform::<PyramidStep>("pyramid step"), if sabotaged { 0.25 } else { 0.0 });
            let (source_size, source_start) = (from.size, from.start);
            gpu.write(&uniform, &[PyramidStep { source_size, source_start, farthest, fine_start, coarse_start }]);
            (Kernel::new(pipeline), uniform)
        };
        let [from_depth, from_level] = pyramid_kernels(spread > 0.0);
        let mut steps = vec![step(from_depth, PyramidLevel { start: 0, size }, rows_start, 0)];
        steps.extend(levels.windows(3).step_by(2).map(|it| step(from_level, it[0], it[1].start, it[2].start)));
        Self { source, levels, values, levels_uniform, steps }
    }

    /// What `shaders/occlusion/box_test.wgsl` reads.
    pub fn bindings(&self) -> [NamedBinding; 2] {
        [("pyramid_levels", self.levels_uniform.binding()), ("pyramid", self.values.binding())]
    }

    /// Builds it from a depth buffer. With `arguments`, the GPU has decided whether to: they are three for each step.
    pub fn build(
        &mut self,
        gpu: &Gpu,
        pass: &mut wgpu::ComputePass,
        depth: &wgpu::TextureView,
        arguments: Option<&wgpu::Buffer>,
    ) {
        for (index, (kernel, uniform)) in self.steps.iter_mut().enumerate() {
            let groups = ((self.source.size - 1) >> (PYRAMID_BASE_SHIFT + 2 * index as u32)) / PYRAMID_GROUP + 1;
            let size = match arguments {
                Some(arguments) => Workgroups::Indirect(arguments, index * size_of::<[u32; 3]>()),
                None => Workgroups::Count(groups.x, groups.y),
            };
            let resources =
                [("step", uniform.binding()), ("pyramid", self.values.binding()), ("depth", depth.binding())];
            kernel.dispatch(gpu, pass, &[&resources], size);
        }
    }
}
