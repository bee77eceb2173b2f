// Which materials lie where. `surface/placement.rs` applies the same rules on the CPU.

#import constants
#import shading/environment
#import shading/materials/look
#import shading/noise
#import shading/rivers

@group(3) @binding(5) var splat: texture_2d_array<f32>;

// The shares of materials 0 to 3, and 4 to 7.
struct Weights {
    first: vec4f,
    second: vec4f,
}

fn only(material: u32) -> Weights {
    return Weights(vec4f(vec4u(material) == vec4u(0u, 1u, 2u, 3u)), vec4f(vec4u(material) == vec4u(4u, 5u, 6u, 7u)));
}

// Where a place lies in an image. Texels past the map's edge are filtered into those on it, so they repeat the edge.
fn on_image(place: Place, to_image: vec4f) -> vec2f {
    let extent = look.last_sample * look.spacing;
    return clamp(on_map(place), 1e-6 * extent, (1.0 - 1e-6) * extent) * to_image.xy + to_image.zw;
}

// The level of an image to read for a footprint, and 1 if the point is on the image.
fn image_level(at: vec2f, to_image: vec4f, size: vec2u, width: f32) -> vec2f {
    let texels = width * to_image.xy * vec2f(size);
    return vec2f(log2(max(max(texels.x, texels.y), 1.0)), f32(all(abs(at - 0.5) <= vec2f(0.5))));
}

// `ground` is the slope in degrees, metres above the datum, and curvature.
fn weights_at(place: Place, width: f32, ground: vec3f, northness: f32, noise: Noise, water: InlandWater) -> Weights {
    var weights = only(GRASS);
    // From afar, an edge that finer noise would have frayed is soft.
    let crispness = 1.0 + 3.0 / (1.0 + width / 8.0);
    for (var index = 0u; index < look.rule_count; index++) {
        let rule = look.rules[index];
        let channel = only(index & 3u).first * select(1.0, -1.0, (index & 4u) != 0u);
        let own = vec3f(dot(noise.broad, channel), dot(noise.medium, channel), dot(noise.fine, channel));
        let rough = 0.6 * own.y + 0.4 * own.z;
        let moved = ground + vec3f(rough, 0.8 * own.x + 0.5 * rough, -rough) * rule.blend + vec3f(0.0, rule.north_drop * northness, 0.0);
        let inside = saturate(min(moved - rule.low, rule.high - moved) / rule.blend + 0.5);
        let coverage = inside.x * inside.y * inside.z * saturate(0.5 + crispness * (rule.threshold - dot(rule.patches, own)));
        let laid = only(rule.material);
        weights = Weights(mix(weights.first, laid.first, coverage), mix(weights.second, laid.second, coverage));
    }

    // Gravel lies under cliffs, round lakes and beside rivers.
    let rests = saturate(min(ground.x - LEAST_SCREE_SLOPE, MOST_SCREE_SLOPE - ground.x) / 6.0 + 0.5) * (1.0 - weights.second.w);
    let scree = saturate(3.0 * analysis_at(place).z * (1.0 + 0.6 * noise.medium.w + 0.3 * noise.fine.w) - 1.0) * rests;
    let beach = saturate((lake_level(water) - ground.y) / 0.4 + 1.5);
    let gravel = max(max(scree, beach), river_gravel(water, noise.medium.x + 0.3 * noise.fine.x, width));
    weights = overlaid(weights, gravel * only(GRAVEL).first, gravel * only(GRAVEL).second);

    let at = on_image(place, look.to_splat);
    let level = image_level(at, look.to_splat, textureDimensions(splat), width);
    let share = level.y * (1.0 - look.has_land_cover * saturate((ground.x - COVER_ENDS_FROM) / (COVER_ENDS_AT - COVER_ENDS_FROM)));
    let first = textureSampleLevel(splat, clamped, at, 0, level.x) * share;
    let second = textureSampleLevel(splat, clamped, at, 1, level.x) * share;
    return overlaid(weights, first, second);
}

fn overlaid(weights: Weights, first: vec4f, second: vec4f) -> Weights {
    let total = dot(first + second, vec4f(1.0));
    let shares = vec2f(max(1.0 - total, 0.0), 1.0 / max(total, 1.0));
    return Weights(weights.first * shares.x + first * shares.y, weights.second * shares.x + second * shares.y);
}
