// Lights the ground, one pixel at a time. A variant supplies `surface_at`.

const WALL_ALBEDO = vec3f(0.17, 0.14, 0.11);

fn shade_ground(pixel: vec2f) -> vec3f {
    let ground = ground_at(vec2u(pixel));
    var surface = surface_at(place_of(ground.position), footprint_of(ground));
    let face = cross(ground.down, ground.across);
    if ground.is_wall {
        surface = Surface(WALL_ALBEDO, 0.9, normalize(face), 1.0, 1.0);
    }
    surface = with_cliff(surface, ground.position, max(sqrt(length(face)), FINEST_TEXEL));

    // Ground is dark and smooth where the waves reach, and under water it loses its red first.
    let submerged = light.water_level - ground.position.y;
    let wet = smoothstep(-0.18, -0.03, submerged);
    let albedo = surface.albedo * (1.0 - 0.35 * wet) * exp(-WATER_ABSORPTION * 2.0 * max(submerged, 0.0));

    let sunlit = max(sun_share(ground.position, 0.0), f32(ground.is_wall)) * past_plants(ground.position) * max(dot(surface.normal, light.to_sun), 0.0);
    let shine = highlight(surface.normal, ground.sight, surface.roughness) * surface.occlusion * step(submerged, 0.0) * saturate(4.0 * (1.0 - surface.roughness));
    // What shuts out the sky shuts out some of the sun too.
    let direct = light.sunlight * sunlit * mix(surface.occlusion, 1.0, 0.65);
    let radiance = direct * (albedo + shine) + albedo * ambient(surface.normal, surface.occlusion);
    let air = air_before(ground.position, ground.sight);
    return radiance * air.clear + air.glow;
}
