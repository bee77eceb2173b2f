// Lights the ground, one pixel at a time. A variant supplies `surface_at`.

const WALL_ALBEDO = vec3f(0.17, 0.14, 0.11);

fn shade_ground(ground: Ground) -> vec3f {
    let place = place_of(ground.position);
    var plain = surface_at(place, footprint_of(ground));
    let face = cross(ground.down, ground.across);
    if ground.is_wall {
        plain = Surface(WALL_ALBEDO, 0.9, normalize(face), 1.0, 1.0);
    }
    let width = max(sqrt(length(face)), FINEST_TEXEL);
    let own = with_cliff(plain, ground.position, width);
    let plan = on_map(place);
    let point = HostPoint(vec3f(plan.x, light.height + ground.position.y, plan.y), ground.position, width, light.seconds, frame.surface_values);
    let surface = host_surface(point, HostSurface(own.albedo, own.roughness, own.normal, own.occlusion, vec3f(0.0)));

    // Ground is dark and smooth where the waves reach, and under water it loses its red first.
    let submerged = light.water_level - ground.position.y;
    let wet = smoothstep(-0.18, -0.03, submerged);
    let albedo = surface.albedo * (1.0 - 0.35 * wet) * exp(-WATER_ABSORPTION * 2.0 * max(submerged, 0.0));

    let sunlit = max(sun_share(ground.position, 0.0), f32(ground.is_wall)) * past_plants(ground.position) * max(dot(surface.normal, light.to_sun), 0.0);
    let shine = highlight(surface.normal, ground.sight, surface.roughness) * surface.occlusion * step(submerged, 0.0) * saturate(4.0 * (1.0 - surface.roughness));
    // What shuts out the sky shuts out some of the sun too.
    let direct = light.sunlight * sunlit * mix(surface.occlusion, 1.0, 0.65);
    let radiance = direct * (albedo + shine) + albedo * ambient(surface.normal, surface.occlusion) + surface.emission;
    let air = air_before(ground.position, ground.sight);
    return radiance * air.clear + air.glow;
}
