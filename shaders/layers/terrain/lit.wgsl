// The entry points that light the terrain: from the G-buffer, or under multisampling as the triangles are drawn.

#import constants
#import gpu/frame
#import gpu/gbuffer
#import layers/terrain/gbuffer
#import layers/terrain/surface
#import post/output
#import shading/deferred
#import shading/lighting
#ifdef FORWARD
#import shading/water/surface
#endif

fn lit_color(at: vec2f, texel: vec4u) -> vec4f {
    let pixel = unpack_gbuffer(at, texel);
    var radiance = light_surface(pixel, terrain_surface(pixel));
#ifdef FORWARD
    // Without a G-buffer rivers have no pass of their own, and mirror only the sky.
    let water = inland_water_at(place_of(pixel.position));
    let width = pixel_width(pixel.depth) * inverseSqrt(max(abs(pixel.view_direction.y), 0.02));
    let cover = river_cover(pixel.position, water, width) * f32(light.river_rise > 0.0);
    if cover > 0.0 {
        let surface = flowing_water(pixel.position, width, water);
        let own = water_light(pixel.position, pixel.view_direction, surface, 0.7 * sky(mirrored_ray(pixel.view_direction, surface)), terrain_shadow_at(pixel.position, 0.0));
        radiance = mix(radiance, own.rgb, own.a * cover);
    }
#endif
    return output_light(radiance, at);
}

#ifdef FORWARD
@fragment
fn forward_fragment(point: Varyings) -> @location(0) vec4f {
    // The pixel's centre may lie beside the triangle, and its plane is no guide there if it is seen edge on. A centroid
    // would do, but a driver may take that from the samples that pass the depth test, which depend on the order of draws.
    let gradient = depth_gradient(point.depth);
    let change = abs(gradient.x) + abs(gradient.y);
    let is_edge_on = select(change * frame.pixel_width.x > 0.5 || point.depth <= 0.0, change > MAX_DEPTH_GRADIENT, frame.eye.orthographic != 0u);
    return lit_color(point.clip.xy, terrain_texel(point, select(point.depth, abs(point.corner_depth), is_edge_on), gradient));
}
#else
@vertex
fn deferred_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return over_layer(index, LAYER_TERRAIN);
}

@fragment
fn deferred_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return lit_color(at.xy, load_gbuffer(at.xy));
}
#endif
