// What the lighting pass needs to give each layer its own pixels of the G-buffer.
//
// Its first draw writes each pixel's layer as a depth value. Each layer then draws one triangle at its own value, and the
// early depth test skips all other pixels. A branch would not do: some drivers run both of its sides for every pixel.

#import constants
#import gpu/fullscreen
#import gpu/gbuffer
#import layers/caves/block
#import shading/environment

@group(1) @binding(0) var gbuffer: texture_2d<u32>;

fn load_gbuffer(at: vec2f) -> vec4u {
    return textureLoad(gbuffer, vec2i(at), 0);
}

// Ground that may lie under a river.
const LAYER_RIVER = LAYER_TERRAIN + 1u;
// Blocks that the sun cannot reach, which need no shadows.
const LAYER_SUNLESS = LAYER_TERRAIN - 1u;

fn layer_depth(layer: u32) -> f32 {
    return f32(i32(layer)) / f32(MAX_LAYERS);
}

fn over_layer(index: u32, layer: u32) -> vec4f {
    return vec4f(fullscreen_corner(index), layer_depth(layer), 1.0);
}

@fragment
fn classify_fragment(@builtin(position) at: vec4f) -> @builtin(frag_depth) f32 {
    let pixel = unpack_gbuffer(at.xy, load_gbuffer(at.xy));
    let is_at_river = pixel.layer == LAYER_TERRAIN && analysis_at(place_of(pixel.position)).w > 0.2;
    let is_sunless = pixel.layer == LAYER_CAVES && unpack_unorm16(pixel.data.y).y <= SUNLIT_OPENNESS;
    return layer_depth(select(select(pixel.layer, LAYER_RIVER, is_at_river), LAYER_SUNLESS, is_sunless));
}
