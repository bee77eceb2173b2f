// Colours by level or by cluster, and the triangles' edges.

struct Point {
    @builtin(position) @invariant clip: vec4f,
    @location(0) colour: vec3f,
    // As named, not as stitched: then whole values are exactly the triangles' edges.
    @location(1) in_tile: vec2f,
}

fn shade(vertex: Vertex) -> Point {
    var colour = hue(f32(vertex.tile.level) * 0.16);
    if frame.overlay == OVERLAY_CLUSTERS {
        let tile = vertex.tile.first_sample / TILE_QUADS;
        let number = (vertex.cluster % CLUSTERS_PER_TILE + tile.x * 1031u + tile.y * 65537u) * 0x9e3779b1u;
        colour = hue(f32(((number ^ (number >> 15u)) * 0x85ebca6bu) >> 24u) / 256.0);
    } else if frame.overlay == OVERLAY_WIREFRAME {
        colour = mix(colour, vec3f(0.8), 0.7);
    }
    let light = 0.2 + 0.8 * max(dot(shape(vertex).xyz, TO_LAMP), 0.0);
    return Point(vertex.clip, colour * light, vec2f(vertex.named));
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let wires = frame.overlay == OVERLAY_WIREFRAME;
    let along = vec3f(point.in_tile, point.in_tile.x - point.in_tile.y) / select(f32(TILE_QUADS), 1.0, wires);
    let pixels = abs(along - round(along)) / max(fwidth(along), vec3f(1e-9));
    let nearest = min(min(pixels.x, pixels.y), select(9.0, pixels.z, wires));
    // Lines that crowd together fade, so that far ground keeps its shape.
    let ink = (1.0 - smoothstep(0.0, 1.0, nearest)) * clamp(1.0 - 1.5 * length(fwidth(along.xy)), 0.3, 0.92);
    return display(point.colour * (1.0 - ink));
}
