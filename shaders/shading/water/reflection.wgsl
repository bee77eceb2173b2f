// What water mirrors. The land is found in the whole map's heights, so it shows whether or not the camera sees it. It
// takes its colour from the picture where that has it. Trees near the water are found in the picture.

#import constants
#import gpu/dither
#import gpu/frame
#import gpu/gbuffer
#import shading/atmosphere
#import shading/clouds/pattern
#import shading/deferred
#import shading/environment
#import shading/shadows

// The lit picture without sky and water.
@group(3) @binding(0) var mirror_image: texture_2d<f32>;

// A ray looks so many metres far for trees, in water that is no farther from the eye than the second number.
const NEAR_REACH = vec2f(160.0, 900.0);

// The pixel that shows a point, and the point's depth.
fn in_picture(position: vec3f) -> vec3f {
    let clip = frame.eye.clip_from_relative * vec4f(lowered(frame.eye, position), 1.0);
    return vec3f((clip.xy / max(clip.w, 1e-6) * vec2f(0.5, -0.5) + 0.5) * frame.size, view_depth(position));
}

// 1 well inside the picture, and 0 at its edge and beyond.
fn share_in_picture(pixel: vec2f) -> f32 {
    let inside = min(pixel, frame.size - pixel) / frame.size;
    return saturate(min(80.0 * inside.x, 16.0 * inside.y));
}

fn depth_in_picture(pixel: vec2f) -> f32 {
    let word = load_gbuffer(clamp(pixel, vec2f(0.0), frame.size - 1.0)).x;
    return select(1e20, bitcast<f32>(word), word != 0u);
}

// The point where a ray meets the land, and how surely it does.
fn meet_land(position: vec3f, ray: vec3f, width: f32) -> vec4f {
    // The distance and the height above the ground, at the last two steps; and the least angle by which it has cleared.
    var before = vec2f(0.0);
    var at = vec2f(max(1.7 * light.cascades[MAX_CASCADES - 1u].unit, 3.0 * width), 1e-3);
    var gap = 1.0;
    for (var step = 0u; step < 16u && at.y > 0.0 && at.y < 2048.0 * light.altitude_unit; step++) {
        before = at;
        let point = position + ray * at.x * 1.45;
        at = vec2f(at.x * 1.45, select(at.x, cascade_texel(light.cascades[MAX_CASCADES - 1u], point).z, is_over_map(point)));
        gap = min(gap, at.y / at.x);
    }
    return vec4f(position + ray * mix(at.x, before.x, saturate(at.y / min(at.y - before.y, -1e-6))), 1.0 - smoothstep(-0.002, 0.012, gap));
}

// A guess at the light of land that the picture does not show.
fn land_light(hit: vec3f, origin: vec3f) -> vec3f {
    let texel = cascade_texel(light.cascades[MAX_CASCADES - 1u], hit);
    let sunlit = (1.0 - smoothstep(-4.0, 1.0, texel.x / texel.y)) * 0.5;
    let albedo = mix(vec3f(0.024, 0.044, 0.018), vec3f(0.1), smoothstep(400.0, 900.0, hit.y - origin.y));
    let hazy = 1.0 - exp(-distance(hit, origin) * (light.rayleigh + light.mie));
    return mix(albedo * (light.sunlight * sunlit + light.sky_above), 1.5 * light.sky_away, hazy);
}

// The pixel in which a ray passes behind something near, or a pixel outside the picture.
fn meet_near(position: vec3f, ray: vec3f, at: vec2f) -> vec2f {
    let steps = select(0u, light.reflection_steps, length(position) < NEAR_REACH.y);
    let first = 1.0 + 0.02 * length(position);
    let growth = pow(NEAR_REACH.x / first, 1.0 / max(f32(steps), 1.0));
    var along = first * pow(growth, dither_at(at));
    var found = vec2f(-1.0);
    for (var step = 0u; step < steps && found.x < 0.0; step++) {
        let point = in_picture(position + ray * along);
        let behind = point.z - depth_in_picture(point.xy);
        found = select(found, point.xy, behind > 0.0 && behind < 2.0 + 1.2 * along * (growth - 1.0));
        along *= growth;
    }
    return found;
}

// The light that comes back along a reflected ray, for the pixel `at`.
fn reflected_light(position: vec3f, ray: vec3f, width: f32, at: vec2f) -> vec3f {
    let land = meet_land(position, ray, width);
    let guess = mix(with_plain_clouds(sky(ray), position, ray), land_light(land.xyz, position), land.w);
#ifdef FORWARD
    return guess;
#else
    let far = in_picture(land.xyz);
    let is_seen = abs(depth_in_picture(far.xy) - far.z) < 0.3 * far.z;
    let near = meet_near(position, ray, at);
    let pixel = select(far.xy, near, near.x >= 0.0);
    let texel = textureLoad(mirror_image, vec2i(clamp(pixel, vec2f(0.0), vec2f(textureDimensions(mirror_image) - 1u))), 0);
    let share = select(land.w * f32(is_seen), 1.0, near.x >= 0.0) * share_in_picture(pixel) * f32(light.reflection_steps > 0u);
    return mix(guess, texel.rgb, share * texel.a);
#endif
}
