// The vertices of chunks and of the seal. Both cull paths draw through these, from the same kind of list.

// The eye among the blocks: see `Lattice::eye`.
struct BlockEye {
    whole: vec3i,
    fraction: vec3f,
    scale: vec3f,
}

@group(3) @binding(0) var<uniform> block_eye: BlockEye;
// A `Triangle` in each texel.
@group(3) @binding(1) var triangles: texture_2d<u32>;

struct Point {
    @builtin(position) @invariant clip: vec4f,
    // Metres from the eye.
    @location(0) position: vec3f,
    // How free the corner is of blocks, and its sky light; both 0 to 1.
    @location(1) shade: vec2f,
    @location(2) @interpolate(flat, either) look: u32,
}

// The same arithmetic as for the terrain's vertices, so that the seal meets both exactly.
fn point_of(at: vec3i, on_terrain: bool, shade: vec2f, look: u32) -> Point {
    let position = select((vec3f(at - block_eye.whole) - block_eye.fraction) * block_eye.scale, relative(frame.eye, at), on_terrain);
    return Point(project(frame.eye, position), position, shade, look);
}

// An instance is a batch of triangles: its chunk's first block, and its first texel. Unused ones are all zero.
@vertex
fn chunk_vertex(@builtin(vertex_index) index: u32, @location(0) batch: vec4i) -> Point {
    let texel = u32(batch.w) + index / 3u;
    let triangle = textureLoad(triangles, vec2u(texel % TRIANGLES_ACROSS, texel / TRIANGLES_ACROSS), 0);
    let corner = select(select(triangle.x, triangle.y, index % 3u == 1u), triangle.z, index % 3u == 2u);
    let at = vec3i((vec3u(corner) >> vec3u(0u, 5u, 10u)) & vec3u(31u));
    let shade = vec2f(f32((corner >> 15u) & 3u) / 3.0, f32(corner >> 17u) / f32(FULL_LIGHT));
    return point_of(batch.xyz + at, false, shade, triangle.w);
}

// A `SealVertex`.
@vertex
fn seal_vertex(@location(0) vertex: vec4i) -> Point {
    let flags = u32(vertex.w);
    return point_of(vertex.xyz, (flags & 1u) != 0u, vec2f(1.0), flags & ~1u);
}

fn normal_of(look: u32) -> vec3f {
    let face = look >> FACE_SHIFT;
    return vec3f(vec3u(face >> 1u) == vec3u(0u, 1u, 2u)) * (f32(face & 1u) * 2.0 - 1.0);
}

// A painted block's linear colour, and 1; or for rock, 0.
fn paint_of(look: u32) -> vec4f {
    let encoded = vec3f((vec3u(look) >> vec3u(0u, 8u, 16u)) & vec3u(255u)) / 255.0;
    return vec4f(pow(encoded, vec3f(2.2)), f32((look & PAINTED) != 0u));
}

// How much light a corner's blocks let in.
fn corner_share(point: Point) -> f32 {
    return 0.3 + 0.7 * point.shade.x * (0.4 + 0.6 * point.shade.x);
}

// The light that the lamp on the camera throws on a surface. It falls off more gently than a bare flame's.
fn lamp(position: vec3f, normal: vec3f) -> f32 {
    let distance = length(position);
    let facing = 0.25 + 0.75 * max(-dot(normal, position) / distance, 0.0);
    return facing / (1.0 + distance * (0.1 + 0.0012 * distance)) * f32(1u - frame.eye.orthographic);
}
