// Measures the picture's brightness, and moves the exposure towards what suits it. It draws a single pixel.

#import gpu/fullscreen
#import post/inputs

const METER_TAPS = 256u;
// A picture whose geometric mean is darker than this is brightened, by this share of the stops that it lacks.
const DARK_LUMINANCE = 0.08;
const COMPENSATION = 0.8;
// The wanted exposure comes in steps of so many stops, so that it does not follow the noise of the taps.
const EXPOSURE_STEP = 1.0 / 16.0;

@fragment
fn fragment() -> @location(0) vec4f {
    var sum = 0.0;
    var weights = 1e-6;
    for (var tap = 0u; tap < METER_TAPS; tap++) {
        let at = fract(0.5 + f32(tap) * vec2f(0.7548777, 0.5698403));
        let texel = textureSampleLevel(image, post_sampler, at, 0.0);
        // The middle of the picture counts most.
        let weight = (1.0 - 1.6 * dot(at - 0.5, at - 0.5)) * texel.a;
        sum += weight * log2(dot(texel.rgb, vec3f(0.25, 0.65, 0.1)) + 0.003);
        weights += weight;
    }
    let lacking = round(COMPENSATION * (log2(DARK_LUMINANCE) - sum / weights) / EXPOSURE_STEP) * EXPOSURE_STEP;
    let wanted = clamp(lacking, 0.0, log2(post.most_gain));
    // In stops.
    return vec4f(mix(textureLoad(earlier, vec2i(0), 0).x, wanted, post.adaptation), 0.0, 0.0, 0.0);
}
