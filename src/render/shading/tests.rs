use glam::Vec2;

use super::images::{FEEDBACK_GBUFFER_FORMAT, GBUFFER_FORMAT};
use crate::render::offscreen::Offscreen;
use crate::{Camera, Cull, Heightmap, Landscape, Lens, Look, Material, Rule, Settings, Sun, Terrain, Threaded, View};

#[test]
fn the_shader_puts_materials_where_the_cpu_says() {
    const SIDE: u32 = 128;
    let (gradient, spacing) = (Vec2::new(0.2, 0.1), 8.0);
    let height = |point: Vec2| gradient.dot(point);
    let metres: Vec<_> =
        (0..257 * 257).map(|at| height(Vec2::new((at % 257) as f32, (at / 257) as f32) * spacing)).collect();
    let map = Heightmap::from_metres(257, 257, [spacing.into(); 2], &metres).unwrap();
    let mut landscape = Landscape::new(Terrain::new(Threaded::new(map)).unwrap());
    // The fifth takes its noise with the opposite sign.
    let rules = [
        "snow,cover=0.4,patch-size=60",
        "dirt,slope=40..",
        "dirt,curvature=0.5..",
        "snow,altitude=420..",
        "dirt,altitude=..300",
    ];
    let mut rules: Vec<Rule> = rules.iter().map(|text| text.parse().unwrap()).collect();
    rules[3..].iter_mut().for_each(|rule| (rule.altitude.blend, rule.north_drop) = (20.0, 100.0));
    landscape.set_look(Look { rules: Some(rules), ..Look::default() }).unwrap();

    let camera = Camera { lens: Lens::Orthographic(512.0), ..Camera::new([1200.0, 900.0, 1200.0], 0.0, -90.0) };
    let settings = Settings { cull: Cull::Cpu, sun: Sun::at(12.0), ..Settings::default() };
    let mut offscreen = Offscreen::with_backends(wgpu::Backends::PRIMARY).expect("this test needs an adapter");
    offscreen.wait_for(&mut landscape, &camera, [SIDE; 2], &settings).unwrap();
    offscreen.draw(&mut View::default(), &mut landscape, &camera, [SIDE; 2], &settings).unwrap();

    let placement = landscape.placement().unwrap();
    let mut counts = [[0; 2]; 2];
    for (at, pixel) in (0..).zip(offscreen.color().unwrap()) {
        let point = (Vec2::new((at % SIDE) as f32, (at / SIDE) as f32) + 0.5) * 4.0 + (1200.0 - 256.0);
        let snow = placement.weights(point.as_dvec2(), height(point), gradient, [0.0; 8])[Material::Snow as usize];
        if !(0.15..0.85).contains(&snow) {
            counts[usize::from(snow > 0.5)][usize::from(pixel[2] > 170)] += 1;
        }
    }
    let [[bare, extra], [lacking, white]] = counts;
    assert!(bare > 3000 && white > 3000 && extra + lacking < 100, "{counts:?}");
}

#[test]
fn an_adapter_without_float_targets_lights_forward_and_shows_the_same_picture() {
    let metres: Vec<_> = (0..129 * 129).map(|at| 20.0 * ((at % 129) as f32 / 9.0).sin()).collect();
    let map = Heightmap::from_metres(129, 129, [4.0; 2], &metres).unwrap();
    let mut landscape = Landscape::new(Terrain::new(Threaded::new(map)).unwrap());
    let (camera, size, settings) = (Camera::new([20.0, 60.0, 250.0], 90.0, -10.0), [96, 54], Settings::default());
    let mut offscreen = Offscreen::with_backends(wgpu::Backends::PRIMARY).expect("this test needs an adapter");
    offscreen.wait_for(&mut landscape, &camera, size, &settings).unwrap();
    let [deferred, forward] = [true, false].map(|has_hdr_targets| {
        let mut view = View::default();
        offscreen.renderer.capabilities.has_hdr_targets = has_hdr_targets;
        offscreen.draw(&mut view, &mut landscape, &camera, size, &settings).unwrap();
        assert_eq!(view.resources.unwrap().images.unwrap().hdr.is_some(), has_hdr_targets);
        offscreen.color().unwrap().concat()
    });
    let difference: usize = deferred.iter().zip(&forward).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
    assert!(difference < deferred.len() / 2, "{difference}");
}

#[test]
fn no_picture_up_to_the_largest_needs_a_texture_of_over_2_gib() {
    let offscreen = Offscreen::with_backends(wgpu::Backends::PRIMARY).expect("this test needs an adapter");
    for height in [4320, 7300, 9216, 16_384] {
        let is_forward = offscreen.renderer.frame_format(1, [16_384, height]).is_forward;
        let format = if is_forward { FEEDBACK_GBUFFER_FORMAT } else { GBUFFER_FORMAT };
        assert!(16_384 * u64::from(height * format.block_copy_size(None).unwrap()) <= 2 << 30, "{height}");
        assert_eq!(is_forward, height > 8000);
    }
}
