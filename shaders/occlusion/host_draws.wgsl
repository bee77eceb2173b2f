// Empties those of a host's indirect draws whose boxes the depth pyramid hides.

#import constants
#import occlusion/box_test

struct DrawBox {
    // In metres from the eye.
    low: vec3f,
    high: vec3f,
}

@group(0) @binding(0) var<uniform> clip_from_relative: mat4x4f;
@group(0) @binding(5) var<storage> boxes: array<DrawBox>;
// Five words each. The second is the number of instances.
@group(0) @binding(6) var<storage, read_write> draws: array<u32>;

@compute @workgroup_size(CULL_GROUP)
fn cull_boxes(@builtin(global_invocation_id) id: vec3u) {
    if 5u * id.x < arrayLength(&draws) && draws[5u * id.x + 1u] != 0u && is_hidden(project_box(clip_from_relative, boxes[id.x].low, boxes[id.x].high)) {
        draws[5u * id.x + 1u] = 0u;
    }
}
