// The last pass of the post stage: exposes the lit picture and tone-maps it into the host's target.

#import gpu/fullscreen
#import post/inputs
#import post/perceptual
#import post/tonemap

struct Varyings {
    @builtin(position) at: vec4f,
    @location(0) @interpolate(flat, either) exposure: f32,
}

// The exposure is the same for all pixels, so the corners fetch it.
@vertex
fn exposing_vertex(@builtin(vertex_index) index: u32) -> Varyings {
    return Varyings(vec4f(fullscreen_corner(index), 0.0, 1.0), min(exp2(textureLoad(earlier, vec2i(0), 0).x), post.most_gain));
}

fn finished(light: vec4f, pixel: Varyings) -> vec4f {
    return tonemap(light.rgb * (pixel.exposure / max(light.a, 1e-6)), pixel.at.xy) * light.a;
}

@fragment
fn fragment(pixel: Varyings) -> @location(0) vec4f {
    return finished(textureLoad(image, vec2i(pixel.at.xy), 0), pixel);
}

@fragment
fn history_fragment(pixel: Varyings) -> @location(0) vec4f {
    return finished(from_perceptual(textureLoad(image, vec2i(pixel.at.xy), 0)), pixel);
}

// Stretches a picture that is finished already.
@fragment
fn stretch_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return textureSampleLevel(image, post_sampler, at.xy / post.size, 0.0);
}
