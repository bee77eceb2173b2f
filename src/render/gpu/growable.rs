//! A buffer that is replaced when its content outgrows it.

use wgpu::BufferUsages;

use super::device::Gpu;
use super::memory::GpuBuffer;

const LEAST_BYTES: usize = 256;
/// A buffer doubles up to this size. A larger one grows by an eighth.
const DOUBLING_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub struct GrowableBuffer {
    label: &'static str,
    pub buffer: GpuBuffer,
    /// How many values were last written.
    pub count: u32,
}

impl GrowableBuffer {
    pub fn new(gpu: &Gpu, label: &'static str, usage: BufferUsages) -> Self {
        Self { label, buffer: gpu.buffer(label, LEAST_BYTES, usage), count: 0 }
    }

    /// Makes room for so many bytes. Growing loses what it held.
    pub fn reserve(&mut self, gpu: &Gpu, bytes: usize) {
        if self.buffer.size() < bytes as u64 {
            let spare = bytes.min(DOUBLING_BYTES).max(bytes / 8);
            self.buffer = gpu.buffer(self.label, (bytes + spare).next_multiple_of(LEAST_BYTES), self.buffer.usage());
        }
    }

    pub fn write<T: bytemuck::Pod>(&mut self, gpu: &Gpu, values: &[T]) {
        self.count = values.len() as u32;
        if !values.is_empty() {
            self.reserve(gpu, size_of_val(values));
            gpu.write(&self.buffer, values);
        }
    }

    /// Draws the values that were last written as vertices.
    pub fn draw_vertices(&self, pass: &mut wgpu::RenderPass) {
        pass.set_vertex_buffer(0, self.buffer.slice(..));
        pass.draw(0..self.count, 0..1);
    }

    /// Draws them as instances of so many vertices each.
    pub fn draw_instances(&self, pass: &mut wgpu::RenderPass, vertices: u32) {
        pass.set_vertex_buffer(0, self.buffer.slice(..));
        pass.draw(0..vertices, 0..self.count);
    }
}
