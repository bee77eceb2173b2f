//! Records timed passes into an encoder.

use wgpu::{LoadOp, StoreOp, TextureView};
use wgpu_profiler::GpuProfilerQuery;

use super::device::Gpu;
use super::timing::Timing;

pub const CLEAR: LoadOp<wgpu::Color> = LoadOp::Clear(wgpu::Color::TRANSPARENT);
pub const CLEAR_DEPTH: LoadOp<f32> = LoadOp::Clear(0.0);

/// What a render pass draws to, and what each texture starts with.
#[derive(Clone, Copy, Default)]
pub struct PassTargets<'a> {
    pub colors: [Option<(&'a TextureView, LoadOp<wgpu::Color>)>; 2],
    pub depth: Option<(&'a TextureView, LoadOp<f32>)>,
    pub resolve: Option<&'a TextureView>,
}

impl<'a> PassTargets<'a> {
    pub fn color(view: &'a TextureView, load: LoadOp<wgpu::Color>) -> Self {
        Self { colors: [Some((view, load)), None], ..Self::default() }
    }

    pub fn depth(self, view: &'a TextureView, load: LoadOp<f32>) -> Self {
        Self { depth: Some((view, load)), ..self }
    }

    /// The same textures, for a pass that draws on over what is in them.
    pub fn loaded(self) -> Self {
        let colors = self.colors.map(|color| color.map(|(view, _)| (view, LoadOp::Load)));
        Self { colors, depth: self.depth.map(|(view, _)| (view, LoadOp::Load)), ..self }
    }
}

pub struct Recorder<'a> {
    pub gpu: &'a Gpu,
    pub encoder: &'a mut wgpu::CommandEncoder,
    pub timing: &'a Timing,
}

impl Recorder<'_> {
    pub fn compute_pass(&mut self, label: &str, record: impl FnOnce(&Gpu, &mut wgpu::ComputePass)) {
        self.timing.around(self.encoder, label, |encoder, query| {
            let timestamp_writes = query.and_then(GpuProfilerQuery::compute_pass_timestamp_writes);
            let descriptor = wgpu::ComputePassDescriptor { label: Some(label), timestamp_writes };
            record(self.gpu, &mut encoder.begin_compute_pass(&descriptor));
        });
    }

    pub fn render_pass(&mut self, label: &str, targets: PassTargets, record: impl FnOnce(&Gpu, &mut wgpu::RenderPass)) {
        let colors = targets.colors.map(|color| {
            color.map(|(view, load)| wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: targets.resolve,
                ops: wgpu::Operations { load, store: StoreOp::Store },
            })
        });
        let depth_stencil_attachment = targets.depth.map(|(view, load)| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(wgpu::Operations { load, store: StoreOp::Store }),
            stencil_ops: None,
        });
        self.timing.around(self.encoder, label, |encoder, query| {
            let descriptor = wgpu::RenderPassDescriptor {
                label: Some(label),
                color_attachments: &colors[..colors.iter().flatten().count()],
                depth_stencil_attachment,
                timestamp_writes: query.and_then(GpuProfilerQuery::render_pass_timestamp_writes),
                ..Default::default()
            };
            record(self.gpu, &mut encoder.begin_render_pass(&descriptor));
        });
    }

    /// Calls `undo` if the host drops the encoder without submitting it. Passes that fill a cache need that.
    pub fn if_never_submitted(&self, undo: impl FnOnce() + Send + 'static) {
        let mut guard = CallOnDrop(Some(undo));
        self.encoder.on_submitted_work_done(move || guard.cancel());
    }
}

struct CallOnDrop<F: FnOnce()>(Option<F>);

impl<F: FnOnce()> CallOnDrop<F> {
    fn cancel(&mut self) {
        self.0 = None;
    }
}

impl<F: FnOnce()> Drop for CallOnDrop<F> {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|call| call());
    }
}
