// Culls cells, then plants, in one phase: by range, frustum, the horizon map and the depth pyramid. It lists what is left
// by model and level of detail, and writes the draws' arguments.

#import constants
#import gpu/grid
#import gpu/list
#import layers/plants/horizon_map
#import layers/plants/instance
#import occlusion/two_phase

struct PlantCullUniform {
    // The camera, on the plants' grid.
    eye: PackedEye,
    // A factor on ranges and on the distances of levels.
    reach: f32,
    // 1 if the eye has jumped, so that the last pyramid is no guide. Every plant then waits for the late phase.
    @size(12) has_jumped: u32,
}

struct CellEntry {
    low: vec3i,
    slot: u32,
    high: vec3i,
    range: f32,
}

struct ModelEntry {
    // The radius, bottom and top of its box, and its range.
    bounds: vec4f,
    // By level: the distances between which it is listed, and where its part of the list begins.
    starts: vec4f,
    ends: vec4f,
    parts: vec4u,
    // Plants and indices to an instance.
    batches: vec4u,
    indices: vec4u,
}

struct PlantCandidates {
    models: array<ModelEntry, MAX_MODELS>,
    count: u32,
    // They are roughly in order from front to back.
    cells: array<CellEntry>,
}

// They are cleared for each frame.
struct PlantCounters {
    drawn: array<atomic<u32>, 2>,
    rejects: atomic<u32>,
    open_cells: atomic<u32>,
    // For each draw: entries so far, and those of the early phase.
    listed: array<atomic<u32>, MAX_PLANT_DRAWS>,
    early: array<u32, MAX_PLANT_DRAWS>,
}

struct PlantQueues {
    open_cells: array<u32, MAX_CELLS>,
    rejects: array<u32>,
}

struct PlantArguments {
    plants: array<u32, 3>,
    rejects: array<u32, 3>,
    // Those of the early phase, then those of the late one.
    draws: array<array<u32, 5>, 2 * MAX_PLANT_DRAWS>,
}

@group(0) @binding(4) var<uniform> plants: PlantCullUniform;
@group(0) @binding(5) var instance_table: texture_2d<u32>;
@group(0) @binding(9) var<storage> candidates: PlantCandidates;
@group(0) @binding(10) var<storage, read_write> counters: PlantCounters;
@group(0) @binding(11) var<storage, read_write> queues: PlantQueues;
@group(0) @binding(12) var<storage, read_write> arguments: PlantArguments;
@group(0) @binding(13) var plant_list: texture_storage_2d<r32uint, write>;

// Its corners are in metres from the eye.
struct Box {
    low: vec3f,
    high: vec3f,
}

// It is rounded outwards, by more than a vertex shader's rounding.
fn box_of(plant: Plant) -> Box {
    let bounds = candidates.models[plant.model].bounds.xyz * plant.scale / plants.eye.scale.x;
    let margin = 3.0 + 4e-6 * length(vec3f(plant.foot - plants.eye.whole));
    return Box(relative(plants.eye, plant.foot - vec3i(bounds.xyx * vec3f(1.0, -1.0, 1.0) + margin)), relative(plants.eye, plant.foot + vec3i(bounds.xzx + margin)));
}

fn may_show(box: Box) -> bool {
    return in_frustum(box.low, box.high) && !is_behind_ground(box.low, box.high);
}

// Each part of the list has room for every plant of its model, so it cannot overflow.
fn list_plant(number: u32, plant: Plant) {
    let distance = length(relative(plants.eye, plant.foot)) / plants.reach;
    for (var level = 0u; level < LEVELS; level++) {
        if distance >= candidates.models[plant.model].starts[level] && distance <= candidates.models[plant.model].ends[level] {
            let entry = candidates.models[plant.model].parts[level] + atomicAdd(&counters.listed[plant.model * LEVELS + level], 1u);
            textureStore(plant_list, list_texel(entry), vec4u(number));
        }
    }
    atomicAdd(&counters.drawn[phase.number], 1u);
}

@compute @workgroup_size(CULL_GROUP)
fn cull_cells(@builtin(global_invocation_id) id: vec3u) {
    if id.x < candidates.count {
        let cell = candidates.cells[id.x];
        let box = Box(relative(plants.eye, cell.low), relative(plants.eye, cell.high));
        let gap = max(max(box.low, -box.high), vec3f(0.0));
        if length(gap) <= cell.range * plants.reach && may_show(box) {
            queues.open_cells[atomicAdd(&counters.open_cells, 1u)] = cell.slot;
        }
    }
}

@compute @workgroup_size(1)
fn count_cells() {
    arguments.plants = array(CELL_PLANTS / CULL_GROUP, atomicLoad(&counters.open_cells), 1u);
    // Plants cost so much to draw that the pyramid is always worth building.
    if arguments.plants[1] > 0u {
        request_pyramid();
    }
}

// Each row of the dispatch is a cell.
@compute @workgroup_size(CULL_GROUP)
fn cull_plants(@builtin(global_invocation_id) id: vec3u) {
    let number = queues.open_cells[id.y] * CELL_PLANTS + id.x;
    let plant = unpack_plant(textureLoad(instance_table, list_texel(number), 0));
    let box = box_of(plant);
    let range = candidates.models[plant.model].bounds.w * plant.reach * plants.reach;
    if plant.scale == 0.0 || length(relative(plants.eye, plant.foot)) >= range || !may_show(box) {
        return;
    }
    if is_occluded(box.low, box.high) | (plants.has_jumped != 0u) {
        queues.rejects[atomicAdd(&counters.rejects, 1u)] = number;
    } else {
        list_plant(number, plant);
    }
}

// Each row of the dispatch is as many rejects as a cell has plants.
@compute @workgroup_size(CULL_GROUP)
fn retest_plants(@builtin(global_invocation_id) id: vec3u) {
    let index = id.y * CELL_PLANTS + id.x;
    if index < atomicLoad(&counters.rejects) {
        let number = queues.rejects[index];
        let plant = unpack_plant(textureLoad(instance_table, list_texel(number), 0));
        let box = box_of(plant);
        if !is_occluded(box.low, box.high) {
            list_plant(number, plant);
        }
    }
}

// There is a thread for each draw. In its part of the list, the late phase's entries follow those of the early one.
@compute @workgroup_size(CULL_GROUP)
fn write_draws(@builtin(global_invocation_id) id: vec3u) {
    let model = id.x / LEVELS;
    let level = id.x % LEVELS;
    let start = counters.early[id.x];
    let end = atomicLoad(&counters.listed[id.x]);
    counters.early[id.x] = end;
    let number = phase.number * MAX_PLANT_DRAWS + id.x;
    textureStore(plant_list, vec2u(2u * number, 0u), vec4u(candidates.models[model].parts[level] + start));
    textureStore(plant_list, vec2u(2u * number + 1u, 0u), vec4u(end - start));
    let batch = max(candidates.models[model].batches[level], 1u);
    arguments.draws[number] = array(candidates.models[model].indices[level], (end - start + batch - 1u) / batch, 0u, 0u, 0u);
    if id.x == 0u {
        arguments.rejects = array(CELL_PLANTS / CULL_GROUP, (atomicLoad(&counters.rejects) + CELL_PLANTS - 1u) / CELL_PLANTS, 1u);
    }
}
