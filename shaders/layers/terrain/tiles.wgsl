// The resident tiles, and their vertices on the grid. Drawing and culling share it. `stitch` does what `Gaps` does on the CPU.

#import constants
#import gpu/grid

struct Tile {
    first_sample: vec2u,
    level: u32,
    // Two bits for each of west, east, north and south.
    gaps: u32,
    selected: bool,
    // The atlas texel of vertex (0, 0).
    texel: vec2u,
}

// Heights in steps, one square of TILE_SAMPLES per slot.
@group(1) @binding(0) var height_atlas: texture_2d<i32>;
// One texel per slot, for this view.
@group(1) @binding(1) var tile_table: texture_2d<u32>;
// The quads of coarse clusters: see `SHAPE_TABLE`.
@group(1) @binding(2) var shape_table: texture_2d<u32>;

fn shape_word(index: u32) -> u32 {
    return textureLoad(shape_table, vec2u(index, 0u), 0).x;
}

fn load_tile(slot: u32) -> Tile {
    let entry = textureLoad(tile_table, vec2u(slot % TABLE_WIDTH, slot / TABLE_WIDTH), 0);
    return Tile(entry.xy, entry.z & 0xffu, (entry.z >> 8u) & 0xffu, (entry.z >> 16u) != 0u, vec2u(entry.w & 0xffffu, entry.w >> 16u));
}

// The first vertex of the cluster numbered group × 16 + lane.
fn cluster_origin(index: u32) -> vec2u {
    let group = index / CLUSTERS_PER_GROUP;
    let lane = index % CLUSTERS_PER_GROUP;
    let cluster = vec2u(group % TILE_GROUPS, group / TILE_GROUPS) * GROUP_CLUSTERS + vec2u(lane % GROUP_CLUSTERS, lane / GROUP_CLUSTERS);
    return cluster * CLUSTER_QUADS;
}

// Beside a tile `d` levels coarser, edge vertex `i` moves to `(i >> d) << d`.
fn stitch(tile: Tile, vertex: vec2u) -> vec2u {
    // These are products, as GLSL ES 3.0 cannot select between integer vectors.
    let at_first = vec2u(tile.gaps >> 4u, tile.gaps) * vec2u(vertex.yx == vec2u(0u));
    let at_last = vec2u(tile.gaps >> 6u, tile.gaps >> 2u) * vec2u(vertex.yx == vec2u(TILE_QUADS));
    let shift = (at_first | at_last) & vec2u(3u);
    return (vertex >> shift) << shift;
}

fn sample_of(eye: PackedEye, tile: Tile, vertex: vec2u) -> vec2i {
    return vec2i(min(tile.first_sample + (vertex << vec2u(tile.level)), eye.last_sample));
}

// The (column, height, row) of a vertex that is already stitched.
fn grid_point(eye: PackedEye, tile: Tile, vertex: vec2u) -> vec3i {
    let at = sample_of(eye, tile, vertex);
    return vec3i(at.x, textureLoad(height_atlas, tile.texel + vertex, 0).x, at.y);
}
