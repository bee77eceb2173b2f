// Lights a surface of any opaque layer: sun, shadows, ambient light, the headlamp and aerial perspective.

#import gpu/dither
#import gpu/gbuffer
#import shading/atmosphere
#import shading/clouds/pattern
#import shading/environment
#import shading/headlamp
#import shading/shadow_map
#import shading/shadows
#import shading/surface
#ifdef FORWARD
#else
#import shading/ambient_occlusion
#endif

// What the land round a surface throws back at it.
const LAND_ALBEDO = vec3f(0.13, 0.145, 0.09);
const HEADLAMP_LIGHT = vec3f(2.62, 2.12, 1.5);
// The ambient light deep in a cave, so that a far wall is not quite black.
const CAVE_AMBIENT = vec3f(0.009, 0.011, 0.015);

// What the sky and the sunlit land give a surface, if `openness` of its sky is open.
fn ambient(normal: vec3f, openness: f32) -> vec3f {
    let facing = dot(normal.xz, light.to_sun.xz) * inverseSqrt(dot(light.to_sun.xz, light.to_sun.xz) + 1e-9);
    let sideways = mix(light.sky_away, light.sky_towards, 0.5 + 0.5 * facing);
    let from_sky = mix(sideways, light.sky_above, max(normal.y, 0.0)) * (1.0 + min(normal.y, 0.0));
    let from_land = LAND_ALBEDO * (light.sunlight * (0.1 + 0.7 * max(light.to_sun.y, 0.0)) + light.sky_above);
    // More than the clear sky gives, and most at twilight: an eye adapts to a valley in shadow, and a picture cannot.
    return mix(3.3, 1.4, saturate(2.8 * light.to_sun.y)) * from_sky * openness + from_land * (1.0 - openness * (0.5 + 0.5 * normal.y));
}

// The sun's highlight on a dielectric, as a factor on its light.
fn highlight(normal: vec3f, view_direction: vec3f, roughness: f32) -> f32 {
    let half = normalize(light.to_sun - view_direction);
    let alpha = roughness * roughness;
    let cosine = max(dot(normal, half), 0.0);
    let spread = alpha / (cosine * cosine * (alpha * alpha - 1.0) + 1.0);
    let grazing = max(dot(half, light.to_sun), 0.3);
    return 0.04 * spread * spread / (grazing * grazing * (4.0 * roughness + 2.0));
}

// The sunlight that a surface takes in, before its albedo.
fn direct_light(pixel: Pixel, surface: Surface) -> vec3f {
    // Leaves face every way, so the light wraps round a crown, and some comes through from behind.
    let wrap = 0.8 * surface.translucency;
    let facing = saturate((dot(surface.normal, light.to_sun) + wrap) / (1.0 + wrap));
    let behind = max(dot(pixel.view_direction, light.to_sun), 0.0);
    let transmitted = surface.translucency * (0.35 + 1.2 * behind * behind * behind) * (1.0 - 0.6 * facing);
    // Among other trees a tree's lower half lies in shade, the more so the lower the sun.
    let canopy_shadow = mix(1.0, mix(light.to_sun.y - 0.6, 1.15, surface.height_in_canopy), surface.canopy_density);
    let past_casters = cast_shadow_at(pixel.position, light.to_sun, surface, tap_pick_at(pixel.at), canopy_shadow);
    return light.sunlight * (terrain_shadow_at(pixel.position, surface.height_above_ground) * cloud_shadow_at(pixel.position) * past_casters * (facing + transmitted) * surface.sun_visibility);
}

// The light from all else. Away from a cave's mouth, daylight comes from no one direction and then gives way to the lamp.
fn indirect_light(pixel: Pixel, surface: Surface) -> vec3f {
    let from_sky = mix(light.sky_above * (2.2 + surface.normal.y), ambient(surface.normal, surface.sky_openness), surface.daylight * surface.daylight);
    let in_cave = CAVE_AMBIENT + HEADLAMP_LIGHT * headlamp(pixel.position, surface.normal);
    return mix(in_cave, from_sky, surface.daylight) * surface.ambient_visibility;
}

// The radiance that reaches the eye.
fn light_surface(pixel: Pixel, surface: Surface) -> vec3f {
#ifdef FORWARD
    return light_partly_open(pixel, surface, 1.0);
#else
    // Foliage has its own occlusion, and is all creases.
    return light_partly_open(pixel, surface, mix(ambient_occlusion(pixel), 1.0, saturate(2.0 * surface.translucency) * 0.7));
#endif
}

// The same, where `open` is the share of the light that ambient occlusion leaves.
fn light_partly_open(pixel: Pixel, surface: Surface, open: f32) -> vec3f {
    return radiance_of(pixel, surface, open, direct_light(pixel, surface));
}

// The same, where `direct` is the sunlight that the surface takes in.
fn radiance_of(pixel: Pixel, surface: Surface, open: f32, direct: vec3f) -> vec3f {
    // A surface is dark where the waves reach. Under water it has no highlight, and daylight loses its red on the way.
    // The map's walls are dry where the sea ends with them.
    let submerged = light.water_level - pixel.position.y - light.sea_ends * step(1e9, surface.height_above_ground) * 1e9;
    let wet = smoothstep(-0.18, -0.03, submerged);
    let albedo = surface.albedo * (1.0 - 0.35 * wet) * exp(-WATER_ABSORPTION * 2.0 * max(submerged, 0.0) * surface.daylight);
    let specular = surface.specular * step(submerged, 0.0) * highlight(surface.normal, pixel.view_direction, surface.roughness);
    let radiance = direct * (albedo + specular) * mix(open, 1.0, 0.5) + indirect_light(pixel, surface) * albedo * open + surface.emission;
    // Air scatters light only where it is lit, and a long sight line has mostly been outdoors.
    let air = aerial_perspective(pixel.position, pixel.view_direction);
    return radiance * air.transmittance + air.inscatter * max(surface.daylight, smoothstep(60.0, 200.0, length(pixel.position)));
}
