// Culls the terrain in one phase: tiles, then the boxes of clusters, then the quads of those that are left. It lists
// them at their level of detail, and writes the draws' arguments. `cull/lanes.rs` has the same tests.

#import constants
#import gpu/grid
#import gpu/list
#import layers/terrain/cluster_lod
#import layers/terrain/tiles
#import occlusion/box_test
#import occlusion/two_phase

struct TerrainCullUniform {
    rule: ClusterRule,
    forward: vec3f,
    back_face_margin: f32,
    // The pyramid is not worth building to retest fewer clusters than this.
    few_rejects: u32,
    // All ones to note which clusters are drawn.
    @size(12) marks: u32,
}

struct SlotList {
    count: u32,
    slots: array<u32>,
}

// They are cleared for each frame.
struct TerrainCounters {
    // For each phase: whole clusters, coarse clusters, and the quads of those.
    whole: array<atomic<u32>, 2>,
    coarse: array<atomic<u32>, 2>,
    quads: array<atomic<u32>, 2>,
    open_clusters: atomic<u32>,
    rejected_tiles: atomic<u32>,
    rejected_clusters: atomic<u32>,
    open_tiles: u32,
    // A bit for each cluster that is drawn, if asked for.
    marks: array<atomic<u32>>,
}

struct TerrainArguments {
    // For whole clusters, and for quads.
    draws: array<array<u32, 5>, 2>,
    clusters: array<u32, 3>,
}

struct TerrainQueues {
    open_tiles: array<u32, MAX_SLOTS>,
    rejected_tiles: array<u32, MAX_SLOTS>,
    // Each entry has an open cluster and a rejected one.
    clusters: array<array<u32, 2>>,
}

struct Workgroups {
    across: u32,
    down: atomic<u32>,
    deep: u32,
}

@group(0) @binding(4) var<uniform> terrain: TerrainCullUniform;
// The heights and slopes of each cluster, at its number: see `cluster_texel`.
@group(0) @binding(5) var cluster_bounds: texture_2d<i32>;
@group(0) @binding(6) var<storage> selected: SlotList;
@group(0) @binding(7) var<storage, read_write> queues: TerrainQueues;
@group(0) @binding(8) var<storage, read_write> counters: TerrainCounters;
@group(0) @binding(9) var<storage, read_write> arguments: TerrainArguments;
@group(0) @binding(10) var cluster_list: texture_storage_2d<r32uint, write>;
@group(0) @binding(11) var quad_list: texture_storage_2d<r32uint, write>;
// For each slot's tile: its lowest and highest vertex, and its error.
@group(0) @binding(12) var tile_extents: texture_2d<i32>;
// The size of the dispatch over the open clusters.
@group(0) @binding(13) var<storage, read_write> open_rows: Workgroups;

fn tile_extent(slot: u32) -> vec3i {
    return textureLoad(tile_extents, list_texel(slot), 0).xyz;
}

// Its corners are in metres from the eye.
struct Box {
    low: vec3f,
    high: vec3f,
}

fn box_of(tile: Tile, first: vec2u, side: u32, low: i32, high: i32) -> Box {
    let a = sample_of(phase.eye, tile, first);
    let b = sample_of(phase.eye, tile, first + side);
    return Box(relative(phase.eye, vec3i(a.x, low, a.y)), relative(phase.eye, vec3i(b.x, high, b.y)));
}

fn vertex_in_pyramid(tile: Tile, vertex: vec2u) -> vec3f {
    return in_pyramid(relative(phase.eye, grid_point(phase.eye, tile, stitch(tile, vertex))));
}

// The screen bounds of the quad from vertex `first`, as it is stitched.
fn project_quad(tile: Tile, first: vec2u) -> ScreenBounds {
    let a = vertex_in_pyramid(tile, first);
    let b = vertex_in_pyramid(tile, first + vec2u(1u, 0u));
    let c = vertex_in_pyramid(tile, first + vec2u(0u, 1u));
    let d = vertex_in_pyramid(tile, first + 1u);
    let most = max(max(a, b), max(c, d));
    return ScreenBounds(min(min(a, b), min(c, d)).xy, most.xy, most.z);
}

// Whether any of a cluster's quads may show. On steep or rough ground their boxes are far tighter than its own.
fn may_show(tile: Tile, first: vec2u, is_decided: bool) -> bool {
    var shows = is_decided;
    var quad = 0u;
    while !shows && quad < CLUSTER_QUADS * CLUSTER_QUADS {
        // Opposite corners come first: if anything shows, one of them most likely does.
        let nth = (quad >> 1u) ^ ((quad & 1u) * 15u);
        shows = !is_hidden(project_quad(tile, first + vec2u(nth % CLUSTER_QUADS, nth / CLUSTER_QUADS)));
        quad++;
    }
    return shows;
}

