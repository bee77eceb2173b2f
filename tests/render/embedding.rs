//! A host's targets, depth, boxes and surface function.

use glam::{DVec3, Mat4};
use hiz_terrain::wgpu::TextureFormat;
use hiz_terrain::wgpu::util::DrawIndexedIndirectArgs;
use hiz_terrain::{Bounds, Camera, Cull, Lens, Lod, Material, Settings, Shading, Target, View};

use crate::host::{Host, SIZE, in_the_hills};
use crate::lit::{Stage, all_of, from_above};
use crate::rig::{Rig, flat, hills, terrain, with_lens};

const _: () = {
    const fn suits_an_engines_world<T: Send + Sync + std::fmt::Debug>() {}
    suits_an_engines_world::<(hiz_terrain::Landscape, hiz_terrain::Renderer, hiz_terrain::View)>();
};

#[test]
fn the_usual_formats_show_the_same_picture_and_a_wrong_target_is_refused() {
    let (mut host, settings) = (Host::new(), flat(Cull::Cpu, Lod::default()));
    let formats = [
        TextureFormat::Rgba8UnormSrgb,
        TextureFormat::Rgba8Unorm,
        TextureFormat::Bgra8UnormSrgb,
        TextureFormat::Rgb10a2Unorm,
    ];
    let greens = formats.map(|format| {
        let mut renderer = host.renderer(format);
        let (color, depth) = (renderer.color_target(SIZE, 1), renderer.depth_target(SIZE, 1));
        host.draw(&mut renderer, &mut View::default(), &settings, Target::new(&color, &depth)).unwrap();
        let green = |&pixel: &[u8; 4]| {
            if format == TextureFormat::Rgb10a2Unorm { (u32::from_le_bytes(pixel) >> 12) as u8 } else { pixel[1] }
        };
        host.pixels(&color).as_chunks().0.iter().map(green).collect::<Vec<_>>()
    });
    for (format, green) in formats.iter().zip(&greens) {
        let worst = green.iter().zip(&greens[0]).map(|(a, b)| a.abs_diff(*b)).max().unwrap();
        assert!(worst <= 5, "{format:?} differs by {worst}");
    }

    let (mut renderer, mut odd) = (host.renderer(formats[0]), host.renderer(TextureFormat::R8Unorm));
    let (color, depth, other) =
        (renderer.color_target(SIZE, 1), renderer.depth_target(SIZE, 1), odd.color_target(SIZE, 1));
    let several = renderer.depth_target(SIZE, 4);
    for (target, cause) in
        [(Target::new(&other, &depth), "colour target must be"), (Target::new(&color, &several), "1 samples")]
    {
        let error = host.draw(&mut renderer, &mut View::default(), &settings, target).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert!(host.draw(&mut odd, &mut View::default(), &settings, Target::new(&other, &depth)).is_err());
}

#[test]
fn a_float_target_gets_light_past_white_and_keeps_what_the_host_has_drawn() {
    let (mut host, mut view, mut settings) = (Host::new(), View::default(), Settings::default());
    let mut renderer = host.renderer(TextureFormat::Rgba16Float);
    let (color, depth) = (renderer.color_target(SIZE, 1), renderer.depth_target(SIZE, 1));
    (settings.sun, settings.keeps_target, settings.cull) = (hiz_terrain::Sun::new(100.0, 25.0), true, Cull::Cpu);
    let [mapped, linear] = [true, false].map(|maps_tones| {
        settings.maps_tones = maps_tones;
        loop {
            host.wall(Target::new(&color, &depth), 0.9, "pixel.x < 40.0");
            host.draw(&mut renderer, &mut view, &settings, Target::new(&color, &depth)).unwrap();
            if view.stats().is_settled {
                break host
                    .pixels(&color)
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&bits| half::f16::from_le_bytes(bits).to_f32())
                    .collect::<Vec<_>>();
            }
        }
    });
    let brightest = |values: &[f32]| values.iter().copied().fold(0.0, f32::max);
    assert!(brightest(&mapped) <= 1.0 && brightest(&linear) > 10.0, "the sun is at {}", brightest(&linear));
    for row in linear.as_chunks::<4>().0.chunks(SIZE[0] as usize) {
        assert!(
            row[..40].iter().all(|&pixel| pixel == [1.0, 0.0, 0.0, 1.0])
                && row[40..].iter().all(|pixel| pixel[1] > 0.0)
        );
    }
}

