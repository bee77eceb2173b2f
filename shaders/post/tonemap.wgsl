// Tone mapping: from linear light to what the target holds.

#import gpu/frame

// The largest radiance that a half float can hold, about.
const MAX_RADIANCE = 6e4;

// A filmic curve, whose shoulder lets bright colours go to white.
fn tonemap(radiance: vec3f, pixel: vec2f) -> vec4f {
    let mixed = max(mix(radiance, vec3f(dot(radiance, vec3f(0.3, 0.5, 0.2))), 0.05), vec3f(0.0));
    let curved = saturate(mixed * (mixed + 0.19) / (mixed * (0.93 * mixed + 0.68) + 0.24));
    // Half a step of dither keeps bands out of the sky.
    let dither = fract(dot(pixel, vec2f(0.7548777, 0.5698403))) - 0.5;
    return encode_color(select(clamp(radiance, vec3f(0.0), vec3f(MAX_RADIANCE)), saturate(curved + dither * sqrt(curved) / 128.0), frame.maps_tones != 0u));
}
