// The outlines of culled boxes, in red.

// Two vertices for each of twelve edges: four edges along each axis.
@vertex
fn box_vertex(@builtin(vertex_index) index: u32, @location(0) low: vec3f, @location(1) high: vec3f) -> @builtin(position) vec4f {
    let turned = (index & 7u) << (index >> 3u);
    let corner = ((vec3u(turned | (turned >> 3u)) >> vec3u(0u, 1u, 2u)) & vec3u(1u)) != vec3u(0u);
    return frame.eye.clip_from_relative * vec4f(select(low, high, corner), 1.0);
}

@fragment
fn box_fragment() -> @location(0) vec4f {
    return vec4f(0.9, 0.03, 0.02, 1.0);
}
