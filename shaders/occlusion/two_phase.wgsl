// Two-phase occlusion culling, as every layer's cull kernels use it. All boxes are in metres from the eye.
//
// The early phase tests against the last frame's pyramid, through the camera that it was built for. That is only a guess
// at what to draw first. The late phase retests the rejects against this frame's pyramid, and only it rejects for good.
//
// No branch in a kernel may depend on uniforms alone: Mesa's software driver would compile it again for every dispatch.

#import constants
#import gpu/grid
#import occlusion/box_test

struct CullPhaseUniform {
    eye: PackedEye,
    // The camera that the pyramid was built for, or all zero. Only the GPU knows it, and copies it here.
    pyramid_eye: PackedEye,
    planes: array<vec4f, 6>,
    // 0 in the early phase, and 1 in the late one.
    number: u32,
    // 1 if the pyramid is too old to be kept.
    @size(12) must_build: u32,
}

struct CullState {
    // The camera that the pyramid was built for. The rest is cleared for each frame.
    built_for: PackedEye,
    phases_done: u32,
    // 1 if the early phase built no pyramid. The late phase then draws all that is left, with no occlusion test.
    has_kept_pyramid: u32,
    is_pyramid_requested: atomic<u32>,
}

@group(0) @binding(0) var<uniform> phase: CullPhaseUniform;
@group(0) @binding(3) var<storage, read_write> cull_state: CullState;

fn is_early_phase() -> bool {
    return cull_state.phases_done == 0u;
}

// Has the pyramid built after this phase's draw. If no layer asks for it, the old one is kept.
fn request_pyramid() {
    atomicStore(&cull_state.is_pyramid_requested, 1u);
}

fn is_inside(plane: vec4f, low: vec3f, high: vec3f) -> bool {
    return dot(select(low, high, plane.xyz > vec3f(0.0)), plane.xyz) + plane.w >= 0.0;
}

// The corners of a box round all that a box holds, as the curvature lowers that. See `Curvature::around`.
fn lowered_box(low: vec3f, high: vec3f) -> mat2x3f {
    let nearest = max(max(low.xz, -high.xz), vec2f(0.0));
    let farthest = max(high.xz, -low.xz);
    let drops = phase.eye.curvature * vec2f(dot(farthest, farthest), dot(nearest, nearest)) * (1.0 + vec2f(DROP_ROUNDING, -DROP_ROUNDING));
    return mat2x3f(vec3f(low.x, low.y - drops.x, low.z), vec3f(high.x, high.y - drops.y, high.z));
}

fn in_frustum(flat_low: vec3f, flat_high: vec3f) -> bool {
    let corners = lowered_box(flat_low, flat_high);
    let low = corners[0];
    let high = corners[1];
    let sides = vec4(is_inside(phase.planes[0], low, high), is_inside(phase.planes[1], low, high), is_inside(phase.planes[2], low, high), is_inside(phase.planes[3], low, high));
    return all(sides) && is_inside(phase.planes[4], low, high) && is_inside(phase.planes[5], low, high);
}

// Metres from the pyramid's eye to this frame's. In the late phase it is exactly zero.
fn pyramid_offset() -> vec3f {
    return (vec3f(phase.eye.whole - phase.pyramid_eye.whole) + (phase.eye.fraction - phase.pyramid_eye.fraction)) * phase.eye.scale;
}

// A point's pixel and depth value in the pyramid.
fn in_pyramid(position: vec3f) -> vec3f {
    return on_screen(phase.pyramid_eye.clip_from_relative * vec4f(lowered(phase.eye, position + pyramid_offset()), 1.0));
}

// With no pyramid yet, the early phase leaves everything to the late one.
fn is_occluded(low: vec3f, high: vec3f) -> bool {
    let offset = pyramid_offset();
    let corners = lowered_box(low + offset, high + offset);
    let has_no_pyramid = phase.pyramid_eye.scale.x == 0.0;
    return cull_state.has_kept_pyramid == 0u && (is_hidden(project_box(phase.pyramid_eye.clip_from_relative, corners[0], corners[1])) | has_no_pyramid);
}
