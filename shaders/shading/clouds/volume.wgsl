// Clouds with volume. Each pixel's ray is marched through their layer, up to what the G-buffer holds.

#import constants
#import gpu/dither
#import gpu/frame
#import gpu/fullscreen
#import gpu/gbuffer
#import shading/atmosphere
#import shading/clouds/pattern
#import shading/deferred
#import shading/environment

const CLOUD_STEPS = 160u;
const CLOUD_REACH = 45000.0;
// The extinction inside a cloud, per metre.
const CLOUD_DENSITY = 0.02;
// Lower than a real cloud's, so that its shape shows below the film's shoulder.
const CLOUD_ALBEDO = 0.72;
// The first step in metres, and by what share of the distance steps grow.
const CLOUD_STRIDE = vec2f(12.0, 0.008);

// Value noise from 0 to 1, with so many cells along the pattern's period.
fn cloud_noise_3d(position: vec3f, cells: f32) -> f32 {
    let at = vec3f(light.cloud_place + position.xz / CLOUD_PERIOD, (position.y - light.cloud_base) / CLOUD_PERIOD) * cells;
    let t = fract(at);
    let eased = t * t * (3.0 - 2.0 * t);
    let texel = textureSampleLevel(cloud_noise, cloud_sampler, (floor(at.xy) + vec2f(37.0, 17.0) * floor(at.z) + eased.xy + 0.5) / f32(CLOUD_NOISE_SIDE), 0.0);
    return mix(texel.b, texel.a, eased.z);
}

// About how far a point is inside a cloud without its billows, as a share of the layer's depth.
fn inside_cloud(position: vec3f) -> f32 {
    let up = (position.y - light.cloud_base) / light.cloud_depth;
    let height = cloud_height(position.xz);
    return min(min(height, 0.9) - up * abs(up) * 0.6 - 0.4 * up, 2.5 * up);
}

fn billows(position: vec3f) -> f32 {
    return 0.3 * abs(2.0 * cloud_noise_3d(position, 96.0) - 1.0) + 0.14 * abs(2.0 * cloud_noise_3d(position, 256.0) - 1.0) + 0.08 * cloud_noise_3d(position, 768.0) - 0.3;
}

@fragment
fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let pixel = unpack_gbuffer(at.xy, load_gbuffer(at.xy));
    let direction = pixel.view_direction;
    let rise = select(direction.y, 1e-6, abs(direction.y) < 1e-6);
    let bounds = vec2f(light.cloud_base, light.cloud_base + 1.15 * light.cloud_depth) / rise;
    let solid = select(select(CLOUD_REACH, length(pixel.position), pixel.layer != 0u), 0.0, pixel.layer == LAYER_CAVES || light.water_level > 0.0);
    let end = min(max(bounds.x, bounds.y), min(solid, CLOUD_REACH));
    var distance = max(min(bounds.x, bounds.y), 0.0);
    let dither = dither_at(at.xy);

    var scattered = vec3f(0.0);
    var clear = 1.0;
    var mean_distance = 0.0;
    var gap = 0.0;
    for (var step = 0u; step < CLOUD_STEPS && distance < end && clear > 0.01; step++) {
        // Steps are longer far from any cloud.
        let stride = min((CLOUD_STRIDE.x + CLOUD_STRIDE.y * distance) * (1.0 + 2.5 * saturate(gap)), end - distance + 1.0);
        let position = direction * (distance + stride * dither);
        let smooth_depth = inside_cloud(position);
        gap = -1.6 * (smooth_depth + 0.35);
        let depth = smooth_depth + billows(position);
        let opacity = 1.0 - exp(-CLOUD_DENSITY * saturate(6.0 * depth) * stride);
        let near_sun = position + light.to_sun * 70.0;
        let towards_sun = 16.0 * max(inside_cloud(near_sun) + billows(near_sun) + 0.03, 0.0) + 7.0 * max(inside_cloud(position + light.to_sun * 330.0), 0.0);
        scattered += clear * opacity * CLOUD_ALBEDO * cloud_light(direction, towards_sun, (position.y - light.cloud_base) / light.cloud_depth);
        mean_distance += clear * opacity * distance;
        clear *= 1.0 - opacity;
        distance += stride;
    }
    let cover = 1.0 - clear;
    mean_distance /= max(cover, 1e-6);
    let air = aerial_perspective(direction * mean_distance, direction);
    return vec4f(scattered * air.transmittance + air.inscatter * cover, cover) * (saturate(3.0 - 3.0 * mean_distance / CLOUD_REACH) / max(cover, 0.99));
}