// The least and greatest slope, each as the upper half of a float.
fn unpack_slopes(packed: i32) -> vec2f {
    return bitcast<vec2f>(vec2u(u32(packed) << 16u, u32(packed) & 0xffff0000u));
}

fn greatest_product(slope: vec2f, low: f32, high: f32) -> f32 {
    let products = max(slope * low, slope * high);
    return max(products.x, products.y);
}

// `east` and `south` are the least and greatest rise per quad.
fn is_back_facing(box: Box, level: u32, east: vec2f, south: vec2f) -> bool {
    let orthographic = phase.eye.orthographic != 0u;
    let low = select(box.low, terrain.forward, orthographic);
    let high = select(box.high, terrain.forward, orthographic);
    let quad = phase.eye.scale.xz * f32(1u << level);
    let slope_x = east * (phase.eye.scale.y / quad.x);
    let slope_z = south * (phase.eye.scale.y / quad.y);
    let above = greatest_product(slope_x, low.x, high.x) + greatest_product(slope_z, low.z, high.z) - low.y;
    let farthest = max(high, -low);
    let legs = dot(quad, 1.0 + vec2f(max(slope_x.y, -slope_x.x), max(slope_z.y, -slope_z.x)));
    return above + legs * dot(farthest, farthest) * (4.0 * terrain.back_face_margin / (quad.x * quad.y)) < 0.0;
}

fn is_stitched(tile: Tile, first: vec2u) -> bool {
    return any(is_on_sides(vec2i(first / CLUSTER_QUADS)) & (edge_levels(tile) != vec4u(0u)));
}

fn reject(cluster: u32) {
    if is_early_phase() {
        queues.clusters[atomicAdd(&counters.rejected_clusters, 1u)][1] = cluster;
    }
}

var<workgroup> open_count: atomic<u32>;

// One workgroup. Rounds of one tile a thread keep the list close to front to back.
@compute @workgroup_size(CULL_GROUP)
fn cull_tiles(@builtin(local_invocation_index) thread: u32) {
    let is_early = is_early_phase();
    let count = select(atomicLoad(&counters.rejected_tiles), selected.count, is_early);
    for (var index = thread; index < count; index += CULL_GROUP) {
        let slot = select(queues.rejected_tiles[index], selected.slots[index], is_early);
        let box = box_of(load_tile(slot), vec2u(0u), TILE_QUADS, tile_extent(slot).x, tile_extent(slot).y);
        if !in_frustum(box.low, box.high) {
            continue;
        }
        if !is_occluded(box.low, box.high) {
            queues.open_tiles[atomicAdd(&open_count, 1u)] = slot;
        } else if is_early {
            queues.rejected_tiles[atomicAdd(&counters.rejected_tiles, 1u)] = slot;
        }
    }
    workgroupBarrier();
    if thread == 0u {
        let open = atomicLoad(&open_count);
        let retests = (atomicLoad(&counters.rejected_clusters) + CLUSTERS_PER_TILE - 1u) / CLUSTERS_PER_TILE;
        counters.open_tiles = open;
        arguments.clusters = array(CLUSTERS_PER_TILE / CULL_GROUP, open + retests, 1u);
        atomicStore(&counters.open_clusters, 0u);
        open_rows.across = CLUSTERS_PER_TILE / CULL_GROUP;
        atomicStore(&open_rows.down, 0u);
        open_rows.deep = 1u;
    }
}

// Each row of the dispatch is an open tile or, after those, 1,024 of the early phase's rejects. So neither dimension
// comes near the limit of 65,535 workgroups.
@compute @workgroup_size(CULL_GROUP)
fn cull_clusters(@builtin(global_invocation_id) id: vec3u) {
    let open = counters.open_tiles;
    var cluster: u32;
    if id.y < open {
        cluster = queues.open_tiles[id.y] * CLUSTERS_PER_TILE + id.x;
    } else {
        let index = (id.y - open) * CLUSTERS_PER_TILE + id.x;
        if index >= atomicLoad(&counters.rejected_clusters) {
            return;
        }
        cluster = queues.clusters[index][1];
    }
    let own = textureLoad(cluster_bounds, list_texel(cluster), 0);
    let tile = load_tile(cluster / CLUSTERS_PER_TILE);
    let first = cluster_origin(cluster % CLUSTERS_PER_TILE);
    let box = box_of(tile, first, CLUSTER_QUADS, own.x, own.y);
    if own.x > own.y || !in_frustum(box.low, box.high) {
        return;
    }
    // Lists and queues have room for every cluster of every selected tile, so they cannot overflow.
    if is_occluded(box.low, box.high) {
        reject(cluster);
    } else {
        let index = atomicAdd(&counters.open_clusters, 1u);
        queues.clusters[index][0] = cluster;
        if index % CLUSTERS_PER_TILE == 0u {
            atomicAdd(&open_rows.down, 1u);
        }
    }
}

