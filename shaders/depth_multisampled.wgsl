@group(0) @binding(2) var depth: texture_multisampled_2d<f32>;

// The farthest of a pixel's samples: what shows in any one of them is not hidden.
fn depth_at(pixel: vec2u) -> f32 {
    return min(min(textureLoad(depth, pixel, 0).x, textureLoad(depth, pixel, 1).x), min(textureLoad(depth, pixel, 2).x, textureLoad(depth, pixel, 3).x));
}
