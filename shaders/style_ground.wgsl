// Where the ground is, and nothing of how it looks: `ground.wgsl` reads it back, so each pixel is shaded once.

struct Point {
    @builtin(position) @invariant clip: vec4f,
    // −1 on walls and the floor.
    @location(0) @interpolate(flat, either) sign: f32,
}

fn shade(vertex: Vertex) -> Point {
    return Point(vertex.clip, select(-1.0, 1.0, vertex.face == FACE_GROUND));
}

// The signed depth in metres, and its `depth_rise`. OpenGL's depth buffer is too coarse to place distant ground.
@fragment
fn fragment(point: Point) -> @location(0) vec2u {
    let depth = fragment_depth(point.clip);
    let packed = vec2u(vec2i(depth_rise(point.clip, depth) * 256.0 + 32768.5));
    return vec2u(bitcast<u32>(depth * point.sign), packed.x | (packed.y << 16u));
}
