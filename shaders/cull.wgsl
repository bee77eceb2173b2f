// One phase of GPU culling: tiles, then clusters, then the draw's arguments. The twin of `cull/lanes.rs`.
//
// Phase one asks the last frame's pyramid, through the last frame's camera, and is only a guess at what to draw first.
// Phase two asks this frame's about all that is left, and only it rejects for good.
//
// No branch here depends on uniforms alone: Mesa's software driver would compile the kernel again for every dispatch.

struct Phase {
    eye: Eye,
    // The camera that the pyramid was built for. The GPU copies it here for phase one, as only it knows.
    pyramid_eye: Eye,
    planes: array<vec4f, 6>,
    forward: vec3f,
    back_face_margin: f32,
    // 0 or 1.
    number: u32,
    // The pyramid is not worth building to retest fewer clusters than this.
    few_rejects: u32,
    // All ones to note which clusters are drawn.
    marks: u32,
}

struct SlotList {
    count: u32,
    slots: array<u32>,
}

// Cleared for each frame.
struct Tally {
    // Clusters in each phase's list.
    drawn: array<atomic<u32>, 2>,
    rejected_tiles: atomic<u32>,
    rejected_clusters: atomic<u32>,
    open_tiles: u32,
    // How many phases are over.
    phases_done: u32,
    // 1 if phase two draws all that is left, with no pyramid.
    skips_test: u32,
    // A bit for each cluster that is drawn, if asked for.
    marks: array<atomic<u32>>,
}

struct Arguments {
    draw: array<u32, 5>,
    clusters: array<u32, 3>,
    // For each step of the pyramid's build after this phase.
    pyramid: array<u32, 3 * MAX_PYRAMID_STEPS>,
}

struct Queues {
    // The last camera that the pyramid was built for; all zero if there is none.
    built_for: Eye,
    open_tiles: array<u32, MAX_SLOTS>,
    rejected_tiles: array<u32, MAX_SLOTS>,
    rejected_clusters: array<u32>,
}

@group(0) @binding(0) var<uniform> phase: Phase;
// A `ClusterBounds` for each cluster, laid out as a list.
@group(0) @binding(5) var bounds: texture_2d<i32>;
@group(0) @binding(6) var<storage> selected: SlotList;
@group(0) @binding(7) var<storage, read_write> queues: Queues;
@group(0) @binding(8) var<storage, read_write> tally: Tally;
@group(0) @binding(9) var<storage, read_write> arguments: Arguments;
@group(0) @binding(10) var cluster_list: texture_storage_2d<r32uint, write>;
// The lowest and highest vertex of each slot's tile.
@group(0) @binding(11) var<storage> ranges: array<vec2i>;

struct Box {
    low: vec3i,
    high: vec3i,
}

fn box_of(tile: Tile, first: vec2u, side: u32, low: i32, high: i32) -> Box {
    let a = sample_of(phase.eye, tile, first);
    let b = sample_of(phase.eye, tile, first + side);
    return Box(vec3i(a.x, low, a.y), vec3i(b.x, high, b.y));
}

fn is_inside(plane: vec4f, low: vec3f, high: vec3f) -> bool {
    return dot(select(low, high, plane.xyz > vec3f(0.0)), plane.xyz) + plane.w >= 0.0;
}

fn in_frustum(box: Box) -> bool {
    let a = relative(phase.eye, box.low);
    let b = relative(phase.eye, box.high);
    let sides = vec4(is_inside(phase.planes[0], a, b), is_inside(phase.planes[1], a, b), is_inside(phase.planes[2], a, b), is_inside(phase.planes[3], a, b));
    return all(sides) && is_inside(phase.planes[4], a, b) && is_inside(phase.planes[5], a, b);
}

fn is_occluded(box: Box) -> bool {
    // With no pyramid yet, phase one leaves all to phase two.
    return queues.built_for.scale.x == 0.0 || is_hidden(box_footprint(phase.pyramid_eye, box.low, box.high));
}

