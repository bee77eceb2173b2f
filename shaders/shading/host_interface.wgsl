// What a host's surface function is given. Its own names begin with `host`, in any letter case, and ours never do,
// but for these two. `docs/embedding.md` promises their fields.

struct HostPoint {
    position: vec3f,
    from_eye: vec3f,
    pixel_width: f32,
    seconds: f32,
    values: array<vec4f, 4>,
}

struct HostSurface {
    albedo: vec3f,
    roughness: f32,
    normal: vec3f,
    occlusion: f32,
    emission: vec3f,
}
