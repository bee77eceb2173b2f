// One phase of GPU culling: tiles, then clusters, then the draw's arguments. The twin of `cull/lanes.rs`.
//
// Phase one asks the last frame's pyramid, through the last frame's camera, and is only a guess at what to draw first.
// Phase two asks this frame's about all that is left, and only it rejects for good.

struct Phase {
    eye: Eye,
    // The camera that the pyramid was built for.
    pyramid_eye: Eye,
    planes: array<vec4f, 6>,
    forward: vec3f,
    back_face_margin: f32,
    // 0 or 1.
    number: u32,
    // One of the OCCLUSION constants.
    occlusion: u32,
}

struct Group {
    low: array<i32, CLUSTERS_PER_GROUP>,
    high: array<i32, CLUSTERS_PER_GROUP>,
    east_min: array<f32, CLUSTERS_PER_GROUP>,
    east_max: array<f32, CLUSTERS_PER_GROUP>,
    south_min: array<f32, CLUSTERS_PER_GROUP>,
    south_max: array<f32, CLUSTERS_PER_GROUP>,
}

struct GroupSummary {
    low: i32,
    high: i32,
    drawn: u32,
    regular: u32,
}

struct TileBounds {
    groups: array<Group, TILE_GROUPS * TILE_GROUPS>,
    summaries: array<GroupSummary, TILE_GROUPS * TILE_GROUPS>,
    range: vec4i,
}

struct SlotList {
    count: u32,
    slots: array<u32>,
}

struct Tally {
    // Clusters in each phase's list.
    counts: array<atomic<u32>, 2>,
    // A bit for each cluster in either list.
    drawn: array<atomic<u32>>,
}

struct Arguments {
    draw: array<u32, 5>,
    clusters: array<u32, 3>,
    // For each step of the pyramid's second build.
    rebuild: array<u32, 3 * MAX_PYRAMID_LEVELS / 2>,
}

@group(0) @binding(0) var<uniform> phase: Phase;
@group(0) @binding(5) var<storage> bounds: array<TileBounds>;
@group(0) @binding(6) var<storage> selected: SlotList;
@group(0) @binding(7) var<storage, read_write> open_tiles: array<u32>;
@group(0) @binding(8) var<storage, read_write> tally: Tally;
@group(0) @binding(9) var<storage, read_write> arguments: Arguments;
@group(0) @binding(10) var cluster_list: texture_storage_2d<r32uint, write>;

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
    if phase.occlusion == OCCLUSION_PYRAMID {
        return is_hidden(box_footprint(phase.pyramid_eye, box.low, box.high));
    }
    return phase.occlusion == OCCLUSION_ALL;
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

// One workgroup.
@compute @workgroup_size(CULL_GROUP)
fn cull_tiles(@builtin(local_invocation_index) thread: u32) {
    // Rounds of one tile a thread keep the list close to front to back.
    for (var index = thread; index < selected.count; index += CULL_GROUP) {
        let slot = selected.slots[index];
        let range = bounds[slot].range;
        let box = box_of(load_tile(slot), vec2u(0u), TILE_QUADS, range.x, range.y);
        if in_frustum(box) && !is_occluded(box) {
            open_tiles[atomicAdd(&open_count, 1u)] = slot;
        }
    }
    workgroupBarrier();
    if thread == 0u {
        arguments.clusters = array(CLUSTERS_PER_TILE / CULL_GROUP, atomicLoad(&open_count), 1u);
    }
}

// X is the cluster and Y the open tile, so neither comes near the limit of 65,535 workgroups.
@compute @workgroup_size(CULL_GROUP)
fn cull_clusters(@builtin(global_invocation_id) id: vec3u) {
    let slot = open_tiles[id.y];
    let cluster = slot * CLUSTERS_PER_TILE + id.x;
    let group = id.x / CLUSTERS_PER_GROUP;
    let lane = id.x % CLUSTERS_PER_GROUP;
    let bit = 1u << (cluster % 32u);
    if ((bounds[slot].summaries[group].drawn >> lane) & 1u) == 0u || (atomicLoad(&tally.drawn[cluster / 32u]) & bit) != 0u {
        return;
    }
    let tile = load_tile(slot);
    let first = cluster_origin(id.x);
    let own = &bounds[slot].groups[group];
    let box = box_of(tile, first, CLUSTER_QUADS, own.low[lane], own.high[lane]);
    if !in_frustum(box) {
        return;
    }
    let has_slopes = ((bounds[slot].summaries[group].regular >> lane) & 1u) != 0u && !is_stitched(tile, first);
    let east = vec2f(own.east_min[lane], own.east_max[lane]);
    let south = vec2f(own.south_min[lane], own.south_max[lane]);
    if (has_slopes && is_back_facing(box, tile.level, east, south)) || is_occluded(box) {
        return;
    }
    atomicOr(&tally.drawn[cluster / 32u], bit);
    // A list has room for every cluster of every slot, so it cannot overflow.
    append(atomicAdd(&tally.counts[phase.number], 1u), cluster);
}

fn append(entry: u32, cluster: u32) {
    textureStore(cluster_list, vec2u(entry % LIST_WIDTH, entry / LIST_WIDTH), vec4u(cluster));
}

// One workgroup: pads the last batch and writes the arguments.
@compute @workgroup_size(BATCH_CLUSTERS)
fn finish(@builtin(local_invocation_index) thread: u32) {
    let count = atomicLoad(&tally.counts[phase.number]);
    let batches = (count + BATCH_CLUSTERS - 1u) / BATCH_CLUSTERS;
    if count + thread < batches * BATCH_CLUSTERS {
        append(count + thread, NO_CLUSTER);
    }
    if thread == 0u {
        arguments.draw = array(BATCH_INDICES, batches, 0u, 0u, 0u);
    }
    // The next frame's first phase guesses well from a pyramid that lacks a few late clusters, so it is built again
    // only when there were many.
    if thread < MAX_PYRAMID_LEVELS / 2u {
        let worth_it = count * REBUILD_RATIO > atomicLoad(&tally.counts[0]);
        let groups = (((pyramid_shape.size - 1u) >> vec2u(2u * thread + 2u)) / PYRAMID_GROUP + 1u) * u32(worth_it);
        arguments.rebuild[3u * thread] = groups.x;
        arguments.rebuild[3u * thread + 1u] = groups.y;
        arguments.rebuild[3u * thread + 2u] = 1u;
    }
}
