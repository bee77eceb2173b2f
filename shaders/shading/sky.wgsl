// The sky, drawn only where nothing else was: clear air, the sun's disc, and the clouds unless they have volume.

#import gpu/frame
#import gpu/fullscreen
#import post/output
#import shading/atmosphere
#import shading/clouds/pattern
#import shading/environment

// The clouds' light, and their opacity. They are a sheet, shaded as heaps: a thick cloud has a dark base, and the side that
// faces the eye or the sun is bright.
fn clouds(view_direction: vec3f) -> vec4f {
    let distance = distance_to_clouds(vec3f(0.0), view_direction);
    let plan = view_direction.xz * distance;
    let blur = filter_width(distance) * distance / 3000.0;
    let billows = 0.6 * (cloud_texel(plan, 3.0).g - 0.4) * saturate(1.5 - blur / 120.0) + 0.3 * (cloud_texel(plan, 13.0).g - 0.4) * saturate(1.5 - blur / 30.0);
    // A ray that passes in front of a cloud's base meets its side higher up, and so farther on.
    let beyond = view_direction.xz * min(200.0 / max(view_direction.y, 0.05), 600.0);
    let base = cloud_height(plan);
    let behind = cloud_height(plan + beyond);
    let sunward = cloud_height(plan + 0.5 * beyond + light.to_sun.xz * 400.0);
    let thickness = max(0.55 * max(base, behind) + 0.45 * min(base, behind) + billows, 0.0);
    let shade = 2.2 * max(base + 0.5 * billows - 0.05, 0.0) + 1.6 * max(sunward - 1.2 * billows, 0.0) + 2.5 * thickness * max(base - behind, 0.0);
    let opacity = (1.0 - exp(-11.0 * thickness * thickness)) * saturate(12.0 * light.clouds);
    return vec4f(cloud_light(view_direction, shade, 1.0 - saturate(2.0 * base)), opacity * cloud_visibility(distance, view_direction) * light.flat_clouds);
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
