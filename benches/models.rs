//! What 10,000 moving instances cost the render thread, beside the same frames with none.
//!
//! It counts the thread's own CPU time in moving them, in `prepare` and in `draw`. The driver's work comes after that.

use std::time::Duration;

use cpu_time::ThreadTime;
use hiz_terrain::{
    Camera, Cull, Demo, Landscape, Model, Pose, Renderer, Settings, Target, Terrain, Threaded, View, wgpu,
};

const INSTANCES: u32 = 10_000;
const FRAMES: usize = 60;
const SIZE: [u32; 2] = [320, 180];

fn pose(nth: u32, seconds: f64) -> Pose {
    let (x, z) = (5200.0 + 12.0 * f64::from(nth % 100), 7100.0 + 12.0 * f64::from(nth / 100));
    Pose::new([x + seconds, 80.0, z], 30.0 * seconds + f64::from(nth))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
    });
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Renderer::device_descriptor(&adapter)))?;
    let mut renderer = Renderer::new(&adapter, &device, &queue, wgpu::TextureFormat::Rgba8UnormSrgb);
    let (color, depth) = (renderer.color_target(SIZE, 1), renderer.depth_target(SIZE, 1));

    let mut landscape = Landscape::new(Terrain::new(Threaded::new(Demo::new()?))?);
    let model = Model::from_bytes(include_bytes!("../data/crate.gltf"))?;
    let ids =
        (0..INSTANCES).map(|nth| landscape.add_instance(&model, &pose(nth, 0.0))).collect::<Result<Vec<_>, _>>()?;
    let camera = Camera::new([5476.0, 90.0, 7683.0], 55.0, -5.0);

    for cull in [Cull::Gpu, Cull::Cpu] {
        let (mut views, mut times, mut settings) =
            ([(); 2].map(|()| View::default()), [const { Vec::new() }; 2], Settings::default());
        settings.cull = cull;
        // Frames with and without models take turns, so that noise meets both alike.
        while times[1].len() < FRAMES && renderer.resolve(&settings).is_ok() {
            let poses: Vec<_> = (0..INSTANCES).map(|nth| pose(nth, times[1].len() as f64 / 60.0)).collect();
            landscape.update()?;
            for ((view, times), has_models) in views.iter_mut().zip(&mut times).zip([false, true]) {
                let (mut encoder, start) = (device.create_command_encoder(&Default::default()), ThreadTime::now());
                settings.layers.models = has_models;
                ids.iter()
                    .zip(&poses)
                    .filter(|_| has_models)
                    .try_for_each(|(&id, pose)| landscape.move_instance(id, pose))?;
                renderer.prepare(view, &mut landscape, &camera, SIZE, &settings)?;
                renderer.draw(view, &mut encoder, Target::new(&color, &depth))?;
                let (commands, spent) = (encoder.finish(), start.elapsed());
                queue.submit([commands]);
                device.poll(wgpu::PollType::wait_indefinitely())?;
                times.extend(view.stats().is_settled.then_some(spent));
            }
        }
        let [without, with] = times.map(|mut times: Vec<Duration>| {
            times.sort_unstable();
            times.get(times.len() / 2).map_or(f64::NAN, |median| 1e3 * median.as_secs_f64())
        });
        let drawn = views[1].stats().instances_drawn;
        println!(
            "{cull:?}: {with:.2} ms with {INSTANCES} instances, {drawn} of them drawn; {without:.2} ms without; {:.2} ms more",
            with - without
        );
    }
    Ok(())
}
