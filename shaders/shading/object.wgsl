// The surface of a thing that may be anywhere: a model, or what a host draws with the landscape's light.

#import gpu/frame
#import shading/environment
#import shading/shadows
#import shading/surface

// The land shuts out none of the sky from so many metres above it.
const ABOVE_THE_LAND = 300.0;
// Daylight ends over so many metres of depth under the ground.
const INTO_THE_DARK = 8.0;

// `position` is in metres from the eye.
fn object_surface(position: vec3f, albedo: vec3f, normal: vec3f, roughness: f32) -> Surface {
    let cascade = cascade_at(position, length(position) * f32(1u - frame.eye.orthographic));
    let is_on_map = is_over_map(position);
    let above_ground = select(1e6, cascade_texel(cascade, position).z, is_on_map);
    // The cascade's ground may lie above the true one by about the width of its texels.
    let daylight = saturate(1.0 + (above_ground + 2.0 + cascade.unit) / INTO_THE_DARK);
    var surface = matte_surface(albedo, normal);
    surface.roughness = max(roughness, 0.08);
    surface.specular = 1.0;
    surface.sun_visibility = smoothstep(0.7, 1.0, daylight);
    surface.sky_openness = mix(openness_and_curvature(place_of(position)).x, 1.0, saturate(above_ground / ABOVE_THE_LAND));
    surface.daylight = daylight;
    surface.height_above_ground = max(above_ground, 0.0);
    surface.shadow_taps = 4u;
    surface.normal_bias = 2.5;
    return surface;
}
