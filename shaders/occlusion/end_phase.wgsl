// Ends a phase of culling: decides whether the pyramid is built after its draw.

#import constants
#import occlusion/two_phase

// The arguments of a dispatch for each step of the build.
@group(0) @binding(4) var<storage, read_write> build_arguments: array<u32, 3 * MAX_PYRAMID_STEPS>;

@compute @workgroup_size(1)
fn end_phase() {
    let builds = (atomicExchange(&cull_state.is_pyramid_requested, 0u) | phase.must_build) != 0u && cull_state.has_kept_pyramid == 0u;
    for (var step = 0u; step < MAX_PYRAMID_STEPS; step++) {
        let groups = ((pyramid_levels.size - 1u) >> vec2u(PYRAMID_BASE_SHIFT + 2u * step)) / PYRAMID_GROUP + 1u;
        build_arguments[3u * step] = select(0u, groups.x, builds);
        build_arguments[3u * step + 1u] = groups.y;
        build_arguments[3u * step + 2u] = 1u;
    }
    if builds {
        cull_state.built_for = phase.eye;
    } else if is_early_phase() {
        cull_state.has_kept_pyramid = 1u;
    }
    cull_state.phases_done++;
}