#[test]
fn the_hosts_depth_hides_terrain_unless_one_sample_of_each_pixel_is_uncovered() {
    let mut host = Host::new();
    let mut renderer = host.renderer(TextureFormat::Rgba8Unorm);
    for (samples, covers, hides) in [(1, "pixel.x < 240.0", true), (4, "15", true), (4, "7", false), (4, "13", false)] {
        let (color, depth, resolved) = (
            renderer.color_target(SIZE, samples),
            renderer.depth_target(SIZE, samples),
            renderer.color_target(SIZE, 1),
        );
        let mut target = Target::new(&color, &depth);
        target.resolve = (samples > 1).then_some(&resolved);
        let [all, open, culled] =
            [(Cull::None, true), (Cull::Auto, false), (Cull::Auto, true)].map(|(cull, keeps_target)| {
                let (mut settings, mut view) = (flat(cull, Lod::default()), View::default());
                (settings.samples, settings.keeps_target) = (samples, keeps_target);
                for _ in 0..2 {
                    host.wall(target, 0.9, covers);
                    host.draw(&mut renderer, &mut view, &settings, target).unwrap();
                }
                (host.pixels(target.resolve.unwrap_or(&color)), view.stats().clone())
            });
        assert!(culled.0 == all.0 && all.0 != open.0, "{samples} samples, {covers}");
        let is_culled = 4 * culled.1.clusters_drawn < open.1.clusters_drawn;
        assert_eq!(is_culled, hides && culled.1.cull == Cull::Gpu, "{samples} samples, {covers}");
    }
}

#[test]
fn both_paths_call_most_hidden_boxes_hidden_and_never_one_that_shows() {
    let (mut host, mut view) = (Host::new(), View::default());
    let mut renderer = host.renderer(TextureFormat::Rgba8Unorm);
    let (color, depth) = (renderer.color_target(SIZE, 1), renderer.depth_target(SIZE, 1));
    let places =
        (0..900).map(|nth| DVec3::new(200.0 + 18.0 * f64::from(nth % 30), 0.0, 20.0 + 19.0 * f64::from(nth / 30)));
    let feet = places.map(|at| at.with_y(hills(at.x / 2.0, at.z / 2.0)));
    let mut boxes: Vec<_> = feet.map(|foot| Bounds::new((foot - 2.0).into(), (foot + 4.0).into())).collect();
    boxes.extend([Bounds::new([f64::NAN; 3], [0.0; 3]), Bounds::new([-1e4; 3], [1e4; 3])]);

    for settings in [flat(Cull::Cpu, Lod::default()), flat(Cull::Auto, Lod::default())] {
        let target = Target::new(&color, &depth);
        host.draw(&mut renderer, &mut view, &settings, target).unwrap();
        let hidden = if view.stats().cull == Cull::Gpu {
            let draws: Vec<_> = boxes
                .iter()
                .map(|&it| (it, DrawIndexedIndirectArgs { instance_count: 3, ..Default::default() }))
                .collect();
            let culled = host.submit(|encoder| renderer.cull_draws(&mut view, encoder, target, &draws).unwrap());
            let words =
                host.read(culled.size(), |encoder, buffer| encoder.copy_buffer_to_buffer(&culled, 0, buffer, 0, None));
            words.chunks(20).map(|draw| draw[4] == 0).collect()
        } else {
            view.hidden_boxes(&host.landscape.terrain, &boxes)
        };
        assert_eq!(hidden[900..], [false; 2]);

        // A box is a few pixels wide even at the far end, so it shows in one if its middle does.
        let clip_from_world = Mat4::from_cols_array_2d(&view.clip_from_world().unwrap()).as_dmat4();
        let (mut behind, mut culled) = (0, 0);
        for (bounds, is_hidden) in boxes[..900].iter().zip(hidden) {
            let point = DVec3::from(bounds.max) - 1.5;
            let is_in_view = clip_from_world.project_point3(point).abs().max_element() < 0.98 && point.x > 190.0;
            let is_clear = host.landscape.terrain.line_of_sight(in_the_hills().position, point.into()).value;
            assert!(!(is_in_view && is_clear && is_hidden), "{bounds:?}");
            (behind, culled) =
                (behind + u32::from(is_in_view && !is_clear), culled + u32::from(is_in_view && is_hidden));
        }
        assert!(behind > 300 && 10 * culled > 8 * behind, "{culled} of {behind}");
    }
}

