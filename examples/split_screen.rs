//! Two views of one landscape, side by side: a player's, and a map. They share its tiles, pages and shadows.

mod common;

use hiz_terrain::{Camera, Demo, Landscape, Lens, Settings, Target, Terrain, Threaded, View, Viewpoint, wgpu};

const HALF: [u32; 2] = [256, 256];

fn main() -> common::Result {
    let (device, queue, mut renderer) = common::open()?;
    let mut landscape = Landscape::new(Terrain::new(Threaded::new(Demo::new()?))?);
    let player = landscape.terrain.viewpoint(Viewpoint::Slope, None)?;
    let mut map = Camera::new([player.position[0], 4000.0, player.position[2]], 0.0, -90.0);
    map.lens = Lens::Orthographic(5000.0);

    let screen = renderer.color_target([2 * HALF[0], HALF[1]], 1);
    let (color, depth) = (renderer.color_target(HALF, 1), renderer.depth_target(HALF, 1));
    let (mut views, settings) = ([View::default(), View::default()], Settings::default());
    while !views.iter_mut().all(|view| view.stats().is_settled) {
        landscape.update()?;
        let mut encoder = device.create_command_encoder(&Default::default());
        for ((view, camera), x) in views.iter_mut().zip([player, map]).zip([0, HALF[0]]) {
            renderer.prepare(view, &mut landscape, &camera, HALF, &settings)?;
            renderer.draw(view, &mut encoder, Target::new(&color, &depth))?;
            let origin = wgpu::Origin3d { x, y: 0, z: 0 };
            let half = wgpu::TexelCopyTextureInfo { origin, ..screen.texture().as_image_copy() };
            encoder.copy_texture_to_texture(color.texture().as_image_copy(), half, color.texture().size());
        }
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely())?;
    }
    common::save(&device, &queue, &screen, "split_screen.png")
}
