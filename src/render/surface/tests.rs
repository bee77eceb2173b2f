use glam::Vec2;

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
#[cfg(target_os = "linux")]
fn arrays_of_6_or_12_layers_are_still_arrays_on_opengl_and_one_layer_is_a_plain_texture() {
    use glam::{UVec2, UVec3};

    use crate::render::gpu::{Bound, Program, color_attachment};

    let offscreen = Offscreen::with_backends(wgpu::Backends::GL).expect("this test needs OpenGL");
    let (gpu, format) = (&offscreen.renderer.gpu, wgpu::TextureFormat::R32Uint);
    for layers in [1, 6, 12] {
        let texture = gpu.layers("test", UVec2::ONE, layers, 1);
        gpu.write_layer(&texture, UVec3::Z * (layers - 1), 0, UVec2::ONE, &[[1, 2, 3, 4]]);
        let (kind, layer) = if layers == 1 { ("", String::new()) } else { ("_array", format!("{},", layers - 1)) };
        let source = format!(
            "{} @group(0) @binding(0) var image: texture_2d{kind}<f32>;
            @fragment fn read() -> @location(0) u32 {{
                return u32(255.5 * textureLoad(image, vec2(0), {layer} 0).b);
            }}",
            include_str!("../../../shaders/screen.wgsl")
        );
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let pipeline = gpu.pipeline(Program::new(&module, ["screen", "read"], format));
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        let target = gpu.texture("test", UVec2::ONE, format, usage);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let color_attachments = &[color_attachment(&target, wgpu::LoadOp::Clear(wgpu::Color::BLACK))];
        let mut pass =
            encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &gpu.bind(&pipeline.get_bind_group_layout(0), &[(0, Bound::Texture(&texture))]), &[]);
        pass.draw(0..3, 0..1);
        drop(pass);
        assert_eq!(crate::render::readback::read_texture(gpu, encoder, target.texture()).unwrap(), [3], "{layers}");
    }
}
