// Unfilterable float, not a depth texture: loads from those do not translate to GLSL.
@group(0) @binding(2) var depth: texture_2d<f32>;

fn depth_at(pixel: vec2u) -> f32 {
    return textureLoad(depth, pixel, 0).x;
}
