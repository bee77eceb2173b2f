//! Short forms of the wgpu calls that every pass makes.

use glam::{UVec2, UVec3};
use wgpu::TextureViewDimension::{D2, D2Array};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

#[derive(Debug, Clone)]
pub(super) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

/// What one binding of a bind group holds.
#[derive(Clone, Copy)]
pub(super) enum Bound<'a> {
    Buffer(&'a wgpu::Buffer),
    Texture(&'a wgpu::TextureView),
    Sampler(&'a wgpu::Sampler),
}

/// A compute pipeline, with the layout that its shader implies.
#[derive(Debug, Clone)]
pub(super) struct Kernel(wgpu::ComputePipeline);

/// A kernel and its bindings.
#[derive(Debug)]
pub(super) struct BoundKernel(wgpu::ComputePipeline, wgpu::BindGroup);

impl BoundKernel {
    pub fn dispatch(&self, pass: &mut wgpu::ComputePass, groups: UVec2) {
        self.set(pass);
        pass.dispatch_workgroups(groups.x, groups.y, 1);
    }

    pub fn dispatch_indirect(&self, pass: &mut wgpu::ComputePass, arguments: &wgpu::Buffer, offset: usize) {
        self.set(pass);
        pass.dispatch_workgroups_indirect(arguments, offset as u64);
    }

    fn set(&self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.0);
        pass.set_bind_group(0, &self.1, &[]);
    }
}

pub(super) fn extent(size: UVec2) -> wgpu::Extent3d {
    wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 }
}

pub(super) fn size_of_view(view: &wgpu::TextureView) -> UVec2 {
    UVec2::new(view.texture().width(), view.texture().height())
}

/// What a texture takes, with all its layers and mips.
pub(super) fn bytes_of(view: &wgpu::TextureView) -> u64 {
    let texture = view.texture();
    let mips = (0..texture.mip_level_count()).map(|mip| texture.size().mip_level_size(mip, texture.dimension()));
    mips.map(|size| texture.format().theoretical_memory_footprint(size)).sum()
}

pub(super) const UNIFORM: wgpu::BindingType = wgpu::BindingType::Buffer {
    ty: wgpu::BufferBindingType::Uniform,
    has_dynamic_offset: false,
    min_binding_size: None,
};
pub(super) const SAMPLER: wgpu::BindingType = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);

pub(super) fn texture_binding(sample_type: wgpu::TextureSampleType, has_layers: bool) -> wgpu::BindingType {
    let view_dimension = if has_layers { D2Array } else { D2 };
    wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

pub(super) fn color_attachment(
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
}

/// A pass that has a depth target, and keeps it.
pub(super) fn depth_pass<'a>(
    label: &'a str,
    color_attachments: &'a [Option<wgpu::RenderPassColorAttachment<'a>>],
    view: &'a wgpu::TextureView,
    load: wgpu::LoadOp<f32>,
) -> wgpu::RenderPassDescriptor<'a> {
    let depth_ops = Some(wgpu::Operations { load, store: wgpu::StoreOp::Store });
    let depth_stencil_attachment = Some(wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None });
    wgpu::RenderPassDescriptor { label: Some(label), color_attachments, depth_stencil_attachment, ..Default::default() }
}

/// What differs between the render pipelines.
pub(super) struct Program<'a> {
    pub module: &'a wgpu::ShaderModule,
    pub layout: Option<&'a wgpu::PipelineLayout>,
    /// Vertex, then fragment.
    pub entries: [&'a str; 2],
    pub vertices: Vec<wgpu::VertexBufferLayout<'a>>,
    pub primitive: wgpu::PrimitiveState,
    /// The test, and whether to write.
    pub depth: Option<(wgpu::CompareFunction, bool)>,
    pub targets: Vec<Option<wgpu::ColorTargetState>>,
    pub samples: u32,
}

impl<'a> Program<'a> {
    /// Triangles with no vertex buffer, no depth and the layout that the shader implies.
    pub fn new(module: &'a wgpu::ShaderModule, entries: [&'a str; 2], format: TextureFormat) -> Self {
        let targets = vec![Some(format.into())];
        Self {
            module,
            layout: None,
            entries,
            vertices: Vec::new(),
            primitive: Default::default(),
            depth: None,
            targets,
            samples: 1,
        }
    }
}

pub(super) const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

