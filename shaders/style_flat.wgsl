// One lit colour.

struct Point {
    @builtin(position) @invariant clip: vec4f,
    @location(0) brightness: f32,
}

// From values that are encoded to those that the target holds. It costs a pixel nothing, as `display` would.
fn gamma() -> f32 {
    return select(2.2, 1.0, frame.encode_srgb != 0u);
}

fn shade(vertex: Vertex) -> Point {
    let normal = shape(vertex).xyz;
    let light = 0.09 + 0.05 * normal.y + 0.8 * max(dot(normal, TO_LAMP), 0.0);
    return Point(vertex.clip, pow(light, 0.5 * gamma()));
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    return vec4f(select(vec3f(0.604, 0.571, 0.448), vec3f(0.8, 0.78, 0.7), frame.encode_srgb != 0u) * point.brightness, 1.0);
}
