// Draws the terrain's debug views: colours by level or by cluster, and the triangles' edges.

#import constants
#import debug/hue
#import gpu/frame
#import layers/terrain/vertex
#import shading/flat

struct Varyings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) color: vec3f,
    // It is not stitched, so that its whole values lie exactly on the triangles' edges.
    @location(1) in_tile: vec2f,
}

fn varyings_of(vertex: Vertex) -> Varyings {
    var color = hue(f32(vertex.tile.level) * 0.16);
    if frame.debug_view == DEBUG_CLUSTERS {
        let tile = vertex.tile.first_sample / TILE_QUADS;
        let number = (vertex.cluster % CLUSTERS_PER_TILE + tile.x * 1031u + tile.y * 65537u) * 0x9e3779b1u;
        color = hue(f32(((number ^ (number >> 15u)) * 0x85ebca6bu) >> 24u) / 256.0);
    } else if frame.debug_view == DEBUG_WIREFRAME {
        color = mix(color, vec3f(0.8), 0.7);
    }
    let light = 0.2 + 0.8 * max(dot(vertex_normal(vertex), TO_FLAT_LIGHT), 0.0);
    return Varyings(vertex.clip, color * light, select(vec2f(vertex.unstitched), vec2f(vertex.wire), frame.debug_view == DEBUG_WIREFRAME));
}

@vertex
fn cluster_vertex(@builtin(instance_index) batch: u32, @builtin(vertex_index) index: u32) -> Varyings {
    return varyings_of(load_cluster_vertex(batch, index));
}

@vertex
fn rim_vertex(@location(0) packed: u32) -> Varyings {
    return varyings_of(load_rim_vertex(packed));
}

@fragment
fn fragment(point: Varyings) -> @location(0) vec4f {
    let wires = frame.debug_view == DEBUG_WIREFRAME;
    let along = vec3f(point.in_tile, point.in_tile.x - point.in_tile.y) / select(f32(TILE_QUADS), 1.0, wires);
    let pixels = abs(along - round(along)) / max(fwidth(along), vec3f(1e-9));
    let nearest = min(min(pixels.x, pixels.y), select(9.0, pixels.z, wires));
    // Lines that crowd together fade, so that far ground keeps its shape.
    let ink = (1.0 - smoothstep(0.0, 1.0, nearest)) * clamp(1.0 - 1.5 * length(fwidth(along.xy)), 0.3, 0.92);
    return encode_color(point.color * (1.0 - ink));
}