impl Gpu {
    /// A zeroed buffer that the queue can write.
    pub fn buffer(&self, label: &str, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
        let usage = usage | BufferUsages::COPY_DST;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: bytes as u64,
            usage,
            mapped_at_creation: false,
        })
    }

    pub fn buffer_of<T: bytemuck::Pod>(&self, label: &str, values: &[T], usage: BufferUsages) -> wgpu::Buffer {
        // Not mapped at creation, which panics on a lost device.
        let buffer = self.buffer(label, size_of_val(values).next_multiple_of(4), usage);
        self.write(&buffer, values);
        buffer
    }

    pub fn uniform<T: bytemuck::Pod>(&self, label: &str) -> wgpu::Buffer {
        self.buffer(label, size_of::<T>().next_multiple_of(16), BufferUsages::UNIFORM)
    }

    pub fn write<T: bytemuck::Pod>(&self, buffer: &wgpu::Buffer, values: &[T]) {
        self.queue.write_buffer(buffer, 0, bytemuck::cast_slice(values));
    }

    /// Sends the writes so far on their way, so that a large upload does not hold all its staging memory at once.
    pub fn flush(&self) {
        self.queue.submit([]);
    }

    /// Writes vertices into a buffer that is replaced when they outgrow it.
    pub fn write_vertices<T: bytemuck::Pod>(&self, buffer: &mut Option<wgpu::Buffer>, values: &[T]) {
        if !values.is_empty() {
            buffer.take_if(|buffer| buffer.size() < size_of_val(values) as u64);
            let room = size_of_val(values).next_power_of_two();
            self.write(buffer.get_or_insert_with(|| self.buffer("vertices", room, BufferUsages::VERTEX)), values);
        }
    }

    pub fn texture(&self, label: &str, size: UVec2, format: TextureFormat, usage: TextureUsages) -> wgpu::TextureView {
        self.multisampled(label, size, format, usage, 1)
    }

    pub fn multisampled(
        &self,
        label: &str,
        size: UVec2,
        format: TextureFormat,
        usage: TextureUsages,
        sample_count: u32,
    ) -> wgpu::TextureView {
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
        self.device.create_texture(&descriptor).create_view(&Default::default())
    }

    /// An image of four bytes a texel, to be sampled. OpenGL takes 1 layer for a plain texture and 6 or 12 for cubes,
    /// so 1 makes a plain one here, and a multiple of 6 gets a spare layer.
    pub fn layers(&self, label: &str, size: UVec2, layers: u32, mip_level_count: u32) -> wgpu::TextureView {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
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
        texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() })
    }

    /// Writes a rectangle of one of those. `at` has the layer in Z.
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

    /// A layout whose bindings are numbered from 0.
    pub fn layout(
        &self,
        types: impl IntoIterator<Item = (wgpu::ShaderStages, wgpu::BindingType)>,
    ) -> wgpu::BindGroupLayout {
        let entry = |(binding, (visibility, ty))| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let entries: Vec<_> = (0..).zip(types).map(entry).collect();
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
    }

    pub fn pipeline_layout(&self, groups: &[&wgpu::BindGroupLayout]) -> wgpu::PipelineLayout {
        let bind_group_layouts = &groups.iter().copied().map(Some).collect::<Vec<_>>();
        self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() })
    }

    /// Binds a layout of [`Gpu::layout`].
    pub fn bind_in_order<const N: usize>(
        &self,
        layout: &wgpu::BindGroupLayout,
        bindings: [Bound; N],
    ) -> wgpu::BindGroup {
        self.bind(layout, &std::array::from_fn::<_, N, _>(|number| (number as u32, bindings[number])))
    }

    pub fn bind(&self, layout: &wgpu::BindGroupLayout, bindings: &[(u32, Bound)]) -> wgpu::BindGroup {
        let entries = bindings.iter().map(|&(binding, bound)| {
            let resource = match bound {
                Bound::Buffer(buffer) => buffer.as_entire_binding(),
                Bound::Texture(view) => wgpu::BindingResource::TextureView(view),
                Bound::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
            };
            wgpu::BindGroupEntry { binding, resource }
        });
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries.collect::<Vec<_>>(),
        })
    }

    pub fn kernel(&self, module: &wgpu::ShaderModule, entry: &str) -> Kernel {
        Kernel(self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: None,
            module,
            entry_point: Some(entry),
            compilation_options: Default::default(),
            cache: None,
        }))
    }

    /// Binds those of `all` whose numbers are in `used`, which must be exactly those that the kernel names.
    pub fn bind_kernel(&self, kernel: &Kernel, all: &[(u32, Bound)], used: &[u32]) -> BoundKernel {
        let bindings: Vec<_> = all.iter().copied().filter(|(number, _)| used.contains(number)).collect();
        BoundKernel(kernel.0.clone(), self.bind(&kernel.0.get_bind_group_layout(0), &bindings))
    }

    pub fn pipeline(&self, program: Program) -> wgpu::RenderPipeline {
        let Program { module, entries: [vertex, fragment], .. } = program;
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(vertex),
            layout: program.layout,
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex),
                compilation_options: Default::default(),
                buffers: &program.vertices.into_iter().map(Some).collect::<Vec<_>>(),
            },
            primitive: program.primitive,
            depth_stencil: program.depth.map(|(compare, write)| wgpu::DepthStencilState {
                format: DEPTH_FORMAT,
                depth_write_enabled: Some(write),
                depth_compare: Some(compare),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: program.samples, ..Default::default() },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(fragment),
                compilation_options: Default::default(),
                targets: &program.targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
