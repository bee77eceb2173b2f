// Water: a plane at one level, out to the horizon. It is blended over a bed that the lighting has already tinted.

#import constants
#import gpu/frame
#import gpu/fullscreen
#import gpu/gbuffer
#import post/output
#import shading/atmosphere
#import shading/deferred
#import shading/environment
#import shading/lighting
#import shading/noise
#import shading/shadows

// A plane's depth value is linear across the picture, so one triangle covers it, and clipping ends it at the horizon.
@vertex
fn water_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    let corner = fullscreen_corner(index);
    let ray = ray_through((corner * vec2f(0.5, -0.5) + 0.5) * frame.size);
    // The point at depth 1 / nearness, in homogeneous form.
    let rise = light.water_level - ray.origin.y;
    let nearness = ray.along.y / select(rise, -1e-4, abs(rise) < 1e-4);
    let clip = frame.eye.clip_from_relative * vec4f(ray.origin * nearness + ray.along, nearness);
    return vec4f(corner, clip.z / clip.w, 1.0);
}

// The normal, and the roughness of the ripples that are too small to see.
fn ripples(position: vec3f, width: f32) -> vec4f {
    let place = place_of(position);
    let breeze = saturate(0.55 + 0.9 * octave(place, 1u, width).values.x);
    var lean = vec2f(0.0);
    for (var number = 7u; number < 12u && width * f32(1i << number) < 0.45 * BLOCK_METRES; number++) {
        let drift = rotate(vec2f(cos(f32(number) * 2.4), sin(f32(number) * 2.4)), vec2f(light.seconds * 6.0 / f32(number * number), 0.0));
        lean += octave(Place(place.block, place.metres + 8.0 * drift), number, width).gradient;
    }
    lean *= 0.006 + 0.022 * breeze;
    return vec4f(normalize(vec3f(lean.x, 1.0, lean.y)), 0.09 + (0.08 + 0.12 * breeze) * saturate(width));
}

fn is_over_map(position: vec3f) -> bool {
    return all(abs(on_map(place_of(position)) * light.to_analysis.xy - 0.5) < vec2f(0.5));
}

// The land that a reflected ray meets: its light, and how surely it is met.
fn mirrored_land(position: vec3f, ray: vec3f, width: f32) -> vec4f {
    // The distance and the height above the ground, at the last two steps; and the least angle by which it has cleared.
    var before = vec2f(0.0);
    var at = vec2f(max(1.7 * light.cascades[MAX_CASCADES - 1u].unit, 3.0 * width), 1e-3);
    var gap = 1.0;
    for (var step = 0u; step < 12u && at.y > 0.0 && at.y < 2048.0 * light.altitude_unit; step++) {
        before = at;
        let point = position + ray * at.x * 1.6;
        at = vec2f(at.x * 1.6, select(at.x, cascade_texel(MAX_CASCADES - 1u, point).z, is_over_map(point)));
        gap = min(gap, at.y / at.x);
    }
    let hit = position + ray * mix(at.x, before.x, saturate(at.y / min(at.y - before.y, -1e-6)));
    let texel = cascade_texel(MAX_CASCADES - 1u, hit);
    let sunlit = (1.0 - smoothstep(-4.0, 1.0, texel.x / texel.y)) * 0.7;
    let bare = smoothstep(300.0, 900.0, hit.y - light.water_level);
    let albedo = mix(vec3f(0.028, 0.048, 0.02), vec3f(0.1), bare);
    let hazy = 1.0 - exp(-at.x * (light.rayleigh + light.mie));
    return vec4f(mix(albedo * (light.sunlight * sunlit + light.sky_above), 1.5 * light.sky_away, hazy), 1.0 - smoothstep(-0.005, 0.025, gap));
}

// Metres of water under a point of its surface, which the pixel `at` sees at `depth`.
fn water_depth(at: vec2f, position: vec3f, depth: f32) -> f32 {
#ifdef FORWARD
    // There is no G-buffer, so the ground's altitude comes from the finest cascade. Water that lies well under that
    // ground is in a cave, and is taken to be as deep as the rock over it.
    let cascade = finest_cascade(0u, position, 0.0);
    let above_ground = cascade_texel(cascade, position).z;
    return select(1e4, max(max(above_ground, -above_ground - light.cascades[cascade].unit), 0.0), is_over_map(position));
#else
    let bed = unpack_gbuffer(at, load_gbuffer(at));
    return select(1e4, max(bed.depth - depth, 0.0) * abs(bed.ray.along.y), bed.layer != 0u);
#endif
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let ray = ray_through(pixel.xy);
    let depth = min((light.water_level - ray.origin.y) / ray.along.y, 1e9);
    let position = ray.origin + ray.along * depth;
    let view_direction = normalize(ray.along);
    let through = water_depth(pixel.xy, position, depth);

    let width = pixel_width(depth) * inverseSqrt(max(abs(view_direction.y), 0.02));
    let waves = ripples(position, width);
    // Unseen ripples turn their faces to the eye, which lifts the reflection and weakens it.
    let facing = saturate(abs(dot(view_direction, waves.xyz)) + 0.3 * waves.w * waves.w);
    let fresnel = 0.02 + 0.98 * pow(1.0 - facing, 5.0);
    let mirrored = reflect(view_direction, waves.xyz);
    let reflected = normalize(vec3f(mirrored.x, abs(mirrored.y) + 0.4 * waves.w * waves.w, mirrored.z));
    let land = mirrored_land(position, reflected, width);
    let sunlit = light.sunlight * select(1.0, terrain_shadow_at(position, through), is_over_map(position));
    let glint = sunlit * max(light.to_sun.y, 0.0) * min(highlight(waves.xyz, view_direction, waves.w), 40.0);
    let murk = 1.0 - exp(-0.3 * through);
    var opacity = 1.0 - (1.0 - fresnel) * (1.0 - murk);
    var radiance = (fresnel * mix(sky(reflected), land.rgb, land.a) + glint + (1.0 - fresnel) * murk * deep_water(sunlit)) / opacity;
    if light.water_level > 0.0 {
        // From below, the sky shows through a window overhead, and outside it the surface mirrors the deep.
        radiance = mix(deep_water(sunlit), 0.6 * sky(reflected), smoothstep(0.55, 0.8, facing));
        opacity = 1.0;
    }
    let air = aerial_perspective(position, view_direction);
    // The shore is soft: the surface fades in over its first few centimetres.
    return vec4f(output_light(radiance * air.transmittance + air.inscatter, pixel.xy).rgb, opacity * smoothstep(0.0, 0.06, through));
}
