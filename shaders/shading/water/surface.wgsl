// The surface of water: ripples, reflection and the sun's glint. It is blended over a bed that is lit and tinted already.

#import constants
#import gpu/frame
#import shading/atmosphere
#import shading/clouds/pattern
#import shading/environment
#import shading/lighting
#import shading/noise
#import shading/rivers
#import shading/shadows

// A river's ripples are carried along for so many seconds, and then give way to others.
const FLOW_SECONDS = 2.0;
// Metres a second in the steepest rapids.
const FASTEST_FLOW = 3.5;

struct WaterSurface {
    normal: vec3f,
    // That of the ripples which are too small to see.
    roughness: f32,
    foam: f32,
    // The share of the bed that the water's own colour hides.
    murk: f32,
}

// Still water, `depth` metres deep. The breeze ruffles it in patches.
fn still_water(position: vec3f, width: f32, depth: f32) -> WaterSurface {
    let place = place_of(position);
    let breeze = saturate(0.2 + 0.9 * octave(place, 1u, width).values.x);
    var lean = vec2f(0.0);
    for (var number = 7u; number < 12u && width * f32(1i << number) < 0.45 * BLOCK_METRES; number++) {
        let drift = rotate(vec2f(cos(f32(number) * 2.4), sin(f32(number) * 2.4)), vec2f(light.seconds * 6.0 / f32(number * number), 0.0));
        lean += octave(Place(place.block, place.metres + 8.0 * drift), number, width).gradient;
    }
    lean *= 0.003 + 0.016 * breeze;
    return WaterSurface(normalize(vec3f(lean.x, 1.0, lean.y)), 0.07 + (0.04 + 0.12 * breeze) * saturate(width), 0.0, 1.0 - exp(-0.3 * depth));
}

// Two patterns drift downstream in turn, so that neither is stretched for long (Vlachos, 2010).
fn flowing_water(position: vec3f, width: f32, river: InlandWater) -> WaterSurface {
    let place = place_of(position);
    let across = saturate(river.distance / river.half_width);
    let carried = river.flow * (FASTEST_FLOW * FLOW_SECONDS * (1.0 - 0.6 * across * across));
    var lean = vec2f(0.0);
    var crests = 0.0;
    for (var nth = 0u; nth < 4u; nth++) {
        let phase = fract(light.seconds / FLOW_SECONDS + 0.5 * f32(nth & 1u) + 0.25 * f32(nth >> 1u));
        let waves = octave(Place(place.block, place.metres - carried * (phase - 0.5) + 7.3 * f32(nth)), 8u + (nth & 2u), width);
        let weight = sqrt(1.0 - abs(2.0 * phase - 1.0));
        lean += weight * waves.gradient;
        crests += weight * waves.values.x;
    }
    let rapids = saturate((length(river.flow) - 0.33) / 0.67);
    lean *= 0.022 + 0.08 * rapids;
    let foam = (saturate(0.7 * rapids + 0.7 * crests - 0.7) + 0.1 * saturate(2.0 * width) * rapids) * saturate(12.0 * rapids);
    return WaterSurface(normalize(vec3f(lean.x, 1.0, lean.y)), 0.1 + 0.05 * saturate(width) + 0.2 * rapids, 0.8 * foam, 0.0);
}

fn mirrored_ray(view_direction: vec3f, surface: WaterSurface) -> vec3f {
    // Unseen ripples turn their faces to the eye, which lifts the reflection.
    let mirrored = reflect(view_direction, surface.normal);
    return normalize(vec3f(mirrored.x, abs(mirrored.y) + 0.4 * surface.roughness * surface.roughness, mirrored.z));
}

// The light that leaves the surface, and how much of the bed it hides. `reflected` comes back along the mirrored ray.
fn water_light(position: vec3f, view_direction: vec3f, surface: WaterSurface, reflected: vec3f, sun_share: f32) -> vec4f {
    let facing = saturate(abs(dot(view_direction, surface.normal)) + 0.3 * surface.roughness * surface.roughness);
    let fresnel = 0.04 + 0.96 * pow(1.0 - facing, 4.0);
    let sunlit = light.sunlight * sun_share * cloud_shadow_at(position);
    let glint = sunlit * max(light.to_sun.y, 0.0) * min(highlight(surface.normal, view_direction, surface.roughness), 40.0);
    let clear = vec4f(fresnel * reflected + glint, fresnel) + (1.0 - fresnel) * surface.murk * vec4f(deep_water(sunlit), 1.0);
    let own = mix(clear, vec4f(0.6 * (sunlit * max(light.to_sun.y, 0.0) + ambient(surface.normal, 0.8)), 1.0), surface.foam);
    // From below, the sky shows through a window overhead, and outside it the surface mirrors the deep.
    let from_below = vec4f(mix(deep_water(sunlit), 0.6 * reflected, smoothstep(0.55, 0.8, facing)), 1.0);
    let seen = select(vec4f(own.rgb / own.a, own.a), from_below, light.water_level > 0.0);
    let air = aerial_perspective(position, view_direction);
    return vec4f(seen.rgb * air.transmittance + air.inscatter, seen.a);
}

// The share of a pixel that a river covers at a point of the ground, where the pixel is `width` metres across it.
fn river_cover(position: vec3f, water: InlandWater, width: f32) -> f32 {
    let is_above_still_water = position.y > max(light.water_level, lake_level(water) - light.above_datum);
    return share_within(water, water.half_width, max(width, 0.25)) * f32(is_above_still_water);
}
