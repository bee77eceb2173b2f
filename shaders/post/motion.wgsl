// Motion vectors: how far each point has moved in the picture since the last frame, by the camera, by the wind
// and with a model.

#import constants
#import gpu/frame
#import gpu/fullscreen
#import layers/models/texel
#import layers/plants/texel
#import post/inputs

@group(2) @binding(0) var depth_buffer: texture_2d<f32>;
@group(2) @binding(1) var motion_gbuffer: texture_2d<u32>;

// In widths and heights of the picture, right and down. `depth` is the depth buffer's value in that pixel.
fn motion_at(pixel: vec2i, depth: f32) -> vec2f {
    let now = ((vec2f(pixel) + 0.5) / frame.size * 2.0 - 1.0) * vec2f(1.0, -1.0);
    let texel = textureLoad(motion_gbuffer, pixel * i32(post.has_gbuffer), 0);
    let wind = unpack_plant_texel(texel.yzw).motion * f32(texel.x % MAX_LAYERS == LAYER_PLANTS);
    let w = select(max(bitcast<f32>(texel.x), 1e-3), 1.0, frame.eye.orthographic != 0u);
    let swayed = frame.eye.clip_from_relative * vec4f(wind.x, 0.0, wind.y, 0.0) / w;
    let before = post.reprojection * (vec4f(now, depth, 1.0) - swayed);
    // A point that was behind the eye comes from far outside the picture.
    let standing = select(vec2f(4.0), clamp((now - before.xy / before.w) * vec2f(0.5, -0.5), vec2f(-4.0), vec2f(4.0)), before.w > 0.0);
    return select(standing, unpack_model_texel(texel.yzw).motion, texel.x % MAX_LAYERS == LAYER_MODELS);
}

@fragment
fn motion_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return vec4f(motion_at(vec2i(at.xy), textureLoad(depth_buffer, vec2i(at.xy), 0).x), 0.0, 0.0);
}
