// The entry points that light the terrain: from the G-buffer, or under multisampling as the triangles are drawn.

#import constants
#import gpu/frame
#import gpu/gbuffer
#import layers/terrain/gbuffer
#import layers/terrain/surface
#import post/output
#import shading/deferred
#import shading/lighting

fn lit_color(at: vec2f, texel: vec4u) -> vec4f {
    let pixel = unpack_gbuffer(at, texel);
    return output_light(light_surface(pixel, terrain_surface(pixel)), at);
}

@vertex
fn deferred_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return over_layer(index, LAYER_TERRAIN);
}

@fragment
fn deferred_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return lit_color(at.xy, load_gbuffer(at.xy));
}

@fragment
fn forward_fragment(point: Varyings) -> @location(0) vec4f {
    // The pixel's centre may lie beside the triangle, and its plane is no guide there if it is seen edge on. A centroid
    // would do, but a driver may take that from the samples that pass the depth test, which depend on the order of draws.
    let gradient = depth_gradient(point.depth);
    let change = abs(gradient.x) + abs(gradient.y);
    let is_edge_on = select(change * frame.pixel_width.x > 0.5 || point.depth <= 0.0, change > MAX_DEPTH_GRADIENT, frame.eye.orthographic != 0u);
    return lit_color(point.clip.xy, terrain_texel(point, select(point.depth, abs(point.corner_depth), is_edge_on), gradient));
}
