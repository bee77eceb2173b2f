// One phase of Hi-Z for the chunks that the search has left. As for clusters, only phase two rejects for good.

// The start of the terrain's `Phase`.
struct Eyes {
    eye: Eye,
    pyramid_eye: Eye,
}

struct Candidate {
    // Round its faces, on the terrain's grid.
    low: vec3i,
    batches: u32,
    high: vec3i,
    // One of the CHUNK states.
    state: u32,
    // The list's entry for its first batch.
    first: vec4i,
}

struct Candidates {
    count: u32,
    all: array<Candidate>,
}

// The arguments of an indirect draw, and how many chunks it has.
struct ChunkDraw {
    vertices: u32,
    instances: atomic<u32>,
    first_vertex: u32,
    first_instance: u32,
    chunks: atomic<u32>,
}

@group(0) @binding(0) var<uniform> eyes: Eyes;
@group(0) @binding(5) var<storage, read_write> candidates: Candidates;
@group(0) @binding(6) var<storage, read_write> chunk_draw: ChunkDraw;
// It has room for every batch of every candidate.
@group(0) @binding(7) var<storage, read_write> batch_list: array<vec4i>;

@compute @workgroup_size(CULL_GROUP)
fn cull_chunks(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= candidates.count || candidates.all[id.x].state == CHUNK_DRAWN {
        return;
    }
    let chunk = candidates.all[id.x];
    if chunk.state == CHUNK_POSTPONED || (chunk.state == CHUNK_UNDECIDED && is_hidden(box_footprint(eyes.pyramid_eye, chunk.low, chunk.high))) {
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
