// The entry points that light plants: from the G-buffer, or under multisampling as the triangles are drawn.

#import constants
#import gpu/gbuffer
#import layers/plants/draw
#import layers/plants/surface
#import post/output
#import shading/deferred
#import shading/lighting

fn lit_color(at: vec2f, texel: vec4u) -> vec4f {
    let pixel = unpack_gbuffer(at, texel);
    return output_light(light_surface(pixel, plant_surface(pixel)), at);
}

#ifdef FORWARD
@fragment
fn mesh_forward_fragment(point: MeshVaryings) -> @location(0) vec4f {
    return lit_color(point.clip.xy, plant_texel(sample_mesh(point)));
}

@fragment
fn impostor_forward_fragment(point: ImpostorVaryings) -> @location(0) vec4f {
    return lit_color(point.clip.xy, plant_texel(sample_impostor(point)));
}
#else
@vertex
fn deferred_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return over_layer(index, LAYER_PLANTS);
}

@fragment
fn deferred_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return lit_color(at.xy, load_gbuffer(at.xy));
}
#endif
