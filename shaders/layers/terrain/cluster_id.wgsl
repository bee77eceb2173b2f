// Draws the number of the cluster that owns each pixel, plus one. The rim draws zero.

#import layers/terrain/vertex

struct Varyings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) @interpolate(flat, either) cluster: u32,
}

fn varyings_of(vertex: Vertex) -> Varyings {
    return Varyings(vertex.clip, vertex.cluster + 1u);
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
fn fragment(point: Varyings) -> @location(0) u32 {
    return point.cluster;
}
