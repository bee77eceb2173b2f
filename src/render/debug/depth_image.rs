//! Shows the software depth buffer, or a level of the depth pyramid. See `shaders/debug/depth_image.wgsl`.

use glam::UVec2;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use crate::cull::depth_buffer::DepthBuffer;
use crate::render::gpu::bind_group::CachedBindGroup;
use crate::render::gpu::binding::{Bindable, IMAGE_GROUP};
use crate::render::gpu::device::{Gpu, extent, size_of_view};
use crate::render::gpu::growable::GrowableBuffer;
use crate::render::gpu::memory::GpuTexture;
use crate::render::gpu::pipeline::{Attachments, Pipeline};
use crate::render::gpu::shader::Shader;
use crate::render::occlusion::depth_pyramid::DepthPyramid;
use crate::render::uniforms::FRAME_GROUP;

pub struct DepthImage {
    image: Option<GpuTexture>,
    group: CachedBindGroup,
    aligned_rows: GrowableBuffer,
}

impl DepthImage {
    pub fn new(gpu: &Gpu) -> Self {
        let aligned_rows = GrowableBuffer::new(gpu, "pyramid level", BufferUsages::COPY_SRC);
        Self { image: None, group: CachedBindGroup::default(), aligned_rows }
    }

    pub fn pipeline(target: Attachments) -> Pipeline {
        Pipeline::fullscreen(Shader::new("debug/depth_image"), target, &[FRAME_GROUP, IMAGE_GROUP])
    }

    fn of_size(&mut self, gpu: &Gpu, size: UVec2) -> &wgpu::TextureView {
        self.image.take_if(|view| size_of_view(view) != size);
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        self.image.get_or_insert_with(|| gpu.texture("depth image", size, TextureFormat::R32Float, usage))
    }

    pub fn upload(&mut self, gpu: &Gpu, buffer: &DepthBuffer) {
        gpu.write_texels(
            self.of_size(gpu, buffer.size()),
            UVec2::ZERO,
            buffer.size(),
            buffer.stride(),
            buffer.depths(),
        );
    }

    pub fn copy_level(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, pyramid: &DepthPyramid, level: usize) {
        let level = pyramid.levels[level];
        // The pyramid's rows are packed, and a copy to a texture wants them aligned.
        let (row_bytes, rows) = (4 * u64::from(level.size.x), u64::from(level.size.y));
        let stride = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT.into());
        self.aligned_rows.reserve(gpu, (stride * rows) as usize);
        let buffer = &self.aligned_rows.buffer.clone();
        for row in 0..rows {
            encoder.copy_buffer_to_buffer(
                &pyramid.values,
                4 * u64::from(level.start) + row * row_bytes,
                buffer,
                row * stride,
                row_bytes,
            );
        }
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride as u32), ..Default::default() };
        let target = self.of_size(gpu, level.size).texture().as_image_copy();
        encoder.copy_buffer_to_texture(wgpu::TexelCopyBufferInfo { buffer, layout }, target, extent(level.size));
    }

    pub fn draw(&mut self, gpu: &Gpu, pass: &mut wgpu::RenderPass, target: Attachments) {
        if let Some(image) = &self.image {
            pass.set_bind_group(1, self.group.get(gpu, IMAGE_GROUP, &[image.binding()]), &[]);
            gpu.draw_fullscreen(pass, &Self::pipeline(target));
        }
    }
}
