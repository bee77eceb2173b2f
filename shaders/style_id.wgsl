// Which cluster owns each pixel, plus one; zero for the rim and the sky.

struct Point {
    @builtin(position) @invariant clip: vec4f,
    @location(0) @interpolate(flat, either) cluster: u32,
}

fn shade(vertex: Vertex) -> Point {
    return Point(vertex.clip, vertex.cluster + 1u);
}

@fragment
fn fragment(point: Point) -> @location(0) u32 {
    return point.cluster;
}
