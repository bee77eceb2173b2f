// The sun, the sky, the clouds and the water of one view, which all that is lit has in group 2. Light is already exposed.

#import constants
#import shading/noise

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

struct PackedLake {
    // West, north, east and south, in metres from the eye.
    bounds: vec4f,
    // Metres above the datum.
    level: f32,
}

struct LightUniform {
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
    // A point on the map is at point × xy + zw in the analysis.
    to_analysis: vec4f,
    // The finest first. The last covers the map.
    cascades: array<Cascade, MAX_CASCADES>,
    // Pixels across a texel of the ground, at least.
    texel_pixels: f32,
    // The share of the sky that they cover.
    clouds: f32,
    // The eye's Y on the map.
    height: f32,
    // How many steps a reflected ray takes through the picture.
    reflection_steps: u32,
    // The eye's place in the clouds' pattern.
    cloud_place: vec2f,
    // Metres above the eye, and from there to the highest tops.
    cloud_base: f32,
    cloud_depth: f32,
    // Metres between the texels of the analysis and of the water map.
    node_spacing: vec2f,
    // The share of a river's depth by which its surface is above the ground.
    river_rise: f32,
    // 1 if the sky draws the clouds, and 0 if they have volume.
    flat_clouds: f32,
    // 1 for the sea of an elevation file, whose bed may be a plain just under it; and 1 if that ends with the map.
    real_sea: f32,
    sea_ends: f32,
    lakes: array<PackedLake, MAX_LAKES>,
}

@group(2) @binding(0) var<uniform> light: LightUniform;
@group(2) @binding(1) var clamped: sampler;
// By azimuth from the sun and by elevation: see `Daylight::sky`.
@group(2) @binding(2) var sky_table: texture_2d<f32>;
// Depth in shadow, the penumbra's height, and the ground's altitude.
@group(2) @binding(3) var shadow_atlas: texture_2d<f32>;
// The share of the sky that is open, curvature, scree or the distance out to sea, and whether a river is near.
@group(2) @binding(4) var analysis: texture_2d<f32>;

// The share of red, green and blue that a metre of water absorbs.
const WATER_ABSORPTION = vec3f(0.42, 0.13, 0.11);

fn place_of(position: vec3f) -> Place {
    return Place(light.block, light.metres + position.xz);
}

fn is_over_map(position: vec3f) -> bool {
    return all(abs(on_map(place_of(position)) * light.to_analysis.xy - 0.5) < vec2f(0.5));
}

fn analysis_at(place: Place) -> vec4f {
    return textureSampleLevel(analysis, clamped, on_map(place) * light.to_analysis.xy + light.to_analysis.zw, 0.0);
}

// Openness from 0 to 1, and curvature from −1 to 1.
fn openness_and_curvature(place: Place) -> vec2f {
    let texel = analysis_at(place);
    return vec2f(texel.x, 2.0 * texel.y - 1.0);
}
