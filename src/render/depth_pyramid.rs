//! The depth pyramid: every level in one buffer, so that one dispatch can write several. See `shaders/pyramid.wgsl`.

use std::sync::OnceLock;

use glam::{UVec2, UVec4};
use wgpu::BufferUsages;

use super::gpu::{Bound, BoundKernel, Gpu, Kernel};
use super::shaders::Module;
use super::uniforms::shared;
use crate::terrain::grid_camera::GridCamera;

/// Dispatches for a side of 65,536 pixels. The first makes one level, and each of the others two.
pub(super) const MAX_PYRAMID_STEPS: u32 = 8;
pub(super) const MAX_PYRAMID_LEVELS: u32 = 2 * MAX_PYRAMID_STEPS - 1;
/// A texel of level 0 is 2 to this power pixels wide.
pub(super) const PYRAMID_BASE_SHIFT: u32 = 2;
pub(super) const PYRAMID_GROUP: u32 = 8;

shared! {
    /// See `shaders/pyramid.wgsl`.
    struct Step {
        source_size: UVec2,
        source_start: u32,
        farthest: f32,
        fine_start: u32,
        coarse_start: u32,
    }
}

shared! {
    /// See `shaders/occlusion.wgsl`.
    struct PyramidLevels {
        levels: [UVec4; MAX_PYRAMID_LEVELS as usize],
        size: UVec2,
        rows_start: u32,
        spread: f32,
    }
}

#[derive(Debug, Clone)]
pub(super) struct PyramidKernels {
    from_depth: Kernel,
    /// Not every back end can compile it.
    from_samples: OnceLock<Kernel>,
    from_level: Kernel,
}

impl PyramidKernels {
    pub fn new(gpu: &Gpu) -> Self {
        let module = Module::Pyramid(false).compile(gpu);
        Self {
            from_depth: gpu.kernel(&module, "reduce_depth"),
            from_samples: OnceLock::new(),
            from_level: gpu.kernel(&module, "reduce_level"),
        }
    }
}

/// The kind of depth buffer that a pyramid is for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Source {
    size: UVec2,
    /// Of its samples, in pixels.
    spread: f32,
    sabotaged: bool,
}

impl Source {
    pub fn new(sight: &GridCamera, sabotaged: bool) -> Self {
        let viewport = &sight.projection.viewport;
        Self { size: viewport.size, spread: viewport.sample_spread(), sabotaged }
    }
}

/// Where a level is in the buffer, in values.
#[derive(Debug, Clone, Copy)]
pub(super) struct Level {
    pub start: u32,
    pub size: UVec2,
}

/// An odd number of levels, up to the one at which 4×4 texels cover any rectangle.
fn levels(size: UVec2) -> Vec<Level> {
    let count =
        size.max_element().next_power_of_two().ilog2().saturating_sub(PYRAMID_BASE_SHIFT + 1).next_multiple_of(2) + 1;
    let sizes = (0..count).map(|level| ((size - 1) >> (level + PYRAMID_BASE_SHIFT)) + 1);
    sizes
        .scan(0, |end, size| Some(Level { start: std::mem::replace(end, *end + size.element_product()), size }))
        .collect()
}

#[derive(Debug)]
pub(super) struct DepthPyramid {
    pub source: Source,
    pub levels: Vec<Level>,
    pub values: wgpu::Buffer,
    /// A uniform of [`PyramidLevels`].
    pub shape: wgpu::Buffer,
    first_step: wgpu::Buffer,
    from_depth: Kernel,
    /// The first step, and the depth target that it was bound to.
    bound: Option<(wgpu::TextureView, BoundKernel)>,
    later_steps: Vec<BoundKernel>,
}

impl DepthPyramid {
    pub fn new(gpu: &Gpu, kernels: &PyramidKernels, source: Source) -> Self {
        let Source { size, spread, sabotaged } = source;
        let levels = levels(size);
        let total: u32 = levels.iter().map(|level| level.size.element_product()).sum();
        // A picture of over a hundred million pixels does without the level of single rows.
        let rows = levels[0].size.x * size.y;
        let fits = 4 * u64::from(total + rows) <= gpu.device.limits().max_storage_buffer_binding_size;
        let (rows_start, rows) = if fits { (total, rows) } else { (0, 0) };
        let values =
            gpu.buffer("depth pyramid", 4 * (total + rows) as usize, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let shape = gpu.uniform::<PyramidLevels>("pyramid levels");
        let entry =
            |index| levels.get(index).map_or(UVec4::ZERO, |level: &Level| UVec4::new(level.start, level.size.x, 0, 0));
        gpu.write(&shape, &[PyramidLevels { levels: std::array::from_fn(entry), size, rows_start, spread }]);

        let step = |source: Level, fine_start: u32, coarse_start: u32| {
            let buffer = gpu.uniform::<Step>("pyramid step");
            let farthest = if sabotaged { 0.25 } else { 0.0 };
            gpu.write(
                &buffer,
                &[Step { source_size: source.size, source_start: source.start, farthest, fine_start, coarse_start }],
            );
            buffer
        };
        let later_steps = (1..levels.len()).step_by(2).map(|fine| {
            let step = step(levels[fine - 1], levels[fine].start, levels[fine + 1].start);
            gpu.bind_kernel(&kernels.from_level, &[(0, Bound::Buffer(&step)), (1, Bound::Buffer(&values))], &[0, 1])
        });
        let (later_steps, first_step) = (later_steps.collect(), step(Level { start: 0, size }, rows_start, 0));
        let compile = || gpu.kernel(&Module::Pyramid(true).compile(gpu), "reduce_depth");
        let from_depth = if spread > 0.0 { kernels.from_samples.get_or_init(compile) } else { &kernels.from_depth };
        Self { source, levels, values, shape, first_step, from_depth: from_depth.clone(), bound: None, later_steps }
    }

    pub fn bind_depth(&mut self, gpu: &Gpu, depth: &wgpu::TextureView) {
        if self.bound.as_ref().is_none_or(|(bound, _)| bound != depth) {
            let bindings =
                [(0, Bound::Buffer(&self.first_step)), (1, Bound::Buffer(&self.values)), (2, Bound::Texture(depth))];
            self.bound = Some((depth.clone(), gpu.bind_kernel(&self.from_depth, &bindings, &[0, 1, 2])));
        }
    }

    /// Builds it, with nothing to decide.
    pub fn build_always(&self, pass: &mut wgpu::ComputePass) {
        for (step, kernel) in (0..).zip(self.bound.iter().map(|(_, kernel)| kernel).chain(&self.later_steps)) {
            kernel.dispatch(pass, ((self.source.size - 1) >> (PYRAMID_BASE_SHIFT + 2 * step)) / PYRAMID_GROUP + 1);
        }
    }

    /// Builds it if the GPU has decided to, with three arguments for each step from `offset`.
    pub fn build(&self, pass: &mut wgpu::ComputePass, arguments: &wgpu::Buffer, offset: usize) {
        for (index, kernel) in self.bound.iter().map(|(_, kernel)| kernel).chain(&self.later_steps).enumerate() {
            kernel.dispatch_indirect(pass, arguments, offset + index * size_of::<[u32; 3]>());
        }
    }
}
