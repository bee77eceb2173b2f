// The entry points that light blocks: from the G-buffer, or under multisampling as the triangles are drawn.

#import constants
#import gpu/gbuffer
#import layers/caves/draw
#import layers/caves/surface
#import post/output
#import shading/deferred
#import shading/lighting

fn lit_color(at: vec2f, texel: vec4u) -> vec4f {
    let pixel = unpack_gbuffer(at, texel);
    return output_light(light_surface(pixel, cave_surface(pixel)), at);
}

#ifdef FORWARD
@fragment
fn forward_fragment(point: Varyings) -> @location(0) vec4f {
    return lit_color(point.clip.xy, cave_texel(point));
}
#else
@vertex
fn deferred_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return over_layer(index, LAYER_CAVES);
}

@fragment
fn deferred_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return lit_color(at.xy, load_gbuffer(at.xy));
}

@vertex
fn sunless_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return over_layer(index, LAYER_SUNLESS);
}

@fragment
fn sunless_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let pixel = unpack_gbuffer(at.xy, load_gbuffer(at.xy));
    return output_light(radiance_of(pixel, cave_surface(pixel), ambient_occlusion(pixel), vec3f(0.0)), at.xy);
}
#endif
