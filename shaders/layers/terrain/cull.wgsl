// Culls the terrain in one phase: tiles, then clusters, then the draw's arguments. `cull/lanes.rs` has the same tests.

#import constants
#import gpu/grid
#import gpu/list
#import layers/terrain/tiles
#import occlusion/box_test
#import occlusion/two_phase

struct TerrainCullUniform {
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
    // Clusters in each phase's list.
    drawn: array<atomic<u32>, 2>,
    rejected_tiles: atomic<u32>,
    rejected_clusters: atomic<u32>,
    open_tiles: u32,
    // A bit for each cluster that is drawn, if asked for.
    marks: array<atomic<u32>>,
}

struct TerrainArguments {
    draw: array<u32, 5>,
    clusters: array<u32, 3>,
}

struct TerrainQueues {
    open_tiles: array<u32, MAX_SLOTS>,
    rejected_tiles: array<u32, MAX_SLOTS>,
    rejected_clusters: array<u32>,
}

@group(0) @binding(4) var<uniform> terrain: TerrainCullUniform;
// The heights and slopes of each cluster, at its number: see `cluster_texel`.
@group(0) @binding(5) var cluster_bounds: texture_2d<i32>;
@group(0) @binding(6) var<storage> selected: SlotList;
@group(0) @binding(7) var<storage, read_write> queues: TerrainQueues;
@group(0) @binding(8) var<storage, read_write> counters: TerrainCounters;
@group(0) @binding(9) var<storage, read_write> arguments: TerrainArguments;
@group(0) @binding(10) var cluster_list: texture_storage_2d<r32uint, write>;
// The lowest and highest vertex of each slot's tile.
@group(0) @binding(11) var<storage> tile_ranges: array<vec2i>;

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
fn may_show(tile: Tile, first: vec2u, box: Box) -> bool {
    var quad = select(0u, CLUSTER_QUADS * CLUSTER_QUADS, is_occluded(box.low, box.high));
    for (; quad < CLUSTER_QUADS * CLUSTER_QUADS; quad++) {
        // Opposite corners come first: if anything shows, one of them most likely does.
        let nth = (quad >> 1u) ^ ((quad & 1u) * 15u);
        if cull_state.has_kept_pyramid != 0u || !is_hidden(project_quad(tile, first + vec2u(nth % CLUSTER_QUADS, nth / CLUSTER_QUADS))) {
            return true;
        }
    }
    return false;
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
    let on_side = vec4(first.x == 0u, first.x + CLUSTER_QUADS == TILE_QUADS, first.y == 0u, first.y + CLUSTER_QUADS == TILE_QUADS);
    let gaps = select(vec4u(0u), vec4u(tile.gaps) & vec4u(0x03u, 0x0cu, 0x30u, 0xc0u), on_side);
    return any(gaps != vec4u(0u));
}

var<workgroup> open_count: atomic<u32>;

// One workgroup. Rounds of one tile a thread keep the list close to front to back.
@compute @workgroup_size(CULL_GROUP)
fn cull_tiles(@builtin(local_invocation_index) thread: u32) {
    let is_early = is_early_phase();
    let count = select(atomicLoad(&counters.rejected_tiles), selected.count, is_early);
    for (var index = thread; index < count; index += CULL_GROUP) {
        let slot = select(queues.rejected_tiles[index], selected.slots[index], is_early);
        let box = box_of(load_tile(slot), vec2u(0u), TILE_QUADS, tile_ranges[slot].x, tile_ranges[slot].y);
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
        cluster = queues.rejected_clusters[index];
    }
    let own = textureLoad(cluster_bounds, list_texel(cluster), 0);
    let tile = load_tile(cluster / CLUSTERS_PER_TILE);
    let first = cluster_origin(cluster % CLUSTERS_PER_TILE);
    let box = box_of(tile, first, CLUSTER_QUADS, own.x, own.y);
    let has_slopes = own.z != NO_SLOPES && !is_stitched(tile, first);
    let faces_away = is_back_facing(box, tile.level, unpack_slopes(own.z), unpack_slopes(own.w));
    if own.x > own.y || !in_frustum(box.low, box.high) || (has_slopes && faces_away) {
        return;
    }
    // Lists and queues have room for every cluster of every slot, so they cannot overflow.
    if may_show(tile, first, box) {
        textureStore(cluster_list, list_texel(atomicAdd(&counters.drawn[phase.number], 1u)), vec4u(cluster));
        let mark = terrain.marks & (1u << (cluster % 32u));
        if mark != 0u {
            atomicOr(&counters.marks[cluster / 32u], mark);
        }
    } else if is_early_phase() {
        queues.rejected_clusters[atomicAdd(&counters.rejected_clusters, 1u)] = cluster;
    }
}

// Whether the pyramid is worth building after this phase's draw.
fn needs_pyramid() -> bool {
    let early = atomicLoad(&counters.drawn[0]);
    if is_early_phase() {
        // Where next to nothing is hidden, drawing the rejects costs less than proving them hidden.
        let rejects = atomicLoad(&counters.rejected_clusters) + CLUSTERS_PER_TILE * atomicLoad(&counters.rejected_tiles);
        return rejects >= min(terrain.few_rejects, early / SKIP_RATIO);
    }
    // The next frame guesses well from a pyramid that lacks a few late clusters, so it is built again only for many.
    return atomicLoad(&counters.drawn[1]) * REBUILD_RATIO > early;
}

// One workgroup pads the last batch and writes the draw's arguments.
@compute @workgroup_size(BATCH_CLUSTERS)
fn write_draw(@builtin(local_invocation_index) thread: u32) {
    let count = atomicLoad(&counters.drawn[phase.number]);
    let batches = (count + BATCH_CLUSTERS - 1u) / BATCH_CLUSTERS;
    if count + thread < batches * BATCH_CLUSTERS {
        textureStore(cluster_list, list_texel(count + thread), vec4u(NO_CLUSTER));
    }
    if thread == 0u {
        arguments.draw = array(BATCH_INDICES, batches, 0u, 0u, 0u);
        if needs_pyramid() {
            request_pyramid();
        }
    }
}
