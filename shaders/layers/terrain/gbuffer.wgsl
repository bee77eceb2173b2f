// Draws the terrain into the G-buffer. It stores only where the ground is; `surface.wgsl` looks up the rest.

#import constants
#import gpu/frame
#import gpu/gbuffer
#import layers/terrain/footprint
#import layers/terrain/vertex

struct Varyings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) depth: f32,
    // The depth of one of the triangle's corners. It is negative on walls and on the floor.
    @location(1) @interpolate(flat, either) corner_depth: f32,
}

fn varyings_of(vertex: Vertex) -> Varyings {
    let depth = view_depth(vertex.position);
    return Varyings(vertex.clip, depth, max(abs(depth), 1e-9) * select(-1.0, 1.0, vertex.face == FACE_GROUND));
}

@vertex
fn cluster_vertex(@builtin(instance_index) batch: u32, @builtin(vertex_index) index: u32) -> Varyings {
    return varyings_of(load_cluster_vertex(batch, index));
}

@vertex
fn rim_vertex(@location(0) packed: u32) -> Varyings {
    return varyings_of(load_rim_vertex(packed));
}

// How many pixel widths the depth grows by to the next pixel across and down.
fn depth_gradient(depth: f32) -> vec2f {
    // In perspective it is the depth's reciprocal that is linear on screen.
    let is_orthographic = frame.eye.orthographic != 0u;
    let linear = select(1.0 / depth, depth, is_orthographic);
    return vec2f(dpdx(linear), dpdy(linear)) * (select(-depth * depth, 1.0, is_orthographic) / pixel_width(depth));
}

fn terrain_texel(point: Varyings, depth: f32, gradient: vec2f) -> vec4u {
    return pack_gbuffer(LAYER_TERRAIN, depth, vec3u(pack_unorm16(0.5 + gradient / (2.0 * MAX_DEPTH_GRADIENT)), u32(point.corner_depth < 0.0), 0u));
}

@fragment
fn fragment(point: Varyings) -> @location(0) vec4u {
    return terrain_texel(point, point.depth, depth_gradient(point.depth));
}
