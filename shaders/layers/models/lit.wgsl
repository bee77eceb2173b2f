// The entry points that light models: from the G-buffer, or under multisampling as the triangles are drawn.

#import constants
#import gpu/gbuffer
#import layers/models/draw
#import layers/models/texel
#import post/output
#import shading/deferred
#import shading/lighting
#import shading/object

fn lit_color(at: vec2f, texel: vec4u) -> vec4f {
    let pixel = unpack_gbuffer(at, texel);
    let own = unpack_model_texel(pixel.data);
    let surface = object_surface(pixel.position, own.color * own.color, own.normal, own.roughness);
    // A host's own draws can have no screen-space occlusion, and models must look like those.
    return output_light(light_partly_open(pixel, surface, 1.0), at);
}

#ifdef FORWARD
@fragment
fn forward_fragment(point: Varyings) -> @location(0) vec4f {
    return lit_color(point.clip.xy, model_texel(point));
}
#else
@vertex
fn deferred_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return over_layer(index, LAYER_MODELS);
}

@fragment
fn deferred_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return lit_color(at.xy, load_gbuffer(at.xy));
}
#endif
