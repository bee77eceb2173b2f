// Draws impostors, turned to the sun, into the plants' shadow map.

#import layers/plants/impostor
#import layers/plants/vertex

struct CasterVaryings {
    @builtin(position) clip: vec4f,
    @location(0) within: vec2f,
    @location(1) @interpolate(flat, either) view: vec2f,
}

@vertex
fn caster_vertex(@builtin(instance_index) batch: u32, @builtin(vertex_index) index: u32) -> CasterVaryings {
    let plant = load_instance(batch, index);
    let own = impostor_corner(plant, index);
    return CasterVaryings(plant_clip(plant_frame.eye, plant, own.position), own.within.xy, vec2f(own.views.xy));
}

@fragment
fn caster_fragment(point: CasterVaryings) {
    if textureSample(plant_colors, plant_sampler, impostor_uv(point.within, point.view)).a < 0.5 {
        discard;
    }
}
