// Lights each triangle as it is drawn. Multisampling needs that: no image of the ground can have several samples.

struct Point {
    @builtin(position) @invariant clip: vec4f,
    // Metres from the eye. A pixel's centre may lie far outside a triangle that covers one of its samples.
    @location(0) @interpolate(perspective, centroid) position: vec3f,
    @location(1) @interpolate(flat, either) sign: f32,
}

fn shade(vertex: Vertex) -> Point {
    return Point(vertex.clip, vertex.position, select(-1.0, 1.0, vertex.face == FACE_GROUND));
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let depth = max(dot(point.position, frame.forward), 1e-9);
    var ground = ground_of(point.clip.xy, depth * point.sign, depth_rise(point.clip, depth));
    ground.position = point.position;
    return develop(shade_ground(ground), point.clip.xy);
}
