//! A bind group that is kept until what it binds changes.

use super::binding::{Binding, GroupLayout};
use super::device::Gpu;

#[derive(Debug, Default)]
pub struct CachedBindGroup {
    bindings: Vec<Binding>,
    group: Option<wgpu::BindGroup>,
}

impl CachedBindGroup {
    /// The group that holds these bindings, in the layout's order.
    pub fn get(&mut self, gpu: &Gpu, layout: GroupLayout, bindings: &[Binding]) -> &wgpu::BindGroup {
        self.get_numbered(gpu, || gpu.pipelines().group_layout(layout), (0..).zip(bindings))
    }

    pub fn get_numbered<'a>(
        &mut self,
        gpu: &Gpu,
        layout: impl FnOnce() -> wgpu::BindGroupLayout,
        numbered: impl Iterator<Item = (u32, &'a Binding)> + Clone,
    ) -> &wgpu::BindGroup {
        let bindings = numbered.clone().map(|(_, binding)| binding);
        if !bindings.clone().eq(&self.bindings) {
            (self.bindings, self.group) = (bindings.cloned().collect(), None);
        }
        self.group.get_or_insert_with(|| gpu.bind_group(&layout(), numbered))
    }
}
