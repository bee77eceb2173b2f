// From points of an integer grid to clip space. Drawing and culling share it. It does what `GridEye` does on the CPU.

// A camera on the integer grid of (column, height step, row).
struct PackedEye {
    clip_from_relative: mat4x4f,
    whole: vec3i,
    floor: i32,
    fraction: vec3f,
    orthographic: u32,
    scale: vec3f,
    // Metres of drop per square metre of distance in plan.
    curvature: f32,
    // Steps of the snapping grid from the picture's centre to its edge.
    snap_steps: vec2f,
    last_sample: vec2u,
}

// Metres from the eye. Subtracting in integers gives a point the same bits in every tile.
fn relative(eye: PackedEye, point: vec3i) -> vec3f {
    return (vec3f(point - eye.whole) - eye.fraction) * eye.scale;
}

// Where a point of the flat map is drawn on the curved Earth. Both are in metres from the eye.
fn lowered(eye: PackedEye, position: vec3f) -> vec3f {
    return vec3f(position.x, position.y - eye.curvature * dot(position.xz, position.xz), position.z);
}

// The inverse of `lowered`.
fn unlowered(eye: PackedEye, position: vec3f) -> vec3f {
    return vec3f(position.x, position.y + eye.curvature * dot(position.xz, position.xz), position.z);
}

// Clip space, snapped to a grid that rasterisers can hold exactly.
//
// A rasteriser takes coverage from snapped vertices, but may take facing and depth from unsnapped ones. A sliver then
// gets depths far outside its own range, or faces one way or the other by what it is batched with, and no culling
// could be lossless. Snapping here makes the two triangles one.
fn project(eye: PackedEye, position: vec3f) -> vec4f {
    let clip = eye.clip_from_relative * vec4f(lowered(eye, position), 1.0);
    let snapped = floor(clip.xy / clip.w * eye.snap_steps + 0.5) / eye.snap_steps * clip.w;
    return vec4f(select(clip.xy, snapped, clip.w > clip.z && clip.w > 0.0), clip.zw);
}
