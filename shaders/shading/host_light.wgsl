// The light of a landscape, for a host's own fragment shaders. `render/shading/host_light.rs` moves its bindings into
// one group, and renames all but what begins with `terrain_light` or `TerrainLight`.

#import gpu/frame
#import gpu/gbuffer
#import gpu/grid
#import post/tonemap
#import shading/lighting
#import shading/object

// Its one texel holds the exposure in stops.
@group(2) @binding(12) var exposure_stops: texture_2d<f32>;

struct TerrainLightInput {
    position: vec3f,
    normal: vec3f,
    albedo: vec3f,
    roughness: f32,
    emission: vec3f,
}

fn terrain_light(input: TerrainLightInput, at: vec2f) -> vec4f {
    let position = input.position - frame.host_eye;
    let ray = ray_through(at);
    let pixel = Pixel(0u, view_depth(position), position, ray, normalize(ray.along), vec3u(0u), at);
    var surface = object_surface(position, input.albedo, normalize(input.normal), input.roughness);
    surface.emission = input.emission;
    return tonemap(light_surface(pixel, surface) * exp2(textureLoad(exposure_stops, vec2i(0), 0).x), at);
}
