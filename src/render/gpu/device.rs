//! The host's device and queue, with short forms of the calls that create and fill resources.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use glam::{UVec2, UVec3};
use wgpu::TextureViewDimension::{D2, D2Array};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::binding::Binding;
use super::memory::{GpuBuffer, GpuTexture, MemoryCounter};
use super::pipeline::Pipeline;
use super::pipeline_cache::PipelineCache;
use super::shader::ShaderLibrary;

#[derive(Debug)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pipelines: Mutex<PipelineCache>,
    /// Counts the buffers, textures and bind groups that have been made.
    created: AtomicU64,
    pub memory: MemoryCounter,
}

pub fn extent(size: UVec2) -> wgpu::Extent3d {
    wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 }
}

pub fn size_of_view(view: &wgpu::TextureView) -> UVec2 {
    UVec2::new(view.texture().width(), view.texture().height())
}

/// The bytes that a texture takes, with all its layers and mips.
pub fn bytes_of(view: &wgpu::TextureView) -> u64 {
    let texture = view.texture();
    let mips = (0..texture.mip_level_count()).map(|mip| texture.size().mip_level_size(mip, texture.dimension()));
    mips.map(|size| texture.format().theoretical_memory_footprint(size)).sum::<u64>()
        * u64::from(texture.sample_count())
}

