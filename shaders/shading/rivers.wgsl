// Reads the water map: where the rivers and lakes are. `surface/water_map.rs` makes it, and reads it in the same way.

#import constants
#import gpu/gbuffer
#import shading/environment
#import shading/noise

@group(2) @binding(10) var water_map: texture_2d<u32>;

struct InlandWater {
    // Metres from the nearest river's middle, and the direction to it. The distance is huge if none is near.
    distance: f32,
    towards: vec2f,
    half_width: f32,
    // Downstream. Its length is 0.3 on the level, and 1 in the steepest rapids.
    flow: vec2f,
    // One more than the index of the lake that covers the place if the ground is lower; or 0.
    lake: u32,
}

fn inland_water_at(place: Place) -> InlandWater {
    let last = vec2i(textureDimensions(water_map)) - 1;
    let at = clamp(on_map(place) / light.node_spacing, vec2f(0.0), vec2f(last));
    let first = vec2i(at);
    let next = min(first + 1, last);
    let a = textureLoad(water_map, first, 0).xy;
    let b = textureLoad(water_map, vec2i(next.x, first.y), 0).xy;
    let c = textureLoad(water_map, vec2i(first.x, next.y), 0).xy;
    let d = textureLoad(water_map, next, 0).xy;
    let offsets = vec4u(a.x, b.x, c.x, d.x);
    let bytes = vec4u(a.y, b.y, c.y, d.y);
    let east = (vec4f(vec4i(offsets & vec4u(0xffffu))) / 32767.5 - 1.0) * RIVER_REACH_NODES;
    let south = (vec4f(vec4i(offsets >> vec4u(16u))) / 32767.5 - 1.0) * RIVER_REACH_NODES;
    let roots = vec4f(vec4i(bytes & vec4u(255u))) / 255.0;
    let t = fract(at);
    let weights = vec4f(1.0 - t.x, t.x, 1.0 - t.x, t.x) * vec4f(1.0 - t.y, 1.0 - t.y, t.y, t.y);
    let offset = vec2f(dot(weights, east), dot(weights, south));
    let flow = vec2f(dot(weights, vec4f(vec4i((bytes >> vec4u(8u)) & vec4u(255u)))), dot(weights, vec4f(vec4i((bytes >> vec4u(16u)) & vec4u(255u)))));

    // Between two rivers the offsets cancel, though neither is near.
    let squares = east * east + south * south;
    let distance = max(length(offset), sqrt(min(min(squares.x, squares.y), min(squares.z, squares.w))) - 0.71);
    let cell = max(light.node_spacing.x, light.node_spacing.y);
    let root = dot(weights, roots);
    let lake = max(max(a.y, b.y), max(c.y, d.y)) >> 24u;
    return InlandWater(select(1e9, distance * cell, all(roots > vec4f(0.0))), offset / max(length(offset), 1e-6), root * root * RIVER_HALF_WIDTH_NODES * cell, flow / 127.5 - 1.0, lake);
}

// Metres above the datum; far below all ground where there is no lake.
fn lake_level(water: InlandWater) -> f32 {
    return select(-1e12, light.lakes[max(water.lake, 1u) - 1u].level, water.lake != 0u);
}

// Metres of water in a river; negative on its bank.
fn river_depth(water: InlandWater) -> f32 {
    let across = min(water.distance / max(water.half_width, 1e-3), 8.0);
    return min(0.2 + 0.08 * water.half_width, 1.3) * (1.0 - across * across);
}

// The share of a stroke `width` metres wide that lies within `reach` metres of a river's middle.
fn share_within(water: InlandWater, reach: f32, width: f32) -> f32 {
    return saturate((min(water.distance + 0.5 * width, reach) - max(water.distance - 0.5 * width, -reach)) / width);
}

// The share of gravel. `noise` varies the bank's width.
fn river_gravel(water: InlandWater, noise: f32, width: f32) -> f32 {
    let bank = min(0.8 * water.half_width, 1.0 + 0.6 * water.half_width) * (1.0 + 0.8 * clamp(noise, -1.0, 1.0));
    return share_within(water, water.half_width + bank, max(0.4 * bank + 1e-3, width));
}
