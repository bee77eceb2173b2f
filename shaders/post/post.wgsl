// The post stage: tone-maps the lit picture into the host's target.

#import gpu/fullscreen
#import post/tonemap

// Linear light with premultiplied alpha. Alpha is 0 where the host's own picture shows.
@group(1) @binding(0) var hdr_image: texture_2d<f32>;

@fragment
fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let texel = textureLoad(hdr_image, vec2i(at.xy), 0);
    return tonemap(texel.rgb / max(texel.a, 1e-6), at.xy) * texel.a;
}
