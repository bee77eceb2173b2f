// What a layer tells the lighting pass about one of its pixels.

struct Surface {
    albedo: vec3f,
    normal: vec3f,
    emission: vec3f,
    roughness: f32,
    // A factor on the sun's highlight.
    specular: f32,
    // How much light wraps round it and comes through it, as with leaves.
    translucency: f32,
    // Factors on direct and on ambient light, for the shadows that are too small for any map.
    sun_visibility: f32,
    ambient_visibility: f32,
    // The share of its sky that the land leaves open.
    sky_openness: f32,
    // 1 outdoors, and 0 deep in a cave.
    daylight: f32,
    // In metres. The terrain's shadows are stored as heights above the ground.
    height_above_ground: f32,
    // It reads the plants' shadows so many metres nearer to the sun, those of models so many texels out along its normal,
    // and both with so many taps.
    shadow_bias: f32,
    normal_bias: f32,
    shadow_taps: u32,
    // Beyond that map, these estimate the shadow of the trees round it. Both are from 0 to 1.
    canopy_density: f32,
    height_in_canopy: f32,
}

// An opaque surface with no highlight, on open ground.
fn matte_surface(albedo: vec3f, normal: vec3f) -> Surface {
    return Surface(albedo, normal, vec3f(0.0), 1.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 1u, 0.0, 0.0);
}
