// Draws the terrain in one colour, for flat shading.

#import gpu/frame
#import layers/terrain/vertex
#import shading/flat

struct Varyings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) brightness: f32,
}

// The power that takes an sRGB value to what the target holds. Applying it per vertex keeps `pow` out of the fragments.
fn gamma() -> f32 {
    return select(2.2, 1.0, frame.encode_srgb != 0u);
}

fn varyings_of(vertex: Vertex) -> Varyings {
    let normal = vertex_normal(vertex);
    let light = 0.09 + 0.05 * normal.y + 0.8 * max(dot(normal, TO_FLAT_LIGHT), 0.0);
    return Varyings(vertex.clip, pow(light, 0.5 * gamma()));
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
    return vec4f(select(vec3f(0.604, 0.571, 0.448), vec3f(0.8, 0.78, 0.7), frame.encode_srgb != 0u) * point.brightness, 1.0);
}
