// Sun, sky, shadow and air, for all that is lit. Light is in units that are already exposed.

// One map of the terrain's shadows. Positions are X and Z in metres from the eye.
struct Cascade {
    // Its place in the atlas is position × xy + zw.
    to_atlas: vec4f,
    // West, north, east and south; out of reach where it ends with the map.
    edges: vec4f,
    // The first and last texel centre in the atlas.
    texels: vec4f,
    // It gives way to the next at this distance from the eye.
    reach: f32,
    // Metres per unit of its depths.
    unit: f32,
}

struct Light {
    to_sun: vec3f,
    seconds: f32,
    sunlight: vec3f,
    // Metres above the eye.
    water_level: f32,
    // The sky's light on what faces up, towards the sun and away from it.
    sky_above: vec3f,
    // The eye's, in metres above the sea.
    altitude: f32,
    sky_towards: vec3f,
    // The eye's, in metres above the datum.
    above_datum: f32,
    sky_away: vec3f,
    // Metres per unit of the altitudes in the textures.
    altitude_unit: f32,
    // Extinction per metre at sea level.
    rayleigh: vec3f,
    mie: f32,
    // The eye's place.
    block: vec2i,
    metres: vec2f,
    // A point on the map is at point × xy + zw in the survey.
    to_survey: vec4f,
    // The finest first. The last covers the map.
    cascades: array<Cascade, MAX_CASCADES>,
    // Pixels across a texel of the ground, at least.
    texel_pixels: f32,
    // The share of the sky that they cover.
    clouds: f32,
    // The eye's Y on the map.
    height: f32,
}

@group(1) @binding(0) var<uniform> light: Light;
@group(1) @binding(1) var clamped: sampler;
// By azimuth from the sun and by elevation: see `Daylight::sky`.
@group(1) @binding(2) var sky_table: texture_2d<f32>;
// Depth in shadow, the penumbra's height, and the ground's altitude.
@group(1) @binding(3) var shadow_atlas: texture_2d<f32>;
// The share of the sky that is open, and curvature.
@group(1) @binding(4) var survey: texture_2d<f32>;

struct Surface {
    albedo: vec3f,
    roughness: f32,
    normal: vec3f,
    occlusion: f32,
    // How far it has been left plain, for `cliff.wgsl` to pattern from the side.
    steepness: f32,
}

const PI = 3.14159265;
// What the land round a surface throws back at it.
const LAND_ALBEDO = vec3f(0.13, 0.145, 0.09);
// Per metre.
const WATER_ABSORPTION = vec3f(0.42, 0.13, 0.11);

fn place_of(position: vec3f) -> Place {
    return Place(light.block, light.metres + position.xz);
}

// Openness from 0 to 1, and curvature from −1 to 1.
fn surveyed(place: Place) -> vec2f {
    let texel = textureSampleLevel(survey, clamped, on_map(place) * light.to_survey.xy + light.to_survey.zw, 0.0);
    return vec2f(texel.x, 2.0 * texel.y - 1.0);
}

fn cascade_share(index: u32, position: vec3f, distance: f32) -> f32 {
    let edges = light.cascades[index].edges;
    let inside = min(position.xz - edges.xy, edges.zw - position.xz);
    let reach = light.cascades[index].reach;
    return saturate(min(min(inside.x, inside.y) * 10.0, (reach - distance) * 3.0) / reach);
}

// Depth in shadow, the penumbra's height, and how far the position is above the ground; in metres.
fn cascade_texel(index: u32, position: vec3f) -> vec3f {
    let own = light.cascades[index];
    let at = clamp(position.xz * own.to_atlas.xy + own.to_atlas.zw, own.texels.xy, own.texels.zw);
    let texel = textureSampleLevel(shadow_atlas, clamped, at, 0.0);
    return vec3f(texel.xy * own.unit, position.y + light.above_datum - texel.z * light.altitude_unit);
}

