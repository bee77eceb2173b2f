// The level of detail of each cluster. It gives the same answers as `terrain/cluster_lod.rs`, bit for bit.

#import constants
#import gpu/list
#import layers/terrain/tiles

struct ClusterRule {
    eye: vec3i,
    least: u32,
    growth: vec3f,
    shift: u32,
    whole_first: vec2i,
    whole_end: vec2i,
}

// A `ClusterError` for each cluster of each slot, row by row.
@group(1) @binding(3) var cluster_errors: texture_2d<u32>;

// The levels of a tile's own edges: west, east, north and south.
fn edge_levels(tile: Tile) -> vec4u {
    return (vec4u(tile.gaps) >> vec4u(0u, 2u, 4u, 6u)) & vec4u(3u);
}

fn is_on_sides(cluster: vec2i) -> vec4<bool> {
    return cluster.xxyy == vec4i(0, i32(TILE_CLUSTERS) - 1, 0, i32(TILE_CLUSTERS) - 1);
}

// `extent` has the tile's lowest and highest vertex, and its own error.
fn cluster_level(rule: ClusterRule, slot: u32, tile: Tile, extent: vec3i, cluster: vec2i) -> u32 {
    let side = i32(CLUSTER_QUADS << tile.level);
    let first = vec2i(tile.first_sample) + cluster * side;
    let gap = max(vec3i(first.x, extent.x, first.y) - rule.eye - 1, rule.eye - vec3i(first.x + side, extent.y, first.y + side));
    let rounded = bitcast<vec3f>(bitcast<vec3u>(vec3f(clamp(gap, vec3i(0), vec3i(i32(MAX_EXACT))))) & vec3u(TWELVE_DIGITS));
    let along = vec3i(min(rounded * rule.growth, vec3f(f32(MAX_EXACT))));
    let sum = along.x + along.y + along.z;
    let length = max(max(max(along.x, along.y), along.z), max(((sum - min(min(along.x, along.y), along.z)) * 11) >> 4u, (sum * 9) >> 4u));
    let limit = min(max(length, i32(rule.least)), i32(MAX_EXACT));
    let left = min(limit - extent.z, limit >> rule.shift);
    let is_whole = limit <= extent.z || (all(first < rule.whole_end) && all(first + side > rule.whole_first));
    let allowance = select((bitcast<u32>(f32(left)) >> 16u) + 1u, 0u, is_whole);

    let at = vec2u(cluster) % TILE_CLUSTERS;
    let error = textureLoad(cluster_errors, list_texel(slot * CLUSTERS_PER_TILE + at.y * TILE_CLUSTERS + at.x), 0).x;
    let level = select(u32((error & 0xffffu) < allowance), 2u, (error >> 16u) < allowance);
    // Only a whole cluster can be stitched to an edge that is coarser than it is.
    return select(level, 0u, any(is_on_sides(cluster) & (edge_levels(tile) > vec4u(level))));
}

// The number of a coarse cluster's shape: see `ClusterShape`.
fn cluster_shape(rule: ClusterRule, slot: u32, tile: Tile, extent: vec3i, cluster: vec2i, level: u32) -> u32 {
    let beside = vec4u(
        cluster_level(rule, slot, tile, extent, cluster - vec2i(1, 0)),
        cluster_level(rule, slot, tile, extent, cluster + vec2i(1, 0)),
        cluster_level(rule, slot, tile, extent, cluster - vec2i(0, 1)),
        cluster_level(rule, slot, tile, extent, cluster + vec2i(0, 1)),
    );
    let edges = min(select(beside, edge_levels(tile), is_on_sides(cluster)), vec4u(level));
    return (max(level, 1u) - 1u) * EDGE_CODES + edges.x + 3u * edges.y + 9u * edges.z + 27u * edges.w;
}
