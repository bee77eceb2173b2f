// Builds the depth pyramid. A texel keeps the farthest depth under it: with reversed Z, the least.
//
// Each thread reads 4×4 values. From the depth buffer it writes one texel of level 0 and one for each of its rows,
// as distant ground is wide and thin on screen. From a level it writes 2×2 of the next and one of the level after.
// Sizes are rounded up and reads are clamped, so every pixel is covered at any size.

#import constants

struct PyramidStep {
    source_size: vec2u,
    source_start: u32,
    // No texel is farther than this: 0, unless the pyramid is being broken on purpose.
    farthest: f32,
    fine_start: u32,
    coarse_start: u32,
}

@group(0) @binding(0) var<uniform> step: PyramidStep;
@group(0) @binding(1) var<storage, read_write> pyramid: array<f32>;

#ifdef MULTISAMPLED
@group(0) @binding(2) var depth: texture_multisampled_2d<f32>;

// The farthest of a pixel's samples: what shows in any one of them is not hidden.
fn depth_at(pixel: vec2u) -> f32 {
    return min(min(textureLoad(depth, pixel, 0).x, textureLoad(depth, pixel, 1).x), min(textureLoad(depth, pixel, 2).x, textureLoad(depth, pixel, 3).x));
}
#else
// It is bound as an unfilterable float texture, as loads from a depth texture do not translate to GLSL.
@group(0) @binding(2) var depth: texture_2d<f32>;

fn depth_at(pixel: vec2u) -> f32 {
    return textureLoad(depth, pixel, 0).x;
}
#endif

fn from_depth(columns: vec4u, row: u32) -> f32 {
    let left = min(depth_at(vec2u(columns.x, row)), depth_at(vec2u(columns.y, row)));
    return min(left, min(depth_at(vec2u(columns.z, row)), depth_at(vec2u(columns.w, row))));
}

fn from_level(first: vec2u) -> f32 {
    let a = min(first, step.source_size - 1u);
    let b = min(first + 1u, step.source_size - 1u);
    let rows = step.source_start + vec2u(a.y, b.y) * step.source_size.x;
    return min(min(pyramid[rows.x + a.x], pyramid[rows.x + b.x]), min(pyramid[rows.y + a.x], pyramid[rows.y + b.x]));
}

fn store(at: vec2u, quad: vec4f) {
    let fine_size = (step.source_size + 1u) / 2u;
    let coarse_size = (fine_size + 1u) / 2u;
    if any(at >= coarse_size) {
        return;
    }
    // A texel past the edge goes onto the one before it, and so must be written first.
    let a = 2u * at;
    let b = min(a + 1u, fine_size - 1u);
    let rows = step.fine_start + vec2u(a.y, b.y) * fine_size.x;
    pyramid[rows.y + b.x] = quad.w;
    pyramid[rows.y + a.x] = quad.z;
    pyramid[rows.x + b.x] = quad.y;
    pyramid[rows.x + a.x] = quad.x;
    pyramid[step.coarse_start + at.y * coarse_size.x + at.x] = min(min(quad.x, quad.y), min(quad.z, quad.w));
}

@compute @workgroup_size(PYRAMID_GROUP, PYRAMID_GROUP)
fn reduce_depth(@builtin(global_invocation_id) id: vec3u) {
    let size = (step.source_size + 3u) / 4u;
    if any(id.xy >= size) {
        return;
    }
    let columns = min(4u * id.x + vec4u(0u, 1u, 2u, 3u), vec4u(step.source_size.x - 1u));
    let rows = min(4u * id.y + vec4u(0u, 1u, 2u, 3u), vec4u(step.source_size.y - 1u));
    let by_row = max(vec4f(from_depth(columns, rows.x), from_depth(columns, rows.y), from_depth(columns, rows.z), from_depth(columns, rows.w)), vec4f(step.farthest));
    pyramid[id.y * size.x + id.x] = min(min(by_row.x, by_row.y), min(by_row.z, by_row.w));
    let at = step.fine_start + rows * size.x + id.x;
    if step.fine_start != 0u {
        pyramid[at.x] = by_row.x;
        pyramid[at.y] = by_row.y;
        pyramid[at.z] = by_row.z;
        pyramid[at.w] = by_row.w;
    }
}

@compute @workgroup_size(PYRAMID_GROUP, PYRAMID_GROUP)
fn reduce_level(@builtin(global_invocation_id) id: vec3u) {
    let at = 4u * id.xy;
    store(id.xy, vec4f(from_level(at), from_level(at + vec2u(2u, 0u)), from_level(at + vec2u(0u, 2u)), from_level(at + 2u)));
}
