// Draws chunks and the seal, into the G-buffer or with flat shading. Both cull paths use the same kind of list.

#import constants
#import gpu/frame
#import gpu/gbuffer
#import gpu/grid
#import gpu/list
#import layers/caves/block
#import shading/flat
#import shading/headlamp
#import shading/noise

// The eye among the blocks: see `BlockLattice::eye`.
struct BlockEye {
    whole: vec3i,
    fraction: vec3f,
    scale: vec3f,
}

@group(1) @binding(0) var<uniform> block_eye: BlockEye;
// A `Triangle` in each texel.
@group(1) @binding(1) var triangles: texture_2d<u32>;

struct Varyings {
    @builtin(position) @invariant clip: vec4f,
    // Metres from the eye.
    @location(0) position: vec3f,
    // How free the corner is of blocks, and its sky light; both 0 to 1.
    @location(1) openness: vec2f,
    @location(2) @interpolate(flat, either) face_word: u32,
}

// It uses the same arithmetic as the terrain's vertices do, so that the seal meets both exactly.
fn varyings_of(at: vec3i, on_terrain: bool, openness: vec2f, face_word: u32) -> Varyings {
    let position = select((vec3f(at - block_eye.whole) - block_eye.fraction) * block_eye.scale, relative(frame.eye, at), on_terrain);
    return Varyings(project(frame.eye, position), position, openness, face_word);
}

// An instance is a batch of triangles: its chunk's first block, and its first texel. Unused ones are all zero.
@vertex
fn chunk_vertex(@builtin(vertex_index) index: u32, @location(0) batch: vec4i) -> Varyings {
    let texel = u32(batch.w) + index / 3u;
    let triangle = textureLoad(triangles, list_texel(texel), 0);
    let corner = select(select(triangle.x, triangle.y, index % 3u == 1u), triangle.z, index % 3u == 2u);
    let at = vec3i((vec3u(corner) >> vec3u(0u, 5u, 10u)) & vec3u(31u));
    let openness = vec2f(f32((corner >> 15u) & 3u) / 3.0, f32(corner >> 17u) / f32(FULL_LIGHT));
    return varyings_of(batch.xyz + at, false, openness, triangle.w);
}

// A `SealVertex`.
@vertex
fn seal_vertex(@location(0) vertex: vec4i) -> Varyings {
    let flags = u32(vertex.w);
    return varyings_of(vertex.xyz, (flags & 1u) != 0u, vec2f(1.0), flags & ~1u);
}

@fragment
fn gbuffer_fragment(point: Varyings) -> @location(0) vec4u {
    return cave_texel(point);
}

fn cave_texel(point: Varyings) -> vec4u {
    // Random numbers for the block, and for its stratum, which is three blocks thick.
    let within = point.position / block_eye.scale + block_eye.fraction - 0.5 * normal_of(point.face_word);
    let block = bitcast<vec3u>(block_eye.whole + vec3i(floor(within)));
    let random = (hash(block.xz, block.y) << 16u) | (hash(vec2u(block.y / 3u, 0u), 40u) & 0xffffu);
    return pack_gbuffer(LAYER_CAVES, view_depth(point.position), vec3u(point.face_word, pack_unorm16(point.openness), random));
}

@fragment
fn flat_fragment(point: Varyings) -> @location(0) vec4f {
    let normal = normal_of(point.face_word);
    let daylight = (0.16 + 0.08 * normal.y + 0.7 * max(dot(normal, TO_FLAT_LIGHT), 0.0)) * point.openness.y * point.openness.y;
    let paint = paint_of(point.face_word);
    let light = max(daylight, 0.7 * headlamp(point.position, normal)) * corner_occlusion(point.openness.x);
    return encode_color(mix(vec3f(0.62, 0.58, 0.48), paint.rgb, paint.a) * light);
}

// Blocks hide clusters, and are none themselves.
@fragment
fn cluster_id_fragment() -> @location(0) u32 {
    return 0u;
}
