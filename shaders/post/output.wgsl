// What a lit draw writes.

#import post/tonemap

// With one sample a pixel it is linear light, which the post stage tone-maps. Multisampled draws go straight to the
// host's target, since each sample must be tone-mapped before they are averaged, and OpenGL cannot read samples back.
fn output_light(radiance: vec3f, at: vec2f) -> vec4f {
#ifdef FORWARD
    return tonemap(radiance, at);
#else
    return vec4f(clamp(radiance, vec3f(0.0), vec3f(MAX_RADIANCE)), 1.0);
#endif
}
