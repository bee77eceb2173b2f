// From tile vertices to clip space. Drawing and culling share it, and it is the twin of `GridEye` and `Gaps`.

// A camera on the integer grid of (column, height step, row).
struct Eye {
    clip_from_relative: mat4x4f,
    whole: vec3i,
    floor: i32,
    fraction: vec3f,
    orthographic: u32,
    scale: vec3f,
    // Steps of the snapping grid from the picture's centre to its edge.
    snap_steps: vec2f,
    last_sample: vec2u,
}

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
@group(0) @binding(1) var atlas: texture_2d<i32>;
// One texel per slot, for this view.
@group(0) @binding(2) var tile_table: texture_2d<u32>;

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
    let at_first = select(vec2u(0u), vec2u(tile.gaps >> 4u, tile.gaps), vertex.yx == vec2u(0u));
    let at_last = select(vec2u(0u), vec2u(tile.gaps >> 6u, tile.gaps >> 2u), vertex.yx == vec2u(TILE_QUADS));
    let shift = (at_first | at_last) & vec2u(3u);
    return (vertex >> shift) << shift;
}

fn sample_of(eye: Eye, tile: Tile, vertex: vec2u) -> vec2i {
    return vec2i(min(tile.first_sample + (vertex << vec2u(tile.level)), eye.last_sample));
}

// The (column, height, row) of a vertex that is already stitched.
fn grid_point(eye: Eye, tile: Tile, vertex: vec2u) -> vec3i {
    let at = sample_of(eye, tile, vertex);
    return vec3i(at.x, textureLoad(atlas, tile.texel + vertex, 0).x, at.y);
}

// Metres from the eye. Subtracting in integers gives a point the same bits in every tile.
fn relative(eye: Eye, point: vec3i) -> vec3f {
    return (vec3f(point - eye.whole) - eye.fraction) * eye.scale;
}

// Clip space, snapped to a grid that rasterisers can hold exactly.
//
// A rasteriser takes coverage from snapped vertices, but may take facing and depth from unsnapped ones. A sliver then
// gets depths far outside its own range, or faces one way or the other by what it is batched with, and no culling
// could be lossless. Snapping here makes the two triangles one.
fn project(eye: Eye, position: vec3f) -> vec4f {
    let clip = eye.clip_from_relative * vec4f(position, 1.0);
    let snapped = floor(clip.xy / clip.w * eye.snap_steps + 0.5) / eye.snap_steps * clip.w;
    return vec4f(select(clip.xy, snapped, clip.w > clip.z && clip.w > 0.0), clip.zw);
}
