// What a plant leaves in the G-buffer: a byte for each number.

#import gpu/gbuffer

// A tint may take the colour past one.
const MAX_PLANT_COLOR = 1.25;
// Lengths are stored as their square roots, so that those of grass are as exact as those of trees.
const MAX_PLANT_METRES = 128.0;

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
}

fn pack_plant_texel(texel: PlantTexel) -> vec3u {
    let lengths = sqrt(max(vec2f(texel.height, texel.radius), vec2f(0.0)) / MAX_PLANT_METRES);
    return vec3u(pack_bytes(vec4f(texel.color / MAX_PLANT_COLOR, texel.occlusion)), pack_bytes(vec4f(0.5 + 0.5 * texel.normal, texel.translucency)), pack_bytes(vec4f(lengths, texel.relative_height, texel.crowding)));
}

fn unpack_plant_texel(data: vec3u) -> PlantTexel {
    let color = unpack_bytes(data.x);
    let normal = unpack_bytes(data.y);
    let shape = unpack_bytes(data.z);
    let lengths = shape.xy * shape.xy * MAX_PLANT_METRES;
    return PlantTexel(color.rgb * MAX_PLANT_COLOR, color.a, 2.0 * normal.xyz - 1.0, normal.w, lengths.x, lengths.y, shape.z, shape.w);
}
