// The sky's radiance, and aerial perspective.

#import constants
#import gpu/frame
#import shading/environment

const PI = 3.14159265;

// The clear sky's radiance. Below the horizon it is the horizon's.
fn sky(direction: vec3f) -> vec3f {
    let turn = dot(direction.xz, light.to_sun.xz) * inverseSqrt(dot(direction.xz, direction.xz) * dot(light.to_sun.xz, light.to_sun.xz) + 1e-12);
    let at = sqrt(saturate(vec2f(acos(clamp(turn, -1.0, 1.0)) / PI, direction.y)));
    let size = vec2f(f32(SKY_WIDTH), f32(SKY_HEIGHT));
    return textureSampleLevel(sky_table, clamped, (at * (size - 1.0) + 0.5) / size, 0.0).rgb;
}

// What reaches the eye is what left a surface × transmittance + inscatter.
struct AerialPerspective {
    transmittance: vec3f,
    inscatter: vec3f,
}

// The mean density between two altitudes of air that thins by e with each `height`.
fn mean_density(altitudes: vec2f, height: vec2f) -> vec2f {
    let span = max(abs(altitudes.x - altitudes.y) / height, vec2f(1e-2));
    return exp(-min(altitudes.x, altitudes.y) / height) * (1.0 - exp(-span)) / span;
}

// The light that comes out of deep water.
fn deep_water(sunlight: vec3f) -> vec3f {
    return vec3f(0.004, 0.026, 0.036) * (sunlight * max(light.to_sun.y, 0.0) + 2.0 * light.sky_above);
}

// Aerial perspective, or the murk round an eye under water. A long enough path ends in the colour of the horizon, so
// land and sky meet with no edge.
fn aerial_perspective(position: vec3f, view_direction: vec3f) -> AerialPerspective {
    let distance = dot(position, view_direction) * select(1.0, 0.1, frame.eye.orthographic != 0u);
    let density = mean_density(max(light.altitude + vec2f(0.0, position.y), vec2f(0.0)), vec2f(8000.0, 1200.0));
    let is_diving = light.water_level > 0.0;
    let through = exp(-distance * select(light.rayleigh * density.x + light.mie * density.y, 0.02 + 0.3 * WATER_ABSORPTION, is_diving));
    // Air near the ground lies partly in the terrain's shadow, and looking down it has no glow round the sun.
    let low = 1.3 * light.sky_away + 0.07 * light.sunlight;
    let glow = mix(sky(vec3f(view_direction.x, 0.0, view_direction.z)), low, max(saturate(-view_direction.y), 0.75 * through.g));
    return AerialPerspective(through, select(glow, deep_water(light.sunlight), is_diving) * (1.0 - through));
}