// The share of the sun that the terrain lets through to a point `lift` metres above the ground. The ground's own height
// does not enter, so the answer holds at every level of detail.
fn sun_share(position: vec3f, lift: f32) -> f32 {
    let distance = length(position) * f32(1u - frame.eye.orthographic);
    var lit = 0.0;
    var left = 1.0;
    for (var index = 0u; index < MAX_CASCADES && left > 0.0; index++) {
        while index + 1u < MAX_CASCADES && cascade_share(index, position, distance) == 0.0 {
            index++;
        }
        let share = left * cascade_share(index, position, distance);
        let texel = cascade_texel(index, position);
        lit += share * (1.0 - smoothstep(0.0, 1.0, (texel.x - lift) / max(texel.y, 1e-9)));
        left -= share;
    }
    return lit + left;
}

// The clear sky's radiance. Below the horizon it is the horizon's.
fn sky(direction: vec3f) -> vec3f {
    let turn = dot(direction.xz, light.to_sun.xz) * inverseSqrt(dot(direction.xz, direction.xz) * dot(light.to_sun.xz, light.to_sun.xz) + 1e-12);
    let at = sqrt(saturate(vec2f(acos(clamp(turn, -1.0, 1.0)) / PI, direction.y)));
    let size = vec2f(f32(SKY_WIDTH), f32(SKY_HEIGHT));
    return textureSampleLevel(sky_table, clamped, (at * (size - 1.0) + 0.5) / size, 0.0).rgb;
}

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
fn highlight(normal: vec3f, sight: vec3f, roughness: f32) -> f32 {
    let half = normalize(light.to_sun - sight);
    let alpha = roughness * roughness;
    let cosine = max(dot(normal, half), 0.0);
    let spread = alpha / (cosine * cosine * (alpha * alpha - 1.0) + 1.0);
    let grazing = max(dot(half, light.to_sun), 0.3);
    return 0.04 * spread * spread / (grazing * grazing * (4.0 * roughness + 2.0));
}

// What reaches the eye is what left a surface × clear + glow.
struct Air {
    clear: vec3f,
    glow: vec3f,
}

// The mean density between two altitudes of air that thins by e with each `height`.
fn mean_density(altitudes: vec2f, height: vec2f) -> vec2f {
    let span = max(abs(altitudes.x - altitudes.y) / height, vec2f(1e-2));
    return exp(-min(altitudes.x, altitudes.y) / height) * (1.0 - exp(-span)) / span;
}

// The light that comes out of deep water.
fn deep_water(sunlight: vec3f) -> vec3f {
    return vec3f(0.004, 0.026, 0.036) * (sunlight * max(light.to_sun.y, 0.0) + 2.0 * light.sky_above);
}

// Aerial perspective, or the murk round an eye under water. A long enough path ends in the colour of the horizon, so
// land and sky meet with no edge.
fn air_before(position: vec3f, sight: vec3f) -> Air {
    let distance = dot(position, sight) * select(1.0, 0.1, frame.eye.orthographic != 0u);
    let density = mean_density(max(light.altitude + vec2f(0.0, position.y), vec2f(0.0)), vec2f(8000.0, 1200.0));
    let clear = exp(-distance * (light.rayleigh * density.x + light.mie * density.y));
    // Air near the ground lies partly in the terrain's shadow, and looking down it has no glow round the sun.
    let low = 1.3 * light.sky_away + 0.07 * light.sunlight;
    let glow = mix(sky(vec3f(sight.x, 0.0, sight.z)), low, max(saturate(-sight.y), 0.75 * clear.g));
    let is_diving = light.water_level > 0.0;
    let through = select(clear, exp(-distance * (0.02 + 0.3 * WATER_ABSORPTION)), is_diving);
    return Air(through, select(glow, deep_water(light.sunlight), is_diving) * (1.0 - through));
}

// Light to what the target holds: a film's curve, whose shoulder lets bright colours go to white.
fn develop(radiance: vec3f, pixel: vec2f) -> vec4f {
    let mixed = max(mix(radiance, vec3f(dot(radiance, vec3f(0.3, 0.5, 0.2))), 0.05), vec3f(0.0));
    let curved = saturate(mixed * (mixed + 0.19) / (mixed * (0.93 * mixed + 0.68) + 0.24));
    // Half a step of dither keeps bands out of the sky.
    let dither = fract(dot(pixel, vec2f(0.7548777, 0.5698403))) - 0.5;
    return display(select(clamp(radiance, vec3f(0.0), vec3f(6e4)), saturate(curved + dither * sqrt(curved) / 128.0), frame.maps_tones != 0u));
}
