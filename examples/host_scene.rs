//! A host's own objects: towers that stand on the ground, share its depth and light, and are culled behind its hills.

mod common;

use hiz_terrain::wgpu::util::{BufferInitDescriptor, DeviceExt, DrawIndexedIndirectArgs};
use hiz_terrain::{
    Bounds, Camera, Cull, Demo, Landscape, Lens, Renderer, Settings, Target, Terrain, Threaded, View, wgpu,
};

const SIZE: [u32; 2] = [448, 252];
const SHADER: &str = "
@group(0) @binding(0) var<uniform> clip_from_world: mat4x4f;

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
}

@vertex
fn vertex(@location(0) position: vec3f) -> Corner {
    return Corner(clip_from_world * vec4f(position, 1.0), position);
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4f {
    var input = TerrainLightInput();
    input.position = corner.position;
    input.normal = cross(dpdy(corner.position), dpdx(corner.position));
    input.albedo = vec3f(0.5, 0.07, 0.03);
    input.roughness = 0.7;
    return terrain_light(input, corner.clip.xy);
}";
/// A box's triangles. Bits 0, 1 and 2 of a corner are X, Y and Z.
const INDICES: [u32; 36] =
    [0, 1, 3, 0, 3, 2, 4, 6, 7, 4, 7, 5, 0, 4, 5, 0, 5, 1, 2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 5, 7, 1, 7, 3];

fn pipeline(device: &wgpu::Device, renderer: &Renderer) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl((renderer.light_shader(1) + SHADER).into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let attributes = &wgpu::vertex_attr_array![0 => Float32x3];
    let buffers = &[Some(wgpu::VertexBufferLayout { array_stride: 12, step_mode: Default::default(), attributes })];
    let targets = &[Some(common::FORMAT.into())];
    let ty = wgpu::BindingType::Buffer { ty: Default::default(), has_dynamic_offset: false, min_binding_size: None };
    let entries = &[wgpu::BindGroupLayoutEntry { binding: 0, visibility: wgpu::ShaderStages::VERTEX, ty, count: None }];
    let own = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    let bind_group_layouts = &[Some(&own), Some(&renderer.light_layout())];
    let layout =
        device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&layout),
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets,
        }),
        primitive: Default::default(),
        // Z is reversed: the nearer is the greater.
        depth_stencil: Some(wgpu::DepthStencilState {
            format: Renderer::DEPTH_FORMAT,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Greater),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

fn main() -> common::Result {
    let (device, queue, mut renderer) = common::open()?;
    let mut landscape = Landscape::new(Terrain::new(Threaded::new(Demo::new()?))?);
    // From here on, positions count from a point by the lake, so the host's own fit an f32.
    landscape.terrain.set_origin([11_300.0, 0.0, 11_900.0])?;
    let mut camera = Camera::new([0.0, 330.0, 0.0], 322.0, 0.0);
    // Without this the near plane would move out to the ground, and cut the host's things.
    camera.near = Some(1.0);
    // The host's own projection, whose centre is low in the picture.
    camera.lens = Lens::from_projection([
        [0.97, 0.0, 0.0, 0.0],
        [0.0, 1.73, 0.0, 0.0],
        [0.0, 0.2, 0.0, -1.0],
        [0.0, 0.0, 1.0, 0.0],
    ])?;

    let mut towers = Vec::new();
    for [x, z] in (0..144).map(|nth| [-300.0 - 500.0 * f64::from(nth % 12), -300.0 - 500.0 * f64::from(nth / 12)]) {
        let ground = landscape.terrain.wait_for_ground(x, z)?;
        towers.extend(ground.map(|y| Bounds::new([x - 12.0, y - 20.0, z - 12.0], [x + 12.0, y + 90.0, z + 12.0])));
    }
    let corner = |tower: &Bounds, bits: u32| {
        [0, 1, 2].map(|axis| if bits >> axis & 1 == 0 { tower.min[axis] } else { tower.max[axis] } as f32)
    };
    let vertices: Vec<_> = towers.iter().flat_map(|tower| (0..8).map(|bits| corner(tower, bits))).collect();
    let indices: Vec<_> = (0..towers.len() as u32).flat_map(|nth| INDICES.map(|index| 8 * nth + index)).collect();
    let draw = |nth: u32| DrawIndexedIndirectArgs {
        index_count: 36,
        instance_count: 1,
        first_index: 36 * nth,
        ..Default::default()
    };
    let draws: Vec<_> = towers.iter().copied().zip((0..).map(draw)).collect();

    let buffer =
        |contents: &[u8], usage| device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
    let vertices = buffer(bytemuck::cast_slice(&vertices), wgpu::BufferUsages::VERTEX);
    let indices = buffer(bytemuck::cast_slice(&indices), wgpu::BufferUsages::INDEX);
    let (matrix, pipeline) =
        (buffer(&[0; 64], wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST), pipeline(&device, &renderer));
    let entries = &[wgpu::BindGroupEntry { binding: 0, resource: matrix.as_entire_binding() }];
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries,
    });

    let (mut view, settings) = (View::default(), Settings::default());
    let (color, depth) = (renderer.color_target(SIZE, 1), renderer.depth_target(SIZE, 1));
    while !view.stats().is_settled {
        landscape.update()?;
        renderer.prepare(&mut view, &mut landscape, &camera, SIZE, &settings)?;
        queue.write_buffer(&matrix, 0, bytemuck::bytes_of(&view.clip_from_world().unwrap_or_default()));
        let (mut encoder, target) = (device.create_command_encoder(&Default::default()), Target::new(&color, &depth));
        renderer.draw(&mut view, &mut encoder, target)?;
        // The first few frames are not lit yet.
        let Some(light) = renderer.light_group(&mut view) else {
            queue.submit([encoder.finish()]);
            continue;
        };
        let on_gpu = view.stats().cull == Cull::Gpu;
        let culled = on_gpu.then(|| renderer.cull_draws(&mut view, &mut encoder, target, &draws)).transpose()?;

        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &color,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.set_bind_group(1, &light, &[]);
        pass.set_vertex_buffer(0, vertices.slice(..));
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        if let Some(culled) = &culled {
            pass.multi_draw_indexed_indirect(culled, 0, draws.len() as u32);
        } else {
            for (nth, _) in
                (0_u32..).zip(view.hidden_boxes(&landscape.terrain, &towers)).filter(|(_, is_hidden)| !is_hidden)
            {
                pass.draw_indexed(36 * nth..36 * (nth + 1), 0, 0..1);
            }
        }
        drop(pass);
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely())?;
    }
    let hidden = view.hidden_boxes(&landscape.terrain, &towers).into_iter().filter(|&is_hidden| is_hidden).count();
    println!("{hidden} of {} towers are out of view or behind hills", towers.len());
    common::save(&device, &queue, &color, "host_scene.png")
}
