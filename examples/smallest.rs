//! The smallest program: a device, two targets, and frames of the demo until all that they need has arrived.

use hiz_terrain::{Camera, Demo, Landscape, Renderer, Settings, Target, Terrain, Threaded, View, wgpu};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A game has these already.
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Renderer::device_descriptor(&adapter)))?;

    let mut landscape = Landscape::new(Terrain::new(Threaded::new(Demo::new()?))?);
    let mut renderer = Renderer::new(&adapter, &device, &queue, wgpu::TextureFormat::Rgba8UnormSrgb);
    let (mut view, settings, size) = (View::default(), Settings::default(), [320, 180]);
    let (color, depth) = (renderer.color_target(size, 1), renderer.depth_target(size, 1));
    let camera = Camera::new([11300.0, 620.0, 11900.0], 322.0, -3.0);

    while !view.stats().is_settled {
        landscape.update()?;
        renderer.prepare(&mut view, &mut landscape, &camera, size, &settings)?;
        let mut encoder = device.create_command_encoder(&Default::default());
        renderer.draw(&mut view, &mut encoder, Target::new(&color, &depth))?;
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely())?;
    }
    println!("drew {} clusters on {}", view.stats().clusters_drawn, renderer.adapter_name());
    Ok(())
}