#[test]
fn a_hosts_planes_and_origin_are_lossless_and_change_no_distance() {
    let mut rig = Rig::new(terrain([385, 300], 2.0, hills), Lod::default());
    let mut camera = in_the_hills();
    let before = rig.check(&camera, SIZE);
    rig.landscape.terrain.set_origin([5e6, 64.0, -256.0]).unwrap();
    camera.position = (DVec3::from(camera.position) - DVec3::new(5e6, 64.0, -256.0)).into();
    assert!(rig.check(&camera, SIZE) == before);

    // Its near rectangle is now inside the hill.
    camera.near = Some(60.0);
    assert!(rig.check(&camera, SIZE).iter().all(|&depth| depth >= 59.99));
    let mut parallel = with_lens(camera, Lens::Orthographic(100.0));
    (parallel.near, parallel.far, parallel.pitch) = (Some(-400.0), Some(400.0), -60.0);
    assert!(rig.check(&parallel, SIZE).iter().all(|depth| (300.0..560.0).contains(depth)));
}

#[test]
fn multisampling_is_lossless_and_changes_little_but_edges() {
    let mut look = all_of(Material::Rock);
    look.water_level = Some(40.0);
    let mut stage = Stage::new(terrain([385, 300], 2.0, hills), look);
    let camera = Camera::new([20.0, 110.0, 300.0], 90.0, -12.0);
    let single = stage.picture(&camera, SIZE);
    stage.settings.samples = 4;
    for shading in [Shading::Full, Shading::Flat] {
        let [reference, culled @ ..] = [Cull::None, Cull::Cpu, Cull::Auto, Cull::Auto].map(|cull| {
            (stage.settings.cull, stage.settings.shading) = (cull, shading);
            stage.frame(&camera, SIZE)
        });
        assert!(culled.iter().all(|picture| *picture == reference), "{shading:?}");
        let difference = reference.difference(&single);
        assert!(shading == Shading::Flat || (0.1..3.0).contains(&difference), "{difference}");
    }
}

#[test]
fn a_surface_function_sees_the_maps_metres_and_the_hosts_values() {
    let mut stage = Stage::new(terrain([257, 257], 1.0, |_, _| 30.0), all_of(Material::Grass));
    let (camera, size) = (from_above([128.0, 128.0], 64.0), [32, 32]);
    let plain = stage.picture(&camera, size);
    let source = "fn host_surface(point: HostPoint, surface: HostSurface) -> HostSurface {
        var out = surface;
        out.emission = point.values[1].rgb * f32(point.position.x > 128.0 && abs(point.position.y - 30.0) < 0.1);
        return out;
    }";
    stage.offscreen.renderer_mut().set_surface_function(Some(source)).unwrap();
    stage.settings.surface_values[1] = [0.0, 0.0, 4.0, 0.0];
    let marked = stage.frame(&camera, size);
    stage.offscreen.renderer_mut().set_surface_function(None).unwrap();
    assert_eq!(marked.mean([0, 16], [0, 32]), plain.mean([0, 16], [0, 32]));
    assert!(marked.mean([16, 32], [0, 32])[2] > 240.0);
}
