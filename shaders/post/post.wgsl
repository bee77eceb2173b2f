// The last pass of the post stage: exposes the lit picture and tone-maps it into the host's target.

#import gpu/fullscreen
#import post/inputs
#import post/perceptual
#import post/tonemap

fn finished(light: vec4f, at: vec2f) -> vec4f {
    let exposure = min(exp2(textureLoad(earlier, vec2i(0), 0).x), post.most_gain);
    return tonemap(light.rgb * (exposure / max(light.a, 1e-6)), at) * light.a;
}

@fragment
fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return finished(textureLoad(image, vec2i(at.xy), 0), at.xy);
}

@fragment
fn history_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return finished(from_perceptual(textureLoad(image, vec2i(at.xy), 0)), at.xy);
}

// Stretches a picture that is finished already.
@fragment
fn stretch_fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return textureSampleLevel(image, post_sampler, at.xy / post.size, 0.0);
}
