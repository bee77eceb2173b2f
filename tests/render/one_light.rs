//! A host's own shader gets the light that a model gets.

use hiz_terrain::{Camera, Landscape, Material, Settings, Sun, Target, View, wgpu};

use crate::host::{Host, SIZE};
use crate::lit::all_of;
use crate::rig::{cube, scaled, terrain};

/// The material and the shape of [`cube`], twice its size.
const CUBE: &str = "
struct Corner { @builtin(position) clip: vec4f, @location(0) position: vec3f, @location(1) normal: vec3f }

@vertex fn corner(@builtin(vertex_index) index: u32) -> Corner {
    let side = select(-1.0, 1.0, index >= 18u);
    let axis = index / 6u % 3u;
    let along = vec2f((vec2u(0x16u, 0x34u) >> vec2u(index % 6u)) & vec2u(1u)) * 2.0 - 1.0;
    let normal = vec3f(vec3u(0u, 1u, 2u) == vec3u(axis));
    let position = CENTRE + side * normal + side * along.x * normal.zxy + along.y * normal.yzx;
    return Corner(CLIP_FROM_WORLD * vec4f(position, 1.0), position, side * normal);
}

@fragment fn lit(corner: Corner) -> @location(0) vec4f {
    let input = TerrainLightInput(corner.position, corner.normal, vec3f(0.5, 0.2, 0.06), 0.8, vec3f(0.0));
    return terrain_light(input, corner.clip.xy);
}";

#[test]
fn a_hosts_cube_and_a_model_look_alike_side_by_side_in_a_mountains_shadow_at_dusk_and_in_the_sun() {
    let mut host = Host::new();
    let peak = |column: f64, row: f64| (400.0 - 4.0 * (column - 75.0).hypot(row - 200.0)).max(0.0);
    host.landscape = Landscape::new(terrain([1025, 513], 2.0, peak));
    host.landscape.set_look(all_of(Material::Sand)).unwrap();
    let mut renderer = host.renderer(wgpu::TextureFormat::Rgba8Unorm);
    renderer.postpones_precompile = true;
    let (color, depth) = (renderer.color_target(SIZE, 1), renderer.depth_target(SIZE, 1));
    let (target, mut view, mut settings) = (Target::new(&color, &depth), View::default(), Settings::default());
    (settings.sun, settings.clouds) = (Sun::new(270.0, 4.0), 0.0);
    let model = host.landscape.add_instance(&cube(), &scaled([0.0; 3], 0.0, [2.0; 3])).unwrap();

    let [in_shadow, in_sun] = [400.0, 900.0].map(|z| {
        host.landscape.terrain.set_origin([1500.0, 0.0, z]).unwrap();
        let (camera, places) = (Camera::new([-6.0, 4.0, 0.0], 90.0, -25.0), [-2.0, 2.0].map(|z| [0.0, 1.0, z]));
        // They swap places, so that each pixel shows the one and then the other.
        let [first, second] = [0, 1].map(|side| {
            host.landscape.move_instance(model, &scaled(places[side], 0.0, [2.0; 3])).unwrap();
            loop {
                host.landscape.update().unwrap();
                renderer.prepare(&mut view, &mut host.landscape, &camera, SIZE, &settings).unwrap();
                host.submit(|encoder| renderer.draw(&mut view, encoder, target)).unwrap();
                if view.stats().is_settled {
                    break;
                }
            }
            let list = |numbers: String| numbers.replace(['[', ']'], "");
            let source = format!(
                "{} const CENTRE = vec3f({}); const CLIP_FROM_WORLD = mat4x4f({}); {CUBE}",
                renderer.light_shader(0),
                list(format!("{:?}", places[1 - side])),
                list(format!("{:?}", view.clip_from_world().unwrap())),
            );
            let (by_model, light) =
                (host.pixels(&color), (renderer.light_layout(), renderer.light_group(&mut view).unwrap()));
            host.draw_own(target, &source, !0, &[light], 36);
            (by_model, host.pixels(&color))
        });
        let mut reds = Vec::new();
        for ((_, by_host), (by_model, _)) in [(&first, &second), (&second, &first)] {
            let is_cube = |at: usize| by_host[4 * at + 3] > 0;
            let row = SIZE[0] as usize;
            let inner = (row..row * (SIZE[1] as usize - 1))
                .filter(|at| [at - row, at - 1, *at, at + 1, at + row].into_iter().all(is_cube));
            for at in inner {
                let [a, b] = [by_host, by_model].map(|pixels| &pixels[4 * at..][..3]);
                assert!(
                    (0..3).all(|channel| a[channel].abs_diff(b[channel]) <= 3),
                    "{a:?} and {b:?} at {z}, pixel {at}"
                );
                reds.push(a[0]);
            }
        }
        assert!(reds.len() > 2000, "{}", reds.len());
        reds.into_iter().max().unwrap()
    });
    assert!(in_shadow > 10 && in_sun - 40 > in_shadow, "{in_shadow} and {in_sun}");
}
