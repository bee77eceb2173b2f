// Tile selection on the GPU. It does what `terrain/split.rs` and `terrain/lod_map.rs` do, in integers only, so it
// selects exactly the same tiles.

#import constants

struct SelectQuery {
    // In LOD units.
    eye: vec3i,
    top_level: u32,
    leaves: vec2u,
    roots: vec2u,
    root_slots: array<vec4u, MAX_ROOTS * MAX_ROOTS / 4>,
}

struct SelectNode {
    zone_min: vec3i,
    radius: u32,
    zone_max: vec3i,
    level: u32,
    // NO_SLOT where a child is off the map, and for all four if they are not resident.
    children: array<u32, 4>,
    key: vec2u,
    // Of vertex (0, 0) in the atlas: x, then y in the upper half.
    texel: u32,
}

struct SlotList {
    count: u32,
    slots: array<u32>,
}

@group(0) @binding(0) var<uniform> query: SelectQuery;
@group(0) @binding(1) var<storage> nodes: array<SelectNode>;
// One of the DECISION constants for each slot; zero, as cleared, for those that the walk does not reach.
@group(0) @binding(2) var<storage, read_write> decisions: array<u32>;
@group(0) @binding(3) var<storage, read_write> queue: array<u32>;
@group(0) @binding(4) var<storage, read_write> selected: SlotList;
// The selected tiles that the LOD map does not hold yet.
@group(0) @binding(5) var<storage, read_write> changed: SlotList;
// One value per leaf: one more than the level, and the slot in the twelve bits below.
@group(0) @binding(6) var<storage, read_write> lod_map: array<u32>;
@group(0) @binding(7) var tile_table: texture_storage_2d<rgba32uint, write>;

fn is_in_zone(slot: u32) -> bool {
    let node = &nodes[slot];
    let shift = max(firstLeadingBit(node.radius | 1u) + 1u, RADIUS_BITS) - RADIUS_BITS;
    let distance = vec3u(max(max(node.zone_min - query.eye, query.eye - node.zone_max), vec3i(0)));
    let scaled = min(distance >> vec3u(shift), vec3u(1u << RADIUS_BITS));
    let radius = node.radius >> shift;
    return scaled.x * scaled.x + scaled.y * scaled.y + scaled.z * scaled.z < radius * radius;
}

fn root_slot(index: u32) -> u32 {
    return query.root_slots[index / 4u][index % 4u];
}

// The key of the neighbour to the west, east, north or south. Off the map it fails `is_on_map`.
fn beside(key: vec2u, side: u32) -> vec2u {
    let step = (side & 1u) * 2u - 1u;
    return key + select(vec2u(0u, step), vec2u(step, 0u), side < 2u);
}

fn is_on_map(key: vec2u, level: u32) -> bool {
    return all(key <= (query.leaves - 1u) >> vec2u(level));
}

// Whether all of a tile's ancestors split.
fn is_reached(key: vec2u, level: u32) -> bool {
    let root = key >> vec2u(query.top_level - level);
    var slot = root_slot(root.y * query.roots.x + root.x);
    while nodes[slot].level > level {
        if decisions[slot] != DECISION_SPLIT {
            return false;
        }
        let quadrant = (key >> vec2u(nodes[slot].level - 1u - level)) & vec2u(1u);
        slot = nodes[slot].children[quadrant.x + 2u * quadrant.y];
    }
    return true;
}

fn decide(slot: u32, level: u32) -> u32 {
    if !is_in_zone(slot) {
        return DECISION_KEEP;
    }
    let needed = level + MAX_GAP - 1u;
    for (var side = 0u; side < 4u && needed < query.top_level; side++) {
        let neighbour = beside(nodes[slot].key, side);
        if is_on_map(neighbour, level) && !is_reached(neighbour >> vec2u(MAX_GAP - 1u), needed) {
            return DECISION_KEEP;
        }
    }
    return select(DECISION_SPLIT, DECISION_REQUEST, nodes[slot].children[0] == NO_SLOT);
}

