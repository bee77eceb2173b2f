// The G-buffer: what the opaque layers leave in each pixel for the lighting pass.
//
// The first word is the view depth in metres, with the layer's number in its lowest bits. The depth buffer cannot stand
// in for it, as OpenGL's is too coarse to place distant ground. What the other three words hold is up to the layer.

#import constants
#import gpu/frame
#import gpu/grid

// A pixel of the G-buffer, unpacked.
struct Pixel {
    // 0 where no layer has drawn.
    layer: u32,
    depth: f32,
    // Metres from the eye, on the flat map.
    position: vec3f,
    ray: Ray,
    view_direction: vec3f,
    data: vec3u,
    // Its centre in the picture.
    at: vec2f,
}

fn pack_gbuffer(layer: u32, depth: f32, data: vec3u) -> vec4u {
    return vec4u((bitcast<u32>(clamp(depth, 1e-9, 1e12)) & ~(MAX_LAYERS - 1u)) | layer, data);
}

// `at` is the pixel's centre.
fn unpack_gbuffer(at: vec2f, texel: vec4u) -> Pixel {
    let depth = bitcast<f32>(texel.x & ~(MAX_LAYERS - 1u));
    let ray = ray_through(at);
    return Pixel(texel.x % MAX_LAYERS, depth, unlowered(frame.eye, ray.origin + ray.along * depth), ray, normalize(ray.along), texel.yzw, at);
}

// `pack4x8unorm` and its inverse, which OpenGL ES 3.0 lacks.
fn pack_bytes(values: vec4f) -> u32 {
    let bytes = vec4u(vec4i(saturate(values) * 255.0 + 0.5)) << vec4u(0u, 8u, 16u, 24u);
    return bytes.x | bytes.y | bytes.z | bytes.w;
}

fn unpack_bytes(word: u32) -> vec4f {
    return vec4f(vec4i((vec4u(word) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u))) / 255.0;
}

fn pack_unorm16(values: vec2f) -> u32 {
    let halves = vec2u(vec2i(saturate(values) * 65535.0 + 0.5));
    return halves.x | (halves.y << 16u);
}

fn unpack_unorm16(word: u32) -> vec2f {
    return vec2f(vec2i(vec2u(word & 0xffffu, word >> 16u))) / 65535.0;
}
