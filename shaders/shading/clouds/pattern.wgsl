// Where the clouds are, and their shadows. `surface/clouds.rs` makes the noise.

#import constants
#import gpu/frame
#import shading/environment

@group(2) @binding(8) var cloud_sampler: sampler;
@group(2) @binding(9) var cloud_noise: texture_2d<f32>;

// The share of the sun that a thick cloud lets through.
const THROUGH_CLOUD = 0.22;

// `plan` is X and Z in metres from the eye. The texture repeats `repeats` times in the pattern's period.
fn cloud_texel(plan: vec2f, repeats: f32) -> vec4f {
    return textureSampleLevel(cloud_noise, cloud_sampler, (light.cloud_place + plan / CLOUD_PERIOD) * repeats, 0.0);
}

// How tall the cloud over a place is, as a share of the layer's depth. It is negative where the sky is clear.
fn cloud_height(plan: vec2f) -> f32 {
    return (cloud_texel(plan, 1.0).r + 1.15 * light.clouds - 1.02) / (0.25 + 0.7 * light.clouds);
}

// The share of the sun that the clouds let through to a point. An orthographic picture is a map, and has none.
fn cloud_shadow_at(position: vec3f) -> f32 {
    let below = light.cloud_base + 0.3 * light.cloud_depth - position.y;
    let height = cloud_height(position.xz + light.to_sun.xz * (max(below, 0.0) / max(light.to_sun.y, 0.12)));
    let over = height + min(below / light.cloud_depth, 0.0);
    return 1.0 - (1.0 - THROUGH_CLOUD) * smoothstep(0.02, 0.3, over) * f32(1u - frame.eye.orthographic);
}

// The light that a cloud scatters to the eye, behind so much cloud towards the sun and at a share of its own height.
fn cloud_light(view_direction: vec3f, towards_sun: f32, upness: f32) -> vec3f {
    let forward = max(dot(view_direction, light.to_sun), 0.0);
    let fourth = forward * forward * forward * forward;
    let through = exp(-towards_sun);
    // Light that has scattered many times gets deeper than the rest, and comes out in all directions.
    return light.sunlight * (through * (0.55 + 1.1 * fourth * fourth) + 0.24 * sqrt(sqrt(through))) + light.sky_above * (0.85 + 0.7 * upness);
}

// Metres along a rising ray to the base of the clouds, which the sky draws overhead however high the eye is. The layer
// curves with the earth, so it ends at the horizon at a finite distance.
fn distance_to_clouds(origin: vec3f, direction: vec3f) -> f32 {
    return max(light.cloud_base - origin.y, 1500.0 * light.flat_clouds + 10.0) * 2.0 / (direction.y + sqrt(direction.y * direction.y + 0.004));
}

// How much of a cloud shows through the air.
fn cloud_visibility(distance: f32, direction: vec3f) -> f32 {
    return exp(-distance / 45000.0) * saturate(30.0 * direction.y);
}

// The sky with blurred clouds, as ripples mirror it.
fn with_plain_clouds(clear: vec3f, origin: vec3f, direction: vec3f) -> vec3f {
    let distance = distance_to_clouds(origin, direction);
    let height = cloud_height(origin.xz + direction.xz * distance);
    return mix(clear, cloud_light(direction, 2.0 * max(height, 0.0), 0.5), 0.4 * smoothstep(-0.3, 0.9, height) * saturate(6.0 * light.clouds) * cloud_visibility(3.0 * distance, direction) * f32(1u - frame.eye.orthographic));
}
