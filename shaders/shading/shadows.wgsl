// Shadows: the terrain's, from cascades of shadow heights, and those of plants near the eye, from a shadow map.

#import constants
#import gpu/frame
#import shading/environment

// How much a cascade counts at a position. It fades out at its edges and at its reach.
fn cascade_share(index: u32, position: vec3f, distance: f32) -> f32 {
    let edges = light.cascades[index].edges;
    let inside = min(position.xz - edges.xy, edges.zw - position.xz);
    let reach = light.cascades[index].reach;
    return saturate(min(min(inside.x, inside.y) * 10.0, (reach - distance) * 3.0) / reach);
}

// The first cascade from `first` on that covers a position.
fn finest_cascade(first: u32, position: vec3f, distance: f32) -> u32 {
    var index = first;
    loop {
        if cascade_share(index, position, distance) != 0.0 || index + 1u >= MAX_CASCADES {
            break;
        }
        index++;
    }
    return index;
}

// Returns depth in shadow, the penumbra's height, and how far the position is above the ground; in metres.
fn cascade_texel(index: u32, position: vec3f) -> vec3f {
    let own = light.cascades[index];
    let at = clamp(position.xz * own.to_atlas.xy + own.to_atlas.zw, own.texels.xy, own.texels.zw);
    let texel = textureSampleLevel(shadow_atlas, clamped, at, 0.0);
    return vec3f(texel.xy * own.unit, position.y + light.above_datum - texel.z * light.altitude_unit);
}

// The share of the sun that the terrain lets through to a point `lift` metres above the ground. The ground's own height
// does not enter, so the answer holds at every level of detail.
fn terrain_shadow_at(position: vec3f, lift: f32) -> f32 {
    let distance = length(position) * f32(1u - frame.eye.orthographic);
    var lit = 0.0;
    var left = 1.0;
    var index = 0u;
    loop {
        index = finest_cascade(index, position, distance);
        let share = left * cascade_share(index, position, distance);
        let texel = cascade_texel(index, position);
        lit += share * (1.0 - smoothstep(0.0, 1.0, (texel.x - lift) / max(texel.y, 1e-9)));
        left -= share;
        index++;
        if index == MAX_CASCADES || !(left > 0.0) {
            break;
        }
    }
    return lit + left;
}

// Leaves scatter some of the sun onwards, so the inside of a forest is not black.
const THROUGH_LEAVES = 0.2;

struct PlantShadow {
    // From metres relative to the eye, to the map's coordinates and depth.
    map_from_relative: mat4x4f,
    // One over the distance at which they have faded out. Very large if there are none.
    per_reach: f32,
    texel: f32,
}

@group(2) @binding(5) var<uniform> plant_shadow: PlantShadow;
@group(2) @binding(6) var plant_shadow_map: texture_depth_2d;
@group(2) @binding(7) var plant_shadow_sampler: sampler_comparison;

// The share of the sun that plants let through, with up to four taps of percentage-closer filtering. Away from the eye
// the map fades out, and `beyond_map` takes its place. For `pick`, see `tap_pick_at`.
fn plant_shadow_at(position: vec3f, taps: u32, pick: f32, beyond_map: f32) -> f32 {
    let at = (plant_shadow.map_from_relative * vec4f(position, 1.0)).xyz;
    let weight = saturate(3.0 - 3.0 * min(length(position) * plant_shadow.per_reach, 2.0));
    var offset = plant_shadow.texel * vec2f(0.8, 0.3) * f32(taps > 1u);
    offset = select(offset, select(offset, vec2f(-offset.y, offset.x), fract(2.0 * pick) > 0.5) * sign(pick - 0.5), pick >= 0.0);
    var lit = 0.0;
    var taken = 0u;
    loop {
        lit += textureSampleCompareLevel(plant_shadow_map, plant_shadow_sampler, at.xy + offset, at.z);
        offset = vec2f(-offset.y, offset.x);
        taken++;
        if taken == taps || pick >= 0.0 || weight == 0.0 {
            break;
        }
    }
    return mix(clamp(beyond_map, THROUGH_LEAVES, 1.0), mix(THROUGH_LEAVES, 1.0, lit / f32(taken)), weight);
}
