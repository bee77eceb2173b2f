// Culls the instances of models in one phase, and copies those that are left into the list of their draw.

#import constants
#import layers/models/instance
#import occlusion/two_phase

// The arguments of an indirect draw of one level of one model.
struct ModelDraw {
    index_count: u32,
    instances: atomic<u32>,
    zeros: array<u32, 3>,
    // Where its part of the list starts. That has room for all its instances.
    first: u32,
    // The model's own box.
    centre: vec3f,
    half_size: vec3f,
}

struct InstanceCounts {
    total: u32,
    drawn: atomic<u32>,
}

const DEALT_WITH = 0xffffffffu;

@group(0) @binding(5) var<storage> table: array<Instance>;
// The number of each instance's draw, or DEALT_WITH.
@group(0) @binding(6) var<storage, read_write> pending: array<u32>;
@group(0) @binding(7) var<storage, read_write> counts: InstanceCounts;
@group(1) @binding(0) var<storage, read_write> model_draws: array<ModelDraw>;
@group(1) @binding(1) var<storage, read_write> instance_list: array<Instance>;

@compute @workgroup_size(CULL_GROUP)
fn cull_instances(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= counts.total || pending[id.x] == DEALT_WITH {
        return;
    }
    let number = pending[id.x];
    let own = table[id.x];
    // The same box as `Instance::aabb` gives.
    let centre = own.position.xyz + turned(own.rotation, model_draws[number].centre * own.scale.xyz);
    let sides = model_draws[number].half_size * own.scale.xyz;
    let exact = abs(turned(own.rotation, vec3f(sides.x, 0.0, 0.0))) + abs(turned(own.rotation, vec3f(0.0, sides.y, 0.0))) + abs(turned(own.rotation, vec3f(0.0, 0.0, sides.z)));
    let half_size = exact + BOX_ROUNDING * dot(abs(own.position.xyz) + abs(centre) + exact, vec3f(1.0));
    if !in_frustum(centre - half_size, centre + half_size) {
        pending[id.x] = DEALT_WITH;
        return;
    }
    // Models move, so an old pyramid cannot tell which of them hide the others.
    if is_early_phase() {
        request_pyramid();
    }
    if is_occluded(centre - half_size, centre + half_size) {
        return;
    }
    pending[id.x] = DEALT_WITH;
    atomicAdd(&counts.drawn, 1u);
    instance_list[model_draws[number].first + atomicAdd(&model_draws[number].instances, 1u)] = own;
}
