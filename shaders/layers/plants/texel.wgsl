// What a plant leaves in the G-buffer: a byte or half a byte for each number.

#import gpu/gbuffer

// A tint may take the colour past one.
const MAX_PLANT_COLOR = 1.25;
// Lengths are stored as their square roots, so that those of grass are as exact as those of trees.
const MAX_PLANT_METRES = 128.0;
// The same holds for its motion, which is at most so many metres a frame.
const MAX_PLANT_MOTION = 0.5;

struct PlantTexel {
    // The square root of its albedo.
    color: vec3f,
    occlusion: f32,
    normal: vec3f,
    translucency: f32,
    // Metres above the plant's foot, and from its axis to its widest point.
    height: f32,
    radius: f32,
    // That height as a share of the plant's.
    relative_height: f32,
    // How much its neighbours shade it, from 0 to 1.
    crowding: f32,
    // Metres east and south that the wind has moved it since the last frame.
    motion: vec2f,
}

// Two numbers from 0 to 1 as one, which `pack_bytes` stores in its high and low half.
fn pack_halves(high: vec2f, low: vec2f) -> vec2f {
    return (16.0 * floor(15.0 * saturate(high) + 0.5) + floor(15.0 * saturate(low) + 0.5)) / 255.0;
}

fn pack_plant_texel(texel: PlantTexel) -> vec3u {
    let lengths = sqrt(max(vec2f(texel.height, 4.0 * texel.radius), vec2f(0.0)) / MAX_PLANT_METRES);
    let halves = pack_halves(vec2f(texel.translucency, texel.relative_height), vec2f(texel.crowding, lengths.y));
    let motion = (127.0 + 127.0 * sign(texel.motion) * sqrt(abs(texel.motion) / MAX_PLANT_MOTION)) / 255.0;
    return vec3u(pack_bytes(vec4f(texel.color / MAX_PLANT_COLOR, texel.occlusion)), pack_bytes(vec4f(0.5 + 0.5 * texel.normal, halves.x)), pack_bytes(vec4f(motion, lengths.x, halves.y)));
}

fn unpack_plant_texel(data: vec3u) -> PlantTexel {
    let color = unpack_bytes(data.x);
    let normal = unpack_bytes(data.y).xyz;
    let shape = unpack_bytes(data.z);
    let halves = vec4f(vec4i((data.yyzz >> vec4u(28u, 24u, 28u, 24u)) & vec4u(15u))) / 15.0;
    let lengths = vec2f(shape.z * shape.z, 0.25 * halves.w * halves.w) * MAX_PLANT_METRES;
    let motion = vec2f(vec2i((data.zz >> vec2u(0u, 8u)) & vec2u(255u)) - 127) / 127.0;
    return PlantTexel(color.rgb * MAX_PLANT_COLOR, color.a, 2.0 * normal - 1.0, halves.x, lengths.x, lengths.y, halves.z, halves.y, motion * abs(motion) * MAX_PLANT_MOTION);
}
