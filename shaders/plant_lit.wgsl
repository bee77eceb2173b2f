// Plants under the terrain's sun, sky, shadow and air. Meshes and impostors share all of it, so they look alike.

// What changes slowly over a plant, so that its vertices work it out.
struct Lighting {
    // The sunlight that reaches it, times its tint and the air's clearness; and how much comes through from behind.
    sun: vec4f,
    // Its tint times the air's clearness; and how open the sky is.
    sky: vec4f,
    // The air's own light; and what stands in for its neighbours' shadows beyond their map.
    glow: vec4f,
    in_shadow_map: vec4f,
}

// No two plants have quite the same colour, and neighbours are more alike than others.
fn tint_of(plant: Placed) -> vec3f {
    let along = plant.place * (6.2831853 / 1024.0);
    let region = sin(dot(along, vec2f(13.0, 5.0)) + 2.0 * sin(dot(along, vec2f(-7.0, 19.0)))) * sin(dot(along, vec2f(-41.0, 29.0)) + 1.5 * sin(along.x * 53.0));
    let dryness = (0.5 * region + plant.luck.y - 0.5) * saturate(8.0 * plant_draw.translucency);
    return (0.76 + 0.34 * plant.luck.x) * (1.0 + dryness * vec3f(0.3, 0.1, -0.1));
}

// `height` is above the foot, at a scale of one.
fn lighting_of(plant: Placed, position: vec3f, height: f32) -> Lighting {
    let is_parallel = frame.eye.orthographic != 0u;
    let sight = select(normalize(position), frame.forward, is_parallel);
    let air = air_before(position, sight);
    let tint = tint_of(plant) * air.clear;
    let sun = light.sunlight * sun_share(plant.foot, max(height * plant.scale, 0.0)) * tint;
    let behind = max(dot(sight, light.to_sun), 0.0);
    let through = plant_draw.translucency * (0.35 + 1.2 * behind * behind * behind);
    // Among its own kind a tree's lower half lies in shade, the more so the lower the sun.
    let crowded = saturate(plant_draw.high / 10.0 - 0.3);
    let amid = mix(1.0, mix(light.to_sun.y - 0.6, 1.15, height / plant_draw.high), crowded);
    // A plant's own shadow is in its occlusion, so it asks the map from in front of its own card.
    let clear = position + light.to_sun * (1.6 * plant_draw.radius * plant.scale);
    let openness = surveyed(place_of(plant.foot)).x;
    return Lighting(vec4f(sun, through), vec4f(tint, openness), vec4f(air.glow, amid), in_shadow_map(clear));
}

fn shade_plant(lit: Lighting, color: vec3f, bent: vec3f, occlusion: f32, pixel: vec2f) -> vec4f {
    let normal = bent * inverseSqrt(dot(bent, bent) + 1e-6);
    // Leaves face every way, so the light wraps round a crown.
    let wrap = 0.8 * plant_draw.translucency;
    let facing = saturate((dot(normal, light.to_sun) + wrap) / (1.0 + wrap));
    let unshaded = mix(clamp(lit.glow.w, THROUGH_LEAVES, 1.0), plant_shadow_tap(lit.in_shadow_map.xyz), saturate(lit.in_shadow_map.w));
    let direct = lit.sun.rgb * (facing + lit.sun.w * (1.0 - 0.6 * facing)) * unshaded * occlusion;
    let diffuse = lit.sky.rgb * ambient(normal, lit.sky.w) * mix(occlusion, 1.0, 0.25);
    return develop(color * color * (direct + diffuse) + lit.glow.rgb, pixel);
}
