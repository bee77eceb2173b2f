//! Limits, misuse, a lost device, and selection on the GPU.

use hiz_terrain::{
    Camera, Cull, DebugView, Demo, Edit, Landscape, Lod, Offscreen, Renderer, Select, Terrain, Threaded, Tool, View,
    wgpu,
};

use crate::rig::{Rig, SIZE, flat, ground_pixels, hills, offscreen, terrain};

fn over_the_hills() -> Camera {
    Camera::new([20.0, 130.0, 130.0], 90.0, -15.0)
}

#[test]
fn the_cpu_path_draws_4k_and_a_picture_past_the_texture_limit_is_refused() {
    let (mut offscreen, mut landscape, mut view) =
        (offscreen(), Landscape::new(terrain([129, 129], 2.0, hills)), View::default());
    let settings = flat(Cull::Cpu, Lod::default());
    landscape.terrain.wait_for(&over_the_hills(), SIZE, settings.lod).unwrap();
    let error = offscreen.draw(&mut view, &mut landscape, &over_the_hills(), [60_000, 16], &settings).unwrap_err();
    assert!(error.to_string().contains("limit"), "{error}");
    offscreen.draw(&mut view, &mut landscape, &over_the_hills(), [3840, 2160], &settings).unwrap();
    assert!(ground_pixels(&offscreen.depth().unwrap()) > 2_000_000);
}

#[test]
fn a_camera_that_is_not_a_number_is_an_error_and_an_absurd_one_is_not() {
    let mut rig = Rig::new(terrain([129, 129], 2.0, hills), Lod::default());
    let camera = Camera::new([f64::NAN, 0.0, 0.0], 0.0, 0.0);
    assert!(rig.offscreen.draw(&mut View::default(), &mut rig.landscape, &camera, SIZE, &Default::default()).is_err());
    for position in [[1e10, 1e10, -1e10], [0.0, -1e10, 0.0], [-1e10, 50.0, 100.0]] {
        rig.check(&Camera::new(position, 0.0, 0.0).looking_at([100.0; 3]), [64, 36]);
    }
}

#[test]
fn after_a_lost_device_a_new_renderer_draws_the_same_picture_from_the_same_terrain_edits_and_view() {
    // One at a time: OpenGL's contexts share a display.
    let _turn = offscreen();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let (mut landscape, mut view, settings) =
        (Landscape::new(terrain([257, 257], 2.0, hills)), View::default(), flat(Cull::Auto, Lod::default()));
    landscape.terrain.wait_for(&over_the_hills(), SIZE, settings.lod).unwrap();
    landscape.edit(&Edit::new(Tool::Raise(300.0), [100.0, 130.0], 40.0)).unwrap();
    let [before, after] = [(); 2].map(|()| {
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
        let (device, queue) =
            pollster::block_on(adapter.request_device(&Renderer::device_descriptor(&adapter))).unwrap();
        let mut offscreen = Offscreen::on_device(&adapter, &device, &queue);
        offscreen.draw(&mut view, &mut landscape, &over_the_hills(), SIZE, &settings).unwrap();
        let depths = offscreen.depth().unwrap();
        device.destroy();
        depths
    });
    assert!(ground_pixels(&before) > 10_000 && before[160] < 70.0 && before == after);
}

#[test]
fn selection_on_the_gpu_streams_in_the_tiles_that_the_cpu_would_or_is_refused_without_compute() {
    let mut offscreen = offscreen();
    let demo = || Terrain::new(Threaded::new(Demo::new().unwrap())).unwrap();
    let (mut by_cpu, mut by_gpu, mut view) = (demo(), Landscape::new(demo()), View::default());
    let (camera, mut settings) = (Camera::new([9000.0, 1500.0, 6000.0], 0.0, 90.0), flat(Cull::Gpu, Lod::Distance));
    settings.select = Select::Gpu;
    if let Err(reason) = offscreen.renderer().resolve(&settings) {
        assert_eq!(
            offscreen.draw(&mut view, &mut by_gpu, &camera, SIZE, &settings).unwrap_err().to_string(),
            reason.to_string()
        );
        return;
    }
    by_cpu.wait_for(&camera, SIZE, settings.lod).unwrap();
    let mut idle_frames = 0;
    while idle_frames < 4 {
        by_gpu.update().unwrap();
        idle_frames = if by_gpu.terrain.is_loading() { 0 } else { idle_frames + 1 };
        offscreen.draw(&mut view, &mut by_gpu, &camera, [16, 9], &settings).unwrap();
    }
    assert!(by_cpu.resident_tiles() > 300);
    assert_eq!(by_gpu.terrain.resident_tiles(), by_cpu.resident_tiles());
}

#[test]
fn each_debug_view_and_frozen_culling_show_something_of_their_own() {
    let mut rig = Rig::new(terrain([385, 300], 2.0, hills), Lod::default());
    let (camera, above) =
        (Camera::new([180.0, 75.0, 250.0], 100.0, 0.0), Camera::new([100.0, 500.0, 280.0], 90.0, -55.0));
    rig.check(&camera, SIZE);
    for mode in &mut rig.modes {
        let mut picture = |camera, settings| {
            (0..3)
                .for_each(|_| rig.offscreen.draw(&mut mode.view, &mut rig.landscape, camera, SIZE, &settings).unwrap());
            rig.offscreen.color().unwrap()
        };
        let mut settings = mode.settings;
        let depths: &[_] = if settings.cull == Cull::Gpu {
            &[DebugView::Pyramid(0), DebugView::Pyramid(3)]
        } else {
            &[DebugView::CpuBuffer]
        };
        let mut seen = vec![picture(&camera, settings)];
        for &view in [DebugView::Lod, DebugView::Clusters, DebugView::Wireframe].iter().chain(depths) {
            settings.debug = Some(view);
            let new = picture(&camera, settings);
            assert!(!seen.contains(&new) && new.iter().any(|pixel| *pixel != new[0]), "{view:?}");
            seen.push(new);
        }
        (settings.debug, settings.cull_from) = (None, Some(camera));
        let red = |pixels: Vec<[u8; 4]>| pixels.iter().filter(|pixel| pixel[0] > 200 && pixel[1] < 50).count();
        assert!(red(picture(&above, settings)) > 1000, "{:?}", settings.cull);
    }
}
