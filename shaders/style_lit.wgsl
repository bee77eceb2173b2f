// Lights each triangle as it is drawn. Multisampling needs that: no image of the ground can have several samples.

struct Point {
    @builtin(position) @invariant clip: vec4f,
    // The depth of one of the triangle's corners; negative on walls and the floor.
    @location(0) @interpolate(flat, either) corner: f32,
}

fn shade(vertex: Vertex) -> Point {
    let depth = max(abs(dot(vertex.position, frame.forward)), 1e-9);
    return Point(vertex.clip, select(-depth, depth, vertex.face == FACE_GROUND));
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let own = fragment_depth(point.clip);
    // The pixel's centre may lie beside the triangle, and its plane is no guide there if it is seen edge on. A centroid
    // would do, but a driver may take that from the samples that pass the depth test, which depend on the order of draws.
    let is_edge_on = select(fwidth(point.clip.w) > 0.5 * point.clip.w, fwidth(point.clip.z) * frame.far > 127.0 * frame.pixel_width.y, frame.eye.orthographic != 0u);
    let ground = ground_of(point.clip.xy, select(own * sign(point.corner), point.corner, is_edge_on), depth_rise(point.clip, own));
    return develop(shade_ground(ground), point.clip.xy);
}
