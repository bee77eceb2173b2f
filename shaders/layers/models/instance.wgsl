// An instance of a model. `models/table.rs` fills them in.

struct Instance {
    // A unit quaternion.
    rotation: vec4f,
    // The three W hold the spin: the vector part of the quaternion that turns it back to the last frame's rotation.
    // Metres from the eye that culls.
    position: vec4f,
    scale: vec4f,
    // Metres that it has moved since the last frame.
    moved: vec4f,
}

// The attributes of an instanced draw.
struct ModelVertex {
    @location(0) position: vec3f,
    @location(1) normal: vec4f,
    @location(2) uv: vec2f,
    // The square root of a factor on the albedo, and the roughness.
    @location(3) color: vec4f,
    @location(4) rotation: vec4f,
    @location(5) origin: vec4f,
    @location(6) scale: vec4f,
    @location(7) moved: vec4f,
}

fn turned(rotation: vec4f, point: vec3f) -> vec3f {
    return point + 2.0 * cross(rotation.xyz, cross(rotation.xyz, point) + rotation.w * point);
}

// Metres from the instance's origin to a vertex, along the map's axes.
fn from_origin(vertex: ModelVertex) -> vec3f {
    return turned(vertex.rotation, vertex.position * vertex.scale.xyz);
}
