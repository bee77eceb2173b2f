// The shadows of plants near the eye, for all that is lit.

// Leaves scatter some of the sun onwards, so the inside of a forest is not black.
const THROUGH_LEAVES = 0.2;

struct PlantShadow {
    // From metres relative to the eye, to the map's coordinates and depth.
    map_from_relative: mat4x4f,
    // One over the distance at which they have faded out. Very large if there are none.
    per_reach: f32,
    texel: f32,
}

@group(1) @binding(5) var<uniform> plant_shadow: PlantShadow;
@group(1) @binding(6) var plant_shadow_map: texture_depth_2d;
@group(1) @binding(7) var plant_shadow_sampler: sampler_comparison;

// The point's place in the map, and in w how much the map counts there, once that is clamped.
fn in_shadow_map(position: vec3f) -> vec4f {
    return vec4f((plant_shadow.map_from_relative * vec4f(position, 1.0)).xyz, 3.0 - 3.0 * min(length(position) * plant_shadow.per_reach, 2.0));
}

fn plant_shadow_tap(at: vec3f) -> f32 {
    return mix(THROUGH_LEAVES, 1.0, textureSampleCompareLevel(plant_shadow_map, plant_shadow_sampler, at.xy, at.z));
}

// The share of the sun that plants let through to the ground.
fn past_plants(position: vec3f) -> f32 {
    let at = in_shadow_map(position);
    if at.w <= 0.0 {
        return 1.0;
    }
    let step = plant_shadow.texel * vec3f(0.8, 0.3, 0.0);
    let turn = vec3f(-step.y, step.x, 0.0);
    let sum = plant_shadow_tap(at.xyz + step) + plant_shadow_tap(at.xyz - step) + plant_shadow_tap(at.xyz + turn) + plant_shadow_tap(at.xyz - turn);
    return mix(1.0, sum / 4.0, saturate(at.w));
}