fn map_index(key: vec2u, level: u32) -> u32 {
    return (key.y << level) * query.leaves.x + (key.x << level);
}

fn map_value(slot: u32) -> u32 {
    return (nodes[slot].level + 1u) * MAX_SLOTS + slot;
}

var<workgroup> queued: atomic<u32>;
var<workgroup> selected_count: atomic<u32>;
var<workgroup> changed_count: atomic<u32>;

// One workgroup goes down the tree, a level between each pair of barriers.
@compute @workgroup_size(SELECT_GROUP)
fn walk_quadtree(@builtin(local_invocation_index) thread: u32) {
    let roots = query.roots.x * query.roots.y;
    if thread < roots {
        queue[atomicAdd(&queued, 1u)] = root_slot(thread);
    }
    var start = 0u;
    for (var depth = 0u; depth < MAX_LEVELS; depth++) {
        storageBarrier();
        workgroupBarrier();
        let end = atomicLoad(&queued);
        workgroupBarrier();
        for (var index = start + thread; index < end; index += SELECT_GROUP) {
            let slot = queue[index];
            let decision = decide(slot, nodes[slot].level);
            decisions[slot] = decision;
            for (var quadrant = 0u; quadrant < 4u && decision == DECISION_SPLIT; quadrant++) {
                let child = nodes[slot].children[quadrant];
                if child != NO_SLOT {
                    queue[atomicAdd(&queued, 1u)] = child;
                }
            }
        }
        start = end;
    }
    storageBarrier();
    // The queue is read backwards, so that the finest tiles, which are the nearest, are drawn first.
    for (var index = thread; index < start; index += SELECT_GROUP) {
        let slot = queue[start - 1u - index];
        if decisions[slot] != DECISION_SPLIT {
            selected.slots[atomicAdd(&selected_count, 1u)] = slot;
            if lod_map[map_index(nodes[slot].key, nodes[slot].level)] != map_value(slot) {
                changed.slots[atomicAdd(&changed_count, 1u)] = slot;
            }
        }
    }
    workgroupBarrier();
    if thread == 0u {
        selected.count = atomicLoad(&selected_count);
        changed.count = atomicLoad(&changed_count);
    }
}

// LOD_MAP_GROUPS workgroups share the changed tiles.
@compute @workgroup_size(SELECT_GROUP)
fn write_lod_map(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    for (var index = group.x; index < changed.count; index += LOD_MAP_GROUPS) {
        let slot = changed.slots[index];
        let level = nodes[slot].level;
        let first = nodes[slot].key << vec2u(level);
        let value = map_value(slot);
        for (var leaf = thread; leaf < 1u << (2u * level); leaf += SELECT_GROUP) {
            let at = first + vec2u(leaf & ((1u << level) - 1u), leaf >> level);
            if all(at < query.leaves) {
                lod_map[map_index(at, 0u)] = value;
            }
        }
    }
}

// One thread per slot writes its texel of the tile table, with the gaps that the LOD map gives.
@compute @workgroup_size(TABLE_WIDTH)
fn write_tile_table(@builtin(global_invocation_id) id: vec3u) {
    var entry = vec4u(0u);
    if id.x < arrayLength(&decisions) && (decisions[id.x] == DECISION_KEEP || decisions[id.x] == DECISION_REQUEST) {
        let key = nodes[id.x].key;
        let level = nodes[id.x].level;
        var gaps = 0u;
        for (var side = 0u; side < 4u; side++) {
            let neighbour = beside(key, side);
            if is_on_map(neighbour, level) {
                gaps |= (max(lod_map[map_index(neighbour, level)] / MAX_SLOTS - 1u, level) - level) << (2u * side);
            }
        }
        entry = vec4u(key * (TILE_QUADS << level), level | (gaps << 8u) | (1u << 16u), nodes[id.x].texel);
    }
    textureStore(tile_table, vec2u(id.x % TABLE_WIDTH, id.x / TABLE_WIDTH), entry);
}
