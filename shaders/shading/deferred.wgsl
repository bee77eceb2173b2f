// What the lighting pass needs to give each layer its own pixels of the G-buffer.
//
// Its first draw writes each pixel's layer as a depth value. Each layer then draws one triangle at its own value, and the
// early depth test skips all other pixels. A branch would not do: some drivers run both of its sides for every pixel.

#import constants
#import gpu/fullscreen

@group(1) @binding(0) var gbuffer: texture_2d<u32>;

fn load_gbuffer(at: vec2f) -> vec4u {
    return textureLoad(gbuffer, vec2i(at), 0);
}

fn layer_depth(layer: u32) -> f32 {
    return f32(i32(layer)) / f32(MAX_LAYERS);
}

fn over_layer(index: u32, layer: u32) -> vec4f {
    return vec4f(fullscreen_corner(index), layer_depth(layer), 1.0);
}

@fragment
fn classify_fragment(@builtin(position) at: vec4f) -> @builtin(frag_depth) f32 {
    return layer_depth(load_gbuffer(at.xy).x % MAX_LAYERS);
}
