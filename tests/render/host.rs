//! A host with its own device and targets.

use std::sync::MutexGuard;

use hiz_terrain::wgpu::{self, TextureFormat};
use hiz_terrain::{Camera, Landscape, Lod, Offscreen, Renderer, Settings, Target, View};

use crate::rig::{hills, offscreen, terrain};

/// A row is a whole number of 256 bytes.
pub const SIZE: [u32; 2] = [256, 128];

pub struct Host {
    adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    queue: wgpu::Queue,
    pub landscape: Landscape,
    /// One at a time: OpenGL's contexts share a display.
    _turn: MutexGuard<'static, Offscreen>,
}

pub fn in_the_hills() -> Camera {
    let mut camera = Camera::new([180.0, hills(90.0, 125.0) + 6.0, 250.0], 100.0, 0.0);
    camera.near = Some(0.5);
    camera
}

impl Host {
    pub fn new() -> Self {
        let _turn = offscreen();
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
        let (device, queue) =
            pollster::block_on(adapter.request_device(&Renderer::device_descriptor(&adapter))).unwrap();
        let mut landscape = Landscape::new(terrain([385, 300], 2.0, hills));
        landscape.terrain.wait_for(&in_the_hills(), SIZE, Lod::default()).unwrap();
        Self { adapter, device, queue, landscape, _turn }
    }

    pub fn renderer(&self, format: TextureFormat) -> Renderer {
        Renderer::new(&self.adapter, &self.device, &self.queue, format)
    }

    pub fn draw(
        &mut self,
        renderer: &mut Renderer,
        view: &mut View,
        settings: &Settings,
        target: Target,
    ) -> hiz_terrain::Result<()> {
        self.landscape.update()?;
        renderer.prepare(view, &mut self.landscape, &in_the_hills(), SIZE, settings)?;
        self.submit(|encoder| renderer.draw(view, encoder, target))
    }

    /// A target for what is drawn from a frame.
    pub fn image(&self, format: TextureFormat) -> wgpu::TextureView {
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: SIZE[0], height: SIZE[1], depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        };
        self.device.create_texture(&descriptor).create_view(&Default::default())
    }

    pub fn submit<T>(&self, record: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> T {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let result = record(&mut encoder);
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        result
    }

    pub fn read(&self, size: u64, copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer)) -> Vec<u8> {
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let buffer =
            self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        self.submit(|encoder| {
            copy(encoder, &buffer);
            encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., drop);
        });
        buffer.get_mapped_range(..).unwrap().to_vec()
    }

    pub fn pixels(&self, view: &wgpu::TextureView) -> Vec<u8> {
        let (texture, row) = (view.texture(), SIZE[0] * view.texture().format().block_copy_size(None).unwrap());
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row), ..Default::default() };
        self.read((row * SIZE[1]).into(), |encoder, buffer| {
            encoder.copy_texture_to_buffer(
                texture.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer, layout },
                texture.size(),
            );
        })
    }

    /// Draws a red wall at a depth value. `covers` is a WGSL condition on `pixel`, or with several samples their mask.
    pub fn wall(&self, target: Target, depth: f32, covers: &str) {
        let samples = target.color.texture().sample_count();
        let (mask, fragment) = match samples {
            1 => (!0, format!("if !({covers}) {{ discard; }}")),
            _ => (covers.parse().unwrap(), String::new()),
        };
        let source = format!(
            "@vertex fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {{
                return vec4f(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, {depth:?}, 1.0);
            }}
            @fragment fn red(@builtin(position) pixel: vec4f) -> @location(0) vec4f {{ {fragment} return vec4f(1.0, 0.0, 0.0, 1.0); }}"
        );
        self.draw_own(target, &source, mask, &[], 3);
    }

    /// Clears the target, and draws vertices from a shader.
    pub fn draw_own(
        &self,
        target: Target,
        source: &str,
        mask: u64,
        groups: &[(wgpu::BindGroupLayout, wgpu::BindGroup)],
        vertices: u32,
    ) {
        let (source, samples) = (wgpu::ShaderSource::Wgsl(source.into()), target.color.texture().sample_count());
        let module = &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let bind_group_layouts = &groups.iter().map(|(layout, _)| Some(layout)).collect::<Vec<_>>();
        let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() };
        let targets = &[Some(target.color.texture().format().into())];
        let pipeline = self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&self.device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets,
            }),
            primitive: wgpu::PrimitiveState { cull_mode: Some(wgpu::Face::Back), ..Default::default() },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: Renderer::DEPTH_FORMAT,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Always),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: samples, mask, ..Default::default() },
            multiview_mask: None,
            cache: None,
        });
        self.submit(|encoder| {
            let (ops, depth_ops) = (Default::default(), Some(Default::default()));
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                    view: target.color,
                    depth_slice: None,
                    resolve_target: None,
                    ops,
                })],
                depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                    view: target.depth,
                    depth_ops,
                    stencil_ops: None,
                }),
                ..Default::default()
            });
            pass.set_pipeline(&pipeline);
            (0..).zip(groups).for_each(|(index, (_, group))| pass.set_bind_group(index, group, &[]));
            pass.draw(0..vertices, 0..1);
        });
    }
}
