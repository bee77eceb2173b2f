// Water: a plane at one level, out to the horizon, blended over the ground that `shade.wgsl` has already tinted.

// What deep water throws back of the light that falls on it.
const WATER_ALBEDO = vec3f(0.004, 0.024, 0.034);

// A plane's depth value is linear across the picture, so one triangle covers it, and clipping ends it at the horizon.
@vertex
fn water_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    let corner = screen_corner(index);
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
    let breeze = saturate(0.55 + 0.9 * octaves(place, 1u, 2u, width).values.x);
    var lean = vec2f(0.0);
    for (var number = 7u; number < 12u; number++) {
        let drift = rotate(vec2f(cos(f32(number) * 2.4), sin(f32(number) * 2.4)), vec2f(light.seconds * 6.0 / f32(number * number), 0.0));
        lean += octave(Place(place.block, place.metres + 8.0 * drift), number, width).gradient;
    }
    lean *= 0.006 + 0.022 * breeze;
    return vec4f(normalize(vec3f(lean.x, 1.0, lean.y)), 0.09 + (0.08 + 0.12 * breeze) * saturate(width));
}

fn is_over_map(position: vec3f) -> bool {
    return all(abs(on_map(place_of(position)) * light.to_survey.xy - 0.5) < vec2f(0.5));
}

// The land that a reflected ray meets: its light, and how surely it is met.
fn mirrored_land(position: vec3f, ray: vec3f) -> vec4f {
    var nearest = vec3f(-1.0, 0.0, 0.0);
    var distance = 2.5 * light.cascades[MAX_CASCADES - 1u].unit;
    for (var step = 0u; step < 14u && nearest.x < 0.0; step++) {
        let texel = cascade_texel(MAX_CASCADES - 1u, position + ray * distance);
        let below = select(-1.0, -texel.z / distance, is_over_map(position + ray * distance));
        nearest = select(nearest, vec3f(below, distance, 1.0 - smoothstep(0.0, 1.0, texel.x / texel.y)), below > nearest.x);
        distance *= 1.5;
    }
    let land = vec3f(0.04, 0.06, 0.03) * (light.sunlight * 0.45 * nearest.z + light.sky_above);
    let air = air_before(position + ray * nearest.y, normalize(position + ray * nearest.y));
    return vec4f(land * air.clear + 0.5 * air.glow, smoothstep(-0.03, 0.0, nearest.x));
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let ray = ray_through(pixel.xy);
    let depth = min((light.water_level - ray.origin.y) / ray.along.y, 1e9);
    let position = ray.origin + ray.along * depth;
    let sight = normalize(ray.along);
    let bed = ground_at(vec2u(pixel.xy)).depth;
    let through = select(1e4, max(bed - depth, 0.0) * abs(ray.along.y), bed > 0.0);

    let waves = ripples(position, pixel_width(depth) * inverseSqrt(max(abs(sight.y), 0.02)));
    // Unseen ripples turn their faces to the eye, which lifts the reflection and weakens it.
    let facing = saturate(abs(dot(sight, waves.xyz)) + 0.3 * waves.w * waves.w);
    let fresnel = 0.02 + 0.98 * pow(1.0 - facing, 5.0);
    let mirrored = reflect(sight, waves.xyz);
    let reflected = normalize(vec3f(mirrored.x, abs(mirrored.y) + 0.4 * waves.w * waves.w, mirrored.z));
    let land = mirrored_land(position, reflected);
    let sunlit = light.sunlight * select(1.0, sun_share(position, through), is_over_map(position)) * max(light.to_sun.y, 0.0);
    let reflection = fresnel * mix(sky(reflected), land.rgb, land.a) + sunlit * min(highlight(waves.xyz, sight, waves.w), 40.0);

    let murk = 1.0 - exp(-0.3 * through);
    let opacity = 1.0 - (1.0 - fresnel) * (1.0 - murk);
    let radiance = (reflection + (1.0 - fresnel) * murk * WATER_ALBEDO * (sunlit + light.sky_above)) / opacity;
    let air = air_before(position, sight);
    // The shore is soft: the surface fades in over its first few centimetres.
    return vec4f(develop(radiance * air.clear + air.glow, pixel.xy).rgb, opacity * smoothstep(0.0, 0.06, through));
}