// Each row of the dispatch is 1,024 of the clusters whose boxes show.
@compute @workgroup_size(CULL_GROUP)
fn list_clusters(@builtin(global_invocation_id) id: vec3u) {
    let index = id.y * CLUSTERS_PER_TILE + id.x;
    if index >= atomicLoad(&counters.open_clusters) {
        return;
    }
    let cluster = queues.clusters[index][0];
    let slot = cluster / CLUSTERS_PER_TILE;
    let tile = load_tile(slot);
    let first = cluster_origin(cluster % CLUSTERS_PER_TILE);
    let at = vec2i(first / CLUSTER_QUADS);
    let extent = tile_extent(slot);
    let level = cluster_level(terrain.rule, slot, tile, extent, at);

    // A coarse cluster costs less to draw than to test any further.
    let own = textureLoad(cluster_bounds, list_texel(cluster), 0);
    let has_slopes = level == 0u && own.z != NO_SLOPES && !is_stitched(tile, first);
    if has_slopes & is_back_facing(box_of(tile, first, CLUSTER_QUADS, own.x, own.y), tile.level, unpack_slopes(own.z), unpack_slopes(own.w)) {
        return;
    }
    if !may_show(tile, first, level != 0u || cull_state.has_kept_pyramid != 0u) {
        reject(cluster);
        return;
    }
    if level == 0u {
        textureStore(cluster_list, list_texel(atomicAdd(&counters.whole[phase.number], 1u)), vec4u(cluster));
    } else {
        let shape = shape_word(cluster_shape(terrain.rule, slot, tile, extent, at, level));
        let start = shape & 0xffffu;
        let entry = atomicAdd(&counters.quads[phase.number], (shape >> 16u) - start) - start;
        for (var quad = start; quad < (shape >> 16u); quad++) {
            textureStore(quad_list, list_texel(entry + quad), vec4u((quad << CLUSTER_BITS) | cluster));
        }
        atomicAdd(&counters.coarse[phase.number], 1u);
    }
    let mark = terrain.marks & (1u << (cluster % 32u));
    if mark != 0u {
        atomicOr(&counters.marks[cluster / 32u], mark);
    }
}

fn clusters_drawn(number: u32) -> u32 {
    return atomicLoad(&counters.whole[number]) + atomicLoad(&counters.coarse[number]);
}

// Whether the pyramid is worth building after this phase's draw.
fn needs_pyramid() -> bool {
    let early = clusters_drawn(0u);
    if is_early_phase() {
        // Where next to nothing is hidden, drawing the rejects costs less than proving them hidden.
        let rejects = atomicLoad(&counters.rejected_clusters) + CLUSTERS_PER_TILE * atomicLoad(&counters.rejected_tiles);
        return rejects >= min(terrain.few_rejects, early / SKIP_RATIO);
    }
    // The next frame guesses well from a pyramid that lacks a few late clusters, so it is built again only for many.
    return clusters_drawn(1u) * REBUILD_RATIO > early;
}

// One workgroup pads the last batches and writes the draws' arguments.
@compute @workgroup_size(CULL_GROUP)
fn write_draws(@builtin(local_invocation_index) thread: u32) {
    let counts = vec2u(atomicLoad(&counters.whole[phase.number]), atomicLoad(&counters.quads[phase.number]));
    let sizes = vec2u(BATCH_CLUSTERS, BATCH_QUADS);
    let batches = (counts + sizes - 1u) / sizes;
    for (var entry = counts.x + thread; entry < batches.x * sizes.x; entry += CULL_GROUP) {
        textureStore(cluster_list, list_texel(entry), vec4u(NO_CLUSTER));
    }
    for (var entry = counts.y + thread; entry < batches.y * sizes.y; entry += CULL_GROUP) {
        textureStore(quad_list, list_texel(entry), vec4u(NO_CLUSTER));
    }
    if thread == 0u {
        arguments.draws = array(array(BATCH_INDICES, batches.x, 0u, 0u, 0u), array(6u * BATCH_QUADS, batches.y, BATCH_INDICES, 0u, 0u));
        if needs_pyramid() {
            request_pyramid();
        }
    }
}