// Whether any of a cluster's quads may show. On steep or rough ground their boxes are far tighter than its own.
fn shows(tile: Tile, first: vec2u, box: Box) -> bool {
    var quad = select(0u, CLUSTER_QUADS * CLUSTER_QUADS, is_occluded(box));
    for (; quad < CLUSTER_QUADS * CLUSTER_QUADS; quad++) {
        // Opposite corners come first: if anything shows, one of them most likely does.
        let nth = (quad >> 1u) ^ ((quad & 1u) * 15u);
        if !is_hidden(quad_footprint(phase.pyramid_eye, tile, first + vec2u(nth % CLUSTER_QUADS, nth / CLUSTER_QUADS))) {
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
    let low = select(relative(phase.eye, box.low), phase.forward, orthographic);
    let high = select(relative(phase.eye, box.high), phase.forward, orthographic);
    let quad = phase.eye.scale.xz * f32(1u << level);
    let slope_x = east * (phase.eye.scale.y / quad.x);
    let slope_z = south * (phase.eye.scale.y / quad.y);
    let above = greatest_product(slope_x, low.x, high.x) + greatest_product(slope_z, low.z, high.z) - low.y;
    let farthest = max(high, -low);
    let legs = dot(quad, 1.0 + vec2f(max(slope_x.y, -slope_x.x), max(slope_z.y, -slope_z.x)));
    return above + legs * dot(farthest, farthest) * (4.0 * phase.back_face_margin / (quad.x * quad.y)) < 0.0;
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
    let is_first = tally.phases_done == 0u;
    let count = select(atomicLoad(&tally.rejected_tiles), selected.count, is_first);
    for (var index = thread; index < count; index += CULL_GROUP) {
        let slot = select(queues.rejected_tiles[index], selected.slots[index], is_first);
        let box = box_of(load_tile(slot), vec2u(0u), TILE_QUADS, ranges[slot].x, ranges[slot].y);
        if !in_frustum(box) {
            continue;
        }
        if tally.skips_test != 0u || !is_occluded(box) {
            queues.open_tiles[atomicAdd(&open_count, 1u)] = slot;
        } else if is_first {
            queues.rejected_tiles[atomicAdd(&tally.rejected_tiles, 1u)] = slot;
        }
    }
    workgroupBarrier();
    if thread == 0u {
        let open = atomicLoad(&open_count);
        let retests = (atomicLoad(&tally.rejected_clusters) + CLUSTERS_PER_TILE - 1u) / CLUSTERS_PER_TILE;
        tally.open_tiles = open;
        arguments.clusters = array(CLUSTERS_PER_TILE / CULL_GROUP, open + retests, 1u);
    }
}

// Each row of the dispatch is an open tile or, after those, 1,024 of phase one's rejects. So neither dimension comes
// near the limit of 65,535 workgroups.
@compute @workgroup_size(CULL_GROUP)
fn cull_clusters(@builtin(global_invocation_id) id: vec3u) {
    let open = tally.open_tiles;
    var cluster: u32;
    if id.y < open {
        cluster = queues.open_tiles[id.y] * CLUSTERS_PER_TILE + id.x;
    } else {
        let index = (id.y - open) * CLUSTERS_PER_TILE + id.x;
        if index >= atomicLoad(&tally.rejected_clusters) {
            return;
        }
        cluster = queues.rejected_clusters[index];
    }
    let own = textureLoad(bounds, list_texel(cluster), 0);
    let tile = load_tile(cluster / CLUSTERS_PER_TILE);
    let first = cluster_origin(cluster % CLUSTERS_PER_TILE);
    let box = box_of(tile, first, CLUSTER_QUADS, own.x, own.y);
    let has_slopes = own.z != NO_SLOPES && !is_stitched(tile, first);
    let faces_away = is_back_facing(box, tile.level, unpack_slopes(own.z), unpack_slopes(own.w));
    if own.x > own.y || !in_frustum(box) || (has_slopes && faces_away) {
        return;
    }
    // Lists and queues have room for every cluster of every slot, so they cannot overflow.
    if tally.skips_test != 0u || shows(tile, first, box) {
        textureStore(cluster_list, list_texel(atomicAdd(&tally.drawn[phase.number], 1u)), vec4u(cluster));
        let mark = phase.marks & (1u << (cluster % 32u));
        if mark != 0u {
            atomicOr(&tally.marks[cluster / 32u], mark);
        }
    } else if tally.phases_done == 0u {
        queues.rejected_clusters[atomicAdd(&tally.rejected_clusters, 1u)] = cluster;
    }
}

// Whether to build the pyramid after this phase's draw.
fn builds_pyramid() -> bool {
    let early = atomicLoad(&tally.drawn[0]);
    if tally.phases_done == 0u {
        // Where next to nothing is hidden, drawing the rejects costs less than proving them hidden.
        let rejects = atomicLoad(&tally.rejected_clusters) + CLUSTERS_PER_TILE * atomicLoad(&tally.rejected_tiles);
        return rejects >= min(phase.few_rejects, early / SKIP_RATIO);
    }
    // The next frame guesses well from a pyramid that lacks a few late clusters, so it is built again only for many.
    return tally.skips_test == 0u && atomicLoad(&tally.drawn[1]) * REBUILD_RATIO > early;
}

// One workgroup: pads the last batch and writes the arguments.
@compute @workgroup_size(BATCH_CLUSTERS)
fn finish(@builtin(local_invocation_index) thread: u32) {
    let count = atomicLoad(&tally.drawn[phase.number]);
    let batches = (count + BATCH_CLUSTERS - 1u) / BATCH_CLUSTERS;
    if count + thread < batches * BATCH_CLUSTERS {
        textureStore(cluster_list, list_texel(count + thread), vec4u(NO_CLUSTER));
    }
    if thread != 0u {
        return;
    }
    arguments.draw = array(BATCH_INDICES, batches, 0u, 0u, 0u);
    let builds = builds_pyramid();
    for (var step = 0u; step < MAX_PYRAMID_STEPS; step++) {
        let groups = ((pyramid_shape.size - 1u) >> vec2u(PYRAMID_BASE_SHIFT + 2u * step)) / PYRAMID_GROUP + 1u;
        arguments.pyramid[3u * step] = select(0u, groups.x, builds);
        arguments.pyramid[3u * step + 1u] = groups.y;
        arguments.pyramid[3u * step + 2u] = 1u;
    }
    if builds {
        queues.built_for = phase.eye;
    } else if tally.phases_done == 0u {
        tally.skips_test = 1u;
    }
    tally.phases_done++;
}
