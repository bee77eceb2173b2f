//! What a game would have already: a device, and somewhere to show a picture. Here that is a PNG.

use hiz_terrain::{Renderer, wgpu};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

pub fn open() -> Result<(wgpu::Device, wgpu::Queue, Renderer)> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Renderer::device_descriptor(&adapter)))?;
    let renderer = Renderer::new(&adapter, &device, &queue, FORMAT);
    Ok((device, queue, renderer))
}

/// Writes a texture to the file that the first argument names, or else to `name`. Its width is a multiple of 64.
pub fn save(device: &wgpu::Device, queue: &wgpu::Queue, picture: &wgpu::TextureView, name: &str) -> Result {
    let size @ wgpu::Extent3d { width, height, .. } = picture.texture().size();
    let buffer = &device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: (4 * width * height).into(),
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * width), ..Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        picture.texture().as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout },
        size,
    );
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let path = std::env::args().nth(1).unwrap_or(name.into());
    image::save_buffer(&path, &buffer.get_mapped_range(..)?, width, height, image::ColorType::Rgba8)?;
    println!("wrote {path}");
    Ok(())
}