impl Gpu {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, library: ShaderLibrary) -> Self {
        let pipelines = PipelineCache::new(device, library).into();
        Self {
            device: device.clone(),
            queue: queue.clone(),
            pipelines,
            created: 0.into(),
            memory: MemoryCounter::default(),
        }
    }

    pub fn pipelines(&self) -> MutexGuard<'_, PipelineCache> {
        self.pipelines.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set_pipeline(&self, pass: &mut wgpu::RenderPass, pipeline: &Pipeline) {
        pass.set_pipeline(&self.pipelines().render(pipeline));
    }

    /// Draws one triangle over the picture.
    pub fn draw_fullscreen(&self, pass: &mut wgpu::RenderPass, pipeline: &Pipeline) {
        self.set_pipeline(pass, pipeline);
        pass.draw(0..3, 0..1);
    }

    /// How many buffers, textures, bind groups and pipelines have been made so far.
    pub fn objects_created(&self) -> u64 {
        self.created.load(Ordering::Relaxed) + self.pipelines().count() as u64
    }

    fn counting(&self) -> &wgpu::Device {
        self.created.fetch_add(1, Ordering::Relaxed);
        &self.device
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// A zeroed buffer that the queue can write.
    pub fn buffer(&self, label: &str, bytes: usize, usage: BufferUsages) -> GpuBuffer {
        let usage = usage | BufferUsages::COPY_DST;
        let buffer = self.counting().create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: bytes as u64,
            usage,
            mapped_at_creation: false,
        });
        self.memory.count(bytes as u64, buffer)
    }

    pub fn buffer_of<T: bytemuck::Pod>(&self, label: &str, values: &[T], usage: BufferUsages) -> GpuBuffer {
        // It is not mapped at creation, since that panics on a lost device.
        let buffer = self.buffer(label, size_of_val(values).next_multiple_of(4), usage);
        self.write(&buffer, values);
        buffer
    }

    pub fn uniform<T: bytemuck::Pod>(&self, label: &str) -> GpuBuffer {
        self.buffer(label, size_of::<T>().next_multiple_of(16), BufferUsages::UNIFORM)
    }

    pub fn write<T: bytemuck::Pod>(&self, buffer: &wgpu::Buffer, values: &[T]) {
        self.queue.write_buffer(buffer, 0, bytemuck::cast_slice(values));
    }

    /// Sends the writes so far on their way, so that a large upload does not hold all its staging memory at once.
    pub fn flush(&self) {
        self.queue.submit([]);
    }

    pub fn texture(&self, label: &str, size: UVec2, format: TextureFormat, usage: TextureUsages) -> GpuTexture {
        self.multisampled(label, size, format, usage, 1)
    }

    /// A copy of a texture with more rows.
    pub fn enlarged(&self, label: &str, view: &wgpu::TextureView, rows: u32) -> GpuTexture {
        let (old, mut encoder) = (view.texture(), self.encoder());
        let new = self.texture(label, UVec2::new(old.width(), rows), old.format(), old.usage());
        encoder.copy_texture_to_texture(old.as_image_copy(), new.texture().as_image_copy(), old.size());
        self.queue.submit([encoder.finish()]);
        new
    }

    pub fn multisampled(
        &self,
        label: &str,
        size: UVec2,
        format: TextureFormat,
        usage: TextureUsages,
        sample_count: u32,
    ) -> GpuTexture {
        let descriptor = wgpu::TextureDescriptor {
            label: Some(label),
            size: extent(size),
            mip_level_count: 1,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
        };
        let view = self.counting().create_texture(&descriptor).create_view(&Default::default());
        self.memory.count(bytes_of(&view), view)
    }

    /// An image of four bytes a texel, to be sampled. OpenGL takes 1 layer for a plain texture and 6 or 12 for cubes,
    /// so 1 makes a plain one here, and a multiple of 6 gets a spare layer.
    pub fn image_array(&self, label: &str, size: UVec2, layers: u32, mip_level_count: u32) -> GpuTexture {
        let texture = self.counting().create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d {
                depth_or_array_layers: layers + u32::from(layers.is_multiple_of(6)),
                ..extent(size)
            },
            mip_level_count,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: TextureFormat::Rgba8Unorm,
            usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
            view_formats: &[],
        });
        let dimension = Some(if layers == 1 { D2 } else { D2Array });
        let view = texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() });
        self.memory.count(bytes_of(&view), view)
    }

    /// Writes a rectangle of an [`Self::image_array`]. `at` has the layer in Z.
    pub fn write_layer(&self, view: &wgpu::TextureView, at: UVec3, mip_level: u32, size: UVec2, texels: &[[u8; 4]]) {
        let origin = wgpu::Origin3d { x: at.x, y: at.y, z: at.z };
        let target = wgpu::TexelCopyTextureInfo { mip_level, origin, ..view.texture().as_image_copy() };
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * size.x), ..Default::default() };
        self.queue.write_texture(target, texels.as_flattened(), layout, extent(size));
    }

    /// Writes a rectangle from rows that are `stride` texels apart.
    pub fn write_texels<T: bytemuck::Pod>(
        &self,
        view: &wgpu::TextureView,
        at: UVec2,
        size: UVec2,
        stride: usize,
        texels: &[T],
    ) {
        let origin = wgpu::Origin3d { x: at.x, y: at.y, z: 0 };
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some((stride * size_of::<T>()) as u32), ..Default::default() };
        let target = wgpu::TexelCopyTextureInfo { origin, ..view.texture().as_image_copy() };
        self.queue.write_texture(target, bytemuck::cast_slice(texels), layout, extent(size));
    }

    /// Writes a rectangle of texels that are four half floats each.
    pub fn write_halves(&self, view: &wgpu::TextureView, at: UVec2, size: UVec2, halves: &[half::f16]) {
        let texels: &[[u16; 4]] = half::slice::HalfFloatSliceExt::reinterpret_cast(halves).as_chunks().0;
        self.write_texels(view, at, size, size.x as usize, texels);
    }

    /// A trilinear sampler.
    pub fn sampler(&self, mode: wgpu::AddressMode) -> wgpu::Sampler {
        self.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: mode,
            address_mode_v: mode,
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        })
    }

    pub fn bind_group<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        numbered: impl Iterator<Item = (u32, &'a Binding)>,
    ) -> wgpu::BindGroup {
        let entries: Vec<_> =
            numbered.map(|(binding, held)| wgpu::BindGroupEntry { binding, resource: held.resource() }).collect();
        self.counting().create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}
