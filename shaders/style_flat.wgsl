// One lit colour.

struct Point {
    @builtin(position) @invariant clip: vec4f,
    @location(0) brightness: f32,
}

fn shade(vertex: Vertex) -> Point {
    let normal = shape(vertex).xyz;
    let light = 0.09 + 0.05 * normal.y + 0.8 * max(dot(normal, TO_LAMP), 0.0);
    return Point(vertex.clip, select(light, sqrt(light), frame.encode_srgb != 0u));
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    return vec4f(vec3f(0.8, 0.78, 0.7) * point.brightness, 1.0);
}
