// Culls plots, then plants: by range, frustum, the height pyramid and Hi-Z. It lists what is left by model and level,
// and writes the draws' arguments.
//
// Phase one asks the last frame's depth pyramid, which holds its terrain and its plants, and only guesses. Phase two
// asks this frame's about the rejects. As in `cull.wgsl`, no branch depends on uniforms alone.

struct PlantPhase {
    // Both are on the plants' grid. The second is the camera that the depth pyramid was built for, or all zero.
    eye: Eye,
    pyramid_eye: Eye,
    planes: array<vec4f, 6>,
    // 0 or 1.
    number: u32,
    // 1 if phase two's draws are to hold phase one's plants too.
    draws_all: u32,
    // A factor on ranges and on the distances of levels.
    reach: f32,
}

struct PlotEntry {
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

struct Stock {
    models: array<ModelEntry, MAX_MODELS>,
    count: u32,
    // About front to back.
    plots: array<PlotEntry>,
}

// Cleared for each frame.
struct PlantTally {
    drawn: array<atomic<u32>, 2>,
    rejects: atomic<u32>,
    open_plots: atomic<u32>,
    // For each draw: entries so far, and those of phase one.
    listed: array<atomic<u32>, MAX_PLANT_DRAWS>,
    early: array<u32, MAX_PLANT_DRAWS>,
}

struct PlantQueues {
    open_plots: array<u32, MAX_PLOTS>,
    rejects: array<u32>,
}

struct PlantArguments {
    plants: array<u32, 3>,
    rejects: array<u32, 3>,
    draws: array<array<u32, 5>, MAX_PLANT_DRAWS>,
}

@group(0) @binding(0) var<uniform> phase: PlantPhase;
@group(0) @binding(5) var plant_table: texture_2d<u32>;
@group(0) @binding(9) var<storage> stock: Stock;
@group(0) @binding(10) var<storage, read_write> tally: PlantTally;
@group(0) @binding(11) var<storage, read_write> queues: PlantQueues;
@group(0) @binding(12) var<storage, read_write> arguments: PlantArguments;
@group(0) @binding(13) var plant_list: texture_storage_2d<r32uint, write>;

struct Box {
    low: vec3i,
    high: vec3i,
}

// Rounded outwards, by more than a vertex shader's rounding.
fn box_of(plant: Plant) -> Box {
    let bounds = stock.models[plant.model].bounds.xyz * plant.scale / phase.eye.scale.x;
    let margin = 3.0 + 4e-6 * length(vec3f(plant.foot - phase.eye.whole));
    return Box(plant.foot - vec3i(bounds.xyx * vec3f(1.0, -1.0, 1.0) + margin), plant.foot + vec3i(bounds.xzx + margin));
}

fn may_show(box: Box) -> bool {
    let low = relative(phase.eye, box.low);
    let high = relative(phase.eye, box.high);
    var least = 0.0;
    for (var index = 0; index < 6; index++) {
        let plane = phase.planes[index];
        least = min(least, dot(select(low, high, plane.xyz > vec3f(0.0)), plane.xyz) + plane.w);
    }
    return least >= 0.0 && !is_behind_ground(low, high);
}

// With no pyramid yet, phase one leaves all to phase two.
fn is_occluded(box: Box) -> bool {
    return is_hidden(box_footprint(phase.pyramid_eye, box.low, box.high)) | (phase.pyramid_eye.scale.x == 0.0);
}

// Each part of the list has room for every plant of its model, so it cannot overflow.
fn list_plant(number: u32, plant: Plant) {
    let distance = length(relative(phase.eye, plant.foot)) / phase.reach;
    for (var level = 0u; level < LEVELS; level++) {
        if distance >= stock.models[plant.model].starts[level] && distance <= stock.models[plant.model].ends[level] {
            let entry = stock.models[plant.model].parts[level] + atomicAdd(&tally.listed[plant.model * LEVELS + level], 1u);
            textureStore(plant_list, list_texel(entry), vec4u(number));
        }
    }
    atomicAdd(&tally.drawn[phase.number], 1u);
}

@compute @workgroup_size(CULL_GROUP)
fn cull_plots(@builtin(global_invocation_id) id: vec3u) {
    if id.x < stock.count {
        let plot = stock.plots[id.x];
        let gap = max(max(relative(phase.eye, plot.low), -relative(phase.eye, plot.high)), vec3f(0.0));
        if length(gap) <= plot.range * phase.reach && may_show(Box(plot.low, plot.high)) {
            queues.open_plots[atomicAdd(&tally.open_plots, 1u)] = plot.slot;
        }
    }
}

@compute @workgroup_size(1)
fn count_plots() {
    arguments.plants = array(PLOT_PLANTS / CULL_GROUP, atomicLoad(&tally.open_plots), 1u);
}

// Each row of the dispatch is a plot.
@compute @workgroup_size(CULL_GROUP)
fn cull_plants(@builtin(global_invocation_id) id: vec3u) {
    let number = queues.open_plots[id.y] * PLOT_PLANTS + id.x;
    let plant = unpack_plant(textureLoad(plant_table, list_texel(number), 0));
    let box = box_of(plant);
    let range = stock.models[plant.model].bounds.w * plant.reach * phase.reach;
    if plant.scale == 0.0 || length(relative(phase.eye, plant.foot)) >= range || !may_show(box) {
        return;
    }
    if is_occluded(box) {
        queues.rejects[atomicAdd(&tally.rejects, 1u)] = number;
    } else {
        list_plant(number, plant);
    }
}

// Each row of the dispatch is as many rejects as a plot has plants.
@compute @workgroup_size(CULL_GROUP)
fn retest_plants(@builtin(global_invocation_id) id: vec3u) {
    let index = id.y * PLOT_PLANTS + id.x;
    if index < atomicLoad(&tally.rejects) {
        let number = queues.rejects[index];
        let plant = unpack_plant(textureLoad(plant_table, list_texel(number), 0));
        if !is_occluded(box_of(plant)) {
            list_plant(number, plant);
        }
    }
}

// A thread for each draw. Phase two's entries follow phase one's.
@compute @workgroup_size(MAX_PLANT_DRAWS)
fn finish_plants(@builtin(local_invocation_index) number: u32) {
    let model = number / LEVELS;
    let level = number % LEVELS;
    let end = atomicLoad(&tally.listed[number]);
    let start = tally.early[number] * (1u - phase.draws_all);
    tally.early[number] = end;
    textureStore(plant_list, vec2u(2u * number, 0u), vec4u(stock.models[model].parts[level] + start));
    textureStore(plant_list, vec2u(2u * number + 1u, 0u), vec4u(end - start));
    let batch = max(stock.models[model].batches[level], 1u);
    arguments.draws[number] = array(stock.models[model].indices[level], (end - start + batch - 1u) / batch, 0u, 0u, 0u);
    if number == 0u {
        arguments.rejects = array(PLOT_PLANTS / CULL_GROUP, (atomicLoad(&tally.rejects) + PLOT_PLANTS - 1u) / PLOT_PLANTS, 1u);
    }
}
