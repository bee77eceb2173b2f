// Culls, in one phase, the chunks that the search through the caves has left.

#import constants
#import gpu/grid
#import occlusion/two_phase

struct ChunkCandidate {
    // The box round its faces, on the terrain's grid.
    low: vec3i,
    batches: u32,
    high: vec3i,
    // One of the CHUNK states.
    state: u32,
    // The list's entry for its first batch.
    first: vec4i,
}

struct ChunkCandidates {
    count: u32,
    all: array<ChunkCandidate>,
}

// The arguments of an indirect draw, and how many chunks it has.
struct ChunkDraw {
    vertices: u32,
    instances: atomic<u32>,
    first_vertex: u32,
    first_instance: u32,
    chunks: atomic<u32>,
}

@group(0) @binding(5) var<storage, read_write> candidates: ChunkCandidates;
@group(0) @binding(6) var<storage, read_write> chunk_draw: ChunkDraw;
// It has room for every batch of every candidate.
@group(0) @binding(7) var<storage, read_write> batch_list: array<vec4i>;

@compute @workgroup_size(CULL_GROUP)
fn cull_chunks(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= candidates.count || candidates.all[id.x].state == CHUNK_DRAWN {
        return;
    }
    // Walls hide so much that the pyramid is always worth building.
    if is_early_phase() {
        request_pyramid();
    }
    let chunk = candidates.all[id.x];
    if chunk.state == CHUNK_POSTPONED || (chunk.state == CHUNK_UNDECIDED && is_occluded(relative(phase.eye, chunk.low), relative(phase.eye, chunk.high))) {
        candidates.all[id.x].state = CHUNK_UNDECIDED;
        return;
    }
    candidates.all[id.x].state = CHUNK_DRAWN;
    atomicAdd(&chunk_draw.chunks, 1u);
    let start = atomicAdd(&chunk_draw.instances, chunk.batches);
    for (var batch = 0u; batch < chunk.batches; batch++) {
        batch_list[start + batch] = chunk.first + vec4i(0, 0, 0, i32(batch * BATCH_TRIANGLES));
    }
}
