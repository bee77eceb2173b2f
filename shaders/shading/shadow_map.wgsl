// The shadows of plants near the eye and of models, from one shadow map. See `render/layers/shadow_map.rs`.

#import constants
#import shading/surface

// Leaves scatter some of the sun onwards, so the inside of a forest is not black.
const THROUGH_LEAVES = 0.2;

// A box along the light's axes, in metres from the eye. It is all zero if it has no casters.
struct ModelCascade {
    min: vec3f,
    // The width of a texel in metres.
    texel: f32,
    // One over its width, and over its depth.
    per_metre: vec2f,
    // Where it starts in the texture.
    corner: vec2f,
}

struct ShadowMapUniform {
    // From metres relative to the eye: to texture coordinates and depth, and to the light's axes.
    plants_from_relative: mat4x4f,
    light_from_relative: mat4x4f,
    cascades: array<ModelCascade, MODEL_CASCADES>,
    // One over the distance at which the plants' shadows have faded out. Very large if there are none.
    per_reach: f32,
    // The width of a texel in texture coordinates.
    texel: f32,
}

@group(2) @binding(5) var<uniform> shadow_map: ShadowMapUniform;
@group(2) @binding(6) var shadow_depths: texture_depth_2d;
@group(2) @binding(7) var shadow_sampler: sampler_comparison;

// A point's texture coordinates and depth in its cascade of the models, and 1 if a caster may lie over it.
fn among_models(position: vec3f, bias: vec3f) -> vec4f {
    let in_light = (shadow_map.light_from_relative * vec4f(position, 1.0)).xyz;
    let reaches = FIRST_CASCADE_REACH * vec4f(1.0, CASCADE_RATIO, CASCADE_RATIO * CASCADE_RATIO, CASCADE_RATIO * CASCADE_RATIO * CASCADE_RATIO);
    let own = shadow_map.cascades[i32(dot(step(reaches, vec4f(max(abs(in_light.x), abs(in_light.y)))), vec4f(1.0)))];
    let within = (in_light + (shadow_map.light_from_relative * vec4f(bias, 0.0)).xyz * own.texel - own.min) * own.per_metre.xxy;
    // A cascade is a third of the texture wide, and the filter must stay inside it.
    let is_inside = all(abs(within.xy - 0.5) < vec2f(0.5 - 4.5 * shadow_map.texel));
    return vec4f(own.corner + within.xy / 3.0, saturate(within.z), f32(is_inside));
}

// The share of the sun that plants and models let through, with up to four taps of percentage-closer filtering in each
// map. Away from the eye the plants' fades out, and `beyond_map` takes its place. For `pick`, see `tap_pick_at`.
fn cast_shadow_at(position: vec3f, to_sun: vec3f, surface: Surface, pick: f32, beyond_map: f32) -> f32 {
    let lifted = position + to_sun * surface.shadow_bias;
    let among_plants = (shadow_map.plants_from_relative * vec4f(lifted, 1.0)).xyz;
    let weight = saturate(3.0 - 3.0 * min(length(lifted) * shadow_map.per_reach, 2.0));
    let models = among_models(position, surface.normal * surface.normal_bias);
    var offset = shadow_map.texel * vec2f(0.8, 0.3) * f32(surface.shadow_taps > 1u);
    offset = select(offset, select(offset, vec2f(-offset.y, offset.x), fract(2.0 * pick) > 0.5) * sign(pick - 0.5), pick >= 0.0);
    // One loop serves both maps, so that a frame without models takes no tap for them on any driver.
    let each = select(f32(surface.shadow_taps), 1.0, pick >= 0.0);
    let taps = vec2f(select(each, 1.0, weight == 0.0), each * models.w);
    var shaded = vec2f(0.0);
    var taken = 0.0;
    loop {
        let is_plant = taken < taps.x;
        let at = select(models.xyz, among_plants, is_plant);
        shaded += (1.0 - textureSampleCompareLevel(shadow_depths, shadow_sampler, at.xy + offset, at.z)) * vec2f(f32(is_plant), f32(!is_plant));
        offset = vec2f(-offset.y, offset.x);
        taken += 1.0;
        if !(taken < taps.x + taps.y) {
            break;
        }
    }
    let lit = 1.0 - shaded / vec2f(taps.x, each);
    return mix(clamp(beyond_map, THROUGH_LEAVES, 1.0), mix(THROUGH_LEAVES, 1.0, lit.x), weight) * lit.y;
}
