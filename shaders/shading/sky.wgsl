// The sky, drawn only where nothing else was: clear air, the sun's disc, and a thin layer of cloud.

#import gpu/frame
#import gpu/fullscreen
#import post/output
#import shading/atmosphere
#import shading/environment
#import shading/noise

const CLOUD_METRES = 5000.0;

// The clouds' light, and their opacity.
fn clouds(view_direction: vec3f) -> vec4f {
    // The layer curves with the earth, so it ends at the horizon at a finite distance.
    let distance = CLOUD_METRES * 2.0 / (view_direction.y + sqrt(view_direction.y * view_direction.y + 0.006));
    let metres = (view_direction.xz * distance + on_map(place_of(vec3f(0.0))) + light.seconds * vec2f(6.0, 2.0)) / 16.0;
    let width = pixel_width(distance) * distance / CLOUD_METRES / 24.0;
    let banks = octaves(Place(vec2i(0), metres * vec2f(0.6, 1.0)), 0u, 2u, width).values;
    let wisps = octaves(Place(vec2i(0), metres * vec2f(0.6, 1.0) + 45.0 * banks.yz), 2u, 5u, width).values;
    let thickness = max(banks.x + 0.55 * wisps.x + 2.0 * light.clouds - 0.9, 0.0) * saturate(8.0 * light.clouds);
    let towards = max(dot(view_direction, light.to_sun), 0.0);
    let lit = light.sunlight * (0.62 + 1.2 * pow(towards, 8.0)) * exp(-0.9 * thickness) + 1.1 * light.sky_above;
    return vec4f(lit, (1.0 - exp(-2.4 * thickness * thickness)) * exp(-distance / 70000.0) * saturate(30.0 * view_direction.y));
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let view_direction = normalize(ray_through(pixel.xy).along);
    let aside = distance(view_direction, light.to_sun);
    let disc = (1.0 - smoothstep(0.008, 0.013, aside)) * saturate(400.0 * view_direction.y);
    let cloud = clouds(view_direction);
    let clear = sky(view_direction) * mix(vec3f(1.0), vec3f(0.3, 0.42, 0.58), saturate(-1.4 * view_direction.y)) + 30.0 * disc * light.sunlight;
    // A lens spreads a little of the sun round it.
    let glare = light.sunlight * 0.002 / (aside * aside + 0.0004) * exp(-8.0 * aside);
    return output_light(select(mix(clear, cloud.rgb, cloud.a) + glare, deep_water(light.sunlight), light.water_level > 0.0), pixel.xy);
}
