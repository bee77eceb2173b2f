use glam::{UVec2, UVec3};
use wgpu::{TextureFormat, TextureUsages};

use super::bind_group::CachedBindGroup;
use super::binding::{Bindable, FRAGMENT, GroupLayout, TEXTURE, TEXTURE_ARRAY};
use super::device::Gpu;
use super::pipeline::{Attachments, Pipeline};
use super::readback::read_texture;
use super::recorder::{CLEAR, PassTargets, Recorder};
use super::shader::{Shader, ShaderLibrary};
use crate::render::offscreen::Offscreen;

#[test]
fn arrays_of_6_or_12_layers_are_still_arrays_on_opengl_and_one_layer_is_a_plain_texture() {
    let offscreen = Offscreen::with_backends(wgpu::Backends::GL).expect("this test needs OpenGL");
    let (gpu, format) = (&offscreen.renderer.gpu, TextureFormat::R32Uint);
    for layers in [1, 6, 12] {
        let texture = gpu.image_array("test", UVec2::ONE, layers, 1);
        gpu.write_layer(&texture, UVec3::Z * (layers - 1), 0, UVec2::ONE, &[[1, 2, 3, 4]]);
        let (kind, layer, group): (_, _, GroupLayout) = match layers {
            1 => ("", String::new(), &[(FRAGMENT, TEXTURE)]),
            _ => ("_array", format!("{},", layers - 1), &[(FRAGMENT, TEXTURE_ARRAY)]),
        };
        let source = format!(
            "{} @group(0) @binding(0) var image: texture_2d{kind}<f32>;
            @fragment fn fragment() -> @location(0) u32 {{
                return u32(255.5 * textureLoad(image, vec2(0), {layer} 0).b);
            }}",
            include_str!("../../../shaders/gpu/fullscreen.wgsl")
        );
        let library = ShaderLibrary { files: &[], generated: [("test", source)].into() };
        let gpu = &Gpu::new(&gpu.device, &gpu.queue, library);
        let target =
            gpu.texture("test", UVec2::ONE, format, TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC);
        let mut encoder = gpu.encoder();
        let mut recorder = Recorder { gpu, encoder: &mut encoder, timing: &Default::default() };
        recorder.render_pass("test", PassTargets::color(&target, CLEAR), |gpu, pass| {
            pass.set_bind_group(0, CachedBindGroup::default().get(gpu, group, &[texture.binding()]), &[]);
            gpu.draw_fullscreen(pass, &Pipeline::fullscreen(Shader::new("test"), Attachments::color(format), &[group]));
        });
        assert_eq!(read_texture(gpu, encoder, target.texture()).unwrap(), [3], "{layers}");
    }
}
