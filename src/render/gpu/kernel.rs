//! A compute pipeline with its bind groups. Its resources are given by the names that they have in the shader.

use super::bind_group::CachedBindGroup;
use super::binding::Binding;
use super::device::Gpu;
use super::pipeline::ComputePipeline;
use super::pipeline_cache::CompiledKernel;

pub type NamedBinding = (&'static str, Binding);

/// The size of a dispatch.
#[derive(Clone, Copy)]
pub enum Workgroups<'a> {
    Count(u32, u32),
    /// The GPU has written it, at this offset of a buffer.
    Indirect(&'a wgpu::Buffer, usize),
}

impl Workgroups<'_> {
    pub const ONE: Self = Self::Count(1, 1);
}

#[derive(Debug)]
pub struct Kernel {
    pipeline: ComputePipeline,
    compiled: Option<CompiledKernel>,
    groups: [CachedBindGroup; 2],
}

impl Kernel {
    pub fn new(pipeline: ComputePipeline) -> Self {
        Self { pipeline, compiled: None, groups: Default::default() }
    }

    /// `resources` may hold more than the kernel uses.
    pub fn dispatch(
        &mut self,
        gpu: &Gpu,
        pass: &mut wgpu::ComputePass,
        resources: &[&[NamedBinding]],
        size: Workgroups,
    ) {
        let CompiledKernel { pipeline, variables } =
            self.compiled.get_or_insert_with(|| gpu.pipelines().compute(self.pipeline).clone());
        pass.set_pipeline(pipeline);
        for (index, group) in (0..).zip(&mut self.groups) {
            let numbered = variables.iter().filter(|(_, at)| at.group == index).filter_map(|(name, at)| {
                let (_, binding) = resources.iter().copied().flatten().find(|(given, _)| given == name)?;
                Some((at.binding, binding))
            });
            if numbered.clone().next().is_some() {
                pass.set_bind_group(
                    index,
                    group.get_numbered(gpu, || pipeline.get_bind_group_layout(index), numbered),
                    &[],
                );
            }
        }
        match size {
            Workgroups::Count(across, down) => pass.dispatch_workgroups(across, down, 1),
            Workgroups::Indirect(arguments, offset) => pass.dispatch_workgroups_indirect(arguments, offset as u64),
        }
    }
}
